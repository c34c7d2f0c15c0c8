"""A program as lines of text, such as `multiply 3 4`: the form in which a scenario holds it."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from nashwire_games.pursuit.formulas import program
from nashwire_games.pursuit.formulas.program import CONSTANT, INPUT, OUTPUT, STATE

Operations = tuple[list[float], ...]  # rows for `program.evaluate`


class FormulaError(ValueError):
    """Why a user's function cannot be used. The caller adds which function that is."""


class _Spelling(NamedTuple):
    name: str
    rows: int  # how many of its operands are earlier rows


_SPELLINGS = {
    getattr(program, name.upper()): _Spelling(name, rows)
    for rows, names in enumerate(
        [
            "state input constant",
            "output sin cos tan tanh asin acos sqrt exp log abs",
            "add subtract multiply divide power modulo floor_divide atan2 less below at_most",
            "choose",
        ]
    )
    for name in names.split()
}
_BY_NAME = {spelling.name: operation for operation, spelling in _SPELLINGS.items()}


def rows_read(row: Sequence[float]) -> list[int]:
    """The earlier rows that this one is computed from."""
    return [int(operand) for operand in row[1 : 1 + _SPELLINGS[int(row[0])].rows]]


def row_of(operation: int, operands: Sequence[float]) -> list[float]:
    """A row of four floats. It repeats a single operand, since `evaluate` reads two."""
    return [float(number) for number in (operation, *operands, *operands[:1], 0)][:4]


def written(operations: Operations) -> list[str]:
    """A line for each row. The outputs are in the order of their indices."""
    lines = []
    for row in operations:
        operands = [row[1]] if row[0] == CONSTANT else rows_read(row) or [int(row[1])]
        lines.append(" ".join([_SPELLINGS[int(row[0])].name, *map(repr, operands)]))
    return lines


def parsed(lines: Sequence[str], states: int, inputs: int) -> Operations:
    """The program of lines that anyone may have written, checked so that it reads nothing outside its arrays."""
    rows: list[list[float]] = []
    outputs = 0
    for number, line in enumerate(lines):
        try:
            operation, operands = _parsed_line(line, {STATE: states, INPUT: inputs}, number)
        except FormulaError as error:
            raise FormulaError(f"operation {number}, {line!r}: {error}") from None
        if operation == OUTPUT:
            operands.append(outputs)
            outputs += 1
        rows.append(row_of(operation, operands))
    return tuple(rows)


def output_count(operations: Operations) -> int:
    return sum(row[0] == OUTPUT for row in operations)


def _parsed_line(line: str, lengths: dict[int, int], earlier: int) -> tuple[int, list[float]]:
    name, *words = line.split(" ")
    if name not in _BY_NAME:
        raise FormulaError(f"there is no such operation. Use one of {', '.join(_BY_NAME)}")
    operation = _BY_NAME[name]
    if len(words) != (count := _SPELLINGS[operation].rows or 1):
        raise FormulaError(f"{name} takes {count} operands, and not {len(words)}")
    if operation == CONSTANT:
        with suppress(ValueError):
            if math.isfinite(value := float(words[0])):
                return operation, [value]
        raise FormulaError(f"{words[0]!r} is not a finite number")
    bound = lengths.get(operation, earlier)
    if not all(re.fullmatch("[0-9]+", word) and int(word) < bound for word in words):
        meaning = f"an index of the {name}" if operation in lengths else "the number of an earlier operation"
        raise FormulaError(f"an operand must be {meaning}, which counts from 0 and is below {bound}")
    return operation, [float(word) for word in words]
