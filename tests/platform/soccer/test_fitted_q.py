"""The fit that `q` and `pitch_q` share."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime

from nashwire.loading import load_game
from nashwire_games.learner import under
from nashwire_games.perceptron import batched
from nashwire_games.soccer.network import FEATURE_COUNT, SKILL_COUNT, arrays_of, stored_network
from nashwire_games.soccer.values import BALL_SIZE, HIDDEN, value_network
from nashwire_platform.learners.soccer.coach import Coach
from nashwire_platform.learners.soccer.fitted_q import error_slopes


def gradient(network, features, outputs, returns):
    units = batched.forward(network, features)
    return batched.gradient(network, units, error_slopes(outputs, returns, units[-1]))


def test_the_gradient_for_a_tasks_network_is_that_of_the_squared_error():
    rng = np.random.default_rng(0)
    network = stored_network(
        [(rng.normal(size=size), rng.normal(size=size[0])) for size in ((4, 3), (2, 4))], relu=True
    )
    features, skills, returns = rng.normal(size=(5, 3)), rng.integers(2, size=5), rng.normal(size=5)

    def loss(flat):
        first, last = flat[:16].reshape(4, 4), flat[16:].reshape(5, 2)
        q = np.maximum(features @ first[:-1] + first[-1], 0) @ last[:-1] + last[-1]
        return np.mean((q[range(5), skills] - returns) ** 2) / 2

    wanted = approx_fprime(batched.parameters_of(network), loss)
    assert gradient(network, features, skills, returns) == pytest.approx(wanted, abs=1e-5)


def test_the_gradient_for_the_action_values_is_that_of_the_squared_error():
    rng = np.random.default_rng(0)
    values, features, returns = rng.normal(0, 0.2, (BALL_SIZE + 1, HIDDEN)), rng.random((5, BALL_SIZE)), rng.random(5)

    def loss(flat):
        rows = flat.reshape(values.shape)
        return np.mean((np.maximum(features @ rows[:-1], 0) @ rows[-1] - returns) ** 2) / 2

    found = gradient(value_network(values), features, np.zeros(5, int), returns)
    assert found == pytest.approx(approx_fprime(values.ravel(), loss), abs=1e-5)


def test_a_policy_has_adams_moments_in_the_order_of_its_networks_arrays():
    """With momentum in one parameter and no error, that parameter alone moves. Every format has had this order."""
    game, shapes = load_game("keepaway", {"learner.methods": "q"}), ((3, FEATURE_COUNT), (SKILL_COUNT, 3))
    policy = Coach(game, arrays_of([(np.zeros(shape), np.zeros(shape[0])) for shape in shapes], relu=True)).policy()
    policy["left.q.first_moments"][FEATURE_COUNT + 7], policy["left.q.second_moments"][:] = 1.0, 1.0
    policy["left.q.samples"] = np.zeros((8, FEATURE_COUNT + 2))
    coach = Coach(game, policy)
    fitted = coach.merge([coach]).policy
    moved = {name: np.argwhere(array).tolist() for name, array in under("left.network.", fitted).items() if array.ndim}
    assert moved == {"0.weight": [[1, 7]], "0.bias": [], "1.weight": [], "1.bias": []}
    assert np.flatnonzero(fitted["left.q.first_moments"]).tolist() == [FEATURE_COUNT + 7]
