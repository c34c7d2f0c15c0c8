"""The state of a player's filters, in the pitch's frame. Players are indexed as in a world model."""

from typing import Annotated

import numpy as np

from nashwire_agents.soccer.kalman import Track, X
from nashwire_games.soccer import rules, sensors
from nashwire_games.soccer.geometry import forward
from nashwire_games.soccer.records import Floats, Struct
from nashwire_games.soccer.rules import NOBODY, PLAYERS, TEAM

FORGOTTEN = 30.0  # the age of what has never been seen
LOST = 100.0  # the variance of a place that is not known
SECTORS = 24  # into which the choice of the neck divides the circle


class Call(Struct):
    """The referee's last word."""

    mode: int
    ours: int  # whether the mode belongs to our side
    age: int
    held: int  # whether a goalie has the ball
    lead: int
    end: int  # the player acts as if it defended this end
    shoot_out: int
    waiting: int  # whether it is to wait at (x, y) for its turn in the shoot-out
    x: float
    y: float


class Sent(Struct):
    """A cycle's action, and what the player expected of the cycle in which it acts."""

    action: Annotated[Floats, rules.ACTION_SIZE]
    rotation: float  # the body's turn
    kick_x: float  # the change of the ball's velocity
    kick_y: float
    face: float  # the direction and width of the view at the end of that cycle
    view_width: float
    # The body's sense at the start of that cycle, which stands in for a lost frame's.
    speed: float
    course: float
    neck: float


class Tracker(Struct):
    me: int
    kicker: int
    taker: int  # who took the last restart and must leave the ball to others
    restarting: int
    called_until: int  # the tick until which it goes for a pass that was called for it
    saw: int  # whether a view came in this cycle
    heeded: int  # whom it wants to hear next
    next_frame: int  # the first frame that is news
    neck: float
    play_x: float  # follows the ball, about as fast as a player can
    play_y: float
    felt: sensors.BodySense  # the last one taken in
    referee: Call
    sent: Sent
    pose: Track  # its means are x, y and the direction of the face
    ball: Track
    players: Annotated[list[Track], PLAYERS]
    # Working space: for the choice of the neck, and for the simulated messages.
    news: Annotated[Floats, SECTORS + 2]
    sensed: sensors.BodySense
    seen_flags: Annotated[Floats, len(sensors.MARKS), 4]
    seen_movers: Annotated[Floats, PLAYERS + 1, sensors.HEADING + 1]


def start_tracker(tracker: Tracker, side: int, shirt: int) -> None:
    """Make a blank tracker that of a player who has sensed nothing."""
    tracker["me"], tracker["referee"]["end"] = shirt, side
    tracker["kicker"] = tracker["taker"] = tracker["heeded"] = NOBODY
    tracker["pose"]["covariance"] = LOST * np.eye(4)
    players = tracker["players"]
    players["present"] = players["effort"] = players["missing"] = players["goalie"][::TEAM] = 1.0
    players["stamina"], players["capacity"], players["age"] = rules.STAMINA, rules.CAPACITY, FORGOTTEN
    players["means"][:TEAM, X], players["means"][TEAM:, X] = -20.0 * forward(side), 20.0 * forward(side)
