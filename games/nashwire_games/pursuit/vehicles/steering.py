"""What the tracking laws of vehicles with a heading have in common."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from nashwire_games.pursuit.vehicles.vehicle import UNLIMITED, Vehicle
from nashwire_games.vectors import Vector

if TYPE_CHECKING:
    from nashwire_schemas.pursuit import Body

_HEADING_GAIN = 5.0  # 1/s
_DEFAULT_TURN_RATE = 2.0  # rad/s


def turn_rate_limit(body: Body) -> float:
    """The table's `max_turn_rate`. Its default gives way to a `max_control`."""
    return body.max_turn_rate or (UNLIMITED if body.max_control else _DEFAULT_TURN_RATE)


def forward_speed(heading: float, velocity: Vector) -> float:
    """The part of a velocity that lies along a heading."""
    return velocity[0] * math.cos(heading) + velocity[1] * math.sin(heading)


def heading_error(heading: float, velocity: Vector) -> float:
    """The angle from a heading to a velocity, from -pi to pi. It is 0 for no velocity."""
    along, across = forward_speed(heading, velocity), velocity[1] * math.cos(heading) - velocity[0] * math.sin(heading)
    return math.atan2(across, along) if along != 0.0 or across != 0.0 else 0.0


def turn_rate(error: float, dt: float) -> float:
    """A turn rate in proportion to a heading error, which removes at most half of the error in a tick."""
    return min(_HEADING_GAIN, 0.5 / dt) * error


def is_inside_turn(vehicle: Vehicle, error: float, goal_range: float) -> bool:
    """Whether a goal at this heading error lies within the tightest turn, so that turning would circle it for ever."""
    radius = vehicle.left_radius if error > 0.0 else vehicle.right_radius
    return goal_range < 2.0 * radius * abs(math.sin(error))
