"""What releases 0.1.0 and 0.2.0 stored, in format 1, still opens."""

import csv
import gzip
import hashlib
import json
from pathlib import Path

import numpy as np
import pytest
from pyarrow import parquet

import nashwire
from nashwire.loading import load_game
from nashwire.plugins import loader
from nashwire.reports.exporting import export
from nashwire.reports.plotting import plot
from nashwire_games.pursuit.game import PursuitGame
from nashwire_platform.store import Store
from nashwire_platform.store.database import Connection
from nashwire_platform.store.locks import RunLocks
from nashwire_schemas.policies import PolicyFile
from support import ROOT, nashwire_json
from support import nashwire as command

DATA = Path(__file__).parent / "data" / "released"
# By run, what 0.2.0 itself read from its store: the conclusion, the API's last state, and SHA-256 of two exports.
RUNS = json.loads((DATA / "store-1-of-0.2.0.json").read_text())
IDS = {name: run["run_id"] for name, run in RUNS.items()}


def unpack(name, path):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(gzip.decompress((DATA / name).read_bytes()))
    return path


@pytest.fixture
def old_store(home, monkeypatch):
    monkeypatch.setattr(loader, "_plugins", {})
    return unpack("store-1-of-0.2.0.db.gz", home / "nashwire.db")


def test_a_store_of_format_1_is_served_and_replays(home, serve):
    unpack("store-1.db.gz", home / "nashwire.db")
    api = serve("platform")
    runs = api.json("/api/runs")
    assert [(run["game"], run["ticks"]) for run in runs] == [("soccer", 30), ("pursuit", 50)]
    for run in runs:
        assert len(api.json(f"/api/runs/{run['run_id']}/trajectory")["states"]) >= run["ticks"]
        assert api.json(f"/api/runs/{run['run_id']}/policies/latest")["game"] == run["game"]
    assert nashwire.replay(runs[1]["run_id"])["matches"]


def test_a_platform_serves_each_old_run_as_its_release_did(old_store, serve):
    api = serve("platform")
    for name, run in RUNS.items():
        path = f"/api/runs/{run['run_id']}"
        page, news = api.json(f"{path}/trajectory"), api.json(f"{path}/news")
        assert page["ticks"] == list(range(run["ticks"] + 1))
        assert api.json(f"{path}/state")["state"] == page["states"][-1]
        assert api.json(f"{path}/header")["release"] is None
        if name != "tag":
            assert (page["states"][-1], news["conclusion"]) == (run["last_state"], run["conclusion"])
    assert api.run(IDS["interrupted"])["status"] == "interrupted"
    assert api.json(f"/api/runs/{IDS['imported']}/trajectory")["actions"][1][0] == [None] * 6


@pytest.mark.parametrize("name", ["pursuit", "soccer", "interrupted"])
def test_an_old_run_is_exported_to_the_bytes_that_its_release_wrote(old_store, name, tmp_path):
    export(IDS[name], tmp_path, ["csv"], force=False)
    for table, digest in RUNS[name]["csv"].items():
        assert hashlib.sha256((tmp_path / f"{table}.csv").read_bytes()).hexdigest() == digest


@pytest.mark.parametrize("name", RUNS)
def test_each_old_run_is_loaded_and_drawn_and_its_digests_hold(old_store, name, tmp_path):
    run = nashwire.load(IDS[name])
    assert run.states.shape[:2] == (RUNS[name]["ticks"] + 1, len(run.agents))
    if name != "interrupted":
        assert (run.result["errors"], run.result["messages"], run.result["updates_accepted"]) == ([], None, None)
    assert len(plot(IDS[name], tmp_path, ["svg"], None, force=False)) >= 2
    nashwire.register(f"{ROOT}/examples/tag.py:TagKit")
    replayed = nashwire.replay(IDS[name])
    assert (replayed["matches"], replayed["ticks"]) == (True, RUNS[name]["ticks"])


def test_an_old_run_of_a_users_game_has_its_columns_once_its_plugin_is_given(old_store):
    bare = nashwire.load(IDS["tag"])
    nashwire.register(f"{ROOT}/examples/tag.py:TagKit")
    named = nashwire.load(IDS["tag"])
    assert named.trajectory.states[-1].tolist() == list(RUNS["tag"]["last_state"].values())
    assert "Tagged." in command("runs", "show", IDS["tag"], "--plugin", f"{ROOT}/examples/tag.py:TagKit").stdout
    assert np.array_equal(bare.shared["column_4"][1:], named.actions[1:, 1, 0])


def test_an_old_imported_log_has_no_actions(old_store, tmp_path):
    export(IDS["imported"], tmp_path, ["csv", "rcg"], force=False)
    with (tmp_path / "states.csv").open() as file:
        assert {(row["presence"], row["action_1"]) for row in csv.DictReader(file)} == {("", ""), ("down", "")}


def test_an_old_policy_in_the_store_is_read_by_name(old_store):
    game, store = load_game("soccer-learning", {"players": 2}), Store()
    file = store.policy_file(IDS["soccer"])
    assert file.arrays["tuning"].labels[1][:2] == ["possession", "goal_pull"]
    place = game.policy_labels()["tuning"][1].index("goal_pull")
    assert file.arrays_for(game)["tuning"][0, place] == store.policy(IDS["soccer"])["tuning"][0, 1] != 0


def test_under_changed_rules_a_replay_checks_only_digests_and_says_so(old_store, monkeypatch):
    monkeypatch.setattr(PursuitGame, "rules_version", 99)
    replayed = nashwire.replay(IDS["pursuit"])
    assert (replayed["matches"], replayed["checked"]) == (True, "digests")
    assert "version 1, now 99" in replayed["reason"]
    assert "Only the digests were checked, since another program" in command("replay", IDS["imported"]).stdout


def test_the_method_that_was_called_adp_has_its_new_name(old_store):
    assert nashwire.load(IDS["pursuit"]).scenario["learner"]["method"] == "sysid"


def test_an_old_result_has_the_keys_and_parquet_types_of_a_new_one(old_store, tmp_path):
    runs = IDS["pursuit"], nashwire.run("pursuit", mode="local")["run_id"]
    old, new = (parquet.read_schema(export(run, tmp_path / run, ["parquet"], force=False)[2]) for run in runs)
    assert dict(zip(old.names, old.types, strict=True)) == dict(zip(new.names, new.types, strict=True))
    assert "cost" in old.names


def test_one_damaged_old_run_does_not_stop_the_upgrade(old_store):
    with Connection(old_store) as db:
        db.execute("UPDATE runs SET info = x'ff' || substr(info, 2) WHERE run = ?", (IDS["soccer"],))
    assert [run.status for run in Store().runs()] == ["interrupted", "finished", "finished", "damaged", "finished"]


def test_a_store_that_an_old_release_plays_in_is_not_upgraded(old_store):
    locks = RunLocks(old_store.parent)
    locks.take(IDS["interrupted"])
    with pytest.raises(nashwire.NashwireError, match="an older release is playing"):
        Store()
    assert Connection(old_store).execute("PRAGMA user_version").fetchone() == (1,)
    locks.free(IDS["interrupted"])
    assert len(Store().runs()) == len(RUNS)


def test_a_policy_of_format_1_plays(tmp_path):
    run = "run", "soccer", "--mode", "local", "--set", "duration=20"
    policy = unpack("policy-1.json.gz", tmp_path / "policy.json")
    assert nashwire_json(*run, "--policy", policy)["digest"] != nashwire_json(*run)["digest"]


def test_a_policy_of_format_1_follows_its_numbers_to_a_new_order(monkeypatch):
    table, game = json.loads(gzip.decompress((DATA / "policy-1.json.gz").read_bytes())), load_game("soccer")
    table["arrays"]["tuning"]["values"] = list(range(1, 61))
    names = ["new", *game.policy_labels()["tuning"][1][::-1]]
    monkeypatch.setattr(game, "policy_labels", lambda: {"tuning": [None, names]})
    moved = PolicyFile(**table).arrays_for(game)["tuning"]
    assert moved[0, [0, names.index("possession"), names.index("keeper_depth")]].tolist() == [0, 1, 30]
