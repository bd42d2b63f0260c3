"""Whatever ends the program, its trace opens and holds all but the last second."""

import os
import random
import shutil
import signal
import tempfile

import guest
import product
from guest import steps
from product import player

SIGNALS = (0, signal.SIGABRT, signal.SIGSEGV, signal.SIGTERM, signal.SIGINT, signal.SIGKILL)
PLAYER_DEATHS = dict(zip(("_exit", "abort", "segv", "term", "int", "kill"), SIGNALS))


class Deaths(guest.GuestCase):
    def live_and_die(self, index):
        number = SIGNALS[index % len(SIGNALS)]
        return number, self.run_to_end(
            steps(f"die={number:d},{random.Random(index).randrange(1600)}")
        )

    def test_a_death_at_a_random_moment_loses_less_than_a_second(self):
        telling = 0
        for number, run in guest.side_by_side(self.live_and_die, range(guest.REPEATS), at_once=10):
            with self.subTest(run.process.args[1]):
                self.assertEqual((run.status, run.stderr), (-number or guest.OWN_STATUS, ""))
                times_us = [int(line.split()[0]) for line in run.stdout.splitlines()]
                old = sum(times_us[-1] - time_us >= 1e6 for time_us in times_us)
                telling += old > 0
                if old or run.trace.path.exists():
                    self.assert_sound(run.trace, complete=0)
                    self.assert_no_wrong_scope(run.trace)
                    kept = guest.kernel_runs(run.trace).get(("step/right", "step/right"), 0)
                    self.assertIn(kept, range(old, len(times_us) + 1))
        self.assertGreater(telling, guest.REPEATS // 10)

    def test_the_last_work_is_committed_before_a_huge_executable_is_hashed(self):
        with tempfile.TemporaryDirectory() as folder:
            program = shutil.copy(steps()[0], folder)
            os.truncate(program, 1 << 36)
            run = self.start([program, 3], env={"LD_LIBRARY_PATH": product.AGENT.parent})
            self.wait_until(
                lambda: (
                    run.trace.path.exists() and guest.kernel_runs(run.trace) == guest.of_steps(3)
                )
            )
            self.assertIsNone(run.process.poll())

    def test_a_kill_at_any_write_leaves_a_trace_or_no_file(self):
        program = steps(3, "flush", 400, "flush", 3)
        for journal in ("wal", "rollback", "nolock"):
            env = {"GRAPHAGENT_JOURNAL": journal}
            writes = self.run_to_end(program, env=env, fault=("kill", 0, 0)).calls
            self.assertGreater(writes, 20)
            for write in guest.spread(writes, 24):
                with self.subTest(journal=journal, write=write):
                    run = self.run_to_end(program, env=env, fault=("kill", write))
                    self.assertEqual(run.status, -signal.SIGKILL if run.failures else 5)
                    self.assertEqual(run.trace.path.exists(), write > 1)
                    for trace in run.traces:
                        self.assert_sound(trace)
                        self.assert_no_wrong_scope(trace)
                        if trace.meta()["complete"]:
                            self.assertEqual(guest.kernel_runs(trace), guest.of_steps(406))

    def test_graphs_and_their_timings_survive_each_way_of_dying(self):
        whole = self.run_to_end(player("fork_join")).trace
        timed = "select count(*), sum(duration_ns) from executions"

        def die(how):
            return self.run_to_end(
                player("fork_join", f"stop-at={10**9}", "sleep=1000", f"die={how}")
            )

        runs = guest.side_by_side(die, PLAYER_DEATHS, at_once=6)
        for run, (how, number) in zip(runs, PLAYER_DEATHS.items()):
            with self.subTest(how):
                self.assertEqual((run.status, run.stderr), (-number, ""))
                self.assert_sound(run.trace, complete=0)
                self.assertEqual(guest.structure(run.trace), guest.structure(whole))
                self.assertEqual(run.trace.rows(timed), whole.rows(timed))

    def test_a_launch_whose_record_never_comes_is_kept_with_its_scope(self):
        entries = self.run_to_end(player("eager_order", "dump")).stdout.splitlines()
        launch = next(i for i, line in enumerate(entries) if "exit cuLaunchKernel" in line)
        stop_at = int(entries[launch].split()[0]) + 1
        run = self.run_to_end(player("eager_order", f"stop-at={stop_at}", "sleep=1000", "die=kill"))
        sql = """select path, name, duration_ns from executions join nodes on nodes.id = node_id
                 where kind = 'kernel' order by executions.id"""
        path, name, duration_ns = self.run_to_end(player("eager_order")).trace.rows(sql)[0]
        self.assertTrue(path and duration_ns)
        self.assertEqual(run.trace.rows(sql), [(path, name, None)])

    def test_a_conditionals_body_whose_records_never_come_has_no_count(self):
        entries = self.run_to_end(player("conditionals", "dump")).stdout.splitlines()
        launch = next(line for line in entries if "exit cuGraphLaunch" in line)
        stop = f"stop-at={int(launch.split()[0]) + 1}"
        trace = self.run_to_end(player("conditionals", stop, "sleep=1000", "die=kill")).trace
        sql = """select owner_id is not null, count from nodes join node_stats on node_id = id
                 where kind = 'kernel' and graph_id = 1 order by id"""
        self.assertEqual(trace.rows(sql), [(0, 1), (0, 1), (1, None)])
