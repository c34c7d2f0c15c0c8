"""Sets the reports against hypotheses: each agent's loop, and the A that the linear bodies share."""

from typing import NamedTuple

import numpy as np

from nashwire_games.interface import Floats, Ints, Mask
from nashwire_games.pursuit.estimates import Estimates
from nashwire_games.pursuit.estimation.dynamics import Dynamics, Motions
from nashwire_games.pursuit.estimation.fitting import Hypothesis, Stretch, Ticks, least_squares
from nashwire_games.pursuit.estimation.reports import Reports, interpolated, lagged
from nashwire_games.pursuit.estimation.sums import SIGMAS, Noise, first_misfits, moving_sums

_MOST_POOLED = 32  # agents to whose motion A is fitted


class Model(NamedTuple):
    """All that is estimated."""

    A: Floats
    loops: Estimates


class Window(NamedTuple):
    """Some agents' ticks up to the newest, under one model."""

    first: int  # the first tick
    motions: Motions
    valid: Mask  # (seats, ticks, n)
    noise: Noise


class Evidence:
    """Questions to the reports. `since`, (agents,), is always the first tick that counts for each agent."""

    def __init__(self, dynamics: Dynamics, reports: Reports) -> None:
        self._dynamics, self._reports = dynamics, reports

    def hypothesis(self, loops: Estimates, seat: int) -> Hypothesis:
        """One agent's loop, with times in ticks."""
        dt = self._dynamics.dt
        delay = min(round(loops.delay[seat] / dt), self._reports.longest_delay)
        return Hypothesis(delay, float(loops.lag[seat] / dt), float(loops.gain[seat]), loops.drift[seat].copy())

    def assuming(self, loops: Estimates, seats: Ints | int, hypothesis: Hypothesis) -> Estimates:
        """A copy of the loops in which these agents have this one."""
        changed, dt = Estimates._make(array.copy() for array in loops), self._dynamics.dt
        changed.delay[seats], changed.lag[seats] = hypothesis.delay * dt, hypothesis.lag * dt
        changed.gain[seats], changed.drift[seats] = hypothesis.gain, hypothesis.drift
        return changed

    def applied(self, loops: Estimates, seats: Ints, first: int) -> Floats:
        """The controls that acted on these agents in each tick from `first` on, (seats, ticks, m)."""
        reports, ticks = self._reports, self._reports.newest + 1 - first
        applied, timing = reports.commands[seats, -ticks:], np.column_stack([loops.delay[seats], loops.lag[seats]])
        applied[np.isnan(applied)] = 0.0
        for delay, lag in {*map(tuple, timing[timing.any(axis=1)].tolist())}:
            rows = np.flatnonzero((timing == (delay, lag)).all(axis=1))
            loop, commands = self.hypothesis(loops, seats[rows[0]]), reports.commands_for(seats[rows], reports.oldest)
            acting = lagged(commands.swapaxes(0, 1), loop.lag)[: commands.shape[1] - loop.delay]
            applied[rows] = acting[-ticks:].swapaxes(0, 1)
        return applied * loops.gain[seats, None, None]

    def window(self, model: Model, seats: Ints, since: Ints) -> Window:
        """These agents' ticks that count."""
        reports, starts = self._reports, since[seats]
        first = min(max(int(starts.min()), reports.oldest), reports.newest)
        states = reports.states_from(seats, first)
        valid = self._dynamics.is_free(seats, states)
        if starts.max() > first:
            valid &= (np.arange(first, reports.newest + 1) >= starts[:, None])[..., None]
        motions = Motions(
            seats, interpolated(states), self.applied(model.loops, seats, first), model.loops.drift[seats]
        )
        return Window(first, motions, valid, self._dynamics.noise(motions, model.A))

    def onsets(self, window: Window, A: Floats) -> Ints:
        """For each agent of a window, the tick at which it first misfits, or -1."""
        dynamics, (first, motions, valid, noise) = self._dynamics, window
        residuals = dynamics.residuals(motions, A, roughly=True)
        found = first_misfits(residuals, valid, noise)
        if found.max() < 0:
            return found
        if (doubted := (found >= 0) & ~dynamics.is_linear[motions.seats]).any():
            residuals[doubted] = dynamics.residuals(Motions._make(part[doubted] for part in motions), A)
            found = first_misfits(residuals, valid, noise)
        return np.where(found < 0, -1, first + found)

    def misfits(self, model: Model, seats: Ints, since: Ints) -> Ints:
        """Those of these agents that the model does not explain."""
        return seats[self.onsets(self.window(model, seats, since), model.A) >= 0] if len(seats) else seats

    def is_plausible(self, model: Model, seats: Ints, since: Ints) -> bool:
        """As `Dynamics.is_plausible`, for these linear agents."""
        first, motions, *_ = self.window(model, seats, since)
        return self._dynamics.is_plausible(motions, self._reports.commands_for(seats, first), model.A)

    def show_response(self, window: Window, rows: Ints) -> Mask:
        """Which of these agents of a window were commanded enough for a lack of response to show."""
        (_, motions, valid, noise), dynamics = window, self._dynamics
        driven = Motions._make(part[rows] for part in motions)
        idle = driven._replace(applied=0 * driven.applied)
        without, within = (dynamics.residuals(one, dynamics.kinematics, roughly=True) for one in (idle, driven))
        effects = np.abs(moving_sums((without - within) * valid[rows], noise.span))
        shown: Mask = (effects / noise.deviation(noise.span, 1)[rows]).max(axis=(1, 2)) > 2 * SIGMAS
        return shown

    def stretch(self, model: Model, seat: int, since: Ints) -> Stretch:
        """One agent's ticks as a regression. A vehicle's is linearised about the model."""
        dynamics, (first, motion, valid, noise) = self._dynamics, self.window(model, np.array([seat]), since)
        response, commands = dynamics.response(motion, model.A), self._reports.commands_for(motion.seats, first)[0]
        explained = (response @ motion.applied[0, ..., None])[..., 0] + dynamics.dt * motion.drift
        change = dynamics.residuals(motion, model.A)[0] + explained
        noise = noise._replace(per_tick=np.reshape(noise.per_tick, (1, -1)), floor=noise.floor[0])
        middle = 0.5 * (motion.states[0, 1:] + motion.states[0, :-1])
        return Stretch(Ticks(change, response, commands, middle, valid[0]), noise, dynamics.dt, at_rest=first == 0)

    def fitted_A(self, model: Model, seats: Ints, since: Ints, again: int = 3) -> Floats:
        """The A that best explains these linear agents under the model's loops, nearest to the model's own."""
        dynamics, (_, motions, valid, noise) = self._dynamics, self.window(model, seats[-_MOST_POOLED:], since)
        middle, used = 0.5 * (motions.states[:, 1:] + motions.states[:, :-1]), valid[..., :1]
        x, residuals = (
            moving_sums(part * used, noise.span).reshape(-1, len(model.A))
            for part in (dynamics.dt * middle, dynamics.residuals(motions, model.A))
        )
        A = model.A.copy()
        A[dynamics.velocities :] += least_squares(x, residuals[:, dynamics.velocities :]).T
        if again and np.abs(dynamics.over_a_tick(A) - dynamics.over_a_tick(model.A)).max() > 1e-6 * dynamics.dt:
            return self.fitted_A(model._replace(A=A), seats, since, again - 1)  # the controls' part depends on A too
        return A

    def velocity_jump(self, before: Model, after: Model, seat: int, tick: int) -> Floats:
        """The change of a linear agent's velocity that the one model leaves until this tick, and the other since."""
        seats, since, p = np.array([seat]), np.zeros(len(self._dynamics.B), np.int64), self._dynamics.velocities
        early, late = (
            self._dynamics.residuals(self.window(one, seats, since).motions, one.A)[0] for one in (before, after)
        )
        split = max(0, tick - self._reports.oldest)
        jump: Floats = (early[:split].sum(axis=0) + late[split:].sum(axis=0))[p : 2 * p]
        return jump
