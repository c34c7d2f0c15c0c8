"""Values that a program assigns in its modules reach other processes, or the run is refused."""

import importlib
import os
import subprocess
import sys
import threading
from types import SimpleNamespace

import numpy as np
import pytest

import nashwire
from nashwire.plugins.loader import digest_of

TUNING = """
import enum, functools, logging, threading
from dataclasses import dataclass, field
from random import gauss
import numpy as np

GAIN, K, NAMES, UNSET = 1.0, np.ones(2), {"a", "b", "c", "d", "e"}, object()
log, unread_lock = logging.getLogger("tuning"), threading.Lock()
shape = lambda x: x

class Side(enum.Enum):
    LEFT = 1

@dataclass
class Params:
    gain: float = 1.0
    sides: list = field(default_factory=lambda: [Side.LEFT])

    class Limits:
        most = 1.0

    @functools.cached_property
    def twice(self):
        return 2 * self.gain

params = Params()

@functools.cache
def one(given=UNSET):
    return 1 if given is UNSET else 0
"""
PUSHER = """
import nashwire, assigned_tuning as tuning
from assigned_tuning import GAIN

class Pusher(nashwire.Behaviour):
    def act(self, observation):
        return [GAIN, tuning.params.gain]

def gain(run):
    return tuning.params.gain
"""


@pytest.fixture
def tuning(tmp_path, monkeypatch):
    (tmp_path / "assigned_tuning.py").write_text(TUNING)
    (tmp_path / "pusher.py").write_text(PUSHER)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    for registry in "_classes", "_plugins":
        monkeypatch.setattr(f"nashwire.plugins.loader.{registry}", {})
    yield importlib.import_module("assigned_tuning")
    sys.modules.pop("assigned_tuning")


def behaviour_of(tuning):
    """A class without a module, as a script's is, that reads the values through a function."""

    def push():
        sideways = tuning.shape(tuning.params.gain) * tuning.Params.Limits.most
        return [tuning.GAIN * tuning.K[0] * tuning.one(), sideways]

    class Mine(nashwire.Behaviour):
        def act(self, observation):
            return push()

    return Mine


def keys(use):
    return {"behaviours": [{"agent": "pursuer-1", "use": use}], "duration": 0.2}


def last_action(run):
    return run.actions[-1, 0].tolist()


def assign(tuning):
    tuning.GAIN, tuning.K, tuning.params.gain = np.float64(3), np.array([0.5, 0]), 5
    tuning.shape, tuning.Params.Limits.most = lambda x: x + 2, 0.25


@pytest.mark.slow
def test_they_reach_agents_workers_and_metrics(tuning):
    assign(tuning)
    mine = keys(behaviour_of(tuning))
    assert last_action(nashwire.load(nashwire.run("pursuit", mode="lockstep", set=mine)["run_id"])) == [1.5, 1.75]
    swept = nashwire.sweep("pursuit", set=mine, seeds=1, metrics={"push": lambda run: run.actions[-1, 0].sum()})
    assert swept.rows[0]["push"] == 3.25
    swept = nashwire.sweep("pursuit", set={"duration": 0.2}, seeds=1, metrics={"gain": lambda run: tuning.GAIN})
    assert swept.rows[0]["gain"] == 3


@pytest.mark.slow
def test_they_reach_a_plug_in_that_is_named_by_its_file(tuning, tmp_path):
    assign(tuning)
    named = keys(nashwire.register("pusher.py:Pusher"))
    assert last_action(nashwire.load(nashwire.run("pursuit", mode="lockstep", set=named)["run_id"])) == [3, 5]
    assert nashwire.sweep("pursuit", set={"duration": 0.2}, seeds=1, metrics="pusher.py:gain").rows[0]["gain"] == 5
    options = {"set": named, "seeds": 1, "out": tmp_path / "out", "store": True}
    assert last_action(nashwire.load(nashwire.sweep("pursuit", **options).rows[0])) == [3, 5]
    tuning.params.gain = 6
    with pytest.raises(nashwire.InputError, match="different sweep"):
        nashwire.sweep("pursuit", **options)


@pytest.mark.slow
def test_one_that_cannot_be_sent_is_refused_by_name(tuning, capfd):
    tuning.params = SimpleNamespace(gain=2, lock=threading.Lock())
    with pytest.raises(nashwire.NashwireError, match="before the run began"):
        nashwire.run("pursuit", mode="lockstep", set=keys(behaviour_of(tuning)))
    assert "assigned_tuning.params cannot be sent to another process" in capfd.readouterr().err


@pytest.mark.parametrize(
    "statement",
    ["GAIN = np.float64(2)", "K[1] = 2", "params.gain = 2", "NAMES.add('f')", "Params.Limits.most = 2", "shape = abs"],
)
def test_each_changes_the_hash_by_which_a_sweep_resumes(tuning, statement):
    mine = behaviour_of(tuning)
    before = digest_of(mine)
    assert digest_of(mine) == before
    exec(statement, vars(tuning))
    assert digest_of(mine) != before


@pytest.mark.slow
def test_that_hash_is_the_same_in_another_session(tuning):
    program = "import pusher; from nashwire.plugins.loader import digest_of; print(digest_of(pusher.Pusher))"
    hashes = {
        subprocess.check_output([sys.executable, "-c", program], env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    }
    assert len(hashes) == 1
