"""What a player tells the platform: its choices, and in a coached team what it sees and how its passes are met."""

from nashwire_agents.soccer.model import Body, Memory, Tactics, WatchedPass, WorldModel
from nashwire_agents.soccer.policies.planning import BEAT
from nashwire_games.soccer.geometry import length, unit, wrap
from nashwire_games.soccer.opponents import TRAIL_SIZE, extend_trail
from nashwire_games.soccer.orders import GO_HOME, IDLE, LAPSE_CYCLES, PASS, RUN_AWAY, THROUGH_PASS, UNSEEN
from nashwire_games.soccer.records import inner
from nashwire_games.soccer.rules import NOBODY, PLAY_ON, TEAM
from nashwire_games.soccer.values import WITH_BALL

FRESH = 1.0  # the greatest age of an opponent that counts as seen
STILL = 0.05  # metres a cycle
NORMAL = -1


@inner
def _on_duty(world: WorldModel, tick: int) -> int:
    """Whose turn it is to report a sighting."""
    for turn in range(TEAM):
        shirt = (tick // BEAT + turn) % TEAM
        if world.bodies[shirt].line != NOBODY:
            return shirt
    return NOBODY


@inner
def _sight(world: WorldModel, memory: Memory) -> None:
    told, plan = memory.report, memory.plan
    told.sighted, told.in_play, told.attacking = 1.0, world.mode == PLAY_ON, world.attacking
    told.focus_x, told.focus_y, told.plan = world.focus_x, world.focus_y, plan.number
    told.situation = plan.situation if plan.number and plan.began == memory.tick else -1
    for number in range(TRAIL_SIZE):
        told.trail[number] = round(memory.trail[number] * 100.0) / 100.0
    for shirt in range(TEAM):
        body = world.bodies[TEAM + shirt]
        seen = body.present and body.age + world.delay <= FRESH
        told.opponents[shirt, 0], told.opponents[shirt, 1] = (body.x, body.y) if seen else (UNSEEN, UNSEEN)


@inner
def _behaviour(mate: Body, watch: WatchedPass) -> int:
    """NORMAL for a receiver who is at the pass's target, runs to it or turns; otherwise its lapse."""
    ux, uy = unit(watch.x - mate.x, watch.y - mate.y)
    there = length(watch.x - mate.rest_x, watch.y - mate.rest_y) < mate.reach
    if there or mate.vx * ux + mate.vy * uy > STILL or abs(wrap(mate.body - watch.body)) > 10.0:
        return NORMAL
    if mate.speed < STILL:
        return IDLE
    ux, uy = unit(mate.post_x - mate.x, mate.post_y - mate.y)
    return GO_HOME if mate.vx * ux + mate.vy * uy > 0.7 * mate.speed else RUN_AWAY


@inner
def _watch_pass(world: WorldModel, memory: Memory) -> None:
    """Count the cycles before the receiver goes for the ball, from the first in which it could have."""
    watch, choice = memory.watch, memory.choice
    if memory.chose:
        watch.on, watch.since, watch.cycles = PASS <= choice.option <= THROUGH_PASS, memory.tick + 2, 0
        watch.receiver, watch.x, watch.y = max(0, int(choice.receiver)), choice.x, choice.y
    if not watch.on:
        return
    mate = world.bodies[watch.receiver]
    if memory.tick >= watch.since:
        if world.mode != PLAY_ON or world.kicker != memory.me or mate.age + world.delay > FRESH:
            watch.on = 0
            return
        behaviour = _behaviour(mate, watch)
        if behaviour != NORMAL:
            watch.lapse, watch.cycles = watch.lapse if watch.cycles else behaviour, watch.cycles + 1
        if behaviour == NORMAL or watch.cycles == LAPSE_CYCLES:
            watch.on, memory.report.watched, memory.report.lapse, memory.report.lapse_cycles = (
                0,
                1.0,
                watch.lapse,
                watch.cycles,
            )
    watch.body = mate.body


@inner
def report(world: WorldModel, tactics: Tactics, memory: Memory) -> None:
    """Fill `memory.report` once the player has decided, and set `memory.told` if it has news."""
    told, choice = memory.report, memory.choice
    told.chose, told.sighted, told.watched, told.lead = memory.chose, 0.0, 0.0, world.lead
    if memory.chose:
        copy = told.choice
        copy.zone, copy.option, copy.receiver = choice.zone, choice.option, choice.receiver
        copy.x, copy.y, copy.chance, copy.score = choice.x, choice.y, choice.chance, choice.score
    if tactics.policy.coached:
        extend_trail(memory.trail, world.ball.x, world.ball.y)
        _watch_pass(world, memory)
        if memory.tick % BEAT == 0 and _on_duty(world, memory.tick) == memory.me:
            _sight(world, memory)
    if memory.chose and tactics.policy.exploration:
        memory.sample.kind = WITH_BALL
    memory.told = told.chose + told.sighted + told.watched + memory.sample.kind > 0.0
