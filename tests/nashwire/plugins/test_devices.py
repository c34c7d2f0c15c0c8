"""Outside devices and hardware."""

import asyncio
import json
import signal
import sys
import time

import aiomqtt
import jsonschema
import pytest

import nashwire as package
from nashwire_platform.store import Store
from support import ENDLESS, ROOT, Mosquitto, Process, nashwire, sets, until

GAME = ROOT / "examples/robot.toml"
ROBOT = f"{ROOT}/examples/robot.py:Robot"


@pytest.mark.slow
def test_the_example_device_plays_a_full_game_with_its_own_login(tmp_path, spawn, processes):
    assert "nashwire" not in [line.split()[1] for line in (ROOT / "examples/device.py").open() if "import " in line]
    login = nashwire("login", "platform", "main/pursuer-2", "--folder", tmp_path, "--show").stdout.split()[1]
    broker = Mosquitto(tmp_path, f"password_file {tmp_path}/passwords\nacl_file {tmp_path}/acl")
    command = [sys.executable, ROOT / "examples/device.py", "127.0.0.1", broker.port, "pursuer-2", login]
    processes += [broker, device := Process(command, tmp_path / "device.log")]
    run = spawn(
        "run", GAME, "--broker", broker.url, "--login", tmp_path / "platform.login", "--set=capture_radius=0.05"
    )
    assert (run.wait(), device.wait(), device.output) == (0, 0, "captured\n")
    info = Store().runs()[0]
    assert Store().agents(info.run_id)[1].times_lost == 0
    assert package.replay(info.run_id)["matches"]
    assert "external: an outside device needs" in nashwire("run", GAME, "--mode=local", status=2).stderr


@pytest.mark.slow
def test_a_users_class_drives_a_robot_at_20_hz_which_stops_on_capture(tmp_path, spawn, mosquitto):
    controller = f"{ROOT}/nashwire/games/pursuit/starter/controller.py:Controller"
    robot = spawn("agent", "pursuer-2", "--broker", mosquitto.url, "--hardware", ROBOT, "--plugin", controller)
    alone = '--set=faults=[{agent="pursuer-[13]", kind="crash"}]'
    mine = f'--set=behaviours=[{{agent="pursuer-2", use="{controller}"}}]'
    run = spawn("run", GAME, "--broker", mosquitto.url, "--mode=realtime", alone, mine)
    assert (run.wait(90), robot.wait()) == (0, 0)
    info = Store().runs()[0]
    assert info.result["captor"] == "pursuer-2"
    assert robot.output.endswith("motors off\n")
    assert package.replay(info.run_id)["matches"]


@pytest.mark.slow
def test_an_agent_with_no_hardware_leaves_an_outside_seat_alone(spawn, mosquitto):
    run = spawn("run", GAME, "--broker", mosquitto.url)
    assert "Give --hardware" in nashwire("agent", "pursuer-2", "--broker", mosquitto.url, status=2).stderr
    robot = spawn("agent", "pursuer-2", "--broker", mosquitto.url, "--hardware", ROBOT)
    assert (run.wait(90), robot.wait()) == (0, 0)


@pytest.mark.slow
def test_a_robot_stops_on_pause_and_on_silence(serve, spawn, mosquitto):
    robot = spawn("agent", "pursuer-2", "--broker", mosquitto.url, "--hardware", ROBOT)
    api = serve("run", GAME, "--broker", mosquitto.url, "--mode=realtime", *sets(ENDLESS))
    run = api.newest()
    for halt in lambda: api.post(f"/api/runs/{run}/pause"), lambda: mosquitto.signal(signal.SIGSTOP):
        api.await_ticks(run, 10)
        stops = robot.output.count("motors off")
        halt()
        until(lambda stops=stops: robot.output.count("motors off") > stops, 5)
        time.sleep(0.3)
        api.post(f"/api/runs/{run}/resume")


def with_sorted_choices(table):
    """The order of an `anyOf` means nothing, and differs between versions of msgspec."""
    return table | {"anyOf": sorted(table["anyOf"], key=str)} if "anyOf" in table else table


async def test_real_traffic_fits_the_published_schemas(spawn, mosquitto):
    schema = json.loads(nashwire("schemas").stdout, object_hook=with_sorted_choices)
    assert schema == json.loads((ROOT / "docs/messages.schema.json").read_text(), object_hook=with_sorted_choices)
    seen = set()
    async with aiomqtt.Client("127.0.0.1", mosquitto.port) as client, asyncio.timeout(60):
        await client.subscribe("nashwire/#")
        spawn("run", "pursuit", "--broker", mosquitto.url, "--set=duration=0.5", "--set=network.processes=3")
        async for message in client.messages:
            payload = json.loads(message.payload)
            name = payload.get("type", message.topic.value.rpartition("/")[2]).title()
            jsonschema.Draft202012Validator({"$ref": f"#/$defs/{name}", "$defs": schema["$defs"]}).validate(payload)
            seen.add(name)
            if payload.get("final"):
                break
    assert seen >= {"Hello", "Welcome", "Frame", "Report", "Reports", "Policy", "Halt"}
