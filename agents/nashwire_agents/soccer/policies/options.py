"""What the player with the ball could do. Each skill offers candidates, and the best offer stands in `memory.choice`.

A candidate scores chance x (points gained) - (1 - chance) x (points lost), plus what the team's policy adds:
above all its learned action value.
"""

import math

from nashwire_agents.soccer.model import FADE, HORIZON, ROLL, Candidate, Memory, Tactics, WorldModel
from nashwire_agents.soccer.policies.valuing import describe_action, describe_state, q_value
from nashwire_agents.soccer.skills.kicking import SPOKES, set_up_speed, spoke, top_speed
from nashwire_agents.soccer.skills.odds import (
    MOST_ROOM,
    chance_of,
    danger,
    forecast_error,
    nearest_opponent,
    race,
    safe_pass,
    worth,
)
from nashwire_agents.soccer.skills.running import time_to
from nashwire_games.soccer import rules
from nashwire_games.soccer.geometry import clamp, in_penalty_area, length, polar, unit
from nashwire_games.soccer.orders import CLEAR, DRIBBLE, HOLD, LEAD_PASS, PASS, SHOOT, THROUGH_PASS
from nashwire_games.soccer.physics import EXPLORATION
from nashwire_games.soccer.records import inner
from nashwire_games.soccer.roles import DEFENDER, GOALKEEPER
from nashwire_games.soccer.rules import GOAL_Y, HALF_LENGTH, HALF_WIDTH, NOBODY, PLAY_ON, PLAYERS, TEAM
from nashwire_games.soccer.values import BALL_SIZE
from nashwire_schemas import rng

SHOT_RANGE, PASS_RANGE, LONGEST_PASS = 26.0, 42.0, 32  # metres, metres, cycles
# Where a pass may be played to, from its receiver: at its feet, a few steps off, or into the space ahead.
TARGETS = (
    (0.0, 0.0),
    *(polar(2.5, angle) for angle in (0.0, -55.0, 55.0, -110.0, 110.0, 180.0)),
    *(polar(way, angle) for way in (6.0, 11.0, 18.0) for angle in (0.0, -30.0, 30.0)),
    *(polar(6.0, angle) for angle in (-75.0, 75.0)),
)
FIRST_THROUGH = 7
DRIBBLE_DASHES = (2, 4, 8)
PLANNED_PASS = 6.0  # points for a pass that the running plan calls for
TEMPERATURE, NOISE_HOLDS = 6.0, 6  # of exploration: points, and cycles


@inner
def take(memory: Memory, action: Candidate, score: float) -> None:
    """Make this candidate the choice."""
    choice = memory.choice
    choice.option, choice.receiver, choice.x, choice.y = action.option, action.receiver, action.x, action.y
    choice.chance, choice.score, memory.speed, memory.steps = action.chance, score, action.speed, action.steps


@inner
def open_offers(world: WorldModel, tactics: Tactics, memory: Memory) -> None:
    """Forget the last choice."""
    memory.choice.score = memory.floor = memory.greedy = -1e300
    if tactics.valued:
        describe_state(world, memory)


@inner
def offer(world: WorldModel, tactics: Tactics, memory: Memory, action: Candidate, score: float) -> None:
    """Consider a candidate. Its learned value counts if its points are within the shortlist's margin of the best."""
    if score <= memory.floor:
        return
    if not tactics.valued:
        memory.floor = score
        take(memory, action, score)
        return
    memory.floor = max(memory.floor, score - max(tactics.style.shortlist, 0.0))
    describe_action(world, memory, action)
    value = q_value(tactics.value_network, memory)
    score += tactics.style.value_points * value
    if score > memory.greedy:
        memory.greedy, memory.sample.value = score, value
    if tactics.policy.exploration:
        # Gumbel noise makes the choice a softmax. It lasts some cycles, since a kick may take two touches.
        kind = action.option * PLAYERS + action.receiver + 1
        slot = tactics.side * TEAM + memory.me
        uniform = rng.draw(memory.seed, EXPLORATION, slot, memory.tick // NOISE_HOLDS, 2 + kind)[0]
        score -= tactics.policy.exploration * TEMPERATURE * math.log(-math.log(uniform + 1e-300) + 1e-300)
    if score > memory.choice.score:
        take(memory, action, score)
        for index in range(BALL_SIZE):
            memory.sample.features[index] = memory.features[index]


@inner
def _steps_to_roll(way: float, speed: float, least: int) -> int:
    steps = least
    while steps < HORIZON and speed * ROLL[steps] < way:
        steps += 1
    return steps


@inner
def offer_shots(world: WorldModel, tactics: Tactics, memory: Memory) -> None:
    ball, style = world.ball, tactics.style
    if length(HALF_LENGTH - ball.x, ball.y) > SHOT_RANGE or world.mode == rules.INDIRECT_FREE_KICK:
        return
    for aim in range(-6, 7):
        y = aim * (GOAL_Y - 0.5) / 6.0
        way = length(HALF_LENGTH - ball.x, y - ball.y)
        ux, uy = unit(HALF_LENGTH - ball.x, y - ball.y)
        at_once = top_speed(ball.vx, ball.vy, memory.power, ux, uy)
        set_up = set_up_speed(world, world.bodies[memory.me], ux, uy)
        for delay in range(2 if world.mode == PLAY_ON and at_once < set_up - 0.2 else 1):
            speed = set_up if delay else at_once
            steps = _steps_to_roll(way, speed, 1)
            if steps < 20:
                spread = 0.02 * way * math.sqrt(1.0 + steps / 3.0)
                chance = chance_of((GOAL_Y - abs(y)) * ux / (spread + 0.02)) * (memory.keep if delay else 1.0)
                safety, _ = race(world, ux, uy, speed, max(1, steps - 1), delay, style.shot_caution, 0.0)
                chance *= chance_of(safety)
                score = chance * style.goal - delay + memory.extra[SHOOT]
                if chance > 0.0:
                    offer(world, tactics, memory, Candidate(SHOOT, NOBODY, HALF_LENGTH, y, speed, steps, chance), score)


@inner
def _offer_pass(
    world: WorldModel, tactics: Tactics, memory: Memory, option: int, receiver: int, x: float, y: float
) -> None:
    ball, style, mate = world.ball, tactics.style, world.bodies[receiver]
    extra = style.pass_bonus + memory.extra[option]
    if tactics.policy.roles[receiver] == memory.favourite:
        extra += PLANNED_PASS
    gain, way = worth(style, x, y), length(x - ball.x, y - ball.y)
    gain += style.breakaway * clamp((x - world.offside_line) / 4.0, 0.0, 1.0)
    hope = gain + style.room * MOST_ROOM + extra
    if hope - style.haste * way / 2.5 <= memory.floor or not 3.0 < way < PASS_RANGE + 10.0:
        return
    if world.mode == rules.GOAL_KICK and in_penalty_area(-x, y, 2.0):
        return
    ux, uy = (x - ball.x) / way, (y - ball.y) / way
    needs = max(0.0, time_to(mate, x, y, 0.6)) + 1.0 + 0.3 * min(mate.age, 5.0) + 0.5 * mate.error
    soonest = min(int(needs + 0.8), HORIZON)
    while soonest < HORIZON and way * FADE[soonest] > style.pass_arrival * ROLL[soonest]:
        soonest += 1
    # The nearest opponent alone rules out most candidates, before the whole race is run.
    marker = world.bodies[nearest_opponent(world, x, y)]
    peace = min(MOST_ROOM, time_to(marker, x, y, marker.reach) - soonest + 1.0) if marker.present else MOST_ROOM
    hope -= max(0.0, style.room) * (MOST_ROOM - peace)
    if peace < style.pass_caution - forecast_error(LONGEST_PASS) or hope <= memory.floor:
        return
    at_once = _steps_to_roll(way, top_speed(ball.vx, ball.vy, memory.power, ux, uy), soonest)
    for delay in range(2 if at_once > soonest + 1 and world.mode == PLAY_ON else 1):
        steps = _steps_to_roll(way, set_up_speed(world, world.bodies[memory.me], ux, uy), soonest) if delay else at_once
        if delay and steps >= at_once - 1:
            return
        keep, cost = memory.keep if delay else 1.0, style.haste * steps + delay * (1.0 + memory.held)
        if steps > LONGEST_PASS or keep * hope - cost <= memory.floor:
            continue
        speed, needed = way / ROLL[steps], (memory.floor + cost - extra) / max(1.0, keep * (hope - extra))
        safety, room = race(world, ux, uy, speed, steps, delay, style.pass_caution, needed)
        points = gain + style.room * room
        if keep * chance_of(safety) * points + extra - cost > memory.floor and chance_of(safety) > 0.0:
            home_x, home_y = unit(mate.post_x - mate.x, mate.post_y - mate.y)
            run_x, run_y = unit(x - mate.x, y - mate.y)
            astray = 1.0 - home_x * run_x - home_y * run_y
            chance = keep * safe_pass(tactics.policy.lapses, safety, room, steps - needs, astray, steps)
            # Noise grows with the way, and a long ball near a line may cross it.
            chance *= chance_of((min(HALF_WIDTH - abs(y), HALF_LENGTH - abs(x)) + 0.5) / (0.04 * way))
            loss = danger(style, (x + ball.x) / 2.0, (y + ball.y) / 2.0)
            score = chance * points - (1.0 - chance) * loss + extra - cost
            offer(world, tactics, memory, Candidate(option, receiver, x, y, speed, steps, chance), score)


@inner
def offer_passes(world: WorldModel, tactics: Tactics, memory: Memory) -> None:
    ball = world.ball
    exempt = world.mode == rules.KICK_IN or world.mode == rules.CORNER_KICK or world.mode == rules.GOAL_KICK
    # The forwards come first: a good offer early spares the work on the rest.
    for receiver in range(TEAM - 1, -1, -1):
        mate = world.bodies[receiver]
        offside = mate.x > world.offside_line - 0.05 - 0.3 * mate.age and mate.x > 0.0 and not exempt
        if receiver == memory.me or mate.line <= GOALKEEPER or offside or mate.age > 8.0:
            continue
        if length(mate.x - ball.x, mate.y - ball.y) > PASS_RANGE:
            continue
        for target in range(FIRST_THROUGH if mate.line == DEFENDER else len(TARGETS)):
            x, y = mate.rest_x + TARGETS[target][0], mate.rest_y + TARGETS[target][1]
            if abs(x) < HALF_LENGTH - 1.0 and abs(y) < HALF_WIDTH - 1.0:
                option = PASS if target == 0 else LEAD_PASS if target < FIRST_THROUGH else THROUGH_PASS
                _offer_pass(world, tactics, memory, option, receiver, x, y)


@inner
def offer_dribbles(world: WorldModel, tactics: Tactics, memory: Memory) -> None:
    """Push the ball to where a turn and some dashes will bring the player."""
    me, ball, style = world.bodies[memory.me], world.ball, tactics.style
    extra = memory.extra[DRIBBLE] - (4.0 if me.line == DEFENDER else 0.0) - max(0.0, 3200.0 - me.stamina) / 50.0
    for number in range(SPOKES):
        dx, dy = spoke(me, number)
        off = min(number, SPOKES - number)
        turns = 0 if off == 0 else 1 if off * 360.0 / SPOKES * (1.0 + me.kind.inertia * me.speed * 0.4) < 180.0 else 2
        for dashes in DRIBBLE_DASHES:
            run = me.top * (dashes + 1.0 - me.top / me.push) + 0.45
            x, y, steps = me.rest_x + run * dx, me.rest_y + run * dy, 1 + turns + dashes
            gain, cost = worth(style, x, y), style.haste * steps
            if abs(x) > HALF_LENGTH - 1.0 or abs(y) > HALF_WIDTH - 1.0:
                break
            if gain + style.room * MOST_ROOM + extra - cost <= memory.floor:
                continue
            ux, uy = unit(x - ball.x, y - ball.y)
            speed = length(x - ball.x, y - ball.y) / ROLL[steps]
            bumps = length(ball.x + speed * ux - me.x - me.vx, ball.y + speed * uy - me.y - me.vy) < rules.CONTACT + 0.1
            if bumps or speed > top_speed(ball.vx, ball.vy, memory.power, ux, uy):
                continue
            # A dribbler is watched, so opponents lose no cycle in reacting.
            safety, room = race(world, ux, uy, speed, steps, 0, style.dribble_caution + 1.0, 0.3)
            chance = chance_of(safety)
            if chance == 0.0:
                break
            score = chance * (gain + style.room * room) - (1.0 - chance) * danger(style, x, y) + extra - cost
            offer(world, tactics, memory, Candidate(DRIBBLE, memory.me, x, y, speed, steps, chance), score)


@inner
def offer_hold(world: WorldModel, tactics: Tactics, memory: Memory) -> None:
    """Shield the ball. That is worth less with each cycle, so that nobody stands on it."""
    ball, style = world.ball, tactics.style
    chance = 0.97 * memory.keep
    score = chance * worth(style, ball.x, ball.y) - (1.0 - chance) * danger(style, ball.x, ball.y) - memory.held
    offer(
        world, tactics, memory, Candidate(HOLD, memory.me, ball.x, ball.y, 0.0, 1, chance), score + memory.extra[HOLD]
    )


@inner
def offer_clearances(world: WorldModel, tactics: Tactics, memory: Memory) -> None:
    """Kick it as far as it goes, to nobody. It is always on offer, so that there is always a choice."""
    ball, style, extra = world.ball, tactics.style, memory.extra[CLEAR]
    if 0.3 * worth(style, ball.x + 30.0, 0.0) + extra <= memory.floor:
        return
    for aim in range(-7, 8):
        ux, uy = polar(1.0, 15.0 * aim)
        speed = top_speed(ball.vx, ball.vy, memory.power, ux, uy)
        x, y = ball.x + ux * speed * ROLL[12], ball.y + uy * speed * ROLL[12]
        chance = chance_of(race(world, ux, uy, speed, 5, 0, 0.0, 0.0)[0])
        points = 0.0 if abs(y) > HALF_WIDTH or abs(x) > HALF_LENGTH else 0.3 * worth(style, x, y)
        score = chance * (points - danger(style, x, y)) - (1.0 - chance) * danger(style, ball.x, ball.y)
        offer(
            world, tactics, memory, Candidate(CLEAR, NOBODY, x, y, speed, 12, chance), score + 0.5 * ux * speed + extra
        )
