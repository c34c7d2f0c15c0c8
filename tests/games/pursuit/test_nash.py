"""The Nash solution against SciPy's dense solve of the stacked game, and against its own definition."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg

import nashwire
from nashwire.loading import load_game
from nashwire_games.pursuit.lq.nash import saddle_point
from nashwire_games.pursuit.lq.reduced import Riccati
from nashwire_games.pursuit.lq.riccati import NoSolution, solve_riccati
from support import NASH_VALUES, PURSUIT, table
from support.pursuit import Stacked, random_game


@pytest.mark.parametrize("name", [name for name, value in NASH_VALUES.items() if value])
def test_value_is_the_reference_one(name):
    assert nashwire.solve(PURSUIT / f"{name}.toml").value == pytest.approx(NASH_VALUES[name], rel=1e-10)


@given(st.integers(0, 10_000))
def test_any_linear_game_has_the_dense_solution(seed):
    scenario = random_game(seed)
    dense, nash = Stacked(scenario), nashwire.solve(scenario)
    assert nash.value == pytest.approx(dense.value(), rel=1e-8)
    for ours, theirs in zip(nash.gains(), dense.gains(), strict=True):
        np.testing.assert_allclose(ours[: len(theirs)], theirs, atol=1e-7 * np.abs(theirs).max())


@pytest.mark.slow
@pytest.mark.parametrize("spread", [2.0, 3000.0])
@pytest.mark.parametrize("survivors", [60, 41, 3])
def test_many_different_weights_reduce_without_loss(spread, survivors):
    rng = np.random.default_rng(1)
    pursuers = [{"state": rng.uniform(-9, 9, 4).tolist(), "R": R} for R in np.geomspace(1 / spread, 1, 60).tolist()]
    scenario = table(pursuers=pursuers, dt=0.001, evader={"state": [0, 0, 1, 0], "R": [1.5, 2.5]})
    game, members = load_game(scenario), rng.permutation(60) < survivors
    assert len(game.linear.lq.basis) < 60
    dense = Stacked(scenario | {"pursuers": [p for p, member in zip(pursuers, members, strict=True) if member]})
    solution = saddle_point(Riccati(game.linear.A, game.linear.lq), game.linear.lq, members)
    assert solution.value(game.starts) == pytest.approx(dense.value(), rel=1e-9)
    d, basis = (game.starts[:-1] - game.starts[-1]), game.linear.lq.basis * members
    means = (basis @ d / (basis**2).sum(axis=1)[:, None]).ravel()
    controls = np.einsum("imn,in->im", solution.policy["own"][:-1], d) + solution.policy["shared"][:-1] @ means
    np.testing.assert_allclose(controls[members], [K @ dense.start for K in dense.gains()[:-1]], rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("name", ["paper", "weak-link", "orbit"])
def test_no_player_gains_by_deviating_alone(name):
    dense, rng = Stacked(table(name)), np.random.default_rng(0)
    nash = list(nashwire.solve(table(name)).gains())
    value = dense.cost(nash)
    assert value == pytest.approx(NASH_VALUES[name])
    for player in range(len(nash)):
        for size in [0.001, 0.01, 0.03] * 5:
            deviated = list(nash)
            deviated[player] = nash[player] + size * np.abs(nash[player]).max() * rng.normal(size=nash[player].shape)
            change = dense.cost(deviated) - value
            assert change < 0 if player == len(nash) - 1 else change > 0


@pytest.mark.parametrize("weights", [[1, 1, 1], [0.5, 1, 1.5], [0.1, 0.2, 2.8], [2]])
def test_a_team_that_is_not_stronger_on_average_is_refused(weights):
    with pytest.raises(nashwire.InputError, match=r"evader.R: the game has no saddle point.*Raise evader.R"):
        nashwire.solve(table(pursuers=[{"R": R} for R in weights]))


def test_a_team_left_without_a_saddle_point_plays_the_regulator():
    game = load_game(table("weak-link"))
    solution = game.linear.references[0].best_play(np.array([False, False, True, True]), communication=True)
    B = game.linear.lq.B[0]
    regulator = B.T @ linalg.solve_continuous_are(game.linear.A, B, game.linear.lq.Q[0], 1.5 * np.eye(2)) / 1.5
    assert "no saddle point" in solution.note
    np.testing.assert_allclose(solution.policy["own"][2], regulator, atol=1e-10)
    assert not solution.policy["shared"].any()


def test_without_communication_each_plays_its_own_duel():
    game = load_game(table())
    policy = game.linear.references[0].best_play(np.ones(4, dtype=bool), communication=False).policy
    duel = Stacked(table(pursuers=table()["pursuers"][:1])).gains()
    np.testing.assert_allclose(policy["own"][:3], [duel[0]] * 3, atol=1e-10)
    np.testing.assert_allclose(policy["shared"][3], duel[1], atol=1e-10)
    assert not policy["shared"][:3].any()


def test_distance_is_the_relative_norm_of_the_whole_gain():
    game, other = load_game(table("weak-link")), table("weak-link", Q=[2, 1, 0, 0.5])
    K, nash = np.array(Stacked(other).gains()), np.array(Stacked(table("weak-link")).gains())
    units = np.tile(np.repeat([1, np.mean([10, 5, 1 / 1.5]) ** 0.25], 2), 3)  # velocities in the game's own time
    expected = np.linalg.norm((K - nash) * units) / np.linalg.norm(nash * units)
    assert game.policies.assess(load_game(other).linear.nash.policy, 0, np.ones(4, dtype=bool))[
        "nash_distance"
    ] == pytest.approx(expected)


def test_the_solver_accepts_exactly_what_a_checked_scipy_solve_does():
    rng, solved = np.random.default_rng(2), 0
    for _ in range(300):
        n = rng.integers(1, 6)
        A, B, Q, R = rng.normal(size=(n, n)), rng.normal(size=(n, 3)), np.eye(n), np.diag([1, 1, -rng.uniform(0.2, 3)])
        S = B @ np.linalg.inv(R) @ B.T
        try:
            P = linalg.solve_continuous_are(A, B, Q, R)
            usable = (
                np.abs(A.T @ P + P @ A - P @ S @ P + Q).max() < 1e-6 * np.abs(P).max() and linalg.eigvalsh(P)[0] > 0
            )
        except linalg.LinAlgError:
            usable = False
        if usable:
            solved += 1
            np.testing.assert_allclose(solve_riccati(A, S[None], Q[None])[0], P, atol=1e-6 * np.abs(P).max())
        else:
            with pytest.raises(NoSolution):
                solve_riccati(A, S[None], Q[None])
    assert 50 < solved < 250
