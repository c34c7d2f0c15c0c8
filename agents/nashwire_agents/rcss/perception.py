"""The compiled steps by which rcssserver's messages update a player's tracker."""

from pathlib import Path
from typing import Any

import numba
import numpy as np

from nashwire_agents.soccer import player
from nashwire_agents.soccer.deliberation import SOURCES, deliberate
from nashwire_agents.soccer.kalman import VX, VY, X, Y, restart
from nashwire_agents.soccer.model import Memory, Tactics, WorldModel
from nashwire_agents.soccer.perception import filtering, speech
from nashwire_agents.soccer.tracker import Tracker
from nashwire_games.soccer import rules, sensors
from nashwire_games.soccer.geometry import length
from nashwire_games.soccer.records import Floats, blank, entries
from nashwire_games.soccer.rules import BALL_DECAY, PLAYERS, TEAM

compiled = entries(*SOURCES, Path(__file__))
feel, hear, see = compiled(filtering.feel), compiled(speech.listen), compiled(filtering.see)


@compiled
def know(tracker: Tracker, side: int, x: float, y: float, vx: float, vy: float, table: Floats) -> None:
    """Take the truth: the ball, and the players of a `Fullstate`."""
    ball = tracker.ball.means
    touched = length(vx - BALL_DECAY * ball[VX], vy - BALL_DECAY * ball[VY]) > 0.06 * length(ball[VX], ball[VY])
    for index in range(PLAYERS):
        tracker.players[index].present = 0.0
    for row in range(len(table)):
        index, deed = (int(table[row, 0]) + side * TEAM) % PLAYERS, table[row, 3]
        player = tracker.players[index]
        tackling = deed == sensors.TACKLING and player.frozen <= 1.0
        frozen = rules.TACKLE_FREEZE - 1.0 if tackling else max(player.frozen - 1.0, 1.0)
        player.present, player.age, player.missing = 1.0, 0.0, 0.0
        player.frozen, player.goalie, player.body = frozen * (deed > sensors.KICKING), table[row, 1], table[row, 8]
        player.stamina, player.effort, player.capacity = table[row, 10], table[row, 11], table[row, 12]
        restart(player, table[row, 4], table[row, 5], table[row, 6], table[row, 7], 0.0, 0.0)
        if index == tracker.me:
            tracker.neck = table[row, 9]
        # A kick that misses shows as well, so the kicker must have been where the ball was.
        near = length(player.means[X] - ball[X], player.means[Y] - ball[Y]) < 2.5
        if touched and near and (deed == sensors.KICKING or tackling):
            tracker.kicker = index
    restart(tracker.ball, x, y, vx, vy, 0.0, 0.0)
    tracker.ball.age = tracker.ball.missing = 0.0


def prepare() -> None:
    """Compile the steps, or load them from the cache, before a server starts to wait for them."""
    world, tactics, memory, table = blank(WorldModel), blank(Tactics), blank(Memory), np.zeros((0, 0))
    calls: list[tuple[Any, tuple[object, ...]]] = [
        (deliberate, (world, tactics, memory, 0, False)),
        (feel, (memory.tracker, world, tactics, memory.tracker.sent, memory.tracker.felt)),
        (hear, (memory.tracker, world, tactics, memory, 0, 0)),
        (see, (tactics, memory, table, table)),
        (know, (memory.tracker, 0, 0.0, 0.0, 0.0, 0.0, table)),
    ]
    player.load_senses()
    for step, values in calls:
        step.compile(tuple(map(numba.typeof, values)))
