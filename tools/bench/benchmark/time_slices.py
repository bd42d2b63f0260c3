"""Lets processes share cores and a GPU in equal slices of time, by stopping and continuing them.

A virtual machine's speed drifts by a tenth within seconds. Slices are far shorter than that, so the
drift slows all the processes alike.
"""

from __future__ import annotations

import os
import signal
import subprocess
import time
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import cycle
from threading import Event, Thread
from typing import Any

from . import host


def signal_group(process: subprocess.Popen[Any] | None, number: int) -> None:
    if process:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, number)


class Clock:
    """The time for which one process has been let run."""

    def __init__(self) -> None:
        self.starts_ns: list[int] = []
        self.totals_ns = [0]  # before each slice, and after the last

    def add_slice(self, start_ns: int, end_ns: int) -> None:
        self.starts_ns.append(start_ns)
        self.totals_ns.append(self.totals_ns[-1] + end_ns - start_ns)

    def at(self, monotonic_ns: float) -> float:
        index = bisect_right(self.starts_ns, monotonic_ns) - 1
        if index < 0:
            return 0
        within_ns = monotonic_ns - self.starts_ns[index]
        return min(self.totals_ns[index] + within_ns, self.totals_ns[index + 1])


@contextmanager
def rotating(
    clocks: list[Clock], slice_s: float, cpus: list[int]
) -> Iterator[list[subprocess.Popen[Any]]]:
    """Yields a list for a leader of a process group for each clock. They may be added at any time.

    Each gets its slices also while the others have not started or have ended. The clocks may be
    read after the block.
    """
    processes: list[subprocess.Popen[Any]] = []
    is_over = Event()

    def rotate() -> None:
        for index, clock in cycle(enumerate(clocks)):
            if is_over.is_set():
                return
            process = processes[index] if index < len(processes) else None
            if process:
                host.pin_apart(process.pid, cpus)  # each time, as it may have new threads
            signal_group(process, signal.SIGCONT)
            start_ns = time.monotonic_ns()
            time.sleep(slice_s)
            signal_group(process, signal.SIGSTOP)
            clock.add_slice(start_ns, time.monotonic_ns())

    thread = Thread(target=rotate)
    thread.start()
    try:
        yield processes
    finally:
        is_over.set()
        thread.join()
        for process in processes:
            signal_group(process, signal.SIGCONT)
