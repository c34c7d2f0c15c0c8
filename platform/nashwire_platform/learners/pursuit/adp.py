"""The two methods that learn a critic and improve the policy from it: `adp`, which knows B, and `q`, which does not."""

from dataclasses import replace

import numpy as np

from nashwire_games.interface import Arrays, Floats, Mask
from nashwire_games.learner import Experience, Lesson, Update, prefixed, under
from nashwire_games.pursuit.lq.game import LinearGame
from nashwire_games.pursuit.lq.nash import Solution, best_play
from nashwire_games.pursuit.lq.parameters import LQParameters
from nashwire_platform.learners.pursuit.critic import Critic, bellman_error, fit_critic
from nashwire_platform.learners.pursuit.off_policy import OffPolicyLearner
from nashwire_platform.learners.pursuit.policy_iteration import PolicyIteration, first_value
from nashwire_platform.learners.pursuit.replay import Samples
from nashwire_schemas.errors import InputError
from nashwire_schemas.messages import Json
from nashwire_schemas.pursuit import MAX_CRITIC_STATES

_VALUES = "values."
_SURE = 3e-4  # the standard error below which `q` probes less


class Adp(OffPolicyLearner):
    """Off-policy integral policy iteration on the full coupled value."""

    def __init__(self, game: LinearGame, given: Arrays | None) -> None:
        if game.body_size > MAX_CRITIC_STATES:
            raise InputError(
                f"learner.method: a critic takes a state of up to {MAX_CRITIC_STATES} entries, and this one has "
                f"{game.body_size}. Use `sysid`"
            )
        super().__init__(game, given)
        self.memory["bellman_error"] = np.array(1.0)  # with no critic the value is 0, which misses by the whole cost

    def first_value(self) -> Floats:
        return first_value(self.lq)

    def observe(self, rows: Floats, estimate: Arrays) -> None:
        if estimate and rows.any():
            lq, square = self.lq, np.outer(self.lq.units, self.lq.units) / self.lq.cost_unit
            P, Q = self.solved(estimate).together() * square * lq.rate, lq.Q[:-1].mean(axis=0) * square
            self.memory["bellman_error"] = np.array(bellman_error(rows, Critic(**estimate), P, Q))

    def fit(self, samples: Samples) -> Arrays:
        return fit_critic(samples, self.lq.B.shape[2], self._known_B())._asdict()

    def play(self, estimate: Arrays, lq: LQParameters, team: Mask) -> Solution:
        values = under(_VALUES, self.memory)
        solve = PolicyIteration(Critic(**estimate), lq, values)
        solution = best_play(solve, lq, team, communication=self.communication)
        if team.all():
            self.memory.update(prefixed(_VALUES, values))
        return solution

    def metrics(self) -> dict[str, Json]:
        return super().metrics() | {"bellman_error": float(self.memory["bellman_error"])}

    def _known_B(self) -> Floats | None:
        lq, first = self.lq, np.unique(self.lq.vehicle, return_index=True)[1]
        B: Floats = lq.B[first] * lq.control_units[first, None] / (lq.rate * lq.units[:, None])
        return B


class QLearning(Adp):
    """Learns Q(d, u, u_e), as "Q-learning for Optimal Control of Continuous-time Systems" does for one player.

    It knows which pursuers have the same B, but not what that is. So all agents probe, in proportion to the offsets.
    """

    knows_B = False
    probe_share = 0.05

    def __init__(self, game: LinearGame, given: Arrays | None) -> None:
        controls = (game.lq.vehicle[-1] + 1) * game.action_size
        if controls > 2 * MAX_CRITIC_STATES:
            raise InputError(
                f"learner.method: `q` takes up to {2 * MAX_CRITIC_STATES} controls, counting each different B's, "
                f"and this game has {controls}. Use `adp`"
            )
        super().__init__(game, given)
        self._length, self.memory["nearness"] = game.length, np.array(1.0)

    def learn(self, lesson: Lesson, experience: Experience) -> bool:
        latest = np.full((len(lesson.team), len(self.lq.units)), np.nan)
        latest[lesson.seats] = lesson.sensed
        squares = np.square((latest[:-1] - latest[-1]) / self.lq.units).sum(axis=1)
        if np.isfinite(squares).any():
            self.memory["nearness"] = np.array(
                1.0 if lesson.done else min(1.0, np.nanmean(squares) ** 0.5 / self._length)
            )
        return super().learn(lesson, experience)

    def probing(self) -> float:
        return float(self.memory["nearness"] * self.memory["probing"])

    def still_to_probe(self, samples: Samples, doubt: float) -> float:
        return min(max(0.1, doubt / _SURE), 1.0)  # never none, or a change of dynamics could not be told from B

    def first(self) -> Update:
        update = super().first()
        return replace(update, policy=(update.policy or {}) | {"probe": self.first_policy()["probe"]})

    def _known_B(self) -> None:
        return None
