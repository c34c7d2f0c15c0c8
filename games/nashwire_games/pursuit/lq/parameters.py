"""The matrices of a linear-quadratic pursuit game, and the scales that follow from them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import expm

from nashwire_games.interface import Floats, Ints


@dataclass(frozen=True)
class LQParameters:
    """All that a learner may know of the game: everything but A and the starts.

    Alike pursuers are of one kind, and the evader is the last kind. Controls are padded to a common length m.
    """

    B: Floats  # (kinds, n, m)
    Q: Floats  # (kinds, n, n)
    R: Floats  # (kinds, m, m)
    kind: Ints  # (N + 1,): each seat's kind
    basis: Floats  # (groups, N): the weights of the means that a frame carries
    position: int
    moving: int  # `position` if the next entries of a state are its velocity, and otherwise 0
    dt: float

    @cached_property
    def R_inverse(self) -> Floats:
        """(kinds, m, m)."""
        return np.linalg.inv(self.R).astype(np.float64)

    @cached_property
    def S(self) -> Floats:
        """B R^-1 B' of each kind, (kinds, n, n)."""
        return self.B @ self.R_inverse @ self.B.mT

    @cached_property
    def blended(self) -> bool:
        """Whether the means of a frame blend many kinds, which then differ only in a scalar R."""
        return not np.array_equal(self.basis, self.basis**2)

    @cached_property
    def kinematics(self) -> Floats:
        """The A of motion at constant velocity."""
        n = self.B.shape[1]
        return np.eye(n, k=self.moving) * (np.arange(n) < self.moving)[:, None]

    @cached_property
    def rate(self) -> float:
        """The closed-loop bandwidth that Q and R imply, in 1/s: (q / r)^(1/4) for a double integrator.

        It is the game's own scale of time. Where no control acts on a weighed entry or its rate, the tick stands in.
        """
        kinds, A = self.kind[:-1], self.kinematics
        Q, S = self.Q[kinds].mean(axis=0), self.S[kinds].mean(axis=0)
        direct, through_velocity = (np.abs(np.linalg.eigvals(Q @ M)).max() for M in (S, A @ S @ A.T))
        return float(max(direct**0.5, through_velocity**0.25)) or 0.02 / self.dt

    @cached_property
    def pace(self) -> int:
        """The ticks in 1 / (sqrt(2) rate), the time in which a double integrator's regulator damps a velocity."""
        return max(1, round(min(0.5**0.5 / (self.rate * self.dt), 1e9)))

    @cached_property
    def units(self) -> Floats:
        """The size of each entry of a state that goes with a position of 1, (n,)."""
        return np.where(np.arange(self.B.shape[1]) < self.position, 1.0, self.rate if self.moving else 1.0)

    @cached_property
    def vehicle(self) -> Ints:
        """A number for each kind. Pursuers with one B share theirs, and the evader has the last."""
        known: dict[bytes, int] = {}
        return np.array([*(known.setdefault(B.tobytes(), len(known)) for B in self.B[:-1]), len(known)])

    @cached_property
    def cost_unit(self) -> float:
        """What an offset of `units` costs in a second, at most."""
        return float((self.Q * np.outer(self.units, self.units)).max()) or 1.0

    @cached_property
    def control_units(self) -> Floats:
        """The size of each control that costs as much, (kinds, m). All kinds of one vehicle have the same."""
        first = np.unique(self.vehicle, return_index=True)[1]
        units: Floats = np.sqrt(self.cost_unit / np.diagonal(self.R[first], axis1=1, axis2=2))[self.vehicle]
        return units


def discretize_zoh(A: Floats, dt: float) -> tuple[Floats, Floats]:
    """exp(A dt) and its integral G over a tick, both (n, n): with u held, x becomes exp(A dt) x + G B u.

    Both are blocks of the exponential of [[A, I], [0, 0]] dt.
    """
    n = len(A)
    block = np.zeros((2 * n, 2 * n))
    block[:n, :n], block[:n, n:] = A * dt, np.eye(n) * dt
    with np.errstate(all="ignore"):
        exponential = expm(block)
    return exponential[:n, :n].copy(), exponential[:n, n:].copy()
