"""The potential of pursuit's shaped reward, as docs/environments.md defines it. It depends on the state alone."""

import numpy as np

from nashwire_games.interface import Floats
from nashwire_games.pursuit.game import PursuitGame
from nashwire_games.pursuit.referee.state import DIVERGED


def potential(game: PursuitGame, states: Floats) -> Floats:
    """(states, agents): minus a pursuer's distance from the nearest evader in play, and an evader's from any pursuer.

    A state that has diverged has no distances. It is worth no more to either side than any state within the field.
    """
    pursuers, evaders = game.rules.pursuers, len(game.agents) - game.rules.pursuers
    diverged = np.array(game.rules.referee_state(states).verdict[DIVERGED]) > 0
    places = game.rules.bodies(states)[..., : game.position_size]
    if diverged.any():
        places = np.where(diverged[:, None, None], 0.0, places)
    gaps = np.linalg.norm(places[:, :pursuers, None] - places[:, None, pursuers:], axis=-1)
    levels = _among_several(game, states, gaps) if evaders > 1 else np.hstack([-gaps[:, :, 0], gaps.min(axis=1)])
    if diverged.any():
        levels[diverged, :pursuers], levels[diverged, pursuers:] = -evaders * _field_size(game), 0.0
    return levels


def _among_several(game: PursuitGame, states: Floats, gaps: Floats) -> Floats:
    """A capture makes a farther evader the nearest, so each evader but one also counts as the size of the field.

    No distance counts as more than that size, so a capture never lowers a pursuer's potential.
    """
    state, size = game.rules.referee_state(states), _field_size(game)
    at_large, capture_times = np.array(state.pairing.captors).T < 0, np.array(state.capture_times).T
    captured_last = capture_times == capture_times.max(axis=1, keepdims=True)
    in_play = np.where(at_large.any(axis=1, keepdims=True), at_large, captured_last)
    nearest = np.where(in_play[:, None], gaps, np.inf).min(axis=2)
    if not game.scenario.bounds:  # far distances are bent toward the size, with no step in value or slope
        bent = (nearest > size / 2) & ~at_large.all(axis=1, keepdims=True)
        nearest[bent] = size - size**2 / (4 * nearest[bent])
    waiting = np.maximum(at_large.sum(axis=1, keepdims=True) - 1, 0)
    return np.hstack([-nearest - size * waiting, np.where(at_large, gaps.min(axis=1), game.scenario.capture_radius)])


def _field_size(game: PursuitGame) -> float:
    """The diagonal of the walls, or without walls four times that of the box that holds the starts of every seed."""
    if game.scenario.bounds:
        return 2 * float(np.linalg.norm(game.scenario.bounds))
    given, spread = np.array(game.rules.placing)[..., : game.position_size]
    return 4 * float(np.linalg.norm((given + spread).max(axis=0) - (given - spread).min(axis=0)))
