"""With programmatic launch, a kernel's wait for its predecessor is not counted as work."""

import json
import unittest

import gpu
import product

EXCLUSIVE = True  # another process on the GPU would stretch the kernels
BUSY_NS = {"serial": 1_600_000, "programmatic": 1_120_000}
LAYER_NS = {"serial": 240_000, "programmatic": 160_000}


class EarlyStart(unittest.TestCase):
    def setUp(self):
        self.runs = {
            "serial": gpu.traced("early_start_serial", ["early_start", "serial"]),
            "programmatic": gpu.traced("early_start", ["early_start", "programmatic"]),
        }
        if self.runs["serial"].trace.value("select min(compute_major) from devices") < 9:
            self.skipTest("programmatic launch needs compute capability 9.0")

    def report(self, launch):
        result = product.graphexport("report", self.runs[launch].trace.path, "--json")
        self.assertEqual(result.returncode, 0, result.stderr)
        return json.loads(result.stdout)

    def wall_ns(self, launch):
        return self.runs[launch].facts["early_start"]["facts"]["wall_ns"]

    def diff(self, before, after):
        paths = [self.runs[launch].trace.path for launch in (before, after)]
        return product.graphexport("diff", *paths, "--json", "--max-slowdown", 5)

    def assert_near(self, found, expected):
        self.assertAlmostEqual(found, expected, delta=0.05 * expected)

    def test_the_kernels_do_overlap(self):
        sql = "select sum(duration_ns) / count(distinct launch_id) from executions"
        self.assert_near(self.runs["programmatic"].trace.value(sql), 2_080_000)

    def test_busy_time_is_counted_once(self):
        for launch, busy_ns in BUSY_NS.items():
            with self.subTest(launch):
                step = self.report(launch)["step"]
                self.assert_near(step["busy_ns"], busy_ns)
                self.assert_near(step["wall_ns"], self.wall_ns(launch))

    def test_equal_layers_take_equal_time(self):
        for launch, layer_ns in LAYER_NS.items():
            with self.subTest(launch):
                layers = self.report(launch)["layers"]
                self.assertEqual(sorted(layer["index"] for layer in layers), list(range(6)))
                for layer in layers:
                    self.assert_near(layer["busy_ns"], layer_ns)

    def test_diff_sees_the_speed_up(self):
        wall = json.loads(self.diff("serial", "programmatic").stdout)["wall_ns"]
        self.assert_near(wall["before"], self.wall_ns("serial"))
        self.assert_near(wall["after"], self.wall_ns("programmatic"))
        self.assertLess(wall["slowdown_percent"], -20)

    def test_diff_fails_the_way_back(self):
        result = self.diff("programmatic", "serial")
        self.assertEqual(result.returncode, 1, result.stderr)
        self.assertGreater(json.loads(result.stdout)["wall_ns"]["slowdown_percent"], 30)
