"""`nashwire run`, with real processes and real brokers."""

import json
import os
import signal
import socket

import numpy as np
import psutil
import pytest

import nashwire as package
from nashwire_platform.store import Store
from nashwire_platform.store.database import Connection
from support import ENDLESS, NASH_VALUES, PURSUIT, free_port, nashwire, nashwire_json, sets, until

TROUBLE = """
[noise]
sensor = 0.001

[[faults]]
name = "wifi"
kind = "delay"
delay = 0.05
jitter = 0.03

[[faults]]
agent = ["pursuer-1", "evader"]
kind = "loss"
loss = 0.2
burst = 0.03

[[faults]]
agent = "pursuer-2"
kind = "crash"
at = 0.5
until = 1.2

[[faults]]
agent = "pursuer-3"
kind = "deaf"
until = 1.0

[[faults]]
agent = "pursuer-4"
kind = "partition"
at = 1.0
until = 1.5
"""


def results(run):
    return {key: value for key, value in run.items() if key not in ("run_id", "ticks_per_second")}


def family(process):
    return psutil.Process(process.popen.pid).children(recursive=True)


def alive(processes):
    return [p for p in processes if p.is_running() and p.status() != psutil.STATUS_ZOMBIE]


@pytest.mark.parametrize("troubled", [pytest.param(False, marks=pytest.mark.slow), True])
def test_local_and_lockstep_runs_are_the_same(embedded, troubled, tmp_path):
    scenario = tmp_path / "game.toml"
    scenario.write_text(
        (PURSUIT / "orbit.toml").read_text() + TROUBLE if troubled else (PURSUIT / "paper.toml").read_text()
    )
    game = "run", scenario, "--set=capture_radius=0.2"
    local, lockstep = nashwire_json(*game, "--mode", "local"), nashwire_json(*game)
    assert results(lockstep) == results(local)
    assert local["captured"]
    assert nashwire_json("replay", lockstep["run_id"])["digest"] == local["digest"]
    assert Store().events(lockstep["run_id"]) == Store().events(local["run_id"])


@pytest.mark.long
def test_sixty_four_pursuers_run_as_processes_and_more_are_refused(mosquitto):
    game = ["run", "pursuit-scattered", "--set=duration=0.5"]
    local = nashwire_json(*game, "--set=pursuers.1.count=64", "--mode=local")
    game += ["--broker", mosquitto.url]
    assert nashwire_json(*game, "--set=pursuers.1.count=64")["digest"] == local["digest"]
    assert "Use --mode local" in nashwire(*game, "--set=pursuers.1.count=65", status=2).stderr


def test_the_summary_reads_well():
    done = nashwire("run", "pursuit", "--mode", "local")
    assert "capture condition" in done.stderr
    assert "pursuer-3 captured the evader" in done.stdout
    assert "24.444003" in done.stdout


@pytest.mark.slow
def test_python_gives_what_the_command_prints():
    result = package.run("pursuit", seed=3, set={"noise.sensor": 0.01})
    assert results(result) == results(
        nashwire_json("run", "pursuit", "--mode=local", "--seed=3", "--set=noise.sensor=0.01")
    )
    assert package.replay(result["run_id"])["matches"]


@pytest.mark.slow
def test_a_stored_policy_can_be_played_again(serve, tmp_path):
    run = package.run("pursuit", mode="local")["run_id"]
    (tmp_path / "nash.json").write_text(json.dumps(serve("platform").json(f"/api/runs/{run}/policies/latest")))
    frozen = package.run("pursuit", mode="local", policy=tmp_path / "nash.json", set={"learner.method": "none"})
    assert frozen["cost"] == pytest.approx(NASH_VALUES["paper"], rel=2e-4)
    refusal = nashwire("run", PURSUIT / "orbit.toml", "--policy", tmp_path / "nash.json", status=2).stderr
    assert "nash.json: policy: for the array 'own' it has shape (4, 2, 4), and this scenario needs shape (" in refusal


@pytest.mark.slow
def test_bad_input_exits_with_2_and_says_why():
    assert "no saddle point" in nashwire("run", PURSUIT / "no-saddle.toml", status=2).stderr
    assert "Did you mean method?" in nashwire("run", "pursuit", "--set", "learner.metod=paper", status=2).stderr
    assert "no such file" in nashwire("run", "nowhere.toml", status=2).stderr
    assert "there is no run 'x'" in nashwire("replay", "x", status=2).stderr
    url = f"mqtt://127.0.0.1:{free_port()}"
    assert f"no MQTT broker answered at {url}" in nashwire("run", "pursuit", "--broker", url, status=2).stderr
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        assert f"--port {port}: cannot listen" in nashwire("run", "pursuit", "--port", port, status=2).stderr


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_no_process_outlives_the_command(serve, number):
    api = serve("run", "pursuit", "--mode=realtime", *sets(ENDLESS))
    run = api.newest()
    api.await_ticks(run, 40)
    children, pids = family(api.process), {agent["pid"] for agent in api.agents(run).values()}
    assert len(pids) == 4
    assert pids < {child.pid for child in children}
    os.kill(min(pids), signal.SIGSTOP)
    api.process.signal(number)
    api.process.wait()
    until(lambda: not alive(children), 10)
    assert Store().info(run).status == ("interrupted" if number == signal.SIGKILL else "stopped")
    assert package.replay(run)["matches"]


@pytest.mark.slow
def test_a_real_time_run_with_a_kill_and_a_freeze_replays(serve):
    api = serve("run", "pursuit", "--mode=realtime", *sets(ENDLESS))
    run = api.newest()
    api.await_ticks(run, 50)
    pids = {name: agent["pid"] for name, agent in api.agents(run).items()}
    os.kill(pids["pursuer-2"], signal.SIGKILL)
    api.await_agent(run, "pursuer-2", "lost")
    os.kill(pids["pursuer-1"], signal.SIGSTOP)
    assert api.await_agent(run, "pursuer-1", "lost")["lost_messages"] > 0
    os.kill(pids["pursuer-1"], signal.SIGCONT)
    back = api.await_agent(run, "pursuer-1", "live")
    assert back["late_messages"] > 0
    assert back["recover_seconds"] > 0
    api.await_ticks(run, 50)
    api.process.signal(signal.SIGINT)
    api.process.wait()
    replayed = nashwire_json("replay", run)
    assert replayed["matches"]
    assert replayed["digest"] == Store().info(run).digest
    assert Store().decisions(run)[-1].facts["pursuers"] == 2


@pytest.mark.slow
def test_the_embedded_broker_is_started_again(serve, embedded):
    api = serve("run", "pursuit", "--mode=realtime", *sets(ENDLESS))
    run = api.newest()
    api.await_ticks(run, 10)
    next(child for child in family(api.process) if "nashwire_broker.embedded" in child.cmdline()).kill()
    api.await_ticks(run, 100)
    for name in api.agents(run):
        api.await_agent(run, name, "live")


def test_a_replay_names_the_first_tick_that_differs(home):
    run = package.run("pursuit", mode="local")["run_id"]
    chunk = next(Store().chunks(run, 200, 201))
    rows = chunk.rows.copy()
    rows[200 - chunk.first, 20] = np.nextafter(rows[200 - chunk.first, 20], 0) + 1e-9
    with Connection(home / "nashwire.db") as db:
        db.execute("UPDATE chunks SET rows = ? WHERE first = ?", (rows.tobytes(), chunk.first))
    assert "first at tick 200" in nashwire("replay", run, status=1).stdout
