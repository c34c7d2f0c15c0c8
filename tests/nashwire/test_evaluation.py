"""What `evaluate` states of figures that some episodes lack."""

import pytest

import nashwire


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
