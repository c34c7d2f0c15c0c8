"""Many environments stepped together, as plain arrays."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from nashwire.envs.engine import Engine
from nashwire.envs.session import Session
from nashwire.loading import Source
from nashwire_games.interface import Arrays, Floats, Mask
from nashwire_platform.runtime.batch import TERMINATED, TRUNCATED
from nashwire_schemas.errors import InputError

Seeds = int | Sequence[int | None] | None


class BatchGame:
    """`size` games as plain NumPy arrays, with an axis for the games and one for the `agents` that you play.

    Once all of a game's agents have ended, its next step ignores the actions, earns nothing and gives the first
    observations of a new episode, as Gymnasium's vector environments do. The arrays that it gives are always new.
    Its `options` are `control`, `set`, `policy`, `opponent`, `actions`, `flat_actions`, `learning` and `shaping`.
    """

    def __init__(self, scenario: Source, size: int, **options: Any) -> None:
        session = self._session = Session(scenario, size, **options)
        self.size, self.agents, self.state_columns = session.size, session.agents, self.engine.game.state_columns()
        self.observation_space, self.action_spaces = session.observation_space, session.action_spaces
        self.action_shape = self.size, len(self.agents), session.given_size(self.engine.action_size)

    @property
    def engine(self) -> Engine:
        return self._session.engine

    def reset(self, seed: Seeds = None, options: Mapping[str, Any] | None = None) -> tuple[Any, Arrays]:
        """Environment i plays seed + i, or entry i of a list of seeds. Without a seed, one is drawn.

        The seed of its next episode is `size` greater. After a list or a `reset_mask` it is far away instead, so that
        no two environments come to play the same episodes.

        `options` has scenario keys that hold until the next reset; or `reset_mask`, to reset only some environments.
        """
        keys = dict(options or {})
        if (only := keys.pop("reset_mask", None)) is not None and np.shape(only) != (self.size,):
            raise InputError(f"options: reset_mask has the shape {np.shape(only)}, but should have {(self.size,)}")
        step = self._session.reset(seed, keys, only)
        return step.observations, self._session.info(step)

    def step(self, actions: Any) -> tuple[Any, Floats, Mask, Mask, Arrays]:
        """Observations, rewards, terminations, truncations, and an info with `online`, `seed` and `outcome`."""
        session = self._session
        given = session.checked("actions", actions, self.action_shape[:2])
        # Numba would compile the whole step once more for a read-only array, such as JAX gives.
        step = session.step(given if given.flags.carray else given.copy())
        return step.observations, step.rewards, step.flags[TERMINATED], step.flags[TRUNCATED], session.info(step)

    def state(self) -> Floats:
        """The true state of each world. `state_columns` names its entries."""
        return self._session.states()


batch_env = BatchGame
