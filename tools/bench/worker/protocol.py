"""The worker's side of the conversation with the benchmark.

Requests and replies are lines of JSON on two named pipes in the worker's folder, as a tracer's
launcher may keep stdin and stdout for itself. Between requests the worker is blocked on the pipe.
An exception ends the process, and the benchmark quotes its output.
"""

from __future__ import annotations

import gc
import json
import os
import time
from pathlib import Path
from statistics import median
from typing import Any, Callable, Protocol

Steps = Callable[[int], None]  # runs that many steps, and returns once the GPU has finished

SLICE_NS = 200_000_000


class Program(Protocol):
    def open(self, workload: str) -> Steps: ...

    def device_used_bytes(self) -> int: ...

    def end(self, marker: Path) -> None:
        """Sees to it that `marker` is created when the program's own work is over."""


def time_steps(steps: Steps, warm_up: int, count: int) -> int:
    """The warm-up absorbs the GPU's switch from the previous worker's context."""
    if warm_up:
        steps(warm_up)
    start_ns = time.perf_counter_ns()
    steps(count)
    return time.perf_counter_ns() - start_ns


def keep_running(steps: Steps, warm_up_s: float, seconds: float) -> dict[str, float]:
    """A step's mean time, its longest, and its typical time: the median of the means of slices."""
    slices_ns, longest_ns, count = [], 0, 0
    start_ns = time.perf_counter_ns() + int(warm_up_s * 1e9)
    while time.perf_counter_ns() < start_ns:
        steps(1)
    start_ns = now_ns = time.perf_counter_ns()
    while now_ns - start_ns < seconds * 1e9:
        slice_start_ns, slice_count = now_ns, 0
        while now_ns - slice_start_ns < SLICE_NS:
            steps(1)
            before_ns, now_ns = now_ns, time.perf_counter_ns()
            longest_ns, slice_count = max(longest_ns, now_ns - before_ns), slice_count + 1
        slices_ns.append((now_ns - slice_start_ns) / slice_count)
        count += slice_count
    return {
        "start_ns": start_ns,
        "end_ns": now_ns,
        "mean_ns": (now_ns - start_ns) / count,
        "typical_ns": median(slices_ns),
        "longest_ns": longest_ns,
    }


def serve(folder: Path, program: Program) -> None:
    gc.disable()
    opened: dict[str, Steps] = {}
    with open(folder / "requests") as requests, open(folder / "replies", "w") as replies:
        for line in requests:
            request = json.loads(line)
            reply: dict[str, Any] = {}
            if request["do"] == "greet":
                reply = {"pid": os.getpid()}
            elif request["do"] == "open":
                opened[request["workload"]] = program.open(request["workload"])
            elif request["do"] == "run":
                steps = opened[request["workload"]]
                reply = {"elapsed_ns": time_steps(steps, request["warm_up"], request["steps"])}
            elif request["do"] == "keep running":
                steps = opened[request["workload"]]
                reply = keep_running(steps, request["warm_up_s"], request["seconds"])
            elif request["do"] == "memory":
                reply = {"device_used_bytes": program.device_used_bytes()}
            elif request["do"] == "end":
                program.end(folder / "ended")
                return
            else:
                raise ValueError(f"unknown request: {line}")
            print(json.dumps(reply), file=replies, flush=True)
