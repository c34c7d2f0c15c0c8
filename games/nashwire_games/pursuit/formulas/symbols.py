"""Numbers whose values are not known yet. Arithmetic on them is recorded on a tape, which becomes a program."""

import math
import numbers
from collections.abc import Callable, Sequence
from typing import NoReturn, TypeAlias

from nashwire_games.pursuit.formulas.listing import FormulaError, Operations, row_of, rows_read
from nashwire_games.pursuit.formulas.program import (
    ABS,
    ADD,
    AT_MOST,
    BELOW,
    CHOOSE,
    CONSTANT,
    DIVIDE,
    FLOOR_DIVIDE,
    INPUT,
    LESS,
    MAX_OPERATIONS,
    MODULO,
    MULTIPLY,
    OUTPUT,
    POWER,
    STATE,
    SUBTRACT,
    apply,
)

ORDERS = LESS, BELOW, AT_MOST  # the operations that compare
TIME = -1  # a leaf that no program may hold
_MOST_STEPS = 20_000  # operations that may be done on a tape, counting repeats and those that no output needs
_MOST_FACTORS = 16  # of a whole power that is multiplied out

Scalar: TypeAlias = "Symbol | float"


class Unrecordable(BaseException):
    """Something was done to a symbol that no operation stands for. A user's `except Exception` does not hide it."""


class Symbol:
    """The value of one operation on a tape. It acts as a NumPy float does."""

    __slots__ = "is_truth", "may_raise", "number", "operands", "operation", "tape", "value"
    shape, ndim, size = (), 0, 1

    def __init__(self, tape: "Tape", number: int, operation: int, operands: tuple["Symbol", ...], value: float) -> None:
        self.tape, self.number, self.operation, self.operands = tape, number, operation, operands
        self.value = value  # of a constant, or the index of a state or an input
        self.is_truth: bool = operation in ORDERS or (operation == CONSTANT and value in (0, 1))  # it is surely 0 or 1
        # Whether NaN here may stand for an error that Python raises, as math.sqrt(-1) does. No comparison hides that.
        self.may_raise: bool = any(operand.may_raise for operand in operands)
        if operation == CHOOSE:
            self.is_truth = operands[1].is_truth and operands[2].is_truth

    def __bool__(self) -> bool:
        test = truth(self)
        assert isinstance(test, Symbol)
        if test.operation == CHOOSE and all(branch.operation == CONSTANT for branch in test.operands[1:]):
            return bool(test.operands[1 if test.operands[0] else 2].value)
        return self.tape.decide(self.tape.symbol(test))

    def __neg__(self) -> Scalar:
        return operate(MULTIPLY, -1.0, self)

    def __pos__(self) -> Scalar:
        return self

    def __abs__(self) -> Scalar:
        return operate(ABS, self)

    def __invert__(self) -> Scalar:
        return BITWISE["invert"](self)

    def __divmod__(self, other: Scalar) -> tuple[Scalar, Scalar]:
        return operate(FLOOR_DIVIDE, self, other), operate(MODULO, self, other)

    def __rdivmod__(self, other: Scalar) -> tuple[Scalar, Scalar]:
        return operate(FLOOR_DIVIDE, other, self), operate(MODULO, other, self)

    def __float__(self) -> NoReturn:
        raise Unrecordable(
            "a value that depends on the arguments is handed to compiled code, or stored in an array that is not of "
            "float64. Write that step with NumPy's or math's own functions"
        )

    def __index__(self) -> NoReturn:
        raise Unrecordable(
            "a value that depends on the arguments is used as an index or a count, or stored in an array of integers. "
            "Use `if`, np.where or np.interp, and arrays of floats"
        )

    def __hash__(self) -> NoReturn:
        raise Unrecordable("a value that depends on the arguments is used as a key. Use `if`, np.where or np.interp")

    def __format__(self, specification: str) -> str:
        return "<symbol>"

    def __repr__(self) -> str:
        return "<symbol>"

    def __deepcopy__(self, memo: object = None) -> "Symbol":
        return self

    item = copy = squeeze = conjugate = __copy__ = __deepcopy__


class Boolean(Symbol):
    """A symbol that stands for True or False, and not for the number 1 or 0, which is its `plain`."""

    __slots__ = ("plain",)

    def __init__(self, plain: Symbol) -> None:
        super().__init__(plain.tape, plain.number, plain.operation, plain.operands, plain.value)
        self.plain = plain

    def __abs__(self) -> Scalar:
        return self


class Tape:
    """The operations that were done on some symbols. Doing one twice gives the same symbol."""

    def __init__(self, decide: Callable[[Symbol], bool] | None = None, most_steps: int = _MOST_STEPS) -> None:
        """`decide` says which way an `if` on a comparison goes."""
        self._decide, self._most_steps, self._steps = decide, most_steps, 0
        self._symbols: dict[tuple[int, str, tuple[int, ...]], Symbol] = {}

    def decide(self, test: Symbol) -> bool:
        assert self._decide, "only a function that is run can branch"
        return self._decide(test)

    def leaves(self, operation: int, count: int) -> list[Symbol]:
        """The entries of the state or of the input."""
        return [self.record(operation, value=index) for index in range(count)]

    def record(self, operation: int, operands: Sequence[Scalar] = (), value: float = 0.0) -> Symbol:
        symbols = tuple(map(self.symbol, operands))
        key = operation, repr(value), tuple(symbol.number for symbol in symbols)
        self._steps += 1
        if self._steps > self._most_steps:
            raise FormulaError(f"it takes more than {self._most_steps:,} steps of arithmetic. Simplify it")
        if key not in self._symbols:
            self._symbols[key] = Symbol(self, len(self._symbols), operation, symbols, value)
        return self._symbols[key]

    def symbol(self, value: Scalar) -> Symbol:
        if not isinstance(value, Symbol):
            if not math.isfinite(value):  # JSON, in which a program reaches the agents, has no such number
                return self.record(DIVIDE, (0.0 if math.isnan(value) else math.copysign(1, value), 0.0))
            return self.record(CONSTANT, value=float(value))
        if value.tape is not self:
            raise Unrecordable("it uses a value that it kept from an earlier call. Make that an entry of the state")
        return value.plain if isinstance(value, Boolean) else value

    def program(self, outputs: Sequence[Scalar]) -> Operations:
        """The operations that these outputs need, in the order in which they were done."""
        results = [self.symbol(output) for output in outputs]
        needed, waiting = dict[int, Symbol](), list(results)
        while waiting:
            if (symbol := waiting.pop()).number not in needed:
                needed[symbol.number] = symbol
                waiting += symbol.operands
        if (count := len(needed) + len(results)) > MAX_OPERATIONS:
            raise FormulaError(f"it has {count:,} operations, and the limit is {MAX_OPERATIONS:,}. Simplify it")
        kept = [needed[number] for number in sorted(needed)]
        if any(symbol.operation == TIME for symbol in kept):
            raise FormulaError(
                "it depends on the time, for which its parameter `t` or `time` is taken. Add an entry to the state "
                "whose rate is 1, and use that. If the parameter is a constant, give it another name and a default"
            )
        place = {symbol.number: row for row, symbol in enumerate(kept)}
        rows = [row_of(one.operation, [place[each.number] for each in one.operands] or [one.value]) for one in kept]
        return (*rows, *(row_of(OUTPUT, [place[symbol.number], index]) for index, symbol in enumerate(results)))


def dependencies(operations: Operations) -> list[set[tuple[int, int]]]:
    """For each output of a program, what it is computed from: (STATE, i) for x[i], and (INPUT, j) for u[j]."""
    leaves: list[set[tuple[int, int]]] = []
    for row in operations:
        own = {(int(row[0]), int(row[1]))} if row[0] in (STATE, INPUT) else set()
        leaves.append(own.union(*(leaves[earlier] for earlier in rows_read(row))))
    return [found for row, found in zip(operations, leaves, strict=True) if row[0] == OUTPUT]


def operate(operation: int, *operands: Scalar) -> Scalar:
    """An operation of one or two operands. It is recorded if one is a symbol, and otherwise done at once."""
    for operand in operands:
        if isinstance(operand, Symbol):
            return operand.tape.record(operation, operands)
    return apply(operation, float(operands[0]), float(operands[-1]))


def is_boolean(a: object) -> bool:
    return isinstance(a, Boolean | bool)


def as_number(a: Scalar) -> Scalar:
    """float(a)"""
    return a.tape.symbol(a) if isinstance(a, Symbol) else float(a)


def _as_boolean(a: Scalar) -> Scalar:
    """Of 1 or 0. NaN stays as it is."""
    return Boolean(a.tape.symbol(a)) if isinstance(a, Symbol) else a if math.isnan(a) else bool(a)


def is_surely_finite(a: Scalar) -> bool:
    """The state and the control always are."""
    return a.operation in (STATE, INPUT, CONSTANT) if isinstance(a, Symbol) else math.isfinite(a)


def choose(test: Scalar, yes: Scalar, no: Scalar) -> Scalar:
    """`yes if test else no`. The branch that is not taken needs no value."""
    test = test if is_boolean(test) else truth(test)
    if not isinstance(test, Symbol):
        return yes if test else no
    chosen = test.tape.record(CHOOSE, (test, yes, no))
    return Boolean(chosen) if is_boolean(yes) and is_boolean(no) else chosen


def less(a: Scalar, b: Scalar) -> Scalar:
    """a < b, or NaN if either is. An infinite constant, such as the open side of a limit, may need no operation."""
    low, high = (None if isinstance(one, Symbol) else one for one in (a, b))
    if low == math.inf or high == -math.inf:
        return False
    if (low == -math.inf and is_surely_finite(b)) or (high == math.inf and is_surely_finite(a)):
        return True
    return _as_boolean(operate(LESS, a, b))


def _needs_less(a: Scalar, b: Scalar) -> bool:
    """Whether NaN must pass through a comparison, or cannot reach it. Then `a < b` and `a >= b` are one test."""
    symbols = [one for one in (a, b) if isinstance(one, Symbol)]
    if any(symbol.may_raise for symbol in symbols):
        return True
    return all(is_surely_finite(one) if isinstance(one, Symbol) else not math.isnan(one) for one in (a, b))


def below(a: Scalar, b: Scalar) -> Scalar:
    """a < b, as Python has it."""
    return less(a, b) if _needs_less(a, b) else _as_boolean(operate(BELOW, a, b))


def at_most(a: Scalar, b: Scalar) -> Scalar:
    """a <= b, as Python has it."""
    return negation(less(b, a)) if _needs_less(a, b) else _as_boolean(operate(AT_MOST, a, b))


def equal(a: Scalar, b: Scalar) -> Scalar:
    return both(at_most(a, b), at_most(b, a))


def unequal(a: Scalar, b: Scalar) -> Scalar:
    return negation(equal(a, b))


def truth(a: Scalar) -> Scalar:
    """bool(a)"""
    if not isinstance(a, Symbol):
        return bool(a)
    return _as_boolean(a) if a.is_truth else negation(at_most(abs(a), 0.0))


def negation(a: Scalar) -> Scalar:
    return choose(a, False, True)


def both(a: Scalar, b: Scalar) -> Scalar:
    return choose(a, truth(b), False)


def either(a: Scalar, b: Scalar) -> Scalar:
    return choose(a, True, truth(b))


def _plus(a: Scalar, b: Scalar) -> Scalar:
    """a + b. A symbol does not know whether a comparison was of NumPy's numbers or of Python's."""
    if is_boolean(a) and is_boolean(b):
        raise Unrecordable(
            "it adds two truth values, and True + True is True in NumPy but 2 in Python. Write a | b for either, or "
            "1.0 * a + b to count them"
        )
    return operate(ADD, a, b)


def _times(a: Scalar, b: Scalar) -> Scalar:
    return both(a, b) if is_boolean(a) and is_boolean(b) else operate(MULTIPLY, a, b)


def _on_truths(function: Callable[..., Scalar]) -> Callable[..., Scalar]:
    """A bitwise operator, as it acts on truth values."""

    def checked(*operands: Scalar) -> Scalar:
        if not all(one.is_truth if isinstance(one, Symbol) else one in (0, 1) for one in operands):
            raise Unrecordable("no operation stands for & | ^ or ~ on whole numbers. Use them on comparisons only")
        result = function(*operands)
        return result if all(map(is_boolean, operands)) else as_number(result)

    return checked


def power(base: Scalar, exponent: Scalar) -> Scalar:
    """base ** exponent. A small whole power is multiplied out, which is faster."""
    if isinstance(exponent, Symbol) or exponent not in range(1, _MOST_FACTORS + 1):
        return operate(POWER, base, exponent)
    product = as_number(base)
    for _ in range(int(exponent) - 1):
        product = operate(MULTIPLY, product, base)
    return product


Binary = Callable[[Scalar, Scalar], Scalar]

# Python's operators, by their names in the module `operator`.
ARITHMETIC: dict[str, Binary] = {
    "add": _plus,
    "sub": lambda a, b: operate(SUBTRACT, a, b),
    "mul": _times,
    "truediv": lambda a, b: operate(DIVIDE, a, b),
    "floordiv": lambda a, b: operate(FLOOR_DIVIDE, a, b),
    "mod": lambda a, b: operate(MODULO, a, b),
    "pow": power,
}
COMPARISONS: dict[str, Binary] = {
    "lt": below,
    "gt": lambda a, b: below(b, a),
    "le": at_most,
    "ge": lambda a, b: at_most(b, a),
    "eq": equal,
    "ne": unequal,
}
BITWISE = {
    "and": _on_truths(both),
    "or": _on_truths(either),
    "xor": _on_truths(unequal),
    "invert": _on_truths(negation),
}


def _method(function: Binary, *, reflected: bool = False) -> Callable[[Symbol, object], object]:
    """An operator of `Symbol`. It leaves an array on its other side to NumPy."""

    def method(self: Symbol, other: object) -> object:
        if not isinstance(other, Symbol):
            if not isinstance(other, numbers.Real):
                return NotImplemented
            other = other if isinstance(other, bool) else float(other)
        return function(other, self) if reflected else function(self, other)

    return method


for _name, _function in (ARITHMETIC | {name: BITWISE[name] for name in ("and", "or", "xor")}).items():
    setattr(Symbol, f"__{_name}__", _method(_function))
    setattr(Symbol, f"__r{_name}__", _method(_function, reflected=True))
for _name, _function in COMPARISONS.items():
    setattr(Symbol, f"__{_name}__", _method(_function))
numbers.Real.register(Symbol)
