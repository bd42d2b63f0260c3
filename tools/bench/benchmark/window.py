"""The section on `--mode window`: what it costs over a minute, with every stall counted.

One traced process runs without a break, between two untraced turns on the same cores. Timing starts
once the agent has first let go of CUPTI. The floor and Nsight Systems get a short turn each.

An engine must honour BENCH_WARM_UP_SECONDS and BENCH_SECONDS: it serves equal requests for that
long, and adds `typical_ms_per_token` (of the median request) and `longest_ms` to its line of JSON.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import product
from pathlib import Path
from statistics import mean

from . import engines, host, report, tracers
from .report import Verdict
from .session import Json, Session
from .tracers import WINDOW
from .workers import SLOW_FACTOR, Worker, WorkerError, in_parallel

WORKLOADS = {"decode-eager": "Decode, eager", "decode-awaited": "Decode, each replay awaited"}
PEERS = ("floor", "nsys")
SECONDS = {"none": 2, WINDOW: 60, "floor": 0.6, "nsys": 0.6}
WARM_UP_S = {"none": 0.3, WINDOW: 1.7, "floor": 0.1, "nsys": 0.1}
OBSTACLES = ("stayed_attached", "windows_skipped")
CPUS = 4
MAX_SLOWDOWN = 1.01


def turns(session: Session) -> list[tuple[str, float]]:
    order = ["none", WINDOW, "none", *(peer for peer in PEERS if peer in session.tracers)]
    return [(tracer, SECONDS[tracer] * session.effort) for tracer in order]


def inspect(session: Session, name: str, output: Path) -> Json:
    found = tracers.inspect(WINDOW, output)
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


def run_workloads(session: Session, data: Json) -> None:
    """One process under each tracer runs both, and builds its graph in the first window."""
    with ExitStack() as stack:
        names = dict(turns(session))
        workers = {name: stack.enter_context(closing(Worker(session, name))) for name in names}

        def prepare(worker: Worker) -> None:
            with sparing_peers(session, worker.tracer):
                for workload in WORKLOADS:
                    worker.open(workload)
                host.pin(worker.pid, host.cpus_by_core()[:CPUS])

        in_parallel(prepare, workers.values())
        runs: Json = {workload: [] for workload in WORKLOADS}
        for workload, (tracer, seconds) in product(WORKLOADS, turns(session)):
            request = {"workload": workload, "warm_up_s": WARM_UP_S[tracer], "seconds": seconds}
            with sparing_peers(session, tracer):
                run = workers[tracer].ask(seconds + session.timeout_s, do="keep running", **request)
                runs[workload].append({"tracer": tracer, **run})
        workers[WINDOW].end()
        found = inspect(session, "decode", workers[WINDOW].output)
        data.update({title: {"runs": runs[name], **found} for name, title in WORKLOADS.items()})


def serve(session: Session, command: str, tracer: str, seconds: float, output: Path) -> Json:
    launch = tracers.launch(session, tracer, output)
    launch.environment["BENCH_SECONDS"] = str(seconds)
    launch.environment["BENCH_WARM_UP_SECONDS"] = str(WARM_UP_S[tracer])
    timeout_s = seconds + session.timeout_s * SLOW_FACTOR
    facts = engines.decode(command, launch, output.parent, timeout_s)
    if not {"typical_ms_per_token", "longest_ms"} <= facts.keys():
        raise engines.EngineError("does not honour BENCH_SECONDS")
    return {
        "tracer": tracer,
        "mean_ns": 1e9 / facts["tokens_per_second"],
        "typical_ns": 1e6 * facts["typical_ms_per_token"],
        "longest_ns": 1e6 * facts["longest_ms"],
        "output": facts["output"],
    }


def run_engine(session: Session, name: str, command: str) -> Json:
    runs, found = [], {}
    for tracer, seconds in turns(session):
        output = engines.new_output(session)
        with sparing_peers(session, tracer):
            runs.append(serve(session, command, tracer, seconds, output))
        if tracer == WINDOW:
            found = inspect(session, name, output)
    if len({run["output"] for run in runs}) > 1:
        session.problem(f"window on {name}", "its output differs between the runs")
    return {"runs": runs, **found}


def measure(session: Session, data: Json) -> None:
    decode = ["decode"] if WORKLOADS.keys() & set(session.workloads) else []
    for name in [*decode, *session.engines]:
        try:
            if name in session.engines:
                data[name] = run_engine(session, name, session.engines[name])
            else:
                run_workloads(session, data)
            session.progress(f"window on {name}")
        except (WorkerError, engines.EngineError) as error:
            session.problem(f"window on {name}", str(error))
        session.save()


def times(result: Json, tracer: str, key: str = "mean_ns") -> list[float]:
    return [run[key] for run in result["runs"] if run["tracer"] == tracer]


def slowdown(result: Json, tracer: str = WINDOW, key: str = "mean_ns") -> float:
    return mean(times(result, tracer, key)) / mean(times(result, "none", key))


def verdicts(data: Json) -> list[Verdict]:
    return [
        report.voided(
            report.at_most(
                f"{name}: `window` over no tracer", slowdown(result), MAX_SLOWDOWN, "x", 3
            ),
            ["window"] if result["faults"] else [],
        )
        for name, result in data.items()
    ]


def column(result: Json) -> dict[str, str]:
    traced, (before_ns, after_ns) = result["runs"][1], times(result, "none")
    stalls_ns = [stall_ns for _, stall_ns in result.get("windows", []) if stall_ns]
    return {
        "no tracer, a step": report.duration(mean([before_ns, after_ns])),
        "`window`": f"{slowdown(result) - 1:+.2%}",
        "its typical step": f"{slowdown(result, key='typical_ns') - 1:+.2%}",
        "its mean over its typical step": f"{traced['mean_ns'] / traced['typical_ns'] - 1:+.2%}",
        **{
            tracers.TITLES[peer]: f"{slowdown(result, peer) - 1:+.0%}"
            if times(result, peer)
            else report.ABSENT
            for peer in PEERS
        },
        "noise": f"{abs(after_ns / before_ns - 1):.2%}",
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
        "gap between the untraced turns before and after.",
        report.table(["", *data], rows),
    ]
