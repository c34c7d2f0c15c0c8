"""What a game supplies to the compiled tick, and the tick's own arrays."""

from collections.abc import Callable
from functools import wraps
from typing import Any, NamedTuple, Protocol, Self

from numba import types
from numba.extending import overload_method

from nashwire_games.compiling import JIT_OPTIONS
from nashwire_games.interface import Floats, Ints, Mask
from nashwire_games.vectors import Vector
from nashwire_platform.runtime.network import Network

BUILT_IN, HOSTED, CONTROLLED = range(3)  # who decides for a seat: the game, a behaviour, or an environment's caller


class Simulator(Protocol):
    """A world and its built-in players: a named tuple of arrays, whose methods are compiled into the tick.

    A frame is a row of floats that only the game reads. In a batch, what differs by world has one more axis.
    """

    @property
    def state(self) -> Floats:
        """As `World.state`."""

    def select(self, index: int) -> Self:
        """One world of a batch."""

    def is_sized(self, seats: "Seats", net: Network) -> bool:
        """Check a batch's array shapes against constants, which lets the compiler unroll the loops over them."""

    def begin(self, seed: int) -> None:
        """Start an episode of a batch."""

    def plan(self, tick: int, net: Network) -> None:
        """As `World.plan`."""

    def show(self, tick: int, net: Network, frame: Floats) -> None:
        """Write what this tick's frame shows."""

    def decide(self, seat: int, tick: int, frame: Floats, age: int, connected: bool, action: Floats) -> bool:
        """The built-in action, on a frame that is `age` ticks old. Says whether a behaviour may want to replace it."""

    def guard(self, seat: int, frame: Floats, age: int, action: Floats) -> None:
        """Have the last word on an agent's action, whoever chose it. `age` is `NEVER` while no frame has arrived."""

    def forget(self, seat: int) -> None:
        """The agent is down, and loses its memory."""

    def move(self, tick: int, actions: Floats, presence: Floats) -> None:
        """As `World.step`. It may cut `actions` to those that were applied."""

    def report(self, seat: int, out: Floats) -> bool:
        """Write what the agent tells the platform after the move, if anything."""

    def outcome(self, tick: int) -> int:
        """The place of `World.outcome` in `Kernel.outcomes`."""

    def observe(self, seat: int, tick: int, frame: Floats, age: int, out: Any) -> None:
        """Write a controlled agent's observation. `age` is `NEVER` while no frame has arrived."""

    def reward(self, seat: int) -> float:
        """For the last move."""

    def is_out(self, seat: int) -> bool:
        """Whether the agent has been dismissed from a game that goes on."""

    # The rest are for a game that `shares_states`.

    def show_to(self, seat: int, tick: int, belief: tuple[Floats, Ints, Mask], frame: Floats) -> None:
        """As `show`, from one agent's own belief."""

    def locate(self, positions: Floats) -> None:
        """Write each agent's true position."""

    def prediction_error(self, seat: int, reading: Floats, last: Floats, age: int) -> float:
        """As `World.prediction_error`."""
        return 0.0

    def saturate(self, seat: int, action: Floats) -> None:
        """Cut a command to the agent's limits, as its own process does before it reports."""

    def set_drift(self, seat: int, drift: Vector) -> None:
        """As `World.drifts`, for the next `move`."""

    def body(self, seat: int, out: Vector) -> None:
        """Write the agent's true state."""

    def sense(self, seat: int, tick: int, measured: Vector) -> None:
        """Replace what the agent has sensed by `World.reading` of this."""


class Seats(NamedTuple):
    """The tick in progress. In a batch, every field from `frames` on has one more axis, for the worlds."""

    roles: Ints  # (agents,)
    places: Ints  # (controlled,): the seats of an environment's agents
    truncating: Mask  # by outcome
    asked: Mask  # (agents,): those that wait for Python
    sensed: Floats  # (agents, sensed_size)
    arrivals: Ints  # (agents,)
    frames: Floats  # (slots, viewers, frame_size)
    presence: Floats  # (agents,)
    actions: Floats  # (agents, action_size)


def _compile_method(declared: Callable[..., Any]) -> None:
    """Let compiled code call this method on any named tuple whose class has it."""

    @wraps(declared)
    def chosen(sim: Any, *arguments: Any) -> Any:
        return getattr(sim.instance_class, declared.__name__, declared)

    overload_method(types.BaseNamedTuple, declared.__name__, strict=False, jit_options=JIT_OPTIONS)(chosen)


for _name, _member in vars(Simulator).items():
    if callable(_member) and not _name.startswith("_"):
        _compile_method(_member)
