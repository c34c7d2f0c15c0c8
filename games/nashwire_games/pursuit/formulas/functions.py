"""The functions of `math`, of NumPy and of Python itself on single numbers, each written in a program's operations."""

import math
from collections.abc import Callable
from functools import partial, reduce

from nashwire_games.pursuit.formulas import program
from nashwire_games.pursuit.formulas.symbols import (
    ARITHMETIC,
    BITWISE,
    COMPARISONS,
    Scalar,
    Symbol,
    as_number,
    at_most,
    below,
    both,
    choose,
    either,
    equal,
    is_surely_finite,
    less,
    negation,
    operate,
    power,
    truth,
    unequal,
)

Function = Callable[..., Scalar]

add, subtract, multiply, divide = (
    partial(operate, operation) for operation in (program.ADD, program.SUBTRACT, program.MULTIPLY, program.DIVIDE)
)


def _unary(operation: int) -> Callable[[Scalar], Scalar]:
    return lambda a: operate(operation, a)


sqrt, exp, _log, _tanh = map(_unary, (program.SQRT, program.EXP, program.LOG, program.TANH))


def minimum(a: Scalar, b: Scalar) -> Scalar:
    """NumPy's, which is NaN if either is."""
    return choose(less(b, a), b, a)


def maximum(a: Scalar, b: Scalar) -> Scalar:
    return choose(less(a, b), b, a)


def clip(a: Scalar, low: Scalar, high: Scalar) -> Scalar:
    return minimum(maximum(a, low), high)


def truncate(a: Scalar) -> Scalar:
    if isinstance(a, Symbol) and a.is_truth:
        return as_number(a)
    return choose(less(a, 0.0), _ceil(a), _floor(a))


def rounded(a: Scalar, digits: int | None = None) -> Scalar:
    """To so many decimal digits. A half goes to the even neighbour."""
    if digits:
        return divide(rounded(multiply(a, 10.0**digits)), 10.0**digits)
    whole = _floor(a)
    rest, odd = subtract(a, whole), operate(program.MODULO, whole, 2.0)
    return add(whole, choose(unequal(rest, 0.5), less(0.5, rest), odd))


def single_precision(a: Scalar) -> Scalar:
    """The nearest float32, by Veltkamp's splitting of a double's 53 bits into 24 and 29."""
    scaled = multiply(a, 2.0**29 + 1)
    return subtract(scaled, subtract(scaled, a))


def _floor(a: Scalar) -> Scalar:
    return operate(program.FLOOR_DIVIDE, a, 1.0)


def _ceil(a: Scalar) -> Scalar:
    return -_floor(-a)


def _atan2(y: Scalar, x: Scalar) -> Scalar:
    return operate(program.ATAN2, y, x)


def _hypot(first: Scalar, *rest: Scalar) -> Scalar:
    return sqrt(reduce(add, (multiply(side, side) for side in (first, *rest))))


def _copysign(size: Scalar, sign: Scalar) -> Scalar:
    return choose(less(_atan2(sign, -1.0), 0.0), -abs(size), abs(size))  # atan2 tells -0.0 from 0.0


def _cosh(a: Scalar) -> Scalar:
    return divide(add(exp(a), exp(-a)), 2.0)


def _logarithm(a: Scalar, base: "Scalar | None" = None) -> Scalar:
    return _log(a) if base is None else divide(_log(a), _log(base))


def _is_finite(a: Scalar) -> Scalar:
    return is_surely_finite(a) or below(abs(a), math.inf)


def _is_nan(a: Scalar) -> Scalar:
    return False if is_surely_finite(a) else negation(at_most(a, a))


def _raising(function: Function) -> Function:
    """A function of `math` that raises an error outside its domain, where NumPy's gives NaN."""

    def marked(*operands: Scalar) -> Scalar:
        if isinstance(result := function(*operands), Symbol) and not is_surely_finite(result):
            result.may_raise = True
        return result

    return marked


def _is_never_negative(a: Scalar, depth: int = 4) -> bool:
    """Whether it is plainly a short sum of squares, absolute values and constants that are not negative."""
    if not isinstance(a, Symbol):
        return a >= 0
    if a.operation == program.ADD:
        return depth > 0 and all(_is_never_negative(term, depth - 1) for term in a.operands)
    if a.operation == program.MULTIPLY:
        return a.operands[0] is a.operands[1]
    return a.operation == program.ABS or (a.operation == program.CONSTANT and a.value >= 0)


def _is_close(a: Scalar, b: Scalar, *, rel_tol: float = 1e-9, abs_tol: float = 0.0) -> Scalar:
    gap, allowed = abs(subtract(a, b)), maximum(multiply(rel_tol, maximum(abs(a), abs(b))), abs_tol)
    return choose(_is_finite(gap), at_most(gap, allowed), equal(a, b))


def _extreme(pick: Callable[[Scalar, Scalar], Scalar], first: Scalar, second: Scalar, *rest: Scalar) -> Scalar:
    return reduce(pick, (second, *rest), first)


_SHARED: dict[str, Function] = {
    "sin": _unary(program.SIN),
    "cos": _unary(program.COS),
    "tan": _unary(program.TAN),
    "asin": _unary(program.ASIN),
    "acos": _unary(program.ACOS),
    "atan": lambda a: _atan2(a, 1.0),
    "atan2": _atan2,
    "sinh": lambda a: multiply(_tanh(a), _cosh(a)),
    "cosh": _cosh,
    "tanh": _tanh,
    "asinh": lambda a: _copysign(_log(add(abs(a), _hypot(a, 1.0))), a),
    "acosh": lambda a: _log(add(a, sqrt(multiply(subtract(a, 1.0), add(a, 1.0))))),
    "atanh": lambda a: divide(_log(divide(add(1.0, a), subtract(1.0, a))), 2.0),
    "sqrt": sqrt,
    "cbrt": lambda a: _copysign(power(abs(a), 1 / 3), a),
    "pow": power,
    "exp": exp,
    "exp2": lambda a: power(2.0, a),
    "expm1": lambda a: multiply(_tanh(divide(a, 2.0)), add(exp(a), 1.0)),
    "log1p": lambda a: _log(add(1.0, a)),
    "log2": lambda a: _logarithm(a, 2.0),
    "log10": lambda a: _logarithm(a, 10.0),
    "fabs": lambda a: abs(a),
    "copysign": _copysign,
    "floor": _floor,
    "ceil": _ceil,
    "trunc": truncate,
    "fmod": lambda a, b: _copysign(operate(program.MODULO, abs(a), abs(b)), a),
    "radians": lambda a: multiply(a, math.pi / 180),
    "degrees": lambda a: multiply(a, 180 / math.pi),
    "isfinite": _is_finite,
    "isnan": _is_nan,
    "isinf": lambda a: False if is_surely_finite(a) else at_most(math.inf, abs(a)),
}

BUILT_IN: dict[str, Function] = {
    "abs": _SHARED["fabs"],
    "min": partial(_extreme, lambda a, b: choose(below(b, a), b, a)),
    "max": partial(_extreme, lambda a, b: choose(below(a, b), b, a)),
}

MATH: dict[str, Function] = _SHARED | {
    **{name: _raising(_SHARED[name]) for name in ("asin", "acos", "acosh", "atanh", "pow", "log1p", "log2", "log10")},
    "sqrt": lambda a: sqrt(a) if _is_never_negative(a) else _raising(sqrt)(a),
    "log": _raising(_logarithm),
    "hypot": _hypot,
    "isclose": _is_close,
    "remainder": lambda a, b: subtract(a, multiply(b, rounded(divide(a, b)))),
}

# NumPy's universal functions, under each of their names.
NUMPY: dict[str, Function] = _SHARED | {
    **{f"arc{name}": _SHARED[f"a{name}"] for name in ("sin", "cos", "tan", "tan2", "sinh", "cosh", "tanh")},
    "add": ARITHMETIC["add"],
    "subtract": subtract,
    "multiply": ARITHMETIC["mul"],
    "divide": divide,
    "floor_divide": ARITHMETIC["floordiv"],
    "remainder": ARITHMETIC["mod"],
    "mod": ARITHMETIC["mod"],
    "power": power,
    "float_power": power,
    "square": lambda a: multiply(a, a),
    "reciprocal": lambda a: divide(1.0, a),
    "negative": lambda a: -a,
    "positive": lambda a: a,
    "conjugate": lambda a: a,
    "real": lambda a: a,
    "imag": lambda a: 0.0,
    "abs": _SHARED["fabs"],
    "absolute": _SHARED["fabs"],
    "sign": lambda a: subtract(less(0.0, a), less(a, 0.0)),
    "heaviside": lambda a, at_zero: choose(a, less(0.0, a), at_zero),
    "rint": lambda a: rounded(a),
    "log": _log,
    "logaddexp": lambda a, b: add(maximum(a, b), _log(add(1.0, exp(-abs(subtract(a, b)))))),
    "hypot": lambda a, b: _hypot(a, b),
    "deg2rad": _SHARED["radians"],
    "rad2deg": _SHARED["degrees"],
    "minimum": minimum,
    "maximum": maximum,
    "fmin": lambda a, b: choose(either(_is_nan(a), below(b, a)), b, a),
    "fmax": lambda a, b: choose(either(_is_nan(a), below(a, b)), b, a),
    "clip": clip,
    "less": COMPARISONS["lt"],
    "greater": COMPARISONS["gt"],
    "less_equal": COMPARISONS["le"],
    "greater_equal": COMPARISONS["ge"],
    "equal": COMPARISONS["eq"],
    "not_equal": COMPARISONS["ne"],
    "logical_and": both,
    "bitwise_and": BITWISE["and"],
    "logical_or": either,
    "bitwise_or": BITWISE["or"],
    "bitwise_xor": BITWISE["xor"],
    "logical_xor": lambda a, b: unequal(truth(a), truth(b)),
    "logical_not": negation,
    "invert": BITWISE["invert"],
}

# On an array of objects, as inside np.std, a universal function calls the entries' method of its own name.
for _name in "sqrt", "exp", "log", "sin", "cos", "tan", "tanh", "arctan2", "hypot":
    setattr(Symbol, _name, NUMPY[_name])
