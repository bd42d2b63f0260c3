"""The section on `--mode window`: what it costs over a minute, with every stall counted.

One traced process runs without a break, between two untraced turns on the same cores. Timing starts
once the agent has first let go of CUPTI. The floor and Nsight Systems get a short turn each.

That finds the stalls, but the machine drifts by more than the target meanwhile. So the verdict is
from a second minute, which traced and untraced processes share in time slices.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from itertools import product
from pathlib import Path
from statistics import mean

from . import comparison, engines, host, report, tracers
from .report import Verdict
from .session import Json, Session
from .tracers import SLICED_WINDOW, WINDOW
from .workers import Worker, WorkerError, in_parallel

WORKLOADS = {"decode-eager": "Decode, eager", "decode-awaited": "Decode, each replay awaited"}
PEERS = ("floor", "nsys")
SECONDS = {"none": 2, WINDOW: 60, "floor": 0.6, "nsys": 0.6}
WARM_UP_S = {"none": 0.3, WINDOW: 1.7, "floor": 0.1, "nsys": 0.1}
# One period at any effort, so that each traced process has one window in it.
SLICES = comparison.Plan("none", SLICED_WINDOW, slice_s=0.025, warm_up_s=3, seconds=60)
ENGINE_SLICES = SLICES._replace(warm_up_s=20)  # at a sixth of its speed, MLX settled in up to 15 s
CPUS = 4
MAX_SLOWDOWN = 1.01


def turns(session: Session) -> list[tuple[str, float]]:
    order = ["none", WINDOW, "none", *(peer for peer in PEERS if peer in session.tracers)]
    return [(tracer, SECONDS[tracer] * session.effort) for tracer in order]


def inspect(session: Session, name: str, output: Path) -> Json:
    found = tracers.inspect(WINDOW, output)
    if found["faults"]:
        session.problem(f"check of window on {name}", "; ".join(found["faults"]))
    else:
        sql = "select start_ns, stall_ns from windows"
        found["windows"] = tracers.query(output / "trace.sqlite", sql)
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


def run_workloads(session: Session) -> Json:
    with ExitStack() as stack:
        names = dict(turns(session))
        workers = {name: stack.enter_context(closing(Worker(session, name))) for name in names}
        in_parallel(partial(prepare, session), workers.values())
        runs: Json = {workload: [] for workload in WORKLOADS}
        for workload, (tracer, seconds) in product(WORKLOADS, turns(session)):
            with sparing_peers(session, tracer):
                run = workers[tracer].keep_running(workload, WARM_UP_S[tracer], seconds)
                runs[workload].append(run)
        workers[WINDOW].end()
    found = inspect(session, "decode", workers[WINDOW].output)
    return {title: {"runs": runs[name], **found} for name, title in WORKLOADS.items()}


def run_engine(session: Session, name: str) -> Json:
    runs, command = [], session.engines[name]
    outputs = {tracer: engines.new_output(session) for tracer, _ in turns(session)}
    for tracer, seconds in turns(session):
        launch, folder = tracers.launch(session, tracer, outputs[tracer]), outputs[tracer].parent
        engine = engines.serving(command, launch, folder, WARM_UP_S[tracer], seconds)
        with sparing_peers(session, tracer), engine as process:
            runs.append(engines.served(session, tracer, process, seconds))
    if len({run["output"] for run in runs}) > 1:
        session.problem(f"window on {name}", "its output differs between the runs")
    return {"runs": runs, **inspect(session, name, outputs[WINDOW])}


def measure(session: Session, data: Json) -> None:
    decode = ["decode"] if WORKLOADS.keys() & set(session.workloads) else []
    for name in [*decode, *session.engines]:
        try:
            if name in session.engines:
                data[name] = run_engine(session, name)
                data[name]["sliced"] = comparison.of_engine(session, ENGINE_SLICES, name)
            else:
                data.update(run_workloads(session))
                for each, sliced in comparison.of_workloads(session, SLICES, [*WORKLOADS]).items():
                    data[WORKLOADS[each]]["sliced"] = sliced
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
            comparison.verdict(
                f"{name}: `window` over no tracer", result.get("sliced"), MAX_SLOWDOWN
            ),
            [WINDOW] if result["faults"] else [],
        )
        for name, result in data.items()
    ]


def column(result: Json) -> dict[str, str]:
    traced = result["runs"][1]
    stalls_ns = [stall_ns for _, stall_ns in result.get("windows", []) if stall_ns]
    return {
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
    sliced = {name: result["sliced"] for name, result in data.items() if "sliced" in result}
    return [
        "## Windows",
        "The change in a step's mean time, and where the main thread spends it, in points of the "
        "untraced step.",
        comparison.table(sliced, digits=2) if sliced else "The time slices failed.",
        "With no slices. A typical step lies between windows, and noise is the gap between the two "
        "untraced runs.",
        report.table(["", *data], rows),
    ]
