"""The vehicles' equations, their limits and their integrator. Each function runs plain or compiled to the same bits.

    simple      x = position                         u = velocity               x' = u
    unicycle    x = [x, y, heading]                  u = [speed, turn rate]     x' = [u0 cos h, u0 sin h, u1]
    dubins      x = [x, y, heading]                  u = [turn rate]            x' = [v cos h, v sin h, u0]
    quadrotor   x = [x, y, z, vx, vy, vz, roll, pitch]     u = [wanted roll, wanted pitch, vertical acceleration]
                vx' = g tan(pitch), vy' = -g tan(roll), vz' = u2, roll' = (u0 - roll) / LAG, pitch' = (u1 - pitch) / LAG

States and controls are padded with zeros to the longest in the game.
"""

import math
from typing import NamedTuple

from nashwire_games.pursuit.formulas.program import evaluate
from nashwire_games.pursuit.tick import NOT_FINITE, Matrix, Vector, shorten

LINEAR, SIMPLE, UNICYCLE, DUBINS, QUADROTOR, CUSTOM = range(6)
# A vehicle's row: its model; the lengths of its state and control; its top speed and the greatest length of its control
# (0 for none); its radius; and the rows of its program.
MODEL, STATES, INPUTS, SPEED, NORM, RADIUS, FIRST, STOP = range(8)
GRAVITY = 9.81
LAG = 0.15  # seconds: the time constant of a quadrotor's attitude loop
LONGEST_STEP = 0.02  # seconds


class Fleet(NamedTuple):
    """Every agent's vehicle. A `LINEAR` one's program is what any agent may know of it: B, and constant velocity."""

    vehicles: Matrix  # (agents, 8)
    low: Matrix  # (agents, m): the least of each input
    high: Matrix
    program: Matrix  # (rows, 4)
    values: Vector  # working space, as long as the longest program
    stages: Matrix  # (3, n): working space


def limit(fleet: Fleet, seat: int, u: Vector) -> None:
    """Bring a control within the limit of each input, and then within its greatest length."""
    low, high = fleet.low[seat], fleet.high[seat]
    m = min(len(u), len(low))
    for i in range(m):
        if u[i] < low[i]:
            u[i] = low[i]
        elif u[i] > high[i]:
            u[i] = high[i]
        u[i] += 0.0  # -0 becomes 0: plain and compiled `min` and `max` may choose differently between them
    shorten(u, 0, m, fleet.vehicles[seat][NORM])


def derivative(fleet: Fleet, seat: int, x: Vector, u: Vector, out: Vector) -> None:
    """Write f(x, u) over the vehicle's own entries of `out`."""
    vehicle = fleet.vehicles[seat]
    model = vehicle[MODEL]
    if model == SIMPLE:
        for i in range(int(vehicle[STATES])):
            out[i] = u[i]
    elif model == UNICYCLE:
        out[0], out[1], out[2] = u[0] * math.cos(x[2]), u[0] * math.sin(x[2]), u[1]
    elif model == DUBINS:
        out[0], out[1], out[2] = vehicle[SPEED] * math.cos(x[2]), vehicle[SPEED] * math.sin(x[2]), u[0]
    elif model == QUADROTOR:
        out[0], out[1], out[2] = x[3], x[4], x[5]
        out[3], out[4], out[5] = GRAVITY * math.tan(x[7]), -GRAVITY * math.tan(x[6]), u[2]
        out[6], out[7] = (u[0] - x[6]) / LAG, (u[1] - x[7]) / LAG
    else:
        evaluate(fleet.program, int(vehicle[FIRST]), int(vehicle[STOP]), x, u, fleet.values, out)


def integrate(fleet: Fleet, seat: int, x: Vector, u: Vector, seconds: float, steps: int, out: Vector) -> bool:
    """Write the state after holding u for this long, by equal steps of the classical Runge-Kutta method.

    An entry that has no finite value at any step becomes `NOT_FINITE`. Gives whether all stayed finite.
    """
    n, h, finite = int(fleet.vehicles[seat][STATES]), seconds / steps, True
    point, slope, total = fleet.stages[0], fleet.stages[1], fleet.stages[2]
    for i in range(len(out)):
        out[i] = x[i] if i < n else 0.0
    for _ in range(steps):
        for i in range(n):
            point[i], total[i] = out[i], 0.0
        for stage in range(4):
            derivative(fleet, seat, point, u, slope)
            weight, ahead = 2.0 if 0 < stage < 3 else 1.0, 0.5 * h if stage < 2 else h
            for i in range(n):
                total[i] += weight * slope[i]
                point[i] = out[i] + ahead * slope[i]
        for i in range(n):
            if out[i] != NOT_FINITE:
                out[i] += h / 6.0 * total[i]
            if not abs(out[i]) < NOT_FINITE:
                out[i], finite = NOT_FINITE, False
    return finite


def steps_in(dt: float) -> int:
    """How many steps of the integrator make a tick."""
    return max(1, math.ceil(dt / LONGEST_STEP - 1e-9))
