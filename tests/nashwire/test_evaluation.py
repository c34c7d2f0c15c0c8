"""What `evaluate` and `train` state of figures that some episodes lack."""

import numpy as np
import pytest

import nashwire
from nashwire.experiments import curve, training


class Wild(nashwire.Behaviour):
    """Diverges in about half of the episodes."""

    wild = None

    def act(self, observation):
        self.wild = observation.rng.random() < 0.5 if self.wild is None else self.wild
        return [1e90 * self.wild, 0]


@pytest.mark.slow
def test_a_policy_that_sometimes_diverges_has_no_mean_cost_and_a_figure_with_no_value_is_kept():
    keys = {"behaviours": [{"agent": "pursuer-1", "use": Wild}], "duration": 0.1}
    report = nashwire.evaluate("pursuit", 8, set=keys, workers=1)
    cost, never = report["statistics"]["cost"], report["statistics"]["capture_time"]
    assert 0 < report["outcomes"]["diverged"] == 8 - cost["n"] < 8
    assert (report["cost"], report["ci95"], cost["mean"], never["n"], never["mean"]) == (None, None, None, 0, None)
    lost = [name for name, figure in report["statistics"].items() if 0 < figure["n"] < 8]
    assert len(lost) > 1
    assert {report["statistics"][name]["mean"] for name in lost} == {None}


@pytest.mark.long
def test_a_training_in_which_episodes_diverge_has_no_mean_cost_also_after_resuming(tmp_path, monkeypatch):
    def train(name, **options):
        keys = {"behaviours": [{"agent": "pursuer-1", "use": Wild}], "duration": 0.1}
        return nashwire.train("pursuit", 8, tmp_path / name, set=keys, batch=1, workers=1, **options)

    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", 0)
    whole = train("whole.json")
    assert (whole["recent_cost"], whole["ci95"]) == (None, None)
    costs = [line.partition(",")[2] for line in (tmp_path / "whole-curve.csv").read_text().splitlines()[1:]]
    assert 0 < whole["outcomes"]["diverged"] == costs.count("") < 8
    with pytest.raises(ZeroDivisionError):
        train("cut.json", progress=lambda scores: 1 / (8 - len(scores)))
    cut = train("cut.json")
    assert (cut["resumed"], cut["recent_cost"], cut["outcomes"]) == (7, None, whole["outcomes"])


def test_a_learning_curve_has_a_gap_where_an_episode_diverged():
    rows = [{"outcome": "captured", "cost": 2.0} for _ in range(30)]
    rows[3], rows[15] = {"outcome": "escaped", "cost": None}, {"outcome": "diverged", "cost": None}
    [axes] = curve.draw("cost", rows).axes
    np.testing.assert_array_equal(axes.lines[0].get_ydata(), [2, np.nan, 2])
    assert "1 diverged" in axes.get_title(loc="left") + axes.get_title()
