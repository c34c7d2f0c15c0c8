"""The cost of a tick of a chase, which docs/chases.md defines. Each function runs plain or compiled to the same bits.

No agent leaves the cost by failing: a pursuer that the platform has lost counts as any other, so does an evader that
nobody chases, and the side that makes a run diverge forfeits the rest of it.
"""

import math

from nashwire_games.pursuit.chase.setting import TARGET, TIME, Chase
from nashwire_games.pursuit.tick import Matrix, Vector, squared_distance

_SCRATCH = 12  # a row of `Chase.work`
_FORFEIT_DISTANCE = 1e3  # in the game's length scales


def quadratic_cost(
    chase: Chase, Q: Matrix, R: Matrix, before: Matrix, after: Matrix, controls: Matrix, orders: Vector
) -> float:
    """The sum, over the evaders at large, of the cost of each one's linear game with its group of pursuers.

    An evader with no group pays for its control too, and costs its offset from the nearest pursuer.
    """
    total, groups = 0.0, chase.marks
    form_groups(chase, before, orders, groups)
    for evader in range(chase.pursuers, len(after)):
        if orders[evader] >= 0.0:
            continue
        group = 0.0
        for seat in range(chase.pursuers):
            if groups[seat] == evader:
                group += _offset_cost(chase, Q[seat], before, after, seat, evader)
                group += _control_cost(chase, R[seat], before[seat], after[seat], controls[seat])
        if groups[evader] > 0.0:
            group /= groups[evader]
        else:
            nearest = nearest_pursuer(chase, before, evader)
            group = _offset_cost(chase, Q[nearest], before, after, nearest, evader)
        total += group - _control_cost(chase, R[evader], before[evader], after[evader], controls[evader])
    return 0.5 * chase.dt * total


def forfeit(
    chase: Chase, Q: Matrix, before: Matrix, after: Matrix, seconds_left: float, target_distance: float, scale: float
) -> float:
    """The cost of the tick in which a run diverges: the worst for the side of the body whose state changed most."""
    if _largest_change(before, after, chase.pursuers, len(after)) > _largest_change(before, after, 0, chase.pursuers):
        return 0.0
    if chase.objective == TIME:
        return seconds_left
    if chase.objective == TARGET:
        return target_distance
    weight, distance = 0.0, _FORFEIT_DISTANCE * (scale if scale < math.inf else 1.0)
    for seat in range(chase.pursuers):
        for i in range(len(Q[seat])):
            weight = max(weight, Q[seat][i][i])
    return 0.5 * seconds_left * (len(after) - chase.pursuers) * weight * distance * distance


def form_groups(chase: Chase, bodies: Matrix, orders: Vector, groups: Vector) -> None:
    """Write, by seat, the evader that each pursuer counts with and the size of each evader's group.

    A pursuer counts with the evader that it is assigned. Each of the others in turn joins the nearest of the evaders at
    large whose groups are the smallest.
    """
    for seat in range(len(bodies)):
        groups[seat] = orders[seat] if seat < chase.pursuers else 0.0
    for seat in range(chase.pursuers):
        if orders[seat] >= 0.0:
            groups[int(orders[seat])] += 1.0
    for seat in range(chase.pursuers):
        if orders[seat] >= 0.0:
            continue
        chosen, smallest, least = -1, math.inf, math.inf
        for evader in range(chase.pursuers, len(bodies)):
            if orders[evader] < 0.0 and groups[evader] <= smallest:
                square = squared_distance(chase.position, bodies[seat], bodies[evader])
                if groups[evader] < smallest or square < least:
                    chosen, smallest, least = evader, groups[evader], square
        if chosen >= 0:
            groups[seat] = float(chosen)
            groups[chosen] += 1.0


def nearest_pursuer(chase: Chase, bodies: Matrix, evader: int) -> int:
    """The seat of the pursuer that is nearest to this evader, whether or not it is in the team."""
    nearest, least = 0, math.inf
    for seat in range(chase.pursuers):
        square = squared_distance(chase.position, bodies[seat], bodies[evader])
        if square < least:
            nearest, least = seat, square
    return nearest


def _offset_cost(chase: Chase, Q: Matrix, before: Matrix, after: Matrix, pursuer: int, evader: int) -> float:
    """The mean of d'Q d at the two ends of a tick, for the offset d of a pursuer from an evader."""
    offset = chase.work[_SCRATCH]
    for i in range(len(Q)):
        offset[i] = before[pursuer][i] - before[evader][i]
    first = _quadratic_form(Q, offset)
    for i in range(len(Q)):
        offset[i] = after[pursuer][i] - after[evader][i]
    return 0.5 * (first + _quadratic_form(Q, offset))


def _control_cost(chase: Chase, R: Matrix, before: Vector, after: Vector, control: Vector) -> float:
    """u'R u. Where there are vehicles, u is the body's mean velocity over the tick."""
    u = chase.work[_SCRATCH]
    for i in range(len(R)):
        u[i] = control[i] if chase.linear else (after[i] - before[i]) / chase.dt
    return _quadratic_form(R, u)


def _quadratic_form(weight: Matrix, x: Vector) -> float:
    total = 0.0
    for i in range(len(weight)):
        for j in range(len(weight)):
            total += x[i] * weight[i][j] * x[j]
    return total


def _largest_change(before: Matrix, after: Matrix, first: int, stop: int) -> float:
    """The largest change of any entry of these seats' states. One with no finite value is infinite."""
    largest = 0.0
    for seat in range(first, stop):
        for i in range(len(after[seat])):
            change = abs(after[seat][i] - before[seat][i])
            largest = max(largest, change if change < math.inf else math.inf)
    return largest
