"""Where a scenario's agents start: the keys as a `Placing`, and the checks of the starts."""

import math
from typing import cast

import numpy as np

from nashwire_games.interface import Floats
from nashwire_games.pursuit.chase import Chase
from nashwire_games.pursuit.referee.starts import Placing, unit_draw
from nashwire_games.pursuit.setup.arrays import by_seat
from nashwire_games.pursuit.vehicles.vehicle import Blueprint, Vehicle
from nashwire_schemas.errors import InputError
from nashwire_schemas.pursuit import PursuitScenario


def read_placing(scenario: PursuitScenario, blueprints: list[Blueprint]) -> Placing:
    """The placing, on lists, from the blueprint of each table."""
    longest, given, spread = max(blueprint.vehicle.states for blueprint in blueprints), [], []
    for (key, table), blueprint in zip(scenario.entries().items(), blueprints, strict=True):
        n, state = blueprint.vehicle.states, table.state
        if state is not None and len(state) != n:
            reason = f"A is {n} x {n}" if blueprint.vehicle.is_linear else f"that of its model has {n}"
            raise InputError(f"{key}.state has {len(state)} entries, but {reason}. Give it {n}")
        if state is not None and table.count > 1:
            side = key.partition(".")[0]
            raise InputError(f"{key}.state would start {table.count} {side} on one spot. Remove it, to scatter them")
        given.append(_filled(state or [], longest))
        spread.append(_filled([] if state else _spread(scenario, blueprint.vehicle), longest))
    return Placing(by_seat(scenario, given), by_seat(scenario, spread))


def _spread(scenario: PursuitScenario, vehicle: Vehicle) -> list[float]:
    """A linear body starts with any velocity. A vehicle starts at rest, with any heading."""
    position = [scenario.scatter.position] * (scenario.dynamics.position or 0)
    if vehicle.is_linear:
        return position + [scenario.scatter.velocity] * (vehicle.states - len(position))
    return position + [math.pi] * vehicle.has_heading


def _filled(entries: list[float], length: int) -> list[float]:
    return [*map(float, entries), *[0.0] * (length - len(entries))]


def first_attempts(placing: Placing, seed: int) -> list[list[float]]:
    """Every body's start before any is drawn again. NumPy draws them all at once."""
    starts, spread = np.array(placing.given), np.array(placing.spread)
    if (scattered := spread.any(axis=1)).any():
        seats, entries = cast(tuple[int, int], np.indices(spread.shape))
        starts[scattered] = (unit_draw(seed, seats, 0, entries) * spread)[scattered]
    return cast(list[list[float]], starts.tolist())


def check_starts(scenario: PursuitScenario, chase: Chase | None, agents: tuple[str, ...], starts: Floats) -> None:
    """Raise `InputError` if an agent starts outside the walls, inside an obstacle, or in contact with a teammate."""
    points = starts[:, : scenario.dynamics.position]
    if scenario.bounds and (outside := (np.abs(points) > scenario.bounds).any(axis=1)).any():
        raise InputError(
            f"bounds: {agents[outside.argmax()]} starts outside them. Widen them, or change its state or "
            "scatter.position"
        )
    if chase is None:
        return
    radii = np.array([vehicle.radius for vehicle in chase.fleet.vehicles])
    for number, obstacle in enumerate(scenario.obstacles, 1):
        distances = np.linalg.norm(points[:, : len(obstacle.centre)] - obstacle.centre, axis=1)
        for seat in np.flatnonzero(distances < obstacle.radius + radii)[:1]:
            raise InputError(f"obstacles.{number}: {agents[seat]} starts inside it. Move one of them")
    if chase.safety.teammates_collide:
        touching = np.linalg.norm(points[:, None] - points, axis=2) < radii[:, None] + radii
        pursuing = np.arange(len(agents)) < chase.fleet.pursuers
        for seat, other in np.argwhere(np.tril(touching & np.equal.outer(pursuing, pursuing), -1))[:1]:
            raise InputError(f"radius: {agents[seat]} starts in contact with {agents[other]}. Move it")
