"""What the environments and the tables show of a state that has no finite value."""

import numpy as np
import pytest
from gymnasium.wrappers.vector import NormalizeObservation
from pyarrow import parquet

import nashwire
from nashwire.reports.exporting import export

pytestmark = pytest.mark.slow


def chase(rates, third):
    """The pursuer's state has a third entry, which starts at `third`."""
    model = {"source": f"def f(x, u): return [{rates}]"}
    return {
        "game": "pursuit",
        "objective": "time",
        "dt": 0.05,
        "duration": 4,
        "bounds": [10, 10],
        "dynamics": {"model": "simple", "position": 2},
        "pursuers": [{"state": [-9, -9, third], "max_speed": 1, "max_control": [1, 1], "model": model}],
        "evader": {"state": [10, 10], "max_speed": 1},
    }


NO_FUEL = chase("sqrt(x[2]) * u[0], u[1], -1", 1)


@pytest.mark.parametrize(("scenario", "push"), [(NO_FUEL, 1.0), ("pursuit", 1e30)])
@pytest.mark.parametrize("learning", [False, True])
def test_the_step_that_diverges_repeats_the_last_observation(scenario, push, learning):
    env = nashwire.parallel_env(scenario, learning=learning)
    observations = env.reset(seed=1)[0]
    while env.agents:
        before = {name: seen.copy() for name, seen in observations.items()}
        observations["evader"][:] = 7.0  # the caller may reuse what it was given
        observations, rewards, _, _, infos = env.step({"pursuer-1": np.array([push, 0.0])})
    assert infos["evader"]["outcome"] == "diverged"
    np.testing.assert_equal(observations, before)
    assert np.isfinite(list(rewards.values())).all()


def test_normalisation_outlives_a_game_that_diverges():
    env, outcomes = NormalizeObservation(nashwire.vector_env(NO_FUEL, 2)), set()
    env.reset(seed=1)
    for _ in range(50):
        outcomes.update(env.step(np.ones((2, 2)))[4]["outcome"])
    assert "diverged" in outcomes
    assert env.obs_rms.var.max() < 20**2


def test_an_entry_beyond_single_precision_keeps_its_last_value_while_the_game_goes_on():
    env, seen = nashwire.gym_env(chase("u[0], u[1], 40 * x[2]", 1)), []
    info = env.reset(seed=1)[1]
    while not info["outcome"]:
        observation, *_, info = env.step([1.0, 0.0])
        seen.append(observation)
    assert (info["outcome"], env.state()[2] > 1e39, np.isfinite(seen).all()) == ("escaped", True, True)
    assert (seen[-1][1], seen[-1][3]) == (pytest.approx(-5), seen[-2][3])


def test_an_exported_entry_with_no_finite_value_is_nan(tmp_path):
    assert nashwire.run(NO_FUEL)["outcome"] == "diverged"
    export("latest", tmp_path, ["parquet"], force=False)
    table = parquet.read_table(tmp_path / "states.parquet")
    entry = table.column_names[3]
    *earlier, pursuer, evader = table[entry].to_pylist()
    assert np.isnan(pursuer)
    assert np.abs([*earlier, evader]).max() <= 10
