"""What releases stored still opens: 0.1.0 and 0.2.0 in format 1, and 0.3.0 in format 2."""

import csv
import gzip
import hashlib
import json
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest
from pyarrow import parquet

import nashwire
from nashwire.loading import load_game
from nashwire.plugins import loader
from nashwire.reports.exporting import export
from nashwire.reports.plotting import plot
from nashwire_platform.store import Store
from nashwire_platform.store.database import Connection
from nashwire_platform.store.locks import RunLocks
from nashwire_schemas.policies import PolicyFile
from support import ROOT, nashwire_json, until
from support import nashwire as command

DATA = Path(__file__).parent / "data" / "released"
# By run, what 0.2.0 itself read from its store: the conclusion, the API's last state, and SHA-256 of two exports.
RUNS = json.loads((DATA / "store-1-of-0.2.0.json").read_text())
IDS = {name: run["run_id"] for name, run in RUNS.items()}
# The same of 0.3.0: status, conclusion, the API's graph, and SHA-256 of each export. Its `chase` has a user's model and
# names no position, `network` has a graph, a bandwidth and a trace, and `safety` has a rate too high for its ticks.
RUNS_2 = json.loads((DATA / "store-2.json").read_text())
KILLED_UPGRADE = """
import os, sys
from nashwire_platform.store import Store, database

class Dying(database.Connection):
    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.set_trace_callback(lambda statement: sys.argv[1] in statement and os.kill(os.getpid(), 9))

database.Connection = Dying
Store()
"""


def unpack(name, path):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(gzip.decompress((DATA / name).read_bytes()))
    return path


@pytest.fixture
def old_store(home, monkeypatch):
    monkeypatch.setattr(loader, "_plugins", {})
    return unpack("store-1-of-0.2.0.db.gz", home / "nashwire.db")


@pytest.fixture
def store_2(home):
    return unpack("store-2.db.gz", home / "nashwire.db")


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
    place = game.policies.labels()["tuning"][1].index("goal_pull")
    assert file.arrays_for(game)["tuning"][0, place] == store.policy(IDS["soccer"])["tuning"][0, 1] != 0


def test_under_changed_rules_a_replay_checks_only_digests_and_says_so(old_store):
    replayed = nashwire.replay(IDS["pursuit"])
    assert (replayed["matches"], replayed["checked"]) == (True, "digests")
    assert "version 1, now 2" in replayed["reason"]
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


@pytest.mark.slow
def test_a_policy_of_format_1_plays(tmp_path):
    run = "run", "soccer", "--mode", "local", "--set", "duration=20"
    policy = unpack("policy-1.json.gz", tmp_path / "policy.json")
    assert nashwire_json(*run, "--policy", policy)["digest"] != nashwire_json(*run)["digest"]


def test_a_policy_of_format_1_follows_its_numbers_to_a_new_order(monkeypatch):
    table, game = json.loads(gzip.decompress((DATA / "policy-1.json.gz").read_bytes())), load_game("soccer")
    table["arrays"]["tuning"]["values"] = list(range(1, 61))
    names = ["new", *game.policies.labels()["tuning"][1][::-1]]
    monkeypatch.setattr(game.policies, "labels", lambda: {"tuning": [None, names]})
    moved = PolicyFile(**table).arrays_for(game)["tuning"]
    assert moved[0, [0, names.index("possession"), names.index("keeper_depth")]].tolist() == [0, 1, 30]


@pytest.mark.parametrize("name", RUNS_2)
def test_a_run_of_format_2_is_exported_to_the_bytes_that_its_release_wrote(store_2, name, tmp_path):
    stored = RUNS_2[name]
    files = export(stored["run_id"], tmp_path, ["csv"], force=False)
    assert {file.stem: hashlib.sha256(file.read_bytes()).hexdigest() for file in files} == stored["csv"]
    info = Store().info(stored["run_id"])
    assert (info.status, info.conclusion, info.marked) == (stored["status"], stored["conclusion"], name == "soccer")


@pytest.mark.slow
@pytest.mark.parametrize("name", RUNS_2)
def test_a_run_of_format_2_is_drawn_and_its_digests_hold(store_2, name, tmp_path):
    run, ticks = RUNS_2[name]["run_id"], RUNS_2[name]["ticks"]
    assert len(nashwire.load(run).states) == ticks + 1
    assert len(plot(run, tmp_path, ["svg"], None, force=False)) >= 3
    replayed = nashwire.replay(run)
    assert (replayed["matches"], replayed["ticks"]) == (True, ticks)


@pytest.mark.slow
def test_a_platform_serves_runs_of_format_2_and_says_why_it_resumes_none(store_2, serve):
    api = serve("platform")
    for run in RUNS_2.values():
        if run["status"] == "interrupted":
            until(lambda run=run: f"{run['run_id']} cannot be resumed: another release stored" in api.process.output)
    for run in RUNS_2.values():
        path = f"/api/runs/{run['run_id']}"
        assert api.json(f"{path}/news")["info"]["status"] == run["status"]
        assert api.json(f"{path}/graph") == run["graph"] | {"next": None}
        assert api.json(f"{path}/trajectory")["ticks"] == list(range(run["ticks"] + 1))
        assert api.json(f"{path}/policies/latest")["format"] == 3


def test_an_upgraded_store_has_the_tables_of_a_new_one(store_2, tmp_path):
    def outline(store):
        db = Connection(store.home / "nashwire.db")
        names = sorted(db.execute("SELECT type, name FROM sqlite_master"))
        return [(name, db.execute(f"PRAGMA table_info({name})").fetchall()) for _, name in names]

    unpack("store-1.db.gz", tmp_path / "oldest/nashwire.db")
    assert outline(Store()) == outline(Store(tmp_path / "oldest")) == outline(Store(tmp_path / "new"))


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE runs SET info = replace(info, 'finished', 'stopped') WHERE run = ?",
        "DELETE FROM setups WHERE run = ?",
        "DELETE FROM events WHERE run = ? AND number = 1",
        "UPDATE decisions SET number = 'x' WHERE run = ? AND number = 1",
        "DELETE FROM chunks WHERE run = ? AND first > 0",
    ],
)
def test_an_upgrade_does_not_vouch_for_what_was_plainly_damaged(store_2, change):
    statuses = {run["run_id"]: run["status"] for run in RUNS_2.values()}
    with Connection(store_2) as db:
        assert db.execute(change, (RUNS_2["network"]["run_id"],)).rowcount
    statuses[RUNS_2["network"]["run_id"]] = "damaged"
    assert {info.run_id: info.status for info in Store().runs(check=True)} == statuses


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sample", "statement", "left"),
    [
        ("store-2.db.gz", "CREATE TRIGGER events_update", 2),
        ("store-2.db.gz", "UPDATE runs SET", 2),
        ("store-2.db.gz", "COMMIT", 2),
        ("store-1-of-0.2.0.db.gz", "UPDATE setups", 1),
        ("store-1-of-0.2.0.db.gz", "INSERT INTO checksums", 2),
    ],
)
def test_an_upgrade_that_is_killed_is_done_by_the_next_command(home, tmp_path, sample, statement, left):
    file, unbroken = unpack(sample, home / "nashwire.db"), unpack(sample, tmp_path / "unbroken/nashwire.db")
    assert subprocess.run([sys.executable, "-c", KILLED_UPGRADE, statement]).returncode == -9
    assert Connection(file).execute("PRAGMA user_version").fetchone() == (left,)
    runs = Store().runs(check=True)
    assert runs == Store(unbroken.parent).runs()
    assert {info.status for info in runs} == {"finished", "interrupted"}


def test_an_older_release_that_still_has_the_store_open_cannot_add_to_it(store_2):
    older = Connection(store_2)
    older.execute("SELECT * FROM runs").fetchall()
    Store()
    with pytest.raises(older.IntegrityError, match="a newer release has upgraded it"):
        older.execute("INSERT INTO runs (run, info, checksum) VALUES ('new', '{}', 0)")


def test_a_policy_of_format_2_plays_as_it_did(tmp_path):
    policy = unpack("policy-2.json.gz", tmp_path / "policy.json")
    result = nashwire.run("pursuit", mode="local", policy=policy, set={"learner.method": "none"})
    assert (result["capture_time"], result["cost"]) == pytest.approx((3.7595713392674788, 24.44589967441733))


def test_an_older_release_that_still_has_the_store_open_cannot_change_a_run(store_2):
    older, run = Connection(store_2, isolation_level=None), RUNS_2["network"]["run_id"]
    (info,) = older.execute("SELECT info FROM runs WHERE run = ?", (run,)).fetchone()
    store = Store()
    for change, values in ("marked = ?", [1]), ("info = ?, checksum = ?", [info, zlib.crc32(info.encode())]):
        with pytest.raises(older.IntegrityError, match="a newer release has upgraded it"):
            older.execute(f"UPDATE runs SET {change} WHERE run = ?", (*values, run))
    store.check(run)
    for marked in True, True, False:
        store.mark(run, marked)
        assert store.find(run).marked == marked


@pytest.mark.parametrize(
    ("sample", "upgraded", "stamp"),
    [
        ("store-1-of-0.2.0.db.gz", False, 0),
        ("store-1-of-0.2.0.db.gz", False, 2),  # as 0.3.0 leaves it
        ("store-2.db.gz", False, 0),
        ("store-2.db.gz", False, 2),
        ("store-2.db.gz", True, 0),
    ],
)
def test_a_store_that_was_restored_from_a_dump_opens_whole_and_shrinks(home, tmp_path, sample, upgraded, stamp):
    original = unpack(sample, tmp_path / "original/nashwire.db")
    if upgraded:
        Store(original.parent)
    home.mkdir(exist_ok=True)
    restored = Connection(home / "nashwire.db")
    restored.executescript("\n".join(Connection(original).iterdump()) + f"PRAGMA user_version = {stamp};")
    restored.close()
    store = Store()
    runs = store.runs(check=True)
    assert runs == Store(original.parent).runs()
    assert {info.status for info in runs} == {"finished", "interrupted"}
    assert Connection(home / "nashwire.db").execute("PRAGMA journal_mode").fetchone() == ("wal",)
    size = (home / "nashwire.db").stat().st_size
    store.delete(*(info.run_id for info in runs))
    assert (Store().runs(), (home / "nashwire.db").stat().st_size < size) == ([], True)
