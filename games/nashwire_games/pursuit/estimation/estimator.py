"""Estimates each agent's delay, gain, lag and drift from its reports, and follows them when they change.

Most of the time it only checks that the newest ticks fit its model. When an agent misfits, it seeks a model for all
the ticks since that agent's last change. If there is none, the agent has changed again, and only the ticks since the
misfit began count. It is told no fault and no A.
"""

import numpy as np

from nashwire_games.interface import Arrays, Floats, Ints, Mask
from nashwire_games.learner import Experience, prefixed, under
from nashwire_games.pursuit.estimates import Estimates
from nashwire_games.pursuit.estimation.dynamics import Dynamics
from nashwire_games.pursuit.estimation.evidence import Evidence, Model, Window
from nashwire_games.pursuit.estimation.reports import Reports
from nashwire_games.pursuit.estimation.search import Search
from nashwire_games.pursuit.setup.rules import Rules
from nashwire_schemas.messages import Json

_STRIDES = 8, 64  # the least and the most ticks between checks
_KEPT_STRIDES, _KEPT_REPORTS = 5, 40_000  # of the reports that are kept. A large team keeps at least two strides
_FEWEST_TICKS = 6  # from which a loop is sought
_PATIENCE = 4  # after so many failed searches running, an agent is searched only in every such check
_MOST_REFINED = 8  # agents in a check
_SETTLING = 4.0  # lags after a change, in which the applied controls are not known


class Estimator:
    """The estimates of one run.

    Attributes:
        model: The present estimates, and the A that goes with them.
        version: Rises whenever `of_agent` may give something else.
        since: (agents,): the first tick for which each agent's present estimate holds.
        failures: (agents,): in how many checks running no estimate has explained each agent.
    """

    def __init__(self, rules: Rules, dynamics: Dynamics, starts: Floats, first: Estimates) -> None:
        """`starts` are as the platform believes them, and `first` are the estimates to begin with."""
        agents, self._dynamics = len(starts), dynamics
        self._stride = min(max(rules.linear_games[0].lq.pace, _STRIDES[0]), _STRIDES[1])
        kept = min(max(_KEPT_STRIDES * self._stride, 64), max(_KEPT_REPORTS // agents, 2 * self._stride))
        self._reports = Reports(starts, rules.action_size, kept, rules.longest_delay)
        self._evidence = Evidence(dynamics, self._reports)
        # An outside device reports what it expects of the tick's end, in which its motors' faults do not show truly.
        self._seats = np.array([seat for seat in range(agents) if seat not in rules.external], np.int64)
        self.model, self._former = Model(dynamics.kinematics, first), Estimates.nominal(*starts.shape)
        self.version, self._checked = 0, -1
        self.since, self.failures, self._next = (np.zeros(agents, np.int64) for _ in range(3))
        self._fitted = np.zeros(agents, np.int64)  # over how many ticks each estimate was fitted
        self._confirmed = np.ones(agents, bool)  # whether each estimate has fitted ticks that it was not fitted to
        self._heard, self._commanded, self._lying = (np.zeros(agents, bool) for _ in range(3))

    def add(self, experience: Experience) -> Ints:
        """Take in these reports, and give the seats whose estimates have changed."""
        before, ticks = self.model.loops, experience.ticks
        while len(ticks) and len(self._seats):
            later = ticks > max(self._checked, int(ticks.min()) - 1) + 3 * self._stride // 2
            is_last = not later.any()
            self._reports.add(experience if is_last else experience.of(~later))
            if 4 * (self._reports.newest - self._checked) >= 3 * self._stride:
                self._check()
            if is_last:
                break
            experience = experience.of(later)
            ticks = experience.ticks
        if (loops := self.model.loops) is before:
            return self._seats[:0]
        return np.flatnonzero((np.column_stack(loops) != np.column_stack(before)).any(axis=1))

    def to_play_by(self) -> Estimates:
        """The estimates for the learner and the agents.

        An agent that has not responded since the start may be dead or only late. For as long as it may be late, it is
        taken to be about to respond, since no choice of controls matters if it is dead.
        """
        loops = self.model.loops
        if (responsive := loops.responsive).all():
            return loops
        late = ~responsive & (self.since == 0) & (self._next <= self._reports.longest_delay)
        delay, gain = np.where(late, self._next * self._dynamics.dt, loops.delay), np.where(late, 1.0, loops.gain)
        return Estimates(delay, gain, loops.lag * ~late, loops.drift)

    def of_agent(self, seat: int) -> dict[str, Json]:
        """One agent's estimate, as the results have it. What its reports have not shown is None."""
        estimate = self.model.loops.of_agent(seat, int(self._dynamics.entries[seat].sum()))
        if self.failures[seat] > 1 or not self._heard[seat]:
            return dict.fromkeys(estimate)
        return estimate if self._commanded[seat] else estimate | dict.fromkeys(("delay", "gain", "lag"))

    def applied(self, experience: Experience) -> Floats:
        """The control that acted in the tick of each of these reports, which it has taken in, (reports, m)."""
        loops, oldest = self.model.loops, self._reports.oldest
        if not (loops.off_nominal.any() and len(experience.ticks)):
            return experience.actions
        applied = experience.actions * loops.gain[experience.seats, None]
        first, kept = max(int(experience.ticks.min()), oldest), experience.ticks >= oldest
        if kept.any():
            grid = self._evidence.applied(loops, np.arange(len(self.since)), min(first, self._reports.newest))
            applied[kept] = grid[
                experience.seats[kept], np.minimum(experience.ticks[kept] - self._reports.newest, 0) - 1
            ]
        return applied

    def history(self, revised: Ints) -> tuple[int, Experience]:
        """The tick from which these agents' former estimates may have been wrong, and all reports that hold since.

        In those, the actions are the controls that were applied.
        """
        reports, loops = self._reports, self.model.loops
        doubted = max(0, int(self.since[revised].min()) - self._stride)
        first = min(max(doubted, reports.oldest), reports.newest)
        sound = self.since + np.where(self.since > 0, np.ceil(_SETTLING * loops.lag / self._dynamics.dt), 0)
        states, ticks = reports.states_from(slice(None), first)[:, 1:], np.arange(first, reports.newest + 1)
        columns, seats = np.nonzero((~np.isnan(states[..., 0]) & (ticks >= sound[:, None])).T)
        applied = self._evidence.applied(loops, np.arange(len(states)), first)
        return doubted, Experience(seats, ticks[columns], states[seats, columns], applied[seats, columns])

    def save(self) -> Arrays:
        """All that changes, as copies."""
        reports, loops, former = self._reports, self.model.loops._asdict(), self._former._asdict()
        arrays = {name: np.array(getattr(self, name)) for name in _SAVED} | {"newest": np.array(reports.newest)}
        arrays |= prefixed("", {"A": self.model.A, "states": reports.states, "commands": reports.commands})
        return arrays | prefixed("loops.", loops) | prefixed("former.", former)

    def load(self, saved: Arrays) -> None:
        """Continue from what `save` gave."""
        saved, reports = prefixed("", saved), self._reports
        vars(self).update({name: saved[name] if saved[name].ndim else int(saved[name]) for name in _SAVED})
        reports.newest, reports.states, reports.commands = int(saved["newest"]), saved["states"], saved["commands"]
        self.model = Model(saved["A"], Estimates(**under("loops.", saved)))
        self._former = Estimates(**under("former.", saved))

    def _check(self) -> None:
        """Judge the ticks that have come since the last check."""
        reports, seats, self._checked = self._reports, self._seats, self._reports.newest
        window = self._evidence.window(self.model, seats, self._next)
        onsets, judged = self._evidence.onsets(window, self.model.A), window.valid.sum(axis=(1, 2)) > 0
        missing = np.isnan(reports.states[seats, window.first - reports.newest - 1 :, 0])
        self._next[seats] = np.where(
            missing.all(axis=1), self._next[seats], reports.newest + 1 - missing[:, ::-1].argmin(axis=1)
        )
        if not self._commanded[seats].all():
            self._note_evidence(window, judged)
        if onsets.max() >= 0 or self.failures.any() or not self._confirmed.all():
            fitting = seats[judged & (onsets < 0)]
            self.failures[fitting], self._lying[fitting], self._confirmed[fitting] = 0, False, True
            self.version += 1
            self._explain(seats[onsets >= 0], onsets[onsets >= 0])
        if self._fitted.any():
            self._refine()

    def _note_evidence(self, window: Window, judged: Mask) -> None:
        seats, known = self._seats, self._heard.sum() + self._commanded.sum()
        self._heard[seats] |= judged
        rows = np.flatnonzero(judged & ~self._commanded[seats] & window.motions.applied.any(axis=(1, 2)))
        if len(rows):
            self._commanded[seats[rows]] = self._evidence.show_response(window, rows)
        self.version += int(self._heard.sum() + self._commanded.sum() > known)

    def _explain(self, misfits: Ints, onsets: Ints) -> None:
        """Seek a model for these agents: on all their ticks, on those since the misfit began, and on the last few."""
        evidence, before = self._evidence, self.model
        due = ~self._lying[misfits] & ((self.failures[misfits] < _PATIENCE) | (self.failures[misfits] % _PATIENCE == 0))
        self.failures[misfits] += 1
        seats, onset_of = misfits[due], dict(zip(misfits.tolist(), onsets.tolist(), strict=True))
        seats = seats[np.argsort(self.failures[seats], kind="stable")]
        for attempt in range(3):
            if attempt:
                last_few = self._next[seats] - self._stride // 2
                starts = (
                    np.array([onset_of[seat] + 1 for seat in seats.tolist()], np.int64) if attempt == 1 else last_few
                )
                seats = self._begin_anew(seats, starts)
            if len(seats):
                seats = seats[
                    evidence.window(self.model, seats, self.since).valid.any(axis=2).sum(axis=1) >= _FEWEST_TICKS
                ]
            unexplained = self._search(evidence.misfits(self.model, seats, self.since))
            self.failures[np.setdiff1d(seats, unexplained)], seats = 0, unexplained
            if not len(seats):
                break
        self._judge_drifts(before)

    def _begin_anew(self, seats: Ints, starts: Ints) -> Ints:
        """Let these agents' ticks count from these on. Gives those for whom that is later than it was."""
        later = starts > np.maximum(self.since[seats], self._reports.oldest)
        seats, self._former = seats[later], Estimates._make(array.copy() for array in self._former)
        self.since[seats], confirmed = starts[later], seats[self._confirmed[seats]]
        for former, present in zip(self._former, self.model.loops, strict=True):
            former[confirmed] = present[confirmed]
        return seats

    def _search(self, seats: Ints) -> Ints:
        """Adopt the best model for these agents, and give those that it does not explain."""
        if not len(seats):
            return seats
        search, is_linear = Search(self._dynamics, self._evidence, self._former, self.since), self._dynamics.is_linear
        trusted = self._seats[(self.failures[self._seats] == 0) | np.isin(self._seats, seats)]
        witnesses, starts = trusted[is_linear[trusted]], np.sort(self.since[seats[is_linear[seats]]])
        for start in sorted({*starts[:1], *starts[len(starts) // 2 :][:1]}):  # A changes for all agents at once
            if found := search.other_A(self.model, witnesses, np.maximum(self.since, start)):
                self.model, self._fitted = found, np.minimum(self._fitted, 1)  # the loops were fitted with the old A
                self._begin_anew(np.flatnonzero(is_linear), np.full(is_linear.sum(), start))
                seats = seats[~is_linear[seats]]
                break
        if not len(seats):
            return seats
        before = np.column_stack(self.model.loops)
        self.model, unexplained, _ = search.other_loops(self.model, seats, witnesses)
        changed = (np.column_stack(self.model.loops) != before).any(axis=1)
        self._fitted[changed], self._commanded[changed] = self._ticks_that_count()[changed], True
        self._confirmed[changed] = False
        return unexplained

    def _judge_drifts(self, before: Model) -> None:
        """Take back a drift of the position that began with a jump of the velocity, which is then misstated."""
        p, loops = self._dynamics.velocities, self.model.loops
        changes = (loops.drift - before.loops.drift)[:, :p]
        for seat in np.flatnonzero(changes.any(axis=1) & self._dynamics.is_linear).tolist():
            jump = self._evidence.velocity_jump(before, self.model, seat, self.since[seat])
            if np.linalg.norm(jump + changes[seat]) < np.linalg.norm(jump):
                loops = self._evidence.assuming(loops, seat, self._evidence.hypothesis(before.loops, seat))
                self._lying[seat], self.failures[seat] = True, 1
        self.model = self.model._replace(loops=loops)

    def _refine(self) -> None:
        """Fit each estimate again whenever its ticks have doubled."""
        ticks, off_nominal = self._ticks_that_count(), self.model.loops.off_nominal
        due = np.flatnonzero((self._fitted > 0) & (ticks >= 2 * self._fitted) & off_nominal & (self.failures == 0))
        search = Search(self._dynamics, self._evidence, self._former, self.since)
        for seat in due[:_MOST_REFINED].tolist():
            self.model, self._fitted[seat] = search.refined(self.model, seat), ticks[seat]
            self.version += 1
        is_linear, loops = self._dynamics.is_linear, self.model.loops
        if is_linear[due].any() and (loops.drift[is_linear].any() or (self.model.A != self._dynamics.kinematics).any()):
            seats = self._seats[is_linear[self._seats] & (self.failures[self._seats] == 0)]
            seats = seats[np.argsort(~off_nominal[seats], kind="stable")]
            if not len(self._evidence.misfits(found := search.together(self.model, seats), seats, self.since)):
                self.model = found

    def _ticks_that_count(self) -> Ints:
        ticks: Ints = np.maximum(self._next - np.maximum(self.since, self._reports.oldest), 1)
        return ticks


_SAVED = "version", "since", "failures", "_checked", "_next", "_fitted", "_confirmed", "_heard", "_commanded", "_lying"
