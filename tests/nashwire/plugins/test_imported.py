"""Classes that a user's program has imported, in the processes of agents and workers."""

import importlib
import sys

import numpy as np
import pytest

import nashwire

LEAD = """
import nashwire
from . import tuning

class Lead(nashwire.Behaviour):
    gain = 1.0

    def act(self, observation):
        import lately_imported
        return [self.gain * tuning.PUSH, lately_imported.SIDEWAYS]
"""


@pytest.fixture
def lead(tmp_path, monkeypatch):
    """A module of a package in the working folder, imported as a notebook does."""
    (package := tmp_path / "study").mkdir()
    for name, text in {"__init__": "", "tuning": "PUSH = 1.0", "lead": LEAD}.items():
        (package / f"{name}.py").write_text(text)
    (tmp_path / "lately_imported.py").write_text("SIDEWAYS = 0.25")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", ["", *sys.path])
    monkeypatch.setattr("nashwire.plugins.loader._classes", {})
    importlib.invalidate_caches()
    yield importlib.import_module("study.lead")
    for name in "study", "study.lead", "study.tuning", "lately_imported":
        sys.modules.pop(name, None)


def keys(kind):
    return {"behaviours": [{"agent": "pursuer-1", "use": kind}], "duration": 0.2, "network.timeout": 60}


@pytest.mark.slow
def test_it_plays_in_every_mode_with_the_values_that_were_assigned(lead):
    lead.Lead.gain, lead.tuning.PUSH = 3.0, np.float64(0.5)
    results = [nashwire.run("pursuit", mode=mode, set=keys(lead.Lead)) for mode in ("local", "lockstep", "realtime")]
    for result in results:
        actions = nashwire.load(result["run_id"]).actions[1:, 0]
        assert (result["errors"], actions.max(axis=0).tolist()) == ([], [1.5, 0.25])
    swept = nashwire.sweep("pursuit", set={"behaviours": keys(lead.Lead)["behaviours"], "duration": 0.2}, seeds=1)
    assert results[0]["digest"] == results[1]["digest"] == swept.rows[0]["digest"]


@pytest.mark.slow
def test_a_run_does_not_begin_with_other_code_than_was_imported(lead, tmp_path, capfd):
    (tmp_path / "study/lead.py").write_text(LEAD.replace("gain * tuning", "gain - 2 * tuning"))
    with pytest.raises(nashwire.NashwireError, match=r"pursuer-1 ended .* before the run began"):
        nashwire.run("pursuit", set=keys(lead.Lead))
    assert "lead.py has changed since it was imported" in capfd.readouterr().err
    result = nashwire.run("pursuit", set=keys(importlib.reload(lead).Lead))
    assert nashwire.load(result["run_id"]).actions[-1, 0].tolist() == [-1, 0.25]
