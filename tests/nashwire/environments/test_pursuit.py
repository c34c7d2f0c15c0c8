"""The pursuit environments against whole runs, and the compiled engine against the coordinator and agents."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nashwire
from nashwire.loading import load_game
from nashwire.runtime.local import Episode
from nashwire_schemas.policies import PolicyFile
from support import NASH_VALUES, table
from support.environments import assert_engines_agree
from support.faults import attacks, faults, networks
from support.pursuit import Stacked, random_game

AGENTS = ["pursuer-1", "pursuer-2", "pursuer-3", "evader"]
DRAG = table("drag")["dynamics"]["A"]
WIFI = {"kind": "delay", "delay": 0.03, "jitter": 0.03, "loss": 0.2}


@st.composite
def scenarios(draw):
    play = draw(st.sampled_from(["nash", "nash", "fleeing", "random", "scripted"]))
    pursuers = [{"R": 0.1, "count": 2, "max_acceleration": 9.0}, {"R": 0.2, "state": [1, 0, 0, 0], "max_speed": 1.0}]
    return table(
        duration=0.4,
        capture_radius=draw(st.sampled_from([0.05, 0.7])),
        pursuers=pursuers,
        evader={"R": 1.0, "play": play, "script": [{"at": 0.1, "control": [1, -2]}] * (play == "scripted")},
        scatter={"position": 2.0},
        bounds=[2.1, 2.1],
        noise={"sensor": draw(st.sampled_from([0, 0.01])), "process": draw(st.sampled_from([0, 0.1]))},
        changes=[{"at": 0.2, "A": DRAG}],
        network={"lost_after": 0.04},
        faults=draw(st.lists(faults(AGENTS, 0.01, 20) | attacks(AGENTS, 0.01, 20), max_size=4)),
        **draw(st.just({}) | networks(AGENTS, 0.01)),
    )


@pytest.mark.long
@given(scenarios(), st.sets(st.sampled_from(AGENTS), min_size=1), st.integers(0, 2**62))
def test_the_compiled_engine_plays_what_the_coordinator_and_agents_do(scenario, control, seed):
    assert_engines_agree(nashwire.batch_env(scenario, 2, control=sorted(control)), seed, 50)


@pytest.mark.long
def test_the_engines_agree_on_a_game_of_other_sizes():
    scenario = random_game(3) | {"faults": [WIFI]}
    assert_engines_agree(nashwire.batch_env(scenario, 2, control="evader", set={"duration": 0.2}), 5, 30)


@pytest.mark.parametrize(("learning", "method"), [(False, "exact"), (True, "adp")])
def test_a_runs_own_actions_give_that_run(learning, method):
    scenario = table(noise={"sensor": 0.001}, faults=[WIFI], learner={"method": method}, duration=2.0)
    game = load_game(scenario, seed=7)
    run, env = Episode(game), nashwire.parallel_env(scenario, control="pursuer-[12]", learning=learning)
    env.reset(seed=7)
    earned = 0.0
    for actions, state in zip(run.trajectory.actions[1:], run.trajectory.states[1:], strict=True):
        earned += env.step({"pursuer-1": actions[0], "pursuer-2": actions[1]})[1]["pursuer-1"]
        np.testing.assert_array_equal(env.state(), state)
    assert not env.agents
    assert game.linear.nash.value(game.rules.bodies(env.state())) - earned == pytest.approx(
        run.result["cost"], rel=1e-12
    )


def test_dense_nash_gains_on_the_observations_earn_the_value_of_the_game():
    gains, env = Stacked(table()).gains(), nashwire.parallel_env("pursuit")
    seen, _ = env.reset()
    earned = dict.fromkeys(AGENTS, 0.0)
    while env.agents:
        offsets = seen["evader"][5:].reshape(3, 6)[:, :4].ravel()
        seen, rewards, terminated, truncated, _ = env.step(
            {a: -K @ offsets for a, K in zip(AGENTS, gains, strict=True)}
        )
        earned = {name: earned[name] + rewards[name] for name in AGENTS}
    assert all(terminated.values())
    assert not any(truncated.values())
    assert earned["evader"] == -earned["pursuer-2"] == pytest.approx(NASH_VALUES["paper"], rel=1e-3)


def test_the_first_observation_by_hand():
    seen, _ = nashwire.parallel_env("pursuit").reset()
    assert seen["pursuer-2"].tolist() == [1, 10, 0, 0, 3, -7, 1, 2, -3, 0, 1, -8, 10, 3, 2, 0, 1, -2, 8, 1, -1, 0, 1]


@pytest.mark.parametrize("learning", [False, True])
def test_an_offline_agent_stays_and_returns_while_ended_ones_leave(learning):
    crash = {"agent": "pursuer-2", "kind": "crash", "at": 0.1, "until": 0.5}
    env = nashwire.parallel_env(table(faults=[crash], duration=0.6), learning=learning)
    env.reset()
    for tick in range(1, 61):
        seen, _, terminated, truncated, infos = env.step({"pursuer-2": [1.0, 0.0]})
        offline = 10 <= tick < 50
        assert infos["pursuer-2"]["online"] is not offline
        assert seen["pursuer-2"].any() != offline
        assert not terminated["pursuer-2"]
        assert truncated["pursuer-2"] == ("pursuer-2" not in env.agents) == (tick == 60)
        assert seen["pursuer-1"][10] == (not 30 < tick <= 50), "the others learn of it after network.lost_after"
    assert env.state()[6] == pytest.approx(0.2), "only the actions of the 20 ticks in which it was online count"


def test_a_delay_shows_as_age():
    env = nashwire.parallel_env(table(faults=[{"agent": "pursuer-1", "kind": "delay", "delay": 0.05}]))
    seen = env.reset()[0]
    assert not seen["pursuer-1"][5:].any(), "its first frame is under way"
    assert seen["pursuer-2"][5:].any()
    for _ in range(20):
        seen = env.step({})[0]
    assert seen["pursuer-1"][9::6] == pytest.approx([0.05] * 3)
    assert seen["evader"][9::6] == pytest.approx([0.05, 0, 0])


def test_each_episode_of_a_batch_is_that_of_its_seed():
    changes = {"duration": 0.05, "noise.sensor": 0.1}
    batch = nashwire.batch_env("pursuit-scattered", 3, control="pursuers", set=changes)
    single = nashwire.parallel_env("pursuit-scattered", control="pursuers", set=changes)
    actions = np.ones(batch.action_shape, np.float32)
    batch.reset(seed=10)
    for _ in range(5):
        _, _, _, truncated, info = batch.step(actions)
    assert truncated.all()
    assert info["seed"].tolist() == [10, 11, 12]
    first, rewards, _, truncated, info = batch.step(actions)
    assert info["seed"].tolist() == [13, 14, 15]
    assert not rewards.any()
    assert not truncated.any()
    second = batch.step(actions)[0]
    np.testing.assert_array_equal(first[1], list(single.reset(seed=14)[0].values()))
    np.testing.assert_array_equal(second[1], list(single.step(dict.fromkeys(single.agents, (1, 1)))[0].values()))
    assert not {10, 11, 12, 13, 14, 15} & set(batch.reset()[1]["seed"].tolist())


def test_built_in_agents_follow_a_policy_file(tmp_path):
    policy = {name: 0 * array for name, array in load_game("pursuit").linear.nash.policy.items()}
    (tmp_path / "idle.json").write_text(PolicyFile.of(load_game("pursuit"), policy).model_dump_json())
    velocities = []
    for file in tmp_path / "idle.json", None:
        env = nashwire.parallel_env("pursuit", control="pursuers", policy=file)
        env.reset()
        env.step({})
        velocities.append(env.state()[14:16].tolist())
    assert velocities[0] == [1, 2] != velocities[1]


def test_a_users_behaviour_plays_the_seats_that_are_not_controlled(tmp_path):
    (tmp_path / "pusher.py").write_text(
        "import nashwire\nclass Pusher(nashwire.Behaviour):\n    def act(self, observation):\n        return [100, 0]\n"
    )
    behaviours = [{"agent": "*", "use": f"{tmp_path}/pusher.py:Pusher"}]
    env = nashwire.parallel_env("pursuit", control="pursuers", set={"behaviours": behaviours})
    env.reset()
    env.step({})
    assert env.state()[2:16:4] == pytest.approx([2, 0, 3, 2])


@pytest.mark.slow
@pytest.mark.parametrize("learning", [False, True])
def test_a_liar_is_accused_only_where_the_platform_learns(learning):
    lie = {"kind": "bias", "agent": "pursuer-2", "at": 0.1, "bias": [3.0, -1.0, 0.0, 0.0]}
    env = nashwire.parallel_env(table(faults=[lie]), control="pursuer-1", learning=learning)
    env.reset(seed=1)
    for _ in range(60):
        seen = env.step({})[0]["pursuer-1"]
    assert seen[10] == (not learning)  # whether pursuer-2 is in the team
