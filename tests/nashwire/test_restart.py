"""A platform that is killed, ended or started again, with real processes."""

import fcntl
import signal
import time

import pytest

import nashwire as package
from nashwire_platform.store import Store
from support import ENDLESS, nashwire, sets, until

PURSUERS = "pursuer-1", "pursuer-2", "pursuer-3"
PLAYERS = [f"{side}-{shirt}" for side in ("left", "right") for shirt in (1, 2, 3)]
GAMES = {
    "pursuit": ENDLESS | {"duration": 25.0, "noise.sensor": 0.001},
    "soccer-learning": {"players": 3, "duration": 200.0, "learner.interval": 5.0},
}
DEAF = {"pursuit": "pursuer-2", "soccer-learning": "left-2"}


def troubled(game):
    faults = [{"kind": "delay", "delay": 0.3, "jitter": 0.1, "loss": 0.1}, {"agent": DEAF[game], "kind": "deaf"}]
    return GAMES[game] | {"faults": faults, "network.lost_after": 1.0, "network.timeout": 60}


def outcome(run):
    store = Store()
    until(lambda: store.info(run).result)  # the API shows the end just before it is stored
    result = {key: value for key, value in store.info(run).result.items() if key not in ("run_id", "ticks_per_second")}
    counters = [(agent.late_messages, agent.lost_messages, agent.times_lost) for agent in store.agents(run)]
    return result, counters, store.decisions(run)


def restart(api, number):
    api.process.signal(number)
    api.process.wait()
    api.process.start()


def test_a_platform_that_is_killed_in_mid_run_resumes_it_with_the_same_digest(serve):
    faults = [{"kind": "delay", "delay": 0.03, "jitter": 0.02, "loss": 0.1}]
    keys = ENDLESS | {"noise.sensor": 0.001, "faults": faults, "network.timeout": 60}
    api = serve("platform")
    run = api.start(scenario="pursuit", set=keys | {"network.processes": 1})
    killed_after = until(lambda: Store().info(run).ticks)
    restart(api, signal.SIGKILL)
    until(lambda: (info := api.run(run))["status"] == "running" and info["epoch"] == 2)
    api.await_ticks(run, 50)
    resumed = api.post(f"/api/runs/{run}/stop").json()
    (resumed_at,) = (event.tick for event in Store().events(run) if event.kind == "resumed")
    assert 0 < killed_after <= resumed_at < resumed["ticks"]
    unbroken = package.run("pursuit", mode="local", set=keys | {"duration": resumed["ticks"] * resumed["dt"]})
    assert (resumed["ticks"], resumed["digest"]) == (unbroken["ticks"], unbroken["digest"])


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize(
    "apart", [pytest.param(False, marks=pytest.mark.long), True], ids=["own-agents", "agents-apart"]
)
@pytest.mark.slow
def test_lockstep_is_the_same_through_a_kill_and_a_sigterm(serve, spawn, mosquitto, game, apart):
    unbroken = package.run(game, mode="local", set=troubled(game))["run_id"]
    api, names = serve("platform", "--broker", mosquitto.url), [*PURSUERS, "evader"] if game == "pursuit" else PLAYERS
    agents = [spawn("agent", *part, "--broker", mosquitto.url, "--stay") for part in (names[:1], names[1:]) if apart]
    run = api.start(scenario=game, set=troubled(game), **({"arena": "main"} if apart else {}))
    for number in signal.SIGKILL, signal.SIGTERM:
        goal = until(lambda: api.run(run), 120)["ticks"] + 200
        api.await_status(run, "running", 240)
        until(lambda goal=goal: Store().info(run).ticks > goal, 120)
        played = Store().info(run).ticks
        until(lambda played=played: Store().info(run).ticks > played)
        if apart and number == signal.SIGTERM:
            api.process.signal(number)
            api.process.wait()
            agents[0].kill()  # it comes back long after the others, and with no memory of its own
            api.process.start()
            until(lambda: api.agents(run)[names[1]]["pid"] and api.run(run)["status"] == "waiting", 120)
            time.sleep(4)
            assert api.run(run)["status"] == "waiting"
            agents[0].start()
        else:
            restart(api, number)
    assert api.await_status(run, "finished", 240)["epoch"] == 3
    assert min(event.tick for event in Store().events(run) if event.kind == "resumed") > 0
    assert outcome(run) == outcome(unbroken)


@pytest.mark.long
def test_a_users_own_cost_is_the_same_through_a_kill_with_faults_and_noise(serve):
    def cost(x, u, e, w):
        return ((x[:2] - e[:2]) ** 2).sum() ** 0.5 + u @ u

    scenario = {
        "game": "pursuit",
        "objective": cost,
        "dt": 0.05,
        "duration": 400,
        "dynamics": {"model": "bicycle"},
        "pursuers": [{"state": [0, 0, 0, 0], "max_speed": 1}],
        "evader": {"model": "simple", "state": [5, 5], "max_speed": 2},
        "noise": {"sensor": 0.001},
        "faults": [{"kind": "delay", "delay": 0.1, "loss": 0.1}],
        "network": {"timeout": 60},
    }
    unbroken, api = package.run(scenario, mode="local"), serve("platform")
    run = api.start(scenario=package.load(unbroken).scenario)
    until(lambda: Store().info(run).ticks, 120)
    restart(api, signal.SIGKILL)
    assert api.await_status(run, "finished", 240)["epoch"] == 2
    assert outcome(run) == outcome(unbroken["run_id"])


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["local", "lockstep"])
def test_a_paused_run_resumes_where_it_was_with_its_faults(serve, mode):
    api = serve("platform")
    run = api.start(scenario="pursuit", mode=mode, set=ENDLESS | {"duration": 10_000.0})
    api.await_ticks(run, 300)
    api.post(f"/api/runs/{run}/pause").raise_for_status()
    api.post(f"/api/runs/{run}/faults", json={"agent": "pursuer-1", "kind": "mute"}).raise_for_status()
    faults = api.json(f"/api/runs/{run}/faults")
    api.process.signal(signal.SIGTERM)
    assert api.process.wait() == 0
    left = Store().info(run)
    api.process.start()
    resumed = until(lambda: api.json("/api/live"), 120)[0]
    assert (left.status, resumed["status"], resumed["ticks"]) == ("interrupted", "paused", left.ticks)
    assert [fault["kind"] for fault in api.json(f"/api/runs/{run}/faults")] == [f["kind"] for f in faults] == ["mute"]
    api.post(f"/api/runs/{run}/resume").raise_for_status()
    api.await_agent(run, "pursuer-1", "lost", 120)
    assert api.post(f"/api/runs/{run}/stop").json()["digest"] == package.replay(run)["digest"]


@pytest.mark.slow
def test_a_resumed_run_whose_agents_stay_away_can_be_resumed_later(serve, spawn, mosquitto):
    flags = "pursuit", "--broker", mosquitto.url, *sets(ENDLESS), "--set=network.join_timeout=6"
    agent = spawn("agent", *PURSUERS, "evader", "--broker", mosquitto.url)
    api = serve("platform", *flags)
    run = api.newest()
    until(lambda: Store().info(run).ticks > 500)
    api.process.kill()
    agent.kill()
    assert "to join" in nashwire("platform", *flags, "--port=0", status=1).stderr
    assert [(info.run_id, info.status) for info in Store().runs()] == [(run, "interrupted")]


@pytest.mark.slow
def test_a_run_outlasts_a_command_that_is_suspended_with_the_write_lock(serve, home):
    api = serve("platform")
    run = api.start(scenario="pursuit", mode="realtime", set=ENDLESS | {"network.processes": 1})
    api.await_ticks(run, 10)
    with (home / "write.lock").open("ab") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        until(lambda: "lock" in api.process.output, 90)
        api.await_ticks(run, 50)
    assert api.post(f"/api/runs/{run}/stop").json()["digest"] == package.replay(run)["digest"]


@pytest.mark.slow
def test_a_second_platform_in_an_arena_is_refused(serve, spawn, mosquitto, tmp_path, monkeypatch):
    spawn("agent", *PURSUERS, "evader", "--broker", mosquitto.url)
    api = serve("platform", "pursuit", "--broker", mosquitto.url, *sets(ENDLESS), "--set=network.timeout=60")
    run = api.newest()
    api.await_ticks(run, 10)
    monkeypatch.setenv("NASHWIRE_HOME", str(tmp_path / "second"))
    for command in ["platform", "--port=0"], ["platform", "--port=0", "--repeat"], ["run", "--arena=main"]:
        assert "another platform has" in nashwire(*command, "pursuit", "--broker", mosquitto.url, status=2).stderr
    assert Store().runs() == []
    api.await_ticks(run, 10)
    assert [agent["times_lost"] for agent in api.agents(run).values()] == [0] * 4


@pytest.mark.long
def test_episodes_carry_on_only_from_the_same_scenario_and_first_policy(serve, spawn, mosquitto, tmp_path):
    store, keys = Store(), {"players": 3, "duration": 30, "learner.interval": 5, "network.timeout": 60}

    def played(run):
        return store.info(run).digest, hash(store.policy_file(run, 0).model_dump_json())

    def play(*arguments, scenario="soccer-learning", keys=keys, names=PLAYERS):
        """Play two episodes or more. Gives the first's digest and policy, what the platform said, and the last."""
        agents = spawn("agent", *names, "--broker", mosquitto.url, "--stay")
        before = {info.run_id for info in store.runs()}
        api = serve("platform", scenario, *sets(keys), *arguments, "--broker", mosquitto.url, "--repeat", "--keep=1")
        first = until(lambda: [i for i in store.runs() if i.run_id not in before and i.result], 240)[-1]
        seen = played(first.run_id)
        until(lambda: (newest := store.runs()[0]).seed > first.seed and newest.result, 120)
        api.process.signal(signal.SIGTERM)
        assert api.process.wait() == 0
        agents.kill()
        for info in store.runs():
            if info.status == "interrupted":
                store.delete(info.run_id)
        return seen, api.process.output, store.runs()[0]

    def alone(**arguments):
        return played(package.run("soccer-learning", mode="local", set=keys, **arguments)["run_id"])

    first, said, last = play()
    assert (first, "starts afresh" in said) == (alone(), True)
    (learned := tmp_path / "learned.json").write_text(store.policy_file(last.run_id).model_dump_json())
    first, said, _ = play("--seed=50")
    assert (first, "starts afresh" in said) == (alone(seed=50), True)
    first, said, _ = play("--policy", learned)
    assert (first, "starts afresh" in said) == (alone(policy=learned), True)
    play(scenario="pursuit", keys={"duration": 0.2}, names=[*PURSUERS, "evader"])
    first, said, _ = play()
    assert f"carries on from episode {last.run_id}" in said
    assert first == alone(seed=last.seed + 1, policy=learned) != alone(seed=last.seed + 1)


@pytest.mark.slow
def test_the_first_episode_waits_for_an_agent_that_is_slow_to_load(serve, spawn, mosquitto):
    spawn("agent", *PURSUERS, "--broker", mosquitto.url, "--stay")
    api = serve("platform", "pursuit", "--broker", mosquitto.url, "--repeat", "--set=duration=0.5")
    run = api.newest()
    api.await_agent(run, "pursuer-1", "live")
    time.sleep(11)
    spawn("agent", "evader", "--broker", mosquitto.url, "--stay")
    api.await_status(run, "finished")
    assert [agent["times_lost"] for agent in api.agents(run).values()] == [0] * 4


@pytest.mark.slow
def test_the_demo_resumes_a_users_run(serve):
    api = serve("demo")
    run = api.start(scenario="pursuit", mode="realtime", set=ENDLESS | {"network.processes": 1})
    until(lambda: Store().info(run).ticks > 100, 120)
    restart(api, signal.SIGINT)
    assert until(lambda: (info := api.run(run))["status"] == "running" and info, 120)["epoch"] == 2
    assert next(event.tick for event in until(lambda: Store().events(run)[1:]) if event.kind == "resumed") > 0


@pytest.mark.slow
def test_agents_join_the_embedded_broker_by_the_printed_options(spawn):
    platform = spawn("platform", "pursuit", "--port=0", "--set=duration=0.2")
    options = until(lambda: platform.output.partition("nashwire agent NAME ")[2].partition("\n")[0].split(), 120)
    assert "refused the login" in nashwire("agent", "evader", *options[:2], status=2).stderr
    nashwire("agent", *PURSUERS, "evader", *options)
    assert platform.wait() == 0
