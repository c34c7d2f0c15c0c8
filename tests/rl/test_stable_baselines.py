"""The environments under Stable-Baselines3 and MaskablePPO."""

import json

import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from stable_baselines3 import PPO
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv

import nashwire
from test_docs import follow


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("scenario", ["pursuit-rl", "hfo"])
def test_its_checker_accepts_the_single_agent_environment(scenario):
    check_env(nashwire.gym_env(scenario))


@pytest.mark.parametrize(
    ("scenario", "options"),
    [("pursuit-rl", {"set": {"duration": 3}, "shaping": 1.0}), ("hfo", {"set": {"duration": 3, "right.players": 2}})],
)
def test_the_vector_environment_steps_as_the_librarys_own_does(scenario, options):
    """One game, since each later seed is drawn from the first in both."""
    ours = nashwire.sb3_env(scenario, 1, **options)
    theirs = DummyVecEnv([lambda: Monitor(nashwire.gym_env(scenario, **options))])
    ours.seed(4), theirs.seed(4), ours.action_space.seed(0)
    np.testing.assert_array_equal(ours.reset(), theirs.reset())
    ends = 0
    while ends < 5:
        actions = np.array([ours.action_space.sample()])
        (*found, (info,)), (*expected, (wanted,)) = ours.step(actions), theirs.step(actions)
        np.testing.assert_equal(found, expected)
        np.testing.assert_equal(ours.env_method("state"), theirs.env_method("state"))
        if scenario == "hfo":
            np.testing.assert_equal(ours.env_method("action_masks"), theirs.env_method("action_masks"))
        if found[2][0]:
            ends += 1
            for name in "terminal_observation", "TimeLimit.truncated", "outcome":
                np.testing.assert_equal(info[name], wanted[name])
            assert [info["episode"][key] for key in "rl"] == pytest.approx(
                [wanted["episode"][key] for key in "rl"], 1e-4
            )


def test_a_game_that_ends_begins_anew_and_leaves_the_others_alone():
    env, seeds, random = nashwire.sb3_env("keepaway", 3), set(), np.random.default_rng(0)
    env.seed(1)
    env.reset()
    for _ in range(300):
        before = np.array(env.env_method("state"))[:, 0]  # the clock, in cycles
        *_, done, infos = env.step(random.integers(11, size=9))
        np.testing.assert_array_equal(np.array(env.env_method("state"))[:, 0], np.where(done, 0, before + 1))
        for row in np.flatnonzero(done):
            assert infos[row]["episode"]["r"] == pytest.approx(infos[row]["episode"]["l"] / 10, rel=1e-4)
            assert (row % 3, infos[row]["seed"]) not in seeds
            seeds.add((row % 3, infos[row]["seed"]))
    assert len(seeds) > 20


def test_a_hybrid_action_is_the_choice_with_the_greatest_score_and_its_numbers():
    flat, paired = nashwire.sb3_env("hfo", 1, actions="hybrid"), nashwire.gym_env("hfo", actions="hybrid")
    flat.seed(2), flat.reset(), paired.reset(seed=2)
    for scores, choice in ([0.9, 0, 0, 0, -1], 0), ([-1, -0.2, -0.5, -1, -1], 1), ([0, 0, 1, 0, 0], 2):
        observations = flat.step(np.array([[*scores, 0.5, -0.25]]))[0]
        np.testing.assert_array_equal(observations[0], paired.step((choice, np.array([0.5, -0.25])))[0])
    with pytest.raises(nashwire.InputError, match="NaN"):
        flat.step(np.full((1, 7), np.nan))
    with pytest.raises(nashwire.InputError, match='actions="skills"'):
        flat.env_method("action_masks")


def test_maskable_ppo_takes_only_legal_skills_for_a_whole_team_with_a_crash():
    crash = {"agent": "left-2", "kind": "crash", "at": 0.5, "until": 1.0}
    env = nashwire.sb3_env("keepaway", 4, set={"faults": [crash]})
    model = MaskablePPO("MlpPolicy", env, n_steps=64, n_epochs=1, seed=0).learn(768)
    buffer = model.rollout_buffer
    chosen, legal = buffer.actions.reshape(-1).astype(int), buffer.observations.reshape(-1, 80)[:, -11:] > 0
    online = legal.any(axis=1)
    assert legal[np.arange(len(chosen)), chosen][online].all()
    assert (len(set(chosen)) > 2, set(chosen[~online])) == (True, {0})
    assert evaluate_policy(model, env, 12)[0] > 1.0


def test_ppo_trains_agents_that_leave_early():
    env = nashwire.sb3_env("pursuit-teams", 1, control="evaders")
    model = PPO("MlpPolicy", env, n_steps=1024, batch_size=1024, n_epochs=1, seed=0).learn(3072)
    lengths = np.array([episode["l"] for episode in model.ep_info_buffer]).reshape(-1, 3)
    assert len(lengths) > 0
    assert (lengths == lengths[:, :1]).all()
    assert lengths.min() > 50


@pytest.mark.long
def test_the_tutorial_trains_players_that_do_what_it_says(tmp_path):
    follow("rl-tutorial.md", tmp_path)
    alone, remote, team = (json.loads((tmp_path / f"{name}.json").read_text()) for name in ("alone", "remote", "team"))
    assert (alone["goal_rate"] >= 0.95, remote["outcome"], remote["errors"]) == (True, "goal", [])
    assert team["episode_seconds"] > 8
