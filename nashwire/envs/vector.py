"""Many environments stepped together, by Gymnasium's vector interface."""

from contextlib import suppress
from typing import Any

import numpy as np
from gymnasium.error import DependencyNotInstalled
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from nashwire.envs.batch import BatchGame, Seeds
from nashwire.envs.session import is_seed_list
from nashwire.loading import Source
from nashwire_games.interface import Arrays, Floats, Mask
from nashwire_schemas.errors import InputError


class Outcomes(np.ndarray[Any, Any]):
    """An array of texts, which Gymnasium's `NumpyToTorch` and its kin pass on as it is, since no tensor holds text."""

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else np.asarray(array)  # what is computed from it is a plain array


with suppress(ImportError, DependencyNotInstalled):  # those wrappers need array-api-compat, which may be missing
    from gymnasium.wrappers.array_conversion import array_conversion

    array_conversion.register(Outcomes, lambda outcomes, xp, device=None: outcomes)


class VectorGame(VectorEnv[Any, Any, Any]):
    """Gymnasium's vector environment, with a row for each controlled agent in each of `size` games, game by game.

    It controls the first side, unless `control` says otherwise. It takes the options of `batch_env`. `num_envs`, which
    `gymnasium.make_vec` gives in the place of `size`, is the number of rows.

    The rows of a game end together. An agent that leaves early, such as a captured evader, waits with observations and
    rewards of zero, and terminates when its game ends.
    """

    def __init__(
        self, scenario: Source, size: int | None = None, *, num_envs: int | None = None, **options: Any
    ) -> None:
        if options.pop("render_mode", None) is not None:
            raise InputError("render_mode: a vector environment does not render. Use gym_env or parallel_env")
        if options.pop("max_episode_steps", None) is not None:
            raise InputError(
                'max_episode_steps: these games end at their own time. Give set={"duration": SECONDS}, or for a '
                'single agent give make_vec vectorization_mode="sync"'
            )
        options = {"control": None} | options
        if size is None and num_envs is not None:
            size = _games_for(num_envs, len(BatchGame(scenario, 1, **options).agents))
        elif size is None or num_envs is not None:
            raise InputError("give either size, the number of games, or num_envs, the number of rows")
        batch = self._batch = BatchGame(scenario, size, **options)
        self.single_action_space, *others = batch.action_spaces.values()
        if any(space != self.single_action_space for space in others):
            raise InputError("control: a vector environment needs agents with one action space. Name only such")
        self.agents, self.state_columns = batch.agents, batch.state_columns
        self.num_envs, self.single_observation_space = size * len(batch.agents), batch.observation_space
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}
        self._every_row = np.ones(self.num_envs, bool)
        self._waiting: Mask | None = None  # (size, agents): who has left a game that goes on, if anyone has

    def reset(self, *, seed: Seeds = None, options: dict[str, Any] | None = None) -> tuple[Any, Arrays]:
        """As in `batch_env`. A list of seeds has one for each game, or like a `reset_mask` one for each row.

        The rows of one game must then be alike.
        """
        if not is_seed_list(seed):
            super().reset(seed=seed)  # type: ignore[arg-type]
        elif len(seed) == self.num_envs:
            seed = self._one_for_each_game("seed", np.array(seed, np.object_)).tolist()
        restarted = None
        if options and "reset_mask" in options:
            restarted = self._one_for_each_game("options: reset_mask", options["reset_mask"]).astype(bool)
            options = options | {"reset_mask": restarted}
        observations, info = self._batch.reset(seed, options)
        if restarted is None:
            self._waiting = None
        elif self._waiting is not None:
            self._waiting[restarted] = False
            _blank(self._waiting, observations, info)
        return self._by_row(observations), self._info(info)

    def step(self, actions: Any) -> tuple[Any, Floats, Mask, Mask, Arrays]:
        given = tuple(map(self._by_game, actions)) if isinstance(actions, tuple) else self._by_game(actions)
        observations, rewards, terminated, truncated, info = self._batch.step(given)
        if self._waiting is not None or (len(self.agents) > 1 and np.count_nonzero(terminated)):
            self._end_together(observations, rewards, terminated, truncated, info)
        return self._by_row(observations), rewards.ravel(), terminated.ravel(), truncated.ravel(), self._info(info)

    def state(self) -> Floats:
        """The true state of each row's world. `state_columns` names its entries."""
        return self._batch.state().repeat(len(self.agents), axis=0)

    def _end_together(
        self, observations: Any, rewards: Floats, terminated: Mask, truncated: Mask, info: Arrays
    ) -> None:
        """Hold back each termination until its game ends, since Gymnasium takes a row's next step for its reset."""
        if self._waiting is not None:
            _blank(self._waiting, observations, info)
            rewards[self._waiting], terminated[self._waiting], truncated[self._waiting] = 0.0, True, False
        goes_on = ~(terminated | truncated).all(axis=1, keepdims=True)
        waiting = terminated & goes_on
        terminated ^= waiting
        self._waiting = waiting if np.count_nonzero(waiting) else None

    def _one_for_each_game(self, name: str, rows: Any) -> Any:
        games = self._by_game(rows)
        if (games != games[:, :1]).any():
            raise InputError(f"{name} must be alike for all agents of one game, which are {len(self.agents)} rows")
        return games[:, 0]

    def _by_game(self, rows: Any) -> Any:
        shape = np.shape(rows)
        if shape[:1] != (self.num_envs,):
            raise InputError(f"the shape is {shape}, but there should be {self.num_envs} rows")
        return np.asarray(rows).reshape(*self._batch.action_shape[:2], *shape[1:])

    def _by_row(self, array: Any) -> Any:
        return array.repeat(len(self.agents)) if array.ndim == 1 else array.reshape(-1, *array.shape[2:])

    def _info(self, info: Arrays) -> Arrays:
        """Gymnasium's `_NAME` says which rows have an entry."""
        rows = {name: self._by_row(array) for name, array in info.items()}
        rows["outcome"] = rows["outcome"].view(Outcomes)
        return rows | {f"_{name}": self._every_row.copy() for name in info}


def _games_for(rows: int, agents: int) -> int:
    if not isinstance(rows, int | np.integer) or rows < 1 or rows % agents:
        raise InputError(
            f"num_envs is {rows!r}, but each game has a row for each of its {agents} controlled agents. "
            f"Give a multiple of {agents}, or name one agent in `control`"
        )
    return rows // agents


def _blank(waiting: Mask, observations: Any, info: Arrays) -> None:
    """Show the agents that have left as those that are offline."""
    observations[waiting], info["online"] = 0.0, info["online"] & ~waiting
    if (masks := info.get("action_mask")) is not None:
        masks[waiting] = np.arange(masks.shape[-1]) == 0


vector_env = VectorGame
