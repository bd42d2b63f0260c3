"""A copy that waits in its stream is not taken for one that gives no record."""

import unittest

import cupti_copies
import gpu

DURATIONS = """select duration_ns from executions join nodes on nodes.id = node_id
    where kind = 'memcpy'"""


@gpu.live_only
class QueuedCopies(unittest.TestCase):
    def assert_timed(self, name, *options):
        trace = gpu.traced(f"queued_copies_{name}", ["queued_copies"], options=options).trace
        self.assertEqual(trace.diagnostics("loss"), {})
        durations_ns = trace.column(DURATIONS)
        self.assertEqual(len(durations_ns), 3)
        self.assertNotIn(None, durations_ns)

    def test_each_copy_has_its_time(self):
        self.assert_timed("full")

    def test_with_a_cupti_of_cuda_12(self):
        for library in cupti_copies.find(12):
            with self.subTest(library.name):
                self.assert_timed(library.name, "--cupti", library)
