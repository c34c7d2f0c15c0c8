"""Skills as actions: who chooses one (a network, keepaway's built-in rules or a caller), and how each is played."""

from nashwire_agents.soccer import model
from nashwire_agents.soccer.model import FADE, HORIZON, ROLL, Candidate, Memory, Tactics, WorldModel
from nashwire_agents.soccer.policies import attacking, options
from nashwire_agents.soccer.policies.features import LANE, MATE_SIZE, MATES, OPPONENTS, SPACE
from nashwire_agents.soccer.policies.layers import take_post
from nashwire_agents.soccer.skills.kicking import kick_power, top_speed
from nashwire_agents.soccer.skills.running import affordable, go_to, intercept
from nashwire_games.perceptron.layout import unit_count
from nashwire_games.perceptron.passes import forward
from nashwire_games.soccer import network, orders, rules
from nashwire_games.soccer.geometry import length, unit
from nashwire_games.soccer.network import BUILTIN, FEATURE_COUNT, FIRST_PASS, MASK, NEAREST, SKILL_COUNT, Network
from nashwire_games.soccer.physics import EXPLORATION
from nashwire_games.soccer.records import Floats, inner
from nashwire_games.soccer.rules import NOBODY, TEAM
from nashwire_games.soccer.tasks import KEEPAWAY
from nashwire_games.vectors import Vector, zeros
from nashwire_schemas import rng

ARRIVAL = 1.1  # the speed at which a pass is to reach its receiver
UNPRESSED = 1.0 / 3.0  # 5 m, as a feature
GRID = 5  # a keeper tries so many places along each side of the region


@inner
def _score_skills(net: Network, features: Floats, scores: Vector) -> None:
    inputs, units = zeros(FEATURE_COUNT), zeros(unit_count(net.perceptron))
    for index in range(FEATURE_COUNT):
        feature = features[index]
        inputs[index] = min(max(feature, net.low[index]), net.high[index]) if net.clipped else feature
    first = forward(net.perceptron, inputs, units)
    for skill in range(SKILL_COUNT):
        scores[skill] = units[first + skill]


@inner
def _network_choice(tactics: Tactics, memory: Memory) -> int:
    decision, legal, chosen = memory.decision, 0, NOBODY
    for skill in range(SKILL_COUNT):
        legal += decision.features[MASK + skill] > 0.0
    if legal < 2:
        return BUILTIN
    explore, pick, _, _ = rng.draw(memory.seed, EXPLORATION, tactics.side * TEAM + memory.me, memory.tick, 0)
    outputs, left = zeros(SKILL_COUNT), int(pick * legal)
    _score_skills(tactics.network, decision.features, outputs)
    for skill in range(SKILL_COUNT):
        if decision.features[MASK + skill] or not (tactics.network.masked or explore < tactics.network.epsilon):
            better = left == 0 if explore < tactics.network.epsilon else outputs[skill] > outputs[max(chosen, 0)]
            chosen, left = skill if better or chosen == NOBODY else chosen, left - 1
    decision.decided, decision.skill, memory.told = 1.0, chosen, memory.told or tactics.task > 0
    return chosen


@inner
def _keepaway_choice(world: WorldModel, tactics: Tactics, memory: Memory) -> int:
    """A keeper holds until a taker is within 5 m, and then passes to the most open mate. Two takers go for the ball."""
    features, me, ball = memory.decision.features, world.bodies[memory.me], world.ball
    if tactics.side == rules.RIGHT:
        nearer = 0
        for index in range(tactics.sizes[0]):
            mate = world.bodies[index]
            nearer += mate.present > 0.0 and length(mate.x - ball.x, mate.y - ball.y) < length(
                me.x - ball.x, me.y - ball.y
            )
        return network.HOLD if features[0] else network.INTERCEPT if nearer < 2 else network.MARK
    if not features[0]:
        return network.INTERCEPT if world.mate == memory.me else network.GET_OPEN
    chosen, most = network.HOLD, 0.0
    for rank in range(NEAREST if features[OPPONENTS] and features[OPPONENTS + 1] < UNPRESSED else 0):
        openness = features[MATES + rank * MATE_SIZE + LANE] + 0.5 * features[MATES + rank * MATE_SIZE + SPACE]
        if openness > most:
            chosen, most = FIRST_PASS + rank, openness
    return chosen


@inner
def _open_place(world: WorldModel, tactics: Tactics, memory: Memory) -> tuple[float, float]:
    """The place on a grid over the region with the most room, and the clearest way from the ball."""
    me, region = world.bodies[memory.me], tactics.region
    if memory.tick >= memory.spot_until:
        most, memory.spot_until = -1e9, memory.tick + attacking.RETHINK
        for number in range(GRID * GRID):
            x = region[0] + (region[2] - region[0]) * (0.12 + 0.76 * (number // GRID) / (GRID - 1))
            y = region[1] + (region[3] - region[1]) * (0.12 + 0.76 * (number % GRID) / (GRID - 1))
            merit = 0.6 * min(length(x - world.focus_x, y - world.focus_y), 13.0) - 0.5 * length(x - me.x, y - me.y)
            if merit + attacking.MOST_FREEDOM > most:
                merit += attacking.freedom(world, memory.me, x, y)
                if merit > most:
                    most, memory.spot_x, memory.spot_y = merit, x, y
    return memory.spot_x, memory.spot_y


@inner
def _mark(world: WorldModel, memory: Memory) -> tuple[float, float]:
    """Between the ball and the nearest opponent who is not the first to it."""
    first, second = memory.nearest[1, 0], memory.nearest[1, 1]
    opponent = world.bodies[second if first == world.rival and second != NOBODY else max(first, TEAM)]
    ux, uy = unit(world.focus_x - opponent.x, world.focus_y - opponent.y)
    return opponent.x + 2.0 * ux, opponent.y + 2.0 * uy


@inner
def _play_ball(world: WorldModel, tactics: Tactics, memory: Memory, skill: int) -> None:
    """Take the built-in player's best dribble or shot, or pass to the feet. With no such offer, hold the ball."""
    me, ball = world.bodies[memory.me], world.ball
    memory.power = kick_power(me, ball.x - me.x, ball.y - me.y)
    options.open_offers(world, tactics, memory)
    options.take(memory, Candidate(orders.HOLD, memory.me, ball.x, ball.y, 0.0, 1, 1.0), -1e200)
    if skill == network.DRIBBLE:
        options.offer_dribbles(world, tactics, memory)
    elif skill == network.SHOOT:
        options.take(memory, Candidate(orders.SHOOT, NOBODY, rules.HALF_LENGTH, 0.0, 2.4, 1, 0.0), -1e100)
        options.offer_shots(world, tactics, memory)
    elif skill >= FIRST_PASS:
        receiver = memory.nearest[0, skill - FIRST_PASS]
        mate, steps = world.bodies[receiver], 1
        way = length(mate.rest_x - ball.x, mate.rest_y - ball.y)
        while steps < HORIZON and way * FADE[steps] > ARRIVAL * ROLL[steps]:
            steps += 1
        ux, uy = unit(mate.rest_x - ball.x, mate.rest_y - ball.y)
        speed, at_once = min(way / ROLL[steps], 2.4), top_speed(ball.vx, ball.vy, memory.power, ux, uy)
        speed = at_once if 0.6 * speed < at_once < speed else speed
        options.take(memory, Candidate(orders.PASS, receiver, mate.rest_x, mate.rest_y, speed, steps, 1.0), 0.0)
    memory.skill = model.FIRST_OPTION + int(memory.choice.option)
    attacking.carry_out(world, memory)


@inner
def steer(world: WorldModel, tactics: Tactics, memory: Memory, wanted: int) -> bool:
    """Play the `wanted` skill, or if it is illegal the first legal one, and say whether that replaced the command.

    NOBODY asks the team's network. The features must be up to date.
    """
    me, skill = world.bodies[memory.me], wanted
    if wanted == NOBODY:
        skill = _network_choice(tactics, memory) if tactics.network.present else BUILTIN
    if (wanted != NOBODY or tactics.network.present) and not memory.decision.features[MASK + skill]:
        skill = BUILTIN if memory.decision.features[MASK + BUILTIN] else network.HOLD
    if (
        skill == BUILTIN
        and tactics.task == KEEPAWAY
        and memory.action[rules.COMMAND] == rules.WAIT
        and me.line != NOBODY
    ):
        skill = _keepaway_choice(world, tactics, memory)
    if skill == BUILTIN:
        return False
    for part in range(rules.NECK):
        memory.action[part] = 0.0
    memory.chose, memory.skill = 0, model.MARK if skill == network.MARK else model.KEEP_PLACE
    if skill >= network.HOLD:
        _play_ball(world, tactics, memory, skill)
    elif skill == network.INTERCEPT:
        memory.skill = model.INTERCEPT
        intercept(world, memory)
    elif skill == network.GET_OPEN and tactics.task != KEEPAWAY:
        take_post(world, tactics, memory)
    else:
        x, y = _mark(world, memory) if skill == network.MARK else _open_place(world, tactics, memory)
        go_to(world, memory, x, y, affordable(me, 100.0), 0.8)
    return True
