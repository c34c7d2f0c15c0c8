"""What plays the episodes of an environment."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from nashwire.loading import load_game
from nashwire.plugins.loader import inherit, sources
from nashwire.registry import kit
from nashwire_games.interface import Arrays, Floats, Game, Ints, Mask
from nashwire_platform.runtime.batch import Step
from nashwire_schemas.errors import InputError
from nashwire_schemas.rng import MAX_SEED

MAX_BYTES = 4 * 2**30
# The step of a series of seeds that must not meet another. It is `MAX_SEED` over the golden ratio, whose multiples stay
# far from each other, so that seeds which a person would choose never lie on one series.
LONG_STRIDE = 0x4F1BBCDCBFA53E0B


class Engine(ABC):
    """`size` episodes side by side, in which the caller plays `seats`. The built-in agents start from `policy`.

    Once all of an episode's agents have ended, the next step ignores its actions and begins the one of its
    `next_seed`. A pickle or a deep copy is built anew, so it shares nothing with the original.
    """

    observation_size: int
    outcomes: list[str | None]  # what the numbers in `Step.outcomes` stand for

    def __init__(self, game: Game, seats: list[int], policy: Arrays | None, size: int) -> None:
        self.game, self.seats, self.policy, self.size = game, seats, policy, size
        self.kit, self.agents = kit(game.scenario.game), [game.agents[seat] for seat in seats]
        self.sizes = [len(game.action_bounds(seat)[0]) + bool(game.action_choices) for seat in seats]
        self.action_size = max(self.sizes)
        self.seeds = np.zeros(size, dtype=np.int64)  # of the episodes being played
        self.seeded_apart = np.zeros(size, bool)  # where the first seed was not seed + i, with one seed for all

    @abstractmethod
    def begin(self, seed: int | Ints) -> Step:
        """Start afresh, with the seeds that `first_seeds` gives."""

    def first_seeds(self, seed: int | Ints) -> Ints:
        """A seed for each environment: those given, or from a single one seed + i for environment i."""
        return seed if isinstance(seed, np.ndarray) else (np.arange(self.size) + seed) & MAX_SEED

    def next_seed(self, index: int) -> int:
        """That of an environment's next episode. A stride of `size` keeps only consecutive first seeds apart."""
        return (int(self.seeds[index]) + (LONG_STRIDE if self.seeded_apart[index] else self.size)) & MAX_SEED

    @abstractmethod
    def restart(self, index: int, seed: int, step: Step) -> None:
        """Start afresh in one environment, and write its row of `step`."""

    @abstractmethod
    def step(self, actions: Floats) -> Step:
        """Play a tick with actions (size, seats, action_size). Raises `not_finite()` before anything changes."""

    @abstractmethod
    def truth(self, index: int) -> tuple[Floats, Mask]:
        """A copy of one world's state, and which of all its agents are down."""

    def states(self) -> Floats:
        """A copy of every world's state."""
        return np.array([self.truth(index)[0] for index in range(self.size)])

    @abstractmethod
    def progress(self) -> Any:
        """Where the episodes stand, as data that can be pickled."""

    @abstractmethod
    def catch_up(self, progress: Any) -> None:
        """Bring a new engine to where `progress` says."""

    def __reduce__(self) -> tuple[Any, ...]:
        setting = self.game.scenario.as_table(), self.seats, self.policy, self.size
        attributes = {"seeded_apart": self.seeded_apart.copy()}
        return _rebuilt, (type(self), sources(), *setting, self.progress()), attributes

    def new_step(self) -> Step:
        shape = self.size, len(self.seats)
        observations = np.empty((*shape, self.observation_size), np.float32)
        return Step(observations, np.empty(shape), np.empty((3, *shape), bool), np.empty(self.size, np.int64))

    def check_memory(self, bytes_each: int) -> None:
        needed = self.size * (bytes_each + 4 * len(self.seats) * self.observation_size)
        if needed > MAX_BYTES:
            raise InputError(
                f"size: {self.size:,} of this environment would take {needed / 2**30:.1f} GiB, and the limit is "
                f"{MAX_BYTES / 2**30:g} GiB. Use fewer environments, fewer agents or shorter delays"
            )


def _rebuilt(kind: type[Engine], plugins: Any, table: dict[str, Any], *rest: Any) -> Engine:
    inherit(plugins | sources())
    engine = kind(load_game(table), *rest[:-1])
    engine.catch_up(rest[-1])
    return engine


def not_finite() -> InputError:
    return InputError("an action holds NaN or infinity. Give finite numbers")
