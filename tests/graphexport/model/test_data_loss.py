"""No report takes a run that lacks some of its work for a fast run. The traces are synthetic."""

import json

from product import graphexport
from reports import Case, column
from synthetic import chain


class LossCase(Case):
    def decode(self, replays=8):
        """Each step replays 100 ns of `norm` and 900 ns of `gemm`."""
        graph = self.trace.graph("decode")
        layer = graph.scope("layer 0")
        self.norm, self.gemm = layer.kernel("norm"), layer.kernel("gemm")
        chain(self.norm, self.gemm)
        step = self.trace.eager.scope("step")
        for _ in range(replays):
            with self.trace.running(step):
                self.trace.replay(graph, {self.norm: 100, self.gemm: 900}, under=step)
        return graph, step

    def lose_gemms(self, *launch_ids):
        rows = self.trace.rows["execution_rows"]
        rows[:] = [
            row
            for row in rows
            if row["node_id"] != self.gemm.id or row["launch_id"] not in launch_ids
        ]
        del self.gemm.durations[: len(launch_ids)]
        self.trace.diagnostic("records_lost", "dropped", "loss", count=len(launch_ids))


class LostRecords(LossCase):
    def test_stats_leaves_out_a_replay_that_lost_a_kernel(self):
        self.decode()
        self.lose_gemms(3)
        rows = self.json("stats")["rows"]
        self.assertEqual(column(rows, "min_ns"), {"step": 1000, "layer 0": 1000})
        self.assertEqual(column(rows, "count"), {"step": 7, "layer 0": 7})

    def test_stats_by_graph_leaves_it_out_too(self):
        self.decode()
        self.lose_gemms(3)
        self.trace.rows["launch_rows"][2]["duration_ns"] = 100
        (row,) = self.json("stats", "--by", "graph")["rows"]
        self.assertEqual((row["count"], row["min_ns"]), (7, 1000))

    def test_the_critical_path_is_that_of_a_whole_step(self):
        self.decode()
        self.lose_gemms(3, 4, 5, 6, 7, 8)
        for options in ([], ["--graph", 1]):
            report = self.json("critical-path", *options)
            self.assertEqual((report["length_ns"], report["median_of"]), (1000, 2))

    def test_the_critical_path_makes_do_if_no_step_is_whole(self):
        self.decode()
        self.lose_gemms(*range(1, 9))
        report = self.json("critical-path")
        self.assertEqual((report["length_ns"], report["untimed_count"]), (100, 1))

    def test_ignored_gaps_do_not_prove_that_a_graph_was_used(self):
        self.decode()
        self.lose_gemms(3)
        text = self.text("check", "--require-graph", "gemm", "--ignore", "lost_records")
        self.assertIn("'gemm' may still have run eagerly", text)

    def test_stats_leaves_out_the_replay_that_a_kill_cut_short(self):
        self.decode()
        self.lose_gemms(8)
        self.trace.rows["diagnostic_rows"].clear()
        self.trace.meta["complete"] = 0
        self.assertEqual(column(self.json("stats")["rows"], "min_ns")["step"], 1000)

    def test_a_disabled_node_is_no_gap(self):
        graph, step = self.decode()
        with self.trace.running(step):
            self.trace.replay(graph, {self.norm: 100}, under=step)
        self.trace.meta["complete"] = 0
        self.assertEqual(column(self.json("stats")["rows"], "min_ns")["step"], 100)

    def test_a_baseline_that_lost_records_makes_no_slowdown(self):
        self.decode()
        whole = self.trace.write(self.db.with_name("whole.sqlite"))
        self.lose_gemms(4, 5, 6, 7, 8)
        result = graphexport("diff", self.trace.write(self.db), whole, "--max-slowdown", 5)
        self.assertEqual(result.returncode, 0, result.stdout)
        self.assertRegex(result.stdout, "Wall time  1.00 us → 1.00 us")

    def test_the_summary_gives_no_idle_time_and_flags_the_graph(self):
        self.decode()
        self.lose_gemms(3)
        text = self.text("summary")
        self.assertIn("busy at least 8.00 us of 8.00 us", text)
        self.assertRegex(text, r"1 decode .* too low: data was lost")


class Killed(LossCase):
    """The launches of a killed program's last moments are in the trace, but not their times."""

    def setUp(self):
        super().setUp()
        self.trace.meta["complete"] = 0

    def eager_steps(self):
        step = self.trace.eager.scope("step")
        norm, gemm = step.kernel("norm", op="Norm"), step.kernel("gemm", op="Matmul")
        self.repeat(step, 8, (norm, 100), (gemm, 900))
        return step, norm, gemm

    def test_a_long_untimed_end_hides_no_eager_step(self):
        step, norm, gemm = self.eager_steps()
        self.repeat(step, 1, (norm, 100), (gemm, None))
        self.repeat(step, 2100, (norm, None), (gemm, None))
        self.assertEqual(self.json("critical-path")["length_ns"], 1000)
        self.assertEqual(self.json("diff", self.db)["elapsed_ns"]["before"], 1000)

    def test_nor_does_timed_work_of_a_scope_around_the_steps(self):
        self.trace.meta["complete"] = 0
        train = self.trace.eager.scope("train")
        step = train.scope("step")
        gemm = step.kernel("gemm")
        with self.trace.running(train):
            self.repeat(step, 8, (gemm, 1000))
            self.trace.execute(train.kernel("save"), 50)
            self.repeat(step, 2100, (gemm, None))
        self.assertEqual(self.json("critical-path")["length_ns"], 1000)
        self.assertEqual(self.json("diff", self.db)["median_wall_ns"]["before"], 1000)

    def test_nor_a_replay(self):
        graph, step = self.decode()
        for _ in range(200):
            with self.trace.running(step):
                self.trace.replay(graph, under=step)
            self.trace.rows["launch_rows"][-1]["detail"] = 0
        for options in ([], ["--graph", 1]):
            self.assertEqual(self.json("critical-path", *options)["length_ns"], 1000)

    def test_the_step_in_which_the_trace_ends_is_not_drawn(self):
        step, norm, _ = self.eager_steps()
        self.repeat(step, 1, (norm, 100))
        result = graphexport(self.trace.write(self.db), "--dot", "--labels", "op", "--one-step")
        self.assertEqual(result.stdout.count('label ="Matmul"'), 1)


class SizeLimit(LossCase):
    def test_stats_leaves_out_a_scope_whose_early_work_was_dropped(self):
        epoch = self.trace.eager.scope("epoch")
        step = epoch.scope("step")
        with self.trace.running(epoch):
            self.repeat(step, 6, (step.kernel("k"), 1000))
        del self.trace.rows["execution_rows"][:2]
        del self.trace.rows["scope_run_rows"][1:3]
        self.trace.diagnostic("runs_dropped", "dropped", "loss", count=4)
        self.assertEqual(column(self.json("stats")["rows"], "count"), {"epoch/step": 3})

    def test_the_critical_path_is_not_that_of_a_step_whose_start_was_dropped(self):
        step = self.trace.eager.scope("step")
        self.repeat(step, 6, (step.kernel("norm"), 100), (step.kernel("gemm"), 900))
        del self.trace.rows["execution_rows"][:9]
        self.trace.diagnostic("runs_dropped", "dropped", "loss", count=9)
        self.assertEqual(self.json("critical-path")["length_ns"], 1000)


class NoWork(LossCase):
    def setUp(self):
        super().setUp()
        self.repeat(self.trace.eager.scope("step"), 3)
        self.trace.diagnostic("cupti_busy", "CUPTI is taken", "loss", subject="by another tool")

    def test_two_failed_recordings_are_not_the_same_structure(self):
        self.assert_refused("nothing to compare", "diff", self.db)

    def test_the_critical_path_says_why_it_has_none(self):
        self.assert_refused("CUPTI is taken", "critical-path")

    def test_check_does_not_take_the_cause_for_a_scope(self):
        (finding,) = json.loads(self.run_report("check", "--json").stdout)["findings"]
        self.assertIsNone(finding["scope"])


class Labels(LossCase):
    def test_lost_samples_and_stacks_do_not_fail_a_check(self):
        self.decode()
        for code in ("sampling_unavailable", "samples_lost", "stacks_partial"):
            self.trace.diagnostic(code, "missing", "loss")
        self.assertIn("[stacks_partial]", self.text("check"))

    def test_nor_are_they_gaps_to_diff(self):
        self.decode()
        self.trace.diagnostic("sampling_unavailable", "missing", "loss")
        self.assertNotIn("lacks", self.text("diff", self.db))

    def test_a_graph_that_no_sample_met_makes_no_step_fast(self):
        _, step = self.decode()
        updated = self.trace.graph("decode #2", origin="update")
        updated.kernel("gemm")
        with self.trace.running(step):
            self.trace.replay(updated, under=step)
        self.trace.diagnostic("sampled", "only counted", "note")
        self.assertEqual(self.json("summary")["step"]["gpu_ns"], 1000)
        unmeasured = self.json("summary", "--graph", 2)["step"]
        self.assertEqual((unmeasured["busy_ns"], unmeasured["lacks_times"]), (None, True))

    def test_source_scales_a_sample_up_to_the_runs_that_it_counts(self):
        graph, step = self.decode(replays=2)
        for _ in range(6):
            self.trace.replay(graph, under=step)
        expected = r"GPU time +~7.20 us\nruns +8\nnodes +1\ntiming +replayed"
        self.assertRegex(self.text("source", "gemm"), expected)
        (gemm,) = self.json("source", "gemm")["kernels"]
        self.assertEqual((gemm["total_ns"], gemm["estimated"]), (7200, True))

    def test_source_says_which_runs_its_time_lacks(self):
        graph = self.trace.graph("decode")
        graph.kernel("gemm")
        self.trace.execute(self.trace.eager.kernel("gemm"), 900)
        for _ in range(5):
            self.trace.replay(graph, whole_ns=1000)
        expected = r">900 ns  without 5 unmeasured runs\nruns +6\nnodes +2\ntiming +eager"
        self.assertRegex(self.text("source", "gemm"), expected)

    def test_ranks_says_that_work_was_replayed(self):
        self.decode()
        self.assertIn("8 steps · replayed\n", self.text("ranks"))
        self.assertEqual(self.json("ranks")["ranks"][0]["timing"], "replayed")
