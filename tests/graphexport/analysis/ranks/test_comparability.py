"""`graphexport ranks`, on ranks that differ in how they were recorded."""

from jobs import Case, repeater, trainer
from synthetic import Builder

SLOW = (1000, 3000)
PARTIAL = "That holds only for what was recorded and compared."


def diagnosed(trace, code, severity="loss"):
    trace.diagnostic(code, "message", severity)
    return trace


def stepper(rank, durations_ns, **meta):
    """A step of one kernel for each duration; None is a run with no time."""
    trace = Builder(rank=rank, **meta)
    step = trace.eager.scope("step")
    kernel = step.kernel("work")
    for ns in durations_ns:
        with trace.running(step):
            trace.now_ns += 100
            trace.execute(kernel, ns)
    return trace


class Stragglers(Case):
    def doubt(self, *traces):
        self.write(*traces)
        report = self.report()
        doubt = report["straggler"]["doubt"]
        self.assertEqual(report["verdict"], "possible_straggler" if doubt else "straggler")
        self.assertEqual("\nStraggler: " in self.text(), not doubt)
        self.assertEqual(f"It may only seem so: {doubt}.\n" in self.text(), bool(doubt))
        return doubt

    def test_lost_data_on_either_side(self):
        lossy = diagnosed(trainer(0), "records_lost")
        self.assertEqual(self.doubt(lossy, trainer(1, SLOW)), "rank 0 lost data [records_lost]")
        lossy = diagnosed(trainer(1, SLOW), "nodes_folded")
        self.assertEqual(self.doubt(trainer(0), lossy), "rank 1 lost data [nodes_folded]")

    def test_dropped_runs_leave_the_means_whole(self):
        self.assertIsNone(self.doubt(diagnosed(trainer(0), "runs_dropped"), trainer(1, SLOW)))

    def test_another_mode(self):
        doubt = self.doubt(trainer(0), trainer(1, SLOW, meta={"mode": "sample:3"}))
        self.assertEqual(doubt, "rank 1 was recorded in the mode sample:3, and rank 0 in full")

    def test_a_pause_counts_only_on_one_side(self):
        paused = diagnosed(trainer(0), "paused", "note")
        self.assertEqual(self.doubt(paused, trainer(1, SLOW)), "rank 0 was paused, unlike rank 1")
        both = (diagnosed(trace, "paused", "note") for trace in (trainer(0), trainer(1, SLOW)))
        self.assertIsNone(self.doubt(*both))

    def test_work_that_was_never_timed(self):
        doubt = self.doubt(trainer(0, wait_ns=900, timed_replays=0), trainer(1))
        self.assertEqual(doubt, "some work of rank 0 was never timed")

    def test_fewer_steps_give_a_warm_up_more_weight(self):
        doubt = self.doubt(stepper(0, [900] + [100] * 19), stepper(1, [900, 100]))
        self.assertEqual(doubt, "rank 1 has 2 steps, and rank 0 has 20")

    def test_a_cut_matters_only_if_one_step_could_explain_the_lag(self):
        for count, doubt in ((3, "the trace of rank 1 is incomplete"), (100, None)):
            traces = [stepper(r, [ns] * count, complete=0) for r, ns in enumerate((100, 150))]
            self.assertEqual(self.doubt(*traces), doubt)

    def test_a_few_lossy_ranks_do_not_move_the_median_and_are_not_listed_as_behind(self):
        lossy = diagnosed(trainer(4, (1000, 2000)), "records_lost")
        self.assertIsNone(self.doubt(*map(trainer, range(3)), trainer(3, SLOW), lossy))
        self.assertEqual(self.report()["straggler"]["also_behind"], [])


class Graphs(Case):
    def doubt(self, *traces):
        self.write(*traces)
        return self.report()["variants"][1]["doubt"]

    def test_folded_nodes_and_a_cut_are_named(self):
        doubt = self.doubt(trainer(0, cast=True), diagnosed(trainer(1), "nodes_folded"))
        self.assertEqual(doubt, "rank 1 lost data [nodes_folded]")
        self.assertIn(f"  rank 1\n    It may only seem so: {doubt}.\n    -1 cast", self.text())
        doubt = self.doubt(trainer(0, cast=True, meta={"complete": 0}), trainer(1))
        self.assertEqual(doubt, "the trace of rank 0 is incomplete")

    def test_one_whole_trace_on_each_side_ends_the_doubt(self):
        usual = [trainer(rank, cast=True) for rank in range(3)]
        self.assertIsNone(self.doubt(*usual, diagnosed(trainer(3), "nodes_folded"), trainer(4)))

    def test_a_captured_copy_that_never_ran_has_no_direction(self):
        traces = [repeater(rank, kernel_ns=10) for rank in range(2)]
        traces[0].graph("upload").copy("HtoD", 64)
        traces[1].graph("upload").transfer("memcpy", 64, None)
        self.write(*traces)
        self.assertEqual(len(self.report()["variants"]), 1)


class NoDifference(Case):
    def test_it_is_vouched_for_only_in_whole_traces_that_were_all_compared(self):
        for third, count in (
            (trainer(2), 0),
            (diagnosed(trainer(2), "nodes_folded"), 2),
            (repeater(2, "evaluate", 10), 2),
        ):
            self.write(trainer(0), trainer(1), third)
            self.assertEqual(self.text().count(PARTIAL), count)
