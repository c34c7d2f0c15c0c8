"""Episodic tasks: where they start, and when they end. They are played under the match's referee, and end before it.

Keepaway is that of "Reinforcement Learning for RoboCup-Soccer Keepaway", with the starts and ends of rcssserver.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from nashwire_games.soccer import rules
from nashwire_games.soccer.geometry import bearing, length
from nashwire_games.soccer.physics import START
from nashwire_games.soccer.records import inner
from nashwire_games.soccer.rules import HALF_LENGTH, HALF_WIDTH, LEFT, NOBODY, PLAY_ON, PLAYERS, TEAM
from nashwire_games.soccer.state import Match, SensedState
from nashwire_schemas import rng
from nashwire_schemas.errors import InputError
from nashwire_schemas.messages import Json

if TYPE_CHECKING:
    from nashwire_schemas.soccer_task import Task

KEEPAWAY, ATTACK = 1, 2
OUTCOMES = (None, "time_over", "out", "taken", "goal", "untouched", "stopped")
TIME_OVER, OUT, TAKEN, GOAL, UNTOUCHED, STOPPED = range(1, 7)
REACH = 1.085  # of the default player type, by which the server judges all
ATTACKERS = [10, 8, 9, 6, 7, 5, 3, 4, 1, 2, 2]  # the roles that a team without a goalie takes, by shirt


def goalies(kind: str | None) -> list[int]:
    """The goalies' slots in a task of this kind, or with None in a match."""
    return {None: [0, TEAM], "attack": [TEAM], "keepaway": []}[kind]


def _usual_start(task: Task) -> dict[str, list[list[float]]]:
    if task.kind == "attack":
        return {"ball": [[1, -27, 11, 27]], "left": [[1, -20, 11, 20]], "right": [[49, -1, 50, 1], [26, -18, 42, 18]]}
    x0, y0, x1, y1 = task.region
    x, y = (x0 + x1) / 2, (y0 + y1) / 2
    corners = [[x0, y0, x0 + 3, y0 + 3], [x1 - 3, y0, x1, y0 + 3], [x1 - 3, y1 - 3, x1, y1]]
    return {
        "ball": [[x0 + 4, y0 + 4]],
        "left": [*corners, [x - 1, y - 1, x + 1, y + 1]],
        "right": [[x0, y1 - 3, x0 + 3, y1]],
    }


def rules_of(task: Task, sizes: tuple[int, int], ticks: int) -> dict[str, Json]:
    """The plain data that fills `TaskRules`. Raises `InputError` for a task that would end as it begins."""
    start, usual = task.start, _usual_start(task)
    # The pitch's own lines are left to the match's referee.
    lines = HALF_LENGTH, HALF_WIDTH, HALF_LENGTH, HALF_WIDTH
    bounds = [edge * 2 if abs(edge) == line else edge for edge, line in zip(task.region, lines, strict=True)]
    ball = ((start.ball or usual["ball"][0]) * 2)[:4]
    if not (bounds[0] < ball[0] <= ball[2] < bounds[2] and bounds[1] < ball[1] <= ball[3] < bounds[3]):
        raise InputError(f"task.start.ball: {ball} is not inside task.region. Move it, or widen the region")
    if task.kind == "keepaway" and (start.mode != "play_on" or task.offside):
        raise InputError("task: keepaway has no restarts and no offside. Remove start.mode and offside")
    starts = []
    for side, given, size in zip(rules.SIDES, (start.left, start.right), sizes, strict=True):
        if given and len(given) > size:
            raise InputError(f"task.start.{side} has {len(given)} places for {size} players. Remove some")
        places = given or usual[side]
        starts += [(places[min(shirt, len(places) - 1)] * 2)[:4] for shirt in range(TEAM)]
    return {
        "kind": KEEPAWAY if task.kind == "keepaway" else ATTACK,
        "ticks": ticks,
        "take_cycles": task.take_cycles,
        "untouched": round(task.untouched / rules.CYCLE) if task.untouched else ticks + 1,
        "offside": task.offside,
        "mode": rules.MODES.index(start.mode),
        "rotating": task.kind == "keepaway" and not start.left,
        "bounds": bounds,
        "starts": [*starts, ball],
    }


@inner
def place(state: SensedState, match: Match, seed: int) -> None:
    """Turn a match's first state into the task's for this seed. The players face the ball."""
    task, ball, size = match.task, state.ball, int(match.side_size)
    across, down, turn, _ = rng.draw(seed, START, PLAYERS, 0, 0)
    box, first = task.starts[PLAYERS], int(turn * size) * task.rotating
    ball.x, ball.y = box[0] + across * (box[2] - box[0]), box[1] + down * (box[3] - box[1])
    state.mode, state.side = task.mode, LEFT
    for slot in range(PLAYERS):
        player, box = state.players[slot], task.starts[(slot + first) % size if slot < size else slot]
        if player.present:
            across, down, _, _ = rng.draw(seed, START, slot, 0, 0)
            player.x, player.y = box[0] + across * (box[2] - box[0]), box[1] + down * (box[3] - box[1])
            player.body = bearing(ball.x - player.x, ball.y - player.y)


@inner
def _whistled(state: SensedState) -> int:
    """The outcome for a stoppage that the match's referee has just called."""
    if state.mode == rules.GOAL and state.side == LEFT:
        return GOAL
    if rules.KICK_IN <= state.mode <= rules.GOAL_KICK:
        return OUT
    return TAKEN if state.holder != NOBODY else STOPPED


@inner
def judge(state: SensedState, match: Match) -> None:
    """After a cycle, end the episode if its time has come.

    Each cycle with a right player in reach of the ball counts towards `take_cycles`. One with only a left player in
    reach clears the count. As on the server, the episode ends in the cycle after the count is full.
    """
    task, now, ball = match.task, state.task, state.ball
    state.stuck_for, state.marked = 0.0, state.marked * task.offside
    now.untouched = 0.0 if state.touches or state.mode != PLAY_ON else now.untouched + 1.0
    if state.mode != PLAY_ON and state.mode_age <= 1.0 and (state.time != 1.0 or state.mode != task.mode):
        now.outcome = _whistled(state)
    elif not (task.bounds[0] < ball.x < task.bounds[2] and task.bounds[1] < ball.y < task.bounds[3]):
        now.outcome = OUT
    elif now.take_cycles >= task.take_cycles:
        now.outcome = TAKEN
    elif now.untouched >= task.untouched:
        now.outcome = UNTOUCHED
    elif state.time >= task.ticks:
        now.outcome = TIME_OVER
    else:
        nearest = NOBODY  # a right player, if there is one in reach
        for slot in range(PLAYERS):
            player = state.players[slot]
            if player.present and length(player.x - ball.x, player.y - ball.y) < REACH:
                nearest = slot
        if nearest != NOBODY:
            now.take_cycles = now.take_cycles + 1.0 if nearest >= TEAM else 0.0


@inner
def outcome(state: SensedState) -> int:
    """How a match or a task has ended, as a place in OUTCOMES."""
    return TIME_OVER if state.mode == rules.TIME_OVER else int(state.task.outcome)
