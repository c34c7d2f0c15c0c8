"""Messages recorded from rcssserver 19, and the installed server."""

import gzip
import os
import socket
import threading
from functools import cache
from pathlib import Path

import pytest

from nashwire_agents.rcss.player import Footballer
from support.soccer import KIT, game_of

DATA = Path(__file__).parents[1] / "data" / "robocup"
SERVER = os.environ.get("NASHWIRE_RCSSSERVER")
needs_server = pytest.mark.skipif(not SERVER, reason="NASHWIRE_RCSSSERVER does not name the server's program")


@cache
def recorded(name="right-7"):
    """All that one client was sent. After each `(think)` of a player, a JSON list says what it did.

    The list is its action, and the turn and the kick that it expected of it. The server also sent fullstate, which
    the player did not read: it is there as the truth.
    """
    return gzip.decompress((DATA / f"{name}.txt.gz").read_bytes()).decode().splitlines()


def unaided(message):
    """The message as a server without fullstate sends it."""
    return "" if message.startswith("(fullstate") else message.replace("(fullstate_r 1)", "(fullstate_r 0)")


def of_kind(kind):
    return [message for message in recorded() if message.startswith(f"({kind} ")]


@cache
def _orders():
    game = game_of()
    return game.briefing(0), game.share(KIT.learner(game, None).first().policy, 0)


def footballer(init=None, **orders):
    briefing, share = _orders()
    return Footballer("nashwire", init or recorded()[0], briefing, share | orders)


class Playback(threading.Thread):
    """Answers a greeting from a second port, as the server does, and then follows a script."""

    def __init__(self, script):
        super().__init__(daemon=True)
        self.door, self.line = (socket.socket(type=socket.SOCK_DGRAM) for _ in range(2))
        self.door.bind(("127.0.0.1", 0))
        self.line.bind(("127.0.0.1", 0))
        self.port, self.script, self.heard = self.door.getsockname()[1], script, []
        self.start()

    def run(self):
        with self.door, self.line:
            greeting, client = self.door.recvfrom(999)
            self.heard.append(greeting.decode())
            self.line.connect(client)
            for message in self.script:
                if message is None:
                    self.heard.append(self.line.recv(999).decode())
                else:
                    self.line.send(message.encode() + b"\0")
