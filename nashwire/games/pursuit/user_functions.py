"""Turns the functions that a scenario names, or is given in Python, into formulas.

This is the one place where a user's model or cost is run. JSON can hold no function, and a table can name no file, so
no request, message or stored run has one run.
"""

import inspect
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from nashwire.games.pursuit.tracing.probes import Region
from nashwire.games.pursuit.tracing.trace import Traced, trace_cost, trace_model
from nashwire.plugins.loader import module_of, names_a_file
from nashwire_games.pursuit.formulas.listing import FormulaError, written
from nashwire_games.pursuit.formulas.reading import CostSizes
from nashwire_games.pursuit.setup.fleet import check_size, position_size, read_blueprints
from nashwire_schemas.errors import InputError
from nashwire_schemas.files import read_text
from nashwire_schemas.formula import MAX_ENTRIES, MAX_TEXT
from nashwire_schemas.messages import Json
from nashwire_schemas.pursuit import PursuitScenario, Scatter
from nashwire_schemas.validation import validated

Find = Callable[[str], Path]

_LIMITS = "max_control", "max_speed", "max_acceleration"
_LARGEST = 1e30  # of the numbers that the schema allows
# What a name means in a function's file, unless the file defines or imports it.
_WITHOUT_IMPORT = {
    **{
        name: getattr(math, name)
        for name in ["pi", "sin", "cos", "tan", "tanh", "atan", "atan2", "sqrt", "exp", "log", "fabs", "hypot"]
    },
    **{name: getattr(np, name) for name in ["clip", "arctan", "arctan2", "minimum", "maximum", "array", "asarray"]},
    "math": math,
    "np": np,
    "numpy": np,
}


class _Function(NamedTuple):
    name: str
    code: Callable[..., Any]
    text: str | None


class _Body(NamedTuple):
    """The unchecked table of some agents."""

    key: str
    table: dict[str, Json]
    defaults: dict[str, Json]  # `evader`, for one of `evaders`

    def get(self, key: str) -> Json:
        own = _get(self.table, key)
        return _get(self.defaults, key) if own is None else own

    def numbers(self, key: str) -> list[float] | None:
        """A list of numbers. Whatever else is there is left for the schema to refuse."""
        value = self.get(key)
        sound = isinstance(value, list | tuple) and all(
            isinstance(entry, int | float) and abs(entry) <= _LARGEST for entry in value
        )
        return list(value) if sound and 0 < len(value) <= MAX_ENTRIES else None

    def inputs(self) -> int:
        """How many a user's model has."""
        if not isinstance(limits := self.get("max_control"), list | tuple) or not 0 < len(limits) <= MAX_ENTRIES:
            raise InputError(f"{self.key}.max_control: give the limit of each input of f(x, u), as a list")
        return len(limits)


def read_functions(table: dict[str, Json], find: Find | None) -> None:
    """In a scenario's unchecked table, replace each function by its operations.

    Args:
        table: A `model` or the `objective` may be a function, or FILE.py:FUNCTION.
        find: Gives the path of FILE. It is None for a table that may name no file.
    """
    pursuers, evaders = _bodies(table)
    region = _region(table, pursuers, evaders)
    _read_models(_table(_get(table, "dynamics")), _table(_get(table, "evader")), [*pursuers, *evaders], region, find)
    if _is_function(objective := _get(table, "objective")):
        function = _load("objective", objective, find)
        try:
            traced = trace_cost(function.code, _cost_sizes(table), region)
        except FormulaError as error:
            raise InputError(f"objective: {function.name} cannot be used: {error}") from None
        _put(table, "objective", _formula(traced, function, named=False))


def _read_models(
    dynamics: dict[str, Json], evader: dict[str, Json], bodies: list[_Body], region: Region, find: Find | None
) -> None:
    """Replace each `model` that is a function by its operations.

    A default in `dynamics` or `evader` is traced for each agent that uses it, since the lengths of their states and
    controls may differ. The first agent's operations become the default, and an agent with others gets its own `model`.
    """
    holders = {"dynamics": dynamics, **{body.key: body.table for body in bodies}, "evader": evader}
    users = {key: [body for body in bodies if _holder_of_model(body) == key] for key in holders}
    known: dict[tuple[int, int, int], tuple[_Function, Json]] = {}
    for key, holder in holders.items():
        if not _is_function(model := _get(holder, "model")):
            continue
        function, formulas = _load(f"{key}.model", model, find), []
        if not users[key]:  # a default that every agent overrides
            del holder[_spelling(holder, "model")]
            continue
        starts = [start for body in users[key] if (start := body.numbers("state"))]
        for body in users[key]:
            start = body.numbers("state") or next(iter(starts), None)
            if (call := (id(function.code), body.inputs(), len(start or ()))) not in known:
                try:
                    traced = trace_model(function.code, body.inputs(), call[2], region._replace(starts=[starts]))
                except FormulaError as error:
                    raise InputError(f"{body.key}: its model {function.name} cannot be used: {error}") from None
                known[call] = function, _formula(traced, function)
            formulas.append(known[call][1])
        _put(holder, "model", formulas[0])
        for body, formula in zip(users[key], formulas, strict=True):
            if formula != formulas[0]:
                _put(body.table, "model", formula)


def _holder_of_model(body: _Body) -> str:
    """The key of the table whose `model` a body has."""
    return body.key if _get(body.table, "model") is not None else "dynamics" if body.get("model") is None else "evader"


def _bodies(table: dict[str, Json]) -> tuple[list[_Body], list[_Body]]:
    """The pursuers' tables and the evaders'."""

    def side(key: str, defaults: dict[str, Json]) -> list[_Body]:
        entries = value if isinstance(value := _get(table, key), list | tuple) else []
        return [_Body(f"{key}.{number}", _table(entry), defaults) for number, entry in enumerate(entries, 1)]

    evader = _get(table, "evader")
    alone = [_Body("evader", evader, {})] if isinstance(evader, dict) else []
    return side("pursuers", {}), side("evaders", _table(evader)) or alone


def _region(table: dict[str, Json], pursuers: list[_Body], evaders: list[_Body]) -> Region:
    starts = [[start for body in side if (start := body.numbers("state"))] for side in (pursuers, evaders)]
    scatter = _get(_table(_get(table, "scatter")), "position") or Scatter().position
    drawn = not all(body.numbers("state") for body in (*pursuers, *evaders))
    limits = [body.get(key) for body in (*pursuers, *evaders) for key in _LIMITS]
    return Region(
        starts, _greatest([*starts[0], *starts[1], _get(table, "bounds"), drawn and scatter]), _greatest(limits)
    )


def _greatest(value: Json, depth: int = 3) -> float:
    """The greatest size of a number in nested lists, or else 1. Whatever else is there is left for the schema."""
    if isinstance(value, list | tuple) and depth:
        return max((_greatest(part, depth - 1) for part in value), default=1.0)
    return max(1.0, abs(value)) if isinstance(value, int | float) and abs(value) <= _LARGEST else 1.0


def _cost_sizes(table: dict[str, Json]) -> CostSizes:
    """The longest state and control of each side, from the vehicles as the game builds them."""
    keys = {key: value for key, value in table.items() if str(key).lower() not in ("objective", "channel")}
    try:  # the channel may still name a trace's file, and the vehicles do not depend on it or on the cost's text
        scenario = validated(PursuitScenario, keys | {"objective": {"source": ""}}, "")
    except InputError as error:
        raise InputError("\n".join(line.removeprefix(": ") for line in str(error).splitlines())) from None
    check_size(scenario)
    dynamics = scenario.dynamics.model_copy(update={"position": position_size(scenario)})
    vehicles = [one.vehicle for one in read_blueprints(scenario.model_copy(update={"dynamics": dynamics}))]
    sides = vehicles[: len(scenario.pursuers)], vehicles[len(scenario.pursuers) :]
    x, e = (max(vehicle.states for vehicle in side) for side in sides)
    u, w = (max(vehicle.inputs for vehicle in side) for side in sides)
    return CostSizes(x, u, e, w)


def _is_function(value: Json) -> bool:
    return callable(value) or names_a_file(value)


def _load(key: str, value: Json, find: Find | None) -> _Function:
    """Run the file that a value names, as a plug-in's is run."""
    if callable(value):
        try:
            text = inspect.getsource(value)
        except (OSError, TypeError):  # it was typed at a prompt, or is an object
            text = None
        return _Function(getattr(value, "__name__", type(value).__name__), value, text)
    if find is None:
        raise InputError(
            f"{key}: only a scenario file can name a file. In Python, give the function itself. In a request, give "
            "`source` or `operations`"
        )
    file, _, name = value.strip().rpartition(":")
    module = module_of(path := find(file).resolve())
    if not callable(code := getattr(module, name, None)):
        raise InputError(f"{key}: {path} has no function called {name!r}. Check the name after the colon")
    vars(module).update(_WITHOUT_IMPORT | vars(module))
    return _Function(value.strip(), code, read_text(path, 16 * 2**20))


def _formula(traced: Traced, function: _Function, *, named: bool = True) -> dict[str, Json]:
    """The keys of a `Formula`."""
    keys: dict[str, Json] = {"operations": written(traced.operations), "sizes": list(traced.sizes)}
    if named:
        keys["names"] = traced.names
    return keys | {"origin": f"# {function.name}\n{function.text or ''}"[:MAX_TEXT]}


def _table(value: Json) -> dict[str, Json]:
    return value if isinstance(value, dict) else {}


def _spelling(table: dict[str, Json], key: str) -> str:
    """A key as the table has it, in any letter case."""
    return next((name for name in table if str(name).lower() == key.lower()), key)


def _get(table: dict[str, Json], key: str) -> Json:
    return table.get(_spelling(table, key))


def _put(table: dict[str, Json], key: str, value: Json) -> None:
    table[_spelling(table, key)] = value
