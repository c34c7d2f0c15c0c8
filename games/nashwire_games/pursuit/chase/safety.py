"""The safety filter: the control nearest to the wanted one under which no barrier h falls faster than rate * h.

Every vehicle has a way to stay put: to stop, to brake, or for a Dubins car to circle. Its refuge is the disc in which
it would stay, and its lead is a bound on how far it would travel first. Toward an obstacle in the direction -n,

    h = the gap from the refuge to the obstacle - margin + min(0, n . lead),

and with q = the refuge's centre + lead, the condition n . q' >= -rate h is linear in the control. Staying put gives
q' = 0 and so meets every condition at once. Teammates each take half of their condition, in every direction in which
the other may be by now.
"""

import math

from nashwire_games.pursuit.chase.setting import DIMENSIONS, SIZE, Chase
from nashwire_games.pursuit.chase.vehicles import (
    DUBINS,
    GRAVITY,
    INPUTS,
    LAG,
    LINEAR,
    MODEL,
    QUADROTOR,
    RADIUS,
    SPEED,
    STATES,
    derivative,
    limit,
)
from nashwire_games.pursuit.tick import Matrix, Vector

LEAD, REACH = 3, 6  # a refuge is its centre, its lead and its radius
LEFT, RIGHT = 1.0, -1.0
# Rows of `Chase.work`. The first three are the columns' gains G in q' = drift + G u.
TOWARD = 15
DRIFT, MINE, THEIRS, AHEAD, RATES, REST, NORMAL, BACKUP, TRIAL = range(3, 12)
ROUNDING = 1.0 + 1e-9  # widens a bound
_NUDGE = 1e-6
_SWEEPS = 30
DELAY = 0.2  # the delay in an agent's own loop that is allowed for, times the rate
_WIDEST = 0.98  # the sine of the widest angle by which a teammate's direction is doubted
_OLDEST = 1.0  # seconds: news that is older than this widens a teammate no further


def refuge(chase: Chase, seat: int, x: Vector, side: float, out: Vector) -> None:
    """Write the refuge of a vehicle in state x. `side` is the way that a Dubins car would circle."""
    fleet, p = chase.fleet, chase.position
    vehicle, rates = fleet.vehicles[seat], chase.work[RATES]
    for i in range(3):
        out[i], out[LEAD + i] = x[i] if i < p else 0.0, 0.0
    out[REACH] = vehicle[RADIUS]
    if vehicle[MODEL] == DUBINS:
        turning = vehicle[SPEED] / (fleet.high[seat][0] if side == LEFT else -fleet.low[seat][0])
        out[0] -= side * turning * math.sin(x[2])
        out[1] += side * turning * math.cos(x[2])
        out[REACH] += turning
        return
    derivative(fleet, seat, x, chase.work[REST], rates)
    if vehicle[MODEL] == QUADROTOR:  # its tilt adds this much speed before it is level
        rates[0] += LAG * GRAVITY * math.tan(x[7])
        rates[1] -= LAG * GRAVITY * math.tan(x[6])
    seconds, square = 1.0 / chase.rate, 0.0
    for i in range(p):
        square += rates[i] * rates[i]
    if chase.braking[seat] > 0.0:
        seconds = max(seconds, math.sqrt(square) / chase.braking[seat])
    for i in range(p):
        out[LEAD + i] = seconds * rates[i]


def linearize(chase: Chase, seat: int, x: Vector, u: Vector, side: float) -> None:
    """Write the refuge, and q' = drift + G u near this control, into `chase.work`. It is by finite differences."""
    fleet, work = chase.fleet, chase.work
    n, m = int(fleet.vehicles[seat][STATES]), int(fleet.vehicles[seat][INPUTS])
    mine, moved, ahead, trial, drift = work[MINE], work[THEIRS], work[AHEAD], work[TRIAL], work[DRIFT]
    refuge(chase, seat, x, side, mine)
    for nudged in range(-1, m):
        for j in range(m):
            trial[j] = u[j] + 0.01 if j == nudged else u[j]
        derivative(fleet, seat, x, trial, ahead)
        for i in range(n):
            ahead[i] = x[i] + _NUDGE / chase.rate * ahead[i]
        refuge(chase, seat, ahead, side, moved)
        for i in range(3):
            speed = ((moved[i] - mine[i]) + (moved[LEAD + i] - mine[LEAD + i])) * chase.rate / _NUDGE
            if nudged < 0:
                drift[i] = speed
            else:
                work[i][nudged] = (speed - drift[i]) / 0.01
    for i in range(3):
        for j in range(m):
            drift[i] -= work[i][j] * u[j]


def fit(chase: Chase, seat: int, velocity: Vector, u: Vector) -> None:
    """After `linearize`, change u within its limits so that q' is nearest to this velocity, an input at a time."""
    fleet, work, m = chase.fleet, chase.work, int(chase.fleet.vehicles[seat][INPUTS])
    for _ in range(4):
        for j in range(m):
            along = square = 0.0
            for i in range(chase.position):
                missing = velocity[i] - work[DRIFT][i]
                for k in range(m):
                    missing -= work[i][k] * u[k]
                along += work[i][j] * missing
                square += work[i][j] * work[i][j]
            if square > 1e-12:
                u[j] = min(max(u[j] + along / square, fleet.low[seat][j]), fleet.high[seat][j])
    limit(fleet, seat, u)


def gap(mine: Vector, centre: Vector, dimensions: int, size: float, normal: Vector) -> float:
    """The barrier of a refuge against a ball, without the margin. It writes the direction from the ball."""
    square = lead = 0.0
    for i in range(3):
        normal[i] = mine[i] - centre[i] if i < dimensions else 0.0
        square += normal[i] * normal[i]
    distance = math.sqrt(square)
    for i in range(3):
        normal[i] = normal[i] / distance if distance > 0.0 else 0.0
        lead += normal[i] * mine[LEAD + i]
    return float(distance - size - mine[REACH] + min(0.0, lead))


def extent(mine: Vector) -> float:
    """A bound, with room for rounding, on how far a refuge and its lead reach from its centre. Infinite if unknown."""
    bound = (mine[REACH] + abs(mine[LEAD]) + abs(mine[LEAD + 1]) + abs(mine[LEAD + 2])) * ROUNDING
    return float(bound if bound < math.inf else math.inf)


def clearance(chase: Chase, mine: Vector, enough: float) -> float:
    """A refuge's least barrier against the obstacles and the walls, without the margin, or `enough` if that is less."""
    least, x, y, near = enough, mine[0], mine[1], extent(mine)
    for index in range(len(chase.obstacles)):
        obstacle = chase.obstacles[index]
        within = near + (obstacle[SIZE] + abs(least)) * ROUNDING
        if abs(x - obstacle[0]) <= within and abs(y - obstacle[1]) <= within:
            least = min(least, gap(mine, obstacle, int(obstacle[DIMENSIONS]), obstacle[SIZE], chase.work[NORMAL]))
    for i in range(len(chase.bounds)):
        least = min(least, chase.bounds[i] - mine[REACH] - max(abs(mine[i]), abs(mine[i] + mine[LEAD + i])))
    return least


def overrun(chase: Chase, seat: int) -> float:
    """How far a Dubins car's refuge may move while a control is delayed. Other vehicles' is within their lead."""
    vehicle = chase.fleet.vehicles[seat]
    return 2.0 * vehicle[SPEED] * DELAY / chase.rate if vehicle[MODEL] == DUBINS else 0.0


def safer_side(chase: Chase, seat: int, x: Vector, kept: float) -> float:
    """The way that a Dubins car would circle. Where teammates can collide it is always left, so that they know it.

    It gives up the side that it has `kept`, if that is not 0, only for one that a delayed control cannot spoil.
    """
    if chase.crowded or chase.fleet.vehicles[seat][MODEL] != DUBINS:
        return LEFT
    mine = chase.work[MINE]
    refuge(chase, seat, x, LEFT, mine)
    left = clearance(chase, mine, math.inf)
    refuge(chase, seat, x, RIGHT, mine)
    right = clearance(chase, mine, math.inf)
    if kept != 0.0 and max(left, right) < chase.margin + overrun(chase, seat):
        return kept
    return LEFT if left >= right else RIGHT


def gap_to_teammate(chase: Chase, mine: Vector, other: int, x: Vector) -> float:
    """As `gap`, against the refuge of a teammate in state x."""
    theirs, normal, lead = chase.work[THEIRS], chase.work[NORMAL], 0.0
    refuge(chase, other, x, LEFT, theirs)
    barrier = gap(mine, theirs, 3, theirs[REACH], normal)
    for i in range(3):
        lead -= normal[i] * theirs[LEAD + i]
    return barrier + min(0.0, lead)


def can_collide(chase: Chase, seat: int, other: int) -> bool:
    """Whether these are teammates, and not both points."""
    vehicles, teammates = chase.fleet.vehicles, (seat < chase.pursuers) == (other < chase.pursuers)
    return bool(teammates and seat != other and vehicles[seat][RADIUS] + vehicles[other][RADIUS] > 0.0)


def keep_safe(chase: Chase, seat: int, x: Vector, u: Vector, kept: float = 0.0) -> float:
    """Filter a control, in the agent's own state x. Its teammates are in `chase.seen` and `chase.late`.

    Gives its `safer_side`, which is to be `kept` for the next tick.
    """
    fleet, work, rows, late = chase.fleet, chase.work, chase.barriers, chase.late
    m, mine, normal, count = int(fleet.vehicles[seat][INPUTS]), work[MINE], work[NORMAL], 0
    limit(fleet, seat, u)
    side = safer_side(chase, seat, x, kept)
    linearize(chase, seat, x, u, side)
    for index in range(len(chase.obstacles)):
        obstacle = chase.obstacles[index]
        barrier = gap(mine, obstacle, int(obstacle[DIMENSIONS]), obstacle[SIZE], normal)
        count += _condition(chase, m, barrier - chase.margin, rows[count])
    for wall in range(2 * len(chase.bounds)):
        axis, inward = wall // 2, 1.0 if wall % 2 else -1.0
        for i in range(3):
            normal[i] = inward if i == axis else 0.0
        barrier = chase.bounds[axis] + inward * mine[axis] - mine[REACH] + min(0.0, inward * mine[LEAD + axis])
        count += _condition(chase, m, barrier - chase.margin, rows[count])
    for other in range(len(late) if chase.crowded else 0):
        if late[other] >= 0.0 and can_collide(chase, seat, other):
            unseen = min(late[other], _OLDEST) * fleet.vehicles[other][SPEED]
            barrier = gap_to_teammate(chase, mine, other, chase.seen[other]) - unseen
            count += _condition(chase, m, 0.5 * (barrier - chase.margin), rows[count])
            if fleet.vehicles[other][MODEL] != LINEAR and fleet.vehicles[other][MODEL] != QUADROTOR:
                unseen += fleet.vehicles[other][SPEED] * DELAY / chase.rate
                count = _cone(chase, m, 0.5 * max(0.0, barrier - chase.margin), unseen, count)
    for index in range(count):
        if _slack(rows[index], m, u) < 0.0:
            _project(chase, seat, count, u)
            break
    return side


def _cone(chase: Chase, m: int, barrier: float, unseen: float, count: int) -> int:
    """After `gap_to_teammate`, add conditions on the edges of the cone in which it may be. Gives the new count.

    A teammate whose state has no velocity cannot be predicted, and two that run side by side each see the other behind.
    """
    normal, toward, square = chase.work[NORMAL], chase.work[TOWARD], 0.0
    for i in range(3):
        toward[i] = normal[i]
        square += (chase.work[MINE][i] - chase.work[THEIRS][i]) * (chase.work[MINE][i] - chase.work[THEIRS][i])
    level = math.sqrt(toward[0] * toward[0] + toward[1] * toward[1])
    ex, ey = (toward[0] / level, toward[1] / level) if level > 0.0 else (1.0, 0.0)
    sine = min(_WIDEST, unseen / math.sqrt(square)) if square > 0.0 else 0.0
    cosine = math.sqrt(1.0 - sine * sine)
    for edge in range(2 * chase.position - 2):
        turn = sine if edge % 2 else -sine
        normal[0] = cosine * toward[0] - turn * (ey if edge < 2 else ex * toward[2])
        normal[1] = cosine * toward[1] + turn * (ex if edge < 2 else -ey * toward[2])
        normal[2] = cosine * toward[2] + turn * (0.0 if edge < 2 else level)
        count += _condition(chase, m, cosine * barrier, chase.barriers[count])
    return count


def _condition(chase: Chase, m: int, barrier: float, row: Vector) -> int:
    """Write a . u >= b as a, b, a . a and a multiplier of 0. Gives 1, or 0 if no control has any effect on it."""
    work, normal = chase.work, chase.work[NORMAL]
    row[m], row[m + 1], row[m + 2] = -chase.rate * barrier, 0.0, 0.0
    for i in range(3):
        row[m] -= normal[i] * work[DRIFT][i]
    for j in range(m):
        row[j] = normal[0] * work[0][j] + normal[1] * work[1][j] + normal[2] * work[2][j]
        row[m + 1] += row[j] * row[j]
    return 1 if row[m + 1] > 1e-18 else 0


def _slack(row: Vector, m: int, u: Vector) -> float:
    total: float = -row[m]
    for j in range(m):
        total += row[j] * u[j]
    return total


def _project(chase: Chase, seat: int, count: int, u: Vector) -> None:
    """Hildreth's method for the nearest control, and then as much of staying put as makes every condition hold."""
    fleet, backup, m = chase.fleet, chase.work[BACKUP], int(chase.fleet.vehicles[seat][INPUTS])
    rows: Matrix = chase.barriers
    for j in range(len(backup)):
        backup[j] = u[j] if j < m else 0.0
    fit(chase, seat, chase.work[REST], backup)
    for edge in range(2 * m):
        row, upper = rows[count + edge], edge % 2
        for j in range(m):
            row[j] = 0.0 if j != edge // 2 else -1.0 if upper else 1.0
        row[m], row[m + 1], row[m + 2] = -fleet.high[seat][edge // 2] if upper else fleet.low[seat][edge // 2], 1.0, 0.0
    for _ in range(_SWEEPS):
        largest = 0.0
        for index in range(count + 2 * m):
            row = rows[index]
            step = max(-row[m + 2], -_slack(row, m, u) / row[m + 1])
            row[m + 2] += step
            largest = max(largest, step * step * row[m + 1])
            for j in range(m if step != 0.0 else 0):
                u[j] += step * row[j]
        if largest < 1e-20:
            break
    limit(fleet, seat, u)
    share = 1.0
    for index in range(count):
        wanted, safe = _slack(rows[index], m, u), _slack(rows[index], m, backup)
        if wanted < min(safe, 0.0) - 1e-9:
            share = min(share, max(safe, 0.0) / (safe - wanted))
    for j in range(m):
        u[j] = backup[j] + share * (u[j] - backup[j])
