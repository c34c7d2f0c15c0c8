"""What an eye gets under the server's rules: a cone, whole degrees, coarse distances, and details that fade."""

import math

import numpy as np

from nashwire_games.soccer.geometry import bearing, clamp, length, polar, wrap
from nashwire_games.soccer.records import inner

# A view of width w x 60 degrees arrives every w cycles.
NARROW, NORMAL, WIDE = 1, 2, 3
DEGREES_PER_WIDTH = 60.0
FELT_WITHIN, SURE_WITHIN, NEVER_BEYOND = 3.0, 20.0, 40.0
UNSEEN, FELT, SEEN, RECOGNISED = range(4)


@inner
def reported_distance(distance: float) -> float:
    """The distance with its logarithm rounded to 0.1, and then itself rounded to 0.1."""
    return float(np.rint(10.0 * math.exp(np.rint(10.0 * math.log(distance + 1e-10)) / 10.0)) / 10.0)


@inner
def glimpse(dx: float, dy: float, facing: float, width: float, luck: float) -> tuple[int, float, float]:
    """How well an object at (dx, dy) is perceived, and where it seems to be. `luck` is uniform on (0, 1).

    Only a RECOGNISED object shows its shirt number and velocity; a FELT one does not even show its team.
    """
    distance, angle = length(dx, dy), wrap(bearing(dx, dy) - facing)
    if abs(angle) <= width * DEGREES_PER_WIDTH / 2.0:
        detail = clamp((NEVER_BEYOND - distance) / (NEVER_BEYOND - SURE_WITHIN), 0.0, 1.0)
        quality = RECOGNISED if luck < detail else SEEN
    elif distance <= FELT_WITHIN:
        quality = FELT
    else:
        return UNSEEN, 0.0, 0.0
    x, y = polar(reported_distance(distance), facing + np.rint(angle))
    return quality, x, y


@inner
def reported_velocity(dx: float, dy: float, vx: float, vy: float) -> tuple[float, float]:
    """A relative velocity, from its rounded rates: 0.02 of the distance along the line of sight, 0.1 degree across."""
    distance = length(dx, dy) + 1e-10
    ux, uy, seeming = dx / distance, dy / distance, reported_distance(distance)
    along = seeming * 0.02 * np.rint((vx * ux + vy * uy) / distance / 0.02)
    across = seeming * math.radians(0.1 * np.rint(math.degrees((vy * ux - vx * uy) / distance) / 0.1))
    return along * ux - across * uy, along * uy + across * ux
