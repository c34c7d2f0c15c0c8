"""Small plane geometry for compiled code."""

import math

from nashwire_games.soccer.records import inner
from nashwire_games.soccer.rules import PENALTY_X, PENALTY_Y


@inner
def clamp(value: float, low: float, high: float) -> float:
    return low if value < low else high if value > high else value


@inner
def length(x: float, y: float) -> float:
    return math.sqrt(x * x + y * y)


@inner
def wrap(angle: float) -> float:
    """The same direction within [-180, 180]."""
    return angle - 360.0 * math.floor((angle + 180.0) / 360.0)


@inner
def bearing(x: float, y: float) -> float:
    return math.degrees(math.atan2(y, x))


@inner
def polar(radius: float, angle: float) -> tuple[float, float]:
    return radius * math.cos(math.radians(angle)), radius * math.sin(math.radians(angle))


@inner
def unit(x: float, y: float) -> tuple[float, float]:
    """The vector at length 1; +x if it has no length."""
    size = length(x, y)
    return (x / size, y / size) if size > 1e-12 else (1.0, 0.0)


@inner
def capped(x: float, y: float, cap: float) -> tuple[float, float]:
    size = length(x, y)
    return (x * cap / size, y * cap / size) if size > cap else (x, y)


@inner
def forward(side: float) -> float:
    """The sign of x in which this side attacks."""
    return 1.0 - 2.0 * side


@inner
def in_penalty_area(depth: float, y: float, margin: float) -> bool:
    """Whether a point is in the penalty area widened by `margin`; `depth` is x, signed towards that area's goal."""
    return depth >= PENALTY_X - margin and abs(y) <= PENALTY_Y + margin
