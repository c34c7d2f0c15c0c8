"""Q-learning of the network that chooses the left team's skills in a task.

A step runs from one decision to the team's next, so its reward R and discount g span several cycles. The network is
fitted to Peng's Q(lambda) return, G = R + g ((1 - lambda) max_b Q(s', b) + lambda G'), by Adam on the squared error.
"""

from collections.abc import Sequence
from typing import Self

import numpy as np

from nashwire_games.interface import Arrays, Floats, Ints
from nashwire_games.learner import Lesson
from nashwire_games.soccer.network import FEATURE_COUNT, MASK, SKILL_COUNT, Decision, arrays_of
from nashwire_games.soccer.orders import REPORT_SIZE, TeamPolicy
from nashwire_games.soccer.rules import SIDES
from nashwire_platform.learners.soccer.method import Context, Method
from nashwire_platform.learners.soccer.updates import adam_step, lambda_returns
from nashwire_schemas.errors import InputError
from nashwire_schemas.messages import Json

HIDDEN = 64
GAMMA, LAMBDA = 0.98, 0.8  # for each cycle, and for each decision
EPOCHS, MINIBATCHES, RATE = 2, 4, 2e-3
FIRST_EPSILON, LEAST_EPSILON, HALVED_AFTER = 0.5, 0.01, 200  # the last counts fits
PREFIX = "left.network."
PARTS = "0.weight", "0.bias", "1.weight", "1.bias"
SAMPLE_SIZE = FEATURE_COUNT + 2  # the features, the skill and the return


def q_values(weights: Sequence[Floats], features: Floats) -> tuple[Floats, Floats]:
    """Q = W1 h + b1 with h = max(0, W0 x + b0): Q, (samples, skills), and h, (samples, hidden)."""
    hidden = np.maximum(features @ weights[0].T + weights[1], 0.0)
    return hidden @ weights[2].T + weights[3], hidden


def gradients(weights: Sequence[Floats], features: Floats, skills: Ints, returns: Floats) -> list[Floats]:
    """Of the mean of (Q(s, a) - G)^2 / 2, by each of the weights."""
    (q, hidden), rows = q_values(weights, features), np.arange(len(skills))
    errors = np.zeros_like(q)
    errors[rows, skills] = (q[rows, skills] - returns) / len(skills)
    inner = (errors @ weights[2]) * (hidden > 0)
    return [inner.T @ features, inner.sum(axis=0), errors.T @ hidden, errors.sum(axis=0)]


class QNetwork(Method):
    """In a run it fits at each lesson. In training an episode only gathers `samples`, and `merge` fits to them all."""

    fields, purpose, unsigned = (), 8, ("fits", "second_moments")

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        if context.learning and not context.task:
            raise InputError("learner.methods: q learns in a task, such as keepaway or hfo, and not in a match")
        networks = context.networks
        if context.learning and PREFIX + PARTS[0] not in networks:
            first = np.random.default_rng(0).normal(0.0, (2 / FEATURE_COUNT) ** 0.5, (HIDDEN, FEATURE_COUNT))
            layers = (first, np.zeros(HIDDEN)), (np.zeros((SKILL_COUNT, HIDDEN)), np.zeros(SKILL_COUNT))
            networks |= arrays_of(layers, relu=True)
        prefix = self._prefix = f"{SIDES[context.side]}.network."
        deep, relu = prefix + "2.bias" in networks, networks.get(prefix + "relu", np.zeros(())).any()
        if deep or not relu or any(prefix + part not in networks for part in PARTS):
            raise InputError("policy: q learns a network with one hidden layer of ReLUs. Give such a one, or none")
        if prefix + "low" in networks:
            raise InputError("policy: q cannot go on with a network that clips its features. Give another, or none")
        size = sum(weight.size for weight in self._weights())
        self.learned = {name: np.zeros(size) for name in ("first_moments", "second_moments")}
        self.learned |= {"fits": np.zeros(1), "samples": np.zeros((0, SAMPLE_SIZE))}
        self._error: float | None = None

    def _weights(self) -> list[Floats]:
        return [self.context.networks[self._prefix + part] for part in PARTS]

    def refit(self, learned: Arrays) -> Arrays:
        self.learned["samples"] = np.zeros((learned.get("samples", np.zeros(0)).size // SAMPLE_SIZE, SAMPLE_SIZE))
        return learned

    def update(self, lesson: Lesson) -> None:
        if not self.context.learning:
            return
        rewards, told = lesson.rewards[:, 0], lesson.sensed[:, REPORT_SIZE:].copy().view(Decision.dtype)[:, 0]
        ticks, features = lesson.ticks - (lesson.tick - len(rewards)), told["features"]
        sound = (np.abs(features).max(axis=1) <= 1) & np.isin(told["skill"], range(SKILL_COUNT))
        rows = np.flatnonzero((told["decided"] > 0) & sound & (ticks >= 0) & self.context.reader.is_own(lesson.seats))
        rows = rows[np.argsort(ticks[rows], kind="stable")]
        ticks, features, terminal = ticks[rows], features[rows], lesson.outcome not in (None, "time_over")
        q = q_values(self._weights(), features)[0]
        values = np.where(features[:, MASK:] > 0, q, q.min(initial=0.0)).max(axis=1)
        returns = lambda_returns(ticks, lesson.seats[rows], values, rewards, GAMMA, LAMBDA, terminal=terminal)
        samples = np.column_stack([features, told["skill"][rows], returns])[terminal | (ticks < ticks.max(initial=0))]
        self.learned["samples"] = np.concatenate([self.learned["samples"], samples])
        if self.context.opponent is None:
            self.merge([self])

    def merge(self, others: Sequence[Self]) -> None:
        learned, samples = self.learned, np.concatenate([other.learned["samples"] for other in others])
        learned["samples"], self._error = samples[:0], None
        if len(samples) < MINIBATCHES:
            return
        features, skills, returns = samples[:, :-2], samples[:, -2].astype(int).clip(0, SKILL_COUNT - 1), samples[:, -1]
        weights, fits = self._weights(), int(learned["fits"][0])
        self._error = float(np.abs(q_values(weights, features)[0][np.arange(len(skills)), skills] - returns).mean())
        orders = self.uniform(fits, EPOCHS, len(samples)).argsort(axis=1)
        batches = (rows for order in orders for rows in np.array_split(order, MINIBATCHES))
        for step, rows in enumerate(batches, fits * EPOCHS * MINIBATCHES + 1):
            slope = np.concatenate(gradients(weights, features[rows], skills[rows], returns[rows]), axis=None)
            change = RATE / (1 + fits / HALVED_AFTER) * adam_step(learned, slope, step)
            changes = np.split(change, np.cumsum([weight.size for weight in weights])[:-1])
            weights = [weight - part.reshape(weight.shape) for weight, part in zip(weights, changes, strict=True)]
        learned["fits"] = learned["fits"] + 1
        self.context.networks.update({PREFIX + part: weight for part, weight in zip(PARTS, weights, strict=True)})

    def write_orders(self, tick: int, orders: TeamPolicy) -> None:
        """It writes none: the network is in the policy itself."""

    def exploring(self) -> Arrays:
        if not self.context.learning:
            return {}
        epsilon = max(LEAST_EPSILON, FIRST_EPSILON / (1 + (8 * self.learned["fits"][0] / HALVED_AFTER) ** 2))
        return {PREFIX + "epsilon": np.array(min(1.0, epsilon * self.context.exploration))}

    def metrics(self) -> dict[str, Json]:
        return {} if self._error is None else {"q_error": self._error}
