"""Triton's do_bench_cudagraph, beside a harness that falls back to do_bench."""

import json
import unittest

import frameworks
import gpu
import product


def report(*arguments):
    result = product.graphexport(*arguments, "--json")
    return result.returncode, json.loads(result.stdout)


class TritonBench(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.graph, cls.fallback = frameworks.side_by_side(
            lambda: gpu.traced("triton_bench_graph", ["triton_bench.py", "graph"]),
            lambda: gpu.traced("triton_bench_fallback", ["triton_bench.py", "fallback"]),
        )

    def test_only_the_forced_run_falls_back(self):
        self.assertEqual(self.graph.facts["timer"], "do_bench_cudagraph")
        self.assertEqual(self.fallback.facts["timer"], "do_bench")

    def test_check_passes_the_run_that_replayed_its_graph(self):
        status, checked = report("check", self.graph.trace.path, "--require-graph", "measured")
        self.assertEqual((status, checked["findings"]), (0, []))

    def test_check_gives_the_fallbacks_cause_and_its_eager_runs(self):
        status, checked = report("check", self.fallback.trace.path, "--require-graph", "measured")
        failed, eager = checked["findings"]
        self.assertEqual(
            (status, failed["code"], failed["scope"]),
            (1, "failed_capture", "bench/measured/debug_check"),
        )
        self.assertIn("CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED", failed["problem"])
        self.assertEqual(
            (eager["code"], eager["count"]), ("not_replayed", self.fallback.facts["eager"])
        )

    def test_stats_keeps_eager_and_replayed_runs_apart(self):
        def counts(run):
            rows = report("stats", run.trace.path, "--by", "kernel", "--skip", 0)[1]["rows"]
            return {row["timing"]: row["count"] for row in rows if row["name"] == "softmax_kernel"}

        replays = self.graph.trace.value("select count(*) from launches")
        self.assertEqual(
            counts(self.graph),
            {
                "eager": self.graph.facts["eager"],
                "replayed": replays * self.graph.facts["captured"],
            },
        )
        self.assertEqual(counts(self.fallback), {"eager": self.fallback.facts["eager"]})

    def test_diff_compares_one_call_with_one_call_and_says_that_one_is_eager(self):
        status, diff = report("diff", self.graph.trace.path, self.fallback.trace.path)
        self.assertEqual((status, diff["mixes_timings"]), (1, True))
        self.assertEqual(diff["before"]["repeats"], self.graph.facts["captured"])
        self.assertIn({"name": "Softmax", "before": 1, "after": 1}, diff["ops"])
        self.assertCountEqual(
            [change["text"] for change in diff["changes"]],
            [
                "the step is replayed in A, but eager in B",
                "only B has a failed capture",
                "added 1 sync",
            ],
        )
