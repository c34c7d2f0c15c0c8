"""Where to turn the neck. The ball is watched while someone may kick it; a rolling one can be left to the filter."""

from nashwire_agents.robocup.tracks import VX, VY, X, Y
from nashwire_agents.soccer.senses import FORGOTTEN
from nashwire_games.soccer import vision
from nashwire_games.soccer.geometry import bearing, clamp, length, wrap
from nashwire_games.soccer.records import Record, inner
from nashwire_games.soccer.rules import NOBODY, PLAYERS, TEAM

MUST_SEE = 1000.0
STOPS = 9  # directions of the neck that are tried, from -90 to 90 degrees


@inner
def _ball_worth(belief: Record, scene: Record, distance: float) -> float:
    mine, spread = scene.mate == belief.me, belief.ball.spread
    if scene.ball.age >= FORGOTTEN or (mine and distance < vision.FELT_WITHIN - 1.0):
        return 0.0
    theirs = scene.rival != NOBODY and scene.bodies[scene.rival].cycles <= 2
    ours = scene.mate != NOBODY and not mine and scene.bodies[scene.mate].cycles <= 1
    if theirs and distance < (30.0 if belief.me == 0 else 15.0):
        return MUST_SEE
    error = abs(spread[X, X] + spread[Y, Y] + 9.0 * (spread[VX, VX] + spread[VY, VY])) ** 0.5
    return float((25.0 if theirs or ours else 0.0) + 15.0 * scene.ball.age + (150.0 if mine else 20.0) * error)


@inner
def neck_for(belief: Record, scene: Record, width: float, body_after: float) -> float:
    """The neck's angle from which the next view brings the most news."""
    me, ball = scene.bodies[belief.me], scene.ball
    dx, dy = ball.x + ball.vx - me.x - me.vx, ball.y + ball.vy - me.y - me.vy
    to_ball, ball_worth = wrap(bearing(dx, dy) - body_after), _ball_worth(belief, scene, length(dx, dy))
    half_view = width * vision.DEGREES_PER_WIDTH / 2.0
    best, most = 0.0, 0.0
    for stop in range(0 if ball.age >= FORGOTTEN else STOPS + 1):
        neck = 180.0 * stop / (STOPS - 1) - 90.0 if stop < STOPS else clamp(to_ball, -90.0, 90.0)
        off = abs(wrap(to_ball - neck))
        worth = ball_worth * (1.0 if off < half_view - 12.0 else 0.5 if off < half_view else 0.0)
        for index in range(PLAYERS):
            other = scene.bodies[index]
            off = abs(wrap(bearing(other.x - me.x, other.y - me.y) - body_after - neck))
            if index != belief.me and belief.players[index].present and off < half_view:
                weight = 1.5 if index >= TEAM else 1.0
                worth += weight * min(other.age, 10.0) * 15.0 / (10.0 + length(other.x - me.x, other.y - me.y))
        if worth > most:
            best, most = neck, worth
    return best
