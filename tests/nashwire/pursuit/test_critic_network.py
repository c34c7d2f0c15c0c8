"""The neural critic's network: its fit, and the rows that a policy may give for it."""

import gzip
from pathlib import Path

import numpy as np
import pytest

from nashwire import InputError
from nashwire.loading import load_game, load_policy
from nashwire.registry import build_learner
from nashwire.runtime.local import Episode
from nashwire_games.perceptron.batched import Dense, pack
from nashwire_games.perceptron.layout import LINEAR, TANH
from nashwire_games.pursuit.critic_network import FEATURES, HIDDEN, LAYOUT, WEIGHTS, log_value
from nashwire_platform.learners.pursuit.neural.fitting import first_weights, fit

START = 1 + len(LAYOUT)  # of the parameters
PLAYING = {"learner.method": "none", "dt": 0.05}
# Release 0.3.0 trained this in `pursuit-cutters`, and then played it there with `PLAYING` to this capture time.
RELEASED, CAPTURE_TIME = Path(__file__).parents[2] / "data" / "released" / "critic-2.json.gz", 7.939276726194604


def random_critic(rng):
    weights = first_weights(5.0, 0.3, rng)
    weights[-HIDDEN - 1 : -1] = rng.normal(0, 0.05, HIDDEN)
    return weights


def test_a_fit_follows_the_gradient_of_the_huber_loss_of_what_is_played():
    rng = np.random.default_rng(0)
    weights, z = random_critic(rng), rng.normal(0, 0.3, (6, 2, FEATURES))

    def played(weights):
        each = np.array([[log_value(weights.tolist(), row, [0.0] * FEATURES) for row in pair] for pair in z.tolist()])
        return np.log(np.mean(np.exp(each) ** -2, axis=1) ** -0.5)

    def loss(weights):
        misses = np.abs(played(weights) - targets)
        return np.where(misses < 0.05, misses**2 / 2, 0.05 * (misses - 0.025)).mean()

    targets = played(weights) + np.array([0.01, -0.02, 0.04, 0.3, -1.0, 0.07])
    (fitted, first, second), error = fit(np.array([weights, 0 * weights, 0 * weights]), 0, 1e-6, z[None], targets[None])
    assert error == pytest.approx(np.sqrt(2 * loss(weights)))
    for index in *range(START, WEIGHTS, 199), WEIGHTS - 2, WEIGHTS - 1:
        step = 1e-6 * (np.arange(WEIGHTS) == index)
        slope = (loss(weights + step) - loss(weights - step)) / 2e-6
        found = first[index] / 0.1, (second[index] / 0.01) ** 0.5
        assert found == pytest.approx((slope, abs(slope)), rel=1e-4, abs=1e-7)  # the fit is in single precision
    assert fitted[:START].tolist() == [5.0, *LAYOUT]
    assert loss(fitted) < loss(weights)


def test_a_row_may_hold_a_smaller_network():
    rng = np.random.default_rng(1)
    first, last, z = rng.normal(0, 0.2, (4, FEATURES)), rng.normal(size=(1, 4)), rng.normal(size=FEATURES)
    weights = np.append(5.0, pack([Dense(first, None, TANH), Dense(last, None, LINEAR)]))
    value = log_value(np.pad(weights, (0, WEIGHTS - len(weights))).tolist(), z.tolist(), [0.0] * FEATURES)
    assert value == pytest.approx(z[0] + last[0] @ np.tanh(first @ z))


@pytest.mark.parametrize(("index", "wrong"), [(0, 0.0), (1, 0.0), (2, 31.0), (3, 4800.0), (4, 9.0), (9, 2.0)])
def test_a_row_that_is_no_critic_is_refused(index, wrong):
    game, weights = load_game("pursuit-cutters", PLAYING), random_critic(np.random.default_rng(2))
    weights[index] = wrong
    with pytest.raises(InputError, match="a row of `network`"):
        build_learner(game, {"law": np.full(3, 2.0), "network": np.array([weights] * 3)})
    if index:
        with pytest.raises(ValueError, match="holds no critic"):
            log_value(weights.tolist(), [0.0] * FEATURES, [0.0] * FEATURES)


def released_policy(game, folder):
    (folder / "policy.json").write_bytes(gzip.decompress(RELEASED.read_bytes()))
    return load_policy(folder / "policy.json", game)


def test_a_critic_of_format_2_plays_as_it_did(tmp_path):
    game = load_game("pursuit-cutters", PLAYING)
    result = Episode(game, released_policy(game, tmp_path), compiled=False).result
    assert result["capture_time"] == pytest.approx(CAPTURE_TIME, rel=1e-9)


def test_learning_goes_on_from_all_that_a_critic_of_format_2_remembers(tmp_path):
    game = load_game("pursuit-cutters", {"learner.method": "neural"})
    old = released_policy(game, tmp_path)
    memory = build_learner(game, old).method.save()
    assert memory["neural.critic.rounds"] == old["memory.neural.critic.rounds"] > 0
    for name in "neural.critic.critic", "neural.critic.played":
        assert np.array_equal(np.delete(memory[name], range(1, START), axis=-1), old[f"memory.{name}"])
    assert memory["neural.critic.critic"][0, 1:START].tolist() == LAYOUT
