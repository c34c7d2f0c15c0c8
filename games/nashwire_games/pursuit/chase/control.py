"""What a built-in agent does in a chase, from what it has been shown.

A frame's `orders` have the seat of each pursuer's evader, or -1, and then each evader's captor, or -1.
"""

import math

from nashwire_games.pursuit.chase import network
from nashwire_games.pursuit.chase.exact import meeting_point
from nashwire_games.pursuit.chase.safety import RATES, REST
from nashwire_games.pursuit.chase.setting import EXACT, NETWORK, QUADRATIC, TARGET, Chase, Tactics
from nashwire_games.pursuit.chase.tracking import detour, track
from nashwire_games.pursuit.chase.vehicles import SPEED, derivative
from nashwire_games.pursuit.tick import NOT_FINITE, Matrix, Predictor, Vector, predict, squared_distance

WANTED, MEAN = 12, 13  # rows of `Chase.work`
_LOOKAHEAD = 3.0  # seconds in which an evader with no goal avoids obstacles


def extrapolate(chase: Chase, predictor: Predictor, seat: int, state: Vector, ticks: int) -> None:
    """Write into `chase.seen` where a body would be so many ticks on with no control. A vehicle goes straight on."""
    x, rates = chase.seen[seat], chase.work[RATES]
    predict(predictor, state, 0, ticks if chase.linear else 0, x)
    if ticks > 0 and not chase.linear:
        derivative(chase.fleet, seat, x, chase.work[REST], rates)
        for i in range(chase.position):
            if abs(rates[i]) < NOT_FINITE:  # a user's model may have no rate at a control that it is never given
                x[i] += ticks * chase.dt * rates[i]


def gather(
    chase: Chase, predictor: Predictor, states: Matrix, ages: Vector, age: int, team: Vector, orders: Vector, focus: int
) -> None:
    """Fill `chase.seen`, `live` and `late` from states that are `age` + `ages` ticks old.

    A negative entry of `ages` marks an agent that is unknown. If `focus` is an evader's seat, only it and its
    pursuers are `seen`.
    """
    for seat in range(len(chase.seen)):
        ticks, known = age + int(ages[seat]), ages[seat] >= 0
        if focus < 0 or seat == focus or (seat < chase.pursuers and orders[seat] == focus):
            extrapolate(chase, predictor, seat, states[seat], ticks if known else 0)
        playing = seat < chase.pursuers or orders[seat] < 0.0
        chase.live[seat] = 1.0 if known and (team[seat] > 0 if seat < chase.pursuers else playing) else 0.0
        chase.late[seat] = -1.0 if not (known and playing) else ticks * chase.dt if team[seat] > 0 else 0.0


def steer(chase: Chase, tactics: Tactics, seat: int, sensed: Vector, orders: Vector, flight: float, u: Vector) -> None:
    """After `gather`, write the agent's control over zeros. An evader with a `flight` of 0 or more only flees."""
    x, wanted, pursuing = chase.seen[seat], chase.work[WANTED], seat < chase.pursuers
    for i in range(len(x)):
        x[i] = sensed[i]
    for i in range(len(wanted)):
        wanted[i] = 0.0
    if not pursuing and orders[seat] >= 0.0:
        return
    chase.live[seat] = 1.0
    if tactics.law == NETWORK and flight < 0.0:
        network.act(tactics.network, chase, seat, orders, u)
        return
    evader, top = int(orders[seat]) if pursuing else seat, chase.fleet.vehicles[seat][SPEED]
    if evader < 0 or chase.live[evader] == 0.0:  # the platform holds it to be lost, or it cannot see its own evader
        evader = _nearest(chase, seat, chase.pursuers, len(chase.live))
    if evader < 0:
        return
    hunters = 0
    for other in range(chase.pursuers):
        shares = orders[other] == evader or (not pursuing and chase.objective != QUADRATIC)
        chase.marks[other] = 1.0 if other == seat or (shares and chase.live[other] > 0.0) else 0.0
        hunters += int(chase.marks[other])
    reach = _distance(chase, x, chase.seen[evader]) if pursuing else _LOOKAHEAD * top
    if flight >= 0.0:
        nearest = _nearest(chase, seat, 0, chase.pursuers)
        if nearest >= 0:
            _head(chase, chase.seen[nearest], x, flight if chase.linear else flight * top)
    elif tactics.law == EXACT and hunters:
        meeting_point(chase, chase.marks, evader, chase.work[MEAN])
        reach = _head(chase, x, chase.work[MEAN], top)
    elif chase.objective == TARGET and not pursuing and not chase.linear:
        reach = _head(chase, x, chase.target, top)
    else:
        _linear_policy(chase, tactics, seat, evader, hunters)
        if chase.objective != QUADRATIC and not chase.linear:
            _head(chase, chase.work[REST], wanted, top)
    if chase.linear:
        for i in range(len(u)):
            u[i] = wanted[i]
        return
    if top > 0.0 and _distance(chase, chase.work[REST], wanted) > top:
        _head(chase, chase.work[REST], wanted, top)
    detour(chase, seat, x, reach, wanted)
    track(chase, seat, x, reach, wanted, u)


def _linear_policy(chase: Chase, tactics: Tactics, seat: int, evader: int, hunters: int) -> None:
    """With d a marked pursuer's offset and m their mean: u = -own (d - m) - duel m, and u_e = -mean(duel d).

    Pursuers that do not cooperate take m = d. In a game of time an evader weighs each d by 1 / |d|^3.
    """
    wanted, mean, theirs, own = chase.work[WANTED], chase.work[MEAN], chase.seen[evader], tactics.own
    for i in range(len(own[0])):
        mean[i] = 0.0
    for other in range(chase.pursuers):
        if chase.marks[other] == 0.0 or (seat != evader and other != seat and not chase.cooperate):
            continue
        weight = 1.0 / hunters if chase.cooperate or seat == evader else 1.0
        if seat == evader and chase.objective != QUADRATIC and not chase.linear:
            distance = max(_distance(chase, chase.seen[other], theirs), 1e-30)
            weight /= distance * distance * distance
        gain = tactics.duels[int(chase.kinds[other if seat == evader else evader])]
        for i in range(len(own[0])):
            offset = weight * (chase.seen[other][i] - theirs[i])
            mean[i] += offset
            for row in range(len(own)):
                wanted[row] -= gain[row][i] * offset
    for row in range(len(own) if seat != evader else 0):
        for i in range(len(own[0])):
            wanted[row] -= own[row][i] * (chase.seen[seat][i] - theirs[i] - mean[i])


def _nearest(chase: Chase, seat: int, first: int, stop: int) -> int:
    """The live agent among these seats that is nearest to this one, or -1."""
    nearest, least = -1, math.inf
    for other in range(first, stop):
        distance = _distance(chase, chase.seen[seat], chase.seen[other])
        if chase.live[other] > 0.0 and distance < least:
            nearest, least = other, distance
    return nearest


def _distance(chase: Chase, a: Vector, b: Vector) -> float:
    return math.sqrt(squared_distance(chase.position, a, b))


def _head(chase: Chase, start: Vector, end: Vector, speed: float) -> float:
    """Want this speed in the direction from one point to another, and give their distance."""
    wanted, distance = chase.work[WANTED], _distance(chase, start, end)
    for i in range(chase.position):
        wanted[i] = speed * (end[i] - start[i]) / distance if distance > 0.0 else 0.0
    return distance
