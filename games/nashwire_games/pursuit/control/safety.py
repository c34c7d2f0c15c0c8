"""The safety filter: the control nearest to the commanded one under which no barrier h falls faster than rate * h.

Each h is a barrier of `refuge` less the margin. With n its normal, the constraint n . q' >= -rate h is linear in the
control. Staying put gives q' = 0, and so meets every constraint at once. Teammates each take half of their constraint,
in every direction in which the other may be by now.
"""

import math
from typing import NamedTuple

from nashwire_games.pursuit.chase import Chase
from nashwire_games.pursuit.control.compensation import Actuation
from nashwire_games.pursuit.control.refuge import (
    DELAY,
    LEFT,
    Refuge,
    Response,
    barrier_to_ball,
    barrier_to_teammate,
    barrier_to_wall,
    fit_control,
    linearize,
    refuge_of,
    safer_side,
)
from nashwire_games.pursuit.control.situation import ABSENT, Situation
from nashwire_games.pursuit.geometry import Point, squared_distance
from nashwire_games.pursuit.vehicles.fleet import can_collide, clip_control
from nashwire_games.vectors import Matrix, Vector, zeros

_SWEEPS = 30  # the most of Hildreth's method
_PASSES = 3  # the most, each linearised anew, for a vehicle whose rates are not affine in its control
_WIDEST = 0.98  # the sine of the widest angle by which a teammate's direction is doubted
_OLDEST = 1.0  # seconds: news that is older than this widens a teammate no further


class Constraints(NamedTuple):
    """Room for the filter's constraints, each of the form rows[k] . u >= minima[k]."""

    rows: Matrix  # (constraints, m)
    minima: Vector


def new_constraints(chase: Chase | None) -> Constraints:
    """Room, on lists, for as many constraints as one agent can have."""
    if chase is None or not chase.safety.is_on:
        return Constraints([], [])
    m, teammates = len(chase.fleet.low[0]), len(chase.fleet.vehicles) * chase.safety.teammates_collide
    count = len(chase.arena.obstacles) + 2 * len(chase.arena.bounds) + 5 * teammates + 2 * m
    return Constraints([[0.0] * m for _ in range(count)], [0.0] * count)


def filter_control(
    chase: Chase,
    situation: Situation,
    constraints: Constraints,
    seat: int,
    x: Vector,
    actuation: Actuation,
    kept_side: float,
    u: Vector,
) -> float:
    """Make the control u safe for an agent in the state x. Gives its `safer_side`, which it keeps for the next tick."""
    vehicle = chase.fleet.vehicles[seat]
    m, side = vehicle.inputs, safer_side(chase, seat, x, kept_side, actuation.gain)
    response = Response(zeros(3), (zeros(m), zeros(m), zeros(m)))
    clip_control(chase.fleet, seat, u)
    for _ in range(1 if vehicle.is_control_affine else _PASSES):
        refuge = linearize(chase, seat, x, u, side, actuation, response)
        count = _write_constraints(chase, situation, seat, refuge, response, constraints)
        if _meets_all(constraints, count, m, u):
            break
        _project(chase, seat, response, constraints, count, u)
    return side


def _write_constraints(
    chase: Chase, situation: Situation, seat: int, refuge: Refuge, response: Response, constraints: Constraints
) -> int:
    """Write the constraints against every obstacle, wall and teammate, and give their count."""
    arena, margin, count = chase.arena, chase.safety.margin, 0
    for index in range(len(arena.obstacles)):
        obstacle = arena.obstacles[index]
        barrier = barrier_to_ball(refuge, obstacle.centre, obstacle.radius, obstacle.dimensions)
        count = _add(constraints, count, response, barrier.normal, chase.safety.rate * (barrier.value - margin))
    for wall in range(2 * len(arena.bounds)):
        barrier = barrier_to_wall(refuge, wall // 2, 1.0 if wall % 2 else -1.0, arena.bounds[wall // 2])
        count = _add(constraints, count, response, barrier.normal, chase.safety.rate * (barrier.value - margin))
    for other in range(len(situation.unseen) if chase.safety.teammates_collide else 0):
        if situation.unseen[other] != ABSENT and can_collide(chase.fleet, seat, other):
            count = _add_teammate(chase, situation, other, refuge, response, constraints, count)
    return count


def _add_teammate(
    chase: Chase,
    situation: Situation,
    other: int,
    refuge: Refuge,
    response: Response,
    constraints: Constraints,
    count: int,
) -> int:
    """Add the constraints against one teammate, and give the new count.

    A teammate whose state has no velocity cannot be predicted, and two that run side by side each see the other behind.
    So such a one also has a constraint on each edge of the cone in which it may be.
    """
    rate, vehicle = chase.safety.rate, chase.fleet.vehicles[other]
    theirs = refuge_of(chase, other, situation.states[other], LEFT, 1.0)
    barrier, travel = barrier_to_teammate(refuge, theirs), min(situation.unseen[other], _OLDEST) * vehicle.max_speed
    gap, away = barrier.value - travel - chase.safety.margin, barrier.normal
    count = _add(constraints, count, response, away, rate * (0.5 * gap))
    if vehicle.has_velocity:
        return count
    travel += vehicle.max_speed * DELAY / rate
    square, level = squared_distance(3, refuge.centre, theirs.centre), math.sqrt(away[0] * away[0] + away[1] * away[1])
    ex, ey = (away[0] / level, away[1] / level) if level > 0.0 else (1.0, 0.0)
    sine = min(_WIDEST, travel / math.sqrt(square)) if square > 0.0 else 0.0
    cosine = math.sqrt(1.0 - sine * sine)
    for edge in range(2 * chase.arena.dimensions - 2):  # to the right and the left, and in space down and up
        turn = sine if edge % 2 else -sine
        normal = (
            cosine * away[0] - turn * (ey if edge < 2 else ex * away[2]),
            cosine * away[1] + turn * (ex if edge < 2 else -ey * away[2]),
            cosine * away[2] + turn * (0.0 if edge < 2 else level),
        )
        count = _add(constraints, count, response, normal, rate * (cosine * (0.5 * max(0.0, gap))))
    return count


def _add(constraints: Constraints, count: int, response: Response, normal: Point, closing_speed: float) -> int:
    """Add normal . q' >= -closing_speed, unless no control has any effect on it. Gives the new count."""
    row, gains, bound, square = constraints.rows[count], response.gains, -closing_speed, 0.0
    for i in range(3):
        bound -= normal[i] * response.constant[i]
    for j in range(len(gains[0])):
        row[j] = normal[0] * gains[0][j] + normal[1] * gains[1][j] + normal[2] * gains[2][j]
        square += row[j] * row[j]
    constraints.minima[count] = bound
    return count + 1 if square > 1e-18 else count


def _slack(constraints: Constraints, index: int, m: int, u: Vector) -> float:
    """By how much a control meets a constraint; below 0 if it breaks it."""
    row, total = constraints.rows[index], -constraints.minima[index]
    for j in range(m):
        total += row[j] * u[j]
    return total


def _meets_all(constraints: Constraints, count: int, m: int, u: Vector) -> bool:
    for index in range(count):  # noqa: SIM110 - Numba compiles no generator
        if _slack(constraints, index, m, u) < 0.0:
            return False
    return True


def _project(chase: Chase, seat: int, response: Response, constraints: Constraints, count: int, u: Vector) -> None:
    """Move u to the nearest control that meets the constraints, and then as far toward staying put as they all need."""
    fleet, m = chase.fleet, chase.fleet.vehicles[seat].inputs
    staying_put = zeros(m)
    for j in range(m):
        staying_put[j] = u[j]
    fit_control(chase, seat, response, zeros(3), staying_put)
    for edge in range(2 * m):  # the limits of the inputs are constraints too
        limited, is_upper = edge // 2, edge % 2
        for j in range(m):
            constraints.rows[count + edge][j] = 0.0 if j != limited else -1.0 if is_upper else 1.0
        constraints.minima[count + edge] = -fleet.high[seat][limited] if is_upper else fleet.low[seat][limited]
    _hildreth(constraints, count + 2 * m, m, u)
    clip_control(fleet, seat, u)
    fraction = 1.0
    for index in range(count):
        slack, safe_slack = _slack(constraints, index, m, u), _slack(constraints, index, m, staying_put)
        if slack < min(safe_slack, 0.0) - 1e-9:
            fraction = min(fraction, max(safe_slack, 0.0) / (safe_slack - slack))
    for j in range(m):
        u[j] = staying_put[j] + fraction * (u[j] - staying_put[j])


def _hildreth(constraints: Constraints, count: int, m: int, u: Vector) -> None:
    """Project u onto the constraints by Hildreth's method: coordinate ascent on their multipliers."""
    multipliers, squares = zeros(count), zeros(count)
    for index in range(count):
        for j in range(m):
            squares[index] += constraints.rows[index][j] * constraints.rows[index][j]
    for _ in range(_SWEEPS):
        largest = 0.0
        for index in range(count):
            step = max(-multipliers[index], -_slack(constraints, index, m, u) / squares[index])
            multipliers[index] += step
            largest = max(largest, step * step * squares[index])
            for j in range(m if step != 0.0 else 0):
                u[j] += step * constraints.rows[index][j]
        if largest < 1e-20:
            break
