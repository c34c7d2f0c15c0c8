"""The replay memory that the learners share: all the transitions that still hold, in a bounded space.

It works in the game's own units: states over `lq.units`, controls over `lq.control_units`, time times `lq.rate`.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nashwire_games.interface import Arrays, Floats, Ints
from nashwire_games.learner import Experience
from nashwire_games.pursuit.lq.parameters import LQParameters
from nashwire_platform.learners.pursuit.screening import screen
from nashwire_platform.learners.pursuit.windows import Known, smoothed_transitions

_FREQUENCIES = 8  # the samples that one agent gives in one window, unless a large state needs more
_WINDOWS, _ROWS = 16, 16_000  # the most windows and samples that are kept
_EVADERS_B = 0.2  # where B is not known, the standard deviation of the evader's before any data


class Samples(NamedTuple):
    """Each window's transitions along their principal axes. k is n, or n + vehicles * m if B is not known."""

    z: Floats  # (windows, k, k): each row is a state, and then each vehicle's control if B is not known
    rate: Floats  # (windows, k, n): the state's rate of change, less B u if that is known
    slope: Floats  # (n, k): the least-squares G of rate = G z
    noise: Floats  # (n,): the variance of each entry of a rate
    covariance: Floats  # (k, k): the inverse of z'z, along the directions that were seen
    complete: bool  # whether all directions were. A motion that never was is taken to die away at the game's rate
    off_model: int  # how many agents are weighed down

    def uncertainty(self) -> float:
        """The standard error of a rate along the direction that was seen least, for a z of length 1."""
        return float(np.sqrt(self.noise.mean() * np.linalg.eigvalsh(self.covariance)[-1]))


class Replay:
    """Reports gather until they fill a window, which lasts `lq.pace` ticks."""

    def __init__(self, lq: LQParameters, length: float, memory: Arrays, *, knows_B: bool) -> None:
        """`length` is the size of the offsets at the start. All that changes is kept in `memory`."""
        agents, (_, n, m) = len(lq.kind), lq.B.shape
        self._lq, self._n, self._dt, self._memory = lq, n, lq.dt * lq.rate, memory
        self._B = lq.B[lq.kind] / (lq.rate * lq.units[:, None]) if knows_B else None
        self._slots = np.eye(lq.vehicle.max() + 1)[lq.vehicle[lq.kind]]
        controls = lq.control_units[np.unique(lq.vehicle, return_index=True)[1][: 0 if knows_B else None]]
        self._units = np.concatenate([lq.units, *controls, lq.rate * lq.units]) / lq.rate  # of a sample's entries
        self._span, self._count = max(16, lq.pace), max(_FREQUENCIES, len(self._units) // agents)
        self._size = length * np.sqrt(self._span)  # of a usual sample
        self._floor = (self._size * (1e-8 + 1e-2 * self._dt**4)) ** 2  # the variance that the arithmetic explains
        self._most = min(max(_ROWS // (agents * self._count), 3), _WINDOWS)
        memory.update(
            ticks=np.zeros(0, dtype=np.int64),
            seats=np.zeros(0, dtype=np.int64),
            reports=np.zeros((0, n + m)),
            windows=np.zeros((0, agents, self._count, 2 * n + (0 if knows_B else m))),
            ends=np.zeros(0, dtype=np.int64),  # the last tick of each window
            # k samples that stand for all earlier episodes, and k for the one that has just ended, or zeros
            archive=np.zeros((2, len(self._units) - n, len(self._units))),
        )

    def add(self, experience: Experience, drift: Floats) -> Floats:
        """Take in these reports, less each agent's `drift`, and give their samples as rows [z, rate]."""
        memory, closed = self._memory, len(self._memory["windows"]) - self._open()
        windows, ends = self._windows(experience, drift)
        memory["windows"] = np.concatenate([memory["windows"][:closed], *windows])
        memory["ends"] = np.concatenate([memory["ends"][:closed], np.array(ends, np.int64)])
        return self._with_slots(memory["windows"][closed:]).reshape(-1, len(self._units))

    def forget_from(self, tick: int) -> None:
        """Drop the reports that wait, and every window that reaches this tick."""
        memory = self._memory
        self._keep(np.flatnonzero(memory["ends"][: len(memory["ends"]) - self._open()] < tick))
        memory.update({name: memory[name][:0] for name in ("ticks", "seats", "reports")})
        self.settle(None)

    def is_news(self, rows: Floats) -> bool:
        """Whether the rows that `add` gave disagree with the `settled` samples, or double what those show.

        If not, the work of a `review` can wait. So an episode has only a few, however long it is.
        """
        memory, z, rate = self._memory, rows[:, : -self._n], rows[:, -self._n :]
        if "slope" not in memory:
            return True
        leverage = float((z @ memory["covariance"] * z).sum())
        misfit = (np.square(rate - z @ memory["slope"].T).sum(axis=0) / memory["noise"]).mean()
        if misfit > 2 * (np.count_nonzero(z[:, 0]) + leverage):
            return True
        gathered = memory["gathered"] + leverage
        if gathered > len(memory["covariance"]) and memory["noise"].max() > 2 * self._floor:
            return True
        if len(memory["windows"]) > self._most and not self._open():
            self._keep(slice(self._most))
        elif not self._open():
            memory["gathered"] = np.array(gathered)
        return False

    def settle(self, samples: Samples | None) -> None:
        """Note the samples that the estimate in force comes from, or None if there are none to be trusted."""
        self._memory.pop("slope", None)
        if samples is not None and samples.complete and not samples.off_model:
            self._memory.update(slope=samples.slope, noise=samples.noise, covariance=samples.covariance)
            self._memory["gathered"] = np.array(0.0)

    def review(self, *, last: bool) -> Samples | None:
        """All samples that still hold, unless they are too few. After an episode's `last`, they are archived."""
        memory, n, width = self._memory, self._n, len(self._units)
        samples, archive = self._with_slots(memory["windows"]), memory["archive"][memory["archive"].any(axis=(1, 2))]
        floor = self._floor + (1e-15 * np.abs(samples).max(initial=0)) ** 2
        verdict, rows = screen(samples, archive.reshape(-1, width), n, floor) if samples.any() else None, archive[:0]
        if verdict is not None:
            if verdict.changed:
                samples, archive = samples[-1:], archive[:0]
                memory["archive"] = 0 * memory["archive"]
                self._keep(slice(-1, None))
            elif (extra := len(samples) - self._open() - self._most) > 0:
                self._keep(np.delete(np.arange(len(samples)), np.argsort(verdict.leverage[:-2])[:extra]))
            rows = self._principal((samples * verdict.weights[..., None]).reshape(len(samples), -1, width))
            # Agents far from the origin give one huge row a window, whose rounding would drown the others.
            rows /= np.maximum(1.0, np.linalg.norm(rows[..., :n], axis=2, keepdims=True) / (100 * self._size))
        if last:
            memory.update({name: memory[name][:0] for name in ("ticks", "seats", "reports", "windows", "ends")})
            memory["archive"] = np.array([self._condensed(archive), self._condensed(rows)])
        if verdict is None or last:
            return self.archived()
        return self._samples(np.concatenate([archive, rows]), verdict.noise, int((verdict.trust < 1).sum()))

    def archived(self) -> Samples | None:
        """The samples of earlier episodes alone, if there are any."""
        archive, noise = self._memory["archive"], np.full(self._n, self._floor)
        return self._samples(archive, noise, 0) if archive[..., : self._n].any() else None

    def carry(self) -> Floats:
        """The archive, in the scenario's units."""
        archive: Floats = self._memory["archive"] * self._units
        return archive

    def recall(self, carried: Floats) -> None:
        """Take what `carry` gave as the archive, unless it is of another shape."""
        if carried.shape == self._memory["archive"].shape:
            self._memory["archive"] = carried / self._units

    def pool(self, carried: list[Floats]) -> None:
        """Join the archives of episodes that began with the same one. If one of them dropped that, it is dropped."""
        archives = np.array(carried) / self._units
        earlier = archives[np.square(archives[:, 0]).sum(axis=(1, 2)).argmin(), :1]
        self._memory["archive"] = np.array([self._condensed(np.concatenate([earlier, archives[:, 1]])), 0 * earlier[0]])

    def _keep(self, windows: Ints | slice) -> None:
        self._memory.update(windows=self._memory["windows"][windows], ends=self._memory["ends"][windows])

    def _open(self) -> int:
        """1 if the last window is of reports that still wait, and will be made again with more."""
        ticks = self._memory["ticks"]
        return int(len(ticks) > 0 and ticks.min() < ticks.max())

    def _with_slots(self, windows: Floats) -> Floats:
        """Where B is not known, each vehicle's controls get columns of their own."""
        if self._B is not None:
            return windows
        n, controls = self._n, windows[..., None, self._n : -self._n] * self._slots[:, None, :, None]
        controls = controls.reshape(*windows.shape[:3], len(self._units) - 2 * n)
        return np.concatenate([windows[..., :n], controls, windows[..., -n:]], axis=3)

    def _condensed(self, rows: Floats) -> Floats:
        flat = rows.reshape(1, -1, len(self._units))
        return self._principal(flat)[0] if flat.any() else np.zeros(self._memory["archive"].shape[1:])

    def _windows(self, experience: Experience, drift: Floats) -> tuple[list[Floats], list[int]]:
        """The samples of the reports that wait, by window, and each one's last tick. Too few go on waiting."""
        lq, memory, n = self._lq, self._memory, self._n
        ticks, seats = np.append(memory["ticks"], experience.ticks), np.append(memory["seats"], experience.seats)
        reports = np.concatenate([memory["reports"], np.hstack([experience.sensed, experience.actions])])
        span = int(np.ptp(ticks)) if len(ticks) else 0
        waiting = ticks == ticks.max() if 4 * span >= 3 * self._span else slice(None)
        memory.update(ticks=ticks[waiting], seats=seats[waiting], reports=reports[waiting])
        if not span:
            return [], []
        grid = np.full((len(lq.kind), span + 1, reports.shape[1]), np.nan)
        grid[seats, ticks - ticks.min()] = reports
        x, u = grid[..., :n] / lq.units, grid[..., n:]
        if self._B is None:
            u = u / lq.control_units[lq.kind][:, None]
        pieces = max(1, span // self._span)
        edges = [span * piece // pieces for piece in range(pieces + 1)]
        known = Known(self._B, drift / (lq.rate * lq.units))
        windows = [
            smoothed_transitions(x[:, first : last + 1], u[:, first + 1 : last + 1], self._dt, self._count, known)
            for first, last in pairwise(edges)
        ]
        return [window[None] for window in windows], [int(ticks.min()) + edge for edge in edges[1:]]

    def _principal(self, windows: Floats) -> Floats:
        left, sizes, axes = np.linalg.svd(windows[..., : -self._n], full_matrices=False)
        return np.concatenate([sizes[..., None] * axes, left.mT @ windows[..., -self._n :]], axis=2)

    def _samples(self, rows: Floats, noise: Floats, off_model: int) -> Samples:
        n, width = self._n, rows.shape[2]
        if self._B is None:  # an evader that does not probe may hardly use its controls, which then count for little
            m = self._lq.B.shape[2]
            rows = _with_prior(rows, np.eye(m, width, width - n - m) * np.sqrt(noise.mean() / len(rows)) / _EVADERS_B)
        flat = rows.reshape(-1, width)
        left, sizes, axes = np.linalg.svd(flat[:, :-n], full_matrices=False)
        seen = sizes > 1e-6 * sizes[0]
        inverse, unseen = axes[seen].T / sizes[seen], axes[~seen]
        slope = (inverse @ (left[:, seen].T @ flat[:, -n:]) - unseen.T @ unseen[:, :n]).T
        if len(unseen):
            rows = _with_prior(rows, 1e-3 * sizes[0] * np.hstack([unseen, -unseen[:, :n]]))
        return Samples(rows[..., :-n], rows[..., -n:], slope, noise, inverse @ inverse.T, not len(unseen), off_model)


def _with_prior(rows: Floats, prior: Floats) -> Floats:
    """Each window's samples, and then these made-up ones."""
    return np.concatenate([rows, np.broadcast_to(prior, (len(rows), *prior.shape))], axis=1)
