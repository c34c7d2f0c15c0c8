"""Simple motion: a point that can turn at once. Its state is its position, and its control is its velocity.

x' = u,    |u| <= max_speed
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from nashwire_games.pursuit.vehicles.vehicle import (
    UNLIMITED,
    Blueprint,
    Setpoint,
    Vehicle,
    entry_names,
    input_limits,
    top_speed,
)
from nashwire_games.vectors import Vector

if TYPE_CHECKING:
    from nashwire_schemas.pursuit import Body

DIMENSIONS = 2, 3


def build(key: str, body: Body, dimensions: int) -> Blueprint:
    """A point in the plane or in space."""
    vehicle = Vehicle(states=dimensions, inputs=dimensions, max_norm=top_speed(key, body), is_holonomic=True)
    return Blueprint(vehicle, entry_names(dimensions, dimensions), input_limits(key, body, [UNLIMITED] * dimensions))


def derivative(vehicle: Vehicle, x: Vector, u: Vector, rates: Vector) -> None:
    """The equations of motion."""
    for i in range(vehicle.states):
        rates[i] = u[i]


def track(vehicle: Vehicle, x: Vector, setpoint: Setpoint, u: Vector) -> None:
    """The control is the velocity itself."""
    for i in range(vehicle.states):
        u[i] = setpoint.velocity[i]
