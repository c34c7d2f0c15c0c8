"""A linear system, x' = A x + B u.

It moves by the exact step of `motion.step_linear`, with an A that is hidden from the agents. The equations that they
steer by are what anyone may know: B, and that a velocity is the rate of a position.
"""

import numpy as np

from nashwire_games.pursuit.formulas.reading import linear_rates
from nashwire_games.pursuit.lq.model import input_matrix, linear_motion
from nashwire_games.pursuit.vehicles.vehicle import (
    LINEARIZATION,
    UNLIMITED,
    Blueprint,
    Vehicle,
    entry_names,
    input_limits,
)
from nashwire_schemas.errors import InputError
from nashwire_schemas.pursuit import Body, PursuitScenario


def build(key: str, body: Body, scenario: PursuitScenario, *, among_vehicles: bool, cluttered: bool) -> Blueprint:
    """The linear body that a table describes. It gets equations to steer by only `among_vehicles` or if `cluttered`."""
    (A, dimensions, moving), B = linear_motion(scenario), input_matrix(key, body, scenario)
    (states, inputs), max_norm = B.shape, body.max_acceleration or 0.0
    limits, entries = (
        input_limits(key, body, [UNLIMITED] * inputs),
        entry_names(dimensions, states, has_velocity=moving > 0),
    )
    vehicle = Vehicle(states, inputs, tracking=LINEARIZATION, max_norm=max_norm, has_velocity=True, is_linear=True)
    if (scenario.bounds or body.max_speed) and 2 * dimensions > len(A):
        raise InputError("bounds and max_speed need a state with a velocity after its position. Remove them")
    if among_vehicles and not body.max_speed:
        raise InputError(f"{key}.max_speed is missing. Among vehicles, every agent needs one")
    if not among_vehicles and not cluttered:
        return Blueprint(vehicle, entries, limits, B=B)
    if dimensions > 3:
        raise InputError("dynamics.position: obstacles, radii and vehicles need a position of at most 3 entries")
    gains = np.linalg.svd(B[moving : moving + dimensions], compute_uv=False)
    if (len(gains) < dimensions or gains[-1] <= 1e-12 * gains[0]) and (scenario.safety.filter or among_vehicles):
        raise InputError(
            f"{key}: to steer and to keep it safe, its B must act on every axis of its position or of its velocity. "
            "Give it a `model` of your own"
        )
    weakest = min(max_norm or UNLIMITED, *(min(-low, high) for low, high in limits))
    braking = float(gains[-1] * weakest) if moving and weakest < UNLIMITED else 0.0
    return Blueprint(vehicle._replace(braking=braking), entries, limits, linear_rates(B.tolist(), moving), B)
