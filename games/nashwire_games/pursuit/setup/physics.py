"""A scenario's true dynamics, limits and noise, as `Physics`."""

import math

import numpy as np

from nashwire_games.pursuit.lq.model import state_matrices
from nashwire_games.pursuit.lq.parameters import discretize_zoh
from nashwire_games.pursuit.motion import LinearSteps, Physics
from nashwire_games.pursuit.setup.arrays import by_seat, padded
from nashwire_games.pursuit.vehicles.vehicle import Blueprint
from nashwire_schemas.errors import InputError
from nashwire_schemas.pursuit import PursuitScenario


def build_physics(scenario: PursuitScenario, blueprints: list[Blueprint]) -> Physics:
    """The physics, on arrays, from the blueprint of each table."""
    tables, bounds, dimensions = scenario.entries().values(), scenario.bounds or [], scenario.dynamics.position or 0
    if len(bounds) not in (0, dimensions):
        raise InputError(f"bounds has {len(bounds)} entries. Give {dimensions}: the arena's half-width on each axis")
    return Physics(
        linear=linear_steps(scenario, blueprints, scenario.dt),
        max_controls=np.array(by_seat(scenario, [table.max_acceleration or 0 for table in tables]), float),
        max_speeds=np.array(by_seat(scenario, [table.max_speed or 0 for table in tables]), float),
        bounds=np.array(bounds, float),
        dimensions=dimensions,
        process_noise=scenario.noise.process * math.sqrt(scenario.dt),
        sensor_noise=scenario.noise.sensor,
    )


def linear_steps(scenario: PursuitScenario, blueprints: list[Blueprint], seconds: float) -> LinearSteps:
    """The exact step of the linear bodies over this time, on arrays. It is padded to the longest state and control."""
    n, m = max(one.vehicle.states for one in blueprints), max(one.vehicle.inputs for one in blueprints)
    by_tick = state_matrices(scenario) if scenario.dynamics.A else {0: np.zeros((0, 0))}
    different = {id(blueprint.B): blueprint.B for blueprint in blueprints}
    index_of = {key: index for index, key in enumerate(different)}
    Bs = np.array([np.zeros((n, m)) if B is None else padded(B, n, m) for B in different.values()])
    steps = [discretize_zoh(padded(A, n, n), seconds) for A in by_tick.values()]
    return LinearSteps(
        first_ticks=np.array(list(by_tick)),
        Ad=np.array([Ad for Ad, _ in steps]),
        G=np.array([integral for _, integral in steps]),
        Bd=np.array([integral @ Bs for _, integral in steps]),
        B_index=np.array(by_seat(scenario, [index_of[id(blueprint.B)] for blueprint in blueprints])),
    )
