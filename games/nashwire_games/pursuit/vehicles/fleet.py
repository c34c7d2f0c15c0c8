"""Every agent's vehicle, and what is done alike for all of them: limiting a control, and integrating."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from nashwire_games.interface import NOT_FINITE
from nashwire_games.pursuit.formulas.program import evaluate
from nashwire_games.pursuit.geometry import add_to, clip_norm
from nashwire_games.pursuit.vehicles import dispatch
from nashwire_games.pursuit.vehicles.vehicle import PROGRAMMED, Vehicle
from nashwire_games.vectors import Matrix, Vector, zeros

LONGEST_STEP = 0.02  # seconds, of the integrator


class Fleet(NamedTuple):
    """The pursuers have the first seats, and the evaders the others."""

    pursuers: int
    vehicles: Sequence[Vehicle]  # by seat
    low: Matrix  # (agents, m): the least of each input
    high: Matrix  # (agents, m): the greatest
    operations: Matrix  # (rows, 4): the equations of the programmed vehicles


def clip_control(fleet: Fleet, seat: int, u: Vector) -> None:
    """Bring a control within the limit of each input, and then within its greatest length."""
    low, high = fleet.low[seat], fleet.high[seat]
    m = min(len(u), len(low))
    for i in range(m):
        if u[i] < low[i]:
            u[i] = low[i]
        elif u[i] > high[i]:
            u[i] = high[i]
        u[i] += 0.0  # -0 becomes 0: plain and compiled `min` and `max` may choose differently between them
    clip_norm(u, 0, m, fleet.vehicles[seat].max_norm)


def derivative(fleet: Fleet, seat: int, x: Vector, u: Vector, rates: Vector) -> None:
    """Write f(x, u) of an agent's vehicle."""
    vehicle = fleet.vehicles[seat]
    if vehicle.model == PROGRAMMED:
        first, stop = vehicle.first_operation, vehicle.stop_operation
        evaluate(fleet.operations, first, stop, x, u, zeros(stop - first), rates)
    else:
        dispatch.derivative(vehicle, x, u, rates)


def integrate(
    fleet: Fleet, seat: int, x: Vector, u: Vector, drift: Vector, seconds: float, steps: int, after: Vector
) -> bool:
    """Write the state after holding u for this long, by equal steps of the classical Runge-Kutta method.

    `drift` is added to the state's rate, and may be empty. The speed is cut at every stage, so the vehicle never drives
    farther than its top speed allows. An entry that has no finite value at any step becomes `NOT_FINITE`. Gives whether
    all stayed finite.
    """
    vehicle, h, finite = fleet.vehicles[seat], seconds / steps, True
    n = vehicle.states
    point, slope, total = zeros(n), zeros(n), zeros(n)
    for i in range(len(after)):
        after[i] = x[i] if i < n else 0.0
    for _ in range(steps):
        for i in range(n):
            point[i], total[i] = after[i], 0.0
        for stage in range(4):
            limit_speed(vehicle, point)
            derivative(fleet, seat, point, u, slope)
            add_to(slope, drift)
            weight, ahead = 2.0 if 0 < stage < 3 else 1.0, 0.5 * h if stage < 2 else h
            for i in range(n):
                total[i] += weight * slope[i]
                point[i] = after[i] + ahead * slope[i]
        for i in range(n):
            if after[i] != NOT_FINITE:
                after[i] += h / 6.0 * total[i]
            if not abs(after[i]) < NOT_FINITE:
                after[i], finite = NOT_FINITE, False
        if finite:
            limit_speed(vehicle, after)
    return finite


def limit_speed(vehicle: Vehicle, x: Vector) -> None:
    """Cut a state to the vehicle's top speed, if its speed is part of its state."""
    if vehicle.speed_stop > vehicle.speed_start:
        clip_norm(x, vehicle.speed_start, vehicle.speed_stop, vehicle.max_speed)


def steps_in(seconds: float) -> int:
    """How many steps of the integrator cover this time."""
    return max(1, math.ceil(seconds / LONGEST_STEP - 1e-9))


def can_collide(fleet: Fleet, seat: int, other: int) -> bool:
    """Whether these two are teammates, and not both points."""
    teammates = (seat < fleet.pursuers) == (other < fleet.pursuers)
    return teammates and seat != other and fleet.vehicles[seat].radius + fleet.vehicles[other].radius > 0.0
