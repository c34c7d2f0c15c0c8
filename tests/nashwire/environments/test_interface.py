"""PettingZoo's own tests, rendering, and bad input."""

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test
from pettingzoo.utils import parallel_to_aec

import nashwire
from nashwire.reports.style import BLUE, ORANGE, RED

TROUBLE = [{"agent": "*-2", "kind": "crash", "at": 0.2, "until": 0.7}, {"kind": "jitter", "jitter": 0.2, "loss": 0.1}]
CASES = {
    "pursuit": ("pursuit", {}),
    "pursuers": ("pursuit-scattered", {"control": "pursuers", "set": {"duration": 1, "faults": TROUBLE}}),
    "evader": ("pursuit", {"control": "evader", "learning": True, "set": {"duration": 1, "noise.sensor": 0.01}}),
    "soccer": ("soccer", {}),
    "right": ("soccer", {"control": "right", "set": {"duration": 4, "players": 3, "faults": TROUBLE}}),
}
# A soccer environment takes a minute to compile.
MARKED = {case: pytest.param(case, marks=[pytest.mark.slow] * (game == "soccer")) for case, (game, _) in CASES.items()}


def make(case, **more):
    scenario, options = CASES[case]
    return nashwire.parallel_env(scenario, **options, **more)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case", MARKED.values())
def test_pettingzoos_parallel_api_and_seed_tests_pass(case):
    parallel_api_test(make(case), num_cycles=150)
    parallel_seed_test(lambda: make(case), num_cycles=150)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("case", ["pursuers", MARKED["right"]])
def test_pettingzoos_turn_based_api_test_passes(case):
    api_test(parallel_to_aec(make(case)), num_cycles=150)


@pytest.mark.parametrize("case", ["pursuers", MARKED["right"]])
def test_a_seed_decides_a_whole_episode_and_those_that_follow(case):
    def ending(**seed):
        env.reset(**seed)
        while env.agents:
            env.step({})
        return env.state().tolist()

    env = make(case)
    first, second, other = ending(seed=1), ending(), ending(seed=2)
    assert [first, second] == [ending(seed=1), ending()]
    assert first != second != other


@pytest.mark.parametrize("case", ["pursuers", MARKED["right"]])
def test_a_picture_shows_both_sides_and_marks_a_crash(case):
    def shows(colour):
        return (np.abs(picture / 255 - to_rgb(colour)).max(axis=2) < 0.02).sum() > 10

    env = make(case, render_mode="rgb_array")
    infos, picture = env.reset()[1], env.render()
    assert (picture.shape, picture.dtype) == ((480, 640, 3), np.uint8)
    assert [shows(colour) for colour in (BLUE, ORANGE, RED)] == [True, True, False]
    while all(info["online"] for info in infos.values()):
        infos = env.step({})[4]
    picture = env.render()
    assert shows(RED)


@pytest.mark.filterwarnings("ignore:.*non-interactive")
def test_a_window_follows_the_episode_and_closes():
    from matplotlib import pyplot

    pyplot.switch_backend("agg")
    env = make("pursuit", render_mode="human")
    env.reset()
    for _ in range(10):
        env.step({})
    assert pyplot.gcf().get_suptitle() == "0.10 s"
    env.close()
    assert not pyplot.get_fignums()


@pytest.mark.parametrize("case", ["pursuit", "evader"])
@pytest.mark.parametrize(
    ("actions", "message"),
    [
        ({"evader": [1, 2, 3]}, r"evader: the shape is \(3,\), but should be \(2,\)"),
        ({"evader": 1.0}, "should be"),
        ({"evader": "fast"}, "array of numbers"),
        ({"evader": [np.nan, 0]}, "NaN"),
        ({"ball": [0, 0]}, "'ball' is not a controlled agent"),
    ],
)
def test_a_bad_action_is_refused_and_changes_nothing(case, actions, message):
    env = make(case)
    env.reset()
    before = env.state()
    with pytest.raises(nashwire.InputError, match=message):
        env.step(actions)
    np.testing.assert_array_equal(env.state(), before)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: nashwire.parallel_env("pursuit", control="left"), "control: no agent is called"),
        (lambda: nashwire.parallel_env("pursuit", control=[]), "control is empty"),
        (lambda: nashwire.parallel_env("pursuit", render_mode="ansi"), "rgb_array"),
        (lambda: nashwire.parallel_env("pursuit", set={"external": "evader"}), "no outside devices"),
        (lambda: nashwire.parallel_env("pursuit").step({}), r"reset\(\)"),
        (lambda: nashwire.parallel_env("pursuit").reset(seed=-1), "seed is -1"),
        (lambda: nashwire.parallel_env("pursuit").reset(options={"start": [0, 0]}), "options: .*start"),
        (lambda: nashwire.batch_env("pursuit", 0), "size is 0"),
        (lambda: nashwire.batch_env("pursuit", 1).step(np.zeros((1, 4, 2))), r"reset\(\)"),
        (lambda: nashwire.batch_env("soccer", 100_000), "limit is 4 GiB"),
        (lambda: nashwire.batch_env("pursuit", 10**5, set={"faults": [{"kind": "delay", "delay": 9}]}), "GiB"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(nashwire.InputError, match=message):
        call()
