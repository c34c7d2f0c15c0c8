"""Game logs as files: reading one, and storing it as a run."""

import contextlib
import gzip
import io
import os
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from nashwire.loading import load_game
from nashwire_games.interface import ACTED, DOWN, Game
from nashwire_games.rcss.reading import GameLog, parse_log
from nashwire_games.soccer import rules
from nashwire_games.soccer.state import named
from nashwire_platform.record import Layout
from nashwire_platform.runtime.run import new_info
from nashwire_platform.store import Store
from nashwire_schemas.errors import InputError
from nashwire_schemas.runs import Event

MAX_LOG_BYTES = 192 * 2**20
_LONGEST_DURATION = 7200.0


def read_log(path: Path) -> GameLog:
    """The match in a log file, plain or compressed with gzip."""
    data = io.BytesIO()
    try:
        with path.open("rb") as file, contextlib.suppress(EOFError):  # a cut gzip stream has given what it holds
            stream: io.BufferedIOBase = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
            while data.tell() <= MAX_LOG_BYTES and (block := stream.read1(2**20)):
                data.write(block)
    except (OSError, zlib.error) as error:
        raise InputError(f"{path}: cannot be read: {getattr(error, 'strerror', None) or error}") from None
    if data.tell() > MAX_LOG_BYTES:
        raise InputError(f"{path}: the log's text is larger than the limit of {MAX_LOG_BYTES // 2**20} MiB")
    return parse_log(data.getvalue(), str(path))


def game_of(log: GameLog, **keys: Any) -> Game:
    """The game under which this match is stored."""
    facts = {name: getattr(log, name) for name in ("teams", "goalies", "types", "shoot_out", "truncated")}
    duration = min(2 * log.half * rules.CYCLE, _LONGEST_DURATION)
    return load_game({**keys, "game": "robocup", "name": " v ".join(log.teams)[:200], "duration": duration, **facts})


def import_log(path: str | os.PathLike[str]) -> dict[str, Any]:
    """Store a game log as a run, and give what `nashwire import --json` prints."""
    log = read_log(Path(path))
    game = game_of(log)
    layout, info = Layout(game), new_info(game, "local")
    rows = layout.blank(len(log.states))
    trajectory = layout.parts(rows)
    trajectory.states[:], trajectory.actions[:] = log.states, np.nan  # a log has no commands
    trajectory.presence[:] = DOWN + (ACTED - DOWN) * named(log.states)["players"]["present"]
    info.game, info.mode, info.planned_ticks = "soccer", "imported", len(rows) - 1
    outcome = "truncated" if log.truncated else "time_over"
    name = Path(path).name.encode(errors="replace").decode()
    events = [Event(0, "imported", None, name), Event(len(rows) - 1, "finished", None, outcome)]
    summary = {"outcome": outcome, "errors": [], **game.summary(trajectory, {})}
    if not log.has_capacity:
        summary["end_capacity"] = None
    return Store().add_finished(info, game, rows, events, summary)
