"""What the rest of the game asks of a user's formula."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from nashwire_games.pursuit.formulas.functions import add, multiply
from nashwire_games.pursuit.formulas.listing import FormulaError, output_count, parsed
from nashwire_games.pursuit.formulas.listing import Operations as Operations
from nashwire_games.pursuit.formulas.program import COS, INPUT, SIN, STATE, evaluate
from nashwire_games.pursuit.formulas.symbols import Scalar, Symbol, Tape, dependencies
from nashwire_games.pursuit.formulas.text import TextFunction
from nashwire_schemas.errors import InputError
from nashwire_schemas.formula import MAX_NAME, Formula

MAX_FORMULAS = 100  # different ones in a scenario
_MOST_SOURCE = 1_000_000  # characters of the text of all those, where that has to be read
_MOST_ANGLES = 3  # of a state, that are tried for a step


class Equations(NamedTuple):
    """A vehicle's f(x, u). Alike formulas give the same object, which callers do not change."""

    operations: Operations
    names: list[str]  # for each entry of the state, the name that the user gave it, or ""


class CostSizes(NamedTuple):
    """The lengths of the arguments of a cost."""

    x: int
    u: int
    e: int
    w: int


def check_amount(formulas: Iterable[Formula]) -> None:
    """Raise `InputError` if a scenario's formulas are more than the limits allow."""
    own = set(formulas)
    if len(own) > MAX_FORMULAS or sum(len(formula.source or "") for formula in own) > _MOST_SOURCE:
        raise InputError(
            f"model: a scenario may have {MAX_FORMULAS} different models of your own, of {_MOST_SOURCE:,} characters "
            "in all. Let more agents share one"
        )


def read_model(key: str, formula: Formula, inputs: int) -> Equations:
    """The equations of the vehicle of the table `key`, which has so many inputs."""
    try:
        return _equations(formula, inputs)
    except FormulaError as error:
        raise InputError(f"{key}: its model cannot be used: {error}") from None


def read_cost(formula: Formula, sizes: CostSizes) -> Operations:
    """The rate of cost f(x, u, e, w). Its state is x and then e, its input is u and then w, and it has one output."""
    try:
        return _cost(formula, sizes)
    except FormulaError as error:
        raise InputError(f"objective: its function cannot be used: {error}") from None


def linear_rates(B: Sequence[Sequence[float]], moving: int) -> Operations:
    """x' = B u, with the next `moving` entries added to the rates of the first `moving`, as their velocities."""
    try:
        return _linear_rates(tuple(map(tuple, B)), moving)
    except FormulaError as error:
        raise InputError(f"dynamics.B cannot be used among vehicles or obstacles: {error}") from None


def third_entry_is_a_timer(equations: Equations) -> bool:
    """Whether a model's third entry runs at a constant rate and governs its motion along both x and y, as fuel may."""
    along_x, along_y, third, *_ = dependencies(equations.operations)
    return not third and (STATE, 2) in along_x & along_y


def check_gives_rates(operations: Operations, inputs: int) -> None:
    """Raise `FormulaError` if a model's results for x, for y and for an angle each rise one for one with that entry.

    No vehicle has such rates: its turn rate would differ by 2 pi between two names of one heading. Without an angle
    nothing can be said, since x' = x + u is a sound model.
    """
    read = [operations[int(row[1])] for row in operations if row[0] in (SIN, COS)]
    angles = sorted({int(row[1]) for row in read if row[0] == STATE} - {0, 1})[:_MOST_ANGLES]
    states, rng = output_count(operations), np.random.default_rng(0)
    points = [*rng.normal(0, 3, (4, states + inputs)), *rng.random((4, states + inputs))] if angles else []

    def rises_with_itself(entry: int) -> bool:
        slopes = []
        for point in points:
            ends = point.tolist(), (point + 1e-3 * (np.arange(len(point)) == entry)).tolist()
            before, after = (outputs_at(operations, end[:states], end[states:])[entry] for end in ends)
            slopes.append((after - before) / 1e-3)
        finite = [slope for slope in slopes if math.isfinite(slope)]
        return bool(finite) and all(abs(slope - 1) < 1e-6 for slope in finite)

    if rises_with_itself(0) and rises_with_itself(1) and any(map(rises_with_itself, angles)):
        raise FormulaError(
            "it gives the next state, and not the state's rates: its results for the position and for an angle are "
            "each that entry itself plus a step. Return the rates, as in [v * cos(heading), v * sin(heading), ...]"
        )


def speed_at(operations: Operations, state: Sequence[float], control: Sequence[float], position: int) -> float:
    """The speed that a model gives: the length of its first `position` rates. NaN if one of those has no value."""
    return math.hypot(*outputs_at(operations, state, control)[:position])


def outputs_at(operations: Operations, state: Sequence[float], control: Sequence[float]) -> list[float]:
    """What a program computes."""
    x, u, outputs = list(map(float, state)), list(map(float, control)), [0.0] * output_count(operations)
    evaluate(operations, 0, len(operations), x, u, [0.0] * len(operations), outputs)
    return outputs


def symbolic_arguments(tape: Tape, sizes: Sequence[int]) -> list[list[Symbol]]:
    """x and u, or x, u, e and w, of these lengths: the parts of a program's state and input."""
    state, control = tape.leaves(STATE, sum(sizes[::2])), tape.leaves(INPUT, sum(sizes[1::2]))
    return [state[: sizes[0]], control[: sizes[1]], state[sizes[0] :], control[sizes[1] :]][: len(sizes)]


def entry_names(variables: Mapping[str, object], states: int) -> list[str]:
    """For each entry of the state, the last of a function's variables that holds it, or ""."""
    named = {
        value.value: name[:MAX_NAME]
        for name, value in variables.items()
        if isinstance(value, Symbol) and value.operation == STATE and not name.startswith("_")
    }
    return [named.get(index, "") for index in range(states)]


@lru_cache(maxsize=MAX_FORMULAS)
def _equations(formula: Formula, inputs: int) -> Equations:
    if formula.source is not None:
        function, tape = TextFunction(formula.source, formula.function or "f"), Tape()
        x, u = symbolic_arguments(tape, (function.listed_length(), inputs))
        rates, variables = function.call({"x": x, "u": u})
        equations = Equations(tape.program(rates), entry_names(variables, len(x)))
        check_gives_rates(equations.operations, inputs)
    else:
        sizes = formula.sizes or ()
        if len(sizes) != 2 or sizes[1] != inputs:
            raise FormulaError(
                f"its operations are for arguments of the lengths {list(sizes)}, but it needs a state and the {inputs} "
                "inputs of max_control. Name its function again"
            )
        equations = Equations(parsed(formula.operations or (), *sizes), list(formula.names or [""] * sizes[0]))
    if (count := output_count(equations.operations)) != len(equations.names):
        raise FormulaError(f"it gives {count} rates for a state of {len(equations.names)} entries")
    return equations


@lru_cache(maxsize=MAX_FORMULAS)
def _cost(formula: Formula, sizes: CostSizes) -> Operations:
    if formula.source is not None:
        function, tape = TextFunction(formula.source, formula.function or "f"), Tape()
        rate, _ = function.call(dict(zip(sizes._fields, symbolic_arguments(tape, sizes), strict=True)))
        operations = tape.program(rate)
    elif formula.sizes != sizes:
        raise FormulaError(
            f"its operations are for arguments of the lengths {list(formula.sizes or ())}, but x, u, e and w have "
            f"{list(sizes)}. Name its function again"
        )
    else:
        operations = parsed(formula.operations or (), sizes.x + sizes.e, sizes.u + sizes.w)
    if (count := output_count(operations)) != 1:
        raise FormulaError(f"it gives {count} numbers, but a cost is one")
    return operations


@lru_cache(maxsize=MAX_FORMULAS)
def _linear_rates(B: tuple[tuple[float, ...], ...], moving: int) -> Operations:
    x, u = symbolic_arguments(tape := Tape(), (2 * moving, len(B[0])))
    rates = []
    for index, row in enumerate(B):
        rate: Scalar = x[index + moving] if index < moving else 0.0
        for gain, control in zip(row, u, strict=True):
            if gain:
                rate = add(rate, multiply(gain, control))
        rates.append(rate)
    return tape.program(rates)
