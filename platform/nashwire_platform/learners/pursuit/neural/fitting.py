"""Regression of the critic on returns, by Adam. Only this module needs the extra `neural`.

It runs as a program, which `fitter` starts and sends its work to.
"""

import contextlib
import os
import pickle
import sys
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

from nashwire_games.interface import Floats
from nashwire_games.pursuit.critic_network import FEATURES, FIRST_LAYER, HIDDEN, LAST_LAYER, SECOND_LAYER

_ADAM = optax.scale_by_adam(b2=0.99)
_OUTLIER = 0.05  # a relative error beyond this counts by its size, and not by its square


def log_value(weights: Any, z: Any) -> Any:
    """log(W / scale), as `network.appraise` has it, for features z of shape (samples, 2, FEATURES)."""
    units = z.reshape(-1, FEATURES)
    for start, stop in (FIRST_LAYER, SECOND_LAYER), (SECOND_LAYER, LAST_LAYER):
        layer = weights[start:stop].reshape(-1, HIDDEN)
        units = jax.nn.squareplus(units @ layer[:-1] + layer[-1], 1.0)
    each = z[..., 0] + (units @ weights[LAST_LAYER:-1] + weights[-1]).reshape(-1, 2)
    return -0.5 * (jnp.logaddexp(-2.0 * each[:, 0], -2.0 * each[:, 1]) - np.log(2.0))


def _loss(weights: Any, z: Any, targets: Any) -> Any:
    return optax.huber_loss(log_value(weights, z), targets, delta=_OUTLIER).mean()


@partial(jax.jit, compiler_options={"xla_cpu_multi_thread_eigen": False})  # so the cores do not change the sums
def _descend(critic: Any, count: Any, rate: Any, z: Any, targets: Any) -> Any:
    def step(carried: Any, batch: Any) -> Any:
        weights, moments = carried
        loss, gradient = jax.value_and_grad(_loss)(weights, *batch)
        change, moments = _ADAM.update(gradient, moments)
        return (weights - rate * change, moments), loss

    (weights, moments), losses = jax.lax.scan(
        step, (critic[0], optax.ScaleByAdamState(count, *critic[1:])), (z, targets)
    )
    return jnp.stack([weights, moments.mu, moments.nu]), losses[0]


def fit(critic: Floats, steps: int, rate: float, z: Floats, targets: Floats) -> tuple[Floats, float]:
    """One step of Adam for each batch of z (batches, samples, 2, FEATURES) and targets of `log_value`.

    `critic` is (3, WEIGHTS): the weights and Adam's two moments, after so many `steps`. Gives the new one, and the
    relative Bellman error of the old one on the first batch.
    """
    single = [np.asarray(array, np.float32) for array in (critic, rate, z, targets)]
    fitted, loss = _descend(single[0], np.int32(min(steps, 2**30)), *single[1:])
    return np.array(fitted, float), float(np.sqrt(2.0 * float(loss)))


def serve() -> None:
    """Answer each pickled tuple of `fit`'s arguments on standard input, until the parent process has gone."""
    with contextlib.suppress(EOFError, BrokenPipeError, pickle.UnpicklingError), os.fdopen(os.dup(1), "wb") as answers:
        os.dup2(2, 1)  # so that nothing that a library prints gets among the answers
        while True:
            pickle.dump(fit(*pickle.load(sys.stdin.buffer)), answers)
            answers.flush()


if __name__ == "__main__":
    serve()
