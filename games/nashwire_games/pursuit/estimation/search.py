"""Seeks a model that explains the agents that misfit: first another A, then other loops, and last both at once."""

from typing import NamedTuple

import numpy as np

from nashwire_games.interface import Ints
from nashwire_games.pursuit.estimates import Estimates
from nashwire_games.pursuit.estimation.dynamics import Dynamics
from nashwire_games.pursuit.estimation.evidence import Evidence, Model
from nashwire_games.pursuit.estimation.fitting import PRICE, Fit, Stretch, best_fit, polished
from nashwire_games.pursuit.estimation.joint import fitted_together

_MOST_SEARCHES = 8  # of single agents at a time. The others try those agents' loops, or wait their turn
_MOST_STATES = 24  # of a linear body whose A and loop are sought together
_UNEXPLAINED = 0.01  # the share of an agent's misfit that a new loop may leave, as with commands that were lost
_ROUNDS = 3  # of fitting A and the lags in turn
_LINEARISATIONS = 3  # of a vehicle


class Outcome(NamedTuple):
    """What a search found."""

    model: Model
    unexplained: Ints  # the seats that it does not explain
    inexact: int  # how many it does not explain to within the noise


class Search:
    """`former` has the loops that held before `since`, the first tick that counts for each agent."""

    def __init__(self, dynamics: Dynamics, evidence: Evidence, former: Estimates, since: Ints) -> None:
        self._dynamics, self._evidence, self._former, self._since = dynamics, evidence, former, since

    def other_A(self, model: Model, witnesses: Ints, since: Ints) -> Model | None:
        """The model with an A that explains all these linear agents from `since` on, if there is one."""
        trial = model._replace(A=self._evidence.fitted_A(model, witnesses, since))
        fits = not len(self._evidence.misfits(trial, witnesses, since))
        return trial if fits and self._evidence.is_plausible(trial, witnesses, since) else None

    def other_loops(self, model: Model, seats: Ints, witnesses: Ints) -> Outcome:
        """The best model for these agents. Any other A must also explain the `witnesses`, which are linear."""
        evidence, is_linear, best = self._evidence, self._dynamics.is_linear, self._explained(model, seats)
        linear, concerned = seats[is_linear[seats]], np.append(seats, np.setdiff1d(witnesses, seats))
        is_exact = not len(evidence.misfits(best.model, linear, self._since))
        if is_exact and np.array_equal(best.model.loops.drift[linear], model.loops.drift[linear]):
            return best
        for each_with_own_A in (False, True)[not is_exact and len(best.unexplained) > 0 :]:
            start, pooled = best.model, _sample(concerned[is_linear[concerned]])
            if each_with_own_A:
                start, pooled = self._timed(model, pooled)
            trial = self.together(start, pooled)
            outcome = self._explained(trial, evidence.misfits(trial, concerned, self._since))
            if not (best := min(outcome, best, key=lambda one: (len(one.unexplained), one.inexact))).inexact:
                break
        return best

    def together(self, model: Model, seats: Ints) -> Model:
        """The model with A fitted again, together with the loops of some of these linear agents."""
        evidence, seats = self._evidence, _sample(seats)
        if not len(seats) or len(model.A) > _MOST_STATES:
            return model
        found = model
        for _ in range(_ROUNDS):
            before = found = fitted_together(self._dynamics, evidence, found, self._former, seats, self._since)
            for seat in seats[found.loops.lag[seats] > 0].tolist():
                found = self.refined(found, seat)
            if found is before:
                break
        return found if evidence.is_plausible(found, seats, self._since) else model

    def refined(self, model: Model, seat: int) -> Model:
        """The model with this agent's values fitted to all its ticks, if that fits them clearly better."""
        evidence = self._evidence
        stretch, present = evidence.stretch(model, seat, self._since), evidence.hypothesis(model.loops, seat)
        if (squares := stretch.fit(present).squares) < PRICE / 8:
            return model
        fit = polished(stretch, present)
        if squares - fit.squares > PRICE / 8 and _explains(fit, stretch, squares):
            return model._replace(loops=evidence.assuming(model.loops, seat, fit.found))
        return model

    def _explained(self, model: Model, seats: Ints) -> Outcome:
        """Seek these agents' loops in turn, under the model's A. Agents often share a fault, so all try each find."""
        evidence, waiting, unexplained, inexact = self._evidence, seats, [], 0
        for _ in range(_MOST_SEARCHES):
            if not len(waiting):
                break
            seat, waiting = int(waiting[0]), waiting[1:]
            found = self._own_loop(model, seat)
            if found is None:
                unexplained.append(seat)
                continue
            model, loop = found, evidence.hypothesis(found.loops, seat)
            inexact += len(evidence.misfits(model, np.array([seat]), self._since))
            left = evidence.misfits(
                model._replace(loops=evidence.assuming(model.loops, waiting, loop)), waiting, self._since
            )
            model, waiting = (
                model._replace(loops=evidence.assuming(model.loops, np.setdiff1d(waiting, left), loop)),
                left,
            )
        return Outcome(
            model, np.append(waiting, unexplained).astype(np.int64), inexact + len(waiting) + len(unexplained)
        )

    def _own_loop(self, model: Model, seat: int) -> Model | None:
        """The model with the loop that explains this agent, if any does."""
        evidence, since, is_linear = self._evidence, self._since, self._dynamics.is_linear[seat]
        former, stretch = evidence.hypothesis(self._former, seat), evidence.stretch(model, seat, since)
        squares, trial = stretch.fit(evidence.hypothesis(model.loops, seat)).squares, model
        for attempt in range(2 if is_linear else _LINEARISATIONS):
            fit = best_fit(stretch, former, any_lag=attempt > 0)
            trial = model._replace(loops=evidence.assuming(model.loops, seat, fit.found))
            if not is_linear:
                stretch = evidence.stretch(trial, seat, since)
                fit = stretch.fit(fit.asked, free_lag=fit.asked.lag != former.lag)
                trial = model._replace(loops=evidence.assuming(model.loops, seat, fit.found))
            if fit.squares < 1.3 * stretch.samples + PRICE and not len(
                evidence.misfits(trial, np.array([seat]), since)
            ):
                break
        if squares - fit.squares < PRICE * max(1.0, fit.squares / stretch.samples):
            return model if squares < 2 * stretch.samples + PRICE else None
        is_plausible = not is_linear or evidence.is_plausible(trial, np.array([seat]), since)
        return trial if is_plausible and _explains(fit, stretch, squares) else None

    def _timed(self, model: Model, seats: Ints) -> tuple[Model, Ints]:
        """The delays and lags of these linear agents if each had an A of its own, and those whom that explains."""
        evidence, explained = self._evidence, []
        for seat in seats.tolist() if len(model.A) <= _MOST_STATES else ():
            stretch, present = evidence.stretch(model, seat, self._since), evidence.hypothesis(model.loops, seat)
            if stretch.valid[:, 0].sum() >= 2 * len(model.A):
                stretch.allow_any_A(self._dynamics.velocities)
                fit = before = stretch.fit(present)
                if fit.squares > 1.3 * stretch.samples + PRICE:
                    fit = best_fit(stretch, evidence.hypothesis(self._former, seat), any_lag=True)
                if _explains(fit, stretch, before.squares):
                    model = model._replace(loops=evidence.assuming(model.loops, seat, fit.found))
                    explained.append(seat)
        return model, np.array(explained, np.int64)


def _sample(seats: Ints) -> Ints:
    """The first few and the last few."""
    return seats if len(seats) <= _MOST_SEARCHES else np.roll(seats, _MOST_SEARCHES // 2)[:_MOST_SEARCHES]


def _explains(fit: Fit, stretch: Stretch, squares_before: float) -> bool:
    return fit.squares < 2 * stretch.samples + PRICE + _UNEXPLAINED * squares_before
