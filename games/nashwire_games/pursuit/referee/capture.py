"""Judges captures and divergence, from each pursuer's closest approach on a straight line between two ticks."""

import math
from typing import NamedTuple

from nashwire_games.interface import NOT_FINITE
from nashwire_games.pursuit.geometry import approach, entry_fraction, least_distance, squared_distance
from nashwire_games.pursuit.referee.state import Motion, Referee
from nashwire_games.vectors import Matrix

_FLOAT_STEPS = 2.0**52  # a float that is this many times a length cannot resolve that length


class Finding(NamedTuple):
    """What happened to one evader in one tick."""

    diverged: bool  # if so, the rest has no meaning
    captor: int  # a seat, or -1
    capture_time: float
    closest_distance: float  # of any pursuer that is not down; infinite if all are


def length_scale(referee: Referee, starts: Matrix) -> float:
    """The size of the game, by which divergence is judged. It is infinite if the game has none.

    It is the greatest of the pursuers' distances from the evaders, 100 ticks of their relative speeds, and 100 capture
    radii.
    """
    dimensions, largest = referee.dimensions, 0.0
    for evader in range(referee.pursuers, len(starts)):
        square = 1e4 * referee.capture_radius * referee.capture_radius
        for seat in range(referee.pursuers):
            travel = 0.0
            for i in range(dimensions, dimensions + referee.velocities):
                step = 100.0 * referee.dt * (starts[seat][i] - starts[evader][i])
                travel += step * step
            square = max(square, squared_distance(dimensions, starts[seat], starts[evader]), travel)
        largest = max(largest, math.sqrt(square) if square > 0.0 else math.inf)
    return largest


def check_capture(referee: Referee, motion: Motion, evader: int, scale: float, tick: int) -> Finding:
    """Judge one evader's tick, in a game of this `length_scale`. A pursuer that is down cannot capture.

    Divergence is judged first. It is: floats coarser than the capture radius; a pursuer a million scales away; or one
    that jumps farther in a tick than both the scale and its closest approach, so that its path is unknown.
    """
    dimensions, radius, origins, after = referee.dimensions, referee.capture_radius, motion.origins, motion.after
    farthest = min(max(radius, 1e-7 * scale) * _FLOAT_STEPS, NOT_FINITE)
    closest, captor, time = math.inf, -1, 0.0
    for seat in range(len(after)):
        body = after[seat]
        for i in range(len(body)):
            if not abs(body[i]) < (farthest if i < dimensions else NOT_FINITE):
                return Finding(True, captor, time, closest)
    for seat in range(referee.pursuers):
        path = approach(dimensions, origins[seat], after[seat], origins[evader], after[evader])
        distance = least_distance(path, 1.0)
        if distance > 1e6 * scale or (path.a > scale * scale and path.a > distance * distance):
            return Finding(True, captor, time, closest)
        if motion.presence[seat] < 0.0:
            continue
        closest = min(closest, distance)
        if distance < radius:
            entry = (tick + entry_fraction(path, radius)) * referee.dt
            if captor < 0 or entry < time:
                captor, time = seat, entry
    return Finding(False, captor, time, closest)
