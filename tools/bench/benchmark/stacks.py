"""Where a program's main thread spends its time, from the samples of stack_sampler.c.

A sample belongs to the layer that caused the work, so the C library's time is its caller's, and the
driver's is CUPTI's or the tracer's when they have called it.
"""

from __future__ import annotations

import subprocess
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from fnmatch import fnmatch
from functools import cache
from pathlib import Path
from typing import Callable, NamedTuple

from .session import Session
from .tracers import Launch

PLACES = {
    "ranges": "NVTX hooks",
    "callbacks": "callbacks",
    "queries": "their calls of the driver and CUPTI",
    "gate": "the gate, and stalls in it",
    "cupti": "CUPTI",
    "driver": "the driver",
    "waiting": "waiting for the GPU",
    "program": "the program",
}
LAYERS = {
    "libagent.so*": "tracer",
    "libbench_floor.so": "tracer",
    "gate.so": "gate",
    "libcupti.so*": "cupti",
    "libcuda.so*": "driver",
}


class Code(NamedTuple):
    start: int
    end: int
    layer: str


class Sample(NamedTuple):
    time_ns: int
    place: str


def add_sampler(session: Session, launch: Launch, folder: Path) -> None:
    preloaded = [*launch.environment.get("LD_PRELOAD", "").split(), session.product.stack_sampler]
    launch.environment.update(
        LD_PRELOAD=" ".join(map(str, preloaded)), BENCH_STACKS=str(folder / "stacks")
    )


def place_of(layers: Sequence[str]) -> str:
    """Of a stack, whose innermost frame is first."""
    if "tracer" in layers:
        index = max(i for i, layer in enumerate(layers) if layer == "tracer")
        if "cupti" not in layers[index:]:
            return "gate" if "gate" in layers else "ranges"
        return "queries" if {"cupti", "driver"} & set(layers[:index]) else "callbacks"
    callers_first = ("cupti", "waiting", "driver", "gate")
    return next((layer for layer in callers_first if layer in layers), "program")


@cache
def waiting_functions(driver: str) -> list[tuple[int, int]]:
    """The offsets and sizes of the driver's functions that wait for the GPU."""
    command = ["nm", "--dynamic", "--defined-only", "--format=posix", driver]
    symbols = map(str.split, subprocess.check_output(command, text=True).splitlines())
    return [(int(s[2], 16), int(s[3], 16)) for s in symbols if fnmatch(s[0], "cu*Synchronize*")]


def layer_finder(objects: list[str]) -> Callable[[str], str]:
    """Gives the layer of an address."""
    libraries, functions = [], []
    for line in objects:
        _, start, end, bias, path = line.split(" ", 4)
        for layer in (layer for name, layer in LAYERS.items() if fnmatch(Path(path).name, name)):
            libraries.append(Code(int(start, 16), int(end, 16), layer))
            for offset, size in waiting_functions(path) if layer == "driver" else []:
                address = int(bias, 16) + offset
                functions.append(Code(address, address + size, "waiting"))

    @cache
    def layer_of(text: str) -> str:
        address = int(text, 16)
        found = (code.layer for code in functions + libraries if code.start <= address < code.end)
        return next(found, "other")

    return layer_of


def read(folder: Path) -> list[Sample]:
    """Those of the longest-lived process, which is the program and not one of its helpers."""
    paths = sorted(folder.glob("stacks.*"), key=lambda path: path.stat().st_size)
    lines = paths[-1].read_text(errors="replace").splitlines() if paths else []
    layer_of = layer_finder([line for line in lines if line.startswith("object ")])
    rows = (line.split() for line in lines if line.startswith("sample "))
    return [Sample(int(row[1]), place_of(list(map(layer_of, row[2:])))) for row in rows]


def shares(
    samples: list[Sample], start_ns: float, end_ns: float, clock: Callable[[float], float]
) -> dict[str, float]:
    """Each place's part of that time. A sample stands for all of the process's time since the last,
    as a long system call gives only one. Empty if there was none."""
    times_ns = [sample.time_ns for sample in samples]
    spent_ns, last_ns = Counter[str](), clock(start_ns)
    for sample in samples[bisect_right(times_ns, start_ns) : bisect_right(times_ns, end_ns)]:
        now_ns = clock(sample.time_ns)
        spent_ns[sample.place] += round(now_ns - last_ns)
        last_ns = now_ns
    total_ns = sum(spent_ns.values())
    return {place: spent_ns[place] / total_ns for place in PLACES} if total_ns else {}
