"""What a finished pursuit cost."""

from typing import NamedTuple

import numpy as np

from nashwire_games.interface import Floats
from nashwire_games.pursuit.model import Cast, hold

_BLOCK = 128  # ticks at a time, which bounds the memory that a large team needs


class Incurred(NamedTuple):
    """Integrals over a run."""

    cost: float  # 1/2 (mean_i(d_i'Q_i d_i + u_i'R_i u_i) - u_e'R_e u_e)
    effort: float  # mean_i(u_i'u_i)


def incurred(A: Floats, cast: Cast, bodies: Floats, controls: Floats) -> Incurred:
    """Integrate by Simpson's rule, for bodies (ticks + 1, agents, n) and held controls (ticks, agents, m)."""
    drift, integral = hold(A, cast.dt / 2)
    drive, Q, R = (integral @ cast.B)[cast.kind], cast.Q[cast.kind[:-1]], cast.R[cast.kind]
    N = len(Q)

    def offset_cost(x: Floats) -> Floats:
        d = x[:-1] - x[-1]
        cost: Floats = (d @ Q * d).sum(axis=(0, 2))
        return cost

    cost = effort = 0.0
    for first in range(0, len(controls), _BLOCK):
        x, u = bodies[first : first + _BLOCK + 1].swapaxes(0, 1), controls[first : first + _BLOCK].swapaxes(0, 1)
        ends, middles = offset_cost(x), offset_cost(x[:, :-1] @ drift.T + u @ drive.mT)
        energy = (u @ R * u).sum(axis=(1, 2))
        cost += ((ends[:-1] + 4 * middles + ends[1:]).sum() / 6 + energy[:-1].sum()) / N - energy[-1]
        effort += np.square(u[:-1]).sum() / N
    return Incurred(float(0.5 * cost * cast.dt), float(effort * cast.dt))
