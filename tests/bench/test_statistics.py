# tier: interop
"""The benchmark's arithmetic and verdicts, on synthetic samples."""

import unittest

import bench_path  # noqa: F401
from benchmark import endurance, overhead, report, scaling, stats
from benchmark.stats import Spread


def turn(index, tracer, step_ns, pid=1):
    return {"round": index, "tracer": tracer, "step_ns": step_ns, "pid": pid}


class Statistics(unittest.TestCase):
    def test_quartiles_are_interpolated(self):
        self.assertEqual(stats.spread([40, 10, 30, 20]), (17.5, 25, 32.5))

    def test_one_sample_has_no_spread_and_none_has_no_median(self):
        self.assertEqual(stats.spread([7]), (7, 7, 7))
        self.assertIsNone(stats.spread([]))

    def test_drift_between_rounds_cancels(self):
        ratio = stats.paired_ratio({0: 15, 1: 150, 2: 1500}, {0: 10, 1: 100, 2: 1000})
        self.assertEqual(ratio, (1.5, 1.5, 1.5))

    def test_a_round_that_one_side_missed_is_left_out(self):
        self.assertEqual(stats.paired_ratio({0: 20, 1: 999}, {0: 10, 2: 1}), (2, 2, 2))
        self.assertIsNone(stats.paired_ratio({0: 1}, {1: 1}))

    def test_exponent_tells_linear_from_quadratic(self):
        self.assertAlmostEqual(stats.growth_exponent({10: 3, 20: 6, 40: 12}), 1)
        self.assertAlmostEqual(stats.growth_exponent({10: 3, 20: 12, 40: 48}), 2)
        self.assertIsNone(stats.growth_exponent({10: 3}))

    def test_bias_compares_workers_of_one_tracer_only(self):
        turns = [turn(0, "full", 100, pid=1), turn(1, "full", 125, pid=2), turn(0, "none", 1, 3)]
        self.assertEqual(overhead.process_bias(turns), 25)
        self.assertIsNone(overhead.process_bias(turns[1:]))

    def test_each_tracer_gets_each_place_and_more_than_one_predecessor(self):
        orders = [overhead.turn_order("abcde", index) for index in range(10)]
        self.assertEqual({"".join(sorted(order)) for order in orders}, {"abcde"})
        self.assertEqual({order.index("c") for order in orders}, {0, 1, 2, 3, 4})
        self.assertEqual({order[order.index("c") - 1] for order in orders}, {"b", "d"})


class Verdicts(unittest.TestCase):
    def test_the_limit_itself_is_met(self):
        self.assertEqual(report.judge(32, 32), "met")
        self.assertEqual(report.judge(32.01, 32), "**missed**")

    def test_a_limit_between_the_quartiles_is_a_close_call(self):
        self.assertEqual(report.judge(Spread(1, 2, 4), 3), "met, within the spread")
        self.assertEqual(report.judge(Spread(1, 3, 4), 2), "**missed**, within the spread")
        self.assertEqual(report.judge(Spread(1, 2, 3), 3), "met")

    def test_nothing_measured_is_not_met(self):
        self.assertEqual(report.judge(None, 1), "not measured")

    def test_overhead_is_shown_in_percent(self):
        self.assertEqual(report.overhead(Spread(0.998, 1.043, 1.05)), "+4.3% (-0.2 to 5.0)")
        self.assertEqual(report.overhead(Spread(1.4, 1.47, 1.5)), "+47% (40 to 50)")

    def test_eager_decode_is_judged_against_each_peer(self):
        times = {"floor": 100, "full": 104, "nsys": 150, "proton": 103}
        turns = {"decode-eager": [turn(0, tracer, time) for tracer, time in times.items()]}
        found = overhead.verdicts({"tracers": list(times), "turns": turns, "checks": []})
        self.assertEqual(
            [(verdict.what, verdict.measured, verdict.result) for verdict in found],
            [
                ("Decode, eager: `full` over Nsight Systems", "0.693 x", "met"),
                ("Decode, eager: `full` over Proton", "1.010 x", "**missed**"),
            ],
        )

    def test_replayed_decode_may_cost_half_a_percent_over_the_floor(self):
        for full_ns, result in ((1004, "met"), (1006, "**missed**")):
            turns = {"decode-replayed": [turn(0, "floor", 1000), turn(0, "full", full_ns)]}
            data = {"tracers": ["floor", "full"], "turns": turns, "checks": []}
            self.assertEqual([verdict.result for verdict in overhead.verdicts(data)], [result])

    def test_a_long_run_that_never_ended_meets_nothing(self):
        results = {verdict.result for verdict in endurance.verdicts({"runs": {}})}
        self.assertEqual(results, {"not measured"})

    def test_memory_is_judged_against_the_longest_run_of_the_floor(self):
        runs = {"floor short": 200, "full short": 250, "full long": 270}
        for extra, above_floor in (({}, "70.0 MB"), ({"floor long": 220}, "50.0 MB")):
            data = {"runs": {name: {"peak_mb": mb} for name, mb in {**runs, **extra}.items()}}
            measured = [verdict.measured for verdict in endurance.verdicts(data)]
            self.assertEqual(measured[1:3], [above_floor, "20.0 MB"])

    def test_the_slowest_and_the_steepest_report_are_named(self):
        seconds = {"slow": {"10": [0.9], "20": [1.8]}, "steep": {"10": [0.1], "20": [0.4]}}
        found = scaling.verdicts({"sizes": [10, 20], "seconds": seconds})
        self.assertEqual(
            [(verdict.measured, verdict.result) for verdict in found],
            [("1.80 s, `slow`", "met"), ("2.00, `steep`", "**missed**")],
        )

    def test_a_report_that_failed_on_the_largest_graph_misses(self):
        seconds = {"fine": {"10": [0.1], "20": [0.2]}, "hangs": {"10": [0.1]}}
        found = scaling.verdicts({"sizes": [10, 20], "seconds": seconds})
        self.assertEqual({verdict.result for verdict in found}, {"**missed**: `hangs` failed"})
