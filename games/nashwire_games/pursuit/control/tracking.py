"""From the velocity that a guidance law commands to a vehicle's control, by way of the obstacles."""

import math

from nashwire_games.pursuit.chase import Chase
from nashwire_games.pursuit.control.compensation import Actuation
from nashwire_games.pursuit.control.refuge import LEFT, Response, fit_control, linearize
from nashwire_games.pursuit.vehicles import dispatch
from nashwire_games.pursuit.vehicles.fleet import integrate
from nashwire_games.pursuit.vehicles.vehicle import OWN_LAW, SEARCH, Setpoint
from nashwire_games.vectors import Vector, zeros

LOOKAHEAD = 3.0  # seconds in which an evader with no goal avoids obstacles
_HORIZON = 1.0  # seconds for which the search imagines a vehicle to hold a control


def detour(chase: Chase, seat: int, x: Vector, reach: float, velocity: Vector) -> None:
    """Turn a velocity, in the plane, onto the tangent of the first obstacle that it would meet within `reach`."""
    obstacles = chase.arena.obstacles
    if not len(obstacles):
        return
    speed = math.sqrt(velocity[0] * velocity[0] + velocity[1] * velocity[1])
    if speed == 0.0:
        return
    ex, ey, first_hit = velocity[0] / speed, velocity[1] / speed, reach
    for index in range(len(obstacles)):
        centre, is_ball = obstacles[index].centre, obstacles[index].dimensions == 3
        radius = obstacles[index].radius + chase.fleet.vehicles[seat].radius + 2.0 * chase.safety.margin
        dx, dy = centre[0] - x[0], centre[1] - x[1]
        along, across = dx * ex + dy * ey, dy * ex - dx * ey
        if along <= 0.0 or abs(across) >= radius or (is_ball and abs(centre[2] - x[2]) >= radius):
            continue
        hit = along - math.sqrt(radius * radius - across * across)
        if along < reach and hit < first_hit:
            first_hit, distance = hit, math.sqrt(dx * dx + dy * dy)
            sine = min(1.0, radius / distance) * (-1.0 if across > 0.0 else 1.0)
            cosine = math.sqrt(1.0 - sine * sine)
            velocity[0] = speed * (dx * cosine - dy * sine) / distance
            velocity[1] = speed * (dx * sine + dy * cosine) / distance


def track(chase: Chase, seat: int, x: Vector, setpoint: Setpoint, u: Vector) -> None:
    """Write into u, which is all zeros, the control that comes nearest to giving the setpoint's velocity."""
    vehicle = chase.fleet.vehicles[seat]
    if vehicle.tracking == OWN_LAW:
        dispatch.track(vehicle, x, setpoint, u)
    elif vehicle.tracking == SEARCH:
        _search(chase, seat, x, setpoint.velocity, u)
    else:
        response = Response(zeros(3), (zeros(vehicle.inputs), zeros(vehicle.inputs), zeros(vehicle.inputs)))
        linearize(chase, seat, x, u, LEFT, Actuation(1.0, zeros(0)), response)
        fit_control(chase, seat, response, setpoint.velocity, u)


def _search(chase: Chase, seat: int, x: Vector, velocity: Vector, u: Vector) -> None:
    """Try each input's ends and middle in every combination, and then ever smaller steps around the best."""
    low, high, m = chase.fleet.low[seat], chase.fleet.high[seat], chase.fleet.vehicles[seat].inputs
    trial, best, combinations = zeros(m), math.inf, 1
    for _ in range(m):
        combinations *= 3
    for attempt in range(combinations + 8 * m):
        digits, step = attempt, attempt - combinations
        for j in range(m):
            trial[j] = low[j] + 0.5 * ((digits + 1) % 3) * (high[j] - low[j]) if step < 0 else u[j]
            digits //= 3
        if step >= 0:
            j = step // 2 % m
            change = (high[j] - low[j]) / (4 << step // (2 * m)) * (1.0 if step % 2 else -1.0)
            trial[j] = min(max(u[j] + change, low[j]), high[j])
        miss = _squared_miss(chase, seat, x, velocity, trial)
        if miss < best:
            best = miss
            for j in range(m):
                u[j] = trial[j]


def _squared_miss(chase: Chase, seat: int, x: Vector, velocity: Vector, u: Vector) -> float:
    """How far holding u for the horizon would leave a vehicle from where the velocity leads, squared."""
    ahead, seconds, square = zeros(len(x)), max(_HORIZON, 2.0 * chase.dt), 0.0
    integrate(chase.fleet, seat, x, u, zeros(0), seconds, 3, ahead)
    for i in range(chase.arena.dimensions):
        error = ahead[i] - x[i] - seconds * velocity[i]
        square += error * error
    return square
