"""A graph's first launch after a transfer neither faults the GPU nor moves the transfer's end.

CUPTI 12.9 to 13.1 do both after a device copy, if the records of peer copies are on.
"""

import unittest

import cupti_copies
import gpu

SCENARIOS, KERNELS, REPLAYS = 12, 3, 3
END_SLACK_NS = 20_000
OVERLAPS = """
    select e.start_ns + e.duration_ns - (select min(l.start_ns) from launches as l
                                         where l.start_ns > e.start_ns)
    from executions as e where e.launch_id is null"""


@gpu.live_only
class FirstLaunches(unittest.TestCase):
    def assert_unharmed(self, name, *options):
        run = gpu.traced(f"first_launches_{name}", ["first_launches"], options=options)
        self.assertEqual([each["error"] for each in run.facts.values()], [None] * SCENARIOS)
        runs = [kernel["runs"] for each in run.facts.values() for kernel in each["kernels"]]
        self.assertEqual(runs, [REPLAYS] * KERNELS * SCENARIOS)
        self.assertEqual(run.trace.diagnostics("loss"), {})
        overlaps_ns = run.trace.column(OVERLAPS)
        self.assertEqual(len(overlaps_ns), SCENARIOS)
        self.assertNotIn(None, overlaps_ns)
        self.assertLess(max(overlaps_ns), END_SLACK_NS)

    def test_in_each_mode_that_times_the_transfer(self):
        for mode in "full", "sample:2", "graph":
            with self.subTest(mode):
                self.assert_unharmed(mode.replace(":", "_"), "--mode", mode)

    def test_with_a_cupti_of_cuda_12(self):
        for library in cupti_copies.find(12):
            with self.subTest(library.name):
                self.assert_unharmed(library.name, "--cupti", library)
