"""The referee's part of the world's state, which follows the bodies, and what the referee is given each tick."""

from typing import NamedTuple

from nashwire_games.pursuit.view import Pairing
from nashwire_games.vectors import Matrix, Vector, part

# The verdict on the whole game. The captor is a seat, or -1; of several evaders, it is the last one's.
VERDICT = "captor", "capture_time", "closest_distance", "diverged"
CAPTOR, CAPTURE_TIME, CLOSEST_DISTANCE, DIVERGED = range(len(VERDICT))
VERDICT_SIZE = len(VERDICT)
# What only a chase counts. The distance is the least that any evader has had from the target.
TALLY = "collisions", "target_distance", "tick_cost"
COLLISIONS, TARGET_DISTANCE, TICK_COST = range(len(TALLY))
TALLY_SIZE = len(TALLY)


class Referee(NamedTuple):
    """The rules of capture and of the game's end."""

    pursuers: int
    evaders: int
    dimensions: int  # of a position
    velocities: int  # how many entries after the position are its velocity: `dimensions`, or 0
    capture_radius: float
    dt: float
    ticks: int  # of a run that does not end early


class RefereeState(NamedTuple):
    """Views of the record's columns, in their order. Outside a chase, all but the verdict are empty."""

    pairing: Pairing
    capture_times: Vector  # (evaders,)
    tally: Vector  # by the indices of `TALLY`
    verdict: Vector  # by the indices of `VERDICT`


class Motion(NamedTuple):
    """What all bodies did in one tick."""

    before: Matrix  # (agents, n)
    origins: Matrix  # where each came from in a straight line: as `before`, unless it is an outside device
    middle: Matrix  # at half time. The objective writes this, if it needs it
    after: Matrix
    controls: Matrix  # (agents, m): those that were applied
    presence: Vector  # (agents,): below 0 for an agent that is down


def referee_state_size(referee: Referee, *, is_chase: bool) -> int:
    """How many numbers follow the bodies."""
    return VERDICT_SIZE + (referee.pursuers + 2 * referee.evaders + TALLY_SIZE if is_chase else 0)


def referee_state(referee: Referee, numbers: Vector) -> RefereeState:
    """Name the parts of the numbers that follow the bodies."""
    is_chase, verdict = len(numbers) > VERDICT_SIZE, part(numbers, len(numbers) - VERDICT_SIZE, VERDICT_SIZE)
    pursuers, evaders, tallied = referee.pursuers * is_chase, referee.evaders * is_chase, TALLY_SIZE * is_chase
    pairing = Pairing(part(numbers, 0, pursuers), part(numbers, pursuers, evaders))
    capture_times, tally = part(numbers, pursuers + evaders, evaders), part(numbers, pursuers + 2 * evaders, tallied)
    return RefereeState(pairing, capture_times, tally, verdict)
