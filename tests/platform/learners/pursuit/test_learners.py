import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nashwire import InputError
from nashwire.loading import load_game
from nashwire.registry import build_learner
from nashwire.runtime.local import Episode
from nashwire_games.pursuit.lq.reduced import Riccati
from nashwire_platform.learners.pursuit.replay import Replay
from support import NASH_VALUES, table
from support.pursuit import Stacked, random_game


def history(episode):
    return [decision for decision, _ in episode.coordinator.decisions.history if "next" not in decision.note]


PRECISION = {"sysid": 1e-8, "adp": 1e-7, "q": 1e-3}
LEARNERS = pytest.mark.parametrize("method", PRECISION)


def play(scenario, method, seed=1, **keys):
    return Episode(load_game(scenario, {"learner.method": method} | keys, seed=seed))


@LEARNERS
@pytest.mark.parametrize("name", [name for name, value in NASH_VALUES.items() if value])
def test_the_nash_value_is_reached_after_the_first_interval(name, method):
    episode, value = play(table(name), method), pytest.approx(NASH_VALUES[name], rel=PRECISION[method])
    first = history(episode)[1]
    assert (first.asked, first.tick, first.version) == (40, 41, 1)
    assert first.facts["game_value"] == value
    assert episode.result["game_value"] == value
    assert episode.result["nash_distance"] < PRECISION[method]
    assert episode.result["captured"]


@LEARNERS
def test_the_f16_answer_is_found(method):
    A = [[-1.01887, 0.90506, -0.00215], [0.82225, -1.07741, -0.17555], [0, 0, -1]]
    scenario = {
        "game": "pursuit",
        "Q": 1,
        "duration": 3,
        "capture_radius": 0,
        "dynamics": {"A": A, "B": [[0], [0], [1]], "position": 1},
        "pursuers": [{"R": 1, "state": [1, 1, 1]}],
        "evader": {"R": 25, "B": [[1], [0], [0]], "state": [0, 0, 0]},
    }
    P = [[1.6573, 1.3954, -0.1661], [1.3954, 1.6573, -0.1804], [-0.1661, -0.1804, 0.4371]]
    np.testing.assert_allclose(history(play(scenario, method))[-1].facts["value_matrix"], P, atol=1e-4)


@pytest.mark.slow
@given(st.integers(0, 10_000), st.sampled_from(list(PRECISION)))
@settings(max_examples=45)
def test_any_linear_game_is_learned(seed, method):
    scenario = random_game(seed)
    value = pytest.approx(Stacked(scenario).value(), rel=max(1e-5, PRECISION[method]))
    assert play(scenario, method).result["game_value"] == value


@pytest.mark.parametrize(("method", "limit"), [("sysid", 1e-8), ("adp", 1e-6), ("q", 1e-3)])
@pytest.mark.parametrize("dt", [0.001, 0.1])
def test_the_length_of_a_tick_hardly_matters(dt, method, limit):
    result = play(table("drag", dt=dt, duration=2.5), method).result
    assert result["game_value"] == pytest.approx(NASH_VALUES["drag"], rel=limit)


@LEARNERS
def test_directions_that_the_chase_never_takes_are_learned(method):
    scenario = table("drag", pursuers=[{"state": [5, 0, 0, 0], "R": 0.1}], evader={"state": [0, 0, 0, 0], "R": 1})
    assert play(scenario, method).result["nash_distance"] < 100 * PRECISION[method]


@LEARNERS
def test_a_chase_far_from_the_origin_is_learned(method):
    scenario = table("drag")
    for body in *scenario["pursuers"], scenario["evader"]:
        body["state"] = np.add(body["state"], [5e6, 4e5, 0, 0]).tolist()
    assert play(scenario, method).result["game_value"] == pytest.approx(NASH_VALUES["drag"], rel=1e-3)


@LEARNERS
def test_a_method_learns_from_the_reports_and_not_from_the_scenario(method):
    """A learner that was built for one plant and shown another finds the other."""
    learner = build_learner(load_game(table("paper"), {"learner.method": method}), None)
    result = Episode(load_game(table("drag")), learner=learner).result
    assert result["game_value"] == pytest.approx(NASH_VALUES["drag"], rel=PRECISION[method])


def test_q_does_not_use_b():
    other = table("drag")
    other["dynamics"]["B"] = [[0, 0], [0, 0], [1.4, 0.3], [-0.2, 0.8]]
    result = Episode(load_game(other), learner=build_learner(load_game(table(), {"learner.method": "q"}), None)).result
    assert result["game_value"] == pytest.approx(Stacked(other).value(), rel=1e-4)
    assert result["nash_distance"] < 1e-4


@pytest.mark.parametrize("method", ["adp", "q"])
def test_a_critic_needs_no_model_and_no_riccati_solver(method, monkeypatch):
    game = load_game(table("weak-link"), {"learner.method": method})
    learner, review = build_learner(game, None), Replay.review

    def review_with_a_wrong_model(*args, **keys):
        samples = review(*args, **keys)
        return samples._replace(slope=np.ones_like(samples.slope))

    monkeypatch.setattr(Replay, "review", review_with_a_wrong_model)
    monkeypatch.setattr(Riccati, "__call__", None)
    assert Episode(game, learner=learner).result["game_value"] == pytest.approx(NASH_VALUES["weak-link"], rel=1e-6)


@pytest.mark.long
@pytest.mark.parametrize(
    ("method", "sigma", "limit"),
    [(method, *case) for method in ("adp", "sysid") for case in ((0.001, 0.001), (0.01, 0.005))]
    + [("q", 0.001, 0.001), ("q", 0.01, 0.01)],
)
def test_sensor_noise_is_borne(method, sigma, limit):
    values = [play("pursuit", method, seed, **{"noise.sensor": sigma}).result["game_value"] for seed in range(20)]
    assert 0 < np.median(np.abs(np.divide(values, NASH_VALUES["paper"]) - 1)) < limit


@pytest.mark.parametrize("method", ["adp", "q"])
@pytest.mark.parametrize("seed", [22, 29, 32])
def test_a_noisy_game_that_shows_few_directions_at_a_time_is_learned(method, seed):
    result = play(random_game(seed), method, **{"noise.sensor": 0.002}).result
    assert result["game_value"] == pytest.approx(result["nash_value"], rel=0.03)


def test_adp_is_near_the_nash_gains_after_two_updates():
    keys = {"noise.sensor": 0.001, "duration": 0.82}
    assert max(play("pursuit", "adp", seed, **keys).result["nash_distance"] for seed in range(20)) < 0.01


@pytest.mark.parametrize("method", ["adp", "q"])
def test_the_bellman_error_falls_and_shows_a_change_of_dynamics(method):
    episode = play("pursuit", method, changes=[{"at": 1.2, "A": table("drag")["dynamics"]["A"]}], duration=2.1)
    errors = [decision.facts["bellman_error"] for decision in history(episode)[1:]]
    assert errors[0] == 1
    assert max(errors[1], errors[2], errors[4]) < 1e-8
    assert errors[3] > 0.01


@pytest.mark.slow
@pytest.mark.parametrize("method", ["adp", "q", "sysid", "paper"])
@pytest.mark.parametrize(
    "keys",
    [
        {"noise.sensor": 0.001},
        {"faults": [{"kind": "delay", "delay": 0.05}], "noise.sensor": 1e-6},
        {"pursuers.*.max_acceleration": 5, "noise.sensor": 1e-6},
    ],
    ids=["noise", "delay", "saturation"],
)
@pytest.mark.parametrize("seeds", [5, pytest.param(200, marks=pytest.mark.long)])
def test_no_learner_blows_up(method, keys, seeds):
    """The trace of noise is what makes the seeds differ."""
    game = load_game("pursuit", keys | {"learner.method": method})
    results = [Episode(game.reseeded(seed)).result for seed in range(seeds)]
    assert {result["outcome"] for result in results} == {"captured"}
    assert max(result["cost"] for result in results) < 2.5 * NASH_VALUES["paper"]


def test_there_is_no_estimate_before_the_first_update():
    assert Episode(load_game("pursuit", {"duration": 0.3})).result["game_value"] is None


@pytest.mark.parametrize("method", ["adp", "q", "sysid", "paper"])
def test_a_policy_that_fails_its_checks_is_not_pushed(method):
    episode = Episode(load_game("pursuit", {"noise.sensor": 30.0, "duration": 0.9, "learner.method": method}))
    rejected = [decision for decision in history(episode) if decision.note.startswith("rejected")]
    assert rejected
    for decision in rejected:
        assert decision.version is None
        assert episode.trajectory.policies[decision.tick + 1] == episode.trajectory.policies[decision.tick]


def test_paper_settles_near_the_one_against_one_weights():
    episode = Episode(load_game("pursuit", {"learner.method": "paper"}))
    one_against_one = np.array([0.8165, 0.6667, 0.8165, 0.6667, 0.2722, 0.2722])
    error = np.linalg.norm(history(episode)[-1].facts["weights"] - one_against_one) / np.linalg.norm(one_against_one)
    assert 0.01 < error < 0.07
    assert episode.result["captured"]
    assert all("nash_distance" in decision.facts for decision in history(episode))


def test_paper_is_exact_where_its_six_weights_suffice():
    result = Episode(load_game(table("duel"), {"learner.method": "paper"})).result
    assert result["game_value"] == pytest.approx(NASH_VALUES["duel"], rel=1e-3)


@pytest.mark.parametrize("method", ["adp", "q", "sysid", "paper", "exact"])
def test_each_learner_plays_without_communication(method):
    episode = Episode(load_game("pursuit", {"learner.method": method, "learner.communication": False}))
    assert not episode.coordinator.decisions.policy["shared"][:-1].any()
    assert episode.result["captured"]
    assert episode.result["nash_distance"] > 0.01


@pytest.mark.long
@LEARNERS
def test_a_thousand_different_pursuers_learn_their_game_and_that_of_the_survivors(method):
    pursuers = [{"R": R} for R in np.linspace(0.05, 0.6, 1000).tolist()]
    crash = [{"kind": "crash", "agent": "pursuer-1*", "at": 0.3}]
    episode = play(table(pursuers=pursuers, duration=0.7, capture_radius=0.0, faults=crash), method)
    assert episode.result["game_value"] == pytest.approx(episode.result["nash_value"], rel=1e-7)
    assert history(episode)[-1].facts["pursuers"] == 888
    assert episode.result["nash_distance"] < 1e-5


@pytest.mark.long
def test_a_state_too_large_for_a_critic_is_learned_by_sysid_unless_one_is_asked_for():
    n = 14
    dynamics = {"A": (-0.1 * np.eye(n)).tolist(), "B": np.eye(n).tolist(), "position": 2}
    scenario = {"game": "pursuit", "Q": 1, "dynamics": dynamics, "pursuers": [{"R": 1, "count": 3}], "evader": {"R": 9}}
    result = Episode(load_game(scenario)).result
    assert result["game_value"] == pytest.approx(result["nash_value"], rel=1e-5)
    with pytest.raises(InputError, match=r"up to 12 entries, and this one has 14\. Use `sysid`"):
        play(scenario, "adp")
