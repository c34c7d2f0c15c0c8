"""What team-mates tell each other, in the ten characters of a `say`.

The words are one number in base 71. It holds news of the ball with one note, on a player or on the plan, or else notes
on three players. Each is a number whose mixed-radix digits are its fields.
"""

import math
import string

import numpy as np

from nashwire_games.soccer.records import inner
from nashwire_games.soccer.rules import BALL_SPEED, LIMIT_X, LIMIT_Y, PLAYERS, TEAM
from nashwire_games.soccer.sensors import SILENCE
from nashwire_schemas.sizes import MAX_PLANS, MAX_STAGES

ALPHABET, LENGTH = string.digits + string.ascii_letters + "+-*/?<>_.", 10
NO_BALL = 7

Scale = tuple[tuple[float, float, int], ...]


def _scale(*fields: tuple[float, float, float]) -> tuple[Scale, int]:
    """From each field's least value, greatest value and step: its least value, step and count, and their product."""
    scale = tuple((float(least), float(step), round((most - least) / step) + 1) for least, most, step in fields)
    return scale, math.prod(count for _, _, count in scale)


_SPEED = -BALL_SPEED, BALL_SPEED, 0.04
# The ball as it will be when this is heard, in the pitch's frame: x, y, vx, vy; the doubt, which is 0 for its kicker
# and then rises with each doubling of the error, up to NO_BALL; and the shirt that a pass is meant for, or -1.
BALL, BALLS = _scale(
    (-LIMIT_X, LIMIT_X, 0.1), (-LIMIT_Y, LIMIT_Y, 0.1), _SPEED, _SPEED, (0, NO_BALL, 1), (-1, TEAM - 1, 1)
)
# A player's index in a world model, x and y.
PLAYER, PLAYER_NOTES = _scale((0, PLAYERS - 1, 1), (-LIMIT_X, LIMIT_X, 0.5), (-LIMIT_Y, LIMIT_Y, 0.5))
# The plan's number from 1, or 0 for none; its stage, from its first; its flank; and whether the ball is ours.
PLAN, _PLAN_NOTES = _scale((0, MAX_PLANS, 1), (0, MAX_STAGES - 1, 1), (0, 1, 1), (0, 1, 1))
NOTES = PLAYER_NOTES + _PLAN_NOTES
FIRST_TRIO, TRIO = BALLS * NOTES, 3
MEANINGS = FIRST_TRIO + PLAYER_NOTES**TRIO
assert MEANINGS <= len(ALPHABET) ** LENGTH < 2**63


@inner
def packed(scale: Scale, values: tuple[float, ...]) -> int:
    number = 0
    for place in range(len(scale)):
        least, step, count = scale[place]
        number = number * count + max(0, min(count - 1, int(np.rint((values[place] - least) / step))))
    return number


@inner
def field(scale: Scale, number: int, place: int) -> float:
    """One of the values that were packed into this number."""
    for later in range(place + 1, len(scale)):
        number //= scale[later][2]
    least, step, count = scale[place]
    return least + number % count * step


def spelled(number: int) -> str:
    words = ""
    for _ in range(LENGTH):
        number, digit = divmod(number, len(ALPHABET))
        words += ALPHABET[digit]
    return words


def meaning(words: str) -> int:
    """SILENCE if these words are not ours."""
    if len(words) != LENGTH or words.strip(ALPHABET):
        return SILENCE
    number = 0
    for letter in reversed(words):
        number = number * len(ALPHABET) + ALPHABET.index(letter)
    return number if number < MEANINGS else SILENCE
