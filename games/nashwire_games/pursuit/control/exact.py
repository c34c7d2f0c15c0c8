"""The known solutions for simple motion in the plane against faster pursuers.

On the heading w the evader E can run straight until the least t at which |E + v_e t w - P| = v t + r for a pursuer P of
speed v. Everyone heads for one of those end points: the latest in a game of time, and the nearest to the target in a
game of target. In a game of time that is optimal against one or two pursuers, and a lower bound against more.
"""

import math
from typing import NamedTuple

from nashwire_games.pursuit.chase import TARGET, Chase
from nashwire_games.vectors import Integers, Matrix, Vector

_HEADINGS = 24  # that are tried before the best are refined
_GOLDEN = 0.6180339887498949


class _Group(NamedTuple):
    """An evader and its pursuers."""

    states: Matrix  # (agents, n)
    in_group: Integers  # (pursuers,): 1 for those that count
    evader: int


def meeting_point(chase: Chase, states: Matrix, in_group: Integers, evader: int, point: Vector) -> float:
    """Write the point where optimal play ends, and give the time until then. At least one pursuer is `in_group`."""
    group, here, speed = _Group(states, in_group, evader), states[evader], chase.fleet.vehicles[evader].max_speed
    if chase.objective.kind == TARGET:
        target = chase.objective.target
        dx, dy = target[0] - here[0], target[1] - here[1]
        distance = math.sqrt(dx * dx + dy * dy)
        if distance == 0.0 or speed * _free_time(chase, group, dx / distance, dy / distance) >= distance:
            point[0], point[1] = target[0], target[1]
            return distance / speed
    step, best, heading = 2.0 * math.pi / _HEADINGS, -math.inf, 0.0
    before, score = _score(chase, group, -step), _score(chase, group, 0.0)
    for index in range(_HEADINGS):
        after = _score(chase, group, (index + 1) * step)
        if before <= score > after:
            angle, peak = _best_between(chase, group, (index - 1) * step, (index + 1) * step)
            if peak > best:
                best, heading = peak, angle
        before, score = score, after
    wx, wy = math.cos(heading), math.sin(heading)
    time = _free_time(chase, group, wx, wy)
    point[0], point[1] = here[0] + speed * time * wx, here[1] + speed * time * wy
    return time


def _free_time(chase: Chase, group: _Group, wx: float, wy: float) -> float:
    """For how long the evader can run in this unit direction before a pursuer of its group could capture it."""
    vehicles, here, r, least = (
        chase.fleet.vehicles,
        group.states[group.evader],
        chase.objective.capture_radius,
        math.inf,
    )
    slow = vehicles[group.evader].max_speed
    for seat in range(chase.fleet.pursuers):
        if group.in_group[seat]:
            dx, dy, fast = here[0] - group.states[seat][0], here[1] - group.states[seat][1], vehicles[seat].max_speed
            a, b = fast * fast - slow * slow, slow * (wx * dx + wy * dy) - fast * r
            least = min(least, (b + math.sqrt(b * b + a * max(0.0, dx * dx + dy * dy - r * r))) / a)
    return least


def _score(chase: Chase, group: _Group, heading: float) -> float:
    """What the evader maximises over headings: its free time, or minus its squared distance from the target by then."""
    wx, wy = math.cos(heading), math.sin(heading)
    time = _free_time(chase, group, wx, wy)
    if chase.objective.kind != TARGET:
        return time
    here, run = group.states[group.evader], chase.fleet.vehicles[group.evader].max_speed * time
    dx, dy = here[0] + run * wx - chase.objective.target[0], here[1] + run * wy - chase.objective.target[1]
    return -dx * dx - dy * dy


def _best_between(chase: Chase, group: _Group, low: float, high: float) -> tuple[float, float]:
    """The best heading between two, and its score, by golden-section search."""
    a, b = high - _GOLDEN * (high - low), low + _GOLDEN * (high - low)
    score_a, score_b = _score(chase, group, a), _score(chase, group, b)
    for _ in range(20):
        if score_a > score_b:
            high, b, score_b = b, a, score_a
            a = high - _GOLDEN * (high - low)
            score_a = _score(chase, group, a)
        else:
            low, a, score_a = a, b, score_b
            b = low + _GOLDEN * (high - low)
            score_b = _score(chase, group, b)
    return (a, score_a) if score_a > score_b else (b, score_b)
