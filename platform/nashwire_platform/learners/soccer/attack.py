"""The attack Q-learning of "The GPR-2D 2013 Team Description Paper", and its library of matrices."""

from __future__ import annotations

import numpy as np

from nashwire_games.soccer.orders import AREAS, ATTACK_STATES, OPTIONS
from nashwire_games.soccer.records import Record
from nashwire_games.soccer.styles import STYLES
from nashwire_platform.learners.soccer.log import Log, indices
from nashwire_platform.learners.soccer.tutor import Setting, Tutor
from nashwire_platform.learners.soccer.updates import q_learning
from nashwire_schemas.messages import Json

ALPHA, GAMMA, EPSILON = 0.5, 0.8, 0.1
PREFERENCE = 10.0  # points for the action that a state's row of Q ranks first
PATIENCE = 3000  # cycles without a goal, after which the library turns to its next set
STATES = len(AREAS) * len(ATTACK_STATES)


class AttackQ(Tutor):
    """A step runs from one choice with the ball to the next. A goal, a lost ball or leaving the areas ends an attack.

    The reward matrix holds each pair's goals for each try, and is what an update takes as its reward.
    """

    fields, purpose = ("attack",), 1
    summed = unsigned = ("tries", "goals")
    sets = 1

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self.learned = {name: np.zeros((self.sets, STATES, len(OPTIONS))) for name in ("q", "tries", "goals")}
        self.working = {"last": np.array([-1, -1]), "set": np.array(0)}

    def study(self, tick: int, log: Log) -> None:
        if not self.setting.learning:
            return
        told = log.told
        states, options = indices(told["attack_state"], STATES), indices(told["choice"]["option"], len(OPTIONS))
        chose, lost = (told["chose"] > 0) & (options >= 0), (told["sighted"] > 0) & (told["attacking"] == 0)
        # A shot that is going in belongs to nobody, so the attack lasts until it is seen to have failed.
        lost &= told["focus_x"] < 45.0
        state, option = self.working["last"].tolist()
        for row in np.flatnonzero(chose | lost | (log.goals != 0)).tolist():
            following = int(states[row]) if chose[row] else -1
            if state >= 0:
                self._reinforce(state, option, bool(log.goals[row] > 0), following)
            state, option = following, int(options[row])
        self.working["last"][:] = state, option

    def _reinforce(self, state: int, option: int, scored: bool, following: int) -> None:
        q, tries, goals = (self.learned[name][int(self.working["set"])] for name in ("q", "tries", "goals"))
        tries[state, option] += 1
        goals[state, option] += scored
        best = max(q[following].tolist()) if following >= 0 and not scored else 0.0
        q[state, option] = q_learning(q[state, option], goals[state, option] / tries[state, option], best, ALPHA, GAMMA)

    def instruct(self, tick: int, orders: Record) -> None:
        q, (dare, which) = self.learned["q"][self.working["set"]], self.luck(tick, 2, STATES)
        exploring = dare < EPSILON * self.setting.exploration
        options = np.where(exploring, (which * len(OPTIONS)).astype(int), q.argmax(axis=1))
        orders["attack"][np.arange(STATES), options] += PREFERENCE * (exploring | q.any(axis=1))

    def facts(self) -> dict[str, Json]:
        areas = self.learned["q"][self.working["set"]].reshape(len(AREAS), -1, len(OPTIONS)).round(4).tolist()
        axes = {"rows": list(ATTACK_STATES), "columns": list(OPTIONS)}
        return {"q_matrices": {name: axes | {"values": values} for name, values in zip(AREAS, areas, strict=True)}}


class Library(AttackQ):
    """One set of matrices for each style. Training fills the opponent's; a match tries the trained ones in turn."""

    purpose, sets = 2, len(STYLES)

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self.working |= {"since": np.array(0), "set": np.array(-1 if setting.opponent is None else setting.opponent)}

    def study(self, tick: int, log: Log) -> None:
        super().study(tick, log)
        self.working["since"][...] = log.ticks[log.goals > 0].max(initial=int(self.working["since"]))
        if self.setting.opponent is None and tick - self.working["since"] >= PATIENCE:
            self._turn()
            self.working["since"][...] = tick

    def _turn(self) -> None:
        trained = np.flatnonzero(self.learned["tries"].any(axis=(1, 2))).tolist() or [0]
        self.working["set"][...] = next((each for each in trained if each > self.working["set"]), trained[0])

    def instruct(self, tick: int, orders: Record) -> None:
        if self.working["set"] < 0:
            self._turn()
        super().instruct(tick, orders)

    def facts(self) -> dict[str, Json]:
        return super().facts() | {"library_set": list(STYLES)[self.working["set"]]}
