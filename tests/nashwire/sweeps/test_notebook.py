"""Classes and functions that have no file, and what a sweep keeps of its cells."""

import csv
import subprocess
import sys
import threading

import numpy as np
import pytest

import nashwire
from nashwire import InputError
from nashwire.plugins import loader
from support import nashwire as command

SHORT = {"duration": 1.0}
CELL = """
import nashwire

GAIN = 2.0

class Eager(nashwire.Behaviour):
    def act(self, observation):
        return [GAIN * u for u in observation.builtin]

class Counter(nashwire.Learner):
    def update(self, lesson):
        return None

def keys(use):
    return {"duration": 0.5, "behaviours": [{"agent": "pursuer-1", "use": use}]}

def digest(keys, mode="local"):
    result = nashwire.run("pursuit", mode=mode, set=keys)
    assert not result["errors"], result
    return result["digest"]

played = [digest(keys("builtin")), digest(keys(Eager))]
assert played[0] != played[1] == digest(keys(Eager), "lockstep")
swept = nashwire.sweep("pursuit", {"behaviours.1.use": ["builtin", Eager]}, set=keys("builtin"), seeds=1, workers=1)
assert [(row["behaviours.1.use"], row["digest"]) for row in swept.rows] == list(zip(["builtin", "main:Eager"], played))

GAIN = 3.0
learning = keys(nashwire.register(Eager)) | {"learner.use": Counter}
assert digest(keys(Eager)) != played[1]
assert nashwire.sweep("pursuit", set=learning, seeds=1, workers=1).rows[0]["digest"] == digest(learning)
"""


@pytest.fixture(autouse=True)
def no_classes(monkeypatch):
    monkeypatch.setattr(loader, "_classes", {})


def scaled(gain):
    class Scaled(nashwire.Behaviour):
        def act(self, observation):
            return [gain * u for u in observation.builtin]

    return {"agent": "pursuer-1", "use": Scaled}


@pytest.mark.slow
def test_a_class_with_no_file_plays_the_same_locally_over_mqtt_and_in_a_sweep():
    done = subprocess.run([sys.executable, "-c", CELL], capture_output=True, text=True, timeout=180)
    assert done.returncode == 0, done.stderr


@pytest.mark.slow
def test_a_sweep_resumes_with_the_same_class_and_not_with_a_changed_one(tmp_path):
    def sweep(behaviour):
        return nashwire.sweep(
            "pursuit", set=SHORT | {"behaviours": [behaviour]}, seeds=1, workers=1, out=tmp_path / "s"
        )

    same = scaled(2.0)
    assert (sweep(same).resumed, sweep(same).resumed) == (0, 1)
    with pytest.raises(InputError, match="a different sweep"):
        sweep(scaled(3.0))


def test_two_classes_of_one_name_are_refused():
    with pytest.raises(InputError, match="both called"):
        nashwire.run("pursuit", mode="local", set={"behaviours": [scaled(1.0), scaled(2.0) | {"agent": "pursuer-2"}]})
    with pytest.raises(InputError, match="both called"):
        nashwire.sweep("pursuit", {"behaviours": [[scaled(1.0)], [scaled(2.0)]]})


def test_a_class_that_cannot_be_pickled_plays_locally_and_harms_no_other_sweep():
    behaviour = scaled(2.0)
    behaviour["use"].lock = threading.Lock()
    assert not nashwire.run("pursuit", mode="local", set=SHORT | {"behaviours": [behaviour]})["errors"]
    with pytest.raises(InputError, match="Scaled cannot be sent to another process"):
        nashwire.sweep("pursuit", set={"behaviours": [behaviour]}, seeds=1)
    assert not nashwire.sweep("pursuit", set=SHORT, seeds=1, workers=1).failures


@pytest.mark.slow
def test_own_metrics_stored_runs_a_heat_map_and_curves_agree_with_single_runs(tmp_path):
    def top_speed(run):
        return np.linalg.norm(run.states[:, :-1, 2:], axis=2).max()

    vary = {"noise.sensor": [0.0, 0.001, 0.01], "learner.interval": [0.2, 0.4]}
    options = {"set": SHORT, "seeds": 3, "workers": 1, "curves": True, "store": True, "out": tmp_path / "s"}
    swept = nashwire.sweep("pursuit-scattered", vary, metrics=[top_speed, "cost"], **options)
    runs = [nashwire.load(row["run_id"]) for row in swept.rows]
    assert [row["top_speed"] for row in swept.rows] == list(map(top_speed, runs))
    alone = nashwire.run("pursuit-scattered", mode="local", seed=runs[-1].info.seed, set=SHORT | {"noise.sensor": 0.01})
    assert runs[-1].info.digest == swept.rows[-1]["digest"] == alone["digest"]
    assert nashwire.replay(runs[-1].info.run_id)["matches"]

    means = np.reshape([top_speed(run) for run in runs], (3, 2, 3)).mean(axis=2)
    assert np.asarray(swept.heat_map().axes[0].images[0].get_array()) == pytest.approx(means.T)
    last = swept.learning("nash_distance")[-1]
    assert last["median"] == np.median([run.metric("nash_distance")[1][-1] for run in runs[-3:]])
    assert [line.get_ydata()[-1] for line in swept.plot_curves("nash_distance").axes[0].lines][5] == last["median"]
    assert {"heat-map.png", "curves.png", "curves.csv"} <= {path.name for path in (tmp_path / "s").iterdir()}
    again = nashwire.sweep("pursuit-scattered", vary, metrics=[top_speed, "cost"], **options)
    assert (again.resumed, again.rows, again.learning()) == (18, swept.rows, swept.learning())


def test_a_metric_that_fails_is_an_error_of_its_cell():
    metrics = {"odd": lambda run: 1 / (run.info.seed - 1) if run.info.seed < 3 else "text"}
    rows = nashwire.sweep("pursuit", set=SHORT, seed=1, seeds=3, workers=1, metrics=metrics).rows
    assert ("ZeroDivisionError" in rows[0]["error"], rows[1]["odd"], "gave str" in rows[2]["error"]) == (True, 1, True)
    with pytest.raises(InputError, match="Give a dict"):
        nashwire.sweep("pursuit", metrics=[lambda run: 1])


@pytest.mark.slow
def test_the_command_takes_a_metric_from_a_file_and_notices_its_edit(tmp_path):
    (file := tmp_path / "mine.py").write_text("def rows(run):\n    return len(run.times)\n")
    sweep = "sweep", "pursuit", "--set=duration=0.1", "--seeds=1", f"--metric={file}:rows", "--out", tmp_path / "s"
    command(*sweep, "--workers=1")
    with (tmp_path / "s/results.csv").open() as table:
        assert next(csv.DictReader(table))["rows"] == "11"
    file.write_text("def rows(run):\n    return 0\n")
    assert "a different sweep" in command(*sweep, status=2).stderr
    assert "do not share this store" in command(*sweep, "--store", "--cluster=tcp://127.0.0.1:1", status=2).stderr


def test_an_instance_in_place_of_a_class_is_explained():
    with pytest.raises(InputError, match="give the class Scaled, not an instance"):
        nashwire.run("pursuit", set={"behaviours": [{"agent": "*", "use": scaled(2)["use"]()}]})
