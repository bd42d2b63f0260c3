"""Times runs of graphexport."""

from __future__ import annotations

import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from .report import MEGABYTE
from .session import Session

FOUND_SOMETHING = 1  # the status of `check` and `diff` when they have findings


class Usage(NamedTuple):
    cpu_s: float
    peak_mb: float


def run_graphexport(
    session: Session, arguments: Sequence[str | Path], timeout_s: float
) -> tuple[float, Usage] | None:
    """Its seconds and usage, its output thrown away. None, with a problem noted, on failure."""
    where = " ".join(["graphexport", *(Path(argument).name for argument in arguments)])
    good = (0, FOUND_SOMETHING) if arguments[0] in ("check", "diff") else (0,)
    command = [session.product.graphexport, *arguments]
    with tempfile.TemporaryFile() as errors:
        start_s = time.perf_counter()
        try:
            process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors)
        except OSError as error:
            session.problem(where, str(error))
            return None
        watchdog = threading.Timer(timeout_s, process.kill)
        watchdog.daemon = True
        watchdog.start()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start_s
        watchdog.cancel()
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode in good:
            return seconds, Usage(
                usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / MEGABYTE
            )
        errors.seek(0)
        message = errors.read().decode(errors="replace").strip()[-500:]
    if seconds >= timeout_s:
        session.problem(where, f"did not end in {timeout_s:g} s")
    else:
        session.problem(where, f"ended with status {process.returncode}: {message}")
    return None


def time_graphexport(session: Session, arguments: Sequence[str | Path], runs: int) -> list[float]:
    """The seconds of each run. Empty on failure."""
    seconds = []
    for _ in range(runs):
        if not (result := run_graphexport(session, arguments, session.timeout_s)):
            return []
        seconds.append(result[0])
    return seconds


def graphexport_usage(
    session: Session, arguments: Sequence[str | Path], timeout_factor: float = 1
) -> Usage | None:
    """That of its child processes included."""
    result = run_graphexport(session, arguments, session.timeout_s * timeout_factor)
    return result[1] if result else None
