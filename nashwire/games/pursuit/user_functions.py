"""Turns the functions that a scenario names, or is given in Python, into formulas.

This is the one place where a user's model or cost is run. JSON can hold no function, and a table can name no file, so
no request, message or stored run has one run.
"""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from nashwire.games.pursuit.tracing.trace import Traced, trace_cost, trace_model
from nashwire.plugins.loader import module_of, names_a_file
from nashwire_games.pursuit.formulas.listing import FormulaError, written
from nashwire_games.pursuit.formulas.reading import CostSizes, read_model
from nashwire_games.pursuit.vehicles.dispatch import MODELS, NAMES
from nashwire_schemas.errors import InputError
from nashwire_schemas.files import read_text
from nashwire_schemas.formula import MAX_ENTRIES, MAX_TEXT, Formula
from nashwire_schemas.messages import Json
from nashwire_schemas.validation import validated

Find = Callable[[str], Path]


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
        sound = isinstance(value, list | tuple) and all(isinstance(entry, int | float) for entry in value)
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
    dynamics = _table(_get(table, "dynamics"))
    pursuers, evaders = _bodies(table)
    _read_models(dynamics, _table(_get(table, "evader")), [*pursuers, *evaders], find)
    if _is_function(objective := _get(table, "objective")):
        function = _load("objective", objective, find)
        sizes = CostSizes(
            *(size for side in (pursuers, evaders) for size in _longest(side, dynamics, pursuers + evaders))
        )
        try:
            _put(table, "objective", _formula(trace_cost(function.code, sizes), function, named=False))
        except FormulaError as error:
            raise InputError(f"objective: {function.name} cannot be used: {error}") from None


def _read_models(dynamics: dict[str, Json], evader: dict[str, Json], bodies: list[_Body], find: Find | None) -> None:
    """A function that several tables share stays in its place, unless their arguments' lengths differ."""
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
                    known[call] = function, _formula(trace_model(function.code, body.inputs(), start), function)
                except FormulaError as error:
                    raise InputError(f"{body.key}: its model {function.name} cannot be used: {error}") from None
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


def _longest(side: list[_Body], dynamics: dict[str, Json], everyone: list[_Body]) -> tuple[int, int]:
    """The lengths of the longest state and of the longest control on one side."""
    if not side:
        raise InputError("objective: a cost of your own needs [[pursuers]], and an [evader] or [[evaders]]. Add them")
    states, controls = zip(*(_sizes(body, dynamics, everyone) for body in side), strict=True)
    return max(states), max(controls)


def _sizes(body: _Body, dynamics: dict[str, Json], everyone: list[_Body]) -> tuple[int, int]:
    model = body.get("model") or _get(dynamics, "model") or "linear"
    if isinstance(model, dict):
        formula = validated(Formula, model, f"{body.key}.model")
        return len(read_model(body.key, formula, body.inputs()).names), body.inputs()
    name = str(model).strip().lower()
    if name == "simple":
        simple = [one for one in everyone if (one.get("model") or _get(dynamics, "model")) == model]
        given = [_get(dynamics, "position"), *(len(one.numbers("state") or ()) for one in simple)]
        position = next((size for size in given if size in (2, 3)), 2)
        return int(position), int(position)
    if name == "linear":
        match body.get("B") or _get(dynamics, "B"):
            case [[*first], *rest] if first:
                return 1 + len(rest), len(first)
        raise InputError(f"{body.key}: a linear model needs B, as a list of rows. Give it there or in dynamics.B")
    if name not in NAMES:
        raise InputError(f"{body.key}: there is no model {name[:60]!r}. Use linear, {', '.join(NAMES)}")
    return len(MODELS[NAMES.index(name)].STATE), len(MODELS[NAMES.index(name)].CONTROL)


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
    code = getattr(module_of(path := find(file).resolve()), name, None)
    if not callable(code):
        raise InputError(f"{key}: {path} has no function called {name!r}. Check the name after the colon")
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
