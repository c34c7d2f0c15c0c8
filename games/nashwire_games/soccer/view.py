"""What a frame shows: about what the server's fullstate gives, as one flat list of whole numbers.

Lengths, speeds and effort are in thousandths, and angles in tenths of a degree. The compiled match loop reads these
same rounded numbers, which is why it plays the same match as 22 processes do.
"""

import numpy as np

from nashwire_games.soccer.records import Record, entry, inner, layout
from nashwire_games.soccer.rules import PLAYERS

PER_METRE, PER_DEGREE = 1000.0, 10.0

VIEW = layout(
    "time mode side mode_age holder kicker barred",  # who took the last restart and must leave the ball to others
    np.int64,
    score=(np.int64, 2),
    ball=layout("x y vx vy", np.int64),
    players=(layout("present x y vx vy body neck stamina effort capacity frozen", np.int64), PLAYERS),
)
VIEW_SIZE = VIEW.itemsize // 8


@inner
def _show_motion(thing: Record, shown: Record) -> None:
    shown.x, shown.y = np.rint(thing.x * PER_METRE), np.rint(thing.y * PER_METRE)
    shown.vx, shown.vy = np.rint(thing.vx * PER_METRE), np.rint(thing.vy * PER_METRE)


@entry
def show(state: Record, view: Record) -> None:
    """Fill the view from the true state."""
    view.time, view.mode, view.side, view.mode_age = state.time, state.mode, state.side, state.mode_age
    view.holder, view.kicker = state.holder, state.kicker
    view.barred = state.taker
    view.score[0], view.score[1] = state.score[0], state.score[1]
    _show_motion(state.ball, view.ball)
    for slot in range(PLAYERS):
        player, shown = state.players[slot], view.players[slot]
        _show_motion(player, shown)
        shown.present, shown.stamina, shown.frozen = player.present, player.stamina, player.frozen
        shown.body, shown.neck = np.rint(player.body * PER_DEGREE), np.rint(player.neck * PER_DEGREE)
        shown.effort, shown.capacity = np.rint(player.effort * PER_METRE), player.capacity
