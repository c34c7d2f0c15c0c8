"""The value that the neural critic gives to a trio, and the play that follows from it.

A trio is two pursuers and an evader. A lone pursuer counts as two in one place. With d_k the distance of pursuer k, z_k
the trio's features as that pursuer sees them, and N a perceptron with two hidden layers,

    W = mean_k((d_k exp N(z_k))^-2)^(-1/2)

is the capture radius plus the metres that the evader has yet to gain: its top speed times the time to capture, or how
much nearer it will come to the target. Each side wants its top speed along the gradient of the value in its own
position, and a Dubins car turns by the slope in its heading: those are the controls of Isaacs' equation. Other
vehicles track that velocity. With N = 0 it is plain pursuit and flight.
"""

import math

from nashwire_games.pursuit.chase import TARGET, Chase
from nashwire_games.pursuit.control.features import Scene, Trio, write_features
from nashwire_games.pursuit.control.situation import Situation, evader_of
from nashwire_games.pursuit.control.tracking import LOOKAHEAD, detour, track
from nashwire_games.pursuit.critic_network import FEATURES, length_scale, log_value
from nashwire_games.pursuit.geometry import distance
from nashwire_games.pursuit.vehicles.fleet import derivative
from nashwire_games.pursuit.vehicles.steering import heading_error
from nashwire_games.pursuit.vehicles.vehicle import Setpoint
from nashwire_games.vectors import Vector, zeros

Gradients = tuple[Vector, Vector]  # of W in the features of the first pursuer, and in those of the second

_PULL = 0.03  # toward the evader, so that a pursuer on whom the value does not depend still closes in
_HEADING = -1  # in place of an axis
_SHARPEST = 1.2  # radians: the most by which the velocity that a Dubins car wants differs from its heading


def act(weights: Vector, chase: Chase, situation: Situation, assignment: Vector, seat: int, u: Vector) -> None:
    """Write an agent's control into u, which is all zeros."""
    evader = evader_of(chase, situation, assignment, seat)
    if evader < 0:
        return
    trio = _trio_of(chase, situation, assignment, seat, evader)
    if trio.first < 0:
        return
    scene, gradients = (
        Scene(trio, situation.states, zeros(6), length_scale(weights)),
        (zeros(FEATURES), zeros(FEATURES)),
    )
    x, velocity = situation.states[seat], zeros(3)
    trio_value(weights, chase, scene, gradients)
    detour(chase, seat, x, desired_velocity(chase, scene, gradients, seat, velocity), velocity)
    track(chase, seat, x, Setpoint(velocity, math.inf, chase.dt), u)  # when to drive on is for the critic to learn


def _trio_of(chase: Chase, situation: Situation, assignment: Vector, seat: int, evader: int) -> Trio:
    """A pursuer plays with the nearest of those that share its evader, and an evader against the nearest two.

    The pursuers' seats are -1 if none is in play.
    """
    pursuing = seat != evader
    first, second, nearest, next_nearest = seat if pursuing else -1, -1, 0.0 if pursuing else math.inf, math.inf
    for other in range(chase.fleet.pursuers):
        if other != seat and situation.in_play[other] and (not pursuing or assignment[other] == evader):
            apart = distance(chase.arena.dimensions, situation.states[other], situation.states[evader])
            if apart < nearest:
                first, second, nearest, next_nearest = other, first, apart, nearest
            elif apart < next_nearest:
                second, next_nearest = other, apart
    return Trio(first, first if second < 0 else second, evader)


def trio_value(weights: Vector, chase: Chase, scene: Scene, gradients: Gradients) -> float:
    """Give W, and write the scene's `facing` and the `gradients`."""
    rates, first_input, z = zeros(len(scene.states[0])), zeros(len(chase.fleet.low[0])), zeros(FEATURES)
    first_input[0] = 1.0
    for member in range(3):
        seat = scene.trio[member]
        vehicle = chase.fleet.vehicles[seat]
        derivative(chase.fleet, seat, scene.states[seat], first_input, rates)
        for i in range(2):
            scene.facing[2 * member + i] = 0.0 if vehicle.is_holonomic else rates[i] / vehicle.max_speed
    first = second = 0.0
    for member in range(2):
        write_features(chase, scene, member, z)
        first, second = second, math.exp(-2.0 * log_value(weights, z, gradients[member]))
    value = scene.scale / math.sqrt(0.5 * (first + second))
    for i in range(FEATURES):
        gradients[0][i] *= value * first / (first + second)
        gradients[1][i] *= value * second / (first + second)
    return value


def desired_velocity(chase: Chase, scene: Scene, gradients: Gradients, seat: int, velocity: Vector) -> float:
    """After `trio_value`, write the velocity that one of the trio wants. Gives how far ahead to avoid obstacles."""
    dimensions, vehicles, evader = chase.arena.dimensions, chase.fleet.vehicles, scene.trio.evader
    x, pursuing, max_speed = scene.states[seat], seat != evader, vehicles[seat].max_speed
    raiding = not pursuing and chase.objective.kind == TARGET
    goal, sign = chase.objective.target if raiding else scene.states[evader], -1.0 if pursuing else 1.0
    reach, pull = distance(dimensions, x, goal), _PULL * vehicles[evader].max_speed / max_speed if pursuing else 1.0
    square = 0.0
    for i in range(dimensions):
        velocity[i] = sign * _slope(chase, scene, gradients, seat, i)
        velocity[i] += pull * (goal[i] - x[i]) / reach if reach > 0.0 else 0.0
        square += velocity[i] * velocity[i]
    if vehicles[seat].circles and square > 0.0:
        # It turns by the slope in its heading. That vanishes on a straight run, where the slope in position leads.
        error = heading_error(x[2], velocity)
        ahead = 0.5 + 0.5 * math.cos(error)
        apart = distance(dimensions, x, scene.states[evader if pursuing else scene.trio.first])
        doubt = math.sqrt(square) * (0.05 * vehicles[seat].left_radius + 0.03 * apart)  # the error of a slope
        turn = sign * _slope(chase, scene, gradients, seat, _HEADING) / doubt + ahead * ahead * error
        heading = x[2] + min(max(turn, -_SHARPEST), _SHARPEST)
        velocity[0], velocity[1], square = math.cos(heading), math.sin(heading), 1.0
    for i in range(dimensions):
        velocity[i] *= max_speed / math.sqrt(square) if square > 0.0 else 0.0
    return reach if pursuing or raiding else LOOKAHEAD * max_speed


def _slope(chase: Chase, scene: Scene, gradients: Gradients, seat: int, axis: int) -> float:
    """The derivative of W along an axis of an agent's position, or in its `_HEADING`.

    The features are differentiated by central differences, for which the agent is moved and then put back.
    """
    x, z, slope = scene.states[seat], zeros(FEATURES), 0.0
    here, nudge = x[max(axis, 0)], 1e-6 if axis == _HEADING else 1e-6 * scene.scale
    for trial in range(4):
        sign, member = 1.0 if trial < 2 else -1.0, trial % 2
        if axis == _HEADING:
            _face(scene, seat, x[2] + sign * nudge)
        else:
            x[axis] = here + sign * nudge
        write_features(chase, scene, member, z)
        for k in range(FEATURES):
            slope += sign * gradients[member][k] * z[k]
    if axis == _HEADING:
        _face(scene, seat, x[2])
    else:
        x[axis] = here
    return 0.5 * slope / nudge


def _face(scene: Scene, seat: int, heading: float) -> None:
    for member in range(3):
        if scene.trio[member] == seat:
            scene.facing[2 * member], scene.facing[2 * member + 1] = math.cos(heading), math.sin(heading)
