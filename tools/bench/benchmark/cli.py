"""Measures graphagent against no tracer, the floor and its peers, and judges its targets.

Tables go to stdout as Markdown, and progress to stderr. The status is 0 if everything chosen was
measured, whatever the verdicts; 1 if something failed or the run was interrupted; 2 for bad usage.
"""

from __future__ import annotations

import argparse
import json
import shlex
import shutil
import signal
import sys
import tempfile
import traceback
from collections.abc import Collection
from importlib.util import find_spec
from pathlib import Path
from typing import Callable, Protocol

from . import (
    counters,
    endurance,
    engines,
    files,
    host,
    importing,
    over_floor,
    overhead,
    page,
    predictions,
    reading,
    report,
    scaling,
    soak,
    tracers,
    window,
)
from .session import Json, Product, Session


class Section(Protocol):
    def measure(self, session: Session, data: Json) -> None:
        """Fills `data` with raw samples. It can be rendered whenever session.save() is called."""

    def verdicts(self, data: Json) -> list[report.Verdict]: ...

    def render(self, data: Json) -> list[str]:
        """Markdown paragraphs."""


SECTIONS: dict[str, Section] = {
    "overhead": overhead,
    "engines": engines,
    "floor": over_floor,
    "window": window,
    "soak": soak,
    "counters": counters,
    "files": files,
    "endurance": endurance,
    "predictions": predictions,
    "scaling": scaling,
    "page": page,
    "reading": reading,
    "importing": importing,
}
QUICK_TRACERS = ("none", "floor", "full", "sample:100", "graph")
QUICK_EFFORT = 0.65


def some_of(choices: Collection[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        names = text.split(",")
        if unknown := [name for name in names if name not in choices]:
            raise argparse.ArgumentTypeError(f"'{unknown[0]}' is none of {', '.join(choices)}")
        return [choice for choice in choices if choice in names]

    return parse


def at_least(minimum: float, kind: Callable[[str], float]) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not kind(text) >= minimum:
            raise argparse.ArgumentTypeError(f"{text} is below {minimum}")
        return kind(text)

    return number


def named_command(text: str) -> tuple[str, str]:
    name, _, command = text.partition("=")
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"{command}: {error}") from None
    if not name or not words:
        raise argparse.ArgumentTypeError(f"'{text}' is not NAME=COMMAND")
    if not shutil.which(words[0]):
        raise argparse.ArgumentTypeError(f"{words[0]} is not a program")
    return name, command


def make_parser(default_prefix: Path) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--quick", action="store_true", help=f"only the overhead of {', '.join(QUICK_TRACERS)}")
    lists = {"--sections": SECTIONS, "--tracers": tracers.ALL, "--workloads": overhead.WORKLOADS}
    for option, choices in lists.items():
        add(option, type=some_of(choices), metavar="A,B", help=f"some of {', '.join(choices)}")
    add(
        "--engine",
        type=named_command,
        action="append",
        default=[],
        metavar="NAME=COMMAND",
        help="a decoder for the sections engines, floor, window and soak; it ends its output with "
        "a line of JSON that holds tokens_per_second and output",
    )
    add("-o", "--output", type=Path, metavar="DIR", help="keep bench.md and bench.json up to date")
    add("--render", type=Path, metavar="JSON", help="print an earlier run's tables")
    add("--effort", type=at_least(0.01, float), help="scale the time given to each workload")
    add("--rounds", type=at_least(1, int), help="give each workload this many rounds instead")
    add("--executions", type=at_least(10_000, int), default=30_000_000, help="of the long run")
    add("--nodes", type=at_least(400, int), default=100_000, help="of the largest graph")
    add("--timeout", type=at_least(0.1, float), default=20, help="seconds until a turn has hung")
    add("--prefix", type=Path, default=default_prefix, help="the build or install tree to measure")
    add("--nsys", type=Path, metavar="PATH", help="Nsight Systems, if it is not found")
    add("--scratch", type=Path, metavar="DIR", help="write traces under DIR, and keep them")
    return parser


def render(results: Json) -> str:
    sections = [(SECTIONS[name], data) for name, data in results["sections"].items() if data]
    verdicts = [verdict for section, data in sections for verdict in section.verdicts(data)]
    hardware = "; ".join(f"{name}: {fact}" for name, fact in results["hardware"].items())
    paragraphs = [f"`{results['command']}` took {results['seconds']:.0f} s. {hardware}."]
    if results["absent"]:
        paragraphs.append(f"Left out, as not installed: {', '.join(results['absent'])}.")
    if not results["finished"]:
        paragraphs.append("The run did not finish, so these results are partial.")
    if verdicts:
        paragraphs += [
            "## Targets",
            report.table(["What", "Target", "Measured", "Result"], verdicts),
        ]
    paragraphs += [paragraph for section, data in sections for paragraph in section.render(data)]
    lines = [
        f"- {each['where']}: {each['message'].splitlines()[0]}" for each in results["problems"]
    ]
    if lines:
        paragraphs += ["## Problems", "\n".join(dict.fromkeys(lines))]
    return "\n\n".join(paragraphs) + "\n"


def write_results(results: Json, folder: Path) -> None:
    """Each file is replaced whole, so that a kill leaves the previous one."""
    for name, text in (("bench.json", json.dumps(results)), ("bench.md", render(results))):
        partial = folder / f"{name}.new"
        partial.write_text(text)
        partial.replace(folder / name)


def run_sections(session: Session, names: list[str], results: Json, output: Path | None) -> None:
    def save() -> None:
        results.update(seconds=session.elapsed_s, problems=session.problems)
        if output:
            write_results(results, output)

    session.save = save
    results.update(sections={}, finished=False)
    try:
        for name in names:
            session.progress(f"section {name}")
            try:
                SECTIONS[name].measure(session, results["sections"].setdefault(name, {}))
            except Exception as error:  # the other sections are still worth their time
                session.problem(name, f"{error!r}\n{traceback.format_exc()}")
            save()
        results["finished"] = True
    except KeyboardInterrupt:
        session.problem("the run", "interrupted")
    save()


def missing_files(session: Session, sections: list[str]) -> list[Path]:
    product = session.product
    ours = [product.agent] if set(session.tracers) & set(tracers.MODES) else []
    floor = [product.floor] if set(tracers.FLOORS) & set(session.tracers) else []
    needs = {
        "overhead": [product.workloads, *floor, *ours],
        "engines": [*floor, *ours],
        "floor": [product.workloads, product.floor, product.agent, product.stack_sampler],
        "window": [product.workloads, *floor, product.agent, product.stack_sampler],
        "soak": [product.agent, product.test_program("windows")],
        "counters": [product.workloads, product.agent],
        "files": [product.workloads, *ours],
        "endurance": [product.workloads, product.floor, product.agent, product.graphexport],
        "predictions": [product.workloads, product.agent, product.graphexport],
        "scaling": [product.graphexport],
        "page": [product.graphexport],
        "reading": [product.graphexport, product.agent],
        "importing": [product.graphexport],
    }
    return [path for name in sections for path in needs[name] if not path.exists()]


def make_session(options: argparse.Namespace, scratch: Path) -> Session:
    return Session(
        Product(options.prefix.resolve()),
        scratch,
        tracers=options.tracers or list(QUICK_TRACERS if options.quick else tracers.ALL),
        workloads=options.workloads or list(overhead.WORKLOADS),
        engines=dict(options.engine),
        effort=options.effort or (QUICK_EFFORT if options.quick else 1),
        rounds=options.rounds,
        executions=options.executions,
        nodes=options.nodes,
        timeout_s=options.timeout,
        nsys=options.nsys.absolute() if options.nsys else tracers.find_nsys(),
        cupti=host.find_cupti(),
    )


def leave_out_absent(session: Session, sections: list[str]) -> list[str]:
    """Drops from the session and from `sections` what needs software that is not installed."""
    absent = [name for name in session.tracers if not tracers.is_present(name, session.nsys)]
    if not find_spec("torch"):
        absent += [name for name in session.workloads if overhead.WORKLOADS[name].needs_torch]
        absent += [
            name for name in sections if name in ("window", "counters", "files", "predictions")
        ]
    without_gpu = {"scaling", "page", "reading", "importing"}
    no_browser = ["page"] if "page" in sections and not page.browsers() else []
    absent += no_browser
    for names in (session.tracers, session.workloads, sections):
        names[:] = [name for name in names if name not in absent]
    return absent if set(sections) - without_gpu else no_browser


def benchmark(options: argparse.Namespace, scratch: Path) -> int:
    sections = options.sections or (["overhead", "engines"] if options.quick else list(SECTIONS))
    if not options.engine:
        sections = [name for name in sections if name != "engines"]
    session = make_session(options, scratch)
    absent = leave_out_absent(session, sections)
    if missing := missing_files(session, sections):
        print(f"{missing[0]} is missing: build it, or give --prefix", file=sys.stderr)
        return 2
    if {"floor", "window"} & set(sections) and not shutil.which("nm"):
        print("the sections floor and window need nm: install binutils", file=sys.stderr)
        return 2
    results: Json = {
        "command": shlex.join([Path(sys.argv[0]).name, *sys.argv[1:]]),
        "hardware": host.describe(session.nsys),
        "cupti": str(session.cupti),
        "absent": absent,
    }
    run_sections(session, sections, results, options.output)
    print(render(results), end="")
    return 1 if session.problems else 0


def main(default_prefix: Path) -> int:
    parser = make_parser(default_prefix)
    options = parser.parse_args()
    if "engines" in (options.sections or []) and not options.engine:
        parser.error("the section engines needs --engine NAME=COMMAND")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that no process stays stopped
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    try:
        if options.render:
            print(render(json.loads(options.render.read_text())), end="")
            return 0
        for folder in filter(None, (options.output, options.scratch)):
            folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        parser.error(str(error))
    except (ValueError, KeyError, TypeError):
        parser.error(f"{options.render} is not a bench.json of this version")
    if options.scratch:
        return benchmark(options, Path(tempfile.mkdtemp(dir=options.scratch)).resolve())
    with tempfile.TemporaryDirectory(prefix="bench-") as scratch:
        return benchmark(options, Path(scratch))
