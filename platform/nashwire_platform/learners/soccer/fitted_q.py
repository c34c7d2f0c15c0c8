"""Fitted Q-learning: regression of a network's Q(s, a) on returns G, by Adam on the mean of (Q - G)^2 / 2."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from nashwire_games.interface import Arrays, Floats, Ints
from nashwire_games.perceptron.batched import forward
from nashwire_games.perceptron.training import Adam
from nashwire_platform.learners.soccer.method import Method
from nashwire_schemas.messages import Json

EPOCHS = 2  # passes over the samples in one fit


class Samples(NamedTuple):
    """Choices, and the returns that followed them."""

    features: Floats
    outputs: Ints  # which of the network's outputs is the Q of each
    returns: Floats


class Minibatch(NamedTuple):
    rows: Ints  # of the samples
    step: int  # Adam's, counted from 1 over all fits
    rate: float


class FittedQ(Method):
    """In a run it fits at each lesson. In training an episode only gathers samples, and `merge` fits to them all.

    `learned` has the rows that wait for a fit as `samples`, and Adam's `first_moments` and `second_moments`.
    """

    _error: float | None = None  # the mean of |Q - G| before the last fit

    def network(self) -> Floats:
        """A copy of the stored network of Q."""
        raise NotImplementedError

    def _keep(self, network: Floats, samples: Samples, *, training: bool) -> None:
        """Take the network that has been fitted to these samples."""
        raise NotImplementedError

    def _samples(self, rows: Floats) -> Samples:
        """What these rows of `samples` hold."""
        raise NotImplementedError

    def _schedule(self, count: int) -> list[Minibatch]:
        """The steps of the next fit, to so many samples. They count as taken. With too few samples there are none."""
        raise NotImplementedError

    def _shuffled(self, draw: int, count: int, parts: int) -> list[Ints]:
        """For each epoch, all of so many rows in a random order, in so many `parts`."""
        orders = self.uniform(draw, EPOCHS, count).argsort(axis=1)
        return [rows for order in orders for rows in np.array_split(order, parts)]

    def _gather(self, rows: Floats) -> None:
        """Take a lesson's samples."""
        self.learned["samples"] = np.concatenate([self.learned["samples"], rows])
        if self.context.opponent is None:
            self.merge([self])

    def merge(self, others: Sequence[Self]) -> None:
        learned, rows = self.learned, np.concatenate([other.learned["samples"] for other in others])
        learned["samples"], self._error = rows[:0], None
        if not (schedule := self._schedule(len(rows))):
            return
        features, outputs, returns = samples = self._samples(rows)
        adam = Adam(self.network(), learned["first_moments"].flatten(), learned["second_moments"].flatten())
        self._error = float(np.abs(q_values(adam.network, features)[np.arange(len(rows)), outputs] - returns).mean())
        for batch, step, rate in schedule:
            adam.step(step, rate, features[batch], partial(error_slopes, outputs[batch], returns[batch]))
        for name, moments in ("first_moments", adam.first_moments), ("second_moments", adam.second_moments):
            learned[name] = moments.reshape(learned[name].shape)
        self._keep(adam.network, samples, training=self not in others)

    def refit(self, learned: Arrays) -> Arrays:
        width = self.learned["samples"].shape[1]
        self.learned["samples"] = np.zeros((learned.get("samples", np.zeros(0)).size // width, width))
        return learned

    def metrics(self) -> dict[str, Json]:
        return {} if self._error is None else {"q_error": self._error}


def q_values(network: Floats, features: Floats) -> Floats:
    """Q, (samples, outputs)."""
    return forward(network, features)[-1]


def error_slopes(outputs: Ints, returns: Floats, q: Floats) -> Floats:
    """The derivatives of the mean of (Q(s, a) - G)^2 / 2 by each entry of `q`, (samples, outputs)."""
    slopes, rows = np.zeros_like(q), np.arange(len(q))
    slopes[rows, outputs] = (q[rows, outputs] - returns) / len(q)
    return slopes
