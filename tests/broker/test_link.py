"""The MQTT link against a real broker, and against a server that refuses it."""

import asyncio
import gc
import random
import re
import signal
import time

import aiomqtt
import pytest

from nashwire import InputError
from nashwire_broker import link as linking
from nashwire_broker.address import Address
from nashwire_broker.link import Link
from support import Mosquitto


@pytest.mark.parametrize("fails", [True, False])
async def test_the_will_is_sent_after_a_failure_but_not_after_an_orderly_end(mosquitto, fails):
    def on_message(topic, payload):
        raise KeyError(payload)

    ready, address = asyncio.Event(), Address.parse(mosquitto.url)
    async with aiomqtt.Client(address.host, address.port) as witness, asyncio.timeout(30):
        await witness.subscribe("out")
        link = Link(address, "tested", [("in", 0)], ready.set, on_message, will=("out", b"will"))
        task = asyncio.create_task(link.maintain(30, 30))
        await ready.wait()
        await witness.publish("in", b"") if fails else task.cancel()
        with pytest.raises(KeyError if fails else asyncio.CancelledError):
            await task
        await asyncio.sleep(0.3)
        await witness.publish("out", b"nothing")
        assert (await anext(witness.messages)).payload == (b"will" if fails else b"nothing")


async def test_a_failure_that_comes_with_the_cancellation_logs_no_traceback(mosquitto, caplog):
    def on_ready():
        tasks[0].cancel()
        raise KeyError

    address = Address.parse(mosquitto.url)
    tasks = [asyncio.create_task(Link(address, "tested", [("in", 0)], on_ready, print).maintain(30, 30))]
    await asyncio.wait(tasks)
    assert tasks.pop().cancelled()
    gc.collect()
    assert "never retrieved" not in caplog.text


@pytest.mark.parametrize(("code", "told"), [(1, "no MQTT broker answered"), (3, "refused the connection: Server unav")])
async def test_a_refusal_costs_one_connection_and_is_named(code, told):
    connections = []

    async def refuse(reader, writer):
        connections.append(await reader.read(1000))
        writer.write(bytes([0x20, 2, 0, code]))
        writer.close()

    async with await asyncio.start_server(refuse, "127.0.0.1", 0) as server:
        link = Link(Address(*server.sockets[0].getsockname()), "tested", [("in", 0)], print, print)
        with pytest.raises(InputError, match=told):
            await link.maintain(0, 0)
        await asyncio.sleep(0.2)
    assert len(connections) == 1


async def test_a_handler_may_hold_the_loop_and_a_frozen_broker_is_still_given_up(tmp_path, processes, monkeypatch):
    monkeypatch.setattr(linking, "_BEAT_SECONDS", 0.02)  # a quiet broker is given up after 0.8 s, not 20 s
    processes.append(broker := Mosquitto(tmp_path, "allow_anonymous true"))
    ready, address = asyncio.Queue(), Address.parse(broker.url)
    link = Link(address, "tested", [("in", 0)], lambda: ready.put_nowait(True), lambda *_: time.sleep(1.5))
    task = asyncio.create_task(link.maintain(30, 30))
    async with asyncio.timeout(30):
        await ready.get()
        link.publish("in", b"")
        await asyncio.sleep(3)  # half of it in the handler, and half idle
        assert (link.ready, ready.empty()) == (True, True)
        (keepalive,) = re.findall(r"as tested \(.*k(\d+)", broker.output)
        assert int(keepalive) > 3600  # the longest network.timeout
        broker.signal(signal.SIGSTOP)
        while link.ready:
            await asyncio.sleep(0.02)
        broker.signal(signal.SIGCONT)
        await ready.get()
    task.cancel()


async def test_a_burst_of_messages_of_any_sizes_arrives_whole_and_in_order(mosquitto):
    rng, ready, got = random.Random(1), asyncio.Event(), asyncio.Queue()
    sent = [rng.randbytes(rng.choice([0, 1, 127, 128, 16_384, 70_000, rng.randrange(3000)])) for _ in range(200)]
    link = Link(Address.parse(mosquitto.url), "tested", [("in", 0)], ready.set, lambda _, data: got.put_nowait(data))
    task = asyncio.create_task(link.maintain(30, 30))
    async with asyncio.timeout(30):
        await ready.wait()
        for payload in sent:
            link.publish("in", payload)
        assert [await got.get() for _ in sent] == sent
    task.cancel()
