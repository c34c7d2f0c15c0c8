"""The pursuit game written out densely with SciPy, sharing no code with nashwire."""

import numpy as np
from scipy import linalg


def weight(value, size):
    value = np.array(value, dtype=float)
    return value if value.ndim == 2 else np.diag(np.broadcast_to(value, size))


class Stacked:
    def __init__(self, scenario):
        A, pursuers, evader = np.array(scenario["dynamics"]["A"]), scenario["pursuers"], scenario["evader"]
        N = len(pursuers)
        Bs = [np.array(agent.get("B", scenario["dynamics"].get("B"))) for agent in [*pursuers, evader]]
        Rs = [weight(agent["R"], B.shape[1]) for agent, B in zip([*pursuers, evader], Bs, strict=True)]
        self.A = np.kron(np.eye(N), A)
        self.B = np.hstack([linalg.block_diag(*Bs[:-1]), -np.tile(Bs[-1], (N, 1))])
        self.Q = linalg.block_diag(*(weight(p.get("Q", scenario.get("Q")), len(A)) for p in pursuers)) / N
        self.R = linalg.block_diag(*(R / N for R in Rs[:-1]), -Rs[-1])
        self.start = np.concatenate([np.subtract(p["state"], evader["state"]) for p in pursuers])
        self.P = linalg.solve_continuous_are(self.A, self.B, self.Q, self.R)
        self._splits = np.cumsum([len(R) for R in Rs[:-1]])

    def value(self, d=None):
        d = self.start if d is None else d
        return d @ self.P @ d / 2

    def gains(self):
        """Each agent's K in u = -K d."""
        return np.split(np.linalg.solve(self.R, self.B.T @ self.P), self._splits)

    def cost(self, gains):
        """Of playing these gains for ever."""
        K = np.vstack(gains)
        loop = self.A - self.B @ K
        assert linalg.eigvals(loop).real.max() < 0
        return self.start @ linalg.solve_continuous_lyapunov(loop.T, -(self.Q + K.T @ self.R @ K)) @ self.start / 2


def random_game(seed):
    """A game in which no two agents are alike, and each pursuer can do all that the evader can, and more."""
    rng = np.random.default_rng(seed)
    n = int(rng.integers(1, 7))
    common = rng.normal(size=(n, 1))

    def definite(size):
        root = rng.normal(size=(size, size)) * 0.3
        return root @ root.T + 0.3 * np.eye(size)

    pursuers = []
    for _ in range(rng.integers(1, 5)):
        B = np.hstack([common, rng.normal(size=(n, rng.integers(1, 3)))])
        state, Q, R = rng.uniform(-5, 5, n), definite(n), definite(B.shape[1])
        pursuers.append({"state": state.tolist(), "B": B.tolist(), "Q": Q.tolist(), "R": R.tolist()})
    return {
        "game": "pursuit",
        "duration": 3.0,
        "capture_radius": 0.0,
        "dynamics": {"A": (0.4 * rng.normal(size=(n, n))).tolist(), "position": max(1, n // 2)},
        "pursuers": pursuers,
        "evader": {"state": rng.uniform(-5, 5, n).tolist(), "B": common.tolist(), "R": 20.0},
    }
