"""Numbers whose values are not known yet. Arithmetic on them is recorded on a tape, which becomes a program."""

import math
import numbers
from collections.abc import Callable, Sequence
from typing import NoReturn, TypeAlias

from nashwire_games.pursuit.formulas.listing import FormulaError, Operations, row_of, rows_read
from nashwire_games.pursuit.formulas.program import (
    ABS,
    ADD,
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

TIME = -1  # a leaf that no program may hold
_MOST_STEPS = 20_000  # operations that may be done on a tape, counting repeats and those that no output needs
_MOST_FACTORS = 16  # of a whole power that is multiplied out

Scalar: TypeAlias = "Symbol | float"


class Unrecordable(BaseException):
    """Something was done to a symbol that no operation stands for. A user's `except Exception` does not hide it."""


class Symbol:
    """The value of one operation on a tape. It acts as a NumPy float does, and a comparison gives 1 or 0."""

    __slots__ = "is_truth", "number", "operands", "operation", "tape", "value"
    shape, ndim, size = (), 0, 1

    def __init__(self, tape: "Tape", number: int, operation: int, operands: tuple["Symbol", ...], value: float) -> None:
        self.tape, self.number, self.operation, self.operands = tape, number, operation, operands
        self.value = value  # of a constant, or the index of a state or an input
        self.is_truth: bool = operation == LESS or (operation == CONSTANT and value in (0, 1))  # it is surely 0 or 1
        if operation == CHOOSE:
            self.is_truth = operands[1].is_truth and operands[2].is_truth

    def __bool__(self) -> bool:
        test = truth(self)
        assert isinstance(test, Symbol)
        if test.operation == CHOOSE and all(branch.operation == CONSTANT for branch in test.operands[1:]):
            return bool(test.operands[1 if self.tape.decide(test.operands[0]) else 2].value)
        return self.tape.decide(test)

    def __neg__(self) -> Scalar:
        return operate(MULTIPLY, -1.0, self)

    def __pos__(self) -> Scalar:
        return self

    def __abs__(self) -> Scalar:
        return operate(ABS, self)

    def __invert__(self) -> Scalar:
        return negation(self)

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
        return value

    def program(self, outputs: Sequence[Scalar]) -> Operations:
        """The operations that these outputs need, in the order in which they were done."""
        results = [self.symbol(output) for output in outputs]
        needed = {symbol.number for symbol in results}
        for symbol in reversed(self._symbols.values()):
            if symbol.number in needed:
                needed.update(operand.number for operand in symbol.operands)
        if (count := len(needed) + len(results)) > MAX_OPERATIONS:
            raise FormulaError(f"it has {count:,} operations, and the limit is {MAX_OPERATIONS:,}. Simplify it")
        kept = [symbol for symbol in self._symbols.values() if symbol.number in needed]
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


def choose(test: Scalar, yes: Scalar, no: Scalar) -> Scalar:
    """`yes if test else no`. It is NaN if the test is, whatever the branch that is not taken holds."""
    test = truth(test)
    if isinstance(test, Symbol):
        return test.tape.record(CHOOSE, (test, yes, no))
    return test if math.isnan(test) else yes if test else no


def less(a: Scalar, b: Scalar) -> Scalar:
    """a < b. One of them may be an infinite constant, as the open side of a limit is."""
    if not isinstance(b, Symbol) and math.isinf(b):
        return float(b > 0 and (isinstance(a, Symbol) or a < b))
    if not isinstance(a, Symbol) and math.isinf(a):
        return float(a < 0)
    return operate(LESS, a, b)


def truth(a: Scalar) -> Scalar:
    """bool(a), as 1 or 0."""
    return a if isinstance(a, Symbol) and a.is_truth else less(0.0, abs(a))


def negation(a: Scalar) -> Scalar:
    return choose(a, 0.0, 1.0)


def both(a: Scalar, b: Scalar) -> Scalar:
    return choose(a, truth(b), 0.0)


def either(a: Scalar, b: Scalar) -> Scalar:
    return choose(a, 1.0, truth(b))


def unequal(a: Scalar, b: Scalar) -> Scalar:
    return either(less(a, b), less(b, a))


def power(base: Scalar, exponent: Scalar) -> Scalar:
    """base ** exponent. A small whole power is multiplied out, which is faster."""
    if isinstance(exponent, Symbol) or exponent not in range(1, _MOST_FACTORS + 1):
        return operate(POWER, base, exponent)
    product = base
    for _ in range(int(exponent) - 1):
        product = operate(MULTIPLY, product, base)
    return product


Binary = Callable[[Scalar, Scalar], Scalar]

# Python's operators, by their names in the module `operator`.
ARITHMETIC: dict[str, Binary] = {
    "add": lambda a, b: operate(ADD, a, b),
    "sub": lambda a, b: operate(SUBTRACT, a, b),
    "mul": lambda a, b: operate(MULTIPLY, a, b),
    "truediv": lambda a, b: operate(DIVIDE, a, b),
    "floordiv": lambda a, b: operate(FLOOR_DIVIDE, a, b),
    "mod": lambda a, b: operate(MODULO, a, b),
    "pow": power,
}
COMPARISONS: dict[str, Binary] = {
    "lt": less,
    "gt": lambda a, b: less(b, a),
    "le": lambda a, b: negation(less(b, a)),
    "ge": lambda a, b: negation(less(a, b)),
    "eq": lambda a, b: negation(unequal(a, b)),
    "ne": unequal,
}


def _method(function: Binary, *, reflected: bool = False) -> Callable[[Symbol, object], object]:
    """An operator of `Symbol`. It leaves an array on its other side to NumPy."""

    def method(self: Symbol, other: object) -> object:
        if not isinstance(other, Symbol):
            if not isinstance(other, numbers.Real):
                return NotImplemented
            other = float(other)
        return function(other, self) if reflected else function(self, other)

    return method


for _name, _function in (ARITHMETIC | {"and": both, "or": either}).items():
    setattr(Symbol, f"__{_name}__", _method(_function))
    setattr(Symbol, f"__r{_name}__", _method(_function, reflected=True))
for _name, _function in COMPARISONS.items():
    setattr(Symbol, f"__{_name}__", _method(_function))
numbers.Real.register(Symbol)
