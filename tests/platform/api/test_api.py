import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import nashwire
from support import ENDLESS, NASH_VALUES, table, until


@pytest.fixture
def api(serve):
    return serve("platform")


@pytest.mark.slow
def test_several_runs_play_at_once_and_can_be_read_back(api):
    runs = [api.start(scenario=table("drag"), mode=mode) for mode in ("local", "lockstep", "lockstep")]
    infos = [api.await_status(run, "finished") for run in runs]
    assert [info["run_id"] for info in api.json("/api/runs")] == runs[::-1]
    assert len({info["digest"] for info in infos}) == 1
    path, ticks = f"/api/runs/{runs[1]}", infos[1]["ticks"]
    assert api.json(f"{path}/scenario")["dynamics"]["A"][2][2] == -0.6
    assert [event["kind"] for event in api.json(f"{path}/events")] == ["started", "finished"]
    assert api.json(f"{path}/policies")[1]["facts"]["game_value"] == pytest.approx(NASH_VALUES["drag"])
    assert api.json(f"{path}/policies/1")["arrays"]["own"]["shape"] == [4, 2, 4]
    whole, part = api.json(f"{path}/trajectory"), api.json(f"{path}/trajectory", start=5, stop=200, step=7)
    assert whole["ticks"] == list(range(ticks + 1))
    assert whole["states"][0]["bodies"][0] == [3, 1, 2, 0]
    assert (part["ticks"], part["states"]) == (whole["ticks"][5:200:7], whole["states"][5:200:7])
    assert api.json(f"{path}/state")["state"] == whole["states"][-1]


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["local", "lockstep", "realtime"])
def test_pause_resume_and_stop(api, mode):
    faults = [{"kind": "loss", "loss": 0.01}]
    run = api.start(scenario="pursuit", mode=mode, set=ENDLESS | {"faults": faults})
    api.await_ticks(run, 10)
    assert api.post(f"/api/runs/{run}/pause").json()["status"] == "paused"
    time.sleep(0.5)
    held = api.run(run)["ticks"]
    time.sleep(0.5)
    assert api.run(run)["ticks"] == held
    api.post(f"/api/runs/{run}/resume")
    api.await_ticks(run, 10)
    stopped = api.post(f"/api/runs/{run}/stop").json()
    assert (stopped["status"], stopped["digest"]) == ("stopped", nashwire.replay(run)["digest"])
    assert api.post(f"/api/runs/{run}/pause").status_code == 409


@pytest.mark.slow
@pytest.mark.parametrize(
    ("scenario", "figure"), [("pursuit", "nash_gap"), ("pursuit-pairs", "cost"), ("keepaway", "completed_passes")]
)
def test_a_run_that_is_stopped_before_its_first_tick_has_no_figures(serve, mosquitto, scenario, figure):
    api = serve("platform", "--broker", mosquitto.url)
    run = api.start(scenario=scenario, mode="lockstep", arena="empty")
    stopped = api.post(f"/api/runs/{run}/stop").json()
    assert (stopped["status"], stopped["conclusion"]) == ("stopped", ["No tick was played."])
    assert (stopped["result"]["ticks"], stopped["result"][figure]) == (0, None)
    assert api.run(run)["result"] == stopped["result"]
    assert api.json(f"/api/runs/{run}/estimates") == {"agents": {}, "history": [], "next": None}


@pytest.mark.slow
def test_the_graph_and_its_traffic_are_given_live_and_stored(api):
    keys = {"graph.shape": "star", "graph.relay": False, "graph.changes": [{"at": 500.0}], "learner.method": "exact"}
    run = api.start(scenario="pursuit", mode="lockstep", set=ENDLESS | keys)
    path = f"/api/runs/{run}"
    api.post(f"{path}/faults", json={"edge": [["pursuer-1", "pursuer-3"], "ev*"], "kind": "loss", "loss": 0.5})
    api.await_ticks(run, 10)
    api.post(f"{path}/pause")
    time.sleep(0.5)
    news = api.json(f"{path}/news")
    sent = 4 * news["info"]["ticks"]
    assert (news["traffic"], news["faults"][0]["ends"]) == ({"messages": sent, "bytes": 32 * sent}, [[0, 2], [3]])
    metrics = {line.partition("{")[0]: line.split()[-1] for line in api.get("/metrics").text.splitlines()}
    names = "messages_total", "message_bytes_total", "graph_edges"
    assert [float(metrics[f"nashwire_{name}"]) for name in names] == [sent, 32 * sent, 5]
    api.post(f"{path}/stop")
    graph, star = api.json(f"{path}/graph"), [[0, 1], [0, 2], [0, 3], [1, 3], [2, 3]]
    assert graph["changes"] == [{"tick": 0, "edges": star}, {"tick": 50_000, "edges": None}]
    assert [(fault["ends"], fault["stop"]) for fault in graph["faults"]] == [([[0, 2], [3]], None)]
    assert api.json(f"{path}/news")["traffic"] == news["traffic"]


@pytest.mark.slow
def test_the_estimates_are_given_live_and_stored(api):
    late = {"agent": "pursuer-1", "kind": "input_delay", "delay": 0.1}
    run = api.start(scenario="pursuit", mode="lockstep", set=ENDLESS | {"faults": [late]})
    path = f"/api/runs/{run}/estimates"
    live = until(lambda: (answer := api.json(path))["agents"] and answer)
    assert (live["agents"]["pursuer-1"]["delay"], live["agents"]["pursuer-1"]["truth"]["delay"]) == (0.1, 0.1)
    metrics = dict(line.rsplit(" ", 1) for line in api.get("/metrics").text.splitlines())
    series = 'nashwire_agent_input_delay_seconds{{agent="pursuer-{}",arena="{}",source="{}"}}'
    for source in "estimate", "truth":
        assert [float(metrics[series.format(number, run, source)]) for number in (1, 2)] == [0.1, 0]
    result, stored = api.post(f"/api/runs/{run}/stop").json()["result"], api.json(path)
    assert stored["agents"] == result["estimates"]
    assert stored["history"][0] == live["history"][0]


@pytest.mark.slow
def test_the_stream_follows_a_run_to_its_end(api):
    run = api.start(scenario="pursuit", mode="realtime", set={"duration": 1.0})
    with api.stream("GET", f"/api/runs/{run}/stream") as stream:
        events = [json.loads(line[6:]) for line in stream.iter_lines() if line.startswith("data: ")]
    ticks = [event["tick"] for event in events]
    assert ticks == sorted(ticks)
    assert len(set(ticks)) > 3
    assert (events[-1]["status"], ticks[-1]) == ("finished", 100)


@pytest.mark.slow
def test_a_fault_is_injected_and_lifted(api):
    run = api.start(scenario="pursuit", mode="realtime", set=ENDLESS)
    api.await_ticks(run, 5)
    index = api.post(f"/api/runs/{run}/faults", json={"agent": "pursuer-[12]", "kind": "crash"}).json()["index"]
    api.await_agent(run, "pursuer-1", "lost")
    api.await_agent(run, "pursuer-2", "lost")
    assert api.delete(f"/api/runs/{run}/faults/{index}").status_code == 204
    api.await_agent(run, "pursuer-2", "live")
    assert api.post(f"/api/runs/{run}/faults", json={"agent": "x", "kind": "crash"}).status_code == 422
    api.post(f"/api/runs/{run}/stop")
    assert {"fault", "lost", "healed", "returned"} < {event["kind"] for event in api.json(f"/api/runs/{run}/events")}
    assert nashwire.replay(run)["matches"]


@pytest.mark.slow
def test_a_run_that_a_request_started_survives_the_platform(api):
    run = api.start(scenario="pursuit", mode="realtime", set=ENDLESS)
    api.post(f"/api/runs/{run}/faults", json={"agent": "evader", "kind": "deaf"})
    learned = until(lambda: len(found := api.json(f"/api/runs/{run}/policies")) > 2 and found[:2])
    api.process.kill()
    api.process.start()
    assert api.await_status(run, "running")["epoch"] == 2
    assert api.json(f"/api/runs/{run}/policies")[:2] == learned
    assert api.json(f"/api/runs/{run}/faults")[0]["kind"] == "deaf"


def test_bad_requests_are_explained(api, tmp_path):
    def refusal(**request):
        answer = api.post("/api/runs", content=json.dumps(request), headers={"content-type": "application/json"})
        assert answer.status_code == 422
        return answer.json()["detail"]

    (tmp_path / "game.toml").write_text('game = "pursuit"')
    assert "one of the names" in refusal(scenario=str(tmp_path / "game.toml"))
    assert "no saddle point" in refusal(scenario=table("no-saddle"))
    assert "dt is NaN" in refusal(scenario="pursuit", set={"dt": float("nan")})
    assert "body.speed" in refusal(scenario="pursuit", speed=float("nan"))
    for leaf in "", "/agents", "/events", "/state", "/stream", "/trajectory", "/policies", "/policies/0", "/faults":
        assert api.get(f"/api/runs/nothing{leaf}").status_code == 404
    assert api.get("/api/runs/nothing/estimates").status_code == 404


def test_every_answer_has_a_type(api):
    for path, methods in api.json("/openapi.json")["paths"].items():
        for operation in methods.values():
            for status, response in operation["responses"].items():
                assert response.get("content", {}).get("application/json", {"schema": True})["schema"], (path, status)


def test_no_other_page_can_drive_it(api):
    start = {"scenario": "pursuit", "mode": "local"}
    for headers in {"Origin": "http://other.example"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}:
        assert api.post("/api/runs", json=start, headers=headers).status_code == 403
    assert api.get("/api/runs", headers={"Host": "rebound.example"}).status_code == 403
    assert api.json("/api/runs") == []
    assert api.post("/api/runs", json=start, headers={"Origin": f"http://127.0.0.1:{api.port}"}).status_code == 201


def test_a_monitor_may_call_the_platform_by_any_name(api):
    answers = [api.get(path, headers={"Host": "platform:8000"}) for path in ("/metrics", "/health", "/api/runs")]
    assert [answer.status_code for answer in answers] == [200, 200, 403]


@pytest.mark.slow
def test_a_slow_picture_of_a_users_game_holds_up_nothing_else(serve, tmp_path):
    begun, go = tmp_path / "begun", tmp_path / "go"
    (tmp_path / "slow.py").write_text(f"""
import pathlib, time
import nashwire_games.pursuit.game, nashwire

def picture(self, state):
    pathlib.Path({str(begun)!r}).touch()
    while not pathlib.Path({str(go)!r}).exists():
        time.sleep(0.01)
    return {{"slow": True}}

nashwire_games.pursuit.game.PursuitGame.picture = picture

class Unused(nashwire.Behaviour):
    def act(self, observation): ...
""")
    api = serve("platform", "--plugin", f"{tmp_path}/slow.py:Unused")
    run = api.start(scenario="pursuit", mode="realtime", set=ENDLESS)
    with ThreadPoolExecutor() as viewer:
        state = viewer.submit(api.json, f"/api/runs/{run}/state")
        try:
            until(begun.exists)
            api.await_ticks(run, 10)
        finally:
            go.touch()
        assert state.result()["state"] == {"slow": True}


def test_beyond_loopback_a_change_needs_the_token(serve, home):
    api = serve("platform", "--published-on", "0.0.0.0")
    start, token = {"scenario": "pursuit", "mode": "local"}, (home / "token").read_text()
    assert api.get("/api/runs", headers={"Host": "lab.example"}).status_code == 200
    assert api.post("/api/runs", json=start).status_code == 401
    assert api.post("/api/runs", json=start, headers={"Authorization": "Bearer guess"}).status_code == 401
    assert api.post("/api/runs", json=start, headers={"Authorization": f"Bearer {token}"}).status_code == 201
    assert token not in api.process.output


@pytest.mark.slow
def test_a_run_is_marked_and_unmarked(api):
    run = api.start(scenario="pursuit", mode="local")
    assert api.put(f"/api/runs/{run}/mark").json()["marked"]
    assert api.await_status(run, "finished")["marked"]
    assert not api.delete(f"/api/runs/{run}/mark").json()["marked"]
    assert api.put("/api/runs/nothing/mark").status_code == 404
