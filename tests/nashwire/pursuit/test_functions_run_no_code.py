"""No stored run, table, message or request has a user's function run."""

import contextlib
import json

import msgspec
import pytest

import nashwire
from nashwire import InputError
from nashwire.loading import load_game
from nashwire.registry import kit
from nashwire.runtime.local import Episode
from support.cars import CAR, RATES, car


def test_a_stored_scenario_needs_no_file_and_runs_no_code(car_file, tmp_path):
    path = car_file(f"V = 5\nopen({str(tmp_path / 'ran')!r}, 'w').close()\ndef f(x, u): return {RATES}")
    game = load_game(path)
    stored, text = json.loads(json.dumps(game.scenario.as_table())), (tmp_path / "car.py").read_text()
    for name in "ran", "car.py":
        (tmp_path / name).unlink()
    assert text in stored["dynamics"]["model"]["origin"]
    for table in stored, stored | {"dynamics": {"position": 2, "model": {"source": text}}}:
        assert Episode(load_game(table), compiled=False).result == Episode(game, compiled=False).result
    assert not (tmp_path / "ran").exists()


def naming(file):
    """Each way in which a request might name a function's file."""
    name = f"{file}:f"
    yield {"scenario": CAR | {"dynamics": {"Model": name, "position": 2}}}
    yield {"scenario": CAR | {"dynamics": {"model": "dubins"}, "objective": name}}
    for key in "dynamics.model", "pursuers.1.model", "evader.model", "objective":
        yield {"scenario": CAR | {"dynamics": {"model": "dubins"}}, "set": {key: name}}
        yield {"scenario": "pursuit", "set": {key: name}}


def test_a_table_cannot_name_a_file(tmp_path):
    (file := tmp_path / "trap.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    for request in naming(file):
        if request["scenario"] != "pursuit":
            with pytest.raises(InputError, match="only a scenario file can name a file"):
                load_game(request["scenario"], request.get("set"))
    assert not (tmp_path / "ran").exists()


def with_one_part(content, part):
    """Some JSON with each of its parts, in turn, replaced."""
    yield part
    if isinstance(content, dict):
        for key, value in content.items():
            yield from (content | {key: changed} for changed in with_one_part(value, part))
    elif isinstance(content, list):
        for index, value in enumerate(content):
            yield from ([*content[:index], one, *content[index + 1 :]] for one in with_one_part(value, part))


def test_a_briefing_over_mqtt_holds_no_code_and_cannot_name_a_file(car_file, tmp_path):
    (file := tmp_path / "trap.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    sent = msgspec.json.encode(load_game(car_file(f"V = 5\ndef f(x, u): return {RATES}")).briefing(0)).decode()
    assert "car.py" not in sent
    assert "np.cos" not in sent
    assert kit("pursuit").player(json.loads(sent))
    for part in f"{file}:f", {"source": file.read_text()}:
        for briefing in with_one_part(json.loads(sent), part):
            with contextlib.suppress(Exception):
                kit("pursuit").player(briefing)
    assert not (tmp_path / "ran").exists()


@pytest.mark.slow
def test_a_request_plays_operations_and_cannot_name_a_file(serve, tmp_path):
    api, file = serve("platform"), tmp_path / "trap.py"
    file.write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    for request in naming(file):
        answer = api.post("/api/runs", json=request | {"mode": "local"})
        assert answer.is_client_error
        assert "only a scenario file can name a file" in answer.text
    assert not (tmp_path / "ran").exists()
    own = nashwire.run(CAR, mode="local", set={"dynamics.model": car})
    requested = api.await_status(api.start(scenario=nashwire.load(own).scenario, mode="local"), "finished")
    assert requested["result"]["digest"] == own["digest"]
