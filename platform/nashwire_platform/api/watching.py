"""What a viewer asks again and again: which runs are on, and what is new in one of them."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response

from nashwire_platform.api.common import TheHub, as_json
from nashwire_platform.runtime.run import Run
from nashwire_schemas.runs import AgentState, Decision, Event, RunInfo
from nashwire_schemas.scenario import named_seats

MAX_NEWS = 2000  # events, and decisions, in one answer

router = APIRouter(prefix="/api", tags=["read"])
Known = Annotated[int, Query(ge=0, le=2**40, description="How many the caller already has.")]


@dataclass
class StandingFault:
    """A fault that is in force or still to come, with its index for lifting it and the agents that it strikes.

    One on an edge strikes no agent, and has the seats at its two `ends`.
    """

    index: int
    fault: dict[str, Any]
    agents: list[str]
    ends: list[list[int]]


@dataclass
class News:
    """`controllable`: this platform plays the run. `conclusion` is its result in words, once it has one.

    `traffic` has the `messages` and `bytes` that the agents have sent, if that is known. `more` says that further
    events or decisions are to be had at once.
    """

    info: RunInfo
    controllable: bool
    agents: list[AgentState]
    faults: list[StandingFault]
    events: list[Event]
    decisions: list[Decision]
    conclusion: list[str]
    traffic: dict[str, int]
    more: bool


@router.get("/live", response_model=list[RunInfo])
async def live(hub: TheHub) -> Response:
    """The runs that this platform plays, oldest first. An arena between two episodes has the one that just ended."""
    playing = [run.info for run in hub.live.values()]
    arenas = {info.arena for info in playing}
    return as_json(playing + [run.info for arena, run in hub.last_episodes.items() if arena not in arenas])


@router.get("/runs/{run_id}/news", response_model=News)
def news(hub: TheHub, run_id: str, events: Known = 0, decisions: Known = 0) -> Response:
    """All that changes in a run but its state, in one answer, with only the events and decisions that are new."""
    run, info = hub.live.get(run_id), hub.info(run_id)  # a run leaves `live` only once all of it is stored
    if info.status == "damaged":
        return as_json(News(info, False, [], [], [], [], [], {}, False))
    new_events = hub.store.events(run_id, events, MAX_NEWS + 1)
    new_decisions = hub.store.decisions(run_id, decisions, MAX_NEWS + 1)
    totals = run.coordinator.traffic if run else info.result or {}
    return as_json(
        News(
            info=info,
            controllable=run is not None,
            agents=hub.agents(run_id),
            faults=_standing(run) if run else [],
            events=new_events[:MAX_NEWS],
            decisions=new_decisions[:MAX_NEWS],
            conclusion=info.conclusion,
            traffic={name: totals[name] for name in ("messages", "bytes") if totals.get(name) is not None},
            more=max(len(new_events), len(new_decisions)) > MAX_NEWS,
        )
    )


def _standing(run: Run) -> list[StandingFault]:
    names, tick = run.game.agents, run.coordinator.tick + 1
    return [
        StandingFault(
            index,
            fault.model_dump(exclude_none=True),
            [names[seat] for seat in fault.seats(names)],
            [named_seats("edge", end, names) for end in fault.edge or ()],
        )
        for index, fault in enumerate(run.coordinator.faults.faults)
        if fault.until is None or round(fault.until / run.game.dt) > max(tick, round(fault.at / run.game.dt))
    ]
