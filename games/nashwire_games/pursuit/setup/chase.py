"""A scenario's arena, objective and safety filter, checked, as a `Chase`."""

from nashwire_games.pursuit.chase import (
    OWN_COST,
    QUADRATIC,
    TARGET,
    TIME,
    Arena,
    Ball,
    Chase,
    Guidance,
    Objective,
    SafetyFilter,
)
from nashwire_games.pursuit.vehicles.fleet import LONGEST_STEP, Fleet, steps_in
from nashwire_schemas.errors import InputError
from nashwire_schemas.pursuit import PursuitScenario

_OBJECTIVES = {"quadratic": QUADRATIC, "time": TIME, "target": TARGET, "own": OWN_COST}
_MOST_STEPS = 1000  # of the integrator in a tick


def build_chase(scenario: PursuitScenario, fleet: Fleet, kinds: list[int]) -> Chase:
    """The chase, on lists. `kinds` has each agent's kind among those of its side."""
    dimensions, target = scenario.dynamics.position or 0, scenario.target or []
    if target and len(target) != dimensions:
        raise InputError(f"target has {len(target)} entries, but a position has {dimensions}. Give it {dimensions}")
    if not scenario.is_all_linear and steps_in(scenario.dt) > _MOST_STEPS:
        raise InputError(f"dt: a vehicle's tick is at most {_MOST_STEPS * LONGEST_STEP:g} s. Shorten it")
    sides = fleet.vehicles[: fleet.pursuers], fleet.vehicles[fleet.pursuers :]
    teammates_collide = any(len(side) > 1 and any(vehicle.radius for vehicle in side) for side in sides)
    is_on = scenario.safety.filter and (teammates_collide or bool(scenario.obstacles))
    cooperate = scenario.learner.communication and scenario.objective_name in ("quadratic", "own")
    return Chase(
        fleet,
        Arena(dimensions, list(map(float, scenario.bounds or ())), _obstacles(scenario, dimensions)),
        Objective(_OBJECTIVES[scenario.objective_name], list(map(float, target)), float(scenario.capture_radius)),
        SafetyFilter(is_on, teammates_collide, float(scenario.safety_rate), float(scenario.safety.margin)),
        Guidance(not scenario.is_one_linear_game, scenario.is_all_linear, cooperate, kinds),
        float(scenario.dt),
    )


def _obstacles(scenario: PursuitScenario, dimensions: int) -> list[Ball]:
    balls = []
    for number, obstacle in enumerate(scenario.obstacles, 1):
        if (size := len(obstacle.centre)) > dimensions:
            raise InputError(f"obstacles.{number}.centre has {size} entries, but a position has {dimensions}")
        x, y, z = map(float, [*obstacle.centre, 0.0][:3])
        balls.append(Ball((x, y, z), float(obstacle.radius), size))
    return balls
