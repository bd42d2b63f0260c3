"""The benchmark's section on windows."""

import sys
import unittest
from unittest import mock

from bench_path import BENCH
from benchmark import window

sys.path.insert(0, str(BENCH / "worker"))
import protocol


def result(before_ns, traced_ns, after_ns, faults=()):
    turns = [("none", before_ns), (window.WINDOW, traced_ns), ("none", after_ns), ("floor", 1.3e6)]
    runs = [
        {"tracer": name, "mean_ns": ns, "typical_ns": 1e6, "longest_ns": ns} for name, ns in turns
    ]
    return {"runs": runs, "faults": faults, "windows": [(0, 5e6), (10**10, None)]}


def sliced(whole, *steps_ns, faulty=()):
    """The untraced processes and the traced ones alternate."""
    runs = [
        {"tracer": name, "mean_ns": ns, "shares": {"program": 1}}
        for name, ns in zip(window.SLICES.order, steps_ns)
    ]
    return {**whole, "sliced": {"runs": runs, "faulty": faulty}}


class Window(unittest.TestCase):
    def test_a_stall_counts_in_the_mean_and_not_in_the_typical_step(self):
        clock = {"ns": 0, "steps": 0}

        def steps(count):
            clock["steps"] += count
            clock["ns"] += 101_000_000 if clock["steps"] == 1000 else 1_000_000

        with mock.patch.object(protocol.time, "perf_counter_ns", lambda: clock["ns"]):
            times = protocol.keep_running(steps, 0.5, 2)
        steps_ns = {"mean_ns": 2e9 / 1900, "typical_ns": 1e6, "longest_ns": 101e6}
        self.assertEqual(times, {"start_ns": 0.5e9, "end_ns": 2.5e9, **steps_ns})

    def test_the_verdict_is_from_time_slices_against_all_untraced_processes(self):
        data = {
            "cheap": sliced(result(0.9e6, 1.14e6, 1.1e6), 2.94e6, 3.01e6, 3.06e6, 3.02e6),
            "dear": sliced(result(1e6, 1e6, 1e6), 3e6, 3.06e6),
            "attached": sliced(result(1e6, 1e6, 1e6, ["it stayed"]), 3e6, 3e6),
            "skipped": sliced(result(1e6, 1e6, 1e6), 3e6, 3e6, faulty=[window.WINDOW]),
        }
        self.assertEqual(
            [verdict.result for verdict in window.verdicts(data)],
            ["met", "**missed**", *["void: window:50ms/10s failed its check"] * 2],
        )
        for row in (
            "| the floor | +30% | +30% | +30% |",
            "| `window`, in time slices | +0.50% | +2.00% | +0.00% |",
            "| gap between processes | 4.08% | 0.00% |",
            "| `window`, with no break | +14.00% | +0.00% |",
        ):
            self.assertIn(row, "\n".join(window.render(data)))

    def test_the_sliced_mode_is_the_default_in_a_processs_own_time(self):
        count = len(window.SLICES.order)
        self.assertEqual(window.SLICES.tracer, f"window:{50 * count}ms/{10 * count}s")
        self.assertEqual(window.SLICES.seconds, 10 * count)
