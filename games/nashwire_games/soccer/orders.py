"""What the platform tells a team (its policy), and what a player tells the platform.

A policy has one array for each field of `TeamPolicy`, with a leading axis for the two sides. A field added here reaches
the players, over MQTT and in the compiled loop, with no other change.
"""

from typing import Annotated

import numpy as np

from nashwire_games.interface import Arrays
from nashwire_games.learner import prefixed, under
from nashwire_games.soccer.geometry import clamp
from nashwire_games.soccer.opponents import MODEL_SIZE, TRAIL_SIZE
from nashwire_games.soccer.records import Floats, Ints, Struct, inner
from nashwire_games.soccer.roles import assign_roles
from nashwire_games.soccer.rules import HALF_LENGTH, HALF_WIDTH, LEFT, RIGHT, TEAM
from nashwire_games.soccer.styles import Tuning
from nashwire_games.soccer.values import BALL_SIZE, CONTEXT_SIZE, HIDDEN, MARK_SIZE
from nashwire_games.soccer.values import OPTIONS as OPTIONS

# What the player with the ball can do.
HOLD, DRIBBLE, PASS, LEAD_PASS, THROUGH_PASS, SHOOT, CLEAR = range(len(OPTIONS))
ZONE_COLUMNS, ZONE_ROWS = 6, 3

# What a pass's receiver may do instead of going for the ball, for 1 to LAPSE_CYCLES cycles.
IDLE, GO_HOME, RUN_AWAY = range(3)
LAPSES, LAPSE_CYCLES = 3, 5
USUAL_LAPSES = np.outer([0.06, 0.03, 0.01], [0.5, 0.25, 0.15, 0.07, 0.03])

# The attack states of "The GPR-2D 2013 Team Description Paper", which does not list them.
AREAS = ("approach", "penalty_area")
ATTACK_STATES = ("through", "centre", "centre_pressed", "inside", "inside_pressed", "wide", "wide_pressed")

# The platform picks plans ahead: one for each situation in each of the next DRAWS slots, of SLOT cycles each.
DRAWS, SLOT, SITUATIONS = 10, 30, 2 * ZONE_COLUMNS * 2 * 2

# The axes of `shifts`. A group is the inner or the wide players of a line.
IN_ATTACK, IN_DEFENCE = range(2)
ANYWHERE, NEAR_GOAL = range(2)
GROUPS = ("stoppers", "backs", "halves", "wings", "strikers", "wingers")
AHEAD, OUTWARD, WITH_BALL = range(3)


class TeamPolicy(Struct):
    """One side of a policy."""

    coached: int  # whether the team reports what it sees, and follows plans
    model_kind: int
    roles: Annotated[Ints, TEAM]  # by shirt
    bias: Annotated[Floats, ZONE_COLUMNS * ZONE_ROWS, len(OPTIONS)]  # added to an option's score, by the ball's zone
    lapses: Annotated[Floats, LAPSES, LAPSE_CYCLES]  # the chance of each lapse and duration; the rest is normal play
    tuning: Annotated[Floats, len(Tuning._fields)]  # added to the style's numbers
    shifts: Annotated[Floats, 2, 2, len(GROUPS), 3]  # metres added to the formation's places
    attack: Annotated[Floats, len(AREAS) * len(ATTACK_STATES), len(OPTIONS)]  # added to an option's score
    picks: Annotated[Ints, DRAWS, SITUATIONS]  # plans, counted from 1; 0 is none
    model: Annotated[Floats, TEAM, MODEL_SIZE]  # where the opponents stand, by shirt
    values: Annotated[Floats, BALL_SIZE + 1, HIDDEN]  # the network of action values with the ball
    marking: Annotated[Floats, CONTEXT_SIZE, MARK_SIZE]  # and the weights of those of marking
    exploration: float  # how much players stray from the best of those values. At 0 they report no samples


class Choice(Struct):
    """What the player with the ball does: an option, its target, its chance of success and its points."""

    zone: float
    option: float
    receiver: float
    x: float
    y: float
    chance: float
    score: float


class TeamReport(Struct):
    """What a player tells the platform. Positions are in the team's own frame."""

    chose: float  # this and the next two say which parts hold news
    sighted: float
    watched: float
    lead: float  # the goal difference
    attack_state: float  # with a choice: its row of `attack`, or -1
    # With a sighting, told by the players of a coached team in turn. It also has `trail` and `opponents`.
    in_play: float
    attacking: float
    focus_x: float
    focus_y: float
    plan: float
    situation: float  # -1 unless `plan` begins now
    # Told by a passer who has watched the receiver. A lapse of 0 cycles is normal play.
    lapse: float
    lapse_cycles: float
    choice: Choice
    trail: Annotated[Floats, TRAIL_SIZE]
    opponents: Annotated[Floats, TEAM, 2]


TEAM_POLICY, REPORT = TeamPolicy.dtype, TeamReport.dtype
REPORT_SIZE = REPORT.itemsize // 8
UNSEEN = 999.0  # both coordinates of an opponent that the reporter does not see


@inner
def zone_of(x: float, y: float) -> int:
    """The cell of a 6 by 3 grid, counted across the pitch and then from the team's own goal line."""
    column = int(clamp((x + HALF_LENGTH) / (2.0 * HALF_LENGTH), 0.0, 0.999) * ZONE_COLUMNS)
    return column * ZONE_ROWS + int(clamp((y + HALF_WIDTH) / (2.0 * HALF_WIDTH), 0.0, 0.999) * ZONE_ROWS)


def default_policy(side_size: int) -> Arrays:
    """The policy of two complete teams that have learned nothing."""
    orders = np.zeros(2, TEAM_POLICY)
    orders["roles"] = assign_roles([True] * side_size)
    orders["lapses"] = USUAL_LAPSES
    return {name: orders[name].copy() for name in TEAM_POLICY.names or ()}


def facing(left: Arrays | None, right: Arrays) -> Arrays:
    """One policy in which the left team of `right` plays on the right."""
    orders = default_policy(TEAM)
    policy = {name: array.copy() for name, array in (orders | (left or {})).items() if not name.startswith("right.")}
    for name in orders:
        policy[name][RIGHT] = (orders | right)[name][LEFT]
    return policy | prefixed("right.", under("left.", right))
