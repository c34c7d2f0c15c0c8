"""Moving sums of residuals, in units of the noise that a right model leaves in them.

The residual of a tick holds the difference of two readings' noise. In a sum of consecutive ticks only the two ends
remain, while a misfit adds up. The last two axes of every array here are the ticks and the entries of a state.
"""

from typing import NamedTuple

import numpy as np

from nashwire_games.interface import Floats, Ints, Mask

SIGMAS = 6.5  # a sum beyond so many standard deviations is a misfit


class Noise(NamedTuple):
    """What a right model leaves in a residual. The arrays broadcast against the residuals."""

    reading: float  # the variance of a reading
    per_tick: Floats  # the variance that each tick adds
    floor: Floats  # the error of the model's own arithmetic in a tick
    span: int  # the ticks in a moving sum

    def deviation(self, ticks: Floats | int, runs: Floats | int) -> Floats:
        """The standard deviation of a sum of so many ticks, which lie in so many unbroken runs."""
        deviation: Floats = np.sqrt(2 * self.reading * runs + self.per_tick * ticks + np.square(self.floor * ticks))
        return deviation


def across(values: Floats, direction: Floats | None) -> Floats:
    """The values without their part along each tick's `direction`, which is a unit vector or 0."""
    return values if direction is None else values - direction * (values * direction).sum(axis=-1, keepdims=True)


def moving_sums(values: Floats, span: int) -> Floats:
    """Each tick's value, with those of the `span` - 1 ticks before it."""
    sums = np.cumsum(values, axis=-2)
    sums[..., span:, :] -= sums[..., :-span, :].copy()
    return sums


def weights(valid: Mask, noise: Noise) -> Floats:
    """One over the standard deviation of each moving sum of the `valid` ticks, or 0 for one that ends in no such."""
    ticks = moving_sums(valid.astype(np.float64), noise.span)
    runs = moving_sums(_ends_of_runs(valid), noise.span) + (valid & (_ends_of_runs(valid) == 0))
    found: Floats = valid / noise.deviation(np.maximum(ticks, 1), np.maximum(runs, 1))
    return found


def first_misfits(residuals: Floats, valid: Mask, noise: Noise) -> Ints:
    """For each agent, the index of the tick at which its residuals, (agents, ticks, n), first exceed the noise, or -1.

    A misfit that shows only in the sum of all ticks has the index 0.
    """
    residuals, found = residuals * valid, np.full(len(residuals), -1)
    totals = np.cumsum(residuals, axis=1)
    # The usual case: even the running totals are within what a single tick may have.
    if (np.abs(totals) < 0.8 * SIGMAS * noise.deviation(1, 1)).all():
        return found
    ticks, runs = (np.sum(part, axis=1, keepdims=True) for part in (valid, _ends_of_runs(valid)))
    found[(np.abs(totals[:, -1:]) > SIGMAS * noise.deviation(ticks, runs)).any(axis=(1, 2))] = 0
    beyond: Mask = (np.abs(moving_sums(residuals, noise.span)) * weights(valid, noise)).max(axis=2) > SIGMAS
    return np.where(beyond.any(axis=1), beyond.argmax(axis=1), found)


def _ends_of_runs(valid: Mask) -> Floats:
    """1 at the last tick of each unbroken run of valid ones."""
    ends = valid.astype(np.float64)
    ends[..., :-1, :] *= ~valid[..., 1:, :]
    return ends
