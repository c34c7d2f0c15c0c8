"""What watches a pursuit run's reports: the estimator, and then the fault detector on what that has explained."""

from collections.abc import Sequence

import numpy as np

from nashwire_games.attributes import load_attributes, save_attributes
from nashwire_games.interface import Arrays, Corrections, Findings, Ints, Mask, Monitor
from nashwire_games.learner import Experience, prefixed, under
from nashwire_games.pursuit.detector import Detector
from nashwire_games.pursuit.estimates import Estimates, in_words
from nashwire_games.pursuit.estimation.estimator import FEWEST_TICKS, Estimator
from nashwire_games.pursuit.estimation.truth import true_loops
from nashwire_games.pursuit.setup.rules import Rules
from nashwire_schemas.messages import Json
from nashwire_schemas.scenario import Fault


class PursuitMonitor(Monitor):
    """The `detector` is None in a game that has none."""

    def __init__(self, rules: Rules, estimator: Estimator, detector: Detector | None) -> None:
        self._rules, self._estimator, self._detector = rules, estimator, detector
        self._taught = estimator.model.loops  # those of the last lesson
        self._stated: tuple[object, dict[str, Json]] = None, {}

    def check(self, experience: Experience, excluded: Mask | None) -> Findings:
        estimator, detector = self._estimator, self._detector
        estimator.add(experience)
        loops, applied = estimator.model.loops, estimator.applied(experience)
        taught, self._taught = self._taught, loops
        revised = np.flatnonzero(loops.differ_from(taught))
        doubted_from, history = estimator.history(revised) if len(revised) else (0, None)
        to_play_by = estimator.to_play_by()._asdict()
        corrections = Corrections(to_play_by, applied, estimator.failures == 0, history, doubted_from)
        accused = {}
        if detector:
            corrected = experience
            if applied is not experience.actions:  # no motor is excused for doing nothing
                corrected = experience._replace(
                    actions=np.where(loops.responsive[experience.seats, None], applied, experience.actions)
                )
                corrected = corrected.of(~np.isnan(corrected.actions[:, 0]))
            if excluded is not None:
                corrected = corrected.of(~excluded[corrected.seats])
            if len(revised) or applied is not experience.actions:
                detector.correct(revised[loops.responsive[revised]], loops.drift * loops.responsive[:, None])
            accused = detector.check(*corrected)
        return Findings(accused, self._news(revised, taught), corrections)

    def note_missed(self, seat: int, tick: int) -> None:
        self._estimator.missed.append((seat, tick))

    def next_glance(self, tick: int) -> int | None:
        """The safety filter needs to know of a delay as early as can be. So it glances until all have responded."""
        rules = self._rules
        is_filtered = rules.chase is not None and rules.chase.safety.is_on and rules.compensates
        if not is_filtered or tick > rules.longest_delay or self._estimator.has_seen_all_respond:
            return None
        return tick + FEWEST_TICKS

    def glance(self, experience: Experience) -> bool:
        self._estimator.add(experience, at_once=True)
        loops = self._estimator.model.loops
        return bool(loops.differ_from(self._taught).any() or not loops.responsive.all())

    def estimates(self, faults: Sequence[Fault], tick: int) -> dict[str, Json]:
        rules, estimator = self._rules, self._estimator
        hidden = [fault for fault in faults if fault.shapes_the_loop and fault.is_on(tick, rules.scenario.dt)]
        if self._stated[0] != (key := (estimator.version, hidden)):
            truth, table = true_loops(rules, hidden), {}
            for seat, name in enumerate(rules.agents):
                true = None if seat in rules.external else truth.of_agent(seat, rules.blueprints[seat].vehicle.states)
                table[name] = estimator.of_agent(seat) | {"truth": true}
            self._stated = key, table
        return self._stated[1]

    def save(self) -> Arrays:
        detector = save_attributes(self._detector) if self._detector else {}
        return (
            prefixed("estimator/", self._estimator.save())
            | prefixed("detector/", detector)
            | prefixed("taught/", self._taught._asdict())
        )

    def load(self, saved: Arrays) -> None:
        self._estimator.load(under("estimator/", saved))
        self._taught = Estimates(**under("taught/", saved))
        if self._detector:
            load_attributes(self._detector, under("detector/", saved))

    def _news(self, revised: Ints, before: Estimates) -> dict[int, str]:
        """The revised estimates in words, but for those that read as they did before."""
        news = {}
        for seat in revised.tolist():
            n = self._rules.blueprints[seat].vehicle.states
            if (words := in_words(self._taught.of_agent(seat, n))) != in_words(before.of_agent(seat, n)):
                news[seat] = words
        return news
