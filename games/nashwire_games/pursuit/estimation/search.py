"""Seeks a model that explains the agents that misfit: with another A, with other loops, or with both."""

from typing import NamedTuple

import numpy as np

from nashwire_games.interface import Ints
from nashwire_games.pursuit.estimation.evidence import Evidence
from nashwire_games.pursuit.estimation.joint import fitted_together
from nashwire_games.pursuit.estimation.model import Model
from nashwire_games.pursuit.estimation.selection import PRICE, best_fit, explains, has_enough_ticks, is_tight, polished
from nashwire_games.pursuit.estimation.stretch import Stretch

_MOST_SEARCHES = 8  # of single agents at a time. The others try those agents' loops, or wait their turn
_MOST_FAILURES = 3  # of those searches
_MOST_STATES = 24  # of a linear body whose A and loop are sought together
_MOST_BOOST = 5.0  # the greatest gain that is sought through an agent's limits
_ROUNDS = 3  # of fitting A and the lags in turn, and of linearising a vehicle


class Outcome(NamedTuple):
    """What a search found."""

    model: Model
    unexplained: Ints  # the seats that it does not explain
    inexact: int  # how many it does not explain to within the noise
    undecided: Ints  # the seats that it could explain, but only with more values than their ticks can show


def other_A(evidence: Evidence, model: Model, witnesses: Ints) -> Model | None:
    """The model with an A that explains all these linear agents, if there is one."""
    trial = evidence.with_fitted_A(model, witnesses)
    return trial if not len(evidence.misfits(trial, witnesses)) and evidence.is_plausible(trial, witnesses) else None


def other_loops(evidence: Evidence, model: Model, seats: Ints) -> Outcome:
    """Seek these agents' loops in turn, under the model's A. Agents often share a fault, so all try each find."""
    waiting, failed, undecided, inexact = seats, list[int](), list[int](), 0
    for _ in range(_MOST_SEARCHES):
        if not len(waiting) or len(failed) == _MOST_FAILURES:
            break
        seat, waiting = int(waiting[0]), waiting[1:]
        found, is_sure = _own_loop(evidence, model, seat)
        if found is None or not is_sure:
            (failed if found is None else undecided).append(seat)
            continue
        loop = found.loop_of(seat)._replace(excess=0.0)
        left = evidence.misfits(found.assuming(waiting, loop), np.append(waiting, seat))
        model, inexact = found.assuming(np.setdiff1d(waiting, left), loop), inexact + (seat in left)
        waiting = left[left != seat]
    unexplained = np.append(waiting, np.array(failed, np.int64))
    return Outcome(model, unexplained, inexact + len(unexplained), np.array(undecided, np.int64))


def other_loops_and_A(evidence: Evidence, model: Model, seats: Ints, witnesses: Ints) -> Outcome:
    """The best model for these agents. Any other A must also explain the `witnesses`, which are linear."""
    is_linear = evidence.dynamics.is_linear
    linear, concerned = seats[is_linear[seats]], np.append(seats, np.setdiff1d(witnesses, seats))
    tried = [model.A]
    for A in (model.former_A, evidence.dynamics.kinematics) if len(linear) else ():  # an A may have passed for a fault
        if not any(np.array_equal(A, other) for other in tried) and (A is model.former_A or model.since[linear].any()):
            tried.append(A)
            earlier = model._replace(A=A)
            best = other_loops(evidence, earlier, evidence.misfits(earlier, concerned))
            if (
                not best.inexact
                and not (best.model.loops.drift != model.loops.drift)[best.model.loops.drift != 0].any()
            ):
                return best
    for odd in linear.tolist() if len(linear) > 1 and 3 < len(witnesses) <= _MOST_SEARCHES else ():
        if found := other_A(evidence, model, witnesses[witnesses != odd]):  # one odd agent hid the A of all others
            return other_loops(evidence, found, evidence.misfits(found, concerned))
    best = other_loops(evidence, model, seats)
    # A new drift may be the work of A, however well it fits.
    drifts_anew = not np.array_equal(best.model.loops.drift[linear], model.loops.drift[linear])
    if not len(linear) or not (drifts_anew or (best.inexact and len(evidence.misfits(best.model, linear)))):
        return best
    for each_with_own_A in (True,) if len(best.unexplained) else (False, True):
        start, pooled = best.model, _sample(concerned[is_linear[concerned]])
        if each_with_own_A:
            start, pooled = _timed_alone(evidence, model, pooled)
        if (trial := refitted_together(evidence, start, pooled)) is not None:
            outcome = other_loops(evidence, trial, evidence.misfits(trial, concerned))
            best = min(outcome, best, key=lambda one: (len(one.unexplained), one.inexact))
        if not best.inexact:
            break
    return best


def refitted_together(evidence: Evidence, model: Model, seats: Ints) -> Model | None:
    """The model with A fitted again, together with the loops of some of these linear agents, if that is plausible."""
    seats = _sample(seats)
    if not len(seats) or len(model.A) > _MOST_STATES:
        return None
    for _ in range(_ROUNDS):
        before = model = fitted_together(evidence, model, seats)
        for seat in seats[model.loops.lag[seats] > 0].tolist():
            model = refitted(evidence, model, seat)
        if model is before:
            break
    drifting = (model.loops.drift != model.former.drift)[seats].any(axis=1)
    is_ambiguous = 2 * drifting.sum() > len(seats) and not np.array_equal(model.A, evidence.dynamics.kinematics)
    if is_ambiguous and evidence.reports.newest - model.since[seats].max() < evidence.reports.ticks // 2:
        return None  # over so short a time, drifts of most agents and a wrong A can make up for each other
    return model if evidence.is_plausible(model, seats) else None


def refitted(evidence: Evidence, model: Model, seat: int) -> Model:
    """The model with this agent's values fitted to all its ticks, if that fits them clearly better."""
    stretch = evidence.stretch(model, seat)
    if (present := stretch.fit(model.loop_of(seat))).squares < PRICE / 8:
        return model
    fit = polished(stretch, present.found)
    is_better = present.squares - fit.squares > PRICE / 8 and explains(fit, stretch, present)
    return model.assuming(seat, fit.found) if is_better else model


def _own_loop(evidence: Evidence, model: Model, seat: int) -> tuple[Model | None, bool]:
    """The model with the loop that explains this agent, if any does, and whether there were enough ticks to tell."""
    former, stretch, is_linear = (
        model.former_loop_of(seat),
        evidence.stretch(model, seat),
        evidence.dynamics.is_linear[seat],
    )
    if not stretch.samples:
        return None, False
    fit = present = stretch.fit(model.loop_of(seat))
    if not is_tight(present, stretch) and (boosted := _with_gain_above_1(evidence, model, seat, stretch)):
        return boosted, True
    is_exact = is_linear and stretch.ticks.is_whole  # otherwise the regression depends on the loop
    for attempt in range(2 if is_exact else _ROUNDS):
        fit = best_fit(stretch, present, former, thorough=attempt > 0)
        if not is_exact and fit.squares < present.squares / 2:
            if not (stretch := evidence.stretch(model.assuming(seat, fit.found), seat)).samples:
                return None, False  # every command that would act under that loop was lost
            fit = stretch.fit(fit.asked, free_lag=fit.asked.lag != former.lag)
        elif attempt:
            break
        if is_tight(fit, stretch):
            break
    if present.squares - fit.squares < PRICE * max(1.0, fit.squares / stretch.samples):
        return model.assuming(seat, present.found) if present.squares < 2 * stretch.samples + PRICE else None, True
    found = model.assuming(seat, fit.found)
    is_sound = explains(fit, stretch, present) and (not is_linear or evidence.is_plausible(found, np.array([seat])))
    return found if is_sound else None, has_enough_ticks(fit, stretch, former)


def _with_gain_above_1(evidence: Evidence, model: Model, seat: int, stretch: Stretch) -> Model | None:
    """The model with a gain above 1 whose effect the agent's limits cut, if that alone explains it.

    Such a gain does not enter linearly, so it is sought on ever finer grids.
    """
    if not evidence.dynamics.has_limits(seat):
        return None
    seats, loop, ticks = np.array([seat]), model.loop_of(seat), stretch.ticks
    unit = np.nan_to_num(evidence.applied(model.assuming(seat, loop._replace(gain=1.0)), seats, ticks.first))
    low, high = 1.0, _MOST_BOOST
    for _ in range(4):
        gains = np.geomspace(low, high, 12)
        applied = evidence.dynamics.limited(seats, gains[:, None, None] * unit)
        left = ticks.change - model.dt * loop.drift - np.einsum("tnm,gtm->gtn", ticks.response, applied)
        best = int((squares := np.square(stretch.smoothed(left)).sum(axis=(1, 2))).argmin())
        if not best and low == 1.0 and squares[1] > 4 * squares[0]:
            return None
        low, high = gains[max(best - 1, 0)], gains[min(best + 1, len(gains) - 1)]
    found, is_cut = (
        model.assuming(seat, loop._replace(gain=float(gains[best]))),
        not np.allclose(applied[best], gains[best] * unit[0]),
    )
    return found if is_cut and not len(evidence.misfits(found, seats)) else None


def _timed_alone(evidence: Evidence, model: Model, seats: Ints) -> tuple[Model, Ints]:
    """Fit each linear agent's loop as if it had an A of its own. Gives the model, and the seats that fitted."""
    explained, failures = [], 0
    for seat in seats.tolist() if len(model.A) <= _MOST_STATES else ():
        stretch = evidence.stretch(model, seat, for_A=True)
        if stretch.ticks.valid[:, 0].sum() < 2 * len(model.A):
            continue
        stretch.allow_any_A(evidence.dynamics.velocities)
        fit = present = stretch.fit(model.loop_of(seat))
        if not is_tight(fit, stretch) and failures < _MOST_FAILURES:
            fit = best_fit(stretch, present, model.former_loop_of(seat), thorough=True)
        if explains(fit, stretch, present) and has_enough_ticks(fit, stretch, model.former_loop_of(seat)):
            model = model.assuming(seat, fit.found)
            explained.append(seat)
        else:
            failures += 1
    return model, np.array(explained, np.int64)


def _sample(seats: Ints) -> Ints:
    """The first few and the last few."""
    return seats if len(seats) <= _MOST_SEARCHES else np.roll(seats, _MOST_SEARCHES // 2)[:_MOST_SEARCHES]
