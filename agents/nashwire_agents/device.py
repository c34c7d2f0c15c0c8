"""A process that holds one or more seats over one MQTT connection."""

import asyncio
import logging
import math
import os
import secrets
import socket
import time
from collections.abc import Sequence
from pathlib import Path

from nashwire_agents.agent import Agent, PlayerFactory
from nashwire_broker.address import Address
from nashwire_broker.link import Link
from nashwire_schemas.errors import PeerError
from nashwire_schemas.messages import (
    MALFORMED,
    PROTOCOL,
    Bye,
    Halt,
    Hello,
    Report,
    Welcome,
    decode_frame,
    decode_notice,
    encode,
)
from nashwire_schemas.topics import Topics, checked_name

_BEAT_SECONDS = 0.5

log = logging.getLogger("nashwire")


class Device:
    """Plays until its run ends or, with infinite `patience`, run after run until it is stopped."""

    def __init__(
        self, names: Sequence[str], broker: Address, arena: str, build: PlayerFactory, patience: float
    ) -> None:
        self._arena, self._topics, self._patience = arena, Topics(arena), patience
        self._incarnation = secrets.token_hex(6)
        self._agents = {
            self._topics.inbox(name): Agent(name, self._incarnation, build, socket.gethostname(), os.getpid())
            for name in (checked_name("agent", name) for name in names)
        }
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
        self._played: set[str] = set()

    def stop(self) -> None:
        self._stop.set()

    async def play(self, heartbeat: Path | None = None) -> None:
        """The `heartbeat` file is touched twice a second while the broker is connected."""
        link = asyncio.create_task(self._link.maintain(self._patience, self._patience))
        stop = asyncio.create_task(self._stop.wait())
        heard_at = time.monotonic()
        try:
            while not (await asyncio.wait([link, stop], timeout=_BEAT_SECONDS, return_when="FIRST_COMPLETED"))[0]:
                if self._heard or not self._link.ready:
                    heard_at = time.monotonic()
                elif time.monotonic() - heard_at > self._patience:
                    raise PeerError(
                        f"no platform spoke in arena {self._arena!r} for {self._patience:g} s. "
                        "Start `nashwire platform SCENARIO` with the same --broker and --arena"
                    )
                for agent in self._agents.values():
                    if agent.name not in self._played:
                        self._send(agent, agent.hello(ready=True))
                self._heard, self._played = False, set()
                if heartbeat and self._link.ready:
                    heartbeat.touch()
            if link.done():
                link.result()
        finally:
            await self._link.drain(self._bye_topic, self._bye("it left"))
            link.cancel()
            stop.cancel()

    def _bye(self, reason: str) -> bytes:
        return encode(Bye(v=PROTOCOL, run="", epoch=0, incarnation=self._incarnation, reason=reason))

    def _send(self, agent: Agent, message: Hello | Report) -> None:
        kind = "report" if isinstance(message, Report) else "hello"
        self._link.publish(self._topics.sent_by(agent.name, kind), encode(message))

    def _on_ready(self) -> None:
        for agent in self._agents.values():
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
        for agent in self._agents.values():
            if report := agent.on_frame(frame):
                self._played.add(agent.name)
                self._send(agent, report)

    def _on_notice(self, agents: list[Agent], payload: bytes) -> None:
        try:
            notice = decode_notice(payload)
        except MALFORMED:
            return
        self._heard = True
        for agent in agents:
            if isinstance(notice, Welcome) and notice.incarnation == self._incarnation and notice.run != agent.run:
                log.info("%s joins run %s", agent.name, notice.run)
            for message in agent.on_notice(notice):
                self._send(agent, message)
            if isinstance(notice, Halt) and notice.final and notice.run == agent.run and self._patience < math.inf:
                self.stop()
