"""Following the ball and the other players from cycle to cycle, with what the eye gets of them."""

import math

import numpy as np

from nashwire_agents.soccer.kalman import (
    FACE,
    VX,
    VY,
    Track,
    X,
    Y,
    add_noise,
    advance,
    correct,
    restart,
    variance_along,
)
from nashwire_agents.soccer.perception import localisation
from nashwire_agents.soccer.perception.localisation import ROUNDING
from nashwire_agents.soccer.perception.ranking import UNRANKED, first_of, ranked
from nashwire_agents.soccer.tracker import Sent, Tracker
from nashwire_games.compiling import callable_from_compiled
from nashwire_games.soccer import rules, sensors
from nashwire_games.soccer.geometry import capped, length
from nashwire_games.soccer.records import Floats, inner
from nashwire_games.soccer.rules import NOBODY, PLAYERS, TEAM
from nashwire_games.soccer.sensors import CROSSING, DEED, DIRECTION, DISTANCE, HEADING, RECEDING, SHIRT, WHO
from nashwire_games.soccer.trigonometry import quick_bearing, quick_polar, quick_wrap

RUNNER_DECAY, RUNNER_PUSH = 0.4, 0.2  # the variance of an unseen player's dash
KICK_VARIANCE = 0.8  # and of an unseen kick
DASH, DASH_FADE = 1.2, 0.8  # a player's next dash as a factor on the velocity seen, and what is left of it a cycle on
FADED = DASH_FADE ** np.arange(21)
FASTEST = 0.55  # a player's velocity after decay
FLOW_X, FLOW_Y = 0.67, 0.27  # the shares of the play's movement that an unseen player is taken to make
STRANGE = 3.5**2  # the squared innovation, in standard deviations, that noise does not explain
LOG_VARIANCES = 2.0 * np.log((np.arange(512) + 0.5) / 16.0)  # by the sixteenths of a standard deviation
Reading = tuple[float, float, float, float]  # its parts along and across the line of sight, and their variances


@inner
def _nearest_other(tracker: Tracker, within: float) -> tuple[int, float]:
    """Who else is likeliest to have the ball, if any is within this gap, and the gap. In doubt it is an opponent."""
    ball, found, least = tracker.ball, NOBODY, within
    for index in range(PLAYERS):
        player = tracker.players[index]
        dx, dy = player.means[X] - ball.means[X], player.means[Y] - ball.means[Y]
        if dx * dx + dy * dy < within * within and player.present and not player.missing and index != tracker.me:
            gap = length(dx, dy) + (0.3 if index < TEAM else 0.0)
            if gap < least:
                found, least = index, gap
    return found, least


@inner
def predict(tracker: Tracker, sent: Sent, playing: bool, kicked: bool, hit_ball: bool) -> None:
    """Take the ball and the others one cycle on."""
    ball = tracker.ball
    variance = 1e-5 + (rules.BALL_NOISE * length(ball.means[VX], ball.means[VY])) ** 2 / 6.0
    doubt = math.sqrt(abs(ball.covariance[X, X]))
    other, gap = _nearest_other(tracker, 2.9 + doubt)
    if playing and other != NOBODY and gap < 1.4 + 0.3 * min(tracker.players[other].age, 5.0) + doubt:
        variance += KICK_VARIANCE
    if kicked:
        vx, vy = capped(ball.means[VX] + sent.kick_x, ball.means[VY] + sent.kick_y, rules.BALL_SPEED)
        ball.means[VX], ball.means[VY], tracker.kicker = vx, vy, tracker.me
        variance += 2e-4 + 0.002 * (sent.kick_x**2 + sent.kick_y**2)
    advance(ball, rules.BALL_DECAY, variance)
    if hit_ball:
        restart(ball, ball.means[X], ball.means[Y], -0.1 * ball.means[VX], -0.1 * ball.means[VY], 0.1, 0.002)
    flow_x, flow_y = capped(0.2 * (ball.means[X] - tracker.play_x), 0.2 * (ball.means[Y] - tracker.play_y), 1.1)
    tracker.play_x, tracker.play_y = tracker.play_x + flow_x, tracker.play_y + flow_y
    for index in range(PLAYERS):
        player = tracker.players[index]
        player.means[VX], player.means[VY] = player.means[VX] + player.dash_x, player.means[VY] + player.dash_y
        player.dash_x, player.dash_y = DASH_FADE * player.dash_x, DASH_FADE * player.dash_y
        advance(player, RUNNER_DECAY, RUNNER_PUSH)
        if not player.goalie:  # as its last dash fades from the forecast, it is taken to move with the play
            share = 1.0 - FADED[int(min(player.age, 20.0))]
            player.means[X] += share * FLOW_X * flow_x
            player.means[Y] += share * FLOW_Y * flow_y
        add_noise(player, 0.3 * min(player.age - 1.0, 10.0), 0.0)  # a run keeps its way


def _is_strange(track: Track, part: int, ux: float, uy: float, reading: Reading) -> bool:
    x, y = track.means[part], track.means[part + 1]
    along, across = reading[0] - x * ux - y * uy, reading[1] - y * ux + x * uy
    strange = along * along > STRANGE * (variance_along(track, part, ux, uy) + reading[2])
    return bool(strange | (across * across > STRANGE * (variance_along(track, part, -uy, ux) + reading[3])))


def _measure(track: Track, part: int, ux: float, uy: float, reading: Reading) -> None:
    along, across, wide, narrow = reading
    noise = wide * ux * ux + narrow * uy * uy, (wide - narrow) * ux * uy, wide * uy * uy + narrow * ux * ux
    correct(track, part, along * ux - across * uy, along * uy + across * ux, noise)


callable_from_compiled(_is_strange, _measure)


@inner
def _take(tracker: Tracker, track: Track, seen: Floats, velocity_variance: float, fastest: float) -> None:
    """A sighting is a place along and across the line of sight and, from near by, a velocity likewise."""
    me, distance, moving = tracker.players[tracker.me].means, seen[DISTANCE], not math.isnan(seen[CROSSING])
    ux, uy = quick_polar(1.0, tracker.pose.means[FACE] + seen[DIRECTION])
    along, across = 0.01 * (1.0 + distance**2) * ROUNDING, 1e-4 + 2.0 * math.radians(distance) ** 2 * ROUNDING
    place = me[X] * ux + me[Y] * uy + distance, me[Y] * ux - me[X] * uy, along, across
    away, past = seen[RECEDING], math.radians(seen[CROSSING]) * distance
    scaling = along / (0.01 + distance**2)  # both rates are scaled by the coarse distance
    velocity = (
        me[VX] * ux + me[VY] * uy + away,
        me[VY] * ux - me[VX] * uy + past,
        1e-4 + (0.02 * distance) ** 2 * ROUNDING + scaling * away**2,
        1e-4 + math.radians(0.1 * distance) ** 2 * ROUNDING + scaling * past**2,
    )
    if track.missing or _is_strange(track, X, ux, uy, place) | (moving & _is_strange(track, VX, ux, uy, velocity)):
        restart(
            track, track.means[X], track.means[Y], 0.5 * track.means[VX], 0.5 * track.means[VY], 1e4, velocity_variance
        )
    _measure(track, X, ux, uy, place)
    if moving:
        _measure(track, VX, ux, uy, velocity)
    if track.means[VX] ** 2 + track.means[VY] ** 2 > fastest * fastest:
        track.means[VX], track.means[VY] = capped(track.means[VX], track.means[VY], fastest)
    track.age = track.missing = 0.0


@inner
def _likeliest(tracker: Tracker, seen: Floats) -> int:
    """Who, of those not yet seen in this view, is a player without a number."""
    first = TEAM if seen[WHO] == sensors.THEIRS else 0
    dx, dy = quick_polar(seen[DISTANCE], tracker.pose.means[FACE] + seen[DIRECTION])
    x, y, blur = tracker.pose.means[X] + dx, tracker.pose.means[Y] + dy, 0.5 + 0.05 * min(abs(seen[DISTANCE]), 160.0)
    least = UNRANKED
    for index in range(first, TEAM if seen[WHO] == sensors.OURS else PLAYERS):
        player = tracker.players[index]
        deviation = blur + 0.6 * min(player.age, 30.0) + 5.0 * player.missing
        cost = ((player.means[X] - x) ** 2 + (player.means[Y] - y) ** 2) / (deviation * deviation)
        cost += LOG_VARIANCES[int(16.0 * deviation) & 511]
        least = min(least, ranked(cost + 2.0, index, (player.present != 0.0) & (player.age > 0.0)))
    return first_of(least)


@inner
def _see_player(tracker: Tracker, seen: Floats) -> None:
    numbered = seen[SHIRT] != NOBODY
    index = int(seen[SHIRT]) + (TEAM if seen[WHO] == sensors.THEIRS else 0) if numbered else _likeliest(tracker, seen)
    if index == NOBODY or index == tracker.me:
        return
    player = tracker.players[index]
    _take(tracker, player, seen, 0.05, FASTEST)
    player.dash_x, player.dash_y = DASH * player.means[VX], DASH * player.means[VY]
    if numbered:
        player.goalie = seen[sensors.KEEPS_GOAL]
    if not math.isnan(seen[HEADING]):
        player.body = quick_wrap(tracker.pose.means[FACE] + seen[HEADING])
    if seen[DEED] == sensors.KICKING:
        tracker.kicker = index
    if seen[WHO] != sensors.SOMEONE:
        player.frozen = (player.frozen or rules.TACKLE_FREEZE - 3.0) if seen[DEED] == sensors.TACKLING else 0.0


@inner
def _miss(tracker: Tracker, track: Track, width: float) -> None:
    """Note an object that should have been in this view, and was not."""
    dx, dy = track.means[X] - tracker.pose.means[X], track.means[Y] - tracker.pose.means[Y]
    distance = length(dx, dy)
    inside = width * sensors.DEGREES_PER_WIDTH / 2.0 - abs(quick_wrap(quick_bearing(dx, dy) - tracker.pose.means[FACE]))
    margin = min(1.0 + 0.3 * track.age, 0.25 * distance + 0.5)
    if track.age > 0.0 and (math.radians(inside) * distance > margin or distance < sensors.FELT_WITHIN - 1.5):
        track.missing = 1.0


@inner
def _displace(tracker: Tracker, track: Track, width: float) -> None:
    """A player who should have been in this view, and was not, is likeliest just beyond its nearer edge."""
    pose, half_view = tracker.pose.means, width * sensors.DEGREES_PER_WIDTH / 2.0
    dx, dy = track.means[X] - pose[X], track.means[Y] - pose[Y]
    distance, off = length(dx, dy), quick_wrap(quick_bearing(dx, dy) - pose[FACE])
    shift = math.radians(half_view - abs(off)) * distance
    if 0.0 < shift < 1.0 + 0.9 * track.age:
        dx, dy = quick_polar(max(distance, sensors.FELT_WITHIN), pose[FACE] + math.copysign(half_view + 3.0, off))
        track.means[X], track.means[Y] = pose[X] + dx, pose[Y] + dy
    elif shift > 0.0 or distance < sensors.FELT_WITHIN:
        _miss(tracker, track, width)


@inner
def predict_self(
    tracker: Tracker, turn: float, neck: float, speed: float, course: float, decay: float, hit: bool
) -> None:
    """Take the player itself one cycle on, by what its body tells it."""
    localisation.dead_reckon(tracker.pose, turn, neck - tracker.neck, speed, course, decay, hit)
    tracker.neck = neck
    _settle(tracker, speed, course)


@inner
def _settle(tracker: Tracker, speed: float, course: float) -> None:
    me, pose = tracker.players[tracker.me], tracker.pose
    me.means[X], me.means[Y], me.body = pose.means[X], pose.means[Y], quick_wrap(pose.means[FACE] - tracker.neck)
    me.means[VX], me.means[VY] = localisation.velocity(pose, speed, course)
    me.age = me.missing = 0.0


@inner
def look(tracker: Tracker, flags: Floats, movers: Floats, width: float, speed: float, course: float) -> None:
    """Take in a `see`."""
    pose, ball, me = tracker.pose, tracker.ball, tracker.players[tracker.me]
    localisation.locate(pose, flags)
    if length(ball.means[X] - me.means[X], ball.means[Y] - me.means[Y]) < sensors.FELT_WITHIN:
        # A near ball is known from the player's own place, and shares its error.
        ball.means[X] += pose.means[X] - me.means[X]
        ball.means[Y] += pose.means[Y] - me.means[Y]
    _settle(tracker, speed, course)
    for detail in range(3):  # those with numbers first, and those without a team last
        for row in range(len(movers)):
            who = movers[row, WHO]
            if who == sensors.BALL and detail == 0:
                _take(tracker, ball, movers[row], 1.0, rules.BALL_SPEED * rules.BALL_DECAY)
            elif who != sensors.BALL and detail == (movers[row, SHIRT] == NOBODY) + (who == sensors.SOMEONE):
                _see_player(tracker, movers[row])
    _miss(tracker, ball, width)
    ux, uy = quick_polar(1.0, pose.means[FACE])
    least = quick_polar(1.0, width * sensors.DEGREES_PER_WIDTH / 2.0)[0]
    for index in range(PLAYERS):
        player = tracker.players[index]
        dx, dy = player.means[X] - pose.means[X], player.means[Y] - pose.means[Y]
        ahead, squared = dx * ux + dy * uy, dx * dx + dy * dy
        due = (ahead * abs(ahead) > least * least * squared) | (squared < sensors.FELT_WITHIN**2)
        if due & (player.age > 0.0) & (player.missing == 0.0):
            _displace(tracker, player, width)
    other = _nearest_other(tracker, 1.1)[0] if ball.age == 0.0 else NOBODY
    if other != NOBODY and tracker.players[other].age <= 1.0:
        tracker.kicker = other
