"""One agent's ticks as a regression: change = response @ applied control + dt drift + noise.

Gain and drift enter linearly. Every whole number of ticks can be tried as the delay at once, and the lag is found by
Gauss-Newton steps.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nashwire_games.interface import Floats, Mask
from nashwire_games.pursuit.estimates import LONGEST_LAG
from nashwire_games.pursuit.estimation.model import LEAST_LAG, Hypothesis
from nashwire_games.pursuit.estimation.reports import fading, lagged
from nashwire_games.pursuit.estimation.sums import Noise, across, moving_sums, weights

_SETTLED = 0.01  # a step of the lag by less than this share is the last
_MOST_GAIN = 100.0


class Fit(NamedTuple):
    """A hypothesis, with the values that were fitted to it."""

    asked: Hypothesis
    found: Hypothesis
    squares: float  # the misfit that is left, in variances


class Ticks(NamedTuple):
    """What is known of one agent in consecutive ticks."""

    change: Floats  # (ticks, n): the part of each change of state that is put down to the control and the drift
    response: Floats  # (ticks, n, m): its derivative by the applied control
    commands: Floats  # (longest delay + ticks, m)
    states: Floats  # (ticks, n): at half time
    valid: Mask  # (ticks, n)
    cut: Floats | None  # (ticks, n): as in `Validity`
    first: int  # the number of the first tick
    follows_a_change: bool  # then it is not known where a lagging actuator stood at the start, and that is fitted too
    is_whole: bool  # false if any command was lost, and is interpolated


class Stretch:
    """Fits hypotheses to some `Ticks`."""

    def __init__(self, ticks: Ticks, noise: Noise, dt: float) -> None:
        self.ticks, (count, n) = ticks, ticks.change.shape
        self.longest_delay, self.samples = len(ticks.commands) - count, int(ticks.valid.sum())
        self._weights, self._span, self._dt = weights(ticks.valid, noise), noise.span, dt
        self._ignored: Floats | None = None
        self._per_drift = np.broadcast_to(dt * np.eye(n)[:, None], (n, count, n))

    def allow_any_A(self, first: int) -> None:
        """Let the entries from the `first` on also change by any linear function of the state."""
        self._ignored = span_of(self.smoothed(self.ticks.states.T[..., None]).T)
        self._ignored[:first] = 0.0

    def smoothed(self, columns: Floats) -> Floats:
        """The weighted moving sums of some columns, (columns, ticks, n), without their part that is ignored."""
        sums: Floats = moving_sums(across(columns, self.ticks.cut) * self.ticks.valid, self._span) * self._weights
        return sums if self._ignored is None else (sums.T - self._ignored @ (self._ignored.mT @ sums.T)).T

    def terms(self, loop: Hypothesis, *, slope: bool) -> tuple[Floats, Floats]:
        """The change that the fixed parameters leave, and a column for each free one, (columns, ticks, n).

        The columns are of any free gain, the free entries of the drift, any excess, and with `slope` last the effect's
        slope along the lag.
        """
        effect, free, free_gain = self._effect(loop.delay, loop.lag), np.isnan(loop.drift), loop.gain != loop.gain
        left = (
            self.ticks.change - self._dt * np.where(free, 0.0, loop.drift) - (0.0 if free_gain else loop.gain * effect)
        )
        columns = [effect[None][: int(free_gain)], self._per_drift[free]]
        if self.ticks.follows_a_change and loop.lag:
            columns.append(self.ticks.response.transpose(2, 0, 1) * fading(loop.lag, np.arange(len(left)))[:, None])
        if slope:  # of the excess's effect too, if one has been fitted
            nudged, ages = 1.001 * loop.lag, np.arange(len(left))
            change = self._effect(loop.delay, nudged) - effect
            if np.any(loop.excess):
                faded = (fading(nudged, ages) - fading(loop.lag, ages))[:, None]
                change += self.ticks.response @ loop.excess * faded
            columns.append(change[None] / (nudged - loop.lag))
        return left, np.concatenate(columns)

    def completed(self, asked: Hypothesis, values: Floats, *, slope: bool) -> Hypothesis:
        """A hypothesis with the factors of the columns of `terms` filled in. Its lag moves by at most threefold."""
        free_gain, free, drift = int(asked.gain != asked.gain), np.isnan(asked.drift), asked.drift.copy()
        after_drift = free_gain + int(free.sum())
        drift[free] = values[free_gain:after_drift]
        gain, lag, excess = (
            float(values[0]) if free_gain else asked.gain,
            asked.lag,
            values[after_drift : len(values) - slope],
        )
        if slope:
            lag = min(
                max(lag + float(values[-1]) / (gain or 1.0), lag / 3, LEAST_LAG),
                3 * lag,
                LONGEST_LAG * self.longest_delay,
            )
        return Hypothesis(asked.delay, lag, gain, drift, excess / gain if len(excess) and abs(gain) > 1e-6 else 0.0)

    def fit(self, asked: Hypothesis, *, free_lag: bool = False) -> Fit:
        """The least-squares values of the free parameters. With `free_lag`, `asked.lag` is only where that starts."""
        for _ in range(8 if free_lag and asked.lag else 0):
            found, lag = self._solve(asked, slope=True).found, asked.lag
            asked = asked._replace(lag=found.lag, excess=found.excess)
            if abs(found.lag - lag) < _SETTLED * lag:
                break
        return self._solve(asked, slope=False)

    def scan(self, lag: float, drift: Floats) -> Fit:
        """The best fit with this lag and drift, of all delays and gains."""
        count, longest = len(self.ticks.change), min(self.longest_delay, self.ticks.first + len(self.ticks.change) - 1)
        by_delay = sliding_window_view(lagged(self.ticks.commands, lag), longest + 1, axis=0)[-count:, :, ::-1]
        effects = self.smoothed((self.ticks.response @ by_delay).transpose(2, 0, 1)).reshape(longest + 1, -1)
        left, others = self.terms(Hypothesis(0, lag, 0.0, drift), slope=False)
        target, sizes = self.smoothed(left[None]).ravel(), np.einsum("dk,dk->d", effects, effects)
        pulls, spare = effects @ target, sizes
        if len(others):
            basis = span_of(self.smoothed(others).reshape(len(others), -1).T)
            shared = effects @ basis
            pulls, spare = pulls - shared @ (target @ basis), sizes - np.square(shared).sum(axis=1)
        explained = np.square(pulls) / (np.abs(spare) + 1e-12 * sizes + 1e-300)
        return self.fit(Hypothesis(int(explained.argmax()), lag, np.nan, drift))

    def _effect(self, delay: int, lag: float) -> Floats:
        applied = lagged(self.ticks.commands, lag)[self.longest_delay - delay :][: len(self.ticks.change)]
        effect: Floats = np.einsum("tnm,tm->tn", self.ticks.response, applied)
        return effect

    def _solve(self, asked: Hypothesis, *, slope: bool) -> Fit:
        left, columns = self.terms(asked, slope=slope)
        rows = self.smoothed(np.concatenate([left[None], columns])).reshape(1 + len(columns), -1)
        values = least_squares(rows[1:].T, rows[0]) if len(columns) else np.zeros(0)
        found, rest = self.completed(asked, values, slope=slope), rows[0] - values @ rows[1:]
        is_sound = abs(found.gain) < _MOST_GAIN and found.lag < LONGEST_LAG * self.longest_delay
        return Fit(asked._replace(excess=found.excess), found, float(rest @ rest) if is_sound else np.inf)


def span_of(columns: Floats) -> Floats:
    """Orthonormal columns, and columns of zeros, that span these. Any axes before the last two are a batch."""
    sizes = np.linalg.norm(columns, axis=-2, keepdims=True)
    basis, singular, _ = np.linalg.svd(columns / np.maximum(sizes, 1e-300), full_matrices=False)
    kept: Floats = basis * (singular > 1e-9)[..., None, :]
    return kept


def least_squares(columns: Floats, target: Floats) -> Floats:
    """The least factors of the columns that come nearest to the target, whatever their units."""
    sizes = np.sqrt(np.einsum("kc,kc->c", columns, columns))
    sizes[sizes < 1e-30] = np.inf  # such a column explains nothing
    factors: Floats = (np.linalg.lstsq(columns / sizes, target, rcond=1e-9)[0].T / sizes).T
    return factors
