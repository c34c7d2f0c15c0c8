"""A scenario's vehicles, obstacles and objective as a checked `Chase`."""

import math
from typing import Any, NamedTuple

import numpy as np

from nashwire_games.interface import Floats
from nashwire_games.pursuit.chase import network, vehicles
from nashwire_games.pursuit.chase.setting import QUADRATIC, TARGET, TIME, Chase, from_message
from nashwire_games.pursuit.formulas.reading import (
    Equations,
    check_amount,
    linear_rates,
    read_model,
    third_entry_is_a_timer,
)
from nashwire_games.pursuit.model import by_seat, input_matrix, linear_motion, linear_reach
from nashwire_schemas.errors import InputError
from nashwire_schemas.formula import Formula
from nashwire_schemas.pursuit import MAX_EVADERS, MAX_PURSUERS, Body, PursuitScenario

UNLIMITED = 1e100
_OBJECTIVES = {"quadratic": QUADRATIC, "time": TIME, "target": TARGET}
_TURN_RATE = 2.0  # rad/s, unless it is given
_TILT, _CLIMB, _MOST_TILT = 0.5, 5.0, 1.4  # a quadrotor's limits in rad and m/s^2 unless they are given
_MOST_INPUTS = 4  # of a user's vehicle, whose tracking tries 3^m controls
_MOST_STEPS = 1000  # of the integrator in a tick


class Vehicle(NamedTuple):
    """The vehicle of one table of a scenario."""

    model: int
    entries: list[str]  # the names of its state
    reach: Floats  # how far either way a seed scatters its start
    limits: Floats  # (inputs, 2): the least and the greatest of each
    norm: float = 0.0
    braking: float = 0.0
    program: tuple[list[float], ...] = ()
    B: Floats | None = None


def with_chase_defaults(scenario: PursuitScenario) -> PursuitScenario:
    """The scenario with `dynamics.position` and `safety.rate` as the chase is played, so that a run stores those.

    Raises `InputError` if it has more agents or models than the limits allow.
    """
    _check_size(scenario)
    dynamics = scenario.dynamics.model_copy(update={"position": _position_size(scenario)})
    safety = scenario.safety.model_copy(update={"rate": scenario.safety_rate} if scenario.is_cluttered else {})
    return scenario.model_copy(update={"dynamics": dynamics, "safety": safety})


def _check_size(scenario: PursuitScenario) -> None:
    for side, most in ("pursuers", MAX_PURSUERS), ("evaders", MAX_EVADERS):
        if (count := sum(entry.count for entry in getattr(scenario, side))) > most:
            raise InputError(f"{side}: {count:,} are more than the limit of {most:,}. Use fewer")
    models = map(scenario.model_of, scenario.entries().values())
    check_amount(model for model in models if isinstance(model, Formula))


def _position_size(scenario: PursuitScenario) -> int:
    """As it is given, or else 3 where all can leave the plane and one does, and otherwise 2.

    A user's third entry may be a height or anything else. It is taken for none only if it `_is_a_timer`, and both the
    walls and a built-in vehicle keep the game in the plane.
    """
    if scenario.dynamics.position:
        return scenario.dynamics.position
    models = [(scenario.model_of(body), len(body.state or ())) for body in scenario.entries().values()]
    grounded = any(model in ("unicycle", "dubins") or (model, size) == ("simple", 2) for model, size in models)
    planar = grounded and len(scenario.bounds or ()) == 2
    for key, body in scenario.entries().items():
        if not isinstance(model := scenario.model_of(body), Formula):
            continue
        equations = _formula(key, body, model)
        if (n := len(equations.names)) > 2 and not (planar and third_entry_is_a_timer(equations)):
            raise InputError(
                f"dynamics.position is missing. The model of {key} has a state of {n} entries: say whether its "
                "position is the first 2 or the first 3, as in dynamics.position = 2"
            )
    free = all(model in ("simple", "quadrotor") and size != 2 for model, size in models)
    return 3 if free and any(model == "quadrotor" or size == 3 for model, size in models) else 2


def read_vehicles(scenario: PursuitScenario) -> list[Vehicle]:
    """One for each of the scenario's `entries`, whose `dynamics.position` is filled in."""
    mixed, cluttered, known, found = not _all_linear(scenario), scenario.is_cluttered, dict[str, Vehicle](), []
    for key, body in scenario.entries().items():
        if scenario.model_of(body) != "linear":
            found.append(_vehicle(key, body, scenario))
            continue
        if (motion := repr((body.B, body.max_acceleration, body.max_speed, body.max_control))) not in known:
            known[motion] = _linear(key, body, scenario, mixed=mixed, cluttered=cluttered)
        found.append(known[motion])
    return found


def build_chase(scenario: PursuitScenario, found: list[Vehicle], kinds: list[int]) -> Chase:
    """On arrays. `kinds` has each agent's kind among those of its side."""
    p, bodies, safety = scenario.dynamics.position or 0, list(scenario.entries().values()), scenario.safety
    pursuers, linear = sum(entry.count for entry in scenario.pursuers), _all_linear(scenario)
    for number, obstacle in enumerate(scenario.obstacles, 1):
        if len(obstacle.centre) > p:
            raise InputError(f"obstacles.{number}.centre has {len(obstacle.centre)} entries, but a position has {p}")
    if scenario.target and len(scenario.target) != p:
        raise InputError(f"target has {len(scenario.target)} entries, but a position has {p}. Give it {p}")
    if not linear and vehicles.steps_in(scenario.dt) > _MOST_STEPS:
        raise InputError(f"dt: a vehicle's tick is at most {_MOST_STEPS * vehicles.LONGEST_STEP:g} s. Shorten it")
    program: list[list[float]] = []
    rows, spans, m = [], dict[int, list[int]](), max(len(one.limits) for one in found)
    for body, one in zip(bodies, found, strict=True):
        if (key := id(one.program)) not in spans:  # alike models share one translation
            spans[key] = [len(program), len(program) + len(one.program)]
            program += one.program
        sizes = len(one.entries), len(one.limits)
        rows.append([one.model, *sizes, body.max_speed or 0.0, one.norm, body.radius, *spans[key]])
    limits = by_seat(scenario, [np.pad(one.limits, ((0, m - len(one.limits)), (0, 0))) for one in found])
    radii = by_seat(scenario, [body.radius for body in bodies])
    crowded = any(len(side) > 1 and side.any() for side in (radii[:pursuers], radii[pursuers:]))
    fields = {
        "pursuers": pursuers,
        "position": p,
        "objective": _OBJECTIVES[scenario.objective],
        "target": scenario.target or [],
        "obstacles": [[*[*one.centre, 0.0][:3], one.radius, len(one.centre)] for one in scenario.obstacles],
        "bounds": scenario.bounds or [],
        "radius": float(scenario.capture_radius),
        "dt": float(scenario.dt),
        "steps": vehicles.steps_in(scenario.dt),
        "linear": linear,
        "duels": not scenario.is_one_linear_game,
        "cooperate": scenario.learner.communication and scenario.objective == "quadratic",
        "kinds": kinds,
        "filtered": safety.filter and (crowded or bool(scenario.obstacles)),
        "crowded": crowded,
        "rate": scenario.safety_rate,
        "margin": float(safety.margin),
        "braking": by_seat(scenario, [one.braking for one in found]),
    }
    fleet = [by_seat(scenario, rows), limits[..., 0], limits[..., 1], program]
    n = max(len(one.entries) for one in found)
    chase: Chase = as_arrays(
        from_message(fleet, [fields[name] for name in Chase._fields if name in fields], n, network.WORK)
    )
    fleet_arrays = chase.fleet._replace(program=chase.fleet.program.reshape(-1, 4))
    return chase._replace(fleet=fleet_arrays, obstacles=chase.obstacles.reshape(-1, 5))


def as_arrays(parts: Any) -> Any:
    """A copy of a named tuple, and of those in it, with arrays of floats for its lists."""
    if isinstance(parts, tuple):
        return type(parts)(*map(as_arrays, parts))
    if isinstance(parts, list):
        return np.array(parts, np.float64)
    return parts.copy() if isinstance(parts, np.ndarray) else parts


def _all_linear(scenario: PursuitScenario) -> bool:
    return all(scenario.model_of(body) == "linear" for body in scenario.entries().values())


def _names(p: int, moving: int, n: int) -> list[str]:
    axes = list("xyz"[:p]) if p <= 3 else []
    names = axes + [f"v{axis}" for axis in axes[:moving]]
    return names + [f"state_{index + 1}" for index in range(len(names), n)]


def _limits(key: str, body: Body, own: list[float]) -> Floats:
    """The model's `own` greatest size of each input, narrowed by `max_control`."""
    limits = np.outer(own, [-1.0, 1.0])
    if body.max_control:
        if len(body.max_control) != len(own):
            raise InputError(
                f"{key}.max_control has {len(body.max_control)} entries. Give one for each of {len(own)} inputs"
            )
        given = np.array([entry if isinstance(entry, list) else [-entry, entry] for entry in body.max_control])
        if not ((given[:, 0] <= 0) & (given[:, 1] >= 0) & (given[:, 0] < given[:, 1])).all():
            raise InputError(
                f"{key}.max_control: each [least, greatest] must hold 0, the control of an agent that is down"
            )
        limits = np.clip(given, limits[:, :1], limits[:, 1:])
    return limits


def _linear(key: str, body: Body, scenario: PursuitScenario, *, mixed: bool, cluttered: bool) -> Vehicle:
    """A linear body. It is `mixed` with vehicles, or not; in a `cluttered` game it must be able to avoid things."""
    (A, p, moving), B = linear_motion(scenario), input_matrix(key, body, scenario)
    limits, norm = _limits(key, body, [UNLIMITED] * B.shape[1]), body.max_acceleration or 0.0
    vehicle = Vehicle(vehicles.LINEAR, _names(p, moving, len(A)), linear_reach(scenario), limits, norm, B=B)
    if (scenario.bounds or body.max_speed) and 2 * p > len(A):
        raise InputError("bounds and max_speed need a state with a velocity after its position. Remove them")
    if mixed and not body.max_speed:
        raise InputError(f"{key}.max_speed is missing. Among vehicles, every agent needs one")
    if not mixed and not cluttered:
        return vehicle
    if p > 3:
        raise InputError("dynamics.position: obstacles, radii and vehicles need a position of at most 3 entries")
    steers = np.linalg.svd(B[moving : moving + p], compute_uv=False)
    if (len(steers) < p or steers[-1] <= 1e-12 * steers[0]) and (scenario.safety.filter or mixed):
        raise InputError(
            f"{key}: to steer and to keep it safe, its B must act on every axis of its position or of its velocity. "
            "Give it a `model` of your own"
        )
    program = linear_rates(B.tolist(), moving)
    most = min(norm or UNLIMITED, np.abs(limits).min())
    return vehicle._replace(program=program, braking=steers[-1] * most if moving and most < UNLIMITED else 0.0)


def _vehicle(key: str, body: Body, scenario: PursuitScenario) -> Vehicle:
    model, p, speed = scenario.model_of(body), scenario.dynamics.position or 0, body.max_speed
    if speed is None:
        raise InputError(f"{key}.max_speed is missing. Give the vehicle's top speed")
    if p not in ((2,) if model in ("unicycle", "dubins") else (2, 3)):
        raise InputError(f"dynamics.position is {p}, which the model of {key} does not have. Make it 2")
    turn = body.max_turn_rate or (UNLIMITED if body.max_control else _TURN_RATE)

    def reach(n: int, heading: float = 0.0) -> Floats:
        return np.array([scenario.scatter.position] * p + [heading] * (n - p))

    if model == "simple":
        return Vehicle(vehicles.SIMPLE, _names(p, 0, p), reach(p), _limits(key, body, [UNLIMITED] * p), speed)
    if model == "unicycle":
        return Vehicle(vehicles.UNICYCLE, ["x", "y", "heading"], reach(3, math.pi), _limits(key, body, [speed, turn]))
    if model == "dubins":
        if not (limits := _limits(key, body, [turn])).all():
            raise InputError(f"{key}.max_control: a Dubins car must be able to turn both ways")
        return Vehicle(vehicles.DUBINS, ["x", "y", "heading"], reach(3, math.pi), limits)
    if model == "quadrotor":
        limits = _limits(key, body, [UNLIMITED] * 3 if body.max_control else [_TILT, _TILT, _CLIMB])
        if np.abs(limits[:2]).max() > _MOST_TILT or not limits.all():
            raise InputError(
                f"{key}.max_control: each input must go both ways, and roll and pitch by at most {_MOST_TILT} rad"
            )
        least = np.abs(limits).min(axis=1)
        braking = min(vehicles.GRAVITY * math.tan(least[:2].min()), least[2])
        return Vehicle(vehicles.QUADROTOR, [*_names(3, 3, 6), "roll", "pitch"], reach(8), limits, braking=braking)
    assert isinstance(model, Formula)
    program, own = _formula(key, body, model)
    if (n := len(own)) < p:
        raise InputError(f"{key}: f(x, u) gives {n} rates, but a state begins with a position of {p} entries")
    limits = _limits(key, body, [UNLIMITED] * len(body.max_control or ()))
    plain = _names(p, 0, n)
    names = [name if i >= p and name and name not in plain else plain[i] for i, name in enumerate(own)]
    return Vehicle(vehicles.CUSTOM, names, reach(n), limits, braking=speed, program=program)


def _formula(key: str, body: Body, model: Formula) -> Equations:
    """The program of a user's model, and the names that it gives to the entries of its state."""
    if not body.max_control or len(body.max_control) > _MOST_INPUTS:
        raise InputError(
            f"{key}.max_control: give the limit of each input of f(x, u), of which it may have {_MOST_INPUTS}"
        )
    return read_model(key, model, len(body.max_control))
