"""A match in numbers, from arrays with one row for each frame. A game log can fill these as well as a record can.

docs/soccer.md defines each figure. A mean or a greatest value of nothing is None.
"""

from collections.abc import Sequence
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


class Touches(NamedTuple):
    """The uncontested touches of the ball, in order. Each array is (touches,)."""

    at: Array  # the frame that follows it
    by: Array  # the slot of the player
    events: Array  # rules.KICKED and its kin
    open_play: Array  # no stoppage began between it and the next touch
    passes: Array  # it began a completed pass to the player of the next touch
    shots: Array
    on_target: Array  # of the shots alone, as is the next
    goals: Array


def _paired(records: Array, first: str) -> Array:
    """A field and the one after it, as complex numbers that share their memory."""
    fields: Any = records.dtype.fields
    pair = {"names": ["pair"], "formats": [np.complex128], "offsets": [fields[first][1]]}
    return records.view(np.dtype({**pair, "itemsize": records.dtype.itemsize}))["pair"]  # type: ignore[call-overload]


def frames_of(states: Floats, goalies: Sequence[int]) -> Frames:
    """The frames of a record's states. `goalies` has their slots: in a task, a team may have none."""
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
        outfield=(players["present"] > 0) & ~np.isin(np.arange(rules.PLAYERS), goalies),
        positions=_paired(players, "x"),
        velocities=_paired(players, "vx"),
        last={name: players[name][-1] for name in ("stamina", "recovery", "capacity")},
        score=(int(left), int(right)),
    )


def _mean(values: Array) -> float | None:
    return float(values.mean()) if values.size else None


def _shots(frames: Frames, at: Array, by: Array, struck: Array, begun: Array) -> tuple[Array, Array, Array]:
    """Which touches are shots, shots on target and goals. Of one player's shots in quick succession the last counts."""
    sign = 1 - 2 * (by // TEAM)
    before, after, velocity = sign * frames.ball[at - 1], sign * frames.ball[at], sign * frames.ball_velocity[at]
    way = rules.HALF_LENGTH - after.real
    reaches = (np.abs(velocity) >= SHOT_SPEED) & (velocity.real / (1 - rules.BALL_DECAY) >= np.maximum(way, 1e-9))
    miss = np.abs(after.imag + velocity.imag * way / np.where(reaches, velocity.real, 1.0))
    scored = begun[at] & (frames.mode[at] == rules.GOAL) & (frames.side[at] == by // TEAM)
    shot = struck & (np.abs(before - rules.HALF_LENGTH) <= SHOT_RANGE) & (scored | (reaches & (miss <= SHOT_WIDTH)))
    tries = np.flatnonzero(shot)
    shot[tries[:-1]] = (np.diff(by[tries]) != 0) | (np.diff(frames.time[at[tries]]) > SHOT_MERGE)
    # A shot has scored if it is its team's last touch before a stoppage, and that is its team's goal.
    stops = np.append(np.flatnonzero(begun), len(begun) - 1)
    end = stops[np.searchsorted(stops, at)]
    goal = shot & (frames.mode[end] == rules.GOAL) & (frames.side[end] == by // TEAM)
    for side in rules.LEFT, rules.RIGHT:
        own = np.flatnonzero(by // TEAM == side)
        goal[own[:-1]] &= np.diff(end[own]) != 0
    return shot, shot & (scored | (miss <= rules.GOAL_Y)), goal


def _entered(frames: Frames) -> Array:
    """The frames in which a play mode begins."""
    entered: Array = (np.diff(frames.mode, prepend=-1) != 0) | (np.diff(frames.side, prepend=-1) != 0)
    return entered


def touches_of(frames: Frames) -> Touches:
    """Who touched the ball when, and which touches were passes and shots."""
    begun = _entered(frames) & (frames.mode != PLAY_ON)
    rows, slots = np.nonzero(frames.events)
    events = frames.events[rows, slots]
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
    open_play, completed = (np.append(values, False)[: len(at)] for values in (unbroken, passes))
    return Touches(at, by, events, open_play, completed, *_shots(frames, at, by, events != rules.CAUGHT, begun))


def _touch_figures(frames: Frames) -> dict[str, float | None]:
    touches = touches_of(frames)
    counts = np.bincount(frames.events[frames.events > 0].astype(int), minlength=rules.CAUGHT + 1).tolist()
    lost, passes = np.diff(touches.by // TEAM) != 0, touches.passes[:-1]
    return {
        "shots": int(touches.shots.sum()),
        "shots_on_target": int(touches.on_target.sum()),
        "kicks": counts[rules.KICKED],
        "tackles": counts[rules.TACKLE_WON] + counts[rules.TACKLE_LOST],
        "tackles_won": counts[rules.TACKLE_WON],
        "catches": counts[rules.CAUGHT],
        "completed_passes": int(passes.sum()),
        "mean_pass_length": _mean(np.abs(np.diff(frames.ball[np.maximum(touches.at - 1, 0)]))[passes]),
        "possession_changes": int(lost.sum()),
        "possession_changes_open_play": int((lost & touches.open_play[:-1]).sum()),
    }


def _motion(frames: Frames, playing: Array) -> dict[str, float | None]:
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
        "ball_noise_max": float(noise.max()) if noise.size else None,
    }


def statistics(frames: Frames) -> dict[str, float | None]:
    """Every figure of one match, both teams together."""
    mode, playing = frames.mode, frames.mode == PLAY_ON
    entered = _entered(frames)
    ticked = np.diff(frames.time, prepend=0) > 0
    logged = mode != rules.BEFORE_KICK_OFF  # the server leaves these frames out of its logs
    return {
        "goals": sum(frames.score),
        **_touch_figures(frames),
        "cycles": int((ticked & logged).sum()),
        "frames": int(logged.sum()),
        "play_on_share": _mean(playing[ticked & logged]),
        "play_on_share_of_frames": _mean(playing[logged]),
        **{name: int((entered & (mode == kind)).sum()) for name, kind in SET_PLAYS.items()},
        **_motion(frames, playing),
    }
