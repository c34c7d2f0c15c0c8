"""The axes of a grid, as the command line and Python give them."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from functools import partial
from typing import Any, TypeAlias

import msgspec
import numpy as np

from nashwire_schemas.errors import InputError
from nashwire_schemas.overrides import parse_override

MAX_POINTS = 10_000
MAX_CURVE_POINTS = 200

Axes: TypeAlias = dict[str, list[Any]]
Label: TypeAlias = bool | int | float | str
Row: TypeAlias = dict[str, Any]
Curves: TypeAlias = dict[str, list[list[Any]]]  # by a learner's metric: its times, and its values or None

_NUMBER = r"\s*([-+]?(?:\d{1,18}\.?\d{0,18}|\.\d{1,18})(?:[eE][-+]?\d{1,2})?)\s*"
_RANGE = re.compile(":".join([_NUMBER] * 3))


def parse_axes(texts: Sequence[str]) -> Axes:
    """Each text is KEY=A,B,C or KEY=FIRST:LAST:STEP. Values are TOML, or else bare words."""
    axes: Axes = {}
    for text in texts:
        key, equals, values = (part.strip() for part in text.partition("="))
        if not (key and equals and values):
            raise InputError(f"--vary {text[:80]}: write it as KEY=A,B,C or KEY=FIRST:LAST:STEP")
        if key in axes:
            raise InputError(f"--vary {key} is given twice. List all its values at once")
        axes[key] = _steps(key, *match.groups()) if (match := _RANGE.fullmatch(values)) else _listed(values)
    return axes


def checked_axes(vary: Mapping[str, Iterable[Any]]) -> Axes:
    """The axes as lists of plain values."""
    axes: Axes = {}
    for key, values in vary.items():
        if key.lower() in ("seed", "game"):
            remedy = "Use --seed and --seeds" if key.lower() == "seed" else "Make a sweep for each game"
            raise InputError(f"--vary {key}: it cannot be an axis. {remedy}")
        if key.lower() in map(str.lower, axes):
            raise InputError(f"--vary {key} is given twice. List all its values at once")
        if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
            raise InputError(f"--vary {key}: give a list of values")
        axes[key] = [plain(value) for value, _ in zip(values, range(MAX_POINTS + 1), strict=False)]
        if not axes[key]:
            raise InputError(f"--vary {key} has no values. Give at least one")
        if len(set(labels(axes[key]))) < len(axes[key]):
            raise InputError(f"--vary {key} has a value twice. Remove one")
    if math.prod(map(len, axes.values())) > MAX_POINTS:
        raise InputError(f"--vary: the grid has more points than the limit of {MAX_POINTS:,}. Use fewer values")
    return axes


def plain(value: Any) -> Any:
    """NumPy's numbers and arrays as Python's, and paths as text. A function is left for the game to read."""
    if callable(value):
        return value
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [plain(item) for item in value]
    return msgspec.to_builtins(
        value, enc_hook=lambda item: item.tolist() if isinstance(item, np.ndarray | np.generic) else str(item)
    )


def labels(values: list[Any]) -> list[Label]:
    """An axis as a column of one type: numbers, truth values, or else text."""
    kinds = {type(value) for value in values}
    if kinds == {bool} or (kinds == {int} and max(map(abs, values)) < 2**63):
        return values
    if kinds <= {int, float} and all(abs(value) < 1e300 for value in values):
        return [float(value) for value in values]
    names, counts = dict[int, str](), Counter[str]()

    def label_of(function: Any) -> str:
        """Different functions of one name, as lambdas are, are numbered from the second."""
        if id(function) not in names:
            counts[name := _name_of(function)] += 1
            names[id(function)] = name if counts[name] == 1 else f"{name} #{counts[name]}"
        return names[id(function)]

    values = [label_of(value) if callable(value) else value for value in values]
    return [one if isinstance(one, str) else msgspec.json.encode(one, enc_hook=label_of).decode() for one in values]


def _name_of(function: Any) -> str:
    """A name that is the same in every process, and so holds no memory address."""
    if isinstance(function, partial):
        given = [*map(_name_of, function.args), *(f"{key}={_name_of(one)}" for key, one in function.keywords.items())]
        return f"{_name_of(function.func)}({', '.join(given)})"
    return getattr(function, "__name__", None) or re.sub(" at 0x[0-9a-fA-F]+", "", repr(function))


def thinned(count: int) -> list[int]:
    """The indices of a curve that are kept: evenly spread, with the first and the last."""
    kept: list[int] = np.linspace(0, count - 1, min(count, MAX_CURVE_POINTS)).round().astype(int).tolist()
    return kept


def _listed(text: str) -> list[Any]:
    values = parse_override(f"values=[{text}]")[1]
    return values if isinstance(values, list) else [parse_override(f"value={word}")[1] for word in text.split(",")]


def _steps(key: str, *numbers: str) -> list[Any]:
    """Decimal arithmetic makes 0:0.3:0.1 end at exactly 0.3."""
    first, last, step = map(Decimal, numbers)
    if not step or (last - first) / step < 0:
        raise InputError(f"--vary {key}: steps of {step} do not lead from {first} to {last}. Write FIRST:LAST:STEP")
    kind = int if all(number.lstrip("+-").isdigit() for number in numbers) else float
    return [kind(first + index * step) for index in range(min(int((last - first) / step), MAX_POINTS) + 1)]
