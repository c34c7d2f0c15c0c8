"""What the platform tells a team (its policy), and what a player tells the platform.

A policy has one array for each field of `ORDERS`, with a leading axis for the two sides. A field added here reaches
the players, over MQTT and in the compiled loop, with no other change.
"""

import numpy as np

from nashwire_games.interface import Arrays
from nashwire_games.soccer.geometry import clamp
from nashwire_games.soccer.records import inner, layout
from nashwire_games.soccer.roles import assign_roles
from nashwire_games.soccer.rules import HALF_LENGTH, HALF_WIDTH, TEAM

# What the player with the ball can do.
HOLD, DRIBBLE, PASS, LEAD_PASS, THROUGH_PASS, SHOOT, CLEAR = range(7)
OPTIONS = ("hold", "dribble", "pass", "lead_pass", "through_pass", "shoot", "clear")
ZONE_COLUMNS, ZONE_ROWS = 6, 3

# What a pass's receiver may do instead of going for the ball, for 1 to LAPSE_CYCLES cycles.
IDLE, GO_HOME, RUN_AWAY = range(3)
LAPSES, LAPSE_CYCLES = 3, 5

ORDERS = layout(
    "",
    roles=(np.int64, TEAM),  # by shirt
    bias=(np.float64, (ZONE_COLUMNS * ZONE_ROWS, len(OPTIONS))),  # added to an option's score, by the ball's zone
    favour=(np.float64, TEAM),  # added to the score of a pass to this role
    running=(np.int64, TEAM),  # the roles that a team plan sends somewhere while the team attacks
    runs=(np.float64, (TEAM, 2)),  # and where to
    lapses=(np.float64, (LAPSES, LAPSE_CYCLES)),  # the chance of each lapse and duration; the rest is normal play
)
# Told by the player with the ball in each cycle in which it chooses. The target is in the team's own frame.
CHOICE = layout("zone option receiver x y chance score")
CHOICE_SIZE = CHOICE.itemsize // 8


@inner
def zone_of(x: float, y: float) -> int:
    """The cell of a 6 by 3 grid, counted across the pitch and then from the team's own goal line."""
    column = int(clamp((x + HALF_LENGTH) / (2.0 * HALF_LENGTH), 0.0, 0.999) * ZONE_COLUMNS)
    return column * ZONE_ROWS + int(clamp((y + HALF_WIDTH) / (2.0 * HALF_WIDTH), 0.0, 0.999) * ZONE_ROWS)


def plain_orders(side_size: int) -> Arrays:
    """The policy of two complete teams that have learned nothing."""
    orders = np.zeros(2, ORDERS)
    orders["roles"] = assign_roles([True] * side_size)
    orders["lapses"] = np.outer([0.06, 0.03, 0.01], [0.5, 0.25, 0.15, 0.07, 0.03])
    return {name: orders[name].copy() for name in ORDERS.names or ()}
