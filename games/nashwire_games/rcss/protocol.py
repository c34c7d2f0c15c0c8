"""The messages of protocol version 19 that a player or a coach gets, and the commands that a player sends.

Each reader takes one message and raises ValueError if it is not of its kind. All is in the pitch's frame.
"""

import math
import re
from typing import NamedTuple

import numpy as np

from nashwire_games.interface import Floats
from nashwire_games.rcss.names import NUMBER
from nashwire_games.soccer import rules
from nashwire_games.soccer.rules import NOBODY, TEAM
from nashwire_games.soccer.sensors import (
    BALL,
    FOULED,
    KICKING,
    LANDMARKS,
    NO_DEED,
    OURS,
    SOMEONE,
    TACKLING,
    THEIRS,
    BodySense,
)

VERSION = 19
WIDTHS = ("", "narrow", "normal", "wide")
TEAM_NAME = re.compile(r"[-_a-zA-Z0-9]{1,15}")
_DEEDS = {"": NO_DEED, "k": KICKING, "t": TACKLING, "f": FOULED}


_N, _SHIRT = f"({NUMBER})", "(1[01]|[1-9])"
_INIT = re.compile(rf"\(init ([lr]) {_SHIRT} (\w+)\)")
_BODY = re.compile(
    rf"\(sense_body (\d{{1,9}}) \(view_mode \w+ (narrow|normal|wide)\) \(stamina {_N} {_N} {_N}\) \(speed {_N} {_N}\) "
    rf"\(head_angle {_N}\) \(kick {_N}\) \(dash {_N}\) \(turn {_N}\) \(say \d+\) \(turn_neck {_N}\) \(catch \d+\) "
    rf"\(move {_N}\).*?\(tackle \(expires {_N}\) \(count {_N}\)\) \(collision (.*?)\) \(foul \(charged {_N}\)"
)
_FLAG = re.compile(rf"\(\(([fg] [a-z0-9 ]+)\) {_N} {_N}")
_MOVER = re.compile(
    rf'\(\(([pPbB])(?: "([^"]*)"(?: {_SHIRT})?( goalie)?)?\) {_N} {_N}(?: {_N} {_N}(?: {_N})?)?[^()tk]*([tk]?)\)'
)
_FULL_BALL = re.compile(rf"\(\(b\) {_N} {_N} {_N} {_N}\)")
_FULL_PLAYER = re.compile(
    rf"\(\(p ([lr]) {_SHIRT} (g )?(\d{{1,3}})\) {_N} {_N} {_N} {_N} {_N} {_N}[^(]*\(focus_point[^)]*\) "
    rf"\(stamina {_N} {_N} \S+ {_N}\) ?([ktf]?)"
)
_CALL = re.compile(r"\(hear \d+ referee (\w+)\)")
_SPEECH = re.compile(rf'\(hear \d+ -?\d+ our {_SHIRT} "([^"]*)"\)')
_LOOK = re.compile(r"\(ok look (\d{1,9}) ")
_LOOKED_AT = re.compile(rf'\(\(p "([^"]*)" {_SHIRT}(?: goalie)?\)(?: {NUMBER}){{6}}( {NUMBER})?')
_SUBSTITUTION = re.compile(rf"\(change_player_type {_SHIRT} (\d{{1,3}})\)")


class Sight(NamedTuple):
    flags: Floats  # (flags, 4): x, y, distance, direction
    movers: Floats  # (objects, 9), in the columns from WHO to HEADING


class Fullstate(NamedTuple):
    ball: list[float]  # x, y, vx, vy
    players: Floats  # (players, 13): slot, goalie, type, deed, x, y, vx, vy, body, neck, stamina, effort, capacity


def _found(found: re.Match[str] | None, kind: str) -> re.Match[str]:
    if found is None:
        raise ValueError(f"this is no {kind} message of protocol version {VERSION}")
    return found


def kind_of(message: str) -> str:
    """A message's first word."""
    return message[1:24].partition(" ")[0].rstrip(")")


def read_init(message: str) -> tuple[int, int, str]:
    """The side, the shirt from 0, and the play mode."""
    side, number, mode = _found(_INIT.match(message), "init").groups()
    return int(side == "r"), int(number) - 1, mode


def read_body(message: str) -> BodySense:
    time, width, *middle, tackling, tackles, hit, fouled = _found(_BODY.match(message), "sense_body").groups()
    frozen = max(float(tackling), float(fouled))
    numbers = [float(time), WIDTHS.index(width), *map(float, middle), float(tackles), frozen]
    sense: BodySense = np.array([*numbers, "ball" in hit, hit != "none"], np.float64).view(BodySense.dtype)[0]
    return sense


def read_see(message: str, team: str) -> Sight:
    """What a player of this team saw. Lines, and flags that are too near to tell apart, are left out."""
    flags = [
        (*LANDMARKS[name], float(far), float(way)) for name, far, way in _FLAG.findall(message) if name in LANDMARKS
    ]
    movers = []
    for kind, name, number, goalie, *measures, deed in _MOVER.findall(message):
        who = BALL if kind in "bB" else SOMEONE if not name else OURS if name == team else THEIRS
        shirt = int(number) - 1 if number else NOBODY
        movers.append((who, shirt, bool(goalie), _DEEDS[deed], *[float(value or "nan") for value in measures]))
    return Sight(np.array(flags, np.float64).reshape(-1, 4), np.array(movers, np.float64).reshape(-1, 9))


def read_fullstate(message: str) -> Fullstate:
    ball = [float(value) for value in _found(_FULL_BALL.search(message), "fullstate").groups()]
    players = [
        ((side == "r") * TEAM + int(number) - 1, bool(goalie), int(kind), _DEEDS[deed], *map(float, measures))
        for side, number, goalie, kind, *measures, deed in _FULL_PLAYER.findall(message)
    ]
    return Fullstate(ball, np.array(players, np.float64).reshape(-1, 13))


def read_call(message: str) -> str | None:
    """What the referee said, if this `hear` is the referee's."""
    return found[1] if (found := _CALL.match(message)) else None


def read_speech(message: str) -> tuple[int, str] | None:
    """The shirt and the words, if this `hear` is a team-mate's."""
    return (int(found[1]) - 1, found[2]) if (found := _SPEECH.match(message)) else None


def read_substitution(message: str) -> tuple[int, int] | None:
    """The shirt and its new type, if the substitute is a team-mate. An opponent's type is not told."""
    return (int(found[1]) - 1, int(found[2])) if (found := _SUBSTITUTION.match(message)) else None


def read_look(message: str, team: str) -> tuple[int, dict[int, bool]]:
    """From the answer to a coach's `look`: the time, and for each shirt of this team whether its arm is raised."""
    time = int(_found(_LOOK.match(message), "look")[1])
    return time, {int(number) - 1: bool(arm) for name, number, arm in _LOOKED_AT.findall(message) if name == team}


def commands(action: list[float]) -> str:
    """An action as the server's commands. The neck always turns, if only by 0, so its count shows a missed cycle."""
    kind, first, second, third, fourth, neck = (value if math.isfinite(value) else 0.0 for value in action)
    body = {
        rules.DASH: "(dash {0:.2f} {1:.2f})",
        rules.DASH_LEGS: "(dash (l {0:.2f} {1:.2f}) (r {2:.2f} {3:.2f}))",
        rules.TURN: "(turn {0:.2f})",
        rules.KICK: "(kick {0:.2f} {1:.2f})",
        rules.TACKLE: "(tackle {0:.2f} on)" if second > 0 else "(tackle {0:.2f} off)",
        rules.CATCH: "(catch {0:.2f})",
        rules.MOVE: "(move {0:.2f} {1:.2f})",
    }.get(int(kind), "")
    return f"{body.format(first, second, third, fourth)}(turn_neck {neck:.2f})"
