"""Soccer's learner: it keeps the important roles filled, and joins the methods' orders into one policy."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Self

import numpy as np

from nashwire_games.interface import Arrays
from nashwire_games.learner import Learner, Lesson, Update, prefixed, under
from nashwire_games.soccer.game import SoccerGame
from nashwire_games.soccer.network import network_of
from nashwire_games.soccer.orders import DRAWS, SLOT, TEAM_POLICY, default_policy
from nashwire_games.soccer.roles import KEEPER, assign_roles
from nashwire_games.soccer.rules import LEFT, SIDES
from nashwire_games.soccer.styles import STYLES
from nashwire_platform.learners.soccer.adaptive import Adaptive
from nashwire_platform.learners.soccer.attack import AttackQ, Library
from nashwire_platform.learners.soccer.method import Context, Method
from nashwire_platform.learners.soccer.opponents import OpponentModel
from nashwire_platform.learners.soccer.pitch_q import PitchQ
from nashwire_platform.learners.soccer.planners import PlanQ, PolicySearch, RandomPlans
from nashwire_platform.learners.soccer.q_network import QNetwork
from nashwire_platform.learners.soccer.reports import ReportReader
from nashwire_platform.learners.soccer.safe_pass import SafePass
from nashwire_schemas.errors import InputError
from nashwire_schemas.messages import Json
from nashwire_schemas.policies import completed

# They write their orders in this order, so the last planner decides.
METHODS: dict[str, type[Method]] = {
    "adaptive": Adaptive,
    "library": Library,
    "attack_q": AttackQ,
    "safe_pass": SafePass,
    "random_plans": RandomPlans,
    "plan_q": PlanQ,
    "psp": PolicySearch,
    "opponent_model": OpponentModel,
    "q": QNetwork,
    "pitch_q": PitchQ,
}
OPPONENT = "opponent"  # the array by which training tells the left team whom it meets: a place in `Context.opponents`
OPPONENTS = "opponents"  # after the side's name: a checksum of each team, other than a style, that it trained against
MAX_ORDER, MAX_OPPONENTS = 10_000, 1000
_OF_THE_MOMENT = (
    "roles",
    "coached",
    "picks",
    "model_kind",
    "model",
    "exploration",
)  # orders that a policy file cannot give


class Coach(Learner):
    """Gives both teams their orders. What a method has learned is in the policy as `SIDE.METHOD.ARRAY`.

    A team plays by the methods that the policy has arrays for. The left team also has those that the scenario names,
    and only these learn. Orders that no method writes are taken from the policy.
    """

    def __init__(self, game: SoccerGame, policy: Arrays | None) -> None:
        policy = dict(policy or {})
        self._opponent = policy.pop(OPPONENT, None)
        self._game, self._standing = game, default_policy(game.side_size)
        self._readers = [ReportReader(side * game.side_size, size) for side, size in enumerate(game.sizes)]
        self._make_methods(policy)
        if policy:
            self._start_from(policy)

    def _make_methods(self, arrays: Arrays) -> None:
        scenario, keys = self._game.scenario, self._game.scenario.learner
        self._carried = {  # the arrays that no method has as its own: known opponents, and networks
            name: arrays[name].ravel()[:MAX_OPPONENTS] for side in SIDES if (name := f"{side}.{OPPONENTS}") in arrays
        }
        for side, team in enumerate(SIDES):
            if network_of(arrays, side):
                self._carried |= prefixed(f"{team}.network.", under(f"{team}.network.", arrays))
        self.methods: dict[str, Method] = {}  # by the prefix of their arrays
        for side, team in enumerate(SIDES):
            names = [*STYLES, *(f"custom-{n + 1}" for n in range(len(self._carried.get(f"{team}.{OPPONENTS}", ()))))]
            if side == LEFT and self._opponent is not None and self._opponent.tolist() not in range(len(names)):
                raise InputError(f"policy: {OPPONENT} is set by training alone. Remove it")
            for name, method in METHODS.items():
                learning = side == LEFT and name in keys.methods
                if learning or under(f"{team}.{name}.", arrays):
                    context = Context(
                        seed=scenario.seed,
                        side=side,
                        pool=self._game.pool,
                        reader=self._readers[side],
                        learning=learning,
                        exploration=keys.exploration * learning,
                        opponents=names,
                        opponent=int(self._opponent) if learning and self._opponent is not None else None,
                        model=keys.model,
                        task=scenario.task is not None,
                        networks=self._carried,
                    )
                    self.methods[f"{team}.{name}."] = method(context)
                    if "picks" in method.fields and round(keys.interval / self._game.dt) > DRAWS * SLOT:
                        raise InputError(f"learner.interval: {name} draws plans for 30 s ahead. Use 30 or less")

    def _start_from(self, policy: Arrays) -> None:
        plain, wanted = default_policy(self._game.side_size), self._frame()
        taught = {key: method for key, method in self.methods.items() if under(key, policy)}
        for key, method in taught.items():
            policy |= prefixed(key, method.refit(under(key, policy)))
            wanted |= prefixed(key, method.stored())
        policy = completed(policy, wanted)
        if policy["lapses"].min() < 0 or policy["lapses"].sum(axis=(1, 2)).max() > 1.001:
            raise InputError("policy: lapses are chances, so none may be negative and their sum is at most 1")
        for name in sorted(self._standing.keys() - set(_OF_THE_MOMENT)):
            if np.abs(policy[name]).max() > MAX_ORDER:
                raise InputError(f"policy: {name} has a number beyond the limit of {MAX_ORDER:,}. Use a smaller one")
            self._standing[name][:] = policy[name]
        for key, method in taught.items():
            method.restore(under(key, policy))
            for name in (name for name in method.unsigned if method.learned[name].min() < 0):
                raise InputError(f"policy: {key}{name} holds counts, so none may be negative")
            for name in method.fields:  # the policy has them as this method last wrote them
                self._standing[name][method.context.side] = plain[name][method.context.side]

    def first(self) -> Update:
        return Update(*self._orders(0))

    def update(self, lesson: Lesson) -> Update:
        roles = np.array([assign_roles(side.tolist()) for side in np.split(lesson.team, [self._game.side_size])])
        roles = self._standing["roles"] if self._game.task else roles  # a task's players keep theirs
        reassigned = not np.array_equal(roles, self._standing["roles"])
        if (lesson.done and not self._game.task) or not (reassigned or self.methods):
            return Update(None)
        self._standing["roles"] = roles
        failed = [key.rstrip(".") for key, method in self.methods.items() if not _learns(method, lesson)]
        policy, metrics = self._orders(lesson.tick)
        if reassigned:
            metrics["keepers"] = [f"{SIDES[side]}-{shirt + 1}" for side, shirt in np.argwhere(roles == KEEPER)]
        note = (
            f"rejected: the reports gave {', '.join(failed)} no finite fit"
            if failed
            else "roles reassigned" * reassigned
        )
        return Update(policy, metrics, note, bool(failed))

    def _orders(self, tick: int) -> tuple[Arrays, dict[str, Json]]:
        """The policy to play from this tick on, and the left team's metrics."""
        orders, metrics = np.zeros(len(SIDES), TEAM_POLICY), dict[str, Json]()
        for name, array in self._standing.items():
            orders[name] = array
        for method in self.methods.values():
            orders["coached"][method.context.side] |= bool(method.fields)
            method.write_orders(tick, orders[method.context.side])
            if method.context.side == LEFT:
                metrics |= method.metrics()
        policy = self.policy() | {name: orders[name].copy() for name in self._standing}
        for method in self.methods.values():
            policy |= method.exploring()
        return policy, metrics

    def policy(self) -> Arrays:
        """What another match can start from, without the orders of the moment."""
        policy = self._frame()
        for key, method in self.methods.items():
            policy |= prefixed(key, method.stored())
        return policy

    def _frame(self) -> Arrays:
        """The arrays of a policy that belong to no method."""
        return prefixed("", self._standing | self._carried)

    def save(self) -> Arrays:
        saved = self.policy() | {"memory": np.array([reader.memory for reader in self._readers])}
        for key, method in self.methods.items():
            saved |= prefixed(f"working.{key}", method.working)
        return saved

    def load(self, saved: Arrays) -> None:
        saved = prefixed("", saved)
        self._standing = {name: saved[name] for name in self._standing}
        for reader, memory in zip(self._readers, saved["memory"], strict=True):
            reader.memory = memory
        self._make_methods(saved)
        for key, method in self.methods.items():
            method.restore(under(key, saved))
            method.working = under(f"working.{key}", saved)

    def merge(self, others: Sequence[Self]) -> Update:
        for key, method in self.methods.items():
            if method.context.learning:
                method.merge([other.methods[key] for other in others])
        return Update(self.policy())


def _learns(method: Method, lesson: Lesson) -> bool:
    """Give a method a lesson, and undo it unless every number that results is one that a policy may hold."""
    before = method.save()
    with suppress(np.linalg.LinAlgError):
        method.update(lesson)
        if all(np.abs(array).max(initial=0) <= 1e30 for array in (*method.learned.values(), *method.working.values())):
            return True
    method.load(before)
    return False
