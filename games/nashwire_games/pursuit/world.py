"""The true state of a pursuit game, tick by tick."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nashwire_games.interface import Belief, Floats, World
from nashwire_games.pursuit.model import Cast
from nashwire_games.pursuit.tick import CAPTOR, DIVERGED, VERDICT_SIZE, Matrix, integrate, judge, survey
from nashwire_schemas.messages import Json


@dataclass(frozen=True)
class Rules:
    """What a tick needs. A body moves by x <- drift x + drive u."""

    cast: Cast
    drift: Floats  # (n, n)
    drive: Floats  # (kinds, n, m)
    moving: int  # how many entries of a state have their velocity right after the position: all of it, or none
    radius: float
    ticks: int


class PursuitWorld(World):
    """`state` is each agent's body, then the referee's verdict."""

    def __init__(self, rules: Rules, starts: Floats) -> None:
        self.rules = rules
        offsets = (starts[:-1] - starts[-1])[:, : rules.cast.position]
        self.state = np.append(starts, [-1.0, 0.0, np.linalg.norm(offsets, axis=1).min(), 0.0])
        self.bodies = self.state[:-VERDICT_SIZE].reshape(starts.shape)
        self.verdict = self.state[-VERDICT_SIZE:]
        # Plain Python is several times faster on lists than on arrays.
        self._drift, self._basis = rules.drift.tolist(), rules.cast.basis.tolist()
        drives = rules.drive.tolist()
        self._drives = [drives[kind] for kind in rules.cast.kind]

    def view(self, tick: int, belief: Belief) -> Json:
        sensed, ticks = belief.sensed.tolist(), belief.ticks.tolist()
        means = [0.0] * (len(self._basis) * len(self._drift))
        survey(sensed, ticks, belief.team.tolist(), self._basis, self.rules.moving, self.rules.cast.dt, tick, means)
        return {"evader": sensed[-1], "evader_age": tick - ticks[-1], "means": means}

    def body(self, seat: int) -> list[float]:
        body: list[float] = self.bodies[seat].tolist()
        return body

    def step(self, tick: int, actions: Floats, presence: Floats, reported: Sequence[list[float] | None]) -> None:
        before: Matrix = self.bodies.tolist()
        after, verdict = [], self.verdict.tolist()
        for seat, body in enumerate(reported):
            if body is None:
                body = [0.0] * len(self._drift)
                integrate(self._drift, self._drives[seat], before[seat], actions[seat].tolist(), body)
            after.append(body)
        cast = self.rules.cast
        judge(before, after, presence.tolist(), cast.position, self.rules.radius, cast.dt, tick, verdict)
        self.bodies[:], self.verdict[:] = after, verdict

    def outcome(self, tick: int) -> str | None:
        if self.verdict[CAPTOR] >= 0:
            return "captured"
        if self.verdict[DIVERGED]:
            return "diverged"
        return "escaped" if tick >= self.rules.ticks else None
