"""The section on reports of long runs, in CPU seconds and peak memory. It needs no GPU."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Callable, NamedTuple

from . import long_traces, report
from .commands import Usage, graphexport_usage
from .report import Verdict
from .session import Json, Session

COMMANDS = ("report", "critical-path", "check")
RUNS = 3
LONG_TIMEOUT_FACTOR = 15  # for `record`, which reads a whole run

# Stands in for a traced program that has written the trace $0.
LIST_TRACE = ["sh", "-c", 'printf "%s\\0" "$0" >> "$GRAPHAGENT_LIST"']


class Run(NamedTuple):
    write: Callable[[Path, int], None]
    divisor: int  # of the session's executions
    is_recorded: bool = False  # `record` has ended it, and stored its steps
    limit_s: float | None = None
    limit_mb: float | None = None
    limited: Sequence[str] = ("report",)


RUNS_READ = {
    "replayed": Run(long_traces.replayed, 1, limit_s=1, limit_mb=200),
    "eager, ended by `record`": Run(long_traces.eager, 1, True, limit_s=1, limit_mb=200),
    "eager, of format 1": Run(long_traces.format_1, 15, limit_s=3),
    "from the C API": Run(long_traces.reported, 15, limit_s=3, limited=COMMANDS),
    "of one kernel, each a step": Run(long_traces.one_kernel, 15),
    "eager, then idle steps": Run(long_traces.idle_end, 100, limit_s=1, limited=COMMANDS),
}


def least_usage(session: Session, arguments: Sequence[str | Path]) -> Usage | None:
    usages: list[Usage] = []
    while len(usages) < RUNS and (usage := graphexport_usage(session, arguments)):
        usages.append(usage)
    return min(usages) if len(usages) == RUNS else None


def measure(session: Session, data: Json) -> None:
    trace = session.scratch / "long.sqlite"
    for name, run in RUNS_READ.items():
        executions = session.executions // run.divisor
        run.write(trace, executions)
        usages = {}
        if run.is_recorded:
            arguments: list[str | Path] = [
                "record",
                "-o",
                session.scratch,
                "--",
                *LIST_TRACE,
                trace,
            ]
            usages["record"] = graphexport_usage(session, arguments, LONG_TIMEOUT_FACTOR)
        for command in COMMANDS:
            usages[command] = least_usage(session, [command, trace])
        trace.unlink()
        data[name] = {"executions": executions, **usages}
        session.progress(f"{executions:,} executions, {name}")
        session.save()


def verdicts(data: Json) -> list[Verdict]:
    found = []
    for name, usages in data.items():
        run = RUNS_READ[name]
        for command in run.limited:
            what = f"`{command}` on {usages['executions']:,} executions, {name}"
            seconds, megabytes = usages[command] or (None, None)
            if run.limit_s:
                found.append(report.at_most(what, seconds, run.limit_s, " s"))
            if run.limit_mb:
                found.append(report.at_most(f"{what}: memory", megabytes, run.limit_mb, " MB", 0))
    return found


def cell(usage: Sequence[float] | None) -> str:
    return f"{usage[0]:.2f} s, {usage[1]:,.0f} MB" if usage else report.ABSENT


def render(data: Json) -> list[str]:
    commands = (*COMMANDS, "record")
    rows = [
        [f"{usages['executions']:,}", name, *(cell(usages.get(each)) for each in commands)]
        for name, usages in data.items()
    ]
    return [
        "## Reading a long run",
        f"CPU time and peak memory on synthetic traces, the best of {RUNS} runs. The last column "
        "is what `record` spends on storing the steps, once the program has ended.",
        report.table(["Executions", "Run", *(f"`{each}`" for each in commands)], rows),
    ]
