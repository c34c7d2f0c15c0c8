"""The neural critic, and the play that follows from it. Each function runs plain or compiled to the same bits.

The critic judges a trio: two pursuers and an evader. A lone pursuer counts as two in one place. With d_k the distance
of pursuer k, z_k the trio's features as that pursuer sees them, and N a perceptron with two hidden layers,

    W = mean_k((d_k exp N(z_k))^-2)^(-1/2)

is the capture radius plus the metres that the evader has yet to gain: its top speed times the time to capture, or how
much nearer it will come to the target. Each side wants its top speed along the gradient of the value in its own
position, and a Dubins car turns by the slope in its heading: those are the controls of Isaacs' equation. Other
vehicles track that velocity. With N = 0 it is plain pursuit and flight.
"""

import math
from typing import TypeAlias

from nashwire_games.pursuit.chase.safety import RATES, TRIAL
from nashwire_games.pursuit.chase.setting import SIZE, TARGET, Chase
from nashwire_games.pursuit.chase.tracking import detour, track
from nashwire_games.pursuit.chase.vehicles import DUBINS, INPUTS, MODEL, SIMPLE, SPEED, derivative
from nashwire_games.pursuit.critic_network import FEATURES, HIDDEN, log_value
from nashwire_games.pursuit.tick import Vector

Trio: TypeAlias = tuple[int, int, int]  # the seats of two pursuers and an evader

WORK = HIDDEN
# Rows of `Chase.layers`. The gradient of W in each pursuer's features has two.
INPUT, LOWER, UPPER, BACK, FACING, VELOCITY, GRADIENT = range(7)
_PULL = 0.03  # toward the evader, so that a pursuer on whom the value does not depend still closes in
_HEADING = -1
_SHARPEST = 1.2  # radians: the most by which the velocity that a Dubins car wants differs from its heading
_LOOKAHEAD = 3.0  # seconds in which an evader with no goal avoids obstacles


def act(weights: Vector, chase: Chase, seat: int, orders: Vector, u: Vector) -> None:
    """Write an agent's control over zeros, from `chase.seen` and `chase.live`. `orders` has each pursuer's evader.

    A pursuer plays in a trio with the nearest of those that share its evader, and an evader with the nearest two.
    """
    pursuing = seat < chase.pursuers
    evader = int(orders[seat]) if pursuing else seat
    if evader < 0 or chase.live[evader] == 0.0:
        evader, least = -1, math.inf
        for other in range(chase.pursuers, len(chase.live)):
            distance = between(chase, chase.seen[seat], chase.seen[other])
            if chase.live[other] > 0.0 and distance < least:
                evader, least = other, distance
    if evader < 0:
        return
    first, second, nearest, next_nearest = seat if pursuing else -1, -1, 0.0 if pursuing else math.inf, math.inf
    for other in range(chase.pursuers):
        if other != seat and chase.live[other] > 0.0 and (not pursuing or orders[other] == evader):
            distance = between(chase, chase.seen[other], chase.seen[evader])
            if distance < nearest:
                first, second, nearest, next_nearest = other, first, distance, nearest
            elif distance < next_nearest:
                second, next_nearest = other, distance
    if first >= 0:
        trio = first, first if second < 0 else second, evader
        appraise(weights, chase, trio)
        velocity = chase.layers[VELOCITY]
        reach = want(weights[0], chase, trio, seat, velocity)
        detour(chase, seat, chase.seen[seat], reach, velocity)
        track(chase, seat, chase.seen[seat], math.inf, velocity, u)  # when to drive on is for the critic to learn


def between(chase: Chase, a: Vector, b: Vector) -> float:
    """The distance between two positions."""
    square = 0.0
    for i in range(chase.position):
        square += (a[i] - b[i]) * (a[i] - b[i])
    return math.sqrt(square)


def appraise(weights: Vector, chase: Chase, trio: Trio) -> float:
    """W. It leaves in `chase.layers` which way each of the trio faces, and the gradient of W in the features."""
    layers, rates, trial = chase.layers, chase.work[RATES], chase.work[TRIAL]
    for j in range(len(trial)):
        trial[j] = 1.0 if j == 0 else 0.0
    for member in range(3):  # its velocity under a unit of its first input, as a share of its top speed
        seat = trio[member]
        vehicle = chase.fleet.vehicles[seat]
        derivative(chase.fleet, seat, chase.seen[seat], trial, rates)
        for i in range(2):
            layers[FACING][2 * member + i] = 0.0 if vehicle[MODEL] == SIMPLE else rates[i] / vehicle[SPEED]
    first = second = 0.0
    for side in range(2):
        describe(weights[0], chase, trio, side, layers[INPUT])
        first, second = second, math.exp(-2.0 * log_value(weights, layers[INPUT], layers[GRADIENT + side]))
    value: float = weights[0] / math.sqrt(0.5 * (first + second))
    for i in range(FEATURES):
        layers[GRADIENT][i] *= value * first / (first + second)
        layers[GRADIENT + 1][i] *= value * second / (first + second)
    return value


def describe(scale: float, chase: Chase, trio: Trio, side: int, z: Vector) -> None:
    """Write the features as the trio's pursuer `side` sees them. Directions are along and across its line of sight.

    0 to 3: its range and height; 4 to 7: its mate; 8 to 13: how the three face; 14 to 16: the target; 17 to 22: the
    obstacles as the evader and it feel them; 23 to 25: the walls; 26 to 29: the pursuers' speeds and turn rates;
    30 and 31: for a Dubins car, how near the evader is to the centres of its turning circles.
    """
    fleet, facing, tiny = chase.fleet, chase.layers[FACING], 1e-9 * scale
    own, mate, evader = chase.seen[trio[side]], chase.seen[trio[1 - side]], chase.seen[trio[2]]
    for i in range(FEATURES):
        z[i] = 0.0
    d, theirs = between(chase, own, evader) + tiny, between(chase, mate, evader) + tiny
    z[0], z[1], z[2] = math.log(d / scale), 2.0 * chase.radius / (d + chase.radius), 2.0 * d / (d + scale) - 1.0
    z[4], z[5] = (evader[0] - mate[0]) / theirs, (evader[1] - mate[1]) / theirs
    z[6] = 3.0 * (theirs - d) / (theirs + d)
    if chase.position == 3:
        z[3], z[7] = (evader[2] - own[2]) / d, (evader[2] - mate[2]) / theirs
    for i in range(2):
        z[8 + i], z[10 + i], z[12 + i] = facing[2 * side + i], facing[2 - 2 * side + i], facing[4 + i]
    if chase.objective == TARGET:
        goal = between(chase, chase.target, evader) + tiny
        z[14], z[15] = (chase.target[0] - evader[0]) / goal, (chase.target[1] - evader[1]) / goal
        z[16] = 2.0 * (goal - d) / (goal + d)
    for index in range(len(chase.obstacles)):
        obstacle = chase.obstacles[index]
        for at in (17, 20):
            x = evader if at == 17 else own
            dx, dy, size = obstacle[0] - x[0], obstacle[1] - x[1], 2.0 * obstacle[SIZE]
            nearness = size * size / (size * size + dx * dx + dy * dy)
            z[at] += 4.0 * nearness * nearness * dx / size
            z[at + 1] += 4.0 * nearness * nearness * dy / size
            z[at + 2] += nearness * nearness
    for i in range(min(2, len(chase.bounds))):
        ahead, behind = d / (d + abs(chase.bounds[i] - evader[i])), d / (d + abs(chase.bounds[i] + evader[i]))
        z[23 + i] = ahead - behind
        z[25] += ahead + behind
    for k in range(2):
        seat = trio[(side + k) % 2]
        vehicle = fleet.vehicles[seat]
        z[26 + k] = vehicle[SPEED] / (vehicle[SPEED] + fleet.vehicles[trio[2]][SPEED]) * 4.0 - 2.0
        z[28 + k] = 0.0 if vehicle[MODEL] == SIMPLE else 1.0 / (1.0 + abs(fleet.high[seat][int(vehicle[INPUTS]) - 1]))
    dx, dy = evader[0] - own[0], evader[1] - own[1]
    flat = math.sqrt(dx * dx + dy * dy) + tiny
    for at in (4, 8, 10, 12, 14, 17, 20, 23):
        z[at], z[at + 1] = (z[at] * dx + z[at + 1] * dy) / flat, (z[at + 1] * dx - z[at] * dy) / flat
    if fleet.vehicles[trio[side]][MODEL] == DUBINS:
        turns = d * fleet.high[trio[side]][0] / fleet.vehicles[trio[side]][SPEED]
        z[30], z[31] = 6.0 / (2.0 + turns * (turns + 2.0 * z[9])), 6.0 / (2.0 + turns * (turns - 2.0 * z[9]))


def want(scale: float, chase: Chase, trio: Trio, seat: int, velocity: Vector) -> float:
    """After `appraise`, write the velocity that one of the trio wants, and give how far ahead it should look."""
    x, evader, vehicles = chase.seen[seat], chase.seen[trio[2]], chase.fleet.vehicles
    pursuing, top, square = seat != trio[2], vehicles[seat][SPEED], 0.0
    goal, sign = evader if pursuing or chase.objective != TARGET else chase.target, -1.0 if pursuing else 1.0
    reach, pull = between(chase, x, goal), _PULL * vehicles[trio[2]][SPEED] / top if pursuing else 1.0
    for i in range(chase.position):
        velocity[i] = sign * _slope(scale, chase, trio, seat, i)
        velocity[i] += pull * (goal[i] - x[i]) / reach if reach > 0.0 else 0.0
        square += velocity[i] * velocity[i]
    if vehicles[seat][MODEL] == DUBINS and square > 0.0:
        # It turns by the slope in its heading. That vanishes on a straight run, where the slope in position leads.
        cosine, sine, turning = math.cos(x[2]), math.sin(x[2]), top / chase.fleet.high[seat][0]
        error = math.atan2(velocity[1] * cosine - velocity[0] * sine, velocity[0] * cosine + velocity[1] * sine)
        ahead, apart = 0.5 + 0.5 * math.cos(error), between(chase, x, chase.seen[trio[2 if pursuing else 0]])
        doubt = math.sqrt(square) * (0.05 * turning + 0.03 * apart)  # a slope below this may be the critic's error
        turn = sign * _slope(scale, chase, trio, seat, _HEADING) / doubt + ahead * ahead * error
        heading = x[2] + min(max(turn, -_SHARPEST), _SHARPEST)
        velocity[0], velocity[1], square = math.cos(heading), math.sin(heading), 1.0
    for i in range(chase.position):
        velocity[i] *= top / math.sqrt(square) if square > 0.0 else 0.0
    return reach if pursuing or chase.objective == TARGET else float(_LOOKAHEAD * top)


def _slope(scale: float, chase: Chase, trio: Trio, seat: int, entry: int) -> float:
    """The derivative of W in an entry of a position, or in `_HEADING`. That of the features is a central difference."""
    x, z, facing, slope = chase.seen[seat], chase.layers[INPUT], chase.layers[FACING], 0.0
    here, nudge = x[max(entry, 0)], 1e-6 if entry == _HEADING else 1e-6 * scale
    for trial in range(4):
        sign, gradient = 1.0 if trial < 2 else -1.0, chase.layers[GRADIENT + trial % 2]
        if entry == _HEADING:
            _face(trio, seat, x[2] + sign * nudge, facing)
        else:
            x[entry] = here + sign * nudge
        describe(scale, chase, trio, trial % 2, z)
        for k in range(FEATURES):
            slope += sign * gradient[k] * z[k]
    if entry == _HEADING:
        _face(trio, seat, x[2], facing)
    else:
        x[entry] = here
    return 0.5 * slope / nudge


def _face(trio: Trio, seat: int, heading: float, facing: Vector) -> None:
    for member in range(3):
        if trio[member] == seat:
            facing[2 * member], facing[2 * member + 1] = math.cos(heading), math.sin(heading)
