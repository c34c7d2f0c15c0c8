"""Approximations of `geometry.bearing`, `polar` and `wrap`, for what is measured to a whole degree anyway.

They have no branch and call no library, which makes them several times faster. The physics keeps to the exact ones.
"""

import math

import numpy as np

from nashwire_games.compiling import callable_from_compiled


def quick_bearing(x: float, y: float) -> float:
    """The direction of a vector, to 1e-5 degrees."""
    t = min(abs(x), abs(y)) / (max(abs(x), abs(y)) + 1e-300)
    t2 = t * t
    t4 = t2 * t2
    low = 1.0 - 0.3333314528 * t2 + t4 * (0.1999355085 - 0.1420889944 * t2)
    high = 0.1065626393 - 0.0752896400 * t2 + t4 * (0.0429096138 - 0.0161657367 * t2 + 0.0028662257 * t4)
    in_octant = math.degrees(t) * (low + t4 * t4 * high)
    in_quadrant = 45.0 - math.copysign(45.0 - in_octant, abs(x) - abs(y))
    return math.copysign(90.0 - math.copysign(90.0 - in_quadrant, x), y)


def quick_polar(radius: float, angle: float) -> tuple[float, float]:
    """The vector of this length and direction, to 1e-8 of its length."""
    half_turns = np.rint(angle * (1.0 / 180.0))
    t = math.radians(angle - 180.0 * half_turns)
    t2, signed = t * t, radius * (1.0 - 2.0 * abs(half_turns - 2.0 * np.rint(0.5 * half_turns)))
    t4 = t2 * t2
    cos = 1.0 - 0.4999999963 * t2 + t4 * (0.0416666418 - 0.0013888397 * t2 + t4 * (2.47609e-5 - 2.605e-7 * t2))
    sin = 1.0 - 0.1666666664 * t2 + t4 * (0.0083333315 - 0.0001984090 * t2 + t4 * (2.7526e-6 - 2.39e-8 * t2))
    return signed * cos, signed * t * sin


def quick_wrap(angle: float) -> float:
    """The same direction within [-180, 180]."""
    return float(angle - 360.0 * np.rint(angle * (1.0 / 360.0)))


callable_from_compiled(quick_bearing, quick_polar, quick_wrap)
