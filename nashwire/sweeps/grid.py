"""The points of a sweep, and the playing of one cell: a point with one seed."""

import hashlib
import itertools
import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from nashwire.catalog import kit
from nashwire.loading import Source, load_game, load_policy
from nashwire.local import Episode
from nashwire.sweeps.axes import Axes, Label, labels
from nashwire_games.interface import Arrays
from nashwire_schemas.errors import InputError, NashwireError
from nashwire_schemas.messages import Json

POLICY, NO_POLICY = "policy", "none"  # the one axis that is not a scenario key


@dataclass(frozen=True)
class Point:
    """A whole scenario, so that a worker needs none of the user's files and an edit cannot change a running sweep."""

    labels: dict[str, Label]
    table: dict[str, Json] = field(default_factory=dict)
    policy: Arrays | None = None
    error: str | None = None  # why the scenario cannot be played here


class Cell(NamedTuple):
    point: Point
    seed: int


def points_of(scenario: Source, axes: Axes, overrides: Mapping[str, Any], seed: int | None) -> list[Point]:
    """Every combination, with the last axis changing fastest. Raises `InputError` if none can be played."""
    points = []
    for choice in itertools.product(*(zip(values, labels(values), strict=True) for values in axes.values())):
        named = {key: label for key, (_, label) in zip(axes, choice, strict=True)}
        # An axis is applied last, also where --set has the same key.
        changes = {key: value for key, value in overrides.items() if key not in axes}
        changes |= {key: value for key, (value, _) in zip(axes, choice, strict=True)}
        file = str(changes.pop(POLICY, None) or NO_POLICY)
        try:
            game = load_game(scenario, changes, seed=seed)
            policy = None if file == NO_POLICY else load_policy(Path(file), game)
            points.append(Point(named, game.scenario.as_table(), policy))
        except InputError as error:
            points.append(Point(named, error=str(error)))
    if all(point.error for point in points):
        raise InputError(points[0].error)
    return points


def fingerprint(points: list[Point]) -> str:
    """A hash of all that decides the results, but for the number of seeds."""
    digest = hashlib.sha256(version("nashwire").encode())
    for point in points:
        digest.update(json.dumps([point.labels, point.table], default=str).encode())
        for name, array in sorted((point.policy or {}).items()):
            digest.update(name.encode() + array.tobytes())
    return digest.hexdigest()


def play_cell(cell: Cell) -> dict[str, Json]:
    """The run's results as columns, or its `error`."""
    point, seed = cell
    try:
        _load_shortcut(point.table["game"])
        result = Episode(load_game(point.table, seed=seed), point.policy).result
        return _flat(kit(point.table["game"]).tabulate(result))
    except NashwireError as error:
        return {"error": str(error)}
    except Exception as error:  # noqa: BLE001 - whatever goes wrong in one cell, the others count
        return {"error": f"{type(error).__name__}: {error}"}


def lost_cell(cell: Cell) -> dict[str, Json]:
    return {"error": "this cell ended its worker process again and again, perhaps for lack of memory"}


@cache
def _load_shortcut(game: str) -> None:
    kit(game).prepare_many()


def _flat(result: dict[str, Json]) -> dict[str, Json]:
    """Only what JSON keeps exactly, so that a resumed sweep has the same table."""
    return {
        name: None if isinstance(value, float) and not math.isfinite(value) else value
        for name, value in json.loads(json.dumps(result, default=lambda number: number.tolist())).items()
    }
