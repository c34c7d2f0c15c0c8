"""A client's socket to rcssserver, and the loops of a player and of the coach."""

import socket
import time
from collections.abc import Callable

from nashwire_agents.rcss.coach import OnlineCoach
from nashwire_agents.rcss.player import Footballer
from nashwire_games.rcss import protocol
from nashwire_schemas.errors import InputError, PeerError
from nashwire_schemas.messages import Json

PATIENCE = 30.0  # seconds of silence after which the server counts as gone
SIGHT_WAIT = 0.02  # in real time, seconds after the sense of the body by which a view has come if one is due
LOOK_SECONDS = 0.25
_LARGEST = 2**14


class Connection:
    """The server answers the first message from a port of its own, which gets all the others."""

    def __init__(self, host: str, port: int, greeting: str) -> None:
        self.where, self.socket = f"{host}:{port}", socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        try:
            self.socket.settimeout(5.0)
            self.socket.sendto(greeting.encode() + b"\0", (host, port))
            data, address = self.socket.recvfrom(_LARGEST)
            self.socket.connect(address)
        except (OSError, TypeError) as error:
            self.socket.close()
            raise PeerError(f"no rcssserver answers at {self.where}: {error}. Check that it is running") from None
        self.answer = _text(data)
        if self.answer.startswith("(error"):
            self.socket.close()
            raise InputError(
                f"the server at {self.where} answered {greeting} with {self.answer[:100]!r}. It must be of version "
                f"{protocol.VERSION} or later, with room for a team of this name"
            )

    def send(self, message: str) -> None:
        try:
            self.socket.send(message.encode() + b"\0")
        except OSError as error:
            raise PeerError(f"the server at {self.where} is gone: {error.strerror}") from None

    def receive(self, within: float | None = None) -> str | None:
        """The next message, or None if none comes `within` so many seconds. Without them, silence is an error."""
        if (timeout := PATIENCE if within is None else max(within, 0.0)) != self.socket.gettimeout():
            self.socket.settimeout(timeout)
        try:
            return _text(self.socket.recv(_LARGEST))
        except OSError as error:
            if within is not None and isinstance(error, TimeoutError | BlockingIOError):
                return None
            raise PeerError(f"the server at {self.where} is gone: {error}") from None


def _text(data: bytes) -> str:
    return data.decode("ascii", "replace").rstrip("\0\n")


def join(host: str, port: int, team: str, *, goalie: bool = False) -> Connection:
    return Connection(host, port, f"(init {team} (version {protocol.VERSION}){' (goalie)' * goalie})")


def footballer(connection: Connection, team: str, briefing: Json, share: Json) -> Footballer:
    """The player that the server has made of this connection."""
    try:
        return Footballer(team, connection.answer, briefing, share)
    except ValueError:
        raise PeerError(f"{connection.where} answered {connection.answer[:60]!r}. Give the players' port") from None


def watch(host: str, port: int) -> Connection:
    """Join as a monitor, which is sent each frame of the game log."""
    return Connection(host, port, "(dispinit version 5)")


def play(connection: Connection, player: Footballer, acted: Callable[[], None]) -> None:
    """Play until the match is over or the player is sent off."""
    connection.send("(ear (off opp))")
    due: float | None = None
    while not player.finished:
        message = connection.receive(None if due is None else due - time.monotonic())
        kind = player.hear(message) if message is not None else "timeout"
        if kind == "sense_body" and not player.synchronous:
            due = time.monotonic() + SIGHT_WAIT
        elif kind == "think" or (due is not None and kind in ("see", "timeout")):
            commands, due = player.act(), None
            acted()
            connection.send(commands + "(done)" * (kind == "think"))
    connection.send("(bye)")


def advise(connection: Connection, coach: OnlineCoach) -> None:
    """Coach until the match is over. Regular looks show who has joined, and whether the server is still there."""
    due = 0.0
    while not coach.finished:
        if time.monotonic() >= due:
            connection.send("(look)")
            due = time.monotonic() + LOOK_SECONDS
        for command in coach.hear(connection.receive(LOOK_SECONDS) or ""):
            connection.send(command)
    connection.send("(bye)")
