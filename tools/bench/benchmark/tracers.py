"""The tracers: how each is put on a worker, and how its output proves that it worked."""

from __future__ import annotations

import json
import shutil
import sqlite3
import time
from contextlib import closing
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from .session import Json, Session

MODES = ("full", "sample:100", "graph", "paused")
WINDOW = "window:50ms/10s"  # it has a section of its own, as short turns would miss its stalls
SLICED_WINDOW = "window:300ms/60s"  # the same, to a process that runs a sixth of the time
SOAK_WINDOW = "window:6ms/12ms"
WINDOWS = (WINDOW, SLICED_WINDOW, SOAK_WINDOW)
OBSTACLES = dict.fromkeys((WINDOW, SLICED_WINDOW), ("stayed_attached", "windows_skipped"))
PEERS = ("nsys", "torch.profiler", "proton")
FLOORS = ("floor", "floor+p2p")  # the second can fault the GPU with CUPTI 12.9 to 13.1
ALL = ("none", *FLOORS, *MODES, *PEERS)

TITLES = {
    "none": "no tracer",
    "floor": "the floor",
    "floor+p2p": "the floor, with peer copies",
    **{mode: f"`{mode}`" for mode in MODES},
    **dict.fromkeys(WINDOWS, "`window`"),
    "nsys": "Nsight Systems",
    "torch.profiler": "torch.profiler",
    "proton": "Proton",
}

NSYS_OPTIONS = ("--trace=cuda,nvtx", "--cuda-graph-trace=node", "--sample=none", "--cpuctxsw=none")


@dataclass
class Launch:
    """A tracer's share of a worker's command and environment."""

    launcher: list[str] = field(default_factory=list)
    arguments: list[str] = field(default_factory=list)
    environment: dict[str, str] = field(default_factory=dict)


def find_nsys() -> Path | None:
    """Nsight Compute ships a copy that is not on the PATH."""
    if on_path := shutil.which("nsys"):
        return Path(on_path)
    return max(Path("/opt/nvidia").glob("nsight-compute/*/host/target-linux-*/nsys"), default=None)


def is_present(tracer: str, nsys: Path | None) -> bool:
    if tracer == "nsys":
        return nsys is not None
    packages = {"torch.profiler": ["torch"], "proton": ["torch", "triton"]}
    return all(find_spec(package) for package in packages.get(tracer, []))


def injected(session: Session, library: Path, **variables: str) -> Launch:
    variables.update(CUDA_INJECTION64_PATH=str(library), NVTX_INJECTION64_PATH=str(library))
    if session.cupti:
        variables["GRAPHAGENT_CUPTI"] = str(session.cupti)
    return Launch(environment=variables)


def launch(session: Session, tracer: str, output: Path) -> Launch:
    """The tracer writes its files, and nothing else does, into the folder `output`."""
    if tracer in FLOORS:
        peers = {"BENCH_FLOOR_PEER_COPIES": "1"} if tracer == "floor+p2p" else {}
        counts = str(output / "counts.json")
        return injected(session, session.product.floor, BENCH_FLOOR_COUNTS=counts, **peers)
    if tracer in (*MODES, *WINDOWS):
        mode = {"GRAPHAGENT_PAUSED": "1"} if tracer == "paused" else {"GRAPHAGENT_MODE": tracer}
        if tracer in WINDOWS:
            mode["LD_PRELOAD"] = str(session.product.agent.parent / "graphagent/gate.so")
        database = str(output / "trace.sqlite")
        return injected(session, session.product.agent, GRAPHAGENT_DB=database, **mode)
    if tracer == "counters":
        full = launch(session, "full", output)
        full.environment["GRAPHAGENT_COUNTERS"] = "1"
        return full
    command, *options = tracer.split(":")
    if command == "record":  # as in record:--torch
        trace = str(output / "trace.sqlite")
        return Launch([str(session.product.graphexport), command, *options, "-o", trace, "--"])
    if tracer == "nsys":
        return Launch([str(session.nsys), "profile", *NSYS_OPTIONS, f"--output={output}/trace"])
    if tracer == "torch.profiler":
        # By default it stops collecting after 128 MB of records, and would then look cheap.
        settings = output.parent / "kineto.conf"
        settings.write_text("ACTIVITIES_MAX_GPU_BUFFER_SIZE_MB=2000\n")
        return Launch(arguments=[tracer], environment={"KINETO_CONFIG": str(settings)})
    return Launch(arguments=[tracer] if tracer == "proton" else [])


def query(database: Path, sql: str) -> list[Any]:
    uri = f"{database.resolve().as_uri()}?mode=ro"
    with closing(sqlite3.connect(uri, uri=True)) as connection:
        return connection.execute(sql).fetchall()


def troubles(output: Path) -> list[str]:
    """The losses and warnings in the trace that one of our modes left, even if its program died."""
    sql = "select code || ': ' || message from diagnostics where severity != 'note'"
    try:
        return [line for (line,) in query(output / "trace.sqlite", sql)]
    except sqlite3.Error:
        return []


def inspect_floor(output: Path) -> Json:
    counts = json.loads((output / "counts.json").read_text())
    faults = {
        "it got no records": not counts["records"],
        "it got no launch callbacks": not counts["saw_launch"],
        f"CUPTI dropped {counts['dropped']} records": counts["dropped"],
    }
    return {
        "executions": counts["records"],
        "saw_range": bool(counts["saw_range"]),
        "faults": [fault for fault, found in faults.items() if found],
    }


def inspect_trace(mode: str, trace: Path) -> Json:
    if mode == "paused" and not trace.exists():
        return {"executions": 0, "faults": []}
    meta = dict(query(trace, "select key, value from meta"))
    ((executions,),) = query(trace, "select count(*) from executions")
    ((launches,),) = query(trace, "select count(*) from launches")
    diagnostics = query(trace, "select severity, code, count, message from diagnostics")
    faults = {
        "the trace is not complete": str(meta.get("complete")) != "1",
        "it recorded nothing": mode != "paused" and not executions + launches,
        "it recorded while paused": mode == "paused" and executions + launches,
        f"it ran in mode {meta.get('mode')}": mode not in ("paused", meta.get("mode")),
    }
    obstacles = [row[3] for row in diagnostics if row[1] in OBSTACLES.get(mode, ())]
    losses = [f"{code} ({count})" for severity, code, count, _ in diagnostics if severity == "loss"]
    return {
        "executions": executions,
        "launches": launches,
        "file_bytes": trace.stat().st_size,
        "diagnostics": diagnostics,
        "faults": [fault for fault, found in faults.items() if found] + losses + obstacles,
    }


def windows_between(output: Path, start_ns: float, end_ns: float) -> int:
    """The number that opened between these times of CLOCK_MONOTONIC."""
    trace = output / "trace.sqlite"
    ((unix_ns,),) = query(trace, "select value from meta where key = 'start_unix_ns'")
    origin_ns = int(unix_ns) - time.time_ns() + time.monotonic_ns()
    starts = query(trace, "select start_ns from windows")
    return sum(start_ns <= origin_ns + opened_ns < end_ns for (opened_ns,) in starts)


def inspect_counters(trace: Path) -> Json:
    found = inspect_trace("full", trace)
    found["faults"] += [row[3] for row in found["diagnostics"] if row[1] == "counters_unavailable"]
    if not query(trace, "select 1 from node_counters"):
        found["faults"].append("no node has counters")
    return found


def inspect(tracer: str, output: Path) -> Json:
    """What the floor or one of our modes recorded. "faults" lists why not to trust its timings."""
    try:
        if tracer in FLOORS:
            return inspect_floor(output)
        if tracer == "counters":
            return inspect_counters(output / "trace.sqlite")
        return inspect_trace(tracer, output / "trace.sqlite")
    except (OSError, ValueError, sqlite3.Error) as error:
        return {"executions": None, "faults": [f"its output cannot be read: {error}"]}
