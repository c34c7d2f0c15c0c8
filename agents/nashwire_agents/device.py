"""A process that holds one or more seats over one MQTT connection."""

import asyncio
import logging
import math
import os
import secrets
import socket
import time
from collections import deque
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec.structs import replace

from nashwire_agents.agent import Agent, PlayerFactory, PlayerFailed
from nashwire_broker.address import Address
from nashwire_broker.link import Link
from nashwire_schemas.errors import InputError, NashwireError, PeerError
from nashwire_schemas.messages import (
    MALFORMED,
    MAX_AGENT_PAYLOAD,
    PROTOCOL,
    Bye,
    Halt,
    Hello,
    Report,
    Reports,
    Welcome,
    decode_frame,
    decode_notice,
    encode,
)
from nashwire_schemas.topics import Topics, checked_name

_BEAT_SECONDS = 0.5
# Many seats take turns to say hello, or they would flood a broker just when it is behind.
_HELLOS_PER_BEAT, _BEATS_PER_TURN = 4, 8
_SAFE_BYTES = 1024  # a broker that limits messages to less fails on the welcome, which the platform checks

log = logging.getLogger("nashwire")


def _touch(file: Path) -> None:
    try:
        file.touch()
    except OSError as error:
        raise InputError(f"--heartbeat {file}: cannot be written: {error.strerror}") from None


class Device:
    """Plays the agents `names` in an `arena`, with players from `build`.

    It waits `patience` seconds for a broker or a platform, and ends with its run. With infinite `patience` it plays run
    after run until `stop`.
    """

    def __init__(
        self, names: Sequence[str], broker: Address, arena: str, build: PlayerFactory, patience: float
    ) -> None:
        self._arena, self._topics, self._patience = arena, Topics(arena), patience
        self._incarnation = secrets.token_hex(6)
        self._agents = {
            self._topics.inbox(name): Agent(name, self._incarnation, build, socket.gethostname(), os.getpid())
            for name in (checked_name("agent", name) for name in names)
        }
        if len(self._agents) < len(names):
            raise InputError("an agent's name is given twice. Name each seat once")
        self._bye_topic = self._topics.sent_by(names[0], "bye")
        self._link = Link(
            broker,
            f"nashwire-{self._incarnation}",
            [(self._topics.frame, 0), (self._topics.notice, 1), *((inbox, 1) for inbox in self._agents)],
            self._on_ready,
            self._on_message,
            will=(self._bye_topic, self._bye("its connection was lost")),
        )
        self._stop = asyncio.Event()
        self._heard = False
        self._announced: dict[tuple[str, int], int] = {}  # the largest report so far, by the latest run and epoch
        self._played: set[str] = set()
        self._turns = deque(self._agents.values())
        self._failed: set[str] = set()
        self.on_halt: Callable[[], None] = lambda: None  # no frame will be played for now

    def stop(self) -> None:
        self._stop.set()

    async def play(self, heartbeat: Path | None = None) -> None:
        """The `heartbeat` file is touched twice a second while the broker is connected."""
        link = asyncio.create_task(self._link.maintain(self._patience, self._patience))
        stop = asyncio.create_task(self._stop.wait())
        tasks, heard_at = [link, stop], time.monotonic()
        try:
            while not (await asyncio.wait(tasks, timeout=_BEAT_SECONDS, return_when="FIRST_COMPLETED"))[0]:
                if not self._link.ready or (self._heard and any(agent.run for agent in self._turns)):
                    heard_at = time.monotonic()
                elif time.monotonic() - heard_at > self._patience:
                    raise self._unanswered()
                self._say_hello()
                self._heard, self._played = False, set()
                if heartbeat and self._link.ready:
                    _touch(heartbeat)
            next(task for task in tasks if task.done()).result()
            if self._failed:
                raise NashwireError(f"{', '.join(sorted(self._failed))} failed, as shown above")
        finally:
            self.on_halt()
            await self._link.drain(self._bye_topic, self._bye("it left"))
            for task in tasks:
                task.cancel()

    def _unanswered(self) -> PeerError:
        """Mosquitto grants every subscription, and drops without a word what a login has no right to."""
        if self._heard:
            return PeerError(
                f"the platform in arena {self._arena!r} did not answer {self._turns[0].name} for {self._patience:g} s. "
                "Check that --login is for this name"
            )
        return PeerError(
            f"no platform spoke in arena {self._arena!r} for {self._patience:g} s. Start `nashwire platform SCENARIO` "
            "with the same --broker and --arena, and check that any --login is for this arena"
        )

    def _say_hello(self) -> None:
        """For each seat whose turn it is, unless it has played since the last beat."""
        seats = len(self._turns)
        for _ in range(min(seats, max(_HELLOS_PER_BEAT, math.ceil(seats / _BEATS_PER_TURN)))):
            agent = self._turns[0]
            self._turns.rotate(-1)
            if agent.name not in self._played and not agent.failed:
                self._send(agent, agent.hello(ready=True))

    def _bye(self, reason: str, *, failed: bool = False) -> bytes:
        """For one seat that has `failed`, or else for all."""
        return encode(
            Bye(
                v=PROTOCOL,
                run="",
                epoch=0,
                incarnation=self._incarnation,
                all_seats=not failed,
                failed=failed,
                reason=reason,
            )
        )

    def _lose(self, agent: Agent, failure: PlayerFailed) -> None:
        self.on_halt()
        self._link.publish(self._topics.sent_by(agent.name, "bye"), self._bye(failure.reason, failed=True), 1)
        log.error("%s", failure)
        self._failed.add(agent.name)
        if self._patience < math.inf and all(agent.failed for agent in self._agents.values()):
            self.stop()

    def _send(self, agent: Agent, message: Hello | Report) -> None:
        kind = "report" if isinstance(message, Report) else "hello"
        self._link.publish(self._topics.sent_by(agent.name, kind), encode(message))

    def _on_ready(self) -> None:
        self._announced = {}  # the last hello may have been lost with the connection
        for agent in self._agents.values():
            if not agent.failed:
                self._send(agent, agent.hello(ready=False))

    def _on_message(self, topic: str, payload: bytes) -> None:
        if topic == self._topics.frame:
            self._on_frame(payload)
        elif topic == self._topics.notice:
            self._on_notice(list(self._agents.values()), payload)
        elif topic in self._agents:
            self._on_notice([self._agents[topic]], payload)

    def _on_frame(self, payload: bytes) -> None:
        try:
            frame = decode_frame(payload)
        except MALFORMED:
            return
        self._heard = True
        reports: dict[str, Report] = {}
        for agent in self._agents.values():
            try:
                if report := agent.on_frame(frame):
                    reports[agent.name] = report
            except PlayerFailed as failure:
                self._lose(agent, failure)
        self._played.update(reports)
        quiet = set(frame.quiet)
        self._send_reports([(name, report) for name, report in reports.items() if name not in quiet])

    def _send_reports(self, reports: list[tuple[str, Report]]) -> None:
        """In as few messages as the limit on their size allows."""
        if not reports:
            return
        name, first = reports[0]
        if len(reports) == 1:
            self._publish_reports(name, "report", encode(first))
            return
        batch = Reports(
            v=PROTOCOL, run=first.run, epoch=first.epoch, incarnation=first.incarnation, reports=dict(reports)
        )
        payload = encode(batch)
        if len(payload) <= MAX_AGENT_PAYLOAD:
            self._publish_reports(name, "reports", payload)
        else:
            self._send_reports(reports[: len(reports) // 2])
            self._send_reports(reports[len(reports) // 2 :])

    def _publish_reports(self, name: str, kind: str, payload: bytes) -> None:
        """First tell the platform of a size that is new, so that it can find out whether the broker passes it."""
        topic = self._topics.sent_by(name, kind)
        if (size := len(topic) + len(payload)) > _SAFE_BYTES and len(payload) <= MAX_AGENT_PAYLOAD:
            agent = self._agents[self._topics.inbox(name)]
            if size > self._announced.get(run := (agent.run, agent.epoch), 0):
                self._announced = {run: size}
                self._send(agent, replace(agent.hello(ready=True), report_size=size))
        self._link.publish(topic, payload)

    def _on_notice(self, agents: list[Agent], payload: bytes) -> None:
        try:
            notice = decode_notice(payload)
        except MALFORMED:
            return
        self._heard = True
        for agent in agents:
            if isinstance(notice, Welcome) and notice.incarnation == self._incarnation and notice.run != agent.run:
                log.info("%s joins run %s", agent.name, notice.run)
            try:
                for message in agent.on_notice(notice):
                    self._send(agent, message)
            except PlayerFailed as failure:
                self._lose(agent, failure)
            if isinstance(notice, Halt) and notice.run == agent.run:
                self.on_halt()
                if notice.final and self._patience < math.inf:
                    self.stop()
