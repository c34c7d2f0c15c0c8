"""The kinematic bicycle: a car, seen from the middle of its rear axle.

x' = speed cos(heading),    y' = speed sin(heading),
heading' = speed tan(steering angle) / wheelbase,    speed' = acceleration
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from nashwire_games.pursuit.vehicles.steering import heading_error, is_inside_turn, turn_rate
from nashwire_games.pursuit.vehicles.vehicle import UNLIMITED, Blueprint, Setpoint, Vehicle, input_limits, top_speed
from nashwire_games.vectors import Vector
from nashwire_schemas.errors import InputError

if TYPE_CHECKING:
    from nashwire_schemas.pursuit import Body

DIMENSIONS = (2,)
STATE, CONTROL = ["x", "y", "heading", "speed"], ["acceleration", "steering angle"]
_DEFAULT_WHEELBASE = 0.5  # m
_DEFAULT_STEERING, _MOST_STEERING = 0.6, 1.5  # rad
_SECONDS_TO_TOP_SPEED = 1.0  # at the default acceleration
_SPEED_GAIN = 5.0  # 1/s
_START_REVERSING, _STOP_REVERSING = math.radians(120), math.radians(60)  # heading errors


def build(key: str, body: Body, dimensions: int) -> Blueprint:
    """The bicycle that a scenario's table describes. It can reverse, up to `max_speed`."""
    defaults = top_speed(key, body) / _SECONDS_TO_TOP_SPEED, _DEFAULT_STEERING
    acceleration, steering = limits = input_limits(key, body, [UNLIMITED] * 2 if body.max_control else defaults)
    if max(-steering.low, steering.high) > _MOST_STEERING or not all(low and high for low, high in limits):
        raise InputError(
            f"{key}.max_control: the acceleration and the steering angle must each go both ways, and the angle by at "
            f"most {_MOST_STEERING} rad"
        )
    wheelbase = body.wheelbase or _DEFAULT_WHEELBASE
    vehicle = Vehicle(
        len(STATE),
        len(CONTROL),
        braking=min(-acceleration.low, acceleration.high),
        speed_start=3,
        speed_stop=4,
        has_heading=True,
        is_control_affine=False,
        left_radius=wheelbase / math.tan(steering.high),
        right_radius=wheelbase / math.tan(-steering.low),
        wheelbase=wheelbase,
    )
    return Blueprint(vehicle, STATE, limits)


def derivative(vehicle: Vehicle, x: Vector, u: Vector, rates: Vector) -> None:
    """The equations of motion."""
    heading, speed, acceleration, steering_angle = x[2], x[3], u[0], u[1]
    rates[0] = speed * math.cos(heading)
    rates[1] = speed * math.sin(heading)
    rates[2] = speed * math.tan(steering_angle) / vehicle.wheelbase
    rates[3] = acceleration


def track(vehicle: Vehicle, x: Vector, setpoint: Setpoint, u: Vector) -> None:
    """Drive at the velocity's speed, and steer toward it, or first drive on if the goal is too near.

    A velocity that points far behind is met by a turn in reverse, which also gets the car away from a wall. Near the
    goal it turns at least twice as tightly as the arc through it, which pure pursuit would follow.
    """
    velocity, speed, error = setpoint.velocity, x[3], heading_error(x[2], setpoint.velocity)
    wanted_speed = math.sqrt(velocity[0] * velocity[0] + velocity[1] * velocity[1])
    if abs(error) > (_STOP_REVERSING if speed < 0.0 else _START_REVERSING):
        wanted_speed *= -1.0
    u[0] = min(_SPEED_GAIN, 0.5 / setpoint.dt) * (wanted_speed - speed)
    if not is_inside_turn(vehicle, error, setpoint.goal_range):
        for_heading = math.atan2(abs(turn_rate(error, setpoint.dt)) * vehicle.wheelbase, abs(speed))
        for_arc = math.atan2(4.0 * abs(math.sin(error)) * vehicle.wheelbase, setpoint.goal_range)
        u[1] = max(for_heading, for_arc) * (1.0 if (error >= 0.0) == (speed >= 0.0) else -1.0)
