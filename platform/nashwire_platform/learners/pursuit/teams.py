"""The learner of a game with vehicles or several evaders. It runs a linear learner for each kind of evader."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from nashwire_games.interface import NOT_FINITE, Arrays, Corrections, Mask
from nashwire_games.learner import Experience, Learner, Lesson, Update, prefixed, under
from nashwire_games.pursuit.control.policy import CRITIC_LAW, EXACT_LAW
from nashwire_games.pursuit.critic_network import is_critic
from nashwire_games.pursuit.game import PursuitGame
from nashwire_games.pursuit.lq.game import LinearGame
from nashwire_games.pursuit.policies.duels import Duels, duel_policy
from nashwire_platform.learners.pursuit.base import CARRIED, PursuitLearner
from nashwire_platform.learners.pursuit.real_loop import Play, RealLoop
from nashwire_schemas.errors import InputError
from nashwire_schemas.policies import completed

Build = Callable[[LinearGame, str, None, Arrays], PursuitLearner]  # from a game, a method, no policy, and its memory


class Teams(Learner):
    """Each method that an agent plays by has its own learners. The tick, not the learner, makes the assignment.

    A learner hears all pursuers and the first evader of its kind. Vehicles track the gains of points whose control is
    their velocity, of which there is nothing to learn.
    """

    def __init__(self, game: PursuitGame, form: Duels, given: Arrays | None, build: Build) -> None:
        """`given` is played until there is an estimate. `exact` is refused where no solution is known."""
        self.game, self.form, self._methods = game, form, np.array(form.methods)
        self._learns = not set(form.methods) <= {"none", "exact"}
        if "exact" in form.methods:
            form.require_solution()
        self._given = given and completed(
            {k: v for k, v in given.items() if not k.startswith(CARRIED)}, form.first_policy(given)
        )
        critics = self._given.get("network") if self._given else None
        if critics is not None and not all(map(is_critic, critics[form.laws(self._given or {}) == CRITIC_LAW])):
            raise InputError("policy: a row of `network` must be a positive length scale and a critic. Train it anew")
        self._learners = {
            f"{method}.{kind}.": build(linear, method, None, under(f"{CARRIED}{method}.{kind}.", given or {}))
            for method in dict.fromkeys(form.methods)
            for kind, linear in enumerate(game.linear_games)
        }
        for learner in self._learners.values():
            learner.loop = RealLoop(learner.lq, learner.loop.estimates, Play.of(game.rules))

    def first(self) -> Update:
        return Update(self._policy())

    def update(self, lesson: Lesson) -> Update:
        if not self.game.rules.all_linear:
            return (
                Update(self._handed_on(), note="for the next episode") if lesson.done and self._learns else Update(None)
            )
        learners = self._learners.items()
        updates = [learner.update(self._heard_by(int(name.split(".")[1]), lesson)) for name, learner in learners]
        note, rejected = next((update.note for update in updates if update.note), ""), updates[0].rejected
        if not any(update.policy for update in updates):
            return Update(None, {}, note, rejected)
        metrics = {name: value for name, value in updates[0].metrics.items() if name == "bellman_error"}
        return Update(self._handed_on() if lesson.done else self._policy(), metrics, note, rejected)

    def merge(self, others: Sequence[Self]) -> Arrays | None:
        for name, learner in self._learners.items():
            learner.pool([other._learners[name] for other in others])
        return self._handed_on()

    def save(self) -> Arrays:
        parts = [prefixed(name, learner.save()) for name, learner in self._learners.items()]
        return {name: array for part in parts for name, array in part.items()}

    def load(self, saved: Arrays) -> None:
        for name, learner in self._learners.items():
            learner.load(under(name, saved))

    def _policy(self) -> Arrays:
        """Each agent's rows are its own method's. The values, and the model that predicts, are the pursuers'."""
        game, policy = self.game, prefixed("", self._given or self.form.first_policy())
        for method in dict.fromkeys(self.form.methods):
            learners = [self._learners[f"{method}.{kind}."] for kind in range(len(game.linear_games))]
            rows, wholes = self._methods == method, [learner.solve(learner.everyone) for learner in learners]
            if any(wholes):
                learned = duel_policy(
                    game.linear_games, game.rules.kinds, [learner.stable_play for learner in learners]
                )
                policy["own"][rows], policy["duels"][rows] = learned["own"][rows], learned["duels"][rows]
                policy |= {"values": learned["values"]} if rows[0] else {}
            if method == "exact" and game.scenario.objective != "quadratic":
                policy["law"][rows] = EXACT_LAW
            for kind, (learner, whole) in enumerate(
                zip(learners, wholes, strict=True) if game.rules.all_linear else ()
            ):
                own, seats = whole.policy if whole else learner.first_policy(), game.rules.seats_of(kind)
                policy["probe"][seats] = np.where(rows[seats], own["probe"], policy["probe"][seats])
                policy |= {"model": own["model"]} if rows[0] and whole else {}
        return policy

    def _handed_on(self) -> Arrays:
        policy = self._policy()
        for name, learner in self._learners.items():
            policy |= prefixed(CARRIED + name, learner.carry())
        return policy | {"probe": 0 * policy["probe"]}

    def _heard_by(self, kind: int, lesson: Lesson) -> Lesson:
        """The lesson of one linear game: of all pursuers and the first evader of this kind, in that game's seats."""
        linear, seats, corrections = self.game.linear_games[kind], self.game.rules.seats_of(kind), lesson.corrections

        def kept(reports: Experience) -> Mask:
            finite = (np.abs(reports.sensed) < NOT_FINITE).all(axis=1)  # all but the last of a run that diverged
            mask: Mask = finite & np.isin(reports.seats, seats)
            return mask

        def heard(reports: Experience) -> Experience:
            own, ticks, sensed, actions = reports.of(kept(reports))
            return Experience(np.minimum(own, len(seats) - 1), ticks, sensed, actions[:, : linear.action_size])

        if corrections:
            corrections = Corrections(
                {name: array[seats] for name, array in corrections.estimates.items()},
                corrections.applied[kept(lesson.experience), : linear.action_size],
                corrections.explained[seats],
                corrections.history and heard(corrections.history),
                corrections.doubted_from,
            )
        team, experience = np.ones(len(seats), bool), heard(lesson.experience)
        return replace(lesson, agents=linear.agents, team=team, experience=experience, corrections=corrections)
