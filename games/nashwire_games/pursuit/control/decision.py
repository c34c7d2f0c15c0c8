"""An agent's part of a tick: the built-in control, and the safety filter's last word on any control."""

from typing import NamedTuple

from nashwire_games.pursuit.chase import Chase
from nashwire_games.pursuit.control.compensation import Actuation, usable_gain
from nashwire_games.pursuit.control.feedback import add_dense_feedback, add_feedback, flee
from nashwire_games.pursuit.control.guidance import guide
from nashwire_games.pursuit.control.policy import FLEEING, NASH, RANDOM, SCRIPTED, AgentPolicy, Evasion
from nashwire_games.pursuit.control.safety import Constraints, filter_control
from nashwire_games.pursuit.control.situation import ABSENT, Situation, read_view
from nashwire_games.pursuit.draws import PROBING_NOISE, RANDOM_EVASION
from nashwire_games.pursuit.geometry import add_to
from nashwire_games.pursuit.motion import Moment, phase_at
from nashwire_games.pursuit.prediction import Predictor
from nashwire_games.pursuit.view import View
from nashwire_games.vectors import Vector
from nashwire_schemas.rng import normal

_PROBE_TICKS = 5  # for how long each value of the probing noise is held: white noise would hardly move a body


class Percept(NamedTuple):
    """What an agent knows in one tick, of the tick in which its command will take effect."""

    sensed: Vector  # its own state then, as it foresees that from its sensor
    frame: View  # the newest that has reached it, with its age then. Numba allows no field to be called `view`
    predictor: Predictor


def decide(
    chase: Chase | None,
    policy: AgentPolicy,
    evasion: Evasion,
    moment: Moment,
    percept: Percept,
    connected: bool,
    situation: Situation,
    u: Vector,
) -> None:
    """Write the built-in control into u, which must be all zeros. `situation` is working space.

    An agent that is not `connected` has nothing to react to, so it coasts unless its control is scripted or random.
    """
    if evasion.play == SCRIPTED:
        for i in range(len(u)):
            u[i] = evasion.script[phase_at(evasion.script_ticks, moment.tick)][i]
    elif evasion.play == RANDOM:
        for i in range(len(u)):
            u[i] = evasion.effort * normal(moment.seed, RANDOM_EVASION, evasion.number, moment.tick // evasion.hold, i)
    elif connected:
        _react(chase, policy, evasion, moment.seat, percept, situation, u)
        add_to(u, policy.loop.trim)
        for i in range(len(u) if evasion.play == NASH and policy.probe > 0.0 else 0):
            u[i] += policy.probe * normal(moment.seed, PROBING_NOISE, moment.seat, moment.tick // _PROBE_TICKS, i)


def _react(
    chase: Chase | None,
    policy: AgentPolicy,
    evasion: Evasion,
    seat: int,
    percept: Percept,
    situation: Situation,
    u: Vector,
) -> None:
    """Write the control of an agent that follows its policy or flees."""
    sensed, view, predictor = percept.sensed, percept.frame, percept.predictor
    if chase is not None:  # noqa: SIM102 - see `chase`
        if chase.guidance.by_duels:
            guide(chase, policy, evasion, predictor, seat, sensed, view, situation, u)
            for i in range(len(u)):  # duels are solved for nominal actuators, so a weak one is asked for more
                u[i] /= usable_gain(policy.loop.actuation)
            return
    if evasion.play == FLEEING:
        flee(evasion.effort, predictor, sensed, view, u)
        return
    add_feedback(policy, predictor, sensed, view, u)
    if len(policy.dense):
        add_dense_feedback(policy.dense, predictor, seat, sensed, view, u)


def guard(
    chase: Chase | None,
    seat: int,
    percept: Percept,
    actuation: Actuation,
    situation: Situation,
    constraints: Constraints,
    kept_side: float,
    u: Vector,
) -> float:
    """Pass a control through the safety filter, if that is on. `situation` and `constraints` are working space.

    Gives the `kept_side` for the next tick: the way that the vehicle would circle, or 0 at first.
    """
    if chase is None:
        return kept_side
    if not chase.safety.is_on:
        return kept_side
    if percept.frame.age < 0:
        for other in range(len(situation.unseen)):
            situation.unseen[other] = ABSENT
    elif chase.safety.teammates_collide:
        read_view(chase, percept.predictor, percept.frame, -1, situation)
    return filter_control(chase, situation, constraints, seat, percept.sensed, actuation, kept_side, u)
