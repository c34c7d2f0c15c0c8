"""A player's observation for learning: egocentric numbers from -1 to 1, named in `network.FEATURES`.

A direction is its cosine and sine from the player's body. A distance d is given as d / (d + 10 m). The target is the
opponents' goal, or in keepaway the middle of the region.
"""

import math

import numpy as np

from nashwire_agents.soccer.model import Body, Memory, Tactics, WorldModel
from nashwire_agents.soccer.policies.layers import at_ball
from nashwire_agents.soccer.policies.options import SHOT_RANGE
from nashwire_agents.soccer.tracker import FORGOTTEN
from nashwire_games.soccer import network, rules
from nashwire_games.soccer.geometry import clamp, length, unit
from nashwire_games.soccer.network import FEATURE_COUNT, MASK, NEAREST
from nashwire_games.soccer.records import Floats, inner
from nashwire_games.soccer.rules import NOBODY, PLAY_ON, TEAM
from nashwire_games.soccer.tasks import KEEPAWAY

SCALE = 10.0  # metres
BALL, TARGET, MATES, OPPONENTS = map(
    network.FEATURES.index, ("ball.distance", "target.distance", "mate_1.present", "opponent_1.present")
)
MATE_SIZE, OPPONENT_SIZE = (OPPONENTS - MATES) // NEAREST, (MASK - OPPONENTS) // NEAREST
SPACE, LANE = 5, 6  # within a team-mate's features


@inner
def _bounded(distance: float) -> float:
    return distance / (distance + SCALE)


@inner
def _put_vector(me: Body, x: float, y: float, out: Floats, at: int) -> None:
    out[at], out[at + 1] = x * me.cos + y * me.sin, y * me.cos - x * me.sin


@inner
def _put_place(me: Body, x: float, y: float, out: Floats, at: int) -> None:
    ux, uy = unit(x - me.x, y - me.y)
    out[at] = _bounded(length(x - me.x, y - me.y))
    _put_vector(me, ux, uy, out, at + 1)


@inner
def _find_nearest(world: WorldModel, tactics: Tactics, memory: Memory, team: int) -> None:
    me, taken = world.bodies[memory.me], 1 << memory.me
    for rank in range(NEAREST):
        found, least = NOBODY, 1e18
        for index in range(team * TEAM, team * TEAM + tactics.sizes[team]):
            body = world.bodies[index]
            square = (body.x - me.x) * (body.x - me.x) + (body.y - me.y) * (body.y - me.y)
            if square < least and body.present and not taken >> index & 1:
                found, least = index, square
        memory.nearest[team, rank], taken = found, taken | (found != NOBODY) << max(found, 0)


@inner
def _put_openness(world: WorldModel, tactics: Tactics, me: Body, mate: Body, out: Floats, at: int) -> None:
    """The mate's distance from its nearest opponent, and the sine of half the least angle from it to one in between."""
    ux, uy = unit(mate.x - me.x, mate.y - me.y)
    space, closest, way = 1e18, -1.0, length(mate.x - me.x, mate.y - me.y)
    for index in range(TEAM, TEAM + tactics.sizes[1]):
        body = world.bodies[index]
        if body.present:
            dx, dy = body.x - me.x, body.y - me.y
            space = min(space, (body.x - mate.x) * (body.x - mate.x) + (body.y - mate.y) * (body.y - mate.y))
            if dx * dx + dy * dy < (way + 3.0) * (way + 3.0):
                closest = max(closest, (dx * ux + dy * uy) / (length(dx, dy) + 1e-9))
    out[at + SPACE], out[at + LANE] = _bounded(math.sqrt(space)), math.sqrt(max(0.0, 0.5 - 0.5 * closest))


@inner
def _put_mask(world: WorldModel, tactics: Tactics, memory: Memory, out: Floats) -> None:
    """While play is stopped or it cannot act, a player has no choice. Nor has keepaway's keeper without the ball."""
    me, keepaway, has_ball = world.bodies[memory.me], tactics.task == KEEPAWAY, out[0] > 0.0
    free = world.mode == PLAY_ON and not me.frozen and me.line != NOBODY and world.ball.age < FORGOTTEN
    keeper = keepaway and tactics.side == rules.LEFT
    with_ball, without = free and has_ball and world.barred != memory.me, free and not has_ball and not keeper
    out[MASK + network.BUILTIN] = not (keeper and with_ball)
    out[MASK + network.INTERCEPT] = out[MASK + network.GET_OPEN] = without
    out[MASK + network.MARK] = without and memory.nearest[1, 0] != NOBODY
    out[MASK + network.HOLD], out[MASK + network.DRIBBLE] = with_ball, with_ball and not keepaway
    in_range = length(rules.HALF_LENGTH - world.ball.x, world.ball.y) <= SHOT_RANGE
    out[MASK + network.SHOOT] = with_ball and in_range and not keepaway
    for rank in range(NEAREST):
        out[MASK + network.FIRST_PASS + rank] = with_ball and memory.nearest[0, rank] != NOBODY


@inner
def describe(world: WorldModel, tactics: Tactics, memory: Memory) -> None:
    """Fill `memory.decision.features` and `memory.nearest` from a world model that has been analysed."""
    me, ball, out, region = world.bodies[memory.me], world.ball, memory.decision.features, tactics.region
    for index in range(FEATURE_COUNT):
        out[index] = 0.0
    middle_x, middle_y = (region[0] + region[2]) / 2.0, (region[1] + region[3]) / 2.0
    x, y = (middle_x, middle_y) if tactics.task == KEEPAWAY else (rules.HALF_LENGTH, 0.0)
    out[0], out[1], out[2], out[3] = at_ball(world, me), world.mate == memory.me, world.attacking, world.mode == PLAY_ON
    out[4], out[5] = (me.x - middle_x) / (region[2] - middle_x), (me.y - middle_y) / (region[3] - middle_y)
    out[6], out[7], out[10], out[11] = me.cos, me.sin, me.stamina / rules.STAMINA, me.frozen / rules.TACKLE_FREEZE
    _put_vector(me, me.vx / rules.PLAYER_SPEED, me.vy / rules.PLAYER_SPEED, out, 8)
    _put_place(me, ball.x, ball.y, out, BALL)
    _put_vector(me, ball.vx / rules.BALL_SPEED, ball.vy / rules.BALL_SPEED, out, BALL + 3)
    out[BALL + 5] = (ball.age + world.delay) * rules.CYCLE
    _put_place(me, x, y, out, TARGET)
    for team in range(2):
        _find_nearest(world, tactics, memory, team)
        for rank in range(NEAREST):
            if memory.nearest[team, rank] != NOBODY:
                body = world.bodies[memory.nearest[team, rank]]
                at = OPPONENTS + rank * OPPONENT_SIZE if team else MATES + rank * MATE_SIZE
                out[at], out[at + 4] = 1.0, _bounded(length(body.x - x, body.y - y))
                _put_place(me, body.x, body.y, out, at + 1)
                if team == 0:
                    _put_openness(world, tactics, me, body, out, at)
    _put_mask(world, tactics, memory, out)
    for index in range(MASK):  # a network gets the very numbers that an environment gives
        out[index] = np.float32(clamp(out[index], -1.0, 1.0))
