"""The unicycle, or differential drive.

x' = speed cos(heading),    y' = speed sin(heading),    heading' = turn rate
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from nashwire_games.pursuit.vehicles.steering import (
    forward_speed,
    heading_error,
    turn_rate,
    turn_rate_limit,
)
from nashwire_games.pursuit.vehicles.vehicle import (
    Blueprint,
    Setpoint,
    Vehicle,
    input_limits,
    top_speed,
)
from nashwire_games.vectors import Vector

if TYPE_CHECKING:
    from nashwire_schemas.pursuit import Body

DIMENSIONS = (2,)
STATE, CONTROL = ["x", "y", "heading"], ["speed", "turn rate"]


def build(key: str, body: Body, dimensions: int) -> Blueprint:
    """The unicycle that a scenario's table describes. It can drive backward unless `max_control` forbids that."""
    limits = input_limits(key, body, [top_speed(key, body), turn_rate_limit(body)])
    return Blueprint(Vehicle(len(STATE), len(CONTROL), has_heading=True), STATE, limits)


def derivative(vehicle: Vehicle, x: Vector, u: Vector, rates: Vector) -> None:
    """The equations of motion."""
    heading, speed = x[2], u[0]
    rates[0] = speed * math.cos(heading)
    rates[1] = speed * math.sin(heading)
    rates[2] = u[1]


def track(vehicle: Vehicle, x: Vector, setpoint: Setpoint, u: Vector) -> None:
    """Turn toward the velocity, and drive at the part of it that lies ahead."""
    u[0] = max(forward_speed(x[2], setpoint.velocity), 0.0)
    u[1] = turn_rate(heading_error(x[2], setpoint.velocity), setpoint.dt)
