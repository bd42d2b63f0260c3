"""Processes that take equal slices of time."""

import signal
import subprocess
import time
import unittest
from pathlib import Path
from threading import Event
from unittest import mock

import bench_path  # noqa: F401
from benchmark import host, time_slices

SLICE_S = 0.025


def rotating():
    clocks = [time_slices.Clock() for _ in range(3)]
    return time_slices.rotating(clocks, SLICE_S, host.cpus_by_core())


def wait_until(is_done):
    deadline_s = time.monotonic() + 60
    while not is_done():
        assert time.monotonic() < deadline_s
        time.sleep(0.001)


def is_stopped(pid):
    return host.stat_fields(Path(f"/proc/{pid}/stat"))[0] == "T"


class TimeSlices(unittest.TestCase):
    def test_one_runs_at_a_time_and_an_empty_place_keeps_its_slice(self):
        steps, are_added = [], Event()

        def note(*step):
            steps.append(step)
            are_added.wait()

        first, second = mock.Mock(), mock.Mock()
        with (
            mock.patch.object(time_slices, "signal_group", note),
            mock.patch.object(time_slices, "time", mock.Mock(sleep=note, monotonic_ns=int)),
            mock.patch.object(host, "pin_apart"),
            rotating() as processes,
        ):
            processes += [first, second]
            are_added.set()
            wait_until(lambda: len(steps) >= 18)
        slices = [
            [(process, signal.SIGCONT), (SLICE_S,), (process, signal.SIGSTOP)]
            for process in (first, second, None)
        ]
        self.assertEqual(steps[9:18], [step for each in slices for step in each])

    def test_a_clock_runs_only_in_its_slices(self):
        clock = time_slices.Clock()
        clock.add_slice(100, 110)
        clock.add_slice(200, 230)
        times = {50: 0, 100: 0, 104: 4, 150: 10, 200: 10, 225: 35, 900: 40}
        self.assertEqual({moment: clock.at(moment) for moment in times}, times)

    def test_a_wrapper_scripts_child_is_stopped_too_and_goes_on_at_the_end(self):
        script = ["sh", "-c", "sleep 600 & echo $!; wait"]
        with subprocess.Popen(script, stdout=subprocess.PIPE, start_new_session=True) as process:
            try:
                child = int(process.stdout.readline())
                with rotating() as processes:
                    processes.append(process)
                    wait_until(lambda: is_stopped(child))
                self.assertFalse(is_stopped(child))
            finally:
                time_slices.signal_group(process, signal.SIGKILL)
