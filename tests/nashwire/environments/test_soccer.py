"""The soccer environments against whole matches."""

import numpy as np
import pytest

import nashwire
from nashwire.loading import load_game
from nashwire.runtime.local import Episode
from nashwire_games.soccer import rules
from nashwire_games.soccer.orders import default_policy
from nashwire_games.soccer.state import named
from nashwire_schemas.policies import PolicyFile
from support.environments import assert_engines_agree

SMALL = {"players": 3, "duration": 20.0}
BALL, SELF, OTHERS = 25, 30, 38


@pytest.mark.slow
@pytest.mark.parametrize("faults", [[], [{"agent": "*-2", "kind": "delay", "delay": 0.2, "loss": 0.2}]])
def test_a_matchs_own_actions_give_that_match_and_its_goals_as_rewards(faults):
    changes = {"players": 5, "duration": 60.0, "faults": [{"agent": "right-[1345]", "kind": "crash"}, *faults]}
    run = Episode(load_game("soccer", changes, seed=3))
    env = nashwire.parallel_env("soccer", control=["left-2", "left-5", "right-2"], set=changes)
    env.reset(seed=3)
    earned = np.zeros(3)
    for actions, state in zip(run.trajectory.actions[1:], run.trajectory.states[1:], strict=True):
        _, rewards, terminated, _, _ = env.step(dict(zip(env.agents, actions[[1, 4, 6]], strict=True)))
        earned += list(rewards.values())
        np.testing.assert_array_equal(env.state(), state)
    lead = run.result["score"][0] - run.result["score"][1]
    assert lead > 0
    assert earned.tolist() == [lead, lead, -lead]
    assert all(terminated.values())
    assert not env.agents


@pytest.mark.slow
@pytest.mark.parametrize(
    ("control", "changes"),
    [
        ("left", {}),
        ("*-[13]", {"players": 4, "right.vision": "limited", "left.style": "press"}),
        ("right", {"players": 4, "faults": [{"kind": "delay", "delay": 0.2, "jitter": 0.2}]}),
    ],
)
def test_the_compiled_engine_plays_what_the_coordinator_and_agents_do(control, changes):
    batch = nashwire.batch_env("soccer", 2, control=control, set={"duration": 24.0} | changes)
    assert_engines_agree(batch, 11, 450, scale=np.array([3, 90, 90, 90, 90, 90]))


@pytest.mark.slow
@pytest.mark.parametrize("coached", [False, True])
def test_built_in_players_follow_a_policy_and_the_coachs_methods(coached, tmp_path):
    changes = {"duration": 30.0, "learner.interval": 2.0, "learner.methods": ["attack_q", "psp"] if coached else []}
    policy = default_policy(rules.TEAM)
    policy["tuning"] += 0.1
    (tmp_path / "policy.json").write_text(PolicyFile.of(load_game("soccer"), policy).model_dump_json())
    run = Episode(load_game("soccer", changes), policy).trajectory
    env = nashwire.parallel_env("soccer", control="right-4", set=changes, policy=tmp_path / "policy.json")
    env.reset(seed=1)
    for actions in run.actions[1:]:
        env.step({"right-4": actions[14]})
    np.testing.assert_array_equal(env.state(), run.states[-1])


@pytest.mark.slow
def test_the_team_of_a_policy_file_is_the_opponent_of_a_whole_left_team(tmp_path):
    policy, swapped = default_policy(3), default_policy(3)
    policy["tuning"][rules.LEFT], swapped["tuning"][rules.RIGHT] = 0.5, 0.5
    ends = []
    for arrays, control in (policy, "left"), (default_policy(3), "left"):
        (tmp_path / "policy.json").write_text(PolicyFile.of(load_game("soccer", SMALL), arrays).model_dump_json())
        env = nashwire.parallel_env("soccer", control=control, set=SMALL, policy=tmp_path / "policy.json")
        env.reset(seed=1)
        run = Episode(load_game("soccer", SMALL), swapped).trajectory
        for actions in run.actions[1:100]:
            env.step(dict(zip(env.agents, actions[:3], strict=True)))
        ends.append(np.array_equal(env.state(), run.states[99]))
    assert ends == [True, False]


def test_learning_is_refused_where_nothing_learns():
    with pytest.raises(nashwire.InputError, match="nothing that learns"):
        nashwire.parallel_env("soccer", learning=True)
    env = nashwire.parallel_env("soccer", control="right", learning=True, set={"learner.methods": "adaptive"})
    env.reset()
    assert env.engine.runners[0].coordinator.decisions.policy["coached"].tolist() == [1, 0]


@pytest.mark.slow
def test_each_team_sees_the_truth_in_its_own_frame():
    env = nashwire.parallel_env("soccer", control="*-2", set=SMALL)
    env.reset()
    for _ in range(80):
        seen = env.step(dict.fromkeys(env.agents, (0.8, 60, 0, 0, 0, 0)))[0]
    truth = named(env.state())
    for name, sign, slots in ("left-2", 1, [1, 0, 2, 11, 12, 13]), ("right-2", -1, [12, 11, 13, 0, 1, 2]):
        players, wanted = seen[name][SELF:].reshape(6, 8), truth["players"][slots]
        for column, field in enumerate(["x", "y", "vx", "vy"]):
            np.testing.assert_allclose(players[:, column], sign * wanted[field], atol=1e-3)
            assert seen[name][BALL + column] == pytest.approx(sign * truth["ball"][field], abs=1e-3)
        np.testing.assert_allclose(players[:, 5], sign * np.cos(np.radians(wanted["body"])), atol=1e-2)
        assert players[0, 2] > 0.1, "the command 0.8 is a dash"
        assert seen[name][10:BALL].tolist() == np.eye(15)[int(truth["mode"])].tolist()


@pytest.mark.slow
def test_limited_vision_does_not_show_what_is_behind():
    seen = nashwire.parallel_env("soccer", set=SMALL | {"left.vision": "limited"}).reset()[0]
    goalie = slice(OTHERS, OTHERS + 8)
    assert seen["left-2"][goalie][4] >= 3
    assert seen["right-2"][goalie][4] == 0


@pytest.mark.slow
def test_a_player_who_is_sent_off_has_ended_in_a_batch():
    batch = nashwire.batch_env("soccer", 2, control="right", set=SMALL)
    batch.reset()
    named(batch.engine._kernel.worlds.state)["sent_off"][1] = 1 << 12
    assert batch.step(np.zeros(batch.action_shape))[2].tolist() == [[False] * 3, [False, True, False]]


@pytest.mark.slow
def test_a_crashed_player_is_offline_and_one_sent_off_has_ended():
    crash = {"agent": "left-2", "kind": "crash", "at": 0.2, "until": 0.6}
    env = nashwire.parallel_env("soccer", control="left", set=SMALL | {"faults": [crash]})
    env.reset()
    env.step({})
    named(env.engine.runners[0]._sim.state)["sent_off"] = 1 << 2
    seen, _, terminated, _, infos = env.step({})
    assert terminated == {"left-1": False, "left-2": False, "left-3": True}
    assert [info["online"] for info in infos.values()] == [True, False, True]
    assert not seen["left-2"].any()
    assert env.agents == ["left-1", "left-2"]
    for _ in range(4):
        infos = env.step({})[4]
    assert {name: info["online"] for name, info in infos.items()} == {"left-1": True, "left-2": True}


@pytest.mark.slow
def test_each_match_of_a_batch_is_that_of_its_seed():
    changes = SMALL | {"duration": 2.0}
    batch = nashwire.batch_env("soccer", 2, control="right", set=changes)
    actions = np.zeros(batch.action_shape)
    actions[..., :2] = rules.DASH, 100
    batch.reset(seed=4)
    while (step := batch.step(actions))[4]["seed"][1] == 5:
        pass
    assert step[4]["seed"][1] == 7
    single = nashwire.parallel_env("soccer", control="right", set=changes)
    single.reset(seed=7)
    while single.agents:
        seen, step = single.step(dict.fromkeys(single.agents, actions[0, 0]))[0], batch.step(actions)
        np.testing.assert_array_equal(step[0][1], list(seen.values()))
    assert step[2][1].all()
