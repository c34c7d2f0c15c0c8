"""The environments under TorchRL's wrappers. A rollout is compared with the same actions played without TorchRL."""

import numpy as np
import pytest
import torch
from gymnasium.wrappers.vector import NumpyToTorch
from torchrl.envs import GymWrapper, PettingZooWrapper, check_env_specs

import nashwire
from support import ROOT
from test_docs import BLOCK

pytestmark = pytest.mark.filterwarnings("ignore:PettingZoo in TorchRL is tested")
CRASH = [{"agent": "left-2", "kind": "crash", "at": 0.2, "until": 0.6}]
HYBRID = {"actions": "hybrid", "flat_actions": True}
CASES = {
    "pursuit": ("pursuit-rl", {}),
    "skills": ("keepaway", {"set": {"faults": CRASH}}),
    "hybrid": ("keepaway", HYBRID),
    "commands": ("soccer", {"set": {"players": 2, "duration": 2}}),
}


def by_side(env):
    """The `group_map` of the manual."""
    sides = {}
    for name in env.possible_agents:
        sides.setdefault(name.split("-")[0], []).append(name)
    return sides


def assert_replays(rollout, groups, env, seed):
    """The rollout is a whole episode of `env`. An agent that has left gets zeros."""
    env.reset(seed=seed)
    for step in rollout:
        actions = {name: step[side, "action"][at].numpy() for side in groups for at, name in enumerate(groups[side])}
        observations, rewards, *_ = env.step({name: actions[name] for name in env.agents})
        for side, names in groups.items():
            for at, name in enumerate(names):
                np.testing.assert_array_equal(step["next", side, "observation"][at], observations.get(name, 0))
                assert step["next", side, "reward"][at].item() == pytest.approx(rewards.get(name, 0))
    assert not env.agents
    assert rollout["next", "done"].flatten().tolist() == [False] * (len(rollout) - 1) + [True]


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("case", CASES)
def test_a_rollout_is_an_episode_and_fits_the_specs(case, grouped):
    torch.manual_seed(0)
    scenario, options = CASES[case]
    env, twin = (nashwire.parallel_env(scenario, **options) for _ in range(2))
    wrapped = PettingZooWrapper(env, group_map=by_side(env) if grouped else None, return_state=grouped)
    check_env_specs(wrapped)
    rollout = wrapped.rollout(2000, tensordict=wrapped.reset(seed=5), auto_reset=False)
    assert_replays(rollout, wrapped.group_map, twin, 5)
    assert len(wrapped.rollout(len(rollout) + 30, break_when_any_done=False)) == len(rollout) + 30


def test_agents_that_leave_are_masked_and_the_others_play_on():
    torch.manual_seed(0)
    env, twin = (nashwire.parallel_env("pursuit-teams", control="evaders") for _ in range(2))
    wrapped = PettingZooWrapper(env, group_map=by_side(env), use_mask=True, done_on_any=False)
    check_env_specs(wrapped)
    rollout = wrapped.rollout(5000, tensordict=wrapped.reset(seed=1), auto_reset=False, break_when_all_done=True)
    assert_replays(rollout, wrapped.group_map, twin, 1)
    assert set(rollout["evader", "mask"].sum(-1).tolist()) == {3, 2, 1}


def test_the_masks_are_the_legal_skills_and_a_crash_shows():
    env = nashwire.parallel_env("keepaway", control="left", set={"faults": CRASH})
    wrapped = PettingZooWrapper(env, group_map=by_side(env), seed=1)
    team = wrapped.rollout(8)["left"]
    online = team["observation"].any(-1)
    assert online[:, 1].tolist() == [True] * 2 + [False] * 4 + [True] * 2
    assert torch.equal(team["action_mask"][online], team["observation"][online][:, -11:] > 0)
    assert team["action_mask"].any(-1).all()


@pytest.mark.parametrize(("scenario", "options"), [("pursuit-rl", {}), ("hfo", {}), ("hfo", HYBRID)])
def test_the_single_agent_environment_fits_its_specs(scenario, options):
    wrapped = GymWrapper(nashwire.gym_env(scenario, **options), categorical_action_encoding=True)
    check_env_specs(wrapped)
    assert len(wrapped.rollout(20, break_when_any_done=False)) == 20


def test_gymnasium_turns_a_vector_environment_into_tensors():
    env, twin = NumpyToTorch(nashwire.vector_env("pursuit-rl", 2)), nashwire.vector_env("pursuit-rl", 2)
    (_, info), _ = env.reset(seed=1), twin.reset(seed=1)
    while not info["outcome"].any():
        (observations, *_, info), expected = env.step(torch.ones(2, 2)), twin.step(np.ones((2, 2)))
        assert torch.equal(observations, torch.from_numpy(expected[0]))
    assert info["outcome"].tolist() == expected[4]["outcome"].tolist()


def test_the_manuals_example_stacks_each_side():
    (code,) = (code for *_, code in BLOCK.findall((ROOT / "docs/environments.md").read_text()) if "torchrl" in code)
    names = {}
    exec(code, names)
    assert names["rollout"]["pursuer", "observation"].shape == (100, 6, 44)
