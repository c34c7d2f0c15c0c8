"""The decision service: it hands experience to the learner, and says when each result lands.

One lesson is out at a time. It is set at each interval, when the team changes, and when a glance of the monitor calls
for one. Its policy holds `lag` ticks on.
"""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nashwire_games.interface import Arrays, Corrections, Floats, Game, Ints, Mask, Monitor
from nashwire_games.learner import Experience, Learner, Lesson, Update, as_update, blame, run_update
from nashwire_platform.record import Layout
from nashwire_platform.runtime.network import LOGGED
from nashwire_schemas.messages import Json
from nashwire_schemas.runs import Decision
from nashwire_schemas.scenario import Fault

Submit = Callable[[Callable[[], Update]], Future[Update]]


class Vetting(NamedTuple):
    """What the platform makes of a lesson's experience before the learner gets it."""

    excluded: Mask | None  # the agents to learn and plan without
    corrections: Corrections | None
    facts: dict[str, Json]  # for the history
    faults: list[Fault]  # those at work, for the score alone


Vet = Callable[[Experience], Vetting]


def at_once(work: Callable[[], Update]) -> Future[Update]:
    """Learn in the caller's thread."""
    future: Future[Update] = Future()
    future.set_result(work())
    return future


class _Pending(NamedTuple):
    asked: int
    due: int
    team: Mask
    result: Future[Update]


class Decisions:
    """`policy` and `version` are those in force. `history` has what the store has not yet taken."""

    def __init__(
        self, game: Game, learner: Learner, layout: Layout, submit: Submit, vet: Vet, faults: list[Fault]
    ) -> None:
        """`vet` takes each lesson's experience. `faults` are those at work in the first tick."""
        self._vet = vet
        self._game, self.learner, self._layout, self._submit = game, learner, layout, submit
        self._interval = max(1, round(game.scenario.learner.interval / game.dt))
        self._next, self._team = self._interval, [True] * len(game.agents)
        self._monitor: Monitor | None = None
        self._glance: int | None = None  # the tick of its next
        self._batches: list[tuple[Ints, Experience]] = []  # reports, each with the tick at which it arrives
        self._reports: list[tuple[int, int, int, list[float], list[float]]] = []
        self.rows: list[Floats] = []  # of the record, from row `since` on
        self.since = 0
        self._pending: _Pending | None = None
        self.history: list[tuple[Decision, Arrays | None]] = []
        self.metrics: dict[str, Json] = {}
        self.policy: Arrays = {}
        self.policies: dict[int, Arrays] = {}  # by version, while an agent may yet play them
        self.version, self.accepted, self.rejected = -1, 0, 0
        with blame(learner, "to give its first policy"):
            first = as_update(learner.first())
        self._adopt(0, 0, self._assessed(replace(first, policy=first.policy or {}), 0, np.array(self._team), faults))

    @property
    def busy(self) -> bool:
        """Whether the learner is at work, in another thread."""
        return self._pending is not None and not self._pending.result.done()

    def let_glance(self, monitor: Monitor) -> None:
        """Show this monitor the experience between lessons, whenever it asks."""
        self._monitor, self._glance = monitor, monitor.next_glance(0)

    def hear(self, arrival: int, seat: int, tick: int, sensed: list[float], action: list[float]) -> None:
        """Take a report that the links deliver as tick `arrival` closes."""
        self._reports.append((arrival, seat, tick, sensed, action))

    def hear_all(self, arrivals: Ints, experience: Experience) -> None:
        self._batches.append((arrivals, experience))

    def next_tick(self) -> int:
        """When a lesson is next set or lands, or the monitor glances, if the team stays as it is."""
        return self._pending.due if self._pending else min(self._next, self._glance or self._next)

    def consider(self, tick: int, team: Mask, *, urgent_only: bool = False) -> None:
        """Set a lesson if one is called for. A change of team is urgent."""
        if self._pending is not None:
            return
        if team.tolist() != self._team or (not urgent_only and (self._glanced(tick) or tick >= self._next)):
            lesson, vetting = self._lesson(tick, team, None)
            self._team = team.tolist()
            self._next = (tick // self._interval + 1) * self._interval
            result = self._submit(lambda: self._learn(lesson, vetting))
            self._pending = _Pending(tick, tick + self._game.scenario.learner.lag, lesson.team, result)

    def holds_up(self, tick: int) -> Future[Update] | None:
        """The unfinished update that should land at this tick."""
        return self._pending.result if self._pending and tick >= self._pending.due and self.busy else None

    def land(self, tick: int) -> Mask | None:
        """Take the learner's result if it is due and done. Gives the team, if there is a new policy for it."""
        pending = self._pending
        if pending is None or tick < pending.due or self.busy:
            return None
        self._pending, update = None, pending.result.result()
        self.accepted += update.policy is not None and _differ(update.policy, self.policy)
        self.rejected += update.rejected
        self._adopt(pending.asked, tick, update)
        return None if update.policy is None else pending.team

    def finish(self, tick: int, team: Mask, outcome: str) -> None:
        """Wait for the learner, and give it the episode's last lesson. What it learns is stored, but not played."""
        if pending := self._pending:
            self._pending = None
            self._adopt(pending.asked, tick, pending.result.result())
        self._adopt(tick, tick, self._learn(*self._lesson(tick, team, outcome)))

    def save(self) -> tuple[dict[str, Json], dict[str, Arrays]]:
        """All that `load` needs. The learner must not be `busy`."""
        arrivals, experience = self._gathered()
        notes: dict[str, Json] = {name: getattr(self, name) for name in _PLAIN} | {"metrics": dict(self.metrics)}
        notes["versions"] = list(self.policies)
        with blame(self.learner, "to save its state"):
            arrays = {"learner": self.learner.save(), "reports": experience._asdict() | {"arrivals": arrivals}}
        if pending := self._pending:
            update = pending.result.result()
            notes["pending"] = [
                *pending[:2],
                pending.team.tolist(),
                update.policy is None,
                update.metrics,
                update.note,
                update.rejected,
            ]
            arrays["pending"] = update.policy or {}
        return notes, arrays | {f"policy {version}": policy for version, policy in self.policies.items()}

    def load(self, notes: dict[str, Json], arrays: dict[str, Arrays]) -> None:
        """Continue from what `save` gave. The caller restores `rows`."""
        vars(self).update({name: notes[name] for name in (*_PLAIN, "metrics")})
        self.policies = {version: arrays[f"policy {version}"] for version in notes["versions"]}
        self.policy, self.history, reports = self.policies[self.version], [], dict(arrays["reports"])
        self._batches = [(reports.pop("arrivals"), Experience(**reports))]
        if "pending" in notes:
            asked, due, team, empty, *rest = notes["pending"]
            update = Update(None if empty else arrays["pending"], *rest)
            self._pending = _Pending(asked, due, np.array(team), at_once(lambda: update))
        with blame(self.learner, "to load its state"):
            self.learner.load(arrays["learner"])

    def _glanced(self, tick: int) -> bool:
        """Let the monitor glance, if that is due, and say whether it calls for a lesson."""
        if self._monitor is None or self._glance is None or tick < self._glance:
            return False
        is_urgent = self._monitor.glance(self._arrived(tick)[0])
        self._glance = self._monitor.next_glance(tick)
        return is_urgent

    def _arrived(self, tick: int) -> tuple[Experience, list[tuple[Ints, Experience]]]:
        """The reports that have arrived before this tick and are in no lesson yet, and a batch of any others."""
        arrivals, experience = self._gathered()
        if (arrivals == experience.ticks).all():
            return experience, []
        arrivals = _with_next_message(arrivals, experience.seats)
        order = np.argsort(np.where(arrivals == LOGGED, tick, arrivals), kind="stable")
        arrived, later = np.split(order, [np.count_nonzero((arrivals >= 0) & (arrivals < tick))])
        later.sort()
        return experience.of(arrived), [(arrivals[later], experience.of(later))]

    def _lesson(self, tick: int, team: Mask, outcome: str | None) -> tuple[Lesson, Vetting]:
        game, rows, since = self._game, self.rows, self.since
        (experience, self._batches), self.rows, self.since = self._arrived(tick), [rows[-1][-1:]], tick
        excluded, corrections, *_ = vetting = self._vet(experience)
        if excluded is not None:
            team, corrections = team & ~excluded, corrections and corrections.of(~excluded, experience.seats)
            experience = experience.of(~excluded[experience.seats])

        def rewards() -> Floats:
            return game.rewards(since, self._layout.parts(np.concatenate(rows)))

        setting = tick, game.dt, game.scenario.seed, game.agents
        return Lesson(
            *setting, team.copy(), experience, self.policy, outcome, rewards, corrections=corrections
        ), vetting

    def _learn(self, lesson: Lesson, vetting: Vetting) -> Update:
        update = run_update(self.learner, lesson)
        update = replace(update, metrics=update.metrics | vetting.facts) if vetting.facts else update
        return update if lesson.done else self._assessed(update, lesson.tick, lesson.team, vetting.faults)

    def _assessed(self, update: Update, tick: int, team: Mask, faults: list[Fault]) -> Update:
        """The game scores each policy, so that no learner needs to know the answer."""
        if update.policy is None:
            return update
        return replace(update, metrics=update.metrics | self._game.policies.assess(update.policy, tick, team, faults))

    def _adopt(self, asked: int, tick: int, update: Update) -> None:
        if update.policy is not None:
            self.version += 1
            self.policy = self.policies[self.version] = update.policy
        self.metrics.update(update.metrics)
        if update.policy is not None or update.metrics or update.note:
            version = None if update.policy is None else self.version
            self.history.append((Decision(asked, tick, version, update.metrics, update.note), update.policy))

    def _gathered(self) -> tuple[Ints, Experience]:
        reports, self._reports = self._reports, []
        if reports or not self._batches:
            arrivals, seats, ticks, sensed, actions = zip(*reports, strict=True) if reports else ((),) * 5
            experience = Experience(
                np.array(seats, dtype=np.int64),
                np.array(ticks, dtype=np.int64),
                np.array(sensed, dtype=np.float64).reshape(len(reports), self._game.sensed_size),
                np.array(actions, dtype=np.float64).reshape(len(reports), self._game.action_size),
            )
            self._batches.append((np.array(arrivals, dtype=np.int64), experience))
        if len(self._batches) > 1:
            times, parts = zip(*self._batches, strict=True)
            self._batches = [(np.concatenate(times), Experience(*map(np.concatenate, zip(*parts, strict=True))))]
        return self._batches[0]


def _differ(policy: Arrays, other: Arrays) -> bool:
    """Whether two policies differ in any number."""
    return policy.keys() != other.keys() or not all(np.array_equal(policy[name], other[name]) for name in policy)


def _with_next_message(arrivals: Ints, seats: Ints) -> Ints:
    """Give each `LOGGED` reading the arrival of its agent's next message, if there is one yet."""
    if not (arrivals == LOGGED).any():
        return arrivals
    order, resolved = np.argsort(seats, kind="stable"), arrivals.copy()
    ends = (arrivals[order] != LOGGED) | np.append(np.diff(seats[order]) != 0, True)
    following = np.minimum.accumulate(np.where(ends, np.arange(len(ends)), len(ends))[::-1])[::-1]
    resolved[order] = arrivals[order][following]
    return resolved


_PLAIN = "version", "accepted", "rejected", "since", "_next", "_team", "_glance"  # saved as they are
