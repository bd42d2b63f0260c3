"""Programs with awkward habits end as they do alone, and leave a true trace."""

import os
import random
import select
import subprocess
import unittest
from collections import Counter
from pathlib import Path

import guest
import product
from guest import habit, may_hold_the_heap, of_steps

under_tsan = unittest.skipIf("thread" in product.SANITIZER, "ThreadSanitizer cannot follow this")


class Endings(guest.GuestCase):
    def runs_of(self, name, count, longest_us):
        def run_one(seed):
            return self.run_to_end(habit(name, random.Random(seed).randrange(longest_us)))

        return guest.side_by_side(run_one, range(count))

    def assert_ends_well(self, run):
        self.assert_unharmed(run)
        self.assert_sound(run.trace, complete=1)
        self.assert_no_wrong_scope(run.trace)
        self.assertEqual(guest.kernel_runs(run.trace)["main", "main"], 1)
        self.assertEqual(run.trace.diagnostics("loss"), {})

    def test_exit_while_eight_threads_work(self):
        for run in self.runs_of("exit_among_threads", guest.REPEATS, 40_000):
            with self.subTest(run.process.args[2]):
                self.assert_ends_well(run)

    @may_hold_the_heap
    def test_exit_in_a_signal_handler_that_interrupts_the_agent(self):
        """If it interrupts malloc(), the writer may need that lock, and the exit gives up on it."""
        runs = self.runs_of("exit_in_a_signal_handler", 20, 3000)
        for run in runs:
            with self.subTest(run.process.args[2]):
                if run.stderr:
                    self.assert_unharmed(run, "the trace is incomplete")
                else:
                    self.assert_ends_well(run)
        self.assertIn("", [run.stderr for run in runs])

    def test_the_writer_frees_nothing_from_the_programs_heaps_which_such_an_exit_may_hold(self):
        for name in ("source", "triton_steps", "updates"):
            with self.subTest(name):
                run = self.run_to_end(product.player(name), fault=("locked_heap",))
                self.assertEqual((run.status, run.stderr), (0, ""))
                self.assertGreater(run.calls, 0)
                self.assertEqual(run.failures, 0)

    @under_tsan
    def test_the_agents_threads_do_not_outlive_the_programs(self):
        run = self.start(habit("end_every_thread")).ended(patience_s=15)
        self.assertEqual((run.status, run.stdout, run.stderr), (0, "done\n", ""))
        self.assert_whole(run.trace, of_steps(8, "main"))


class Children(guest.GuestCase):
    def fork_at_allocation(self, index):
        program = guest.steps("flush", "wait", "=parent", "wait", "fork", "wait")
        run = self.start(program, fault=("hung_memory", 0, 0))
        run.reach_wait()
        run.set_fault(*[run.calls + index] * 2)
        run.go_on()
        run.reach_wait()
        self.wait_until(lambda: run.failures)
        run.go_on()
        run.reach_wait()
        run.set_fault(0, 0)
        return run.ended()

    @under_tsan
    def test_a_fork_while_the_writer_is_making_the_trace(self):
        for index, run in enumerate(guest.side_by_side(self.fork_at_allocation, range(1, 81)), 1):
            with self.subTest(index):
                self.assert_unharmed(run)
                runs = [guest.kernel_runs(trace) for trace in run.traces]
                self.assertCountEqual(runs, [of_steps(0, "parent"), of_steps(0, "child")])

    @may_hold_the_heap
    def test_each_child_that_works_has_its_own_trace(self):
        run = self.run_to_end(habit("fork_among_threads"))
        *replaced, count, done = run.stdout.split()
        self.assertEqual((run.status, run.stderr), (guest.OWN_STATUS, ""))
        self.assertEqual([*replaced, done], ["done"] * 6)
        found = Counter()
        for trace in run.traces:
            (_, name), *_ = guest.kernel_runs(trace)
            is_parent = trace.meta()["pid"] == run.process.pid
            self.assert_whole(trace, of_steps(int(count)) if is_parent else of_steps(0, name))
            self.assertEqual(trace.diagnostics(), {})
            found["parent" if is_parent else name] += 1
        self.assertEqual(found, {"parent": 1, "child": 5, "replaced": 5})

    def test_a_program_that_replaces_itself_keeps_both_traces(self):
        run = self.run_to_end(habit("exec_in_place"))
        self.assert_unharmed(run)
        self.assert_sound(run.trace, complete=0)
        self.assertEqual(guest.kernel_runs(run.trace), of_steps(0, "main"))
        second = product.AgentTrace(run.folder / f"db.{run.process.pid}.sqlite")
        self.assert_whole(second, of_steps(0, "replaced"))

    def test_ranks_that_start_together_get_a_trace_each(self):
        launcher = 'for r in 0 1 2 3 4 5 6 7; do RANK=$r robust_steps "=rank_$r." & done; wait'
        run = self.run_to_end(["sh", "-c", launcher])
        self.assertEqual((run.stdout, run.stderr), ("done\n" * 8, ""))
        self.assertCountEqual([trace.meta()["rank"] for trace in run.traces], range(8))
        for trace in run.traces:
            self.assert_whole(trace, of_steps(0, f"rank_{trace.meta()['rank']}."))


class Habits(guest.GuestCase):
    def assert_gives_steps(self, name, count):
        run = self.run_to_end(habit(name))
        self.assert_unharmed(run)
        self.assert_whole(run.trace, of_steps(count))

    def test_three_thousand_short_threads(self):
        self.assert_gives_steps("short_threads", 3000)

    def test_closing_and_reusing_every_descriptor(self):
        self.assert_gives_steps("reuse_descriptors", 2)

    def test_closing_the_standard_descriptors_too(self):
        self.assert_gives_steps("close_all_before_the_trace_exists", 2)

    def test_using_sqlite_even_on_the_trace(self):
        self.assert_gives_steps("use_sqlite", 4)

    def test_signals_keep_their_handlers_and_wait_for_the_program(self):
        self.assert_gives_steps("await_signals", 2)

    @unittest.skipIf(len(os.sched_getaffinity(0)) < 2, "needs two CPUs")
    def test_pinning_itself_leaves_it_alone_on_its_cpu(self):
        cpu = min(os.sched_getaffinity(0))
        run = self.start(["taskset", "-c", cpu, *guest.steps("=main", "flush", "wait")])
        run.reach_wait()
        shares_cpu = {
            (task / "comm").read_text().strip(): cpu in os.sched_getaffinity(int(task.name))
            for task in Path(f"/proc/{run.process.pid}/task").iterdir()
        }
        for name, expected in (("robust_steps", 1), ("graphagent", 0), ("graphagent-poll", 0)):
            self.assertEqual(shares_cpu[name], expected, name)
        self.assert_unharmed(run.ended())

    def test_changing_the_working_directory(self):
        self.assert_gives_steps("change_folder", 1)

    def test_a_pipe_that_the_program_closes_ends_for_its_reader(self):
        run = self.start(habit("close_output_and_wait"))
        pipe = run.process.stdout
        self.assertEqual(select.select([pipe], [], [], guest.PATIENCE_S)[0], [pipe])
        self.assertEqual(pipe.read(), "")
        self.assertEqual(run.ended().status, guest.OWN_STATUS)

    def test_a_process_with_no_work_leaves_no_file(self):
        run = self.run_to_end(guest.steps("flush"))
        self.assert_unharmed(run)
        self.assertEqual(list(run.folder.iterdir()), [])


class Library(unittest.TestCase):
    def test_it_exports_only_its_entry_points(self):
        table = subprocess.check_output(["nm", "-D", "--defined-only", product.AGENT], text=True)
        names = {line.split()[-1].partition("@")[0] for line in table.splitlines()}
        header = (product.TESTS.parent / "include" / "graphagent.h").read_text()
        self.assertEqual(
            {name for name in names if f"int {name}(" not in header},
            {
                "GRAPHAGENT_1",
                "GRAPHAGENT_2",
                "InitializeInjection",
                "InitializeInjectionNvtx2",
                "InitializeInjectionNvtxExtension",
                "graphagent_hook_enter_step",
                "graphagent_hook_leave_step",
                "graphagent_hook_mark_operator",
                "graphagent_hook_pop",
                "graphagent_hook_push",
                "graphagent_hook_restart_operator",
                "graphagent_hook_watch_operators",
            },
        )
