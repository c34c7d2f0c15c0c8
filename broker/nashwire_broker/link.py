"""One MQTT connection that mends itself: paho, driven by the asyncio loop."""

import asyncio
import logging
import socket
import ssl
import time
from collections.abc import Callable, Sequence
from typing import Any

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion

from nashwire_broker.address import Address
from nashwire_schemas.errors import InputError, NashwireError, PeerError

# A handler may hold the loop for as long as a behaviour thinks, and no ping can be sent meanwhile. So the broker is
# given MQTT's longest keepalive: tick deadlines find a silent agent, and `_connection` finds a dead connection.
# A broker with a lower maximum refuses the client's identifier, and is then offered the next of these.
_KEEPALIVES = 65535, 18000, 3600, 1800, 1200, 600, 300, 180, 120, 90, 60, 45, 30, 20, 15, 10, 5, 2, 1
_IDENTIFIER_REFUSED = "Client identifier not valid"
_BEAT_SECONDS = 0.5
_QUIET_BEATS = 20  # after so many without a byte the broker is probed, and after as many again it is given up
_HANDSHAKE_SECONDS = 5.0
_RETRY_SECONDS = 0.2
_READ_BYTES = 2**16  # more than a TLS record, so that none is left half read

log = logging.getLogger("nashwire")


class _BufferedClient(Client):
    """paho reads a packet in three or four system calls. This takes all that has arrived, in one."""

    _buffer, _taken = b"", 0

    def _sock_recv(self, bufsize: int) -> bytes:
        if not self.has_more():
            self._buffer, self._taken = super()._sock_recv(_READ_BYTES), 0
        data = self._buffer[self._taken : self._taken + bufsize]
        self._taken += len(data)
        return data

    def has_more(self) -> bool:
        return self._taken < len(self._buffer)


class Link:
    """Messages published while the link is down are dropped: the protocol above repeats what matters."""

    def __init__(
        self,
        address: Address,
        client_id: str,
        subscriptions: Sequence[tuple[str, int]],
        on_ready: Callable[[], None],
        on_message: Callable[[str, bytes], None],
        will: tuple[str, bytes] | None = None,
    ) -> None:
        """`on_ready` is called after each connection's subscriptions are granted."""
        self.address, self.ready = address, False
        self._client_id, self._subscriptions, self._will = client_id, list(subscriptions), will
        self._on_ready, self._on_message = on_ready, on_message
        self._loop = asyncio.get_running_loop()
        self._client: Client | None = None
        self._arrived: list[MQTTMessage] = []
        self._granted = False
        self._keepalive = _KEEPALIVES[0]
        self._refusal: str | None = None  # the broker's reason, if it refused the latest connection
        self.largest_message = 0  # the most bytes of topic and payload that it has published at once

    async def maintain(self, first_patience: float, patience: float) -> None:
        """Stay connected until cancelled. Raises after so many seconds without a broker, at first and later."""
        limit, since, told = first_patience, time.monotonic(), False
        error: type[NashwireError] = InputError
        while True:
            try:
                reason = await self._connection()
            except ssl.SSLCertVerificationError as failure:
                raise InputError(
                    f"the broker at {self.address} is not trusted: {failure.verify_message}. Check --ca-file"
                ) from None
            except (OSError, UnicodeError) as failure:
                reason = getattr(failure, "strerror", None) or str(failure)
            if self._refusal == _IDENTIFIER_REFUSED:
                self._keepalive = next((less for less in _KEEPALIVES if less < self._keepalive), _KEEPALIVES[0])
                if self._keepalive != _KEEPALIVES[0]:
                    continue
            if self._granted:
                limit, since, told, error = patience, time.monotonic(), False, PeerError
            self._granted = False
            if time.monotonic() - since >= limit:
                if self._refusal:
                    raise error(
                        f"the broker at {self.address} refused the connection: {self._refusal}. Its log may say why"
                    )
                certificate = ". If it wants a client certificate, check --cert-file" if self.address.tls else ""
                raise error(
                    f"no MQTT broker answered at {self.address} for {limit:g} s ({reason}). Start one there, "
                    f"or correct --broker{certificate}"
                )
            if not told:
                log.info("Waiting for the broker at %s (%s)", self.address, reason)
                told = True
            await asyncio.sleep(_RETRY_SECONDS)

    def publish(self, topic: str, payload: bytes, qos: int = 0) -> None:
        if self.ready and (client := self._client):
            self.largest_message = max(self.largest_message, len(topic) + len(payload))
            client.publish(topic, payload, qos)
            self._tend(client)

    async def drain(self, topic: str, payload: bytes) -> None:
        """Publish a last message, and wait up to a second for the broker to take it."""
        if self.ready and (client := self._client):
            receipt = client.publish(topic, payload, 1)
            self._tend(client)
            for _ in range(500):
                if receipt.rc or receipt.is_published() or not self.ready:
                    return
                await asyncio.sleep(0.002)

    async def _connection(self) -> str:
        """Serve one connection, with a new client, and say why it ended."""
        client, self._refusal = self._new_client(), None
        await asyncio.to_thread(client.connect, self.address.host, self.address.port, self._keepalive)
        connection: Any = client.socket()
        if connection is None:
            return "it closed the connection"
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._client, self._descriptor, self._writing = client, connection.fileno(), False
        self._ended: asyncio.Future[str] = self._loop.create_future()
        client.on_socket_close = lambda *_: self._detach("the connection was lost")
        self._loop.add_reader(self._descriptor, self._read, client)
        began, self._quiet = time.monotonic(), 0
        try:
            while not (await asyncio.wait([self._ended], timeout=_BEAT_SECONDS))[0]:
                if not self.ready and time.monotonic() - began > _HANDSHAKE_SECONDS:
                    return "it does not speak MQTT"
                self._quiet += 1  # beats and not seconds, so that the time in a handler does not count
                if self._quiet == _QUIET_BEATS:
                    client.subscribe(self._subscriptions[:1])  # it changes nothing, and must be answered
                elif self._quiet == 2 * _QUIET_BEATS:
                    return "it stopped answering"
                client.loop_misc()
                self._tend(client)
            return self._ended.result()
        except asyncio.CancelledError:
            client.disconnect()  # this discards the will, so a failure must not do it
            raise
        finally:
            self._detach("closed")
            self._ended.exception()  # or else asyncio logs a failure that came together with the cancellation
            connection.close()

    def _new_client(self) -> _BufferedClient:
        # Left to itself, paho answers some refusals by connecting again, and blocks the loop meanwhile.
        client = _BufferedClient(CallbackAPIVersion.VERSION2, self._client_id, reconnect_on_failure=False)
        client.connect_timeout = 2.0
        client.max_inflight_messages = 0
        if self.address.username:
            client.username_pw_set(self.address.username, self.address.password)
        if self.address.tls:
            client.tls_set_context(self.address.tls_context())
        if self._will:
            client.will_set(*self._will, qos=1)
        client.on_connect, client.on_subscribe = self._connected, self._subscribed
        client.on_message = lambda _client, _data, message: self._arrived.append(message)
        return client

    def _connected(self, client: Client, _data: Any, _flags: Any, reason: Any, _properties: Any) -> None:
        if not reason.is_failure:
            client.subscribe(self._subscriptions)
        elif reason in ("Not authorized", "Bad user name or password"):
            raise InputError(f"the broker at {self.address} refused the login ({reason}). Give one with --login FILE")
        else:
            self._refusal = str(reason)
            self._detach(f"it refused the connection: {reason}")

    def _subscribed(self, _client: Client, _data: Any, _id: int, reasons: list[Any], _properties: Any) -> None:
        if any(reason.is_failure for reason in reasons):
            raise InputError(f"the broker at {self.address} denies this login its topics. Check --login and --arena")
        self._granted = True

    def _read(self, client: _BufferedClient) -> None:
        # Handlers run outside paho's callbacks, where a publish is written at once instead of being queued.
        self._quiet, began = 0, time.monotonic()
        try:
            client.loop_read()
            while self._client and client.has_more():
                client.loop_read()
            self._tend(client)
            if self._granted and not self.ready and self._client:
                self.ready = True
                self._on_ready()
            while self._arrived:
                message = self._arrived.pop(0)
                self._on_message(message.topic, bytes(message.payload))
            if (held := time.monotonic() - began) > 1.5 * self._keepalive:
                log.warning(
                    "One message took %.0f s to handle, and the broker at %s allows a keepalive of only %d s, so it "
                    "may drop this process. Raise the broker's max_keepalive",
                    *(held, self.address, self._keepalive),
                )
        except Exception as error:  # noqa: BLE001 - raised again by `maintain`
            if not self._ended.done():
                self._ended.set_exception(error)
            self._detach("failed")

    def _write(self, client: Client) -> None:
        client.loop_write()
        self._tend(client)

    def _tend(self, client: Client) -> None:
        """Write what is queued, and watch the socket only while some of it is left."""
        if client.want_write() and not self._writing:
            client.loop_write()
        if self._client and client.want_write() != self._writing:
            self._writing = not self._writing
            if self._writing:
                self._loop.add_writer(self._descriptor, self._write, client)
            else:
                self._loop.remove_writer(self._descriptor)

    def _detach(self, reason: str) -> None:
        if self._client:
            self._client.on_socket_close = None
            self._client, self.ready = None, False
            self._loop.remove_reader(self._descriptor)
            self._loop.remove_writer(self._descriptor)
        if not self._ended.done():
            self._ended.set_result(reason)
