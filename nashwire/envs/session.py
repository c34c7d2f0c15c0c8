"""What every kind of environment does: its options, resets, opponent and shaping, around an engine."""

import fnmatch
import os
import secrets
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, TypeGuard

import numpy as np

from nashwire.blas import one_thread
from nashwire.envs.engine import Engine, not_finite
from nashwire.envs.finite import DIVERGED, FiniteObservations
from nashwire.envs.runs import Runs
from nashwire.envs.spaces import action_space, observation_space
from nashwire.envs.worlds import Worlds
from nashwire.loading import Source, load_game, load_policy
from nashwire.registry import build_learner, kit
from nashwire_games.interface import Floats, Game, Ints, Mask
from nashwire_platform.runtime.batch import ONLINE, TERMINATED, TRUNCATED, Step
from nashwire_schemas.errors import InputError
from nashwire_schemas.rng import MAX_SEED
from nashwire_schemas.scenario import named_seats

MAX_SIZE = 1_000_000


class Session:
    """`size` episodes side by side. The keyword arguments are those of every environment.

    Args:
        scenario: A built-in name, a TOML file, or a dict of the same keys.
        size: How many games are played side by side.
        control: The agents that you play: "pursuers", "evader", "evaders", "left", "right", a pattern such as
            "left-[2-5]", or a list of these. By default all, and for Gymnasium's interfaces the first side.
        set: Values for dotted keys of the scenario.
        policy: A policy file for the built-in agents. If you play all of soccer's left team, the file's left team
            plays right.
        opponent: What plays the other side: a function from its observations to its actions, as `batch_env` has them,
            or in soccer a style or a policy file.
        actions: In soccer "skills", "hybrid" or "commands". It sets the scenario's key of that name.
        flat_actions: Make one `Box` of a choice with numbers, for libraries that have no `Tuple` space: a score for
            each choice, of which the greatest counts, and then the numbers.
        learning: Whether the scenario's learner runs in each episode of pursuit. Soccer's coach always does.
        shaping: The weight of an added reward for progress.
    """

    def __init__(
        self,
        scenario: Source,
        size: int,
        *,
        control: str | Sequence[str] | None = "*",
        set: Mapping[str, Any] | None = None,
        policy: str | os.PathLike[str] | None = None,
        opponent: str | os.PathLike[str] | Callable[[Any], Any] | None = None,
        actions: str | None = None,
        flat_actions: bool = False,
        learning: bool = False,
        shaping: float = 0.0,
    ) -> None:
        if not isinstance(size, int | np.integer) or not 1 <= size <= MAX_SIZE:
            raise InputError(f"size is {size!r}, but should be a whole number from 1 to {MAX_SIZE:,}")
        if not 0 <= shaping <= 1e9:
            raise InputError(f"shaping is {shaping!r}, but should be a weight of 0 or more")
        self._last: Step | None = None
        set = {**(set or {}), **({} if actions is None else {"actions": actions})}
        with one_thread():
            game = load_game(scenario, set)
            self._policy = load_policy(Path(policy), game) if policy else None
        self.size, self._learning, self._shaping = int(size), learning, shaping
        self.seats = _seats(game, control)
        self._opponent = opponent if callable(opponent) else None
        theirs = [] if opponent is None else _opposing(game, self.seats)
        if opponent is not None and not callable(opponent):
            from nashwire.experiments.design import design_of

            design = design_of(scenario, set, None, [os.fspath(opponent)], rehearse=False, training=False)
            game, self._policy, theirs = design.games[0], design.against_caller(self._policy, self.seats), []
        self._played = sorted(self.seats + theirs)
        self._mine, self._theirs = ([self._played.index(seat) for seat in part] for part in (self.seats, theirs))
        self._table, self._keys = game.scenario.as_table(), dict[str, Any]()
        with one_thread():
            self.engine = self._plain = self._engine(game)
        self.agents = [game.agents[seat] for seat in self.seats]
        self.observation_space = observation_space(self.engine)
        self._finite = FiniteObservations(self.engine) if DIVERGED in self.engine.outcomes else None
        self._flat = flat_actions
        self.action_spaces = self._action_spaces(self.engine)
        self._first_seed = game.scenario.seed if any(key.lower() == "seed" for key in set) else None
        self._series: np.random.Generator | None = None
        if shaping:
            self._potential = resolve_name(self.engine.kit.experiments).potential
            self._potential(self.engine.game, game.world().state[None])  # refuses a game that has none

    def _action_spaces(self, engine: Engine) -> dict[str, Any]:
        return {engine.game.agents[seat]: action_space(engine.game, seat, flat=self._flat) for seat in self.seats}

    def given_size(self, size: int) -> int:
        """How many numbers the caller gives for an action that has `size` in the engine."""
        choices = self.engine.game.action_choices
        return size - 1 + choices if self._flat and choices and size > 1 else size

    def _engine(self, game: Game) -> Engine:
        if game.scenario.external:
            raise InputError('external: an environment has no outside devices. Add set={"external": []}')
        seats = self._played
        game, policy, steady = kit(game.scenario.game).environment(game, seats, self._policy, learning=self._learning)
        build_learner(game, policy)  # refuses plug-ins that do not fit
        behaviours = game.scenario.behaviours_by_seat(game.agents)
        hosted = any(own and seat not in seats for seat, own in enumerate(behaviours))
        return (Worlds if steady and not hosted else Runs)(game, seats, policy, self.size)

    def reset(self, seed: object, options: Mapping[str, Any] | None, only: Mask | None = None) -> Step:
        """Begin anew in every environment, with the scenario keys in `options`; or in those of `only`."""
        keys = {} if options == {"options": 1} else dict(options or {})  # PettingZoo's own check passes that
        if only is None:
            self._set(keys)
            self._last = self.engine.begin(self._seeds(seed))
            self.engine.seeded_apart[:] = is_seed_list(seed)
        elif keys:
            raise InputError("options: scenario keys hold for all environments, so they cannot go with reset_mask")
        else:
            step, seeds = Step._make(array.copy() for array in self.last), self.engine.first_seeds(self._seeds(seed))
            for index in np.flatnonzero(only).tolist():
                self.engine.restart(index, int(seeds[index]), step)
                self.engine.seeded_apart[index] = True
            self._last = step
        if self._finite:
            self._finite.begin(self._last, only)
        if self._shaping:
            self._level = self._potentials()
        return self._own(self._last)

    def step(self, actions: Floats) -> Step:
        """Play a tick with the caller's actions, (size, agents, action_size)."""
        last, engine = self.last, self.engine
        if self._opponent:
            theirs = self._opponent(last.observations[:, self._theirs])
            given, actions = actions, np.zeros((self.size, len(self._played), engine.action_size))
            actions[:, self._mine] = given
            actions[:, self._theirs] = self.checked("opponent", theirs, (self.size, len(self._theirs)))
        if not self._shaping:
            self._last = self._advance(actions)
            return self._own(self._last)
        seeds, step = engine.seeds.copy(), self._advance(actions)
        before, self._level, self._last = self._level, self._potentials(), step
        step.rewards[:] += self._shaping * (self._level - before) * (engine.seeds == seeds)[:, None]
        return self._own(step)

    def _advance(self, actions: Floats) -> Step:
        """The engine's step. An episode is over when the caller's agents have ended, though the opponent's have not."""
        engine, step = self.engine, self.engine.step(actions)
        if self._theirs and np.count_nonzero(terminated := self.last.flags[TERMINATED]):
            ended = terminated | self.last.flags[TRUNCATED]
            for index in np.flatnonzero(ended[:, self._mine].all(axis=1) & ~ended.all(axis=1)).tolist():
                engine.restart(index, engine.next_seed(index), step)
        if self._finite:
            self._finite.hold(step)
        return step

    @property
    def last(self) -> Step:
        if self._last is None:
            raise not_begun()
        return self._last

    def checked(self, whose: str, actions: Any, rows: tuple[int, ...], size: int | None = None) -> Floats:
        """Actions as an array with a last axis of `size`. A lone choice needs no such axis."""
        size, choices = size or self.engine.action_size, self.engine.game.action_choices
        scored = self._flat and choices and size > 1
        shape = (*rows, self.given_size(size) if scored else size)
        try:
            if choices and not scored and isinstance(actions, tuple) and len(actions) == 2 and shape[-1] > 1:
                actions = np.concatenate([np.asarray(actions[0])[..., None], actions[1]], axis=-1)
            array = np.asarray(actions, np.float64, order="C")
        except (ValueError, TypeError):
            raise InputError(f"{whose}: give an array of numbers, of shape {shape}") from None
        if array.shape != shape:
            if not (choices and (*array.shape, 1) == shape):
                raise InputError(f"{whose}: the shape is {array.shape}, but should be {shape}")
            array = array[..., None]
        if scored:
            if not np.isfinite(array).all():
                raise not_finite()
            return np.concatenate([array[..., :choices].argmax(-1, keepdims=True), array[..., choices:]], axis=-1)
        if choices and np.count_nonzero(array[..., 0] != np.rint(array[..., 0].clip(0, choices - 1))):
            raise InputError(f"{whose}: a choice is a whole number from 0 to {choices - 1}")
        return array

    def masks(self, step: Step) -> Any:
        """Which choices are legal, for agents whose whole action is one. They are an observation's last features.

        An agent that is offline observes zeros. It gets the first choice, since nothing can be drawn from no choices.
        """
        choices = self.engine.game.action_choices
        if not choices or self.engine.action_size != 1:
            return None
        masks, online = step.observations[..., -choices:].astype(np.int8), step.flags[ONLINE]
        if np.count_nonzero(online) < online.size:
            masks[~online, 0] = 1
        return masks

    def info(self, step: Step) -> dict[str, Any]:
        """The arrays `online` and any `action_mask`, by environment and agent, and `seed` and `outcome`."""
        outcomes, masks = np.array(self.engine.outcomes, np.object_).take(step.outcomes), self.masks(step)
        info = {"online": step.flags[ONLINE], "seed": self.engine.seeds.copy(), "outcome": outcomes}
        return info if masks is None else info | {"action_mask": masks}

    def states(self) -> Floats:
        """The true state of each world, as a run's record has it."""
        if self._last is None:
            raise not_begun()
        return self.engine.states()

    def _own(self, step: Step) -> Step:
        if not self._theirs:
            return step
        mine = self._mine
        return Step(step.observations[:, mine], step.rewards[:, mine], step.flags[:, :, mine], step.outcomes)

    def _potentials(self) -> Floats:
        levels: Floats = self._potential(self.engine.game, self.engine.states())[:, self._played]
        return levels

    def _seeds(self, given: object) -> int | Ints:
        """One seed, or from a list one for each environment. A None in the list stands for a drawn seed."""
        if not is_seed_list(given):
            return self._seed(given)
        if len(given) != self.size:
            raise InputError(
                f"seed: the list has {len(given)} entries, but should have one for each of {self.size} games"
            )
        self._first_seed = None
        if named := [_checked_seed(seed) for seed in given if seed is not None]:
            self._series = np.random.default_rng(named)
        return np.array([self._seed(None) if seed is None else seed for seed in given], np.int64)

    def _seed(self, given: object) -> int:
        """After a given seed the next are drawn from it, as Gymnasium has it. Until then each is fresh."""
        given, self._first_seed = self._first_seed if given is None else given, None
        if given is None:
            return int(self._series.integers(MAX_SEED)) if self._series else secrets.randbelow(MAX_SEED)
        seed = _checked_seed(given)
        self._series = np.random.default_rng(seed)
        return seed

    def _set(self, keys: dict[str, Any]) -> None:
        keys = {key: value.tolist() if isinstance(value, np.ndarray) else value for key, value in keys.items()}
        if keys == self._keys:
            return
        if "seed" in map(str.lower, keys):
            raise InputError("options: give the seed as reset(seed=N)")
        try:
            with one_thread():
                game = load_game(self._table, keys)
                alike = game.agents == self._plain.game.agents
                engine = alike and self._engine(game) if keys else self._plain
        except InputError as error:
            raise InputError(f"options: {error}") from None
        spaces = engine and (observation_space(engine), self._action_spaces(engine))
        if not engine or spaces != (self.observation_space, self.action_spaces):
            raise InputError("options: these keys change the agents or their spaces. Give them as `set` instead")
        self.engine, self._keys = engine, keys


def is_seed_list(seed: object) -> TypeGuard[Sequence[Any]]:
    return isinstance(seed, list | tuple | range) or (isinstance(seed, np.ndarray) and seed.ndim == 1)


def _checked_seed(seed: object) -> int:
    if not isinstance(seed, int | np.integer) or not 0 <= seed <= MAX_SEED:
        raise InputError(f"seed is {seed!r}, but should be a whole number from 0 to {MAX_SEED}")
    return int(seed)


def no_masks() -> InputError:
    return InputError('there are action masks only where an action is one choice. In soccer, give actions="skills"')


def not_begun() -> InputError:
    return InputError("no episode is being played. Call reset() first")


def _seats(game: Game, control: str | Sequence[str] | None) -> list[int]:
    """Without `control`, those of the game's first side."""
    sides = kit(game.scenario.game).sides
    control = next(iter(sides), game.agents[0]) if control is None else control
    names = [str(name).strip().lower() for name in ([control] if isinstance(control, str) else control)]
    if seats := named_seats("control", [sides.get(name, name) for name in names], game.agents):
        return seats
    raise InputError("control is empty. Name at least one agent")


def _opposing(game: Game, seats: list[int]) -> list[int]:
    """The seats that are neither the caller's nor on a side with one of those."""
    sides = (fnmatch.filter(game.agents, pattern) for pattern in kit(game.scenario.game).sides.values())
    mine = {game.agents[seat] for seat in seats}
    allies = mine.union(*(side for side in sides if mine.intersection(side)))
    if theirs := [seat for seat, name in enumerate(game.agents) if name not in allies]:
        return theirs
    raise InputError("opponent: nobody is left to oppose the controlled agents. Name one side in `control`")
