"""The controls of a linear-quadratic game against one evader."""

import math

from nashwire_games.pursuit.control.policy import AgentPolicy
from nashwire_games.pursuit.geometry import squared_distance
from nashwire_games.pursuit.prediction import Predictor, predict
from nashwire_games.pursuit.view import View
from nashwire_games.vectors import Matrix, Vector, zeros


def add_feedback(policy: AgentPolicy, predictor: Predictor, sensed: Vector, view: View, u: Vector) -> None:
    """Add -own (sensed - evader) - shared means, with the late values predicted for now."""
    n = len(sensed)
    predicted = zeros(n)
    predict(predictor, view.evader, 0, view.age + int(view.evader_age[0]), predicted)
    for row in range(len(u)):
        gains, control = policy.own[row], u[row]
        for i in range(n):
            control -= gains[i] * (sensed[i] - predicted[i])
        u[row] = control
    for start in range(0, len(view.means), n):
        predict(predictor, view.means, start, view.age, predicted)
        for row in range(len(u)):
            gains, control = policy.shared[row], u[row]
            for i in range(n):
                control -= gains[start + i] * predicted[i]
            u[row] = control


def add_dense_feedback(gains: Matrix, predictor: Predictor, seat: int, sensed: Vector, view: View, u: Vector) -> None:
    """Add -gains vec(d), where d is each pursuer's predicted offset from the evader, or 0 for a lost pursuer."""
    n, evader = len(sensed), len(view.team) - 1
    predicted = zeros(n)
    for other in range(evader + 1 if view.ages[evader] >= 0 else 0):
        predict(predictor, view.states[other], 0, view.age + int(view.ages[other]), predicted)
        for i in range(n if other == seat else 0):
            predicted[i] = sensed[i]
        # A pursuer's state enters its own offset, and the evader's enters every offset.
        for pursuer in range(0 if other == evader else other, evader if other == evader else other + 1):
            sign = (1.0 if other == evader else -1.0) if view.team[pursuer] else 0.0
            for row in range(len(u)):
                for i in range(n):
                    u[row] += sign * gains[row][pursuer * n + i] * predicted[i]


def flee(effort: float, predictor: Predictor, sensed: Vector, view: View, u: Vector) -> None:
    """Write a control of the size `effort`, straight away from the nearest pursuer."""
    nearest, pursuer = math.inf, zeros(len(sensed))
    for seat in range(len(view.team) - 1):
        predict(predictor, view.states[seat], 0, view.age + int(view.ages[seat]), pursuer)
        square = squared_distance(len(u), sensed, pursuer)
        if view.team[seat] and 0.0 < square < nearest:
            nearest = square
            for i in range(len(u)):
                u[i] = effort * (sensed[i] - pursuer[i]) / math.sqrt(square)
