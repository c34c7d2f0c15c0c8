"""A run's figures describe what the agents played, and need a saddle point only if they are about one."""

import numpy as np
import pytest

import nashwire
from nashwire.loading import load_game
from nashwire.registry import build_learner, kit
from nashwire.runtime.local import Episode
from nashwire_games.pursuit.lq import reference
from nashwire_schemas.policies import PolicyFile
from support import NASH_VALUES, table

PLUGINS = """
import nashwire
class Idle(nashwire.Learner):
    def update(self, lesson):
        return None
class Still(nashwire.Behaviour):
    def act(self, observation):
        return [0, 0]
"""


@pytest.fixture
def plugins(tmp_path, monkeypatch):
    (tmp_path / "idle.py").write_text(PLUGINS)
    return tmp_path / "idle.py"


def play(**keys):
    return Episode(load_game("pursuit", keys)).result


def test_deaf_agents_are_judged_by_the_first_policy():
    deaf, unlearned = play(faults=[{"kind": "deaf"}]), play(**{"learner.method": "none"})
    assert deaf["nash_distance"] == unlearned["nash_distance"] > 0.2
    assert 0.1 < play(faults=[{"kind": "deaf", "agent": "pursuer-2"}])["nash_distance"] < deaf["nash_distance"]


def test_behaviours_play_no_gains(plugins):
    assert play(behaviours=[{"agent": "pursuer-*", "use": f"{plugins}:Still"}], duration=1)["nash_distance"] is None
    assert play(behaviours=[{"agent": "evader", "use": f"{plugins}:Still"}], duration=1)["nash_distance"] < 1e-6


def test_a_users_learner_runs_alone_unless_a_method_is_named(plugins):
    alone = {"learner.use": f"{plugins}:Idle"}
    assert play(**alone)["digest"] == play(**{"learner.method": "none"})["digest"]
    assert play(**alone)["game_value"] is None
    assert play(**alone, **{"learner.method": "adp"})["digest"] == play()["digest"]


def test_the_summary_counts_accepted_and_rejected_updates():
    game = load_game("pursuit", {"learner.method": "paper", "dt": 0.1, "duration": 1.5})
    assert game.conclusion(Episode(game).result)[-1] == "Updates: 0 accepted, 3 rejected."


def test_building_a_game_solves_nothing(monkeypatch):
    monkeypatch.setattr(reference, "saddle_point", None)
    assert load_game("pursuit").ticks == 2000


def test_a_game_with_no_saddle_point_runs_and_has_no_nash_figures():
    game = load_game(table("no-saddle"), {"learner.method": "none", "duration": 3})
    episode = Episode(game)
    assert [episode.result[key] for key in ("nash_value", "nash_gap", "nash_distance")] == [None] * 3
    assert episode.result["cost"] == pytest.approx(game.rewards(0, episode.trajectory)[:, -1].sum())
    assert "no saddle point" in game.introduction()[0]
    assert "Cost" in game.conclusion(episode.result)[1]


def test_a_game_with_no_saddle_point_is_an_environment():
    env = nashwire.parallel_env(table("no-saddle"))
    env.reset(seed=1)
    rewards = env.step({agent: np.zeros(2) for agent in env.agents})[1]
    assert rewards["evader"] == -rewards["pursuer-1"] > 0


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"evader.R": 0.1}, "evader.R: the game has no saddle point"),
        ({"Q": [1, 0, 0, 0]}, "dynamics: the game has no saddle point"),
        ({"dt": 1.0}, "dt: the game cannot be played"),
    ],
)
@pytest.mark.parametrize("method", ["adp", "exact"])
def test_a_method_that_seeks_a_saddle_point_refuses_a_game_with_none(keys, message, method):
    with pytest.raises(nashwire.InputError, match=message):
        build_learner(load_game("pursuit", keys | {"learner.method": method}), None)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["adp", "q", "sysid"])
def test_each_episode_starts_from_what_the_last_learned(method):
    def errors(seeds):
        policy = None
        for seed in seeds:
            keys = {"noise.sensor": 0.02, "duration": 0.9, "learner.method": method}
            episode = Episode(load_game("pursuit-scattered", keys, seed=seed), policy)
            policy = kit("pursuit").carried_over(episode.policy)
        return episode.result["nash_distance"], episode.coordinator.decisions.history[0][0].facts["nash_distance"]

    (alone, untaught), (pooled, taught) = (
        np.mean([errors(range(first, first + count)) for first in range(0, 100, 20)], axis=0) for count in (1, 12)
    )
    assert pooled < alone / 2
    assert taught < alone < untaught / 5


@pytest.mark.parametrize("method", ["adp", "q", "sysid"])
def test_episodes_played_side_by_side_are_merged(method):
    keys = {"noise.sensor": 0.02, "duration": 0.9, "learner.method": method}
    games = [load_game("pursuit", keys, seed=seed) for seed in range(16)]
    episodes = [Episode(game) for game in games]
    alone = [episode.result["nash_distance"] for episode in episodes]
    policy = build_learner(games[0], None).merge([build_learner(games[0], episode.policy) for episode in episodes])
    result = Episode(load_game("pursuit", {"learner.method": "none"}), policy).result
    assert result["nash_distance"] < np.median(alone) / 2
    assert result["cost"] == pytest.approx(NASH_VALUES["paper"], rel=1e-3)


def test_a_policy_file_is_not_blamed_for_the_scenario_and_is_refused_by_exact(tmp_path):
    game, file = load_game("pursuit"), tmp_path / "policy.json"
    file.write_text(PolicyFile.of(game, game.linear.nash.policy).model_dump_json())
    with pytest.raises(nashwire.InputError, match=r"^learner\.first_weights has 1 entries"):
        nashwire.run(
            "pursuit", mode="local", policy=file, set={"learner.method": "paper", "learner.first_weights": [1]}
        )
    with pytest.raises(nashwire.InputError, match="`exact` plays the Nash policy"):
        nashwire.run("pursuit", mode="local", policy=file, set={"learner.method": "exact"})
