"""With the ball: choosing among the options and carrying the choice out. Without it: getting free."""

from nashwire_agents.soccer.model import Memory, Tactics, WorldModel
from nashwire_agents.soccer.policies import options
from nashwire_agents.soccer.policies.planning import add_plan, is_pressed
from nashwire_agents.soccer.skills.kicking import COS, SIN, SPOKES, best_spot, kick, kick_power, send, unchallenged
from nashwire_agents.soccer.skills.odds import clearance, lane_width, race, worth
from nashwire_agents.soccer.skills.running import affordable, face, run
from nashwire_games.soccer import rules
from nashwire_games.soccer.geometry import bearing, clamp, in_penalty_area, length, unit, wrap
from nashwire_games.soccer.orders import ATTACK_STATES, DRIBBLE, HOLD, OPTIONS, zone_of
from nashwire_games.soccer.records import inner
from nashwire_games.soccer.roles import GOALKEEPER
from nashwire_games.soccer.rules import HALF_LENGTH, HALF_WIDTH, PLAY_ON, TEAM

MOST_FREEDOM = 23.2  # the greatest value of `freedom`
RETHINK = 6  # cycles for which a player keeps its way of getting free
APPROACH_X, CENTRE_Y, INSIDE_Y = 25.0, 7.0, 15.0
OPTION_COUNT, STATE_COUNT = len(OPTIONS), len(ATTACK_STATES)


@inner
def _attack_state(world: WorldModel) -> int:
    """The row of the policy's `attack` for the player with the ball, or -1 outside the two areas."""
    ball = world.ball
    if ball.x < APPROACH_X or world.mode != PLAY_ON:
        return -1
    first = STATE_COUNT if in_penalty_area(ball.x, ball.y, 0.0) else 0
    if world.offside_line <= ball.x and abs(ball.y) < INSIDE_Y:
        return first
    lane = 0 if abs(ball.y) < CENTRE_Y else 1 if abs(ball.y) < INSIDE_Y else 2
    return first + 1 + 2 * lane + int(is_pressed(world, TEAM, ball.x, ball.y))


@inner
def _apply_policy(world: WorldModel, tactics: Tactics, memory: Memory) -> None:
    state = _attack_state(world)
    memory.report.attack_state = state
    for option in range(OPTION_COUNT):
        memory.extra[option] = tactics.policy.bias[int(memory.choice.zone), option]
        memory.extra[option] += tactics.policy.attack[state, option] if state >= 0 else 0.0
    add_plan(tactics, memory)


@inner
def choose(world: WorldModel, tactics: Tactics, memory: Memory) -> None:
    """Let every skill make its offers. The best is left in `memory.choice`."""
    me, ball = world.bodies[memory.me], world.ball
    memory.power = kick_power(me, ball.x - me.x, ball.y - me.y)
    memory.choice.zone, memory.keep = zone_of(ball.x, ball.y), 0.0
    _apply_policy(world, tactics, memory)
    contested = world.rival != rules.NOBODY and world.bodies[world.rival].cycles == 0
    # With an opponent's foot at the ball as well, only a firm kick counts.
    at_leisure = world.mode == PLAY_ON and not contested
    if at_leisure:
        memory.keep = best_spot(world, memory, 1.0, 0.0, 0.0)[2]
    options.open_offers(world, tactics, memory)
    options.offer_shots(world, tactics, memory)
    if at_leisure and me.line != GOALKEEPER:
        options.offer_hold(world, tactics, memory)
        options.offer_dribbles(world, tactics, memory)
    options.offer_passes(world, tactics, memory)
    options.offer_clearances(world, tactics, memory)


@inner
def hold(world: WorldModel, memory: Memory) -> None:
    """Turn towards the goal if the ball stays safe meanwhile; otherwise move it to the safest spot."""
    me, ball = world.bodies[memory.me], world.ball
    x, y, ahead = ball.x + ball.vx, ball.y + ball.vy, bearing(HALF_LENGTH - me.x, -0.5 * me.y)
    stays = rules.CONTACT + 0.1 < length(x - me.x - me.vx, y - me.y - me.vy) < me.reach - 0.15
    if stays and abs(wrap(ahead - me.body)) > 20.0 and unchallenged(world, x, y) > 0.99:
        face(me, memory, ahead)
    else:
        x, y, _ = best_spot(world, memory, 1.0, 0.0, 0.0)
        kick(world, memory, x - ball.x, y - ball.y)


@inner
def carry_out(world: WorldModel, memory: Memory) -> None:
    choice, ball = memory.choice, world.ball
    memory.chose, memory.held = 1, memory.held + 1
    memory.run_until = memory.tick + memory.steps if choice.option == DRIBBLE else 0
    if choice.option == HOLD:
        hold(world, memory)
    else:
        ux, uy = unit(choice.x - ball.x, choice.y - ball.y)
        send(world, memory, ux, uy, memory.speed)


@inner
def follow_dribble(world: WorldModel, tactics: Tactics, memory: Memory) -> bool:
    """Run on with a ball that is still in reach, while its way stays clear and no shot is on."""
    me, ball, left = world.bodies[memory.me], world.ball, memory.run_until - memory.tick
    if left <= 0 or world.kicker != memory.me or length(HALF_LENGTH - ball.x, ball.y) < 14.0:
        return False
    ux, uy = unit(ball.vx, ball.vy)
    if race(world, ux, uy, length(ball.vx, ball.vy), left, 0, tactics.style.dribble_caution + 1.0, 0.7)[0] < 0.0:
        return False
    run(me, memory, memory.choice.x - me.rest_x, memory.choice.y - me.rest_y, affordable(me, 100.0))
    memory.held = 0
    return True


@inner
def freedom(world: WorldModel, me: int, x: float, y: float) -> float:
    """How far opponents are from a spot and from the way to it, and team-mates from the spot."""
    lane, space = lane_width(world, world.focus_x, world.focus_y, x, y), clearance(world, TEAM, me, x, y)
    return float(24.0 * lane + min(space, 7.0) + 0.7 * min(clearance(world, 0, me, x, y), 6.0))


@inner
def free_spot(world: WorldModel, tactics: Tactics, memory: Memory, post_x: float, post_y: float) -> tuple[float, float]:
    """The spot near its post where a player is best placed to take a pass."""
    me, style, limit = world.bodies[memory.me], tactics.style, min(world.offside_line - 0.8, HALF_LENGTH - 2.0)
    if length(post_x - world.focus_x, post_y - world.focus_y) > 30.0:
        return post_x, post_y
    if memory.tick >= memory.spot_until:
        most, memory.spot_until = -1e9, memory.tick + RETHINK
        for number in range(0, SPOKES + 1, 2):
            dx, dy = (style.support * COS[number], style.support * SIN[number]) if number < SPOKES else (0.0, 0.0)
            x, y = min(post_x + dx, limit), post_y + dy
            merit = freedom(world, memory.me, x, y) + 0.15 * worth(style, x, y) - 0.25 * length(x - me.x, y - me.y)
            if merit > most:
                most, memory.spot_x, memory.spot_y = merit, dx, dy
    return min(post_x + memory.spot_x, limit), clamp(post_y + memory.spot_y, 1.0 - HALF_WIDTH, HALF_WIDTH - 1.0)
