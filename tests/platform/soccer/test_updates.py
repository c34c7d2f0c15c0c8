"""Each update rule on a problem whose answer is known."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nashwire_games.soccer.opponents import (
    FEATURES,
    MODEL_SIZE,
    NETWORK,
    NETWORK_LAYOUT,
    NETWORK_SIZE,
    SBSP,
    TRAIL,
    TRAIL_SIZE,
)
from nashwire_games.soccer.orders import UNSEEN
from nashwire_games.soccer.rules import LIMIT_X, LIMIT_Y
from nashwire_platform.learners.soccer import fitting, updates


def test_a_q_step_by_hand():
    assert updates.q_learning(2.0, 1.0, 5.0, 0.5, 0.8) == pytest.approx(3.5)


def test_gpomdp_is_the_finite_difference_of_the_expected_return():
    """Every history of a small process is weighted by its chance, so the comparison is exact."""
    active, beta, times = np.array([[1, 1, 0], [0, 1, 1], [1, 1, 1]], bool), 0.9, np.array([1, 4, 6])
    pay = np.array([[1.0, -2.0, 0.0], [0.0, 0.5, 3.0], [-1.0, 2.0, 0.7]])

    def histories(weights):
        for actions in map(np.array, itertools.product(range(3), repeat=3)):
            states = np.array([2, *actions[:2]])  # an action leads to the state of its number
            chances = updates.softmax(weights, active[states])
            yield np.prod(chances[range(3), actions]), chances, actions, pay[states, actions]

    def estimate(weights, beta):
        return sum(
            chance * updates.gpomdp(np.zeros(3), updates.softmax_score(chances, actions), times, paid, times + 1, beta)
            for chance, chances, actions, paid in histories(weights)
        )

    def value(weights):
        return sum(chance * paid.sum() for chance, _, _, paid in histories(weights))

    weights = np.array([0.3, -0.4, 0.8])
    slopes = [(value(weights + step) - value(weights - step)) / 2e-6 for step in 1e-6 * np.eye(3)]
    assert estimate(weights, 1.0) == pytest.approx(slopes, abs=1e-7)
    biases = [np.abs(estimate(weights, each) - slopes).max() for each in (beta, 0.99, 0.999)]
    assert biases[0] > 5 * biases[1] > 25 * biases[2]


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.integers(1, 39))
def test_gpomdp_in_two_lessons_equals_its_recursion_cycle_by_cycle(seed, cut):
    rng, beta = np.random.default_rng(seed), 0.9
    scores, rewards = rng.normal(size=(40, 3)) * (rng.random((40, 1)) < 0.3), rng.normal(size=40)
    trace, expected = np.zeros(3), np.zeros(3)
    for score, reward in zip(scores, rewards, strict=True):
        expected += reward * beta * trace
        trace = beta * trace + score
    carried, total = np.zeros(3), np.zeros(3)
    for first, end in (0, cut), (cut, 40):
        times = np.arange(end - first)
        total += updates.gpomdp(carried, scores[first:end], times, rewards[first:end], times, beta)
        carried = updates.later_trace(carried, scores[first:end], times, end - first, beta)
    assert total == pytest.approx(expected)


def test_the_parameter_gradient_of_a_parabola():
    noise, mean, sigma = np.random.default_rng(0).normal(size=(40_000, 2)), np.array([1.0, -2.0]), 0.5
    rewards = -((mean + sigma * noise) ** 2).sum(axis=1, keepdims=True)
    assert updates.parameter_gradient(noise, rewards, -5.0).mean(axis=0) / sigma == pytest.approx(-2 * mean, abs=0.1)


def sightings(count=400, seed=0):
    return np.random.default_rng(seed).uniform(-1, 1, (count, TRAIL_SIZE)) * ([50, 30] * (TRAIL_SIZE // 2))


def test_backpropagation_is_the_finite_difference_of_the_squared_error():
    rng, trails = np.random.default_rng(1), sightings(1)
    model, places = np.zeros((11, MODEL_SIZE)), rng.uniform(-30, 30, (1, 11, 2))
    start = len(NETWORK_LAYOUT)
    model[:, :start], model[:, start:NETWORK_SIZE] = NETWORK_LAYOUT, rng.normal(size=(11, NETWORK_SIZE - start))

    def losses(model):
        misses = (fitting.predict(NETWORK, model, trails) - places) / [2 * LIMIT_X, 2 * LIMIT_Y]
        return 0.5 * (misses**2).sum(axis=(0, 2))

    steps = 1e-6 * np.diag(np.arange(MODEL_SIZE) >= start)
    slopes = np.array([(losses(model + step) - losses(model - step)) / 2e-6 for step in steps]).T
    stepped = model.copy()
    fitting.backpropagate(stepped, trails, places, np.zeros(1, np.int64), 0.5)
    assert stepped - model == pytest.approx(-0.5 * slopes, abs=1e-8)
    assert np.count_nonzero(slopes) == 11 * (2 * 3 + 3 + 3 * 2 + 2)


def test_a_row_with_no_whole_network_expects_the_middle_of_the_pitch():
    model = np.random.default_rng(0).normal(0, 1000, (11, MODEL_SIZE)).round()
    model[0], model[1, :8] = 0.0, [2, 2, 3000, 3, 1, 2, 3, 1]
    assert not fitting.predict(NETWORK, model, sightings(3)).any()


def test_the_sbsp_fit_finds_home_and_attraction_and_ignores_the_unseen():
    trails, home, pull = sightings(2000), np.linspace([-20, -25], [30, 25], 11), np.linspace([0.1, 0.4], [0.7, 0.2], 11)
    places = home + pull * trails[:, None, :2]
    told = np.where(np.random.default_rng(2).random((2000, 11, 1)) < 0.3, UNSEEN, places)
    model = fitting.fit_sbsp(fitting.moments_of(fitting.features_of(trails), told))
    assert model[:, :4] == pytest.approx(np.hstack([home, pull]), abs=0.01)
    assert fitting.predict(SBSP, model, trails) == pytest.approx(places, abs=0.2)


def test_the_trail_fit_is_the_least_squares_answer():
    trails, places = sightings(), np.random.default_rng(3).normal(5, 10, (400, 11, 2))
    features = fitting.features_of(trails)
    model = fitting.regress(fitting.moments_of(features, places)).reshape(11, MODEL_SIZE)
    padded = np.vstack([features, np.eye(FEATURES)[1:] * fitting.RIDGE**0.5])
    weights = np.linalg.lstsq(padded, np.vstack([places.reshape(400, 22), np.zeros((FEATURES - 1, 22))]))[0]
    assert fitting.predict(TRAIL, model, trails).reshape(400, 22) == pytest.approx(features @ weights, abs=1e-5)
