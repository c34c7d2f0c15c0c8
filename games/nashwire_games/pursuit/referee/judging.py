"""Keeps the referee's state: at the start, after each tick, and at the end."""

import math

from nashwire_games.interface import NOT_FINITE
from nashwire_games.pursuit.chase import OWN_COST, QUADRATIC, TARGET, TIME, Chase
from nashwire_games.pursuit.geometry import distance
from nashwire_games.pursuit.motion import phase_at
from nashwire_games.pursuit.referee.capture import Finding, check_capture
from nashwire_games.pursuit.referee.collisions import count_collisions
from nashwire_games.pursuit.referee.objectives import Costs, evaders_diverged, forfeit, running_cost, target_distance
from nashwire_games.pursuit.referee.state import (
    CAPTOR,
    CAPTURE_TIME,
    CLOSEST_DISTANCE,
    COLLISIONS,
    DIVERGED,
    TARGET_DISTANCE,
    TICK_COST,
    Motion,
    Referee,
    RefereeState,
)
from nashwire_games.vectors import Matrix, zeros

OUTCOMES = None, "captured", "diverged", "escaped", "reached"
_GOING_ON, _CAPTURED, _BLOWN_UP, _ESCAPED, _REACHED = range(len(OUTCOMES))


def begin(chase: Chase | None, referee: Referee, starts: Matrix, state: RefereeState) -> None:
    """Write the referee's first state."""
    closest = math.inf
    for evader in range(referee.pursuers, len(starts)):
        for seat in range(referee.pursuers):
            closest = min(closest, distance(referee.dimensions, starts[seat], starts[evader]))
    verdict = state.verdict
    verdict[CAPTOR], verdict[CAPTURE_TIME], verdict[CLOSEST_DISTANCE], verdict[DIVERGED] = -1.0, 0.0, closest, 0.0
    if chase is not None:
        nearest = math.inf if chase.objective.kind == TARGET else 0.0
        for seat in range(referee.pursuers):
            state.pairing.assignment[seat] = -1.0
        for number in range(referee.evaders):
            state.pairing.captors[number], state.capture_times[number] = -1.0, 0.0
            if chase.objective.kind == TARGET:
                start = starts[referee.pursuers + number]
                nearest = min(nearest, target_distance(chase, start, start, 1.0))
        state.tally[COLLISIONS], state.tally[TARGET_DISTANCE], state.tally[TICK_COST] = 0.0, nearest, 0.0


def judge_tick(
    chase: Chase | None, referee: Referee, costs: Costs, motion: Motion, scale: float, tick: int, state: RefereeState
) -> None:
    """Bring the referee's state up to date with a tick, in a game of the length `scale`."""
    if chase is not None:
        _judge_chase(chase, referee, costs, motion, scale, tick, state)
        return
    found, verdict = check_capture(referee, motion, referee.pursuers, scale, tick), state.verdict
    if found.diverged:
        verdict[DIVERGED] = 1.0
    else:
        verdict[CAPTOR], verdict[CAPTURE_TIME] = float(found.captor), found.capture_time
        verdict[CLOSEST_DISTANCE] = min(verdict[CLOSEST_DISTANCE], found.closest_distance)


def _judge_chase(
    chase: Chase, referee: Referee, costs: Costs, motion: Motion, scale: float, tick: int, state: RefereeState
) -> None:
    """Judge each evader at large, and keep the tally. A cost with no finite value is the pursuers' divergence."""
    captors, times, tally, verdict = state.pairing.captors, state.capture_times, state.tally, state.verdict
    kind, at_large, nearest = chase.objective.kind, 0, tally[TARGET_DISTANCE]
    collisions, cost = count_collisions(chase, state.pairing, motion), 0.0
    if chase.guidance.by_duels and kind in (QUADRATIC, OWN_COST):
        phase, played = phase_at(costs.weights.half_steps.first_ticks, tick), zeros(referee.evaders)
        for number in range(referee.evaders if kind == OWN_COST else 0):
            played[number] = _played(
                check_capture(referee, motion, referee.pursuers + number, scale, tick), referee, tick
            )
        cost = running_cost(chase, costs, phase, state.pairing, motion, played)
    for number in range(referee.evaders):
        if captors[number] >= 0.0:
            continue
        evader = referee.pursuers + number
        found = check_capture(referee, motion, evader, scale, tick)
        if found.diverged or (kind == OWN_COST and not abs(cost) < NOT_FINITE):
            seconds_left, verdict[DIVERGED] = (referee.ticks - tick) * referee.dt, 1.0
            by_evaders = found.diverged and evaders_diverged(chase, motion)
            tally[TICK_COST] = forfeit(chase, costs.weights, by_evaders, seconds_left, tally[TARGET_DISTANCE], scale)
            return
        verdict[CLOSEST_DISTANCE] = min(verdict[CLOSEST_DISTANCE], found.closest_distance)
        if found.captor >= 0:
            captors[number], times[number] = float(found.captor), found.capture_time
        else:
            at_large += 1
        if kind == TARGET:
            before, after = motion.before[evader], motion.after[evader]
            nearest = min(nearest, target_distance(chase, before, after, _played(found, referee, tick)))
    reached = kind == TARGET and nearest <= referee.capture_radius
    for number in range(referee.evaders if at_large == 0 and not reached else 0):
        if times[number] >= verdict[CAPTURE_TIME]:
            verdict[CAPTOR], verdict[CAPTURE_TIME] = captors[number], times[number]
    if kind == TIME:
        cost = referee.dt if at_large else verdict[CAPTURE_TIME] - tick * referee.dt
    elif kind == TARGET:
        cost, tally[TARGET_DISTANCE] = tally[TARGET_DISTANCE] - nearest, nearest
    tally[TICK_COST] = cost
    tally[COLLISIONS] += collisions


def _played(found: Finding, referee: Referee, tick: int) -> float:
    """The fraction of the tick for which an evader was at large."""
    return found.capture_time / referee.dt - tick if found.captor >= 0 else 1.0


def outcome(chase: Chase | None, referee: Referee, state: RefereeState, tick: int) -> int:
    """The place in `OUTCOMES` of how the game stands once `tick` ticks are played."""
    if chase is not None:  # noqa: SIM102 - see `chase`
        if chase.objective.kind == TARGET and state.tally[TARGET_DISTANCE] <= referee.capture_radius:
            return _REACHED
    if state.verdict[CAPTOR] >= 0.0:
        return _CAPTURED
    return _BLOWN_UP if state.verdict[DIVERGED] > 0.0 else _ESCAPED if tick >= referee.ticks else _GOING_ON
