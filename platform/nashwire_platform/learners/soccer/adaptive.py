"""The default learner: policy search in the space of a team's tactics, with a correction for each known style.

For one rollout of a minute the team plays its tactics plus Gaussian noise. They then move towards the noise if the
rollout went better than usual, and away from it if worse. Rewards are goals, danger, and passes in the attacking half.
"""

import numpy as np
from scipy.special import ndtri

from nashwire_games.interface import Floats
from nashwire_games.learner import Lesson
from nashwire_games.soccer.orders import PASS, THROUGH_PASS, TeamPolicy
from nashwire_games.soccer.rules import TEAM
from nashwire_games.soccer.tactics import FIELDS, PARAMETERS, add_parameters
from nashwire_platform.learners.soccer import recognition
from nashwire_platform.learners.soccer.method import Context, Method
from nashwire_platform.learners.soccer.reports import Reports
from nashwire_platform.learners.soccer.updates import parameter_gradient
from nashwire_schemas.messages import Json

ROLLOUT = 600  # cycles
SIGMA, LIMIT = 0.6, 6.0  # the noise, and the furthest that a parameter goes, in steps
FIRST_RATE, HALVED_AFTER, LEAST_RATE = 0.022, 1500, 0.002  # the rate falls with the rollouts against an opponent
OTHERS_SHARE = 0.05  # of all rollouts, counted too: at the first rate, noise undoes what a long training found
STYLE_SHARE = 0.7  # of each step, which also goes to the recognised style's correction
PASS_REWARD = 0.001


def completed_passes(reports: Reports) -> int:
    """The passes into the attacking half after which the receiver made the next choice."""
    rows = np.flatnonzero(reports.records["chose"] > 0)
    choices = reports.records["choice"][rows[:-1]]
    passed = (choices["option"] >= PASS) & (choices["option"] <= THROUGH_PASS) & (choices["x"] > 0.0)
    return int(np.count_nonzero(passed & (choices["receiver"] == reports.shirts[rows[1:]])))


class Adaptive(Method):
    """Steps theta by rate (R - b) e after playing theta + sigma e, where b is the mean reward against that style."""

    fields, purpose = FIELDS, 7
    summed, unsigned = ("tactics", "corrections", "rewards", "spells", "styles"), ("spells",)
    by_opponent = "corrections", "rewards", "spells", "styles"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._stranger = known = len(context.opponents)  # the style of an opponent that is not recognised
        seen = np.zeros((TEAM, recognition.MOMENTS, recognition.MOMENTS))
        self.learned = {
            "tactics": np.zeros(len(PARAMETERS)),
            "corrections": np.zeros((known, len(PARAMETERS))),
            "rewards": np.zeros(known + 1),  # sums by recognised style, for the baseline
            "spells": np.zeros(known + 1),  # counts of rollouts
            "styles": np.zeros((known, *seen.shape)),
        }
        self.working = {"seen": seen, "style": np.array(known), "began": np.array(0), "reward": np.array(0.0)}
        self._noise = self._draw_noise()

    def _draw_noise(self) -> tuple[int, Floats]:
        began = int(self.working["began"])
        return began, ndtri(self.uniform(began, len(PARAMETERS)))

    def noise(self) -> Floats:
        """This rollout's noise, which follows from the tick at which it began."""
        if self._noise[0] != self.working["began"]:
            self._noise = self._draw_noise()
        return self._noise[1]

    def update(self, lesson: Lesson) -> None:
        tick, reports = lesson.tick, self.context.reader.read(lesson)
        working, signature = self.working, recognition.signature(reports.open_play)
        working["seen"] += signature
        style = recognition.recognise(self.learned["styles"], working["seen"])
        working["style"][...] = self._stranger if style is None else style
        if not self.context.learning:
            return
        if self.context.opponent is not None:
            self.learned["styles"][self.context.opponent] += signature
        working["reward"] += reports.rewards.sum() + PASS_REWARD * completed_passes(reports)
        if tick - working["began"] >= ROLLOUT:
            self._end_rollout(
                float(working["reward"]) * ROLLOUT / (tick - int(working["began"])), int(working["style"])
            )
            working["began"][...], working["reward"][...] = tick, 0.0

    def _end_rollout(self, reward: float, style: int) -> None:
        learned, met = self.learned, style if self.context.opponent is None else self.context.opponent
        total = learned["spells"].sum()
        rollouts = total / 4 if self.context.opponent is None else learned["spells"][met] + OTHERS_SHARE * total
        rate = max(LEAST_RATE, FIRST_RATE / (1.0 + rollouts / HALVED_AFTER))
        baseline = learned["rewards"][met] / (learned["spells"][met] + 10.0)
        step = rate * self.context.exploration * parameter_gradient(self.noise(), reward, baseline)
        learned["tactics"] += step
        if style != self._stranger:
            learned["corrections"][style] += STYLE_SHARE * step
        learned["rewards"][met] += reward
        learned["spells"][met] += 1

    def write_orders(self, tick: int, orders: TeamPolicy) -> None:
        style, steps = self.working["style"], self.learned["tactics"]
        if style != self._stranger:
            steps = steps + self.learned["corrections"][style]
        add_parameters(orders, np.clip(steps + SIGMA * self.context.exploration * self.noise(), -LIMIT, LIMIT))

    def metrics(self) -> dict[str, Json]:
        return {"recognised": [*self.context.opponents, None][self.working["style"]]}
