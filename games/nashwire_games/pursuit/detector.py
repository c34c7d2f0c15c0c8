"""Notices a pursuer whose reports do not fit, from the reports alone. It is never told A.

It gets the controls as the estimator says that they acted, so a pursuer that is only late, weak, slow or adrift fits.

Where a state has velocities, each agent's positions must follow them. A jump stands against the agent until it jumps
back, and a drift for as long as it lasts. The rest of the state must obey one linear law, x' = A x + B u, which is
fitted to all agents. One without whom the others fit it, twice running, is accused too. It then has no say in the law,
and is cleared when it fits that of the others twice running.

Every tolerance is many times what the scenario's noise and quantum explain, and at least a thousandth of the game's
length. Two kinds of agent are never accused: the evader, for whose reports there is no substitute, and an outside
device, whose noise and dynamics the scenario does not state.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from nashwire_games.interface import Floats, Ints, Mask
from nashwire_games.pursuit.lq.game import LinearGame

_SIGMAS = 7.0
_SEGMENTS = 4  # the sums into which each agent's ticks of one check are cut
_ROUNDS = 6  # of leaving agents out of the fit
_SLACK = 0.02  # the fraction of a state's change by which it may miss the law
# An agent's `strikes` after a check, by those before it. From 2 on it stands accused.
_AFTER_MISFIT, _AFTER_FIT = np.array([1, 3, 3, 3]), np.array([0, 0, 0, 2])


class _Steps(NamedTuple):
    """Pairs of one agent's successive reports, in the order of seats and ticks."""

    seats: Ints
    ticks: Ints  # of the later report
    seconds: Floats  # between the two
    mean: Floats  # (steps, n)
    change: Floats  # (steps, n): without the estimated drift
    push: Floats  # (steps, n): B u of the last tick
    linear: Mask  # neither report is at a wall or at top speed


class Detector:
    """Reports wait until they span about `lq.pace` ticks, and are then judged together."""

    # These never change, so checkpoints omit them.
    __slots__ = "__dict__", "_external", "_game", "_length", "_noise", "_quantum"

    def __init__(self, game: LinearGame, starts: Floats, external: Collection[int]) -> None:
        """`starts` are as the platform believes them, and `external` has the seats of the outside devices."""
        self._game, self._length, self._external = game, game.length, external
        self._noise, self._quantum = game.scenario.noise, game.scenario.channel.quantum
        agents, m = len(starts), game.action_size
        # Each agent's last judged report, and then those that wait.
        self.seats, self.ticks = np.arange(agents), np.full(agents, -1)
        self.reports = np.hstack([starts, np.zeros((agents, m))])
        self.model = game.lq.kinematics.copy()
        self.jumped, self.slack = np.zeros((agents, game.velocities)), np.zeros(agents)
        self.drifting, self.strikes = np.zeros(agents, dtype=bool), np.zeros(agents, dtype=np.int64)
        self.accused: dict[int, str] = {}
        self.drift, self.excused = np.zeros(starts.shape), np.zeros(agents, dtype=bool)

    def correct(self, revised: Ints, drift: Floats) -> None:
        """Take the estimated drifts. The `revised` agents have new estimates, so what they last did is not judged."""
        self.drift = drift
        if len(revised):
            self.excused[revised], self.strikes[revised], self.drifting[revised] = True, 0, False

    def check(self, seats: Ints, ticks: Ints, sensed: Floats, actions: Floats) -> dict[int, str]:
        """Take in some reports, and give every seat that now stands accused, with the reason."""
        agents, fresh = len(self.slack), ticks > self.ticks[seats]
        self.seats, self.ticks = np.append(self.seats, seats[fresh]), np.append(self.ticks, ticks[fresh])
        self.reports = np.concatenate([self.reports, np.hstack([sensed, actions])[fresh]])
        waiting = self.ticks[agents:]
        if not len(waiting) or waiting.max() - waiting.min() < 0.75 * max(self._game.lq.pace, 4 * _SEGMENTS):
            return self.accused
        steps = self._steps()
        excused, self.excused = self.excused, np.zeros(agents, dtype=bool)
        if not (self.accused or self.slack.any() or self.drifting.any() or self.strikes.any()) and self._all_fit(steps):
            return self.accused
        if self._game.velocities:
            self._judge_positions(steps)
        self.drifting &= ~excused
        lying = self.drifting | (self.slack > 0)
        self._judge_motion(steps._replace(linear=steps.linear & ~excused[steps.seats]), lying | excused)
        suspects = [seat for seat in np.flatnonzero(lying | (self.strikes > 1)).tolist() if seat < agents - 1]
        suspects = [seat for seat in suspects if seat not in self._external]
        newly = [seat for seat in suspects if seat not in self.accused]
        if 2 * len(newly) >= agents or len(suspects) == agents - 1:  # the check may be at fault, so nobody is added
            suspects = [seat for seat in suspects if seat in self.accused]
        self.accused = {seat: self._reason(seat) for seat in suspects}
        return self.accused

    def _all_fit(self, steps: _Steps) -> bool:
        """The usual case, and a quick one: the law that was last fitted leaves nothing near any tolerance."""
        error = steps.change - steps.seconds[:, None] * (steps.mean @ self.model.T + steps.push)
        largest = np.maximum(np.abs(error).max(axis=0), np.abs(_sums(steps.seats, error, len(self.slack))).max(axis=0))
        return bool((largest < 5e-4 * self._length * self._game.lq.units + _SIGMAS * self._noise.sensor).all())

    def _reason(self, seat: int) -> str:
        if self.slack[seat]:
            return f"its position jumped by {np.linalg.norm(self.jumped[seat]):.3g}"
        return (
            "its positions do not follow its velocities" if self.drifting[seat] else "it does not move as the others do"
        )

    def _steps(self) -> _Steps:
        game, lq, order = self._game, self._game.lq, np.lexsort((self.ticks, self.seats))
        seats, ticks, reports, n = self.seats[order], self.ticks[order], self.reports[order], len(self.model)
        same = seats[1:] == seats[:-1]
        last, later = np.append(~same, True), np.flatnonzero(same) + 1
        self.seats, self.ticks, self.reports = seats[last], ticks[last], reports[last]
        linear = np.ones(len(seats), dtype=bool)
        if game.has_limits:
            linear = ~game.at_a_limit(seats, reports[:, :n], 2 * (_SIGMAS * self._noise.sensor + self._quantum))
        before, after, seats = reports[later - 1, :n], reports[later], seats[later]
        push = np.einsum("kab,kb->ka", lq.B[lq.kind[seats]], after[:, n:])
        seconds, x = (ticks[later] - ticks[later - 1]) * lq.dt, after[:, :n]
        change = x - before - seconds[:, None] * self.drift[seats]
        return _Steps(seats, ticks[later], seconds, (x + before) / 2, change, push, linear[later] & linear[later - 1])

    def _judge_positions(self, steps: _Steps) -> None:
        game, p, agents, T = self._game, self._game.velocities, len(self.slack), steps.seconds
        error = (steps.change[:, :p] - T[:, None] * steps.mean[:, p : 2 * p]) * steps.linear[:, None]
        floor = 1e-3 * self._length + 1e-12 * np.abs(steps.mean).max()
        # The trapezoid rule errs by at most T^2 / 4 times the acceleration. In a gap a wall may also have been met.
        acceleration = np.full(agents, self._length * game.lq.rate**2)
        seen = np.maximum(_size(steps.change[:, p : 2 * p]) / T, _size(steps.push[:, p : 2 * p]))
        np.maximum.at(acceleration, steps.seats, seen)
        gap, bend = 1.5 * game.lq.dt < T, T**2 / 2 * acceleration[steps.seats]
        if game.scenario.bounds:
            bend += gap * T * (2 * _size(steps.mean[:, p : 2 * p]) + _size(steps.change[:, p : 2 * p]))
        variance, rounding = self._noise.sensor**2 * T**2 + self._noise.process**2 * T**3 / 3, self._quantum * p**0.5
        tolerance = floor + bend + _SIGMAS * np.sqrt(2 * self._noise.sensor**2 + variance) + rounding * (1 + T)
        jump = _size(error) > tolerance
        self.jumped += _sums(steps.seats, error * jump[:, None], agents)
        self.slack += np.bincount(steps.seats, tolerance * jump, agents)
        back = _size(self.jumped) <= self.slack
        self.jumped[back], self.slack[back] = 0.0, 0.0

        # Sensor noise cancels along a run of steps, and so does the error of the rule over single ticks.
        used = steps.linear & ~jump
        runs = 1 + np.bincount(steps.seats, ~used, agents)
        variance, bend, seconds = _sums(steps.seats, np.array([variance, bend * gap, T]).T * used[:, None], agents).T
        tolerance = floor + bend + runs * game.lq.dt**2 * acceleration + rounding * (runs + seconds)
        tolerance += _SIGMAS * np.sqrt(2 * runs * self._noise.sensor**2 + variance)
        departure = _size(_sums(steps.seats, error * used[:, None], agents))
        self.drifting = np.where(seconds > 0, departure > tolerance, self.drifting)

    def _judge_motion(self, steps: _Steps, lying: Mask) -> None:
        lq, agents, p = self._game.lq, len(self.slack), self._game.velocities
        used = (steps.seconds < 1.5 * lq.dt) & steps.linear & ~lying[steps.seats]
        if self._external:
            used &= ~np.isin(steps.seats, list(self._external))
        # A few scattered ticks, as a trigger leaves them, fit any law. Such an agent has no vote, and its case rests.
        present, strikes = np.bincount(steps.seats, used, agents) >= 2 * _SEGMENTS, self.strikes
        used, self.strikes = used & present[steps.seats], strikes * (strikes > 1)
        segment = steps.seats * _SEGMENTS + (steps.ticks - steps.ticks.min()) * _SEGMENTS // (np.ptp(steps.ticks) + 1)
        rows = np.hstack([steps.mean * lq.dt, steps.change - steps.push * lq.dt, steps.change]) * used[:, None]
        X, unforced, change = np.hsplit(_sums(segment, rows, agents * _SEGMENTS), 3)
        count, breaks = (np.bincount(segment, part, agents * _SEGMENTS) for part in (used, ~used))
        noise = _SIGMAS * np.sqrt(4 * (1 + breaks) * self._noise.sensor**2 + self._noise.process**2 * lq.dt * count)
        error = _SLACK + np.abs(self.model * lq.units / lq.units[:, None] * lq.dt).max() ** 2 / 4  # of the rule
        floor = 1e-3 * self._length + error * _size(change / lq.units) + 1e-12 * np.abs(steps.mean / lq.units).max()
        scale = floor + (noise + 2 * self._quantum * (1 + breaks)) / lq.units[p:].min()
        X, miss = X / lq.units / scale[:, None], ((unforced - X @ self.model.T) / lq.units)[:, p:] / scale[:, None]
        # Speed is no evidence for an accused agent, so the way that it has travelled earns it no slack.
        for_travel = _SLACK * (_size(change / lq.units) - _size((change / lq.units)[:, p:])) / scale
        misfits = (strikes > 1) & (_size(miss) > 1 - for_travel).reshape(agents, -1).any(axis=1)
        X[np.repeat(misfits, _SEGMENTS)], miss[np.repeat(misfits, _SEGMENTS)] = 0.0, 0.0
        self.strikes[misfits], present = _AFTER_MISFIT[-1], present & ~misfits
        left_out = np.zeros(agents, dtype=bool)

        def fitted(without: Mask) -> tuple[Floats, Floats]:
            """The best correction of the model, and each agent's largest error under it, in tolerances."""
            kept = np.repeat(~without, _SEGMENTS)
            correction = np.linalg.lstsq(X[kept], miss[kept], rcond=1e-10)[0]
            return correction, _size(miss - X @ correction).reshape(agents, -1).max(axis=1) * ~without

        if _size(miss).max() > 1:
            correction, errors = fitted(left_out)
            for _ in range(_ROUNDS):
                if errors.max() <= (0.5 if left_out.any() else 1.0):
                    break
                if agents > 8:
                    left_out |= errors > errors.max() / 2
                else:  # the fit leans toward a misfit, who may so have no large error
                    left_out = min(
                        (left_out | one for one in np.eye(agents, dtype=bool)), key=lambda out: fitted(out)[1].sum()
                    )
                correction, errors = fitted(left_out)
            if errors.max() > 1 or 2 * (present & ~left_out).sum() <= agents - (lying | misfits).sum():
                return  # no majority fits, as when A has just changed
            self.model[p:] += correction.T * lq.units[p:, None] / lq.units
        judged = np.where(left_out, _AFTER_MISFIT.take(strikes, mode="clip"), _AFTER_FIT.take(strikes, mode="clip"))
        self.strikes = np.where(present, judged, self.strikes)


def _size(rows: Floats) -> Floats:
    size: Floats = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    return size


def _sums(groups: Ints, rows: Floats, count: int) -> Floats:
    """The sum of the rows of each of `count` groups, which are in order."""
    totals, firsts = np.zeros((count, rows.shape[1])), np.flatnonzero(np.append(True, groups[1:] != groups[:-1]))
    totals[groups[firsts]] = np.add.reduceat(rows, firsts)
    return totals
