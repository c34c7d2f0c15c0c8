"""A scenario's vehicles, checked."""

from nashwire_games.pursuit.formulas.reading import check_amount, third_entry_is_a_timer
from nashwire_games.pursuit.setup.arrays import by_seat
from nashwire_games.pursuit.vehicles import custom, linear
from nashwire_games.pursuit.vehicles.dispatch import MODELS, NAMES
from nashwire_games.pursuit.vehicles.fleet import Fleet
from nashwire_games.pursuit.vehicles.vehicle import Blueprint, top_speed
from nashwire_schemas.errors import InputError
from nashwire_schemas.formula import Formula
from nashwire_schemas.pursuit import MAX_EVADERS, MAX_PURSUERS, Body, Evader, PursuitScenario


def check_size(scenario: PursuitScenario) -> None:
    """Raise `InputError` if a scenario has more agents or models than the limits allow."""
    for side, most in ("pursuers", MAX_PURSUERS), ("evaders", MAX_EVADERS):
        if (count := sum(table.count for table in getattr(scenario, side))) > most:
            raise InputError(f"{side}: {count:,} are more than the limit of {most:,}. Use fewer")
    check_amount(model for model in map(scenario.model_of, scenario.entries().values()) if isinstance(model, Formula))


def position_size(scenario: PursuitScenario) -> int:
    """`dynamics.position` as it is given, or else 3 where all can leave the plane and one does, and otherwise 2.

    A user's third entry may be a height or anything else. It is taken for none only if it is a timer, and both the
    walls and a built-in vehicle keep the game in the plane.
    """
    if scenario.dynamics.position:
        return scenario.dynamics.position
    grounded, airborne, own = False, False, {}
    for key, body in scenario.entries().items():
        if isinstance(model := scenario.model_of(body), Formula):
            own[key] = custom.equations(key, body, model)
        else:
            allowed, given = MODELS[NAMES.index(model)].DIMENSIONS, len(body.state or ())
            grounded, airborne = grounded or 3 not in allowed or given == 2, airborne or 3 in (allowed[0], given)
    planar = grounded and len(scenario.bounds or ()) == 2
    for key, equations in own.items():
        if (n := len(equations.names)) > 2 and not (planar and third_entry_is_a_timer(equations)):
            raise InputError(
                f"dynamics.position is missing. The model of {key} has a state of {n} entries: say whether its "
                "position is the first 2 or the first 3, as in dynamics.position = 2"
            )
    return 3 if airborne and not grounded and not own else 2


def read_blueprints(scenario: PursuitScenario) -> list[Blueprint]:
    """One for each table of agents, in a scenario whose `dynamics.position` is set. Alike linear ones are shared."""
    among_vehicles, cluttered, known, found = (
        not scenario.is_all_linear,
        scenario.is_cluttered,
        dict[str, Blueprint](),
        [],
    )
    for key, body in scenario.entries().items():
        if scenario.model_of(body) != "linear":
            found.append(_vehicle(key, body, scenario))
            continue
        if (motion := repr((body.B, body.max_acceleration, body.max_speed, body.max_control))) not in known:
            known[motion] = linear.build(key, body, scenario, among_vehicles=among_vehicles, cluttered=cluttered)
        found.append(known[motion])
    return found


def _vehicle(key: str, body: Body, scenario: PursuitScenario) -> Blueprint:
    model, dimensions = scenario.model_of(body), scenario.dynamics.position or 0
    # Under a user's cost nothing aims at the top speed, unless it flees or others must keep clear of it.
    flees = isinstance(body, Evader) and body.play == "fleeing"
    if not (isinstance(model, Formula) and isinstance(scenario.objective, Formula)) or flees or body.radius:
        top_speed(key, body)
    if dimensions not in (custom if isinstance(model, Formula) else MODELS[NAMES.index(model)]).DIMENSIONS:
        raise InputError(f"dynamics.position is {dimensions}, which the model of {key} does not have. Make it 2")
    if isinstance(model, Formula):
        return custom.build(key, body, model, dimensions)
    blueprint: Blueprint = MODELS[NAMES.index(model)].build(key, body, dimensions)
    return blueprint._replace(vehicle=blueprint.vehicle._replace(model=NAMES.index(model)))


def build_fleet(scenario: PursuitScenario, blueprints: list[Blueprint]) -> Fleet:
    """The fleet, on lists, from the blueprint of each table."""
    m, vehicles = max(blueprint.vehicle.inputs for blueprint in blueprints), []
    operations, first_rows = list[list[float]](), dict[int, int]()
    for body, blueprint in zip(scenario.entries().values(), blueprints, strict=True):
        if id(blueprint.operations) not in first_rows:  # alike models share their rows
            first_rows[id(blueprint.operations)] = len(operations)
            operations += blueprint.operations
        first = first_rows[id(blueprint.operations)]
        vehicles.append(
            blueprint.vehicle._replace(
                max_speed=float(body.max_speed or 0),
                radius=float(body.radius),
                first_operation=first,
                stop_operation=first + len(blueprint.operations),
            )
        )
    low = [[float(limit.low) for limit in one.limits] + [0.0] * (m - len(one.limits)) for one in blueprints]
    high = [[float(limit.high) for limit in one.limits] + [0.0] * (m - len(one.limits)) for one in blueprints]
    pursuers = sum(table.count for table in scenario.pursuers)
    return Fleet(pursuers, by_seat(scenario, vehicles), by_seat(scenario, low), by_seat(scenario, high), operations)
