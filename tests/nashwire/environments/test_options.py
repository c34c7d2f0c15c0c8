"""Gymnasium's interfaces, and the options that all environments share."""

import copy
import pickle

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.wrappers.vector import NormalizeObservation, RecordEpisodeStatistics

import nashwire
from nashwire.loading import load_game
from nashwire_games.soccer.network import FEATURE_COUNT, GET_OPEN, SKILL_COUNT, arrays_of
from nashwire_schemas.policies import PolicyFile
from support import ROOT

DELAY = {"faults": [{"kind": "delay", "delay": 0.2, "loss": 0.2}]}


def chase(observations):
    """Along the evader's offset."""
    return np.clip(5 * observations[..., -6:-4] + observations[..., -4:-2], -1, 1)


def test_gymnasium_accepts_the_single_agent_environment():
    check_env(nashwire.gym_env("pursuit-rl"), skip_render_check=True)
    with pytest.raises(nashwire.InputError, match="such as pursuer-1"):
        nashwire.gym_env("pursuit")


def test_gymnasiums_wrappers_see_the_episodes_of_a_vector_environment():
    env = RecordEpisodeStatistics(nashwire.vector_env("pursuit-rl", 4, set={"pursuers.1.count": 2}))
    observations, _ = env.reset(seed=3)
    assert env.num_envs == len(observations) == 8
    while not env.episode_count:
        observations, *_, info = env.step(chase(observations))
        assert observations in env.observation_space
    row = info["_episode"].argmax()
    single, total = nashwire.parallel_env("pursuit-rl", control="pursuers", set={"pursuers.1.count": 2}), 0.0
    seen, _ = single.reset(seed=int(info["seed"][row]))
    while single.agents:
        seen, rewards, *_, infos = single.step({name: chase(each) for name, each in seen.items()})
        total += rewards["pursuer-1"]
    assert (info["episode"]["r"][row], info["outcome"][row]) == (pytest.approx(total), infos["pursuer-1"]["outcome"])
    NormalizeObservation(env).reset(seed=1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("scenario", "options"),
    [
        ("pursuit-rl", {"set": DELAY, "shaping": 1.0}),
        ("pursuit-scattered", {"learning": True}),
        ("soccer", {"set": {"players": 2}}),
    ],
)
@pytest.mark.parametrize("size", [1, 3])
def test_a_reset_of_one_environment_leaves_the_others_as_they_are(scenario, options, size):
    env, fresh = (nashwire.batch_env(scenario, count, control=None, **options) for count in (size, 1))
    actions = np.full(env.action_shape, 0.6)
    env.reset(seed=1)
    for _ in range(5):
        env.step(actions)
    unbroken, mask = copy.deepcopy(env), np.arange(size) == size - 1
    observations, info = env.reset(seed=50, options={"reset_mask": mask})
    np.testing.assert_array_equal(observations[-1:], fresh.reset(seed=int(info["seed"][-1]))[0])
    env = pickle.loads(pickle.dumps(env))
    for _ in range(6):
        for found, others, alone in zip(
            *(each.step(actions[: each.size])[:4] for each in (env, unbroken, fresh)), strict=True
        ):
            np.testing.assert_array_equal(found, np.concatenate([others[:-1], alone]))


def test_options_set_an_episodes_start_and_last_for_that_episode():
    env = nashwire.gym_env("pursuit-rl")
    plain = env.reset(seed=1)[0]
    env.reset(seed=1, options={"evader.state": np.array([0.5, 0.25, 0, 0])})
    state = dict(zip(env.parallel.state_columns, env.parallel.state(), strict=True))
    assert (state["evader.x"], state["evader.y"]) == (0.5, 0.25)
    np.testing.assert_array_equal(env.reset(seed=1)[0], plain)
    for keys in {"pursuers.1.count": 2}, {"pursuers.1.max_acceleration": 2}:
        with pytest.raises(nashwire.InputError, match="change the agents or their spaces"):
            env.reset(options=keys)


def test_shaping_pays_for_the_distance_gained_and_nothing_across_episodes():
    plain, shaped = (nashwire.batch_env("pursuit-rl", 2, shaping=weight) for weight in (0, 2))
    (observations, _), _ = plain.reset(seed=1), shaped.reset(seed=1)
    x, y = ([plain.state_columns.index(f"{name}.{axis}") for name in plain.agents] for axis in "xy")

    def gaps():
        return np.hypot(np.diff(plain.state()[:, x]), np.diff(plain.state()[:, y]))

    ended, ends = np.zeros((2, 1), bool), 0
    for _ in range(120):
        actions, before = chase(observations) * [[1], [0]], gaps()
        observations, rewards, terminated, truncated, _ = plain.step(actions)
        gained = np.where(ended, 0, before - gaps())
        np.testing.assert_allclose(shaped.step(actions)[1] - rewards, 2 * gained * [1, -1], atol=1e-12)
        ended, ends = (terminated | truncated)[:, :1], ends + terminated.sum()
    assert ends > 0
    with pytest.raises(nashwire.InputError, match="shaping does not apply"):
        nashwire.parallel_env(ROOT / "examples/tag.toml", shaping=1)


def test_a_function_as_the_opponent_plays_as_if_it_were_controlled():
    def flee(observations):
        return -observations[..., -6:-4]

    one, both = (
        nashwire.batch_env("pursuit-rl", 2, control="pursuers", opponent=flee),
        nashwire.batch_env("pursuit-rl", 2),
    )
    (mine, _), (seen, _) = one.reset(seed=1), both.reset(seed=1)
    for _ in range(30):
        mine, rewards, *_ = one.step(chase(mine))
        seen, all_rewards, *_ = both.step(np.hstack([chase(seen[:, :1]), flee(seen[:, 1:])]))
        np.testing.assert_array_equal(mine, seen[:, :1])
        np.testing.assert_array_equal(rewards, all_rewards[:, :1])
    with pytest.raises(nashwire.InputError, match="nobody is left"):
        nashwire.parallel_env("pursuit-rl", opponent=flee)


@pytest.mark.slow
@pytest.mark.parametrize("actions", ["skills", "hybrid"])
def test_a_tasks_vector_environment_takes_its_own_samples(actions):
    env = nashwire.vector_env("keepaway", 2, actions=actions)
    observations, info = env.reset(seed=1)
    for _ in range(60):
        assert observations in env.observation_space
        observations, *_, info = env.step(env.action_space.sample())
    assert (len(observations), "action_mask" in info) == (6, actions == "skills")
    with pytest.raises(nashwire.InputError, match="whole number"):
        env.step(np.full(6, 11) if actions == "skills" else (np.full(6, 0.5), np.zeros((6, 2))))


@pytest.mark.slow
def test_a_goal_is_an_event_and_shaping_pays_for_the_way_to_it():
    env = nashwire.gym_env("hfo", events=True, shaping=1.0)
    _, info = env.reset(seed=1, options={"task.start.ball": [20, 0], "task.start.left": [[10, 0]]})
    total, events = 0.0, []
    while not info["outcome"]:
        state = dict(zip(env.parallel.state_columns, env.parallel.state(), strict=True))
        _, reward, *_, info = env.step(0)
        total, events = total + reward * (not info["outcome"]), events + info["events"]
    assert [(event["kind"], event["agent"]) for event in events] == [("goal", "left-1")]
    near = np.hypot(state["ball.x"] - state["left-1.x"], state["ball.y"] - state["left-1.y"])
    assert total == pytest.approx((10 + 3 * 32.5 - near - 3 * np.hypot(52.5 - state["ball.x"], state["ball.y"])) / 52.5)


@pytest.mark.slow
@pytest.mark.parametrize("control", ["left", "left-1"])
def test_a_policy_file_as_the_opponent_plays_right(tmp_path, control):
    game = load_game("keepaway")
    idle = arrays_of([(np.zeros((SKILL_COUNT, FEATURE_COUNT)), np.eye(SKILL_COUNT)[GET_OPEN])])
    (tmp_path / "idle.json").write_text(PolicyFile.of(game, idle).model_dump_json())

    def lasts(**options):
        env = nashwire.parallel_env("keepaway", control=control, set={"duration": 20}, **options)
        env.reset(seed=1)
        return sum(1 for _ in iter(lambda: env.agents and env.step({}), []))

    assert lasts(opponent=tmp_path / "idle.json") == 200 > lasts()
    with pytest.raises(nashwire.InputError, match="plays right"):
        nashwire.parallel_env("keepaway", control="right", opponent=tmp_path / "idle.json")
