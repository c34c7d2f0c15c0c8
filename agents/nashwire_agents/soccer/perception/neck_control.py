"""Where to turn the neck. The ball is watched while someone may kick it; a rolling one can be left to the filter."""

from nashwire_agents.soccer.command_log import HISTORY, sent_in
from nashwire_agents.soccer.kalman import VX, VY, X, Y
from nashwire_agents.soccer.model import Memory, WorldModel
from nashwire_agents.soccer.tracker import FORGOTTEN, SECTORS, Tracker
from nashwire_games.soccer import sensors
from nashwire_games.soccer.geometry import clamp, length
from nashwire_games.soccer.records import inner
from nashwire_games.soccer.rules import NOBODY, PLAYERS, TEAM
from nashwire_games.soccer.trigonometry import quick_bearing, quick_wrap

MUST_SEE = 1000.0
LOOK_AHEAD = 4.0  # metres up the pitch from the ball, where its next owner most needs to know the players
STEP = 360.0 / SECTORS  # degrees between the directions of the neck that are tried
STOPS = SECTORS // 2 + 1


@inner
def _staleness(world: WorldModel, memory: Memory, direction: float, age: float) -> float:
    """The age that a thing in this direction will have after the player's delay, given the views under way."""
    since_view, age = 1.0 - memory.tracker.saw, age + world.delay
    for back in range(min(world.delay, HISTORY), 0, -1):
        sent = sent_in(memory.commands, memory.tick - back)
        since_view = since_view + 1.0 if since_view + 1.0 < sent.view_width else 0.0
        in_view = abs(quick_wrap(direction - sent.face)) < sent.view_width * sensors.DEGREES_PER_WIDTH / 2.0
        if in_view and since_view == 0.0:
            age = back - 1.0
    return age


@inner
def _ball_worth(tracker: Tracker, world: WorldModel, distance: float) -> float:
    mine, covariance = world.mate == tracker.me, tracker.ball.covariance
    if world.ball.age >= FORGOTTEN or (mine and distance < sensors.FELT_WITHIN - 1.0 - world.delay):
        return 0.0
    theirs = world.rival != NOBODY and world.bodies[world.rival].cycles <= 2
    ours = world.mate != NOBODY and not mine and world.bodies[world.mate].cycles <= 1
    if (theirs and distance < 12.0) or (tracker.me == 0 and distance < 30.0 and not ours):
        return MUST_SEE
    error = abs(covariance[X, X] + covariance[Y, Y] + 9.0 * (covariance[VX, VX] + covariance[VY, VY])) ** 0.5
    return float(38.0 * theirs + 9.0 * ours + 15.0 * (world.ball.age + world.delay) + (150.0 if mine else 20.0) * error)


@inner
def _news(tracker: Tracker, world: WorldModel, index: int, age: float) -> float:
    """What a view of this player is worth: more where the ball goes next, or in defence near the viewer's post."""
    me, other = world.bodies[tracker.me], world.bodies[index]
    if world.attacking:
        x, y, reach, bonus = world.focus_x + LOOK_AHEAD, world.focus_y, 10.0, 6.0 if world.mate == tracker.me else 1.7
    else:
        x, y, reach, bonus = me.post_x, me.post_y, 8.0, 1.6 * (index >= TEAM)
    worth = (1.5 if index >= TEAM else 1.0) * min(age + 1.0, 10.0) * tracker.players[index].present
    spread, far = reach * reach + (other.x - x) ** 2 + (other.y - y) ** 2, length(other.x - me.x, other.y - me.y)
    return float((index != tracker.me) * 15.0 * worth * (spread + bonus * reach * reach) / (spread * (10.0 + far)))


@inner
def _sum_news(world: WorldModel, memory: Memory, body_after: float) -> None:
    """Leave in `tracker.news[k]` the news up to the direction `k * STEP - 180` from the body.

    A player's is spread over a `STEP`, since one at the edge of a view may or may not be in it.
    """
    tracker = memory.tracker
    me, news = world.bodies[tracker.me], tracker.news
    for edge in range(len(news)):
        news[edge] = 0.0
    for index in range(PLAYERS):
        other = world.bodies[index]
        direction = quick_bearing(other.x - me.x - me.vx, other.y - me.y - me.vy)
        place = quick_wrap(direction - body_after) * (1.0 / STEP) + (SECTORS + 1) / 2.0
        worth = _news(tracker, world, index, _staleness(world, memory, direction, other.age))
        edge = max(0, min(int(place), SECTORS))
        news[edge] += worth * (edge + 1.0 - place)
        news[edge + 1] += worth * (place - edge)
    for edge in range(1, len(news)):
        news[edge] += news[edge - 1]


@inner
def _news_up_to(tracker: Tracker, direction: float) -> float:
    place = direction * (1.0 / STEP) + SECTORS / 2.0
    edge = max(0, min(int(place), SECTORS))
    return float(tracker.news[edge] + (place - edge) * (tracker.news[edge + 1] - tracker.news[edge]))


@inner
def neck_for(world: WorldModel, memory: Memory, sign: float) -> float:
    """The neck's angle from which the next view brings the most news. `sign` turns the pitch's frame into ours."""
    tracker = memory.tracker
    me, ball, sent = world.bodies[tracker.me], world.ball, tracker.sent
    body_after, vx, vy = me.body + sent.rotation, ball.vx + sign * sent.kick_x, ball.vy + sign * sent.kick_y
    if ball.age >= FORGOTTEN:
        return 0.0
    _sum_news(world, memory, body_after)
    dx, dy = ball.x + vx - me.x - me.vx, ball.y + vy - me.y - me.vy
    to_ball, ball_worth = quick_wrap(quick_bearing(dx, dy) - body_after), _ball_worth(tracker, world, length(dx, dy))
    half_view = memory.view_width * sensors.DEGREES_PER_WIDTH / 2.0
    best, most = 0.0, 0.0
    for stop in range(STOPS + 1):
        neck = STEP * stop - 90.0 if stop < STOPS else clamp(to_ball, -90.0, 90.0)
        off = abs(to_ball - neck)
        worth = 0.5 * ball_worth * (int(off < half_view - 12.0) + int(off < half_view))
        worth += _news_up_to(tracker, neck + half_view) - _news_up_to(tracker, neck - half_view)
        best, most = neck if worth > most else best, max(worth, most)
    return best
