"""Brokers that limit the size of a message, or the keepalive."""

import asyncio
import contextlib
import json
from itertools import pairwise

import numpy as np
import pytest

from nashwire import InputError
from nashwire.loading import load_game
from nashwire_broker import link as linking
from nashwire_broker import probe
from nashwire_broker.address import Address
from nashwire_broker.link import Link
from nashwire_games.soccer.network import FEATURE_COUNT, SKILL_COUNT, arrays_of
from nashwire_schemas.policies import PolicyFile
from support import ROOT, Mosquitto, free_port, nashwire, nashwire_json

LIMITS = "max_packet_size", "message_size_limit"  # one closes the connection, and the other drops in silence


@pytest.fixture
def limited(tmp_path, processes):
    def start(setting):
        processes.append(Mosquitto(tmp_path, f"allow_anonymous true\n{setting}"))
        return processes[-1]

    return start


@pytest.mark.parametrize("setting", LIMITS)
async def test_a_size_is_refused_only_above_the_brokers_limit(limited, setting, monkeypatch):
    monkeypatch.setattr(probe, "_POLL_SECONDS", 0.01)
    got, ready = asyncio.Queue(), asyncio.Event()
    address = Address.parse(limited(f"{setting} 50000").url)
    link = Link(address, "tested", [("in", 0)], ready.set, lambda _, data: got.put_nowait(len(data)))
    watch = probe.SizeCheck(address, "echo").watch(lambda: link.largest_message)
    connection, task = map(asyncio.create_task, (link.maintain(30, 30), watch))
    async with asyncio.timeout(30):
        await ready.wait()
        link.publish("in", bytes(49_900))
        assert await got.get() == 49_900
        assert not (await asyncio.wait([task], timeout=0.3))[0]
        link.publish("in", bytes(50_098))
        with pytest.raises(InputError, match=f"not the 50,100 bytes.*{setting}"):
            await task
    connection.cancel()


async def test_a_broker_that_is_away_is_not_blamed_for_a_size(monkeypatch):
    monkeypatch.setattr(probe, "_POLL_SECONDS", 0.001)
    monkeypatch.setattr(probe, "_PROBE_SECONDS", 0.01)
    check = probe.SizeCheck(Address("127.0.0.1", free_port()), "echo")
    assert not await check.confirm(10**6, 0.01)
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(check.watch(lambda: 10**6), 0.5)


@pytest.fixture
def large_network(tmp_path):
    """The arguments of a run whose players get a network of over 98,000 numbers."""
    rng, sizes = np.random.default_rng(1), (FEATURE_COUNT, 271, 271, SKILL_COUNT)
    layers = [(rng.normal(size=(out, into)) / 100, rng.normal(size=out)) for into, out in pairwise(sizes)]
    assert sum(weight.size + bias.size for weight, bias in layers) > 98_000
    (tmp_path / "large.json").write_text(PolicyFile.of(load_game("keepaway"), arrays_of(layers)).model_dump_json())
    return "run", "keepaway", "--policy", tmp_path / "large.json"


@pytest.mark.long
def test_the_largest_network_plays_on_the_embedded_broker_and_under_composes_limit(large_network, limited):
    shipped = (ROOT / "broker/nashwire_broker/mosquitto.conf").read_text()
    broker = limited("\n".join(line for line in shipped.splitlines() if line.startswith("max_")))
    runs = (nashwire_json(*large_network, *how) for how in (["--mode=local"], [], ["--broker", broker.url]))
    assert len({run["digest"] for run in runs}) == 1


@pytest.mark.slow
@pytest.mark.parametrize("setting", LIMITS)
def test_a_run_names_the_limit_that_its_welcome_is_over(limited, setting):
    flags = "--broker", limited(f"{setting} 500").url, "--set=network.join_timeout=3600"
    assert "limits the size of a message" in nashwire("run", "pursuit", *flags, status=2).stderr


@pytest.mark.slow
@pytest.mark.parametrize("setting", LIMITS)
@pytest.mark.parametrize(
    "duration", [0.05, pytest.param(8, marks=pytest.mark.long)]
)  # the first is over before the platform's first trial
def test_a_run_fails_and_names_the_limit_that_a_swarms_reports_are_over(limited, setting, duration):
    swarm = "pursuit-scattered", "--set=pursuers.1.count=40", "--set=network.processes=1", "--mode=realtime"
    flags = f"--set=duration={duration}", "--broker", limited(f"{setting} 6000").url, "--json"
    done = nashwire("run", *swarm, *flags, status=2)
    assert "limits the size of a message" in json.loads(done.stdout)["errors"][0]


@pytest.mark.slow
def test_a_swarm_plays_under_a_limit_that_its_reports_fit(limited):
    swarm = "run", "pursuit-scattered", "--set=pursuers.1.count=40", "--set=duration=0.5"
    over_mqtt = nashwire_json(*swarm, "--set=network.processes=1", "--broker", limited("max_packet_size 15000").url)
    assert over_mqtt["digest"] == nashwire_json(*swarm, "--mode=local")["digest"]


@contextlib.asynccontextmanager
async def keepalive_limit(broker, most):
    """A proxy that refuses a longer keepalive as Mosquitto does from 2.0.12 on. Gives its address, and those asked."""
    asked = []

    async def copy(reader, writer):
        with contextlib.closing(writer), contextlib.suppress(ConnectionError):
            while data := await reader.read(2**16):
                writer.write(data)

    async def serve(reader, writer):
        connect = await reader.readexactly(12)
        asked.append(int.from_bytes(connect[10:]))
        if asked[-1] > most:
            await reader.readexactly(connect[1] - 10)
            writer.write(bytes([0x20, 2, 0, 2]))
            writer.close()
            return
        answers, onward = await asyncio.open_connection("127.0.0.1", broker.port)
        onward.write(connect)
        await asyncio.gather(copy(reader, onward), copy(answers, writer))

    with contextlib.closing(await asyncio.start_server(serve, "127.0.0.1", 0)) as server:
        yield Address(*server.sockets[0].getsockname()), asked


@pytest.mark.parametrize(("most", "agreed"), [(65535, 65535), (120, 120), (100, 90), (10, 10), (1, 1)])
async def test_the_longest_keepalive_that_the_broker_allows_is_found_at_once(mosquitto, most, agreed):
    ready = asyncio.Event()
    async with keepalive_limit(mosquitto, most) as (address, asked), asyncio.timeout(30):
        task = asyncio.create_task(Link(address, "tested", [("in", 0)], ready.set, print).maintain(0, 0))
        await ready.wait()
        task.cancel()
    assert asked[-1] == agreed


async def test_a_broker_that_refuses_every_keepalive_is_said_to_refuse(mosquitto):
    async with keepalive_limit(mosquitto, 0) as (address, _):
        with pytest.raises(InputError, match="refused the connection: Client identifier not valid"):
            await Link(address, "tested", [("in", 0)], print, print).maintain(0, 0)


@pytest.mark.slow
async def test_an_idle_link_keeps_a_short_keepalive(mosquitto, monkeypatch):
    monkeypatch.setattr(linking, "_KEEPALIVES", (2,))
    connections = []
    link = Link(Address.parse(mosquitto.url), "tested", [("in", 0)], lambda: connections.append(1), print)
    task = asyncio.create_task(link.maintain(30, 30))
    await asyncio.sleep(9)
    assert (link.ready, len(connections)) == (True, 1)
    task.cancel()
