"""What describes a vehicle, and what its module provides.

A vehicle's module has these names. All functions but `build` run plain or compiled.

    DIMENSIONS                          the lengths that its position may have, the usual one first
    STATE, CONTROL                      the names of their entries; left out if both are as long as a position
    build(key, body, dimensions)        its `Blueprint`, from the scenario's table `body`
    derivative(vehicle, x, u, rates)    its equations of motion
    track(vehicle, x, setpoint, u)      the control that gives it a velocity; only if its `tracking` is `OWN_LAW`
    add_pending_speed(vehicle, x, velocity)     optional: the speed that it will still gain once it is told to stop
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from nashwire_games.vectors import Vector
from nashwire_schemas.errors import InputError

if TYPE_CHECKING:
    from nashwire_games.interface import Floats
    from nashwire_schemas.pursuit import Body

UNLIMITED = 1e100  # a limit on an input that has none
PROGRAMMED = -1  # the `model` of a vehicle whose equations are a list of operations, and not a module
OWN_LAW, LINEARIZATION, SEARCH = range(3)  # the ways in which a vehicle tracks a velocity


class Vehicle(NamedTuple):
    """One agent's vehicle. In compiled code it is a NumPy record with the same fields."""

    states: int  # the length of its state, which is padded with zeros to the longest in the game
    inputs: int  # the length of its control, likewise
    tracking: int = OWN_LAW
    max_norm: float = 0.0  # the greatest length of its control, or 0 for no limit
    braking: float = 0.0  # the deceleration that the safety filter counts on, or 0 if it can stop at once
    speed_start: int = 0  # the length of state[speed_start:speed_stop] is cut to `max_speed`
    speed_stop: int = 0
    has_velocity: bool = False  # those entries are its velocity along each axis
    has_heading: bool = False  # its third entry is the direction in which it moves
    is_control_affine: bool = True  # its rates are f(x) + g(x) u
    is_holonomic: bool = False  # its control is its velocity
    is_linear: bool = False  # it moves by A and B. Its equations are then what any agent may know: B, and no forces
    circles: bool = False  # it cannot stop. Its only input is its turn rate
    left_radius: float = 0.0  # of its tightest turns; 0 if it can turn on the spot
    right_radius: float = 0.0
    wheelbase: float = 0.0
    # `build` leaves the rest to the fleet.
    max_speed: float = 0.0  # 0 for no limit
    radius: float = 0.0
    model: int = PROGRAMMED  # its module's place in `dispatch.MODELS`
    first_operation: int = 0  # the rows of a programmed vehicle's equations in `Fleet.operations`
    stop_operation: int = 0


class Range(NamedTuple):
    """The least and the greatest value of one input."""

    low: float
    high: float


class Blueprint(NamedTuple):
    """A vehicle, with what only the setting up of a game needs to know of it."""

    vehicle: Vehicle
    entries: list[str]  # the names of the entries of its state
    limits: list[Range]  # of each input
    operations: Sequence[list[float]] = ()  # the equations of a programmed vehicle
    B: Floats | None = None  # the input matrix of a linear one


class Setpoint(NamedTuple):
    """What a vehicle is asked to do."""

    velocity: Vector
    goal_range: float  # the distance to the far edge of the region that it heads for; infinite if there is none
    dt: float  # for how long its control will be held


def entry_names(dimensions: int, states: int, *, has_velocity: bool = False) -> list[str]:
    """`x`, `y` and `z`; then perhaps `vx`, `vy` and `vz`; and then `state_7` and so on."""
    axes = list("xyz"[:dimensions]) if dimensions <= 3 else []
    names = axes + [f"v{axis}" for axis in axes if has_velocity]
    return names + [f"state_{index + 1}" for index in range(len(names), states)]


def input_limits(key: str, body: Body, sizes: Sequence[float]) -> list[Range]:
    """The range of each input: plus and minus the model's own `sizes`, narrowed by the table's `max_control`."""
    if not body.max_control:
        return [Range(-size, size) for size in sizes]
    if len(body.max_control) != len(sizes):
        raise InputError(
            f"{key}.max_control has {len(body.max_control)} entries. Give one for each of {len(sizes)} inputs"
        )
    given = [Range(*entry) if isinstance(entry, list) else Range(-entry, entry) for entry in body.max_control]
    if not all(low <= 0 <= high and low < high for low, high in given):
        raise InputError(f"{key}.max_control: each [least, greatest] must hold 0, the control of an agent that is down")
    return [Range(max(low, -size), min(high, size)) for (low, high), size in zip(given, sizes, strict=True)]


def top_speed(key: str, body: Body) -> float:
    """The table's `max_speed`. Raises `InputError` if it has none."""
    if body.max_speed is None:
        raise InputError(f"{key}.max_speed is missing. Give the vehicle's top speed")
    return body.max_speed
