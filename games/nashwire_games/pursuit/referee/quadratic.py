"""The quadratic cost, for results, rewards and learners alike.

With d a pursuer's offset from its evader, u its control and w the evader's, the cost of an evader's game is

    1/2 integral( mean over its pursuers of (d'Q d + u'R u) - w'R_e w ).

Controls are held over a tick, and d'Q d is integrated by Simpson's rule. Besides plain and compiled, these functions
run on many ticks at once: each entry of a state or a control may be a NumPy array over ticks.
"""

from typing import NamedTuple

from nashwire_games.pursuit.motion import LinearSteps
from nashwire_games.pursuit.referee.state import Motion
from nashwire_games.vectors import Integers, Matrices, Matrix, Vector, zeros


class Weights(NamedTuple):
    """The weights of the cost, by kind of agent, and what is needed to find the states at half time."""

    Q: Matrices  # (kinds, n, n). Among vehicles, n is the length of a position
    R: Matrices  # (kinds, m, m). Among vehicles it weighs a body's mean velocity over the tick, in place of its control
    kinds: Integers  # (agents,)
    half_steps: LinearSteps  # of dt / 2


def linear_game_cost(weights: Weights, phase: int, dt: float, motion: Motion) -> float:
    """The cost of a tick in which every body is linear, and all pursuers chase one evader."""
    evader, total = len(motion.before) - 1, 0.0
    for seat in range(evader + 1):
        write_linear_middle(weights.half_steps, phase, motion, seat)
    for seat in range(evader):
        total += offset_term(weights, motion, seat, evader) + control_term(weights, seat, motion.controls[seat])
    return game_cost(dt, total / evader, control_term(weights, evader, motion.controls[evader]))


def game_cost(dt: float, pursuers_terms: float, evaders_term: float) -> float:
    """The cost of a tick of one evader's game, from the mean of its pursuers' terms and its own `control_term`."""
    return 0.5 * dt * (pursuers_terms - evaders_term)


def write_linear_middle(half_steps: LinearSteps, phase: int, motion: Motion, seat: int) -> None:
    """Write a linear body's state at half time, without noise or limits."""
    Ad, Bd = half_steps.Ad[phase], half_steps.Bd[phase][half_steps.B_index[seat]]
    x, u = motion.before[seat], motion.controls[seat]
    for i in range(len(x)):
        motion.middle[seat][i] = _weighted_sum(Ad[i], x) + _weighted_sum(Bd[i], u)


def offset_term(weights: Weights, motion: Motion, pursuer: int, evader: int) -> float:
    """The mean of d'Q d over the tick."""
    Q = weights.Q[weights.kinds[pursuer]]
    first = _offset_form(Q, motion.before[pursuer], motion.before[evader])
    middle = _offset_form(Q, motion.middle[pursuer], motion.middle[evader])
    return (first + 4.0 * middle + _offset_form(Q, motion.after[pursuer], motion.after[evader])) / 6.0


def control_term(weights: Weights, seat: int, u: Vector) -> float:
    """u'R u."""
    return _quadratic_form(weights.R[weights.kinds[seat]], u)


def _offset_form(Q: Matrix, x: Vector, e: Vector) -> float:
    offset = zeros(len(Q))
    for i in range(len(Q)):
        offset[i] = x[i] - e[i]
    return _quadratic_form(Q, offset)


def _quadratic_form(weight: Matrix, x: Vector) -> float:
    total = 0.0
    for i in range(len(weight)):
        total += x[i] * _weighted_sum(weight[i], x)
    return total


def _weighted_sum(weights: Vector, x: Vector) -> float:
    """The dot product. Most weights are 0, and passing over those saves much where the entries of x are arrays."""
    total = 0.0
    for j in range(len(weights)):
        if weights[j] != 0.0:
            total += weights[j] * x[j]
    return total
