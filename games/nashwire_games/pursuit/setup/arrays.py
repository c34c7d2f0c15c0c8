"""A tick's named tuples in their two forms: on lists for plain Python, and on arrays for compiled code."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeVar, cast, get_args, get_type_hints

import numpy as np

from nashwire_games.interface import Floats
from nashwire_games.pursuit.geometry import Point
from nashwire_games.vectors import Integers, Matrices, Matrix, MatrixTable, Vector
from nashwire_schemas.pursuit import PursuitScenario

Parts = TypeVar("Parts")

_AXES: dict[Any, int] = {Vector: 1, Integers: 1, Matrix: 2, Matrices: 3, MatrixTable: 4}
_FIELD_TYPES: dict[Any, Any] = {int: np.int64, float: np.float64, bool: np.bool_, Point: (np.float64, 3)}
_hints: Callable[[type], dict[str, Any]] = cache(get_type_hints)


def as_lists(parts: Parts) -> Parts:
    """A named tuple, and those in it, with lists in place of arrays. Plain Python is several times faster on lists."""
    if hasattr(parts, "_fields"):
        return type(parts)(*map(as_lists, cast(Any, parts)))
    return cast(Parts, parts.tolist()) if isinstance(parts, np.ndarray) else parts


def as_arrays(parts: Parts) -> Parts:
    """A copy of a named tuple, and of those in it, with each field as an array of the kind that its type names.

    A sequence of named tuples becomes an array of records with the same fields.
    """
    if parts is None:
        return parts
    return type(parts)(*map(_as_array, cast(Any, parts), _hints(type(parts)).values()))


def _as_array(value: Any, hint: Any) -> Any:
    if hint in _AXES:
        array = np.array(value, np.int64 if hint is Integers else np.float64, order="C")
        return array.reshape(array.shape + (0,) * (_AXES[hint] - array.ndim))  # an empty list has only one axis
    if hint in _FIELD_TYPES:
        return hint(value)
    if hasattr(hint, "_fields"):
        return as_arrays(value)
    fields = [(name, _FIELD_TYPES[kind]) for name, kind in _hints(get_args(hint)[0]).items()]
    return np.array(list(map(tuple, value)), np.dtype(fields, align=True))


def by_seat(scenario: PursuitScenario, values: Sequence[Any]) -> list[Any]:
    """A value for each of the scenario's tables of agents, repeated for each agent of that table."""
    return [value for value, table in zip(values, scenario.entries().values(), strict=True) for _ in range(table.count)]


def padded(matrix: Floats, rows: int, columns: int) -> Floats:
    """The matrix, with zeros added below and to the right."""
    larger = np.zeros((rows, columns))
    larger[: len(matrix), : matrix.shape[1]] = matrix
    return larger
