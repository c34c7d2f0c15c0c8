"""Chooses the simplest loop that explains one agent's stretch of ticks, by putting a price on each parameter.

A parameter leaves its nominal or its former value only if that lowers the squared misfit by `PRICE` variances, far more
than noise alone does. So no delay is found that the data do not call for.
"""

from collections.abc import Iterator

import numpy as np

from nashwire_games.pursuit.estimation.model import Hypothesis
from nashwire_games.pursuit.estimation.stretch import Fit, Stretch

PRICE = 80.0
_LAG_PRICE, _DRIFT_PRICE, _RETURN_PRICE = 1.5, 1.2, 0.1  # of a lag, a drift's entry and a return to nominal, in PRICEs
_BOOST_PRICE = 2.5  # of a gain above 1. Under a steady command a drift looks the same, and is the safer belief
_SLUGGISH_PRICE = 3.0  # more for a lag beyond the longest delay, which at first looks like an actuator that is stuck
_UNEXPLAINED = 0.01  # the share of a misfit that a new loop may leave where commands were lost
_PROMISING = 0.3  # a lag is sought only beside a delay that leaves at most this share of the misfit
_TICKS_PER_PRICE = 5.0
_SHORT_LAG = 0.3  # ticks: where the search for a lag begins beside a pure delay


def explains(fit: Fit, stretch: Stretch, before: Fit) -> bool:
    """Whether a fit leaves no more than the noise and lost commands do, given the fit `before`."""
    return fit.squares < 2 * stretch.samples + PRICE + (
        0.0 if stretch.ticks.is_whole else _UNEXPLAINED * before.squares
    )


def has_enough_ticks(fit: Fit, stretch: Stretch, former: Hypothesis) -> bool:
    """Whether the stretch is long enough for so many new values. Over a few ticks, many loops fit alike."""
    return bool(stretch.ticks.valid.any(axis=1).sum() >= _TICKS_PER_PRICE * _complexity(fit.found, former))


def is_tight(fit: Fit, stretch: Stretch) -> bool:
    """Whether a fit leaves about what the noise does."""
    return fit.squares < 1.3 * stretch.samples + PRICE


def best_fit(stretch: Stretch, present: Fit, former: Hypothesis, *, thorough: bool) -> Fit:
    """The simplest loop that explains the stretch better than the `present` one, or else the nearest to doing so.

    Unless `thorough`, a lag is sought only near the best delay, and only if that is promising.
    """
    none, any_drift = np.zeros(len(former.drift)), np.where(stretch.ticks.valid.any(axis=0), np.nan, 0.0)
    fits = [stretch.fit(former._replace(gain=np.nan)), stretch.fit(Hypothesis(0, 0.0, np.nan, none))]
    for drift in (*([former.drift] if former.drift.any() else []), none, any_drift):
        if _best(fits).squares > PRICE:
            fits += _timings(
                stretch, present, former._replace(drift=drift), thorough=thorough and not is_tight(_best(fits), stretch)
            )
    if _best(fits).squares > _PROMISING * present.squares and not explains(_best(fits), stretch, present):
        return _best(fits)
    variance = max(1.0, _best(fits).squares / max(stretch.samples, 1))

    def cost(fit: Fit) -> float:
        is_sluggish = former.lag != fit.found.lag > stretch.longest_delay
        return fit.squares / variance + PRICE * (_complexity(fit.found, former) + _SLUGGISH_PRICE * is_sluggish)

    def simplified(fit: Fit) -> Fit:
        while simpler := next((one for one in _simpler(stretch, fit, former) if cost(one) < cost(fit)), None):
            fit = simpler
        return fit

    cheapest, closest = min(fits, key=cost), _best(fits)
    best = simplified(cheapest)
    if best.found.gain > 1:
        best = min(best, simplified(stretch.fit(best.asked._replace(gain=former.gain, drift=any_drift))), key=cost)
    if closest is not cheapest and (best.squares - closest.squares) / variance > PRICE / 2:
        best = min(best, simplified(closest), key=cost)
    return stretch.fit(best.asked, free_lag=best.asked.lag != former.lag)


def polished(stretch: Stretch, loop: Hypothesis) -> Fit:
    """The best values near these, of those parameters that are not nominal."""
    asked = loop._replace(gain=1.0 if loop.gain == 1 else np.nan, drift=np.where(loop.drift != 0, np.nan, 0.0))
    return _trade_delay_for_lag(stretch, asked) if loop.lag and loop.delay else stretch.fit(asked, free_lag=True)


def _best(fits: list[Fit]) -> Fit:
    return min(fits, key=lambda fit: fit.squares)


def _timings(stretch: Stretch, present: Fit, former: Hypothesis, *, thorough: bool) -> list[Fit]:
    """With the drift of `former`: the best pure delay, and if that leaves anything, the best delay with a lag."""
    pure = stretch.scan(0.0, former.drift)
    if pure.squares < PRICE or not (thorough or former.lag or pure.squares < _PROMISING * present.squares):
        return [pure]
    lags = {former.lag, *(3.0 ** np.arange(1, np.log(stretch.longest_delay) / np.log(3)) if thorough else ())} - {0.0}
    start = _best([pure, *(stretch.scan(float(lag), former.drift) for lag in sorted(lags))])
    return [pure, _trade_delay_for_lag(stretch, start.asked._replace(lag=start.asked.lag or _SHORT_LAG))]


def _trade_delay_for_lag(stretch: Stretch, start: Hypothesis) -> Fit:
    """The best fit with a lag. Delay and lag have a well determined sum, so this moves time from one to the other."""
    best, step, tried = stretch.fit(start, free_lag=True), -1, {start.delay}
    while best.squares > 1:
        delay = min(max(best.asked.delay + step, 0), stretch.longest_delay)
        if delay not in tried:
            tried.add(delay)
            lag = max(best.asked.lag + best.asked.delay - delay, _SHORT_LAG)
            if (trial := stretch.fit(best.asked._replace(delay=delay, lag=lag), free_lag=True)).squares < best.squares:
                best, step = trial, 2 * step
                continue
        untried = [
            side
            for side in (-1, 1)
            if 0 <= best.asked.delay + side <= stretch.longest_delay and best.asked.delay + side not in tried
        ]
        if not untried:
            break
        step = untried[0]
    return best


def _simpler(stretch: Stretch, fit: Fit, former: Hypothesis) -> Iterator[Fit]:
    """The fits with one more parameter at its former or its nominal value, the likeliest first."""
    asked, free = fit.asked, np.flatnonzero(np.isnan(fit.asked.drift))
    free_lag = asked.lag != former.lag
    by_size = free[np.argsort(np.abs(fit.found.drift - former.drift)[free], kind="stable")]
    halves = [by_size[: len(free) >> shift] for shift in range(len(free).bit_length() - 1)]
    for entries in (*halves, *by_size[:8, None]):
        for values in (former.drift[entries], 0.0)[: 1 + former.drift[entries].any()]:
            drift = asked.drift.copy()
            drift[entries] = values
            yield stretch.fit(asked._replace(drift=drift), free_lag=free_lag)
    for gain in (
        dict.fromkeys([former.gain, 1.0, *([0.0] if abs(fit.found.gain) < 0.5 else [])]) if np.isnan(asked.gain) else ()
    ):
        yield stretch.fit(asked._replace(gain=gain), free_lag=free_lag)
    for lag in dict.fromkeys([former.lag, 0.0]) if free_lag and asked.lag else ():
        delay = int(np.clip(round(asked.delay + asked.lag - lag), 0, stretch.longest_delay))
        yield stretch.fit(asked._replace(delay=delay, lag=lag))
    for delay in dict.fromkeys([former.delay, 0]):
        if delay != asked.delay:
            lag = max(asked.lag + asked.delay - delay, _SHORT_LAG) if asked.lag and free_lag else asked.lag
            yield stretch.fit(asked._replace(delay=delay, lag=lag), free_lag=free_lag)


def _complexity(found: Hypothesis, former: Hypothesis) -> float:
    """What a hypothesis costs, in PRICEs."""
    values, before = ([loop.delay, loop.lag, loop.gain, *loop.drift.tolist()] for loop in (found, former))
    nominal = [0, 0, 1, *[0] * len(found.drift)]
    gain_price = _BOOST_PRICE if found.gain > 1 else 1.0 if found.gain else 1 - _RETURN_PRICE
    prices = [1.0, _LAG_PRICE, gain_price, *[_DRIFT_PRICE] * len(found.drift)]
    return sum(
        0.0 if value == old else _RETURN_PRICE if value == plain else price
        for value, old, plain, price in zip(values, before, nominal, prices, strict=True)
    )
