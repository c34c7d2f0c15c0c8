"""The numbers that the adaptive learner searches, each with a step that changes play about as much as the others'."""

from typing import Any, NamedTuple

from nashwire_games.interface import Floats
from nashwire_games.soccer import orders as o
from nashwire_games.soccer.rules import SIDES
from nashwire_games.soccer.styles import STYLES, Tuning
from nashwire_games.soccer.values import BALL_FEATURES, BANDS


class Parameter(NamedTuple):
    """One searched number. `name` is its label in a policy file."""

    name: str
    field: str  # of the orders
    place: Any  # an index into that field
    step: float


_TUNING = {
    "possession": 25.0,
    "goal_pull": 0.6,
    "shot_zone": 1.3,
    "width": 0.2,
    "breakaway": 7.0,
    "room": 0.9,
    "haste": 0.35,
    "risk": 0.45,
    "goal": 90.0,
    "dribble_caution": 0.35,
    "pass_arrival": 0.3,
    "support": 2.0,
    "cover": 0.9,
    "tackle_chance": 0.11,
    "mark_gap": 1.0,
    "keeper_depth": 1.0,
    "pass_caution": 0.3,
    "shot_caution": 0.4,
    "mark_radius": 3.0,
    "reserve": 700.0,
    "keeper_rush": 1.0,
    "keeper_rest": 1.0,
    "keeper_margin": 1.2,
    "mark_tighten": 0.35,
    "mark_nearness": 0.35,
    "spacing": 2.0,
    "kick_off_drop": 5.0,
    "restart_wait": 12.0,
    "restart_push": 4.0,
    "tackle_margin": 0.15,
    "tackle_care": 1.5,
    "value_points": 400.0,
    "mark_habit": 1.2,
}
# Steps ahead, outward and with the ball. A zero is not searched.
_SHIFTS: dict[tuple[int, int], dict[str, tuple[float, float, float]]] = {
    (o.IN_ATTACK, o.ANYWHERE): {
        "stoppers": (3, 0, 4),
        "backs": (5, 3, 0),
        "halves": (5, 3, 5),
        "wings": (6, 4, 6),
        "strikers": (6, 3, 6),
    },
    (o.IN_ATTACK, o.NEAR_GOAL): {"backs": (8, 0, 0), "halves": (6, 3, 0), "wings": (6, 5, 6), "strikers": (5, 3, 6)},
    (o.IN_DEFENCE, o.ANYWHERE): {
        "stoppers": (2, 1.8, 3.5),
        "backs": (2.5, 3, 5),
        "halves": (4, 2.5, 5),
        "wings": (6, 5, 7),
        "strikers": (7, 4, 7),
    },
    (o.IN_DEFENCE, o.NEAR_GOAL): {
        "stoppers": (2, 1.5, 3.5),
        "backs": (3, 3, 6),
        "halves": (4, 2.5, 5),
        "wings": (7, 4, 6),
    },
}
_HALF = o.ZONE_COLUMNS * o.ZONE_ROWS // 2
_THIRD = o.ZONE_COLUMNS * o.ZONE_ROWS // 3
_AREAS = {"own_half": slice(_HALF), "their_half": slice(_HALF, None), "last_third": slice(2 * _THIRD, None)}  # zones
_PHASES, _PLACES, _AXES = ("attack", "defence"), ("anywhere", "near_goal"), ("ahead", "outward", "with_ball")

PARAMETERS = (
    *(Parameter(f"tuning.{name}", "tuning", Tuning._fields.index(name), step) for name, step in _TUNING.items()),
    *(
        Parameter(
            f"shifts.{_PHASES[phase]}.{_PLACES[where]}.{group}.{_AXES[axis]}",
            "shifts",
            (phase, where, o.GROUPS.index(group), axis),
            step,
        )
        for (phase, where), groups in _SHIFTS.items()
        for group, steps in groups.items()
        for axis, step in enumerate(steps)
        if step
    ),
    *(
        Parameter(f"bias.{area}.{o.OPTIONS[option]}", "bias", (zones, option), 5.0)
        for area, zones in _AREAS.items()
        for option in (o.HOLD, o.DRIBBLE, o.THROUGH_PASS)
    ),
)
FIELDS = ("tuning", "shifts", "bias")


def add_parameters(orders: o.TeamPolicy, steps: Floats) -> None:
    """Add so many steps of each parameter to the orders."""
    fields = {name: orders[name] for name in FIELDS}
    for parameter, count in zip(PARAMETERS, steps.tolist(), strict=True):
        fields[parameter.field][parameter.place] += parameter.step * count
    for array in fields.values():
        array.round(3, out=array)


def learned_labels() -> dict[str, list[list[str] | None]]:
    """The names along each axis of what the methods learn, as `Policies.labels` gives them."""
    names, styles, options = [parameter.name for parameter in PARAMETERS], list(STYLES), list(o.OPTIONS)
    states = [f"{area}.{state}" for area in o.AREAS for state in o.ATTACK_STATES]
    labels: dict[str, list[list[str] | None]] = {
        "adaptive.tactics": [names],
        "adaptive.corrections": [styles, names],
        "adaptive.corrections_custom": [None, names],
        "adaptive.rewards": [[*styles, "unrecognised"]],
        "adaptive.spells": [[*styles, "unrecognised"]],
        "adaptive.styles": [styles, None, None, None],
        **{
            f"pitch_q.{name}": [[*BALL_FEATURES, "output"], None]
            for name in ("weights", "first_moments", "second_moments")
        },
        "pitch_q.table": [list(BANDS), options],
        "safe_pass.lapses": [["idle", "go_home", "run_away"], None],
    }
    for array in "q", "tries", "goals":
        labels[f"library.{array}"] = [styles, states, options]
        labels[f"library.{array}_custom"] = labels[f"attack_q.{array}"] = [None, states, options]
    return {f"{side}.{name}": axes for side in SIDES for name, axes in labels.items()}
