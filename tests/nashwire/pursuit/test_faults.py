"""Dropout and link faults, in the in-process runner."""

import numpy as np
import pytest

from nashwire.loading import load_game
from nashwire.runtime.local import Episode
from support import table
from support.pursuit import Stacked


def play(*faults, scenario="pursuit", seed=1, **overrides):
    return Episode(load_game(scenario, {"faults": list(faults), **overrides}, seed=seed))


def crash(agent, at=1.0, **more):
    return {"agent": agent, "kind": "crash", "at": at, **more}


def story(episode):
    return [(event.tick, event.kind, event.agent) for event in episode.coordinator.events[1:]]


@pytest.mark.slow
def test_every_random_start_ends_in_capture_after_a_crash():
    results = [play(crash("pursuer-2"), scenario="pursuit-scattered", seed=seed).result for seed in range(100)]
    assert all(result["captured"] for result in results)
    assert not any(result["captor"] == "pursuer-2" and result["capture_time"] > 1 for result in results)


def test_the_body_coasts_and_the_rest_get_the_two_pursuer_policy():
    episode = play(crash("pursuer-2"))
    assert story(episode) == [(100, "fault", "pursuer-2"), (121, "lost", "pursuer-2")]
    velocity = episode.coordinator.game.rules.bodies(episode.trajectory.states)[100:, 1, 2:]
    assert (velocity == velocity[0]).all()
    first, _, third = table()["pursuers"]
    policy, K = (
        episode.coordinator.decisions.policies[episode.trajectory.policies[-1]],
        Stacked(table(pursuers=[first, third])).gains()[0],
    )
    np.testing.assert_allclose(policy["own"][0] + policy["shared"][0] / 2, K[:, :4], atol=1e-8)
    np.testing.assert_allclose(policy["shared"][0] / 2, K[:, 4:], atol=1e-8)


def test_without_solving_again_the_rest_chase_a_phantom():
    result = play(crash("pursuer-2"), **{"network.lost_after": 100}).result
    assert not result["captured"]


def test_an_agent_returns_with_its_state_and_the_current_policy():
    episode = play(crash("pursuer-2", until=2.0))
    assert story(episode)[-2:] == [(200, "healed", "pursuer-2"), (201, "returned", "pursuer-2")]
    agent = episode.coordinator.members.agents[1]
    assert (agent.status, agent.policy) == ("live", episode.trajectory.policies[-1])
    assert (agent.detect_seconds, agent.replan_seconds, agent.recover_seconds) == pytest.approx((0.21, 0.01, 0.8))
    assert episode.coordinator.decisions.metrics["pursuers"] == 3
    assert episode.result["captured"]


def test_a_lost_evader_coasts_and_is_caught():
    episode = play(crash("evader"))
    assert episode.result["captured"]
    assert "the evader is lost" in episode.coordinator.decisions.history[-2][0].note


def test_with_every_pursuer_lost_the_evader_escapes():
    episode = play(crash("pursuer-*"), duration=3.0)
    assert (episode.result["outcome"], episode.result["ticks"]) == ("escaped", 300)
    assert not episode.trajectory.actions[130:].any()


def test_a_deaf_pursuer_keeps_its_first_policy():
    episode = play({"agent": "pursuer-2", "kind": "deaf"})
    version = episode.trajectory.policies[-1]
    assert [agent.policy for agent in episode.coordinator.members.agents] == [version, 0, version, version]
    assert episode.result["captured"]


@pytest.mark.parametrize("kind", ["mute", "partition"])
def test_an_unheard_pursuer_is_lost_and_coasts_only_if_it_hears_nothing_either(kind):
    episode = play({"agent": "pursuer-1", "kind": kind, "at": 0.5, "until": 1.5})
    assert [event[:2] for event in story(episode)] == [(50, "fault"), (71, "lost"), (150, "healed"), (151, "returned")]
    acted = episode.trajectory.actions[51:152, 0].any(axis=1).tolist()
    assert acted == [True] * 20 + [kind == "mute"] * 80 + [True]
    assert episode.coordinator.members.agents[0].lost_messages == (100 if kind == "mute" else 200)


@pytest.mark.parametrize("direction", ["up", "down", "both"])
@pytest.mark.parametrize("seed", range(4))
def test_the_published_game_is_won_through_delay_and_loss(direction, seed):
    faults = {"kind": "delay", "delay": 0.2, "direction": direction}, {"kind": "loss", "loss": 0.2}
    result = play(*faults, seed=seed).result
    assert result["captured"]
    assert result["game_value"] == pytest.approx(result["nash_value"], rel=1e-6)


def test_a_delayed_policy_lands_late():
    episode = play({"agent": "evader", "kind": "delay", "delay": 0.1, "direction": "down"}, duration=0.5)
    assert [agent.policy for agent in episode.coordinator.members.agents] == [1, 1, 1, 0]


def test_a_cut_off_evader_coasts():
    episode = play({"agent": "evader", "kind": "partition", "at": 0.5})
    assert not episode.trajectory.actions[71:, -1].any()
    assert episode.result["captured"]


@pytest.mark.parametrize("loss", [0, 0.5])
def test_agents_coast_until_their_first_frame_and_a_long_delay_loses_nobody(loss):
    episode = play({"kind": "delay", "delay": 0.4, "loss": loss}, **{"learner.method": "exact"})
    acted = episode.trajectory.actions[1:].any(axis=2)
    assert not acted[:40].any()
    assert acted[50 if loss else 40 :].all()
    assert story(episode) == [(0, "fault", "*")]


def test_late_states_are_predicted_by_what_the_learner_knows():
    turning = {"dynamics.A": [[0, 0, 1, 0], [0, 0, 0, 1], [0, 0, 0, -1], [0, 0, 1, 0]]}
    for method in "exact", "adp":
        assert play({"kind": "delay", "delay": 0.1}, **turning, **{"learner.method": method}).result["captured"]
    game = load_game("pursuit", turning | {"learner.method": "none"})
    first = Episode(game).coordinator.decisions.policy
    np.testing.assert_allclose(game.share(first, 0)["transition"], np.eye(4) + 0.01 * np.eye(4, k=2), atol=1e-15)


@pytest.mark.parametrize("gain", [-40.0, 2.5e4, 3e6])
def test_a_run_that_blows_up_has_diverged_and_is_no_capture(gain):
    game = load_game("pursuit", {"learner.method": "none"})
    policy = {name: 0 * array for name, array in game.linear.nash.policy.items()}
    policy["own"][:-1, :, :2] = gain * np.eye(2)
    result = Episode(game, policy).result
    assert (result["outcome"], result["captured"], result["cost"]) == ("diverged", False, None)


def test_the_network_counts_a_report_for_each_agent_that_plays():
    result = play(crash("pursuer-2", at=0.1, until=0.3), duration=1.0).result
    assert result["messages"] == 4 * 100 - 20
    assert result["bytes"] == 8 * 4 * (4 * 100 - 20)
