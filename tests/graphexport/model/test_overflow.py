"""Replays under the (overflow) nodes of --max-nodes still count. The traces are synthetic."""

import json

from product import graphexport
from reports import Case, column


class Overflow(Case):
    def setUp(self):
        super().setUp()
        self.trace.diagnostic("nodes_folded", "folded", "loss")
        self.bench = self.trace.eager.scope("bench")
        self.warm = self.bench.kernel("k")
        self.folded = self.bench.node("other", "(overflow)")

    def launch(self, timings, graph=None):
        """A replay whose launch is folded, as the agent books it; with no graph, that is too."""
        trace = self.trace
        launch = trace.append(
            "launch_rows", node_id=self.folded.id, graph_id=graph and graph.id, detail=0,
            scope_run_id=len(trace.rows["scope_run_rows"]), host_ns=trace.now_ns,
            start_ns=trace.now_ns, duration_ns=sum(ns for _, ns in timings),
        )  # fmt: skip
        ids = [trace.execute(node, ns, launch_id=launch["id"]) for node, ns in timings]
        launch.update(first_execution_id=ids[0], last_execution_id=ids[-1])
        self.folded.count += 1
        if graph:
            graph.row["launch_count"] += 1
            self.folded.durations.append(launch["duration_ns"])
            self.folded.stats["self_ns"] = 0

    def benchmark(self, known):
        """Two eager runs of 50 ns, then five replays of 10 ns and 20 ns."""
        graph = self.trace.graph("g") if known else None
        nodes = [graph.kernel("k"), graph.kernel("j")] if known else [self.folded] * 2
        self.repeat(self.bench, 2, (self.warm, 50))
        for _ in range(5):
            with self.trace.running(self.bench):
                self.launch([*zip(nodes, (10, 20))], graph)

    def check(self, *options):
        return json.loads(self.run_report("check", "--json", *options).stdout)

    def replayed(self, *options):
        rows = self.json("stats", *options)["rows"]
        return column([row for row in rows if row["timing"] == "replayed"], "count")

    def test_replays_of_a_folded_graph_are_counted(self):
        self.benchmark(known=False)
        self.trace.execute(self.folded, 7)
        report = self.check()
        self.assertEqual(report["replayed"], {"replays": 5, "gpu_ns": 150})
        self.assertEqual(report["eager"], {"runs": 3, "gpu_ns": 107})
        self.assertEqual(self.replayed("--by", "graph", "--skip", 1), {"(unknown graphs)": 4})
        self.assertEqual(self.replayed("--by", "kernel"), {"(overflow)": 10})
        self.assertEqual(self.replayed("--by", "scope"), {"bench": 5})

    def test_folded_launches_of_a_known_graph_are_counted(self):
        self.benchmark(known=True)
        self.assertEqual(self.check()["replayed"], {"replays": 5, "gpu_ns": 150})
        self.assertEqual(self.replayed("--by", "graph"), {"g": 5})
        self.assertEqual(self.replayed("--by", "kernel", "--step", "bench"), {"k": 5, "j": 5})

    def test_their_time_is_counted_once_and_not_scaled_up(self):
        self.benchmark(known=True)
        self.folded.count += 5  # syncs
        self.assertEqual(self.json("summary")["step"]["gpu_ns"], 10 + 20)
        self.assertEqual(self.json("diff", self.db)["before"]["time_share"], 1)

    def test_work_is_not_said_to_be_never_replayed(self):
        self.benchmark(known=False)
        for glob in ("bench", "k"):
            findings = self.check("--require-graph", glob)["findings"]
            self.assertEqual({finding["code"] for finding in findings}, {"lost_records"})
            self.assertIn("cannot tell", " ".join(finding["problem"] for finding in findings))

    def test_eager_runs_after_the_last_replay_still_fail(self):
        self.benchmark(known=False)
        self.repeat(self.bench, 3, (self.warm, 50))
        findings = self.check("--require-graph", "k")["findings"]
        self.assertEqual(column(findings, "count", by="code")["not_replayed"], 3)
        self.assertNotIn("never replayed", findings[0]["problem"])

    def test_folded_scopes_are_no_step(self):
        scope = self.trace.eager.scope("(overflow)")
        self.repeat(scope, 5, (scope.node("other", "(overflow)"), 10))
        self.assertEqual(self.json("summary")["step"]["kind"], "none")
        self.assertIn("uncounted work in (overflow)", self.text("summary"))

    def test_diff_does_not_call_folded_replays_eager(self):
        self.benchmark(known=False)
        result = graphexport("diff", self.trace.write(self.db), self.db)
        self.assertIn("5 steps · eager or replayed", result.stdout)
