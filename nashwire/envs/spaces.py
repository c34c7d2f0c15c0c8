"""A game's observations and actions as Gymnasium's spaces."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete, Space, Tuple

from nashwire.envs.engine import Engine
from nashwire_games.interface import Game


def observation_space(engine: Engine) -> Box:
    low, high = engine.game.observation_bounds or (-np.inf, np.inf)
    return Box(low, high, (engine.observation_size,), np.float32)


def action_space(game: Game, seat: int, *, flat: bool) -> Space[Any]:
    """Numbers, a choice, or a choice with numbers. If `flat`, the last is a score for each choice and the numbers."""
    low, high = np.array(game.action_bounds(seat), np.float32)
    if not game.action_choices:
        return Box(low, high)
    if not len(low):
        return Discrete(game.action_choices)
    if flat:
        ones = np.ones(game.action_choices, np.float32)
        return Box(np.concatenate([-ones, low]), np.concatenate([ones, high]))
    return Tuple([Discrete(game.action_choices), Box(low, high)])
