"""A run's communication graph, live or stored."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count, takewhile
from typing import Annotated, Any

import numpy as np
import orjson
from fastapi import APIRouter, Query, Response

from nashwire_platform.api.common import TheHub, sound_info
from nashwire_platform.store import Store
from nashwire_schemas.messages import Json
from nashwire_schemas.runs import Event, RunHeader
from nashwire_schemas.scenario import Edges, named_seats, whole_ticks

# A page ends with the change that passes one of these.
MAX_PAGE_EDGES = 100_000  # listed: about a megabyte
_MAX_PAGE_PAIRS = 20_000_000  # looked at
_EVENTS_AT_ONCE = 10_000

router = APIRouter(prefix="/api/runs", tags=["read"])


@dataclass
class EdgeList:
    """The pairs of seats that are joined from `tick` on, or null if all are."""

    tick: int
    edges: list[list[int]] | None


@dataclass
class EdgeFault:
    """A fault on the edges between two groups of seats, from tick `start` to just before `stop`."""

    ends: list[list[int]]
    detail: str
    start: int
    stop: int | None = None


@dataclass
class GraphHistory:
    """With a `range`, an edge holds only while its ends are within it. `faults` are those that have begun.

    `next` is the tick of the first change that did not fit this page, or null.
    """

    changes: list[EdgeList]
    range: float | None
    faults: list[EdgeFault]
    next: int | None


@router.get("/{run_id}/graph", response_model=GraphHistory)
def graph(hub: TheHub, run_id: str, start: Annotated[int, Query(ge=0, le=2**40)] = 0) -> Response:
    """Who hears whom from the tick `start` on. If that is too much for one page, go on from `next`."""
    dt, header = sound_info(hub, run_id).dt, hub.store.header(run_id)
    keys = hub.store.scenario(run_id)["graph"] if header.sides else {}  # 0.2.0 had neither
    timeline = {0: keys} | {whole_ticks(change["at"], dt): change for change in keys.get("changes", [])}
    changes, following = _page(timeline, header, start)
    faults = _edge_faults(_events(hub.store, run_id), tuple(header.agents))
    page = GraphHistory(changes, keys.get("range"), faults, following)
    return Response(orjson.dumps(page, option=orjson.OPT_SERIALIZE_NUMPY), media_type="application/json")


def _page(timeline: dict[int, dict[str, Json]], header: RunHeader, start: int) -> tuple[list[EdgeList], int | None]:
    """The changes from the one in force at `start` on, and the tick of the first that is left out.

    Their keys are taken as they were stored, since today's rules may refuse them.
    """
    first, agents = max(tick for tick in timeline if tick <= start), tuple(header.agents)
    changes: list[EdgeList] = []
    listed = 0
    for tick in sorted(tick for tick in timeline if tick >= first):
        if listed >= MAX_PAGE_EDGES or len(changes) * len(agents) ** 2 >= _MAX_PAGE_PAIRS:
            return changes, tick
        keys = timeline[tick]
        table = Edges.model_construct(edges=keys.get("edges"), shape=keys.get("shape")).table(agents, header.sides)
        pairs: Any = None  # an array, which takes a tenth of the memory of lists
        if table.sum() < table.size - len(table):
            pairs = np.ascontiguousarray(np.argwhere(np.triu(table)))
            listed += len(pairs)
        changes.append(EdgeList(tick, pairs))
    return changes, None


def _events(store: Store, run_id: str) -> Iterator[Event]:
    for page in takewhile(bool, (store.events(run_id, first, _EVENTS_AT_ONCE) for first in count(0, _EVENTS_AT_ONCE))):
        yield from page


def _edge_faults(events: Iterable[Event], agents: tuple[str, ...]) -> list[EdgeFault]:
    """Only the events tell of injected faults. They name an edge as `A - B`, where an end may be `A1, A2`."""
    faults: list[EdgeFault] = []
    standing: dict[tuple[str, str], list[EdgeFault]] = {}
    for event in events:
        if event.kind in ("fault", "healed") and event.agent and " - " in event.agent and event.agent not in agents:
            alike = standing.setdefault((event.agent, event.detail), [])
            if event.kind == "fault":
                ends = [named_seats("edge", end.split(", ") if end else [], agents) for end in event.agent.split(" - ")]
                faults.append(EdgeFault(ends, event.detail, event.tick))
                alike.append(faults[-1])
            elif alike:
                alike.pop().stop = event.tick
    return faults
