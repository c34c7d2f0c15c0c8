"""The embedded broker, whatever is installed under the name of Mosquitto."""

import asyncio
import contextlib
import os
import re
import stat
import subprocess
import sys

import aiomqtt
import psutil
import pytest

from nashwire.runtime.children import EmbeddedBroker
from nashwire_broker.logins import write_login
from support import mosquitto_program, nashwire, until

slow = pytest.mark.slow


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Put a program first in the path as `mosquitto`. It finds the real one in $REAL, and its settings in $2."""

    def write(text, mode=0o755):
        if "$REAL" in text:
            monkeypatch.setenv("REAL", mosquitto_program())
        (tmp_path / "bin").mkdir()
        (tmp_path / "bin/mosquitto").write_text(text)
        (tmp_path / "bin/mosquitto").chmod(mode)
        monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
        monkeypatch.setenv("MARK", str(tmp_path))

    return write


def marked(mark):
    """The live processes that have this test's mark in their environment."""
    everyone = psutil.process_iter(["environ"])
    return [each for each in everyone if (each.info["environ"] or {}).get("MARK") == str(mark)]


async def relay(broker, payload):
    """What an independent client gets back."""
    address = await broker.address()
    login = {"username": address.username, "password": address.password}
    async with aiomqtt.Client(address.host, address.port, **login) as client:
        await client.subscribe("test")
        await client.publish("test", payload, qos=1)
        return (await anext(client.messages)).payload


async def test_it_admits_only_its_login_and_leaves_nothing(embedded):
    of_other_tests = set(psutil.Process().children(recursive=True))
    with contextlib.closing(EmbeddedBroker()) as broker:
        address = await broker.address()
        assert re.match(rf"the broker is {embedded} \d+\.\d+", (await broker.introduction()).lower())
        assert [stat.S_IMODE(path.stat().st_mode) for path in (broker.login, broker.login.parent)] == [0o600, 0o700]
        for credentials in {}, {"username": "nashwire"}, {"username": "nashwire", "password": "wrong"}:
            with pytest.raises(aiomqtt.MqttError, match="Not authorized"):
                await aiomqtt.Client(address.host, address.port, **credentials).__aenter__()
        assert await relay(broker, b"hello") == b"hello"
        started = set(psutil.Process().children(recursive=True)) - of_other_tests
        assert [child.name() for child in started].count("mosquitto") == (embedded == "mosquitto")
    assert not broker.login.parent.exists()
    assert not any(child.is_running() for child in started)


async def test_mosquitto_serves_with_the_hashes_of_1_6_and_the_packet_limit_of_2_1(install):
    install(
        """#!/bin/sh
        grep -q '^nashwire:[$]6[$]' passwords || : > passwords
        grep -q max_packet_size "$2" || echo max_packet_size 2000000 >> "$2"
        exec $REAL "$@"
        """
    )
    with contextlib.closing(EmbeddedBroker()) as broker:
        assert "is Mosquitto" in await broker.introduction()
        assert len(await relay(broker, bytes(5_000_000))) == 5_000_000


@pytest.mark.parametrize(
    ("program", "told"),
    [
        ("#!/bin/sh\necho no libssl >&2; exit 127", "ended with status 127 (it printed 'no libssl')"),
        ('#!/bin/sh\n: > passwords; $REAL "$@"', "refused the login"),
        pytest.param("#!/bin/sh\nexit 0", "ended with status 0", marks=slow),
        pytest.param("\x7fELF for another machine", "cannot be started", marks=slow),
        pytest.param("#!/bin/sh\ntrap '' TERM; sleep 600", "did not listen", marks=slow),
        pytest.param('#!/bin/sh\n: > acl; echo acl_file acl >> "$2"; $REAL "$@"', "did not pass on", marks=slow),
    ],
    ids=["fails", "refuses", "exits", "foreign", "hangs", "drops"],
)
async def test_a_broken_mosquitto_is_named_and_ended_and_amqtt_serves(install, tmp_path, program, told):
    install(program)
    with contextlib.closing(EmbeddedBroker()) as broker:
        said = await broker.introduction()
        assert said.startswith("The broker is amqtt")
        assert f"{tmp_path}/bin/mosquitto {told}" in said
        assert await relay(broker, b"hello") == b"hello"
        until(lambda: len(marked(tmp_path)) == 1)
    assert not marked(tmp_path)


@slow
async def test_amqtt_takes_the_port_of_a_mosquitto_that_keeps_crashing(install):
    install('#!/bin/sh\n$REAL "$@" & sleep 2')
    with contextlib.closing(EmbeddedBroker()) as broker:
        assert "is Mosquitto" in await broker.introduction()
        async with asyncio.timeout(60):
            while "since Mosquitto kept ending" not in await broker.introduction():
                await asyncio.sleep(0.1)
        assert await relay(broker, b"hello") == b"hello"


@slow
def test_amqtt_serves_where_no_mosquitto_can_be_executed(install, tmp_path):
    install("#!/bin/sh", mode=0o644)
    write_login(tmp_path / "login", "nashwire")
    code = "import pathlib, nashwire_broker.embedded as e; e._SYSTEM_PROGRAMS = (); e.main(0, pathlib.Path('login'))"
    options = {"cwd": tmp_path, "env": os.environ | {"PATH": str(tmp_path / "bin")}, "text": True}
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options) as it:
        assert re.fullmatch(r"\d+ amqtt [\d.]+, since no Mosquitto is installed\n", it.stdout.readline())


@slow
def test_the_readmes_first_command_says_which_broker_it_used(embedded):
    done = nashwire("run", "pursuit")
    assert f"the broker is {embedded} " in done.stderr.lower()
    assert "pursuer-3 captured the evader" in done.stdout
