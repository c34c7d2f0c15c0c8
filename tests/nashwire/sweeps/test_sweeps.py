"""Whole sweeps, on real worker processes and a real Dask cluster."""

import csv
import shutil
import signal

import psutil
import pytest
from pyarrow import parquet

import nashwire
import support
from support import until
from support.cluster import dask_cluster

GRID = {"noise.sensor": [0.001, 0.01], "learner.method": ["adp", "exact"]}
CONTROLLER = """
import os, nashwire
from helper import GAIN

class Mine(nashwire.Behaviour):
    def __init__(self, fate="fine"):
        self.fate = fate

    def act(self, observation):
        if self.fate == "dies":
            os._exit(1)
        return GAIN * observation.builtin if self.fate == "fine" else 1 / 0
"""


@pytest.fixture
def scenario(tmp_path):
    """The published game for a moment, with a user's controller."""
    (tmp_path / "mine.py").write_text(CONTROLLER)
    (tmp_path / "helper.py").write_text("GAIN = 0.0\n")
    text = (support.PURSUIT / "paper.toml").read_text().replace("duration = 20.0", "duration = 0.3")
    (tmp_path / "s.toml").write_text(f'{text}\n[[behaviours]]\nname="mine"\nagent="pursuer-*"\nuse="mine.py:Mine"\n')
    return tmp_path / "s.toml"


def pool_processes():
    return [child for child in psutil.Process().children() if "LokyProcess" in " ".join(child.cmdline())]


@pytest.mark.long
def test_one_core_two_cores_and_a_cluster_give_one_table_also_when_a_worker_is_killed(tmp_path):
    def play(name, kill=None, **where):
        def progress(done, total):
            if kill and done == 6:
                kill()

        nashwire.sweep("pursuit-scattered", GRID, seeds=8, out=tmp_path / name, progress=progress, **where)
        return (tmp_path / name / "results.csv").read_bytes()

    one = play("one", workers=1)
    assert play("two", workers=2) == one
    assert play("two-killed", lambda: pool_processes()[0].kill(), workers=2) == one
    with dask_cluster(tmp_path) as (address, processes):
        assert play("cluster", cluster=address) == one
        listening = [
            c for p in processes for c in psutil.Process(p.popen.pid).net_connections() if c.status == "LISTEN"
        ]
        assert {connection.laddr.ip for connection in listening} == {"127.0.0.1"}
        assert play("cluster-killed", processes[1].kill, cluster=address) == one
        assert processes[1].popen.poll() == -signal.SIGKILL

    rows = parquet.read_table(tmp_path / "one/results.parquet").to_pylist()
    assert len({row["digest"] for row in rows}) == 32
    assert len({(row["seed"], row["nash_value"]) for row in rows}) == 8, "a seed gives the same starts at every point"
    run = nashwire.run("pursuit-scattered", mode="local", seed=5, set={"noise.sensor": 0.01, "learner.method": "adp"})
    row = rows[16 + 4]
    assert (row["noise.sensor"], row["learner.method"], row["seed"]) == (0.01, "adp", 5)
    assert (row["digest"], row["cost"]) == (run["digest"], run["cost"])


@pytest.mark.slow
def test_failing_cells_do_not_lose_the_others(scenario, spawn, tmp_path):
    grid = "--vary", "evader.R=1,0.01", "--vary", "behaviours.mine.settings.fate=fine,raises"
    command = spawn("sweep", scenario, *grid, "--seeds", 2, "--workers", 1, "--out", tmp_path / "out")
    assert command.wait(120) == 1
    assert command.output.count("Traceback") == 1
    rows = parquet.read_table(tmp_path / "out/results.parquet").to_pylist()
    assert [(row["error"], row["ticks"]) for row in rows[:2]] == [(None, 30)] * 2
    assert all("pursuer-1 failed at tick 0: it raised ZeroDivisionError" in row["error"] for row in rows[2:4])
    assert ["no saddle point" in row["error"] for row in rows[4:]] == [True] * 4


@pytest.mark.slow
def test_a_cell_that_ends_its_worker_is_the_only_one_lost(scenario):
    rows = nashwire.sweep(scenario, {"behaviours.mine.settings.fate": ["dies", "fine"]}, seeds=1, workers=2).rows
    assert "ended its worker" in rows[0]["error"]
    assert (rows[1]["error"], rows[1]["ticks"]) == (None, 30)


def test_an_edit_in_mid_sweep_does_not_mix_two_controllers(scenario, tmp_path):
    def edit(done, total):
        (tmp_path / "mine.py").write_text(f"{CONTROLLER}# edited")

    result = nashwire.sweep(scenario, seeds=2, workers=1, progress=edit, out=tmp_path / "out", metrics=["cost"])
    assert ["has changed since the work began" in row["error"] for row in result.rows] == [True, True]
    assert result.summary("cost") == []


@pytest.mark.slow
def test_a_users_controller_is_compared_with_ours_and_an_edit_is_a_different_sweep(scenario, tmp_path):
    def play(users="mine.py:Mine"):
        vary = {"behaviours.mine.use": ["builtin", *users.split()]}
        return nashwire.sweep(scenario, vary, seeds=2, out=tmp_path / "out", workers=1)

    ours, mine = play().summary("control_effort")
    assert mine["mean"] == 0 < ours["mean"] == -mine["difference"]
    assert play().resumed == 4
    (tmp_path / "helper.py").write_text("GAIN = 1.0\n")
    with pytest.raises(nashwire.InputError, match="holds a different sweep"):
        play()
    (tmp_path / "v2").mkdir()
    shutil.copy(tmp_path / "mine.py", tmp_path / "v2")
    with pytest.raises(nashwire.InputError, match="Rename one"):
        play("mine.py:Mine v2/mine.py:Mine")


@pytest.mark.long
def test_a_killed_sweep_resumes_to_the_same_table(spawn, tmp_path):
    out, journal = tmp_path / "out", tmp_path / "out/cells.jsonl"
    command = "sweep", "pursuit-scattered", "--workers", 1, "--out", out
    first = spawn(*command, "--seeds", 10_000)
    until(lambda: journal.exists() and journal.read_text().count("\n") > 3, 120)
    first.signal(signal.SIGSTOP)
    with pytest.raises(nashwire.InputError, match="a sweep is running there"):
        nashwire.sweep("pursuit-scattered", out=out)
    first.kill()
    journal.write_bytes(journal.read_bytes()[:-9])
    kept = journal.read_text().count("\n") - 1
    assert support.nashwire_json(*command, "--seeds", kept + 5)["resumed"] == kept >= 2

    again = nashwire.sweep("pursuit-scattered", seeds=kept + 5, out=out)
    assert again.resumed == kept + 5
    assert again.rows == nashwire.sweep("pursuit-scattered", seeds=kept + 5, workers=1).rows
    for changes, message in ({"seeds": 3}, "more seeds"), ({"seed": 2}, "differ"), ({"set": {"dt": 0.02}}, "differ"):
        with pytest.raises(nashwire.InputError, match=message):
            nashwire.sweep("pursuit-scattered", out=out, **changes)


@pytest.mark.slow
def test_a_soccer_sweep_has_goals_and_keeps_users_text_as_text(tmp_path):
    vary = {"name": ["=1+1", r"$\bad{$"], "right.style": ["block"]}
    result = nashwire.sweep("soccer", vary, set={"duration": 10, "players": 3}, seeds=2, out=tmp_path / "o", workers=1)
    assert [row["metric"] for row in result.summary()] == ["goal_difference"] * 2
    with (tmp_path / "o/results.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [row["name"] for row in rows[::2]] == ["'=1+1", r"$\bad{$"]
    assert all(int(row["goal_difference"]) == int(row["score_left"]) - int(row["score_right"]) for row in rows)
    result.plot().savefig(tmp_path / "plot.png")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"vary": {"noise.senser": [0, 1]}}, "Did you mean sensor"),
        ({"vary": {"seed": [1, 2]}}, "Use --seed and --seeds"),
        ({"vary": {"dt": []}}, "no values"),
        ({"vary": {"dt": 0.1}}, "a list of values"),
        ({"vary": {"duration": [1, 1.0]}}, "a value twice"),
        ({"vary": {"duration": range(1, 10**12)}}, "limit of 10,000"),
        ({"vary": {"policy": ["absent.json"]}}, "absent.json"),
        ({"set": {"external": "evader"}}, "no outside devices"),
        ({"seeds": 0}, "--seeds is 0"),
        ({"seeds": 10**9}, "1,000,000 cells"),
        ({"seed": 2**63 - 2}, "would pass the greatest"),
        ({"workers": 0}, "--workers is 0"),
        ({"metrics": ["costs"], "seeds": 10_000, "workers": 1}, "no result called 'costs'"),
    ],
)
def test_bad_input_is_refused(options, message):
    with pytest.raises(nashwire.InputError, match=message):
        nashwire.sweep("pursuit", **options)


def test_a_folder_of_other_files_is_left_alone(tmp_path):
    (tmp_path / "results.csv").write_text("mine")
    assert "not a sweep's" in support.nashwire("sweep", "pursuit", "--out", tmp_path, status=2).stderr
    (tmp_path / "cells.jsonl").write_text("mine too")
    with pytest.raises(nashwire.InputError, match="is damaged"):
        nashwire.sweep("pursuit", out=tmp_path)
    assert sorted(file.read_text() for file in tmp_path.iterdir()) == ["mine", "mine too"]
