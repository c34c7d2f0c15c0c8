"""A user's own vehicle, x' = f(x, u). Its equations are a list of operations, and it tracks a velocity by search."""

from nashwire_games.pursuit.formulas.reading import Equations, read_model
from nashwire_games.pursuit.vehicles.vehicle import SEARCH, UNLIMITED, Blueprint, Vehicle, entry_names, input_limits
from nashwire_schemas.errors import InputError
from nashwire_schemas.formula import Formula
from nashwire_schemas.pursuit import Body

DIMENSIONS = 2, 3
_MOST_INPUTS = 4  # the search tries 3^m controls


def equations(key: str, body: Body, formula: Formula) -> Equations:
    """The operations of f(x, u), which has an input for each entry of `max_control`."""
    if not body.max_control or len(body.max_control) > _MOST_INPUTS:
        raise InputError(
            f"{key}.max_control: give the limit of each input of f(x, u), of which it may have {_MOST_INPUTS}"
        )
    return read_model(key, formula, len(body.max_control))


def build(key: str, body: Body, formula: Formula, dimensions: int) -> Blueprint:
    """The vehicle of a user's formula. The safety filter assumes that it stops from its top speed in a second."""
    found = equations(key, body, formula)
    if (states := len(found.names)) < dimensions:
        raise InputError(
            f"{key}: f(x, u) gives {states} rates, but a state begins with a position of {dimensions} entries"
        )
    limits, plain = input_limits(key, body, [UNLIMITED] * len(body.max_control or ())), entry_names(dimensions, states)
    entries = [
        name if i >= dimensions and name and name not in plain else plain[i] for i, name in enumerate(found.names)
    ]
    vehicle = Vehicle(states, len(limits), tracking=SEARCH, is_control_affine=False, braking=body.max_speed or 0.0)
    return Blueprint(vehicle, entries, limits, found.operations)
