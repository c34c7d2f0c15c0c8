"""The tables `ticks` and `states`, of any run of rows of a record."""

from typing import Any

import numpy as np
import pyarrow as pa

from nashwire.reports.reader import TIME_DECIMALS, Reader
from nashwire_games.interface import ACTED, DOWN, MISSED, Trajectory
from nashwire_games.pursuit.tick import NOT_FINITE

_PRESENCE = {DOWN: "down", MISSED: "missed", ACTED: "acted"}
_TAKEN = "tick", "time", "agent", "presence", "policy"  # a game's column of such a name gets a prefix


def _clock(dt: float, first: int, trajectory: Trajectory) -> dict[str, Any]:
    ticks = np.arange(first, first + len(trajectory.states))
    return {"tick": ticks, "time": (ticks * dt).round(TIME_DECIMALS)}


def _free(name: str) -> str:
    return f"state_{name}" if name in _TAKEN or name.startswith("action_") else name


def _ticks(reader: Reader, dt: float, first: int, trajectory: Trajectory) -> pa.Table:
    """A row for each tick."""
    states, _, _, policies = trajectory
    shared = {_free(name): column for name, column in reader.shared(states).items()}
    return pa.table(_clock(dt, first, trajectory) | {"policy": policies.astype(int)} | shared)


def _states(reader: Reader, dt: float, first: int, trajectory: Trajectory) -> pa.Table:
    """A row for each agent in each tick."""
    (states, actions, presence, _), entries = trajectory, reader.table_entries()
    agents, size = len(reader.header.agents), presence.size
    columns = {name: np.repeat(column, agents) for name, column in _clock(dt, first, trajectory).items()}
    columns["agent"] = pa.array(reader.header.agents).take(np.tile(np.arange(agents), len(states)))
    bodies = reader.agent_states(states, entries).reshape(size, -1)
    bodies[np.abs(bodies) >= NOT_FINITE] = np.nan
    columns |= zip(map(_free, entries), bodies.T, strict=True)
    actions, at_start = actions.reshape(size, -1), columns["tick"] == 0  # no tick led to the first row
    unknown = at_start | np.isnan(actions).any(axis=1)
    presence = presence.ravel()
    codes = pa.array(np.searchsorted(list(_PRESENCE), presence), mask=at_start | (unknown & (presence == ACTED)))
    columns["presence"] = pa.array(_PRESENCE.values()).take(codes)
    for name, column in zip(reader.action_names(), actions.T, strict=True):
        columns[name] = pa.array(column, mask=unknown)
    return pa.table(columns)


TABLES = {"ticks": _ticks, "states": _states}
