"""Exploitability and regret, against SciPy's dense solve and against their definitions."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import linalg

from nashwire.loading import load_game
from nashwire.runtime.local import Episode
from support import table
from support.pursuit import Stacked, random_game


def dense_exploitability(scenario, game, policy):
    dense, (seats, _, n) = Stacked(scenario), policy["own"].shape
    weights = game.linear.lq.basis / np.square(game.linear.lq.basis).sum(axis=1, keepdims=True)
    whole = policy["shared"] @ np.kron(weights, np.eye(n)) + policy.get("dense_gains", 0)
    for seat in range(seats - 1):
        whole[seat, :, seat * n : (seat + 1) * n] += policy["own"][seat]
    K = np.vstack([rows[: game.rules.inputs[seat]] for seat, rows in enumerate(whole[:-1])])
    k = len(K)
    loop, cost = dense.A - dense.B[:, :k] @ K, dense.Q + K.T @ dense.R[:k, :k] @ K
    X = linalg.solve_continuous_are(loop, dense.B[:, k:], cost, dense.R[k:, k:])
    return dense.start @ X @ dense.start / 2 / dense.value() - 1


def assessed(game, policy):
    return game.policies.assess(policy, 0, np.ones(len(game.agents), dtype=bool))


@given(st.integers(0, 10_000), st.booleans())
@settings(max_examples=40)
def test_exploitability_is_what_the_best_reply_gains(seed, dense):
    scenario, rng = random_game(seed), np.random.default_rng(seed)
    game = load_game(scenario)
    policy = {name: array * rng.normal(1, 0.01, array.shape) for name, array in game.linear.nash.policy.items()}
    if dense:
        policy["dense_gains"] = 0.01 * policy["shared"] * rng.normal(size=policy["shared"].shape)
    assert assessed(game, game.linear.nash.policy)["exploitability"] < 1e-8
    expected = dense_exploitability(scenario, game, policy)
    assert assessed(game, policy)["exploitability"] == pytest.approx(expected, rel=1e-4, abs=1e-8)


@pytest.mark.parametrize("weights", [[0.1] * 30, [0.1, 0.3] * 15, np.geomspace(0.02, 0.6, 30).tolist()])
@pytest.mark.parametrize("odd_one", [False, True])
def test_a_large_team_is_reduced_without_loss(weights, odd_one):
    states = np.random.default_rng(1).uniform(-9, 9, (30, 4)).tolist()
    scenario = table(pursuers=[{"state": state, "R": R} for state, R in zip(states, weights, strict=True)])
    game = load_game(scenario)
    policy = game.linear.nash.policy | {"own": 1.2 * game.linear.nash.policy["own"]}
    policy["own"][7] *= 1 + odd_one
    assert assessed(game, policy)["exploitability"] == pytest.approx(dense_exploitability(scenario, game, policy), 1e-5)


@pytest.mark.parametrize("share", [0.0, 0.2])
def test_gains_that_an_evader_can_outrun_are_exploitable_without_bound(share):
    game = load_game("pursuit")
    figures = assessed(game, {name: share * array for name, array in game.linear.nash.policy.items()})
    assert (figures["exploitability"], figures["exploitable_without_bound"]) == (None, True)


@pytest.mark.parametrize("name", ["paper", "weak-link", "orbit"])
@pytest.mark.parametrize("keys", [{}, {"evader.play": "fleeing"}, {"learner.method": "none"}])
def test_the_regrets_differ_by_the_gap_from_the_nash_value(name, keys):
    result = Episode(load_game(table(name), keys | {"duration": 3})).result
    assert min(result["pursuer_regret"], result["evader_regret"]) > 0.01
    assert result["pursuer_regret"] - result["evader_regret"] == pytest.approx(result["nash_gap"], abs=3e-3)
