"""Estimates each agent's delay, gain, lag and drift from its reports, and follows them when they change.

Most of the time it only checks that the newest ticks fit its model. When an agent misfits, it seeks a model for all
the ticks since that agent's last change, and then one for only those since the misfit began.
It is told no fault and no A.
"""

import numpy as np

from nashwire_games.interface import Arrays, Experience, Floats, Ints, Mask
from nashwire_games.learner import prefixed, under
from nashwire_games.pursuit.estimates import Estimates
from nashwire_games.pursuit.estimation import search
from nashwire_games.pursuit.estimation.dynamics import Dynamics
from nashwire_games.pursuit.estimation.evidence import Evidence, Window
from nashwire_games.pursuit.estimation.model import Hypothesis, Model
from nashwire_games.pursuit.estimation.reports import Reports
from nashwire_games.pursuit.setup.rules import Rules
from nashwire_schemas.messages import Json

_STRIDES = 8, 64  # the least and the most ticks between checks
_KEPT_STRIDES, _KEPT_REPORTS = 5, 40_000  # of the reports that are kept. A large team keeps at least two strides
FEWEST_TICKS = 6  # from which a loop is sought
_PATIENCE = 4  # after twice so many failed searches running, an agent is searched only in every such check
_MILD_GAINS = 0.2, 2.0
_YOUNG_STRIDES = 3  # an estimate from no more ticks than these is young
_MOST_REFITTED = 8  # agents in a check
_SAVED = (
    "version",
    "failures",
    "_checked",
    "_next",
    "_fitted",
    "_confirmed",
    "_heard",
    "_commanded",
    "_lying",
    "_is_calm",
)


class Estimator:
    """The estimates of one run.

    Attributes:
        model: What it holds to be true.
        version: Rises whenever `of_agent` may give something else.
        failures: (agents,): in how many checks running no estimate has explained each agent.
        missed: The seats and ticks, not yet taken in, in which an agent is known to have commanded nothing.
    """

    def __init__(self, rules: Rules, dynamics: Dynamics, starts: Floats, first: Estimates) -> None:
        """`starts` are as the platform believes them, and `first` are the estimates to begin with."""
        (agents, n), self._dynamics, dt = starts.shape, dynamics, dynamics.dt
        self._stride = min(max(rules.linear_games[0].lq.pace, _STRIDES[0]), _STRIDES[1])
        kept = min(max(_KEPT_STRIDES * self._stride, 64), max(_KEPT_REPORTS // agents, 2 * self._stride))
        self._reports = Reports(starts, rules.action_size, kept, rules.longest_delay)
        self._evidence = Evidence(dynamics, self._reports)
        # An outside device reports what it expects of the tick's end, in which its motors' faults do not show truly.
        self._seats = np.array([seat for seat in range(agents) if seat not in rules.external], np.int64)
        first = first.within(rules.longest_delay, dt)
        since, excess = np.zeros(agents, np.int64), np.zeros((agents, rules.action_size))
        self.model = Model(
            dt, dynamics.kinematics, first, since, excess, Estimates.nominal(agents, n), dynamics.kinematics
        )
        self.version, self._checked, self.failures = 0, -1, np.zeros(agents, np.int64)
        self._next = np.zeros(agents, np.int64)  # each agent's first tick that has not been judged
        self._fitted = first.off_nominal.astype(np.int64)  # over how many ticks each estimate was fitted
        self._confirmed = np.zeros(agents, bool)  # whether each estimate has been validated on later ticks
        self._heard, self._commanded = np.zeros(agents, bool), np.zeros(agents, bool)  # enough to show a misfit
        self._is_calm = False  # whether all were nominal and up to date at the last check, with nothing left to find
        self.missed: list[tuple[int, int]] = []
        self._lying = np.zeros(agents, bool)  # whether each misstates its velocity

    def add(self, experience: Experience, *, at_once: bool = False) -> None:
        """Take in these reports, perhaps again. A few that fit are judged again with more, unless `at_once`."""
        if not (len(experience.ticks) and len(self._seats)):
            return
        longest, parts = 3 * self._stride // 2, [experience]
        if experience.ticks.max() > self._checked + longest:  # a long lesson is judged in the usual strides
            strides = np.maximum(experience.ticks - self._checked - 1, 0) // self._stride
            order = np.argsort(strides, kind="stable")
            parts = [experience.of(rows) for rows in np.split(order, 1 + np.flatnonzero(np.diff(strides[order])))]
        for part in parts:
            self._reports.add(part)
            self.missed = self.missed and self._reports.add_idle(self.missed)
            unjudged = self._reports.newest - self._checked
            if unjudged >= (1 if at_once else 0.75 * self._stride) or (unjudged and self._misfit_early()):
                self._check()

    @property
    def has_seen_all_respond(self) -> bool:
        """Whether every agent has been commanded, and has responded as the estimates foretold."""
        return bool((self._commanded & self._confirmed)[self._seats].all())

    def to_play_by(self) -> Estimates:
        """The estimates for the learner and the agents.

        After a change, a new drift or a far-off gain could do harm if it is wrong, and so waits to be confirmed. An
        agent that does not respond may be dead or only late. For as long as it may be late, it is taken to respond
        within the next few ticks, since no choice of controls matters if it is dead.
        """
        loops, former = self.model.loops, self.model.former
        if self._is_calm:
            return loops
        if self.model.since.any():
            is_bold = (loops.drift != former.drift).any(axis=1) | ~np.isclose(
                np.clip(loops.gain, *_MILD_GAINS), loops.gain
            )
            doubted = is_bold & loops.responsive & ~self._confirmed & (self.model.since > 0)
            loops = former.where(doubted, loops) if doubted.any() else loops
        if (responsive := loops.responsive).all():
            return loops
        waited = self._next - self.model.since + FEWEST_TICKS
        late = ~responsive & (waited <= self._reports.longest_delay)
        delay, gain = np.where(late, waited * self.model.dt, loops.delay), np.where(late, 1.0, loops.gain)
        return Estimates(delay, gain, loops.lag * ~late, loops.drift)

    def of_agent(self, seat: int) -> dict[str, Json]:
        """One agent's estimate, as the results have it. What its reports have not shown is None."""
        estimate = self.model.loops.of_agent(seat, self._dynamics.states[seat])
        if self.failures[seat] or not self._heard[seat]:
            return dict.fromkeys(estimate)
        return estimate if self._commanded[seat] else estimate | dict.fromkeys(("delay", "gain", "lag"))

    def applied(self, experience: Experience) -> Floats:
        """The control that acted in the tick of each of these reports, (reports, m), or NaN if it is unknown."""
        loops, reports, (seats, ticks, _, commands) = self.model.loops, self._reports, experience
        if self._is_calm or not (self._fitted.any() and len(ticks)):
            return commands
        applied, kept = commands * loops.gain[seats, None], (ticks >= reports.oldest) & loops.off_nominal[seats]
        if kept.any():
            first = int(ticks[kept].min())
            applied[kept] = self._evidence.applied(self.model, np.arange(len(loops.gain)), first)[
                seats[kept], ticks[kept] - first
            ]
        return applied

    def history(self, revised: Ints) -> tuple[int, Experience]:
        """The tick from which these agents' old estimates may have been wrong, and the reports to learn again.

        Those are all since then that the present model covers, with the applied controls as actions.
        """
        reports, since = self._reports, self.model.since
        doubted = max(0, int(since[revised].min()) - self._stride)
        first = min(max(doubted, reports.oldest), reports.newest)
        states, ticks = reports.states_from(slice(None), first)[:, 1:], np.arange(first, reports.newest + 1)
        applied = self._evidence.applied(self.model, np.arange(len(states)), first)
        columns, seats = np.nonzero((~np.isnan(states[..., 0] + applied[..., 0]) & (ticks >= since[:, None])).T)
        return doubted, Experience(seats, ticks[columns], states[seats, columns], applied[seats, columns])

    def save(self) -> Arrays:
        """All that changes, as copies."""
        reports, (_, A, loops, since, excess, former, former_A) = self._reports, self.model
        arrays = {name: np.array(getattr(self, name)) for name in _SAVED} | {"newest": np.array(reports.newest)}
        arrays |= {"A": A, "since": since, "excess": excess, "states": reports.states, "commands": reports.commands}
        return (
            prefixed("", arrays | {"former_A": former_A, "missed": np.array(self.missed, np.int64).reshape(-1, 2)})
            | prefixed("loops.", loops._asdict())
            | prefixed("former.", former._asdict())
        )

    def load(self, saved: Arrays) -> None:
        """Continue from what `save` gave."""
        saved, reports = prefixed("", saved), self._reports
        vars(self).update({name: saved[name] if saved[name].ndim else saved[name].item() for name in _SAVED})
        reports.newest, reports.states, reports.commands = int(saved["newest"]), saved["states"], saved["commands"]
        self.missed = [(seat, tick) for seat, tick in saved["missed"].tolist()]
        loops, former = Estimates(**under("loops.", saved)), Estimates(**under("former.", saved))
        self.model = Model(self.model.dt, saved["A"], loops, saved["since"], saved["excess"], former, saved["former_A"])

    def _misfit_early(self) -> bool:
        """Whether the few ticks since the last check show a misfit already. No learner should trust those."""
        window = self._evidence.window(self.model, self._seats, self._next[self._seats])
        return bool((self._evidence.onsets(window, self.model.A) >= 0).any())

    def _check(self) -> None:
        """Judge the ticks that have come since the last check."""
        reports, seats, first, self._checked = self._reports, self._seats, self._checked + 1, self._reports.newest
        if self._is_calm and self._evidence.all_fit_plainly(self.model.A, first):
            self._next[:] = reports.newest + 1
            return
        window = self._evidence.window(self.model, seats, self._next[seats])
        onsets, judged = self._evidence.onsets(window, self.model.A), window.valid.sum(axis=(1, 2)) > 0
        self._next = np.maximum(self._next, reports.last_ticks() + 1)
        if not self._commanded[seats].all():
            self._note_evidence(window, judged)
        fitting, misfits = seats[judged & (onsets < 0)], seats[onsets >= 0]
        self.version += bool(len(misfits) or self.failures.any())
        self.failures[fitting], self._lying[fitting], self._confirmed[fitting] = (
            0,
            False,
            self.model.loops.responsive[fitting],
        )
        if len(misfits):
            self._explain(misfits, onsets[onsets >= 0])
        elif self.model.former_A is not self.model.A:
            self.model = self.model._replace(former_A=self.model.A)
        if self._fitted.any():
            self._refit()
        is_settled = not (self._fitted.any() or self.failures.any()) and np.array_equal(
            self.model.former_A, self.model.A
        )
        self._is_calm = is_settled and self.has_seen_all_respond and bool((self._next > reports.newest).all())

    def _note_evidence(self, window: Window, judged: Mask) -> None:
        seats, known = self._seats, self._heard.sum() + self._commanded.sum()
        self._heard[seats] |= judged
        rows = np.flatnonzero(judged & ~self._commanded[seats] & window.motions.applied.any(axis=(1, 2)))
        if len(rows):
            self._commanded[seats[rows]] = self._evidence.show_response(window, rows)
        self.version += int(self._heard.sum() + self._commanded.sum() > known)

    def _explain(self, misfits: Ints, onsets: Ints) -> None:
        """Seek a model for these agents. Whatever another A can explain is not put down to their loops."""
        before, failures, after_onset = self.model, self.failures[misfits], np.zeros(len(self._next), np.int64)
        due = ~self._lying[misfits] & ((failures < 2 * _PATIENCE) | (failures % _PATIENCE == 0))
        seats, after_onset[misfits] = misfits[due][np.argsort(failures[due], kind="stable")], onsets + 1
        self.failures[misfits] += 1
        last_few = self._next - self._stride // 2
        seats = self._seek_A(self._seek_near(seats, after_onset), self.model.since)
        # A young estimate may have missed a value, and is sought again from all its ticks before any change is assumed.
        is_young = self.model.loops.off_nominal & (self._ticks_that_count() <= _YOUNG_STRIDES * self._stride)
        if searched := bool(is_young[seats].any()):
            seats = self._seek_loops(seats)
        if not 0 < self.model.since[seats].min(initial=self._checked) > self._checked - 2 * self._stride:
            seats = self._seek_A(seats, after_onset)
        if not searched:  # where a confirmed estimate fails, the agent has changed
            changed = self._confirmed[seats] & (after_onset[seats] > self._reports.oldest)
            seats = np.append(self._seek_loops(seats[~changed]), seats[changed])
        for starts in after_onset, last_few:
            seats = seats[starts[seats] > np.maximum(self.model.since[seats], self._reports.oldest)]
            self.model = self.model.changed_at(seats, starts[seats], self._confirmed)
            seats = self._seek_loops(self._seek_A(seats, self.model.since))
        self._judge_drifts(before)
        revised = self.model.loops.differ_from(before.loops)
        self._fitted[revised] = self._ticks_that_count()[revised]
        if len(seats := np.flatnonzero(revised)):  # one that took over another's loop may have shown nothing of it
            shown = self._evidence.show_response(self._evidence.window(self.model, seats), np.arange(len(seats)))
            self._commanded[seats] = shown | ~self.model.loops.responsive[seats]
        self._confirmed &= ~revised & (self.failures == 0)

    def _seek_near(self, seats: Ints, after_onset: Ints) -> Ints:
        """For loops that are not nominal, try a refit, and then that the fault has ended. Gives the agents left."""
        evidence, off_nominal = self._evidence, self.model.loops.off_nominal[seats]
        left = seats[off_nominal]
        for seat in left[:_MOST_REFITTED].tolist():
            if not len(evidence.misfits(found := search.refitted(evidence, self.model, seat), np.array([seat]))):
                self.model, self.failures[seat] = found, 0
        ended = left[
            (self.failures[left] > 0) & self._confirmed[left] & (after_onset[left] <= self._checked - FEWEST_TICKS)
        ]
        if len(ended):
            nominal = Hypothesis(0, 0.0, 1.0, np.zeros(len(self.model.A)))
            trial = self.model.changed_at(ended, after_onset[ended], self._confirmed).assuming(ended, nominal)
            ended = np.setdiff1d(ended, evidence.misfits(trial, ended))
            self.model = self.model.changed_at(ended, after_onset[ended], self._confirmed).assuming(ended, nominal)
            self.failures[ended] = 0
        return np.compress(self.failures[seats] > 0, seats)

    def _seek_A(self, seats: Ints, starts: Ints) -> Ints:
        """Adopt any A that holds from about these agents' `starts`, (agents,). Gives the agents that are left."""
        is_linear = self._dynamics.is_linear
        ticks = np.sort(starts[seats[is_linear[seats]]])
        for start in sorted({*ticks[:1], *ticks[len(ticks) // 2 :][:1]}):  # A changes for all agents at once
            changed = self.model.changed_at(np.flatnonzero(is_linear), start, self._confirmed)
            if start <= self._checked - FEWEST_TICKS and (
                found := search.other_A(self._evidence, changed, self._witnesses(seats))
            ):
                self.model, self.failures[seats[is_linear[seats]]] = found, 0
                self._confirmed[seats] |= ~found.loops.off_nominal[seats] & is_linear[seats]
                self._fitted = np.minimum(self._fitted, 1)  # the loops were fitted with the old A
                return np.compress(~is_linear[seats], seats)
        return seats

    def _seek_loops(self, seats: Ints) -> Ints:
        """Adopt the best model for these agents, and give those that it does not explain. Any with few ticks wait."""
        if not len(seats):
            return seats
        evidence = self._evidence
        seats = seats[evidence.window(self.model, seats).valid.any(axis=2).sum(axis=1) >= FEWEST_TICKS]
        left = evidence.misfits(self.model, seats)
        if len(left):
            self.model, left, _, undecided = search.other_loops_and_A(
                evidence, self.model, left, self._witnesses(seats)
            )
            seats = np.setdiff1d(seats, undecided)
        self.failures[np.setdiff1d(seats, left)] = 0
        return left

    def _witnesses(self, suspects: Ints) -> Ints:
        """The linear agents that any A must explain: these, and all that fit."""
        trusted = self.failures == 0
        trusted[suspects] = True
        return np.intersect1d(self._seats, np.flatnonzero(trusted & self._dynamics.is_linear))

    def _judge_drifts(self, before: Model) -> None:
        """Tell a current that carries a body from a false velocity in its reports, and take back a drift of the latter.

        Either makes positions depart from velocities. Only a false velocity begins with a jump of the opposite size.
        """
        changes = (self.model.loops.drift - before.loops.drift)[:, : self._dynamics.velocities]
        for seat in np.flatnonzero(changes.any(axis=1) & self._dynamics.is_linear).tolist():
            jump = self._evidence.velocity_jump(before, self.model, seat)
            if np.linalg.norm(jump + changes[seat]) < 0.7 * np.linalg.norm(changes[seat]):
                self.model = self.model.assuming(seat, before.loop_of(seat))
                self._lying[seat], self.failures[seat] = True, 1

    def _refit(self) -> None:
        """Fit each estimate again whenever its ticks have doubled."""
        evidence, ticks, off_nominal = self._evidence, self._ticks_that_count(), self.model.loops.off_nominal
        due = np.flatnonzero((ticks >= 2 * self._fitted) & off_nominal & (self.failures == 0))[:_MOST_REFITTED]
        for seat in due.tolist():
            self.model, self._fitted[seat] = search.refitted(evidence, self.model, seat), ticks[seat]
            self.version += 1
        is_linear, (_, A, loops, *_) = self._dynamics.is_linear, self.model
        if is_linear[due].any() and (loops.drift[is_linear].any() or not np.array_equal(A, self._dynamics.kinematics)):
            seats = self._seats[is_linear[self._seats] & (self.failures[self._seats] == 0)]
            found = search.refitted_together(
                evidence, self.model, seats[np.argsort(~off_nominal[seats], kind="stable")]
            )
            if found and not len(evidence.misfits(found, seats)):
                self._fitted = np.maximum(self._fitted, found.loops.differ_from(self.model.loops) * ticks)
                self.model = found

    def _ticks_that_count(self) -> Ints:
        ticks: Ints = np.maximum(self._next - np.maximum(self.model.since, self._reports.oldest), 1)
        return ticks
