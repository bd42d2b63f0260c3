"""A trace that ends inside a step gives the means of its whole steps. The traces are synthetic."""

import json
from contextlib import contextmanager

from product import graphexport
from reports import Case, column


class Unfinished(Case):
    def setUp(self):
        super().setUp()
        self.trace.meta["complete"] = 0
        self.step = self.trace.eager.scope("step")

    @contextmanager
    def left_open(self, scope):
        with self.trace.running(scope) as run_id:
            yield
        scope.sums["host_ns"] -= self.trace.rows["scope_run_rows"][run_id - 1].pop("duration_ns")

    def whole_steps(self, count):
        """Each has three runs of a brick of 10 ns, a sync of 5 ns, and then 100 ns of `head`."""
        self.brick = self.step.scope("brick")
        self.gemm = self.brick.kernel("gemm")
        self.sync, self.head = self.step.node("sync", "stream sync"), self.step.kernel("head")
        for _ in range(count):
            with self.trace.running(self.step):
                self.repeat(self.brick, 3, (self.gemm, 10))
                self.trace.host_call(self.sync, 5)
                self.trace.execute(self.head, 100)

    def half_a_step(self):
        with self.left_open(self.step):
            self.repeat(self.brick, 1, (self.gemm, 10))

    def assert_means_of(self, count):
        report = self.json("summary")
        self.assertEqual(
            (report["step"]["count"], report["step"]["unfinished"]), (count, "left out")
        )
        figures = [report["per_step"][key] for key in ("kernels", "syncs", "gpu_ns", "host_ns")]
        self.assertEqual(figures, [4, 1, 130, 135])
        self.assertEqual(column(report["scopes"], "runs"), {"brick": 3})

    def findings(self, *options):
        report = json.loads(self.run_report("check", "--json", *options).stdout)
        return column(report["findings"], "count", by="code")

    def test_it_is_left_out_of_the_means(self):
        self.whole_steps(4)
        self.half_a_step()
        self.assert_means_of(4)
        self.assertIn("4 steps · an unfinished one is left out", self.text("summary"))

    def test_also_when_the_program_exited_in_it(self):
        self.whole_steps(4)
        self.half_a_step()
        self.trace.meta["complete"] = 1
        self.trace.diagnostic("unclosed_range", "never closed", subject="step")
        self.assert_means_of(4)

    def test_also_when_its_launches_have_no_rows_yet(self):
        self.whole_steps(4)
        with self.left_open(self.step):
            self.repeat(self.brick, 2, (self.gemm, None))
        del self.trace.rows["execution_rows"][-2:]
        self.assert_means_of(4)

    def test_work_that_only_it_holds_is_no_part_of_a_step(self):
        self.whole_steps(2)
        with self.left_open(self.step):
            self.trace.execute(self.step.kernel("crash"), 1000)
        self.assert_means_of(2)

    def test_its_replays_are_left_out(self):
        graph = self.trace.graph("g")
        timings = {graph.kernel("k"): 100}
        for _ in range(3):
            with self.trace.running(self.step):
                self.trace.replay(graph, timings, under=self.step)
                self.trace.replay(graph, timings, under=self.step)
        with self.left_open(self.step):
            self.trace.replay(graph, timings, under=self.step)
        per_step = self.json("summary")["per_step"]
        self.assertEqual([per_step[key] for key in ("replays", "kernels", "gpu_ns")], [2, 2, 200])

    def test_scopes_that_take_turns_stay_one_step(self):
        scopes = [self.trace.eager.scope(name) for name in ("forward", "backward", "update")]
        work = [(scope.kernel("k"), ns) for scope, ns in zip(scopes, (10, 20, 5))]
        for scope, pair in [*zip(scopes, work)] * 4 + [(scopes[0], work[0])]:
            self.repeat(scope, 1, pair)
        step = self.json("summary")["step"]
        self.assertEqual((len(step["scopes"]), step["count"], step["gpu_ns"]), (3, 4, 35))

    def test_the_only_step_is_kept_and_flagged(self):
        with self.left_open(self.step):
            self.trace.execute(self.step.kernel("k"), 10)
        self.assertIn("the last may be unfinished", self.text("summary", "--step", "step"))

    def test_diff_finds_nothing_removed(self):
        self.whole_steps(2)
        whole = self.trace.write(self.db.with_name("whole.sqlite"))
        self.half_a_step()
        result = graphexport("diff", whole, self.trace.write(self.db))
        self.assertEqual(result.returncode, 0, result.stdout)
        ops = self.json("diff", whole)["ops"]
        self.assertEqual([sum(op[side] for op in ops) for side in ("before", "after")], [5, 5])

    def test_diff_does_not_miss_a_graph_that_was_still_to_come(self):
        self.whole_steps(2)
        killed = self.trace.write(self.db.with_name("killed.sqlite"))
        graph = self.trace.graph("later")
        self.trace.replay(graph, {graph.kernel("k"): 1})
        self.trace.meta["complete"] = 1
        result = graphexport("diff", self.trace.write(self.db), killed)
        self.assertEqual(result.returncode, 0, result.stdout)
        self.assertIn("The data that B lacks may hide differences.", result.stdout)

    def test_check_finds_a_sync_before_a_launch_that_has_no_row_yet(self):
        self.whole_steps(3)
        self.trace.rows["execution_rows"].pop()
        self.head.durations.pop()
        self.assertEqual(self.findings()["host_sync"], 1)

    def test_a_step_with_unmeasured_work_is_not_a_fast_one(self):
        self.repeat(self.step, 3, (self.step.kernel("a"), 10), (self.step.kernel("b"), None))
        self.assertIn("at least 10 ns (100.0%)", self.text("summary"))
        self.assertIsNone(self.json("diff", self.db)["summed_ns"]["before"])
        self.assert_refused("never measured", "diff", self.db, "--max-slowdown", 5)

    def fail_capture(self):
        self.trace.now_ns += 10
        self.trace.graph("g", status="failed", path="step", built_ns=self.trace.now_ns, error="E")
        self.trace.now_ns += 10

    def test_check_counts_a_fallback_that_has_no_times(self):
        kernel = self.step.kernel("k")
        self.repeat(self.step, 2, (kernel, None))
        self.fail_capture()
        self.repeat(self.step, 5, (kernel, None))
        self.assertEqual(self.findings()["failed_capture"], 5)

    def test_check_counts_a_fallback_by_its_scopes_if_the_gpu_clock_is_off(self):
        kernel = self.step.kernel("k")
        self.repeat(self.step, 2, (kernel, 10))
        self.fail_capture()
        self.repeat(self.step, 5, (kernel, 10))
        for shift_ns in (10**8, -2 * 10**8):  # ahead, and then behind
            for row in self.trace.rows["execution_rows"]:
                row["start_ns"] += shift_ns
            self.assertEqual(self.findings()["failed_capture"], 5)

    def test_check_says_when_it_cannot_tell_what_followed_a_failed_capture(self):
        with self.trace.running(self.step):
            self.fail_capture()
            self.trace.execute(self.step.kernel("k"), None)
        self.assertIsNone(self.findings()["failed_capture"])
        self.assertIn("may have followed a failed capture: E", self.run_report("check").stdout)
