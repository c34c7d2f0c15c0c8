"""Without the ball: who blocks, who presses, who marks whom, and when to tackle."""

from nashwire_agents.soccer.model import BLOCK, KEEP_PLACE, MARK, PRESS, ROLL, Body, Memory, Tactics, WorldModel
from nashwire_agents.soccer.skills.odds import clearance
from nashwire_agents.soccer.skills.running import affordable, ball_after, command, go_to, intercept, time_to
from nashwire_games.soccer import rules
from nashwire_games.soccer.geometry import bearing, clamp, in_penalty_area, length, polar, unit
from nashwire_games.soccer.physics import EXPLORATION, tackle_failure, tackle_power
from nashwire_games.soccer.records import inner
from nashwire_games.soccer.roles import DEFENDER, FORWARD, GOALKEEPER
from nashwire_games.soccer.rules import HALF_LENGTH, NOBODY, PLAYERS, TEAM
from nashwire_games.soccer.styles import Tuning
from nashwire_schemas import rng

DRIBBLE_SPEED = 0.8  # metres a cycle, of a good dribbler
LOOK_AHEAD = 40.0


@inner
def _dribble_direction(world: WorldModel) -> tuple[float, float]:
    """An opponent is expected to run up the pitch, and to cut in as the goal nears."""
    return unit(-48.0 - world.focus_x, -world.focus_y * clamp((10.0 - world.focus_x) / 45.0, 0.3, 1.0))


@inner
def _cut_off(world: WorldModel, body: Body, limit: float) -> float:
    """How far the opponent with the ball gets before this body can stand in its way, up to `limit`."""
    ux, uy = _dribble_direction(world)
    head_start, gone = min(world.bodies[world.rival].cycles, 50) + 1.0, 0.5
    while gone < limit:
        late = time_to(body, world.focus_x + gone * ux, world.focus_y + gone * uy, 0.7) - head_start
        late -= gone / DRIBBLE_SPEED
        if late <= 0.0:
            return gone
        gone += max(0.5, 0.4 * late)
    return limit


@inner
def _send_to_ball(world: WorldModel, style: Tuning) -> None:
    blocker, least = NOBODY, LOOK_AHEAD
    for turn in range(TEAM):
        index = (max(world.mate, 0) + turn) % TEAM
        body = world.bodies[index]
        if body.line > GOALKEEPER:
            # A defender leaves the line only when it does clearly better than a midfielder would.
            reluctance = 2.0 if body.line == DEFENDER and world.focus_x > -30.0 else 0.0
            gone = _cut_off(world, body, least) + reluctance
            if gone < least:
                blocker, least = index, gone
    if blocker != NOBODY:
        body = world.bodies[blocker]
        ux, uy = _dribble_direction(world)
        gone = _cut_off(world, body, LOOK_AHEAD)
        body.job, body.post_x, body.post_y = BLOCK, max(-50.0, world.focus_x + gone * ux), world.focus_y + gone * uy
    presser, nearest = NOBODY, 12.0 if style.pressers > 1.0 or world.lagging else 4.0
    for index in range(TEAM):
        body = world.bodies[index]
        distance = length(body.x - world.focus_x, body.y - world.focus_y)
        spared = body.line > DEFENDER or (body.line == DEFENDER and (index == world.mate or distance < 3.0))
        if spared and index != blocker and distance < nearest:
            presser, nearest = index, distance
    if presser != NOBODY:
        world.bodies[presser].job = PRESS


@inner
def _mark(world: WorldModel, style: Tuning, opponent: Body) -> None:
    """Give this opponent the free player whose place is nearest, if any is near."""
    marker, least = NOBODY, style.mark_radius * style.mark_radius
    nearness = clamp(style.mark_nearness, 0.0, 1.0)
    for index in range(TEAM):
        body = world.bodies[index]
        if body.job == KEEP_PLACE and body.line > GOALKEEPER and (body.line != FORWARD or opponent.x > -20.0):
            dx = body.post_x + nearness * (body.x - body.post_x) - opponent.x
            dy = body.post_y + nearness * (body.y - body.post_y) - opponent.y
            cost = (0.5 if body.line == DEFENDER else 1.0) * dx * dx + dy * dy
            if cost < least:
                marker, least = index, cost
    if marker == NOBODY:
        return
    body = world.bodies[marker]
    x, y = opponent.rest_x + opponent.vx, opponent.rest_y + opponent.vy
    to_ball_x, to_ball_y = unit(world.focus_x - x, world.focus_y - y)
    to_goal_x, to_goal_y = unit(-HALF_LENGTH - x, -y)
    body.job = MARK
    if body.line == DEFENDER and x > -rules.PENALTY_X:
        body.post_x, body.post_y = min(body.post_x, x - style.cover), y + to_goal_y + to_ball_y
    else:
        closeness = clamp((30.0 - length(x + HALF_LENGTH, y)) / 12.0, 0.0, 1.0)
        gap = style.mark_gap * (1.0 - min(style.mark_tighten, 0.8) * closeness)
        body.post_x = x + gap * (0.7 * to_ball_x + 0.4 * to_goal_x)
        body.post_y = y + gap * (0.7 * to_ball_y + 0.4 * to_goal_y)


@inner
def plan_defence(world: WorldModel, style: Tuning) -> None:
    """Hand out jobs: first those at the ball, then the marking of opponents, the most dangerous first."""
    if world.mode == rules.PLAY_ON and world.rival != NOBODY and world.focus_x < style.press_line:
        _send_to_ball(world, style)
    waiting = 0
    for index in range(TEAM, PLAYERS):
        body = world.bodies[index]
        if body.present and index != world.rival and body.x < style.mark_line:
            waiting |= 1 << index
    while waiting:
        chosen, least = NOBODY, 1e9
        for index in range(TEAM, PLAYERS):
            safety = world.bodies[index].x + 0.5 * abs(world.bodies[index].y)
            if waiting >> index & 1 and safety < least:
                chosen, least = index, safety
        waiting &= ~(1 << chosen)
        _mark(world, style, world.bodies[chosen])


@inner
def block(world: WorldModel, memory: Memory) -> None:
    """Get between the ball and the goal, and from there go for it."""
    me = world.bodies[memory.me]
    if length(me.post_x - world.focus_x, me.post_y - world.focus_y) < 1.2 and world.bodies[world.rival].cycles <= 1:
        intercept(world, memory)
    else:
        go_to(world, memory, me.post_x, me.post_y, 100.0 if me.x < -30.0 else affordable(me, 100.0), 0.3)


@inner
def heads_for_goal(x: float, y: float, vx: float, vy: float, end: float, margin: float) -> bool:
    """Whether a ball will roll into the goal, widened by `margin`, at the end of the pitch with this sign."""
    way = HALF_LENGTH - end * x
    return end * vx > way * (1.0 - rules.BALL_DECAY) and abs(y + vy * way / (end * vx)) < rules.GOAL_Y + margin


@inner
def _next_touch(world: WorldModel, me: int, vx: float, vy: float) -> float:
    """In metres: how much nearer than any opponent a team-mate is to where this ball goes, less any cut-off."""
    x, y, cut = world.ball.x, world.ball.y, 0.0
    for cycles in (3, 6, 9):
        x, y = world.ball.x + ROLL[cycles] * vx, world.ball.y + ROLL[cycles] * vy
        if abs(y) > rules.HALF_WIDTH or abs(x) > HALF_LENGTH:
            return 2.0 * cut  # the team has time to regroup
        cut = min(cut, clearance(world, TEAM, NOBODY, x, y) - 0.6 * cycles)
    return clamp(clearance(world, TEAM, NOBODY, x, y) - clearance(world, 0, me, x, y), -6.0, 6.0) + 2.0 * cut


@inner
def _fouls(world: WorldModel, tactics: Tactics, memory: Memory) -> bool:
    """Whether a tackle would now be a deliberate foul, which reaches further."""
    if tactics.style.foul <= 0.0 or memory.cautioned or world.rival == NOBODY or world.bodies[world.rival].cycles:
        return False
    draw = rng.draw(memory.seed, EXPLORATION, tactics.side * TEAM + memory.me, memory.tick, 1)[2]
    return bool(draw < tactics.style.foul and not in_penalty_area(-world.ball.x, world.ball.y, 1.0))


@inner
def tackle(world: WorldModel, tactics: Tactics, memory: Memory) -> bool:
    """Tackle if the ball would otherwise be lost and the odds are good, sending it where it does the most good."""
    me, ball, style = world.bodies[memory.me], world.ball, tactics.style
    dx, dy = ball.x - me.x, ball.y - me.y
    if (
        abs(dx) > rules.TACKLE_LENGTH
        or abs(dy) > rules.TACKLE_LENGTH
        or world.mate == NOBODY
        or memory.me == world.barred
    ):
        return False
    along, across = dx * me.cos + dy * me.sin, dy * me.cos - dx * me.sin
    ours = world.bodies[world.mate].cycles
    conceding = (
        heads_for_goal(ball.x, ball.y, ball.vx, ball.vy, -1.0, 0.5) and ball_after(world, ours)[0] < -HALF_LENGTH
    )
    losing = world.rival != NOBODY and world.bodies[world.rival].cycles <= min(ours, 2) and ours > 0
    needed = 0.1 if conceding else style.tackle_chance if losing else 2.0
    foul = _fouls(world, tactics, memory)
    if 1.0 - tackle_failure(along, across, foul) < needed:
        return False
    best, most, ball_bearing = 0.0, -1e9, bearing(along, across)
    for stop in range(-10, 11):
        ax, ay = polar(tackle_power(12.0 * stop, ball_bearing), me.body + 12.0 * stop)
        vx, vy = ball.vx + ax, ball.vy + ay
        x, y = ball.x + 7.0 * vx, ball.y + 7.0 * vy
        worth = min(length(x + HALF_LENGTH, y), 40.0) + 0.5 * x - (10.0 if abs(y) > rules.HALF_WIDTH else 0.0)
        if style.tackle_care > 0.0:
            worth += style.tackle_care * _next_touch(world, memory.me, vx, vy)
        if heads_for_goal(ball.x, ball.y, vx, vy, -1.0, 3.0):
            worth -= 200.0
        elif ball.x > 30.0 and heads_for_goal(ball.x, ball.y, vx, vy, 1.0, -1.0):
            worth += 200.0
        if worth > most:
            best, most = 12.0 * stop, worth
    command(memory, rules.TACKLE, best, 1.0 * foul)
    memory.fouled_until = (memory.tick + rules.TACKLE_FREEZE) * foul
    return True
