"""A copy of an environment is an independent one, and vectorised copies play different episodes."""

import copy
import pickle

import numpy as np
import pytest
import supersuit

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


def vectorised(scenario, copies, **options):
    env = supersuit.pettingzoo_env_to_vec_env_v1(nashwire.parallel_env(scenario, control="pursuer-1", **options))
    return supersuit.concat_vec_envs_v1(env, copies, num_cpus=0, base_class="gymnasium")


def test_supersuits_copies_obey_their_own_actions():
    envs = vectorised("pursuit", 2)
    envs.reset(seed=1)
    for _ in range(100):
        seen = envs.step(np.array([[5.0, 0.0], [0.0, 0.0]]))[0]
    np.testing.assert_allclose(seen[:, [1, 3]], [[7.5, 7], [5, 2]], rtol=1e-6)


@pytest.mark.parametrize("seed", [1, None])
def test_vectorised_copies_never_share_a_start_and_a_seeded_series_repeats(seed):
    def starts():
        envs = vectorised("pursuit-scattered", 8, set={"duration": 0.01})
        rows = [envs.reset(seed=seed)[0], *(envs.step(np.zeros((8, 2)))[0] for _ in range(49))]
        return [tuple(row[1:5]) for row in np.concatenate(rows).tolist()]

    first = starts()
    assert len(set(first)) == 400
    assert (first == starts()) == (seed is not None)
