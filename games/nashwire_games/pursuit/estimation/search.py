"""Seeks a model that explains the agents that misfit: first another A, then other loops, and last both at once."""

from typing import NamedTuple

import numpy as np

from nashwire_games.interface import Ints
from nashwire_games.pursuit.estimates import Estimates
from nashwire_games.pursuit.estimation.dynamics import Dynamics
from nashwire_games.pursuit.estimation.evidence import Evidence, Model
from nashwire_games.pursuit.estimation.fitting import PRICE, Fit, Stretch, best_fit, freed, polished

_MOST_SEARCHES = 8  # of single agents at a time. The others try those agents' loops, or wait their turn
_MOST_STATES = 24  # of a linear body whose A and loop are sought together
_UNEXPLAINED = 0.01  # the share of an agent's misfit that a new loop may leave, as with commands that were lost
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
        return None if len(self._evidence.misfits(trial, witnesses, since)) else trial

    def other_loops(self, model: Model, seats: Ints, witnesses: Ints) -> Outcome:
        """The best model for these agents. Any other A must also explain the `witnesses`, which are linear."""
        evidence, is_linear, best = self._evidence, self._dynamics.is_linear, self._explained(model, seats)
        if not len(evidence.misfits(best.model, seats[is_linear[seats]], self._since)):
            return best
        concerned = np.append(seats, np.setdiff1d(witnesses, seats))
        for together in False, True:
            trial = (
                self._together(model, concerned[is_linear[concerned]])
                if together
                else model._replace(A=self._dynamics.kinematics)
            )
            if trial is not None and not np.array_equal(trial.A, model.A):
                outcome = self._explained(trial, evidence.misfits(trial, concerned, self._since))
                best = min(best, outcome, key=lambda one: (len(one.unexplained), one.inexact))
            if not best.inexact:
                break
        return best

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
        return trial if _explains(fit, stretch, squares) else None

    def _together(self, model: Model, seats: Ints) -> Model | None:
        """Seek the loops of a few linear agents, each with an A of its own, and then the A that they share."""
        evidence, fits = self._evidence, dict[int, Fit]()
        half = _MOST_SEARCHES // 2
        for seat in (
            dict.fromkeys([*seats[:half].tolist(), *seats[-half:].tolist()]) if len(model.A) <= _MOST_STATES else ()
        ):
            stretch, former = (
                evidence.stretch(model, seat, self._since, unknown_A=True),
                evidence.hypothesis(self._former, seat),
            )
            if stretch.valid[:, 0].sum() < 2 * len(model.A):
                continue
            fit = stretch.fit(present := evidence.hypothesis(model.loops, seat))
            squares = fit.squares
            if squares > 1.3 * stretch.samples + PRICE or present.gain != former.gain:
                fit = best_fit(stretch, former, any_lag=True)
            if _explains(fit, stretch, squares):  # its own A may have stood in for a gain
                fits[seat] = fit._replace(asked=fit.asked._replace(gain=np.nan))
        if not fits:
            return None
        free = evidence.fitted_together(model, fits, self._since)
        # With that A, the usual search leaves out each parameter that is not needed. Then A is fitted without those.
        loops = self._explained(
            free._replace(loops=model.loops),
            evidence.misfits(free._replace(loops=model.loops), np.array(list(fits)), self._since),
        ).model.loops
        fits = {seat: Fit(freed(loop := evidence.hypothesis(loops, seat)), loop, 0.0) for seat in fits}
        return evidence.fitted_together(model, fits, self._since)


def _explains(fit: Fit, stretch: Stretch, squares_before: float) -> bool:
    return fit.squares < 2 * stretch.samples + PRICE + _UNEXPLAINED * squares_before
