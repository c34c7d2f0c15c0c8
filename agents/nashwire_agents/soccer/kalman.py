"""A Kalman filter for one moving object, which takes in a place or a velocity at a time."""

from typing import Annotated

from nashwire_games.compiling import callable_from_compiled
from nashwire_games.soccer.records import Floats, Struct, inner


class Track(Struct):
    present: float
    goalie: float
    body: float
    stamina: float
    effort: float
    capacity: float
    frozen: float
    age: float  # cycles since it was seen or heard of
    missing: float  # it was looked for and was not there
    dash_x: float  # what its next dash is expected to add to its velocity
    dash_y: float
    means: Annotated[Floats, 4]  # x, y, vx, vy
    covariance: Annotated[Floats, 4, 4]  # only its upper triangle is kept


X, Y, VX, VY = range(4)
FACE = 2
Symmetric = tuple[float, float, float]  # xx, xy and yy of a symmetric matrix


@inner
def restart(
    track: Track, x: float, y: float, vx: float, vy: float, position_variance: float, velocity_variance: float
) -> None:
    """Forget the past."""
    track.means[X], track.means[Y], track.means[VX], track.means[VY] = x, y, vx, vy
    track.dash_x = track.dash_y = 0.0
    for row in range(4):
        for column in range(row, 4):
            track.covariance[row, column] = 0.0
    add_noise(track, position_variance, velocity_variance)


@inner
def add_noise(track: Track, position_variance: float, velocity_variance: float) -> None:
    for axis in range(2):
        track.covariance[axis, axis] += position_variance
        track.covariance[VX + axis, VX + axis] += velocity_variance


def advance(track: Track, decay: float, push_variance: float) -> None:
    """One cycle: v += an unknown push of this variance, p += v, v *= decay."""
    for axis in range(2):
        track.means[axis] += track.means[VX + axis]
        track.means[VX + axis] *= decay
    p = track.covariance
    xx, xy, yy = p[VX, VX] + push_variance, p[VX, VY], p[VY, VY] + push_variance
    p[X, X] += 2.0 * p[X, VX] + xx
    p[X, Y] += p[X, VY] + p[Y, VX] + xy
    p[Y, Y] += 2.0 * p[Y, VY] + yy
    p[X, VX], p[X, VY] = decay * (p[X, VX] + xx), decay * (p[X, VY] + xy)
    p[Y, VX], p[Y, VY] = decay * (p[Y, VX] + xy), decay * (p[Y, VY] + yy)
    p[VX, VX], p[VX, VY], p[VY, VY] = decay * decay * xx, decay * decay * xy, decay * decay * yy
    track.age += 1.0
    track.frozen = max(0.0, track.frozen - 1.0)


def variance_along(track: Track, part: int, ux: float, uy: float) -> float:
    """The variance along a unit vector of the place, if `part` is X, or of the velocity, if it is VX."""
    p = track.covariance
    return float(ux * ux * p[part, part] + 2.0 * ux * uy * p[part, part + 1] + uy * uy * p[part + 1, part + 1])


def _column(track: Track, column: int) -> tuple[float, float, float, float]:
    p = track.covariance
    return p[0, column], p[min(1, column), max(1, column)], p[min(2, column), max(2, column)], p[column, 3]


def correct(track: Track, part: int, x: float, y: float, noise: Symmetric) -> None:
    """Measure the place or the velocity, Hm, as z = (x, y): K = PH'(HPH' + noise)^-1, m += K(z - Hm), P -= KHP."""
    with_x, with_y = _column(track, part), _column(track, part + 1)
    xx, xy, yy = with_x[part] + noise[0], with_y[part] + noise[1], with_y[part + 1] + noise[2]
    scale, dx, dy = 1.0 / (xx * yy - xy * xy), x - track.means[part], y - track.means[part + 1]
    for row in range(4):
        gain_x, gain_y = (with_x[row] * yy - with_y[row] * xy) * scale, (with_y[row] * xx - with_x[row] * xy) * scale
        track.means[row] += gain_x * dx + gain_y * dy
        for column in range(4):
            if column >= row:
                track.covariance[row, column] -= gain_x * with_x[column] + gain_y * with_y[column]


callable_from_compiled(advance, variance_along, _column, correct)  # inlined, so that `part` is a constant
