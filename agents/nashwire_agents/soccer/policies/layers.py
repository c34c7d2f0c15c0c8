"""A player's decision, in the layers of "OxBlue2009 (2D) Team Description".

Reflexes answer a stopped game, emergencies skip deliberation, and the arbitrator weighs individual skills against
the team's plan.
"""

from nashwire_agents.soccer.model import (
    BLOCK,
    CATCH,
    FIRST_OPTION,
    INTERCEPT,
    KEEP_GOAL,
    KEEP_PLACE,
    MARK,
    PRESS,
    RESTART,
    TACKLE,
    Body,
    Memory,
    Tactics,
    WorldModel,
)
from nashwire_agents.soccer.policies import attacking
from nashwire_agents.soccer.policies.analysis import lining_up
from nashwire_agents.soccer.policies.marking import marking_place
from nashwire_agents.soccer.policies.planning import planned_post
from nashwire_agents.soccer.skills import defending, keeping
from nashwire_agents.soccer.skills.running import affordable, command, face, face_ball, go_to, intercept, pace
from nashwire_agents.soccer.tracker import FORGOTTEN
from nashwire_games.soccer import rules
from nashwire_games.soccer.geometry import bearing, clamp, in_penalty_area, length, unit, wrap
from nashwire_games.soccer.orders import CLEAR, DRIBBLE
from nashwire_games.soccer.records import inner
from nashwire_games.soccer.roles import DEFENDER, FORWARD, GOALKEEPER
from nashwire_games.soccer.rules import HALF_LENGTH, NOBODY, PLAY_ON
from nashwire_games.soccer.tasks import KEEPAWAY

SETTLE, LAST_CALL = 12, 45  # cycles into a restart: the earliest kick, and the end of waiting for a good one
KEEP_AWAY = rules.CLEARANCE + 0.8
MARKING_LINE = 15.0  # the x up to which the learned values of marking apply


@inner
def at_ball(world: WorldModel, me: Body) -> bool:
    return bool(length(world.ball.x - me.x, world.ball.y - me.y) < me.reach - 0.005)


@inner
def _outside_circle(x: float, y: float, centre_x: float, centre_y: float) -> tuple[float, float]:
    if length(x - centre_x, y - centre_y) >= KEEP_AWAY:
        return x, y
    ux, uy = unit(x - centre_x - 0.5, y - centre_y)
    return centre_x + KEEP_AWAY * ux, centre_y + KEEP_AWAY * uy


@inner
def _wait(tactics: Tactics) -> float:
    """The cycles added to a restart, short of those after which the referee drops the ball."""
    return clamp(tactics.style.restart_wait, -5.0, 40.0)


@inner
def _apart(world: WorldModel, memory: Memory, x: float, y: float, spacing: float) -> tuple[float, float]:
    """Move a place away from each team-mate who is within `spacing` of it, and nearer to it than this player."""
    me = world.bodies[memory.me]
    for index in range(rules.TEAM):
        mate = world.bodies[index]
        gap = length(x - mate.x, y - mate.y)
        if gap < spacing and mate.line > GOALKEEPER and mate.age < 5.0 and gap < length(x - me.x, y - me.y) - 1e-9:
            ux, uy = unit(x - mate.x + 0.3 * (me.x - mate.x), y - mate.y + 0.3 * (me.y - mate.y))
            x, y = mate.x + spacing * ux, mate.y + spacing * uy
    return x, y


@inner
def _line_up(world: WorldModel, memory: Memory) -> None:
    me = world.bodies[memory.me]
    x, y = _outside_circle(me.post_x, me.post_y, 0.0, 0.0)
    if length(x - me.x, y - me.y) > 1.0:
        command(memory, rules.MOVE, x, y)
    else:
        face(me, memory, bearing(-me.x, -me.y))


@inner
def _walk_up(world: WorldModel, memory: Memory, wait: float) -> bool:
    """Bring the taker of a restart to the ball. True once it stands ready to kick."""
    me, ball = world.bodies[memory.me], world.ball
    if world.holder == memory.me:
        if world.mode_age == SETTLE // 2:
            command(memory, rules.MOVE, -rules.PENALTY_X - 2.0, 0.0)
        elif abs(me.body) > 10.0:
            face(me, memory, 0.0)
        return bool(world.mode_age > SETTLE + wait)
    distance = length(ball.x - me.rest_x, ball.y - me.rest_y)
    if distance > 0.75 or not at_ball(world, me):
        share = 1.0 - 0.55 / max(distance, 0.55)
        x, y = me.rest_x + share * (ball.x - me.rest_x), me.rest_y + share * (ball.y - me.rest_y)
        go_to(world, memory, x, y, max(40.0, affordable(me, 100.0)), 0.05)
        return False
    face_ball(world, memory)
    facing = abs(wrap(bearing(ball.x - me.x, ball.y - me.y) - me.body)) < 30.0
    return bool(facing and world.mode < rules.GOAL and world.mode_age >= SETTLE + wait)


@inner
def take_post(world: WorldModel, tactics: Tactics, memory: Memory) -> None:
    """Be where the formation, the marking or the team's plan wants this player."""
    me, style = world.bodies[memory.me], tactics.style
    cycles_left = tactics.half - world.time % tactics.half
    x, y = planned_post(world, tactics, memory)
    power, marks = pace(me, style.reserve, cycles_left), me.job == MARK
    if tactics.valued and not world.attacking and not lining_up(world) and world.focus_x < MARKING_LINE:
        x, y = marking_place(world, tactics, memory, x, y)
        marks = marks or memory.marked != NOBODY
    if style.spacing > 0.0 and not lining_up(world):
        x, y = _apart(world, memory, x, y, style.spacing)
    if world.attacking:
        if me.job == KEEP_PLACE and me.line > DEFENDER and not lining_up(world):
            x, y = attacking.free_spot(world, tactics, memory, x, y)
        if me.x > world.offside_line or (me.line == FORWARD and world.focus_x > 10.0 and x > me.x):
            power = pace(me, 0.7 * style.reserve, cycles_left)
    elif world.mode != PLAY_ON:
        x, y = _outside_circle(x, y, world.ball.x, world.ball.y)
        if world.mode == rules.GOAL_KICK and in_penalty_area(x, y, 1.0):
            x = rules.PENALTY_X - 1.0
    elif (me.line == DEFENDER and x < me.x - 1.0) or (me.line != FORWARD and world.focus_x < -25.0):
        power = affordable(me, 100.0)
    near = 0.5 if marks else 0.7 + 0.04 * length(world.focus_x - me.x, world.focus_y - me.y)
    if world.attacking and me.line == FORWARD and length(x - me.rest_x, y - me.rest_y) < near:
        face(me, memory, bearing(HALF_LENGTH - me.x, -0.5 * me.y))  # a cycle's start on a through pass
    else:
        go_to(world, memory, x, y, power, near)


@inner
def _reflex(world: WorldModel, tactics: Tactics, memory: Memory) -> bool:
    """A stopped game. True if the player is to take the restart now."""
    me = world.bodies[memory.me]
    rolling = world.mode == rules.GOAL_KICK and length(world.ball.vx, world.ball.vy) > 0.1
    if world.mode == rules.BEFORE_KICK_OFF or world.mode == rules.GOAL:
        _line_up(world, memory)
    elif memory.me == world.mate and not rolling:
        memory.skill = RESTART
        return _walk_up(world, memory, _wait(tactics))
    elif me.line == GOALKEEPER:
        keeping.keep_goal(world, tactics.style, memory)
    else:
        take_post(world, tactics, memory)
    return False


@inner
def _emergency(world: WorldModel, tactics: Tactics, memory: Memory) -> bool:
    """A catch or a tackle. True if one was made."""
    if keeping.catch(world, memory):
        memory.skill = CATCH
    elif not at_ball(world, world.bodies[memory.me]) and defending.tackle(world, tactics, memory):
        memory.skill = TACKLE
    return memory.skill >= TACKLE


@inner
def _arbitrate(world: WorldModel, tactics: Tactics, memory: Memory) -> bool:
    """Open play. True if the player has the ball and is to choose what to do with it."""
    me = world.bodies[memory.me]
    theirs = world.bodies[world.rival].cycles if world.rival != NOBODY else me.cycles
    if memory.me == world.mate and at_ball(world, me):
        memory.skill = FIRST_OPTION + DRIBBLE
        return not attacking.follow_dribble(world, tactics, memory)
    memory.held = 0
    if memory.me == world.mate and (world.attacking or me.cycles <= theirs):
        memory.skill = INTERCEPT
        intercept(world, memory)
    elif me.line == GOALKEEPER:
        keeping.keep_goal(world, tactics.style, memory)
    elif me.job == BLOCK:
        defending.block(world, memory)
    elif me.job == PRESS:
        go_to(world, memory, max(world.focus_x - 0.3, -HALF_LENGTH), world.focus_y, affordable(me, 100.0), 0.3)
    else:
        take_post(world, tactics, memory)
    return False


@inner
def decide(world: WorldModel, tactics: Tactics, memory: Memory) -> None:
    """Leave this cycle's body command and its skill in the memory, given a world model that has been analysed."""
    me = world.bodies[memory.me]
    for part in range(rules.ACTION_SIZE):
        memory.action[part] = 0.0
    memory.chose, memory.skill = 0, KEEP_GOAL if me.line == GOALKEEPER else me.job
    memory.two_legged = tactics.style.two_legged > 0.0
    memory.cautioned |= world.mode == rules.FOUL and world.ours != 0 and memory.tick < memory.fouled_until
    referee = memory.tracker.referee
    if referee.waiting:
        go_to(world, memory, referee.x, referee.y, max(40.0, affordable(me, 100.0)), 0.15)
    if referee.waiting or me.frozen or me.line == NOBODY:
        return
    if world.ball.age >= FORGOTTEN and not lining_up(world):
        face(me, memory, me.body + 50.0 * memory.view_width)
        return
    if tactics.task == KEEPAWAY:  # `choices.steer` plays it
        return
    if world.mode != PLAY_ON:
        on_ball = _reflex(world, tactics, memory)
    else:
        on_ball = not _emergency(world, tactics, memory) and _arbitrate(world, tactics, memory)
    if on_ball:
        attacking.choose(world, tactics, memory)
        promising = memory.choice.chance > 0.85 and memory.choice.option != CLEAR
        if world.mode == PLAY_ON or promising or world.mode_age > LAST_CALL + _wait(tactics):
            memory.skill = FIRST_OPTION + int(memory.choice.option)
            attacking.carry_out(world, memory)
