"""The processes that a run starts. None outlives this one, however it ends."""

import asyncio
import contextlib
import logging
import os
import select
import subprocess
import sys
import threading
import time
from collections.abc import AsyncIterator, Callable
from typing import TYPE_CHECKING

import msgspec

from nashwire.blas import ONE_THREAD
from nashwire.plugins.loader import sources
from nashwire_broker.address import Address
from nashwire_broker.logins import write_login
from nashwire_platform.runtime.threads import Worker, in_thread
from nashwire_schemas.errors import InputError, PeerError
from nashwire_schemas.leftovers import process_group, temporary_folder

if TYPE_CHECKING:
    from nashwire_games.interface import Game

_BROKER_SECONDS = 60.0
_EARLY_ENDS, _EARLY_SECONDS = 2, 5.0  # a Mosquitto that ends so often, so soon after its start, is given up

log = logging.getLogger("nashwire")


class _Child:
    """A module of ours as a process. Closing its standard input asks it to end."""

    def __init__(self, module: str, *arguments: str, stdout: int, pass_fds: tuple[int, ...] = ()) -> None:
        self._stack = contextlib.ExitStack()
        command = [sys.executable, "-P", "-m", module, *arguments]
        environment = {**os.environ, **ONE_THREAD, "PYTHONUNBUFFERED": "1"}
        self.process = self._stack.enter_context(
            process_group(command, stdin=subprocess.PIPE, stdout=stdout, pass_fds=pass_fds, env=environment)
        )

    def send(self, data: bytes) -> None:
        assert self.process.stdin is not None
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def close(self, grace: float) -> None:
        with self._stack, contextlib.suppress(subprocess.TimeoutExpired):
            self.process.communicate(timeout=grace)


class EmbeddedBroker:
    """A broker on a free loopback port, started again there whenever it dies. The file `login` lets a client in."""

    def __init__(self) -> None:
        self._closed, self._lock, self._files = False, threading.Lock(), contextlib.ExitStack()
        self.login = self._files.enter_context(temporary_folder()) / "nashwire.login"
        write_login(self.login, "nashwire")
        self._description = ""
        self._start(0)
        self._address = Worker(self._listening).future

    async def address(self) -> Address:
        """Wait until it listens."""
        return await in_thread(self._address.result, give_up=lambda: self._closed)

    async def introduction(self) -> str:
        """Wait until it listens, and give a sentence that says which broker it is."""
        await self.address()
        return self._description

    def close(self) -> None:
        with self._lock:
            if not self._closed:
                self._closed = True
                self._child.close(1.0 if self._address.done() else 0.0)
                self._files.close()

    def _start(self, port: int, *options: str) -> None:
        self._child = _Child("nashwire_broker.embedded", str(port), str(self.login), *options, stdout=subprocess.PIPE)

    def _await_port(self) -> int:
        """The port that the child says it serves on, or 0 if it fails to."""
        output = self._child.process.stdout
        assert output is not None
        if not (select.select([output], [], [], _BROKER_SECONDS)[0] and (line := output.readline())):
            return 0
        port, _, name = line.decode(errors="replace").strip().partition(" ")
        self._description = f"The broker is {name}."
        return int(port)

    def _listening(self) -> Address:
        if not (port := self._await_port()):
            raise PeerError("the embedded broker did not start. Use one of your own with --broker")
        log.info("%s", self._description)
        Worker(lambda: self._supervise(port))
        return Address.parse(f"mqtt://127.0.0.1:{port}", self.login)

    def _supervise(self, port: int) -> None:
        started, early_ends = time.monotonic(), 0
        while not self._closed:
            time.sleep(0.25)
            with self._lock:
                if self._closed or self._child.process.poll() is None:
                    continue
                self._child.close(0.0)
                # With the status 0 it was not killed: its Mosquitto ended.
                early_ends += self._child.process.returncode == 0 and time.monotonic() - started < _EARLY_SECONDS
                self._start(port, *(["Mosquitto kept ending"] if early_ends >= _EARLY_ENDS else []))
            if self._await_port():
                log.warning("The embedded broker ended, and was started again. %s", self._description)
            started = time.monotonic()


class Launch(msgspec.Struct):
    """What the forkserver is to start. It travels by pipe, so that a password shows in no list of processes."""

    game: str
    plugins: dict[str, str]
    groups: list[list[str]]
    broker: Address
    arena: str


def process_groups(game: "Game") -> list[list[str]]:
    """The names of the agents in each process. Outside devices are in none."""
    from nashwire_schemas.scenario import MAX_PROCESSES

    external = set(game.scenario.external_seats(game.agents))
    agents = [name for seat, name in enumerate(game.agents) if seat not in external]
    count = min(game.scenario.network.processes or len(agents), len(agents))
    if count > MAX_PROCESSES:
        raise InputError(
            f"this game has {len(agents):,} agents, and at most {MAX_PROCESSES} run as separate processes. "
            "Use --mode local, or let them share with --set network.processes=2"
        )
    return [agents[first::count] for first in range(count)]


@contextlib.asynccontextmanager
async def agent_processes(
    game: "Game", broker: Address, arena: str, give_up: Callable[[], bool] = bool
) -> AsyncIterator[asyncio.Future[bytes]]:
    """Start the game's agents, and end them afterwards. Gives a future of a line that says which process ended first.

    It is entered once the game is compiled into the disk cache, which so takes no time from this process's other runs.
    """
    ours, theirs = os.pipe()
    printed = sys.__stderr__.fileno() if sys.__stderr__ else subprocess.DEVNULL
    launch = Launch(game.scenario.game, sources(), process_groups(game), broker, arena)
    child = _Child("nashwire.runtime.forkserver", str(theirs), stdout=printed, pass_fds=(theirs,))
    os.close(theirs)
    with os.fdopen(ours, "rb", buffering=0) as news:
        try:
            with contextlib.suppress(BrokenPipeError):  # the end of the news tells of that
                child.send(msgspec.json.encode(launch) + b"\n")
            await in_thread(news.readline, give_up=give_up)
            yield asyncio.wrap_future(Worker(news.readline).future)
        finally:
            await in_thread(child.close, 1.0)
