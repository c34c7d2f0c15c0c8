"""Finds out whether a broker passes on messages, and whether it passes those as large as a client's.

MQTT 3.1.1 has no way for a broker to state its limit. Given a message that is too large, it closes the connection or
drops the message without a word. So the size is tried on a connection of its own, which disturbs no run.
"""

import asyncio
import secrets
from collections.abc import Callable
from typing import Any

from nashwire_broker.address import Address
from nashwire_broker.link import Link
from nashwire_schemas.errors import InputError, PeerError
from nashwire_schemas.messages import PROTOCOL, Echo, encode

_POLL_SECONDS = 0.25
_PROBE_SECONDS = 30.0
_LAST_PROBE_SECONDS = 1.0
_FAILURES = 3  # in a row, before the size is blamed and not the network


async def passes_message(address: Address, topic: str, size: int, seconds: float) -> bool | None:
    """Whether a payload of `size` bytes comes back from the broker. None if not even a small one does, in `seconds`.

    It is sent once a small one has come back, and another small one follows it. Raises `InputError` if the login is
    refused.
    """
    name = f"probe-{secrets.token_hex(6)}"
    before, tried, after = (encode(Echo(v=PROTOCOL, run=name, epoch=0, count=count)) for count in range(3))
    tried = tried.ljust(size)
    verdict: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
    sent = False

    def on_message(_topic: str, payload: bytes) -> None:
        nonlocal sent
        if payload == before and not sent:
            sent = True
            link.publish(topic, tried, 1)
            link.publish(topic, after, 1)
        elif payload in (tried, after) and not verdict.done():
            verdict.set_result(payload == tried)

    link = Link(address, name, [(topic, 1)], lambda: link.publish(topic, before, 1), on_message)
    connection = asyncio.create_task(link.maintain(seconds, 0.0))
    waits: list[asyncio.Future[Any]] = [verdict, connection]
    try:
        await asyncio.wait(waits, timeout=seconds, return_when="FIRST_COMPLETED")
        failure = connection.exception() if connection.done() else None
    finally:
        connection.cancel()
    if verdict.done():
        return verdict.result()
    if failure and not isinstance(failure, PeerError):
        raise failure
    return False if failure and sent else None


class SizeCheck:
    """Tries the largest message of a run on `topic`, and raises `InputError` if the broker will not pass it."""

    def __init__(self, address: Address, topic: str) -> None:
        self._address, self._topic = address, topic
        self._safe_size = 0  # in bytes of topic and payload, as are all sizes here

    async def watch(self, largest: Callable[[], int]) -> None:
        """Try each new `largest()` size, until cancelled."""
        pause = _POLL_SECONDS
        while True:
            await asyncio.sleep(pause)
            pause = _POLL_SECONDS if await self.confirm(largest(), _PROBE_SECONDS) else 2 * pause

    async def confirm(self, size: int, seconds: float = _LAST_PROBE_SECONDS) -> bool:
        """True if this size passes. False if a trial gets no answer in `seconds`, as when the broker is away."""
        if size <= self._safe_size:
            return True
        with_room = size + size // 8  # sizes creep up from tick to tick, and each would need a trial
        for trial in [with_room] + [size] * _FAILURES:
            try:
                passed = await passes_message(self._address, self._topic, trial - len(self._topic), seconds)
            except InputError:  # the broker is away, or this login may not use the topic
                passed = None
            if passed is None:
                return False
            if passed:
                self._safe_size = max(self._safe_size, trial)
                return True
        raise InputError(
            f"the broker at {self._address} limits the size of a message: it passes on small ones, but not the "
            f"{size:,} bytes that this run needs. Raise max_packet_size or message_size_limit in Mosquitto, or "
            "mqtt.max_packet_size in EMQX"
        )
