"""A match in numbers, from arrays with one row for each frame. A game log can fill these as well as a record can.

docs/soccer.md defines each figure.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nashwire_games.interface import Floats
from nashwire_games.soccer import rules
from nashwire_games.soccer.rules import PLAY_ON, TEAM
from nashwire_games.soccer.state import named

Array = NDArray[Any]
SHOT_RANGE, SHOT_SPEED, SHOT_WIDTH, SHOT_MERGE, JUMP = 35.0, 1.5, 10.0, 3, 1.5
SET_PLAYS = {
    "kick_ins": rules.KICK_IN,
    "corners": rules.CORNER_KICK,
    "goal_kicks": rules.GOAL_KICK,
    "offsides": rules.OFFSIDE,
    "free_kicks": rules.FREE_KICK,
    "indirect_free_kicks": rules.INDIRECT_FREE_KICK,
    "fouls": rules.FOUL,
    "back_passes": rules.BACK_PASS,
    "free_kick_faults": rules.FREE_KICK_FAULT,
    "catch_faults": rules.CATCH_FAULT,
}


class Frames(NamedTuple):
    """The state after each cycle. Positions and velocities are complex numbers, x + iy."""

    time: Array  # (frames,)
    mode: Array  # (frames,)
    side: Array  # (frames,)
    ball: Array  # (frames,)
    ball_velocity: Array  # (frames,)
    events: Array  # (frames, 22): rules.KICKED and its kin
    outfield: Array  # (frames, 22): present, and not a goalie
    positions: Array  # (frames, 22)
    velocities: Array  # (frames, 22)
    last: dict[str, Array]  # stamina, recovery and capacity at the end, each (22,)
    score: tuple[int, int]


def _paired(records: Array, first: str) -> Array:
    """A field and the one after it, as complex numbers that share their memory."""
    fields: Any = records.dtype.fields
    pair = {"names": ["pair"], "formats": [np.complex128], "offsets": [fields[first][1]]}
    return records.view(np.dtype({**pair, "itemsize": records.dtype.itemsize}))["pair"]  # type: ignore[call-overload]


def frames_of(states: Floats) -> Frames:
    """The frames of a record's states."""
    rows = named(states)
    ball, players = rows["ball"], rows["players"]
    left, right = rows["score"][-1]
    return Frames(
        time=rows["time"],
        mode=rows["mode"],
        side=rows["side"],
        ball=_paired(ball, "x"),
        ball_velocity=_paired(ball, "vx"),
        events=players["event"],
        outfield=(players["present"] > 0) & (np.arange(rules.PLAYERS) % TEAM > 0),
        positions=_paired(players, "x"),
        velocities=_paired(players, "vx"),
        last={name: players[name][-1] for name in ("stamina", "recovery", "capacity")},
        score=(int(left), int(right)),
    )


def _mean(values: Array) -> float:
    return float(values.mean()) if values.size else 0.0


def _shots(frames: Frames, at: Array, by: Array, begun: Array) -> dict[str, float]:
    """`at` and `by` are the frame and the player of each uncontested kick or tackle."""
    sign = 1 - 2 * (by // TEAM)
    before, after, velocity = sign * frames.ball[at - 1], sign * frames.ball[at], sign * frames.ball_velocity[at]
    way = rules.HALF_LENGTH - after.real
    reaches = (np.abs(velocity) >= SHOT_SPEED) & (velocity.real / (1 - rules.BALL_DECAY) >= np.maximum(way, 1e-9))
    miss = np.abs(after.imag + velocity.imag * way / np.where(reaches, velocity.real, 1.0))
    scored = begun[at] & (frames.mode[at] == rules.GOAL) & (frames.side[at] == by // TEAM)
    shot = (np.abs(before - rules.HALF_LENGTH) <= SHOT_RANGE) & (scored | (reaches & (miss <= SHOT_WIDTH)))
    on_target = (scored | (miss <= rules.GOAL_Y))[shot]
    final = np.ones(len(on_target), dtype=bool)
    final[:-1] = (np.diff(by[shot]) != 0) | (np.diff(frames.time[at[shot]]) > SHOT_MERGE)
    return {"shots": int(final.sum()), "shots_on_target": int((final & on_target).sum())}


def _touches(frames: Frames, begun: Array) -> dict[str, float]:
    """All that follows from who touched the ball. `begun` marks the frames in which a stoppage begins."""
    rows, slots = np.nonzero(frames.events)
    events = frames.events[rows, slots]
    counts = np.bincount(events.astype(int), minlength=rules.CAUGHT + 1).tolist()
    touch = events != rules.TACKLE_LOST
    rows, slots, events = rows[touch], slots[touch], events[touch]
    contested = np.isin(rows, np.intersect1d(rows[slots < TEAM], rows[slots >= TEAM]))
    breaks = np.cumsum(contested)[~contested]
    at, by, events = rows[~contested], slots[~contested], events[~contested]
    # A stoppage that begins in the frame of a touch, such as a catch, comes after that touch.
    unbroken = np.diff((np.cumsum(begun) - begun)[at]) == 0
    same_team = np.diff(by // TEAM) == 0
    passes = (events[:-1] == rules.KICKED) & same_team & (np.diff(by) != 0) & (np.diff(at) > 0)
    passes &= unbroken & (np.diff(breaks) == 0)
    struck = events != rules.CAUGHT
    return _shots(frames, at[struck], by[struck], begun) | {
        "kicks": counts[rules.KICKED],
        "tackles": counts[rules.TACKLE_WON] + counts[rules.TACKLE_LOST],
        "tackles_won": counts[rules.TACKLE_WON],
        "catches": counts[rules.CAUGHT],
        "completed_passes": int(passes.sum()),
        "mean_pass_length": _mean(np.abs(np.diff(frames.ball[np.maximum(at - 1, 0)]))[passes]),
        "possession_changes": int((~same_team).sum()),
        "possession_changes_open_play": int((~same_team & unbroken).sum()),
    }


def _motion(frames: Frames, playing: Array) -> dict[str, float]:
    both = playing[1:] & playing[:-1]
    strides = np.abs(np.diff(frames.positions, axis=0))
    running = both[:, None] & frames.outfield[1:] & (strides < JUMP)
    ball, velocity = frames.ball, frames.ball_velocity
    free = both & (np.abs(velocity[:-1]) > 0.5) & (np.abs(ball.real[:-1]) < 49) & ~frames.events[1:].any(axis=1)
    change = np.abs(velocity[1:][free] / rules.BALL_DECAY / velocity[:-1][free] - 1)
    noise = change[change < 0.5]  # a collision reverses the ball
    return {
        "mean_player_speed": _mean(strides[running]),
        "mean_player_stored_speed": _mean(np.abs(frames.velocities[1:])[running]),
        "mean_ball_speed": _mean(np.abs(np.diff(ball))[both]),
        **{f"end_{name}": _mean(values[frames.outfield[-1]]) for name, values in frames.last.items()},
        "ball_noise_mean": _mean(noise),
        "ball_noise_max": float(noise.max(initial=0.0)),
    }


def statistics(frames: Frames) -> dict[str, float]:
    """Every figure of one match, both teams together."""
    mode, playing = frames.mode, frames.mode == PLAY_ON
    entered = (np.diff(mode, prepend=-1) != 0) | (np.diff(frames.side, prepend=-1) != 0)
    ticked = np.diff(frames.time, prepend=0) > 0
    logged = mode != rules.BEFORE_KICK_OFF  # the server leaves these frames out of its logs
    return {
        "goals": sum(frames.score),
        **_touches(frames, entered & ~playing),
        "cycles": int((ticked & logged).sum()),
        "frames": int(logged.sum()),
        "play_on_share": _mean(playing[ticked & logged]),
        "play_on_share_of_frames": _mean(playing[logged]),
        **{name: int((entered & (mode == kind)).sum()) for name, kind in SET_PLAYS.items()},
        **_motion(frames, playing),
    }
