"""What a frame shows to the agents, made from the states that the platform has received."""

from typing import NamedTuple

from nashwire_games.pursuit.prediction import Predictor, predict
from nashwire_games.vectors import Integers, Matrix, Vector, zeros


class Received(NamedTuple):
    """The newest state of each agent that has reached the platform or, with a graph, one agent."""

    states: Matrix  # (agents, n)
    ticks: Integers  # (agents,): the tick that each describes, or -1 if none has come
    team: Integers  # (agents,): true unless the agent is held to be lost


class Pairing(NamedTuple):
    """Who chases whom, and who has captured whom. Both parts are empty unless the game is a chase."""

    assignment: Vector  # (pursuers,): the seat of each one's evader, or -1
    captors: Vector  # (evaders,): the seat of each one's captor, or -1


class View(NamedTuple):
    """A frame as an agent holds it. `states`, `ages` and `team` are empty if no agent needs them."""

    age: int  # ticks since the frame was made; below 0 if none has arrived
    evader: Vector  # (n,): the state that a linear game's pursuers aim at
    evader_age: Vector  # (1,): how many ticks older than the frame that state is
    means: Vector  # (groups n,): the `group_means`
    states: Matrix  # (agents, n)
    ages: Vector  # (agents,): how many ticks older than the frame each state is, or -1 for an unknown agent
    team: Vector  # (agents,): above 0 unless the agent is held to be lost
    pairing: Pairing


def is_captured(pairing: Pairing, seat: int) -> bool:
    """Whether this is the seat of an evader that has been captured."""
    assignment, captors = pairing
    evader = seat - len(assignment)
    return 0 <= evader < len(captors) and captors[evader] >= 0.0


def show_agents(received: Received, tick: int, view: View) -> None:
    """Write the `states`, `ages` and `team` of a view that has room for them."""
    for seat in range(len(view.states)):
        for i in range(len(view.evader)):
            view.states[seat][i] = received.states[seat][i]
        view.ages[seat] = tick - received.ticks[seat] if received.ticks[seat] >= 0 else -1
        view.team[seat] = received.team[seat]


def show_evader(received: Received, viewer: int, predictor: Predictor, tick: int, view: View) -> None:
    """Write the `evader` and `evader_age` of a view for the agent in the seat `viewer`.

    A viewer that has never heard of the evader is shown the mean of its neighbours, or with none its own state.
    """
    states, ticks, evader, aim = received.states, received.ticks, len(received.states) - 1, view.evader
    if ticks[evader] >= 0:
        predict(predictor, states[evader], 0, 0, aim)
        view.evader_age[0] = tick - ticks[evader]
        return
    view.evader_age[0], neighbours, neighbour = 0, 0, zeros(len(aim))
    predict(predictor, states[viewer], 0, tick - ticks[viewer], aim)
    for seat in range(evader):
        if received.team[seat] and seat != viewer:
            neighbours += 1
            predict(predictor, states[seat], 0, tick - ticks[seat], neighbour)
            for i in range(len(aim)):
                aim[i] += (neighbour[i] - aim[i]) / neighbours


def group_means(received: Received, basis: Matrix, predictor: Predictor, tick: int, view: View) -> None:
    """Write a view's `means`: the team's predicted offsets from the evader, averaged with each row of `basis`.

    They are 0 while the evader is unknown.
    """
    states, ticks, team, means = received.states, received.ticks, received.team, view.means
    n, evader = len(view.evader), len(states) - 1
    for index in range(len(basis) * n):
        means[index] = 0.0
    if ticks[evader] < 0:
        return
    pursuer_state, evader_state = zeros(n), zeros(n)
    predict(predictor, states[evader], 0, tick - ticks[evader], evader_state)
    for seat in range(evader):
        if team[seat]:
            predict(predictor, states[seat], 0, tick - ticks[seat], pursuer_state)
            for group in range(len(basis)):
                weight = basis[group][seat]
                for i in range(n if weight != 0.0 else 0):
                    means[group * n + i] += weight * (pursuer_state[i] - evader_state[i])
    for group in range(len(basis)):
        mass = 0.0
        for seat in range(evader):
            mass += basis[group][seat] * basis[group][seat] if team[seat] else 0.0
        for i in range(n if mass > 0.0 else 0):
            means[group * n + i] /= mass
