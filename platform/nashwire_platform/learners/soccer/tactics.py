"""The numbers that the adaptive learner searches, each with a step that changes play about as much as the others'."""

from __future__ import annotations

from typing import Any, NamedTuple

from nashwire_games.interface import Floats
from nashwire_games.soccer import orders as o
from nashwire_games.soccer.records import Record
from nashwire_games.soccer.styles import Tuning


class Dial(NamedTuple):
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
    (o.IN_DEFENCE, o.NEAR_GOAL): {"stoppers": (2, 0, 0), "backs": (3, 3, 0), "halves": (4, 0, 0), "wings": (7, 0, 0)},
}
_HALF = o.ZONE_COLUMNS * o.ZONE_ROWS // 2
_THIRD = o.ZONE_COLUMNS * o.ZONE_ROWS // 3
_AREAS = slice(_HALF), slice(_HALF, None), slice(2 * _THIRD, None)  # zones: each half, and the last third

DIALS = (
    *(Dial("tuning", Tuning._fields.index(name), step) for name, step in _TUNING.items()),
    *(
        Dial("shifts", (phase, where, o.GROUPS.index(group), axis), step)
        for (phase, where), groups in _SHIFTS.items()
        for group, steps in groups.items()
        for axis, step in enumerate(steps)
        if step
    ),
    *(Dial("bias", (zones, option), 5.0) for zones in _AREAS for option in (o.HOLD, o.DRIBBLE, o.THROUGH_PASS)),
)
FIELDS = ("tuning", "shifts", "bias")


def turn_dials(orders: Record, settings: Floats) -> None:
    """Add so many steps of each dial to the orders."""
    fields = {name: orders[name] for name in FIELDS}
    for dial, setting in zip(DIALS, settings.tolist(), strict=True):
        fields[dial.field][dial.place] += dial.step * setting
    for array in fields.values():
        array.round(3, out=array)
