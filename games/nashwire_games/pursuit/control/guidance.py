"""The built-in control under a policy of duels. A guidance law gives a velocity, which the vehicle then tracks.

If every body is linear, the law gives the control itself.
"""

import math

from nashwire_games.pursuit.chase import TARGET, TIME, Chase
from nashwire_games.pursuit.control import critic
from nashwire_games.pursuit.control.exact import meeting_point
from nashwire_games.pursuit.control.policy import CRITIC_LAW, EXACT_LAW, FLEEING, AgentPolicy, Evasion
from nashwire_games.pursuit.control.situation import Situation, evader_of, nearest_in_play, read_view
from nashwire_games.pursuit.control.tracking import LOOKAHEAD, detour, track
from nashwire_games.pursuit.geometry import distance
from nashwire_games.pursuit.prediction import Predictor
from nashwire_games.pursuit.vehicles.vehicle import Setpoint
from nashwire_games.pursuit.view import View, is_captured
from nashwire_games.vectors import Integers, Vector, zero_integers, zeros


def guide(
    chase: Chase,
    policy: AgentPolicy,
    evasion: Evasion,
    predictor: Predictor,
    seat: int,
    sensed: Vector,
    view: View,
    situation: Situation,
    u: Vector,
) -> None:
    """Write into u, which is all zeros, the control of an agent that follows its policy or flees."""
    if is_captured(view.pairing, seat):
        return
    sees_all = evasion.play == FLEEING or policy.law == CRITIC_LAW
    read_view(chase, predictor, view, -1 if sees_all else _focus(chase, view, seat), situation)
    for i in range(len(sensed)):
        situation.states[seat][i] = sensed[i]
    situation.in_play[seat] = 1
    if policy.law == CRITIC_LAW and evasion.play != FLEEING:
        critic.act(policy.network, chase, situation, view.pairing.assignment, seat, u)
        return
    dimensions, max_speed = chase.arena.dimensions, chase.fleet.vehicles[seat].max_speed
    command = zeros(max(len(u), len(policy.own), dimensions))
    if evasion.play == FLEEING:
        reach = _flee(chase, situation, seat, evasion.effort, command)
    else:
        evader = evader_of(chase, situation, view.pairing.assignment, seat)
        if evader < 0:
            return
        reach = _follow_law(chase, policy, situation, view.pairing.assignment, seat, evader, command)
    if chase.guidance.all_linear:
        for i in range(len(u)):
            u[i] = command[i]
        return
    if 0.0 < max_speed < _length(dimensions, command):
        _rescale(dimensions, max_speed, command)
    detour(chase, seat, sensed, reach, command)
    drift = policy.loop.actuation.drift
    for i in range(min(dimensions, len(drift))):  # it heads into a current, so as to keep its course over the ground
        command[i] -= drift[i]
    track(chase, seat, sensed, Setpoint(command, reach + chase.objective.capture_radius, chase.dt), u)


def _is_a_race(chase: Chase) -> bool:
    """Whether control costs nothing, so that everyone goes at top speed."""
    return chase.objective.kind in (TIME, TARGET)


def _focus(chase: Chase, view: View, seat: int) -> int:
    """The one evader whose group this agent needs to predict, or -1 if it needs everyone."""
    if seat >= chase.fleet.pursuers and _is_a_race(chase):
        return -1
    evader = int(view.pairing.assignment[seat]) if seat < chase.fleet.pursuers else seat
    return -1 if evader < 0 or view.ages[evader] < 0 or is_captured(view.pairing, evader) else evader


def _flee(chase: Chase, situation: Situation, seat: int, effort: float, command: Vector) -> float:
    """Write a command straight away from the nearest pursuer. Gives how far ahead to avoid obstacles."""
    pursuer = nearest_in_play(chase, situation, seat, 0, chase.fleet.pursuers)
    max_speed = chase.fleet.vehicles[seat].max_speed
    if pursuer >= 0:
        size = effort if chase.guidance.all_linear else effort * max_speed
        _head_for(chase.arena.dimensions, situation.states[pursuer], situation.states[seat], size, command)
    return LOOKAHEAD * max_speed


def _follow_law(
    chase: Chase, policy: AgentPolicy, situation: Situation, assignment: Vector, seat: int, evader: int, command: Vector
) -> float:
    """Write the command of the exact or the linear law, in the game of this evader. Gives the distance to the goal."""
    pursuers, dimensions, x = chase.fleet.pursuers, chase.arena.dimensions, situation.states[seat]
    max_speed, in_group, group_size = chase.fleet.vehicles[seat].max_speed, zero_integers(pursuers), 0
    for other in range(pursuers):  # in a race, an evader heeds the pursuers of the other evaders too
        counts = assignment[other] == evader or (seat == evader and _is_a_race(chase))
        in_group[other] = 1 if other == seat or (counts and situation.in_play[other] > 0) else 0
        group_size += in_group[other]
    if policy.law == EXACT_LAW and group_size:
        goal = zeros(2)
        meeting_point(chase, situation.states, in_group, evader, goal)
        return _head_for(dimensions, x, goal, max_speed, command)
    if seat == evader and chase.objective.kind == TARGET and not chase.guidance.all_linear:
        return _head_for(dimensions, x, chase.objective.target, max_speed, command)
    _linear_law(chase, policy, situation, in_group, group_size, seat, evader, command)
    if _is_a_race(chase) and not chase.guidance.all_linear:
        _rescale(dimensions, max_speed, command)
    return LOOKAHEAD * max_speed if seat == evader else distance(dimensions, x, situation.states[evader])


def _linear_law(
    chase: Chase,
    policy: AgentPolicy,
    situation: Situation,
    in_group: Integers,
    group_size: int,
    seat: int,
    evader: int,
    command: Vector,
) -> None:
    """With d the offset of a pursuer in the group, and m their mean: u = -own (d - m) - duel m, u_e = -mean(duel d).

    Pursuers that do not cooperate take m = d. In a race among vehicles, an evader weighs each d by 1 / |d|³.
    """
    states, guidance, m, n = situation.states, chase.guidance, len(policy.own), len(policy.own[0])
    mean, evading = zeros(n), seat == evader
    for other in range(chase.fleet.pursuers):
        if not in_group[other] or not (evading or other == seat or guidance.cooperate):
            continue
        weight = 1.0 / group_size if guidance.cooperate or evading else 1.0
        if evading and _is_a_race(chase) and not guidance.all_linear:
            apart = max(distance(chase.arena.dimensions, states[other], states[evader]), 1e-30)
            weight /= apart * apart * apart
        gain = policy.duels[guidance.kinds[other if evading else evader]]
        for i in range(n):
            offset = weight * (states[other][i] - states[evader][i])
            mean[i] += offset
            for row in range(m):
                command[row] -= gain[row][i] * offset
    for row in range(0 if evading else m):
        for i in range(n):
            command[row] -= policy.own[row][i] * (states[seat][i] - states[evader][i] - mean[i])


def _head_for(dimensions: int, start: Vector, goal: Vector, speed: float, velocity: Vector) -> float:
    """Write the velocity of this speed from one point toward another, and give their distance."""
    for i in range(dimensions):
        velocity[i] = goal[i] - start[i]
    return _rescale(dimensions, speed, velocity)


def _rescale(dimensions: int, speed: float, velocity: Vector) -> float:
    """Scale a velocity to this speed, unless it is 0. Gives its former length."""
    length = _length(dimensions, velocity)
    for i in range(dimensions):
        velocity[i] = speed * velocity[i] / length if length > 0.0 else 0.0
    return length


def _length(dimensions: int, velocity: Vector) -> float:
    square = 0.0
    for i in range(dimensions):
        square += velocity[i] * velocity[i]
    return math.sqrt(square)
