"""Estimate A from what agents report, by integral regression.

Over an unbroken stretch of one agent's reports, with controls held over each tick,

    C x(t) = A integral(x) + integral(B u) + constant,     C = (A dt/2) coth(A dt/2),

holds exactly when integral(x) is taken by the trapezoid rule. Integrals average sensor noise out, each stretch has
its own constant, and the controls are those really applied. Only triangular factors of the data are kept.
"""

from typing import NamedTuple

import numpy as np

from nashwire_games.interface import Arrays, Experience, Floats, Ints, Mask
from nashwire_games.pursuit.model import Cast, hold

# New data contradict old when they add this many times the residual that their own noise explains.
_SURPRISE = 3.0


class Estimate(NamedTuple):
    """A motion that the data never showed is taken to die away, at a rate of 1/s."""

    A: Floats
    squares: float  # the sum of squared residuals
    rank: int
    weakest: float  # the least singular value that was used


def blank_memory(cast: Cast) -> Arrays:
    """The identifier's state before any report."""
    seats, n = len(cast.kind), cast.B.shape[1]
    return {
        # Factors of the rows [integral(x), x, integral(B u)]: over whole stretches, and cut at every update.
        "long": np.zeros((0, 3 * n)),
        "short": np.zeros((0, 3 * n)),
        "rows": np.zeros((), dtype=np.int64),
        # Where each agent's stretch stands: its last tick and row, and the count and sum of its rows.
        "tick": np.full(seats, -2),
        "row": np.zeros((seats, 3 * n)),
        "count": np.zeros(seats),
        "sum": np.zeros((seats, 3 * n)),
    }


def absorb(memory: Arrays, cast: Cast, experience: Experience) -> None:
    """Add reports to the memory. Old data are dropped when the new contradict them, as after a change of A."""
    order = np.lexsort((experience.ticks, experience.seats))
    order = order[experience.ticks[order] > memory["tick"][experience.seats[order]]]
    if not len(order):
        return
    seats, ticks = experience.seats[order], experience.ticks[order]
    x, u = experience.sensed[order], experience.actions[order]
    n = x.shape[1]
    first = np.append(True, seats[1:] != seats[:-1])
    begins = first | (ticks != np.append(-2, ticks[:-1] + 1))
    carried = first & (ticks == memory["tick"][seats] + 1)

    steps = np.zeros((len(x), 3 * n))
    steps[1:, :n] = x[:-1]
    steps[carried, :n] = memory["row"][seats[carried], n : 2 * n]
    steps[:, :n] = 0.5 * cast.dt * (steps[:, :n] + x)
    steps[:, 2 * n :] = cast.dt * np.einsum("kab,kb->ka", cast.B[cast.kind[seats]], u)
    steps[carried] += memory["row"][seats[carried]]
    start = np.maximum.accumulate(np.where(begins, np.arange(len(x)), 0))
    rows = _running(steps, start)
    rows[:, n : 2 * n] = x

    count, total = (np.arange(len(x)) - start + 1).astype(np.float64), _running(rows, start)
    window = _factor(_deviations(rows, count, total))
    count += np.where(carried, memory["count"][seats], 0.0)[start]
    total += np.where(carried[:, None], memory["sum"][seats], 0.0)[start]
    long, short = _factor(memory["long"], _deviations(rows, count, total)), _factor(memory["short"], window)

    fresh = int(np.count_nonzero(~begins))
    if memory["rows"] and fresh >= 4 * n:
        floor = 1e-20 * float(np.square(long).sum())
        allowed = _SURPRISE * fit(window, cast.dt).squares * fresh / (fresh - n) + floor
        if fit(long, cast.dt).squares - fit(memory["long"], cast.dt).squares > allowed:
            # Process noise builds up along a stretch, so short ones may still agree where long ones do not.
            if fit(short, cast.dt).squares - fit(memory["short"], cast.dt).squares > allowed:
                short, memory["rows"] = window, np.zeros((), dtype=np.int64)
            long, count, total = short, np.ones(len(x)), rows
    last: Mask = np.append(first[1:], True)
    for name, values in ("tick", ticks), ("row", rows), ("count", count), ("sum", total):
        memory[name][seats[last]] = values[last]
    memory.update(long=long, short=short, rows=np.asarray(memory["rows"] + np.count_nonzero(~begins | carried)))


def fit(factor: Floats, dt: float) -> Estimate:
    """The least-squares A. C depends only weakly on A, so a few substitutions settle it."""
    n = factor.shape[1] // 3
    S, X, U = factor[:, :n], factor[:, n : 2 * n], factor[:, 2 * n :]
    left, sizes, right = np.linalg.svd(S, full_matrices=False)
    used = sizes > 1e-11 * sizes[0]
    inverse, identity = right[used].T / sizes[used] @ left[:, used].T, np.eye(n)
    C, A = identity, np.zeros((n, n))
    for _ in range(30):
        target = X @ C.T - U
        A, before = (inverse @ (target + S)).T - identity, A
        size = np.abs(A).max()
        if np.abs(A - before).max() * dt * dt <= 1e-13 or size * dt > 1e3:
            break
        integral = hold(A, dt)[1]
        if not np.abs(integral).max() < 1e6 * dt:
            break
        C = dt * np.linalg.inv(integral) + 0.5 * dt * A
    squares = float(np.square(target - S @ A.T).sum())
    return Estimate(A, squares, int(used.sum()), float(sizes[used].min(initial=np.inf)))


def _running(values: Floats, start: Ints) -> Floats:
    """Sums down the rows that begin anew at each stretch."""
    sums = np.cumsum(values, axis=0)
    running: Floats = sums - (sums - values)[start]
    return running


def _deviations(rows: Floats, count: Floats, total: Floats) -> Floats:
    """Rows whose products add up to the scatter of each stretch about its own mean (Welford's update)."""
    deviations: Floats = (rows - total / count[:, None]) * np.sqrt(count / np.maximum(count - 1, 1))[:, None]
    return deviations


def _factor(*blocks: Floats) -> Floats:
    """The triangular factor of all these rows."""
    return np.asarray(np.linalg.qr(np.concatenate(blocks), mode="r"))
