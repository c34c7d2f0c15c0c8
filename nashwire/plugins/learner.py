"""Users' learners in the decision service, and their state in a policy file."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from nashwire.plugins.behaviour import check_settings
from nashwire.plugins.loader import resolve
from nashwire_games.attributes import REST, load_attributes, save_attributes
from nashwire_games.interface import USER, Arrays, Game, split_policy
from nashwire_games.learner import (
    Experience,
    Learner,
    Lesson,
    Update,
    as_update,
    blame,
    prefixed,
    run_first,
    run_update,
    under,
)
from nashwire_schemas.errors import InputError, NashwireError
from nashwire_schemas.policies import completed
from nashwire_schemas.scenario import BUILT_IN

STATE = "__state__"  # the array of a trained policy, after `USER`, that holds the bytes of a `_State`


Factory = Callable[[Game, Arrays | None], Learner]  # a game's `Kit.learner`


@dataclass
class _State:
    """What users' learners carry from one episode to the next."""

    use: str = BUILT_IN
    settings: dict[str, Any] = field(default_factory=dict)
    replaced: list[str] = field(default_factory=list)  # the game's arrays that `use` has replaced
    saved: dict[str, Arrays] = field(default_factory=dict)


class _Absent(Learner):
    def update(self, lesson: Lesson) -> None:
        return None


def make_learner(factory: Factory, game: Game, policy: Arrays | None) -> Learner:
    """The scenario's learner, starting from a policy file's arrays if given."""
    built_in = game.scenario.learner.use.lower() == BUILT_IN and ":" not in game.scenario.game
    return factory(game, policy) if built_in else Hosted(factory, game, policy)


class Hosted(Learner):
    """Runs the game's learner, and then that of `learner.use`, whose arrays are checked and laid over the policy.

    A built-in game's learner learns only if the scenario names a method. The methods of the user's class are looked up
    on the class, since an instance may have an attribute called `first`.
    """

    def __init__(self, factory: Factory, game: Game, policy: Arrays | None) -> None:
        keys, (self._given, learned) = game.scenario.learner, split_policy(policy or {})
        self._game, state = game, learned.pop(STATE, None)
        self._inner, self._laid_over = factory(game, self._given or None), prefixed(USER, learned)
        self._built_in: Arrays = {}
        self._users = {"inner": self._inner} if ":" in game.scenario.game else {}  # those whose state is carried
        self._user: Learner = _Absent()
        if keys.use.lower() != BUILT_IN:
            kind = resolve("learner.use", keys.use, Learner)
            check_settings("learner.settings", kind, keys.settings)
            with blame(kind, "as it was made"):
                self._user = self._users["user"] = kind(**copy.deepcopy(keys.settings))
        if state is not None:
            self._continue_from(state)

    def _continue_from(self, data: Any) -> None:
        state, keys, made = _State(), self._game.scenario.learner, dict(vars(self._user))
        try:
            with blame(self._user, "to load its state"):
                load_attributes(state, {REST: data.astype(np.uint8)})
                if state.use != keys.use.lower():
                    raise InputError(f"it holds the state of {state.use}. Name that class in learner.use")
                for name, learner in self._users.items():
                    type(learner).load(learner, state.saved[name])
                self._laid_over |= {name: self._given[name] for name in state.replaced}
        except NashwireError as error:
            raise InputError(f"policy: {error}") from None
        for name in sorted(state.settings.keys() | keys.settings.keys()):
            if state.settings.get(name) != keys.settings.get(name):  # the new value replaces the saved one
                if name not in made:
                    raise InputError(f"learner.settings.{name} is not that of training, and no attribute has its name")
                vars(self._user)[name] = made[name]

    def with_state(self, policy: Arrays) -> Arrays:
        """The policy with the saved state of users' learners, from which another episode can go on."""
        keys, replaced = self._game.scenario.learner, list(split_policy(self._laid_over)[0])
        state = _State(keys.use.lower(), keys.settings, replaced, {k: _saved(v) for k, v in self._users.items()})
        return policy | {USER + STATE: save_attributes(state)[REST].astype(float)}

    def first(self) -> Update:
        game, none = self._game, np.zeros(0, dtype=np.int64)
        reports = Experience(none, none, np.zeros((0, game.sensed_size)), np.zeros((0, game.action_size)))
        setting, team = (0, game.dt, game.scenario.seed, game.agents), np.ones(len(game.agents), dtype=bool)
        lesson = Lesson(*setting, team, reports, {}, None, lambda: np.zeros((0, len(team))))
        inner = run_first(self._inner, self._shown(lesson))
        if self._given and "inner" in self._users:  # whether or not its kit made use of the policy
            inner = replace(inner, policy=completed(self._given, self._given | (inner.policy or {})))
        self._built_in = inner.policy or {}
        own = run_first(self._user, self._shown(lesson))
        given = self._given.keys() | under(USER, self._laid_over).keys()
        own = replace(own, policy={name: array for name, array in (own.policy or {}).items() if name not in given})
        update = self._combined(replace(inner, policy=self._built_in), own)
        if update.rejected:
            raise NashwireError(f"{type(self._user).__name__}'s first policy was {update.note}")
        return update

    def update(self, lesson: Lesson) -> Update:
        inner = run_update(self._inner, lesson)
        self._built_in = inner.policy or self._built_in
        return self._combined(inner, run_update(self._user, self._shown(lesson)))

    def _shown(self, lesson: Lesson) -> Lesson:
        """The user's copy, which it may change."""
        experience, policy = (
            Experience._make(column.copy() for column in lesson.experience),
            prefixed("", self._built_in),
        )
        return replace(
            lesson,
            team=lesson.team.copy(),
            experience=experience,
            policy=policy,
            corrections=copy.deepcopy(lesson.corrections),
            facts={},
            known=self._game.policies.known(),
        )

    def _combined(self, inner: Update, own: Update) -> Update:
        arrays, note, rejected = own.policy or {}, own.note or inner.note, inner.rejected or own.rejected
        shapes = self._game.policies.optional_arrays() | {name: array.shape for name, array in self._built_in.items()}
        for name, array in arrays.items():
            wanted = shapes.get(name, array.shape)
            if array.shape != wanted or not (np.abs(array) < 1e30).all():
                return Update(None, own.metrics, f"rejected: {name} must be finite, and of shape {wanted}", True)
        if not arrays and inner.policy is None:
            return Update(None, inner.metrics | own.metrics, note, rejected)
        self._laid_over |= {name if name in shapes else USER + name: a.copy() for name, a in arrays.items()}
        policy = self._game.policies.overlay(self._built_in, self._laid_over)
        if self._laid_over.keys() & shapes.keys():  # the built-in method's figures are not of this policy
            return Update(policy, dict.fromkeys(inner.metrics) | own.metrics, own.note)
        return Update(policy, inner.metrics | own.metrics, note)

    def save(self) -> Arrays:
        policies = prefixed("built_in/", self._built_in) | prefixed("over/", self._laid_over)
        return policies | prefixed("inner/", _saved(self._inner)) | prefixed("user/", _saved(self._user))

    def load(self, saved: Arrays) -> None:
        self._built_in, self._laid_over = under("built_in/", saved), under("over/", saved)
        for prefix, learner in ("inner/", self._inner), ("user/", self._user):
            with blame(learner, "to load its state"):
                type(learner).load(learner, under(prefix, saved))

    @property
    def can_merge(self) -> bool:
        return all(learner.can_merge for learner in self._users.values())

    def merge(self, others: Sequence[Self]) -> Update:
        """A part that cannot merge, or whose `merge` gives no policy, keeps that of the last episode."""
        last, merged = others[-1], []
        for mine, theirs in (self._inner, [o._inner for o in others]), (self._user, [o._user for o in others]):
            with blame(mine, "to merge"):
                merged.append(as_update(type(mine).merge(mine, theirs) if mine.can_merge else None))
        self._users = {name: each if each.can_merge else last._users[name] for name, each in self._users.items()}
        self._built_in, self._laid_over = merged[0].policy or last._given, last._laid_over
        update = self._combined(Update(self._built_in), merged[1])
        if update.policy is None:
            raise NashwireError(f"{type(self._user).__name__}'s merged policy was {update.note}")
        return Update(self.with_state(update.policy))


def _saved(learner: Learner) -> Arrays:
    with blame(learner, "to save its state"):
        return {name: np.asarray(array) for name, array in type(learner).save(learner).items()}
