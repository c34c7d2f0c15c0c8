"""With the ball: choosing among the options and carrying the choice out. Without it: getting free."""

from nashwire_agents.soccer import options
from nashwire_agents.soccer.kicking import COS, SIN, SPOKES, best_spot, kick, kick_power, send, unchallenged
from nashwire_agents.soccer.odds import race, worth
from nashwire_agents.soccer.planning import add_plan, is_pressed
from nashwire_agents.soccer.running import affordable, face, run
from nashwire_games.soccer import rules
from nashwire_games.soccer.geometry import bearing, clamp, in_penalty_area, length, unit, wrap
from nashwire_games.soccer.orders import ATTACK_STATES, DRIBBLE, HOLD, OPTIONS, zone_of
from nashwire_games.soccer.records import Record, inner
from nashwire_games.soccer.roles import GOALKEEPER
from nashwire_games.soccer.rules import HALF_LENGTH, HALF_WIDTH, PLAY_ON, PLAYERS, TEAM

RETHINK = 6  # cycles for which a player keeps its way of getting free
APPROACH_X, CENTRE_Y, INSIDE_Y = 25.0, 7.0, 15.0
OPTION_COUNT, STATE_COUNT = len(OPTIONS), len(ATTACK_STATES)


@inner
def _attack_state(scene: Record) -> int:
    """The row of the orders' `attack` for the player with the ball, or -1 outside the two areas."""
    ball = scene.ball
    if ball.x < APPROACH_X or scene.mode != PLAY_ON:
        return -1
    first = STATE_COUNT if in_penalty_area(ball.x, ball.y, 0.0) else 0
    if scene.offside_line <= ball.x and abs(ball.y) < INSIDE_Y:
        return first
    lane = 0 if abs(ball.y) < CENTRE_Y else 1 if abs(ball.y) < INSIDE_Y else 2
    return first + 1 + 2 * lane + int(is_pressed(scene, TEAM, ball.x, ball.y))


@inner
def _heed_orders(scene: Record, book: Record, mind: Record) -> None:
    state = _attack_state(scene)
    mind.report.attack_state = state
    for option in range(OPTION_COUNT):
        mind.extra[option] = book.orders.bias[int(mind.choice.zone), option]
        mind.extra[option] += book.orders.attack[state, option] if state >= 0 else 0.0
    add_plan(book, mind)


@inner
def choose(scene: Record, book: Record, mind: Record) -> None:
    """Let every skill make its offers. The best is left in `mind.choice`."""
    me, ball = scene.bodies[mind.me], scene.ball
    mind.power = kick_power(me, ball.x - me.x, ball.y - me.y)
    mind.choice.zone, mind.choice.score, mind.keep = zone_of(ball.x, ball.y), -1e300, 0.0
    _heed_orders(scene, book, mind)
    contested = scene.rival != rules.NOBODY and scene.bodies[scene.rival].cycles == 0
    # With an opponent's foot at the ball as well, only a firm kick counts.
    at_leisure = scene.mode == PLAY_ON and not contested
    if at_leisure:
        mind.keep = best_spot(scene, mind, 1.0, 0.0, 0.0)[2]
    options.offer_shots(scene, book, mind)
    if at_leisure and me.line != GOALKEEPER:
        options.offer_hold(scene, book, mind)
        options.offer_dribbles(scene, book, mind)
    options.offer_passes(scene, book, mind)
    options.offer_clearances(scene, book, mind)


@inner
def _hold(scene: Record, mind: Record) -> None:
    """Turn towards the goal if the ball stays safe meanwhile; otherwise move it to the safest spot."""
    me, ball = scene.bodies[mind.me], scene.ball
    x, y, ahead = ball.x + ball.vx, ball.y + ball.vy, bearing(HALF_LENGTH - me.x, -0.5 * me.y)
    stays = rules.CONTACT + 0.1 < length(x - me.x - me.vx, y - me.y - me.vy) < me.reach - 0.15
    if stays and abs(wrap(ahead - me.body)) > 20.0 and unchallenged(scene, x, y) > 0.99:
        face(me, mind, ahead)
    else:
        x, y, _ = best_spot(scene, mind, 1.0, 0.0, 0.0)
        kick(scene, mind, x - ball.x, y - ball.y)


@inner
def carry_out(scene: Record, mind: Record) -> None:
    choice, ball = mind.choice, scene.ball
    mind.chose, mind.held = 1, mind.held + 1
    mind.run_until = mind.tick + mind.steps if choice.option == DRIBBLE else 0
    if choice.option == HOLD:
        _hold(scene, mind)
    else:
        ux, uy = unit(choice.x - ball.x, choice.y - ball.y)
        send(scene, mind, ux, uy, mind.speed)


@inner
def follow_dribble(scene: Record, book: Record, mind: Record) -> bool:
    """Run on with a ball that is still in reach, while its way stays clear and no shot is on."""
    me, ball, left = scene.bodies[mind.me], scene.ball, mind.run_until - mind.tick
    if left <= 0 or scene.kicker != mind.me or length(HALF_LENGTH - ball.x, ball.y) < 14.0:
        return False
    ux, uy = unit(ball.vx, ball.vy)
    if race(scene, ux, uy, length(ball.vx, ball.vy), left, 0, book.style.dribble_caution + 1.0, 0.7)[0] < 0.0:
        return False
    run(me, mind, mind.choice.x - me.rest_x, mind.choice.y - me.rest_y, affordable(me, 100.0))
    mind.held = 0
    return True


@inner
def _freedom(scene: Record, me: int, x: float, y: float) -> float:
    """How far opponents are from a spot and from the way to it, and team-mates from the spot."""
    way = length(x - scene.focus_x, y - scene.focus_y) + 1e-9
    ux, uy, lane, space, crowd = (x - scene.focus_x) / way, (y - scene.focus_y) / way, 0.5, 49.0, 36.0
    for index in range(PLAYERS):
        body = scene.bodies[index]
        square = (body.x - x) * (body.x - x) + (body.y - y) * (body.y - y)
        if index == me or not body.present:
            continue
        if index < TEAM:
            crowd = min(crowd, square)
            continue
        space = min(space, square)
        along = (body.x - scene.focus_x) * ux + (body.y - scene.focus_y) * uy
        if 0.5 < along < way:
            lane = min(lane, abs((body.y - scene.focus_y) * ux - (body.x - scene.focus_x) * uy) / (along + 2.0))
    return float(24.0 * lane + space**0.5 + 0.7 * crowd**0.5)


@inner
def free_spot(scene: Record, book: Record, mind: Record, post_x: float, post_y: float) -> tuple[float, float]:
    """The spot near its post where a player is best placed to take a pass."""
    me, style, limit = scene.bodies[mind.me], book.style, min(scene.offside_line - 0.8, HALF_LENGTH - 2.0)
    if length(post_x - scene.focus_x, post_y - scene.focus_y) > 30.0:
        return post_x, post_y
    if mind.tick >= mind.spot_until:
        most, mind.spot_until = -1e9, mind.tick + RETHINK
        for number in range(0, SPOKES + 1, 2):
            dx, dy = (style.support * COS[number], style.support * SIN[number]) if number < SPOKES else (0.0, 0.0)
            x, y = min(post_x + dx, limit), post_y + dy
            merit = _freedom(scene, mind.me, x, y) + 0.15 * worth(style, x, y) - 0.25 * length(x - me.x, y - me.y)
            if merit > most:
                most, mind.spot_x, mind.spot_y = merit, dx, dy
    return min(post_x + mind.spot_x, limit), clamp(post_y + mind.spot_y, 1.0 - HALF_WIDTH, HALF_WIDTH - 1.0)
