"""What everyone knows of a chase: a pursuit game with vehicles, several evaders, obstacles or another objective.

A plain linear-quadratic game has None in its place. Numba drops the branch of `if chase is None` that is not taken, so
that game compiles none of a chase's code. This works only where `chase` is an argument, and the whole condition.
"""

from collections.abc import Sequence
from typing import NamedTuple

from nashwire_games.pursuit.geometry import Point
from nashwire_games.pursuit.vehicles.fleet import Fleet
from nashwire_games.vectors import Integers, Vector

QUADRATIC, TIME, TARGET, OWN_COST = range(4)  # the kinds of objective


class Ball(NamedTuple):
    """An obstacle. With 2 `dimensions` it is a disc, or in space an upright pillar."""

    centre: Point
    radius: float
    dimensions: int


class Arena(NamedTuple):
    """The space in which the agents move."""

    dimensions: int  # how many of a state's first entries are its position
    bounds: Vector  # the half-width on each axis; empty if there are no walls
    obstacles: Sequence[Ball]


class Objective(NamedTuple):
    """What the pursuers want."""

    kind: int
    target: Vector  # the point that they guard; empty unless the kind is `TARGET`
    capture_radius: float


class SafetyFilter(NamedTuple):
    """The settings of the safety filter."""

    is_on: bool
    teammates_collide: bool  # whether any side has two agents, of which one has a radius
    rate: float  # how fast a barrier may fall, in 1/s
    margin: float  # the clearance that the filter keeps


class Guidance(NamedTuple):
    """How the built-in agents use their policy."""

    by_duels: bool  # it is made of games of one against one. Otherwise it is the gains of one linear-quadratic game
    all_linear: bool  # every body moves by A and B, so that a gain gives a control, and not a velocity to track
    cooperate: bool  # the pursuers of one evader use the mean of their offsets
    kinds: Integers  # (agents,): each agent's kind among those of its side


class Chase(NamedTuple):
    """The vehicles, arena and objective of a chase, and how the built-in agents play it. It is fixed for a run."""

    fleet: Fleet
    arena: Arena
    objective: Objective
    safety: SafetyFilter
    guidance: Guidance
    dt: float
