"""PyTorch networks as policy files: the file's player chooses as the network does, or the network is refused."""

import copy
import gc

import numpy as np
import pytest
import torch
from gymnasium.wrappers import NormalizeObservation
from sb3_contrib import MaskablePPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.vec_env import VecNormalize
from torch import nn

import nashwire
from nashwire.loading import load_game, load_policy
from nashwire.runtime.local import Episode

KEYS = {"right.players": 2, "duration": 15, "faults": [{"kind": "delay", "delay": 0.1, "at": 0.1}]}


@pytest.fixture(autouse=True)
def path(tmp_path):
    torch.manual_seed(5)
    return tmp_path / "net.json"


def assert_plays_as(path, choose, seeds=range(4)):
    """Runs of the file end as the episodes do in which `choose(observation, legal)` picks each skill."""
    env, chosen = nashwire.gym_env("hfo", set=KEYS), set()
    for seed in seeds:
        observation, info = env.reset(seed=seed)
        while not info["outcome"]:
            chosen.add(skill := int(choose(observation, env.action_masks())))
            observation, *_, info = env.step(skill)
        game = load_game("hfo", KEYS, seed=seed)
        np.testing.assert_array_equal(Episode(game, load_policy(path, game)).trajectory.states[-1], env.state())
    assert len(chosen) > 1


def mlp(*middle, last=()):
    return nn.Sequential(nn.Linear(80, 16), *middle, nn.Linear(16, 11), *last)


class HeadFirst(nn.Module):
    """Declares its layers out of order, keeps some in a list, and has a critic."""

    def __init__(self):
        super().__init__()
        self.head, self.critic = nn.Linear(16, 11), nn.Linear(16, 1)
        self.body = nn.ModuleList([nn.Linear(80, 16), nn.Linear(16, 16)])

    def forward(self, values):
        for layer in self.body:
            values = layer(values).relu_()
        return self.head(values), self.critic(values)


class Residual(HeadFirst):
    def forward(self, values):
        first = self.body[0](values).relu()
        return self.head(self.body[1](first).relu() + first)


class Doubling(nn.Linear):
    def forward(self, values):
        return 2 * super().forward(values)


def lively(module):
    """With weights so large that its choice depends on what it sees."""
    for weight in module.parameters():
        nn.init.normal_(weight, std=1.0 if weight.ndim == 2 else 0.1)
    return module


SAVED = {
    "tanh": lambda: mlp(nn.Tanh()).double(),
    "relu without a bias": lambda: nn.Sequential(nn.Linear(80, 16), nn.ReLU(), nn.Linear(16, 11, bias=False)),
    "one layer": lambda: nn.Linear(80, 11),
    "dropout": lambda: mlp(nn.ReLU(inplace=True), nn.Dropout(0.5)),
    "softmax": lambda: mlp(nn.Tanh(), last=[nn.Softmax(-1)]),
    "log softmax": lambda: mlp(nn.Tanh(), last=[nn.LogSoftmax(-1)]),
    "module list": lambda: nn.ModuleList(mlp(nn.Tanh())),
    "bfloat16": lambda: mlp(nn.ReLU()).bfloat16(),
    "half": lambda: mlp(nn.Tanh()).half(),
    "head first": HeadFirst,
    "weight norm": lambda: nn.Sequential(nn.utils.parametrizations.weight_norm(nn.Linear(80, 11))),
}


@pytest.mark.parametrize("masked", [True, False])
@pytest.mark.parametrize("kind", SAVED)
def test_a_saved_module_plays_as_it_does_in_an_environment(path, kind, masked):
    module = lively(SAVED[kind]())
    before = copy.deepcopy(module.state_dict())
    nashwire.save_network(module, path, masked=masked)
    assert all(part.training for part in module.modules())
    torch.testing.assert_close(module.state_dict(), before, rtol=0, atol=0)
    exact = (nn.Sequential(*module) if kind == "module list" else module).double().eval()

    def choose(observation, legal):
        scores = exact(torch.tensor(observation).double())
        scores = (scores[0] if isinstance(scores, tuple) else scores).detach().numpy()
        return np.where(legal | (not masked), scores, -np.inf).argmax()

    assert_plays_as(path, choose)


def with_nan():
    module = mlp(nn.Tanh())
    nn.init.constant_(module[0].bias, np.nan)
    return module


@pytest.mark.parametrize(
    ("network", "message"),
    [
        (lambda: mlp(nn.ReLU6()), "ReLU6 before its layer '2'"),
        (lambda: mlp(nn.Hardtanh(0, 100)), "Hardtanh before"),
        (lambda: mlp(nn.LeakyReLU()).bfloat16(), "LeakyReLU before"),
        (lambda: mlp(nn.Sigmoid()), "Sigmoid before"),
        (lambda: mlp(nn.LayerNorm(16), nn.ReLU()), "LayerNorm and ReLU before"),
        (lambda: mlp(), "no activation before"),
        (lambda: mlp(nn.Tanh(), nn.Linear(16, 16), nn.ReLU()), "both Tanh and ReLU"),
        (lambda: mlp(nn.Tanh(), last=[nn.ReLU()]), "ReLU after its last"),
        (lambda: [nn.Tanh(), mlp(nn.Tanh())], "Tanh before its layer '1.0'. A policy file has nothing before"),
        (Residual, "an operation before its layer 'head'"),
        (lambda: Doubling(80, 11), "other scores than its layers' weights"),
        (with_nan, "NaN"),
        (lambda: [nn.Linear(79, 11)], "takes 79 numbers"),
        (lambda: nn.Linear(80, 5), r"gives \(5,\)"),
        (lambda: [nn.Linear(80, 8), nn.Tanh(), nn.Linear(9, 11)], "cannot be run"),
        (lambda: [nn.Linear(80, 600), nn.Tanh(), nn.Linear(600, 11)], "too large"),
        (lambda: [nn.Tanh()], "no torch.nn.Linear"),
        (lambda: mlp().state_dict(), "OrderedDict cannot be saved"),
        (lambda: PPO("MlpPolicy", nashwire.sb3_env("hfo", 1, actions="hybrid")), 'actions="skills"'),
        (lambda: PPO("MlpPolicy", nashwire.gym_env("pursuit-rl")), 'actions="skills"'),
    ],
)
def test_another_network_is_refused_for_its_true_cause(path, network, message):
    with pytest.raises(nashwire.InputError, match=message):
        nashwire.save_network(network(), path)
    assert not path.exists()


def trained(algorithm, env):
    """It has seen observations, and has then been given weights that make it choose in many ways."""
    small = {PPO: {"n_steps": 64, "n_epochs": 1}, MaskablePPO: {"n_steps": 64, "n_epochs": 1}}
    model = algorithm("MlpPolicy", env, seed=0, **small.get(algorithm, {})).learn(128)
    lively(model.policy)
    return model


def layers_of(model):
    return [model.policy.mlp_extractor.policy_net, model.policy.action_net]


def predictor(model, normalize=lambda observation: observation):
    def choose(observation, legal):
        masks = {"action_masks": legal} if isinstance(model, MaskablePPO) else {}
        return model.predict(normalize(observation), deterministic=True, **masks)[0]

    return choose


@pytest.mark.parametrize("normalized", [False, True])
@pytest.mark.parametrize("algorithm", [PPO, MaskablePPO, A2C, DQN])
def test_a_saved_model_plays_as_it_predicts(path, algorithm, normalized):
    """It trains with no opponent, so that what it then sees of two is clipped."""
    env = VecNormalize(nashwire.sb3_env("hfo", 2), norm_obs=normalized)
    model = trained(algorithm, env)
    nashwire.save_network(model, path)
    assert_plays_as(path, predictor(model, env.normalize_obs))
    nashwire.save_network(model.policy, path.with_name("policy.json"))
    assert path.with_name("policy.json").read_text() == path.read_text()


def test_a_models_layers_are_saved_unless_it_normalised_their_input(path):
    plain = trained(PPO, nashwire.gym_env("hfo"))
    nashwire.save_network(layers_of(plain), path, masked=False)
    assert_plays_as(path, predictor(plain))
    env = VecNormalize(nashwire.sb3_env("hfo", 2))
    model = trained(PPO, env)
    with pytest.raises(nashwire.InputError, match="normalised observations"):
        nashwire.save_network(layers_of(model), path, masked=False, force=True)
    nashwire.save_network(layers_of(model), path, masked=False, normalization=env, force=True)
    assert_plays_as(path, predictor(model, env.normalize_obs))


def test_a_model_that_was_loaded_without_its_normalisation_is_refused(path, tmp_path):
    env = VecNormalize(nashwire.sb3_env("hfo", 2), clip_obs=2.0)
    trained(PPO, env).save(tmp_path / "model")
    model = PPO.load(tmp_path / "model")
    for network in model, model.policy, layers_of(model):
        with pytest.raises(nashwire.InputError, match="VecNormalize"):
            nashwire.save_network(network, path)
    nashwire.save_network(model, path, normalization=env)
    assert_plays_as(path, predictor(model, env.normalize_obs))
    policy = model.policy
    del model
    gc.collect()
    with pytest.raises(nashwire.InputError, match="Give the model itself"):
        nashwire.save_network(policy, path, force=True)


def fresh():
    return VecNormalize(nashwire.sb3_env("hfo", 2))


def briefly_used():
    (env := fresh()).reset()
    return env


def moved(model, env):
    model.set_env(env)
    return model


def with_weights(model, file):
    model.set_parameters(file)
    return model


PARTED = {
    "loaded with a raw environment": lambda kind, file: kind.load(file, env=nashwire.sb3_env("hfo", 2)),
    "loaded with a fresh wrapper": lambda kind, file: kind.load(file, env=fresh()),
    "loaded with a used wrapper": lambda kind, file: kind.load(file, env=briefly_used()),
    "loaded without a reset": lambda kind, file: kind.load(file, env=briefly_used(), force_reset=False),
    "moved to a raw environment": lambda kind, file: moved(kind.load(file), nashwire.sb3_env("hfo", 2)),
    "weights alone": lambda kind, file: with_weights(kind("MlpPolicy", nashwire.gym_env("hfo")), file),
}


@pytest.mark.parametrize("algorithm", [PPO, DQN])
@pytest.mark.parametrize("how", PARTED)
def test_a_model_that_was_parted_from_its_wrapper_is_refused_until_that_is_given(path, tmp_path, how, algorithm):
    original = trained(algorithm, env := fresh())
    original.save(tmp_path / "model")
    model = PARTED[how](algorithm, tmp_path / "model")
    for network in model, model.policy, layers_of(model) if algorithm is PPO else model.q_net.q_net:
        with pytest.raises(nashwire.InputError, match="`normalization`"):
            nashwire.save_network(network, path, force=True)
        nashwire.save_network(network, path, normalization=env, force=True)
        assert_plays_as(path, predictor(original, env.normalize_obs), seeds=range(2))


def test_a_model_that_was_loaded_with_its_own_wrapper_is_saved(path, tmp_path):
    original = trained(PPO, env := fresh())
    original.save(tmp_path / "model"), env.save(tmp_path / "wrapper")
    loaded = VecNormalize.load(tmp_path / "wrapper", nashwire.sb3_env("hfo", 2))
    nashwire.save_network(PPO.load(tmp_path / "model", env=loaded), path)
    assert_plays_as(path, predictor(original, env.normalize_obs))


def test_a_model_that_trained_on_under_a_frozen_wrapper_is_saved(path):
    model = trained(PPO, env := fresh())
    env.training = False
    nashwire.save_network(model.learn(256), path)
    assert_plays_as(path, predictor(model, env.normalize_obs))


def test_a_model_of_raw_observations_needs_saying_so_once_it_has_a_new_environment(path, tmp_path):
    original = trained(PPO, nashwire.sb3_env("hfo", 2))
    original.save(tmp_path / "model")
    nashwire.save_network(PPO.load(tmp_path / "model"), path)
    assert_plays_as(path, predictor(original))
    for env in nashwire.gym_env("hfo"), trained(PPO, fresh()).env:
        model = PPO.load(tmp_path / "model", env=env)
        with pytest.raises(nashwire.InputError, match="normalization=False"):
            nashwire.save_network(model, path, force=True)
        nashwire.save_network(model, path, normalization=False, force=True)
        assert_plays_as(path, predictor(original))


@pytest.mark.parametrize("algorithm", [PPO, MaskablePPO])
def test_a_policy_that_was_loaded_alone_is_refused_until_its_wrapper_is_given(path, tmp_path, algorithm):
    model = trained(algorithm, env := fresh())
    model.policy.save(tmp_path / "policy")
    policy = type(model.policy).load(tmp_path / "policy")
    for network in policy, [policy.mlp_extractor.policy_net, policy.action_net]:
        with pytest.raises(nashwire.InputError, match="`normalization`"):
            nashwire.save_network(network, path, force=True)
        nashwire.save_network(network, path, normalization=env, force=True)
        assert_plays_as(path, predictor(model, env.normalize_obs))


@pytest.mark.parametrize("algorithm", [PPO, MaskablePPO])
def test_a_models_layers_use_the_masks_only_if_it_does(path, algorithm):
    model = trained(algorithm, nashwire.sb3_env("hfo", 2))
    nashwire.save_network(layers_of(model), path)
    assert_plays_as(path, predictor(model))


def test_gymnasiums_normalisation_is_noticed_and_saved(path):
    env = NormalizeObservation(nashwire.gym_env("hfo", set=KEYS))
    model = trained(PPO, env)
    with pytest.raises(nashwire.InputError, match="as `normalization`"):
        nashwire.save_network(model, path)
    env.update_running_mean = False
    nashwire.save_network(model, path, normalization=env)
    assert_plays_as(path, predictor(model, env.observation))


def test_a_normalised_model_plays_alike_over_mqtt(path):
    nashwire.save_network(trained(PPO, VecNormalize(nashwire.sb3_env("hfo", 2), clip_obs=1.0)), path)
    local, remote = (nashwire.run("hfo", mode=mode, set=KEYS, policy=path) for mode in ("local", "lockstep"))
    assert (remote["digest"], remote["errors"]) == (local["digest"], [])
