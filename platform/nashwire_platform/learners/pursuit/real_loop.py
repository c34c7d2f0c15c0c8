"""What a linear learner takes from the estimates: the game to solve, and whether a policy is stable in it."""

from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from nashwire_games.interface import Arrays, Mask
from nashwire_games.pursuit.control.policy import NASH
from nashwire_games.pursuit.estimates import Estimates
from nashwire_games.pursuit.lq import delayed
from nashwire_games.pursuit.lq.parameters import LQParameters
from nashwire_games.pursuit.lq.weakened import Weakened, weakened
from nashwire_games.pursuit.setup.rules import Rules

_ALIKE = 0.02  # estimated gains that differ by less than this share are solved for as one


class Play(NamedTuple):
    """How the agents will play a learner's policy."""

    compensated: bool = False  # they allow for the estimates
    by_duels: bool = False  # they then undo their own gains, too
    evading: bool = True  # an evader plays such a policy, and no script

    @classmethod
    def of(cls, rules: Rules) -> Self:
        evading = any(evasion.play == NASH for evasion in rules.evasions[rules.pursuers :])
        return cls(rules.compensates, rules.by_duels, evading)


class RealLoop:
    """One linear game under one set of estimates."""

    def __init__(self, lq: LQParameters, estimates: Estimates, play: Play) -> None:
        self._lq, self.estimates, self._play = lq, estimates, play
        self._gains = np.where(estimates.responsive & (not (play.by_duels and play.compensated)), estimates.gain, 1.0)
        self._judged: tuple[bytes, bool] = b"", True

    def under(self, estimates: Estimates) -> "RealLoop":
        """The same game under these estimates; this very object if they are its own."""
        if not estimates.differ_from(self.estimates).any():
            return self
        return RealLoop(self._lq, estimates, self._play)

    @cached_property
    def game(self) -> Weakened | None:
        """The game to solve, if gains make it differ from the nominal one."""
        return weakened(self._lq, self._gains, _ALIKE) if (self._gains != 1).any() and not self._play.by_duels else None

    @cached_property
    def _is_prompt(self) -> bool:
        return not (self.estimates.delay[:-1].any() or self.estimates.lag[:-1].any())

    def is_stable(self, policy: Arrays, team: Mask) -> bool:
        """Whether the team closes in under a policy that solves the game, given the estimates and its `model`."""
        if self._is_prompt and self.game is None:
            return True
        question = b"".join(array.tobytes() for array in (policy["own"], policy["shared"], policy["model"], team))
        if self._judged[0] != question:
            members, true = team[:-1] & self.estimates.responsive[:-1], self.estimates._replace(gain=self._gains)
            told = true if self._play.compensated else Estimates.nominal(*true.drift.shape)
            loop = delayed.Played(policy["model"], self._lq, policy, members, true, told)
            self._judged = question, not members.any() or delayed.is_stable(loop, evading=self._play.evading)
        return self._judged[1]
