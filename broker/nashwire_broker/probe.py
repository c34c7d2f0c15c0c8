"""Finds out whether a broker passes on messages, and whether it passes those as large as a client's.

MQTT 3.1.1 has no way for a broker to state its limit. Given a message that is too large, it closes the connection or
drops the message without a word. So the size is tried on a connection of its own, which disturbs no run.
"""

import asyncio
import secrets
from typing import Any

from nashwire_broker.address import Address
from nashwire_broker.link import Link
from nashwire_schemas.errors import InputError, PeerError
from nashwire_schemas.messages import PROTOCOL, Echo, encode

_POLL_SECONDS = 0.25
_PROBE_SECONDS = 30.0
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


async def check_sizes(link: Link, topic: str, safe_size: int = 0) -> None:
    """Run beside a link until cancelled. Raises `InputError` if the broker will not take what the link publishes.

    Sizes above `safe_size` are tried on `topic`.
    """

    async def passes(size: int) -> bool | None:
        try:
            return await passes_message(link.address, topic, size - len(topic), _PROBE_SECONDS)
        except InputError:  # the broker is away, or this login may not use the topic
            return None

    pause, failures = _POLL_SECONDS, 0
    while True:
        await asyncio.sleep(pause)
        size = link.largest_message
        if size <= safe_size:
            continue
        with_room = size + size // 8  # sizes creep up from tick to tick, and each would need a trial
        trial = size if failures else with_room
        passed = await passes(trial)
        failures = failures + 1 if passed is False else 0
        pause = 2 * pause if passed is None else _POLL_SECONDS
        if passed:
            safe_size = trial
        elif failures > _FAILURES:
            raise InputError(
                f"the broker at {link.address} limits the size of a message: it passes on small ones, but not the "
                f"{size:,} bytes that this run needs. Raise max_packet_size or message_size_limit in Mosquitto, or "
                "mqtt.max_packet_size in EMQX"
            )
