"""Where the player is and which way it faces: dead reckoning from its body's sense, corrected by the flags."""

import math

from nashwire_agents.soccer.kalman import FACE, Track, X, Y, add_noise, restart
from nashwire_agents.soccer.tracker import LOST
from nashwire_games.soccer.geometry import length
from nashwire_games.soccer.records import Floats, inner
from nashwire_games.soccer.trigonometry import quick_bearing, quick_polar, quick_wrap

ROUNDING = 1.0 / 12.0  # the variance of rounding to a whole number
Symmetric3 = tuple[float, float, float, float, float, float]  # the upper triangle of a symmetric matrix, by rows


@inner
def velocity(pose: Track, speed: float, course: float) -> tuple[float, float]:
    """The server cuts the course towards 0, which loses half a degree on average."""
    return quick_polar(speed, pose.means[FACE] + course + (math.copysign(0.5, course) if course else 0.0))


@inner
def dead_reckon(
    pose: Track, turn: float, neck_turn: float, speed: float, course: float, decay: float, hit: bool
) -> None:
    """Carry the pose over one cycle. A turn is off by up to a tenth, and a collision reverses and damps the speed."""
    pose.means[FACE] = quick_wrap(pose.means[FACE] + turn + neck_turn)
    pose.covariance[FACE, FACE] += 0.01 + (0.2 * turn) ** 2 * ROUNDING
    vx, vy = velocity(pose, speed, course)
    stride = (-7.0 if hit else 1.0) / decay
    pose.means[X] += stride * vx
    pose.means[Y] += stride * vy
    add_noise(
        pose, 0.1 if hit else 2e-4 + (speed / decay) ** 2 * math.radians(1.0) ** 2 * pose.covariance[FACE, FACE], 0.0
    )


@inner
def _align(pose: Track, flags: Floats) -> None:
    """Start afresh from the rotation and shift that best lay the seen flags on the true ones (Procrustes)."""
    weights = true_x = true_y = seen_x = seen_y = dot = cross = 0.0
    for row in range(len(flags)):
        weight = 1.0 / (10.0 + abs(flags[row, 2])) ** 2
        x, y = quick_polar(flags[row, 2], flags[row, 3])
        weights, seen_x, seen_y = weights + weight, seen_x + weight * x, seen_y + weight * y
        true_x, true_y = true_x + weight * flags[row, 0], true_y + weight * flags[row, 1]
        dot += weight * (x * flags[row, 0] + y * flags[row, 1])
        cross += weight * (x * flags[row, 1] - y * flags[row, 0])
    dot -= (seen_x * true_x + seen_y * true_y) / weights
    cross -= (seen_x * true_y - seen_y * true_x) / weights
    face = quick_bearing(dot, cross) if len(flags) > 1 else pose.means[FACE]
    x, y = quick_polar(length(seen_x, seen_y), face + quick_bearing(seen_x, seen_y))
    restart(pose, (true_x - x) / weights, (true_y - y) / weights, face, 0.0, 4.0, 25.0)


@inner
def _inverse(matrix: Symmetric3) -> Symmetric3:
    a, b, c, d, e, f = matrix
    first, second, third = d * f - e * e, c * e - b * f, b * e - c * d
    s = 1.0 / (a * first + b * second + c * third)
    return s * first, s * second, s * third, s * (a * f - c * c), s * (b * c - a * e), s * (a * d - b * b)


@inner
def _correct(pose: Track, flags: Floats, wary: bool) -> bool:
    """Take in all flags at once, in information form: P = (P^-1 + H'R^-1 H)^-1, m += P H'R^-1 innovations.

    If `wary`, it does nothing and gives False where the player must have been moved, as the referee does at restarts.
    """
    p, means = pose.covariance, pose.means
    xx, xy, xf, yy, yf, ff = _inverse((p[X, X], p[X, Y], p[X, FACE], p[Y, Y], p[Y, FACE], p[FACE, FACE]))
    moved, slack, pull_x, pull_y, pull_f = p[X, X] >= LOST, 2.0 + 4.0 * math.sqrt(p[FACE, FACE]), 0.0, 0.0, 0.0
    for row in range(len(flags)):
        dx, dy, distance = flags[row, 0] - means[X], flags[row, 1] - means[Y], flags[row, 2]
        far = length(dx, dy)
        farther, turned = distance - far, quick_wrap(flags[row, 3] + means[FACE] - quick_bearing(dx, dy))
        moved |= (abs(farther) > 0.4 + 0.007 * distance) | ((abs(turned) - slack) * (distance + 0.1) > 30.0)
        if far > 0.5:
            # The rows of H are (-ux, -uy, 0) for the distance and (hx, hy, -1) for the direction.
            nearness, weight = 1.0 / far, 1.0 / ((0.01 + 1e-4 * distance * distance) * ROUNDING)
            ux, uy = dx * nearness, dy * nearness
            hx, hy, sharp = math.degrees(nearness) * uy, -math.degrees(nearness) * ux, 1.0 / ROUNDING
            xx, xy = xx + weight * ux * ux + sharp * hx * hx, xy + weight * ux * uy + sharp * hx * hy
            yy, xf, yf, ff = yy + weight * uy * uy + sharp * hy * hy, xf - sharp * hx, yf - sharp * hy, ff + sharp
            pull_x += sharp * hx * turned - weight * ux * farther
            pull_y += sharp * hy * turned - weight * uy * farther
            pull_f -= sharp * turned
    if wary and moved:
        return False
    p[X, X], p[X, Y], p[X, FACE], p[Y, Y], p[Y, FACE], p[FACE, FACE] = _inverse((xx, xy, xf, yy, yf, ff))
    means[X] += p[X, X] * pull_x + p[X, Y] * pull_y + p[X, FACE] * pull_f
    means[Y] += p[X, Y] * pull_x + p[Y, Y] * pull_y + p[Y, FACE] * pull_f
    means[FACE] += p[X, FACE] * pull_x + p[Y, FACE] * pull_y + p[FACE, FACE] * pull_f
    return True


@inner
def locate(pose: Track, flags: Floats) -> None:
    """Correct the pose by each flag's distance, whose logarithm is rounded to 0.01, and its whole-degree direction."""
    if len(flags):
        wary = True
        while not _correct(pose, flags, wary):
            _align(pose, flags)
            wary = False
        add_noise(pose, 5e-4, 0.01)  # standing still repeats the same rounding errors, which is no new evidence
