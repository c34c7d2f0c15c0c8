"""Which evader each pursuer chases: the least sum of one-against-one values, with the pursuers shared out evenly.

It is made again when a pursuer is lost or returns, or its evader is captured; and at intervals while an agent is known
to be weak or late. A pursuer's present evader then counts as a tenth better than it is, so that a near tie turns nobody
around.
"""

import math
from typing import NamedTuple

from nashwire_games.pursuit.chase import TARGET, TIME, Chase
from nashwire_games.pursuit.geometry import distance
from nashwire_games.pursuit.prediction import Predictor, predict_body
from nashwire_games.pursuit.referee.matching import match
from nashwire_games.pursuit.view import Pairing, Received, is_captured
from nashwire_games.vectors import Integers, Matrix, MatrixTable, Vector, zero_integers

_LOYALTY = 0.1
_ALMOST = 0.95  # an evader that is no slower than its pursuer is valued as if it had this fraction of its speed
_WORST = 1e250  # in place of a value that is not finite


class Assigner(NamedTuple):
    """The values that the assignment is made from, and its working space."""

    values: MatrixTable  # (kinds of pursuer, kinds of evader, n, n): the policy's value matrices of duels
    speed_factors: Vector  # (agents,): the share of its top speed that each is estimated to reach
    latencies: Vector  # (agents,): each one's estimated delay and lag together, in seconds
    interval: Integers  # (1,): the ticks between reviews of the assignment, or 0 for none
    states: Matrix  # (agents, n): predicted for this tick
    costs: Matrix  # (pursuers, evaders)


def update_assignment(
    chase: Chase | None, assigner: Assigner, predictor: Predictor, received: Received, tick: int, pairing: Pairing
) -> None:
    """The platform's turn before a frame: bring a chase's assignment up to date with what it has received."""
    if chase is not None:  # noqa: SIM102 - see `chase`
        if _is_outdated(received, pairing) or (assigner.interval[0] > 0 and tick % assigner.interval[0] == 0):
            for seat in range(len(received.team)):
                age = tick - received.ticks[seat]
                predict_body(chase, predictor, seat, received.states[seat], age, assigner.states[seat])
            _assign(chase, assigner, received, pairing)


def _is_outdated(received: Received, pairing: Pairing) -> bool:
    """Whether a pursuer in the team has no evader or a captured one, or a lost pursuer still has an evader."""
    for seat in range(len(pairing.assignment)):
        evader = int(pairing.assignment[seat])
        if (received.team[seat] > 0) != (evader >= 0) or (evader >= 0 and is_captured(pairing, evader)):
            return True
    return False


def _assign(chase: Chase, assigner: Assigner, received: Received, pairing: Pairing) -> None:
    """Give each pursuer in the team the seat of an evader at large, and the others -1."""
    agents, assignment, rows, columns = len(received.team), pairing.assignment, 0, 0
    pursuers, evaders, chosen = zero_integers(agents), zero_integers(agents), zero_integers(agents)
    for seat in range(agents):
        if seat < len(assignment) and received.team[seat]:
            pursuers[rows], rows = seat, rows + 1
        elif seat >= len(assignment) and not is_captured(pairing, seat):
            evaders[columns], columns = seat, columns + 1
    if rows and columns > 1:
        for row in range(rows):
            for column in range(columns):
                value = _duel_value(chase, assigner, pursuers[row], evaders[column])
                value = value if abs(value) < _WORST else _WORST
                is_present = assignment[pursuers[row]] == evaders[column]
                assigner.costs[row][column] = value - _LOYALTY * abs(value) if is_present else value
        match(assigner.costs, rows, columns, chosen)
    for seat in range(len(assignment)):
        assignment[seat] = -1.0
    for row in range(rows if columns else 0):
        assignment[pursuers[row]] = float(evaders[chosen[row]])


def _duel_value(chase: Chase, assigner: Assigner, pursuer: int, evader: int) -> float:
    """The value of one against one. For time and target it is that of simple motion at the two top speeds."""
    x, e, kind, total = assigner.states[pursuer], assigner.states[evader], chase.objective.kind, 0.0
    fast = chase.fleet.vehicles[pursuer].max_speed * assigner.speed_factors[pursuer]
    slow = chase.fleet.vehicles[evader].max_speed * assigner.speed_factors[evader]
    if kind not in (TIME, TARGET) or fast == 0.0 or slow == 0.0:
        P = assigner.values[chase.guidance.kinds[pursuer]][chase.guidance.kinds[evader]]
        for i in range(len(P)):
            for j in range(len(P)):
                total += 0.5 * (x[i] - e[i]) * P[i][j] * (x[j] - e[j])
        return total
    ratio, apart = min(slow / fast, _ALMOST), distance(chase.arena.dimensions, x, e)
    if kind == TIME:
        head_start = slow * assigner.latencies[pursuer]
        return (apart + head_start - chase.objective.capture_radius) / (fast * (1.0 - ratio))
    for i in range(chase.arena.dimensions):  # the evader gets first to the points within Apollonius' circle
        offset = (e[i] - ratio * ratio * x[i]) / (1.0 - ratio * ratio) - chase.objective.target[i]
        total += offset * offset
    return ratio * apart / (1.0 - ratio * ratio) - math.sqrt(total)
