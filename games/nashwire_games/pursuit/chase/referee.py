"""The world's part of a chase: motion, captures, collisions, cost, and the platform's assignment.

The `books` are the world's state after the bodies: the `orders` of a frame, each evader's time of capture, the tally,
and the verdict on the whole game, whose captor and time are those of the last evader.
"""

import math
from typing import Any, NamedTuple

from nashwire_games.pursuit.chase.assignment import Matching, assign, is_outdated
from nashwire_games.pursuit.chase.control import extrapolate
from nashwire_games.pursuit.chase.objectives import forfeit, quadratic_cost
from nashwire_games.pursuit.chase.safety import can_collide
from nashwire_games.pursuit.chase.setting import DIMENSIONS, QUADRATIC, SIZE, TARGET, TIME, Chase
from nashwire_games.pursuit.chase.vehicles import LINEAR, MODEL, QUADROTOR, RADIUS, SPEED, STATES, integrate, limit
from nashwire_games.pursuit.tick import (
    CAPTOR,
    CAPTURE_TIME,
    CLOSEST,
    DIVERGED,
    VERDICT_SIZE,
    Belief,
    Matrix,
    Predictor,
    Vector,
    add_noise,
    judge,
    move,
    shorten,
    start_verdict,
)

TALLY = "collisions", "target_distance", "tick_cost"
COLLISIONS, TARGET_DISTANCE, TICK_COST = range(-VERDICT_SIZE - len(TALLY), -VERDICT_SIZE)  # from the end of the books
VERDICT, BEFORE, AFTER = 14, 12, 13  # rows of `Chase.work`


class Referee(NamedTuple):
    """What only the platform's side of the tick has. Weights and values are those of the linear game."""

    Q: Any  # (pursuers, n, n)
    R: Any  # (agents, m, m)
    values: Any  # (kinds of pursuer, kinds of evader, n, n): the policy's value matrices of one against one
    matching: Matching
    ticks: int  # of a run that does not end early


def open_books(chase: Chase, bodies: Matrix, moving: int, books: Vector) -> float:
    """Write the first books, and give the game's length scale, as `start_verdict` does."""
    verdict, end, scale = chase.work[VERDICT], len(books) - VERDICT_SIZE, 0.0
    for index in range(len(books)):
        books[index] = -1.0 if index < len(bodies) or index == end + CAPTOR else 0.0
    books[end + CLOSEST] = nearest = math.inf
    for evader in range(chase.pursuers, len(bodies)):
        sides = chase.pursuers, evader
        scale = max(scale, start_verdict(bodies, sides, chase.position, moving, chase.radius, chase.dt, verdict))
        books[end + CLOSEST] = min(books[end + CLOSEST], verdict[CLOSEST])
        if chase.objective == TARGET:
            nearest = min(nearest, _approach(chase.position, bodies[evader], bodies[evader], chase.target, 1.0))
            books[TARGET_DISTANCE] = nearest
    return scale


def reassign(chase: Chase, referee: Referee, predictor: Predictor, belief: Belief, tick: int, books: Vector) -> None:
    """The platform's turn before a frame: bring the assignment up to date with its belief."""
    states, ticks, team = belief
    for seat in range(len(team)):
        chase.live[seat] = 1.0 if (team[seat] > 0 if seat < chase.pursuers else books[seat] < 0.0) else 0.0
    if is_outdated(chase, books):
        for seat in range(len(team)):
            extrapolate(chase, predictor, seat, states[seat], tick - ticks[seat])
        assign(chase, referee.values, referee.matching, books)


def drive(
    chase: Chase,
    plant: tuple[Matrix, Matrix, Vector],
    ground: tuple[Vector, int, float, int],
    seat: int,
    tick: int,
    x: Vector,
    u: Vector,
    out: Vector,
) -> None:
    """As `move`, for any vehicle. `plant` is the drift, drive and limits that a linear body moves by.

    A state with no finite value is left for the referee to find: no wall or top speed makes it a plausible one.
    """
    (bounds, position, shake, seed), vehicle = ground, chase.fleet.vehicles[seat]
    limit(chase.fleet, seat, u)
    if vehicle[MODEL] == LINEAR:
        move(plant[0], plant[1], plant[2], ground, seat, tick, x, u, out)
    else:
        if not integrate(chase.fleet, seat, x, u, chase.dt, chase.steps, out):
            return
        add_noise(shake, seed, seat, tick, position if position < vehicle[STATES] else 0, out)
        if vehicle[MODEL] == QUADROTOR:
            shorten(out, 3, 6, vehicle[SPEED])
        for i in range(len(bounds)):
            if not -bounds[i] <= out[i] <= bounds[i]:
                out[i] = bounds[i] if out[i] > 0.0 else -bounds[i]
                if vehicle[MODEL] == QUADROTOR and out[3 + i] * out[i] > 0.0:
                    out[3 + i] = 0.0
    for i in range(int(vehicle[STATES]), len(out)):
        out[i] = 0.0


def is_captured(chase: Chase, orders: Vector, seat: int) -> bool:
    """Whether the books, or a frame's orders, say that this is an evader with a captor."""
    return bool(seat >= chase.pursuers and orders[seat] >= 0.0)


def rest(x: Vector, u: Vector, out: Vector) -> None:
    """In place of `drive` for a captured evader: no control is applied, and its state stays as it is."""
    for i in range(len(u)):
        u[i] = 0.0
    for i in range(len(x)):
        out[i] = x[i]


def keep_books(
    chase: Chase,
    referee: Referee,
    motion: tuple[Matrix, Matrix, Matrix],
    controls: Matrix,
    presence: Vector,
    scale: float,
    tick: int,
    books: Vector,
) -> None:
    """Judge a tick. `motion` is the bodies before it, where `judge` takes them to have come from, and after it.

    A captured evader takes no more part.
    """
    (before, came, after), verdict, end = motion, chase.work[VERDICT], len(books) - VERDICT_SIZE
    evaders, at_large, nearest = len(after) - chase.pursuers, 0, books[TARGET_DISTANCE]
    collisions, cost = _collisions(chase, before, after, books), 0.0
    if chase.duels and chase.objective == QUADRATIC:
        cost = quadratic_cost(chase, referee.Q, referee.R, before, after, controls, books)
    for evader in range(chase.pursuers, len(after)):
        if books[evader] >= 0.0:
            continue
        verdict[CAPTOR], verdict[CLOSEST], verdict[DIVERGED] = -1.0, books[end + CLOSEST], 0.0
        judge(
            came,
            after,
            presence,
            (chase.pursuers, evader),
            (chase.position, chase.radius, chase.dt, scale),
            tick,
            verdict,
        )
        if verdict[DIVERGED] > 0.0:
            seconds_left, books[end + DIVERGED] = (referee.ticks - tick) * chase.dt, 1.0
            books[TICK_COST] = forfeit(chase, referee.Q, before, after, seconds_left, books[TARGET_DISTANCE], scale)
            return
        share, books[end + CLOSEST] = 1.0, verdict[CLOSEST]
        if verdict[CAPTOR] >= 0.0:
            books[evader], books[evader + evaders] = verdict[CAPTOR], verdict[CAPTURE_TIME]
            share = verdict[CAPTURE_TIME] / chase.dt - tick
        else:
            at_large += 1
        if chase.objective == TARGET:
            nearest = min(nearest, _approach(chase.position, before[evader], after[evader], chase.target, share))
    arrived = chase.objective == TARGET and nearest <= chase.radius
    for evader in range(chase.pursuers, len(after) if at_large == 0 and not arrived else 0):
        if books[evader + evaders] >= books[end + CAPTURE_TIME]:
            books[end + CAPTOR], books[end + CAPTURE_TIME] = books[evader], books[evader + evaders]
    if chase.objective == TIME:
        cost = chase.dt if at_large else books[end + CAPTURE_TIME] - tick * chase.dt
    elif chase.objective == TARGET:
        cost, books[TARGET_DISTANCE] = books[TARGET_DISTANCE] - nearest, nearest
    books[TICK_COST] = cost
    books[COLLISIONS] += collisions


def has_arrived(chase: Chase, books: Vector) -> bool:
    """Whether an evader has come within the capture radius of the target."""
    return bool(chase.objective == TARGET and books[TARGET_DISTANCE] <= chase.radius)


def _approach(dimensions: int, start: Vector, end: Vector, point: Vector, share: float) -> float:
    """The least distance to a point, on this first share of a straight line."""
    a = b = c = 0.0
    for i in range(dimensions):
        offset, change = start[i] - point[i], end[i] - start[i]
        a, b, c = a + change * change, b + change * offset, c + offset * offset
    share = min(share, max(0.0, -b / a)) if a > 0.0 else 0.0
    return math.sqrt(max(0.0, (a * share + 2.0 * b) * share + c))


def _enters(dimensions: int, start: Vector, end: Vector, centre: Vector, size: float) -> int:
    """1 if a straight line begins outside a ball and passes through it, and otherwise 0."""
    inside = _approach(dimensions, start, end, centre, 1.0) < size
    return 1 if inside and _approach(dimensions, start, end, centre, 0.0) >= size else 0


def _collisions(chase: Chase, before: Matrix, after: Matrix, books: Vector) -> int:
    """How many contacts begin in a tick: of a body with an obstacle, or of two teammates."""
    vehicles, start, end, count = chase.fleet.vehicles, chase.work[BEFORE], chase.work[AFTER], 0
    for seat in range(len(after)):
        if is_captured(chase, books, seat):
            continue
        for index in range(len(chase.obstacles)):
            obstacle = chase.obstacles[index]
            size = obstacle[SIZE] + vehicles[seat][RADIUS]
            count += _enters(int(obstacle[DIMENSIONS]), before[seat], after[seat], obstacle, size)
        for other in range(seat if chase.crowded else 0):
            if can_collide(chase, seat, other) and (other < chase.pursuers or books[other] < 0.0):
                for i in range(chase.position):
                    start[i], end[i] = before[seat][i], after[seat][i] - (after[other][i] - before[other][i])
                count += _enters(
                    chase.position, start, end, before[other], vehicles[seat][RADIUS] + vehicles[other][RADIUS]
                )
    return count
