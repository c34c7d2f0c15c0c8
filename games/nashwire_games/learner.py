"""The one learner interface. Built-in methods, a user's learner and a new game's learner all implement it."""

from __future__ import annotations

import inspect
import math
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from typing import Any, Self

import numpy as np

from nashwire_games.attributes import load_attributes, save_attributes
from nashwire_games.interface import Arrays, Corrections, Floats, Ints, Mask
from nashwire_games.interface import Experience as Experience
from nashwire_schemas.errors import NashwireError
from nashwire_schemas.messages import Json

_POSITIONAL = inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD


@dataclass(frozen=True)
class Lesson:
    """What a learner is given for one update: all that has happened since the last."""

    tick: int  # how many ticks have been played
    dt: float  # seconds in a tick
    seed: int  # the run's
    agents: tuple[str, ...]  # the agents' names. An agent's index here is its seat
    team: Mask  # (agents,): true for those that do not count as lost
    experience: Experience
    policy: Arrays  # the game's own arrays that are in force, by name
    outcome: str | None  # how the episode ended, if it has
    compute_rewards: Callable[[], Floats] = field(repr=False)
    facts: dict[str, float] = field(default_factory=dict)  # put figures here, to have them in the run's history
    known: Arrays = field(default_factory=dict)  # what the game tells a learner, such as pursuit's Q, R and B
    corrections: Corrections | None = field(default=None, repr=False)

    @property
    def done(self) -> bool:
        """Whether the episode has ended. The policy from this update is stored, but not played in this episode."""
        return self.outcome is not None

    @cached_property
    def rewards(self) -> Floats:
        """Each agent's reward in each tick since the last update, (ticks, agents). The last row is of `tick - 1`."""
        return self.compute_rewards()

    @cached_property
    def rng(self) -> np.random.Generator:
        """Seeded by the run and the tick."""
        return np.random.default_rng([self.seed, self.tick])

    @property
    def seats(self) -> Ints:
        """(reports,): who sent each report that was delivered since the last update, in order of arrival."""
        return self.experience.seats

    @property
    def ticks(self) -> Ints:
        """(reports,): the tick that each report answered."""
        return self.experience.ticks

    @property
    def sensed(self) -> Floats:
        """(reports, entries): what the agent sensed after that tick."""
        return self.experience.sensed

    @property
    def actions(self) -> Floats:
        """(reports, entries): what it commanded in that tick."""
        return self.experience.actions

    @property
    def applied(self) -> Floats:
        """(reports, entries): the control that acted on it in that tick, by the `estimates`; NaN if unknown."""
        return self.corrections.applied if self.corrections else self.experience.actions

    @property
    def estimates(self) -> Arrays:
        """In pursuit, each agent's `delay` and `lag` in seconds and `gain`, (agents,), and `drift`, (agents, n)."""
        return self.corrections.estimates if self.corrections else {}


@dataclass(frozen=True)
class Update:
    """What a learner made of one lesson."""

    policy: Arrays | None  # None: nothing to push
    metrics: dict[str, Json] = field(default_factory=dict)  # small figures for the history and the summary
    note: str = ""  # why nothing was pushed, or what is unusual about the policy
    rejected: bool = False  # the data gave a policy that failed its checks, or none


class Learner:
    """Turns experience into policies, on the platform. It is called from one thread at a time.

    One that a scenario names in `learner.use` is made with `learner.settings` as keyword arguments. Where a method
    gives a policy, it may return an `Update`, a dict of arrays, or None for no change.
    """

    def first(self) -> Any:
        """The policy that an episode starts with. In training, what earlier episodes taught is loaded by then.

        A user's may be `first(self, lesson)`, with or without a default, and gets a lesson of tick 0 with no reports.
        """
        return Update(None)

    def update(self, lesson: Lesson) -> Any:
        """Learn from a lesson, and give the policy to push. The last lesson of an episode is `done`.

        `update(self, tick, team, experience)` is accepted too, and is not given that last lesson.
        """
        raise NotImplementedError

    def save(self) -> Arrays:
        """All of its state, as copies. By default that is every attribute."""
        return save_attributes(self)

    def load(self, saved: Arrays) -> None:
        """Continue from what `save` gave."""
        load_attributes(self, saved)

    def merge(self, others: Sequence[Self]) -> Any:
        """Take in what `others` learned, each a copy of this learner that has played one episode, and give the policy.

        Training plays episodes side by side if a learner has this method, and otherwise one after another.
        """
        raise NotImplementedError

    @property
    def can_merge(self) -> bool:
        """Whether its class has a `merge` of its own."""
        return type(self).merge is not Learner.merge


def run_update(learner: Learner, lesson: Lesson) -> Update:
    """Give a lesson to a learner. The platform calls this, and never `update` itself.

    Whatever the learner raises, `SystemExit` included, becomes a `NashwireError` with its traceback.
    """
    with blame(learner, f"at tick {lesson.tick}"):
        method = _method(learner, "update")
        if _takes_reports(getattr(method, "__func__", method), bound=inspect.ismethod(method)):
            update = as_update(None if lesson.done else method(lesson.tick, lesson.team, lesson.experience))
        else:
            update = as_update(method(lesson))
        stated = {name: float(value) for name, value in lesson.facts.items() if math.isfinite(value)}
    return replace(update, metrics=update.metrics | stated) if stated else update


def run_first(learner: Learner, lesson: Lesson) -> Update:
    """Ask a user's learner for its first policy."""
    with blame(learner, "to give its first policy"):
        method = _method(learner, "first")
        parameters = inspect.signature(method).parameters
        if "lesson" in parameters and parameters["lesson"].kind is not inspect.Parameter.POSITIONAL_ONLY:
            return as_update(method(lesson=lesson))
        # Under another name it is the first parameter, unless that is an option, such as `scale=1.0`.
        first = next(iter(parameters.values()), None)
        wanted = first and first.kind in _POSITIONAL and (first.default is None or first.default is first.empty)
        return as_update(method(lesson) if wanted else method())


def as_update(answer: Update | Mapping[str, Any] | None) -> Update:
    """What a learner's method returned, as an `Update`."""
    if isinstance(answer, Update):
        return answer
    return Update({name: np.array(value, float) for name, value in (answer or {}).items()} or None)


@contextmanager
def blame(culprit: object, when: str) -> Iterator[None]:
    """Report an exception or a `sys.exit` in the block as the failure of `culprit`, an object or its class."""
    try:
        yield
    except NashwireError:
        raise
    except (Exception, SystemExit):  # noqa: BLE001 - whatever a user's code does wrong
        name = (culprit if isinstance(culprit, type) else type(culprit)).__name__
        raise NashwireError(f"{name} failed {when}:\n{traceback.format_exc().rstrip()}") from None


def _method(learner: Learner, name: str) -> Any:
    """A bound method of the learner's class, since an instance may have an attribute called `first`."""
    return inspect.getattr_static(type(learner), name).__get__(learner, type(learner))


@cache
def _takes_reports(update: Callable[..., Any], *, bound: bool) -> bool:
    """Whether `update` has the form `update(tick, team, experience)`: by those names, or since one lesson won't do."""
    signature = inspect.signature(partial(update, None) if bound else update)
    try:
        signature.bind(None)
    except TypeError:
        return True
    return list(signature.parameters)[:3] == ["tick", "team", "experience"]


def under(prefix: str, arrays: Arrays) -> Arrays:
    """The arrays whose names begin with `prefix`, by the rest of their names."""
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}


def prefixed(prefix: str, arrays: Arrays) -> Arrays:
    """Copies of the arrays, named as `under` finds them."""
    return {prefix + name: array.copy() for name, array in arrays.items()}
