"""Q-learning of the network that chooses the left team's skills in a task.

A step runs from one decision to the team's next, so its reward R and discount g span several cycles. The network is
fitted to Peng's Q(lambda) return, G = R + g ((1 - lambda) max_b Q(s', b) + lambda G'), by Adam on the squared error.
"""

import numpy as np

from nashwire_games.interface import Arrays, Floats, Ints
from nashwire_games.learner import Lesson
from nashwire_games.perceptron.batched import parameters_of, unpack
from nashwire_games.soccer.network import FEATURE_COUNT, MASK, SKILL_COUNT, Decision, arrays_of, stored_network
from nashwire_games.soccer.orders import REPORT_SIZE, TeamPolicy
from nashwire_games.soccer.rules import SIDES
from nashwire_platform.learners.soccer.fitted_q import EPOCHS, FittedQ, Minibatch, Samples, q_values
from nashwire_platform.learners.soccer.method import Context
from nashwire_platform.learners.soccer.updates import lambda_returns
from nashwire_schemas.errors import InputError

HIDDEN = 64
GAMMA, LAMBDA = 0.98, 0.8  # for each cycle, and for each decision
MINIBATCHES, RATE = 4, 2e-3
FIRST_EPSILON, LEAST_EPSILON, HALVED_AFTER = 0.5, 0.01, 200  # the last counts fits
PREFIX = "left.network."
PARTS = "0.weight", "0.bias", "1.weight", "1.bias"
MOMENTS = "first_moments", "second_moments"
SAMPLE_SIZE = FEATURE_COUNT + 2  # the features, the skill and the return


class QNetwork(FittedQ):
    """Its network is the one that the policy holds for the team to play."""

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
        self.learned = {name: np.zeros_like(parameters_of(self.network())) for name in MOMENTS}
        self.learned |= {"fits": np.zeros(1), "samples": np.zeros((0, SAMPLE_SIZE))}

    def update(self, lesson: Lesson) -> None:
        if not self.context.learning:
            return
        rewards, told = lesson.rewards[:, 0], lesson.sensed[:, REPORT_SIZE:].copy().view(Decision.dtype)[:, 0]
        ticks, features = lesson.ticks - (lesson.tick - len(rewards)), told["features"]
        sound = (np.abs(features).max(axis=1) <= 1) & np.isin(told["skill"], range(SKILL_COUNT))
        rows = np.flatnonzero((told["decided"] > 0) & sound & (ticks >= 0) & self.context.reader.is_own(lesson.seats))
        rows = rows[np.argsort(ticks[rows], kind="stable")]
        ticks, features, terminal = ticks[rows], features[rows], lesson.outcome not in (None, "time_over")
        q = q_values(self.network(), features)
        values = np.where(features[:, MASK:] > 0, q, q.min(initial=0.0)).max(axis=1)
        returns = lambda_returns(ticks, lesson.seats[rows], values, rewards, GAMMA, LAMBDA, terminal=terminal)
        samples = np.column_stack([features, told["skill"][rows], returns])[terminal | (ticks < ticks.max(initial=0))]
        self._gather(samples)

    def network(self) -> Floats:
        first_weight, first_bias, last_weight, last_bias = (self.context.networks[self._prefix + p] for p in PARTS)
        return stored_network([(first_weight, first_bias), (last_weight, last_bias)], relu=True)

    def _keep(self, network: Floats, samples: Samples, *, training: bool) -> None:
        self.context.networks.update({self._prefix + name: part.copy() for name, part in _parts(network).items()})

    def _samples(self, rows: Floats) -> Samples:
        return Samples(rows[:, :-2], rows[:, -2].astype(int).clip(0, SKILL_COUNT - 1), rows[:, -1])

    def _schedule(self, count: int) -> list[Minibatch]:
        if count < MINIBATCHES:
            return []
        fits = int(self.learned["fits"][0])
        self.learned["fits"] = self.learned["fits"] + 1
        batches = enumerate(self._shuffled(fits, count, MINIBATCHES), fits * EPOCHS * MINIBATCHES + 1)
        return [Minibatch(rows, step, RATE / (1 + fits / HALVED_AFTER)) for step, rows in batches]

    def stored(self) -> Arrays:
        """A policy has the moments in the order of its own arrays, and not in that of the stored network."""
        order = self._policy_order()
        return super().stored() | {name: self.learned[name][order] for name in MOMENTS}

    def restore(self, stored: Arrays) -> None:
        order = self._policy_order().argsort()
        super().restore(stored | {name: stored[name][order] for name in MOMENTS})

    def _policy_order(self) -> Ints:
        """For each number of the policy's `PARTS`, its index among the stored network's parameters."""
        indices = parameters_of(network := self.network())
        indices[:] = np.arange(len(indices))
        return np.concatenate(list(_parts(network).values()), axis=None).astype(np.int64)

    def write_orders(self, tick: int, orders: TeamPolicy) -> None:
        """It writes none: the network is in the policy itself."""

    def exploring(self) -> Arrays:
        if not self.context.learning:
            return {}
        epsilon = max(LEAST_EPSILON, FIRST_EPSILON / (1 + (8 * self.learned["fits"][0] / HALVED_AFTER) ** 2))
        return {PREFIX + "epsilon": np.array(min(1.0, epsilon * self.context.exploration))}


def _parts(network: Floats) -> Arrays:
    """The weights and biases of a stored network, by their names in a policy."""
    arrays = [array for layer in unpack(network) for array in (layer.weight, layer.bias) if array is not None]
    return dict(zip(PARTS, arrays, strict=True))
