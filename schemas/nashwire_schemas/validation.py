"""Checks a table against its model, and words each failure for the person who wrote it."""

import reprlib
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any, TypeVar, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from nashwire_schemas.errors import InputError
from nashwire_schemas.sizes import check_size

Model = TypeVar("Model", bound=BaseModel)

_SHOWN, _WEIGHED = 5, 200  # failures


def validated(model: type[Model], table: Any, source: str) -> Model:
    """The table as a model. Keys may be in any letter case."""
    check_size(table, source)
    try:
        return model.model_validate(_respelt(model, table, source))
    except ValidationError as error:
        # A value that may have several forms fails once for each. Keep the form that it came closest to.
        closest: dict[str, ErrorDetails] = {}
        for failure in sorted(error.errors(include_url=False), key=_misfit)[:_WEIGHED]:
            key = _locate(model, failure)[0]
            if not any(other == key or f"{other}.".startswith(f"{key}.") for other in closest):
                closest[key] = failure
        best = min(map(_misfit, closest.values()))[0]
        lines = [_worded(model, failure) for failure in closest.values() if _misfit(failure)[0] == best]
        more = ["and more"] if len(lines) > _SHOWN else []
        raise InputError("\n".join(f"{source}: {line}" for line in lines[:_SHOWN] + more)) from None


def _misfit(failure: ErrorDetails) -> tuple[int, int]:
    """Unknown keys come first, since a misspelt key also leaves the right one missing."""
    kind = failure["type"]
    return 0 if kind == "extra_forbidden" else 2 if kind.endswith("_type") else 1, -len(failure["loc"])


def tables_in(annotation: Any) -> Iterator[type[BaseModel]]:
    """The models that a type holds, such as the entries of a list."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    else:
        for argument in get_args(annotation):
            yield from tables_in(argument)


def _table_under(model: type[BaseModel], key: str) -> type[BaseModel] | None:
    field = model.model_fields.get(key)
    return next(tables_in(field.annotation), None) if field else None


def _respelt(model: type[BaseModel] | None, value: Any, source: str) -> Any:
    if model is not None and isinstance(value, list):
        return [_respelt(model, item, source) if isinstance(item, dict) else item for item in value]
    if model is None or not isinstance(value, dict):
        return value
    names = {name.lower(): name for name in model.model_fields}
    table = {}
    for key, item in value.items():
        name = names.get(str(key).lower(), str(key))
        if name in table:
            raise InputError(f"{source}: {name} is given twice, in different letter case. Remove one")
        inner = _table_under(model, name)
        if inner and isinstance(item, dict) and get_origin(model.model_fields[name].annotation) is dict:
            table[name] = {label: _respelt(inner, entry, source) for label, entry in item.items()}
        else:
            table[name] = _respelt(inner, item, source)
    return table


def _locate(model: type[BaseModel], failure: ErrorDetails) -> tuple[str, list[str]]:
    """The dotted key, counting from 1 as --set does, and the keys that its table allows."""
    table: type[BaseModel] | None = model
    parts, allowed = [], []
    unknown = failure["loc"][-1] if failure["type"] == "extra_forbidden" else None
    for part in failure["loc"]:
        if isinstance(part, int):
            parts.append(str(part + 1))
        elif table is not None and (part in table.model_fields or part == unknown):
            parts.append(part[:100])
            allowed, table = list(table.model_fields), _table_under(table, part)
        elif part.replace(".", "_").isidentifier() and part not in ("float", "int", "str", "bool"):
            parts.append(part[:100])  # anything else is pydantic's name for one form of the value
    return ".".join(parts), allowed


def _worded(model: type[BaseModel], failure: ErrorDetails) -> str:
    key, allowed = _locate(model, failure)
    match failure["type"]:
        case "extra_forbidden":
            near = get_close_matches(str(failure["loc"][-1])[:100], allowed, n=1)
            remedy = f"Did you mean {near[0]}?" if near else f"The keys here are {', '.join(allowed)}"
            return f"{key} is not a known key. {remedy}"
        case "missing":
            return f"{key} is missing. Add it"
        case "value_error":
            return f"{key}: {failure['ctx']['error']}".removeprefix(": ")
        case "too_long":
            return f"{key} has more entries than the limit of {failure['ctx']['max_length']:,}. Use fewer"
        case "too_short":
            wanted = f"should have {failure['ctx']['min_length']} or more entries"
        case "model_type":
            wanted = "should be a table of keys"
        case _:
            wanted = failure["msg"].removeprefix("Input ").removeprefix("List ").removeprefix("String ")
    if isinstance(failure["input"], float) and failure["input"] != failure["input"]:
        return f"{key} is NaN, but should be a finite number"
    found = failure["input"]
    shown = f"the text {found[:60]!r}" if isinstance(found, str) else reprlib.repr(found)
    return f"{key or 'the content'} is {shown}, but {wanted}"
