"""What a built-in agent is given to choose its controls by."""

from typing import NamedTuple

from nashwire_games.pursuit.control.compensation import Loop
from nashwire_games.vectors import Integers, Matrices, Matrix, Vector

LINEAR_LAW, EXACT_LAW, CRITIC_LAW = range(3)  # how an agent plays a policy of duels; a policy file's array `law`
NASH, SCRIPTED, RANDOM, FLEEING = range(4)  # an evader's `play`. Every pursuer's is `NASH`: it follows its policy


class AgentPolicy(NamedTuple):
    """One agent's share of the policy. What its form of policy does not have is empty."""

    own: Matrix  # (m, n): the gain on its own offset from the evader
    probe: float  # the standard deviation of the noise that the learner wants on its control
    # The gains of one linear-quadratic game.
    shared: Matrix  # (m, groups n): the gain on the frame's means
    dense: Matrix  # (m, pursuers n): the gain on every pursuer's offset, which a user's learner may push
    # A policy of duels.
    law: int
    duels: Matrices  # (kinds, m, n): its gain in the game of one against one with each kind of opponent
    network: Vector  # the weights of the neural critic
    loop: Loop  # how its own body answers its commands


class Evasion(NamedTuple):
    """How an evader plays if it does not follow its policy."""

    play: int
    effort: float  # the size of a random or fleeing control; for a fleeing vehicle, a fraction of its top speed
    hold: int  # for how many ticks a random control is held
    script_ticks: Integers  # (steps,): the tick from which each control of its script holds
    script: Matrix  # (steps, m)
    number: int  # its place among the evaders, from 0


FOLLOWS_POLICY = Evasion(NASH, 0.0, 1, [], [], 0)  # every pursuer's
