"""Replayed work also lands in graph 0, when it is folded or unplaced. No report calls it eager."""

import json

from product import graphexport
from reports import Case, column

UNSURE = "eager or replayed"


class Unplaced(Case):
    def setUp(self):
        super().setUp()
        stray = self.trace.eager.scope("(unplaced)").kernel("stray")
        for _ in range(3):
            self.trace.execute(stray, 100)

    def test_the_summary_keeps_it_apart_from_eager_time(self):
        self.trace.execute(self.trace.eager.kernel("known"), 50)
        gpu = self.json("summary")["gpu"]
        self.assertEqual(
            [gpu[f"{key}_ns"] for key in ("summed", "eager", "unsure")], [350, 50, 300]
        )
        self.assertIn("50 ns eager · 300 ns eager or replayed", self.text("summary"))

    def test_stats_do_not_call_it_eager(self):
        self.assertRegex(
            self.text("stats", "--by", "kernel"), r"· eager or replayed\n(.|\n)* stray"
        )

    def test_diff_and_ranks_do_not_call_it_eager(self):
        self.trace.write(self.db)
        other = self.trace.write(self.db.with_name("other.sqlite"))
        for verb in ("diff", "ranks"):
            with self.subTest(verb):
                self.assertIn(UNSURE, graphexport(verb, self.db, other).stdout)

    def test_a_required_graph_is_neither_proved_nor_said_to_be_missed(self):
        result = self.run_report("check", "--require-graph", "stray", "--json")
        report = json.loads(result.stdout)
        self.assertEqual(result.returncode, 1)
        self.assertEqual(column(report["findings"], "timing", "code"), {"lost_records": UNSURE})
        self.assertEqual(report["eager"]["runs"], 0)

    def test_it_is_no_eager_run_after_a_failed_capture(self):
        self.trace.graph("broken", status="failed", built_ns=0)
        self.trace.execute(self.trace.eager.kernel("known"), 50)
        findings = json.loads(self.run_report("check", "--json").stdout)["findings"]
        self.assertEqual(column(findings, "gpu_ns", "code"), {"failed_capture": 50})


class Folded(Case):
    def setUp(self):
        super().setUp()
        graph, step = self.trace.graph("decode"), self.trace.eager.scope("step")
        overflow = step.node("other", "(overflow)")
        for _ in range(3):
            with self.trace.running(step):
                self.trace.replay(graph, {overflow: 100}, under=step)

    def test_the_summary_has_no_eager_time(self):
        summary = self.json("summary")
        self.assertEqual((summary["gpu"]["eager_ns"], summary["gpu"]["unsure_ns"]), (None, 300))
        self.assertEqual(summary["step"]["timing"], UNSURE)

    def test_its_launch_shows_a_required_graph_to_be_replayed(self):
        self.text("check", "--require-graph", "step")
