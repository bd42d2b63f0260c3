"""The section on `--mode window`: what it costs over a minute, with every stall counted.

One traced process runs without a break, between two untraced turns on the same cores. Timing starts
once the agent has first let go of CUPTI. The floor and Nsight Systems get a short turn each.

That finds the stalls, but the machine drifts by more than the target meanwhile. So the verdict is
from a second run, in which a traced and two untraced processes share one period in time slices.

An engine must honour BENCH_WARM_UP_SECONDS and BENCH_SECONDS: it serves equal requests for that
long, and adds `typical_ms_per_token` (of the median request) and `longest_ms` to its line of JSON.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from functools import partial
from itertools import product
from pathlib import Path
from statistics import mean
from subprocess import Popen

from . import engines, host, report, time_slices, tracers
from .report import Verdict
from .session import Json, Session
from .tracers import SLICED_WINDOW, WINDOW
from .workers import SLOW_FACTOR, Worker, WorkerError, in_parallel

WORKLOADS = {"decode-eager": "Decode, eager", "decode-awaited": "Decode, each replay awaited"}
PEERS = ("floor", "nsys")
SECONDS = {"none": 2, WINDOW: 60, "floor": 0.6, "nsys": 0.6}
WARM_UP_S = {"none": 0.3, WINDOW: 1.7, "floor": 0.1, "nsys": 0.1}
SLICED = ("none", SLICED_WINDOW, "none")
SLICED_SECONDS = 30  # one period, at any effort, so that it holds one window
SLICED_WARM_UP_S = 2
OBSTACLES = ("stayed_attached", "windows_skipped")
CPUS = 4
MAX_SLOWDOWN = 1.01


def turns(session: Session) -> list[tuple[str, float]]:
    order = ["none", WINDOW, "none", *(peer for peer in PEERS if peer in session.tracers)]
    return [(tracer, SECONDS[tracer] * session.effort) for tracer in order]


def inspect(session: Session, name: str, tracer: str, output: Path) -> Json:
    found = tracers.inspect(tracer, output)
    if not found["faults"]:
        found["faults"] = [row[3] for row in found["diagnostics"] if row[1] in OBSTACLES]
        sql = "select start_ns, stall_ns from windows"
        found["windows"] = tracers.query(output / "trace.sqlite", sql)
    if found["faults"]:
        session.problem(f"check of window on {name}", "; ".join(found["faults"]))
    return found


@contextmanager
def sparing_peers(session: Session, tracer: str) -> Iterator[None]:
    """A peer's failure costs only its own figure."""
    try:
        yield
    except (WorkerError, engines.EngineError) as error:
        if tracer not in PEERS:
            raise
        session.problem(f"{tracer} beside window", str(error))


def prepare(session: Session, worker: Worker) -> None:
    """One process runs both workloads, and builds its graph in the first window."""
    with sparing_peers(session, worker.tracer):
        for workload in WORKLOADS:
            worker.open(workload)
        host.pin(worker.pid, host.cpus_by_core()[:CPUS])


def keep_running(worker: Worker, workload: str, warm_up_s: float, seconds: float) -> Json:
    request = {"workload": workload, "warm_up_s": warm_up_s, "seconds": seconds}
    timeout_s = seconds + worker.timeout_s
    return {"tracer": worker.tracer, **worker.ask(timeout_s, do="keep running", **request)}


def end_workloads(session: Session, traced: Worker, runs: Json) -> Json:
    traced.end()
    found = inspect(session, "decode", traced.tracer, traced.output)
    return {title: {"runs": runs[name], **found} for name, title in WORKLOADS.items()}


def run_workloads(session: Session) -> Json:
    with ExitStack() as stack:
        names = dict(turns(session))
        workers = {name: stack.enter_context(closing(Worker(session, name))) for name in names}
        in_parallel(partial(prepare, session), workers.values())
        runs: Json = {workload: [] for workload in WORKLOADS}
        for workload, (tracer, seconds) in product(WORKLOADS, turns(session)):
            with sparing_peers(session, tracer):
                run = keep_running(workers[tracer], workload, WARM_UP_S[tracer], seconds)
                runs[workload].append(run)
        return end_workloads(session, workers[WINDOW], runs)


def slice_workloads(session: Session) -> Json:
    with ExitStack() as stack:
        workers = [stack.enter_context(closing(Worker(session, name))) for name in SLICED]
        in_parallel(partial(prepare, session), workers)
        run = partial(keep_running, warm_up_s=SLICED_WARM_UP_S, seconds=SLICED_SECONDS)
        with time_slices.rotating(len(SLICED)) as processes:
            processes += [worker.process for worker in workers]
            runs = {name: in_parallel(partial(run, workload=name), workers) for name in WORKLOADS}
        return end_workloads(session, workers[SLICED.index(SLICED_WINDOW)], runs)


def serving(
    session: Session, command: str, tracer: str, output: Path, warm_up_s: float, seconds: float
) -> AbstractContextManager[Popen[str]]:
    launch = tracers.launch(session, tracer, output)
    launch.environment.update(BENCH_WARM_UP_SECONDS=str(warm_up_s), BENCH_SECONDS=str(seconds))
    return engines.started(command, launch, output.parent)


def served(session: Session, tracer: str, process: Popen[str], seconds: float) -> Json:
    facts = engines.facts_of(process, seconds + session.timeout_s * SLOW_FACTOR)
    if not {"typical_ms_per_token", "longest_ms"} <= facts.keys():
        raise engines.EngineError("does not honour BENCH_SECONDS")
    return {
        "tracer": tracer,
        "mean_ns": 1e9 / facts["tokens_per_second"],
        "typical_ns": 1e6 * facts["typical_ms_per_token"],
        "longest_ns": 1e6 * facts["longest_ms"],
        "output": facts["output"],
    }


def end_engine(session: Session, name: str, tracer: str, output: Path, runs: list[Json]) -> Json:
    if len({run["output"] for run in runs}) > 1:
        session.problem(f"window on {name}", "its output differs between the runs")
    return {name: {"runs": runs, **inspect(session, name, tracer, output)}}


def run_engine(session: Session, name: str) -> Json:
    runs, command = [], session.engines[name]
    outputs = {tracer: engines.new_output(session) for tracer, _ in turns(session)}
    for tracer, seconds in turns(session):
        engine = serving(session, command, tracer, outputs[tracer], WARM_UP_S[tracer], seconds)
        with sparing_peers(session, tracer), engine as process:
            runs.append(served(session, tracer, process, seconds))
    return end_engine(session, name, WINDOW, outputs[WINDOW], runs)


def slice_engine(session: Session, name: str) -> Json:
    command, seconds = session.engines[name], SLICED_SECONDS
    outputs = {tracer: engines.new_output(session) for tracer in SLICED}
    with ExitStack() as stack, time_slices.rotating(len(SLICED)) as processes:
        for tracer in SLICED:
            engine = serving(session, command, tracer, outputs[tracer], SLICED_WARM_UP_S, seconds)
            processes.append(stack.enter_context(engine))
        runs = in_parallel(
            lambda index: served(session, SLICED[index], processes[index], seconds),
            range(len(SLICED)),
        )
    return end_engine(session, name, SLICED_WINDOW, outputs[SLICED_WINDOW], runs)


def measure(session: Session, data: Json) -> None:
    decode = ["decode"] if WORKLOADS.keys() & set(session.workloads) else []
    for name in [*decode, *session.engines]:
        try:
            if name in session.engines:
                whole, sliced = run_engine(session, name), slice_engine(session, name)
            else:
                whole, sliced = run_workloads(session), slice_workloads(session)
            data.update({title: {**whole[title], "sliced": sliced[title]} for title in whole})
            session.progress(f"window on {name}")
        except (WorkerError, engines.EngineError) as error:
            session.problem(f"window on {name}", str(error))
        session.save()


def times(result: Json, tracer: str, key: str = "mean_ns") -> list[float]:
    return [run[key] for run in result["runs"] if run["tracer"] == tracer]


def slowdown(result: Json, tracer: str = WINDOW, key: str = "mean_ns") -> float:
    return mean(times(result, tracer, key)) / mean(times(result, "none", key))


def noise(result: Json) -> str:
    first_ns, second_ns = times(result, "none")
    return f"{abs(second_ns / first_ns - 1):.2%}"


def verdicts(data: Json) -> list[Verdict]:
    return [
        report.voided(
            report.at_most(
                f"{name}: `window` over no tracer",
                slowdown(result["sliced"], SLICED_WINDOW),
                MAX_SLOWDOWN,
                "x",
                3,
            ),
            ["window"] if result["faults"] or result["sliced"]["faults"] else [],
        )
        for name, result in data.items()
    ]


def column(result: Json) -> dict[str, str]:
    traced = result["runs"][1]
    stalls_ns = [stall_ns for _, stall_ns in result.get("windows", []) if stall_ns]
    return {
        "no tracer, a step": report.duration(mean(times(result, "none"))),
        "`window`, in time slices": f"{slowdown(result['sliced'], SLICED_WINDOW) - 1:+.2%}",
        "noise, in time slices": noise(result["sliced"]),
        "`window`, with no break": f"{slowdown(result) - 1:+.2%}",
        "its typical step": f"{slowdown(result, key='typical_ns') - 1:+.2%}",
        "its mean over its typical step": f"{traced['mean_ns'] / traced['typical_ns'] - 1:+.2%}",
        **{
            tracers.TITLES[peer]: f"{slowdown(result, peer) - 1:+.0%}"
            if times(result, peer)
            else report.ABSENT
            for peer in PEERS
        },
        "noise": noise(result),
        "longest stall": report.duration(max(stalls_ns)) if stalls_ns else report.ABSENT,
        "longest step": report.duration(traced["longest_ns"]),
        "longest step with no tracer": report.duration(max(times(result, "none", "longest_ns"))),
    }


def render(data: Json) -> list[str]:
    columns = [column(result) for result in data.values()]
    rows = [[title, *(cells[title] for cells in columns)] for title in columns[0]]
    return [
        "## Windows",
        "The change in a step's mean time. A typical step lies between windows, and noise is the "
        "gap between the two untraced runs.",
        report.table(["", *data], rows),
    ]
