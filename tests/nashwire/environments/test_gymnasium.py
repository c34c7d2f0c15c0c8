"""The environments under Gymnasium's own registry, vector environments and vector wrappers."""

import copy
import json
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.wrappers import vector as wrappers

import nashwire
import nashwire.envs

BRIEF = {"duration": 0.5, "capture_radius": 0.0}  # nobody is captured


def episodes_of(env, games):
    """Each row's recorded (return, length) over so many games of standing still."""
    env, found = wrappers.RecordEpisodeStatistics(env), [[] for _ in range(env.num_envs)]
    env.reset(seed=1)
    while len(found[-1]) < games:
        info = env.step(np.zeros(env.action_space.shape))[4]
        for row in np.flatnonzero(info.get("_episode", [])):
            found[row].append((info["episode"]["r"][row], info["episode"]["l"][row]))
    return found


def returns_and_lengths(scenario, seed, **options):
    """By agent, when all stand still in `parallel_env`."""
    env = nashwire.parallel_env(scenario, **options)
    env.reset(seed=seed)
    returns, lengths = dict.fromkeys(env.agents, 0.0), dict.fromkeys(env.agents, 0)
    while env.agents:
        for name, reward in env.step({})[1].items():
            returns[name], lengths[name] = returns[name] + reward, lengths[name] + 1
    return list(returns.values()), list(lengths.values())


@pytest.mark.slow
@pytest.mark.parametrize("shaping", [0.0, 1.0])
def test_an_agent_that_leaves_early_has_one_episode_in_each_game(shaping):
    scenario, options = "pursuit-teams", {"control": "evaders", "shaping": shaping}
    recorded = episodes_of(nashwire.vector_env(scenario, 1, **options), games=2)
    assert {len(row) for row in recorded} == {2}
    for game, seed in enumerate([1, 2]):
        returns, lengths = returns_and_lengths(scenario, seed, **options)
        assert min(lengths) < max(lengths)
        assert [row[game] for row in recorded] == [(pytest.approx(total), max(lengths)) for total in returns]


def hunt_first_evader(seen):
    """Each of the six unicycles of `pursuit-teams` drives at evader-1, which it sees after its five team-mates."""
    heading, (x, y) = seen[..., 3], np.moveaxis(seen[..., 29:31], -1, 0)
    off = np.angle((x + 1j * y) * np.exp(-1j * heading))
    return np.stack([1.5 * np.cos(off), 3 * off], axis=-1)


@pytest.mark.slow
def test_a_game_ends_with_the_callers_agents_though_the_opponent_plays_on():
    options = {"control": "evader-1", "opponent": hunt_first_evader}
    recorded = episodes_of(nashwire.vector_env("pursuit-teams", 1, **options), games=2)[0]
    for seed, found in enumerate(recorded, 1):
        (total,), (length,) = returns_and_lengths("pursuit-teams", seed, **options)
        assert found == (pytest.approx(total), length)
        assert 1 < length < 1000


@pytest.mark.slow
def test_a_player_who_is_sent_off_waits_and_terminates_when_its_task_is_truncated():
    env = nashwire.vector_env("keepaway", 2, set={"duration": 0.5})
    env.reset(seed=1)
    env._batch.engine._kernel.worlds.state[1, env.state_columns.index("sent_off")] = 1 << 2
    *early, last = (env.step(np.zeros(6, int)) for _ in range(5))
    assert not any(step[2].any() or step[3].any() for step in early)
    assert [step[1][5] for step in early] == [0.1, 0, 0, 0]
    observations, *_, info = early[-1]
    assert (observations[5].any(), info["online"][5], info["action_mask"][5].tolist()) == (False, False, [1] + [0] * 10)
    assert (last[2].tolist(), last[3].tolist()) == ([False] * 5 + [True], [True] * 5 + [False])
    assert env.step(np.zeros(6, int))[4]["online"].all()


@pytest.mark.parametrize("mode", [None, "sync", pytest.param("async", marks=pytest.mark.slow)])
def test_make_vec_gives_the_episodes_of_the_single_environment(mode):
    env = gymnasium.make_vec("nashwire/pursuit-rl-v0", 3, mode, set=BRIEF)
    first, info = env.reset(seed=[7, 3, 2**62])
    steps = [env.step(np.full((3, 2), 0.5, np.float32)) for _ in range(4)]
    env.close()
    assert info["seed"].tolist() == [7, 3, 2**62]
    for row, seed in enumerate([7, 3, 2**62]):
        single = nashwire.gym_env("pursuit-rl", set=BRIEF)
        np.testing.assert_array_equal(single.reset(seed=seed)[0], first[row])
        for step in steps:
            observation, reward, *_ = single.step([0.5, 0.5])
            np.testing.assert_equal((observation, reward), (step[0][row], step[1][row]))


@pytest.mark.filterwarnings("ignore:.*infinity", "error:.*render")
def test_make_takes_the_options_and_any_scenario():
    env = gymnasium.make("nashwire.envs:nashwire/pursuit-v0", control="evader", render_mode="rgb_array")
    env.reset(seed=1)
    assert env.render().shape == (480, 640, 3)
    team = gymnasium.make_vec("nashwire/pursuit-v0", 6, scenario="pursuit-scattered")
    assert (team.num_envs, team.reset(seed=5)[1]["seed"].tolist()) == (6, [5, 5, 5, 6, 6, 6])
    with pytest.raises(nashwire.InputError, match="multiple of 3"):
        gymnasium.make_vec("nashwire/pursuit-v0", 4)


@pytest.mark.parametrize("options", [{}, pytest.param({"learning": True}, marks=pytest.mark.slow)])
def test_a_list_has_a_seed_for_each_game_or_for_each_row(options):
    env = nashwire.vector_env("pursuit-scattered", 2, **options)
    for seeds in [9, 4], (9, 9, 9, 4, 4, 4), np.array([9, 4]):
        assert env.reset(seed=seeds)[1]["seed"].tolist() == [9, 9, 9, 4, 4, 4]
    drawn = [env.reset(seed=[None, 4])[1]["seed"].tolist() for _ in range(2)]
    assert drawn[0] == drawn[1] != [4] * 6
    partly = env.reset(seed=[1, 8], options={"reset_mask": np.arange(6) >= 3})[1]["seed"]
    assert partly.tolist() == [*drawn[0][:3], 8, 8, 8]
    for seeds, words in ([1, 2, 3], "each of 2 games"), (range(6), "alike"), ([1, -1], "seed is -1"):
        with pytest.raises(nashwire.InputError, match=words):
            env.reset(seed=seeds)


@pytest.mark.parametrize("options", [{}, pytest.param({"learning": True}, marks=pytest.mark.slow)])
@pytest.mark.parametrize("masked", [False, True])
def test_games_with_seeds_of_their_own_never_play_each_others_episodes(options, masked):
    """Their first seeds differ by multiples of the size."""
    options = options | {"set": {"duration": 0.01}}
    env, single = (nashwire.vector_env("pursuit-scattered", size, **options) for size in (3, 1))
    seeds = env.reset(seed=0 if masked else [0, 3, 6])[1]["seed"][::3].tolist()
    if masked:
        env.reset(seed=4, options={"reset_mask": np.arange(9) < 3})  # a seed of the second game's series
    still = np.zeros((9, 2))
    for _ in range(5):
        assert env.step(still)[3].all()
        twin = pickle.loads(pickle.dumps(env))
        with pytest.raises(nashwire.InputError, match="NaN"):
            env.step(still + np.nan)
        observations, *_, info = env.step(still)
        assert info["seed"].tolist() == twin.step(still)[4]["seed"].tolist()
        np.testing.assert_array_equal(single.reset(seed=int(info["seed"][0]))[0], observations[:3])
        seeds += info["seed"][::3].tolist()
    assert len(set(seeds)) == 18
    env.reset(seed=0), env.step(still)
    assert env.step(still)[4]["seed"][::3].tolist() == [3, 4, 5]


def test_a_limit_on_steps_is_refused_with_remedies_that_work():
    with pytest.raises(nashwire.InputError, match=r"max_episode_steps.*duration.*sync"):
        gymnasium.make_vec("nashwire/pursuit-rl-v0", 2, max_episode_steps=3)
    for remedy in {"set": {"duration": 0.3}}, {"vectorization_mode": "sync", "max_episode_steps": 3}:
        env = gymnasium.make_vec("nashwire/pursuit-rl-v0", 2, **remedy)
        env.reset(seed=1)
        assert [env.step(np.zeros((2, 2), np.float32))[3].all() for _ in range(3)] == [False, False, True]


def test_each_interface_gives_the_true_state():
    keys = {"pursuers.1.count": 2}
    single = nashwire.gym_env("pursuit-rl", control="pursuer-2", set=keys)
    rows = nashwire.vector_env("pursuit-rl", 2, set=keys)
    seen, all_seen = single.reset(seed=4)[0], rows.reset(seed=3)[0]
    assert single.state() in single.state_space
    assert single.state()[single.state_columns.index("pursuer-2.y")] == pytest.approx(seen[2])
    places = [rows.state_columns.index(f"{name}.x") for name in rows.agents] * 2
    np.testing.assert_allclose(rows.state()[range(4), places], all_seen[:, 1], rtol=1e-6)
    np.testing.assert_array_equal(rows.state()[3], single.state())


def test_a_stack_of_vector_wrappers_plays_through_several_episodes():
    env = nashwire.vector_env("pursuit-rl", 2, set=BRIEF | {"pursuers.1.count": 2})
    ticks = round(0.5 / env._batch.engine.game.dt)
    for wrapper in "RecordEpisodeStatistics ClipAction NormalizeReward NormalizeObservation DictInfoToList".split():  # noqa: SIM905
        env = getattr(wrappers, wrapper)(env)
    env.reset(seed=1)
    infos = [info for _ in range(2 * ticks + 1) for info in env.step(np.zeros((4, 2), np.float32))[4]]
    assert [(info["outcome"], info["episode"]["l"]) for info in infos if "episode" in info] == [("escaped", ticks)] * 8


def test_an_agents_info_is_a_plain_dict_with_everything():
    env = nashwire.parallel_env("pursuit-rl", set=BRIEF, events=True)
    info = env.reset(seed=3)[1]["evader"]
    assert json.loads(json.dumps(info.whole())) == {"online": True, "outcome": None, "seed": 3, "events": []}
    while env.agents:
        info = env.step({})[4]["evader"]
    assert type(info) is dict
    assert json.loads(json.dumps(info)) == {"online": True, "outcome": "escaped", "events": []}


def test_the_info_of_a_reset_answers_for_every_entry_also_in_a_copy():
    info = nashwire.parallel_env("pursuit-rl", set=BRIEF).reset(seed=3)[1]["evader"]
    for each in info, copy.deepcopy(info), pickle.loads(pickle.dumps(info)):
        assert (each["seed"], each.get("online"), "outcome" in each, each.get("other", 7)) == (3, True, True, 7)
    assert nashwire.gym_env("pursuit-rl").reset(seed=3)[1] == {"online": True, "outcome": None, "seed": 3}


@pytest.mark.slow
def test_a_crashed_player_has_a_legal_choice():
    env = nashwire.parallel_env("keepaway", set={"faults": [{"agent": "left-2", "kind": "crash"}]})
    info = env.reset(seed=1)[1]["left-2"]
    assert (info["online"], info["action_mask"].tolist()) == (False, [1] + [0] * 10)


@pytest.mark.slow
def test_a_flat_action_is_the_choice_with_the_greatest_score_and_its_numbers():
    flat, paired = (nashwire.batch_env("keepaway", 2, actions="hybrid", flat_actions=on) for on in (True, False))
    flat.reset(seed=1), paired.reset(seed=1)
    assert (flat.action_shape, flat.action_spaces["left-1"].shape) == ((2, 5, 7), (7,))
    for actions in np.random.default_rng(0).uniform(-1, 1, (20, *flat.action_shape)):
        np.testing.assert_equal(flat.step(actions), paired.step((actions[..., :5].argmax(-1), actions[..., 5:])))
