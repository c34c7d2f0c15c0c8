"""From a scenario's name, file or table to a game that is ready to play."""

import copy
import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from nashwire.plugins.loader import names_a_file, refresh, register, with_names
from nashwire.registry import build_learner, built_in_scenarios, kit
from nashwire_games.interface import Arrays, Game
from nashwire_platform.record import check_record_size
from nashwire_platform.runtime.layers import check_layers
from nashwire_schemas.errors import InputError
from nashwire_schemas.files import parse_toml, read_text
from nashwire_schemas.overrides import override
from nashwire_schemas.policies import PolicyFile
from nashwire_schemas.scenario import TRACE_KEYS
from nashwire_schemas.sizes import MAX_VALUES, check_size
from nashwire_schemas.traces import read_trace
from nashwire_schemas.validation import validated

MAX_SCENARIO_BYTES = 8 * 2**20

Source: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]


def load_game(scenario: Source, overrides: Mapping[str, Any] | None = None, *, seed: int | None = None) -> Game:
    """The game of a built-in name, a TOML file or a table of the same keys. A table can name no file.

    A file that the scenario names is looked for beside it, and then in the working directory. One that `overrides`
    names is looked for in the opposite order. Neither is ever looked for among the built-in scenarios.
    """
    table: dict[str, Any]
    scenario, overrides = with_names([scenario, overrides])
    if isinstance(scenario, Mapping):
        check_size(dict(scenario), "scenario")
        table, source, folder = copy.deepcopy(dict(scenario)), "scenario", None
    else:
        source, path = os.fspath(scenario), scenario_path(scenario)
        table, folder = read_table(path), Path() if path in built_in_scenarios().values() else path.parent

    def find(file: str) -> Path:
        typed = any(file in (text.strip(), text.strip().rpartition(":")[0]) for text in _texts(overrides))
        places = [(folder or Path()) / file, Path(file)][:: -1 if typed else 1]
        return next(filter(os.path.exists, places), places[0])

    try:
        for key, value in {**(overrides or {}), **({} if seed is None else {"seed": seed})}.items():
            check_size(value, key)
            override(table, key, copy.deepcopy(value))
            if key.lower() == "channel.trace":
                override(table, "channel.trace_read", None)  # a stored scenario's is of the trace that it had
        if folder is not None:
            _register_plugins(table, find)
        name = next((value for key, value in table.items() if key.lower() == "game"), None)
        if not isinstance(name, str):
            raise InputError('game is missing. Start the scenario with a line such as game = "pursuit"')
        refresh([name.strip().lower()])
        parts = kit(name.strip().lower())
        parts.read_files(table, None if folder is None else find)
        trace = _take_trace(table) if folder is not None else None
        game = parts.game(validated(parts.scenario_model(), table, source))
        if trace:  # its rows become ticks, so the game must be known first
            _put_trace(table, find(trace), game)
            game = parts.game(validated(parts.scenario_model(), table, source))
        elif idle := [key for key in TRACE_KEYS if getattr(game.scenario.channel, key) is not None]:
            raise InputError(f"channel.{idle[0]} says how to read a trace's file. Name one in channel.trace")
        refresh(plugin_names(game))
        if game.scenario.learner.settings and "use" not in game.scenario.learner.model_fields_set:
            raise InputError("learner.settings are for a learner of your own. Name it in learner.use, or remove them")
        check_layers(game)
        game.scenario.behaviours_by_seat(game.agents)
        game.scenario.external_seats(game.agents)
        check_record_size(game)
    except InputError as error:
        raise InputError(f"{source}: {str(error).removeprefix(f'{source}: ')}") from None
    return game


def plugin_names(game: Game) -> list[str]:
    """The registered names of a game's plug-ins."""
    scenario = game.scenario
    names = scenario.game, scenario.learner.use, *(behaviour.use for behaviour in scenario.behaviours)
    return [name.lower() for name in names if ":" in name]


def _take_trace(table: dict[str, Any]) -> str | None:
    """Remove the name of the channel's trace file from a scenario's table."""
    channels = [value for key, value in table.items() if key.lower() == "channel" and isinstance(value, dict)]
    named = [(keys, key) for keys in channels for key in keys if key.lower() == "trace" and isinstance(keys[key], str)]
    return named[0][0].pop(named[0][1]) if named else None


def _put_trace(table: dict[str, Any], path: Path, game: Game) -> None:
    """Write a trace's delays and what was read into a scenario's table, in place of the keys for reading it."""
    delays, reading = read_trace(path, game.scenario.channel, game.dt, min(game.ticks, MAX_VALUES // 2))
    for key, value in {**dict.fromkeys(TRACE_KEYS), "trace": delays, "trace_read": reading.model_dump()}.items():
        override(table, f"channel.{key}", value)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _texts(item)


def _register_plugins(table: dict[str, Any], find: Callable[[str], Path]) -> None:
    """Load each FILE.py:CLASS that a scenario file names, and leave its registered name in its place."""
    places = [(table, "game")]
    for key, value in table.items():
        if key.lower() in ("learner", "behaviours"):
            places += [
                (entry, "use") for entry in (value if isinstance(value, list) else [value]) if isinstance(entry, dict)
            ]
    for entry, wanted in places:
        for key, value in entry.items():
            if key.lower() == wanted and names_a_file(value):
                entry[key] = register(value, find)


def scenario_path(scenario: str | os.PathLike[str]) -> Path:
    """The file of a built-in name, or the path itself."""
    built_in, path = built_in_scenarios(), Path(scenario)
    if isinstance(scenario, str) and scenario.lower() in built_in:
        return built_in[scenario.lower()]
    if not os.path.exists(path):  # noqa: PTH110 - Path.exists raises on a name that is too long
        raise InputError(f"{path}: there is no such file. Give a TOML file, or one of: {', '.join(built_in)}")
    return path


def read_table(path: Path) -> dict[str, Any]:
    """A scenario file's keys. Its name defaults to that of the file."""
    table = parse_toml(read_text(path, MAX_SCENARIO_BYTES), str(path))
    if not any(key.lower() == "name" for key in table):
        table["name"] = path.stem.encode(errors="replace").decode()[:200]
    return table


def load_policy(path: Path, game: Game) -> Arrays:
    """The arrays of a policy file for this game."""
    file = PolicyFile.read(path)
    try:
        policy = file.arrays_for(game)
        build_learner(game, policy)
    except InputError as error:
        build_learner(game, None)  # raises if the fault is the scenario's, and not the file's
        raise InputError(f"{path}: {error}") from None
    return policy
