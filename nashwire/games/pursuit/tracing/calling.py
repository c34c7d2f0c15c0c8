"""How a user's function is called: the order and the shapes of its arguments, and what it gives back."""

import enum
import inspect
import numbers
import traceback
import types
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from nashwire.games.pursuit.tracing.stand_ins import is_followed
from nashwire_games.pursuit.formulas.listing import FormulaError
from nashwire_games.pursuit.formulas.symbols import Scalar, Symbol

_TIMES = "t", "_t", "time", "_time", "_"
_CONTROLS = "u", "U", "control", "controls", "ctrl", "action", "input", "inputs"  # names of a whole control
_PARAMETERS = "params", "_params", "parameters"


class Layout(enum.Enum):
    """The shapes of the arguments, in the order in which they are tried."""

    FLAT = enum.auto()
    SCALAR_CONTROL = enum.auto()  # a control of one entry is a number
    COLUMNS = enum.auto()
    ROWS = enum.auto()  # a batch of one

    def shaped(self, vectors: Sequence[Any]) -> list[Any]:
        """Flat arrays in this layout. Every second one is a control."""
        if self in (Layout.COLUMNS, Layout.ROWS):
            return [vector.reshape((-1, 1) if self is Layout.COLUMNS else (1, -1)) for vector in vectors]
        single = self is Layout.SCALAR_CONTROL
        return [vector[0] if single and i % 2 and len(vector) == 1 else vector for i, vector in enumerate(vectors)]


class Signature(NamedTuple):
    """Which of a function's parameters takes what. The others keep their defaults."""

    positional: list[
        str
    ]  # for each, the name of a vector such as "x", or else "t", "params" or an entry such as "u[0]"
    vectors: Sequence[str]

    @classmethod
    def of(cls, function: Callable[..., Any], vectors: Sequence[str], inputs: int = 0) -> "Signature":
        """For a function that takes these vectors in this order, and perhaps the time and python-control's `params`.

        One that takes the time may have a parameter for each of a model's `inputs`, as `solve_ivp` passes its `args`.
        """
        parameters = _parameters(function)
        named = [one for one in parameters if one.kind in (one.POSITIONAL_ONLY, one.POSITIONAL_OR_KEYWORD)]
        waiting, roles = list(vectors), list[str]()
        for index, parameter in enumerate(named):
            spare = len(named) - index > len(waiting)
            if spare and parameter.name in _TIMES and "t" not in roles:
                roles.append("t")
            elif waiting:
                roles.append(waiting.pop(0))
            elif parameter.name in _PARAMETERS and parameter.default is parameter.empty:
                roles.append("params")
            else:
                break
        if waiting and not any(one.kind is one.VAR_POSITIONAL for one in parameters):
            found = ", ".join(one.name for one in named)
            raise FormulaError(f"it takes ({found}), but should take ({', '.join(vectors)})")
        if "t" in roles and "u" in roles and inputs > 1:
            controls = named[(first := roles.index("u")) :]
            required = [one.name for one in controls if one.default is one.empty]
            if len(required) == inputs and not {*required} & {*_TIMES, *_PARAMETERS, *_CONTROLS}:
                roles[first:] = [f"u[{index}]" for index in range(inputs)]
        for parameter in parameters[len(roles) :]:
            if parameter.default is parameter.empty and parameter.kind not in _VARIADIC:
                raise FormulaError(
                    f"it is called with ({', '.join(vectors)}), so its argument {parameter.name} has no value. Give "
                    "that a default"
                )
        return cls(roles + waiting, vectors)

    def arguments(self, vectors: Sequence[Any], time: Scalar) -> list[Any]:
        given = {"t": time, "params": {}, **dict(zip(self.vectors, vectors, strict=True))}
        given |= {f"u[{index}]": entry for index, entry in enumerate(np.ravel(given["u"]))}
        return [given[role] for role in self.positional]


_VARIADIC = inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD


def _parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    """Its own, or if it is a decorator's wrapper that passes everything on, those of what it wraps."""
    try:
        own = list(inspect.signature(function, follow_wrapped=False).parameters.values())
    except ValueError:
        own = []
    if all(parameter.kind in _VARIADIC for parameter in own) and hasattr(function, "__wrapped__"):
        return _parameters(function.__wrapped__)
    return own


def numbers_in(result: object) -> list[Scalar]:
    """A function's result as a flat list. It may be a number, a list, a row or a column."""
    if isinstance(result, np.ndarray):
        if sum(length > 1 for length in result.shape) > 1:
            raise FormulaError(f"it returns an array of the shape {result.shape}, but should return a row or a column")
        result = np.asarray(result).ravel().tolist()
    if isinstance(result, list | tuple):
        return [number for part in result for number in numbers_in(part)]
    if isinstance(result, Symbol):
        return [result]
    if isinstance(result, numbers.Real | np.bool_):
        return [float(result)]
    found = "nothing" if result is None else f"a {type(result).__module__}.{type(result).__qualname__}"
    raise FormulaError(f"it returns {found.replace('builtins.', '')}, but should return real numbers or a NumPy array")


def users_frames(error: BaseException) -> list[types.TracebackType]:
    """The calls that an error came through, outermost first, without those in libraries and in nashwire."""
    found, entry = [], error.__traceback__
    while entry:
        module = entry.tb_frame.f_globals.get("__name__") or ""
        if is_followed(module) and (module.startswith("nashwire_plugin_") or not module.startswith("nashwire")):
            found.append(entry)
        entry = entry.tb_next
    return found


def located(error: BaseException, message: str) -> str:
    """A message that begins with the user's line at which an error arose, if there is one."""
    if not (frames := users_frames(error)):
        return message
    place = traceback.extract_tb(frames[-1], limit=1)[0]
    file, code = place.filename.rpartition("/")[2], f", `{place.line[:80]}`" if place.line else ""
    return f"{file}, line {place.lineno}{code}: {message}"
