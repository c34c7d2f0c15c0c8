"""Sets the reports against a model: each agent's loop, and the A that the linear bodies share."""

from typing import NamedTuple

import numpy as np

from nashwire_games.interface import Floats, Ints, Mask
from nashwire_games.pursuit.estimation.dynamics import Dynamics, Motions
from nashwire_games.pursuit.estimation.model import Model
from nashwire_games.pursuit.estimation.reports import Reports, fading, interpolated, lagged
from nashwire_games.pursuit.estimation.stretch import Stretch, Ticks, least_squares
from nashwire_games.pursuit.estimation.sums import SIGMAS, Noise, across, first_misfits, moving_sums

_FORGOTTEN = 3.0  # lags, after which an actuator has forgotten a command
_MOST_POOLED = 32  # agents to whose motion A is fitted


class Window(NamedTuple):
    """Some agents' ticks up to the newest, under one model."""

    first: int  # the first tick
    motions: Motions
    valid: Mask  # (seats, ticks, n)
    noise: Noise
    cut: Floats | None  # as in `Validity`


class Evidence:
    """Questions to the reports of one run. Of each agent, only the ticks for which a model holds count."""

    def __init__(self, dynamics: Dynamics, reports: Reports) -> None:
        self.dynamics, self.reports = dynamics, reports

    def applied(self, model: Model, seats: Ints, first: int) -> Floats:
        """The controls that acted on these agents in each tick from `first` on, (seats, ticks, m).

        One is NaN where it hangs on commands of which too many running were lost to interpolate them.
        """
        reports, loops, ticks = self.reports, model.loops, self.reports.newest + 1 - first
        applied, delays, lags = interpolated(reports.commands[seats, -ticks:]), loops.delay[seats], loops.lag[seats]
        for delay, lag in set(zip(delays.tolist(), lags.tolist(), strict=True)) - {(0.0, 0.0)}:
            rows = np.flatnonzero((delays == delay) & (lags == lag))
            loop, commands = model.loop_of(seats[rows[0]]), reports.commands_for(seats[rows], reports.oldest)
            acting = lagged(commands.swapaxes(0, 1), loop.lag).swapaxes(0, 1)
            acting = np.where(reports.after_long_gaps(seats[rows], round(_FORGOTTEN * loop.lag)), np.nan, acting)
            applied[rows] = acting[:, : commands.shape[1] - loop.delay][:, -ticks:]
            if lag:
                ages = np.maximum(first + np.arange(ticks) - model.since[seats[rows], None], 0)
                applied[rows] += fading(loop.lag, ages)[..., None] * model.excess[seats[rows], None]
        applied *= (gains := loops.gain[seats])[:, None, None]
        return self.dynamics.limited(seats, applied) if (np.abs(gains) > 1).any() else applied

    def window(self, model: Model, seats: Ints, starts: Ints | None = None) -> Window:
        """These agents' ticks that count, or those from their `starts` on."""
        reports, starts = self.reports, model.since[seats] if starts is None else starts
        first = min(max(int(starts.min()), reports.oldest), reports.newest)
        states = reports.states_from(seats, first)
        valid, cut = self.dynamics.validity(seats, states)
        if starts.max() > first:
            valid &= (np.arange(first, reports.newest + 1) >= starts[:, None])[..., None]
        if np.isnan(applied := self.applied(model, seats, first)).any():
            valid, applied = valid & ~np.isnan(applied[..., :1]), interpolated(applied)
        motions = Motions(seats, interpolated(states), applied, model.loops.drift[seats])
        return Window(first, motions, valid, self.dynamics.noise(motions, model.A), cut)

    def onsets(self, window: Window, A: Floats) -> Ints:
        """For each agent of a window, the tick at which it first misfits, or -1."""
        dynamics, (first, motions, valid, noise, cut) = self.dynamics, window
        residuals = across(dynamics.residuals(motions, A, roughly=True), cut)
        found = first_misfits(residuals, valid, noise)
        if found.max() < 0:
            return found
        if (doubted := (found >= 0) & ~dynamics.is_linear[motions.seats]).any():
            residuals[doubted] = dynamics.residuals(motions.of(doubted), A)
            found = first_misfits(residuals, valid, noise)
        return np.where(found < 0, -1, first + found)

    def all_fit_plainly(self, A: Floats, first: int) -> bool:
        """A quick test for the usual case: every report is there, and nominal loops fit far within the noise.

        False may only mean that a closer look is needed.
        """
        reports, dynamics = self.reports, self.dynamics
        if first < reports.oldest or not dynamics.is_plain:
            return False
        states, commands = reports.states_from(slice(None), first), reports.commands[:, first - reports.newest - 1 :]
        motions = Motions(dynamics.seats, states, commands, dynamics.no_drift)
        totals = np.abs(np.cumsum(dynamics.residuals(motions, A), axis=1)).max(axis=1)
        return bool((totals <= 0.8 * SIGMAS * dynamics.least_deviation(states)).all())

    def misfits(self, model: Model, seats: Ints) -> Ints:
        """Those of these agents that the model does not explain."""
        return seats[self.onsets(self.window(model, seats), model.A) >= 0] if len(seats) else seats

    def is_plausible(self, model: Model, seats: Ints) -> bool:
        """As `Dynamics.is_plausible`, for these linear agents."""
        first, motions, *_ = self.window(model, seats)
        return self.dynamics.is_plausible(motions, self.reports.commands_for(seats, first), model.A)

    def show_response(self, window: Window, rows: Ints) -> Mask:
        """Which of these agents of a window were commanded enough for a lack of response to show."""
        (_, motions, valid, noise, cut), dynamics = window, self.dynamics
        driven = motions.of(rows)
        idle = driven._replace(applied=0 * driven.applied)
        without, within = (dynamics.residuals(one, dynamics.kinematics, roughly=True) for one in (idle, driven))
        effects = np.abs(
            moving_sums(across(without - within, cut if cut is None else cut[rows]) * valid[rows], noise.span)
        )
        shown: Mask = (effects / noise.deviation(noise.span, 1)[rows]).max(axis=(1, 2)) > 2 * SIGMAS
        return shown

    def stretch(self, model: Model, seat: int, *, for_A: bool = False) -> Stretch:
        """One agent's ticks as a regression. A vehicle's is linearised about the model.

        One that is `for_A` has only the ticks in which every equation holds.
        """
        dynamics, (first, motion, valid, noise, cut) = self.dynamics, self.window(model, np.array([seat]))
        commands = self.reports.commands_for(motion.seats, first)[0]
        response = dynamics.response(motion, commands, model.A)
        explained = np.einsum("tnm,tm->tn", response, motion.applied[0]) + dynamics.dt * motion.drift
        change = dynamics.residuals(motion, model.A)[0] + explained
        is_whole = not np.isnan(self.reports.commands[seat, first - self.reports.oldest :]).any()
        valid, cut = (valid & valid[..., :1], None) if for_A else (valid, cut)
        middle = 0.5 * (motion.states[0, 1:] + motion.states[0, :-1])
        ticks = Ticks(
            change,
            response,
            commands,
            middle,
            valid[0],
            cut if cut is None else cut[0],
            first,
            bool(0 < first == model.since[seat]),
            is_whole,
        )
        return Stretch(ticks, noise._replace(per_tick=noise.per_tick.reshape(1, -1), floor=noise.floor[0]), dynamics.dt)

    def with_fitted_A(self, model: Model, seats: Ints) -> Model:
        """The model with the A that best explains these linear agents, and of those the nearest to its own."""
        dynamics, (_, motions, valid, noise, _) = self.dynamics, self.window(model, seats[-_MOST_POOLED:])
        middle, used, A = 0.5 * (motions.states[:, 1:] + motions.states[:, :-1]), valid[..., :1], model.A.copy()
        x = moving_sums(dynamics.dt * middle * used, noise.span).reshape(-1, len(A))
        for _ in range(4):  # the controls' part depends a little on A too
            before, residuals = dynamics.over_a_tick(A), moving_sums(dynamics.residuals(motions, A) * used, noise.span)
            A[dynamics.velocities :] += least_squares(x, residuals.reshape(x.shape)[:, dynamics.velocities :]).T
            if np.abs(dynamics.over_a_tick(A) - before).max() < 1e-6 * dynamics.dt:
                break
        return model._replace(A=A)

    def velocity_jump(self, before: Model, after: Model, seat: int) -> Floats:
        """The change of a linear agent's velocity that one model leaves until its change, and the other since."""
        seats, start, p = np.array([seat]), np.zeros(1, np.int64), self.dynamics.velocities
        early, late = (
            self.dynamics.residuals(self.window(one, seats, start).motions, after.A)[0] for one in (before, after)
        )
        split = max(0, after.since[seat] - self.reports.oldest)
        jump: Floats = (early[:split].sum(axis=0) + late[split:].sum(axis=0))[p : 2 * p]
        return jump
