"""Upgrades a store from format 1, whose runs have no header, to format 2. Records and digests stay as they are.

What format 1 left to the code of its day is frozen here: the columns of each game, and its results in words.
"""

import hashlib
import sqlite3
import zlib
from contextlib import suppress

import numpy as np
from msgspec.json import decode, encode

from nashwire_platform.store.failures import UNREADABLE
from nashwire_schemas import format1
from nashwire_schemas.messages import Json
from nashwire_schemas.runs import AgentState, Event, RunHeader, RunInfo

RENAMED_METHODS = {"adp": "sysid"}  # from a `learner.method` of format 1 to its name today

_SOCCER = "soccer", "robocup"
_STATEMENTS = (
    "ALTER TABLE runs ADD checksum INTEGER",
    "ALTER TABLE runs ADD marked INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE setups ADD header TEXT",
    "DELETE FROM checkpoints",  # they lack what an exact restart needs
    "PRAGMA user_version = 2",
)


def add_headers(db: sqlite3.Connection) -> None:
    """Upgrade the store within the caller's transaction."""
    for statement in _STATEMENTS:
        db.execute(statement)
    for (run,) in db.execute("SELECT run FROM runs").fetchall():
        with suppress(*UNREADABLE, LookupError):  # it gets no checksum, and so shows as damaged
            _migrate_run(db, run)


def _migrate_run(db: sqlite3.Connection, run: str) -> None:
    def column(query: str) -> list[Json]:
        return [value for (value,) in db.execute(query, (run,))]

    info = decode(column("SELECT info FROM runs WHERE run = ?")[0], type=RunInfo)
    scenario = decode(column("SELECT scenario FROM setups WHERE run = ?")[0], type=dict[str, Json])
    if scenario["game"] == "pursuit":
        header, method = _pursuit_header(scenario), scenario["learner"]["method"]
        scenario["learner"]["method"] = RENAMED_METHODS.get(method, method)
    elif scenario["game"] in _SOCCER:
        header = _soccer_header(scenario, info)
    else:  # nothing tells where a user's state ends and the actions begin, so all of it counts as state
        seats = column("SELECT states FROM agents WHERE run = ?") or ["[]"]
        agents = [agent.id for agent in decode(seats[0], type=list[AgentState])]
        (width,) = column("SELECT length(rows) / count / 8 FROM chunks WHERE run = ? LIMIT 1") or [0]
        header = RunHeader(None, 1, agents, _numbered("column", 0, width - len(agents) - 1), [], {}, {})

    info.resumable = False
    if info.episode:
        info.series = hashlib.sha256(encode(scenario | {"seed": None})).hexdigest()[:16]
    if result := info.result:
        info.conclusion = _conclusion(scenario, result)
        events = [decode(event, type=Event) for event in column("SELECT event FROM events WHERE run = ?")]
        raised = [f"{event.agent}: {event.detail}" for event in events if event.detail.startswith("it raised ")]
        unknown = ["updates_accepted", "updates_rejected", "messages", "bytes"]
        if scenario["game"] == "pursuit":
            unknown += ["exploitability", "pursuer_regret", "evader_regret", "exploitable_without_bound"]
            unknown += ["bellman_error"]
        added = {"errors": raised + ([info.error] if info.error else [])} | dict.fromkeys(unknown)
        if scenario["game"] == "pursuit":
            added["why_no_exploitability"] = "the release that played the run did not compute it"
        info.result = result | {key: value for key, value in added.items() if key not in result}
    text, setup = encode(info), (encode(scenario).decode(), encode(header).decode(), run)
    db.execute("UPDATE setups SET scenario = ?, header = ? WHERE run = ?", setup)
    db.execute("UPDATE runs SET info = ?, checksum = ? WHERE run = ?", (text.decode(), zlib.crc32(text), run))


def _numbered(name: str, start: int, stop: int) -> list[str]:
    return [f"{name}_{index + 1}" for index in range(start, stop)]


def _pursuit_header(scenario: dict[str, Json]) -> RunHeader:
    dynamics, pursuers = scenario["dynamics"], scenario["pursuers"]
    n, p = len(dynamics["A"]), dynamics["position"]
    m = max(len((body.get("B") or dynamics["B"])[0]) for body in (*pursuers, scenario["evader"]))
    entries = list("xyz"[:p]) if p <= 3 else []
    if 2 * p <= n and all(np.array_equal(part["A"][:p], np.eye(p, n, p)) for part in (dynamics, *scenario["changes"])):
        entries += [f"v{axis}" for axis in entries]
    entries += _numbered("state", len(entries), n)
    agents = [f"pursuer-{index + 1}" for index in range(sum(pursuer["count"] for pursuer in pursuers))] + ["evader"]
    columns = [f"{agent}.{entry}" for agent in agents for entry in entries]
    columns += ["captor", "capture_time", "closest_distance", "diverged"]
    return RunHeader(None, 1, agents, columns, _numbered("action", 0, m), {}, {})


def _soccer_header(scenario: dict[str, Json], info: RunInfo) -> RunHeader:
    def team(size: int) -> list[str]:
        return [f"{side}-{index + 1}" for side in ("left", "right") for index in range(size)]

    names, agents = format1.soccer_names(), team(scenario["players"])
    columns = names["shared"] + [f"{player}.{entry}" for player in team(11) for entry in names["player"]]
    unknown = agents if info.mode == "imported" else agents[11:] if scenario["game"] == "robocup" else []
    return RunHeader(None, 1, agents, columns, names["action"], format1.policy_labels("soccer"), {}, unknown)


def _conclusion(scenario: dict[str, Json], result: dict[str, Json]) -> list[str]:
    if scenario["game"] == "pursuit":
        lines = [
            "{captor} captured the evader at {capture_time:.3f} s."
            if result["captured"]
            else "No capture. The closest approach was {closest_distance:.4g} m.",
            "The run diverged: positions outgrew the precision of floats."
            if result["cost"] is None
            else "Cost {cost:.6f}, {nash_gap:+.4g} from the Nash value. Control effort {control_effort:.4g}.",
        ]
        if result["game_value"] is not None:
            lines.append(
                "The learner puts the game's value at {game_value:.6f} (exact: {nash_value:.6f}). "
                "Its gains are {nash_distance:.1e} from Nash, relative."
            )
    elif scenario["game"] in _SOCCER:
        shoot_out = ", and {shoot_out[0]} : {shoot_out[1]} on penalties" if result.get("shoot_out") else ""
        lines = [
            "{teams[0]} {score[0]} : {score[1]} {teams[1]}" + shoot_out + "."
            if "teams" in result
            else "Left ({left[style]}) {score[0]} : {score[1]} right ({right[style]}).",
            "{shots} shots and {completed_passes} completed passes; "
            "the ball was in play {play_on_share:.0%} of the time.",
        ]
    else:
        lines = []
    with suppress(TypeError):  # JSON has null where a figure was not finite
        if lines:
            return [line.format_map(scenario | result) for line in lines]
    return [", ".join(f"{key}: {value}" for key, value in result.items() if key not in ("run_id", "digest"))]
