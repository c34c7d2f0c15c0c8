"""Lists the built-in vehicles, and passes each call on to a vehicle's own module."""

from types import ModuleType

from nashwire_games.pursuit.vehicles import bicycle, dubins, quadrotor, simple, unicycle
from nashwire_games.pursuit.vehicles.vehicle import PROGRAMMED, Setpoint, Vehicle
from nashwire_games.vectors import Vector

MODELS: tuple[ModuleType, ...] = simple, unicycle, dubins, quadrotor, bicycle
NAMES = [module.__name__.rpartition(".")[2] for module in MODELS]  # as a scenario's `model` gives them


def derivative(vehicle: Vehicle, x: Vector, u: Vector, rates: Vector) -> None:
    """Write f(x, u) of a vehicle that is not programmed."""
    MODELS[vehicle.model].derivative(vehicle, x, u, rates)


def track(vehicle: Vehicle, x: Vector, setpoint: Setpoint, u: Vector) -> None:
    """Write the control of a vehicle that tracks by its own law."""
    MODELS[vehicle.model].track(vehicle, x, setpoint, u)


def add_pending_speed(vehicle: Vehicle, x: Vector, velocity: Vector) -> None:
    """Add to a velocity what the vehicle will still gain once it is told to stop. Most gain nothing."""
    if vehicle.model != PROGRAMMED and hasattr(MODELS[vehicle.model], "add_pending_speed"):
        MODELS[vehicle.model].add_pending_speed(vehicle, x, velocity)
