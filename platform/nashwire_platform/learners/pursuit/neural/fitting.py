"""A new critic, and the regression of a critic on returns."""

import math
from functools import partial
from typing import cast

import numpy as np

from nashwire_games.interface import Floats
from nashwire_games.perceptron import batched
from nashwire_games.perceptron.training import Adam
from nashwire_games.pursuit.critic_network import FEATURES, HIDDEN, LAYOUT

_SECOND_DECAY = 0.99  # Adam's beta_2
_OUTLIER = 0.05  # a relative error beyond this counts by its size, and not by its square: the delta of a Huber loss


def first_weights(scale: float, output: float, rng: np.random.Generator) -> Floats:
    """A critic with this length scale, whose network has random hidden layers and gives `output` everywhere."""
    first, second = rng.normal(0.0, 0.5, (FEATURES + 1, HIDDEN)), rng.normal(0.0, HIDDEN**-0.5, (HIDDEN + 1, HIDDEN))
    return np.concatenate([scale, LAYOUT, first, second, np.zeros(HIDDEN), output], axis=None)


def log_values(weights: Floats, z: Floats) -> Floats:
    """log(W / scale) as a chase has it, for features z of shape (samples, 2, FEATURES): a row for each pursuer."""
    return _soft_minimum(z, batched.forward(weights[1:], z.reshape(-1, FEATURES))[-1])[0]


def fit(critic: Floats, steps: int, rate: float, z: Floats, targets: Floats) -> tuple[Floats, float]:
    """One step of Adam for each batch of z (batches, samples, 2, FEATURES) and targets of `log_values`.

    `critic` is (3, WEIGHTS): the weights and, under each parameter, Adam's two moments after so many `steps`. Gives the
    new one, and the relative Bellman error of the old one on the first batch.
    """
    misses = np.abs(log_values(critic[0], z[0]) - targets[0])
    squared = np.minimum(misses, _OUTLIER)
    error = float(np.sqrt(np.mean(squared * (2.0 * misses - squared))))  # of twice the Huber loss
    # Single precision takes less than half the time. The length scale is left out, and so keeps all its digits.
    fitted, z, targets = (cast(Floats, array.astype(np.float32)) for array in (critic[:, 1:], z, targets))
    moments = fitted[1:, batched.parameter_slice(fitted[0])]
    adam = Adam(fitted[0], moments[0], moments[1], _SECOND_DECAY)
    for number, (features, wanted) in enumerate(zip(z, targets, strict=True), steps + 1):
        adam.step(number, rate, features.reshape(-1, FEATURES), partial(_loss_slopes, features, wanted))
    return np.column_stack([critic[:, 0], fitted]), error


def _soft_minimum(z: Floats, outputs: Floats) -> tuple[Floats, Floats]:
    """-log(mean(exp(-2 v))) / 2 over the two pursuers' v = z_0 + N(z), and its derivative by each v."""
    exponents = -2.0 * (z[..., 0] + outputs.reshape(-1, 2))
    total = np.logaddexp(exponents[:, 0], exponents[:, 1])
    return -0.5 * (total - math.log(2.0)), np.exp(exponents - total[:, None])


def _loss_slopes(z: Floats, targets: Floats, outputs: Floats) -> Floats:
    """The derivatives of the mean Huber loss by the network's outputs."""
    values, shares = _soft_minimum(z, outputs)
    slopes = np.clip(values - targets, -_OUTLIER, _OUTLIER) / len(targets)
    return np.reshape(slopes[:, None] * shares, (-1, 1))
