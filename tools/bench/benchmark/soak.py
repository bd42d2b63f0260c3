"""The section on whether thousands of windows harm a program, or make its memory grow.

The programs share the GPU, which stretches every stall. Each lets go of CUPTI ATTACHES times, and
then stays attached. From then on an untraced twin runs beside it, as the measure of its output and
of the memory that it would take anyway.
"""

from __future__ import annotations

import re
import shlex
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from importlib.util import find_spec
from typing import Any

from . import engines, host, report, tracers
from .report import MEGABYTE, Verdict
from .session import Json, Session
from .tracers import SOAK_WINDOW
from .workers import SLOW_FACTOR

SECONDS = 400
ATTACHES = 1000
LOOK_S = 4
MIN_WINDOWS = 5000
MAX_GROWTH_MB = {"host": 1, "device": 2}  # the GPU's memory comes in pages of 2 MB
SCRIPTS = {"PyTorch": "torch", "JAX": "jax"}


def commands(session: Session) -> dict[str, str]:
    """The test programs run until a file named `end` appears, and count their `wrong` results."""
    program = session.product.test_program
    words = {"CUDA threads": [str(program("windows")), "threads"]}
    for name, package in SCRIPTS.items():
        if find_spec(package):
            words[name] = [sys.executable, str(program(f"windows_{package}.py"))]
    return {**{name: shlex.join(each) for name, each in words.items()}, **session.engines}


def device_bytes_by_pid() -> dict[int, int]:
    """A container may hide its processes from nvidia-smi."""
    query = ["nvidia-smi", "--query-compute-apps=pid,used_memory", "--format=csv,nounits"]
    rows = re.findall(r"(?m)^(\d+), (\d+)", subprocess.check_output(query, text=True))
    return {int(pid): int(mebibytes) << 20 for pid, mebibytes in rows}


class Program:
    def __init__(self, session: Session, stack: ExitStack, name: str, tracer: str, end_s: float):
        self.name, self.tracer, self.output = name, tracer, engines.new_output(session)
        self.looks: list[Json] = []
        launch = tracers.launch(session, tracer, self.output)
        launch.environment.update(
            GRAPHAGENT_MAX_ATTACHES=str(attaches(session) + 1),
            GRAPHAGENT_STEADY_WINDOWS=str(attaches(session) + 1),
            BENCH_SECONDS=str(end_s - session.elapsed_s),
        )
        folder, cpus = self.output.parent, host.cpus_by_core()
        cwd = None if name in session.engines else folder
        self.process = stack.enter_context(
            engines.started(commands(session)[name], launch, folder, cpus, cwd)
        )
        reader = ThreadPoolExecutor(1)  # from now on, or a full pipe would stop the program
        timeout_s = max(end_s - session.elapsed_s, 0) + session.timeout_s * SLOW_FACTOR
        self.facts = reader.submit(engines.last_json, self.process, timeout_s)
        reader.shutdown(wait=False)

    def windows(self) -> Any:
        """Those that were opened, those after which it let go, and its longest stall."""
        sql = "select count(*), count(stall_ns), max(stall_ns) from windows"
        try:
            return tracers.query(self.output / "trace.sqlite", sql)[0]
        except sqlite3.OperationalError:  # it is untraced, or has only just started
            return 0, 0, None

    def look(self, seconds: float, device_bytes: dict[int, int]) -> None:
        """At all of its processes, as the first may be only a wrapper."""
        pids = [self.process.pid, *host.descendants(self.process.pid)]
        opened, attaches, _ = self.windows()
        look = {"s": seconds, "windows": opened, "attaches": attaches}
        for memory, bytes_of in (("host", host.memory_bytes), ("device", device_bytes.get)):
            look[memory] = sum(bytes_of(pid) or 0 for pid in pids) or None
        if not self.facts.done():
            self.looks.append(look)

    def ended(self, session: Session) -> Json:
        found: Json = {"looks": self.looks, "faults": []}
        try:
            facts = self.facts.result()
            found["output"] = facts.get("output")
            if facts.get("wrong"):
                found["faults"].append(f"{facts['wrong']} of its results were wrong")
        except engines.EngineError as error:
            found["faults"].append(str(error))
        if self.tracer != "none":
            found["faults"] += tracers.inspect(self.tracer, self.output)["faults"]
            found.update(zip(("windows", "attaches", "stall_ns"), self.windows()))
            if found["attaches"] < attaches(session):
                found["faults"].append(
                    f"it let go {found['attaches']} times, not {attaches(session)}"
                )
        return found


def attaches(session: Session) -> int:
    return max(round(ATTACHES * session.effort), 1)


def measure(session: Session, data: Json) -> None:
    end_s = session.elapsed_s + SECONDS * session.effort
    with ExitStack() as stack:
        traced = [Program(session, stack, name, SOAK_WINDOW, end_s) for name in commands(session)]
        twins: list[Program] = []
        halfway_s = (session.elapsed_s + end_s) / 2
        while session.elapsed_s < end_s or not twins:
            device_bytes, now_s = device_bytes_by_pid(), session.elapsed_s
            for program in traced + twins:
                program.look(now_s, device_bytes)
            have_left = (each.windows()[1] >= attaches(session) for each in traced)
            if not twins and (all(have_left) or session.elapsed_s > halfway_s):
                twins = [Program(session, stack, each.name, "none", end_s) for each in traced]
                session.progress("soak: the twins start")
            time.sleep(LOOK_S * min(session.effort, 1))
        for program in traced + twins:
            (program.output.parent / "end").touch()
        for program, twin in zip(traced, twins):
            found = data[program.name] = {**program.ended(session), "twin": twin.ended(session)}
            found["faults"] += [f"its twin: {fault}" for fault in found["twin"]["faults"]]
            if not found["faults"] and found["output"] != found["twin"]["output"]:
                found["faults"].append("its output differs from the untraced one")
            for fault in found["faults"]:
                session.problem(f"soak of {program.name}", fault)


def attached_looks(found: Json) -> list[Json]:
    return [look for look in found["looks"] if look["attaches"] == found["attaches"]]


def last_third(found: Json) -> list[Json]:
    """Of its time attached, by when the agent's caches should be full."""
    looks = attached_looks(found)
    return looks[len(looks) * 2 // 3 :]


def growth(looks: list[Json], key: str) -> float | None:
    values = [look[key] for look in looks if look[key] is not None]
    return float(values[-1] - values[0]) if len(values) > 1 else None


def growth_mb(looks: list[Json], memory: str) -> float | None:
    grown = growth(looks, memory)
    return grown and grown / MEGABYTE


def twin_looks(found: Json) -> list[Json]:
    """In the same time as last_third()."""
    times_s = {look["s"] for look in last_third(found)}
    return [look for look in found["twin"]["looks"] if look["s"] in times_s]


def verdicts(data: Json) -> list[Verdict]:
    count = sum(found["windows"] for found in data.values())
    harmed = [name for name, found in data.items() if found["faults"]]
    enough = "met" if count >= MIN_WINDOWS else "**missed**"
    all_found = [
        Verdict("Soak: windows", f"at least {MIN_WINDOWS:,}", f"{count:,}", enough),
        report.at_most(
            "Soak: programs with an error, a loss or a wrong output", len(harmed), 0, "", 0
        ),
    ]
    for name, found in data.items():
        for memory, limit_mb in MAX_GROWTH_MB.items():
            own, twin = (growth_mb(each, memory) for each in (last_third(found), twin_looks(found)))
            beyond = None if own is None or twin is None else own - max(twin, 0)
            what = f"Soak of {name}: late growth of {memory} memory, beyond its twin's"
            all_found.append(report.at_most(what, beyond, limit_mb, " MB", 1))
    return all_found


def column(found: Json) -> dict[str, str]:
    early = [look for look in found["looks"] if found["attaches"] / 2 <= look["attaches"]]
    early = [look for look in early if look["attaches"] < found["attaches"]]
    cells = {
        "windows": f"{found['windows']:,}",
        "with an attach": f"{found['attaches']:,}",
        "in the last third attached": report.figure(growth(last_third(found), "windows"), digits=0),
        "longest stall": report.duration(found["stall_ns"]) if found["stall_ns"] else report.ABSENT,
    }
    for memory in MAX_GROWTH_MB:
        lost_mb, count = growth_mb(early, memory), growth(early, "attaches")
        an_attach = lost_mb / count if lost_mb is not None and count else None
        cells[f"{memory} MB an attach"] = report.figure(an_attach)
        for title, looks in (
            ("while attached", attached_looks(found)),
            ("in its last third", last_third(found)),
            ("of the twin then", twin_looks(found)),
        ):
            cells[f"{memory} MB {title}"] = report.figure(growth_mb(looks, memory), digits=1)
    return cells


def render(data: Json) -> list[str]:
    columns = [column(found) for found in data.values()]
    rows = [[title, *(cells[title] for cells in columns)] for title in columns[0]]
    return [
        "## Soak",
        f"All programs at once, under `{SOAK_WINDOW}`, and how their memory grew.",
        report.table(["", *data], rows),
    ]
