"""A run's record: one row of floats for the start and one for each tick, under a running digest.

A row is the world's state, then the tick that led to it: the actions, each agent's presence, the policy version.
The digest is the SHA-256 of all rows so far, so it does not depend on where the rows are cut into chunks.
"""

import hashlib
from typing import NamedTuple

import numpy as np

from nashwire_games.interface import Floats, Game, Ints, Trajectory
from nashwire_schemas.errors import InputError
from nashwire_schemas.runs import RunHeader

MAX_RECORD_BYTES = 2**30


class Chunk(NamedTuple):
    first: int  # the number of its first row
    rows: Floats
    digest: str  # of the record up to its last row


class Layout:
    """Where the parts of a row lie."""

    def __init__(self, source: Game | RunHeader) -> None:
        self._agents = len(source.agents)
        if isinstance(source, RunHeader):
            self._actions, self._action_size = len(source.state_columns), len(source.action_columns)
        else:
            self._actions, self._action_size = len(source.world().state), source.action_size
        self._presence = self._actions + self._agents * self._action_size
        self.width = self._presence + self._agents + 1

    def blank(self, count: int) -> Floats:
        return np.zeros((count, self.width))

    def parts(self, rows: Floats) -> Trajectory:
        """Views of the rows."""
        actions = rows[:, self._actions : self._presence].reshape(len(rows), self._agents, self._action_size)
        return Trajectory(rows[:, : self._actions], actions, rows[:, self._presence : -1], rows[:, -1])


class Record:
    """Holds rows until they are drained."""

    def __init__(self) -> None:
        self._hash, self._drained = hashlib.sha256(), 0
        self._fresh: list[Floats] = []

    @property
    def digest(self) -> str:
        """Of the rows that have been drained."""
        return self._hash.hexdigest()

    def append(self, rows: Floats) -> None:
        self._fresh.append(rows)

    def undrained(self) -> Floats:
        """The rows that it holds, of which there must be some."""
        if len(self._fresh) > 1:
            self._fresh = [np.concatenate(self._fresh)]
        return self._fresh[0]

    def drain(self) -> Chunk | None:
        if not self._fresh:
            return None
        rows, first = self.undrained(), self._drained
        self._fresh, self._drained = [], first + len(rows)
        self._hash.update(rows.data)
        return Chunk(first, rows, self.digest)


def header_of(game: Game) -> RunHeader:
    """The header that this release stores with a run of the game."""
    from importlib.metadata import version

    states, actions = game.state_columns(), game.action_columns()
    for kind, names, size in ("state", states, len(game.world().state)), ("action", actions, game.action_size):
        if not len(names) == len(set(names)) == size:
            raise InputError(f"game: {kind}_columns() must give {size} different names, one for each entry")
    named = list(game.agents), states, actions, game.policies.labels()
    return RunHeader(version("nashwire"), game.rules_version, *named, game.resolved_settings(), sides=game.sides)


def common_columns(old: list[str], new: list[str]) -> tuple[Ints, Ints]:
    """The indices in `old` and in `new` of the names that both have."""
    places = {name: index for index, name in enumerate(new)}
    pairs = [(index, places[name]) for index, name in enumerate(old) if name in places]
    source, target = np.array(pairs, dtype=np.int64).reshape(-1, 2).T
    return source, target


def remapped(values: Floats, old: list[str], new: list[str], defaults: Floats | float = 0.0) -> Floats:
    """Values whose last axis has the columns `old`, with the columns `new`. One that is new takes its default."""
    if old == new:
        return values
    source, target = common_columns(old, new)
    moved = np.full((*values.shape[:-1], len(new)), defaults)
    moved[..., target] = values[..., source]
    return moved


def check_record_size(game: Game) -> None:
    size = 8 * Layout(game).width * game.ticks
    if size > MAX_RECORD_BYTES:
        raise InputError(
            f"duration: {game.ticks:,} ticks would make a record of {size / 2**30:.1f} GiB, and the limit is "
            f"{MAX_RECORD_BYTES / 2**30:g} GiB. Shorten the run, or lengthen dt"
        )
