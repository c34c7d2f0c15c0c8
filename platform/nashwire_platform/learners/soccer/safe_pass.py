"""The coach's estimate of how receivers behave, for the safe pass of "Incredibles 2006 Report"."""

from __future__ import annotations

import numpy as np

from nashwire_games.soccer.orders import LAPSE_CYCLES, LAPSES, USUAL_LAPSES
from nashwire_games.soccer.records import Record
from nashwire_platform.learners.soccer.log import Log, indices
from nashwire_platform.learners.soccer.tutor import Setting, Tutor
from nashwire_platform.learners.soccer.updates import lapse_chances
from nashwire_schemas.messages import Json

PRIOR_PASSES = 20.0


class SafePass(Tutor):
    """Counts the passes that were met normally, and the others by lapse and duration."""

    fields = ("lapses",)
    summed = unsigned = ("normal", "lapses")

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self.learned = {"normal": np.zeros(1), "lapses": np.zeros((LAPSES, LAPSE_CYCLES))}

    def study(self, tick: int, log: Log) -> None:
        if self.setting.learning:
            watched = log.told[log.told["watched"] > 0]
            lapses, cycles = indices(watched["lapse"], LAPSES), indices(watched["lapse_cycles"] - 1, LAPSE_CYCLES)
            lapsed = (lapses >= 0) & (cycles >= 0)
            self.learned["normal"] += np.count_nonzero(~lapsed)
            np.add.at(self.learned["lapses"], (lapses[lapsed], cycles[lapsed]), 1.0)

    def instruct(self, tick: int, orders: Record) -> None:
        orders["lapses"] = lapse_chances(self.learned["lapses"], self._passes(), USUAL_LAPSES, PRIOR_PASSES).round(5)

    def _passes(self) -> float:
        return float(self.learned["normal"][0] + self.learned["lapses"].sum())

    def facts(self) -> dict[str, Json]:
        return {"passes_watched": round(self._passes())}
