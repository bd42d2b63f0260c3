"""The section on what `full` costs beyond the floor where the host is the limit, and where."""

from __future__ import annotations

from . import comparison, engines, overhead
from .report import Verdict
from .session import Json, Session
from .workers import WorkerError

LIMITS = {"decode-eager": 1.05, "new-graph-50": 1.10, "updated-graph-50": 1.10}
ENGINE_LIMIT = 1.10
# A slice is as long as the agent's period of flushes, which would else count too often.
PLAN = comparison.Plan("floor", "full", slice_s=0.1, warm_up_s=1.2, seconds=24)


def measure(session: Session, data: Json) -> None:
    plan = PLAN._replace(seconds=PLAN.seconds * session.effort)
    names = [name for name in LIMITS if name in session.workloads]
    try:
        for name, found in comparison.of_workloads(session, plan, names).items() if names else []:
            data[overhead.WORKLOADS[name].title] = {**found, "limit": LIMITS[name]}
    except WorkerError as error:
        session.problem("full over the floor", str(error))
    for name in session.engines:
        session.save()
        try:
            data[name] = {**comparison.of_engine(session, plan, name), "limit": ENGINE_LIMIT}
        except engines.EngineError as error:
            session.problem(f"full over the floor on {name}", str(error))


def verdicts(data: Json) -> list[Verdict]:
    return [
        comparison.verdict(f"{name}: `full` over the floor", compared, compared["limit"])
        for name, compared in data.items()
    ]


def render(data: Json) -> list[str]:
    return [
        "## Over the floor",
        "The change in a step's mean time, and where the main thread spends it, in points of the "
        "floor's step.",
        comparison.table(data, digits=1),
    ]
