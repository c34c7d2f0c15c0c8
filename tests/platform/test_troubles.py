"""The platform says what it received from a device that fails to join, or whose reports it refuses."""

import asyncio
import json
import random

import aiomqtt
import pytest

import nashwire
from nashwire.loading import load_game
from nashwire.registry import kit
from nashwire_platform.runtime.coordinator import Coordinator
from nashwire_platform.runtime.gate import Gate
from nashwire_schemas.messages import encode

HELLO = {"v": 1, "run": "", "epoch": 0, "incarnation": "a"}
READY = HELLO | {"run": "local", "epoch": 1}


def text(message):
    return json.dumps(message).encode()


@pytest.fixture
def gate():
    game = load_game("pursuit")
    return Gate(Coordinator(game, kit("pursuit").learner(game, None)), {}, lambda _, notice: len(encode(notice)))


@pytest.mark.parametrize(
    ("hellos", "told"),
    [
        ([text(HELLO) + b"\0"], ["ends in a NUL", '"incarnation": "a"}\\x00']),
        ([text(HELLO)[:20]], ["truncated", "20 bytes"]),
        ([b""], ["0 bytes"]),
        ([b"\xef\xbb\xbf" + text(HELLO)], ["\\xef\\xbb\\xbf"]),
        ([text(HELLO | {"v": 2})], ["$.v"]),
        ([text(HELLO | {"incarnation": 7})], ["Expected `str`, got `int`", "$.incarnation"]),
        ([text({"v": 1, "run": "", "incarnation": "a"})], ["missing required field `epoch`"]),
        ([text(HELLO).ljust(70_000)], ["limit is 65,536", "70,000 bytes"]),
        ([text(HELLO)] * 3, ["welcome of", "got no answer", "buffer"]),
        ([text(HELLO), text(READY | {"epoch": 0})], ["names run 'local' and epoch 0"]),
        ([text(HELLO), text(READY | {"incarnation": "b"})], ["not the one that was welcomed"]),
        ([text(HELLO), text(READY) + b"\0"], ["ends in a NUL"]),
    ],
)
def test_what_kept_a_device_from_joining_is_told(gate, hellos, told):
    for hello in hellos:
        gate.receive("pursuer-2", "hello", hello, 0.0)
    said = "\n".join(gate.troubles.explain(["pursuer-1", "pursuer-2"]))
    assert [words for words in told if words not in said] == []
    assert "pursuer-1" not in said


def test_a_misspelt_name_is_told_and_a_mended_device_is_not(gate):
    gate.receive("Pursuer 2", "hello", text(HELLO), 0.0)
    for hello in b"{", text(HELLO), text(READY):
        gate.receive("pursuer-2", "hello", hello, 0.0)
    (said,) = gate.troubles.explain(["pursuer-2"])
    assert "'Pursuer 2' sent a hello that was refused (this game has no such agent" in said


def test_any_bytes_give_few_short_and_printable_lines(gate, caplog):
    rng = random.Random(1)
    for _ in range(500):
        name = rng.choice(["evader", rng.randbytes(300).decode("latin-1")])
        noise = rng.randbytes(rng.randrange(2000))
        gate.receive(name, "hello", rng.choice([noise, text(HELLO | {"v": noise.decode("latin-1")})]), 0.0)
    lines = [*gate.troubles.explain(["evader"]), *caplog.messages]
    assert len(lines) == 12
    assert all(line.isascii() and line.isprintable() and len(line) < 2000 for line in lines)


@pytest.mark.slow
@pytest.mark.parametrize("flaw", ["nul", "buffer", "report"])
async def test_a_run_names_the_flaw_of_a_real_device(mosquitto, flaw):
    keys = {"external": ["pursuer-2"], "duration": 0.1, "network.join_timeout": 6, "network.timeout": 1}
    mine, sizes = "nashwire/main/agents/pursuer-2", []

    async def device():
        async with aiomqtt.Client("127.0.0.1", mosquitto.port) as client:
            await client.subscribe([("nashwire/main/notice", 1), ("nashwire/main/frame", 0), (f"{mine}/inbox", 1)])
            async for message in client.messages:
                notice = json.loads(message.payload)
                me = HELLO | {"run": notice["run"], "epoch": notice["epoch"]}
                if notice.get("type") == "rollcall":
                    await client.publish(f"{mine}/hello", text(HELLO) + b"\0" * (flaw == "nul"))
                elif flaw == "buffer" and len(message.payload) > 256:
                    sizes.append(len(message.payload))
                elif notice.get("type") == "welcome":
                    await client.publish(f"{mine}/hello", text(me))
                elif "tick" in notice:
                    await client.publish(f"{mine}/report", text(me | {"tick": notice["tick"], "policy": 0}))

    task = asyncio.create_task(device())
    run = asyncio.to_thread(nashwire.run, "pursuit", set=keys, broker=mosquitto.url, arena="main")
    if flaw == "report":
        events = nashwire.load(await run).event_list
        assert "sent a report that was refused (Object missing required field `action`)" in str(events)
    else:
        with pytest.raises(nashwire.NashwireError, match="waited 6 s for pursuer-2 to join") as failure:
            await run
        assert ("ends in a NUL" if flaw == "nul" else f"welcome of {sizes[0]:,} bytes got no") in str(failure.value)
    task.cancel()
