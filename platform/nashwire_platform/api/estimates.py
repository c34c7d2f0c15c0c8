"""The estimates of each agent's delay, gain, lag and drift, live or stored."""

import threading
from dataclasses import dataclass
from typing import Annotated
from weakref import WeakKeyDictionary

from fastapi import APIRouter, Query, Response

from nashwire_platform.api.common import TheHub, as_json, sound_info
from nashwire_platform.estimates import Estimate, Revision, estimates_in, revisions
from nashwire_platform.runtime.run import Run
from nashwire_platform.store import Store

# A page ends with the update that reaches one of these.
MAX_PAGE_ESTIMATES = 10_000  # listed: about two megabytes
MAX_PAGE_UPDATES = 2000  # looked at
_UPDATES_AT_ONCE = 100

router = APIRouter(prefix="/api/runs", tags=["read"])


@dataclass
class EstimateHistory:
    """`agents` has the newest estimates. `next` is the number of the first update that this page left out, or null."""

    agents: dict[str, Estimate]
    history: list[Revision]
    next: int | None


class _Newest:
    """The estimates that a run's history has come to. It reads each update once."""

    def __init__(self) -> None:
        self._lock, self._read = threading.Lock(), 0
        self._agents: dict[str, Estimate] = {}

    def of(self, store: Store, run_id: str) -> dict[str, Estimate]:
        with self._lock:
            while decisions := store.decisions(run_id, self._read, _UPDATES_AT_ONCE):
                self._read += len(decisions)
                for revision in revisions(decisions):
                    self._agents |= revision.agents
            return dict(self._agents)


_of_live: WeakKeyDictionary[Run, _Newest] = WeakKeyDictionary()


def live_estimates(store: Store, run: Run) -> dict[str, Estimate]:
    """The newest that the store has of a run that is being played."""
    return _of_live.setdefault(run, _Newest()).of(store, run.id)


@router.get("/{run_id}/estimates", response_model=EstimateHistory)
def estimates(
    hub: TheHub,
    run_id: str,
    start: Annotated[int, Query(ge=0, le=2**40, description="How many of the learner's updates to skip.")] = 0,
) -> Response:
    """Each agent's delay, gain, lag and drift beside the truth, and how they changed. A run may have none.

    If the history is too much for one page, go on from `next`.
    """
    run, info = hub.live.get(run_id), sound_info(hub, run_id)
    if info.result:
        agents = estimates_in(info.result)
    else:
        agents = live_estimates(hub.store, run) if run else _Newest().of(hub.store, run_id)
    return as_json(EstimateHistory(agents, *_page(hub.store, run_id, start)))


def _page(store: Store, run_id: str, start: int) -> tuple[list[Revision], int | None]:
    """The revisions from the update `start` on, and the number of the first update that is left out."""
    history: list[Revision] = []
    number, listed = start, 0
    while decisions := store.decisions(run_id, number, _UPDATES_AT_ONCE):
        for decision in decisions:
            if listed >= MAX_PAGE_ESTIMATES or number - start >= MAX_PAGE_UPDATES:
                return history, number
            number += 1
            for revision in revisions([decision]):
                history.append(revision)
                listed += len(revision.agents)
    return history, None
