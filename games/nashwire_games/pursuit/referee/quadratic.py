"""The quadratic cost, for results, rewards and learners alike.

With d a pursuer's offset from its evader, u its control and w the evader's, the cost of an evader's game is

    1/2 integral( mean over its pursuers of (d'Q d + u'R u) - w'R_e w ).

Controls are held over a tick, and d'Q d is integrated by Simpson's rule. Besides plain and compiled, these functions
run on many pursuers and ticks at once: each entry of a state, a control or a weight may be a NumPy array.
"""

from typing import NamedTuple

from nashwire_games.pursuit.geometry import dot
from nashwire_games.pursuit.motion import LinearSteps, step_linear
from nashwire_games.pursuit.referee.state import Motion
from nashwire_games.vectors import Integers, Matrices, Matrix, Vector, zeros


class Weights(NamedTuple):
    """The weights of the cost, by kind of agent, and what is needed to find the states at half time."""

    Q: Matrices  # (kinds, n, n). Among vehicles, n is the length of a position
    R: Matrices  # (kinds, m, m). Among vehicles it weighs a body's mean velocity over the tick, in place of its control
    index_of: Integers  # (agents,): the index of each one's Q and R
    is_diagonal: bool  # whether every Q is, which saves most of the work
    half_steps: LinearSteps  # of dt / 2
    drifting: bool  # whether the scenario lets a body drift, which the half steps know nothing of


def linear_game_cost(weights: Weights, phase: int, dt: float, motion: Motion) -> float:
    """The cost of a tick in which every body is linear, and all pursuers chase one evader."""
    evader, total = len(motion.before) - 1, 0.0
    for seat in range(evader + 1):
        write_linear_middle(weights, phase, motion, seat)
    for seat in range(evader):
        total += offset_term(weights, motion, seat, evader) + control_term(weights, seat, motion.controls[seat])
    return game_cost(dt, total / evader, control_term(weights, evader, motion.controls[evader]))


def game_cost(dt: float, pursuers_terms: float, evaders_term: float) -> float:
    """The cost of a tick of one evader's game, from the mean of its pursuers' terms and its own `control_term`."""
    return 0.5 * dt * (pursuers_terms - evaders_term)


def write_linear_middle(weights: Weights, phase: int, motion: Motion, seat: int) -> None:
    """Write a linear body's state at half time, without noise or limits."""
    half_steps, middle = weights.half_steps, motion.middle[seat]
    Ad, Bd = half_steps.Ad[phase], half_steps.Bd[phase][half_steps.B_index[seat]]
    step_linear(Ad, Bd, motion.before[seat], motion.controls[seat], middle)
    if weights.drifting:
        undisturbed = zeros(len(middle))
        step_linear(Ad, Bd, middle, motion.controls[seat], undisturbed)
        add_half_of_drift(undisturbed, motion.after[seat], middle)


def add_half_of_drift(undisturbed: Vector, after: Vector, middle: Vector) -> None:
    """Move a body's state at half time by half of what a drift has added over the whole tick."""
    for i in range(len(middle)):
        middle[i] = middle[i] + 0.5 * (after[i] - undisturbed[i])


def offset_term(weights: Weights, motion: Motion, pursuer: int, evader: int) -> float:
    """The mean of d'Q d over the tick."""
    Q = weights.Q[weights.index_of[pursuer]]
    first = _offset_form(Q, weights.is_diagonal, motion.before[pursuer], motion.before[evader])
    middle = _offset_form(Q, weights.is_diagonal, motion.middle[pursuer], motion.middle[evader])
    last = _offset_form(Q, weights.is_diagonal, motion.after[pursuer], motion.after[evader])
    return (first + 4.0 * middle + last) / 6.0


def control_term(weights: Weights, seat: int, u: Vector) -> float:
    """u'R u."""
    R, total = weights.R[weights.index_of[seat]], 0.0
    for i in range(len(R)):
        total += u[i] * dot(R[i], u)
    return total


def _offset_form(Q: Matrix, is_diagonal: bool, x: Vector, e: Vector) -> float:
    """d'Q d for d = x - e, where Q is symmetric."""
    total = 0.0
    for i in range(len(Q)):
        offset = x[i] - e[i]
        total += Q[i][i] * offset * offset
    for i in range(0 if is_diagonal else len(Q)):
        cross = 0.0
        for j in range(i):
            cross += Q[i][j] * (x[j] - e[j])
        total += 2.0 * cross * (x[i] - e[i])
    return total
