"""The Python side of the compiled tick."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from nashwire_games import actuator, interface
from nashwire_games.interface import Arrays, Floats, Ints, Mask
from nashwire_platform.runtime import batch, simulator, tick
from nashwire_platform.runtime.layers import Layers
from nashwire_platform.runtime.simulator import CONTROLLED, Seats, Simulator

SOURCES = [Path(str(part.__file__)) for part in (simulator, tick, batch, *tick.LAYERS, interface, actuator)]


class Kernel(ABC):
    """What a game gives for the compiled tick: `size` worlds as one `Simulator`, and the Python side of its players."""

    worlds: Simulator
    frame_size: int
    observation_size: int
    outcomes: tuple[str | None, ...]  # None first
    # `tick.advance`, `batch.look` and `batch.step_batch`, compiled with this game's sources in the key of the cache.
    advance: Callable[..., int]
    look: Callable[..., bool]
    step_batch: Callable[..., bool]

    @abstractmethod
    def adopt(self, seats: list[int], version: int, policy: Arrays) -> None:
        """These agents play this policy from now on, in every world."""

    def announce(self, policy: Arrays) -> None:  # noqa: B027 - most frames do not depend on it
        """As `World.adopt`."""

    def prepare_episodes(self, over: Mask, seeds: Ints) -> None:  # noqa: B027 - `Simulator.begin` may do it all
        """Do Python's part of beginning an episode with the next of its `seeds` in each world that is `over`."""

    @abstractmethod
    def host(self, seat: int, behaviour: Any) -> Any:
        """What `consult` needs to run a user's behaviour in this seat. It has `adopt_learned`."""

    @abstractmethod
    def consult(self, host: Any, seat: int, tick: int, frame: Floats, age: int, action: Floats) -> bool | None:
        """Let a behaviour replace the built-in action of the first world. Gives the verdict of any trigger it has."""

    @abstractmethod
    def memory(self) -> Arrays:
        """The arrays that change in play besides the state, for a checkpoint to copy out and in."""


def new_seats(game: interface.Game, kernel: Kernel, roles: Ints, size: int, layers: Layers) -> Seats:
    """For a batch of `size` worlds."""
    agents = len(roles)
    return Seats(
        roles,
        np.flatnonzero(roles == CONTROLLED),
        np.array([outcome in game.truncating for outcome in kernel.outcomes]),
        np.zeros(agents, bool),
        np.zeros((agents, game.sensed_size)),
        np.zeros(agents, np.int64),
        np.zeros((size, len(layers.net.expiry), layers.viewers, kernel.frame_size)),
        np.zeros((size, agents)),
        np.zeros((size, agents, game.action_size)),
    )
