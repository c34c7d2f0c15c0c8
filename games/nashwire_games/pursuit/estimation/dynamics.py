"""What the estimator knows of the bodies: each vehicle's equations, and of a linear body B but not A."""

from typing import NamedTuple

import numpy as np

from nashwire_games.interface import NOT_FINITE, Floats, Ints, Mask
from nashwire_games.pursuit.estimation.sums import Noise
from nashwire_games.pursuit.setup.arrays import padded
from nashwire_games.pursuit.setup.rules import Rules
from nashwire_games.pursuit.vehicles.fleet import derivative, integrate, steps_in
from nashwire_games.pursuit.vehicles.vehicle import UNLIMITED

_MARGIN = 7.0  # standard deviations of a reading, by which a state must be clear of a wall or of the top speed
_LINEAR_FLOOR, _VEHICLE_FLOOR = 1e-4, 3e-3  # the share of a tick's change by which a right model may miss it
_MOST_FORCE = 3.0  # of A or of a drift, as a multiple of the largest that was seen or commanded
_NUDGE = 1e-4  # the step of a finite difference, as a share of the largest control


class Motions(NamedTuple):
    """Some agents' consecutive ticks."""

    seats: Ints
    states: Floats  # (seats, ticks + 1, n), with no gaps
    applied: Floats  # (seats, ticks, m): the controls that are thought to have acted
    drift: Floats  # (seats, n)

    def of(self, rows: Ints | Mask) -> "Motions":
        """Only these agents'."""
        return Motions(self.seats[rows], self.states[rows], self.applied[rows], self.drift[rows])


class Validity(NamedTuple):
    """In which parts of some agents' ticks the equations of motion hold."""

    valid: Mask  # (seats, ticks, n): both states are there, and no wall or top speed interferes
    cut: Floats | None  # (seats, ticks, n): the direction, or 0, along which a linear body's top speed interferes


class Dynamics:
    """The models of one game's bodies. It holds nothing that changes, and nothing of a run."""

    def __init__(self, rules: Rules) -> None:
        scenario, game, n = rules.scenario, rules.linear_games[0], rules.body_size
        vehicles = [blueprint.vehicle for blueprint in rules.blueprints]
        self.dt, self.B, self._chase = scenario.dt, rules.B, rules.chase
        self.is_linear = np.array([vehicle.is_linear for vehicle in vehicles])
        self.states = [vehicle.states for vehicle in vehicles]
        self._entries = np.arange(n) < np.array(self.states)[:, None]  # those that are no padding
        self.velocities = rules.moving  # so many of a linear body's entries are known to be its position's rates
        self.kinematics = padded(np.eye(self.velocities, 2 * self.velocities, self.velocities), n, n)
        self.seats, self.no_drift = np.arange(len(vehicles)), np.zeros((len(vehicles), n))
        self._max_norms = np.array([vehicle.max_norm or UNLIMITED for vehicle in vehicles])
        unlimited = np.full((len(vehicles), rules.action_size), UNLIMITED)
        self._low, self._high = np.array(
            [rules.chase.fleet.low, rules.chase.fleet.high] if rules.chase else [-unlimited, unlimited]
        )
        self._identity = np.eye(n)
        self._all_linear, self._units = rules.all_linear, game.lq.units if rules.all_linear else np.ones(n)
        self._sensor_variance = scenario.noise.sensor**2 + scenario.channel.quantum**2 / 4
        self._process_variance = scenario.noise.process**2 * self.dt * (1 + self.dt**2)
        self._bounds, self._max_speeds = np.array(rules.physics.bounds), np.array(rules.physics.max_speeds)
        p = rules.referee.dimensions
        spans = np.array([(p, 2 * p) if one.is_linear else (one.speed_start, one.speed_stop) for one in vehicles])
        self._speeds = (spans[:, :1] <= np.arange(n)) & (np.arange(n) < spans[:, 1:]) & (self._max_speeds[:, None] > 0)
        self._has_top_speeds = bool(self._speeds.any())
        self.is_plain = rules.all_linear and not (self._has_top_speeds or len(self._bounds))  # motion is always linear

    def validity(self, seats: Ints, states: Floats) -> Validity:
        """Where the equations hold between these states, (seats, ticks + 1, n)."""
        margin, there = _MARGIN * self._sensor_variance**0.5, ~np.isnan(states)
        if len(self._bounds):
            there &= (np.abs(states[..., : len(self._bounds)]) < self._bounds - margin).all(axis=2, keepdims=True)
        if not self._all_linear:
            there &= self._entries[seats, None]
        valid = there[:, 1:] & there[:, :-1]
        if not self._has_top_speeds:
            return Validity(valid, None)
        speeds, top, linear = (
            self._speeds[seats, None],
            self._max_speeds[seats, None, None],
            self.is_linear[seats, None, None],
        )
        velocity = np.nan_to_num(states) * speeds
        speed = np.linalg.norm(velocity, axis=2, keepdims=True)
        at_top = (top > 0) & (speed >= top * (1 - 1e-9) - margin)
        # A vehicle's speed is cut all through a tick. A linear body's is cut at the end, which leaves its direction.
        valid &= ~np.where(linear, at_top[:, 1:] & ~speeds, (at_top[:, 1:] | at_top[:, :-1]) & speeds)
        cut = (at_top & linear & (speed > 0))[:, 1:]
        return Validity(valid, velocity[:, 1:] / np.where(cut, speed[:, 1:], np.inf) if cut.any() else None)

    def noise(self, motions: Motions, A: Floats) -> Noise:
        """What a right model leaves in the residuals of these motions."""
        states, units = motions.states, self._units
        change = np.abs(states[:, 1:] - states[:, :-1]).max(axis=1, keepdims=True)
        step = np.abs(A * units / units[:, None]).sum(axis=1).max() * self.dt
        floor = (_LINEAR_FLOOR + min(step, 1.0) ** 4 / 100) * (change / units).max(axis=2, keepdims=True) * units
        passed_on = np.square(A * self.dt).sum(axis=1)  # how much of the readings' noise the model passes on
        if not self._all_linear:
            linear = self.is_linear[motions.seats, None, None]
            floor = np.where(linear, floor, _VEHICLE_FLOOR * change + 1e-6 * change.max(axis=2, keepdims=True))
            passed_on = np.where(linear, passed_on, 0.25 + np.square(change).sum(axis=2, keepdims=True))
        rounding = 1e-13 * np.abs(states[:, -1:]).max(axis=2, keepdims=True) + 1e-40
        per_tick = self._process_variance + self._sensor_variance * passed_on
        return Noise(self._sensor_variance, per_tick, floor + rounding, self._span)

    def least_deviation(self, states: Floats) -> Floats:
        """A quick lower bound, (agents, n), on the standard deviation that `noise` gives a sum of these ticks."""
        change = np.abs((states[:, -1] - states[:, 0]) / self._units).max(axis=1, keepdims=True) * self._units
        deviation: Floats = np.maximum(
            _LINEAR_FLOOR / 8 * change, (2 * self._sensor_variance + self._process_variance) ** 0.5
        )
        return deviation

    @property
    def _span(self) -> int:
        """Over how many ticks residuals are best summed: sensor noise cancels in a sum, and process noise does not."""
        return int(min(max(2 * self._sensor_variance / self._process_variance, 1), 8)) if self._process_variance else 8

    def residuals(self, motions: Motions, A: Floats, *, roughly: bool = False) -> Floats:
        """Each tick's change of state, less what the model makes of it, (seats, ticks, n).

        A linear body is stepped by the trapezoid rule, which is exact for the right A of that rule. A vehicle is
        stepped as the world steps it, or `roughly` by the midpoint rule, which is ten times quicker.
        """
        seats, states, applied, drift = motions
        middle, change = 0.5 * (states[:, 1:] + states[:, :-1]), states[:, 1:] - states[:, :-1]
        forces = applied @ self.B[seats].mT + drift[:, None]
        residuals: Floats = change - self.dt * middle @ A.T - forces @ self.over_a_tick(A).T
        for row in () if self._all_linear else np.flatnonzero(~self.is_linear[seats]):
            seat = int(seats[row])
            if roughly:
                residuals[row] = change[row] - self.dt * (self._rates(seat, middle[row], applied[row]) + drift[row])
            else:
                after = self._stepped(seat, states[row, :-1], applied[row], drift[row], steps_in(self.dt))
                residuals[row] = states[row, 1:] - after
        return residuals

    def has_limits(self, seat: int) -> bool:
        """Whether this agent's control has a limit, which also cuts what a gain above 1 makes of a command."""
        return bool(min(self._max_norms[seat], self._high[seat].min(), -self._low[seat].max()) < UNLIMITED)

    def limited(self, seats: Ints, controls: Floats) -> Floats:
        """These agents' controls, (seats, ticks, m), as `motion.saturate` cuts them."""
        controls, most = np.clip(controls, self._low[seats, None], self._high[seats, None]), self._max_norms[seats]
        sizes = np.linalg.norm(controls, axis=2, keepdims=True)
        cut: Floats = controls / np.maximum(sizes / most[:, None, None], 1.0)
        return cut

    def over_a_tick(self, A: Floats) -> Floats:
        """What the trapezoid rule adds to a linear body's state for a force that is held, up to the order (A dt)^4."""
        step: Floats = self.dt * (self._identity - self.dt**2 / 12 * (A @ A))
        return step

    def is_plausible(self, motions: Motions, commands: Floats, A: Floats) -> bool:
        """Whether A and the drifts are of the size of the motion. Huge ones that cancel could fit any short stretch."""
        seats, states, _, drift = motions
        seen = np.diff(states, axis=1) / self.dt - states[:, 1:] @ self.kinematics.T, commands @ self.B[seats].mT
        supposed = states @ (A - self.kinematics).T, drift
        largest, most = (max(np.abs(part / self._units).max() for part in parts) for parts in (seen, supposed))
        return bool(most <= _MOST_FORCE * largest)

    def response(self, motion: Motions, commands: Floats, A: Floats) -> Floats:
        """How each tick's change of one agent's state depends on the control that acts in it, (ticks, n, m).

        The agent's `commands` give the scale of a control.
        """
        seat, before, applied, drift = int(motion.seats[0]), motion.states[0, :-1], motion.applied[0], motion.drift[0]
        if self.is_linear[seat]:
            return np.broadcast_to(self.over_a_tick(A) @ self.B[seat], (len(applied), *self.B[seat].shape))
        nudge, plain = _NUDGE * (np.abs(commands).max() or 1.0), self._stepped(seat, before, applied, drift, 1)
        nudged = [self._stepped(seat, before, applied + nudge * unit, drift, 1) for unit in np.eye(applied.shape[1])]
        return (np.stack(nudged, axis=2) - plain[..., None]) / nudge

    def _rates(self, seat: int, states: Floats, controls: Floats) -> Floats:
        assert self._chase is not None
        fleet, rates = self._chase.fleet, _zeros(states)
        for x, u, out in zip(states.tolist(), controls.tolist(), rates, strict=True):
            derivative(fleet, seat, x, u, out)
        return _finite(rates)

    def _stepped(self, seat: int, states: Floats, controls: Floats, drift: Floats, steps: int) -> Floats:
        assert self._chase is not None
        fleet, after, added = self._chase.fleet, _zeros(states), drift.tolist() if drift.any() else []
        for x, u, out in zip(states.tolist(), controls.tolist(), after, strict=True):
            integrate(fleet, seat, x, u, added, self.dt, steps, out)
        return _finite(after)


def _zeros(like: Floats) -> list[list[float]]:
    return [[0.0] * like.shape[1] for _ in range(len(like))]


def _finite(rows: list[list[float]]) -> Floats:
    """A user's model may have no value at a state that was only sensed. A 0 in its place is just one more misfit."""
    values = np.array(rows)
    return np.where(np.abs(values) < NOT_FINITE, values, 0.0)
