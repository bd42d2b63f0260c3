"""The reports find the known path, slack and times of a fork-and-join, eager and captured."""

import json
import unittest

import gpu
from product import graphexport

TOLERANCE_NS = 20_000  # the starts and ends of up to four kernels
STEPS = {"eager": ["--step", "step"], "replayed": ["--graph", "captured"]}


class TimedFork(unittest.TestCase):
    def report(self, *words):
        trace = gpu.traced("timed_fork", ["timed_fork"]).trace
        result = graphexport(*words, trace.path, "--json")
        self.assertEqual(result.returncode, 0, result.stderr)
        return json.loads(result.stdout)

    def test_the_path_takes_the_long_branch_and_the_short_one_has_the_difference_as_slack(self):
        for timing, options in STEPS.items():
            with self.subTest(timing=timing):
                report = self.report("critical-path", *options)
                self.assertEqual(report["timing"], timing)
                self.assertEqual(
                    [(operation["name"], operation["slack_ns"]) for operation in report["path"]],
                    [("spin_top", 0), ("spin_left", 0), ("spin_bottom", 0)],
                )
                (right,) = report["off_path"]
                self.assertEqual(right["name"], "spin_right")
                self.assertAlmostEqual(right["slack_ns"], 400_000, delta=TOLERANCE_NS)
                self.assertAlmostEqual(report["length_ns"], 900_000, delta=TOLERANCE_NS)
                self.assertAlmostEqual(report["summed_ns"], 1_200_000, delta=TOLERANCE_NS)
                self.assertEqual(report["length_ns"] + report["gaps_ns"], report["elapsed_ns"])

    def test_stats_keep_eager_and_replayed_runs_apart(self):
        rows = self.report("stats", "--by", "kernel", "--skip", "0")["rows"]
        left = {row["timing"]: row for row in rows if row["name"] == "spin_left()"}
        self.assertEqual(
            {key: row["count"] for key, row in left.items()}, {"eager": 11, "replayed": 10}
        )
        for row in left.values():
            self.assertAlmostEqual(row["median_ns"], 700_000, delta=TOLERANCE_NS)

    def test_the_summary_finds_the_step_and_the_overlap(self):
        report = self.report("--summary")
        self.assertEqual((report["step"]["scopes"], report["step"]["count"]), (["step"], 10))
        self.assertEqual(report["per_step"]["kernels"], 4)
        self.assertEqual(report["kernels"][0]["path"], "step/left")
        self.assertLess(report["gpu"]["busy_ns"], report["gpu"]["summed_ns"])
