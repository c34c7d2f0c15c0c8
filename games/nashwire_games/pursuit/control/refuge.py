"""Where a vehicle would stay if it had to, and how far that is from everything else.

Every vehicle has a way to stay put: to stop, to brake, or to circle if it cannot stop. Its *refuge* is the disc in
which it would stay, and its *lead* is a bound on how far it would travel first. Toward an obstacle in the direction -n,
its *barrier* is

    the gap from the refuge to the obstacle + min(0, n . lead).

The point q = the refuge's centre + lead moves with a velocity q' that is nearly linear in the control, and is 0 if the
vehicle stays put.
"""

import math
from typing import NamedTuple

from nashwire_games.actuator import LEAST_GAIN
from nashwire_games.pursuit.chase import Chase
from nashwire_games.pursuit.control.compensation import Actuation, usable_gain
from nashwire_games.pursuit.geometry import Point, add_to
from nashwire_games.pursuit.vehicles import dispatch
from nashwire_games.pursuit.vehicles.fleet import clip_control, derivative
from nashwire_games.vectors import Vector, zeros

LEFT, RIGHT = 1.0, -1.0  # the ways in which a vehicle may circle
ROUNDING = 1.0 + 1e-9  # widens a bound
DELAY = 0.2  # the delay in an agent's own loop that is allowed for, times the filter's rate
_TIME_NUDGE, _INPUT_NUDGE = 1e-6, 0.01  # the steps of finite differences; the first is times the filter's rate


class Refuge(NamedTuple):
    """Where a vehicle would stay."""

    centre: Point
    radius: float
    lead: Point


class Barrier(NamedTuple):
    """How far a refuge is from something, without the filter's margin."""

    value: float
    normal: Point  # the unit direction away from that thing


class Response(NamedTuple):
    """q' = constant + gains u, near one control."""

    constant: Vector  # (3,)
    gains: tuple[Vector, Vector, Vector]  # (3, m)


def refuge_of(chase: Chase, seat: int, x: Vector, side: float, gain: float) -> Refuge:
    """The refuge of a vehicle in the state x. `side` is the way that it would circle, if it cannot stop.

    With an actuator's `gain` below 1, it brakes and turns so much less.
    """
    strength = min(max(abs(gain), LEAST_GAIN), 1.0)
    vehicle, dimensions = chase.fleet.vehicles[seat], chase.arena.dimensions
    if vehicle.circles:
        turn = (vehicle.left_radius if side == LEFT else vehicle.right_radius) / strength
        centre = x[0] - side * turn * math.sin(x[2]), x[1] + side * turn * math.cos(x[2]), 0.0
        return Refuge(centre, vehicle.radius + turn, (0.0, 0.0, 0.0))
    velocity = zeros(vehicle.states)
    derivative(chase.fleet, seat, x, zeros(vehicle.inputs), velocity)
    dispatch.add_pending_speed(vehicle, x, velocity)
    seconds, square = 1.0 / chase.safety.rate, 0.0
    for i in range(dimensions):
        square += velocity[i] * velocity[i]
    if vehicle.braking > 0.0:
        seconds = max(seconds, math.sqrt(square) / (strength * vehicle.braking))
    return Refuge(_point(dimensions, 1.0, x), vehicle.radius, _point(dimensions, seconds, velocity))


def _point(dimensions: int, factor: float, x: Vector) -> Point:
    """A multiple of the first entries of x, filled up with zeros."""
    return factor * x[0], factor * x[1] if dimensions > 1 else 0.0, factor * x[2] if dimensions > 2 else 0.0


def linearize(
    chase: Chase, seat: int, x: Vector, u: Vector, side: float, actuation: Actuation, response: Response
) -> Refuge:
    """Write the `response` near the command u, by finite differences, and give the refuge."""
    vehicle, rate = chase.fleet.vehicles[seat], chase.safety.rate
    refuge, ahead, trial = refuge_of(chase, seat, x, side, actuation.gain), zeros(vehicle.states), zeros(vehicle.inputs)
    for nudged in range(-1, vehicle.inputs):
        for j in range(vehicle.inputs):
            trial[j] = usable_gain(actuation) * (u[j] + _INPUT_NUDGE if j == nudged else u[j])
        derivative(chase.fleet, seat, x, trial, ahead)
        add_to(ahead, actuation.drift)
        for i in range(vehicle.states):
            ahead[i] = x[i] + _TIME_NUDGE / rate * ahead[i]
        moved = refuge_of(chase, seat, ahead, side, actuation.gain)
        for i in range(3):
            speed = ((moved.centre[i] - refuge.centre[i]) + (moved.lead[i] - refuge.lead[i])) * rate / _TIME_NUDGE
            if nudged < 0:
                response.constant[i] = speed
            else:
                response.gains[i][nudged] = (speed - response.constant[i]) / _INPUT_NUDGE
    for i in range(3):
        for j in range(vehicle.inputs):
            response.constant[i] -= response.gains[i][j] * u[j]
    return refuge


def fit_control(chase: Chase, seat: int, response: Response, velocity: Vector, u: Vector) -> None:
    """Change u within its limits so that q' is nearest to this velocity, by coordinate descent."""
    fleet, gains, m = chase.fleet, response.gains, chase.fleet.vehicles[seat].inputs
    for _ in range(4):
        for j in range(m):
            along = square = 0.0
            for i in range(chase.arena.dimensions):
                missing = velocity[i] - response.constant[i]
                for k in range(m):
                    missing -= gains[i][k] * u[k]
                along += gains[i][j] * missing
                square += gains[i][j] * gains[i][j]
            if square > 1e-12:
                u[j] = min(max(u[j] + along / square, fleet.low[seat][j]), fleet.high[seat][j])
    clip_control(fleet, seat, u)


def barrier_to_ball(refuge: Refuge, centre: Point, radius: float, dimensions: int) -> Barrier:
    """The barrier against a ball, or with 2 `dimensions` against an upright pillar."""
    dx, dy = refuge.centre[0] - centre[0], refuge.centre[1] - centre[1]
    dz = refuge.centre[2] - centre[2] if dimensions == 3 else 0.0
    distance = math.sqrt(dx * dx + dy * dy + dz * dz)
    normal = (dx / distance, dy / distance, dz / distance) if distance > 0.0 else (0.0, 0.0, 0.0)
    return Barrier(distance - radius - refuge.radius + min(0.0, _dot(normal, refuge.lead)), normal)


def barrier_to_teammate(refuge: Refuge, theirs: Refuge) -> Barrier:
    """The barrier against a teammate's refuge, with both leads counted."""
    barrier = barrier_to_ball(refuge, theirs.centre, theirs.radius, 3)
    return Barrier(barrier.value + min(0.0, -_dot(barrier.normal, theirs.lead)), barrier.normal)


def barrier_to_wall(refuge: Refuge, axis: int, inward: float, bound: float) -> Barrier:
    """The barrier against the wall at -inward * bound on this axis."""
    normal = inward if axis == 0 else 0.0, inward if axis == 1 else 0.0, inward if axis == 2 else 0.0
    return Barrier(bound + inward * refuge.centre[axis] - refuge.radius + min(0.0, inward * refuge.lead[axis]), normal)


def _dot(a: Point, b: Point) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def extent(refuge: Refuge) -> float:
    """A bound, with room for rounding, on how far a refuge and its lead reach from its centre. Infinite if unknown."""
    bound = (refuge.radius + abs(refuge.lead[0]) + abs(refuge.lead[1]) + abs(refuge.lead[2])) * ROUNDING
    return bound if bound < math.inf else math.inf


def clearance(chase: Chase, refuge: Refuge, enough: float) -> float:
    """The least barrier against the obstacles and the walls, or `enough` if that is less."""
    least, centre, near, bounds = enough, refuge.centre, extent(refuge), chase.arena.bounds
    for index in range(len(chase.arena.obstacles)):
        obstacle = chase.arena.obstacles[index]
        within = near + (obstacle.radius + abs(least)) * ROUNDING
        if abs(centre[0] - obstacle.centre[0]) <= within and abs(centre[1] - obstacle.centre[1]) <= within:
            least = min(least, barrier_to_ball(refuge, obstacle.centre, obstacle.radius, obstacle.dimensions).value)
    for i in range(len(bounds)):
        least = min(least, bounds[i] - refuge.radius - max(abs(centre[i]), abs(centre[i] + refuge.lead[i])))
    return least


def overrun(chase: Chase, seat: int) -> float:
    """How far the refuge of a vehicle that circles may move while a control is delayed. Others' lead covers that."""
    vehicle = chase.fleet.vehicles[seat]
    return 2.0 * vehicle.max_speed * DELAY / chase.safety.rate if vehicle.circles else 0.0


def safer_side(chase: Chase, seat: int, x: Vector, kept: float, gain: float) -> float:
    """The way that a vehicle would circle. Where teammates can collide it is always left, so that they know it.

    It gives up the side that it has `kept`, if that is not 0, only for one that a delayed control cannot spoil.
    """
    if chase.safety.teammates_collide or not chase.fleet.vehicles[seat].circles:
        return LEFT
    left = clearance(chase, refuge_of(chase, seat, x, LEFT, gain), math.inf)
    right = clearance(chase, refuge_of(chase, seat, x, RIGHT, gain), math.inf)
    if kept != 0.0 and max(left, right) < chase.safety.margin + overrun(chase, seat):
        return kept
    return LEFT if left >= right else RIGHT
