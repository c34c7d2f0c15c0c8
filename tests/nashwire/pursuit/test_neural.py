"""The method `neural`. What trains is slow, since it compiles its self-play."""

import json

import numpy as np
import pytest

import nashwire as library
from nashwire import InputError
from nashwire.loading import load_game, load_policy
from nashwire.registry import build_learner
from nashwire.runtime.local import Episode
from nashwire_games.learner import Learner
from nashwire_games.pursuit import critic_network
from nashwire_games.pursuit.control.critic import desired_velocity, trio_value
from nashwire_games.pursuit.control.features import Scene, Trio, write_features
from nashwire_games.pursuit.control.policy import CRITIC_LAW, LINEAR_LAW
from nashwire_platform.learners.pursuit.neural.fitting import log_values
from nashwire_platform.learners.pursuit.neural.iteration import untrained
from support import nashwire_json, sets
from support.chases import CHASES, cluttered

ANSWERS = json.loads((CHASES / "answers.json").read_text())
NEURAL, NONE = {"learner.method": "neural"}, {"learner.method": "none"}
MIXED = cluttered(3, ["dubins", "unicycle", "own"], ["simple", "dubins"]) | {"bounds": [20, 20], "duration": 2}
GUARDED = cluttered(4, ["quadrotor"] * 2, ["quadrotor"]) | {"objective": "target", "target": [1, 2, 3], "duration": 2}


def random_weights(game):
    rng = np.random.default_rng(0)
    weights = untrained(game.rules.chase, game.starts, rng)["played"]
    weights[-critic_network.HIDDEN - 1 :] = rng.normal(0, 0.05, critic_network.HIDDEN + 1)
    return weights


def policy_of(game, weights):
    seats = len(game.agents)
    return game.policies.first_policy() | {
        "law": np.full(seats, float(CRITIC_LAW)),
        "network": np.tile(weights, (seats, 1)),
    }


def standing(game, weights, pursuers=(0, 1)):
    """The chase, a trio at its start, and room for the gradients: what the critic's functions take."""
    scene = Scene(Trio(*pursuers, len(game.agents) - 1), game.starts.tolist(), [0.0] * 6, float(weights[0]))
    return game.rules.chase, scene, ([0.0] * critic_network.FEATURES, [0.0] * critic_network.FEATURES)


@pytest.mark.parametrize("scenario", [MIXED, GUARDED])
def test_the_critic_that_plays_is_the_one_that_is_fitted(scenario):
    game = load_game(scenario, {})
    weights, z = random_weights(game), np.zeros((1, 2, critic_network.FEATURES))
    chase, scene, gradients = standing(game, weights)
    value = trio_value(weights.tolist(), chase, scene, gradients)
    for member in 0, 1:
        write_features(chase, scene, member, z[0, member])
    assert value == pytest.approx(weights[0] * np.exp(log_values(weights, z)[0]), rel=1e-12)
    assert value == pytest.approx(trio_value(weights.tolist(), *standing(game, weights, (1, 0))))


@pytest.mark.parametrize(("seat", "sign"), [(0, -1), (2, 1)])
def test_each_side_follows_the_gradient_of_the_value(seat, sign):
    game = load_game(cluttered(5, ["simple"] * 2, ["simple"]), {})
    weights, slope, velocity = random_weights(game).tolist(), np.zeros(2), [0.0, 0.0]
    chase, scene, gradients = standing(game, weights)
    for axis in 0, 1:
        for nudge in 1e-4, -1e-4, 0.0:
            scene.states[seat][axis] = game.starts[seat, axis] + nudge
            slope[axis] += trio_value(weights, chase, scene, gradients) * nudge / 2e-8
    desired_velocity(chase, scene, gradients, seat, velocity)
    assert np.hypot(*velocity) == pytest.approx(1 if sign > 0 else 2)
    assert np.dot(velocity, sign * slope) / np.hypot(*velocity) / np.hypot(*slope) > 0.995


def test_an_untrained_critic_plays_plain_pursuit():
    game = load_game("pursuit-cutters", NONE | {"dt": 0.05})
    policy = policy_of(game, untrained(game.rules.chase, game.starts, np.random.default_rng(0))["played"])
    plain, critic = (Episode(game, each, compiled=False).result["capture_time"] for each in (None, policy))
    assert critic == pytest.approx(plain, rel=1e-4)


@pytest.mark.parametrize(
    ("scenario", "key"),
    [("pursuit", "learner.method"), ("pursuit", "evader.method"), ("pursuit-pairs", "learner.method")],
)
def test_a_linear_or_quadratic_game_is_refused(scenario, key):
    with pytest.raises(InputError, match=f"{key}: `neural` learns the objectives `time` and `target`"):
        load_game(scenario, {key: "neural"})


def test_a_network_with_no_length_scale_is_refused():
    game = load_game("pursuit-cutters", NONE)
    with pytest.raises(InputError, match="length scale"):
        build_learner(game, policy_of(game, np.zeros(critic_network.WEIGHTS)))


@pytest.mark.long
@pytest.mark.parametrize(("name", "key"), [("two-cutters", "capture_time"), ("two-guards", "target_distance")])
def test_both_sides_learn_the_known_answers_from_nothing(name, key, tmp_path):
    scenario, answer = CHASES / f"{name}.toml", ANSWERS[name][key]
    assert not library.train(scenario, 3, tmp_path / "p.json", set=NEURAL, workers=1)["errors"]
    for keys in NONE | {"evader.play": "optimal"}, {"learner.method": "exact", "evader.method": "none"}:
        game = load_game(scenario, keys)
        policy = load_policy(tmp_path / "p.json", game)
        assert Episode(game, policy, compiled=False).result[key] == pytest.approx(answer, rel=0.01)


class Restarted(Learner):
    """Is made anew from its saved state before each update."""

    def __init__(self, game):
        self.game, self.inner = game, build_learner(game, None)
        self.first, self.save = self.inner.first, lambda: self.inner.save()

    def update(self, lesson):
        saved, self.inner = self.inner.save(), build_learner(self.game, None)
        self.inner.load(saved)
        return self.inner.update(lesson)


@pytest.mark.long
@pytest.mark.parametrize("scenario", [MIXED, GUARDED])
def test_any_vehicles_learn_alike_plain_compiled_and_restarted(scenario):
    game = load_game(scenario, NEURAL)
    plain, compiled = (Episode(game, compiled=compiled).result for compiled in (False, True))
    assert plain["digest"] == compiled["digest"]
    assert plain["digest"] == Episode(game, learner=Restarted(game), compiled=False).result["digest"]
    assert plain["updates_accepted"] > plain["updates_rejected"] == plain["collisions"] == 0


@pytest.mark.slow
def test_it_goes_on_from_a_policy_and_leaves_other_methods_alone():
    game = load_game("pursuit-guards", NEURAL | {"duration": 1, "evader.play": "nash", "evader.method": "none"})
    first = Episode(game, compiled=False).policy
    second = Episode(game, first, compiled=False).policy
    assert second["memory.neural.critic.rounds"] == 2 * first["memory.neural.critic.rounds"] > 0
    assert second["law"].tolist() == [CRITIC_LAW, CRITIC_LAW, LINEAR_LAW]
    bare = {name: array for name, array in first.items() if not name.startswith("memory.")}
    assert np.array_equal(build_learner(game, bare).first().policy["network"], first["network"])


@pytest.mark.slow
def test_learning_has_one_digest_locally_over_mqtt_and_in_replay(mosquitto):
    keys = NEURAL | {"duration": 3, "noise.sensor": 0.01}
    faults = '--set=faults=[{kind="delay", delay=0.1, loss=0.1}, {agent="pursuer-2", kind="crash", at=1, until=2}]'
    game = "run", "pursuit-dubins", *sets(keys), faults
    local, lockstep = nashwire_json(*game, "--mode=local"), nashwire_json(*game, "--broker", mosquitto.url)
    assert local["digest"] == lockstep["digest"] == nashwire_json("replay", lockstep["run_id"])["digest"]
    assert local["updates_accepted"] > 5
