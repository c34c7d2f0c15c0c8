"""How a user's function is called: the order and the shapes of its arguments, and what it gives back."""

import enum
import inspect
import itertools
import numbers
import traceback
import types
from collections.abc import Callable, Sequence
from inspect import Parameter
from typing import Any, NamedTuple

import numpy as np

from nashwire.games.pursuit.tracing.stand_ins import is_followed
from nashwire_games.pursuit.formulas.listing import FormulaError
from nashwire_games.pursuit.formulas.parameters import TIMES, meanings, vectors_taken
from nashwire_games.pursuit.formulas.symbols import Scalar, Symbol

_PARAMETERS = "params", "_params", "parameters", "param", "pars", "par"  # python-control's dict
_VARIADIC = Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD
_USUAL_INPUTS = "v", "speed", "omega", "turn", "steer", "steering", "throttle", "thrust"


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

    roles: dict[str, str]  # by the parameter: a vector such as "x", an entry such as "u[0]", "t" or "params"
    defaults: dict[str, Any]  # by each positional parameter, in order
    vectors: Sequence[str]

    def arguments(self, vectors: Sequence[Any], time: Scalar) -> list[Any]:
        given = {"t": time, "params": {}, **dict(zip(self.vectors, vectors, strict=True))}
        given |= {f"u[{index}]": entry for index, entry in enumerate(np.ravel(given["u"]))}
        last = max(index for index, name in enumerate(self.defaults) if name in self.roles)
        slots = list(self.defaults.items())[: last + 1]
        return [given[self.roles[name]] if name in self.roles else default for name, default in slots]

    def described(self, sizes: Sequence[int]) -> str:
        """What the parameters are given, as in `len(x) = 3, speed = u[0], turn = u[1]`."""
        lengths = dict(zip(self.vectors, sizes, strict=True))
        return ", ".join(
            f"len({name}) = {lengths[role]}" if role in lengths else f"{name} = {role.replace('params', '{}')}"
            for name, role in self.roles.items()
            if role != "t"
        )


def signatures(function: Callable[..., Any], vectors: Sequence[str], inputs: int = 0) -> list[Signature]:
    """The ways to call a function of these vectors, which may also take the time and python-control's `params`.

    A model that takes the time may have a parameter for each of its `inputs`, as `solve_ivp` passes its `args`.
    `params=None` keeps its default in the first way, and is an empty dict in the second.
    """
    parameters = _parameters(function)
    positional = [one for one in parameters if one.kind in (one.POSITIONAL_ONLY, one.POSITIONAL_OR_KEYWORD)]
    time = _time_among(positional, len(vectors))
    others = [one for one in positional if one is not time]
    names = [one.name for one in _taking_vectors(others, vectors)]
    if any(one.kind is one.VAR_POSITIONAL for one in parameters):
        names += [f"*{vector}" for vector in vectors[len(names) :]]
    roles = {time.name: "t"} if time else {}
    if inputs > 1 and "u" not in names and (entries := _entries_of_control(others, inputs, has_time=bool(time))):
        roles |= {names[0]: "x"} | {name: f"u[{index}]" for index, name in enumerate(entries)}
    else:
        roles |= zip(names, vectors_taken(names, vectors), strict=True)
        _check_no_constant_is_given(others, roles, vectors)
    extra = next((one for one in others if one.name not in roles), None)
    ways = [roles]
    if extra and _takes_a_dict(extra, has_time=bool(time)):
        ways = [*(ways if extra.default is None else []), roles | {extra.name: "params"}]
    for parameter in parameters:
        if parameter.name not in ways[0] and parameter.default is parameter.empty and parameter.kind not in _VARIADIC:
            raise FormulaError(
                f"it is called with ({', '.join(vectors)}), so its argument {parameter.name} has no value. Give "
                "that a default"
            )
    slots = {one.name: one.default for one in positional} | {name: None for name in names if name.startswith("*")}
    return [Signature(way, slots, vectors) for way in ways]


def _time_among(positional: Sequence[Parameter], vectors: int) -> Parameter | None:
    """The parameter that takes the time. A further one such as `time=0.5` is a constant, but `t=0.5` may be either."""
    for index, one in enumerate(positional if len(positional) > vectors else ()):
        is_further = index >= vectors and one.default is not one.empty
        is_constant = is_further and one.name != "t" and not (isinstance(one.default, int | float) and not one.default)
        if one.name in TIMES and not is_constant:
            return one
    required = [one for one in positional if one.default is one.empty]
    return next((one for one in required if one.name == "_"), None) if len(required) > vectors else None


def _taking_vectors(parameters: Sequence[Parameter], vectors: Sequence[str]) -> Sequence[Parameter]:
    """Those with the vectors' own names, or else the first. A further one such as `w=2.0` may be a constant."""
    named, first = [one for one in parameters if one.name in vectors], parameters[: len(vectors)]
    has_further = any(one.default is not one.empty for one in named) and all(one.default is one.empty for one in first)
    return named if len(named) == len(vectors) and not has_further else first


def _check_no_constant_is_given(parameters: Sequence[Parameter], roles: dict[str, str], vectors: Sequence[str]) -> None:
    """Raise `FormulaError` if a parameter such as `gain=2.0` has the place of a vector that the function leaves out."""
    for one in parameters:
        if not (_has_nonzero_default(one) and (role := roles.get(one.name))):
            continue
        if meanings(one.name, vectors) != {role} or _is_compound(one):
            raise FormulaError(
                f"it is called with ({', '.join(vectors)}), so {one.name} would be given {role} in place of its "
                f"default. Add a parameter {role} before it, or call it {role}"
            )
        if one.name.strip("_").lower() == "w":
            raise FormulaError(
                f"{one.name} has a default, so it may be a weight, but it would be given the evader's control. If it "
                "is that control, remove the default. Otherwise rename it, and add a parameter w before it"
            )


def _has_nonzero_default(parameter: Parameter) -> bool:
    default = parameter.default
    return isinstance(default, numbers.Real | np.ndarray | list | tuple) and bool(np.any(np.array(default, object)))


def _is_compound(parameter: Parameter) -> bool:
    """Whether its name has several words, so that like `u_max` it may only be about a vector."""
    return len([word for word in parameter.name.split("_") if word.isalpha()]) > 1


def _may_be_constant(parameter: Parameter) -> bool:
    """Whether it reads like `drag=0.1`, and not like an input with a default, such as `speed=1.0` or `turn=0.0`."""
    is_input = (_names_control(parameter) and not _is_compound(parameter)) or parameter.name in _USUAL_INPUTS
    return _has_nonzero_default(parameter) and not is_input


def _entries_of_control(parameters: Sequence[Parameter], inputs: int, *, has_time: bool) -> list[str]:
    """Of a model's parameters but the time, those that take an entry of the control each. Empty if one takes it all."""
    after_state = list(itertools.takewhile(lambda one: one.name not in _PARAMETERS, parameters[1:]))
    if not after_state or _names_control(parameters[0]):
        return []
    required = [one for one in after_state if one.default is one.empty]
    scalars = [one for one in after_state if one.default is one.empty or isinstance(one.default, int | float)]
    fits = has_time and (len(required) == inputs or (not required and len(scalars) == len(after_state) == inputs))
    if _names_control(after_state[0]) and sum(map(_names_control, after_state)) < inputs:  # unlike (u1, u2)
        is_unclear = fits and not required
    elif fits and not any(map(_may_be_constant, after_state[:inputs])):
        return [one.name for one in after_state[:inputs]]
    else:
        is_number = isinstance(after_state[0].default, int | float)
        is_unclear = is_number or (has_time and len(required) < inputs <= len(scalars))
    if is_unclear:
        raise FormulaError(
            f"it is not clear which of ({', '.join(one.name for one in after_state)}) take the control's {inputs} "
            "entries. Take the whole control in one parameter called u"
        )
    return []


def _names_control(parameter: Parameter) -> bool:
    return meanings(parameter.name, "xu") == {"u"}


def _takes_a_dict(parameter: Parameter, *, has_time: bool) -> bool:
    """Whether the parameter after the control is python-control's `params`, with no dict of its own."""
    is_named = parameter.name in _PARAMETERS or (has_time and parameter.name in ("p", "_"))
    return is_named and (parameter.default is parameter.empty or parameter.default is None)


def _parameters(function: Callable[..., Any]) -> list[Parameter]:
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
        parts = list(map(numbers_in, result))
        if len(parts) > 1 and (longest := max(map(len, parts))) > 1:
            raise FormulaError(
                f"it returns a list that holds an array of {longest} numbers. Return one number for each entry, or "
                "join the parts with np.hstack"
            )
        return [number for part in parts for number in part]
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
