"""The exact solution of a pursuit scenario, for use from Python."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from nashwire.blas import one_thread
from nashwire.loading import Source, load_game
from nashwire_games.interface import Floats
from nashwire_games.pursuit.game import PursuitGame
from nashwire_schemas.errors import InputError


@dataclass(frozen=True)
class Nash:
    """What `solve` gives.

    With d the pursuers' offsets from the evader, (N, n), agent i plays `-own[i] d[i] - shared[i] vec(weights d)`.
    """

    value: float  # the cost of Nash play from the scenario's start
    own: Floats  # (N + 1, m, n): each agent's gain on its own offset. The evader's is last, and zero
    shared: Floats  # (N + 1, m, groups n): its gain on the mean offsets
    weights: Floats  # (groups, N): each pursuer's weight in each of those means

    def gains(self) -> Floats:
        """The whole K of u = -K vec(d), as (N + 1, m, N n)."""
        seats, m, n = self.own.shape
        K: Floats = np.einsum("imgn,gj->imjn", self.shared.reshape(seats, m, -1, n), self.weights)
        pursuers = np.arange(seats - 1)
        K[pursuers, :, pursuers] += self.own[:-1]
        return K.reshape(seats, m, -1)


@one_thread()
def solve(scenario: Source, *, seed: int | None = None, set: Mapping[str, Any] | None = None) -> Nash:
    """The Nash value and policies of a pursuit scenario. Raises `InputError` if it has no saddle point.

    `scenario` is a built-in name, a TOML file or a table. `seed` and the keys in `set` override its own.
    """
    game = load_game(scenario, set, seed=seed)
    if not isinstance(game, PursuitGame):
        raise InputError("only a pursuit game has an exact solution")
    policy, basis = game.nash.policy, game.lq.basis
    return Nash(game.nash.value(game.starts), policy["own"], policy["shared"], basis / (basis**2).sum(axis=1)[:, None])
