"""The section on `graphexport import` of large synthetic Kineto files. It needs no GPU."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from pathlib import Path

from . import report
from .commands import graphexport_usage
from .reading import cell
from .report import Verdict
from .session import Json, Session

MEGABYTES = 250  # at an effort of 1
LIMIT_S = 10
LIMIT_MB = 300
TIMEOUT_FACTOR = 5

LAYERS = 32
KERNELS = ("rms_norm", "gemm_qkv", "rope", "flash_attention", "gemm_out", "gemm_up", "silu", "gemm")
STYLES = ("eager", "eager, with Python stacks", "replayed")


def host_event(category: str, name: str, start: float, duration: float, number: int) -> str:
    return (
        f'  {{\n    "ph": "X", "cat": "{category}", "name": "{name}", "pid": 4242, "tid": 4242,\n'
        f'    "ts": {start:.3f}, "dur": {duration:.3f},\n'
        f'    "args": {{\n      "External id": {number}, "correlation": {number}\n    }}\n  }},\n'
    )


def kernel_event(name: str, start: float, number: int) -> str:
    return (
        f'  {{\n    "ph": "X", "cat": "kernel", "name": "void {name}<__nv_bfloat16, 128>(Params)",'
        f' "pid": 0, "tid": 7,\n    "ts": {start:.3f}, "dur": 6.250,\n    "args": {{\n'
        f'      "device": 0, "context": 1, "stream": 7, "correlation": {number},\n'
        '      "registers per thread": 64, "shared memory": 0, "blocks per SM": 1.068182,\n'
        '      "grid": [141, 1, 1], "block": [128, 1, 1], "est. achieved occupancy %": 7\n'
        "    }\n  },\n"
    )


def step_events(style: str, step: int) -> Iterator[str]:
    """A decode step in which a kernel starts every 10 us."""
    count = LAYERS * len(KERNELS)
    length = 10 * count + 100
    start, first = 1e12 + step * length, 1 + step * (count + 1)
    yield host_event("user_annotation", f"ProfilerStep#{step}", start, length - 1, 0)
    if style == "replayed":
        yield host_event("cuda_runtime", "cudaGraphLaunch", start + 1, 8, first)
    for index in range(count):
        name, now = KERNELS[index % len(KERNELS)], start + 10 + 10 * index
        number = first if style == "replayed" else first + index
        if "stacks" in style:
            yield host_event("python_function", f"nn.Module: {name}_{index}", now, 9, 0)
            for depth in range(1, 9):
                frame = f"model.py({depth}): {name}_{depth}"
                yield host_event("python_function", frame, now + depth / 10, 9 - depth / 5, 0)
        if style != "replayed":
            yield host_event("cpu_op", f"aten::{name}", now + 1, 6, number)
            yield host_event("cuda_runtime", "cudaLaunchKernel", now + 2, 4, number)
        yield kernel_event(name, now + 7, number)
    yield host_event("cuda_runtime", "cudaStreamSynchronize", start + length - 90, 20, 0)


def write(path: Path, style: str, megabytes: float) -> int:
    """Returns the number of kernels."""
    with path.open("w") as file:
        size = file.write('{"schemaVersion": 1, "traceEvents": [\n')
        steps = itertools.count()
        while size < megabytes * 1e6:
            size += file.write("".join(step_events(style, next(steps))))
        file.write("  {}\n]}\n")
    return next(steps) * LAYERS * len(KERNELS)


def measure(session: Session, data: Json) -> None:
    source, trace = session.scratch / "kineto.json", session.scratch / "imported.sqlite"
    megabytes = MEGABYTES * min(session.effort, 1)
    for style in STYLES:
        kernels = write(source, style, megabytes)
        usage = graphexport_usage(session, ["import", source, "-o", trace], TIMEOUT_FACTOR)
        source.unlink()
        trace.unlink(missing_ok=True)
        data[style] = {"megabytes": megabytes, "kernels": kernels, "usage": usage}
        session.progress(f"import of {megabytes:.0f} MB, {style}")
        session.save()


def verdicts(data: Json) -> list[Verdict]:
    found = []
    for style, run in data.items():
        what = f"`import` of {run['megabytes']:.0f} MB, {style}"
        seconds, megabytes = run["usage"] or (None, None)
        found.append(report.at_most(what, seconds, LIMIT_S, " s"))
        found.append(report.at_most(f"{what}: memory", megabytes, LIMIT_MB, " MB", 0))
    return found


def render(data: Json) -> list[str]:
    rows = [
        [style, f"{run['megabytes']:.0f} MB", f"{run['kernels']:,}", cell(run["usage"])]
        for style, run in data.items()
    ]
    return [
        "## Importing",
        "CPU time and peak memory on synthetic Kineto files, with steps and layers stored.",
        report.table(["Run", "File", "Kernels", "`import`"], rows),
    ]
