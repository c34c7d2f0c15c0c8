"""Counts collisions, on the straight line that each body follows between two ticks."""

from nashwire_games.pursuit.chase import Chase
from nashwire_games.pursuit.geometry import Approach, approach, approach_to_point, least_distance
from nashwire_games.pursuit.referee.state import Motion
from nashwire_games.pursuit.vehicles.fleet import can_collide
from nashwire_games.pursuit.view import Pairing, is_captured


def count_collisions(chase: Chase, pairing: Pairing, motion: Motion) -> int:
    """How many contacts begin in a tick: of a body with an obstacle, or of two teammates."""
    vehicles, before, after, count = chase.fleet.vehicles, motion.before, motion.after, 0
    for seat in range(len(after)):
        if is_captured(pairing, seat):
            continue
        for index in range(len(chase.arena.obstacles)):
            obstacle = chase.arena.obstacles[index]
            path = approach_to_point(obstacle.dimensions, before[seat], after[seat], obstacle.centre)
            count += _enters(path, obstacle.radius + vehicles[seat].radius)
        for other in range(seat if chase.safety.teammates_collide else 0):
            if can_collide(chase.fleet, seat, other) and not is_captured(pairing, other):
                path = approach(chase.arena.dimensions, before[seat], after[seat], before[other], after[other])
                count += _enters(path, vehicles[seat].radius + vehicles[other].radius)
    return count


def _enters(path: Approach, radius: float) -> bool:
    """Whether the distance is at least `radius` as the tick begins, and falls below it."""
    return least_distance(path, 1.0) < radius <= least_distance(path, 0.0)
