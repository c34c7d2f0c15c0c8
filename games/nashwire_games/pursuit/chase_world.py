"""The true state of a chase, tick by tick."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from nashwire_games.interface import Arrays, Belief, Floats
from nashwire_games.pursuit import tick as arithmetic
from nashwire_games.pursuit.chase import referee
from nashwire_games.pursuit.chase.control import extrapolate
from nashwire_games.pursuit.chase.referee import TALLY, Referee
from nashwire_games.pursuit.chase.setting import Chase, as_lists
from nashwire_games.pursuit.fleet import as_arrays
from nashwire_games.pursuit.rules import Rules
from nashwire_games.pursuit.tick import OUTCOMES, VERDICT_SIZE, Matrix, phase_at
from nashwire_games.pursuit.world import PursuitWorld
from nashwire_schemas.messages import Json

_MANY_PAIRS = 400  # of a pursuer and an evader. From here on, the referee and the assignment run compiled


class ChaseWorld(PursuitWorld):
    """`state` is each agent's body, then the referee's books."""

    def __init__(self, rules: Rules, starts: Floats, chase: Chase, judge: Referee) -> None:
        evaders, self._chase = len(starts) - chase.pursuers, as_lists(chase)
        self._compiled = evaders > 1 and evaders * chase.pursuers >= _MANY_PAIRS
        self._platforms, self._referee = map(as_arrays if self._compiled else as_lists, (chase, judge))
        super().__init__(rules, starts, len(starts) + evaders + len(TALLY) + VERDICT_SIZE)
        self.books, books = self.state[starts.size :], self.state[starts.size :].tolist()
        self.scale = referee.open_books(self._chase, starts.tolist(), rules.moving, books)
        self.books[:] = books

    def adopt(self, policy: Arrays) -> None:
        super().adopt(policy)
        if "values" in policy:
            self._referee = self._referee._replace(values=self._given(policy["values"]))

    def plan(self, tick: int, belief: Belief) -> None:
        known, books = tuple(map(self._given, (belief.sensed, belief.ticks, belief.team))), self._given(self.books)
        predictor = tuple(map(np.array, self._predictor)) if self._compiled else self._predictor
        self._functions.reassign(self._platforms, self._referee, predictor, known, tick, books)
        self.books[:] = books

    def view(self, tick: int, belief: Belief) -> Json:
        return super().view(tick, belief) | {"orders": self.books[: len(self.bodies)].tolist()}

    def prediction_error(self, seat: int, reading: list[float], last: list[float], age: int) -> float:
        extrapolate(self._chase, self._predictor, seat, last, age)
        return super().prediction_error(seat, reading, self._chase.seen[seat], 0)

    def dismissed(self) -> list[int]:
        pursuers = self._chase.pursuers
        captors = self.books[pursuers : len(self.bodies)].tolist()
        return [seat for seat, captor in enumerate(captors, pursuers) if captor >= 0]

    def accepts(self, tick: int, seat: int, action: list[float], state: list[float], sensed: list[float]) -> bool:
        """A captured evader may not have heard of its capture, and nothing that it reports is used."""
        return referee.is_captured(self._chase, self.books, seat) or super().accepts(tick, seat, action, state, sensed)

    def step(self, tick: int, actions: Floats, presence: Floats, reported: Sequence[list[float] | None]) -> None:
        bodies = list(reported)
        for seat in self.dismissed():
            bodies[seat] = None
        super().step(tick, actions, presence, bodies)

    def outcome(self, tick: int) -> str | None:
        reached = referee.has_arrived(self._chase, self.books)
        return OUTCOMES[arithmetic.outcome(self.verdict, reached, tick, self.rules.ticks)]

    @cached_property
    def _functions(self) -> Any:
        if not self._compiled:
            return referee
        from nashwire_games.pursuit import compiled

        return compiled

    def _given(self, array: Any) -> Any:
        """As the referee's functions take it."""
        return np.array(array) if self._compiled else array if isinstance(array, list) else array.tolist()

    def _judge(self, tick: int, came: Matrix, after: Matrix, actions: Floats, presence: Floats) -> None:
        motion, books = tuple(map(self._given, (self.bodies, came, after))), self._given(self.books)
        played = self._given(actions), self._given(presence)
        self._functions.keep_books(self._platforms, self._referee, motion, *played, self.scale, tick, books)
        self.books[:] = books

    def _moved(self, tick: int, seat: int, before: list[float], u: list[float]) -> list[float]:
        phase, after = phase_at(self._firsts, tick), [0.0] * len(before)
        if referee.is_captured(self._chase, self.books, seat):
            referee.rest(before, u, after)
            return after
        plant = self._drifts[phase], self._drives[phase][self._kinds[seat]], self._limits[seat]
        referee.drive(self._chase, plant, self._ground, seat, tick, before, u, after)
        return after
