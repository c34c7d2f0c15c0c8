"""The arguments at which a function is tried, and compared with its operations. They are always the same."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple, TypeAlias

import numpy as np

from nashwire_games.interface import Floats
from nashwire_games.pursuit.formulas.listing import FormulaError, Operations
from nashwire_games.pursuit.formulas.program import CHOOSE, CONSTANT, INPUT, LOG, SQRT, STATE
from nashwire_games.pursuit.formulas.reading import outputs_at
from nashwire_games.pursuit.formulas.symbols import ORDERS, Symbol, less

Point: TypeAlias = list[Floats]  # x and u, or x, u, e and w
Route: TypeAlias = list[tuple[Symbol, bool]]  # tests, each with its answer

_SCALES = 1.0, 0.1, 10.0, 1.0, 100.0
_MOST_AIMED = 200  # points
_MOST_STEPS = 30  # towards one point
_MOST_WORK = 400_000  # operations evaluated on the way to all points
_MARGIN = 1e-9  # the relative gap at which rounding cannot turn a comparison round


class Region(NamedTuple):
    """Where a scenario is played, as far as its keys tell."""

    starts: Sequence[Sequence[Sequence[float]]] = ()  # the given starts of x, and for a cost those of e
    reach: float = 1.0  # the greatest size of a coordinate of a start or a wall
    effort: float = 1.0  # the greatest limit of a control or a speed


def scattered(sizes: Sequence[int], region: Region, count: int) -> list[Point]:
    """Points at and around the starts, at the region's scales, and at fixed scales. Some are positive or have zeros."""
    rng, points = np.random.default_rng(0), []
    for number in range(count):
        if number % 2:
            point = [rng.normal(0, _SCALES[number // 2 % len(_SCALES)], size) for size in sizes]
        else:
            point = _in_region(sizes, region, (0.0, 0.01, 0.3, 1.0)[number // 2 % 4], rng)
        if number % 3 == 2:
            point = [np.abs(vector) for vector in point]
        if number % 5 == 3:
            point = [np.where(rng.random(len(vector)) < 0.5, 0.0, vector) for vector in point]
        if number % 16 == 8:  # as in a run's first tick
            point[1::2] = map(np.zeros, sizes[1::2])
        points.append(point)
    return points


def _in_region(sizes: Sequence[int], region: Region, spread: float, rng: np.random.Generator) -> Point:
    """States that are about `spread` times the region's reach from a start, and controls within their limits."""
    point = [rng.uniform(-region.effort, region.effort, size) for size in sizes]
    for side, size in enumerate(sizes[::2]):
        starts = region.starts[side] if side < len(region.starts) else ()
        start = [*(starts[int(rng.integers(len(starts)))] if starts else ()), *[0.0] * size][:size]
        point[2 * side] = start + rng.normal(0, region.reach * (spread if starts else 1.0), size)
    return point


def aimed(outputs: Sequence[Symbol], routes: Sequence[Route], sizes: Sequence[int], region: Region) -> list[Point]:
    """Points on each route through a function's `if`s, on both sides of each comparison that its outputs rest on, and
    outside the domain of each root and logarithm. The work is bounded, and a point that is not found is left out.
    """
    rng, search, points = np.random.default_rng(0), _Search(sum(sizes[::2])), []
    goals = [*routes, *_routes_within(outputs)]
    for index in rng.permutation(len(goals))[:_MOST_AIMED]:
        near = _in_region(sizes, region, 0.01, rng)
        inequalities = [one for test, answer in goals[index] for one in _inequalities(test, answer)]
        if (found := search.satisfy(inequalities, np.concatenate([*near[::2], *near[1::2]]))) is not None:
            parts = np.split(found, np.cumsum([*sizes[::2], *sizes[1::2]])[:-1])
            points.append([parts[side + offset] for side in range(len(sizes) // 2) for offset in (0, len(sizes) // 2)])
    return points


def _routes_within(outputs: Sequence[Symbol]) -> Iterator[Route]:
    """For each answer of each comparison, that answer after those of the choices under which it counts."""
    waiting, seen = [(output, Route()) for output in outputs], set[int]()
    while waiting:
        symbol, route = waiting.pop()
        if symbol.number in seen:
            continue
        seen.add(symbol.number)
        if symbol.operation == CHOOSE:
            test, yes, no = symbol.operands
            waiting += [(test, route), (yes, [*route, (test, True)]), (no, [*route, (test, False)])]
            continue
        waiting += [(operand, route) for operand in symbol.operands]
        if symbol.operation in ORDERS:
            yield from ([*route, (symbol, answer)] for answer in (True, False))
        elif symbol.operation in (SQRT, LOG) and isinstance(outside := less(symbol.operands[0], 0.0), Symbol):
            yield [*route, (outside, True)]


def _inequalities(test: Symbol, answer: bool) -> Iterator[tuple[Symbol, ...]]:
    """Pairs (a, b) such that the test has this answer if a < b for each."""
    waiting, seen = [(test, answer)], set[int]()
    while waiting:
        test, answer = waiting.pop()
        if test.operation in ORDERS:
            yield test.operands if answer else test.operands[::-1]
        elif test.operation == CHOOSE and test.number not in seen:
            seen.add(test.number)
            first, yes, no = test.operands
            by_yes = yes.operation != CONSTANT or bool(yes.value) == answer
            waiting += [(yes if by_yes else no, answer), (first, by_yes)]


class _Search:
    """Newton's method on the first inequality that fails, with steps that overshoot by less and less.

    A point is one vector here: a program's state, and then its input.
    """

    def __init__(self, states: int) -> None:
        self._states, self._work = states, 0
        self._programs: dict[tuple[int, ...], Operations] = {}

    def satisfy(self, inequalities: Sequence[tuple[Symbol, ...]], point: Floats) -> Floats | None:
        with suppress(FormulaError):  # a test that no output needs may be of the time, or too long for a program
            for step in range(_MOST_STEPS):
                if self._work > _MOST_WORK:
                    break
                programs = map(self._program, inequalities)
                if (failing := next((one for one in programs if not self._excess(one, point) < 0), None)) is None:
                    return point
                slope = self._gradient(failing, point)
                if not 0 < (steepness := math.hypot(*slope)) < math.inf:
                    break
                overshoot = 0.1 * 0.5**step * (1 + np.abs(point[slope != 0]).max())
                point = point - (self._excess(failing, point) / steepness + overshoot) * (slope / steepness)
        return None

    def _program(self, sides: tuple[Symbol, ...]) -> Operations:
        if (key := tuple(side.number for side in sides)) not in self._programs:
            self._programs[key] = sides[0].tape.program(sides)
        return self._programs[key]

    def _excess(self, program: Operations, point: Floats) -> float:
        """Negative where the program's first output is clearly below its second."""
        self._work += len(program) + 10
        low, high = outputs_at(program, point[: self._states].tolist(), point[self._states :].tolist())
        return low - high + _MARGIN * (abs(low) + abs(high))

    def _gradient(self, program: Operations, point: Floats) -> Floats:
        here, slope = self._excess(program, point), np.zeros(len(point))
        for index in (int(row[1]) + self._states * (row[0] == INPUT) for row in program if row[0] in (STATE, INPUT)):
            moved, step = point.copy(), 1e-6 * (1 + abs(float(point[index])))
            moved[index] += step
            slope[index] = (self._excess(program, moved) - here) / step
        return slope
