"""The Dubins car, which always drives at its top speed.

x' = max_speed cos(heading),    y' = max_speed sin(heading),    heading' = turn rate
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from nashwire_games.pursuit.vehicles.steering import (
    heading_error,
    is_inside_turn,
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
from nashwire_schemas.errors import InputError

if TYPE_CHECKING:
    from nashwire_schemas.pursuit import Body

DIMENSIONS = (2,)
STATE, CONTROL = ["x", "y", "heading"], ["turn rate"]


def build(key: str, body: Body, dimensions: int) -> Blueprint:
    """The car that a scenario's table describes. Its tightest turns to the left and to the right may differ."""
    speed, (turn,) = top_speed(key, body), input_limits(key, body, [turn_rate_limit(body)])
    if not (turn.low and turn.high):
        raise InputError(f"{key}.max_control: a Dubins car must be able to turn both ways")
    left, right = speed / turn.high, speed / -turn.low
    vehicle = Vehicle(len(STATE), len(CONTROL), has_heading=True, circles=True, left_radius=left, right_radius=right)
    return Blueprint(vehicle, STATE, [turn])


def derivative(vehicle: Vehicle, x: Vector, u: Vector, rates: Vector) -> None:
    """The equations of motion."""
    heading = x[2]
    rates[0] = vehicle.max_speed * math.cos(heading)
    rates[1] = vehicle.max_speed * math.sin(heading)
    rates[2] = u[0]


def track(vehicle: Vehicle, x: Vector, setpoint: Setpoint, u: Vector) -> None:
    """Turn toward the velocity, or first drive on if the goal is too near for that."""
    error = heading_error(x[2], setpoint.velocity)
    u[0] = 0.0 if is_inside_turn(vehicle, error, setpoint.goal_range) else turn_rate(error, setpoint.dt)
