"""The section on how much each tracer slows each workload.

All workers start at once and then take turns on the same cores, one at a time. A round is one
turn of each tracer, and tracers are compared within a round. Two processes of one program can
differ by more than the targets allow, so the tracers that targets name have several workers, which
take that tracer's turns in rotation.
"""

from __future__ import annotations

import time
from collections.abc import Sequence
from contextlib import ExitStack
from statistics import median
from typing import NamedTuple

from . import host, report, stats, tracers
from .report import Verdict
from .session import Json, Session
from .workers import Worker, WorkerError, in_parallel


class Workload(NamedTuple):
    title: str
    steps: int  # of a turn; replays come in hundreds, so that each turn has one sampled replay
    warm_up: int  # steps before each turn
    seconds: float  # that each tracer is given for all of its turns
    cpus: int = 4
    needs_torch: bool = False
    has_ranges: bool = True


WORKLOADS = {
    "decode-replayed": Workload("Decode, replayed", 200, 5, 1.8, needs_torch=True),
    "decode-awaited": Workload("Decode, each replay awaited", 100, 5, 0.8, needs_torch=True),
    "decode-eager": Workload("Decode, eager", 5, 1, 3.3, needs_torch=True),
    "training": Workload("Training step", 2, 1, 0.7, needs_torch=True),
    "empty-1": Workload("Empty kernel", 5000, 500, 0.8, has_ranges=False),
    "empty-8": Workload("Empty kernel, 8 threads", 4000, 400, 0.5, cpus=12, has_ranges=False),
    "graph-1000": Workload("1,000-node graph", 100, 3, 0.6),
    "new-graph-50": Workload("New 50-node graph", 25, 5, 0.8),
    "updated-graph-50": Workload("Updated 50-node graph", 100, 5, 1.0),
}

WORKER_COUNTS = {"none": 2, "floor": 3, "floor+p2p": 3, "full": 3, "sample:100": 3, "graph": 3}
MIN_ROUNDS = 4

# The workload, the tracer, its baseline, and the highest ratio between the two.
TARGETS = (
    ("decode-replayed", "full", "floor", 1.005),
    ("decode-replayed", "sample:100", "none", 1.01),
    ("decode-replayed", "graph", "none", 1.01),
    *(("decode-eager", "full", peer, 1.0) for peer in tracers.PEERS),
    ("empty-1", "full", "floor", 1.10),
    ("empty-8", "full", "floor", 1.10),
)


def turn_order(names: Sequence[str], round_index: int) -> list[str]:
    """Rotated, and reversed every other round, so that no tracer keeps its place or predecessor."""
    shift = round_index % len(names)
    rotated = [*names[shift:], *names[:shift]]
    return rotated[::-1] if round_index % 2 else rotated


class Crew:
    """The workers of each tracer. One that fails sits out that workload and is then replaced."""

    def __init__(self, session: Session, stack: ExitStack) -> None:
        self.session = session
        self.stack = stack
        self.workers: dict[str, list[Worker]] = {tracer: [] for tracer in session.tracers}

    def everyone(self) -> list[Worker]:
        return [worker for workers in self.workers.values() for worker in workers]

    def dismiss(self, worker: Worker, workload: str, error: WorkerError) -> None:
        self.session.problem(f"{workload} under {worker.tracer}", str(error))
        self.workers[worker.tracer].remove(worker)

    def open(self, workload: str) -> None:
        for tracer, workers in self.workers.items():
            while len(workers) < WORKER_COUNTS.get(tracer, 1):
                workers.append(Worker(self.session, tracer))
                self.stack.callback(workers[-1].close)

        def open_on(worker: Worker) -> None:
            host.pin(worker.pid, host.cpus_by_core())  # setting up need not share four cores
            try:
                worker.open(workload)
            except WorkerError as error:
                self.dismiss(worker, workload, error)

        everyone = self.everyone()
        in_parallel(open_on, everyone)
        for tracer in {worker.tracer for worker in everyone if not worker.pid}:
            if not self.workers[tracer]:
                del self.workers[tracer]  # it cannot even start, so do not wait for it again
        for worker in self.everyone():
            host.pin_apart(worker.pid, host.cpus_by_core()[: WORKLOADS[workload].cpus])
            worker.drain()

    def take_turn(self, tracer: str, name: str, round_index: int) -> Json | None:
        workers, workload = self.workers[tracer], WORKLOADS[name]
        if not workers:
            return None
        worker = workers[round_index % len(workers)]
        try:
            elapsed_ns = worker.run(name, workload.steps, workload.warm_up)
        except WorkerError as error:
            self.dismiss(worker, name, error)
            return None
        start_ns = time.perf_counter_ns()
        worker.drain()
        return {
            "round": round_index,
            "tracer": tracer,
            "pid": worker.pid,
            "step_ns": elapsed_ns / workload.steps,
            "drain_ns": time.perf_counter_ns() - start_ns,
        }


def run_rounds(session: Session, crew: Crew, name: str, turns: list[Json]) -> None:
    names = [tracer for tracer, workers in crew.workers.items() if workers]
    left_s = WORKLOADS[name].seconds * session.effort * len(names)
    index = 0
    while names and (index < (session.rounds or MIN_ROUNDS) or (not session.rounds and left_s > 0)):
        for tracer in turn_order(names, index):
            start_s = time.monotonic()
            if turn := crew.take_turn(tracer, name, index):
                turns.append(turn)
                left_s -= time.monotonic() - start_s  # a hang costs the others no rounds
        names = [tracer for tracer in names if crew.workers[tracer]]
        index += 1
    session.progress(f"{name}: {index} rounds")


def check_worker(session: Session, worker: Worker) -> Json:
    """Peers are not asked for their files here, which would take minutes; `files` checks those."""
    check: Json = {"faults": []}
    if worker.tracer in (*tracers.FLOORS, *tracers.MODES):
        try:
            worker.end()
            check = tracers.inspect(worker.tracer, worker.output)
        except WorkerError as error:
            check["faults"].append(str(error))
    if check.get("saw_range") is False and WORKLOADS[session.workloads[-1]].has_ranges:
        check["faults"].append("it got no NVTX ranges")
    if "Exceeded max GPU buffer" in worker.log():
        check["faults"].append("it ran out of buffers and stopped recording")
    worker.kill()
    if check["faults"]:
        session.problem(f"check of {worker.tracer}", "; ".join(check["faults"]))
    return {"tracer": worker.tracer, "pid": worker.pid, "log": worker.log()[-2000:], **check}


def measure(session: Session, data: Json) -> None:
    data.update(tracers=session.tracers, turns={}, checks=[])
    with ExitStack() as stack:
        crew = Crew(session, stack)
        for name in session.workloads:
            crew.open(name)
            session.progress(f"{name}: {len(crew.everyone())} workers are ready")
            run_rounds(session, crew, name, data["turns"].setdefault(name, []))
            session.save()
        for worker in crew.everyone():
            host.pin(worker.pid, host.cpus_by_core())
        data["checks"] = in_parallel(lambda worker: check_worker(session, worker), crew.everyone())


def step_times(turns: list[Json], tracer: str) -> dict[int, float]:
    return {turn["round"]: turn["step_ns"] for turn in turns if turn["tracer"] == tracer}


def ratio(turns: list[Json], tracer: str, baseline: str) -> stats.Spread | None:
    return stats.paired_ratio(step_times(turns, tracer), step_times(turns, baseline))


def process_bias(turns: list[Json]) -> float | None:
    """The widest gap between the medians of two workers of one tracer, in percent."""
    by_worker: dict[str, dict[int, list[float]]] = {}
    for turn in turns:
        by_worker.setdefault(turn["tracer"], {}).setdefault(turn["pid"], []).append(turn["step_ns"])
    medians = [list(map(median, each.values())) for each in by_worker.values() if len(each) > 1]
    return max(((max(each) / min(each) - 1) * 100 for each in medians), default=None)


def verdicts(data: Json) -> list[Verdict]:
    faulty = {check["tracer"] for check in data["checks"] if check["faults"]}
    found = []
    for name, tracer, baseline, limit in TARGETS:
        if name in data["turns"] and {tracer, baseline} <= set(data["tracers"]):
            pair = f"{tracers.TITLES[tracer]} over {tracers.TITLES[baseline]}"
            measured = ratio(data["turns"][name], tracer, baseline)
            verdict = report.at_most(f"{WORKLOADS[name].title}: {pair}", measured, limit, " x", 3)
            found.append(report.voided(verdict, sorted(faulty & {tracer, baseline})))
    return found


def untraced_time(turns: list[Json]) -> str:
    times = step_times(turns, "none").values()
    return report.duration(median(times)) if times else report.ABSENT


def render(data: Json) -> list[str]:
    columns = data["turns"].values()
    rows = [["no tracer, a step", *map(untraced_time, columns)]]
    rows += [
        [tracers.TITLES[name], *(report.overhead(ratio(turns, name, "none")) for turns in columns)]
        for name in data["tracers"]
        if name != "none"
    ]
    rows += [
        ["`full` over the floor", *(report.overhead(ratio(t, "full", "floor")) for t in columns)],
        ["rounds", *(str(len({turn["round"] for turn in turns})) for turns in columns)],
        ["gap between workers", *(report.figure(process_bias(t), "%", 1) for t in columns)],
    ]
    return [
        "## Overhead",
        "Time added to a step: the median of the rounds' ratios, with their quartiles. The last "
        "row is the widest gap between the medians of two processes under one tracer.",
        report.table(["Tracer", *(WORKLOADS[name].title for name in data["turns"])], rows),
    ]
