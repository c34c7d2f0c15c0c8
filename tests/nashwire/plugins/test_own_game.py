"""A user's game gets behaviours and environments from the registry, with no code of its own for them."""

import numpy as np
import pytest
from pettingzoo.test import parallel_api_test

import nashwire
from support import ROOT

TAG = ROOT / "examples/tag.toml"
SPRINTER = """
import nashwire
class Sprinter(nashwire.Behaviour):
    def act(self, observation):
        chaser, runner = observation.view
        return observation.builtin + (runner - chaser < 3)
"""


def test_a_behaviour_plays_alike_locally_and_over_mqtt(tmp_path):
    (tmp_path / "sprinter.py").write_text(SPRINTER)
    keys = {"behaviours": [{"agent": "runner", "use": f"{tmp_path}/sprinter.py:Sprinter"}], "gap": 3.5}
    local, lockstep = (nashwire.run(TAG, mode=mode, set=keys) for mode in ("local", "lockstep"))
    assert local["digest"] == lockstep["digest"]
    assert nashwire.load(local["run_id"]).actions[1:, 1, 0].max() == 2


def test_it_is_an_environment():
    parallel_api_test(nashwire.parallel_env(TAG), num_cycles=50)
    env = nashwire.parallel_env(TAG, control="chaser", set={"gap": 0.95, "faults": [{"kind": "delay", "delay": 0.1}]})
    assert env.action_space("chaser").high.tolist() == [5]
    assert env.reset()[0]["chaser"].tolist() == [1, 0, 0, 0], "its first frame is under way"
    seen, rewards, *_ = env.step({"chaser": [3]})
    assert seen["chaser"] == pytest.approx([1, 0.1, 0, 0.95]), "the view is a tick old"
    assert rewards["chaser"] == pytest.approx(-0.1 * 1.05), "with no frame, its action was ignored"
    steps = [env.step({"chaser": [3]}) for _ in range(6)]
    assert [step[2]["chaser"] for step in steps] == [False] * 5 + [True]
    assert steps[-1][4]["chaser"]["outcome"] == "tagged"


def test_its_time_limit_truncates_a_batch():
    env = nashwire.batch_env(TAG, 2, control="chaser")
    env.reset(seed=1)
    for _ in range(600):
        _, _, terminated, truncated, info = env.step(np.zeros(env.action_shape))
    assert (terminated.any(), truncated.all(), info["outcome"].tolist()) == (False, True, ["free", "free"])
