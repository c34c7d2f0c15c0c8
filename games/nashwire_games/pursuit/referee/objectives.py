"""The cost of a tick of a chase under each objective, as docs/chases.md defines it.

No agent leaves the cost by failing: a pursuer that the platform has lost counts as any other, so does an evader that
nobody chases, and the side that makes a run diverge forfeits the rest of it.
"""

import math
from typing import NamedTuple

from nashwire_games.pursuit.chase import OWN_COST, TARGET, TIME, Chase
from nashwire_games.pursuit.formulas.program import evaluate
from nashwire_games.pursuit.geometry import approach_to_point, least_distance, squared_distance
from nashwire_games.pursuit.motion import confine_linear, confine_vehicle
from nashwire_games.pursuit.referee.quadratic import (
    Weights,
    add_half_of_drift,
    control_term,
    game_cost,
    offset_term,
    write_linear_middle,
)
from nashwire_games.pursuit.referee.state import Motion
from nashwire_games.pursuit.vehicles.fleet import integrate, steps_in
from nashwire_games.pursuit.view import Pairing, is_captured
from nashwire_games.vectors import Integers, Matrix, Vector, zero_integers, zeros

_FORFEIT_DISTANCE = 1e3  # in the game's length scales
_SIMPSON_WEIGHTS, _GAUSS_WEIGHTS = (1.0, 4.0, 1.0), (5 / 3, 8 / 3, 5 / 3)  # in sixths
_GAUSS_POINTS = 0.5 - math.sqrt(0.15), 0.5, 0.5 + math.sqrt(0.15)  # between 0 and 1


class OwnCost(NamedTuple):
    """A user's rate of cost f(x, u, e, w), and the lengths of its arguments."""

    operations: Matrix  # (rows, 4). Their state is x and then e, and their input is u and then w
    x: int
    u: int
    e: int
    w: int


class Costs(NamedTuple):
    """What the objectives with a running cost need."""

    weights: Weights
    own: OwnCost


def target_distance(chase: Chase, start: Vector, end: Vector, fraction: float) -> float:
    """The least distance from the target of an evader that plays this fraction of a tick, from a start to an end."""
    return least_distance(approach_to_point(chase.arena.dimensions, start, end, chase.objective.target), fraction)


def running_cost(chase: Chase, costs: Costs, phase: int, pairing: Pairing, motion: Motion, played: Vector) -> float:
    """The quadratic cost, or a user's own: the sum, over the evaders at large, of each one's game with its group.

    An evader with no group counts with the nearest pursuer, whose control is then taken as 0. A user's own cost ends
    at the moment of capture: `played` has, for each evader, the fraction of the tick before that.
    """
    pursuers, agents, total = chase.fleet.pursuers, len(motion.after), 0.0
    groups, sizes = zero_integers(pursuers), zero_integers(agents)
    form_groups(chase, motion.before, pairing, groups, sizes)
    for seat in range(agents):
        _write_middle(chase, costs.weights, phase, motion, seat)
    for evader in range(pursuers, agents):
        if is_captured(pairing, evader):
            continue
        alone, group = sizes[evader] == 0, 0.0
        nearest = nearest_pursuer(chase, motion.before, evader) if alone else -1
        for seat in range(pursuers):
            if groups[seat] != evader and seat != nearest:
                continue
            if chase.objective.kind == OWN_COST:
                group += _own_term(costs.own, motion, seat, evader, not alone, played[evader - pursuers])
            else:
                group += offset_term(costs.weights, motion, seat, evader)
                group += 0.0 if alone else _effort_term(chase, costs.weights, motion, seat)
        group /= max(sizes[evader], 1)
        if chase.objective.kind == OWN_COST:
            total += chase.dt * group
        else:
            total += game_cost(chase.dt, group, _effort_term(chase, costs.weights, motion, evader))
    return total


def _write_middle(chase: Chase, weights: Weights, phase: int, motion: Motion, seat: int) -> None:
    """Write a body's state at half time.

    For the quadratic cost, vehicles move in a straight line. A user's own cost may have no value beyond the walls or
    the top speed, so for that the state keeps within both.
    """
    before, middle, half = motion.before[seat], motion.middle[seat], 0.5 * chase.dt
    vehicle, arena, is_own_cost = chase.fleet.vehicles[seat], chase.arena, chase.objective.kind == OWN_COST
    if not is_own_cost and not chase.guidance.all_linear:
        for i in range(arena.dimensions):
            middle[i] = 0.5 * (before[i] + motion.after[seat][i])
    elif vehicle.is_linear:
        write_linear_middle(weights, phase, motion, seat)
        if is_own_cost:
            confine_linear(arena.bounds, arena.dimensions, vehicle.max_speed, middle)
    elif integrate(chase.fleet, seat, before, motion.controls[seat], zeros(0), half, steps_in(half), middle):
        if weights.drifting:
            undisturbed = zeros(len(middle))
            if integrate(chase.fleet, seat, middle, motion.controls[seat], zeros(0), half, steps_in(half), undisturbed):
                add_half_of_drift(undisturbed, motion.after[seat], middle)
        confine_vehicle(chase, seat, middle)


def _effort_term(chase: Chase, weights: Weights, motion: Motion, seat: int) -> float:
    """u'R u. Where there are vehicles, u is the body's mean velocity over the tick."""
    if chase.guidance.all_linear:
        return control_term(weights, seat, motion.controls[seat])
    velocity = zeros(chase.arena.dimensions)
    for i in range(chase.arena.dimensions):
        velocity[i] = (motion.after[seat][i] - motion.before[seat][i]) / chase.dt
    return control_term(weights, seat, velocity)


def _own_term(cost: OwnCost, motion: Motion, pursuer: int, evader: int, with_control: bool, until: float) -> float:
    """The integral of a user's rate of cost over the first fraction `until` of a tick of length 1.

    A whole tick takes Simpson's rule. One that a capture cuts short takes Gauss's, along the straight paths on which
    the capture was judged, since the rate may have a pole or no value from then on.
    """
    if until <= 0.0:
        return 0.0
    states, controls, rate = zeros(cost.x + cost.e), zeros(cost.u + cost.w), zeros(1)
    values, total = zeros(len(cost.operations)), 0.0
    for j in range(cost.u if with_control else 0):
        controls[j] = motion.controls[pursuer][j]
    for j in range(cost.w):
        controls[cost.u + j] = motion.controls[evader][j]
    for point in range(3):
        for i in range(cost.x):
            states[i] = _entry_at(motion, pursuer, i, point, until)
        for i in range(cost.e):
            states[cost.x + i] = _entry_at(motion, evader, i, point, until)
        evaluate(cost.operations, 0, len(cost.operations), states, controls, values, rate)
        total += (_GAUSS_WEIGHTS[point] if until < 1.0 else _SIMPSON_WEIGHTS[point]) * rate[0]
    return until * total / 6.0


def _entry_at(motion: Motion, seat: int, entry: int, point: int, until: float) -> float:
    """An entry of a body's state at one of the three points of `_own_term`'s rule."""
    before, after = motion.before[seat][entry], motion.after[seat][entry]
    if until < 1.0:
        return before + until * _GAUSS_POINTS[point] * (after - before)
    return before if point == 0 else motion.middle[seat][entry] if point == 1 else after


def evaders_diverged(chase: Chase, motion: Motion) -> bool:
    """Whether an evader is to blame for a run that diverges in this tick: its state changed more than any pursuer's."""
    pursuers = chase.fleet.pursuers
    return _largest_change(motion, pursuers, len(motion.after)) > _largest_change(motion, 0, pursuers)


def forfeit(
    chase: Chase, weights: Weights, by_evaders: bool, seconds_left: float, distance_left: float, scale: float
) -> float:
    """The cost of the tick in which a run diverges: the worst for the side that is to blame.

    `distance_left` is the evaders' least distance from any target so far, and `scale` is the game's length scale.
    """
    pursuers, kind = chase.fleet.pursuers, chase.objective.kind
    if by_evaders and kind != OWN_COST:  # a user's rate may be below 0, where a cost of 0 would reward the evaders
        return 0.0
    if kind == TIME:
        return seconds_left
    if kind == TARGET:
        return distance_left
    weight, distance = 0.0, _FORFEIT_DISTANCE * (scale if scale < math.inf else 1.0)
    for seat in range(pursuers):
        Q = weights.Q[weights.index_of[seat]]
        for i in range(len(Q)):
            weight = max(weight, Q[i][i])
    cost = 0.5 * seconds_left * (len(chase.fleet.vehicles) - pursuers) * weight * distance * distance
    return -cost if by_evaders else cost


def _largest_change(motion: Motion, first: int, stop: int) -> float:
    """The largest change of any entry of these seats' states. One with no finite value is infinite."""
    largest = 0.0
    for seat in range(first, stop):
        for i in range(len(motion.after[seat])):
            change = abs(motion.after[seat][i] - motion.before[seat][i])
            largest = max(largest, change if change < math.inf else math.inf)
    return largest


def form_groups(chase: Chase, bodies: Matrix, pairing: Pairing, groups: Integers, sizes: Integers) -> None:
    """Write the evader that each pursuer counts with into `groups`. Count each evader's in `sizes`, by seat, from 0.

    A pursuer counts with the evader that it is assigned, if that is at large. Each of the others in turn joins the
    nearest of the evaders at large whose groups are the smallest.
    """
    pursuers = chase.fleet.pursuers
    for seat in range(pursuers):
        assigned = int(pairing.assignment[seat])
        groups[seat] = -1 if assigned < 0 or is_captured(pairing, assigned) else assigned
        if groups[seat] >= 0:
            sizes[assigned] += 1
    for seat in range(pursuers):
        if groups[seat] >= 0:
            continue
        smallest, least = pursuers, math.inf
        for evader in range(pursuers, len(bodies)):
            if not is_captured(pairing, evader) and sizes[evader] <= smallest:
                square = squared_distance(chase.arena.dimensions, bodies[seat], bodies[evader])
                if sizes[evader] < smallest or square < least:
                    groups[seat], smallest, least = evader, sizes[evader], square
        if groups[seat] >= 0:
            sizes[groups[seat]] += 1


def nearest_pursuer(chase: Chase, bodies: Matrix, evader: int) -> int:
    """The seat of the pursuer that is nearest to this evader, whether or not it is in the team."""
    nearest, least = 0, math.inf
    for seat in range(chase.fleet.pursuers):
        square = squared_distance(chase.arena.dimensions, bodies[seat], bodies[evader])
        if square < least:
            nearest, least = seat, square
    return nearest
