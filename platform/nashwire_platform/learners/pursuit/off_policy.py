"""What the learners with a replay memory share: probing, the checks on the data, and learning across episodes."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from typing import Self

import numpy as np

from nashwire_games.interface import Arrays, Floats, Mask
from nashwire_games.learner import Experience, Lesson, prefixed, under
from nashwire_games.pursuit.lq.game import LinearGame
from nashwire_games.pursuit.lq.nash import Solution
from nashwire_games.pursuit.lq.parameters import LQParameters
from nashwire_games.pursuit.lq.riccati import NoSolution
from nashwire_platform.learners.pursuit.base import PursuitLearner, Rejected
from nashwire_platform.learners.pursuit.replay import Replay, Samples
from nashwire_schemas.messages import Json

_MAX_UNCERTAINTY = 0.25  # the largest standard error of a rate, as a share of its size or of the game's rate
_ESTIMATE = "estimate."


class OffPolicyLearner(PursuitLearner, ABC):
    """Learns from any controls. Agents add a small probing signal until the data have shown every direction."""

    follows_the_loop, knows_B = True, True
    probe_share = 0.005  # the probing control, as a share of the one that costs as much as the first offsets

    def __init__(self, game: LinearGame, given: Arrays | None) -> None:
        super().__init__(game, given)
        lq = game.lq
        self.replay = Replay(lq, game.length, self.memory, knows_B=self.knows_B)
        self._probe = self.probe_share * game.length * np.sqrt(lq.cost_unit / lq.R.max(axis=(1, 2)))[lq.kind]
        self._answers: dict[bool, tuple[bytes, Solution]] = {}  # the last for the whole team, and for a part

    @abstractmethod
    def fit(self, samples: Samples) -> Arrays:
        """The method's estimate."""

    @abstractmethod
    def play(self, estimate: Arrays, lq: LQParameters, team: Mask) -> Solution:
        """What this team should play in the game `lq`, under an estimate. Raises `NoSolution` if there is nothing."""

    def observe(self, rows: Floats, estimate: Arrays) -> None:
        """Look at the newest samples, [z, rate], before they are learned from. The estimate may be empty."""

    def first_policy(self) -> Arrays:
        return super().first_policy() | {"probe": self._probe}

    def learn(self, lesson: Lesson, experience: Experience) -> bool:
        rows = self.replay.add(experience, self.loop.estimates.drift)
        if not lesson.done and lesson.corrections:
            self._require_known_loops(lesson.team, lesson.corrections.explained)
        with suppress(NoSolution):  # new gains may leave the old estimate with no solution
            self.observe(rows, under(_ESTIMATE, self.memory))
        if not (lesson.done or self.replay.is_news(rows)):
            return True
        samples = self.replay.review(last=lesson.done)
        self.replay.settle(None)
        if samples is None:
            raise Rejected("too few consecutive reports to learn from")
        if not lesson.done:  # the next episode fits the archive for itself
            self._accept(samples)
            self.replay.settle(samples)
        return True

    def forget_from(self, tick: int) -> None:
        self.replay.forget_from(tick)

    def is_stable(self, policy: Arrays, team: Mask) -> bool:
        return self.loop.is_stable(policy, team)

    def solve(self, team: Mask) -> Solution | None:
        if not (estimate := under(_ESTIMATE, self.memory)):
            return None
        solution = self.solved(estimate, team)
        policy = solution.policy | {"model": self.memory["model"], "probe": self._probe * self.probing()}
        return solution._replace(policy=policy)

    def still_to_probe(self, samples: Samples, doubt: float) -> float:
        """The share of the probing signal that these data call for. `doubt` is their relative standard error."""
        return float(not samples.complete)

    def probing(self) -> float:
        """How much of the first probing signal the agents should add now."""
        return float(self.memory["probing"])

    def metrics(self) -> dict[str, Json]:
        return {"off_model": int(self.memory["off_model"])}

    def carry(self) -> Arrays:
        return {"samples": self.replay.carry()} if self.memory["archive"].any() else {}

    def recall(self, carried: Arrays) -> None:
        if "samples" in carried:
            self.replay.recall(carried["samples"])

    def pool(self, others: Sequence[Self]) -> None:
        self.replay.pool([other.replay.carry() for other in others])
        if (samples := self.replay.archived()) is not None:
            with suppress(Rejected):
                self._accept(samples)

    def _require_known_loops(self, team: Mask, explained: Mask) -> None:
        """No fit can be trusted while it is unknown what the commands of half of the pursuers do."""
        estimates, members = self.loop.estimates, team[:-1]
        for known, reason in (
            (estimates.responsive, "show no response to their commands"),
            (explained, "fit no estimate"),
        ):
            if not known.all() and 2 * (members & ~known[:-1]).sum() >= max(members.sum(), 1):
                self.replay.settle(None)
                raise Rejected(f"the pursuers' reports {reason} yet")

    def _accept(self, samples: Samples) -> None:
        doubt = samples.uncertainty() / max(1.0, np.abs(samples.slope).max())
        if not doubt < _MAX_UNCERTAINTY:
            raise Rejected(f"the data still leave the motion uncertain by {doubt:.0%}")
        estimate = self.fit(samples)
        try:
            self.solved(estimate)
        except NoSolution as error:
            raise Rejected(f"the estimated game has no usable saddle point: {error}") from None
        self.memory.update(prefixed(_ESTIMATE, estimate), model=self._predictor(samples))
        self.memory.update(probing=np.array(self.still_to_probe(samples, doubt)), off_model=np.array(samples.off_model))

    def solved(self, estimate: Arrays, team: Mask | None = None) -> Solution:
        """`play` for this team or the whole one, which is done once for each estimate."""
        team, weak = self.everyone if team is None else team, self.loop.game
        parts = team, *(estimate[name] for name in sorted(estimate)), *([weak.gains] if weak else [])
        question = b"".join(array.tobytes() for array in parts)
        if (answer := self._answers.get(whole := bool(team.all()))) is None or answer[0] != question:
            solution = self.play(estimate, weak.lq if weak else self.lq, team)
            solution = solution._replace(policy=weak.as_commands(solution.policy)) if weak else solution
            answer = self._answers[whole] = question, solution
        return answer[1]

    def _predictor(self, samples: Samples) -> Floats:
        """The A with which agents predict late states: constant velocity, but where the data say otherwise."""
        lq, n = self.lq, len(self.lq.units)
        scale = lq.rate * lq.units[:, None] / lq.units
        A, error = scale * samples.slope[:, :n], np.sqrt(np.outer(samples.noise, np.diag(samples.covariance)[:n]))
        return np.where(np.abs(A - lq.kinematics) > scale * (4 * error + 1e-7), A, lq.kinematics)
