"""A quadrotor with an attitude loop and no yaw.

vx' = g tan(pitch),    vy' = -g tan(roll),    vz' = vertical acceleration,
roll' = (commanded roll - roll) / LAG,    pitch' = (commanded pitch - pitch) / LAG
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from nashwire_games.pursuit.vehicles.vehicle import (
    LINEARIZATION,
    UNLIMITED,
    Blueprint,
    Vehicle,
    input_limits,
)
from nashwire_games.vectors import Vector
from nashwire_schemas.errors import InputError

if TYPE_CHECKING:
    from nashwire_schemas.pursuit import Body

DIMENSIONS = 3, 2
STATE = ["x", "y", "z", "vx", "vy", "vz", "roll", "pitch"]
CONTROL = ["commanded roll", "commanded pitch", "vertical acceleration"]
GRAVITY = 9.81
LAG = 0.15  # seconds: the time constant of the attitude loop
_DEFAULT_LIMITS = 0.5, 0.5, 5.0  # rad, rad and m/s²
_MOST_TILT = 1.4  # rad


def build(key: str, body: Body, dimensions: int) -> Blueprint:
    """The quadrotor that a scenario's table describes. Its braking is that of its weakest input."""
    limits = input_limits(key, body, [UNLIMITED] * 3 if body.max_control else _DEFAULT_LIMITS)
    roll, pitch, climb = (min(-low, high) for low, high in limits)
    if max(max(-low, high) for low, high in limits[:2]) > _MOST_TILT or not (roll and pitch and climb):
        raise InputError(
            f"{key}.max_control: each input must go both ways, and roll and pitch by at most {_MOST_TILT} rad"
        )
    braking = min(GRAVITY * math.tan(min(roll, pitch)), climb)
    vehicle = Vehicle(
        len(STATE),
        len(CONTROL),
        tracking=LINEARIZATION,
        braking=braking,
        speed_start=3,
        speed_stop=6,
        has_velocity=True,
    )
    return Blueprint(vehicle, STATE, limits)


def derivative(vehicle: Vehicle, x: Vector, u: Vector, rates: Vector) -> None:
    """The equations of motion."""
    roll, pitch = x[6], x[7]
    rates[0], rates[1], rates[2] = x[3], x[4], x[5]
    rates[3], rates[4], rates[5] = GRAVITY * math.tan(pitch), -GRAVITY * math.tan(roll), u[2]
    rates[6], rates[7] = (u[0] - roll) / LAG, (u[1] - pitch) / LAG


def add_pending_speed(vehicle: Vehicle, x: Vector, velocity: Vector) -> None:
    """Add the speed that its tilt gives it before it is level again."""
    roll, pitch = x[6], x[7]
    velocity[0] += LAG * GRAVITY * math.tan(pitch)
    velocity[1] -= LAG * GRAVITY * math.tan(roll)
