"""Turns a window of reports into a few transitions with little noise.

The dynamics are linear and do not change with time, so a weighted sum of one agent's transitions is a transition too.
Over a run of l consecutive ticks, sample f has the weights sin(pi f (k + 1/2) / l). Those sums have independent sensor
noise, and the lowest frequencies hold nearly all of the motion. A single tick would hold mostly noise.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from nashwire_games.interface import Floats, Mask


class Known(NamedTuple):
    """The parts of each agent's rate that need not be learned."""

    B: Floats | None  # (agents, n, m)
    drift: Floats  # (agents, n)


def smoothed_transitions(x: Floats, u: Floats, dt: float, count: int, given: Known) -> Floats:
    """`count` samples for each agent, each scaled so that its rate has the noise of one sensor reading.

    `x` is (agents, ticks + 1, n), with NaN where a report is missing, and `u` is (agents, ticks, m). Without `B` a
    sample is [mean state, control, rate of the state]. With it, a sample is [mean state, rate - B u],
    and the mean is exact to the order dt^4. Every rate is less the drift. A sample that the runs are too short for is
    zero.
    """
    known = ~np.isnan(x[..., 0])
    valid = known[:, 1:] & known[:, :-1]
    weights, slopes = _unbroken(valid.shape[1], count)
    if not valid.all():
        x, u, broken = np.nan_to_num(x), np.nan_to_num(u), ~valid.all(axis=1)
        weights, slopes = np.repeat(weights, len(x), axis=0), np.repeat(slopes, len(x), axis=0)
        weights[broken], slopes[broken] = _weights(valid[broken], count)
    mean, rate = 0.5 * (x[:, 1:] + x[:, :-1]), (x[:, 1:] - x[:, :-1]) / dt
    B, rate = given.B, rate - given.drift[:, None]
    if B is None:
        samples: Floats = dt * weights @ np.concatenate([mean, u, rate], axis=2)
        return samples
    free = rate - u @ B.mT
    # The trapezoid's error is dt/12 times the change of this rate over a tick, which is summed by parts.
    return dt * np.concatenate([weights @ mean + dt / 12 * (slopes @ free), weights @ free], axis=2)


def _weights(valid: Mask, count: int) -> tuple[Floats, Floats]:
    """The weight of each tick in each sample, and its slope along the ticks, both (agents, count, ticks)."""
    k = np.arange(valid.shape[1])
    first = np.maximum.accumulate(np.where(valid, 0, k + 1), axis=1)
    stop = np.minimum.accumulate(np.where(valid, len(k), k)[:, ::-1], axis=1)[:, ::-1]
    length, frequency = np.maximum(stop - first, 1)[:, None], np.arange(1, count + 1)[:, None]
    step = np.pi * frequency / length
    angle = step * (k - first + 0.5)[:, None]
    size = (2 * frequency <= length) * valid[:, None] * length.astype(np.float64) ** 2
    weights = size * np.sin(angle)
    noise = np.square(np.diff(weights)).sum(axis=2) + weights[..., 0] ** 2 + weights[..., -1] ** 2
    scale = 1 / np.sqrt(np.maximum(noise, 1.0))[..., None]
    return scale * weights, scale * size * 2 * np.tan(np.minimum(step, np.pi / 2) / 2) * np.cos(angle)


@lru_cache(maxsize=8)
def _unbroken(ticks: int, count: int) -> tuple[Floats, Floats]:
    return _weights(np.ones((1, ticks), dtype=bool), count)
