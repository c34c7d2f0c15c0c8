"""What rcssserver would tell a player about a frame, in the form in which `rcss.protocol` reads the real messages.

The eye gets a cone, whole degrees, distances whose logarithm is rounded, and details that fade with distance.
"""

import math

import numpy as np

from nashwire_games.soccer import rules
from nashwire_games.soccer.collisions import HIT_BALL
from nashwire_games.soccer.geometry import length
from nashwire_games.soccer.physics import VISION
from nashwire_games.soccer.records import Floats, Struct, inner
from nashwire_games.soccer.rules import HALF_LENGTH, HALF_WIDTH, LIMIT_X, LIMIT_Y, NOBODY, PLAYERS, TEAM
from nashwire_games.soccer.trigonometry import quick_bearing, quick_polar, quick_wrap
from nashwire_games.soccer.view import PER_DEGREE, PER_METRE, BallView, PlayerView, View
from nashwire_schemas import rng

DEGREES_PER_WIDTH = 60.0
FELT_WITHIN, EARSHOT = 3.0, 50.0  # metres
NUMBER_FADES, TEAM_FADES = 20.0, 40.0  # metres from which a detail may be missing; 20 m further on it always is
SILENCE = -1
# The columns of a sighting. A detail that the server left out is NaN.
WHO, SHIRT, KEEPS_GOAL, DEED, DISTANCE, DIRECTION, RECEDING, CROSSING, HEADING = range(9)
BALL, OURS, THEIRS, SOMEONE = range(4)
# What a player shows that it is doing.
NO_DEED, KICKING, TACKLING, FOULED = range(4)


def _landmarks() -> dict[str, tuple[float, float]]:
    marks = {"f c": (0.0, 0.0)}
    for edge, down in ("t", -1), ("b", 1):
        marks |= {f"f c {edge}": (0.0, down * HALF_WIDTH), f"f {edge} 0": (0.0, down * LIMIT_Y)}
        for end, right in ("l", -1), ("r", 1):
            marks |= {
                f"g {end}": (right * HALF_LENGTH, 0.0),
                f"f {end} 0": (right * LIMIT_X, 0.0),
                f"f p {end} c": (right * rules.PENALTY_X, 0.0),
                f"f {end} {edge}": (right * HALF_LENGTH, down * HALF_WIDTH),
                f"f g {end} {edge}": (right * HALF_LENGTH, down * rules.GOAL_Y),
                f"f p {end} {edge}": (right * rules.PENALTY_X, down * rules.PENALTY_Y),
            }
            marks |= {f"f {edge} {end} {x}": (float(right * x), down * LIMIT_Y) for x in range(10, 51, 10)}
            marks |= {f"f {end} {edge} {y}": (right * LIMIT_X, float(down * y)) for y in range(10, 31, 10)}
    return marks


LANDMARKS = _landmarks()

MARKS = np.array(list(LANDMARKS.values()))
# What the server says of a distance, by the hundredths of its logarithm from that of `_NEAREST` on.
_NEAREST, _FARTHEST = -320, 560
_SAID = np.rint(10.0 * np.exp(np.arange(_NEAREST, _FARTHEST + 1) / 100.0)) / 10.0


class BodySense(Struct):
    """A `sense_body`. The names in the plural count the commands that the server has carried out."""

    time: float
    view_width: float
    stamina: float
    effort: float
    capacity: float
    speed: float
    course: float  # from the face's direction, cut to a whole degree
    neck: float
    kicks: float
    dashes: float
    turns: float
    neck_turns: float
    moves: float
    tackles: float
    frozen: float
    hit_ball: float
    hit_anything: float


@inner
def sense_body(view: View, slot: int, command: float, latest: bool, body: BodySense) -> None:
    """Update a body sense by one cycle with this command. The view tells what happened only in the `latest` cycle."""
    player, senses = view.players[slot], view.senses[slot]
    body.time, body.view_width, body.frozen = view.time, senses.view_width, player.frozen
    body.stamina, body.effort, body.capacity = player.stamina, player.effort / PER_METRE, player.capacity
    body.speed = np.rint(100.0 * length(player.vx / PER_METRE, player.vy / PER_METRE)) / 100.0
    body.course = np.trunc(quick_wrap(quick_bearing(float(player.vx), float(player.vy)) - senses.face / PER_METRE))
    body.neck = np.trunc(player.neck / PER_DEGREE)
    body.kicks += senses.event == rules.KICKED if latest else command == rules.KICK
    body.tackles += command == rules.TACKLE
    body.dashes += rules.DASH <= command <= rules.TURN
    body.moves += command == rules.MOVE
    body.hit_ball, body.hit_anything = latest * (senses.collided & HIT_BALL), latest * senses.collided


@inner
def _cone(view: View, slot: int) -> tuple[float, float, float, float]:
    """The face's direction in degrees and as a unit vector, and the least cosine from it that is in view."""
    face = view.senses[slot].face / PER_METRE
    ux, uy = quick_polar(1.0, face)
    return face, ux, uy, quick_polar(1.0, view.senses[slot].view_width * DEGREES_PER_WIDTH / 2.0)[0]


@inner
def _coarse(distance: float, step: int) -> float:
    """The distance with its logarithm rounded to `step` hundredths, and then itself rounded to 0.1."""
    hundredths = step * int(np.rint(100.0 / step * math.log(distance + 1e-10)))
    return float(_SAID[max(_NEAREST, min(hundredths, _FARTHEST)) - _NEAREST])


@inner
def see_flags(view: View, slot: int, flags: Floats) -> int:
    """Fill rows of x, y, distance and direction for the landmarks in view, and give their count."""
    x, y, count = view.players[slot].x / PER_METRE, view.players[slot].y / PER_METRE, 0
    _, ux, uy, least = _cone(view, slot)
    for mark in range(len(MARKS)):  # one that is out of view is overwritten, which is faster than a branch
        dx, dy = MARKS[mark, 0] - x, MARKS[mark, 1] - y
        flags[count, 0], flags[count, 1], ahead = MARKS[mark, 0], MARKS[mark, 1], dx * ux + dy * uy
        count += ahead * abs(ahead) > least * least * (dx * dx + dy * dy)
    for row in range(count):
        dx, dy = flags[row, 0] - x, flags[row, 1] - y
        flags[row, 2], flags[row, 3] = length(dx, dy), np.rint(quick_bearing(dx * ux + dy * uy, dy * ux - dx * uy))
    for row in range(count):
        flags[row, 2] = _coarse(flags[row, 2], 1)
    return count


@inner
def _relative(thing: BallView | PlayerView, me: PlayerView) -> tuple[float, float, float, float]:
    scale = 1.0 / PER_METRE
    return (thing.x - me.x) * scale, (thing.y - me.y) * scale, (thing.vx - me.vx) * scale, (thing.vy - me.vy) * scale


@inner
def see_movers(view: View, slot: int, seed: int, tick: int, movers: Floats) -> int:
    """Fill a sighting for each player, and the ball, that is in view or near enough to be felt. Gives their count."""
    me, count = view.players[slot], 0
    face, ux, uy, least = _cone(view, slot)
    for other in range(PLAYERS + 1):  # as in `see_flags`. Until the next loop, WHO is the slot
        ball = other == PLAYERS
        dx, dy, _, _ = _relative(view.ball, me) if ball else _relative(view.players[other], me)
        ahead, squared, movers[count, WHO] = dx * ux + dy * uy, dx * dx + dy * dy, other
        sensed = (ahead * abs(ahead) >= least * least * squared) | (squared <= FELT_WITHIN * FELT_WITHIN)
        count += sensed & (other != slot) & (ball or view.players[other].present != 0)
    for row in range(count):
        seen, other = movers[row], int(movers[row, WHO])
        ball = other == PLAYERS
        dx, dy, vx, vy = _relative(view.ball, me) if ball else _relative(view.players[other], me)
        far, ahead = length(dx, dy) + 1e-10, dx * ux + dy * uy
        in_view, number_draw, team_draw = far > FELT_WITHIN or ahead >= least * far, 0.0, 0.0
        if far >= NUMBER_FADES:
            number_draw, team_draw, _, _ = rng.draw(seed, VISION, slot, tick, other)
        seen[DISTANCE], seen[DIRECTION] = _coarse(far, 10), np.rint(quick_bearing(ahead, dy * ux - dx * uy))
        has_team = in_view & (seen[DISTANCE] <= TEAM_FADES + 20.0 * team_draw)
        seen[WHO] = BALL if ball else SOMEONE if not has_team else OURS + ((other < TEAM) != (slot < TEAM))
        seen[SHIRT], seen[KEEPS_GOAL], seen[DEED] = NOBODY, 0.0, NO_DEED
        seen[RECEDING] = seen[CROSSING] = seen[HEADING] = math.nan
        if in_view and far < NUMBER_FADES + 20.0 * number_draw:
            rate = 1.0 / (far * far)
            seen[RECEDING] = seen[DISTANCE] * 0.02 * np.rint(50.0 * (vx * dx + vy * dy) * rate)
            seen[CROSSING] = 0.1 * np.rint(10.0 * math.degrees((vy * dx - vx * dy) * rate))
            if not ball:
                player, kicked = view.players[other], view.senses[other].event == rules.KICKED
                seen[SHIRT], seen[KEEPS_GOAL] = other % TEAM, other % TEAM == 0
                seen[HEADING] = np.rint(quick_wrap(player.body / PER_DEGREE - face))
                seen[DEED] = TACKLING if player.frozen else KICKING if kicked else NO_DEED
    return count


@inner
def words_of(high: float, low: float) -> int:
    """What two numbers of an action say, or SILENCE."""
    return int(high) * rules.SAY_BASE + int(low) - 1


@inner
def overhear(view: View, slot: int, heeded: int, tick: int) -> tuple[int, int]:
    """A speaker's shirt and words: the heeded team-mate's if it spoke within earshot, and otherwise another's."""
    me, first = view.players[slot], slot // TEAM * TEAM
    for turn in range(-1, TEAM):
        shirt = heeded if turn < 0 else (7 * tick + slot + turn) % TEAM
        if shirt != NOBODY and first + shirt != slot:
            dx, dy, _, _ = _relative(view.players[first + shirt], me)
            words = words_of(view.senses[first + shirt].said_high, view.senses[first + shirt].said_low)
            if words != SILENCE and length(dx, dy) < EARSHOT:
                return shirt, words
    return NOBODY, SILENCE
