"""What pursuit's learners have in common, and the two yardsticks that learn nothing."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from nashwire_games.interface import Arrays, Floats, Mask
from nashwire_games.learner import Experience, Learner, Lesson, Update, prefixed, under
from nashwire_games.pursuit.estimates import LOOP, Estimates
from nashwire_games.pursuit.lq.game import LinearGame
from nashwire_games.pursuit.lq.nash import Solution, first_policy
from nashwire_games.pursuit.lq.riccati import NoSolution
from nashwire_platform.learners.pursuit.real_loop import Play, RealLoop
from nashwire_schemas.messages import Json

CARRIED = "memory."  # begins the name of a policy's array that takes what a learner knows to the next episode
UNSTABLE = "the fit's gains would be unstable with the estimated delay, gain and lag"
_SHOWN_STATES = 12  # a larger value matrix is too much for a history or a chart


class Rejected(Exception):
    """The data gave no policy that passes the checks. The message says why."""


class PursuitLearner(Learner):
    """Holds an estimate in `memory`, and turns it into a policy for any team. This class itself is the method `none`.

    Of the game it reads only what a learner may know: the cost, B, the start, and the walls and top speeds.
    """

    follows_the_loop = False  # whether `solve` and `is_stable` depend on `loop`

    def __init__(self, game: LinearGame, given: Arrays | None) -> None:
        """`given` is played in place of the first policy."""
        self.lq, self.communication, self._given = game.lq, game.scenario.learner.communication, given
        self._starts, self._margin = game.starts, 5 * game.scenario.noise.sensor
        self._at_a_limit = game.at_a_limit if game.has_limits else None
        self.everyone = np.ones(len(game.agents), dtype=bool)
        self.memory: Arrays = {"team": self.everyone}
        self.loop = RealLoop(self.lq, Estimates.nominal(*game.starts.shape), Play())

    def first_policy(self) -> Arrays:
        """What is played while there is no estimate."""
        return first_policy(self.lq)

    def first_value(self) -> Floats | None:
        """The value matrix from which the method begins, if it has one before its first estimate."""
        return None

    def learn(self, lesson: Lesson, experience: Experience) -> bool:
        """Take in the reports of linear motion, with the controls that were applied.

        True if there is a new estimate; `Rejected` if the old one stays.
        """
        return False

    def forget_from(self, tick: int) -> None:
        """Drop what was learned from this tick on. Those reports come again, with other controls."""

    def is_stable(self, policy: Arrays, team: Mask) -> bool:
        """Whether a policy that `solve` gave is stable in the loop that is really there, if the method checks that."""
        return True

    def solve(self, team: Mask) -> Solution | None:
        """What this team should play under the estimate, if there is one yet."""
        return None

    def stable_play(self, team: Mask) -> Solution | None:
        """As `solve`, but raises `NoSolution` if that would be unstable."""
        if (solution := self.solve(team)) is not None and not self.is_stable(solution.policy, team):
            raise NoSolution(UNSTABLE)
        return solution

    def metrics(self) -> dict[str, Json]:
        """The method's own figures on its estimate."""
        return {}

    def carry(self) -> Arrays:
        """The arrays that `recall` needs in the next episode."""
        return {}

    def recall(self, carried: Arrays) -> None:
        """Start from what `carry` gave. Arrays of another method or game are ignored."""

    def pool(self, others: Sequence[Self]) -> None:
        """Add what each of `others` learned in its episode to the estimate."""

    def first(self) -> Update:
        if not self._given and (recalled := self._improved(self.everyone)):
            return recalled
        return Update(self._given or self.first_policy(), self._stated_value(self.first_value()))

    def update(self, lesson: Lesson) -> Update:
        team, experience, news, objection = self.everyone if lesson.done else lesson.team, lesson.experience, False, ""
        loop = self.loop
        if corrections := lesson.corrections:
            self.loop, experience = (
                loop.under(Estimates(**corrections.estimates)),
                experience._replace(actions=corrections.applied),
            )
            if corrections.history is not None:
                self.forget_from(corrections.doubted_from)
                experience = corrections.history
            if np.isnan(experience.actions).any():
                experience = experience.of(~np.isnan(experience.actions[:, 0]))
        if self._at_a_limit:
            experience = experience.of(~self._at_a_limit(experience.seats, experience.sensed, self._margin))
        try:
            news = self.learn(lesson, experience)
        except Rejected as error:
            objection = f"rejected: {error}"
        outdated = (
            news or (self.follows_the_loop and self.loop is not loop) or not np.array_equal(team, self.memory["team"])
        )
        if lesson.done:  # with no figures, since a run's are of what it played
            policy = self._handed_on() if outdated or self.carry() else None
            return Update(policy, note="for the next episode" if policy else "")
        return (outdated and self._improved(team)) or Update(None, {}, objection, bool(objection))

    def merge(self, others: Sequence[Self]) -> Arrays | None:
        self.pool(others)
        return self._handed_on()

    def save(self) -> Arrays:
        return prefixed("", self.memory) | prefixed(LOOP, self.loop.estimates._asdict())

    def load(self, saved: Arrays) -> None:
        self.memory.clear()
        self.memory.update({name: array.copy() for name, array in saved.items() if not name.startswith(LOOP)})
        self.loop = self.loop.under(Estimates(**under(LOOP, saved)))

    def _handed_on(self) -> Arrays | None:
        """The policy for the next episode. It does not probe, so that any method can play it."""
        policy = (self._improved(self.everyone) or Update(None)).policy
        return policy and policy | {"probe": 0 * policy["probe"]} | prefixed(CARRIED, self.carry())

    def _improved(self, team: Mask) -> Update | None:
        try:
            whole = self.solve(self.everyone)
            solution = whole if team.all() else self.solve(team)
        except NoSolution as error:
            return Update(None, {}, f"rejected: the estimated game has no usable saddle point: {error}", True)
        if whole is None or solution is None:
            return None
        self.memory["team"] = team
        if not self.is_stable(solution.policy, team):
            return Update(self.first_policy(), {}, f"rejected: {UNSTABLE}, so the first policy is played", True)
        metrics: dict[str, Json] = {"game_value": whole.value(self._starts), "pursuers": int(team[:-1].sum())}
        metrics |= self._stated_value(whole.together())
        return Update(solution.policy, metrics | self.metrics(), solution.note)

    def _stated_value(self, P: Floats | None) -> dict[str, Json]:
        return {} if P is None or len(P) > _SHOWN_STATES else {"value_matrix": P.tolist()}


class Exact(PursuitLearner):
    """The yardstick: it is told A, and each change of it."""

    def __init__(self, game: LinearGame, given: Arrays | None) -> None:
        super().__init__(game, None)
        self._references, self._phase_at, self.memory["phase"] = game.references, game.phase, np.array(0)

    def learn(self, lesson: Lesson, experience: Experience) -> bool:
        before, self.memory["phase"] = self.memory["phase"], np.array(0 if lesson.done else self._phase_at(lesson.tick))
        return bool(before != self.memory["phase"])

    def solve(self, team: Mask) -> Solution:
        reference = self._references[int(self.memory["phase"])]
        solution = reference.best_play(team, communication=self.communication)
        return solution._replace(policy=solution.policy | {"model": reference.A})
