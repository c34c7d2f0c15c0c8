"""Keeping goal. A stand-in does the same, but has no hands."""

from nashwire_agents.soccer.model import Memory, WorldModel
from nashwire_agents.soccer.skills.defending import heads_for_goal
from nashwire_agents.soccer.skills.running import command, face, intercept, may_catch, run, sidestep
from nashwire_games.soccer import rules
from nashwire_games.soccer.geometry import bearing, clamp, length, unit, wrap
from nashwire_games.soccer.physics import catch_chance
from nashwire_games.soccer.records import inner
from nashwire_games.soccer.rules import GOAL_Y, HALF_LENGTH
from nashwire_games.soccer.styles import Tuning


@inner
def catch(world: WorldModel, memory: Memory) -> bool:
    """Catch the ball if that is allowed and likely to work."""
    me, ball = world.bodies[memory.me], world.ball
    if memory.tick < memory.catch_at or not may_catch(world, memory.me, ball.x, ball.y):
        return False
    dx, dy = ball.x - me.x, ball.y - me.y
    direction = clamp(wrap(bearing(dx, dy) - me.body), -90.0, 90.0)
    if catch_chance(dx * 1.005, dy * 1.005, me.body + direction, me.kind.catch_stretch) < 0.5:
        return False
    command(memory, rules.CATCH, direction, 0.0)
    memory.catch_at = memory.tick + rules.CATCH_BAN
    return True


@inner
def _station(world: WorldModel, style: Tuning) -> tuple[float, float]:
    """On the line that halves the shooter's view of the goal, a little off the goal line."""
    x, y = max(world.focus_x, 0.5 - HALF_LENGTH), world.focus_y
    near, far = length(x + HALF_LENGTH, y - GOAL_Y), length(x + HALF_LENGTH, y + GOAL_Y)
    foot = GOAL_Y * (far - near) / (far + near)
    ux, uy = unit(x + HALF_LENGTH, y - foot)
    distance = length(x + HALF_LENGTH, y - foot)
    rush = style.keeper_rush * clamp((20.0 - distance) / 8.0, 0.0, 1.0)
    out = min(style.keeper_depth + rush + max(0.0, distance - 40.0) / 4.0, 0.6 * distance)
    return max(0.6 - HALF_LENGTH, -HALF_LENGTH + out * ux), clamp(foot + out * uy, -GOAL_Y, GOAL_Y)


@inner
def keep_goal(world: WorldModel, style: Tuning, memory: Memory) -> None:
    """Go for a shot; otherwise stand side-on to the ball, so that a save is a straight dash."""
    me, ball = world.bodies[memory.me], world.ball
    loose = world.rival == rules.NOBODY or world.bodies[world.rival].cycles > 0
    if world.mode == rules.PLAY_ON and loose and heads_for_goal(ball.x, ball.y, ball.vx, ball.vy, -1.0, 1.0):
        intercept(world, memory)
        return
    x, y = _station(world, style)
    dx, dy = x - me.rest_x, y - me.rest_y
    distance, to_ball = length(dx, dy), bearing(world.focus_x - me.x, world.focus_y - me.y)
    side_on = to_ball + (80.0 if wrap(me.body - to_ball) > 0.0 else -80.0)
    slack = max(0.0, style.keeper_rest) * clamp(length(ball.x + HALF_LENGTH, ball.y) / 10.0 - 2.0, 0.0, 3.0)
    if distance < slack:  # following a far ball, which it sees poorly, would use up its stamina
        distance = 0.0
    if distance > 3.0:
        run(me, memory, dx, dy, 100.0)
    elif abs(wrap(side_on - me.body)) > (15.0 if distance < 0.5 else 50.0):
        face(me, memory, side_on)
    elif distance > 0.2:
        sidestep(me, memory, dx * (1.0 - me.kind.decay), dy * (1.0 - me.kind.decay), 100.0)
