import ast
import inspect
from importlib import import_module

import numpy as np
import pytest
from typer.testing import CliRunner

import nashwire
from nashwire.cli.commands import app
from nashwire.loading import load_game
from nashwire.reports.exporting import export
from nashwire.reports.plotting import plot
from nashwire.reports.reader import reader_for
from nashwire_games.pursuit.game import PursuitGame
from nashwire_platform.record import Layout
from nashwire_platform.runtime.run import new_info
from nashwire_platform.store import Store
from support.stores import restate_scenario


def test_a_loaded_run_obeys_the_dynamics_and_has_its_history(chase):
    run = nashwire.load(chase["run_id"])
    assert (run.agents, run.entries) == (["pursuer-1", "pursuer-2", "pursuer-3", "evader"], ["x", "y", "vx", "vy"])
    assert run.states.shape == (chase["ticks"] + 1, 4, 4)
    assert np.diff(run.states[..., 2:], axis=0) == pytest.approx(0.01 * run.actions[1:], abs=1e-12)
    assert np.isnan(run.actions[0]).all()
    assert run.times[run.presence[:, 1] == -1][[0, -1]] == pytest.approx([1.01, 2.0])
    assert run.events["time"][run.events["kind"].index("healed")] == 2.0
    assert {len(column) for column in run.learning.values()} == {len(Store().decisions(chase["run_id"]))}
    assert run.learning["nash_distance"][2] < 1e-6
    assert (run.result, run.header.rules_version) == (chase, load_game("pursuit").rules_version)
    assert run.header.release


def test_a_loaded_match_has_its_players_and_ball(match):
    run = nashwire.load("latest")
    assert run.states[0, [0, 3], run.entries.index("x")].tolist() == [-50, 50]
    assert [run.shared["score_left"][-1], run.shared["score_right"][-1]] == match["score"]
    assert run.table("estimates") == {name: [] for name in ("time", "tick", "agent", "quantity", "estimate", "truth")}


@pytest.mark.slow
@pytest.mark.parametrize("name", ["chase", "match"])
def test_the_api_gives_every_digit_of_a_record_in_the_games_own_form(request, name, serve):
    path = f"/api/runs/{request.getfixturevalue(name)['run_id']}/trajectory"
    run, api = nashwire.load("latest"), serve("platform")
    page, game = api.json(path), load_game(run.scenario)
    assert page["states"] == list(map(game.picture, run.trajectory.states))
    assert [page[part] for part in ("actions", "presence", "policies")] == [
        part.tolist() for part in run.trajectory[1:]
    ]
    assert api.json(path, start=3, step=7)["states"] == page["states"][3::7]
    assert api.json(path, start=10**6)["states"] == []


def test_a_run_is_found_by_its_result(chase):
    assert nashwire.load(chase).result == chase
    assert nashwire.replay(chase)["digest"] == chase["digest"]
    with pytest.raises(nashwire.InputError, match="store=True"):
        nashwire.load({"seed": 1})


def test_editors_see_the_names_that_python_has():
    (block,) = (node for node in ast.parse(inspect.getsource(nashwire)).body[:6] if isinstance(node, ast.If))
    seen = {
        alias.asname: getattr(import_module(line.module), alias.name) for line in block.body for alias in line.names
    }
    assert seen == {name: getattr(nashwire, name) for name in dir(nashwire) if not name.endswith("Error")}


def test_the_public_names_are_listed():
    assert {"load", "run", "sweep"} <= set(dir(nashwire))
    assert all(getattr(nashwire, name) for name in dir(nashwire))


def test_reading_builds_no_game_and_takes_a_scenario_that_is_refused_today(chase, home, tmp_path, monkeypatch):
    restate_scenario("latest", forgotten=1)
    assert nashwire.replay("latest")["checked"] == "digests"
    monkeypatch.setattr(PursuitGame, "__init__", lambda *_: pytest.fail("the game was built"))
    run = nashwire.load("latest")
    assert run.reader.pictures(run.trajectory.states[:1])[0]["bodies"][1][0] == 10
    assert len(export("latest", tmp_path, ["csv"], force=False)) == 7
    assert len(plot("latest", tmp_path, ["svg"], None, force=False)) == 5
    assert "captured the evader" in CliRunner().invoke(app, ["runs", "show", "latest"]).stdout


@pytest.mark.parametrize("name", ["chase", "match"])
def test_a_run_in_another_layout_is_read_and_replayed_by_its_names(request, name, tmp_path, monkeypatch):
    played, store = request.getfixturevalue(name), Store()
    run, game = nashwire.load("latest"), load_game(store.scenario(played["run_id"]))
    rows = store.rows(played["run_id"]).copy()
    states, actions, _, _ = Layout(game).parts(rows)
    states[:], actions[:] = np.roll(states, len(run.entries), 1), np.roll(actions, 1, 2)
    monkeypatch.setattr(game, "state_columns", lambda: np.roll(run.header.state_columns, len(run.entries)).tolist())
    monkeypatch.setattr(game, "action_columns", lambda: np.roll(run.header.action_columns, 1).tolist())
    other = new_info(game, "local")
    store.add_finished(other, game, rows, [], played)
    moved = nashwire.load(other.run_id)
    replayed = nashwire.replay(other.run_id)
    assert (replayed["matches"], replayed["checked"]) == (True, "ticks")
    for entry in run.entries:
        assert np.array_equal(moved.states[..., moved.entries.index(entry)], run.states[..., run.entries.index(entry)])
    if name == "match":
        assert reader_for(moved.header, moved.scenario).pictures(states[-1:]) == [
            game.picture(run.trajectory.states[-1])
        ]
        logs = [export(one, tmp_path / one, ["rcg"], force=False)[0] for one in (other.run_id, played["run_id"])]
        assert logs[0].read_bytes() == logs[1].read_bytes()


def test_a_loaded_run_gives_tidy_tables_and_figures(chase):
    run = nashwire.load("latest")
    table = run.table()
    assert np.array_equal(table["vx"][table["agent"] == "evader"], run.states[:, -1, 2])
    assert np.isnan(table["action_1"][0])
    assert len(run.table("ticks")["time"]) == len(run.times)
    assert run.plot()._repr_png_().startswith(b"\x89PNG")
    assert run.plot("distances").axes[0].lines[0].get_ydata()[0] == pytest.approx(np.hypot(5, 7))
    for call in run.plot, run.table, run.metric:
        with pytest.raises(nashwire.InputError, match="called 'nothing'"):
            call("nothing")
