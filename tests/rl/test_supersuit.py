"""SuperSuit's vectorised copies are independent, and play different episodes."""

import numpy as np
import pytest
import supersuit

import nashwire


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
