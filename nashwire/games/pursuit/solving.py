"""The exact solution of a pursuit scenario, for use from Python."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from nashwire.blas import one_thread
from nashwire.loading import Source, load_game
from nashwire_games.interface import Floats
from nashwire_games.pursuit.game import PursuitGame
from nashwire_games.pursuit.lq.game import LinearGame
from nashwire_games.pursuit.solutions import optimal_ending, why_unsolved
from nashwire_schemas.errors import InputError


@dataclass(frozen=True)
class Nash:
    """What `solve` gives.

    With d the pursuers' offsets from the evader, (N, n), agent i plays `-own[i] d[i] - shared[i] vec(weights d)`. In a
    game of time or of target, everyone heads for one point instead, and those three arrays are None.
    """

    value: float  # the cost of Nash play from the scenario's start
    own: Floats | None = None  # (N + 1, m, n): each agent's gain on its own offset. The evader's is last, and zero
    shared: Floats | None = None  # (N + 1, m, groups n): its gain on the mean offsets
    weights: Floats | None = None  # (groups, N): each pursuer's weight in each of those means
    capture_time: float | None = None  # in a game of time or of target, if it ends in a capture
    target_distance: float | None = None  # in a game of target: the nearest that the evader comes to the target

    def gains(self) -> Floats:
        """The whole K of u = -K vec(d), as (N + 1, m, N n)."""
        if self.own is None or self.shared is None or self.weights is None:
            raise InputError("objective: the solution of a game of time or of target is not linear, and has no gains")
        seats, m, n = self.own.shape
        K: Floats = np.einsum("imgn,gj->imjn", self.shared.reshape(seats, m, -1, n), self.weights)
        pursuers = np.arange(seats - 1)
        K[pursuers, :, pursuers] += self.own[:-1]
        return K.reshape(seats, m, -1)


@one_thread()
def solve(scenario: Source, *, seed: int | None = None, set: Mapping[str, Any] | None = None) -> Nash:
    """The Nash value and policies of a pursuit scenario. Raises `InputError` if it has none, or none is known.

    `scenario` is a built-in name, a TOML file or a table. `seed` and the keys in `set` override its own.
    """
    game = load_game(scenario, set, seed=seed)
    if not isinstance(game, PursuitGame):
        raise InputError("only a pursuit game has an exact solution")
    if reason := why_unsolved(game.rules):
        objective = (
            f" under the objective `{game.scenario.objective}`" if isinstance(game.scenario.objective, str) else ""
        )
        raise InputError(
            f"no exact solution is known for {reason}{objective}. Run the scenario to see what a method achieves"
        )
    if game.rules.referee.evaders > 1:
        raise InputError(
            "evaders: no exact solution is known for several evaders. A run with the method `exact` solves each "
            "evader's game with its own pursuers"
        )
    return _solve_linear(game.linear) if game.scenario.objective == "quadratic" else _solve_simple_motion(game)


def _solve_linear(game: LinearGame) -> Nash:
    policy, basis = game.nash.policy, game.lq.basis
    return Nash(game.nash.value(game.starts), policy["own"], policy["shared"], basis / (basis**2).sum(axis=1)[:, None])


def _solve_simple_motion(game: PursuitGame) -> Nash:
    (time, miss), duration, radius = (
        optimal_ending(game.rules, game.starts),
        game.ticks * game.dt,
        game.scenario.capture_radius,
    )
    if miss is None:
        return Nash(min(time, duration), capture_time=time if time <= duration else None)
    if time > duration:
        raise InputError(
            f"duration: optimal play takes {time:.5g} s, and no solution of a shorter game is known. Raise it"
        )
    first = float(np.linalg.norm(game.starts[-1] - np.array(game.scenario.target)))
    nearest = min(first, max(miss, radius))  # the game ends when the evader is within the capture radius of the target
    return Nash(first - nearest, capture_time=time if miss > radius else None, target_distance=nearest)
