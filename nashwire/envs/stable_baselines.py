"""A vector environment by Stable-Baselines3's own interface, which resets a game in the step that ends it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.utils.env_checker import data_equivalence
from stable_baselines3.common.vec_env import VecEnv, VecMonitor

from nashwire.envs.session import no_masks, not_begun
from nashwire.envs.vector import VectorGame
from nashwire.loading import Source
from nashwire_games.interface import Arrays, Floats, Mask
from nashwire_schemas.errors import InputError

Indices = int | Sequence[int] | None


class StableBaselinesGame(VecEnv):  # type: ignore[misc]
    """What `sb3_env` gives. All rows share one `VectorGame`, so its attributes and methods are those of every row."""

    def __init__(self, games: VectorGame) -> None:
        self.games = games
        self._shown: Arrays | None = None  # the info that goes with the latest observations
        super().__init__(games.num_envs, games.single_observation_space, games.single_action_space)

    @classmethod
    def monitored(cls, scenario: Source, size: int, **options: Any) -> Any:
        return VecMonitor(cls(VectorGame(scenario, size, **{"flat_actions": True} | options)))

    def reset(self) -> Any:
        """The first row's seed and options hold for all: game i plays seed + i."""
        if not all(data_equivalence(keys, self._options[0], exact=True) for keys in self._options):
            raise InputError("options: scenario keys hold for all games. Give set_options one dict")
        observations, self._shown = self.games.reset(seed=self._seeds[0], options=self._options[0])
        self.reset_infos = _by_row(self._shown)
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: Any) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Any, Floats, Mask, list[dict[str, Any]]]:
        last, rewards, terminated, truncated, self._shown = self.games.step(self._actions)
        observations, done, infos = last, terminated | truncated, _by_row(self._shown)
        if done.any():
            observations, self._shown = self.games.reset(options={"reset_mask": done})
            begun = _by_row(self._shown)
            for row in np.flatnonzero(done).tolist():
                infos[row]["terminal_observation"] = last[row]
                infos[row]["TimeLimit.truncated"] = bool(truncated[row] and not terminated[row])
                self.reset_infos[row] = begun[row]
        return observations, rewards.astype(np.float32), done, infos

    def action_masks(self) -> Mask:
        """Which choices are legal now, (rows, choices)."""
        if self._shown is None:
            raise not_begun()
        if "action_mask" not in self._shown:
            raise no_masks()
        return self._shown["action_mask"].astype(bool)

    def env_method(self, method_name: str, *arguments: Any, indices: Indices = None, **keywords: Any) -> list[Any]:
        """Each row's part of `action_masks()` or `state()`."""
        if method_name not in ("action_masks", "state"):
            raise AttributeError(f"the rows have no method {method_name!r}. They have action_masks and state")
        rows = self._attribute(method_name)(*arguments, **keywords)
        return [rows[row] for row in self._get_indices(indices)]

    def get_attr(self, attr_name: str, indices: Indices = None) -> list[Any]:
        return [self._attribute(attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Indices = None) -> None:
        raise InputError(f"{attr_name} cannot be set on a game. Give scenario keys to set_options")

    def env_is_wrapped(self, wrapper_class: type, indices: Indices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def close(self) -> None:
        self.games.close()

    def _attribute(self, name: str) -> Any:
        return self.action_masks if name == "action_masks" else getattr(self.games, name)


def _by_row(info: Arrays) -> list[dict[str, Any]]:
    columns = {name: info[name].tolist() for name in ("online", "seed", "outcome")}
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
