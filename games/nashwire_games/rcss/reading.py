"""From the lines of a game log, text versions 4 to 6 or JSON, to the states of a match."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np

from nashwire_games.interface import Floats
from nashwire_games.rcss import json_log, names
from nashwire_games.rcss.names import NUMBER
from nashwire_games.soccer import rules
from nashwire_games.soccer.player_types import DEFAULT
from nashwire_games.soccer.rules import NOBODY, PLAYERS, TEAM
from nashwire_games.soccer.state import STATE_SIZE, named
from nashwire_schemas.errors import InputError

HEADERS = ("ULG4", "ULG5", "ULG6")
MAX_FRAMES, MAX_LINES, MAX_LINE = 40_000, 500_000, 100_000
_TYPE_IDS = 1000
# A player's flags.
PRESENT, KICK, GOALIE, CATCH, CATCH_FAILED, TACKLE, TACKLE_FAILED = 0x1, 0x2, 0x8, 0x10, 0x20, 0x1000, 0x2000
YELLOW_CARD, RED_CARD = 0x40000, 0x80000

_N, _COUNT, _SKIP = f"({NUMBER})", r"(\d{1,9})", r"\d+"
_SHOW = re.compile(rf"\(show {_COUNT} \(\(b\) {_N} {_N} {_N} {_N}\)")
_PLAYER = re.compile(
    rf" \(\(([lr]) (1[01]|[1-9])\) (-?\d{{1,3}}) (0x[0-9a-f]{{1,8}}|0) {_N} {_N} {_N} {_N} {_N} {_N}[^()]*"
    rf"\(v [^()]*\) (?:\(fp [^()]*\) )?\(s {_N} {_N} {_N}(?: {_N})?\) (?:\(f[lr ][^()]*\) )?"
    rf"\(c {_COUNT} {_SKIP} {_SKIP} {_COUNT} {_SKIP} {_SKIP} {_SKIP} {_SKIP} {_COUNT}[ \d]*\)\)"
)
_LIVE = re.compile(r"(\(show \d+) \(pm (\d{1,3})\) \(tm ([^()]*)\)")
_MODE = re.compile(r"\(playmode \d+ (\w*)\)")
_TEAM = re.compile(rf"\(team \d+ (\S{{1,100}}) (\S{{1,100}}) {_COUNT} {_COUNT}(?: {_COUNT} \d+ {_COUNT} \d+)?\)")
_MEASURED = ("x", "y", "vx", "vy", "body", "neck", "stamina", "effort", "recovery", "capacity")


@dataclass(frozen=True)
class GameLog:
    """A match read from a log."""

    states: Floats  # (1 + frames, STATE_SIZE): a start like the first frame, and then each frame
    teams: tuple[str, str]
    half: int  # cycles
    goalies: list[int]  # slots
    types: list[dict[str, float]]  # by slot, in the last frame
    shoot_out: tuple[int, int] | None
    truncated: bool
    has_capacity: bool  # older servers log no stamina capacity, and the states then hold a full one


class LogReader:
    """Takes a log's records one by one, and keeps the state that they have led to."""

    def __init__(self, *, mirrored: bool = False) -> None:
        """`mirrored` turns the pitch round, so that the teams change sides."""
        self.state, self._mirrored = np.zeros(STATE_SIZE), mirrored
        self.teams, self.half, self.over = ("left", "right"), 3000, False
        self.shoot_out: tuple[int, int] | None = None
        self._now = named(self.state)
        self._now["mode"] = rules.BEFORE_KICK_OFF
        self._now["holder"] = self._now["toucher"] = self._now["kicker"] = self._now["taker"] = NOBODY
        self._kinds: dict[int, dict[str, float]] = {}
        self._kind_ids, self._flags = np.zeros(PLAYERS, int), np.zeros(PLAYERS, int)
        self._counts: Floats | None = None
        self._call, self._shooting_out = "", False
        self._has_capacity = True

    def log(self, states: Floats, *, truncated: bool) -> GameLog:
        """The match with these states, and the names, types and goalies that have been read so far."""
        goalies = np.flatnonzero(self._flags & GOALIE).tolist()
        types = [self._kinds.get(kind, DEFAULT) for kind in self._kind_ids.tolist()]
        return GameLog(states, self.teams, self.half, goalies, types, self.shoot_out, truncated, self._has_capacity)

    def take(self, line: str) -> bool:
        """Read one record. True if it was a frame. Raises ValueError, and changes nothing, if it is damaged."""
        kind = line.partition(" ")[0]
        if len(line) > MAX_LINE:
            raise ValueError(f"it is longer than the limit of {MAX_LINE:,} characters")
        if not (kind.startswith("(") and line.endswith(")")):
            raise ValueError("this is not a whole record")
        if kind == "(show" and (live := _LIVE.match(line)):  # a monitor is told the mode and the score in each frame
            self._show(f"{live[1]}{line[live.end() :]}", names.numbered_mode(int(live[2])))
            self.take(f"(team 0 {live[3]})")
        elif kind == "(show":
            self._show(line, self._call)
        elif kind == "(playmode":
            self._play_mode(_whole(_MODE, line, "playmode")[1])
        elif kind == "(team":
            found = _whole(_TEAM, line, "team")
            left, right = (1, 0) if self._mirrored else (0, 1)
            self.teams = found[1 + left], found[1 + right]
            self._now["score"] = int(found[3 + left]), int(found[3 + right])
            self.shoot_out = (int(found[5 + left]), int(found[5 + right])) if found[5] else None
        elif kind == "(player_type":
            number, values = names.player_type(line)
            if not 0 <= number < _TYPE_IDS:
                raise ValueError(f"a player type's id must be from 0 to {_TYPE_IDS - 1}")
            self._kinds[number] = values
        elif kind == "(server_param":
            self.half = max(0, round(names.parameters(line).get("half_time", 0) / rules.CYCLE)) or self.half
        return kind == "(show"

    def _play_mode(self, call: str) -> None:
        name, side, _ = names.split_call(call)
        mode, now = names.mode_of(name or "before_kick_off"), self._now
        if mode is None:
            raise ValueError(f"there is no play mode called {call[:40]!r}")
        now["mode"], now["side"], now["mode_age"], now["holder"] = mode, side, -1, NOBODY
        if self._mirrored and call != name:
            now["side"] = 1 - side
        self._call, self._shooting_out, self.over = call, name in names.SHOOT_OUT, mode == rules.TIME_OVER

    def _show(self, line: str, call: str) -> None:
        head, found = _SHOW.match(line), _PLAYER.findall(line)
        if not head or not found or len(found) != line.count("((") - 1 or not line.endswith(")))"):
            raise ValueError("this frame's ball or players cannot be read")
        if call != self._call:
            self._play_mode(call)
        slots = [((side == "r") != self._mirrored) * TEAM + int(number) - 1 for side, number, *_ in found]
        numbers = np.array([[float(value or rules.CAPACITY) for value in row[4:]] for row in found])
        self._has_capacity = bool(found[0][4 + _MEASURED.index("capacity")])
        if self._mirrored:
            numbers[:, :4], numbers[:, 4] = -numbers[:, :4], numbers[:, 4] % 360.0 - 180.0
        now, flags, players = self._now, self._flags, self._now["players"]
        now["time"] = int(head[1])
        now["mode_age"] += 1
        for name, value in zip(("x", "y", "vx", "vy"), head.groups()[1:], strict=True):
            now["ball"][name] = -float(value) if self._mirrored else float(value)
        flags &= GOALIE
        flags[slots] |= [int(row[3], 16) for row in found]
        self._kind_ids[slots] = [int(row[2]) for row in found]
        for name, column in zip(_MEASURED, numbers.T, strict=False):
            players[name][slots] = column
        players["present"] = (flags & PRESENT > 0) & (flags & RED_CARD == 0)
        bits = 1 << np.arange(PLAYERS)
        now["booked"], now["sent_off"] = bits @ (flags & YELLOW_CARD > 0), bits @ (flags & RED_CARD > 0)
        counts = np.zeros((PLAYERS, 3)) if self._counts is None else self._counts.copy()
        counts[slots] = numbers[:, len(_MEASURED) :]
        if self._counts is None:  # in a log that starts late, the first counts are not new commands
            self._counts = counts * (now["time"] > 1)
        self._touch(*((counts > self._counts) & (not self._shooting_out)).T)
        self._counts = counts

    def _touch(self, kicked: Floats, caught: Floats, tackled: Floats) -> None:
        now, flags, players = self._now, self._flags, self._now["players"]
        events = players["event"]
        events[:] = np.where(flags & (TACKLE | TACKLE_FAILED) == TACKLE, rules.TACKLE_WON, rules.TACKLE_LOST) * tackled
        events[(caught > 0) & (flags & CATCH_FAILED == 0)] = rules.CAUGHT
        events[kicked > 0] = rules.KICKED
        players["frozen"] = np.where(tackled, rules.TACKLE_FREEZE, np.maximum(players["frozen"], 1)) - 1
        for slot in np.flatnonzero((events > 0) & (events != rules.TACKLE_LOST)).tolist():
            now["toucher"] = slot
            if events[slot] != rules.CAUGHT:
                now["kicker"] = slot
            elif now["mode"] == rules.FREE_KICK:
                now["holder"] = slot
        if now["mode"] != rules.PLAY_ON and now["mode_age"] == 0:
            now["kicker"] = NOBODY


def _whole(pattern: re.Pattern[str], line: str, kind: str) -> re.Match[str]:
    if found := pattern.fullmatch(line):
        return found
    raise ValueError(f"this {kind} record cannot be read")


def _text(row: bytes) -> str:
    """Enough of a line to tell that it is too long, at up to four bytes a character."""
    return row[: 4 * MAX_LINE + 1].decode(errors="replace")


def _records(data: bytes, source: str) -> Iterator[tuple[int, str]]:
    """The records of a log in the text form, each with the number of its line."""
    is_json = re.match(rb"\s*\[", data)
    objects = data.count(b"{") - data.count(b'"unum"')  # but for the players, a record has two or three
    lines = objects // 2 if is_json else max(data.count(b"\n"), data.count(b"\r"))
    if lines > MAX_LINES or data.count(b'"show"' if is_json else b"(show ") > MAX_FRAMES:
        raise InputError(f"{source}: the log is longer than the limit of {MAX_FRAMES:,} frames or {MAX_LINES:,} lines")
    if is_json:
        return json_log.text_records(data.decode(errors="replace"), MAX_LINE)
    rows = ((number, _text(row)) for number, row in enumerate(map(bytes.strip, data.splitlines()), 1) if row)
    _, header = next(rows, (0, ""))
    if not header:
        raise InputError(f"{source}: the file is empty")
    if header not in HEADERS:
        raise InputError(
            f"{source}: a game log starts with {', '.join(HEADERS)} or [, and this file with {header[:8]!r}. "
            "Convert a binary log with librcsc's `rcgverconv -v 6`, and save a text log as UTF-8"
        )
    return rows


def parse_log(data: bytes, source: str) -> GameLog:
    """The match in the bytes of a log. A last record that was cut short is left out; damage elsewhere is an error."""
    reader, frames, cut = LogReader(), [], False
    records = chain(_records(data.removeprefix(codecs.BOM_UTF8), source), [(0, "")])
    for (number, line), (following, _) in pairwise(records):
        try:
            if line in HEADERS:
                raise ValueError("a second log starts here")
            if reader.take(line):
                frames.append(reader.state.copy())
        except ValueError as error:
            if following:
                raise InputError(f"{source}: line {number}: {error}. Mend it, or cut the log before it") from None
            cut = True
    if not frames:
        raise InputError(f"{source}: the log has no frames. The server logs none until the kick-off")
    states = np.array([frames[0], *frames])
    start, last = named(states)[0], named(states)[-1]
    start["time"], start["mode"], start["side"] = max(0, start["time"] - 1), rules.BEFORE_KICK_OFF, rules.LEFT
    start["players"]["event"], last["score"] = rules.NO_EVENT, named(reader.state)["score"]
    return reader.log(states, truncated=cut or not reader.over)
