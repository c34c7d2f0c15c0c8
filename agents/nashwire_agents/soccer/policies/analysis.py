"""Who gets to the ball first, and where everyone else belongs. It depends on no player's memory."""

from nashwire_agents.soccer.model import KEEP_PLACE, NEVER, Body, Tactics, WorldModel
from nashwire_agents.soccer.skills.defending import plan_defence
from nashwire_agents.soccer.skills.running import ball_after, meeting
from nashwire_games.soccer import rules
from nashwire_games.soccer.formations import X, Y, place, urgency
from nashwire_games.soccer.geometry import clamp, in_penalty_area, length, polar
from nashwire_games.soccer.orders import AHEAD, ANYWHERE, IN_ATTACK, IN_DEFENCE, NEAR_GOAL, OUTWARD, WITH_BALL
from nashwire_games.soccer.records import inner
from nashwire_games.soccer.roles import DEFENDER, GOALKEEPER, KEEPER, MIDFIELDER
from nashwire_games.soccer.rules import HALF_LENGTH, HALF_WIDTH, NOBODY, PLAYERS, TEAM
from nashwire_games.soccer.styles import Tuning
from nashwire_games.soccer.tasks import KEEPAWAY
from nashwire_games.soccer.trigonometry import quick_polar

ONSIDE_BY = 0.8
# A player with a lasting delay defends so many metres deeper, and keeps the ball so much further from tacklers.
LAGGING_DROP, LAGGING_MARGIN = 5.0, 0.3


@inner
def _derive_bodies(world: WorldModel, tactics: Tactics) -> None:
    last, second_last, world.keeper = 0.0, 0.0, NOBODY
    for index in range(PLAYERS):
        body = world.bodies[index]
        kind, body.cycles, body.job, body.line = body.kind, NEVER, KEEP_PLACE, NOBODY
        if index % TEAM >= tactics.sizes[index // TEAM]:
            continue
        body.cos, body.sin = quick_polar(1.0, body.body) if tactics.limited_vision else polar(1.0, body.body)
        body.speed, body.push = length(body.vx, body.vy), 100.0 * kind.dash_rate * max(body.effort, kind.effort_min)
        glide = 1.0 / (1.0 - kind.decay)
        body.top, body.reach = min(rules.PLAYER_SPEED, body.push * glide), rules.CONTACT + kind.kick_margin
        body.rest_x, body.rest_y = body.x + body.vx * glide, body.y + body.vy * glide
        if index < TEAM:
            role = tactics.policy.roles[index]
            body.line = NOBODY if role == NOBODY or not body.present else tactics.formation.lines[role]
            if role == KEEPER and body.present:
                body.line = GOALKEEPER
        elif body.present:
            last, second_last = max(last, body.x), max(second_last, min(last, body.x))
            if body.goalie:
                world.keeper = index
    world.offside_line = max(second_last, world.ball.x)


@inner
def _first_to_ball(world: WorldModel, style: Tuning, first: int) -> int:
    """Which player of one team meets the ball first. Those who plainly come too late are not worked out."""
    ball, found, soonest, nearest = world.ball, NOBODY, NEVER, 1e9
    start, end_x, end_y = first, 0.0, 0.0
    for index in range(first, first + TEAM):
        gap = abs(world.bodies[index].x - ball.x - 4.0 * ball.vx) + abs(world.bodies[index].y - ball.y - 4.0 * ball.vy)
        if gap < nearest:
            start, nearest = index, gap
    for turn in range(TEAM):
        index = first + (start - first + turn) % TEAM
        body = world.bodies[index]
        if not body.present or index == world.barred or (index < TEAM and body.line == NOBODY):
            continue
        bound = 2.0 + soonest * body.top
        if not (
            min(ball.x, end_x) - bound < body.x < max(ball.x, end_x) + bound
            and min(ball.y, end_y) - bound < body.y < max(ball.y, end_y) + bound
        ):
            continue
        body.cycles = meeting(world, index, 0.0, soonest)
        if body.cycles > soonest:
            continue
        if index < TEAM and body.line == GOALKEEPER and body.cycles > 0:
            x, y = ball_after(world, body.cycles)
            spare = world.bodies[world.rival].cycles - body.cycles if world.rival != NOBODY else NEVER
            needed = style.keeper_margin + (0 if in_penalty_area(-x, y, 0.0) else 5)
            if spare < needed or (x > -25.0 and world.rival != world.keeper):
                continue
        distance = length(body.x - ball.x, body.y - ball.y)
        if body.cycles < soonest or distance < nearest:
            found, soonest, nearest = index, body.cycles, distance
            end_x, end_y = ball_after(world, soonest)
    return found


@inner
def _choose_taker(world: WorldModel) -> int:
    """The nearest player, a keeper only for a goal kick or for want of another."""
    found, least = NOBODY, 1e9
    for index in range(TEAM):
        body = world.bodies[index]
        distance = length(body.x - world.ball.x, body.y - world.ball.y)
        if body.line == GOALKEEPER:
            distance += -5.0 if world.mode == rules.GOAL_KICK else 200.0
        if body.line != NOBODY and distance < least:
            found, least = index, distance
    return found if world.holder == NOBODY else int(world.holder)


@inner
def _find_owner(world: WorldModel, style: Tuning) -> None:
    world.rival = _first_to_ball(world, style, TEAM)
    world.mate = _first_to_ball(world, style, 0)
    ours = world.bodies[world.mate].cycles if world.mate != NOBODY else NEVER
    theirs = world.bodies[world.rival].cycles if world.rival != NOBODY else NEVER
    if world.mode == rules.PLAY_ON:
        world.attacking = ours < theirs or (ours <= theirs + 1 and 0 <= world.kicker < TEAM and theirs > 0)
    else:
        world.attacking = world.ours == (world.mode < rules.GOAL or world.mode == rules.BEFORE_KICK_OFF)
        world.mate = _choose_taker(world) if world.attacking else NOBODY
    x, y = ball_after(world, min(ours, theirs))
    world.focus_x, world.focus_y = clamp(x, -HALF_LENGTH, HALF_LENGTH), clamp(y, -HALF_WIDTH, HALF_WIDTH)


@inner
def lining_up(world: WorldModel) -> bool:
    """Whether a kick-off is next."""
    return bool(world.mode == rules.BEFORE_KICK_OFF or world.mode == rules.GOAL or world.mode == rules.KICK_OFF)


@inner
def _shift(world: WorldModel, tactics: Tactics, body: Body, role: int) -> None:
    """Move a post as the policy says: by one amount anywhere, and by another as the ball nears the attacked goal."""
    shifts, phase, group = tactics.policy.shifts, IN_ATTACK if world.attacking else IN_DEFENCE, tactics.groups[role]
    nearness = clamp(((world.focus_x if world.attacking else -world.focus_x) - 15.0) / 20.0, 0.0, 1.0)
    for where in (ANYWHERE, NEAR_GOAL):
        weight = nearness if where == NEAR_GOAL else 1.0
        body.post_x += weight * shifts[phase, where, group, AHEAD]
        body.post_y += weight * shifts[phase, where, group, OUTWARD] * tactics.sides[role]
        body.post_y += weight * shifts[phase, where, group, WITH_BALL] * world.focus_y / HALF_WIDTH


@inner
def _take_posts(world: WorldModel, tactics: Tactics) -> None:
    style, policy = tactics.style, tactics.policy
    shift = style.line + style.chase_shift * urgency(world.lead, min(1.0, world.time / (2.0 * tactics.half)))
    shift -= LAGGING_DROP if world.lagging and not world.attacking else 0.0
    x, y, limit = world.focus_x, world.focus_y, world.offside_line - ONSIDE_BY
    if lining_up(world):
        x, y, limit = -8.0, 0.0, -1.0
    elif world.holder != NOBODY or world.mode == rules.GOAL_KICK:
        x, y = 0.5 * x, 0.3 * y  # the ball is about to come a long way out
    place(tactics.formation, x, y, limit, world.places)
    advance = clamp((x + 45.0) / 25.0, 0.0, 1.0)  # near its own goal a team keeps to its formation
    for index in range(TEAM):
        body, role = world.bodies[index], policy.roles[index]
        if body.line == NOBODY:
            body.post_x = body.post_y = body.home_x = body.home_y = 0.0  # so that nothing is left of an earlier cycle
            continue
        body.post_x, body.post_y = world.places[role, X] + shift * advance, world.places[role, Y]
        if world.attacking:
            body.post_x += style.join if body.line == MIDFIELDER else 0.0
            body.post_y *= style.spread
        else:
            body.post_x -= style.drop * advance if body.line == DEFENDER else 0.0
            body.post_y = 0.3 * y + (body.post_y - 0.3 * y) * style.squeeze
        if body.line != GOALKEEPER and not lining_up(world):
            _shift(world, tactics, body, role)
            body.post_x += style.restart_push if world.attacking and world.mode != rules.PLAY_ON else 0.0
        elif body.line == DEFENDER and not world.attacking:
            body.post_x -= style.kick_off_drop
        body.post_x = clamp(body.post_x, 1.0 - HALF_LENGTH, min(limit, HALF_LENGTH - 2.0))
        body.post_y = clamp(body.post_y, 1.0 - HALF_WIDTH, HALF_WIDTH - 1.0)
        body.home_x, body.home_y = body.post_x, body.post_y


@inner
def analyse(world: WorldModel, tactics: Tactics) -> None:
    """Derive the rest of a world model from its sensed part."""
    _derive_bodies(world, tactics)
    _find_owner(world, tactics.style)
    world.tackle_margin = max(0.0, tactics.style.tackle_margin) + LAGGING_MARGIN * world.lagging
    if tactics.task == KEEPAWAY:  # which has no formation
        return
    _take_posts(world, tactics)
    if not world.attacking and not lining_up(world):
        plan_defence(world, tactics.style)
