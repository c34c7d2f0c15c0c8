"""Limits on what any scenario, file or request may hold. A few bytes of text can cost far more memory."""

from itertools import chain
from typing import Any

from nashwire_schemas.errors import InputError

MAX_VALUES, MAX_KEYS, MAX_DEPTH = 5_000_000, 100_000, 64
MAX_PLANS, MAX_STAGES = 256, 4  # of soccer, where the built-in plans count too

_NESTS = dict, list, tuple


def check_count(values: int, source: str) -> None:
    if values > MAX_VALUES:
        raise InputError(f"{source}: it holds more than the limit of {MAX_VALUES:,} values")


def too_deep(source: str) -> InputError:
    return InputError(f"{source}: its lists and tables are nested deeper than the limit of {MAX_DEPTH}")


def check_size(content: Any, source: str) -> None:
    """Refuse nested lists and tables that are past a limit. A part that is used twice counts twice."""
    nests, values, keys = [content] if isinstance(content, _NESTS) else [], 0, 0
    for _ in range(MAX_DEPTH):
        values += sum(map(len, nests))
        keys += sum(len(nest) for nest in nests if isinstance(nest, dict))
        check_count(values, source)
        if keys > MAX_KEYS:
            raise InputError(f"{source}: it holds more than the limit of {MAX_KEYS:,} keys")
        inside = chain.from_iterable(nest.values() if isinstance(nest, dict) else nest for nest in nests)
        if not (nests := [value for value in inside if isinstance(value, _NESTS)]):
            return
    raise too_deep(source)
