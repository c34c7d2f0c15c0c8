"""Fits the A that linear agents share together with their gains, lags and drifts.

Over a short time a force from A looks like a drift or another gain. What tells them apart is that A acts on all agents
alike. So all are put in one regression, and each parameter that it does not need is left out, as in `selection`.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nashwire_games.interface import Floats, Ints, Mask
from nashwire_games.pursuit.estimation.evidence import Evidence
from nashwire_games.pursuit.estimation.model import Hypothesis, Model
from nashwire_games.pursuit.estimation.selection import PRICE
from nashwire_games.pursuit.estimation.stretch import Stretch, least_squares, span_of

_PER_ENTRY = 4.0  # the variances that each entry of a fitted A costs, beyond one PRICE for all


class _Agent(NamedTuple):
    """One agent's rows, each (n, ticks, columns). Its gain and drift count as departures from `base`."""

    stretch: Stretch
    base: Hypothesis
    left: Floats
    own: Floats  # as `Stretch.terms` has them, with the gain and every entry of the drift free
    states: Floats


class _Choice(NamedTuple):
    cost: float
    values: Floats


def fitted_together(evidence: Evidence, model: Model, seats: Ints) -> Model:
    """The simplest model for these linear agents that keeps their delays, and whether each has a lag."""
    dynamics, agents = evidence.dynamics, [_rows(evidence, model, seat) for seat in seats.tolist()]
    edges, n = np.cumsum([0, *(agent.own.shape[2] for agent in agents)]), len(model.A)
    padding = [((0, 0), (0, 0), (first, edges[-1] - stop)) for first, stop in pairwise(edges)]
    system = np.concatenate(
        [np.dstack([np.pad(agent.own, pad), agent.left]) for agent, pad in zip(agents, padding, strict=True)], axis=1
    )
    basis = span_of(np.concatenate([agent.states for agent in agents], axis=1))
    basis[: dynamics.velocities] = 0.0
    # What may be left out: a gain, a whole drift, and each of its entries.
    groups = [
        first + part for first in edges[:-1] for part in (np.arange(1), 1 + np.arange(n), *1 + np.arange(n)[:, None])
    ]
    samples = int(np.count_nonzero(system[..., -1]))
    plain, free = (_simplest(rows, groups, samples) for rows in (system, system - basis @ (basis.mT @ system)))
    is_plain = plain.cost <= free.cost + PRICE + _PER_ENTRY * n * (n - dynamics.velocities)
    each = np.split((plain if is_plain else free).values, edges[1:-1])
    for seat, (stretch, base, *_), values in zip(seats.tolist(), agents, each, strict=True):
        values[: 1 + n] += np.append(base.gain, base.drift)
        model = model.assuming(seat, stretch.completed(_all_free(base), values, slope=bool(base.lag)))
    model = model._replace(A=dynamics.kinematics)
    return model if is_plain else evidence.with_fitted_A(model, seats)


def _all_free(loop: Hypothesis) -> Hypothesis:
    return loop._replace(gain=np.nan, drift=np.full(len(loop.drift), np.nan))


def _rows(evidence: Evidence, model: Model, seat: int) -> _Agent:
    present, former, stretch = (
        model.loop_of(seat),
        model.former_loop_of(seat),
        evidence.stretch(model, seat, for_A=True),
    )
    base = present._replace(gain=1.0 if present.gain == 1 else former.gain, drift=former.drift * (present.drift != 0))
    forces = model.dt * stretch.ticks.states @ (model.A - evidence.dynamics.kinematics).T
    left, own = stretch.terms(base, slope=False)[0] + forces, stretch.terms(_all_free(base), slope=bool(base.lag))[1]
    parts = left[None], own, stretch.ticks.states.T[..., None]
    return _Agent(stretch, base, *(stretch.smoothed(part).T for part in parts))


def _simplest(system: Floats, groups: list[Ints], samples: int) -> _Choice:
    """Regress the last column on the others, and leave out groups of those while one is not worth its price."""
    rows = np.asarray(np.linalg.qr(system.reshape(-1, system.shape[2]), mode="r"))
    columns, target = rows[:, :-1] / np.maximum(np.linalg.norm(rows[:, :-1], axis=0), 1e-300), rows[:, -1]
    kept: Mask = columns.any(axis=0)
    variance = 0.0
    while True:
        unit = columns * kept
        inverse = np.linalg.inv(unit.T @ unit + np.diag(1e-13 + ~kept))
        values = inverse @ (unit.T @ target)
        squares = float(np.square(target - unit @ values).sum())
        variance = variance or max(1.0, squares / max(samples, 1))
        present = [group[kept[group]] for group in groups if kept[group].any()]
        rises = [values[g] @ np.linalg.solve(inverse[np.ix_(g, g)], values[g]) / variance for g in present]
        savings = [PRICE * (1 + 0.2 * (len(group) - 1)) - rise for group, rise in zip(present, rises, strict=True)]
        if not present or max(savings) <= 0:
            break
        kept[present[int(np.argmax(savings))]] = False
    exact = np.zeros(len(kept))
    exact[kept] = least_squares(rows[:, :-1][:, kept], target)
    return _Choice(squares + PRICE * len(np.unique(np.concatenate([np.zeros(0), *present]))), exact)
