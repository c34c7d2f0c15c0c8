"""The true state of a pursuit game, tick by tick."""

from collections.abc import Sequence

import numpy as np

from nashwire_games.interface import Belief, Floats, World
from nashwire_games.pursuit.rules import Rules
from nashwire_games.pursuit.tick import CAPTOR, DIVERGED, VERDICT_SIZE, Matrix, foresee, judge, move, phase_at, survey
from nashwire_schemas.messages import Json


class PursuitWorld(World):
    """`state` is each agent's body, then the referee's verdict."""

    def __init__(self, rules: Rules, starts: Floats) -> None:
        self.rules = rules
        offsets = (starts[:-1] - starts[-1])[:, : rules.cast.position]
        self.state = np.append(starts, [-1.0, 0.0, np.linalg.norm(offsets, axis=1).min(), 0.0])
        self.bodies = self.state[:-VERDICT_SIZE].reshape(starts.shape)
        self.verdict = self.state[-VERDICT_SIZE:]
        # Plain Python is several times faster on lists than on arrays.
        self._basis, self._kinds, self._firsts = (
            rules.cast.basis.tolist(),
            rules.cast.kind.tolist(),
            rules.firsts.tolist(),
        )
        self._drifts: Matrix = rules.drift.tolist()
        self._drives: Matrix = rules.drive.tolist()
        self._limits: Matrix = rules.limits.tolist()
        self._ground = rules.bounds.tolist(), rules.cast.position, rules.shake, rules.seed

    def view(self, tick: int, belief: Belief) -> Json:
        sensed, ticks, team = belief.sensed.tolist(), belief.ticks.tolist(), belief.team.tolist()
        means = [0.0] * (len(self._basis) * len(sensed[0]))
        survey(sensed, ticks, team, self._basis, self.rules.moving, self.rules.cast.dt, tick, means)
        view = {"evader": sensed[-1], "evader_age": tick - ticks[-1], "means": means}
        if self.rules.shows_all:
            view |= {"states": sensed, "ages": [tick - heard for heard in ticks], "team": team}
        return view

    def body(self, seat: int) -> list[float]:
        body: list[float] = self.bodies[seat].tolist()
        return body

    def step(self, tick: int, actions: Floats, presence: Floats, reported: Sequence[list[float] | None]) -> None:
        before: Matrix = self.bodies.tolist()
        after, verdict = [], self.verdict.tolist()
        cast, phase = self.rules.cast, phase_at(self._firsts, tick)
        for seat, body in enumerate(reported):
            if body is None:
                drive, body = self._drives[phase][self._kinds[seat]], [0.0] * len(before[seat])
                u = actions[seat].tolist()
                move(self._drifts[phase], drive, self._limits[seat], self._ground, seat, tick, before[seat], u, body)
            elif seat in self.rules.external:  # it came along its own velocity, not from where the world had put it
                before[seat] = [2 * x - foresee(body, 0, i, self.rules.moving, cast.dt) for i, x in enumerate(body)]
            after.append(body)
        judge(before, after, presence.tolist(), cast.position, self.rules.radius, cast.dt, tick, verdict)
        self.bodies[:], self.verdict[:] = after, verdict

    def outcome(self, tick: int) -> str | None:
        if self.verdict[CAPTOR] >= 0:
            return "captured"
        if self.verdict[DIVERGED]:
            return "diverged"
        return "escaped" if tick >= self.rules.ticks else None
