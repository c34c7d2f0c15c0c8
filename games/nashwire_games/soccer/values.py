"""The learned action values of a match: what they depend on, and what a player tells the platform of them.

With the ball, Q(s, a) = sum over h of V[-1, h] max(0, sum over i of x_i V[i, h]), in goals, where x holds the
`BALL_FEATURES` of one candidate action and V is the order `values`. In defence, the advantage of a place to mark is
sum over c and i of k_c M[c, i] y_i, where y holds its `MARK_FEATURES`, k the `MARK_CONTEXTS`, and M is `marking`.
"""

from typing import Annotated

import numpy as np

from nashwire_games.perceptron.layout import LINEAR, RELU, Layer, layout_of, stored_length, unit_count
from nashwire_games.soccer.records import Floats, Struct

OPTIONS = ("hold", "dribble", "pass", "lead_pass", "through_pass", "shoot", "clear")
BALL_FEATURES = (
    *OPTIONS,
    *("restart", "held", "stamina", "keep", "cover"),
    *("ball.x", "ball.width", "ball.threat", "ball.danger", "ball.pressure"),
    *("chance", "certainty", "cycles", "speed", "set_up", "challenged", "gain", "slack", "receiver_doubt"),
    *("target.x", "target.width", "target.threat", "target.past_line", "target.pressure", "target.doubt"),
    *("target.room", "target.second_room", "target.free_run", "target.defenders", "target.support"),
    *("target.opening", "target.onward"),
)
BANDS = ("own_box", "own_third", "own_half", "their_half", "last_third", "their_box")  # the sixths of the pitch
STANCES = ("assigned", "zone", "press", "goal_side", "ball_side")
MARK_FEATURES = (*STANCES, "unchanged", "from_post", "run", "cover", "lanes", "spacing", "x", "to_goal", "behind_line")
MARK_CONTEXTS = ("always", "near_goal", "defender")
HIDDEN = 48
BALL_SIZE, MARK_SIZE, CONTEXT_SIZE = len(BALL_FEATURES), len(MARK_FEATURES), len(MARK_CONTEXTS)
NO_SAMPLE, WITH_BALL, MARKING = range(3)
_LAYOUT = layout_of(BALL_SIZE, [Layer(HIDDEN, RELU, biased=False), Layer(1, LINEAR, biased=False)])
NETWORK_LENGTH, NETWORK_UNITS = stored_length(_LAYOUT), unit_count(_LAYOUT)


class Sample(Struct):
    """What follows the `TeamReport` in a player's report while action values are learned.

    With the ball, `features` are those of the action taken, and `value` is Q of the one that the player would have
    taken without exploring. A marker reports only a place that it drew at random: its features less their mean over
    all its candidates, then the contexts, and then where the ball will next be played, in half pitches.
    """

    kind: float
    value: float
    features: Annotated[Floats, BALL_SIZE]


SAMPLE_SIZE = Sample.dtype.itemsize // 8


def value_network(values: Floats) -> Floats:
    """The stored network of Q, whose parameters are the order `values` row by row."""
    return np.append(_LAYOUT, values)
