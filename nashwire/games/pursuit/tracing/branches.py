"""Follows every way through a function's `if` statements, and joins the results into one set of operations."""

import math
from collections.abc import Callable

from nashwire_games.pursuit.formulas.program import CHOOSE
from nashwire_games.pursuit.formulas.symbols import Scalar, Symbol, Tape, Unrecordable

MAX_PATHS = 1024
MAX_DECISIONS = 100  # on one path
_MOST_STEPS = 2_000_000  # of arithmetic, on all paths together


class Paths:
    """The paths through a function. It is called once for each, and `tape` answers its tests accordingly."""

    def __init__(self) -> None:
        self.tape = Tape(self._decide, _MOST_STEPS)
        self._planned: list[bool] = []  # the first answers of the path that is being followed
        self._answers: dict[int, bool] = {}  # by the number of the test, in the order in which they were asked for
        self._tests: list[Symbol] = []
        self._followed = 0
        self.routes: list[list[tuple[Symbol, bool]]] = []  # for each path that was followed, its tests and answers
        self._joined: dict[tuple[int, int, int], Symbol] = {}

    def explore(self, call: Callable[[], list[Scalar] | None], outputs: int) -> list[Symbol]:
        """The function's outputs over all its paths. `call` gives None on a path where the function has no value."""
        return self._explore(call, outputs, [])

    def _explore(self, call: Callable[[], list[Scalar] | None], outputs: int, planned: list[bool]) -> list[Symbol]:
        """Over the paths that begin with these answers."""
        self._planned, self._answers, self._tests = planned, {}, []
        self._followed += 1
        results = list(map(self.tape.symbol, call() or [math.nan] * outputs))
        tests, answers = self._tests, list(self._answers.values())
        self.routes.append(list(zip(tests, answers, strict=True)))
        for depth in reversed(range(len(planned), len(tests))):
            others = self._explore(call, outputs, [*answers[:depth], False])
            results = [self._join(tests[depth], yes, no) for yes, no in zip(results, others, strict=True)]
        return results

    def _decide(self, test: Symbol) -> bool:
        if self._followed > MAX_PATHS:
            raise Unrecordable(
                f"its tests of the arguments make more than {MAX_PATHS:,} paths through it. Write some with np.where, "
                "min, max or np.clip, which do not branch"
            )
        if test.number not in self._answers:
            if (depth := len(self._tests)) == MAX_DECISIONS:
                raise Unrecordable(
                    f"it tests its arguments more than {MAX_DECISIONS} times in a row, as a `while` loop on them does. "
                    "Give the loop a fixed length, or wrap an angle with (angle + pi) % (2 * pi) - pi"
                )
            self._answers[test.number] = self._planned[depth] if depth < len(self._planned) else True
            self._tests.append(test)
        return self._answers[test.number]

    def _join(self, test: Symbol, yes: Symbol, no: Symbol) -> Symbol:
        """`yes if test else no`, with the choice made as early as it can be, so that what follows is kept once."""
        if yes is no:
            return yes
        if (key := (test.number, yes.number, no.number)) not in self._joined:
            if yes.operands and yes.operation == no.operation:
                operands = [self._join(test, *pair) for pair in zip(yes.operands, no.operands, strict=True)]
                self._joined[key] = self.tape.record(yes.operation, operands)
            else:
                self._joined[key] = self.tape.record(CHOOSE, (test, yes, no))
        return self._joined[key]
