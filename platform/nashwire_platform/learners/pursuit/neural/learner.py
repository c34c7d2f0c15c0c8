"""The learner of a game in which some agent's method is `neural`."""

import math

import numpy as np

from nashwire_games.interface import Arrays
from nashwire_games.learner import Learner, Lesson, Update, prefixed, under
from nashwire_games.pursuit.control.policy import CRITIC_LAW
from nashwire_games.pursuit.game import PursuitGame
from nashwire_games.pursuit.policies.duels import Duels
from nashwire_platform.learners.pursuit.base import CARRIED
from nashwire_platform.learners.pursuit.neural.iteration import improve, untrained
from nashwire_platform.learners.pursuit.teams import Build, Teams

ROUNDS = 2  # of value iteration in an update
VISITED = 128  # joint states that are kept to practise from. The newest quarter of them is kept for certain
_OWN = "neural.critic."  # begins the names of its arrays


class Neural(Teams):
    """Improves one critic for both sides, by self-play around the states that the agents report.

    The agents of other methods, and the values that make the assignment, are left to `Teams`.
    """

    merge = Learner.merge  # critics that were trained apart cannot be averaged

    def __init__(self, game: PursuitGame, form: Duels, given: Arrays | None, build: Build) -> None:
        """It goes on from a `given` policy's critic."""
        super().__init__(game, form, given, build)
        assert game.rules.chase is not None
        self._chase, self._seats = game.rules.chase, self._methods == "neural"
        self._memory = untrained(self._chase, game.starts, self._rng(0))
        self._memory["visited"] = np.repeat([game.starts], VISITED, axis=0)
        carried = under(CARRIED + _OWN, given or {})
        if all(np.shape(carried.get(name, [])) == array.shape for name, array in self._memory.items()):
            self._memory = {name: carried[name].copy() for name in self._memory}
        elif given and (playing := np.flatnonzero(form.laws(self._given or {}) == CRITIC_LAW)).size:
            self._memory["played"][:] = self._memory["critic"][0] = given["network"][playing[0]]
        self._memory["visited"][0] = game.starts

    def first(self) -> Update:
        """The policy as it was given. A first lot of rounds follows, so that all is compiled before the clock runs."""
        update = super().first()
        self._practise()
        return update

    def update(self, lesson: Lesson) -> Update:
        others, visited = super().update(lesson), self._memory["visited"]
        now, order = visited[0].copy(), np.argsort(lesson.ticks, kind="stable")
        for seat, sensed in zip(lesson.seats[order], lesson.sensed[order], strict=True):
            now[seat] = sensed
        recent = VISITED // 4
        visited[recent + lesson.rng.integers(VISITED - recent)] = visited[recent - 1]
        visited[:recent] = [now, *visited[: recent - 1]]
        error = self._practise()
        if lesson.done:
            return Update(self._handed_on(), note="for the next episode")
        if not math.isfinite(error):
            return Update(None, {}, "rejected: self-play from the reported states gave no finite returns", True)
        metrics = {"bellman_error": error, "critic_rounds": int(self._memory["rounds"])}
        return Update(self._policy(), others.metrics | metrics, others.note)

    def save(self) -> Arrays:
        return super().save() | prefixed(_OWN, self._memory)

    def load(self, saved: Arrays) -> None:
        super().load(saved)
        self._memory = prefixed("", under(_OWN, saved))

    def _rng(self, rounds: int) -> np.random.Generator:
        return np.random.default_rng([self.game.scenario.seed, rounds])

    def _practise(self) -> float:
        horizon, error = self.game.ticks * self.game.dt, math.nan
        for _ in range(ROUNDS):
            rng = self._rng(int(self._memory["rounds"]) + 1)
            error = improve(self._chase, horizon, self._memory, self._memory["visited"], rng)
        return error

    def _policy(self) -> Arrays:
        policy = super()._policy()
        policy.setdefault("network", np.zeros((len(self._seats), len(self._memory["played"]))))
        policy["law"][self._seats], policy["network"][self._seats] = CRITIC_LAW, self._memory["played"]
        return policy

    def _handed_on(self) -> Arrays:
        return super()._handed_on() | prefixed(CARRIED + _OWN, self._memory)
