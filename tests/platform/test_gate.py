"""Bad messages, sent by an independent client to a run on a real broker."""

import asyncio
import json
from collections import Counter

import aiomqtt
import pytest

import nashwire
from nashwire.loading import load_game
from nashwire.registry import kit
from nashwire_platform.runtime.coordinator import Coordinator
from nashwire_platform.runtime.gate import WELCOME_BURST, WELCOME_RATE, Gate
from nashwire_schemas.messages import Hello, Report, encode
from support import ENDLESS, until

GAME = ENDLESS | {"duration": 30.0}


@pytest.mark.slow
async def test_bad_messages_are_counted_and_change_nothing(serve, spawn, mosquitto):
    api = serve("platform", "--broker", mosquitto.url)
    run = api.start(scenario="pursuit", set=GAME, arena="main")
    topic = "nashwire/main/agents/pursuer-1/report"
    async with aiomqtt.Client("127.0.0.1", mosquitto.port) as client:
        await client.subscribe(topic)
        groups = ["pursuer-1"], ["pursuer-2", "pursuer-3", "evader"]
        agents = [spawn("agent", *names, "--broker", mosquitto.url) for names in groups]
        await asyncio.wait_for(anext(client.messages), 60)
        api.await_ticks(run, 5)
        api.post(f"/api/runs/{run}/pause")
        await asyncio.sleep(0.5)
        while len(client.messages):
            last = json.loads((await anext(client.messages)).payload)
        following = last | {"tick": last["tick"] + 1, "state": [9.0] * 4}
        garbage = [b"", b"\xff\xfe", b"[]", b"[" * 5000, json.dumps(following | {"v": 2})]
        garbage += [json.dumps(following | {"state": [bad] * 4}) for bad in (float("nan"), float("inf"), 1e300, "1")]
        for payload in [
            *garbage,
            b" " * 70_000 + json.dumps(following).encode(),
            json.dumps(last),
            json.dumps(following | {"tick": 1}),
            json.dumps(following | {"run": "another"}),
            json.dumps(following | {"incarnation": "someone"}),
        ]:
            await client.publish(topic, payload)
        await client.publish("nashwire/main/agents/nobody/report", json.dumps(following))
        await client.publish("nashwire/main/agents/evader/bye", json.dumps(following | {"incarnation": "someone"}))
        forged = following | {"incarnation": "someone"}
        await client.publish(
            "nashwire/main/agents/evader/reports", json.dumps(forged | {"reports": {"evader": forged}})
        )
        for leaf in "frame", "notice", "echo", "agents/evader/inbox":
            await client.publish(f"nashwire/main/{leaf}", b"{nonsense")
        expected = {"garbage": len(garbage), "oversized": 1, "duplicate": 1, "stale": 2, "impostor": 4}
        until(lambda: all(api.run(run)["dropped"].get(reason, 0) >= count for reason, count in expected.items()))
    assert 'nashwire_dropped_messages_total{arena="main",reason="garbage"} 9.0' in api.get("/metrics").text
    api.post(f"/api/runs/{run}/resume")
    assert api.await_status(run, "finished")["digest"] == nashwire.run("pursuit", mode="local", set=GAME)["digest"]
    assert [process.wait() for process in agents] == [0, 0]


def test_a_flood_of_hellos_gets_few_answers_and_keeps_no_other_seat_waiting():
    game, dropped, sent = load_game("pursuit"), {}, []
    gate = Gate(Coordinator(game, kit("pursuit").learner(game, None)), dropped, lambda name, _: sent.append(name))
    hello = encode(Hello(v=1, run="", epoch=0, incarnation="a"))
    for now in 0.0, 1.0:
        for name in ["evader", "nobody", "#"] * 1000 + ["pursuer-1"]:
            gate.receive(name, "hello", hello, now)
    answered = WELCOME_BURST + WELCOME_RATE
    assert Counter(sent) == {"evader": answered, "nobody": answered, "pursuer-1": 2}
    assert dropped == {"flood": 2000 - answered, "impostor": 4000}


def test_a_report_of_the_wrong_shape_is_not_taken():
    game = load_game("pursuit")
    coordinator = Coordinator(game, kit("pursuit").learner(game, None))
    coordinator.admit(0)
    coordinator.start()
    coordinator.open()
    fields = {"v": 1, "run": "local", "epoch": 1, "incarnation": "a", "tick": 0, "policy": 0}
    for shapes in (3, 4, 0), (2, 3, 0), (2, 4, 1):
        action, state, sensed = ([0.0] * size for size in shapes)
        assert coordinator.receive(0, Report(**fields, action=action, state=state, sensed=sensed)) == "misshapen"
    assert coordinator.awaited == {0}
