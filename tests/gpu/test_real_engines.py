"""Real llama.cpp and real MLX, decoding a 16-layer model of a billion random weights.

GRAPHAGENT_TEST_LLAMA and GRAPHAGENT_TEST_MLX may hold a command that takes a number of tokens,
as the benchmark's engines do. Without it, the cases play that engine's recording, on a GPU too.
"""

import json
import os
import shlex
import statistics
import unittest

import gpu
from product import graphexport

EXCLUSIVE = True  # times of separate runs are compared
NO_CODE = {"GRAPHAGENT_TAP_NO_CODE": "1"}  # an engine's machine code stays out of the recordings
LAYERS = 16


class Engine:
    @classmethod
    def command(cls):
        return [*shlex.split(os.environ[cls.variable]), str(cls.tokens)]

    @classmethod
    def traced(cls, mode="full"):
        options = ["--mode", mode]
        if cls.variable not in os.environ:
            return gpu.replayed(cls.name, options=options)
        name = f"{cls.name}_{mode.replace(':', '_')}"
        return gpu.traced(name, cls.command(), env=NO_CODE, options=options, recorded=cls.name)

    def test_nothing_is_lost(self):
        for mode in ("full", "sample:7"):
            run = self.traced(mode)
            self.assertEqual((run.status, run.trace.diagnostics("loss")), (0, {}), mode)

    def test_each_layer_has_its_norms_in_each_replayed_token(self):
        sql = """select sum(count) from nodes join node_stats on node_id = id
            where graph_id > 0 and kind = 'kernel' and name like '%rms_norm%'"""
        for mode in ("full", "sample:7"):
            norms = self.traced(mode).trace.value(sql)
            self.assertGreaterEqual(norms, (2 * LAYERS + 1) * (self.tokens - 1), mode)
            self.assertEqual(norms, self.traced().trace.value(sql), mode)

    def test_its_layers_are_inferred_and_hold_most_of_a_token(self):
        for mode in ("full", "sample:7"):
            trace = self.traced(mode).trace
            report = json.loads(graphexport("report", trace.path, "--json", "--top", "0").stdout)
            layers = sorted(report["layers"], key=lambda row: row["index"])
            self.assertEqual(
                [(row["index"], row["source"]) for row in layers],
                [(index, "inferred") for index in range(LAYERS)],
            )
            self.assertGreater(
                sum(row["kernels"] for row in layers), 0.9 * report["step"]["kernels"]
            )
            stored = trace.column("select distinct layer from nodes where inferred order by 1")
            self.assertEqual(stored, list(range(LAYERS)))

    def test_a_sampled_replay_lasts_as_long_as_under_full(self):
        sql = "select duration_ns from launches order by id"
        pairs = zip(self.traced("sample:7").trace.column(sql), self.traced().trace.column(sql))
        ratios = [sampled / full for sampled, full in pairs if sampled]
        self.assertAlmostEqual(statistics.median(ratios), 1, delta=0.05)

    def test_each_graph_is_drawn(self):
        for mode in ("full", "sample:7"):
            run = self.traced(mode)
            result = graphexport(run.trace.path, "--dot", "-o", run.folder / "graph")
            self.assertEqual(result.returncode, 0, result.stderr)
            sql = "select distinct graph_id from launches join edges using (graph_id)"
            graph_ids = run.trace.column(f"{sql} where kind = 'depends'")
            self.assertTrue(graph_ids)
            for graph_id in graph_ids:
                self.assertIn("->", (run.folder / f"graph_{graph_id}.dot").read_text())

    @gpu.live_only
    def test_the_output_is_unchanged(self):
        if self.variable not in os.environ:
            self.skipTest(f"needs {self.variable}")
        expected = gpu.plain(self.command()).facts["output"]
        for mode in ("full", "sample:7", "graph"):
            self.assertEqual(self.traced(mode).facts["output"], expected, mode)


class LlamaCpp(Engine, unittest.TestCase):
    name, variable, tokens = "llama_cpp", "GRAPHAGENT_TEST_LLAMA", 16


class Mlx(Engine, unittest.TestCase):
    name, variable, tokens = "mlx", "GRAPHAGENT_TEST_MLX", 10

    def test_ranges_with_no_work_are_summed_and_none_is_missing(self):
        trace = self.traced().trace
        rows = """(select node_id, 1 as runs, duration_ns as host_ns from scope_runs
                   union all select node_id, runs, host_ns from summed_runs)"""
        self.assertEqual(
            trace.rows(f"select node_id, sum(runs), sum(host_ns) from {rows} group by 1"),
            trace.rows(
                """select id, count, host_ns from nodes join node_stats on node_id = id
                   where graph_id = 0 and kind in ('scope', 'brick') order by 1"""
            ),
        )
        last_token = "start_ns > (select host_ns from launches order by id desc limit 1 offset 4)"
        stored = sum(
            trace.value(f"select count(*) from {view} where {last_token}")
            for view in ("scope_runs", "summed_runs")
        )
        self.assertLess(stored, 160)  # of 1,600

    def test_idle_time_goes_to_summed_scopes_too(self):
        path = self.traced().trace.path
        report = json.loads(graphexport("report", path, "--json", "--top", "0").stdout)
        scopes = [row["scope"] for row in report["idle"] if row["cause"] == "host"]
        if self.variable not in os.environ:  # the order is that of the recorded program and host
            scopes = scopes[:3]
        self.assertIn("gpu::eval/Matmul::eval_gpu", scopes)
