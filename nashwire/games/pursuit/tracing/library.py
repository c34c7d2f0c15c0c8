"""The functions of NumPy, SciPy, `math` and Python that cannot take symbols as they are, written so that they can."""

import builtins
import itertools
import math
import numbers
import sys
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from nashwire.games.pursuit.tracing.arrays import Array, array_of, call_ufunc, has_symbols, select
from nashwire_games.pursuit.formulas import functions
from nashwire_games.pursuit.formulas.functions import BUILT_IN, MATH, divide, single_precision, truncate
from nashwire_games.pursuit.formulas.symbols import Scalar, Symbol, Unrecordable, as_number, choose, less


def _array(content: Any, dtype: Any = None, *, ndmin: int = 0, **_: Any) -> Any:
    array = np.array(array_of(content), ndmin=ndmin).view(Array)
    return array if dtype is None else array.astype(dtype)


def _asarray(content: Any, dtype: Any = None, **_: Any) -> Any:
    if not isinstance(content, Array):
        return _array(content, dtype)
    return content if dtype is None else content.astype(dtype, copy=False)


def _where(condition: Any, *choices: Any) -> Any:
    """With no choices it gives indices, and so tests each entry as an `if` does."""
    return select(condition, *choices) if choices else np.nonzero(np.asarray(condition).astype(bool))


def _select(condlist: Any, choicelist: Any, default: Any = 0) -> Any:
    for condition, choice in reversed(list(zip(condlist, choicelist, strict=True))):
        default = select(condition, choice, default)
    return default


def _nan_to_num(x: Any, copy: bool = True, nan: Any = 0.0, posinf: Any = None, neginf: Any = None) -> Any:
    largest, result = sys.float_info.max, array_of(x)
    result = select(result >= math.inf, largest if posinf is None else posinf, result)
    result = select(result <= -math.inf, -largest if neginf is None else neginf, result)
    result = select(call_ufunc(np.isnan, "__call__", x), nan, result)
    if copy or not isinstance(x, Array):
        return result
    x[...] = result
    return x


def _clip(a: Any, a_min: Any = None, a_max: Any = None, out: Any = None, **limits: Any) -> Any:
    low, high = limits.get("min", a_min), limits.get("max", a_max)
    raised = call_ufunc(np.maximum, "__call__", a, -math.inf if low is None else low)
    return call_ufunc(np.minimum, "__call__", raised, math.inf if high is None else high, out=out)


def _norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    x = array_of(x)
    of_vectors = isinstance(axis, int) or x.ndim == 1
    if ord in (None, "fro") or (of_vectors and ord == 2):
        return call_ufunc(np.sqrt, "__call__", (x * x).sum(axis, keepdims=keepdims))
    if not of_vectors or ord <= 0:
        raise Unrecordable(f"no operations stand for the norm with ord={ord!r}. Write it out")
    if ord == math.inf:
        return abs(x).max(axis, keepdims=keepdims)
    return (abs(x) ** ord).sum(axis, keepdims=keepdims) ** (1 / ord)


def _triangular(rows: Any) -> tuple[Any, Scalar]:
    """Gaussian elimination with partial pivoting. Gives the rows, and the sign of their permutation."""
    sign: Scalar = 1.0
    for column in range(len(rows)):
        for below in range(column + 1, len(rows)):
            swap = less(abs(rows[column, column]), abs(rows[below, column]))
            rows[[column, below]] = select(swap, rows[[below, column]], rows[[column, below]])
            sign = choose(swap, -sign, sign)
        for below in range(column + 1, len(rows)):
            if isinstance(entry := rows[below, column], Symbol) or entry:
                pivot = rows[column, column]
                rows[below] -= choose(pivot, divide(entry, pivot), 0.0) * rows[column]
    return rows, sign


def _square(a: Any) -> Any:
    if (matrix := array_of(a)).ndim != 2:
        raise Unrecordable("linear algebra is recorded for one matrix at a time. Loop over the stack")
    return matrix


def _solve(a: Any, b: Any) -> Any:
    a, b = _square(a), array_of(b)
    rows, _ = _triangular(array_of(np.column_stack([a, b])))
    solution = rows[:, len(a) :]
    for row in reversed(range(len(a))):
        for later in range(row + 1, len(a)):
            if isinstance(entry := rows[row, later], Symbol) or entry:
                solution[row] -= entry * solution[later]
        solution[row] /= rows[row, row]
    return solution.reshape(b.shape)


def _determinant(a: Any) -> Any:
    rows, sign = _triangular(_square(a))
    return sign * rows.diagonal().prod()


def _interp(x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None) -> Any:
    x, knots = array_of(x)[()], list(zip(array_of(xp), array_of(fp), strict=True))
    value = select(x > knots[-1][0], knots[-1][1] if right is None else right, knots[-1][1])
    for (x0, f0), (x1, f1) in reversed(list(itertools.pairwise(knots))):
        value = select(x < x1, divide(f1 - f0, x1 - x0) * (x - x0) + f0, value)
    value = select(x < knots[0][0], knots[0][1] if left is None else left, value)
    return select(call_ufunc(np.isnan, "__call__", x), x, value)


def _is_close(a: Any, b: Any, rtol: float = 1e-5, atol: float = 1e-8) -> Any:
    a, b = array_of(a), array_of(b)
    return select(call_ufunc(np.isfinite, "__call__", b), abs(a - b) <= atol + rtol * abs(b), a == b)


def _round(a: Any, decimals: int = 0) -> Any:
    return array_of(a).round(decimals)


def _sinc(x: Any) -> Any:
    angle = math.pi * array_of(x)
    return select(angle, call_ufunc(np.divide, "__call__", call_ufunc(np.sin, "__call__", angle), angle), 1.0)


def _like(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda prototype, *rest, **options: function(np.zeros(np.shape(prototype)), *rest, **options)


def _on_array(function: Callable[..., Any]) -> Callable[..., Any]:
    """NumPy's own function, which would branch on each entry of a mere list."""
    return lambda content, *rest, **options: function(array_of(content), *rest, **options)


# By name, what is called if an argument holds a symbol. NumPy's other functions work on arrays of objects.
ON_SYMBOLS: dict[str, Callable[..., Any]] = {
    "array": _array,
    "asarray": _asarray,
    "asanyarray": _asarray,
    "zeros_like": _like(np.zeros_like),
    "empty_like": _like(np.zeros_like),
    "ones_like": _like(np.ones_like),
    "where": _where,
    "select": _select,
    "nan_to_num": _nan_to_num,
    "clip": _clip,
    "interp": _interp,
    "isclose": _is_close,
    "allclose": lambda *arguments, **options: array_of(_is_close(*arguments, **options)).all(),
    "round": _round,
    "around": _round,
    "sinc": _sinc,
    "norm": _norm,
    "solve": _solve,
    "inv": lambda a: _solve(a, np.eye(len(a))),
    "det": _determinant,
    **{
        name: _on_array(getattr(np, name))
        for name in ["min", "max", "amin", "amax", "any", "all", "sum", "mean", "cumsum"]
    },
}


def _single(value: Any) -> Any:
    """The number or symbol that `float` would take from a value."""
    value = value.item() if isinstance(value, np.ndarray) else value
    return value if isinstance(value, Symbol | bool) else float(value)


def math_function(function: Callable[..., Any]) -> Callable[..., Any]:
    """A function of `math` that also takes symbols."""

    def call(*arguments: Any, **options: Any) -> Any:
        name = function.__name__
        if name in ("fsum", "prod"):
            arguments = (list(arguments[0]),)
        if not has_symbols(arguments) or name == "prod":
            return function(*arguments, **options)
        if name == "fsum":
            return sum(arguments[0])
        if name == "dist":
            return MATH["hypot"](*(a - b for a, b in zip(*arguments, strict=True)))
        if name not in MATH:
            raise Unrecordable(f"no operation stands for math.{name}. Write it with simpler functions")
        return MATH[name](*(as_number(_single(one)) for one in arguments), **options)

    return call


def _extreme(function: Callable[..., Any]) -> Callable[..., Any]:
    """`min` or `max`, as one operation and not as a branch."""

    def call(*arguments: Any, **options: Any) -> Any:
        entries = list(arguments[0]) if len(arguments) == 1 else arguments
        if options or not has_symbols(entries) or not all(isinstance(entry, numbers.Real) for entry in entries):
            return function(entries, **options)
        return reduce(BUILT_IN[function.__name__], map(_single, entries))

    return call


def _builtin_round(number: Any, ndigits: int | None = None) -> Any:
    return functions.rounded(number, ndigits) if isinstance(number, Symbol) else round(number, ndigits)


def _number_type(real: Any, convert: Callable[[Scalar], Scalar]) -> type:
    """Stands for a type such as `float`: as a conversion, in `isinstance`, and as a dtype."""

    class NumberType(type):
        def __call__(cls, *arguments: Any) -> Any:
            if not has_symbols(arguments):
                return real(*arguments)
            if issubclass(real, np.generic) and np.ndim(arguments[0]):
                return _array(arguments[0], real)
            return convert(_single(arguments[0]))

        def __instancecheck__(cls, value: object) -> bool:
            return isinstance(np.float64() if isinstance(value, Symbol) else value, real)

        def __getattr__(cls, name: str) -> Any:
            return np.dtype(real) if name == "dtype" else getattr(real, name)

    return NumberType(real.__name__, (), {})


# What takes the place of Python's own functions and of the types of numbers.
REPLACED: dict[Any, Any] = {
    builtins.min: _extreme(min),
    builtins.max: _extreme(max),
    builtins.round: _builtin_round,
    float: _number_type(float, as_number),
    int: _number_type(int, truncate),
    np.float64: _number_type(np.float64, as_number),
    np.floating: np.floating | Symbol,
    np.float32: _number_type(np.float32, single_precision),
}
