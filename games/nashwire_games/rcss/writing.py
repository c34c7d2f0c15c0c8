"""From a soccer record to the lines of a game log, text version 6."""

import re
from collections.abc import Iterator

import numpy as np

from nashwire_games.interface import Floats, Trajectory
from nashwire_games.rcss import reading
from nashwire_games.rcss.game import RoboCupGame
from nashwire_games.rcss.names import TYPE_NAMES
from nashwire_games.soccer import rules
from nashwire_games.soccer.cycle import slot_of
from nashwire_games.soccer.game import SoccerGame
from nashwire_games.soccer.player_types import DEFAULT
from nashwire_games.soccer.rules import PLAYERS, SIDES, TEAM
from nashwire_games.soccer.state import named

_EVENT_FLAGS = np.array([0, reading.KICK, reading.TACKLE, reading.TACKLE | reading.TACKLE_FAILED, reading.CATCH])
_PLAYER = (
    " (({} {}) {} {:#x} {:.7g} {:.7g} {:.7g} {:.7g} {:.7g} {:.7g} (v h 120) (fp 0 0) (s {:g} {:g} {:g} {:g})"
    " (c {} {} {} {} {} {} 0 0 {} 0 0 0))"
)
_MOTION = ("x", "y", "vx", "vy", "body", "neck")


def _counts(game: SoccerGame, trajectory: Trajectory, events: Floats) -> Floats:
    """Running totals of kicks, dashes, turns, catches, moves, turns of the neck and tackles: (rows, slots, 7)."""
    actions = np.zeros((*events.shape, rules.ACTION_SIZE))
    actions[:, [slot_of(seat, game.side_size) for seat in range(len(game.agents))]] = trajectory.actions
    command = actions[..., rules.COMMAND]
    done = [
        events == rules.KICKED,
        (command == rules.DASH) | (command == rules.DASH_LEGS),
        command == rules.TURN,
        events == rules.CAUGHT,
        command == rules.MOVE,
        np.abs(actions[..., rules.NECK]) > 0,
        (events == rules.TACKLE_WON) | (events == rules.TACKLE_LOST),
    ]
    return np.cumsum(np.stack(done, axis=-1), axis=0)


def log_lines(game: SoccerGame, trajectory: Trajectory) -> Iterator[str]:
    """The log of a whole record. Like the server, it leaves out the frames before a kick-off."""
    types, goalies = game.types * 2, game.goalies
    teams = [f"{side}-{getattr(game.scenario, side).style}" for side in SIDES]
    if isinstance(game, RoboCupGame):
        types, teams = game.scenario.types, list(game.scenario.teams)
    left, right = (re.sub(r"[^-\w]", "_", team, flags=re.ASCII) for team in teams)
    kinds = list({tuple(kind.items()): kind for kind in (DEFAULT, *types)}.values())
    yield "ULG6"
    yield f"(server_param (half_time {max(1, round(game.half * rules.CYCLE))})(nr_extra_halfs 0)(penalty_shoot_outs 0))"
    yield f"(player_param (player_types {len(kinds)})(allow_mult_default_type 1))"
    for number, kind in enumerate(kinds):
        values = "".join(f"({TYPE_NAMES[name]} {value:g})" for name, value in kind.items())
        yield f"(player_type (id {number}){values})"

    rows = named(trajectory.states)
    players, slots = rows["players"], np.arange(PLAYERS)
    flags = _EVENT_FLAGS[players["event"].astype(int)] | reading.PRESENT | reading.GOALIE * np.isin(slots, goalies)
    flags *= players["present"] > 0
    for name, card in ("booked", reading.YELLOW_CARD), ("sent_off", reading.RED_CARD):
        flags |= card * (rows[name].astype(int)[:, None] >> slots & 1)
    numbers = np.stack([players[name] for name in (*_MOTION, "stamina", "effort", "recovery", "capacity")], axis=-1)
    numbers[..., : len(_MOTION)] = numbers[..., : len(_MOTION)].round(4) + 0.0
    counts = _counts(game, trajectory, players["event"])
    who = [("lr"[slot // TEAM], slot % TEAM + 1, kinds.index(kind)) for slot, kind in enumerate(types)]
    told_mode, told_score = "", None
    waiting = rows["mode"] == rules.BEFORE_KICK_OFF
    waiting[1:] |= waiting[:-1] & (np.diff(rows["time"]) == 0)
    for index in np.flatnonzero(~waiting).tolist():
        row = rows[index]
        time, mode = int(row["time"]), rules.mode_name(int(row["mode"]), int(row["side"]), False)
        if mode != told_mode:
            yield f"(playmode {time} {(told_mode := mode)})"
        if (score := f"{row['score'][0]:.0f} {row['score'][1]:.0f}") != told_score:
            yield f"(team {time} {left} {right} {(told_score := score)})"
        ball = " ".join(f"{round(row['ball'][name], 4) + 0.0:.7g}" for name in _MOTION[:4])
        parts = zip(who, flags[index].tolist(), numbers[index].tolist(), counts[index].tolist(), strict=True)
        shown = "".join(_PLAYER.format(*name, state, *values, *totals) for name, state, values, totals in parts)
        yield f"(show {time} ((b) {ball}){shown})"
