"""Random starts, drawn again until they are clear. Each function runs plain or compiled to the same bits.

A body is scattered if the first entry of its `reach` is not 0, and then uniformly within plus and minus that reach.
"""

import math

from nashwire_games.pursuit.chase.safety import (
    LEFT,
    MINE,
    ROUNDING,
    THEIRS,
    can_collide,
    clearance,
    extent,
    gap_to_teammate,
    overrun,
    refuge,
    safer_side,
)
from nashwire_games.pursuit.chase.setting import DIMENSIONS, SIZE, TARGET, Chase
from nashwire_games.pursuit.chase.vehicles import RADIUS
from nashwire_games.pursuit.formulas.program import MAX_OPERATIONS
from nashwire_games.pursuit.tick import START, Matrix, Vector, squared_distance
from nashwire_schemas.rng import uniform

NO_ROOM = (
    "scatter.position: there is no room to start every agent clear of all else. Raise it and any bounds, use fewer "
    "agents or obstacles, or lower a radius or the capture_radius"
)
_DRAWS = 1000  # the most for one body
_REDRAWS = 10_000  # the most for all bodies together, so that a field with no room is found out quickly
_DRAWS_WORK = 200  # so many obstacles, or operations of a user's model, take as long as the rest of a draw


def draw(seed: int, seat: int, attempt: int, given: Vector, reach: Vector, out: Vector) -> None:
    """Write one attempt at a body's start. An entry with no reach is the given one."""
    for i in range(len(out)):
        out[i] = (2.0 * uniform(seed, START, seat, attempt, i) - 1.0) * reach[i] if reach[i] else given[i]


def part_sides(seed: int, position: int, radius: float, given: Matrix, reach: Matrix, bodies: Matrix) -> bool:
    """In a linear game, draw scattered bodies again until no pursuer is within the capture radius of the evader.

    The evader keeps clear of the pursuers whose starts are given, and the other pursuers keep clear of it.
    Gives whether all found room.
    """
    evader, redraws = len(bodies) - 1, 0
    for turn in range(len(bodies)):
        seat = turn - 1 if turn else evader
        for attempt in range(1, _DRAWS + 1 if reach[seat][0] != 0.0 else 0):
            least = math.inf
            for pursuer in range(0 if seat == evader else seat, evader if seat == evader else seat + 1):
                if pursuer == seat or reach[pursuer][0] == 0.0:
                    least = min(least, squared_distance(position, bodies[pursuer], bodies[evader]))
            if least >= radius * radius:
                break
            if attempt == _DRAWS or redraws == _REDRAWS:
                return False
            draw(seed, seat, attempt, given[seat], reach[seat], bodies[seat])
            redraws += 1
    return True


def scatter(chase: Chase, seed: int, given: Matrix, reach: Matrix, bodies: Matrix) -> bool:
    """Write a chase's starts. A scattered body is drawn until it has room to stop, and is clear of the other side.

    Given starts are placed first, then the evaders, and then the pursuers. One that finds no room to stop is drawn
    until it is at least clear of the other side. Gives False if it is then still in contact with anything.
    """
    agents, redraws, cluttered = len(bodies), 0, len(chase.obstacles) > 0 or chase.crowded
    work = len(chase.obstacles) + min(len(chase.fleet.program), MAX_OPERATIONS)
    budget = agents + _REDRAWS * _DRAWS_WORK // (_DRAWS_WORK + work)
    for seat in range(agents):
        draw(seed, seat, 0, given[seat], reach[seat], bodies[seat])
        chase.late[seat] = -1.0
        if reach[seat][0] == 0.0:
            place(chase, seat, bodies[seat])
    for turn in range(agents):
        seat = (turn + chase.pursuers) % agents
        if reach[seat][0] == 0.0:
            continue
        needed, clear = chase.margin + overrun(chase, seat), False
        for attempt in range(1, 2 * _DRAWS):
            wants_room = cluttered and attempt < _DRAWS and redraws < budget
            if redraws == 2 * budget:
                break
            if _decides_nothing(chase, seat, bodies) and (not wants_room or has_room(chase, seat, bodies, needed)):
                clear = wants_room or not cluttered
                break
            draw(seed, seat, attempt, given[seat], reach[seat], bodies[seat])
            redraws += 1
        if not clear and _is_in_contact(chase, seat, bodies):
            return False
        place(chase, seat, bodies[seat])
    return True


def place(chase: Chase, seat: int, x: Vector) -> None:
    """Note a body for `has_room`: its refuge's x in `chase.marks`, its y in `chase.live`, its extent in `chase.late`.

    A negative extent marks a body that is not placed.
    """
    theirs = chase.work[THEIRS]
    refuge(chase, seat, x, LEFT, theirs)
    chase.marks[seat], chase.live[seat], chase.late[seat] = theirs[0], theirs[1], extent(theirs)


def has_room(chase: Chase, seat: int, bodies: Matrix, needed: float) -> bool:
    """Whether a body's refuge is this far from the walls, the obstacles and the refuges of its placed team-mates.

    Most of those are passed over by one coordinate, which keeps a large team quick to place in plain Python.
    """
    mine, xs, ys, extents = chase.work[MINE], chase.marks, chase.live, chase.late
    refuge(chase, seat, bodies[seat], safer_side(chase, seat, bodies[seat], 0.0), mine)
    if clearance(chase, mine, needed) < needed:
        return False
    x, y, near = mine[0], mine[1], extent(mine) + needed * ROUNDING
    first, stop = (0, chase.pursuers) if seat < chase.pursuers else (chase.pursuers, len(bodies))
    for other in range(first, stop if chase.crowded else first):
        if extents[other] < 0.0 or abs(x - xs[other]) > near + extents[other]:
            continue
        if abs(y - ys[other]) > near + extents[other] or not can_collide(chase, seat, other):
            continue
        if gap_to_teammate(chase, mine, other, bodies[other]) < needed:
            return False
    return True


def _is_in_contact(chase: Chase, seat: int, bodies: Matrix) -> bool:
    """Whether a start touches an obstacle or a placed team-mate, or is within a capture radius that ends the game."""
    x, vehicles, pursuing = bodies[seat], chase.fleet.vehicles, seat < chase.pursuers
    for index in range(len(chase.obstacles)):
        obstacle = chase.obstacles[index]
        apart = obstacle[SIZE] + vehicles[seat][RADIUS]
        if squared_distance(int(obstacle[DIMENSIONS]), x, obstacle) < apart * apart:
            return True
    for other in range(len(bodies)):
        if chase.late[other] >= 0.0:
            square = squared_distance(chase.position, x, bodies[other])
            teammates = pursuing == (other < chase.pursuers)
            apart = vehicles[seat][RADIUS] + vehicles[other][RADIUS] if teammates else chase.radius
            if square < apart * apart:
                return True
    return _is_at_target(chase, seat, x)


def _is_at_target(chase: Chase, seat: int, x: Vector) -> bool:
    raiding = seat >= chase.pursuers and chase.objective == TARGET
    return raiding and squared_distance(chase.position, x, chase.target) <= chase.radius * chase.radius


def _decides_nothing(chase: Chase, seat: int, bodies: Matrix) -> bool:
    """Whether a start is beyond the capture radius of the placed opponents, and an evader's of the target."""
    x, vehicles, evading = bodies[seat], chase.fleet.vehicles, seat >= chase.pursuers
    if _is_at_target(chase, seat, x):
        return False
    for other in range(0 if evading else chase.pursuers, chase.pursuers if evading else len(bodies)):
        if chase.late[other] >= 0.0:
            apart = max(chase.radius, vehicles[seat][RADIUS] + vehicles[other][RADIUS])
            near = abs(x[0] - bodies[other][0]) < apart
            if near and squared_distance(chase.position, x, bodies[other]) < apart * apart:
                return False
    return True
