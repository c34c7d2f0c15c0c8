"""The plan pool of "OxBlue2009 (2D) Team Description", as the players and the platform both hold it.

A precondition is a set of situations. So the platform can pick a plan for each situation ahead of time, and the team
starts it without waiting for the network.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, product
from typing import TYPE_CHECKING, Annotated, get_args

import numpy as np

from nashwire_games.soccer.orders import OPTIONS, ZONE_COLUMNS, ZONE_ROWS, zone_of
from nashwire_games.soccer.records import Floats, Ints, Struct, inner
from nashwire_games.soccer.roles import DEFENDER, FORWARD, MIDFIELDER
from nashwire_games.soccer.rules import CYCLE, NOBODY
from nashwire_schemas.errors import InputError
from nashwire_schemas.sizes import MAX_PLANS

if TYPE_CHECKING:
    from nashwire_schemas.plans import Plan, Stage

STAGE_ROOM = 1024  # as many stages as the largest pool has
# Each part is a line, and a place in it counted from the near touch line, or if negative from the far one.
PARTS = (*product([DEFENDER], (0, -1, 1, -2)), *product([MIDFIELDER], (0, -1, 1, -2)), *product([FORWARD], (0, -1)))
STAY, SHIFT, RUN_TO = range(3)


class Stages(Struct):
    """The stages of all plans, one after another."""

    first: Annotated[Ints, STAGE_ROOM]  # by plan: its first stage, and the one after its last
    end: Annotated[Ints, STAGE_ROOM]
    cycles: Annotated[Ints, STAGE_ROOM]
    receiver: Annotated[Ints, STAGE_ROOM]  # a part
    prefer: Annotated[Floats, STAGE_ROOM, len(OPTIONS)]
    moves: Annotated[Floats, STAGE_ROOM, len(PARTS), 3]  # STAY, SHIFT or RUN_TO, and the offset


@inner
def situation_of(ours: bool, x: float, y: float, pressed: bool) -> int:
    """The number of a situation, in the order of `Pool.active`."""
    zone = zone_of(x, y)
    flank = zone % ZONE_ROWS != 1
    return ((int(not ours) * ZONE_COLUMNS + zone // ZONE_ROWS) * 2 + int(flank)) * 2 + int(pressed)


def assign_parts(lines: Sequence[int], across: Sequence[float]) -> list[list[int]]:
    """For a ball at -y and one at +y, the role that takes each part, given each role's line and y."""

    def player(sign: float, line: int, place: int) -> int:
        roles = sorted((role for role, its in enumerate(lines) if its == line), key=lambda role: -sign * across[role])
        return roles[place] if -len(roles) <= place < len(roles) else NOBODY

    return [[player(sign, line, place) for line, place in PARTS] for sign in (-1.0, 1.0)]


def _is_active(plan: Plan, ball: str, band: int, lane: str, pressed: bool) -> bool:
    in_place = (plan.bands is None or band in plan.bands) and plan.lane in (None, lane)
    return in_place and plan.ball == ball and plan.pressed in (None, pressed)


def _move(stage: Stage, part: str) -> list[float]:
    for kind, offsets in (RUN_TO, stage.runs), (SHIFT, stage.shifts):
        for name, offset in offsets.items():
            if name == part:
                return [kind, *offset]
    return [STAY, 0, 0]


class Pool:
    """`active` is (situations, plans), and `stages` is the plain data that fills a `Stages` record."""

    def __init__(self, plans: Sequence[Plan]) -> None:
        from nashwire_schemas.plans import PartName

        self.names = [plan.name for plan in plans]
        if len(plans) > MAX_PLANS:
            raise InputError(f"plans: with the built-in ones there are {len(plans)}, and the limit is {MAX_PLANS}")
        for name in (name for name in self.names if self.names.count(name) > 1):
            raise InputError(f"plans: the pool has two plans called {name!r}. Rename one")
        situations = product(("ours", "theirs"), range(1, ZONE_COLUMNS + 1), ("centre", "flank"), (False, True))
        self.active = np.array([[_is_active(plan, *situation) for plan in plans] for situation in situations])
        parts, stages = get_args(PartName), [stage for plan in plans for stage in plan.stages]
        edges = [0, *accumulate(len(plan.stages) for plan in plans)]
        preferences = [{str(name): points for name, points in stage.prefer.items()} for stage in stages]
        self.stages = {
            "first": edges[:-1],
            "end": edges[1:],
            "cycles": [round(stage.seconds / CYCLE) for stage in stages],
            "receiver": [parts.index(stage.pass_to) if stage.pass_to else NOBODY for stage in stages],
            "prefer": [[prefer.get(option, 0) for option in OPTIONS] for prefer in preferences],
            "moves": [[_move(stage, part) for part in parts] for stage in stages],
        }
