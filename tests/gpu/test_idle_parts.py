"""A step's wall time and idle causes agree with what programs measure of themselves."""

import functools
import json
import unittest
from pathlib import Path

import frameworks
import gpu
import product
from scenarios import IntactProgram

EXCLUSIVE = True  # another process on the GPU would stretch the steps


@functools.cache
def report_of(path):
    result = product.graphexport("report", path, "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


class Steps:
    """Mixed into a TestCase that sets `run_`, and `facts` to the program's means."""

    def report(self):
        return report_of(self.run_.trace.path)

    def idle_ns(self, *causes, scope=""):
        rows = [row for row in self.report()["idle"] if (row["scope"] or "").endswith(scope)]
        return sum(row["ns"] for row in rows if row["cause"] in causes)

    def assert_near(self, found, expected, share=0.15):
        context = f"{self.facts}\n{self.report()['step']}\n{self.report()['idle']}"
        self.assertAlmostEqual(found, expected, delta=share * expected, msg=context)

    def test_the_step_is_the_programs_own(self):
        step = self.report()["step"]
        self.assert_near(step["count"], self.facts["steps"], 0.05)
        self.assert_near(step["wall_ns"], self.facts["wall_ns"], 0.05)

    def test_busy_and_idle_add_up_to_the_wall_time(self):
        report = self.report()
        idle_ns = sum(row["ns"] for row in report["idle"])
        self.assert_near(report["step"]["busy_ns"] + idle_ns, report["step"]["wall_ns"], 0.001)


class Parts(Steps):
    """For a program that keeps the GPU busy while it waits."""

    def test_waiting_for_a_busy_gpu_is_not_idle_time(self):
        self.assertLess(self.idle_ns("sync"), 0.15 * self.facts["sync_ns"], self.report()["idle"])

    def test_the_host_is_blocked_for_as_long_as_it_waits(self):
        self.assert_near(self.report()["host"]["blocked_ns"], self.facts["sync_ns"])

    def idle_while_launching_ns(self):
        """The GPU is busy only while the program launches and then waits."""
        return self.facts["launch_ns"] + self.facts["sync_ns"] - self.report()["step"]["busy_ns"]


class Native(Parts, IntactProgram, unittest.TestCase):
    def traced(self):
        return gpu.traced("idle_parts", ["idle_parts"])

    def setUp(self):
        self.run_ = self.traced()
        self.facts = self.run_.facts["idle_parts"]["facts"]

    def test_the_loop_is_found_with_no_ranges(self):
        step = self.report()["step"]
        self.assertEqual((step["source"], step["kernels"]), ("inferred", 204))

    def test_each_part_is_an_idle_cause(self):
        for cause in ("host", "graph_build", "alloc"):
            with self.subTest(cause):
                self.assert_near(self.idle_ns(cause), self.facts[f"{cause}_ns"])

    def test_the_rest_is_launching_and_the_tracer(self):
        found_ns = self.idle_ns("launch", "sync", "dependency", "tracer")
        self.assert_near(found_ns, self.idle_while_launching_ns())

    def test_the_trace_has_the_host_time_of_building_graphs(self):
        trace = self.run_.trace
        sql = """select spent_ns from host_spans where cause = 'graph_build'
                 order by id desc limit ?"""
        spent = trace.column(sql, self.facts["steps"])
        self.assert_near(sum(spent) / len(spent), self.facts["graph_build_ns"])

    def test_an_idle_gpu_starts_a_kernel_soon_after_its_launch(self):
        sql = "select start_ns - launched_ns from executions where launch_id is null order by 1"
        leads = self.run_.trace.column(sql)
        self.assertLess(abs(leads[len(leads) // 2]), 100_000)


class Torch(Parts, unittest.TestCase):
    def setUp(self):
        stacks = ["--stacks"] if gpu.LIVE else []  # a recording has none
        self.run_ = frameworks.traced_with_hook(
            "torch_idle_parts", ["torch_idle_parts.py"], options=stacks
        )
        self.facts = self.run_.facts

    def test_the_loaders_wait_is_named(self):
        self.assert_near(self.idle_ns("data_loader"), self.facts["loader_ns"])

    def test_host_work_is_charged_to_its_region(self):
        self.assert_near(self.idle_ns("host", scope="augment"), self.facts["host_ns"])

    def test_the_rest_is_launching(self):
        rest_ns = self.idle_ns("launch", "host", "sync", "dependency", "tracer")
        rest_ns -= self.idle_ns("host", scope="augment")
        self.assert_near(rest_ns, self.idle_while_launching_ns())

    @gpu.live_only
    def test_long_gaps_name_the_python_function(self):
        """The ends of a gap have no samples."""
        for part, file, function in (
            ("loader_ns", "torch_idle_parts.py", "__getitem__"),
            ("host_ns", "stopwatch.py", "work_on_host"),
        ):
            rows = [row for row in self.report()["idle"] if row["function"] == function]
            self.assertEqual({Path(row["file"]).name for row in rows}, {file})
            self.assert_near(sum(row["ns"] for row in rows), self.facts[part], 0.4)


class MixtureOfExperts(Steps, unittest.TestCase):
    def setUp(self):
        self.run_ = gpu.traced("torch_experts", ["torch_experts.py"])
        self.facts = self.run_.facts

    def test_steps_of_varying_work_are_one_kind(self):
        self.assertGreater(self.facts["most_experts"], 1.2 * self.facts["fewest_experts"])
        report = self.report()
        self.assertEqual(report["step"]["source"], "inferred")
        self.assertEqual([kind for kind in report["other_steps"] if kind["count"] > 2], [])


class Jax(Steps, unittest.TestCase):
    def setUp(self):
        self.run_ = gpu.traced("jax_idle_parts", ["jax_idle_parts.py"])
        self.facts = self.run_.facts

    def test_the_time_between_calls_is_the_hosts(self):
        self.assertEqual(self.facts["platform"], "gpu")
        self.assert_near(self.idle_ns("host"), self.facts["host_ns"])
