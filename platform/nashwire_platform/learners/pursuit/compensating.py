"""Pushes the estimate of each agent's loop with the policy of any method, so that the agents can allow for it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from nashwire_games.interface import Arrays
from nashwire_games.learner import Learner, Lesson, Update, as_update, prefixed, under
from nashwire_games.pursuit.estimates import Estimates
from nashwire_platform.learners.pursuit.base import CARRIED


class Compensating(Learner):
    """Adds the arrays `loop.*` to the policies of a `method`. A new estimate alone makes a new policy too."""

    def __init__(self, method: Learner, first: Estimates, *, follows: bool) -> None:
        """Unless it `follows` the lessons' estimates, the policies keep the `first`."""
        self.method, self._loops, self._follows = method, first, follows
        self._policy: Arrays = {}  # the method's last

    def first(self) -> Update:
        return self._joined(as_update(self.method.first()), self._loops)

    def update(self, lesson: Lesson) -> Update:
        loops = Estimates(**lesson.estimates) if self._follows and lesson.estimates else self._loops
        update = self._joined(self.method.update(lesson), loops)
        if lesson.done and self._follows and loops.off_nominal.any():
            policy = (update.policy or self._policy | loops.as_policy()) | {CARRIED + "estimates": np.ones(1)}
            return replace(update, policy=policy, note=update.note or "for the next episode")
        return update

    @property
    def can_merge(self) -> bool:
        return self.method.can_merge

    def merge(self, others: Sequence[Self]) -> Arrays | None:
        """Each estimate is the median of the episodes'."""
        merged = as_update(self.method.merge([other.method for other in others])).policy
        each = zip(*(other._loops for other in others), strict=True)
        self._loops = Estimates._make(np.sort(arrays, axis=0)[len(others) // 2] for arrays in each)
        estimates = self._loops.as_policy()
        return (merged or others[-1]._policy) | estimates if merged or estimates else None

    def save(self) -> Arrays:
        own = prefixed("policy/", self._policy) | prefixed("loops/", self._loops._asdict())
        return own | prefixed("method/", self.method.save())

    def load(self, saved: Arrays) -> None:
        self._policy, self._loops = under("policy/", saved), Estimates(**under("loops/", saved))
        self.method.load(under("method/", saved))

    def _joined(self, update: Update, loops: Estimates) -> Update:
        is_news = loops.differ_from(self._loops).any()
        self._policy, self._loops = update.policy or self._policy, loops
        if update.policy is None and not is_news:
            return update
        return replace(update, policy=self._policy | loops.as_policy())
