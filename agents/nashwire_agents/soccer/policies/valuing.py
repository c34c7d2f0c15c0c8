"""The learned value of something to do with the ball: its `BALL_FEATURES`, and the network."""

import math

from nashwire_agents.soccer.model import Candidate, Memory, WorldModel
from nashwire_agents.soccer.skills.kicking import top_speed, unchallenged
from nashwire_agents.soccer.skills.odds import clearance, lane_width, threat
from nashwire_agents.soccer.skills.running import time_to
from nashwire_games.perceptron.passes import forward
from nashwire_games.soccer import rules
from nashwire_games.soccer.geometry import clamp, length, unit
from nashwire_games.soccer.orders import HOLD
from nashwire_games.soccer.records import Floats, inner
from nashwire_games.soccer.roles import GOALKEEPER
from nashwire_games.soccer.rules import HALF_LENGTH, HALF_WIDTH, NOBODY, PLAYERS, TEAM
from nashwire_games.soccer.values import BALL_FEATURES, NETWORK_UNITS
from nashwire_games.vectors import zeros

STATE, ACTION, TARGET = map(BALL_FEATURES.index, ("restart", "chance", "target.x"))
OPENING_RANGE, ONWARD_RANGE = 24.0, 25.0  # metres


@inner
def describe_state(world: WorldModel, memory: Memory) -> None:
    """Fill the features that all candidates share, and how promising each team-mate's place is."""
    ball, out, cover = world.ball, memory.features[STATE:], 0
    for index in range(TEAM):
        mate = world.bodies[index]
        cover += mate.line > GOALKEEPER and mate.x < ball.x
        available = mate.line > GOALKEEPER and mate.x < world.offside_line + 1.0 and mate.age <= 8.0
        space = min(clearance(world, TEAM, NOBODY, mate.x, mate.y), 5.0) / 5.0
        memory.prospects[index] = available * threat(mate.x, mate.y) * space
    out[0], out[1] = world.mode != rules.PLAY_ON, min(memory.held, 10) / 10.0
    out[2], out[3], out[4] = world.bodies[memory.me].stamina / rules.STAMINA, memory.keep, cover / 10.0
    out[5], out[6], out[7] = ball.x / HALF_LENGTH, abs(ball.y) / HALF_WIDTH, threat(ball.x, ball.y)
    out[8], out[9] = threat(-ball.x, ball.y), 2.0 / (2.0 + clearance(world, TEAM, NOBODY, ball.x, ball.y))


@inner
def _opening(world: WorldModel, x: float, y: float) -> float:
    """How clear the best of five shots from (x, y) would be, from 0 to 1."""
    distance, best = length(HALF_LENGTH - x, y), -3.0
    if distance > OPENING_RANGE:
        return 0.0
    for aim in range(-2, 3):
        way = length(HALF_LENGTH - x, 3.1 * aim - y) + 1e-9
        ux, uy, margin = (HALF_LENGTH - x) / way, (3.1 * aim - y) / way, 1.5
        for index in range(TEAM, PLAYERS):
            body = world.bodies[index]
            along, across = (body.x - x) * ux + (body.y - y) * uy, abs((body.y - y) * ux - (body.x - x) * uy)
            if body.present and 0.0 < along < way + 1.0:
                margin = min(margin, across - 1.1 - 0.3 * along)
        best = max(best, margin)
    return (best + 3.0) / 4.5 * (1.0 - distance / OPENING_RANGE)


@inner
def _describe_target(world: WorldModel, memory: Memory, action: Candidate) -> None:
    x, y, out = action.x, action.y, memory.features[TARGET:]
    ux, uy = unit(HALF_LENGTH - x, -0.7 * y)
    first, second, nearest, doubt, free, defenders = 99.0, 99.0, 20.0, 0.0, 20.0, 0
    for index in range(TEAM, PLAYERS):
        body = world.bodies[index]
        if body.present:
            dx, dy = body.rest_x - x, body.rest_y - y
            distance, along = length(dx, dy), dx * ux + dy * uy
            cycles = (distance - body.reach) / body.top + body.frozen
            if cycles < first:
                nearest, doubt = distance, min(body.age, 10.0) / 10.0
            first, second = min(first, cycles), min(second, max(first, cycles))
            free = min(free, distance) if along > 0.6 * distance else free
            defenders += along > 0.0
    support, onward = 20.0, 0.0
    for index in range(TEAM):
        mate = world.bodies[index]
        distance = length(mate.x - x, mate.y - y)
        if index != action.receiver and mate.line > GOALKEEPER:
            support = min(support, distance)
            if memory.prospects[index] > max(onward, 0.03) and 3.0 < distance < ONWARD_RANGE:
                onward = max(onward, memory.prospects[index] * 2.0 * lane_width(world, x, y, mate.x, mate.y))
    out[0], out[1], out[2] = clamp(x / HALF_LENGTH, -1.0, 1.0), min(abs(y) / HALF_WIDTH, 1.2), threat(x, y)
    out[3], out[4], out[5] = clamp((x - world.offside_line) / 15.0, -1.0, 1.0), 2.0 / (2.0 + nearest), doubt
    out[6], out[7] = clamp((first - action.steps) / 6.0, -1.0, 1.5), clamp((second - action.steps) / 10.0, -1.0, 1.5)
    out[8], out[9], out[10] = free / 20.0, defenders / 10.0, support / 20.0
    out[11], out[12] = 2.0 * _opening(world, x, y), 2.0 * onward


@inner
def describe_action(world: WorldModel, memory: Memory, action: Candidate) -> None:
    """After `describe_state`, fill the rest of `memory.features`."""
    ball, out = world.ball, memory.features[ACTION:]
    for option in range(STATE):
        memory.features[option] = option == action.option
    ux, uy = unit(action.x - ball.x, action.y - ball.y)
    set_up = top_speed(ball.vx, ball.vy, memory.power, ux, uy) < action.speed - 1e-6
    stays = set_up or action.option == HOLD
    kept = memory.keep if stays else unchallenged(world, ball.x + action.speed * ux, ball.y + action.speed * uy)
    out[0], out[1] = action.chance, -0.2 * math.log(1.01 - clamp(action.chance, 0.0, 1.0))
    out[2], out[3], out[4], out[5] = action.steps / 20.0, action.speed / rules.BALL_SPEED, set_up, 1.0 - kept
    out[6], out[7], out[8] = clamp((action.x - ball.x) / 20.0, -1.5, 1.5), 0.0, 0.0
    if action.receiver != NOBODY and action.receiver != memory.me:
        mate = world.bodies[action.receiver]
        out[7] = clamp((action.steps - max(0.0, time_to(mate, action.x, action.y, 0.6))) / 8.0, -1.0, 1.0)
        out[8] = min(0.1 * mate.age + 0.3 * mate.error, 1.5)
    _describe_target(world, memory, action)


@inner
def q_value(network: Floats, memory: Memory) -> float:
    """The network's output for `memory.features`, in goals."""
    units = zeros(NETWORK_UNITS)
    return units[forward(network, memory.features, units)]
