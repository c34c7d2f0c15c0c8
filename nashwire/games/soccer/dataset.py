"""A stored match as a data set for imitation and offline learning.

A record holds commands, and an imported log not even those. So each skill is inferred from what the player did.
"""

import numpy as np

from nashwire.games.soccer.observations import features_of
from nashwire_agents.soccer.policies.features import SCALE
from nashwire_games.interface import ACTED, Arrays, Ints, Mask, Trajectory
from nashwire_games.soccer import network, rules
from nashwire_games.soccer.game import SoccerGame
from nashwire_games.soccer.network import FEATURES, MASK, NEAREST
from nashwire_games.soccer.rules import TEAM
from nashwire_games.soccer.state import named
from nashwire_games.soccer.statistics import Frames, frames_of, touches_of

_RUNNING = 0.2  # metres a cycle, above which a player with the ball dribbles
_RELEASED = 0.7  # the ball's speed above which a kick can be a pass
_AIMED = np.radians(25.0)  # between a pass that fails and the team-mate whom it was for
_MARKING = 5.0  # metres from the nearest opponent


def dataset(game: SoccerGame, trajectory: Trajectory) -> Arrays:
    """The arrays that docs/reports.md lists. Row t of each is about tick t, and `observations` has one row more."""
    observations, acted = features_of(game, trajectory.states), trajectory.presence[1:] == ACTED
    slots = np.array([rules.SIDES.index(side) * TEAM + int(n) - 1 for side, n in (a.split("-") for a in game.agents)])
    seen = {name: observations[:-1, :, index] for index, name in enumerate(FEATURES)}
    legal = observations[:-1, :, MASK:] > 0
    present = named(trajectory.states)["players"]["present"][:, slots] > 0
    skills = _skills(frames_of(trajectory.states, game.goalies), slots, seen, present)
    allowed = np.take_along_axis(legal, skills[..., None], axis=2)[..., 0]
    return {
        "observations": observations,
        "skills": np.where(acted, np.where(allowed, skills, legal.argmax(axis=2)), -1).astype(np.int8),
        "actions": trajectory.actions[1:],
        "rewards": game.rewards(0, trajectory),
        "agents": np.array(game.agents),
        "features": np.array(FEATURES),
        "skill_names": np.array(network.SKILL_ACTIONS),
    }


def _skills(frames: Frames, slots: Ints, seen: Arrays, present: Mask) -> Ints:
    """(ticks, agents): the skill that best describes each cycle, legal or not."""
    running = np.abs(np.diff(frames.positions[:, slots], axis=0)) > _RUNNING
    on_ball = seen["legal.hold"] > 0
    marking = seen["opponent_1.distance"] < _MARKING / (_MARKING + SCALE)
    skills: Ints = np.select(
        [on_ball & running, on_ball, seen["first_to_ball"] > 0, seen["attacking"] > 0, marking],
        [network.DRIBBLE, network.HOLD, network.INTERCEPT, network.GET_OPEN, network.MARK],
        network.BUILTIN,
    )
    touches, seats = touches_of(frames), {slot: seat for seat, slot in enumerate(slots.tolist())}
    following = np.append(touches.by[1:], rules.NOBODY)
    for index in np.flatnonzero((touches.events == rules.KICKED) & (touches.at > 0)):
        tick, slot, velocity = touches.at[index] - 1, touches.by[index], frames.ball_velocity[touches.at[index]]
        seat = seats[slot]
        mates = slots[present[tick] & (slots // TEAM == slot // TEAM) & (slots != slot)]
        mates = mates[np.argsort(np.abs(frames.positions[tick, mates] - frames.positions[tick, slot]))][:NEAREST]
        if touches.shots[index]:
            skills[tick, seat] = network.SHOOT
        elif touches.passes[index]:
            ranks = np.flatnonzero(mates == following[index])
            skills[tick, seat] = network.FIRST_PASS + ranks[0] if len(ranks) else network.BUILTIN
        elif following[index] != slot and abs(velocity) > _RELEASED:
            off = np.abs(np.angle((frames.positions[tick, mates] - frames.ball[tick]) / velocity))
            skills[tick, seat] = network.FIRST_PASS + off.argmin() if (off < _AIMED).any() else network.BUILTIN
    return skills
