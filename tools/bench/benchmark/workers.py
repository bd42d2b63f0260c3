"""A worker: one long-lived process under one tracer. worker/protocol.py has its side."""

from __future__ import annotations

import json
import os
import select
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, Callable, TypeVar

from . import host, stacks, tracers
from .session import Json, Session

Item = TypeVar("Item")
Result = TypeVar("Result")

SLOW_FACTOR = 4  # of the timeout, for a start or an end: they import PyTorch or write a report
DRAIN_LIMIT_S = 0.25
DRAIN_QUIET_LOOKS = 3
LOG_TAIL_LINES = 20


class WorkerError(Exception):
    """The worker died or hung, and has been stopped. The message ends with what it left."""


def in_parallel(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    pool = ThreadPoolExecutor(max_workers=64)
    try:
        return list(pool.map(function, items))
    finally:
        pool.shutdown(wait=False)  # after an interrupt, the threads end when their workers do


def worker_environment(folder: Path) -> dict[str, str]:
    """Without any tracer's settings, and without what makes one process differ from the next."""
    tracing = ("GRAPHAGENT_", "CUDA_INJECTION", "NVTX_INJECTION")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(tracing)}
    steady = {"PYTHONHASHSEED": "0", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    return {**kept, **steady, "PYTHONFAULTHANDLER": "1", "TMPDIR": str(folder)}


class Worker:
    """Starts at once. The owner calls close(), whatever happened."""

    def __init__(self, session: Session, tracer: str, is_sampled: bool = False) -> None:
        self.tracer = tracer
        self.timeout_s = session.timeout_s
        self.folder = Path(tempfile.mkdtemp(prefix=f"{tracer.split(':')[0]}-", dir=session.scratch))
        self.output = self.folder / "output"
        self.output.mkdir()
        self.pid = 0  # of the program itself, which a launcher may have started; 0 until greeted
        self.pipes = {name: self.open_pipe(name) for name in ("requests", "replies")}

        launch = tracers.launch(session, tracer, self.output)
        if is_sampled:
            stacks.add_sampler(session, launch, self.folder)
        program = [session.worker_script, self.folder, session.product.workloads]
        with open(self.folder / "log", "w") as log:
            self.process = subprocess.Popen(
                [*launch.launcher, sys.executable, *map(str, program), *launch.arguments],
                env={**worker_environment(self.folder), **launch.environment},
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def open_pipe(self, name: str) -> int:
        """For both directions, so that opening waits for no one."""
        os.mkfifo(self.folder / name)
        return os.open(self.folder / name, os.O_RDWR)

    @property
    def running(self) -> bool:
        return self.process.poll() is None

    def log(self) -> str:
        return (self.folder / "log").read_text(errors="replace")

    def failure(self, what: str) -> WorkerError:
        self.kill()
        last_lines = self.log().splitlines()[-LOG_TAIL_LINES:]
        return WorkerError("\n    ".join([what, *last_lines, *tracers.troubles(self.output)]))

    def send(self, **request: Any) -> None:
        os.write(self.pipes["requests"], f"{json.dumps(request)}\n".encode())

    def ask(self, timeout_s: float, **request: Any) -> Json:
        self.send(**request)
        deadline_s = time.monotonic() + timeout_s
        while not select.select([self.pipes["replies"]], [], [], 0.2)[0]:
            if not self.running:
                raise self.failure(f"ended with status {self.process.returncode}")
            if time.monotonic() > deadline_s:
                raise self.failure(f"gave no answer in {timeout_s:g} s")
        reply: Json = json.loads(os.read(self.pipes["replies"], select.PIPE_BUF))
        return reply

    def open(self, workload: str) -> None:
        timeout_s = self.timeout_s * (1 if self.pid else SLOW_FACTOR)
        if not self.pid:
            self.pid = self.ask(timeout_s, do="greet")["pid"]
        self.ask(timeout_s, do="open", workload=workload)

    def run(self, workload: str, steps: int, warm_up: int = 0) -> int:
        """The nanoseconds that `steps` steps took."""
        reply = self.ask(self.timeout_s, do="run", workload=workload, steps=steps, warm_up=warm_up)
        return int(reply["elapsed_ns"])

    def keep_running(self, workload: str, warm_up_s: float, seconds: float) -> Json:
        request = {"workload": workload, "warm_up_s": warm_up_s, "seconds": seconds}
        timeout_s = warm_up_s + seconds + self.timeout_s
        return {"tracer": self.tracer, **self.ask(timeout_s, do="keep running", **request)}

    def device_used_bytes(self) -> int:
        return int(self.ask(self.timeout_s, do="memory")["device_used_bytes"])

    def drain(self) -> None:
        """Waits for the tracer's own threads, which would otherwise slow the next worker's turn."""
        deadline_s = time.monotonic() + DRAIN_LIMIT_S
        quiet_looks = 0
        while quiet_looks < DRAIN_QUIET_LOOKS and time.monotonic() < deadline_s:
            time.sleep(0.001)
            quiet_looks = 0 if host.is_busy(self.pid) else quiet_looks + 1

    def end(self) -> None:
        """Lets the program end and its tracer write its files."""
        self.send(do="end")
        deadline_s = time.monotonic() + self.timeout_s * SLOW_FACTOR
        while self.running:
            if time.monotonic() > deadline_s:
                raise self.failure(f"did not end in {self.timeout_s * SLOW_FACTOR:g} s")
            time.sleep(0.005)
        if self.process.returncode != 0:
            raise self.failure(f"ended with status {self.process.returncode}")

    def seconds_to_file(self) -> float:
        """From the program's end to the last change of the output, a journal's removal included."""
        paths = [self.output, *self.output.iterdir()]
        return max(path.stat().st_mtime for path in paths) - (self.folder / "ended").stat().st_mtime

    def kill(self) -> None:
        if not self.running:
            return
        # A launcher may start the program through a daemon, which is no descendant.
        for pid in {self.process.pid, *host.descendants(self.process.pid), self.pid} - {0}:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(self.timeout_s)

    def close(self) -> None:
        """Closing the pipes also ends a program that its launcher left behind."""
        self.kill()
        while self.pipes:
            os.close(self.pipes.popitem()[1])
