"""The arithmetic of one pursuit tick.

Each function runs plain on lists or compiled on arrays, to the same bits: keep to loops in a fixed order, and to
`+ - * /` and `sqrt`. Results go into `out`. The pursuers have the first seats.
"""

import math
from typing import Any, TypeAlias

from nashwire_schemas.rng import GAME, normal, normals

Vector: TypeAlias = Any  # a list of numbers, or a one-dimensional array
Matrix: TypeAlias = Any  # a list of such lists, or a two-dimensional array
Predictor: TypeAlias = tuple[Matrix, Vector, Vector]
# Each agent's state, the tick that it describes (-1 if it is unknown), and whether it is in the team.
Belief: TypeAlias = tuple[Matrix, Vector, Vector]
Sides: TypeAlias = tuple[int, int]  # the number of pursuers, and the seat of an evader

START, SENSOR, PROBE, PROCESS, WANDER = range(GAME, GAME + 5)
# The referee's part of the world's state, after the bodies. The captor is a seat, or -1.
CAPTOR, CAPTURE_TIME, CLOSEST, DIVERGED = range(4)
VERDICT_SIZE = 4
OUTCOMES = None, "captured", "diverged", "escaped", "reached"
NASH, SCRIPTED, RANDOM, FLEEING = range(4)  # how the evader plays
NOT_FINITE = 1e100  # stands, in a state, for an entry that has no finite value


def dot(a: Vector, b: Vector) -> float:
    """The sum of products over the length of `a`."""
    total = 0.0
    for j in range(len(a)):
        total += a[j] * b[j]
    return total


def squared_distance(position: int, a: Vector, b: Vector) -> float:
    """Between two states, whose first `position` entries are their positions."""
    square = 0.0
    for i in range(position):
        square += (a[i] - b[i]) * (a[i] - b[i])
    return square


def phase_at(firsts: Vector, tick: int) -> int:
    """The index of the last of these ascending ticks that has come, or 0."""
    phase = 0
    while phase + 1 < len(firsts) and firsts[phase + 1] <= tick:
        phase += 1
    return phase


def shorten(x: Vector, start: int, stop: int, limit: float) -> None:
    """Scale x[start:stop] down to this length; 0 is no limit. Doing it twice changes nothing more."""
    if limit > 0.0:
        square = 0.0
        for i in range(start, stop):
            square += x[i] * x[i]
        if square > limit * limit * (1.0 + 1e-12):
            for i in range(start, stop):
                x[i] *= limit / math.sqrt(square)


def add_noise(shake: float, seed: int, seat: int, tick: int, first: int, x: Vector) -> None:
    """Add a tick's process noise to x[first:]."""
    if shake > 0.0:
        for i in range(first, len(x)):
            x[i] += shake * normal(seed, PROCESS, seat, tick, i)


def move(
    drift: Matrix,
    drive: Matrix,
    limits: Vector,
    ground: tuple[Vector, int, float, int],
    seat: int,
    tick: int,
    x: Vector,
    u: Vector,
    out: Vector,
) -> None:
    """One body's tick: drift x + drive u, then process noise, its top speed and the walls.

    `limits` is its greatest control and speed, and u becomes the control that was applied. `ground` is the arena's
    bounds (perhaps none), the length of a position, the standard deviation of a tick's noise, and the seed.
    """
    bounds, position, shake, seed = ground
    shorten(u, 0, len(u), limits[0])
    for i in range(len(x)):
        out[i] = dot(x, drift[i]) + dot(u, drive[i])
    add_noise(shake, seed, seat, tick, position if position < len(x) else 0, out)
    shorten(out, position, 2 * position, limits[1])
    for i in range(len(bounds)):
        if not -bounds[i] <= out[i] <= bounds[i]:
            out[i] = bounds[i] if out[i] > 0.0 else -bounds[i]
            if out[position + i] * out[i] > 0.0:
                out[position + i] = 0.0


def sense(x: Vector, sigma: float, seed: int, seat: int, tick: int, out: Vector) -> None:
    """What an agent's sensor makes of its own state."""
    for i in range(len(x)):
        out[i] = x[i]
    for first in range(0, len(x) if sigma > 0.0 else 0, 4):
        noise = normals(seed, SENSOR, seat, tick, first)
        for i in range(min(4, len(x) - first)):
            out[first + i] += sigma * noise[i]


def predict(predictor: Predictor, x: Vector, start: int, age: int, out: Vector) -> None:
    """The state at x[start:] as it would be `age` ticks on with no control: T^age x, by repeated squaring.

    `predictor` is the powers T^(2^j), (levels, n, n); a list of how many of them are known so far; and a spare state.
    """
    powers, known, spare = predictor
    for i in range(len(out)):
        out[i] = x[start + i]
    level = 0
    while age > 0:
        if level == known[0]:
            for i in range(len(out)):
                for j in range(len(out)):
                    total = 0.0
                    for k in range(len(out)):
                        total += powers[level - 1][i][k] * powers[level - 1][k][j]
                    powers[level][i][j] = total
            known[0] = level + 1
        if age & 1:
            for i in range(len(out)):
                spare[i] = dot(out, powers[level][i])
            for i in range(len(out)):
                out[i] = spare[i]
        age, level = age >> 1, level + 1


def new_predictor(transition: list[list[float]], ticks: int) -> Predictor:
    """A predictor on lists, for ages of up to `ticks`."""
    n = len(transition)
    return [transition, *([[0.0] * n for _ in range(n)] for _ in range(ticks.bit_length()))], [1], [0.0] * n


def prediction_error(predictor: Predictor, reading: Vector, last: Vector, age: int, scratch: Vector) -> float:
    """The distance of a reading from the prediction of one that is `age` ticks older."""
    predict(predictor, last, 0, age, scratch)
    square = 0.0
    for i in range(len(scratch)):
        square += (reading[i] - scratch[i]) * (reading[i] - scratch[i])
    return math.sqrt(square)


def aim(belief: Belief, viewer: int, predictor: Predictor, tick: int, scratch: Vector, out: Vector) -> int:
    """Write the state that a viewer's pursuit is aimed at, and give its age: the evader's, if it is known.

    One that has never heard of the evader makes for the mean of its neighbours, or with none stays as it is.
    """
    (states, ticks, team), last, count = belief, len(belief[0]) - 1, 0
    if ticks[last] >= 0:
        predict(predictor, states[last], 0, 0, out)
        return int(tick - ticks[last])
    predict(predictor, states[viewer], 0, tick - ticks[viewer], out)
    for seat in range(last):
        if team[seat] and seat != viewer:
            count += 1
            predict(predictor, states[seat], 0, tick - ticks[seat], scratch)
            for i in range(len(out)):
                out[i] += (scratch[i] - out[i]) / count
    return 0


def survey(belief: Belief, basis: Matrix, predictor: Predictor, tick: int, scratch: Matrix, out: Vector) -> None:
    """The team's offsets from the evader, predicted for this tick and averaged with each row of `basis` as weights.

    They are 0 while the evader is unknown. `scratch` has two states.
    """
    (states, ticks, team), evader, own = belief, scratch[0], scratch[1]
    n, last = len(own), len(states) - 1
    for index in range(len(basis) * n):
        out[index] = 0.0
    if ticks[last] < 0:
        return
    predict(predictor, states[last], 0, tick - ticks[last], evader)
    for seat in range(last):
        if team[seat]:
            predict(predictor, states[seat], 0, tick - ticks[seat], own)
            for group in range(len(basis)):
                weight = basis[group][seat]
                for i in range(n if weight != 0.0 else 0):
                    out[group * n + i] += weight * (own[i] - evader[i])
    for group in range(len(basis)):
        mass = 0.0
        for seat in range(last):
            mass += basis[group][seat] * basis[group][seat] if team[seat] else 0.0
        for i in range(n if mass > 0.0 else 0):
            out[group * n + i] /= mass


def start_verdict(
    bodies: Matrix, sides: Sides, position: int, moving: int, radius: float, dt: float, out: Vector
) -> float:
    """Write the referee's first verdict, and give the game's length scale.

    That is the greatest of the pursuers' distances, 100 ticks of their speeds relative to the evader, and 100 radii.
    """
    (pursuers, evader), nearest, farthest = sides, math.inf, 1e4 * radius * radius
    for seat in range(pursuers):
        distance = travel = 0.0
        for i in range(position):
            offset = bodies[seat][i] - bodies[evader][i]
            distance += offset * offset
        for i in range(position, position + moving):
            step = 100.0 * dt * (bodies[seat][i] - bodies[evader][i])
            travel += step * step
        nearest, farthest = min(nearest, distance), max(farthest, distance, travel)
    out[CAPTOR], out[CAPTURE_TIME], out[CLOSEST], out[DIVERGED] = -1.0, 0.0, math.sqrt(nearest), 0.0
    return math.sqrt(farthest) if farthest > 0.0 else math.inf


def judge(
    before: Matrix,
    after: Matrix,
    presence: Vector,
    sides: Sides,
    referee: tuple[int, float, float, float],
    tick: int,
    out: Vector,
) -> None:
    """Update the verdict from each pursuer's closest approach, on a straight line between two ticks.

    `referee` is the length of a position, the capture radius, dt and the game's length scale. A pursuer that is down
    cannot capture. Divergence is judged first. It is: floats coarser than the radius; a pursuer a million scales away;
    or one that jumps farther in a tick than both the scale and its closest approach, so that its path is unknown.
    """
    (position, radius, dt, scale), (pursuers, evader) = referee, sides
    limit = min(max(radius, 1e-7 * scale) * 4503599627370496.0, NOT_FINITE)
    closest, captor, time = out[CLOSEST], -1.0, 0.0
    for seat in range(len(after)):
        for i in range(len(after[seat])):
            if not abs(after[seat][i]) < (limit if i < position else NOT_FINITE):
                out[DIVERGED] = 1.0
                return
    for seat in range(pursuers):
        # The squared distance at share s of the tick is a s s + 2 b s + c.
        a = b = c = 0.0
        for i in range(position):
            offset = before[seat][i] - before[evader][i]
            change = after[seat][i] - after[evader][i] - offset
            a += change * change
            b += change * offset
            c += offset * offset
        share = min(1.0, max(0.0, -b / a)) if a > 0.0 else 0.0
        distance = math.sqrt(max(0.0, (a * share + 2.0 * b) * share + c))
        if distance > 1e6 * scale or (a > scale * scale and a > distance * distance):
            out[DIVERGED] = 1.0
            return
        if presence[seat] < 0.0:
            continue
        closest = min(closest, distance)
        if distance < radius:
            outside = c - radius * radius
            entry = outside / (math.sqrt(max(0.0, b * b - a * outside)) - b) if outside > 0.0 else 0.0
            if captor < 0.0 or (tick + entry) * dt < time:
                captor, time = float(seat), (tick + entry) * dt
    out[CAPTOR], out[CAPTURE_TIME], out[CLOSEST] = captor, time, closest


def outcome(verdict: Vector, reached: bool, tick: int, ticks: int) -> int:
    """The place in `OUTCOMES` of how a game of `ticks` ticks stands. `reached`: an evader has reached the target."""
    if reached:
        return 4
    return 1 if verdict[CAPTOR] >= 0.0 else 2 if verdict[DIVERGED] > 0.0 else 3 if tick >= ticks else 0
