"""Pursuit's critics, as stores and policy files of formats 1 and 2 hold them: with no word of their layers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_CRITICS = "network", "memory.neural.critic.critic", "memory.neural.critic.played"  # the arrays that have rows of them
_LENGTH = 1 + 33 * 48 + 49 * 48 + 49  # of such a row: a length scale, and the parameters
_LAYOUT = [3, 32, 48, 4, 1, 48, 4, 1, 1, 0, 1]  # 32 inputs, two layers of 48 squareplus units, and one linear output


def with_critic_layouts(policy: dict[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    """The policy, in which each such row has today's layout between its length scale and its parameters."""
    old = [name for name in _CRITICS if name in policy and policy[name].shape[-1:] == (_LENGTH,)]
    return policy | {name: np.insert(policy[name], [1] * len(_LAYOUT), _LAYOUT, axis=-1) for name in old}
