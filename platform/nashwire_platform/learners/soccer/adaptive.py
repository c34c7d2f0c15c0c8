"""The default learner: policy search in the space of a team's tactics, with a correction for each known style.

For one spell of a minute the team plays its tactics plus Gaussian noise. They then move towards the noise if the
spell went better than usual, and away from it if worse. Rewards are goals, danger, and passes in the attacking half.
"""

from __future__ import annotations

import numpy as np
from scipy.special import ndtri

from nashwire_games.interface import Floats
from nashwire_games.soccer.orders import PASS, THROUGH_PASS
from nashwire_games.soccer.records import Record
from nashwire_games.soccer.rules import TEAM
from nashwire_games.soccer.styles import STYLES
from nashwire_platform.learners.soccer import recognition
from nashwire_platform.learners.soccer.log import Log
from nashwire_platform.learners.soccer.tactics import DIALS, FIELDS, turn_dials
from nashwire_platform.learners.soccer.tutor import Setting, Tutor
from nashwire_platform.learners.soccer.updates import parameter_gradient
from nashwire_schemas.messages import Json

SPELL = 600  # cycles
SIGMA, LIMIT = 0.6, 6.0  # the noise, and the furthest that a dial goes, in steps
FIRST_RATE, HALVED_AFTER, LEAST_RATE = 0.022, 6000, 0.002  # the rate falls with the number of spells
STYLE_SHARE = 0.7  # of each step, which also goes to the recognised style's correction
PASS_REWARD = 0.001
STRANGER = len(STYLES)


def completed_passes(log: Log) -> int:
    """The passes into the attacking half after which the receiver made the next choice."""
    rows = np.flatnonzero(log.told["chose"] > 0)
    choices = log.told["choice"][rows[:-1]]
    passed = (choices["option"] >= PASS) & (choices["option"] <= THROUGH_PASS) & (choices["x"] > 0.0)
    return int(np.count_nonzero(passed & (choices["receiver"] == log.shirts[rows[1:]])))


class Adaptive(Tutor):
    fields, purpose = FIELDS, 7
    summed, unsigned = ("tactics", "corrections", "rewards", "spells", "styles"), ("spells",)

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        seen = np.zeros((TEAM, recognition.MOMENTS, recognition.MOMENTS))
        self.learned = {
            "tactics": np.zeros(len(DIALS)),
            "corrections": np.zeros((len(STYLES), len(DIALS))),
            "rewards": np.zeros(STRANGER + 1),  # sums by recognised style, for the baseline
            "spells": np.zeros(STRANGER + 1),
            "styles": np.zeros((len(STYLES), *seen.shape)),
        }
        self.working = {"seen": seen, "style": np.array(STRANGER), "began": np.array(0), "reward": np.array(0.0)}
        self._noise = self._draw_noise()

    def _draw_noise(self) -> tuple[int, Floats]:
        began = int(self.working["began"])
        return began, ndtri(self.luck(began, len(DIALS)))

    def noise(self) -> Floats:
        """This spell's, which follows from the tick at which it began."""
        if self._noise[0] != self.working["began"]:
            self._noise = self._draw_noise()
        return self._noise[1]

    def study(self, tick: int, log: Log) -> None:
        held, signature = self.working, recognition.signature(log.open_play)
        held["seen"] += signature
        style = recognition.recognise(self.learned["styles"], held["seen"])
        held["style"][...] = STRANGER if style is None else style
        if not self.setting.learning:
            return
        if self.setting.opponent is not None:
            self.learned["styles"][self.setting.opponent] += signature
        held["reward"] += log.rewards.sum() + PASS_REWARD * completed_passes(log)
        if tick - held["began"] >= SPELL:
            self._end_spell(float(held["reward"]) * SPELL / (tick - int(held["began"])), int(held["style"]))
            held["began"][...], held["reward"][...] = tick, 0.0

    def _end_spell(self, reward: float, style: int) -> None:
        learned = self.learned
        rate = max(LEAST_RATE, FIRST_RATE / (1.0 + learned["spells"].sum() / HALVED_AFTER))
        usual = learned["rewards"][style] / (learned["spells"][style] + 10.0)
        step = rate * self.setting.exploration * parameter_gradient(self.noise(), reward, usual)
        learned["tactics"] += step
        if style != STRANGER:
            learned["corrections"][style] += STYLE_SHARE * step
        learned["rewards"][style] += reward
        learned["spells"][style] += 1

    def instruct(self, tick: int, orders: Record) -> None:
        style, settings = self.working["style"], self.learned["tactics"]
        if style != STRANGER:
            settings = settings + self.learned["corrections"][style]
        turn_dials(orders, np.clip(settings + SIGMA * self.setting.exploration * self.noise(), -LIMIT, LIMIT))

    def facts(self) -> dict[str, Json]:
        return {"recognised": [*STYLES, None][self.working["style"]]}
