"""Many environments stepped together: as plain arrays, and by Gymnasium's vector interface."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from nashwire.envs.engine import Engine
from nashwire.envs.session import Session
from nashwire.loading import Source
from nashwire_games.interface import Arrays, Floats, Mask
from nashwire_platform.runtime.batch import TERMINATED, TRUNCATED
from nashwire_schemas.errors import InputError


class BatchGame:
    """`size` games as plain NumPy arrays, with an axis for the games and one for the `agents` that you play.

    Once all of a game's agents have ended, its next step ignores the actions, earns nothing and gives the first
    observations of a new episode, as Gymnasium's vector environments do. The arrays that it gives are always new.
    Its `options` are `control`, `set`, `policy`, `opponent`, `actions`, `learning` and `shaping`.
    """

    def __init__(self, scenario: Source, size: int, **options: Any) -> None:
        session = self._session = Session(scenario, size, **options)
        self.size, self.agents, self.state_columns = session.size, session.agents, self.engine.game.state_columns()
        self.observation_space, self.action_spaces = session.observation_space, session.action_spaces
        self.action_shape = self.size, len(self.agents), self.engine.action_size

    @property
    def engine(self) -> Engine:
        return self._session.engine

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> tuple[Any, Arrays]:
        """Environment i plays seed + i, then seed + i + size, and so on. Without a seed, one is drawn.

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
        # Numba would compile the whole step once more for a read-only array, such as JAX gives.
        step = session.step(
            np.require(session.checked("actions", actions, self.action_shape[:2]), requirements=["W", "C"])
        )
        return step.observations, step.rewards, step.flags[TERMINATED], step.flags[TRUNCATED], session.info(step)

    def state(self) -> Floats:
        """The true state of each world. `state_columns` names its entries."""
        return self._session.states()


class VectorGame(VectorEnv[Any, Any, Any]):
    """Gymnasium's vector environment, with a row for each controlled agent in each of `size` games, game by game.

    It controls the first side, unless `control` says otherwise. It takes the options of `batch_env`.
    """

    def __init__(self, scenario: Source, size: int, **options: Any) -> None:
        batch = self._batch = BatchGame(scenario, size, **{"control": None} | options)
        self.single_action_space, *others = batch.action_spaces.values()
        if any(space != self.single_action_space for space in others):
            raise InputError("control: a vector environment needs agents with one action space. Name only such")
        self.num_envs, self.single_observation_space = size * len(batch.agents), batch.observation_space
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Arrays]:
        """As in `batch_env`. A `reset_mask` has an entry for each row, alike for the agents of one game."""
        super().reset(seed=seed)
        if options and "reset_mask" in options:
            rows = self._by_game(options["reset_mask"])
            if (rows != rows[:, :1]).any():
                raise InputError("options: reset_mask must be alike for all agents of one game")
            options = options | {"reset_mask": rows[:, 0]}
        observations, info = self._batch.reset(seed, options)
        return self._by_row(observations), self._info(info)

    def step(self, actions: Any) -> tuple[Any, Floats, Mask, Mask, Arrays]:
        given = tuple(map(self._by_game, actions)) if isinstance(actions, tuple) else self._by_game(actions)
        observations, rewards, terminated, truncated, info = self._batch.step(given)
        return self._by_row(observations), rewards.ravel(), terminated.ravel(), truncated.ravel(), self._info(info)

    def _by_game(self, rows: Any) -> Any:
        if np.shape(rows)[:1] != (self.num_envs,):
            raise InputError(f"the shape is {np.shape(rows)}, but there should be {self.num_envs} rows")
        return np.reshape(rows, (*self._batch.action_shape[:2], *np.shape(rows)[1:]))

    def _by_row(self, array: Any) -> Any:
        return array.repeat(len(self._batch.agents)) if array.ndim == 1 else array.reshape(-1, *array.shape[2:])

    def _info(self, info: Arrays) -> Arrays:
        """Gymnasium's `_NAME` says which rows have an entry."""
        everyone = {f"_{name}": np.ones(self.num_envs, bool) for name in info}
        return {name: self._by_row(array) for name, array in info.items()} | everyone


batch_env, vector_env = BatchGame, VectorGame
