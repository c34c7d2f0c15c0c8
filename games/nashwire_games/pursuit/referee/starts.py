"""Random starts, drawn again until they are clear."""

import math
from typing import NamedTuple

from nashwire_games.pursuit.chase import TARGET, Chase
from nashwire_games.pursuit.control.refuge import (
    LEFT,
    ROUNDING,
    barrier_to_teammate,
    clearance,
    extent,
    overrun,
    refuge_of,
    safer_side,
)
from nashwire_games.pursuit.draws import START
from nashwire_games.pursuit.geometry import squared_distance
from nashwire_games.pursuit.referee.state import Referee
from nashwire_games.pursuit.vehicles.fleet import can_collide
from nashwire_games.vectors import Matrix, Vector, zeros
from nashwire_schemas.rng import uniform

NO_ROOM = (
    "scatter.position: there is no room to start every agent clear of all else. Raise it and any bounds, use fewer "
    "agents or obstacles, or lower a radius or the capture_radius"
)
_DRAWS = 1000  # the most for one body
_REDRAWS = 10_000  # the most for all bodies together, so that a field with no room is found out quickly
_DRAWS_WORK = 200  # so many obstacles, or operations of a user's model, take as long as the rest of a draw
_MOST_COUNTED = 2000  # operations


class Placing(NamedTuple):
    """A body is *scattered* if the first entry of its spread is not 0, and otherwise starts as it is given."""

    given: Matrix  # (agents, n)
    spread: Matrix  # (agents, n): each entry is drawn uniformly within plus and minus this


class Placed(NamedTuple):
    """The refuges of the bodies that have their starts, by seat."""

    x: Vector
    y: Vector
    extents: Vector  # below 0 for a body that has no start yet


def draw_starts(chase: Chase | None, referee: Referee, placing: Placing, seed: int, bodies: Matrix) -> bool:
    """Write the starts of this seed. Gives False if some body found no room."""
    for seat in range(len(bodies)):
        _draw(placing, seed, seat, 0, bodies[seat])
    return clear_starts(chase, referee, placing, seed, bodies)


def clear_starts(chase: Chase | None, referee: Referee, placing: Placing, seed: int, bodies: Matrix) -> bool:
    """Given each body's first attempt, draw again those that are not clear. Gives False if one found no room."""
    if chase is None:
        return _part_sides(referee, placing, seed, bodies)
    found_room = _make_room(chase, placing, seed, bodies)
    for seat in range(len(bodies)):
        for i in range(len(bodies[seat])):
            bodies[seat][i] += 0.0  # -0.0 becomes 0.0, or atan2 of a velocity at rest would be a half turn
    return found_room


def unit_draw(seed: int, seat: int, attempt: int, entry: int) -> float:
    """A number from -1 to 1, for one entry of a start. The seat and the entry may also be NumPy arrays."""
    return 2.0 * uniform(seed, START, seat, attempt, entry) - 1.0


def _draw(placing: Placing, seed: int, seat: int, attempt: int, x: Vector) -> None:
    """Write one attempt at a body's start."""
    spread, at_random = placing.spread[seat], False
    for i in range(len(x)):
        at_random = at_random or spread[i] != 0.0
    for i in range(len(x)):
        x[i] = unit_draw(seed, seat, attempt, i) * spread[i] if at_random else placing.given[seat][i]


def _part_sides(referee: Referee, placing: Placing, seed: int, bodies: Matrix) -> bool:
    """Draw scattered bodies again until no pursuer is within the capture radius of the one evader.

    The evader keeps clear of the pursuers whose starts are given, and the other pursuers keep clear of it.
    """
    evader, redraws = referee.pursuers, 0
    for turn in range(len(bodies)):
        seat = turn - 1 if turn else evader
        for attempt in range(1, _DRAWS + 1 if placing.spread[seat][0] != 0.0 else 0):
            least = math.inf
            for pursuer in range(0 if seat == evader else seat, evader if seat == evader else seat + 1):
                if pursuer == seat or placing.spread[pursuer][0] == 0.0:
                    least = min(least, squared_distance(referee.dimensions, bodies[pursuer], bodies[evader]))
            if least >= referee.capture_radius * referee.capture_radius:
                break
            if attempt == _DRAWS or redraws == _REDRAWS:
                return False
            _draw(placing, seed, seat, attempt, bodies[seat])
            redraws += 1
    return True


def _make_room(chase: Chase, placing: Placing, seed: int, bodies: Matrix) -> bool:
    """Draw each scattered body of a chase again until it has room to stop, and is clear of the other side.

    Given starts are placed first, then the evaders, and then the pursuers. One that finds no room to stop is drawn
    until it is at least clear of the other side. Gives False if it is then still in contact with anything.
    """
    agents, redraws = len(bodies), 0
    placed = Placed(zeros(agents), zeros(agents), zeros(agents))
    cluttered = len(chase.arena.obstacles) > 0 or chase.safety.teammates_collide
    work = len(chase.arena.obstacles) + min(len(chase.fleet.operations), _MOST_COUNTED)
    budget = agents + _REDRAWS * _DRAWS_WORK // (_DRAWS_WORK + work)
    for seat in range(agents):
        placed.extents[seat] = -1.0
        if placing.spread[seat][0] == 0.0:
            place(chase, seat, bodies[seat], placed)
    for turn in range(agents):
        seat = (turn + chase.fleet.pursuers) % agents
        if placing.spread[seat][0] == 0.0:
            continue
        needed, clear = chase.safety.margin + overrun(chase, seat), False
        for attempt in range(1, 2 * _DRAWS):
            wants_room = cluttered and attempt < _DRAWS and redraws < budget
            if redraws == 2 * budget:
                break
            if _is_clear_of_opponents(chase, seat, bodies, placed) and (
                not wants_room or has_room(chase, seat, bodies, placed, needed)
            ):
                clear = wants_room or not cluttered
                break
            _draw(placing, seed, seat, attempt, bodies[seat])
            redraws += 1
        if not clear and _is_in_contact(chase, seat, bodies, placed):
            return False
        place(chase, seat, bodies[seat], placed)
    return True


def place(chase: Chase, seat: int, x: Vector, placed: Placed) -> None:
    """Note that a body starts in x."""
    refuge = refuge_of(chase, seat, x, LEFT, 1.0)
    placed.x[seat], placed.y[seat], placed.extents[seat] = refuge.centre[0], refuge.centre[1], extent(refuge)


def has_room(chase: Chase, seat: int, bodies: Matrix, placed: Placed, needed: float) -> bool:
    """Whether a body's refuge is this far from the walls, the obstacles and the refuges of its placed teammates.

    Most of those are passed over by one coordinate, which keeps a large team quick to place in plain Python.
    """
    refuge, pursuers = (
        refuge_of(chase, seat, bodies[seat], safer_side(chase, seat, bodies[seat], 0.0, 1.0), 1.0),
        chase.fleet.pursuers,
    )
    if clearance(chase, refuge, needed) < needed:
        return False
    x, y, near = refuge.centre[0], refuge.centre[1], extent(refuge) + needed * ROUNDING
    xs, ys, extents = placed.x, placed.y, placed.extents
    first, stop = (0, pursuers) if seat < pursuers else (pursuers, len(bodies))
    for other in range(first, stop if chase.safety.teammates_collide else first):
        if extents[other] < 0.0 or abs(x - xs[other]) > near + extents[other]:
            continue
        if abs(y - ys[other]) > near + extents[other] or not can_collide(chase.fleet, seat, other):
            continue
        if barrier_to_teammate(refuge, refuge_of(chase, other, bodies[other], LEFT, 1.0)).value < needed:
            return False
    return True


def _is_in_contact(chase: Chase, seat: int, bodies: Matrix, placed: Placed) -> bool:
    """Whether a start touches an obstacle or a placed teammate, or is within a capture radius that ends the game."""
    x, vehicles, pursuers = bodies[seat], chase.fleet.vehicles, chase.fleet.pursuers
    for index in range(len(chase.arena.obstacles)):
        obstacle = chase.arena.obstacles[index]
        apart = obstacle.radius + vehicles[seat].radius
        if squared_distance(obstacle.dimensions, x, obstacle.centre) < apart * apart:
            return True
    for other in range(len(bodies)):
        if placed.extents[other] >= 0.0:
            teammates = (seat < pursuers) == (other < pursuers)
            apart = vehicles[seat].radius + vehicles[other].radius if teammates else chase.objective.capture_radius
            if squared_distance(chase.arena.dimensions, x, bodies[other]) < apart * apart:
                return True
    return _is_at_target(chase, seat, x)


def _is_at_target(chase: Chase, seat: int, x: Vector) -> bool:
    """Whether this is an evader within the capture radius of a target."""
    raiding, radius = seat >= chase.fleet.pursuers and chase.objective.kind == TARGET, chase.objective.capture_radius
    return raiding and squared_distance(chase.arena.dimensions, x, chase.objective.target) <= radius * radius


def _is_clear_of_opponents(chase: Chase, seat: int, bodies: Matrix, placed: Placed) -> bool:
    """Whether a start is beyond the capture radius of the placed opponents, and an evader's of the target."""
    x, vehicles, pursuers = bodies[seat], chase.fleet.vehicles, chase.fleet.pursuers
    if _is_at_target(chase, seat, x):
        return False
    for other in range(0 if seat >= pursuers else pursuers, pursuers if seat >= pursuers else len(bodies)):
        if placed.extents[other] >= 0.0:
            apart = max(chase.objective.capture_radius, vehicles[seat].radius + vehicles[other].radius)
            near = abs(x[0] - bodies[other][0]) < apart
            if near and squared_distance(chase.arena.dimensions, x, bodies[other]) < apart * apart:
                return False
    return True
