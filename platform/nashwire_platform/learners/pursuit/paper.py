"""The published on-policy integral policy iteration. docs/pursuit.md lists the departures from the paper."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from nashwire_games.interface import Arrays, Floats, Mask
from nashwire_games.learner import Experience, Lesson
from nashwire_games.pursuit.lq.game import LinearGame
from nashwire_games.pursuit.lq.nash import Solution, one_against_one
from nashwire_platform.learners.pursuit.base import PursuitLearner, Rejected
from nashwire_schemas.errors import InputError
from nashwire_schemas.messages import Json

_PUBLISHED_WEIGHTS, _PUBLISHED_RATE = [1.5, 1.2, 1.5, 1.5, 1.5, 1.2], 10**0.25
_MAX_DOUBT = 0.1  # the most by which an error the size of the fit's own residual could move the weights, relative


class Paper(PursuitLearner):
    """V = w'phi(d), where phi is [x x, x vx, y y, y vy, vx vx, vy vy]: three weights for each axis."""

    def __init__(self, game: LinearGame, given: Arrays | None) -> None:
        super().__init__(game, given)
        lq, first_weights = game.lq, game.scenario.learner.first_weights
        p, n = lq.position, lq.B.shape[1]
        if n != 2 * p:
            raise InputError(
                "learner.method: `paper` is for agents that are steered by acceleration, with a state of positions and "
                "then their velocities. Use `adp`"
            )
        pairs = [(axis, other) for axis in range(p) for other in (axis, p + axis)] + [(v, v) for v in range(p, n)]
        self._left, self._right = np.array(pairs).T
        self._units = lq.units[self._left] * lq.units[self._right]
        published = np.array(_PUBLISHED_WEIGHTS if p == 2 else [1.5, 1.2] * p + [1.5] * p)
        slowness = _PUBLISHED_RATE / lq.rate  # the published weights are carried over to the scales of this game
        weights = first_weights or lq.cost_unit * published * slowness ** (1 + (self._left >= p) + (self._right >= p))
        if len(weights) != 3 * p:
            raise InputError(f"learner.first_weights has {len(weights)} entries. Give {3 * p}, three for each axis")
        self._first = np.tile(weights, (len(lq.kind) - 1, 1)).astype(np.float64)
        if not self._definite(self._first).all():
            raise InputError("learner.first_weights do not make a positive value. Lower the cross terms")

    def first_policy(self) -> Arrays:
        return self._greedy(self._first, self.everyone).policy

    def first_value(self) -> Floats:
        return self._greedy(self.memory.get("weights", self._first), self.everyone).together()

    def learn(self, lesson: Lesson, experience: Experience) -> bool:
        """Equation 41: regress each tick's cost on phi(t) - phi(t + dt), over this interval alone."""
        team = lesson.team
        if lesson.done:  # the interval was cut short
            return False
        if not (team[-1] and team[:-1].any() and len(experience.ticks)):
            raise Rejected("no reports of both sides came in this interval")
        change, cost = self._samples(experience)
        weights, members = self.memory.get("weights", self._first).copy(), np.flatnonzero(team[:-1])
        groups, objections = [members] if self.communication else members[:, None], []
        for group in groups:
            try:
                fitted = self._fit(change[:, group].mean(axis=1), cost[:, group].mean(axis=1), weights[group[0]])
                weights[slice(None) if self.communication else group] = fitted
            except Rejected as objection:
                objections.append(objection)
        if len(objections) == len(groups):
            raise objections[0]
        self.memory["weights"] = weights
        return True

    def _fit(self, change: Floats, cost: Floats, before: Floats) -> Floats:
        """The weights that solve change w = cost, unless the interval's own data show them to be unsound."""
        lq, rows, targets = self.lq, change[np.isfinite(cost)] / self._units, cost[np.isfinite(cost)]
        if len(rows) <= len(self._units):
            raise Rejected("this interval has no more samples than there are weights")
        fitted, _, rank, sizes = np.linalg.lstsq(rows, targets)
        w = fitted / self._units
        if rank < len(w) or not self._definite(w[None])[0]:
            raise Rejected("this interval's samples give no positive definite value")
        size = min(np.linalg.norm(fitted), np.linalg.norm(before * self._units))
        doubt = np.linalg.norm(rows @ fitted - targets) / (sizes[-1] * size)
        if not doubt < _MAX_DOUBT:
            raise Rejected(f"the Bellman error leaves the weights uncertain by {doubt:.0%}")
        if lq.dt * np.abs(np.linalg.eigvals(lq.S[:-1] @ self._matrices(w[None]))).max() > 1:
            raise Rejected("its gains would overshoot within one tick")
        return w

    def solve(self, team: Mask) -> Solution | None:
        if "weights" not in self.memory:
            return None
        return self._greedy(self.memory["weights"], team)

    def metrics(self) -> dict[str, Json]:
        return {"weights": self.memory["weights"].mean(axis=0).tolist()}

    def carry(self) -> Arrays:
        return {"weights": self.memory["weights"]} if "weights" in self.memory else {}

    def recall(self, carried: Arrays) -> None:
        if "weights" in carried and carried["weights"].shape == self._first.shape:
            self.memory["weights"] = carried["weights"]

    def pool(self, others: Sequence[Self]) -> None:
        if learned := [other.memory["weights"] for other in others if "weights" in other.memory]:
            self.memory["weights"] = np.median(learned, axis=0)

    def _greedy(self, weights: Floats, team: Mask) -> Solution:
        lq, P = self.lq, self._matrices(weights)
        gradients = np.stack([lq.B[lq.kind[:-1]].mT @ P, lq.B[-1].T @ P], axis=1)
        return one_against_one(lq, P, gradients, team[:-1])

    def _samples(self, experience: Experience) -> tuple[Floats, Floats]:
        """phi(t) - phi(t + dt) and the cost between, by tick and pursuer; NaN where a report is missing."""
        lq, rows = self.lq, experience.ticks - experience.ticks.min()
        x = np.full((rows.max() + 1, len(lq.kind), lq.B.shape[1]), np.nan)
        u = np.full((*x.shape[:2], lq.B.shape[2]), np.nan)
        x[rows, experience.seats], u[rows, experience.seats] = experience.sensed, experience.actions
        d = x[:, :-1] - x[:, -1:]
        phi = d[..., self._left] * d[..., self._right]
        offset = np.einsum("tia,iab,tib->ti", d, lq.Q[lq.kind[:-1]], d)
        energy = np.einsum("tia,iab,tib->ti", u[1:], lq.R[lq.kind], u[1:])
        return phi[:-1] - phi[1:], lq.dt * (0.5 * (offset[:-1] + offset[1:]) + energy[:, :-1] - energy[:, -1:])

    def _matrices(self, weights: Floats) -> Floats:
        """The P with d'P d = w'phi(d), for each row of weights."""
        half = np.zeros((len(weights), *self.lq.Q.shape[1:]))
        half[:, self._left, self._right] = 0.5 * weights
        return half + half.mT

    def _definite(self, weights: Floats) -> Mask:
        return np.linalg.eigvalsh(self._matrices(weights * self._units))[:, 0] > 0
