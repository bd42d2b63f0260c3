"""On real traces, all reports give the same figure for the same thing.

It takes one trace of each sort, and with GRAPHAGENT_TEST_EXHAUSTIVE=1 every fixture and recording.
"""

import json
import os
import re
import tempfile
import unittest
from collections import Counter
from pathlib import Path

import product

RECORDINGS = product.TESTS / "recordings"
FIGURES = ("name", "source", "count", "wall_ns", "median_wall_ns", "busy_ns", "kernels", "gpu_ns")
SOME_FIXTURES = ("flax", "llama-sampled-0.1.0", "server-ranges", "train")
SOME_RECORDINGS = (
    "arch_gpt2", "conditionals", "decode", "early_start", "fork_join", "hf_compiled_generate",
    "jax_layers", "llama_cpp", "mlx_like", "paused", "replays_whole", "torch_ranks.0",
    "torch_regions", "triton_bench_graph",
)  # fmt: skip


def names(folder, suffix, some):
    if not os.environ.get("GRAPHAGENT_TEST_EXHAUSTIVE"):
        return some
    return sorted(path.name.removesuffix(suffix) for path in folder.glob(f"*{suffix}"))


def figures(step):
    return {key: step[key] for key in FIGURES}


def tree_rows(holder):
    for row in holder.get("children", ()):
        yield row
        yield from tree_rows(row)


class Agreement(unittest.TestCase):
    def output(self, *words):
        result = product.graphexport(*words, env={"PATH": ""})  # so the page needs no Graphviz
        self.assertIn(result.returncode, (0, 1), result.stderr)
        return result.stdout

    def json(self, *words):
        return json.loads(self.output(*words, "--json"))

    def played(self, name, *options):
        path = product.temporary_folder(self.addCleanup) / "db.sqlite"
        result = product.graphexport("record", "-o", path, *options, "--", *product.player(name))
        self.assertTrue(path.exists(), result.stderr)
        return path

    def assert_adds_up(self, report):
        step = report["step"]
        if step["wall_ns"] is not None and step["busy_ns"] is not None:
            for key in ("idle", "idle_causes"):
                idle_ns = sum(row["ns"] for row in report[key])
                self.assertEqual(step["busy_ns"] + idle_ns, step["wall_ns"], key)
        self.assertEqual(report["per_step"]["gpu_ns"], step["gpu_ns"])
        self.assertAlmostEqual(report["per_step"]["kernels"], step["kernels"])
        for key in ("ops", "categories", "phases"):
            if rows := report[key]:
                total_ns = sum(row.get("gpu_ns", row.get("busy_ns")) for row in rows)
                self.assertAlmostEqual(total_ns, step["gpu_ns"], delta=len(rows), msg=key)

    def assert_same_step(self, path, step):
        diff = self.json("diff", path, path)
        self.assertEqual(figures(diff["before"]["step"]), figures(step))
        (kind,) = [kind for kind in diff["kinds"] if kind["name"] == step["name"]]
        repeats = diff["before"]["repeats"]  # of a benchmark's scope, in one replay
        for key in ("wall_ns", "median_wall_ns", "busy_ns"):
            if kind[key]["before"] is not None or not (step["lacks_times"] or step[key] is None):
                self.assertAlmostEqual(kind[key]["before"], step[key] / repeats, delta=0.5, msg=key)

        # A sample may have met no steady step, and then there is no path.
        for verb in ("check", "stats", "headroom", "critical-path")[
            : 3 if step["estimated"] else 4
        ]:
            found = self.json(verb, path)["step"]
            if found or step["source"] != "none":
                self.assertEqual(figures(found), figures(step), verb)

        (rank,) = self.json("ranks", path)["ranks"]
        self.assertEqual((rank["wall_ns"], rank["busy_ns"]), (step["wall_ns"], step["busy_ns"]))
        stacks = self.output("export", path, "--folded", "--kind", 1, "-o", "-").splitlines()
        total_ns = sum(int(stack.split()[-1]) for stack in stacks)
        self.assertAlmostEqual(total_ns, step["gpu_ns"], delta=len(stacks) + 1)

    def assert_same_kinds(self, path, report):
        for other in report["other_steps"][:1]:
            step = self.json("report", path, "--kind", 2)["step"]
            for key in other.keys() & step.keys():
                self.assertEqual(other[key], step[key], key)

    def assert_same_means(self, path, report):
        """Returns the tree's mean of each node."""
        graphs = self.json("tree", path)["graphs"]
        rows = [row for graph in graphs for row in tree_rows(graph)]
        places = Counter(row["id"] for row in rows)
        means = {row["id"]: row["mean_ns"] for row in rows if places[row["id"]] == 1}
        for key in ("layers", "bricks", "scopes", "kernels"):
            for row in report[key]:
                if row["nodes"] == 1 and row["runs"] and means.get(row["node_id"]) is not None:
                    mean_ns, slack_ns = row["gpu_ns"] / row["runs"], 1 + 1 / row["runs"]
                    self.assertAlmostEqual(means[row["node_id"]], mean_ns, delta=slack_ns, msg=row)
        return means

    def assert_same_page(self, path, report, means):
        page = self.output("export", path, "--html", "-o", "-")
        data = re.search(r'<script id="data" type="application/json">(.*?)</script>', page)[1]
        (run,) = json.loads(data)["runs"]
        for key in ("wall_ns", "busy_ns", "count"):
            self.assertEqual(run["summary"]["step"][key], report["step"][key], key)
        self.assertEqual(run["summary"]["idle_causes"], report["idle_causes"])
        for graph in run["graphs"]:
            for node_id, _, _, _, _, _, mean_ns, *_ in graph["items"]:
                if node_id is not None and node_id in means:
                    self.assertEqual(mean_ns, means[node_id], node_id)

    def assert_same_in_sql(self, path, report):
        step = report["step"]
        with tempfile.TemporaryDirectory() as folder:
            copy = product.Trace(Path(folder) / "annotated.sqlite")
            self.output("annotate", path, "-o", copy.path)
            sql = "select count(*), avg(wall_ns), avg(busy_ns) from steps where steady and kind = ?"
            ((count, wall_ns, busy_ns),) = copy.rows(sql, step["name"])
        self.assertEqual(count, step["count"])
        self.assertAlmostEqual(wall_ns, step["wall_ns"], delta=1)
        if not step["estimated"]:
            is_sample = any("estimated from" in note["message"] for note in report["notes"])
            self.assertAlmostEqual(
                busy_ns, step["busy_ns"], delta=0.01 * busy_ns if is_sample else 1
            )

    def assert_agree(self, path):
        report = self.json(path, "--summary")
        self.assert_adds_up(report)
        if report["step"]["gpu_ns"] is not None:
            self.assert_same_step(path, report["step"])
        if report["step"]["source"] != "none":
            self.assert_same_in_sql(path, report)
        self.assert_same_kinds(path, report)
        self.assert_same_page(path, report, self.assert_same_means(path, report))

    def test_on_the_fixtures(self):
        for name in names(product.TESTS / "fixtures", ".sqlite.xz", SOME_FIXTURES):
            with self.subTest(name):
                self.assert_agree(product.fixture(name))

    def test_on_the_recordings(self):
        for name in names(RECORDINGS, ".rec.zst", SOME_RECORDINGS):
            options = ["--mode", "graph"] if name.endswith("_whole") else []
            with self.subTest(name):
                self.assert_agree(self.played(name, *options))

    def test_on_sampled_recordings(self):
        for name in ("decode", "llama_cpp", "mlx"):
            with self.subTest(name):
                path = self.played(name, "--mode", "sample:10")
                self.assert_agree(path)
                estimate = self.json("report", path)["step"]
                truth = self.json("report", self.played(name))["step"]
                self.assertEqual((estimate["estimated"], truth["estimated"]), (True, False))
                for key in ("wall_ns", "busy_ns"):
                    self.assertAlmostEqual(estimate[key], truth[key], delta=0.05 * truth[key])
