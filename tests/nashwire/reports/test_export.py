import csv
import json
import signal
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from pyarrow import concat_tables, parquet

import nashwire as library
from nashwire import InputError
from nashwire.loading import load_game
from nashwire.reports import exporting
from nashwire.reports.exporting import export
from nashwire_platform.record import Layout
from nashwire_platform.runtime.run import new_info
from nashwire_platform.store import Store
from support import ROOT, nashwire, until


def rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def test_the_exported_states_and_actions_obey_the_dynamics(chase, tmp_path):
    nashwire("export", "latest", "--out", tmp_path, "--format", "CSV", "--format", "parquet")
    table = rows(tmp_path / "states.csv")
    assert len(table) == 4 * (chase["ticks"] + 1)
    own = [row for row in table if row["agent"] == "pursuer-2"]
    x, vx, u = (np.array([float(row[name] or "nan") for row in own]) for name in ("x", "vx", "action_1"))
    assert (x[0], vx[0]) == (10, 0)
    assert np.diff(x) == pytest.approx(0.01 * vx[:-1] + 0.5 * 0.01**2 * u[1:], abs=1e-12)
    assert [int(row["tick"]) for row in own if row["presence"] == "down"] == list(range(101, 201))
    assert {row["presence"] for row in own} == {"", "acted", "down"}
    assert parquet.read_table(tmp_path / "states.parquet")["x"].to_pylist() == [float(row["x"]) for row in table]
    assert [row["time"] for row in rows(tmp_path / "events.csv") if row["agent"]] == ["1", "1.21", "2", "2.01"]
    last = [row for row in rows(tmp_path / "decisions.csv") if row["value_matrix"]][-1]
    assert json.loads(last["value_matrix"])[0] == pytest.approx([0.816497, 0, 0.333333, 0], abs=1e-6)


def test_text_that_looks_like_a_formula_is_defused_in_csv_alone(chase, tmp_path):
    export("latest", tmp_path, ["csv", "parquet"], force=False)
    (exact,) = parquet.read_table(tmp_path / "run.parquet").to_pylist()
    assert exact["name"].startswith("=1+")
    assert exact["cost"] == chase["cost"]
    assert rows(tmp_path / "run.csv")[0]["name"] == "'" + exact["name"]


def test_a_match_is_exported_with_its_ball_and_score(match, tmp_path):
    export("latest", tmp_path, ["csv"], force=False)
    last = rows(tmp_path / "ticks.csv")[-1]
    assert ([int(last["score_left"]), int(last["score_right"])], last["play_mode"]) == (match["score"], "time_over")
    assert not (tmp_path / "estimates.csv").exists()
    starts = {row["agent"]: float(row["x"]) for row in rows(tmp_path / "states.csv")[:6]}
    assert (starts["left-1"], starts["right-1"], starts["right-3"]) == (-50, 50, 15)


def test_no_file_is_replaced_unless_forced(chase, tmp_path):
    folder = tmp_path / "out"
    folder.mkdir()
    (folder / "events.csv").write_text("mine")
    with pytest.raises(InputError, match=r"events\.csv exists.*--force"):
        export("latest", folder, ["csv"], force=False)
    assert [(path.name, path.read_text()) for path in folder.iterdir()] == [("events.csv", "mine")]
    written = export("latest", folder, ["csv"], force=True)
    assert sorted(folder.iterdir()) == sorted(written)
    assert rows(folder / "events.csv")[0]["kind"] == "started"


def test_bad_options_name_the_remedy(chase, tmp_path):
    with pytest.raises(InputError, match="Use one of csv, parquet"):
        export("latest", tmp_path, ["xlsx"], force=False)
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="cannot be written"):
        export("latest", tmp_path / "file", ["csv"], force=False)


def test_the_parquet_files_of_different_runs_have_one_schema(chase, tmp_path):
    escaped = library.run("pursuit", mode="lockstep", set={"duration": 0.5})
    for run in chase, escaped:
        export(run["run_id"], tmp_path / run["run_id"], ["parquet"], force=False)
    for name in "agents", "events", "run", "states", "ticks", "decisions", "estimates":
        both = concat_tables(parquet.read_table(path) for path in tmp_path.glob(f"*/{name}.parquet"))
        assert "null" not in map(str, both.schema.types)


def test_tables_are_the_same_whatever_the_size_of_their_parts(chase, tmp_path, monkeypatch):
    whole = export("latest", tmp_path / "whole", ["csv"], force=False)
    monkeypatch.setattr(exporting, "_PART_BYTES", 10_000)
    monkeypatch.setattr(exporting, "_PAGE_ROWS", 2)
    parts = export("latest", tmp_path / "parts", ["csv"], force=False)
    assert [path.read_text() for path in parts] == [path.read_text() for path in whole]


def test_an_export_holds_only_a_part_of_the_record(tmp_path, monkeypatch):
    game = load_game("pursuit")
    record = Layout(game).blank(100_000)
    summary = library.run("pursuit", mode="local")
    Store().add_finished(new_info(game, "local"), game, record, [], summary)
    monkeypatch.setattr(exporting, "_PART_BYTES", 2**18)
    tracemalloc.start()
    export("latest", tmp_path, ["parquet"], force=False)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert parquet.read_metadata(tmp_path / "states.parquet").num_rows == 400_000
    assert peak < record.nbytes / 5


def test_a_killed_export_leaves_nothing(tmp_path):
    program = (
        "import os, pathlib, sys; from nashwire.reports.output import write_all\n"
        "die = lambda path: (path.write_text('half'), os.kill(os.getpid(), 9))\n"
        "write_all(pathlib.Path(sys.argv[1]), {'states.csv': die}, force=False)"
    )
    assert subprocess.run([sys.executable, "-c", program, tmp_path / "out"]).returncode == -signal.SIGKILL
    until(lambda: not (tmp_path / "out").exists())


@pytest.mark.slow
def test_a_users_game_is_exported_by_its_names_without_its_plugin(tmp_path):
    nashwire("run", ROOT / "examples/tag.toml", "--mode", "local")
    nashwire("export", "latest", "--out", tmp_path)
    runner = rows(tmp_path / "states.csv")[3]
    assert (runner["agent"], runner["x"], runner["action_speed"]) == ("runner", "5.1", "1")
    assert "Tagged." in nashwire("runs", "show", "latest").stdout
