"""A controlled agent's action is ignored until its first frame has arrived."""

import numpy as np
import pytest

import nashwire
from support import ROOT

LATE = {"faults": [{"kind": "delay", "delay": 0.3, "direction": "down"}]}  # three ticks in both games


def places(scenario, agent, action, **options):
    """The agent's x at the start and after each of five steps."""
    env = nashwire.gym_env(scenario, control=agent, set=LATE, **options)
    env.reset(seed=1)
    column, found = env.state_columns.index(f"{agent}.x"), []
    for _ in range(6):
        found.append(env.state()[column])
        env.step(action)
    return found


@pytest.mark.slow
@pytest.mark.parametrize(
    ("actions", "action"), [("skills", 1), ("hybrid", (0, np.array([1.0, 0.0]))), ("commands", [1, 100, 0, 0, 0, 0])]
)
def test_a_soccer_player_waits(actions, action):
    moved = np.diff(places("hfo", "left-1", action, actions=actions)) != 0
    assert moved.tolist() == [False] * 3 + [True] * 2


def test_an_agent_of_a_users_game_does_as_its_own_player_does_without_a_frame():
    one, other = (np.diff(places(ROOT / "examples/tag.toml", "runner", [speed])) for speed in (0.0, -1.0))
    np.testing.assert_array_equal(one[:3], other[:3])
    np.testing.assert_allclose([one[3:], other[3:]], [[0, 0], [-0.1, -0.1]])
