"""SIGTERM and _exit lose nothing that had finished, and end the program as they would untraced."""

import signal
import sys
import unittest

import guest
import product
from guest import OWN_STATUS, may_hold_the_heap
from product import player

TERMINATED = -signal.SIGTERM
ENDINGS = {
    "by_posix_exit": (OWN_STATUS, "_exit"),
    "by_iso_exit": (OWN_STATUS, "_exit"),
    "by_quick_exit": (OWN_STATUS, "quick_exit"),
    "by_term": (TERMINATED, "SIGTERM"),
    "with_earlier_handler": (OWN_STATUS, "_exit"),
    "with_term_ignored": (OWN_STATUS, "_exit"),
    "with_later_handler": (OWN_STATUS, "_exit"),
    "with_later_librarys_handler": (OWN_STATUS, "_exit"),
    "with_default_restored": (TERMINATED, "SIGTERM"),
    "by_handler_that_raises": (TERMINATED, "SIGTERM"),
    "by_handler_that_exits": (OWN_STATUS, "_exit"),
    "after_children": (OWN_STATUS, None),
}
KERNEL_TIMES = """select duration_ns from executions join nodes on nodes.id = node_id
                  where kind = 'kernel'"""
POOLS = """
import ctypes, multiprocessing, os, signal, sys
from concurrent.futures import ProcessPoolExecutor

def task(_):
    agent = ctypes.CDLL(os.environ["CUDA_INJECTION64_PATH"])
    for _ in range(25):
        agent.graphagent_record_brick(b"work", ctypes.c_uint64(1000), ctypes.c_uint64(0))
    return signal.getsignal(signal.SIGTERM) == signal.SIG_DFL

if __name__ == "__main__":
    context = multiprocessing.get_context(sys.argv[2])
    with context.Pool(2) if sys.argv[1] == "pool" else ProcessPoolExecutor(2, context) as pool:
        assert all(pool.map(task, range(4)))
"""


def ending(name, binding="lazy"):
    return [product.PROGRAMS / f"robust_endings_{binding}", name]


@unittest.skipIf("thread" in product.SANITIZER, "ThreadSanitizer defers signals, and has no vfork")
class Endings(guest.GuestCase):
    def test_each_ending_keeps_its_status_and_all_the_steps(self):
        cases = [(name, binding) for name in ENDINGS for binding in ("lazy", "now")]
        runs = guest.side_by_side(lambda case: self.run_to_end(ending(*case)), cases)
        for (name, binding), run in zip(cases, runs):
            with self.subTest(name, binding=binding):
                status, ended_by = ENDINGS[name]
                self.assertEqual((run.status, run.stderr, len(run.traces)), (status, "", 1))
                self.assertEqual(run.trace.column("select count from node_stats"), [3])
                self.assertEqual(run.trace.meta().get("ended_by"), ended_by)
                self.assertEqual(run.trace.meta()["complete"], ended_by is None)

    @may_hold_the_heap
    def test_children_that_inherit_the_agent_end_likewise(self):
        run = self.run_to_end(ending("with_children_that_work"))
        self.assertCountEqual(
            [
                (t.meta().get("ended_by"), t.value("select count from node_stats"))
                for t in run.traces
            ],
            [(None, 3), ("SIGTERM", 3), ("_exit", 3)],
        )

    def test_a_hung_disk_only_delays_the_end_and_the_signal_wins_over_a_later_exit(self):
        statuses = {
            "by_posix_exit": OWN_STATUS,
            "by_term": TERMINATED,
            "by_term_and_then_exit": TERMINATED,
            "by_term_and_then_posix_exit": TERMINATED,
        }
        runs = [self.start(ending(name), fault=("hung_disk",)) for name in statuses]
        self.assertEqual([run.ended().status for run in runs], list(statuses.values()))
        self.assertTrue(all(run.failures for run in runs))

    def test_a_report_names_the_ending(self):
        report = product.graphexport(self.run_to_end(ending("by_term")).trace.path)
        self.assertIn("[incomplete: SIGTERM]", report.stdout)

    def test_records_that_cupti_still_holds_are_fetched(self):
        timed = "select count(*), sum(duration_ns) from executions"
        whole = self.run_to_end(player("fork_join")).trace
        for how in ("_exit", "term"):
            with self.subTest(how):
                run = self.run_to_end(
                    player("fork_join", f"stop-at={10**9}", "sleep=0", f"die={how}")
                )
                self.assertEqual(run.trace.rows(timed), whole.rows(timed))
                self.assertEqual(run.trace.diagnostics("loss"), {})

    def end_after_first_launch(self, how, env=None):
        entries = self.run_to_end(player("eager_order", "dump")).stdout.splitlines()
        launch = next(line for line in entries if "exit cuLaunchKernel" in line)
        stop = f"stop-at={int(launch.split()[0]) + 1}"
        return self.run_to_end(player("eager_order", stop, "sleep=0", f"die={how}"), env=env)

    def test_a_launch_that_has_no_record_yet_gets_its_row(self):
        run = self.end_after_first_launch("term")
        self.assertEqual(run.trace.column(KERNEL_TIMES), [None])
        self.assertEqual(run.trace.meta()["ended_by"], "SIGTERM")

    def test_a_hung_cupti_only_delays_the_end_and_the_trace_does_not_claim_all_finished_work(self):
        env = {"GRAPHAGENT_CUPTI": product.PROGRAMS / "librobust_hung_cupti.so"}
        for how, status in (("_exit", 0), ("term", TERMINATED)):
            with self.subTest(how):
                run = self.end_after_first_launch(how, env)
                self.assertEqual((run.status, run.stderr), (status, ""))
                self.assert_sound(run.trace, complete=0)
                self.assertEqual(run.trace.column(KERNEL_TIMES), [None])
                self.assertNotIn("ended_by", run.trace.meta())

    @unittest.skipIf(product.SANITIZER, "Python cannot load a sanitized library")
    def test_the_workers_of_pythons_pools_keep_all_their_work(self):
        def run_pool(words):
            run = self.start(
                ["sh", "-c", 'cat >pools.py; "$0" pools.py "$@"', sys.executable, *words]
            )
            run.process.stdin.write(POOLS)
            return run.ended()

        cases = [(k, m) for k in ("pool", "executor") for m in ("fork", "spawn", "forkserver")]
        for case, run in zip(cases, guest.side_by_side(run_pool, cases, at_once=2)):
            with self.subTest(case):
                self.assertEqual((run.status, run.stderr), (0, ""))
                counts = [trace.value("select count(*) from executions") for trace in run.traces]
                self.assertEqual(sum(counts), 100)
