import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import solve_ivp

from nashwire.loading import load_game
from nashwire.runtime.local import Episode
from support import NASH_VALUES, table
from support.pursuit import Stacked

EXACT = {"learner.method": "exact"}


def test_nash_play_captures_when_the_notes_say():
    result = Episode(load_game("pursuit", EXACT)).result
    assert (result["captor"], result["ticks"]) == ("pursuer-3", 376)
    assert result["cost"] == pytest.approx(NASH_VALUES["paper"], rel=2e-4)
    fine = Episode(load_game("pursuit", EXACT | {"dt": 0.0005})).result
    assert fine["capture_time"] == pytest.approx(3.783, abs=0.002)


def test_motion_and_cost_agree_with_an_ode_solver():
    scenario = table("orbit", duration=0.6)
    game, dense = load_game(scenario), Stacked(scenario)
    episode, y = Episode(game), np.append(dense.start, 0.0)
    for u in episode.trajectory.actions[1:].reshape(60, -1):

        def slope(_, y, u=u):
            return np.append(dense.A @ y[:-1] + dense.B @ u, (y[:-1] @ dense.Q @ y[:-1] + u @ dense.R @ u) / 2)

        y = solve_ivp(slope, (0, 0.01), y, rtol=1e-12, atol=1e-12).y[:, -1]
    last = game.rules.bodies(episode.trajectory.states[-1])
    np.testing.assert_allclose((last[:-1] - last[-1]).ravel(), y[:-1], atol=1e-9)
    assert episode.result["cost"] == pytest.approx(y[-1] + dense.value(y[:-1]), rel=1e-8)


@given(st.floats(1.0, 1.15), st.floats(0.0, 0.1))
def test_a_pass_between_two_ticks_is_judged_by_its_closest_point(gap, miss):
    scenario = table(pursuers=[{"state": [-gap, miss, 15, 0], "R": 0.1}], evader={"state": [0, 0, 0, 0], "R": 1})
    game = load_game(scenario | {"duration": 0.2})
    world, tick = game.world(), 0
    while world.outcome(tick) is None:
        world.step(tick, np.zeros((2, 2)), np.ones(2), [None, None])
        tick += 1
    captor, time, closest, _ = game.rules.referee_state(world.state).verdict
    if miss < 0.0499:
        assert (captor, time) == (0, pytest.approx((gap - np.sqrt(0.05**2 - miss**2)) / 15))
    elif miss > 0.0501:
        assert (captor, closest) == (-1, pytest.approx(miss))


def test_an_unstable_plant_stops_as_diverged():
    result = Episode(load_game(table("unstable", capture_radius=1e-9), {"learner.method": "none"})).result
    assert (result["outcome"], result["cost"]) == ("diverged", None)
    assert result["ticks"] < 2000


def test_scattered_starts_follow_the_seed_and_their_bounds():
    def starts(seed):
        return load_game("pursuit-scattered", {"pursuers.1.count": 1000}, seed=seed).starts

    assert np.array_equal(starts(5), starts(5))
    assert not np.array_equal(starts(5), starts(6))
    assert np.abs(starts(5)).max(axis=0) == pytest.approx([12, 12, 3, 3], rel=0.01)


def test_the_capture_condition_is_explained():
    assert "holds" in load_game(table()).introduction()[1]
    assert "fails for pursuer-3. It is sufficient, not necessary" in load_game(table("weak-link")).introduction()[1]


def test_a_reseeded_game_plays_as_one_loaded_with_that_seed():
    keys = {"noise.sensor": 0.01, "noise.process": 0.1, "duration": 1, "faults": [{"kind": "loss", "loss": 0.3}]}
    first = load_game("pursuit-scattered", keys, seed=1)
    before = Episode(first).result
    assert Episode(first.reseeded(2)).result == Episode(load_game("pursuit-scattered", keys, seed=2)).result != before
    assert Episode(first).result == before
