"""No output calls the time idle in which work with no time may have run. The traces are synthetic,
and have the rows that the agent stores for what a kernel launches while nothing waits for it."""

import json

from product import graphexport
from reports import Case
from synthetic import Builder


def launcher_loop(trace, name="device launches (estimated)", child_ns=None, steps=12):
    """Every 2 ms, a kernel of 100 us launches work, and the host sleeps."""
    step = trace.eager.scope("step")
    parent, child = step.kernel("parent"), step.node("other", name)
    for index in range(steps):
        trace.now_ns = start_ns = 2_000_000 * (index + 1)
        with trace.running(step):
            trace.execute(parent, 100_000, start_ns + 5000, launched_ns=start_ns + 2000)
            trace.execute(child, child_ns)
            trace.now_ns = start_ns + 1_900_000
    trace.now_ns += 10**6
    return trace


class UntimedWork(Case):
    def test_with_an_estimate_the_rest_is_idle(self):
        launcher_loop(self.trace, child_ns=1_000_000)
        report = self.json("report")
        self.assertEqual(sum(row["ns"] for row in report["idle"]), 900_000)
        self.assertEqual(report["gpu"]["idle_ns"], 11 * 900_000)
        self.assertEqual(self.json("headroom")["items"][0]["kind"], "host")

    def test_estimated_work_can_be_named_in_a_budget_and_a_supposition(self):
        launcher_loop(self.trace, "prefetch (estimated)", child_ns=1_000_000)
        (budget,) = self.json("check", "--budget", "prefetch*=2ms")["budgets"]
        self.assertEqual(budget["measured_ns"], 1_000_000)
        (row,) = self.json("headroom", "--what-if", "prefetch*=2x")["suppositions"]
        self.assertEqual((row["gpu_ns"], row["saves_ns"]), (1_000_000, 0))  # the host sets the pace

    def test_the_report_has_no_idle_time_for_a_step_or_the_run(self):
        for name, steps in ("device launches (estimated)", 12), ("prefetch", 12), ("prefetch", 1):
            with self.subTest(name, steps=steps):
                self.trace = launcher_loop(Builder(), name, steps=steps)
                report = self.json("report")
                self.assertEqual((report["idle"], report["idle_causes"]), ([], []))
                self.assertIsNone(report["step_devices"][0]["idle_ns"])
                self.assertIsNone(report["gpu"]["idle_ns"])
                self.assertEqual(report["headroom"], [])
                self.assertRegex(self.text("report"), "Whole run +busy at least")

    def test_nothing_is_predicted(self):
        launcher_loop(self.trace)
        headroom = self.json("headroom")
        self.assertEqual((headroom["floor_ns"], headroom["items"]), (None, []))
        self.assertIn("some of its work has no time", self.text("headroom"))
        self.assert_refused("some of its work has no time", "headroom", "--what-if", "parent=2x")
        self.assertEqual(self.json("check")["findings"], [])

    def test_the_critical_path_names_no_idle_cause(self):
        launcher_loop(self.trace)
        self.assertEqual(self.json("critical-path")["idle"], [])

    def test_a_budget_on_gpu_time_is_not_met_by_the_timed_part(self):
        outer = self.trace.eager.scope("step")
        solve = outer.scope("solve")
        parent, child = solve.kernel("parent"), solve.node("other", "prefetch")
        for _ in range(12):
            with self.trace.running(outer):
                self.repeat(solve, 1, (parent, 100_000), (child, None))
        self.assert_refused("cannot judge", "check", "--budget", "solve=200us")

    def test_diff_does_not_take_a_lost_estimate_for_more_idle_time(self):
        before = launcher_loop(Builder(), child_ns=1_000_000).write(self.db.with_name("a.sqlite"))
        after = launcher_loop(self.trace).write(self.db)
        diff = json.loads(graphexport("diff", before, after, "--json").stdout)
        self.assertEqual(diff["idle"], [])
        self.assertEqual({cause["after"] for cause in diff["idle_ns_by_cause"].values()}, {None})
