"""Platform, broker and agents as separate programs, started in any order and restarted."""

import json
import signal
import time

import pytest

import nashwire as package
from nashwire_platform.store import Store
from support import ENDLESS, nashwire, nashwire_json, sets, until

NAMES = "pursuer-1", "pursuer-2", "pursuer-3", "evader"


def start_agents(spawn, broker, *flags):
    return {name: spawn("agent", name, "--broker", broker.url, *flags) for name in NAMES}


@pytest.mark.slow
def test_they_start_in_any_order(spawn, mosquitto):
    mosquitto.kill()
    early = [spawn("agent", name, "--broker", mosquitto.url) for name in NAMES[:2]]
    platform = spawn("platform", "pursuit", "--broker", mosquitto.url, "--port=0", "--json")
    until(lambda: all("Waiting for the broker" in process.output for process in [*early, platform]), 60)
    mosquitto.start()
    late = spawn("agent", *NAMES[2:], "--broker", mosquitto.url)
    assert [process.wait() for process in (platform, *early, late)] == [0] * 4
    result = json.loads(next(line for line in platform.output.splitlines() if line.startswith("{")))
    assert result["digest"] == package.run("pursuit", mode="local")["digest"]


@pytest.mark.slow
def test_a_timeout_names_who_was_awaited(spawn, mosquitto):
    spawn("agent", "pursuer-1", "pursuer-3", "--broker", mosquitto.url)
    flags = "--broker", mosquitto.url, "--port=0", "--set=network.join_timeout=4"
    assert "waited 4 s for pursuer-2, evader to join" in nashwire("platform", "pursuit", *flags, status=1).stderr
    lonely = nashwire("agent", "evader", "--broker", mosquitto.url, "--arena=empty", "--wait=1", status=1)
    assert "no platform spoke in arena 'empty'" in lonely.stderr


@pytest.mark.slow
def test_a_second_claim_and_an_unknown_name_are_refused(spawn, serve, mosquitto):
    agents = start_agents(spawn, mosquitto)
    api = serve("platform", "pursuit", "--broker", mosquitto.url, "--mode=realtime", *sets(ENDLESS))
    run = api.newest()
    api.await_ticks(run, 5)
    refusal = nashwire("agent", "evader", "--broker", mosquitto.url, status=2).stderr
    assert f"evader was refused: process {agents['evader'].popen.pid}" in refusal
    assert "no such agent" in nashwire("agent", "pursuer-7", "--broker", mosquitto.url, status=2).stderr
    assert api.agents(run)["evader"]["pid"] == agents["evader"].popen.pid


@pytest.mark.slow
def test_a_frozen_agent_does_not_hold_up_lockstep_for_ever(spawn, serve, mosquitto):
    agents = start_agents(spawn, mosquitto)
    api = serve("platform", "pursuit", "--broker", mosquitto.url, *sets(ENDLESS), "--set=network.timeout=1")
    run = api.newest()
    api.await_ticks(run, 5)
    agents["pursuer-3"].signal(signal.SIGSTOP)
    lost = until(lambda: [e for e in api.json(f"/api/runs/{run}/events") if e["kind"] == "lost"])[0]
    assert (lost["agent"], lost["detail"]) == ("pursuer-3", "it did not answer for 1 s")
    agents["pursuer-3"].signal(signal.SIGCONT)
    api.await_agent(run, "pursuer-3", "live")


@pytest.mark.slow
def test_a_killed_agent_comes_back_into_play(spawn, serve, mosquitto):
    agents = start_agents(spawn, mosquitto)
    api = serve("platform", "pursuit", "--broker", mosquitto.url, "--mode=realtime", *sets(ENDLESS))
    run = api.newest()
    api.await_ticks(run, 50)
    agents["pursuer-2"].kill()
    api.await_agent(run, "pursuer-2", "lost")
    agents["pursuer-2"].start()
    back = api.await_agent(run, "pursuer-2", "live")
    assert back["pid"] == agents["pursuer-2"].popen.pid
    assert back["policy"] >= 2
    until(lambda: api.json(f"/api/runs/{run}/policies")[-1]["facts"].get("pursuers") == 3)
    assert 'nashwire_agent_times_lost_total{agent="pursuer-2",arena="main"} 1.0' in api.get("/metrics").text
    assert api.post(f"/api/runs/{run}/stop").json()["digest"] == package.replay(run)["digest"]


@pytest.mark.parametrize("number", [signal.SIGKILL, pytest.param(signal.SIGTERM, marks=pytest.mark.long)])
@pytest.mark.slow
def test_lockstep_keeps_its_digest_through_restarts_of_broker_and_platform(spawn, serve, mosquitto, number):
    game = ["pursuit", *sets(ENDLESS | {"duration": 50.0, "noise.sensor": 0.001})]
    start_agents(spawn, mosquitto)
    api = serve("platform", *game, "--broker", mosquitto.url)
    run = api.newest()
    until(lambda: Store().info(run).ticks > 200)
    mosquitto.signal(number)
    mosquitto.wait()
    mosquitto.start()
    played = api.await_ticks(run, 200)["ticks"]
    until(lambda: Store().info(run).ticks > played)
    api.process.signal(number)
    api.process.wait()
    assert Store().info(run).status == "interrupted"
    api.process.start()
    assert api.process.wait(180) == 0
    info = Store().info(run)
    assert (info.status, info.epoch) == ("finished", 2)
    assert next(event.tick for event in Store().events(run) if event.kind == "resumed") > 200
    assert info.digest == nashwire_json("run", *game, "--mode=local")["digest"]


@pytest.mark.slow
def test_a_frozen_broker_or_platform_loses_no_agent(spawn, serve, mosquitto):
    start_agents(spawn, mosquitto)
    flags = "--broker", mosquitto.url, "--mode=realtime", *sets(ENDLESS), "--set=network.lost_after=1"
    api = serve("platform", "pursuit", *flags)
    run = api.newest()
    for process in mosquitto, api.process:
        api.await_ticks(run, 20)
        process.signal(signal.SIGSTOP)
        time.sleep(2.5)
        process.signal(signal.SIGCONT)
    api.await_ticks(run, 50)
    assert [agent["times_lost"] for agent in api.agents(run).values()] == [0] * 4


@pytest.mark.slow
def test_episodes_follow_each_other_and_only_they_are_deleted(spawn, serve, mosquitto, tmp_path):
    mine = package.run("pursuit", mode="local")["run_id"]
    start_agents(spawn, mosquitto, "--stay")
    api = serve("platform", "pursuit-scattered", "--broker", mosquitto.url, "--repeat", "--keep=2")
    runs = until(lambda: (found := api.json("/api/runs"))[0]["seed"] >= 4 and found, 90)
    assert len(runs) <= 4
    assert runs[-1]["run_id"] == mine
    assert runs[1]["result"]["captured"]
    (tmp_path / "learned.json").write_text(Store().policy_file(runs[2]["run_id"]).model_dump_json())
    alone = package.run("pursuit-scattered", mode="local", seed=runs[1]["seed"], policy=tmp_path / "learned.json")
    assert runs[1]["digest"] == alone["digest"]


@pytest.mark.slow
def test_an_episode_that_is_stopped_loses_nothing_that_was_learned_before(spawn, serve, mosquitto):
    start_agents(spawn, mosquitto, "--stay")
    flags = "--broker", mosquitto.url, "--mode=realtime", "--repeat", "--keep=1", "--set=network.lost_after=10"
    api = serve("platform", "pursuit-scattered", *flags, *sets(ENDLESS | {"duration": 3.0}))

    def episode(seed):
        return until(lambda: next((run for run in api.json("/api/runs") if run["seed"] == seed), None), 90)["run_id"]

    def first_policy(run):
        return until(lambda: Store().policy_file(run, 0))

    untrained, trained = first_policy(episode(1)), first_policy(second := episode(2))
    api.await_ticks(second, 1)
    assert api.post(f"/api/runs/{second}/stop").json()["status"] == "stopped"
    assert first_policy(episode(3)) == trained != untrained
