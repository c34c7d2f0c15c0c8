from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import pairwise, product

import numpy as np
import pytest
from msgspec.json import encode

import nashwire as package
from nashwire.loading import load_game
from nashwire_platform.record import Record
from nashwire_platform.runtime.run import new_info
from nashwire_platform.store import Batch, Damaged, Store, database, runs
from nashwire_platform.store.database import Connection
from nashwire_platform.store.locks import turn_to_write
from nashwire_schemas.runs import Decision
from support import ENDLESS, nashwire, nashwire_json


@pytest.mark.slow
def test_commands_that_start_together_share_a_new_store():
    with ThreadPoolExecutor(4) as pool:
        played = list(pool.map(lambda seed: nashwire_json("run", "pursuit", "--mode=local", "--seed", seed), range(4)))
    assert {(info.run_id, info.seed) for info in Store().runs()} == {(run["run_id"], i) for i, run in enumerate(played)}


def test_a_store_of_a_later_format_is_left_alone(home):
    Store()
    Connection(home / "nashwire.db").execute("PRAGMA user_version = 99")
    with pytest.raises(package.InputError, match="format 99"):
        Store()


def test_a_home_that_cannot_be_made_is_explained(home):
    home.write_text("a file, not a folder")
    assert "set NASHWIRE_HOME" in nashwire("run", "pursuit", status=1).stderr


def test_a_damaged_store_is_named_as_such_and_left_alone(home):
    home.mkdir()
    (home / "nashwire.db").write_text("not SQLite " * 100)
    with pytest.raises(package.NashwireError, match=r"not a database\. Restore nashwire\.db"):
        Store()
    assert (home / "nashwire.db").read_text() == "not SQLite " * 100


def test_writers_take_turns_and_do_not_wait_for_ever(home, monkeypatch):
    run, store = package.run("pursuit", mode="local")["run_id"], Store()
    monkeypatch.setattr(database, "PATIENCE", 0.05)
    with (
        turn_to_write(home, lambda: 1.0),
        pytest.raises(package.NashwireError, match="another process keeps it locked"),
    ):
        store.delete(run)
    assert store.info(run).status == "finished"


def test_a_run_that_cannot_be_added_gives_the_first_cause(home):
    Store()
    with Connection(home / "nashwire.db") as db:
        db.execute("CREATE TRIGGER full BEFORE INSERT ON setups BEGIN SELECT raise(FAIL, 'the first cause'); END")
    with pytest.raises(package.NashwireError, match="the first cause"):
        package.run("pursuit", mode="local")
    assert Store().runs() == []


def added(store, rows=None, cuts=(), policy=True, **fields):
    """The id of a new run of these rows, stored in chunks between the `cuts`."""
    game, record = load_game("pursuit"), Record()
    info = replace(new_info(game, "local"), **fields)
    store.add(info, game)
    decisions = [(Decision(0, 0, 0, {}, ""), {"own": np.ones(1)})] * policy
    store.write(Batch(info.run_id, encode(info), b"[]", None, [], decisions)).result()
    for first, stop in pairwise(cuts):
        record.append(rows[first:stop])
        info.ticks = stop - 1
        store.write(Batch(info.run_id, encode(info), b"[]", record.drain(), [], [])).result()
    store.locks.free(info.run_id)
    return info.run_id


def test_any_slice_of_a_record_is_read_across_its_chunks():
    store, rows = Store(), np.arange(60.0).reshape(30, 2)
    run = added(store, rows, [0, 1, 8, 9, 20, 30])
    assert np.array_equal(Store().rows(run, 25), rows[25:])
    for start, count, step in product(range(30), [1, 9, 40], [1, 7]):
        assert np.array_equal(store.rows(run, start, start + count, step), rows[start : start + count : step])
    assert store.rows(run, 30) is None


def test_deleting_a_run_leaves_nothing_of_it(home):
    Store().delete(package.run("pursuit", mode="local")["run_id"])
    db = Connection(home / "nashwire.db")
    for table in "runs", "setups", "agents", "chunks", "events", "decisions":
        assert db.execute(f"SELECT count(*) FROM {table}").fetchone() == (0,)


@pytest.mark.parametrize("warm", [False, True])
@pytest.mark.parametrize(
    "change",
    [
        "UPDATE chunks SET rows = zeroblob(length(rows)) WHERE first = 10",
        "UPDATE chunks SET rows = substr(rows, 2) WHERE first = 10",
        "UPDATE chunks SET count = 5 WHERE first = 10",
        "DELETE FROM chunks WHERE first = 10",
        "DELETE FROM chunks WHERE first >= 10",
    ],
)
def test_a_slice_of_a_changed_record_is_refused(home, change, warm):
    store = Store()
    run = added(store, np.arange(60.0).reshape(30, 2), [0, 10, 20, 30])
    if warm:
        store.rows(run)
    with Connection(home / "nashwire.db") as db:
        db.execute(change)
    with pytest.raises(Damaged, match="in its record"):
        store.rows(run, 12, 18)
    assert store.rows(run, 0, 3).tolist() == [[0, 1], [2, 3], [4, 5]]


@pytest.mark.slow
def test_every_reader_refuses_a_changed_float(home, serve, tmp_path):
    run = package.run("pursuit", mode="local")["run_id"]
    with Connection(home / "nashwire.db") as db:
        first, rows = db.execute("SELECT first, rows FROM chunks ORDER BY first DESC").fetchone()
        db.execute("UPDATE chunks SET rows = ? WHERE first = ?", (np.float64(9.5).tobytes() + rows[8:], first))
    for command in "export", "plot":
        assert "does not match its digest" in nashwire(command, run, "--out", tmp_path / "out", status=1).stderr
    assert not (tmp_path / "out").exists()
    with pytest.raises(package.NashwireError, match="does not match its digest"):
        package.load(run)
    api = serve("platform")
    for route in "trajectory", "state":
        assert "does not match its digest" in api.get(f"/api/runs/{run}/{route}").json()["detail"]


def test_any_bad_byte_in_a_summary_damages_that_run_alone(home):
    store = Store()
    good, bad = (added(store, episode=True, arena="a") for _ in range(2))
    db = Connection(home / "nashwire.db", isolation_level=None)
    db.execute("PRAGMA synchronous = OFF")
    text = db.execute("SELECT info FROM runs WHERE run = ?", (bad,)).fetchone()[0].encode()
    for place, flip in product(range(len(text)), [1, 128]):
        changed = text[:place] + bytes([text[place] ^ flip]) + text[place + 1 :]
        db.execute("UPDATE runs SET info = CAST(? AS TEXT) WHERE run = ?", (changed, bad))
        assert [info.status for info in store.runs()] == ["damaged", "interrupted"]
        assert store.last_episode("a").run_id == good


@pytest.mark.slow
def test_a_damaged_run_is_listed_and_deleted_and_a_platform_starts(home, serve):
    good, bad = (package.run("pursuit", mode="local", set={"duration": 0.1})["run_id"] for _ in range(2))
    with Connection(home / "nashwire.db") as db:
        db.execute("UPDATE runs SET info = 'x' || substr(info, 2) WHERE run = ?", (bad,))
    assert [run["status"] for run in serve("platform").json("/api/runs")] == ["damaged", "finished"]
    assert "damaged" in nashwire("runs").stdout
    assert "or delete the run" in nashwire("runs", "show", bad, status=1).stderr
    nashwire("runs", "delete", bad)
    assert [info.run_id for info in Store().runs()] == [good]


@pytest.mark.parametrize(("table", "column"), [("setups", "scenario"), ("setups", "header"), ("events", "event")])
def test_damage_elsewhere_is_named(home, table, column):
    run = package.run("pursuit", mode="local", set={"duration": 0.1})["run_id"]
    with Connection(home / "nashwire.db") as db:
        db.execute(f"UPDATE {table} SET {column} = substr({column}, 1, 3) || x'ff' || substr({column}, 4)")
    with pytest.raises(Damaged, match=f"damaged in its {column}"):
        package.load(run)


def test_a_run_outlasts_a_process_that_keeps_the_store_locked(home, monkeypatch):
    store = Store()
    monkeypatch.setattr(database, "PATIENCE", 0.01)
    with ThreadPoolExecutor(1) as pool, turn_to_write(home, lambda: 1.0):
        playing = pool.submit(package.run, "pursuit", mode="local")
        with pytest.raises(TimeoutError):
            playing.result(1.0)
    assert store.info(playing.result()["run_id"]).status == "finished"


@pytest.mark.slow
def test_a_live_run_plays_on_while_the_store_is_locked(home, serve):
    api = serve("platform")
    run = api.start(scenario="pursuit", mode="realtime", set=ENDLESS)
    api.await_ticks(run, 10)
    with turn_to_write(home, lambda: 30.0):
        api.await_ticks(run, 100)
    ticks = api.post(f"/api/runs/{run}/stop").json()["ticks"]
    assert len(package.load(run).states) == ticks + 1
    assert [api.request(verb, f"/api/runs/{run}/mark").json()["marked"] for verb in ("PUT", "DELETE")] == [True, False]


def test_a_process_that_exits_stops_waiting_for_the_store(home, monkeypatch):
    store, game = Store(), load_game("pursuit")
    monkeypatch.setattr(database, "PATIENCE", 0.01)
    monkeypatch.setattr(runs, "_PATIENCE_AT_EXIT", 0.01)
    with turn_to_write(home, lambda: 1.0):
        adding = store.add(new_info(game, "local"), game)
        with pytest.raises(TimeoutError):
            adding.result(0.2)
        store.stop_waiting()
        assert "keeps it locked" in str(adding.exception(5))


def test_pruning_spares_marked_episodes_and_the_last_policy_of_each_series():
    store = Store()

    def episode(series, **keys):
        return added(store, episode=True, arena="a", series=series, **keys)

    marked, _, learned, _ = episode("x"), episode("x"), episode("x"), episode("x", policy=False)
    users = added(store, arena="a")
    others = [episode("y") for _ in range(4)]
    nashwire("runs", "mark", marked)
    store.prune("a", 2)
    assert {info.run_id for info in store.runs()} == {marked, learned, users, *others[2:]}
    assert store.last_episode("a", "x").run_id == learned
    nashwire("runs", "mark", "--undo", marked)
    store.prune("a", 2)
    assert marked not in {info.run_id for info in store.runs()}


def test_a_whole_run_is_added_at_once_or_not_at_all(home):
    played = package.run("pursuit", mode="local")
    store, game = Store(), load_game("pursuit")
    rows, summary = store.rows(played["run_id"]), {key: played[key] for key in played.keys() - {"run_id", "digest"}}
    assert store.add_finished(new_info(game, "local"), game, rows, [], summary)["digest"] == played["digest"]
    with Connection(home / "nashwire.db") as db:
        db.execute("CREATE TRIGGER cut BEFORE INSERT ON chunks WHEN new.first BEGIN SELECT raise(FAIL, 'cut'); END")
    with pytest.raises(package.NashwireError, match="cut"):
        store.add_finished(new_info(game, "local"), game, rows, [], summary)
    assert len(store.runs()) == 2


def test_a_run_resumes_only_under_the_rules_and_columns_that_it_began_with():
    store, game = Store(), load_game("pursuit")
    run = added(store)
    assert store.can_resume(run, game)
    game.rules_version += 1
    assert not store.can_resume(run, game)
