"""One body's tick: its limits, dynamics, noise and walls. The world, the agents and self-play all call this."""

from typing import NamedTuple

from nashwire_games.pursuit.chase import Chase
from nashwire_games.pursuit.draws import PROCESS_NOISE, SENSOR_NOISE
from nashwire_games.pursuit.geometry import clip_norm
from nashwire_games.pursuit.vehicles.fleet import clip_control, integrate, limit_speed, steps_in
from nashwire_games.pursuit.view import Pairing, is_captured
from nashwire_games.vectors import Integers, Matrices, Matrix, MatrixTable, Vector
from nashwire_schemas.rng import normal, normals


class LinearSteps(NamedTuple):
    """The exact step x <- Ad x + Bd u of the linear bodies, with u held. A run has a *phase* for each A."""

    first_ticks: Integers  # (phases,): the tick at which each phase begins
    Ad: Matrices  # (phases, n, n)
    G: Matrices  # (phases, n, n): the integral of exp(A t) over the step. A drift w adds G w
    Bd: MatrixTable  # (phases, different B, n, m)
    B_index: Integers  # (agents,): which of the different B is each agent's


class Physics(NamedTuple):
    """The true physics of all bodies, which no controller or learner sees."""

    linear: LinearSteps
    max_controls: Vector  # (agents,): the greatest length of a linear body's control, or 0 for no limit
    max_speeds: Vector  # (agents,): likewise of its velocity
    bounds: Vector  # the arena's half-width on each axis; empty if there are no walls
    dimensions: int  # of a position
    process_noise: float  # the standard deviation that one tick adds
    sensor_noise: float  # the standard deviation of a reading


class Plant(NamedTuple):
    """The physics of one body in one phase. The fields are as in `Physics`."""

    Ad: Matrix
    G: Matrix
    Bd: Matrix
    max_control: float
    max_speed: float
    bounds: Vector
    dimensions: int
    process_noise: float
    sensor_noise: float


class Moment(NamedTuple):
    """One agent's tick in one run. Its random numbers are a hash of these."""

    seed: int
    seat: int
    tick: int


def phase_at(first_ticks: Integers, tick: int) -> int:
    """The index of the last of these ascending ticks that has come, or 0."""
    phase = 0
    while phase + 1 < len(first_ticks) and first_ticks[phase + 1] <= tick:
        phase += 1
    return phase


def plant_of(physics: Physics, phase: int, seat: int) -> Plant:
    """One body's part of the physics."""
    Ad, Bd = physics.linear.Ad[phase], physics.linear.Bd[phase][physics.linear.B_index[seat]]
    return Plant(
        Ad=Ad,
        G=physics.linear.G[phase],
        Bd=Bd,
        max_control=physics.max_controls[seat],
        max_speed=physics.max_speeds[seat],
        bounds=physics.bounds,
        dimensions=physics.dimensions,
        process_noise=physics.process_noise,
        sensor_noise=physics.sensor_noise,
    )


def saturate(chase: Chase | None, max_control: float, seat: int, u: Vector) -> None:
    """Cut a control to the agent's limits. Outside a chase, its only limit is the length `max_control`."""
    if chase is None:
        clip_norm(u, 0, len(u), max_control)
    else:
        clip_control(chase.fleet, seat, u)


def step_body(
    chase: Chase | None,
    plant: Plant,
    pairing: Pairing,
    moment: Moment,
    x: Vector,
    u: Vector,
    drift: Vector,
    after: Vector,
) -> None:
    """Write the state `after` a tick that begins in x. The control u becomes the one that was applied.

    `drift` is added to the state's rate, and may be empty. A captured evader stays as it is. A vehicle's state with no
    finite value is left for the referee to find: no wall or top speed makes it a plausible one.
    """
    if is_captured(pairing, moment.seat):
        for i in range(len(u)):
            u[i] = 0.0
        for i in range(len(x)):
            after[i] = x[i]
        return
    saturate(chase, plant.max_control, moment.seat, u)
    if chase is not None:  # noqa: SIM102 - see `chase`
        if not chase.fleet.vehicles[moment.seat].is_linear:
            if integrate(chase.fleet, moment.seat, x, u, drift, chase.dt, steps_in(chase.dt), after):
                _add_noise(plant, moment, chase.fleet.vehicles[moment.seat].states, after)
                confine_vehicle(chase, moment.seat, after)
            return
    step_linear(plant.Ad, plant.Bd, x, u, after)
    for j in range(len(drift)):
        for i in range(len(x) if drift[j] != 0.0 else 0):
            after[i] += plant.G[i][j] * drift[j]
    _add_noise(plant, moment, _linear_states(chase, moment.seat, x), after)
    confine_linear(plant.bounds, plant.dimensions, plant.max_speed, after)


def step_linear(Ad: Matrix, Bd: Matrix, x: Vector, u: Vector, after: Vector) -> None:
    """Write Ad x + Bd u."""
    states, inputs = range(len(x)), range(len(u))
    for i in states:
        A_row, B_row, free, forced = Ad[i], Bd[i], 0.0, 0.0
        for j in states:
            free += x[j] * A_row[j]
        for j in inputs:
            forced += u[j] * B_row[j]
        after[i] = free + forced


def confine_linear(bounds: Vector, dimensions: int, max_speed: float, x: Vector) -> None:
    """Cut a linear body's state to its top speed, unless that is 0, and to the walls."""
    clip_norm(x, dimensions, 2 * dimensions, max_speed)
    _stop_at_walls(bounds, dimensions, x)


def confine_vehicle(chase: Chase, seat: int, x: Vector) -> None:
    """Cut a vehicle's state to its top speed and to the walls."""
    vehicle = chase.fleet.vehicles[seat]
    limit_speed(vehicle, x)
    _stop_at_walls(chase.arena.bounds, vehicle.speed_start if vehicle.has_velocity else -1, x)


def sense(sensor_noise: float, moment: Moment, x: Vector, reading: Vector) -> None:
    """Write what an agent's sensor makes of its own state x."""
    for i in range(len(x)):
        reading[i] = x[i]
    for first in range(0, len(x) if sensor_noise > 0.0 else 0, 4):
        noise = normals(moment.seed, SENSOR_NOISE, moment.seat, moment.tick, first)
        for i in range(min(4, len(x) - first)):
            reading[first + i] += sensor_noise * noise[i]


def _linear_states(chase: Chase | None, seat: int, x: Vector) -> int:
    """The length of a linear body's state, without the zeros that pad it to a vehicle's."""
    if chase is None:
        return len(x)
    return chase.fleet.vehicles[seat].states


def _add_noise(plant: Plant, moment: Moment, states: int, x: Vector) -> None:
    """Add a tick's process noise to the entries after the position, or to the position if there are no others."""
    if plant.process_noise > 0.0:
        for i in range(plant.dimensions if plant.dimensions < states else 0, states):
            x[i] += plant.process_noise * normal(moment.seed, PROCESS_NOISE, moment.seat, moment.tick, i)


def _stop_at_walls(bounds: Vector, velocity_start: int, x: Vector) -> None:
    """Put a body that is beyond a wall on it, and stop its velocity into it. A `velocity_start` of -1 means none."""
    for i in range(len(bounds)):
        if not -bounds[i] <= x[i] <= bounds[i]:
            x[i] = bounds[i] if x[i] > 0.0 else -bounds[i]
            if velocity_start >= 0 and x[velocity_start + i] * x[i] > 0.0:
                x[velocity_start + i] = 0.0
