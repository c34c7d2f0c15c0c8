"""The game as hardware has it: noise, limits, walls, changing dynamics and other evaders."""

import numpy as np
import pytest

import nashwire.games.pursuit.kernel  # noqa: F401 - once it is loaded, small games use it too
from nashwire.loading import load_game
from nashwire.runtime.local import Episode
from nashwire_platform.record import Chunk, header_of
from nashwire_platform.runtime.replay import replay
from support import NASH_VALUES, table

DRAG = {"changes": [{"at": 0.4, "A": table("drag")["dynamics"]["A"]}]}
LIMITS = {"pursuers.*.max_acceleration": 6.0, "pursuers.*.max_speed": 4.0, "bounds": [11.0, 11.0]}
SCRIPT = {"evader.play": "scripted", "evader.script": [{"at": 0.1, "control": [1, 0]}, {"at": 0.3, "control": [0, -2]}]}


def play(overrides, seed=1):
    episode = Episode(load_game("pursuit", overrides, seed=seed))
    return episode, episode.coordinator.game.rules.bodies(episode.trajectory.states)


@pytest.mark.slow
@pytest.mark.parametrize("evader", [{}, SCRIPT, {"evader.play": "random"}, {"evader.play": "fleeing"}])
def test_every_effect_is_the_same_compiled_plain_and_replayed(evader):
    crash = [{"kind": "crash", "agent": "pursuer-3", "at": 0.5, "until": 1.0}]
    noise = {"noise.process": 0.05, "noise.sensor": 0.001, "duration": 3.0, "faults": crash}
    game = load_game("pursuit", DRAG | LIMITS | noise | evader)
    compiled, plain = Episode(game, compiled=True), Episode(game, compiled=False)
    assert compiled.result == plain.result
    rows = plain.trajectory.states.base
    assert replay(header_of(game), [Chunk(0, rows, plain.result["digest"])], game).matches


def test_limits_and_walls_hold_and_do_not_mislead_the_learner():
    episode, bodies = play(LIMITS)
    assert np.linalg.norm(episode.trajectory.actions[:, :3], axis=2).max() == pytest.approx(6.0)
    assert np.linalg.norm(bodies[1:, :3, 2:], axis=2).max() == pytest.approx(4.0)
    assert np.abs(bodies[:, :, :2]).max() == 11.0
    assert episode.result["game_value"] == pytest.approx(NASH_VALUES["paper"], rel=1e-8)


def test_process_noise_has_its_stated_size():
    episode, bodies = play({"noise.process": 0.2, "capture_radius": 0.0})
    kicks = np.diff(bodies[:, :, 2:], axis=0) - 0.01 * episode.trajectory.actions[1:]
    assert kicks.std() == pytest.approx(0.2 * 0.01**0.5, rel=0.03)
    assert episode.result["game_value"] == pytest.approx(NASH_VALUES["paper"], rel=0.02)


@pytest.mark.parametrize("seed", range(20))
def test_adp_follows_a_change_of_dynamics(seed):
    episode, _ = play(DRAG | {"noise.sensor": 0.001, "duration": 1.6}, seed)
    assert episode.result["game_value"] == pytest.approx(NASH_VALUES["drag"], rel=0.01)
    assert episode.result["nash_distance"] < 0.02


@pytest.mark.parametrize("method", ["adp", "exact"])
def test_a_change_between_two_updates_is_followed_too(method):
    episode, _ = play({"changes": [{"at": 0.93, "A": table("drag")["dynamics"]["A"]}], "learner.method": method})
    assert episode.result["game_value"] == pytest.approx(NASH_VALUES["drag"], rel=1e-7)


def test_a_scripted_evader_follows_its_script():
    episode, _ = play(SCRIPT)
    assert episode.trajectory.actions[[10, 11, 30, 31, -1], 3].tolist() == [[0, 0], [1, 0], [1, 0], [0, -2], [0, -2]]


def test_a_fleeing_evader_runs_from_the_nearest_pursuer():
    episode, bodies = play({"evader.play": "fleeing", "evader.effort": 2.0, "duration": 2.0})
    for tick in range(0, len(bodies) - 1, 7):
        away = min(bodies[tick, 3, :2] - bodies[tick, :3, :2], key=np.linalg.norm)
        np.testing.assert_allclose(episode.trajectory.actions[tick + 1, 3], 2 * away / np.linalg.norm(away))
