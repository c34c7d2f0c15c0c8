"""The potential of the shaped reward counts only the evaders in play, and never punishes a capture."""

import numpy as np
import pytest

from nashwire.games.pursuit.design import PursuitDesign
from nashwire.loading import load_game
from nashwire.runtime.local import Episode

STILL = {"max_speed": 1, "play": "scripted", "script": [{"at": 0, "control": [0, 0]}]}
ROW = {
    "game": "pursuit",
    "objective": "time",
    "dt": 0.1,
    "capture_radius": 0.25,
    "dynamics": {"model": "simple", "position": 2},
    "pursuers": [{"state": [0, 0], "max_speed": 1}],
    "evaders": [STILL | {"state": [x, 0]} for x in (1, -3, -8)],
}


def shaped(scenario, keys=None, seed=None):
    """Each tick's change of each agent's potential, and whether the tick has a capture."""
    episode = Episode(load_game(scenario, keys or {}, seed=seed), compiled=False)
    game, states = episode.coordinator.game, episode.trajectory.states
    captors = states[:, [name.startswith("captor:") for name in game.state_columns()]]
    return np.diff(PursuitDesign.potential(game, states), axis=0), np.diff(captors, axis=0).any(axis=1)


@pytest.mark.parametrize("walls", [{}, {"bounds": [10, 10]}])
def test_a_pursuer_gains_its_progress_toward_the_nearest_evader_in_play(walls):
    changes, captures = shaped(ROW | walls)
    assert captures.sum() == 3
    assert changes[~captures, 0] == pytest.approx(0.1)
    assert (changes[captures, 0] > 0).all()
    assert not changes[captures.argmax() + 1 :, 1].any()


@pytest.mark.parametrize("seed", range(3))
def test_no_capture_costs_a_pursuer_more_than_a_ticks_motion(seed):
    changes, captures = shaped("pursuit-dubins", {"dt": 0.1, "evaders.1.count": 4, "duration": 40}, seed)
    assert captures.sum() > 1
    assert changes[:, :3].min() >= -(2 + 1) * 0.1 - 1e-9


def test_an_evader_gains_nothing_by_diverging():
    model = {"source": "def f(x, u): return [sqrt(x[2]), 0, -1]"}
    changes, _ = shaped(ROW | {"evaders": [STILL | {"state": [9, 0, 0.3], "model": model, "max_control": [1, 1]}]})
    assert (changes[-1] < 0).all()
    assert np.abs(changes).max() < 100
