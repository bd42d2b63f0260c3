"""Lets processes share cores and a GPU in equal slices of time, by stopping and continuing them.

A virtual machine's speed drifts by a tenth within seconds. Slices are far shorter than that, so the
drift slows all the processes alike.
"""

from __future__ import annotations

import os
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import cycle
from threading import Event, Thread
from typing import Any

SLICE_S = 0.025


def signal_group(process: subprocess.Popen[Any] | None, number: int) -> None:
    if process:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, number)


@contextmanager
def rotating(count: int) -> Iterator[list[subprocess.Popen[Any]]]:
    """Yields a list for up to `count` leaders of process groups, which may be added at any time.

    Each gets one slice in `count`, also while the others have not started or have ended.
    """
    processes: list[subprocess.Popen[Any]] = []
    is_over = Event()

    def rotate() -> None:
        for index in cycle(range(count)):
            if is_over.is_set():
                return
            process = processes[index] if index < len(processes) else None
            signal_group(process, signal.SIGCONT)
            time.sleep(SLICE_S)
            signal_group(process, signal.SIGSTOP)

    thread = Thread(target=rotate)
    thread.start()
    try:
        yield processes
    finally:
        is_over.set()
        thread.join()
        for process in processes:
            signal_group(process, signal.SIGCONT)
