"""The section on real inference engines: what each tracer costs them, and whether its times agree.

An engine is any command that decodes tokens and ends its output with a line of JSON. That holds
`tokens_per_second`, and `output`, a digest of what it computed, and may hold the number of
`tokens`. Each run is a process of its own.

For the sections window, floor and soak, it must honour BENCH_WARM_UP_SECONDS and BENCH_SECONDS. It
serves equal requests for that long, and fails if their outputs differ. Its JSON then also holds
`typical_ms_per_token` (of the median request), `longest_ms`, and the timed part's `start_s` and
`end_s` by CLOCK_MONOTONIC. A wrapper script should `exec` it, or its main thread is not pinned.
"""

from __future__ import annotations

import json
import shlex
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from itertools import product
from pathlib import Path
from statistics import median

from . import host, report, stats, tracers
from .overhead import turn_order
from .report import Verdict
from .session import Json, Session
from .time_slices import signal_group
from .workers import SLOW_FACTOR, worker_environment

ROUNDS = 3
CPUS = 4
AGREEMENT_PERCENT = 5
MAX_KILOBYTES_A_TOKEN = 15
NEEDS_PYTHON = ("torch.profiler", "proton")


class EngineError(Exception):
    """The run gave no figures."""


def replay_times(trace: Path) -> Json:
    """Each replay's `elapsed` time on the GPU, and the part of it in which some node was `busy`.

    The two differ where a launch call that tracing has slowed starves the replay halfway. They
    are None for a replay that is only counted, and equal for one that is timed as a whole.
    """
    elapsed = dict(tracers.query(trace, "select id, duration_ns from launches order by id"))
    busy, ends = dict(elapsed), dict[int, int]()
    sql = "select launch_id, start_ns, duration_ns from executions where launch_id order by 2"
    for launch, start_ns, duration_ns in tracers.query(trace, sql):
        reached_ns = ends.get(launch, start_ns)
        busy[launch] -= max(start_ns - reached_ns, 0)
        ends[launch] = max(reached_ns, start_ns + duration_ns)
    return {"elapsed": list(elapsed.values()), "busy": list(busy.values())}


def new_output(session: Session) -> Path:
    output = Path(tempfile.mkdtemp(prefix="engine-", dir=session.scratch), "output")
    output.mkdir()
    return output


@contextmanager
def started(
    command: str,
    launch: tracers.Launch,
    folder: Path,
    cpus: list[int] | None = None,
    cwd: Path | None = None,
) -> Iterator[subprocess.Popen[str]]:
    """The engine leads a process group, which ends with the block."""
    cpu_list = ",".join(map(str, cpus or host.cpus_by_core()[:CPUS]))
    with subprocess.Popen(
        ["taskset", "--cpu-list", cpu_list, *launch.launcher, *shlex.split(command)],
        env={**worker_environment(folder), **launch.environment},
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
        start_new_session=True,
    ) as process:
        try:
            yield process
        finally:
            signal_group(process, signal.SIGKILL)


def last_json(process: subprocess.Popen[str], timeout_s: float) -> Json:
    """Waits for the program's end."""
    try:
        stdout, stderr = process.communicate(timeout=timeout_s)
    except subprocess.TimeoutExpired:
        raise EngineError(f"did not end in {timeout_s:g} s") from None
    if process.returncode != 0:
        raise EngineError(f"ended with status {process.returncode}\n{stderr[-2000:]}")
    try:  # a launcher may print lines of its own after the program's
        return dict(json.loads([line for line in stdout.splitlines() if line[:1] == "{"][-1]))
    except (IndexError, ValueError):
        raise EngineError("printed no line of JSON") from None


def facts_of(process: subprocess.Popen[str], timeout_s: float) -> Json:
    facts = last_json(process, timeout_s)
    try:
        return {
            **facts,
            "tokens_per_second": float(facts["tokens_per_second"]),
            "output": facts["output"],
        }
    except (KeyError, TypeError, ValueError):
        raise EngineError("printed no line of JSON with tokens_per_second and output") from None


def serving(
    command: str, launch: tracers.Launch, folder: Path, warm_up_s: float, seconds: float
) -> AbstractContextManager[subprocess.Popen[str]]:
    launch.environment.update(BENCH_WARM_UP_SECONDS=str(warm_up_s), BENCH_SECONDS=str(seconds))
    return started(command, launch, folder)


def served(session: Session, tracer: str, process: subprocess.Popen[str], seconds: float) -> Json:
    """Its figures, as Worker.keep_running() gives them."""
    facts = facts_of(process, seconds + session.timeout_s * SLOW_FACTOR)
    if missing := {"typical_ms_per_token", "longest_ms", "start_s", "end_s"} - facts.keys():
        raise EngineError(f"does not honour BENCH_SECONDS: it printed no {min(missing)}")
    return {
        "tracer": tracer,
        "start_ns": 1e9 * facts["start_s"],
        "end_ns": 1e9 * facts["end_s"],
        "mean_ns": 1e9 / facts["tokens_per_second"],
        "typical_ns": 1e6 * facts["typical_ms_per_token"],
        "longest_ns": 1e6 * facts["longest_ms"],
        "output": facts["output"],
    }


def run_once(session: Session, command: str, tracer: str) -> Json:
    output = new_output(session)
    launch = tracers.launch(session, tracer, output)
    with started(command, launch, output.parent) as process:
        facts = facts_of(process, session.timeout_s * SLOW_FACTOR)
    run = {key: facts[key] for key in ("tokens_per_second", "output")}
    is_ours = tracer in (*tracers.FLOORS, *tracers.MODES)
    if is_ours and (faults := tracers.inspect(tracer, output)["faults"]):
        raise EngineError("; ".join(faults))
    if tracer in tracers.MODES and tracer != "paused":
        run.update(replay_times(output / "trace.sqlite"))
        if isinstance(tokens := facts.get("tokens"), int) and tokens > 0:
            run["bytes_a_token"] = (output / "trace.sqlite").stat().st_size / tokens
    return run


def measure(session: Session, data: Json) -> None:
    names = [name for name in session.tracers if name not in NEEDS_PYTHON]
    for engine, command in session.engines.items():
        runs = data[engine] = []
        for index in range(session.rounds or ROUNDS):
            for tracer in turn_order(names, index):
                try:
                    run = run_once(session, command, tracer)
                    runs.append({"round": index, "tracer": tracer, **run})
                except EngineError as error:
                    session.problem(f"{engine} under {tracer}", str(error))
            session.save()
        session.progress(f"{engine}: {len(runs)} runs")


def runs_of(runs: list[Json], tracer: str) -> dict[int, Json]:
    return {run["round"]: run for run in runs if run["tracer"] == tracer}


def speed_ratio(runs: list[Json], tracer: str, baseline: str = "none") -> stats.Spread | None:
    speeds = [
        {index: run["tokens_per_second"] for index, run in runs_of(runs, name).items()}
        for name in (tracer, baseline)
    ]
    return stats.paired_ratio(*speeds)


def replay_ratio(runs: list[Json], tracer: str, time: str) -> stats.Spread | None:
    """The time of the replays that `tracer` timed, over that of the same replays under `full`."""
    ratios, full = [], runs_of(runs, "full")
    for index, run in runs_of(runs, tracer).items():
        pairs = zip(run.get(time, []), full.get(index, {}).get(time, []))
        if timed := [(own, other) for own, other in pairs if own and other]:
            ratios.append(sum(own for own, _ in timed) / sum(other for _, other in timed))
    return stats.spread(ratios)


def tracers_of(data: Json) -> list[str]:
    seen = {run["tracer"] for runs in data.values() for run in runs}
    return [name for name in tracers.ALL if name in seen]


def size_verdicts(engine: str, runs: list[Json]) -> list[Verdict]:
    full = runs_of(runs, "full").values()
    sizes = stats.spread([run["bytes_a_token"] / 1e3 for run in full if "bytes_a_token" in run])
    what = f"{engine}: the trace of a token under `full`, start-up included"
    return [report.at_most(what, sizes, MAX_KILOBYTES_A_TOKEN, " kB", 1)] if sizes else []


def verdicts(data: Json) -> list[Verdict]:
    found = []
    for engine, runs in data.items():
        if runs:
            outputs = len({run["output"] for run in runs})
            result = "met" if outputs == 1 else "**missed**"
            measured = f"{outputs} in {len(runs)} runs"
            found.append(Verdict(f"{engine}: different outputs", "1", measured, result))
        found += size_verdicts(engine, runs)
        for tracer, time in product(tracers_of(data), ("busy", "elapsed")):
            if tracer != "full" and (ratio := replay_ratio(runs, tracer, time)):
                what = f"{engine}: a replay's {time} time under `{tracer}`, off `full`'s by"
                found.append(
                    report.at_most(what, abs(ratio.median - 1) * 100, AGREEMENT_PERCENT, "%", 1)
                )
    return found


def untraced_speed(runs: list[Json]) -> str:
    speeds = [run["tokens_per_second"] for run in runs_of(runs, "none").values()]
    return report.figure(median(speeds) if speeds else None, digits=0)


def render(data: Json) -> list[str]:
    rows = [["no tracer, tokens a second", *map(untraced_speed, data.values())]]
    rows += [
        [
            tracers.TITLES[name],
            *(report.overhead(speed_ratio(runs, name)) for runs in data.values()),
        ]
        for name in tracers_of(data)
        if name != "none"
    ]
    return [
        "## Engines",
        "The change in tokens a second: the median of the rounds' ratios, with their quartiles.",
        report.table(["Tracer", *data], rows),
    ]
