"""The C API with real kernels, in a process into which nothing was injected."""

import functools
import unittest

import gpu
import product
from scenarios import Scenario, assert_brief_kernels


@functools.cache
def run_enabled(moment):
    program = ["c_api_kernels", product.AGENT, moment, "graph"]
    return gpu.plain(program, env={"GRAPHAGENT_DB": "db.sqlite"})


@gpu.live_only
class EnabledBeforeCudaStarts(unittest.TestCase):
    moment = "before"

    def setUp(self):
        self.traced = run_enabled(self.moment)
        self.report = self.traced.facts["model"]
        self.assertIsNone(self.report["error"])

    def test_only_runs_after_clear_and_while_enabled_are_flushed(self):
        runs = {kernel["label"]: kernel["runs"] for kernel in self.report["kernels"]}
        for label, layer, graph_id in (("direct", "Layer 0", 0), ("held", "Layer 1", 1)):
            self.assertEqual(runs[label], 2 + 3 + 7 + 1)
            scenario = Scenario(self.traced.trace, self.report, layer)
            node = scenario.node(label)
            self.assertEqual((node.place, node.graph_id, node.count), ("mixer", graph_id, 3 + 1))
            self.assertEqual(len(scenario.executions(label)), 4)
        assert_brief_kernels(self, self.traced.trace)
        self.assertEqual(self.traced.trace.value("select count(*) from executions"), 8)
        self.assertEqual(self.traced.trace.value("select count(*) from launches"), 4)

    def test_nothing_is_lost(self):
        self.assertEqual(self.traced.trace.diagnostics("loss"), {})

    def test_the_captured_graph_is_drawn(self):
        self.assertIn("mixer", (self.traced.folder / "graph_1.dot").read_text())

    def test_only_a_late_start_is_noted_as_one(self):
        self.assertEqual("late_start" in self.traced.trace.diagnostics(), self.moment == "after")


class EnabledAfterCudaStarts(EnabledBeforeCudaStarts):
    moment = "after"
