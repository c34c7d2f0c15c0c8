"""What a user's learner is told, may push, and may state."""

import numpy as np
import pytest

import nashwire
from nashwire.loading import load_game
from nashwire.runtime.local import Episode
from support import ROOT, table
from support.pursuit import Stacked

EXAMPLE = ROOT / "examples/nash_learner.toml"
PLUGIN = """
import numpy as np
import nashwire
class Dense(nashwire.Learner):
    def __init__(self, gains):
        self.gains, self.earned = gains, 0.0
    def first(self, lesson):
        assert (lesson.tick, len(lesson.ticks), lesson.known["R"][-1, 0, 0]) == (0, 0, 1)
        return {"dense_gains": self.gains}
    def update(self, lesson):
        self.earned += lesson.rewards[:, -1].sum()
        lesson.facts.update(earned=self.earned, ticks=-1, cost=-1)
"""


@pytest.fixture
def dense(tmp_path):
    (tmp_path / "dense.py").write_text(PLUGIN)
    gains = np.array(Stacked(table()).gains()) * np.random.default_rng(1).uniform(0.9, 1.1, (4, 2, 12))
    keys = {"learner.use": f"{tmp_path / 'dense.py'}:Dense", "learner.settings": {"gains": gains.tolist()}}
    return gains, keys | {"duration": 1}


@pytest.mark.parametrize("optimal", [False, True])
def test_dense_gains_are_played_from_the_first_tick_but_not_by_an_optimal_evader(dense, optimal):
    gains, keys = dense
    game = load_game("pursuit", keys | ({"evader.play": "optimal"} if optimal else {}))
    episode = Episode(game)
    bodies = game.rules.bodies(episode.trajectory.states)
    offsets = (bodies[:, :-1] - bodies[:, -1:]).reshape(len(bodies), -1)
    if optimal:
        gains[-1] = Stacked(table()).gains()[-1]
    np.testing.assert_allclose(
        episode.trajectory.actions[1:], -np.einsum("imk,tk->tim", gains, offsets[:-1]), atol=1e-9
    )
    assert 0.02 < episode.result["nash_distance"] < 0.1
    assert 0 < episode.result["exploitability"] < 0.01


def test_its_figures_join_the_results_and_replace_none(dense):
    game = load_game("pursuit", dense[1])
    episode = Episode(game)
    rest = game.linear.nash.value(game.rules.bodies(episode.trajectory.states[-1]))
    assert episode.result["earned"] + rest == pytest.approx(episode.result["cost"])
    assert episode.result["ticks"] == 100


def test_the_example_learns_the_nash_gains():
    result = Episode(load_game(EXAMPLE)).result
    assert result["game_value"] == pytest.approx(result["nash_value"], rel=1e-4)
    assert result["nash_distance"] < 1e-4
    assert result["captured"]


@pytest.mark.slow
def test_a_sweep_shows_a_figure_that_the_learner_states():
    sweep = nashwire.sweep(EXAMPLE, {"noise.sensor": [0, 0.001]}, seeds=2, workers=1)
    assert [row["mean"] for row in sweep.summary("drag")] == pytest.approx([0.6, 0.6], abs=0.01)


@pytest.mark.slow
@pytest.mark.parametrize("scenario", [EXAMPLE, "pursuit-scattered"])
def test_training_gives_a_policy_that_is_near_nash_from_the_first_tick(tmp_path, scenario):
    keys = {"noise.sensor": 0.001}
    assert not nashwire.train(scenario, 4, tmp_path / "policy.json", set=keys, workers=1)["errors"]
    trained, untrained = (
        nashwire.run(scenario, mode="local", set=keys, policy=policy) for policy in (tmp_path / "policy.json", None)
    )
    assert trained["pursuer_regret"] < untrained["pursuer_regret"] / 50
