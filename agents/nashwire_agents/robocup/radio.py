"""What team-mates tell each other, in the ten characters of a `say`.

The words are one number in base 71, whose mixed-radix digits are the fields of a `Bulletin`.
"""

import math
import string
from typing import NamedTuple

from nashwire_games.soccer.rules import BALL_SPEED, LIMIT_X, LIMIT_Y, PLAYERS, TEAM

ALPHABET, LENGTH = string.digits + string.ascii_letters + "+-*/?<>_.", 10


class Bulletin(NamedTuple):
    """The ball as it will be when this is heard, a pass that is under way, and one player. In the pitch's frame."""

    x: float
    y: float
    vx: float
    vy: float
    doubt: float  # of the ball: 0 for its kicker, and then a step for each doubling of the error
    receiver: float  # the shirt that a pass is meant for, or -1
    player: float  # its index in a scene
    player_x: float
    player_y: float


NO_BALL = 7
# Each field's least value, greatest value and step.
_SCALES = (
    (-LIMIT_X, LIMIT_X, 0.1),
    (-LIMIT_Y, LIMIT_Y, 0.1),
    *[(-BALL_SPEED, BALL_SPEED, 0.04)] * 2,
    (0, NO_BALL, 1),
    (-1, TEAM - 1, 1),
    (0, PLAYERS - 1, 1),
    (-LIMIT_X, LIMIT_X, 0.5),
    (-LIMIT_Y, LIMIT_Y, 0.5),
)
_SIZES = [round((most - least) / step) + 1 for least, most, step in _SCALES]
assert math.prod(_SIZES) <= len(ALPHABET) ** LENGTH


def encode(bulletin: Bulletin) -> str:
    number, words = 0, ""
    for value, (least, most, step), size in zip(bulletin, _SCALES, _SIZES, strict=True):
        number = number * size + round((max(least, min(most, value)) - least) / step)
    for _ in range(LENGTH):
        number, digit = divmod(number, len(ALPHABET))
        words += ALPHABET[digit]
    return words


def decode(words: str) -> Bulletin | None:
    """None if these words are no bulletin."""
    if len(words) != LENGTH or words.strip(ALPHABET):
        return None
    number, values = 0, []
    for letter in reversed(words):
        number = number * len(ALPHABET) + ALPHABET.index(letter)
    for (least, _, step), size in zip(reversed(_SCALES), reversed(_SIZES), strict=True):
        number, digit = divmod(number, size)
        values.append(least + digit * step)
    return None if number else Bulletin(*reversed(values))
