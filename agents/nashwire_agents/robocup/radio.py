"""What team-mates tell each other, in the ten characters of a `say`: news of the ball, and one note.

The words are one number in base 71, whose mixed-radix digits are the fields of the two.
"""

import math
import string
from typing import NamedTuple

from nashwire_games.soccer.rules import BALL_SPEED, LIMIT_X, LIMIT_Y, PLAYERS, TEAM
from nashwire_schemas.plans import MAX_PLANS, MAX_STAGES

ALPHABET, LENGTH = string.digits + string.ascii_letters + "+-*/?<>_.", 10
NO_BALL = 7


class BallNews(NamedTuple):
    """The ball as it will be when this is heard, in the pitch's frame."""

    x: float
    y: float
    vx: float
    vy: float
    doubt: float  # 0 for its kicker, and then a step for each doubling of the error, up to NO_BALL
    receiver: float  # the shirt that a pass is meant for, or -1


class PlayerNote(NamedTuple):
    player: float  # its index in a scene
    x: float
    y: float


class PlanNote(NamedTuple):
    number: float  # from 1; 0 is none
    stage: float  # within the plan
    flank: float
    ours: float


class _Scale:
    """Numbers the tuples whose fields each have a least value, a greatest value and a step."""

    def __init__(self, *fields: tuple[float, float, float]) -> None:
        self._fields = [(least, step, round((most - least) / step) + 1) for least, most, step in fields]
        self.size = math.prod(count for _, _, count in self._fields)

    def number(self, values: tuple[float, ...]) -> int:
        number = 0
        for value, (least, step, count) in zip(values, self._fields, strict=True):
            number = number * count + max(0, min(count - 1, round((value - least) / step)))
        return number

    def values(self, number: int) -> list[float]:
        values = []
        for least, step, count in reversed(self._fields):
            number, digit = divmod(number, count)
            values.append(least + digit * step)
        return values[::-1]


_SPEED = -BALL_SPEED, BALL_SPEED, 0.04
_BALL = _Scale((-LIMIT_X, LIMIT_X, 0.1), (-LIMIT_Y, LIMIT_Y, 0.1), _SPEED, _SPEED, (0, NO_BALL, 1), (-1, TEAM - 1, 1))
_PLAYER = _Scale((0, PLAYERS - 1, 1), (-LIMIT_X, LIMIT_X, 0.5), (-LIMIT_Y, LIMIT_Y, 0.5))
_PLAN = _Scale((0, MAX_PLANS, 1), (0, MAX_STAGES - 1, 1), (0, 1, 1), (0, 1, 1))
_NOTES = _PLAYER.size + _PLAN.size
assert _BALL.size * _NOTES <= len(ALPHABET) ** LENGTH


def encode(ball: BallNews, note: PlayerNote | PlanNote) -> str:
    number, words = _BALL.number(ball) * _NOTES, ""
    number += _PLAYER.number(note) if isinstance(note, PlayerNote) else _PLAYER.size + _PLAN.number(note)
    for _ in range(LENGTH):
        number, digit = divmod(number, len(ALPHABET))
        words += ALPHABET[digit]
    return words


def decode(words: str) -> tuple[BallNews, PlayerNote | PlanNote] | None:
    """None if these words are not ours."""
    if len(words) != LENGTH or words.strip(ALPHABET):
        return None
    number = 0
    for letter in reversed(words):
        number = number * len(ALPHABET) + ALPHABET.index(letter)
    ball, note = divmod(number, _NOTES)
    if ball >= _BALL.size:
        return None
    if note < _PLAYER.size:
        return BallNews(*_BALL.values(ball)), PlayerNote(*_PLAYER.values(note))
    return BallNews(*_BALL.values(ball)), PlanNote(*_PLAN.values(note - _PLAYER.size))
