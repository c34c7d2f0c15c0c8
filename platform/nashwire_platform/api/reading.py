"""Routes that read runs, live or stored. They run in threads, so that SQLite never holds up a tick."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import orjson
from fastapi import APIRouter, HTTPException, Path, Query, Response
from msgspec import Raw
from numpy.typing import NDArray

from nashwire_platform.api.common import Limit, Offset, TheHub, as_json, sound_info
from nashwire_schemas.errors import InputError
from nashwire_schemas.policies import PolicyFile
from nashwire_schemas.runs import AgentState, Decision, Event, RunHeader, RunInfo

MAX_TRAJECTORY_NUMBERS = 5_000_000
_BLOCK_NUMBERS = 16_384
_OPTIONS = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS  # arrays are encoded without becoming lists

router = APIRouter(prefix="/api", tags=["read"])
_paging = threading.Lock()  # one page of a trajectory at a time: a full one takes hundreds of megabytes to make
Tick = Annotated[int, Query(ge=0, le=2**40)]


@dataclass
class TrajectoryPage:
    """Entry i of each list is the state at `ticks[i]`, and the tick that led to it. Agents are in seat order.

    An action that is not known, as in an imported log, is made of nulls.
    """

    agents: list[str]
    ticks: list[int]
    states: list[dict[str, Any]]
    actions: list[list[list[float | None]]]
    presence: list[list[int]]
    policies: list[int]
    next: int | None


@router.get("/scenarios")
async def scenarios(hub: TheHub) -> dict[str, dict[str, Any]]:
    """The scenarios that a request may name, with their keys."""
    return hub.scenarios


@router.get("/runs", response_model=list[RunInfo])
def runs(hub: TheHub, offset: Offset = 0, limit: Limit = 1000) -> Response:
    """Newest first."""
    return as_json(hub.runs(limit, offset))


@router.get("/runs/{run_id}", response_model=RunInfo)
def run(hub: TheHub, run_id: str) -> Response:
    return as_json(hub.info(run_id))


@router.get("/runs/{run_id}/scenario", response_model=dict[str, Any])
def scenario(hub: TheHub, run_id: str) -> Response:
    """Every key, with the defaults filled in."""
    sound_info(hub, run_id)
    return as_json(hub.store.scenario(run_id))


@router.get("/runs/{run_id}/header", response_model=RunHeader)
def header(hub: TheHub, run_id: str) -> Response:
    """The release and rules that played the run, the names of its columns, and its resolved settings."""
    sound_info(hub, run_id)
    return as_json(hub.reader(run_id).header)


@router.get("/runs/{run_id}/agents", response_model=list[AgentState])
def agents(hub: TheHub, run_id: str) -> Response:
    sound_info(hub, run_id)
    return as_json(hub.agents(run_id))


@router.get("/runs/{run_id}/events", response_model=list[Event])
def events(hub: TheHub, run_id: str, offset: Offset = 0, limit: Limit = 10_000) -> Response:
    """Oldest first."""
    sound_info(hub, run_id)
    return as_json(hub.store.events(run_id, offset, limit))


@router.get("/runs/{run_id}/policies", response_model=list[Decision])
def policies(hub: TheHub, run_id: str, offset: Offset = 0, limit: Limit = 10_000) -> Response:
    """Each update of the learner, oldest first. One that failed its checks has no version."""
    sound_info(hub, run_id)
    return as_json(hub.store.decisions(run_id, offset, limit))


@router.get("/runs/{run_id}/policies/latest")
def latest_policy(hub: TheHub, run_id: str) -> PolicyFile:
    """The newest policy, as a file for `--policy`."""
    return _policy(hub, run_id, None)


@router.get("/runs/{run_id}/policies/{version}")
def policy(hub: TheHub, run_id: str, version: Annotated[int, Path(ge=0, le=2**40)]) -> PolicyFile:
    """One policy, as a file for `--policy`."""
    return _policy(hub, run_id, version)


@router.get("/runs/{run_id}/trajectory", response_model=TrajectoryPage)
def trajectory(
    hub: TheHub,
    run_id: str,
    start: Tick = 0,
    stop: Tick | None = None,
    step: Annotated[int, Query(ge=1, le=2**20)] = 1,
    with_actions: Annotated[bool, Query(alias="actions", description="False leaves `actions` empty.")] = True,
) -> Response:
    """Every `step`th tick from `start` to just before `stop`. If that is too much for one page, go on from `next`."""
    end, reader = sound_info(hub, run_id).ticks + 1, hub.reader(run_id)
    layout = reader.layout
    if stop is not None and stop < start:
        raise InputError("stop must not come before start")
    end = end if stop is None else min(stop, end)
    page_end = min(end, start + step * max(1, MAX_TRAJECTORY_NUMBERS // layout.width))
    with _paging:
        rows = hub.store.rows(run_id, start, page_end, step)
        states, actions, presence, versions = reader.trajectory(layout.blank(0) if rows is None else rows)
        return as_json(
            {
                "agents": reader.header.agents,
                "ticks": list(range(start, start + step * len(states), step)),
                "states": _encoded(states, reader.pictures),
                "actions": _encoded(actions) if with_actions else [],
                "presence": _encoded(presence.astype(int)),
                "policies": _encoded(versions.astype(int)),
                "next": page_end if page_end < end else None,
            }
        )


def _encoded(rows: NDArray[Any], convert: Callable[[NDArray[Any]], Any] = np.ascontiguousarray) -> Raw:
    """A JSON list, made in blocks.

    Few Python objects then live at once, which spares the garbage collector. After each block it lets go of the
    interpreter: a busy thread would make the loop that plays the runs wait 5 ms at each of its system calls.
    """
    text, size = bytearray(b"["), max(1, _BLOCK_NUMBERS // max(1, rows[:1].size))
    for first in range(0, len(rows), size):
        text += memoryview(orjson.dumps(convert(rows[first : first + size]), option=_OPTIONS))[1:]
        text[-1] = ord(",")
        time.sleep(0)
    text[max(1, len(text) - 1) :] = b"]"
    return Raw(text)


def _policy(hub: TheHub, run_id: str, version: int | None) -> PolicyFile:
    sound_info(hub, run_id)
    if file := hub.store.policy_file(run_id, version):
        return file
    raise HTTPException(404, f"run {run_id} has no such policy")
