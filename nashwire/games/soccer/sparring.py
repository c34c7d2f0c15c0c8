"""A sparring partner fitted to a team's game logs: its formation by regression, and its tuning by trial matches."""

import json
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from nashwire.experiments.workers import Workers
from nashwire.games.soccer.kit import SoccerKit
from nashwire.games.soccer.rcss.logs import read_log
from nashwire.loading import load_game
from nashwire.runtime.local import Episode
from nashwire_games.interface import Floats
from nashwire_games.soccer import rules
from nashwire_games.soccer.rules import HALF_LENGTH, HALF_WIDTH, RIGHT, TEAM
from nashwire_games.soccer.state import named
from nashwire_games.soccer.statistics import Array, frames_of
from nashwire_schemas.errors import InputError, NashwireError
from nashwire_schemas.soccer import lines_by_depth

LEAST_PLAY = 1000  # cycles
SAMPLE_BALLS = (
    np.linspace(-HALF_LENGTH, HALF_LENGTH, 7)[:, None] + 1j * np.linspace(-HALF_WIDTH, HALF_WIDTH, 5)
).ravel()
BANDWIDTH = 12.0  # metres from a sample's ball, within which frames count for it
# Tuning that would move the formation is off, since the fitted positions already include such shifts.
PLAIN = {"line": 0.0, "drop": 0.0, "spread": 1.0, "squeeze": 1.0, "chase_shift": 0.0}
SEARCHED = {
    "possession": (0.0, 120.0),
    "pass_bonus": (-10.0, 10.0),
    "haste": (0.0, 1.0),
    "room": (0.0, 2.5),
    "breakaway": (0.0, 40.0),
    "width": (0.0, 0.6),
    "support": (0.0, 8.0),
    "mark_radius": (0.0, 13.0),
    "press_line": (-55.0, 60.0),
    "tackle_chance": (0.5, 0.95),
    "foul": (0.0, 1.0),
    "mark_gap": (0.5, 3.5),
    "mark_nearness": (0.0, 1.0),
    "tackle_care": (0.0, 3.0),
    "keeper_rest": (0.0, 2.0),
    "pass_caution": (-0.5, 1.0),
}
# The difference in each habit that counts as much as the others'.
SCALES = {
    "passes_a_minute": 12.0,
    "metres_gained_a_second": 3.0,
    "ball_from_middle": 8.0,
    "gap_to_ball": 3.0,
    "gap_to_opponents": 3.0,
    "tackles_a_match": 20.0,
    "fouls_a_match": 8.0,
    "mean_ball_x": 6.0,
    "percent_near_their_goal": 3.0,
    "percent_near_own_goal": 3.0,
    "goal_difference": 2.0,
}
MATCH_PLAY, NEAR_GOAL = 5400, 20.0  # the cycles of open play in a usual match; metres
TRIALS, ELITE = 32, 6


class OpenPlay(NamedTuple):
    """Open play in the frame of one team, whose players come first. Positions are x + iy."""

    ball: Array  # (frames,)
    players: Array  # (frames, 22)
    present: Array  # (frames, 22)
    toucher: Array  # (frames,): who touched the ball last
    tackles: Array  # (frames,): this and the next two count what the team did in the cycle that follows
    fouls: Array
    goals: Array  # less those that it conceded


def open_play(states: Floats, side: int, goalies: Sequence[int] = (0, TEAM)) -> OpenPlay:
    """The frames of `play_on` with all of this side on the pitch. Each goalie swaps slots with its number 1."""
    frames, sign, slots = frames_of(states, goalies), 1 - 2 * side, np.arange(2 * TEAM)
    for first, goalie in {goalie // TEAM * TEAM: goalie for goalie in goalies}.items():
        slots[[first, goalie]] = goalie, first
    slots = np.roll(slots, TEAM * side)
    events, positions = frames.events[:, slots], frames.positions[:, slots]
    outfield = (named(states)["players"]["present"][:, slots] > 0) & (np.arange(2 * TEAM) % TEAM > 0)
    touches = (events != rules.NO_EVENT) & (events != rules.TACKLE_LOST)
    last = np.maximum.accumulate(np.where(touches.any(axis=1), np.arange(len(events)), 0))
    playing = (frames.mode == rules.PLAY_ON) & outfield[:, 1:TEAM].all(axis=1)
    tackles = np.isin(events[:, :TEAM], (rules.TACKLE_WON, rules.TACKLE_LOST)).sum(axis=1)
    fouls = (frames.mode == rules.FOUL) & (frames.side == side)
    goals = (frames.mode == rules.GOAL) * np.where(frames.side == side, 1, -1)
    now = sign * frames.ball, sign * positions, outfield, touches.argmax(1)[last]
    return OpenPlay(*(each[playing] for each in (*now, *(np.append(each[1:], 0) for each in (tackles, fouls, goals)))))


def habits(play: OpenPlay) -> dict[str, float]:
    """How the team plays, and how well it does against the team that it met."""
    ball, ours, theirs = play.ball, play.players[:, 1:TEAM], play.players[:, TEAM + 1 :]
    attacking = play.toucher < TEAM
    onward = attacking[1:] & attacking[:-1] & (np.abs(np.diff(ball)) <= rules.BALL_SPEED)
    gaps = np.abs(ours[~attacking, :, None] - theirs[~attacking, None, :]).min(axis=1)
    figures = {
        "passes_a_minute": 600.0 * (np.diff(play.toucher) != 0)[onward],
        "metres_gained_a_second": 10.0 * np.diff(ball.real)[onward],
        "ball_from_middle": np.abs(ball.imag[attacking]),
        "gap_to_ball": np.abs(ours - ball[:, None]).min(axis=1)[~attacking],
        "gap_to_opponents": gaps[play.present[~attacking, TEAM + 1 :] & (theirs[~attacking].real < 0.0)],
        "tackles_a_match": MATCH_PLAY * play.tackles,
        "fouls_a_match": MATCH_PLAY * play.fouls,
        "mean_ball_x": ball.real,
        "percent_near_their_goal": 100.0 * (np.abs(ball - HALF_LENGTH) < NEAR_GOAL),
        "percent_near_own_goal": 100.0 * (np.abs(ball + HALF_LENGTH) < NEAR_GOAL),
        "goal_difference": MATCH_PLAY * play.goals,
    }
    return {name: float(values.sum() / max(values.size, 1)) for name, values in figures.items()}


def formation(play: OpenPlay) -> dict[str, Any]:
    """A Delaunay formation: each sample's positions are the intercepts of a locally weighted ridge regression.

    The regressor is d = (ball - sample ball) / BANDWIDTH, and a frame's weight is 1 / (1 + |d|^2)^3.
    """
    rows = []
    for ball in SAMPLE_BALLS:
        away = (play.ball - ball) / BANDWIDTH
        weights = 1.0 / (1.0 + np.abs(away) ** 2) ** 3
        features = np.column_stack([np.ones(len(away)), away.real, away.imag])
        weighted = features.T * weights / weights.sum()
        rows.append(
            np.linalg.solve(weighted @ features + np.diag([0.0, 0.05, 0.05]), weighted @ play.players[:, :TEAM])[0]
        )
    places = np.stack([np.real(rows).clip(-HALF_LENGTH, HALF_LENGTH), np.imag(rows).clip(-HALF_WIDTH, HALF_WIDTH)], 2)
    return {
        "lines": ["G", *lines_by_depth(places[:, 1:, 0].mean(axis=0).tolist())],
        "balls": np.column_stack([SAMPLE_BALLS.real, SAMPLE_BALLS.imag]).round(1).tolist(),
        "positions": places.round(1).tolist(),
    }


def _side_table(shape: dict[str, Any], fractions: Floats) -> dict[str, Any]:
    numbers = {
        name: round(low + fraction * (high - low), 2)
        for (name, (low, high)), fraction in zip(SEARCHED.items(), fractions.tolist(), strict=True)
    }
    return {"vision": "limited", "formation": shape, "tuning": PLAIN | numbers}


def _trial(shape: dict[str, Any], trial: tuple[int, Floats]) -> dict[str, float]:
    """The habits in one match against the shipped team, given its seed and each searched number from 0 to 1."""
    seed, fractions = trial
    table = {"game": "soccer", "left": {"vision": "limited"}, "learner": {"start": "shipped"}}
    episode = Episode(load_game(table | {"right": _side_table(shape, fractions)}, seed=seed))
    if episode.errors:
        raise NashwireError(f"the trial match with seed {seed} failed: {episode.errors[0]}")
    return habits(open_play(episode.trajectory.states, RIGHT))


def logged_play(logs: Sequence[Path], team: str) -> OpenPlay:
    """The open play of the team of this name in all the logs."""
    plays = []
    for path in logs:
        log = read_log(path)
        names = [name.lower() for name in log.teams]
        if team.lower() not in names:
            raise InputError(f"{path}: no team is called {team[:40]!r}. Give --team {' or '.join(log.teams)}")
        side = log.teams.index(team) if team in log.teams else names.index(team.lower())
        if not any(slot // TEAM == side for slot in log.goalies):
            raise InputError(f"{path}: {log.teams[side]} has no goalie in this log. Give logs in which it has one")
        plays.append(open_play(log.states, side, log.goalies))
    play = OpenPlay(*map(np.concatenate, zip(*plays, strict=True)))
    if len(play.ball) < LEAST_PLAY:
        raise InputError(
            f"the logs have {len(play.ball)} cycles of open play with eleven of {team}. Give {LEAST_PLAY:,} or more"
        )
    return play


def fit(
    logs: Sequence[Path], team: str, rounds: int, workers: int | None, progress: Callable[[int], None]
) -> tuple[dict[str, Any], dict[str, dict[str, float]]]:
    """A scenario's `[right]` table for the team of this name; and the habits, as `logged` and as `fitted`.

    The tuning is searched by the cross-entropy method, for the least squared error of the habits in their `SCALES`.
    Both teams of a trial have the server's senses.
    """
    play = logged_play(logs, team)
    shape, wanted, random = formation(play), habits(play), np.random.default_rng(0)
    mean, std = np.full(len(SEARCHED), 0.5), np.full(len(SEARCHED), 0.3)
    SoccerKit().prepare_many()
    with Workers(workers) as pool:
        for done in range(rounds):
            trials = random.normal(mean, std, (TRIALS, len(SEARCHED))).clip(0.0, 1.0)
            errors = [
                sum(((found[name] - value) / SCALES[name]) ** 2 for name, value in wanted.items())
                for found in pool.map(partial(_trial, shape), list(enumerate(trials, done * TRIALS)))
            ]
            best = trials[np.argsort(errors)[:ELITE]]
            mean, std = best.mean(axis=0), 0.5 * (std + best.std(axis=0))
            progress(done + 1)
        checks = pool.map(partial(_trial, shape), [(rounds * TRIALS + seed, mean) for seed in range(TRIALS // 2)])
    fitted = {name: float(np.mean([check[name] for check in checks])) for name in wanted}
    return _side_table(shape, mean), {"logged": wanted, "fitted": fitted}


def scenario_text(side: dict[str, Any]) -> str:
    """A scenario with this partner on the right."""
    shape = side["formation"]
    lines = ["# The right team was fitted to game logs by `nashwire fit`.", 'game = "soccer"', "seed = 1"]
    lines += ["", "[right]", f'vision = "{side["vision"]}"']
    lines += ["", "[right.tuning]", *(f"{name} = {value}" for name, value in side["tuning"].items())]
    lines += ["", "[right.formation]", *(f"{name} = {json.dumps(shape[name])}" for name in ("lines", "balls"))]
    return "\n".join([*lines, "positions = [", *(f"    {json.dumps(row)}," for row in shape["positions"]), "]", ""])
