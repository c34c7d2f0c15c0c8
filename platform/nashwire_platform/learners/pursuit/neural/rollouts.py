"""Self-play of many trios under the critic, compiled, and the returns to which the critic is then fitted."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nashwire_games.compiling import compiler
from nashwire_games.interface import Floats, Ints
from nashwire_games.pursuit.chase import TARGET, Chase
from nashwire_games.pursuit.compiled import SOURCES
from nashwire_games.pursuit.control.compensation import Actuation
from nashwire_games.pursuit.control.critic import Gradients, desired_velocity, trio_value
from nashwire_games.pursuit.control.features import Scene, Trio, write_features
from nashwire_games.pursuit.control.safety import Constraints, filter_control, new_constraints
from nashwire_games.pursuit.control.situation import ABSENT, Situation, new_situation
from nashwire_games.pursuit.control.tracking import detour, track
from nashwire_games.pursuit.critic_network import FEATURES, length_scale
from nashwire_games.pursuit.geometry import approach, distance, entry_fraction, least_distance
from nashwire_games.pursuit.motion import confine_vehicle
from nashwire_games.pursuit.referee.objectives import target_distance
from nashwire_games.pursuit.setup.arrays import as_arrays
from nashwire_games.pursuit.vehicles.fleet import clip_control, integrate
from nashwire_games.pursuit.vehicles.vehicle import Setpoint
from nashwire_games.vectors import Vector, zeros

TRACE = 0.9  # the lambda of TD(lambda)
_STRIDE = 0.25  # in a step, the nearer pursuer and the evader together cover this share of their distance
_LONGEST_HOLD, _MOST_HOLDS = 0.1, 16  # seconds for which a control is held, and how many holds may make a step
_compiled = compiler(Path(__file__), *SOURCES, _nrt=False, no_cfunc_wrapper=True)


class _Field(NamedTuple):
    """Where one trio after another plays."""

    chase: Chase
    situation: Situation  # its `states` are the true ones
    constraints: Constraints
    horizon: float  # time is discounted by exp(-t / horizon)


class _Transition(NamedTuple):
    """What one step of a trio gave."""

    gain: float  # the evader's, in metres
    discount: float  # 0 if the game has ended


def self_play(
    chase: Chase, weights: Floats, horizon: float, trios: Ints, states: Floats, steps: int
) -> tuple[Floats, Floats]:
    """Play each trio for some steps from its `states` (trios, 3, n), and leave there where it got to.

    Gives each step's features, (trios, steps, 2, FEATURES), and its lambda-return of W, (trios, steps), which is NaN
    once the game has ended.
    """
    situation = new_situation(len(chase.fleet.vehicles), states.shape[2])
    field = _Field(as_arrays(chase), as_arrays(situation), as_arrays(new_constraints(chase)), horizon)
    z, returns = np.zeros((len(trios), steps, 2, FEATURES)), np.zeros((len(trios), steps))
    _roll_out(field, weights, trios, states, z, returns)
    return z, returns


@_compiled
def _roll_out(field: _Field, weights: Floats, trios: Ints, states: Floats, z: Floats, returns: Floats) -> None:
    chase, bodies, unseen, steps = field.chase, field.situation.states, field.situation.unseen, returns.shape[1]
    values, gains, discounts, radius = zeros(steps + 1), zeros(steps), zeros(steps), chase.objective.capture_radius
    facing, gradients = zeros(6), (zeros(FEATURES), zeros(FEATURES))
    for index in range(len(trios)):
        trio = Trio(trios[index, 0], trios[index, 1], trios[index, 2])
        scene, played = Scene(trio, bodies, facing, length_scale(weights)), 0
        for seat in range(len(unseen)):
            unseen[seat] = ABSENT
        for member in (1, 0, 2):  # a lone pursuer starts as the first
            unseen[trio[member]] = 0.0
            for i in range(states.shape[2]):
                bodies[trio[member]][i] = states[index, member, i]
        while True:
            values[played] = trio_value(weights, chase, scene, gradients) - radius
            if played == steps:
                break
            for member in range(2):
                write_features(chase, scene, member, z[index, played, member])
            transition = _step(field, scene, gradients)
            gains[played], discounts[played], played = transition.gain, transition.discount, played + 1
            if transition.discount == 0.0:
                values[played] = 0.0
                break
        later = values[played]
        for step in range(steps - 1, -1, -1):
            if step < played:
                later = gains[step] + discounts[step] * (TRACE * later + (1.0 - TRACE) * values[step + 1])
            returns[index, step] = later + radius if step < played else math.nan
        for member in range(3):
            for i in range(states.shape[2]):
                states[index, member, i] = bodies[trio[member]][i]


@_compiled
def _step(field: _Field, scene: Scene, gradients: Gradients) -> _Transition:
    """After `trio_value`, move the trio for a time that is the shorter the nearer they are."""
    chase, trio, evader = field.chase, scene.trio, scene.states[scene.trio.evader]
    vehicles, radius, guarding = chase.fleet.vehicles, chase.objective.capture_radius, chase.objective.kind == TARGET
    speed, seconds, gap = vehicles[trio.evader].max_speed, _MOST_HOLDS * _LONGEST_HOLD, math.inf
    for member in range(2):
        apart = distance(chase.arena.dimensions, scene.states[trio[member]], evader)
        seconds = min(seconds, _STRIDE * apart / (vehicles[trio[member]].max_speed + speed))
        gap = min(gap, apart - radius)
    seconds, goal = max(seconds, chase.dt), target_distance(chase, evader, evader, 0.0) if guarding else math.inf
    if gap <= 0.0:
        return _Transition(0.0, 0.0)
    if goal <= max(speed * seconds, radius):  # its lead at the target counts too, so that the value has a slope
        return _Transition(goal + 0.5 * gap, 0.0)
    velocities, reaches = (zeros(3), zeros(3), zeros(3)), zeros(3)
    for member in range(3):
        reaches[member] = desired_velocity(chase, scene, gradients, trio[member], velocities[member])
    holds, elapsed, share = math.ceil(seconds / max(_LONGEST_HOLD, chase.dt) - 1e-9), 0.0, math.inf
    for _ in range(holds):
        share = _hold(field, trio, velocities, reaches, seconds / holds)
        elapsed += min(share, 1.0) * seconds / holds
        if share <= 1.0:
            break
    if guarding:
        return _Transition(goal - target_distance(chase, evader, evader, 0.0), 0.0 if share <= 1.0 else 1.0)
    discount = math.exp(-elapsed / field.horizon)
    return _Transition(speed * field.horizon * (1.0 - discount), 0.0 if share <= 1.0 else discount)


@_compiled
def _hold(
    field: _Field, trio: Trio, velocities: tuple[Vector, Vector, Vector], reaches: Vector, seconds: float
) -> float:
    """Let each member track its velocity. Gives the share of the time after which there was a capture, or infinity."""
    chase, bodies, dimensions = field.chase, field.situation.states, field.chase.arena.dimensions
    before, velocity, u = (zeros(3), zeros(3), zeros(3)), zeros(3), zeros(len(chase.fleet.low[0]))
    for member in range(3):
        for i in range(dimensions):
            before[member][i] = bodies[trio[member]][i]
    for member in range(3):
        seat, x = trio[member], bodies[trio[member]]
        if member == 1 and seat == trio.first:
            continue
        for i in range(len(u)):
            u[i] = 0.0
        for i in range(dimensions):
            velocity[i] = velocities[member][i]
        detour(chase, seat, x, reaches[member], velocity)
        track(chase, seat, x, Setpoint(velocity, math.inf, chase.dt), u)
        if chase.safety.is_on:
            filter_control(chase, field.situation, field.constraints, seat, x, Actuation(1.0, zeros(0)), 0.0, u)
        clip_control(chase.fleet, seat, u)
        integrate(chase.fleet, seat, x, u, zeros(0), seconds, 1, x)
        confine_vehicle(chase, seat, x)
    share = math.inf
    for member in range(2):
        path = approach(dimensions, before[member], bodies[trio[member]], before[2], bodies[trio.evader])
        if least_distance(path, 1.0) < chase.objective.capture_radius:
            share = min(share, entry_fraction(path, chase.objective.capture_radius))
    return share
