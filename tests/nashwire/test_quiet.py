"""In real time, what a channel does not send is not on the wire."""

import asyncio
import json
import os
import signal

import aiomqtt
import pytest

import nashwire as package
from nashwire_platform.store import Store
from support import ENDLESS, ROOT, sets, until

PURSUIT = ENDLESS | {"dt": 0.1, "duration": 6.0, "learner.method": "exact", "network.lost_after": 5}


@pytest.mark.slow
@pytest.mark.parametrize("channel", [{"channel.period": 0.5, "noise.sensor": 0.001}, {"channel.trigger": 1.0}])
async def test_the_broker_carries_only_the_messages_that_the_result_counts(spawn, mosquitto, channel):
    keys = PURSUIT | channel
    local, reports = package.run("pursuit", mode="local", set=keys), set()
    async with aiomqtt.Client("127.0.0.1", mosquitto.port) as witness, asyncio.timeout(240):
        await witness.subscribe([("nashwire/+/agents/+/report", 0), ("nashwire/+/notice", 0)])
        process = spawn("run", "pursuit", *sets(keys), "--mode=realtime", "--broker", mosquitto.url)
        async for message in witness.messages:
            payload = json.loads(message.payload)
            if payload.get("final"):
                break
            if "tick" in payload:
                reports.add((message.topic.value, payload["tick"]))
    assert process.wait() == 0
    info = Store().runs()[0]
    agents = Store().agents(info.run_id)
    missed = sum(agent.late_messages + agent.lost_messages for agent in agents)  # on a busy machine
    assert [agent.times_lost for agent in agents] == [0] * 4
    assert 0 <= len(reports) - info.result["messages"] <= 4 + 2 * missed  # each answers its first frame
    assert info.result["messages"] < 4 * 60 / 2
    assert package.replay(info.run_id)["matches"]
    assert missed or (info.digest, info.result["messages"]) == (local["digest"], local["messages"])


def test_a_twin_does_not_hide_that_its_agent_is_frozen(serve):
    api = serve("run", "pursuit", "--mode=realtime", *sets(ENDLESS | {"channel.trigger": 0.1, "channel.heartbeat": 1}))
    run = api.newest()
    api.await_ticks(run, 20)
    pid = api.agents(run)["pursuer-2"]["pid"]
    os.kill(pid, signal.SIGSTOP)
    api.await_agent(run, "pursuer-2", "lost")
    os.kill(pid, signal.SIGCONT)
    until(lambda: api.agents(run)["pursuer-2"]["status"] != "lost")


@pytest.mark.parametrize(("keys", "lost"), [({}, True), ({"channel.period": 30}, False)])
@pytest.mark.slow
def test_a_device_may_be_silent_for_as_long_as_its_channel(serve, spawn, mosquitto, keys, lost):
    robot = spawn("agent", "pursuer-2", "--broker", mosquitto.url, "--hardware", f"{ROOT}/examples/robot.py:Robot")
    flags = "--mode=realtime", "--broker", mosquitto.url, *sets(ENDLESS | keys | {"network.lost_after": 0.5})
    api = serve("run", ROOT / "examples/robot.toml", *flags)
    run = api.newest()
    api.await_ticks(run, 5)
    robot.signal(signal.SIGSTOP)
    api.await_ticks(run, 40)
    assert (api.agents(run)["pursuer-2"]["status"] == "lost") == lost
