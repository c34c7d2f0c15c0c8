"""Reads a function from text that must not be run, such as a request's. Only plain arithmetic can be read.

Statements take effect in order, as in Python. One outside the function that cannot be read is passed over, and every
name that it might change is refused if the function uses it.
"""

import ast
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from nashwire_games.pursuit.formulas.functions import BUILT_IN, MATH, NUMPY, Function
from nashwire_games.pursuit.formulas.listing import FormulaError
from nashwire_games.pursuit.formulas.parameters import vectors_taken
from nashwire_games.pursuit.formulas.symbols import ARITHMETIC, COMPARISONS, Scalar, Symbol, Unrecordable, choose

_REMEDY = (
    "Text may use assignments, one return, + - * / **, `a if b < c else d`, and functions of single numbers from math "
    "or NumPy. For more, name the function in a scenario file, and send the operations that its run stores"
)
_OPERATORS = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.Pow: "pow"}
_OPERATORS |= {ast.FloorDiv: "floordiv", ast.Mod: "mod"}
_ORDERS = {ast.Lt: "lt", ast.Gt: "gt", ast.LtE: "le", ast.GtE: "ge", ast.Eq: "eq", ast.NotEq: "ne"}
_MOST_PASSED_OVER = 200
_REFLECTION = {"exec", "eval", "globals", "locals", "vars", "setattr", "delattr", "__builtins__", "__import__"}


class _Unknown(NamedTuple):
    """What a name holds if only running the text could tell."""

    reason: str


class _Module(NamedTuple):
    names: Mapping[str, "Value"]


class _MakeArray:
    """np.array. The list stands for the array, since arithmetic on either is refused."""


Value: TypeAlias = "Scalar | Function | list[Value] | _Module | _MakeArray | _Unknown | ast.FunctionDef"

_NUMBERS = {"pi": math.pi, "e": math.e, "inf": math.inf}
_MODULES = {
    "math": _Module({**MATH, **_NUMBERS, "tau": math.tau}),
    "numpy": _Module({**NUMPY, **_NUMBERS, "array": _MakeArray(), "asarray": _MakeArray()}),
}
# What a name means if the text does not bind it.
_WITHOUT_IMPORT: dict[str, Value] = {**_MODULES["numpy"].names, **MATH, **BUILT_IN, **_MODULES, "np": _MODULES["numpy"]}
del _WITHOUT_IMPORT["e"]  # a misspelt argument would be taken for it


class TextFunction:
    """One function of a text. Every method raises `FormulaError`, with the line, for what cannot be read."""

    def __init__(self, source: str, name: str) -> None:
        self._name, self._line, self._passed_over = name, 1, 0
        self._names: dict[str, Value] = {}
        try:
            module = ast.parse(source)
            self._declared_global = {
                name for node in ast.walk(module) if isinstance(node, ast.Global) for name in node.names
            }
            for statement in module.body:
                self._read_outside(statement)
        except SyntaxError as error:
            raise FormulaError(f"line {error.lineno or 1}: {error.msg}") from None
        except UnicodeError:
            raise FormulaError("it is not valid Unicode") from None
        except (RecursionError, MemoryError):
            raise self._error("it is nested too deeply") from None
        definition = self._names.get(name)
        if isinstance(definition, _Unknown):
            raise FormulaError(f"{name} {definition.reason}. {_REMEDY}")
        if not isinstance(definition, ast.FunctionDef):
            raise FormulaError(f"it has no function called {name}")
        self._definition = definition

    def listed_length(self) -> int:
        """The length of the list that the function returns, which is that of a vehicle's state."""
        for statement in self._definition.body:
            match statement:
                case ast.Return(
                    ast.List(parts) | ast.Tuple(parts) | ast.Call(args=[ast.List(parts) | ast.Tuple(parts)])
                ):
                    return len(parts)
        raise FormulaError(
            f"{self._name} should end by returning a list that is written out, with the rate of each entry of the state"
        )

    def call(self, arguments: Mapping[str, Sequence[Symbol]]) -> tuple[list[Scalar], dict[str, Value]]:
        """The numbers that the function returns, and its variables as they then are."""
        signature, self._line = self._definition.args, self._definition.lineno
        parameters = [parameter.arg for parameter in signature.posonlyargs + signature.args]
        if len(parameters) != len(arguments) or signature.kwonlyargs or signature.vararg or signature.kwarg:
            raise self._error(f"in text, {self._name} must have just the arguments ({', '.join(arguments)})")
        taken = vectors_taken(parameters, list(arguments))
        own: dict[str, Value] = {name: list(arguments[part]) for name, part in zip(parameters, taken, strict=True)}
        for statement in self._definition.body:
            for name in _bound_by(statement):
                own.setdefault(name, _Unknown("is used before the function assigns it"))
        self._names |= own
        try:
            for statement in self._definition.body:
                self._line = statement.lineno
                if isinstance(statement, ast.Return) and statement.value:
                    result = self._value(statement.value)
                    numbers = list(map(self._number, result if isinstance(result, list) else [result]))
                    return numbers, {name: self._names[name] for name in own}
                self._execute(statement)
        except RecursionError:
            raise self._error("it is nested too deeply") from None
        raise self._error(f"{self._name} returns nothing")

    def _read_outside(self, statement: ast.stmt) -> None:
        self._line = statement.lineno
        match statement:
            case ast.FunctionDef(name, decorator_list=[]) if not _calls_as_it_is_defined(statement):
                self._names[name] = statement
            case ast.If(test, orelse=[]) if ast.unparse(test) == "__name__ == '__main__'":
                pass
            case _:
                try:
                    self._execute(statement)
                except FormulaError:
                    self._pass_over(statement)

    def _pass_over(self, statement: ast.stmt) -> None:
        """Forget every name that a statement might change, itself or through what it calls."""
        mentioned = {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}
        changed = {*_bound_by(statement), *self._declared_global}
        self._passed_over += 1
        if mentioned & _REFLECTION or "*" in changed or self._passed_over > _MOST_PASSED_OVER:
            raise self._unreadable(statement)
        if any(isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store) for node in ast.walk(statement)):
            changed |= {name for name in mentioned if isinstance(self._names.get(name), _Module)}
        if any(isinstance(self._names.get(name), list | ast.FunctionDef | _Unknown) for name in mentioned):
            changed |= {name for name, value in self._names.items() if isinstance(value, list)}
        cause = f"the decorator of line {self._line - 1}" if getattr(statement, "decorator_list", None) else None
        cause = cause or f"`{_shown(statement)}` in line {self._line}"
        self._names |= dict.fromkeys(changed, _Unknown(f"may be set by {cause}, which cannot be read"))

    def _execute(self, statement: ast.stmt) -> None:
        match statement:
            case ast.Expr(ast.Constant()) | ast.Pass() | ast.AnnAssign(ast.Name(), value=None):
                pass
            case ast.Import(aliases) if all(alias.name in _MODULES for alias in aliases):
                self._names |= {alias.asname or alias.name: _MODULES[alias.name] for alias in aliases}
            case ast.ImportFrom(str(module), aliases, 0) if module in _MODULES:
                known = _MODULES[module].names
                for alias in aliases:
                    missing = _Unknown(f"is {module}.{alias.name}, which text cannot use")
                    named = {alias.asname or alias.name: known.get(alias.name, missing)}
                    self._names |= known if alias.name == "*" else named
                    if (module, alias.name) == ("numpy", "*"):
                        self._names |= dict.fromkeys(("min", "max"), _Unknown("is NumPy's, which takes an axis"))
            case ast.Assign(targets, expression):
                value = self._value(expression)
                for target in targets:
                    self._assign(target, value)
            case ast.AnnAssign(target, value=ast.expr() as expression):
                self._assign(target, self._value(expression))
            case ast.AugAssign(ast.Name() as target, operator, expression):
                self._assign(target, self._value(ast.BinOp(target, operator, expression)))
            case _:
                raise self._unreadable(statement)

    def _assign(self, target: ast.expr, value: Value) -> None:
        if isinstance(target, ast.Name):
            self._names[target.id] = value
        elif not isinstance(target, ast.Tuple | ast.List) or not isinstance(value, list):
            raise self._unreadable(target)
        elif starred := [part for part in target.elts if isinstance(part, ast.Starred)]:
            raise self._unreadable(starred[0])
        elif len(target.elts) != len(value):
            raise self._error(f"{len(value)} values are unpacked into {len(target.elts)} names")
        else:
            for part, entry in zip(target.elts, value, strict=True):
                self._assign(part, entry)

    def _value(self, node: ast.expr) -> Value:
        match node:
            case ast.Constant(int(number) | float(number)) if abs(number) < 1e300:
                return float(number)
            case ast.Name(name):
                undefined = _Unknown("is not defined. Assign it a number in the same text")
                value = self._names.get(name, _WITHOUT_IMPORT.get(name, undefined))
                if isinstance(value, _Unknown):
                    raise self._error(f"{name} {value.reason}")
                return value
            case ast.Attribute(owner, name) if isinstance(module := self._value(owner), _Module):
                if name in module.names:
                    return module.names[name]
            case ast.List(parts) | ast.Tuple(parts):
                return [self._value(part) for part in parts]
            case ast.Subscript(whole, ast.Constant(int(index))):
                return self._entry(whole, index)
            case ast.Subscript(whole, ast.UnaryOp(ast.USub(), ast.Constant(int(index)))):
                return self._entry(whole, -index)
            case ast.UnaryOp(ast.UAdd(), operand):
                return self._scalar(operand)
            case ast.UnaryOp(ast.USub(), operand):
                return -self._scalar(operand)
            case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
                return self._result(
                    node, ARITHMETIC[_OPERATORS[type(operator)]], [self._value(left), self._value(right)]
                )
            case ast.IfExp(ast.Compare(left, [order], [right]), yes, no) if type(order) in _ORDERS:
                test = COMPARISONS[_ORDERS[type(order)]](self._scalar(left), self._scalar(right))
                return choose(test, self._scalar(yes), self._scalar(no))
            case ast.Call(called, arguments, []):
                return self._result(node, self._value(called), list(map(self._value, arguments)))
        raise self._unreadable(node)

    def _entry(self, whole: ast.expr, index: int) -> Value:
        entries = self._value(whole)
        if not isinstance(entries, list):
            raise self._error(f"{_shown(whole)} is not a list, and so has no entry at {index}")
        if not -len(entries) <= index < len(entries):
            raise self._error(f"{_shown(whole)} has {len(entries)} entries, and so none at {index}")
        return entries[index]

    def _result(self, call: ast.expr, function: Value, arguments: list[Value]) -> Value:
        if isinstance(function, _MakeArray) and len(arguments) == 1:
            return arguments[0]
        if not callable(function):
            raise self._unreadable(call)
        try:
            return function(*map(self._number, arguments))
        except TypeError:
            raise self._error(f"`{_shown(call)}` has the wrong number of arguments") from None
        except Unrecordable as error:
            raise self._error(str(error)) from None

    def _scalar(self, node: ast.expr) -> Scalar:
        return self._number(self._value(node))

    def _number(self, value: Value) -> Scalar:
        if not isinstance(value, Symbol | float | bool):
            raise self._error("in text, arithmetic is on single numbers, not on lists or arrays. Write out each entry")
        return value

    def _unreadable(self, node: ast.AST) -> FormulaError:
        return self._error(f"`{_shown(node)}` cannot be read. {_REMEDY}")

    def _error(self, message: str) -> FormulaError:
        return FormulaError(f"line {self._line}: {message}")


def _shown(node: ast.AST) -> str:
    try:
        return ast.unparse(node).splitlines()[0][:60]
    except ValueError:  # an integer with more digits than Python prints
        return "..."


def _calls_as_it_is_defined(definition: ast.FunctionDef) -> bool:
    return any(isinstance(node, ast.Call | ast.NamedExpr) for node in ast.walk(definition.args))


def _bound_by(node: ast.AST) -> Iterator[str]:
    """The names that a statement binds or deletes in its own scope."""
    match node:
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
            yield name
            return
        case ast.Name(name, ast.Store() | ast.Del()):
            yield name
        case ast.alias(name, asname):
            yield asname or name.partition(".")[0]
        case ast.ExceptHandler(name=str(name)) | ast.MatchAs(name=str(name)) | ast.MatchStar(str(name)):
            yield name
    for child in ast.iter_child_nodes(node):
        yield from _bound_by(child)
