"""Finds the loop that best explains one agent's motion, by least squares with a price on each parameter.

Gain and drift enter linearly. Every whole number of ticks is tried as the delay, and the lag is found by Gauss-Newton
steps. A parameter leaves its nominal or its former value only if that lowers the squared misfit by `PRICE` variances,
which noise alone does about once in a billion tries. So no delay is found that the data do not call for.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nashwire_games.actuator import follow
from nashwire_games.interface import Floats, Mask
from nashwire_games.pursuit.estimation.reports import lagged
from nashwire_games.pursuit.estimation.sums import Noise, moving_sums, weights

PRICE = 80.0
_LAG_PRICE, _DRIFT_PRICE, _RETURN_PRICE = 1.5, 1.2, 0.1  # of a lag, a drift's entry and a return to nominal, in PRICEs
_LEAST_LAG = 0.1  # ticks
_MOST_GAIN = 100.0


class Hypothesis(NamedTuple):
    """One agent's loop, with times in ticks. A gain or an entry of the drift is NaN where it is still to be fitted."""

    delay: int
    lag: float
    gain: float
    drift: Floats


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


class Stretch:
    """One agent's ticks as a regression: change = response @ applied control + dt drift + noise."""

    def __init__(self, ticks: Ticks, noise: Noise, dt: float, *, at_rest: bool) -> None:
        """Unless the stretch begins `at_rest`, where a lagging actuator stood at its start is fitted too."""
        self.change, self._response, self._commands, self.states, self.valid = change, _, commands, _, valid = ticks
        self._at_rest = at_rest
        self.longest_delay, self.samples = len(commands) - len(change), int(valid.sum())
        self._weights, self._span = weights(valid, noise), noise.span
        self._ignored: Floats | None = None
        self._per_drift = np.broadcast_to(dt * np.eye(change.shape[1])[:, None], (change.shape[1], *change.shape))

    def allow_any_A(self, first: int) -> None:
        """Let the entries from the `first` on also change by any linear function of the state."""
        self._ignored = span_of(self.smoothed(self.states.T[..., None]).T)
        self._ignored[:first] = 0.0

    def smoothed(self, columns: Floats) -> Floats:
        """The weighted moving sums of some columns, (columns, ticks, n), without their part that is ignored."""
        sums: Floats = moving_sums(columns * self.valid, self._span) * self._weights
        return sums if self._ignored is None else (sums.T - self._ignored @ (self._ignored.mT @ sums.T)).T

    def terms(self, hypothesis: Hypothesis, *, slope: bool) -> tuple[Floats, Floats]:
        """The change that the fixed parameters leave, and a column for each free one, (columns, ticks, n).

        The columns are of any free gain, the free entries of the drift, any start of the actuator, and with `slope`
        last the effect's slope along the lag.
        """
        delay, lag, gain, drift = hypothesis
        effect, free = self._effect(delay, lag), np.isnan(drift)
        left = (
            self.change
            - np.where(free, 0.0, drift) @ self._per_drift[:, 0]
            - (0.0 if np.isnan(gain) else gain * effect)
        )
        columns = [effect[None][: int(np.isnan(gain))], self._per_drift[free], self._starts(lag)]
        if slope:
            columns.append((self._effect(delay, 1.001 * lag) - effect)[None] / (0.001 * lag))
        return left, np.concatenate(columns)

    def fit(self, asked: Hypothesis, *, free_lag: bool = False) -> Fit:
        """The least-squares values of the free parameters. With `free_lag`, `asked.lag` is only where that starts."""
        for _ in range(8 if free_lag and asked.lag else 0):
            lag = min(completed(asked, self._solve(asked, slope=True)[0], slope=True).lag, self.longest_delay / 2)
            settled, asked = abs(lag - asked.lag) < 1e-3 * lag, asked._replace(lag=lag)
            if settled:
                break
        values, squares = self._solve(asked, slope=False)
        found = completed(asked, values, slope=False)
        return Fit(asked, found, squares if abs(found.gain) < _MOST_GAIN else np.inf)

    def scan(self, lag: float, drift: Floats) -> Fit:
        """The best fit with this lag and drift, of all delays and gains."""
        ticks, hypothesis = len(self.change), Hypothesis(0, lag, 0.0, drift)
        longest = min(self.longest_delay, ticks - 1) if self._at_rest else self.longest_delay
        by_delay = sliding_window_view(lagged(self._commands, lag), longest + 1, axis=0)[-ticks:, :, ::-1]
        effects = self.smoothed((self._response @ by_delay).transpose(2, 0, 1)).reshape(longest + 1, -1)
        left, others = self.terms(hypothesis, slope=False)
        target, sizes = self.smoothed(left[None]).ravel(), np.square(effects).sum(axis=1)
        if len(others):
            basis = span_of(self.smoothed(others).reshape(len(others), -1).T)
            effects = effects - effects @ basis @ basis.T
        explained = np.square(effects @ target) / (np.square(effects).sum(axis=1) + 1e-12 * sizes + 1e-300)
        return self.fit(Hypothesis(int(explained.argmax()), lag, np.nan, drift))

    def _effect(self, delay: int, lag: float) -> Floats:
        applied = lagged(self._commands, lag)[self.longest_delay - delay :][: len(self.change)]
        effect: Floats = (self._response @ applied[..., None])[..., 0]
        return effect

    def _starts(self, lag: float) -> Floats:
        """The effect of a unit of each input's level at the start of the stretch."""
        if self._at_rest or not lag:
            return self._per_drift[:0]
        fading = follow(1.0, 0.0, lag)[1] ** np.arange(len(self.change))
        return self._response.transpose(2, 0, 1) * fading[:, None]

    def _solve(self, hypothesis: Hypothesis, *, slope: bool) -> tuple[Floats, float]:
        left, columns = self.terms(hypothesis, slope=slope)
        rows = self.smoothed(np.concatenate([left[None], columns])).reshape(1 + len(columns), -1)
        values = least_squares(rows[1:].T, rows[0])
        return values, float(np.square(rows[0] - values @ rows[1:]).sum())


def completed(asked: Hypothesis, values: Floats, *, slope: bool) -> Hypothesis:
    """A hypothesis with the factors of the columns of `Stretch.terms` filled in. Its lag moves by at most threefold."""
    free_gain, free, drift = int(np.isnan(asked.gain)), np.isnan(asked.drift), asked.drift.copy()
    drift[free] = values[free_gain : free_gain + free.sum()]
    gain, lag = float(values[0]) if free_gain else asked.gain, asked.lag
    if slope:
        lag = max(min(lag + float(values[-1]) / (gain or 1.0), 3 * lag), lag / 3, _LEAST_LAG)
    return Hypothesis(asked.delay, lag, gain, drift)


def freed(loop: Hypothesis) -> Hypothesis:
    """A loop with its gain and the entries of its drift to be fitted again, unless they are nominal."""
    return loop._replace(gain=1.0 if loop.gain == 1 else np.nan, drift=np.where(loop.drift != 0, np.nan, 0.0))


def span_of(columns: Floats) -> Floats:
    """Orthonormal columns, and columns of zeros, that span these. Any axes before the last two are a batch."""
    sizes = np.linalg.norm(columns, axis=-2, keepdims=True)
    basis, singular, _ = np.linalg.svd(columns / np.maximum(sizes, 1e-300), full_matrices=False)
    kept: Floats = basis * (singular > 1e-9)[..., None, :]
    return kept


def least_squares(columns: Floats, target: Floats) -> Floats:
    """The least factors of the columns that come nearest to the target, whatever their units."""
    sizes = np.maximum(np.linalg.norm(columns, axis=0), 1e-300)
    factors: Floats = (np.linalg.lstsq(columns / sizes, target, rcond=1e-9)[0].T / sizes).T
    return factors


def best_fit(stretch: Stretch, former: Hypothesis, *, any_lag: bool) -> Fit:
    """The simplest loop that explains the stretch. Without `any_lag`, a lag is sought only near the best delay."""
    none = np.zeros(len(former.drift))
    fits = [stretch.fit(former._replace(gain=np.nan)), stretch.fit(Hypothesis(0, 0.0, np.nan, none))]
    lags = {former.lag, *(2.0 ** np.arange(stretch.longest_delay.bit_length() - 1) if any_lag else ())} - {0.0}
    for drift in (
        *([former.drift] if former.drift.any() else []),
        none,
        np.where(stretch.valid.any(axis=0), np.nan, 0),
    ):
        if min(fit.squares for fit in fits) > PRICE:
            fits.append(stretch.scan(0.0, drift))
        if fits[-1].squares > PRICE < min(fit.squares for fit in fits):
            scans = [fits[-1], *(stretch.scan(float(lag), drift) for lag in sorted(lags))]
            fits.append(_trade_delay_for_lag(stretch, min(scans, key=lambda fit: fit.squares)))
    variance = max(1.0, min(fit.squares for fit in fits) / stretch.samples)

    def cost(fit: Fit) -> float:
        return fit.squares / variance + PRICE * _complexity(fit.found, former)

    def simplified(fit: Fit) -> Fit:
        while cost(simpler := min(_simpler(stretch, fit, former), key=cost, default=fit)) < cost(fit):
            fit = simpler
        return fit

    best = simplified(min(fits, key=cost))
    for fit in sorted(fits, key=lambda fit: fit.squares):  # no simplification lowers the squares
        if fit.squares / variance + PRICE * _RETURN_PRICE < cost(best) and fit.asked is not best.asked:
            best = min(best, simplified(fit), key=cost)
    return best


def polished(stretch: Stretch, present: Hypothesis) -> Fit:
    """The best values near these, of those parameters that are not nominal."""
    fit = stretch.fit(freed(present), free_lag=True)
    if present.lag and present.delay:
        return _trade_delay_for_lag(stretch, fit)
    return fit


def _trade_delay_for_lag(stretch: Stretch, start: Fit) -> Fit:
    """The best fit with a lag. Their sum is well determined, so this walks the delay up or down at a like sum."""
    best = stretch.fit(start.asked._replace(lag=start.asked.lag or 0.3), free_lag=True)
    for step in -1, 1:
        while 0 <= (delay := best.asked.delay + step) <= stretch.longest_delay and best.squares > 1:
            trial = stretch.fit(best.asked._replace(delay=delay, lag=max(best.asked.lag - step, 0.3)), free_lag=True)
            if not trial.squares < best.squares:
                break
            best = trial
    return best


def _simpler(stretch: Stretch, fit: Fit, former: Hypothesis) -> Iterator[Fit]:
    """The fits with one more parameter at its former or its nominal value."""
    asked = fit.asked
    free_lag = asked.lag != former.lag
    for gain in sorted({former.gain, 1.0, 0.0}) if np.isnan(asked.gain) else ():
        yield stretch.fit(asked._replace(gain=gain), free_lag=free_lag)
    for delay in sorted({former.delay, 0} - {asked.delay}):
        lag = max(asked.lag + asked.delay - delay, 0.3) if asked.lag and free_lag else asked.lag
        yield stretch.fit(asked._replace(delay=delay, lag=lag), free_lag=free_lag)
    for lag in sorted({former.lag, 0.0}) if free_lag and asked.lag else ():
        delay = int(np.clip(round(asked.delay + asked.lag - lag), 0, stretch.longest_delay))
        yield stretch.fit(asked._replace(delay=delay, lag=lag))
    free = np.flatnonzero(np.isnan(asked.drift))
    by_size = free[np.argsort(np.abs(fit.found.drift - former.drift)[free], kind="stable")]
    for entries in (*by_size[:8, None], *([by_size[: len(free) // 2]] if len(free) > 8 else [])):
        for values in (former.drift[entries], 0.0)[: 1 + former.drift[entries].any()]:
            drift = asked.drift.copy()
            drift[entries] = values
            yield stretch.fit(asked._replace(drift=drift), free_lag=free_lag)


def _complexity(found: Hypothesis, former: Hypothesis) -> float:
    """What a hypothesis costs, in PRICEs."""
    values, before = (np.array([*loop[:3], *loop.drift]) for loop in (found, former))
    nominal, prices = np.zeros(len(values)), np.full(len(values), _DRIFT_PRICE)
    nominal[2], prices[:3] = 1.0, (1.0, _LAG_PRICE, 1.0 if found.gain else 1 - _RETURN_PRICE)
    return float(np.where(values == before, 0.0, np.where(values == nominal, _RETURN_PRICE, prices)).sum())
