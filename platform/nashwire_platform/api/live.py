"""A run's latest state, once or as a stream."""

import asyncio
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple
from weakref import WeakKeyDictionary

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse
from msgspec.json import encode

from nashwire_platform.api.common import TheHub, sound_info
from nashwire_platform.runtime.hub import Hub
from nashwire_platform.runtime.run import Run
from nashwire_platform.runtime.threads import in_thread
from nashwire_schemas.runs import UNFINISHED, Status

_HEARTBEAT_SECONDS = 1.0  # a state that has not changed is sent again this often

router = APIRouter(prefix="/api/runs", tags=["read"])


@dataclass
class Snapshot:
    """The true state at a tick. `agents` has each seat's status."""

    run_id: str
    status: Status
    tick: int
    time: float
    policy: int
    state: dict[str, Any]
    agents: list[str]


class _Encoded(NamedTuple):
    status: Status
    json: bytes


@dataclass
class _Cached:
    """A live run's newest snapshot and the moment that it shows, so that it is made once for all its viewers."""

    lock: asyncio.Lock
    moment: object = None
    encoded: _Encoded = _Encoded("waiting", b"")  # noqa: RUF009 - it is immutable


_cache: WeakKeyDictionary[Run, _Cached] = WeakKeyDictionary()


@router.get("/{run_id}/state", response_model=Snapshot)
async def state(hub: TheHub, run_id: str) -> Response:
    return Response((await _snapshot(hub, run_id)).json, media_type="application/json")


@router.get(
    "/{run_id}/stream",
    response_class=StreamingResponse,
    responses={200: {"description": "Each event's data is a Snapshot.", "content": {"text/event-stream": {}}}},
)
async def stream(hub: TheHub, run_id: str, rate: Annotated[float, Query(ge=0.1, le=100)] = 20.0) -> Response:
    """Server-sent events, up to `rate` a second, until the run ends. A slow reader skips states: none is queued."""

    async def events(encoded: _Encoded) -> AsyncIterator[bytes]:
        sent, sent_at = b"", 0.0
        while True:
            if encoded.json != sent or time.monotonic() - sent_at > _HEARTBEAT_SECONDS:
                sent, sent_at = encoded.json, time.monotonic()
                yield b"data: " + sent + b"\n\n"
            if encoded.status not in UNFINISHED or hub.closing:
                return
            await asyncio.sleep(1 / rate)
            encoded = await _snapshot(hub, run_id)

    headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}  # or nginx holds events back
    return StreamingResponse(events(await _snapshot(hub, run_id)), media_type="text/event-stream", headers=headers)


async def _snapshot(hub: Hub, run_id: str) -> _Encoded:
    """A game's `picture` may be a user's code, so it is called in a thread."""
    run = hub.live.get(run_id)
    if run is None:
        return await in_thread(lambda: _encoded(_of_stored(hub, run_id)))
    coordinator, cached = run.coordinator, _cache.setdefault(run, _Cached(asyncio.Lock()))
    async with cached.lock:
        moment = coordinator.latest[0], run.info.status, [agent.status for agent in coordinator.members.agents]
        if cached.moment != moment:
            cached.moment, cached.encoded = moment, await in_thread(lambda: _encoded(_of_live(run)))
        return cached.encoded


def _encoded(snapshot: Snapshot) -> _Encoded:
    return _Encoded(snapshot.status, encode(snapshot))


def _of_live(run: Run) -> Snapshot:
    coordinator, status = run.coordinator, run.info.status  # the status first, so that an ended run has its last tick
    tick, state = coordinator.latest
    statuses: list[str] = [agent.status for agent in coordinator.members.agents]
    picture = run.game.picture(state)
    return Snapshot(run.id, status, tick, tick * run.game.dt, coordinator.decisions.version, picture, statuses)


def _of_stored(hub: Hub, run_id: str) -> Snapshot:
    info, (picture, policy) = sound_info(hub, run_id), hub.last_state(run_id)
    statuses: list[str] = [agent.status for agent in hub.agents(run_id)]
    return Snapshot(run_id, info.status, info.ticks, info.ticks * info.dt, policy, picture, statuses)
