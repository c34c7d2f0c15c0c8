"""Episodes in worker processes, as `sweep`, `evaluate` and `train` play them."""

import hashlib
import itertools
import json
import logging
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from importlib.metadata import version
from typing import Self

from nashwire.experiments.workers import Workers
from nashwire.loading import load_game, plugin_names
from nashwire.plugins.imports import edited
from nashwire.plugins.loader import code_of
from nashwire.registry import build_learner, kit
from nashwire.runtime.local import Episode
from nashwire_games.interface import Arrays, Game
from nashwire_schemas.errors import InputError, NashwireError
from nashwire_schemas.messages import Json
from nashwire_schemas.rng import MAX_SEED

Results = dict[str, Json]

_BROKER_KEYS = "network.timeout", "network.join_timeout", "network.processes"


@dataclass(frozen=True)
class Setup:
    """All that decides an episode but its seed. A worker reads no file but a plug-in's, and notices an edit to that."""

    table: dict[str, Json]
    policy: Arrays | None
    code: dict[str, str]  # the hash of each file that its plug-ins rest on

    @classmethod
    def of(cls, game: Game, policy: Arrays | None) -> Self:
        """Raises `InputError` if the policy or a plug-in does not fit, or the game cannot be played in one process."""
        if game.scenario.external:
            raise InputError("external: episodes in workers have no outside devices. Add --set 'external=[]'")
        build_learner(game, policy)
        if reading := game.scenario.channel.trace_read:
            _say_once(reading.in_words())
        return cls(game.scenario.as_table(), policy, code_of(plugin_names(game)))


def fingerprint(settings: Json, setups: Iterable[Setup]) -> str:
    """A hash that changes with the release, the settings, or any part of a setup."""
    digest = hashlib.sha256(json.dumps([version("nashwire"), settings], default=str).encode())
    for setup in setups:
        digest.update(json.dumps([setup.table, sorted(setup.code.values())], default=str).encode())
        for name, array in sorted((setup.policy or {}).items()):
            digest.update(name.encode() + array.tobytes())
    return digest.hexdigest()


def check_keys(keys: Iterable[str], seed: int | None) -> None:
    """Refuse a key, given by `--set` or `--vary`, that would have no effect."""
    for key in map(str.lower, keys):
        if key in _BROKER_KEYS:
            raise InputError(f"{key} has no effect here, since these episodes use no broker. Leave it out")
        if key == "seed" and seed is not None:
            raise InputError("--seed and --set seed both give the seed. Leave one out")


def seeds_from(first: int, count: int) -> range:
    """So many seeds in a row."""
    if first + count - 1 > MAX_SEED:
        raise InputError(f"seed: {count} seeds from this one would pass the greatest, {MAX_SEED}. Use a lower one")
    return range(first, first + count)


def workers_for(like: Setup, count: int | None, cluster: str | None, time_limit: float | None) -> Workers:
    """Workers for episodes like these. The game's code is compiled once, here, rather than in each of them."""
    workers = Workers(count, cluster, time_limit, partial(_warm_up, like))
    if cluster is None:
        kit(like.table["game"]).prepare_many()
    return workers


def play(setup: Setup, seed: int, report: Callable[[Episode], Results]) -> Results:
    """What `report` makes of one episode, with its `errors`. An episode that cannot be played has only those."""
    try:
        prepare(setup.table["game"])
        if files := edited(setup.code):
            return failed(f"{files[0]} has changed since the work began")
        episode = Episode(kit(setup.table["game"]).reseeded(_game(json.dumps(setup.table)), seed), setup.policy)
        return report(episode) | {"errors": episode.errors}
    except NashwireError as error:
        return failed(str(error))
    except (Exception, SystemExit) as error:  # noqa: BLE001 - whatever goes wrong in one episode, the others count
        return failed(f"{type(error).__name__}: {error}")


def failed(reason: str) -> Results:
    """The results of an episode that has none."""
    return {"errors": [reason]}


def errors_of(results: dict[int, Results]) -> list[str]:
    """Each different error in the results of these seeds."""
    seeds: dict[str, list[int]] = {}
    for seed in sorted(results):
        for error in results[seed]["errors"]:
            seeds.setdefault(error, []).append(seed)
    return [f"in {len(each):,} of the episodes, first with seed {each[0]}: {error}" for error, each in seeds.items()]


def tabulated(episode: Episode, *, digest: bool = False) -> Results:
    """An episode's results as a table's row. It holds only what JSON keeps exactly."""
    row = kit(episode.coordinator.game.scenario.game).tabulate(episode.result if digest else episode.summary)
    return {
        name: None if isinstance(value, float) and not math.isfinite(value) else value
        for name, value in json.loads(json.dumps(row, default=lambda number: number.tolist())).items()
    }


def _warm_up(setup: Setup) -> None:
    """Import the game's own code, so that a time limit does not count that."""
    prepare(setup.table["game"])
    kit(setup.table["game"]).learner(_game(json.dumps(setup.table)), None)


@lru_cache(maxsize=256)
def _say_once(line: str) -> None:
    logging.getLogger("nashwire").info("%s", line)


@lru_cache(maxsize=32)
def _game(table: str) -> Game:
    return load_game(json.loads(table))


@cache
def prepare(game: str) -> None:
    """Once in a worker. It shows only its first traceback, since a broken plug-in fails alike in every episode."""
    records = itertools.count()
    logging.getLogger("nashwire").addFilter(lambda record: next(records) == 0)
    kit(game).prepare_many()
