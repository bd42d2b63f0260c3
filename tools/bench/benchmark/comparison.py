"""Compares a tracer with a baseline closely, and finds where the difference lies.

Three processes of each run the same work in time slices, with their main threads sampled. Processes
of one program differ by a percent or more, which is why there are several.
"""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from statistics import mean
from typing import Callable, NamedTuple

from . import engines, host, report, stacks, time_slices, tracers
from .session import Json, Session
from .workers import Item, Result, Worker, WorkerError, in_parallel

PROCESSES = 3
CPUS = 4


class Plan(NamedTuple):
    baseline: str
    tracer: str
    slice_s: float
    warm_up_s: float
    seconds: float  # of all processes together

    @property
    def order(self) -> list[str]:
        return [self.baseline, self.tracer] * PROCESSES


def in_own_time(run: Json, clock: time_slices.Clock, samples: list[stacks.Sample]) -> Json:
    start_ns, end_ns = run["start_ns"], run["end_ns"]
    own_share = (clock.at(end_ns) - clock.at(start_ns)) / (end_ns - start_ns)
    shares = stacks.shares(samples, start_ns, end_ns, clock.at)
    return {**run, "mean_ns": run["mean_ns"] * own_share, "shares": shares}


def checked(run: Json, output: Path) -> Json:
    """Adds `faults`, the reasons not to trust the run."""
    tracer = run["tracer"]
    faults = [] if tracer == "none" else tracers.inspect(tracer, output)["faults"]
    if tracer in tracers.WINDOWS and not faults:
        run["windows"] = tracers.windows_between(output, run["start_ns"], run["end_ns"])
        faults = [] if run["windows"] else ["no window fell in the timed part"]
    return {**run, "faults": faults + ([] if run["shares"] else ["its stacks were not sampled"])}


def result(session: Session, name: str, runs: list[Json]) -> Json:
    faults = [(run["tracer"], fault) for run in runs for fault in run["faults"]]
    if len({run.get("output") for run in runs}) > 1:
        faults.append((runs[-1]["tracer"], "the output differs between the processes"))
    for tracer, fault in dict.fromkeys(faults):
        session.problem(f"check of {tracer} on {name}", fault)
    return {"runs": runs, "faulty": sorted({tracer for tracer, _ in faults})}


def on_each(plan: Plan, function: Callable[[Item], Result], items: list[Item]) -> list[Result]:
    """In parallel, on one item for each process. An error says on which side it came."""

    def call(index: int) -> Result:
        try:
            return function(items[index])
        except (WorkerError, engines.EngineError) as error:
            raise type(error)(f"a sliced process under {plan.order[index]} {error}") from None

    return in_parallel(call, range(len(items)))


def of_workloads(session: Session, plan: Plan, names: list[str]) -> dict[str, Json]:
    """Each process runs them all, and opens them first, so that `window` sees its graphs built."""
    clocks = [time_slices.Clock() for _ in plan.order]
    with ExitStack() as stack:
        start = partial(Worker, session, is_sampled=True)
        workers = [stack.enter_context(closing(start(tracer))) for tracer in plan.order]
        for name in names:
            on_each(plan, partial(Worker.open, workload=name), workers)
        run = partial(Worker.keep_running, warm_up_s=plan.warm_up_s, seconds=plan.seconds)
        with time_slices.rotating(clocks, plan.slice_s, host.cpus_by_core()[:CPUS]) as processes:
            processes += [worker.process for worker in workers]
            runs = {name: on_each(plan, partial(run, workload=name), workers) for name in names}
        for worker in workers:
            host.pin(worker.pid, host.cpus_by_core())
        on_each(plan, Worker.end, workers)
    samples = [stacks.read(worker.folder) for worker in workers]
    outputs = [worker.output for worker in workers]
    timed = {name: map(in_own_time, runs[name], clocks, samples) for name in names}
    return {name: result(session, name, list(map(checked, timed[name], outputs))) for name in names}


def of_engine(session: Session, plan: Plan, name: str) -> Json:
    clocks = [time_slices.Clock() for _ in plan.order]
    outputs = [engines.new_output(session) for _ in plan.order]
    rotation = time_slices.rotating(clocks, plan.slice_s, host.cpus_by_core()[:CPUS])
    with ExitStack() as stack, rotation as processes:
        for tracer, output in zip(plan.order, outputs):
            launch = tracers.launch(session, tracer, output)
            stacks.add_sampler(session, launch, output.parent)
            engine = engines.serving(
                session.engines[name], launch, output.parent, plan.warm_up_s, plan.seconds
            )
            processes.append(stack.enter_context(engine))
        seconds, pairs = plan.warm_up_s + plan.seconds, list(zip(plan.order, processes))
        runs = on_each(plan, lambda pair: engines.served(session, *pair, seconds), pairs)
    samples = [stacks.read(output.parent) for output in outputs]
    timed = map(in_own_time, runs, clocks, samples)
    return result(session, name, list(map(checked, timed, outputs)))


def sides(compared: Json) -> tuple[list[Json], list[Json]]:
    """The baseline's runs, and the tracer's."""
    return compared["runs"][::2], compared["runs"][1::2]


def step_ns(runs: Iterable[Json]) -> float:
    return mean(float(run["mean_ns"]) for run in runs)


def ratio(compared: Json) -> float:
    baseline, traced = sides(compared)
    return step_ns(traced) / step_ns(baseline)


def noise(compared: Json) -> float:
    """The widest gap between two processes of one side."""
    times_ns = [[float(run["mean_ns"]) for run in side] for side in sides(compared)]
    return max(max(side) / min(side) - 1 for side in times_ns)


def excess(compared: Json, place: str) -> float:
    """In parts of the baseline's step. Those of all places add up to the ratio, less 1."""
    baseline, traced = sides(compared)
    before_ns, after_ns = (
        mean(float(run["mean_ns"] * run["shares"].get(place, 0)) for run in side)
        for side in (baseline, traced)
    )
    return (after_ns - before_ns) / step_ns(baseline)


def verdict(what: str, compared: Json | None, limit: float) -> report.Verdict:
    if not compared:
        return report.at_most(what, None, limit, " x")
    return report.voided(report.at_most(what, ratio(compared), limit, " x", 3), compared["faulty"])


def table(data: dict[str, Json], digits: int) -> str:
    columns = list(data.values())
    baseline, tracer = (tracers.TITLES[side[0]["tracer"]] for side in sides(columns[0]))
    rows = [
        [f"{baseline}, a step", *(report.duration(step_ns(sides(c)[0])) for c in columns)],
        [f"{tracer}, in time slices", *(f"{ratio(c) - 1:+.{digits}%}" for c in columns)],
        ["gap between processes", *(f"{noise(c):.{digits}%}" for c in columns)],
    ]
    rows += [
        [f"points in {title}", *(f"{excess(c, place) * 100:+.{digits}f}" for c in columns)]
        for place, title in stacks.PLACES.items()
        if any(excess(c, place) for c in columns)
    ]
    return report.table(["", *data], rows)
