import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest

import nashwire as package
from nashwire_platform.store import Store
from support import nashwire, nashwire_json


def test_commands_that_start_together_share_a_new_store():
    with ThreadPoolExecutor(4) as pool:
        runs = list(pool.map(lambda seed: nashwire_json("run", "pursuit", "--mode=local", "--seed", seed), range(4)))
    assert {(info.run_id, info.seed) for info in Store().runs()} == {(run["run_id"], i) for i, run in enumerate(runs)}


def test_a_store_of_a_later_format_is_left_alone(home):
    Store()
    sqlite3.connect(home / "nashwire.db").execute("PRAGMA user_version = 99")
    with pytest.raises(package.InputError, match="format 99"):
        Store()


def test_a_home_that_cannot_be_made_is_explained(home):
    home.write_text("a file, not a folder")
    assert "set NASHWIRE_HOME" in nashwire("run", "pursuit", status=1).stderr


def test_deleting_a_run_leaves_nothing_of_it(home):
    Store().delete(package.run("pursuit", mode="local")["run_id"])
    db = sqlite3.connect(home / "nashwire.db")
    for table in "runs", "setups", "agents", "chunks", "events", "decisions":
        assert db.execute(f"SELECT count(*) FROM {table}").fetchone() == (0,)
