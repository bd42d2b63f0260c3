"""A new graph at each of 240,000 steps grows neither the agent's memory nor the trace's graphs."""

import statistics
import unittest

import gpu
from scenarios import TimedProgram

STEPS = 240_000  # the bounded tables of the agent and of CUPTI are full after half of them
MAX_BYTES_A_STEP = 50  # CUPTI itself keeps about 20


@gpu.live_only
class LongRun(TimedProgram, unittest.TestCase):
    def traced(self):
        return gpu.traced("mlx_like_long", ["mlx_like", STEPS], recorded=False)

    def test_memory_is_flat_once_the_buffers_have_filled(self):
        """A leak shows in every tenth of the run, and a backlog of the writer's only in some."""
        resident = self.scenario("engine").facts["resident_bytes"]
        print("resident MB after each tenth:", [round(size / 1e6, 1) for size in resident])
        self.assertEqual(len(resident), 10)
        growths = [after - before for before, after in zip(resident[5:], resident[6:])]
        self.assertLess(statistics.median_low(growths) / (STEPS / 10), MAX_BYTES_A_STEP)

    def test_the_three_forms_make_three_graphs(self):
        self.assertEqual(
            [(graph.build_count, graph.launch_count) for graph in self.scenario("engine").graphs],
            [(STEPS // 3, STEPS // 3)] * 3,
        )
