"""Whatever is changed in a stored run, that run is `damaged`, and no other."""

import contextlib
from dataclasses import replace

import numpy as np
import pytest
from msgspec.json import encode

import nashwire
from nashwire.loading import load_game
from nashwire_platform.record import Record
from nashwire_platform.runtime.run import new_info
from nashwire_platform.store import Batch, Damaged, Store, parts
from nashwire_platform.store import runs as store_runs
from nashwire_platform.store.database import PART_TABLES, Connection
from nashwire_schemas.runs import AgentState, Decision, Event
from support import ENDLESS, nashwire_json, until
from support import nashwire as command

TABLES = "runs", *PART_TABLES


def stored(store, seed, **fields):
    """The id of an interrupted run that has every part, and three of each that is numbered."""
    game, record = load_game("pursuit", seed=seed), Record()
    info = replace(new_info(game, "local"), **fields)
    store.add(info, game)
    agents = encode([AgentState("evader", pid=seed)])
    for tick in range(3):
        record.append(np.full((1, 2), tick + 10.0 * seed))
        info.ticks, policy = tick, {"own": np.full(2, tick + 10.0 * seed)}
        news = [Event(tick, "fault", None, str(seed))], [(Decision(tick, tick, tick, {"cost": 1.5}, ""), policy)]
        checkpoint = ({"tick": tick}, {"world": policy}) if tick < 2 else None
        store.write(Batch(info.run_id, encode(info), agents, record.drain(), *news, checkpoint)).result()
    store.locks.free(info.run_id)
    return info.run_id


def changes(db, table, other):
    """Statements that each change, delete, move or add one row of the run `:run`."""
    columns = {name: kind for _, name, kind, *_ in db.execute(f"PRAGMA table_info({table})")}
    place = next((name for name in ("number", "first") if name in columns), None)
    for row in [f"run = :run AND {place} = {index}" for index in range(3)] if place else ["run = :run"]:
        yield f"DELETE FROM {table} WHERE {row}"
        for name, kind in columns.items():
            new = f"{name} + 1000" if kind == "INTEGER" else f"CAST({name} || ' ' AS {kind})"
            yield f"UPDATE {table} SET {name} = {new} WHERE {row}"
        if table != "runs":
            copied = ", ".join(":run" if name == "run" else name for name in columns)
            yield f"REPLACE INTO {table} SELECT {copied} FROM {table} WHERE {row.replace(':run', repr(other))}"
    if place:
        own = "run = :run"
        yield f"UPDATE OR REPLACE {table} SET {place} = 1 WHERE {own} AND {place} = 2"
        if table != "checksums":
            copied = ", ".join("3" if name == place else name for name in columns)
            yield f"INSERT INTO {table} SELECT {copied} FROM {table} WHERE {own} AND {place} = 2"


@pytest.mark.parametrize("table", TABLES)
def test_any_change_of_any_row_damages_that_run_alone(home, table):
    store = Store()
    before, run, after = (stored(store, seed) for seed in (1, 2, 3))
    db, sound = Connection(home / "nashwire.db", isolation_level=None), Connection(":memory:")
    db.execute("PRAGMA synchronous = OFF")
    db.execute("DROP TRIGGER IF EXISTS older_release_update")  # which would refuse two of the changes
    db.backup(sound)
    for change in list(changes(db, table, before)):
        if "SET run =" in change and table == "runs":
            continue  # no run has this id any more
        assert db.execute(change, {"run": run}).rowcount, change
        statuses = {info.run_id: info.status for info in store.runs()}
        assert statuses == {before: "interrupted", run: "damaged", after: "interrupted"}, change
        assert store.info(run).status == "damaged"
        for read in store.find, store.rewind:
            with pytest.raises(Damaged, match=f"run {run} is damaged"):
                read(run)
        sound.backup(db)
    assert store.rewind(run)[0] == {"tick": 1}
    assert (len(store.events(run)), store.policy(run)["own"][0], store.info(run).status) == (2, 21, "interrupted")


@pytest.mark.parametrize(
    ("change", "read"),
    [
        ("UPDATE setups SET scenario = json_set(scenario, '$.dt', 1)", Store.scenario),
        ("UPDATE setups SET header = json_set(header, '$.rules_version', 0)", Store.header),
        ("DELETE FROM agents", Store.agents),
        ("UPDATE events SET event = replace(event, 'fault', 'healed')", Store.events),
        ("DELETE FROM events WHERE number = 2", lambda store, run: store.events(run, 2, 1)),
        ("UPDATE decisions SET decision = replace(decision, '1.5', '1.4')", Store.decisions),
        ("DELETE FROM decisions WHERE number = 2", Store.policy),
        ("UPDATE decisions SET version = NULL WHERE number = 2", Store.policy),
        ("UPDATE decisions SET policy = (SELECT policy FROM decisions WHERE number = 0)", Store.policy_file),
        ("DELETE FROM chunks WHERE first = 2", Store.rows),
    ],
)
def test_each_reader_checks_its_own_part(home, change, read):
    store = Store()
    run = stored(store, 1)
    with Connection(home / "nashwire.db") as db:
        db.execute(change)
    with pytest.raises(Damaged):
        read(store, run)


@pytest.mark.slow
def test_a_changed_byte_of_the_file_is_found_by_a_check_and_then_listed(home, monkeypatch):
    good, bad = (
        nashwire_json("run", "pursuit", "--mode=local", f"--set=duration={seconds}")["run_id"]
        for seconds in (0.1, 0.125)
    )
    file = home / "nashwire.db"
    file.write_bytes(file.read_bytes().replace(b'"duration":0.125', b'"duration":0.124'))
    changed = file.read_bytes()
    assert [run["status"] for run in nashwire_json("runs")["runs"]] == ["damaged", "finished"]
    file.write_bytes(changed)
    monkeypatch.setattr(store_runs, "_EFFORT_OF_A_LIST", 0)  # as if the runs were large
    assert f"{bad}  pursuit" in command("runs", "--check", status=1).stdout
    listed = [(info.run_id, info.status, info.result is None) for info in Store().runs()]
    assert listed == [(bad, "damaged", True), (good, "finished", False)]


@pytest.mark.slow
def test_a_broken_page_damages_only_the_run_that_lies_on_it(home, tmp_path, monkeypatch):
    def play_and_copy(seed):
        """Play cuts a record by the clock, so that no chunk need fill a page. A copy is cut by its rows."""
        keys = {"noise.process": 0.01}  # so that the two records differ
        with monkeypatch.context() as patch:
            patch.setenv("NASHWIRE_HOME", str(tmp_path / "played"))
            result, played = nashwire.run("pursuit", mode="local", seed=seed, set=keys), Store()
        run, game = result["run_id"], load_game("pursuit", keys, seed=seed)
        Store().add_finished(played.info(run), game, played.rows(run), played.events(run), result)
        return run

    good, bad = map(play_and_copy, (1, 2))
    with contextlib.closing(Connection(home / "nashwire.db")) as db:
        assert db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone() == (0, 0, 0)  # all of it is in the file
        records = {
            run: b"".join(rows for (rows,) in db.execute("SELECT rows FROM chunks WHERE run = ?", [run]))
            for run in (good, bad)
        }
    with (home / "nashwire.db").open("r+b") as file:
        data = file.read()
        # A long row goes on in pages that begin with the number of the next.
        pages = [at for at in range(0, len(data), 16384) if data[at : at + 4] == (at // 16384 + 2).to_bytes(4)]
        owners = {at: [run for run, rows in records.items() if data[at + 4 : at + 16384] in rows] for at in pages}
        file.seek(max(at for at in pages if owners[at] == [bad]))
        file.write(b"\x7f")
    assert {info.run_id: info.status for info in Store().runs(check=True)} == {good: "finished", bad: "damaged"}


def test_a_run_whose_own_row_is_gone_can_be_deleted(home):
    store = Store()
    run = stored(store, 1)
    with Connection(home / "nashwire.db") as db:
        db.execute("DELETE FROM runs")
    store.delete(run)
    assert [db.execute(f"SELECT * FROM {table}").fetchall() for table in (*TABLES, "suspects")] == [[]] * 9


def test_a_write_does_not_hide_earlier_damage(home):
    store = Store()
    run = stored(store, 1)
    info = store.info(run)
    with Connection(home / "nashwire.db") as db:
        db.execute("DELETE FROM events WHERE number = 2")
    store.write(Batch(run, encode(info), b"[]", None, [Event(3, "healed")], [])).result()
    store.mark(run, True)
    assert store.runs()[0].status == "damaged"


def test_a_series_carries_on_from_its_last_sound_episode(home):
    store = Store()
    sound, damaged = (stored(store, seed, episode=True, arena="a", series="x") for seed in (1, 2))
    with Connection(home / "nashwire.db") as db:
        db.execute("UPDATE decisions SET policy = NULL WHERE run = ?", (damaged,))
    store.prune("a", 1)
    assert store.last_episode("a", "x").run_id == sound


@pytest.mark.slow
def test_every_reader_refuses_a_run_with_a_changed_event(home, serve, tmp_path):
    good, bad = (nashwire.run("pursuit", mode="local", set={"duration": 0.1})["run_id"] for _ in range(2))
    api = serve("platform")
    routes = "scenario", "header", "agents", "events", "policies", "policies/0", "graph", "trajectory", "state"
    assert all(api.get(f"/api/runs/{bad}/{route}").is_success for route in routes)
    with Connection(home / "nashwire.db") as db:
        db.execute("UPDATE events SET event = replace(event, 'started', 'resumed') WHERE run = ?", (bad,))
    for route in routes:
        assert [api.get(f"/api/runs/{run}/{route}").status_code for run in (good, bad)] == [200, 409]
    assert api.run(bad)["status"] == api.json(f"/api/runs/{bad}/news")["info"]["status"] == "damaged"
    out = "--out", tmp_path / "out"
    for arguments in ["runs", "show", bad], ["replay", bad], ["plot", bad, *out], ["export", bad, *out]:
        assert "damaged in its events" in command(*arguments, status=1).stderr
    with pytest.raises(nashwire.NashwireError, match="damaged in its events"):
        nashwire.load(bad)


@pytest.mark.slow
def test_a_run_that_has_lost_its_checkpoint_is_not_played_anew(home, serve):
    api = serve("platform")
    runs = [api.start(scenario="pursuit", mode="realtime", set=ENDLESS | {"network.processes": 1}) for _ in range(2)]
    for run in runs:
        api.await_ticks(run, 60)
    api.process.kill()
    good, bad = runs
    with Connection(home / "nashwire.db") as db:
        db.execute("DELETE FROM checkpoints WHERE run = ?", (bad,))
    rows = len(Store().rows(bad))
    api = serve("platform")
    until(lambda: api.run(good)["status"] == "running")
    assert (api.run(bad)["status"], len(Store().rows(bad))) == ("damaged", rows)


@pytest.mark.parametrize(
    "read", [Store.runs, lambda store: store.runs(check=True), lambda store: [store.last_episode("a")]]
)
def test_a_run_that_is_deleted_during_a_listing_is_left_out(home, monkeypatch, read):
    other, summaries = Store(), parts.summaries
    kept, deleted = (stored(other, seed, episode=True, arena="a") for seed in (1, 2))

    def list_and_delete(*arguments, **options):
        found = summaries(*arguments, **options)
        monkeypatch.setattr(parts, "summaries", summaries)
        other.delete(deleted)
        return found

    monkeypatch.setattr(parts, "summaries", list_and_delete)
    assert [info.run_id for info in read(Store())] == [kept]
