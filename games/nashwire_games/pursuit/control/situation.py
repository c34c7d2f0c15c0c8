"""Where one agent, or the platform, takes everyone in a chase to be now."""

import math
from typing import NamedTuple

from nashwire_games.pursuit.chase import Chase
from nashwire_games.pursuit.geometry import distance
from nashwire_games.pursuit.prediction import Predictor, predict_body
from nashwire_games.pursuit.view import View
from nashwire_games.vectors import Integers, Matrix, Vector

ABSENT = -1.0  # in `Situation.unseen`


class Situation(NamedTuple):
    """The predicted state of every agent, and who is still in play. `read_view` fills it in."""

    states: Matrix  # (agents, n): predicted for this tick
    in_play: Integers  # (agents,): 1 for the known pursuers in the team and the known evaders at large, or else 0
    unseen: Vector  # (agents,): for how many seconds each may have moved unseen; `ABSENT` for one to be ignored


def new_situation(agents: int, n: int) -> Situation:
    """A situation on lists."""
    return Situation([[0.0] * n for _ in range(agents)], [0] * agents, [0.0] * agents)


def read_view(chase: Chase, predictor: Predictor, view: View, focus: int, situation: Situation) -> None:
    """Write the situation that a view shows. Unless `focus` is -1, only that evader and its pursuers get `states`."""
    pursuers, (assignment, captors), (states, in_play, unseen) = chase.fleet.pursuers, view.pairing, situation
    for seat in range(len(states)):
        ticks_old, is_evader = view.ages[seat], seat >= pursuers
        age, known = view.age + int(ticks_old), ticks_old >= 0
        if focus < 0 or seat == focus or (not is_evader and assignment[seat] == focus):
            predict_body(chase, predictor, seat, view.states[seat], age if known else 0, states[seat])
        present, in_team = known and not (is_evader and captors[seat - pursuers] >= 0.0), view.team[seat] > 0
        in_play[seat] = 1 if present and (in_team or is_evader) else 0
        unseen[seat] = ABSENT if not present else age * chase.dt if in_team else 0.0


def nearest_in_play(chase: Chase, situation: Situation, seat: int, first: int, stop: int) -> int:
    """Of the agents in play from the seat `first` to before `stop`, the nearest to this one. -1 if there is none."""
    nearest, least = -1, math.inf
    for other in range(first, stop):
        apart = distance(chase.arena.dimensions, situation.states[seat], situation.states[other])
        if situation.in_play[other] and apart < least:
            nearest, least = other, apart
    return nearest


def evader_of(chase: Chase, situation: Situation, assignment: Vector, seat: int) -> int:
    """An evader's own seat, or that of a pursuer's evader. -1 if no evader is in play.

    A pursuer takes the nearest if the platform holds it to be lost, or if it cannot see the one that it is assigned.
    """
    evader = int(assignment[seat]) if seat < chase.fleet.pursuers else seat
    if evader >= 0 and situation.in_play[evader]:
        return evader
    return nearest_in_play(chase, situation, seat, chase.fleet.pursuers, len(situation.in_play))
