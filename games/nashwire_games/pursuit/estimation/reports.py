"""The agents' latest reports, laid out by seat and tick."""

import numpy as np
from scipy.linalg.lapack import dtbtrs

from nashwire_games.actuator import follow
from nashwire_games.interface import Floats, Ints, Mask
from nashwire_games.learner import Experience
from nashwire_games.pursuit.estimation.sums import moving_sums

_LONG_GAP = 5  # commands running, across which a straight line is no fair guess
_HUGE = 1e50  # a state beyond this is of a run that has diverged


class Reports:
    """The last column of both arrays is of the tick `newest`. A report that has not come is NaN.

    Attributes:
        states: (agents, ticks + 1, n): what each agent sensed after each tick.
        commands: (agents, longest delay + ticks, m): they reach further back, since an old one may act now.
    """

    def __init__(self, starts: Floats, m: int, ticks: int, longest_delay: int) -> None:
        """It keeps so many `ticks`. Before the first, nothing was commanded."""
        self.newest, self.ticks, self.longest_delay = -1, ticks, longest_delay
        self.states, self.commands = starts[:, None].copy(), np.zeros((len(starts), longest_delay, m))

    @property
    def oldest(self) -> int:
        """The first tick of which it has the state before and after."""
        return self.newest + 2 - int(self.states.shape[1])

    def add(self, experience: Experience) -> None:
        """Take in these reports, but for any that is too old or has no finite state."""
        if (more := int(experience.ticks.max()) - self.newest) > 0:
            self.newest += more
            self.states = _moved_on(self.states, more, self.ticks + 1)
            self.commands = _moved_on(self.commands, more, self.ticks + self.longest_delay)
        if experience.ticks.min() < self.oldest or not np.abs(experience.sensed).max() < _HUGE:
            kept = (experience.ticks >= self.oldest) & (np.abs(experience.sensed) < _HUGE).all(axis=1)
            experience = experience.of(kept)
        places = experience.seats, experience.ticks - (self.newest + 1)
        self.states[places], self.commands[places] = experience.sensed, experience.actions

    def add_idle(self, idle: list[tuple[int, int]]) -> list[tuple[int, int]]:
        """Note that nothing was commanded in these seats and ticks. Gives those that are newer than any report."""
        for seat, tick in idle:
            if self.oldest <= tick <= self.newest:
                self.commands[seat, tick - self.newest - 1] = 0.0
        return [(seat, tick) for seat, tick in idle if tick > self.newest]

    def last_ticks(self) -> Ints:
        """The tick of each agent's newest report, or -1 if it has none of those that are kept."""
        there = ~np.isnan(self.states[:, ::-1, 0])
        return np.where(there.any(axis=1), self.newest - there.argmax(axis=1), -1)

    def states_from(self, seats: Ints | slice, first: int) -> Floats:
        """The states before the tick `first`, and after it and each later one."""
        return self.states[seats, first - self.oldest :]

    def after_long_gaps(self, seats: Ints, ticks: int) -> Mask:
        """Which `commands` lie in a long run of missing ones, or up to so many ticks after one, (seats, all, 1)."""
        missing = np.isnan(self.commands[seats, :, :1])
        if not missing.any():
            return missing
        ends = moving_sums(missing.astype(np.float64), _LONG_GAP) == _LONG_GAP  # of each such run of _LONG_GAP
        begins = np.pad(ends, ((0, 0), (0, _LONG_GAP - 1), (0, 0)))[:, _LONG_GAP - 1 :]
        return moving_sums(begins.astype(np.float64), _LONG_GAP + ticks) > 0

    def commands_for(self, seats: Ints | slice, first: int) -> Floats:
        """All commands that may act from the tick `first` on. One that is missing is interpolated."""
        return interpolated(self.commands[seats, first - self.oldest :])


def _moved_on(values: Floats, more: int, most: int) -> Floats:
    """With `more` empty columns at the end, and at most `most` in all."""
    kept = max(0, min(values.shape[1], most - more))
    moved = np.full((len(values), min(most, kept + more), values.shape[2]), np.nan)
    moved[:, :kept] = values[:, values.shape[1] - kept :]
    return moved


def interpolated(values: Floats) -> Floats:
    """(agents, ticks, entries), with a straight line through each gap of NaN. A gap at an end holds its neighbour."""
    missing = np.isnan(values[..., 0])
    if not missing.any():
        return values
    count, tick = missing.shape[1], np.arange(missing.shape[1])
    before = np.maximum.accumulate(np.where(missing, -1, tick), axis=1)
    after = np.minimum.accumulate(np.where(missing, count, tick)[:, ::-1], axis=1)[:, ::-1]
    before, after = np.where(before < 0, after, before), np.where(after == count, before, after)
    low, high = (np.take_along_axis(values, np.clip(end, 0, count - 1)[..., None], axis=1) for end in (before, after))
    line: Floats = np.nan_to_num(low + ((tick - before) / np.maximum(after - before, 1))[..., None] * (high - low))
    return line


def fading(lag: float, ages: Ints) -> Floats:
    """What an actuator applies so many ticks after its level was off by 1, beyond what it would have applied."""
    share, kept = follow(1.0, 0.0, lag)
    faded: Floats = share * kept**ages
    return faded


def lagged(commands: Floats, lag: float) -> Floats:
    """What an actuator with this lag, in ticks, applies from rest. The first axis is that of the ticks."""
    if lag <= 0.0:
        return commands
    share, kept = follow(1.0, 0.0, lag)
    targets, band = commands.reshape(len(commands), -1), np.empty((2, len(commands)))
    band[0], band[1] = 1.0, -kept
    levels = dtbtrs(band, (1.0 - kept) * targets, uplo="L")[0]  # level[k] - kept level[k - 1] = (1 - kept) target[k]
    applied: Floats = (1.0 - share) * targets
    applied[1:] += share * levels[:-1]
    return applied.reshape(commands.shape)
