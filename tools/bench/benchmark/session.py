"""What the sections of one run share: its settings, its results and its problems."""

from __future__ import annotations

import sys
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Callable

Json = dict[str, Any]

HOME = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Product:
    """The files under a build or install tree."""

    prefix: Path

    @property
    def agent(self) -> Path:
        return self.prefix / "lib/libagent.so"

    @property
    def graphexport(self) -> Path:
        return self.prefix / "bin/graphexport"

    @property
    def floor(self) -> Path:
        return self.prefix / "libexec/graphagent/libbench_floor.so"

    @property
    def stack_sampler(self) -> Path:
        return self.prefix / "libexec/graphagent/libbench_stack_sampler.so"

    @property
    def workloads(self) -> Path:
        return self.prefix / "libexec/graphagent/libbench_workloads.so"

    def test_program(self, name: str) -> Path:
        folder = "share/graphagent/tests/gpu/programs" if ".py" in name else "libexec/graphagent"
        return self.prefix / folder / name


@dataclass
class Session:
    product: Product
    scratch: Path
    tracers: list[str] = field(default_factory=list)
    workloads: list[str] = field(default_factory=list)
    engines: dict[str, str] = field(default_factory=dict)  # commands, by name
    effort: float = 1  # scales the time that each workload is given
    rounds: int | None = None  # a fixed number instead
    executions: int = 30_000_000
    nodes: int = 100_000
    timeout_s: float = 20  # of one request or command
    nsys: Path | None = None
    cupti: Path | None = None
    worker_script: Path = HOME / "worker/main.py"
    save: Callable[[], None] = lambda: None  # writes the results so far
    problems: list[Json] = field(default_factory=list)
    start_s: float = field(default_factory=time.monotonic)

    @property
    def elapsed_s(self) -> float:
        return time.monotonic() - self.start_s

    def progress(self, message: str) -> None:
        print(f"[{self.elapsed_s:5.1f} s] {message}", file=sys.stderr, flush=True)

    def problem(self, where: str, message: str) -> None:
        """The first line of `message` goes into the report; all of it to stderr and the JSON."""
        self.problems.append({"where": where, "message": message})
        self.progress(f"{where}: {message}")
