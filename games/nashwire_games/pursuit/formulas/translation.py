"""A user's f(x, u) as data: its source is read, never run, and becomes a list of operations.

So one compiled tick serves every vehicle, and a stored run or an agent's process needs no file of the user's.
"""

import ast
import math
from collections.abc import Sequence
from typing import TypeAlias

from nashwire_games.pursuit.formulas.program import (
    ABS,
    ADD,
    ATAN2,
    CHOOSE,
    CONSTANT,
    COS,
    DIVIDE,
    EXP,
    INPUT,
    LESS,
    LOG,
    MAX_OPERATIONS,
    MULTIPLY,
    OUTPUT,
    SIN,
    SQRT,
    STATE,
    SUBTRACT,
    TAN,
    TANH,
)

MAX_TERMS = 20_000  # names, numbers and lists that are read. A constant's own count again each time that it is used

_ARITHMETIC = {ast.Add: ADD, ast.Sub: SUBTRACT, ast.Mult: MULTIPLY, ast.Div: DIVIDE}
_FUNCTIONS = {"sin": SIN, "cos": COS, "tan": TAN, "tanh": TANH, "sqrt": SQRT, "exp": EXP, "log": LOG, "abs": ABS}
_ALIASES = {"arctan": "atan", "arctan2": "atan2", "minimum": "min", "maximum": "max", "fabs": "abs", "asarray": "array"}
_ALLOWED = (
    "Use assignments, one return, + - * / **, `a if b < c else d`, and "
    f"{', '.join(_FUNCTIONS)}, atan, atan2, hypot, min, max, clip and pi"
)
# a ** b. A negative a has only whole powers, and log(a) is NaN for the others.
_POWER = ast.parse(
    "exp(log(abs(a)) * b) * (1 if a > 0 else cos(math.pi * b) if abs(sin(math.pi * b)) < 1e-9 else log(a)) "
    "if abs(a) > 0 else 0 if b > 0 else log(a) if b < 0 else 1",
    mode="eval",
).body

Value: TypeAlias = "int | list[Value]"  # a row, or a sequence


def translate(source: str, function: str, inputs: int) -> tuple[list[list[float]], list[str]]:
    """The program of a function in this source, and for each entry of its state the name that it is given, or "".

    Raises `ValueError`, with the line, for what a program cannot hold.
    """
    try:
        return _Translator(ast.parse(source)).program(function, inputs)
    except SyntaxError as error:
        raise ValueError(f"line {error.lineno or 1}: {error.msg}") from None
    except (RecursionError, MemoryError):
        raise ValueError("it is nested too deeply, or a constant is defined by itself") from None


def dependencies(program: Sequence[Sequence[float]]) -> list[set[tuple[int, int]]]:
    """For each rate of a program, what it is computed from: (STATE, i) for x[i], and (INPUT, j) for u[j]."""
    rows, rates = list[set[tuple[int, int]]](), []
    for operation, *operands in program:
        if operation in (STATE, INPUT):
            rows.append({(int(operation), int(operands[0]))})
            continue
        count = {CONSTANT: 0, OUTPUT: 1, CHOOSE: 3}.get(int(operation), 2)
        rows.append({leaf for row in operands[:count] for leaf in rows[int(row)]})
        if operation == OUTPUT:
            rates.append(rows[-1])
    return rates


class _Translator:
    def __init__(self, module: ast.Module) -> None:
        self._module, self._line, self._terms = module, 0, 0
        assignments = (node for node in module.body if isinstance(node, ast.Assign))
        self._globals = {
            n.id: node for node in assignments for n in ast.walk(node.targets[0]) if isinstance(n, ast.Name)
        }
        self._rows: list[list[float]] = []
        self._names: dict[str, Value] = {}

    def program(self, name: str, inputs: int) -> tuple[list[list[float]], list[str]]:
        found = [node for node in self._module.body if isinstance(node, ast.FunctionDef) and node.name == name]
        if not found or len(found[-1].args.args) != 2:
            raise ValueError(f"it has no function {name}(x, u)")
        x, u = (argument.arg for argument in found[-1].args.args)
        returned = [node.value for node in found[-1].body if isinstance(node, ast.Return)] or [None]
        listed = returned[0].args[0] if isinstance(returned[0], ast.Call) and returned[0].args else returned[0]
        if not isinstance(listed, ast.List | ast.Tuple):
            raise ValueError(f"{name} should end by returning a list, with the rate of each entry of the state")
        states = len(listed.elts)
        self._names = {
            x: [self._row(STATE, i) for i in range(states)],
            u: [self._row(INPUT, i) for i in range(inputs)],
        }
        for node in found[-1].body:
            self._line = node.lineno
            if isinstance(node, ast.Return) and node.value:
                rates = self._value(node.value)
                for index, rate in enumerate(rates if isinstance(rates, list) else ()):
                    self._row(OUTPUT, self._number(rate), index)
                break
            if isinstance(node, ast.Assign):
                value = self._value(node.value)
                for target in node.targets:
                    self._assign(target, value, self._names)
            elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
                raise self._unsupported(node)
        named = {row: name for name, row in self._names.items() if isinstance(row, int) and not name.startswith("_")}
        return self._rows, [named.get(row, "") for row in range(states)]

    def _assign(self, target: ast.expr, value: Value, names: dict[str, Value]) -> None:
        if isinstance(target, ast.Name):
            names[target.id] = value
        elif not isinstance(target, ast.Tuple | ast.List) or not isinstance(value, list):
            raise self._unsupported(target)
        elif len(target.elts) != len(value):
            raise self._error(f"{len(value)} values are unpacked into {len(target.elts)} names")
        else:
            for part, entry in zip(target.elts, value, strict=True):
                self._assign(part, entry, names)

    def _global(self, name: str) -> Value:
        """A constant that the file assigns outside the function."""
        if node := self._globals.get(name):
            names: dict[str, Value] = {}
            self._assign(node.targets[0], self._value_with({}, node.value), names)
            return names[name]
        if name != "pi":
            raise self._error(f"{name} is not defined. Assign it a number in the same file")
        return self._row(CONSTANT, math.pi)

    def _value_with(self, names: dict[str, Value], node: ast.expr) -> Value:
        """The value of an expression that sees these names in place of the function's."""
        own, self._names = self._names, names
        value, self._names = self._value(node), own
        return value

    def _value(self, node: ast.expr) -> Value:
        self._terms += 1
        if self._terms > MAX_TERMS:
            raise self._error(f"it has more than {MAX_TERMS:,} terms")
        match node:
            case ast.Constant(int(number) | float(number)) if abs(number) < 1e300:
                return self._row(CONSTANT, number)
            case ast.Name(name):
                return self._names[name] if name in self._names else self._global(name)
            case ast.Attribute(attr="pi"):
                return self._row(CONSTANT, math.pi)
            case ast.List(parts) | ast.Tuple(parts):
                return [self._value(part) for part in parts]
            case ast.Subscript(whole, ast.Constant(int(index))) if isinstance(parts_ := self._value(whole), list):
                if index >= len(parts_):
                    raise self._error(f"{ast.unparse(whole)} has {len(parts_)} entries, and so none at {index}")
                return parts_[index]
            case ast.UnaryOp(ast.UAdd(), operand):
                return self._scalar(operand)
            case ast.UnaryOp(ast.USub(), operand):
                return self._row(SUBTRACT, self._row(CONSTANT, 0), self._scalar(operand))
            case ast.BinOp(base, ast.Pow(), ast.Constant(int(power))) if 1 <= power <= 16:
                product = factor = self._scalar(base)
                for _ in range(power - 1):
                    product = self._row(MULTIPLY, product, factor)
                return product
            case ast.BinOp(base, ast.Pow(), exponent):
                return self._value_with({"a": self._scalar(base), "b": self._scalar(exponent)}, _POWER)
            case ast.BinOp(left, operator, right) if type(operator) in _ARITHMETIC:
                return self._row(_ARITHMETIC[type(operator)], self._scalar(left), self._scalar(right))
            case ast.IfExp(ast.Compare(left, [ast.Lt() | ast.Gt() | ast.LtE() | ast.GtE() as order], [right]), yes, no):
                a, b, c, d = map(self._scalar, (left, right, yes, no))
                test = self._row(LESS, *((a, b) if isinstance(order, ast.Lt | ast.GtE) else (b, a)))
                return self._row(CHOOSE, test, *((c, d) if isinstance(order, ast.Lt | ast.Gt) else (d, c)))
            case ast.Call(ast.Name(name) | ast.Attribute(attr=name), arguments, []):
                if (result := self._call(_ALIASES.get(name, name), list(map(self._value, arguments)))) is not None:
                    return result
        raise self._unsupported(node)

    def _call(self, name: str, arguments: list[Value]) -> "Value | None":
        match name, arguments:
            case "array", [list(whole)]:
                return whole
            case _, [int(a)] if name in _FUNCTIONS:
                return self._row(_FUNCTIONS[name], a)
            case "atan", [int(a)]:
                return self._row(ATAN2, a, self._row(CONSTANT, 1))
            case "atan2", [int(a), int(b)]:
                return self._row(ATAN2, a, b)
            case "hypot", [int(a), int(b)]:
                return self._row(SQRT, self._row(ADD, self._row(MULTIPLY, a, a), self._row(MULTIPLY, b, b)))
            case "min" | "max", [int(a), int(b)]:
                return self._row(CHOOSE, self._row(LESS, a, b), *((a, b) if name == "min" else (b, a)))
            case "clip", [int(a), int(low), int(high)]:
                return self._call("min", [self._number(self._call("max", [a, low])), high])
        return None

    def _scalar(self, node: ast.expr) -> int:
        return self._number(self._value(node))

    def _number(self, value: "Value | None") -> int:
        if not isinstance(value, int):
            raise self._error("arithmetic is on single numbers, not on lists or arrays. Write out each entry")
        return value

    def _row(self, operation: int, a: float, b: float = 0, c: float = 0) -> int:
        if len(self._rows) == MAX_OPERATIONS:
            raise self._error(f"it has more than {MAX_OPERATIONS:,} operations")
        self._rows.append(
            [float(operation), float(a), float(a if operation >= SIN and operation != ATAN2 else b), float(c)]
        )
        return len(self._rows) - 1

    def _unsupported(self, node: ast.AST) -> ValueError:
        return self._error(f"`{ast.unparse(node).splitlines()[0][:60]}` cannot be compiled. {_ALLOWED}")

    def _error(self, message: str) -> ValueError:
        return ValueError(f"line {self._line}: {message}")
