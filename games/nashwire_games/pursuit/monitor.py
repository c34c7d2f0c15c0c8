"""What watches a pursuit run's reports: the estimator, and then the fault detector on what that has explained."""

from collections.abc import Sequence

import numpy as np

from nashwire_games.attributes import load_attributes, save_attributes
from nashwire_games.interface import Arrays, Corrections, Findings, Mask, Monitor
from nashwire_games.learner import Experience, prefixed, under
from nashwire_games.pursuit.detector import Detector
from nashwire_games.pursuit.estimates import in_words
from nashwire_games.pursuit.estimation.estimator import Estimator
from nashwire_games.pursuit.estimation.truth import true_loops
from nashwire_games.pursuit.setup.rules import Rules
from nashwire_schemas.messages import Json
from nashwire_schemas.scenario import Fault


class PursuitMonitor(Monitor):
    """A game that cannot have a detector has None."""

    def __init__(self, rules: Rules, estimator: Estimator, detector: Detector | None) -> None:
        self._rules, self._estimator, self._detector = rules, estimator, detector
        self._stated: tuple[object, dict[str, Json]] = None, {}

    def check(self, experience: Experience, excluded: Mask | None) -> Findings:
        estimator, detector = self._estimator, self._detector
        revised = estimator.add(experience)
        loops, applied = estimator.model.loops, estimator.applied(experience)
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
            if excluded is not None:
                corrected = corrected.of(~excluded[experience.seats])
            detector.correct(revised[loops.responsive[revised]], loops.drift * loops.responsive[:, None])
            accused = detector.check(*corrected)
        sizes = (self._rules.blueprints[seat].vehicle.states for seat in revised)
        news = {seat: in_words(loops.of_agent(seat, n)) for seat, n in zip(revised.tolist(), sizes, strict=True)}
        return Findings(accused, news, corrections)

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
        return prefixed("estimator/", self._estimator.save()) | prefixed("detector/", detector)

    def load(self, saved: Arrays) -> None:
        self._estimator.load(under("estimator/", saved))
        if self._detector:
            load_attributes(self._detector, under("detector/", saved))
