"""A copy of an environment is an independent one."""

import copy
import pickle

import numpy as np
import pytest

import nashwire
from support import ROOT

WIFI = [
    {"kind": "delay", "delay": 0.2, "jitter": 0.2, "loss": 0.1},
    {"agent": "*-2", "kind": "crash", "at": 0.3, "until": 0.6},
]
CASES = {
    "pursuit": ("pursuit-scattered", {"control": "pursuers", "set": {"duration": 0.5, "faults": WIFI}}),
    "learning": ("pursuit", {"control": "evader", "learning": True, "set": {"duration": 0.5, "noise.sensor": 0.01}}),
    "plug-ins": (ROOT / "examples/learner.toml", {"control": "evader", "learning": True, "set": {"duration": 0.5}}),
    "soccer": ("soccer", {"control": "left", "set": {"duration": 4, "players": 3}}),
    "coached": ("soccer-learning", {"control": "right", "set": {"duration": 4, "players": 3, "faults": WIFI}}),
    "tag": (ROOT / "examples/tag.toml", {"control": "runner", "set": {"gap": 2.0}}),
}
COPIERS = [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))]


def play_on(env, steps):
    rng, seen = np.random.default_rng(0), []
    for _ in range(steps):
        if not env.agents:
            env.reset()
        step = env.step({name: rng.uniform(0, 3, env.action_space(name).shape) for name in env.agents})
        seen.append(([array.tolist() for array in step[0].values()], *step[1:], env.state().tolist()))
    return seen


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("copier", COPIERS)
def test_a_copy_made_at_any_step_plays_on_as_the_original_does(case, copier):
    env = copier(nashwire.parallel_env(CASES[case][0], **CASES[case][1]))
    env.reset(seed=5)
    for steps in 0, 1, 13, 36, 60:
        twin = copier(env)
        assert play_on(twin, steps + 1) == play_on(env, steps + 1)


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES)
def test_a_copy_of_a_batch_plays_on_as_the_original_does(case):
    env = nashwire.batch_env(CASES[case][0], 2, **CASES[case][1])
    env.reset(seed=5)
    for steps in 7, 60:
        twin, actions = COPIERS[1](env), np.ones(env.action_shape)
        np.testing.assert_equal(*([each.step(actions) for _ in range(steps)] for each in (twin, env)))


def test_a_copy_that_renders_draws_for_itself():
    env = nashwire.parallel_env("pursuit", render_mode="rgb_array")
    env.reset()
    np.testing.assert_array_equal(env.render(), COPIERS[1](env).render())
