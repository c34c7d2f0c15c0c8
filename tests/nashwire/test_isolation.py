"""A plug-in that raises, exits, hangs or prints affects its own run and nothing else."""

import json
import signal
import subprocess
import sys

import psutil
import pytest

import nashwire as package
from nashwire_platform.store import Store
from support import ENDLESS, NASHWIRE, ROOT, Process, nashwire, sets, until

UNRULY = """
import os, sys, time
from pathlib import Path

import nashwire

def misbehave(how):
    print("from Python")
    os.write(1, b"from C\\n")
    Path(__file__).with_name("reached").touch()
    if how == "raise":
        raise ValueError("on purpose")
    if how == "exit":
        sys.exit()
    if how == "sleep":
        time.sleep(3600)
    while how == "spin":
        pass

class Actor(nashwire.Behaviour):
    def __init__(self, how):
        self.how = how

    def act(self, observation):
        if observation.tick == 5:
            misbehave(self.how)
        return observation.builtin

class Student(nashwire.Learner):
    def __init__(self, how):
        self.how = how

    def update(self, lesson):
        misbehave(self.how)
"""
GAME = """
from unruly import misbehave

class Broken(TagKit):
    def game(self, scenario):
        game = super().game(scenario)
        world = game.world()
        step = world.step
        world.step = lambda tick, *rest: misbehave({how!r}) if tick == 5 else step(tick, *rest)
        game.world = lambda: world
        return game
"""


@pytest.fixture
def unruly(tmp_path):
    """Gives the arguments of a scenario in which one part misbehaves."""
    (tmp_path / "unruly.py").write_text(UNRULY)

    def scenario(part, how):
        if part == "game":
            (tmp_path / "tag.py").write_text((ROOT / "examples/tag.py").read_text() + GAME.format(how=how))
            (tmp_path / "tag.toml").write_text((ROOT / "examples/tag.toml").read_text().replace("TagKit", "Broken"))
            return [tmp_path / "tag.toml"]
        use, settings = f"{tmp_path}/unruly.py", f'{{how="{how}"}}'
        if part == "learner":
            return ["pursuit", f"--set=learner.use={use}:Student", f"--set=learner.settings={settings}"]
        return ["pursuit", f'--set=behaviours=[{{agent="pursuer-2", use="{use}:Actor", settings={settings}}}]']

    return scenario


def play(*arguments):
    done = subprocess.run([*NASHWIRE, *map(str, arguments), "--json"], capture_output=True, text=True, timeout=180)
    assert "from Python" in done.stderr
    assert "from C" in done.stderr
    return done.returncode, json.loads(done.stdout)


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["local", "lockstep"])
@pytest.mark.parametrize(("how", "told"), [("raise", "on purpose"), ("exit", "SystemExit")])
@pytest.mark.parametrize("part", ["behaviour", "learner", "game"])
def test_a_failure_is_in_the_result_and_the_status(unruly, part, how, told, mode):
    status, result = play("run", *unruly(part, how), "--mode", mode)
    assert (status, len(result["errors"])) == (1, 1)
    assert told in result["errors"][0]
    assert Store().info(result["run_id"]).result == result


@pytest.mark.slow
def test_a_behaviour_that_lockstep_gives_up_on_is_an_error(unruly):
    status, result = play("run", *unruly("behaviour", "sleep"), "--set=network.timeout=2")
    assert status == 1
    assert ["pursuer-2" in error and "did not answer" in error for error in result["errors"]] == [True]


@pytest.mark.parametrize(
    ("part", "how", "mode", "number"),
    [
        ("behaviour", "spin", "local", signal.SIGINT),
        ("learner", "sleep", "local", signal.SIGTERM),
        ("behaviour", "sleep", "lockstep", signal.SIGTERM),
        ("learner", "spin", "lockstep", signal.SIGINT),
        ("game", "sleep", "lockstep", signal.SIGINT),
    ],
)
@pytest.mark.slow
def test_a_signal_ends_a_run_that_hangs(unruly, spawn, tmp_path, part, how, mode, number):
    process = spawn("run", *unruly(part, how), "--mode", mode)
    until((tmp_path / "reached").exists, 120)
    children = psutil.Process(process.popen.pid).children(recursive=True)
    process.signal(number)
    assert process.wait(30) == 130
    info = Store().runs()[0]
    assert info.status == "stopped"
    assert mode == "lockstep" or "unruly.py" in info.result["errors"][0]
    until(lambda: all(not child.is_running() or child.status() == psutil.STATUS_ZOMBIE for child in children))


def test_python_gets_errors_and_a_keyboard_interrupt(unruly, tmp_path, processes):
    use = package.register(f"{tmp_path}/unruly.py:Actor")
    keys = {"behaviours": [{"agent": "evader", "use": use, "settings": {"how": "exit"}}]}
    assert "SystemExit" in package.run("pursuit", mode="local", set=keys)["errors"][0]
    (tmp_path / "reached").unlink()
    code = f"import nashwire; nashwire.run({str(unruly('game', 'spin')[0])!r}, mode='local')"
    processes.append(process := Process([sys.executable, "-c", code], tmp_path / "python.log"))
    until((tmp_path / "reached").exists, 120)
    process.signal(signal.SIGINT)
    assert process.wait(30) == -signal.SIGINT
    assert Store().runs()[0].status == "stopped"


@pytest.mark.slow
def test_a_platform_serves_and_plays_beside_runs_that_hang_or_exit(unruly, serve, tmp_path):
    api = serve("platform", *(f"--plugin={tmp_path}/unruly.py:{name}" for name in ("Actor", "Student")))

    def start(how):
        keys = {"learner.use": "unruly:Student", "learner.settings": {"how": how}}
        return api.start(scenario="pursuit", mode="local", set=keys)

    hung = [start("spin"), *(start("sleep") for _ in range(8))]
    until(lambda: api.process.output.count("from C") == len(hung), 120)
    assert api.post(f"/api/runs/{hung[1]}/faults", json={"kind": "mute"}).status_code == 201
    left = start("exit")
    assert "SystemExit" in until(lambda: api.run(left)["result"])["errors"][0]
    assert api.post(f"/api/runs/{hung[0]}/stop").json()["status"] == "stopped"
    beside = api.await_status(api.start(scenario="pursuit", set={"duration": 0.5}), "finished", 120)
    assert beside["result"]["errors"] == []
    api.process.signal(signal.SIGTERM)
    assert api.process.wait(30) == 0
    assert {Store().info(run).status for run in hung[1:]} == {"interrupted"}


@pytest.mark.slow
@pytest.mark.parametrize("how", ["exit", "spin"])
def test_an_agent_and_its_platform_both_tell_of_its_behaviour(unruly, spawn, mosquitto, tmp_path, how):
    names = "pursuer-1", "pursuer-2", "pursuer-3", "evader"
    agent = spawn("agent", *names, "--broker", mosquitto.url, f"--plugin={tmp_path}/unruly.py:Actor")
    flags = "--broker", mosquitto.url, "--port=0", "--set=duration=0.5", "--json"
    platform = spawn("platform", *unruly("behaviour", how), *flags)
    if how == "spin":
        until((tmp_path / "reached").exists, 120)
        agent.signal(signal.SIGTERM)
    assert (agent.wait(), platform.wait()) == (1, 1)
    assert "pursuer-2" in Store().runs()[0].result["errors"][0]


@pytest.mark.long
def test_a_behaviour_that_thinks_for_long_keeps_its_seat(spawn, mosquitto, tmp_path):
    (tmp_path / "slow.py").write_text(
        "import sys, time, nashwire\n"
        "class Slow(nashwire.Behaviour):\n"
        "    def act(self, observation):\n"
        "        time.sleep(25 * (observation.tick == 5 and 'forkserver' in sys.argv[0]))\n"
        "        return observation.builtin\n"
    )
    keys = {"behaviours": f'[{{agent="pursuer-3", use="{tmp_path}/slow.py:Slow"}}]', "network.timeout": 120}
    game = "run", "pursuit", *sets(keys), "--json"
    slow = json.loads(nashwire(*game, "--broker", mosquitto.url).stdout)
    assert slow["ticks"] / slow["ticks_per_second"] > 25
    assert slow["digest"] == json.loads(nashwire(*game, "--mode=local").stdout)["digest"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        ("run pursuit --mode=local --arena=lab", "--arena has no effect"),
        ("run pursuit --mode=local --broker=mqtt://127.0.0.1:1", "--broker has no effect"),
        ("run pursuit --login=nothing", "--login has no effect"),
        ("run pursuit --mode=local --set=network.processes=2", "network.processes"),
        ("run pursuit --mode=local --seed=1 --set=seed=2", "given twice"),
        ("platform pursuit --port=0 --mode=local", "--mode local: a platform's agents join from outside"),
        ("platform --port=0 --seed=2", "--seed has no effect"),
        ("platform --port=0 --repeat", "--repeat has no effect"),
        ("platform pursuit --port=0 --keep=2", "--keep has no effect"),
        ("platform pursuit --port=0 --repeat --json", "--json has no effect"),
        ("platform pursuit --port=0 --set=network.processes=2", "network.processes"),
        ("agent evader Evader", "given twice"),
        ("agent evader --stay --wait=5", "--wait has no effect"),
    ],
)
def test_an_option_that_would_do_nothing_is_refused(arguments, told):
    assert told in nashwire(*arguments.split(), status=2).stderr


@pytest.mark.slow
def test_an_argument_or_a_field_that_would_do_nothing_is_refused(serve, monkeypatch):
    for arguments in {"mode": "local", "broker": "mqtt://127.0.0.1:1"}, {"arena": "lab"}:
        with pytest.raises(package.InputError, match=list(arguments)[-1]):
            package.run("pursuit", **arguments)
    api = serve("platform")
    for fields in {"speed": 2}, {"mode": "local", "arena": "lab"}, {"seed": 1, "set": {"seed": 2}}:
        assert api.post("/api/runs", json={"scenario": "pursuit", **fields}).status_code == 422
    assert api.run(api.start(scenario="pursuit", mode="realtime", speed=2, set=ENDLESS))["speed"] == 2
    monkeypatch.setenv("NASHWIRE_BROKER", "mqtt://127.0.0.1:1")  # a default, which a local run does not need
    nashwire("run", "pursuit", "--mode=local", "--set=duration=0.1")
