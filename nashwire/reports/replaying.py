"""`nashwire.replay`: decides how far today's rules can check a stored run."""

from collections.abc import Mapping
from dataclasses import asdict
from itertools import chain, islice
from typing import Any

from nashwire.blas import one_thread
from nashwire.loading import load_game
from nashwire.registry import kit
from nashwire.reports.reader import reader_for
from nashwire.reports.stored import id_of
from nashwire_games.interface import Game
from nashwire_platform.record import Layout
from nashwire_platform.runtime import replay as stepping
from nashwire_platform.store import Damaged, Store
from nashwire_schemas.errors import InputError
from nashwire_schemas.messages import Json
from nashwire_schemas.runs import RunHeader


@one_thread()
def replay(run_id: str | Mapping[str, Any]) -> dict[str, Any]:
    """Play a stored run again from its record, and give what `nashwire replay --json` prints.

    If today's rules cannot play it, only its digests are checked: `checked` is then "digests", and `reason` says why.
    `damaged` is null, or says that the record is not as it was stored. Damage to any other part is an error.

    Args:
        run_id: As in `load`.
    """
    store = Store()
    info = store.find(id_of(run_id), whatever_its_record=True)
    header, scenario = store.header(info.run_id), store.scenario(info.run_id)
    game, reason = _game_to_step(header, scenario)
    if game and stepping.has_steered_drift(game, store.events(info.run_id), info.ticks):
        game, reason = None, "a drift was injected or lifted while it ran, and the record does not hold drifts"
    header = reader_for(header, scenario).header
    damage, chunks = _damage(store, info.run_id), iter(store.unchecked_chunks(info.run_id))
    opening = list(islice(chunks, 1))
    if game and opening and not damage:
        start = Layout(header).parts(opening[0].rows).states[0]
        game = kit(game.scenario.game).started_as(game, dict(zip(header.state_columns, start.tolist(), strict=True)))
    outcome = stepping.replay(header, chain(opening, chunks), game)
    result = {"run_id": info.run_id, **asdict(outcome), "recorded_digest": info.digest, "damaged": damage}
    if damage:
        first = outcome.ticks + 1 if outcome.matches else outcome.first_difference  # the record's end may be missing
        result |= {"matches": False, "first_difference": first}
    return result | {"checked": "ticks" if game else "digests", "reason": reason}


def _damage(store: Store, run_id: str) -> str | None:
    """What is wrong with the stored record, if anything is."""
    try:
        store.check(run_id)
    except Damaged as damage:
        return str(damage)
    return None


def _game_to_step(header: RunHeader, scenario: dict[str, Json]) -> tuple[Game | None, str | None]:
    kit(scenario["game"])  # a plug-in that is missing is for the user to give
    try:
        game = load_game(scenario)
    except InputError as error:
        return None, f"this release does not accept its {error}"
    if not game.simulated:
        return None, "another program played it"
    if game.rules_version != header.rules_version or list(game.agents) != header.agents:
        versions = f"version {header.rules_version}, now {game.rules_version}"
        return None, f"the rules have changed since it was stored: {versions}"
    return game, None
