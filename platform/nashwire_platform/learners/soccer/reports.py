"""One team's delivered reports in order of time, with the rewards that they show."""

from typing import Any, NamedTuple

import numpy as np

from nashwire_games.interface import Floats, Ints, Mask
from nashwire_games.learner import Lesson
from nashwire_games.soccer.orders import REPORT, REPORT_SIZE
from nashwire_games.soccer.rules import HALF_LENGTH

CALM = 0.03  # the threat below which an attack is over
DANGER_SHARE = 0.5  # of a reward; goals are the rest
LAST_TICK, LEAD, PEAKS, MEMORY_SIZE = 0, 1, 2, 4


class Reports(NamedTuple):
    """One lesson's reports. Each field has a row for each."""

    ticks: Ints
    shirts: Ints
    records: Any  # `REPORT` records
    samples: Floats  # what follows each record
    goals: Floats  # the change of the goal difference since the report before
    danger: Floats  # the rise of an attack's greatest threat: positive for ours, negative for theirs

    @property
    def rewards(self) -> Floats:
        """In goals. Danger foretells them, with less noise in it."""
        return (1.0 - DANGER_SHARE) * self.goals + DANGER_SHARE * self.danger

    @property
    def open_play(self) -> Any:
        """The sightings made while the ball was in play."""
        return self.records[(self.records["sighted"] > 0) & (self.records["in_play"] > 0)]


def threat(x: Floats, y: Floats) -> Floats:
    """A rough chance of scoring for a team that will next play the ball at (x, y); 0 for one that goes out."""
    chance = np.minimum(0.7, np.exp((7.0 - np.hypot(HALF_LENGTH - x, 1.3 * y)) / 9.0))
    return np.where(x < HALF_LENGTH, chance, 0.0)


def _danger(records: Any, goals: Floats, peaks: Floats) -> Floats:
    danger, rows = np.zeros(len(records)), np.flatnonzero((records["sighted"] > 0) | (goals != 0))
    x, y, ours = records["focus_x"][rows], records["focus_y"][rows], records["attacking"][rows] > 0
    threats, held = np.array([threat(x, y), threat(-x, y)]).T.tolist(), peaks.tolist()
    playing = (records["in_play"][rows] > 0) & (records["sighted"][rows] > 0)
    for row, now, team, live in zip(rows.tolist(), threats, np.where(ours, 0, 1).tolist(), playing, strict=True):
        if goals[row]:
            held = [0.0, 0.0]
        elif live:
            held = [peak if level >= CALM else 0.0 for peak, level in zip(held, now, strict=True)]
            if now[team] >= CALM and now[team] > held[team]:
                danger[row], held[team] = (1 - 2 * team) * (now[team] - held[team]), now[team]
    peaks[:] = held
    return danger


class ReportReader:
    """Reads the reports of the team whose seats begin at `first_seat`. `memory` links each lesson to the last."""

    def __init__(self, first_seat: int, side_size: int) -> None:
        self._first_seat, self._side_size, self.memory = first_seat, side_size, np.zeros(MEMORY_SIZE)
        self._last: tuple[Lesson, Reports] | None = None

    def is_own(self, seats: Ints) -> Mask:
        return (seats >= self._first_seat) & (seats < self._first_seat + self._side_size)

    def read(self, lesson: Lesson) -> Reports:
        """Reports from before the end of the last lesson's are left out, and so are those with absurd numbers."""
        if self._last is None or self._last[0] is not lesson:
            shirts, memory = lesson.seats - self._first_seat, self.memory
            rows = np.flatnonzero(self.is_own(lesson.seats) & (lesson.ticks >= memory[LAST_TICK]))
            rows = rows[np.abs(lesson.sensed[rows, :REPORT_SIZE]).max(axis=1) < 1e5]
            rows = rows[np.argsort(lesson.ticks[rows], kind="stable")]
            ticks, records = (
                lesson.ticks[rows],
                lesson.sensed[rows, :REPORT_SIZE].view(REPORT)[:, 0].view(np.dtype(REPORT.descr)),
            )
            goals = np.sign(np.diff(records["lead"], prepend=memory[LEAD]))
            if len(rows):
                memory[LAST_TICK], memory[LEAD] = ticks[-1], records["lead"][-1]
            samples, danger = lesson.sensed[rows, REPORT_SIZE:], _danger(records, goals, memory[PEAKS:])
            self._last = lesson, Reports(ticks, shirts[rows], records, samples, goals, danger)
        return self._last[1]


def indices(numbers: Floats, count: int) -> Ints:
    """Reported numbers as places in a list of `count` things, with -1 for any that is not one."""
    return np.where((numbers >= 0) & (numbers < count), numbers, -1).astype(np.int64)
