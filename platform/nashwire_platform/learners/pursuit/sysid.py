"""Certainty equivalence: estimate A by integral regression, and solve the game for it.

Over an unbroken stretch of one agent's reports, with controls held over each tick,

    C x(t) = A integral(x) + integral(B u) + constant,     C = (A dt/2) coth(A dt/2),

holds exactly when integral(x) is taken by the trapezoid rule. The longer the stretch, the better it averages sensor
noise out. Process noise and any misfit build up along it instead, so the replay memory's short windows are the judge.
Like those, it works in the game's own units, and keeps only a triangular factor of the data.
"""

import numpy as np

from nashwire_games.interface import Arrays, Floats, Ints, Mask
from nashwire_games.learner import Experience, Lesson
from nashwire_games.pursuit.lq.game import LinearGame
from nashwire_games.pursuit.lq.nash import Solution, best_play
from nashwire_games.pursuit.lq.parameters import LQParameters, discretize_zoh
from nashwire_games.pursuit.lq.reduced import Riccati
from nashwire_platform.learners.pursuit.off_policy import OffPolicyLearner
from nashwire_platform.learners.pursuit.replay import Samples


class SystemIdentification(OffPolicyLearner):
    def __init__(self, game: LinearGame, given: Arrays | None) -> None:
        super().__init__(game, given)
        self.memory.update(_no_stretches(self.lq))

    def learn(self, lesson: Lesson, experience: Experience) -> bool:
        if lesson.done:
            self.memory.update(_no_stretches(self.lq))
        else:
            _extend_stretches(self.memory, self.lq, experience, self.loop.estimates.drift)
        return super().learn(lesson, experience)

    def forget_from(self, tick: int) -> None:
        self.memory.update(_no_stretches(self.lq))
        super().forget_from(tick)

    def fit(self, samples: Samples) -> Arrays:
        A = _regression(self.memory["factor"], self.lq.dt * self.lq.rate, samples)
        if not (np.square(samples.z @ (A - samples.slope).T) / samples.noise).sum() < 3 * A.size:
            A = samples.slope
            self.memory.update(_no_stretches(self.lq))
        return {"A": A}

    def play(self, estimate: Arrays, lq: LQParameters, team: Mask) -> Solution:
        A = estimate["A"] * lq.rate * lq.units[:, None] / lq.units
        return best_play(Riccati(A, lq), lq, team, communication=self.communication)


def _no_stretches(lq: LQParameters) -> Arrays:
    seats, n = len(lq.kind), lq.B.shape[1]
    return {
        "factor": np.zeros((0, 3 * n)),  # of the rows [integral(x), x, integral(B u)], less their stretch's mean
        # Where each agent's stretch stands: its last tick and row, and the count and sum of its rows.
        "tick": np.full(seats, -2),
        "row": np.zeros((seats, 3 * n)),
        "count": np.zeros(seats),
        "sum": np.zeros((seats, 3 * n)),
    }


def _extend_stretches(memory: Arrays, lq: LQParameters, experience: Experience, drift: Floats) -> None:
    order = np.lexsort((experience.ticks, experience.seats))
    order = order[experience.ticks[order] > memory["tick"][experience.seats[order]]]
    if not len(order):
        return
    seats, ticks = experience.seats[order], experience.ticks[order]
    x, u = experience.sensed[order] / lq.units, experience.actions[order]
    n = x.shape[1]
    first = np.append(True, seats[1:] != seats[:-1])
    begins = first | (ticks != np.append(-2, ticks[:-1] + 1))
    carried = first & (ticks == memory["tick"][seats] + 1)

    steps = np.zeros((len(x), 3 * n))
    steps[1:, :n] = x[:-1]
    steps[carried, :n] = memory["row"][seats[carried], n : 2 * n]
    steps[:, :n] = 0.5 * lq.dt * lq.rate * (steps[:, :n] + x)
    steps[:, 2 * n :] = lq.dt * (np.einsum("kab,kb->ka", lq.B[lq.kind[seats]], u) + drift[seats]) / lq.units
    steps[carried] += memory["row"][seats[carried]]
    start = np.maximum.accumulate(np.where(begins, np.arange(len(x)), 0))
    rows = _running(steps, start)
    rows[:, n : 2 * n] = x

    count = np.arange(len(x)) - start + 1 + np.where(carried, memory["count"][seats], 0.0)[start]
    total = _running(rows, start) + np.where(carried[:, None], memory["sum"][seats], 0.0)[start]
    # Welford's update: the products of these rows add up to the scatter of each stretch about its own mean.
    deviations = (rows - total / count[:, None]) * np.sqrt(count / np.maximum(count - 1, 1))[:, None]
    memory["factor"] = np.asarray(np.linalg.qr(np.concatenate([memory["factor"], deviations]), mode="r"))
    last: Mask = np.append(first[1:], True)
    for name, values in ("tick", ticks), ("row", rows), ("count", count), ("sum", total):
        memory[name][seats[last]] = values[last]


def _regression(factor: Floats, dt: float, samples: Samples) -> Floats:
    """The stretches' least-squares A. C depends only weakly on A, so a few substitutions settle it."""
    (S, X, U), A = np.hsplit(factor, 3), samples.slope
    size = np.abs(A).max() * dt
    for _ in range(0 if size > 3 or not (samples.complete and len(factor)) else 1 if size < 0.05 else 8):
        if not np.abs(A).max() * dt <= 3:  # the stretches fit no A, and the substitutions run away
            return samples.slope
        C = dt * np.linalg.inv(discretize_zoh(A, dt)[1]) + 0.5 * dt * A
        A = A + np.linalg.lstsq(S, X @ C.T - U - S @ A.T, rcond=1e-11)[0].T
    return A


def _running(values: Floats, start: Ints) -> Floats:
    """Sums down the rows that begin anew at each stretch."""
    sums = np.cumsum(values, axis=0)
    running: Floats = sums - (sums - values)[start]
    return running
