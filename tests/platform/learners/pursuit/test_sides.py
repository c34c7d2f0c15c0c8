"""Each side learns alone."""

import numpy as np
import pytest

import nashwire
from nashwire import InputError
from nashwire.loading import load_game
from nashwire.runtime.local import Episode
from nashwire_games.pursuit.lq.nash import idle_policy
from support import NASH_VALUES, table
from support.pursuit import Stacked

OPTIMAL = {"evader.play": "optimal"}


def play(keys, scenario="pursuit", seed=1, policy=None):
    return Episode(load_game(scenario, keys, seed=seed), policy)


@pytest.mark.parametrize(
    "keys", [{"learner.method": "none"}, {"learner.method": "q"}, {"learner.communication": False}]
)
def test_an_optimal_evader_plays_nash_from_the_first_tick(keys):
    idle = idle_policy(load_game("pursuit").linear.lq)
    for episode in play(OPTIMAL | keys | {"duration": 1}), play(OPTIMAL | keys | {"duration": 1}, policy=idle):
        bodies = episode.coordinator.game.rules.bodies(episode.trajectory.states[:-1])
        offsets = (bodies[:, :-1] - bodies[:, -1:]).reshape(len(bodies), -1)
        np.testing.assert_allclose(
            episode.trajectory.actions[1:, -1], -offsets @ Stacked(table()).gains()[-1].T, atol=1e-9
        )


def test_an_optimal_evader_tells_the_pursuers_nothing_of_the_dynamics():
    policy = play(OPTIMAL | {"learner.method": "none", "duration": 1}, table("drag")).policy
    assert not policy["model"][2:].any()


@pytest.mark.slow
@pytest.mark.parametrize("scenario", ["pursuit", "pursuit-scattered"])
def test_against_an_optimal_evader_learning_costs_more_than_knowing_and_less_than_not_learning(scenario):
    def cost(method):
        keys = OPTIMAL | {"learner.method": method, "noise.sensor": 0.001}
        return np.mean([play(keys, scenario, seed).result["cost"] for seed in range(20)])

    exact, none = cost("exact"), cost("none")
    for method in "adp", "sysid", "q":
        assert exact < cost(method) < none


def test_paper_costs_less_than_keeping_its_own_first_weights():
    learning = play(OPTIMAL | {"learner.method": "paper"}).result
    keeping = play(OPTIMAL | {"learner.method": "paper", "learner.interval": 100}).result
    assert NASH_VALUES["paper"] < learning["cost"] < keeping["cost"]


SCRIPT = {"evader.play": "scripted", "evader.script": [{"at": 0, "control": [1, 0]}, {"at": 0.2, "control": [0, 1]}]}


@pytest.mark.parametrize("method", ["adp", "q", "sysid"])
@pytest.mark.parametrize("name", ["drag", "duel"])
@pytest.mark.parametrize("opponent", [OPTIMAL, SCRIPT, {"evader.method": "paper"}, {"evader.method": "q"}])
def test_pursuers_learn_against_any_opponent(method, name, opponent):
    result = play(opponent | {"learner.method": method, "duration": 2}, table(name)).result
    assert result["game_value"] == pytest.approx(NASH_VALUES[name], rel=1e-3)
    assert result["exploitability"] < 1e-6


@pytest.mark.parametrize("method", ["adp", "q", "sysid"])
def test_the_evader_learns_against_optimal_pursuers(method):
    result, idle = (
        play({"learner.method": "exact", "evader.method": m}, table("duel")).result for m in (method, "none")
    )
    assert result["game_value"] == pytest.approx(NASH_VALUES["duel"], rel=1e-3)
    assert result["nash_distance"] < 1e-3
    assert result["pursuer_regret"] < 0.05 < result["evader_regret"] < idle["evader_regret"]


def test_each_side_takes_its_own_memory_to_the_next_episode():
    keys = {"learner.method": "none", "evader.method": "adp", "duration": 1}
    first = play(keys)
    second = play(keys, policy=first.policy)
    assert "memory.evader.samples" in first.policy
    assert second.result["evader_regret"] < first.result["evader_regret"] / 100
    assert np.array_equal(second.policy["own"], first.policy["own"])


def test_only_an_evader_that_plays_nash_has_a_method():
    with pytest.raises(InputError, match=r"evader\.method would have no effect"):
        load_game("pursuit", OPTIMAL | {"evader.method": "q"})


@pytest.mark.parametrize(
    "keys", [{"learner.method": "q", "evader.method": "adp"}, OPTIMAL | {"learner.method": "sysid"}]
)
def test_a_run_over_mqtt_has_the_local_digest(keys):
    keys = keys | {
        "noise.sensor": 0.001,
        "duration": 1.3,
        "faults": [{"kind": "crash", "agent": "pursuer-2", "at": 0.5}],
    }
    local, networked = (nashwire.run("pursuit", mode=mode, set=keys) for mode in ("local", "lockstep"))
    assert (networked["digest"], networked["exploitability"]) == (local["digest"], local["exploitability"])
