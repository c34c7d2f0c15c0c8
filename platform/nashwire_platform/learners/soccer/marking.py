"""The advantage of a place to mark, by least-squares temporal differences (LSTD).

Q(s, a) = f(s) v + y w, where f describes the opponents' ball, and y is the place's features in their contexts, less
their mean over the candidates. Only places that were drawn at random are used, so y is independent of the state, and w
is not confounded by how dangerous the moment was.
"""

import numpy as np

from nashwire_games.interface import Floats
from nashwire_games.soccer.rules import HALF_LENGTH, HALF_WIDTH
from nashwire_games.soccer.values import CONTEXT_SIZE, MARK_SIZE

RIDGE = 20_000.0  # in samples: the pull towards no advantage
ADVANTAGES, STATE_SIZE = CONTEXT_SIZE * MARK_SIZE, 4
SHAPE = ADVANTAGES + STATE_SIZE, ADVANTAGES + STATE_SIZE + 1  # of the moments


def _state(ball: Floats) -> Floats:
    """f for each ball, (samples, 2) in half pitches: 1, its x, and two measures of its nearness to the own goal."""
    distance = np.hypot((ball[:, 0] + 1.0) * HALF_LENGTH, 1.3 * ball[:, 1] * HALF_WIDTH)
    return np.column_stack([np.ones(len(ball)), ball[:, 0], np.exp(-distance / 20.0), np.exp(-distance / 8.0)])


def moments_of(features: Floats, rewards: Floats, discounts: Floats, balls: Floats) -> Floats:
    """Z'[Z - g Z', R], summed over steps, with Z = [y, f(s)] and Z' = [0, f(s')].

    `features` are the markers' samples. A step has the reward R, and goes on with the discount g from its `balls`.
    """
    centred, contexts, ball, _ = np.split(features, np.cumsum([MARK_SIZE, CONTEXT_SIZE, 2]), axis=1)
    now = np.column_stack([(contexts[:, :, None] * centred[:, None, :]).reshape(-1, ADVANTAGES), _state(ball)])
    differences = np.column_stack([now, rewards])
    differences[:, ADVANTAGES:-1] -= discounts[:, None] * _state(balls)
    return np.asarray(now.T @ differences)


def advantages(moments: Floats) -> Floats:
    """w, (contexts, features), in goals."""
    ridge = np.diag([RIDGE] * ADVANTAGES + [1.0] * STATE_SIZE)
    solution = np.linalg.lstsq(moments[:, :-1] + ridge, moments[:, -1])[0]
    return np.asarray(solution[:ADVANTAGES], float).reshape(CONTEXT_SIZE, MARK_SIZE)
