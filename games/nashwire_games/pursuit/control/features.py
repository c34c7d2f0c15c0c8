"""The features by which the neural critic judges two pursuers and an evader, as one of the pursuers sees them."""

import math
from typing import NamedTuple

from nashwire_games.pursuit.chase import TARGET, Chase
from nashwire_games.pursuit.critic_network import FEATURES
from nashwire_games.pursuit.geometry import distance
from nashwire_games.vectors import Matrix, Vector

# Where each group of features begins. A direction has two: along the pursuer's line of sight, and across it.
_RANGE = 0  # three functions of the distance to the evader
_ELEVATION = 3  # the sine of the angle at which the evader is above
_MATE_DIRECTION, _MATE_RANGE, _MATE_ELEVATION = 4, 6, 7  # the evader, as the other pursuer sees it
_OWN_FACING, _MATE_FACING, _EVADER_FACING = 8, 10, 12
_TARGET_DIRECTION, _TARGET_RANGE = 14, 16  # the target, as the evader sees it
_EVADERS_OBSTACLES, _OWN_OBSTACLES = 17, 20  # the direction of the near obstacles, and how near they are
_WALLS = 23  # likewise of the walls around the evader
_SPEEDS, _AGILITIES = 26, 28  # of both pursuers
_TURNING_CIRCLES = 30  # for a vehicle that circles, how near the evader is to the centre of each of its tightest turns
_DIRECTIONS = (
    _MATE_DIRECTION,
    _OWN_FACING,
    _MATE_FACING,
    _EVADER_FACING,
    _TARGET_DIRECTION,
    _EVADERS_OBSTACLES,
    _OWN_OBSTACLES,
    _WALLS,
)


class Trio(NamedTuple):
    """The seats of two pursuers and an evader. A lone pursuer is both the first and the second."""

    first: int
    second: int
    evader: int


class Scene(NamedTuple):
    """A trio as it stands."""

    trio: Trio
    states: Matrix  # (agents, n)
    facing: Vector  # (6,): for each member, x and y of its velocity under a unit of its first input, over its top speed
    scale: float  # the critic's length scale


def write_features(chase: Chase, scene: Scene, member: int, z: Vector) -> None:
    """Write the features z as the trio's first pursuer sees them if `member` is 0, or its second if that is 1."""
    fleet, dimensions, radius = chase.fleet, chase.arena.dimensions, chase.objective.capture_radius
    trio, facing, scale, tiny = scene.trio, scene.facing, scene.scale, 1e-9 * scene.scale
    own, mate, evader = scene.states[trio[member]], scene.states[trio[1 - member]], scene.states[trio.evader]
    for i in range(FEATURES):
        z[i] = 0.0
    d, mates_d = distance(dimensions, own, evader) + tiny, distance(dimensions, mate, evader) + tiny
    z[_RANGE] = math.log(d / scale)
    z[_RANGE + 1], z[_RANGE + 2] = 2.0 * radius / (d + radius), 2.0 * d / (d + scale) - 1.0
    z[_MATE_RANGE] = 3.0 * (mates_d - d) / (mates_d + d)
    if dimensions == 3:
        z[_ELEVATION], z[_MATE_ELEVATION] = (evader[2] - own[2]) / d, (evader[2] - mate[2]) / mates_d
    for i in range(2):
        z[_MATE_DIRECTION + i] = (evader[i] - mate[i]) / mates_d
        z[_OWN_FACING + i], z[_MATE_FACING + i] = facing[2 * member + i], facing[2 - 2 * member + i]
        z[_EVADER_FACING + i] = facing[4 + i]
    if chase.objective.kind == TARGET:
        target = chase.objective.target
        goal = distance(dimensions, target, evader) + tiny
        z[_TARGET_DIRECTION], z[_TARGET_DIRECTION + 1] = (target[0] - evader[0]) / goal, (target[1] - evader[1]) / goal
        z[_TARGET_RANGE] = 2.0 * (goal - d) / (goal + d)
    _add_obstacles(chase, evader, _EVADERS_OBSTACLES, z)
    _add_obstacles(chase, own, _OWN_OBSTACLES, z)
    bounds = chase.arena.bounds
    for i in range(min(2, len(bounds))):
        ahead, behind = d / (d + abs(bounds[i] - evader[i])), d / (d + abs(bounds[i] + evader[i]))
        z[_WALLS + i] = ahead - behind
        z[_WALLS + 2] += ahead + behind
    for k in range(2):
        seat = trio[(member + k) % 2]
        vehicle = fleet.vehicles[seat]
        z[_SPEEDS + k] = vehicle.max_speed / (vehicle.max_speed + fleet.vehicles[trio.evader].max_speed) * 4.0 - 2.0
        z[_AGILITIES + k] = 0.0 if vehicle.is_holonomic else 1.0 / (1.0 + abs(fleet.high[seat][vehicle.inputs - 1]))
    dx, dy = evader[0] - own[0], evader[1] - own[1]
    level = math.sqrt(dx * dx + dy * dy) + tiny
    for at in _DIRECTIONS:  # from the world's axes to the line of sight
        z[at], z[at + 1] = (z[at] * dx + z[at + 1] * dy) / level, (z[at + 1] * dx - z[at] * dy) / level
    vehicle = fleet.vehicles[trio[member]]
    if vehicle.circles:
        radii, across = d * fleet.high[trio[member]][0] / vehicle.max_speed, z[_OWN_FACING + 1]
        z[_TURNING_CIRCLES] = 6.0 / (2.0 + radii * (radii + 2.0 * across))
        z[_TURNING_CIRCLES + 1] = 6.0 / (2.0 + radii * (radii - 2.0 * across))


def _add_obstacles(chase: Chase, x: Vector, at: int, z: Vector) -> None:
    """Add each obstacle's direction from x and its nearness to the three features from `at` on."""
    for index in range(len(chase.arena.obstacles)):
        obstacle = chase.arena.obstacles[index]
        dx, dy, size = obstacle.centre[0] - x[0], obstacle.centre[1] - x[1], 2.0 * obstacle.radius
        nearness = size * size / (size * size + dx * dx + dy * dy)
        z[at] += 4.0 * nearness * nearness * dx / size
        z[at + 1] += 4.0 * nearness * nearness * dy / size
        z[at + 2] += nearness * nearness
