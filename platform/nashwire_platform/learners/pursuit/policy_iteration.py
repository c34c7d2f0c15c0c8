"""Policy iteration on a critic: the `Solver` that knows no A.

Under the value z'P z, the greedy policy K takes the saddle point of the Q-function over the controls: the pursuers'
minimum and the evader's maximum. Evaluating K means solving the Bellman equation

    H_zz(P) - K'H_uz(P) - H_uz(P)'K + Q + K'R K = 0,

which is linear in P. R is negative for the evader. A policy that is not stable has no value, so it is evaluated with a
discount instead, bootstrapping from the last P. That is a step of value iteration, and so no stable first policy is
needed. The discount shrinks to nothing as the policy improves.
"""

from functools import cache
from zlib import crc32

import numpy as np

from nashwire_games.interface import Arrays, Floats, Ints
from nashwire_games.pursuit.lq.parameters import LQParameters
from nashwire_games.pursuit.lq.reduced import Games, block_diagonal
from nashwire_games.pursuit.lq.riccati import NoSolution
from nashwire_platform.learners.pursuit.critic import Critic

_TOLERANCE = 1e-10  # of the Bellman equation, relative to its terms
_ROUNDS = 80
_DIRECT = 24  # a larger value matrix is evaluated iteratively


def first_value(lq: LQParameters) -> Floats:
    """The value matrix from which policy iteration begins, in the scenario's units."""
    P: Floats = _spring_and_damper(lq) * (lq.cost_unit / lq.rate) / np.outer(lq.units, lq.units)
    return P


def _spring_and_damper(lq: LQParameters) -> Floats:
    """A value matrix with such a policy, in the game's own units."""
    P: Floats = np.eye(len(lq.units)) + (lq.kinematics + lq.kinematics.T) / 2
    return P


class PolicyIteration:
    """`values` keeps each game's last P, from which the next call starts."""

    def __init__(self, critic: Critic, lq: LQParameters, values: Arrays) -> None:
        self._critic, self._lq, self._values = critic, lq, values

    def __call__(self, games: Games) -> tuple[Floats, Floats]:
        lq, (count, r) = self._lq, games.kind.shape
        equation, key = _Bellman(self._critic, lq, games), str(crc32(b"".join(part.tobytes() for part in games)))
        with np.errstate(all="ignore"):
            P = _iterate(equation, self._values[key]) if key in self._values else None
            if P is None:
                apart = _Bellman(self._critic, lq, games.apart())
                P = _iterate(apart, np.broadcast_to(_spring_and_damper(lq), apart.Q.shape))
                if P is not None and games.evader.any():
                    P = _iterate(equation, block_diagonal(P.reshape(count, r, *P.shape[1:])))
        if P is None:
            raise NoSolution("policy iteration finds no stable policy with a positive value")
        self._values[key], units, scale = P, np.tile(lq.units, r), lq.cost_unit
        gradients = equation.terms(P)[1].reshape(count, r + 1, -1, len(units))
        return P * (scale / lq.rate) / np.outer(units, units), gradients * scale / (equation.units[..., None] * units)


class _Bellman:
    """The Bellman equations of a batch of games, in the game's own units. k is r n, and P is (..., count, k, k)."""

    def __init__(self, critic: Critic, lq: LQParameters, games: Games) -> None:
        (count, self.r), self.n = games.kind.shape, len(lq.units)
        kind = np.hstack([games.kind, np.full((count, 1), -1)])
        self._state, self._control, self._pull = critic.state, critic.control[lq.vehicle[kind]], games.pull[:, None]
        self.units = lq.control_units[kind]
        evader = -games.evader[:, None, None, None] * lq.R_inverse[-1]
        R_inverse = np.concatenate([games.R_inverse, evader], axis=1) * lq.cost_unit
        self.R_inverse = block_diagonal(R_inverse / (self.units[..., None] * self.units[..., None, :]))
        self.Q = block_diagonal(lq.Q[games.kind] * (np.outer(lq.units, lq.units) / lq.cost_unit))
        self._on_basis: tuple[Floats, Floats] | None = None  # the `terms` of each weight
        self._inverse: Floats | None = None  # of each pair of groups' own equation

    def terms(self, P: Floats) -> tuple[Floats, Floats]:
        """H_zz, and H_uz, (..., count, (r + 1) m, k)."""
        r, n, batch = self.r, self.n, P.shape[:-2]
        blocks = P.reshape(*batch, r, n, r, n).swapaxes(-3, -2).reshape(*batch, r, r, n * n)
        H_zz = (blocks.reshape(-1, n * n) @ self._state).reshape(*batch, r, r, n, n).swapaxes(-3, -2).reshape(P.shape)
        pulled = (self._pull @ blocks.reshape(*batch, r, -1)).reshape(*batch, 1, r, n * n)
        H_uz = (np.concatenate([blocks, pulled], axis=-3) @ self._control).reshape(*batch, r + 1, r, -1, n)
        return H_zz, H_uz.swapaxes(-3, -2).reshape(*batch, -1, r * n)

    def evaluate(self, K: Floats, discount: Floats, costs: Floats) -> Floats:
        """The values of the policy K under several running costs, both (costs, count, k, k)."""
        k = K.shape[-1]
        if k > _DIRECT:
            return self._evaluate_large(K, float(discount[0]), costs)
        basis, rows, columns = _symmetric_basis(k)
        if self._on_basis is None:
            H_zz, H_uz = self.terms(np.broadcast_to(basis[:, None], (len(basis), *self.Q.shape)))
            self._on_basis = H_zz[..., rows, columns], H_uz
        pushed = K.mT @ self._on_basis[1]
        matrix = (pushed[..., rows, columns] + pushed[..., columns, rows] - self._on_basis[0]).transpose(1, 2, 0)
        matrix = matrix + discount[:, None, None] * np.eye(len(basis))
        weights = np.linalg.solve(matrix, costs[..., rows, columns].transpose(1, 2, 0))
        return (weights.transpose(2, 0, 1) @ basis.reshape(len(basis), -1)).reshape(costs.shape)

    def _evaluate_large(self, K: Floats, discount: float, costs: Floats) -> Floats:
        """By GMRES. Each pair of groups on its own, under the first policy that was evaluated, preconditions it."""
        from scipy.sparse.linalg import LinearOperator, gmres

        r, n, k = self.r, self.n, K.shape[-1]
        if (inverse := self._inverse) is None:
            own = K[0].reshape(r + 1, -1, r, n)[range(r), :, range(r)]
            left = (own.mT[:, None] @ self._control[0, :r].reshape(r, n * n, -1, n)).reshape(r, *[n] * 4)
            pushed = (left[:, None] + left.transpose(0, 2, 1, 4, 3)).reshape(r, r, n * n, n * n)
            inverse = self._inverse = np.linalg.inv(pushed - self._state + 1e-9 * np.eye(n * n))

        def preconditioned(flat: Floats) -> Floats:
            blocks: Floats = flat.reshape(r, n, r, n).swapaxes(1, 2).reshape(r, r, 1, n * n) @ inverse
            return blocks.reshape(r, r, n, n).swapaxes(1, 2).reshape(1, k, k)

        def cost_of(flat: Floats) -> Floats:
            P = preconditioned(flat)
            H_zz, H_uz = self.terms(P)
            return (discount * P - H_zz + K.mT @ H_uz + H_uz.mT @ K).ravel()

        operator, values = LinearOperator((k * k, k * k), cost_of, dtype=np.float64), []
        for cost, accuracy in zip(costs, (1e-4, 0.1 / k), strict=True):
            flat = gmres(operator, cost.ravel(), rtol=accuracy, restart=60, maxiter=3)[0]
            values.append(preconditioned(flat))
        return 0.5 * (np.array(values) + np.array(values).mT)


def _iterate(equation: _Bellman, P: Floats) -> Floats | None:
    """Improve and evaluate in turn, from these values. None if that ends in no stable policy with a positive value."""
    discount, identity = np.zeros(len(P)), np.broadcast_to(np.eye(P.shape[1]), P.shape)
    for _ in range(_ROUNDS):
        H_zz, H_uz = equation.terms(P)
        K = equation.R_inverse @ H_uz
        cost = equation.Q - H_uz.mT @ K
        error = 0.5 * (H_zz + H_zz.mT) + cost
        size = np.abs(equation.Q).max(axis=(1, 2)) + np.abs(H_zz).max(axis=(1, 2))
        if not np.isfinite(size).all():
            break
        if (np.abs(error).max(axis=(1, 2)) <= _TOLERANCE * size).all() and not discount.any():
            spectrum = np.linalg.eigvalsh(P)
            return P if (spectrum[:, 0] >= -1e-2 * spectrum[:, -1]).all() else None
        # A policy is stable exactly if a positive cost has a positive value under it.
        try:
            step, trial = equation.evaluate(K, discount, np.array([error, identity]))
            stable = np.linalg.eigvalsh(trial)[:, 0] > 0
        except np.linalg.LinAlgError:
            step, stable = P, np.zeros(len(P), dtype=bool)
        P = np.where(stable[:, None, None], P + step, P)
        discount = np.where(stable, np.where(discount > 0.02, discount / 8, 0.0), np.maximum(3 * discount, 0.5))
    return None


@cache
def _symmetric_basis(k: int) -> tuple[Floats, Ints, Ints]:
    """A symmetric k x k matrix for each weight of a quadratic form, and the row and column of that weight."""
    rows, columns = np.triu_indices(k)
    basis = np.zeros((len(rows), k, k))
    basis[range(len(rows)), rows, columns] = basis[range(len(rows)), columns, rows] = 1.0
    return basis, rows.astype(np.int64), columns.astype(np.int64)
