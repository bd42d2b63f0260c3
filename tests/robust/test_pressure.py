"""More than the file may hold, or than the disk can take."""

import select
import time

import guest
import product
from guest import of_steps, steps

FLOOD = 60_000  # steps whose events take several times the queues' 12 MB
COUNTS = "select name, count, total_ns from nodes join node_stats on node_id = id order by id"


class SizeLimit(guest.GuestCase):
    def test_the_oldest_runs_go_and_the_aggregates_stay_whole(self):
        run = self.run_to_end(steps("=first", FLOOD, "=last"), env={"GRAPHAGENT_MAX_SIZE": "1M"})
        self.assert_unharmed(run)
        self.assert_sound(run.trace, complete=1)
        self.assertIn(run.trace.path.stat().st_size, range(1 << 19, (1 << 20) + 1))
        counts = {name: (count, total_ns) for name, count, total_ns in run.trace.rows(COUNTS)}
        self.assertEqual(counts["first"], (1, 1000))
        self.assertEqual(counts["step"], (FLOOD, 2000 * FLOOD))
        self.assertEqual(counts["step/right"], (FLOOD, 1000 * FLOOD))

        runs = guest.kernel_runs(run.trace)
        self.assertEqual((runs.get(("first", "first")), runs["last", "last"]), (None, 1))
        ids = run.trace.column("select id from executions order by id")
        self.assertEqual(ids, list(range(ids[0], ids[-1] + 1)))
        kept = len(ids) + run.trace.value("select count(*) from scope_runs")
        self.assertEqual(run.trace.diagnostics("loss"), {"runs_dropped": 5 * FLOOD + 4 - kept})
        report = product.graphexport(run.trace.path, "--tree")
        self.assertIn("GRAPHAGENT_MAX_SIZE", report.stdout + report.stderr)

    def test_what_is_kept_refers_to_no_dropped_run(self):
        run = self.run_to_end(steps(FLOOD), env={"GRAPHAGENT_MAX_SIZE": "1M"})
        for table, column in (("executions", "scope_run_id"), ("scope_runs", "parent_run_id")):
            sql = f"select count(*) from {table} where {column} not in (select id from scope_runs)"
            self.assertEqual(run.trace.value(sql), 0, table)

    def test_a_trace_within_the_limit_loses_nothing(self):
        run = self.run_to_end(steps(2000), env={"GRAPHAGENT_MAX_SIZE": "1M"})
        self.assert_whole(run.trace, of_steps(2000))


class HungDisk(guest.GuestCase):
    def start_on_hung_disk(self, *words):
        run = self.start(steps(1, "flush", "wait", *words), fault=("hung_disk", 1, 0))
        run.reach_wait()
        run.set_fault(1)
        run.go_on()
        self.wait_until(lambda: run.failures)
        return run

    def test_a_pause_of_the_disk_slows_the_program_and_loses_nothing(self):
        run = self.start_on_hung_disk(FLOOD, "wait")
        self.assertEqual(select.select([run.process.stdout], [], [], 2)[0], [], "not slowed")
        run.set_fault(0, 0)
        run.reach_wait()
        self.assert_unharmed(run.ended())
        self.assert_whole(run.trace, of_steps(FLOOD + 1))

    def test_past_five_seconds_the_program_goes_on_and_the_loss_is_counted(self):
        start = time.monotonic()
        run = self.start_on_hung_disk(FLOOD, "wait", "flush", 10, "=last")
        run.reach_wait()
        self.assertGreater(time.monotonic() - start, 5)
        run.set_fault(0, 0)
        run.ended()
        self.assert_unharmed(run, "dropped")
        self.assert_sound(run.trace, complete=1)
        self.assert_no_wrong_scope(run.trace)

        runs = guest.kernel_runs(run.trace)
        self.assertEqual(runs["last", "last"], 1)
        missing_steps = (2 * (FLOOD + 11) + 1 - sum(runs.values())) / 2
        self.assertGreater(missing_steps, 0)
        lost = run.trace.diagnostics("loss")["events_lost"]
        self.assertAlmostEqual(lost, 8 * missing_steps, delta=8)  # a step makes eight events

    def test_the_exit_gives_up_on_a_disk_that_never_answers(self):
        run = self.start_on_hung_disk(10).ended()
        self.assert_unharmed(run, "incomplete: its writer stood still for 5 s")
        self.assert_sound(run.trace, complete=0)
        self.assertEqual(guest.kernel_runs(run.trace), of_steps(1))
