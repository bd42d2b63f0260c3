"""After a sticky error the finished steps keep their times, and the reports say what failed."""

import json
import signal
import unittest

import gpu
import lives
from product import graphexport

# When several processes fault at once, one may hang in its sync, traced or not (driver 580).
EXCLUSIVE = True
GOOD_STEPS = 20
WORK_NS = 100_000
ERRORS = {
    "assert": (710, "CUDA_ERROR_ASSERT"),
    "address": (700, "CUDA_ERROR_ILLEGAL_ADDRESS"),
    "misaligned": (716, "CUDA_ERROR_MISALIGNED_ADDRESS"),
    "trap": (719, "CUDA_ERROR_LAUNCH_FAILED"),
}
KERNEL_TIMES = """select duration_ns from executions join nodes on nodes.id = node_id
                  where kind = 'kernel' and duration_ns is not null"""


def report(run, *options):
    return json.loads(graphexport("report", run.trace.path, "--json", *options).stdout)


def counted(rows):
    return {row["name"]: row["count"] for row in rows}


class FaultCase(unittest.TestCase):
    def assert_told(self, run, fault, queued):
        durations = run.trace.column(KERNEL_TIMES)
        self.assertEqual(len(durations), 3 * GOOD_STEPS + 1)
        self.assertGreaterEqual(min(durations), 0.99 * WORK_NS)
        found = report(run)["fault"]
        self.assertEqual(
            (found["error"], found["step"], counted(found["in_flight"]), counted(found["queued"])),
            (ERRORS[fault][1], GOOD_STEPS + 1, {"step/table/lookup": 1}, queued),
        )


class Recorded(FaultCase):
    def eager(self):
        return gpu.traced("fault_eager", ["device_faults", "assert", "eager", "sync"])

    def graph(self):
        return gpu.traced("fault_graph", ["device_faults", "address", "graph", "sync"])

    def test_an_assertion_in_eager_work(self):
        self.assertEqual(self.eager().facts["error"], ERRORS["assert"][0])
        self.assert_told(self.eager(), "assert", {"step/head": 1})

    def test_an_illegal_address_in_a_graph(self):
        self.assertEqual(self.graph().facts["error"], ERRORS["address"][0])
        self.assert_told(self.graph(), "address", {"step/head": 1})

    def test_the_step_is_that_of_the_kernel_and_not_that_of_the_call_that_failed(self):
        run = gpu.traced("fault_ahead", ["device_faults", "misaligned", "ahead", "poll"])
        queued = {"step/embed": 2, "step/table/lookup": 2, "step/head": 3}
        self.assert_told(run, "misaligned", queued)
        sql = "select count(*) from steps where state = 'incomplete'"
        self.assertEqual(run.trace.value(sql), 3)

    def test_the_failed_step_is_in_no_mean(self):
        for run in (self.eager(), self.graph()):
            step = report(run)["step"]
            self.assertEqual(
                (step["kernels"], step["unfinished"], step["lacks_times"]), (3, "left out", False)
            )

    def test_the_summary_and_check_name_the_error_and_the_kernel(self):
        path = self.eager().trace.path
        self.assertRegex(
            graphexport(path).stdout,
            "Fault +CUDA_ERROR_ASSERT · in step 21 of the 21 launched\n"
            "In flight +step/table/lookup\n",
        )
        check = graphexport("check", path)
        self.assertEqual(check.returncode, 1)
        self.assertIn("CUDA_ERROR_ASSERT", check.stdout)
        self.assertIn("step/table/lookup", check.stdout)
        self.assertNotIn("sample:N", check.stdout)


@gpu.live_only
class Live(FaultCase):
    def test_it_is_told_however_the_program_ends(self):
        cases = {
            ("trap", "graph", "abort"): -signal.SIGABRT,
            ("assert", "eager", "unhooked"): -signal.SIGABRT,
        }
        for words, status in cases.items():
            with self.subTest(words):
                run = lives.Life("_".join(words), ["device_faults", *words]).ended()
                self.assertEqual(run.status, status, run.stderr)
                self.assert_told(run, words[0], {"step/head": 1})

    def test_a_program_that_never_looks_ends_as_usual_and_keeps_its_finished_work(self):
        run = lives.Life("blind", ["device_faults", "address", "eager", "blind"]).ended()
        self.assertEqual(run.status, 0, run.stderr)
        self.assertEqual(len(run.trace.column(KERNEL_TIMES)), 3 * GOOD_STEPS + 1)

    def test_a_replay_that_is_not_timed_by_nodes_is_named_as_a_whole(self):
        program = ["device_faults", "assert", "graph", "sync"]
        for mode in "graph", "sample:7":
            with self.subTest(mode):
                life = lives.Life("fault", program, env={"GRAPHAGENT_MODE": mode})
                found = report(life.ended())["fault"]
                self.assertEqual(
                    (found["step"], counted(found["in_flight"])),
                    (GOOD_STEPS + 1, {"step/graph_launch": 1}),
                )
