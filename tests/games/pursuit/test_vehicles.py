"""The vehicles and the assignment, each against an independent answer."""

import itertools
import math
import runpy

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.optimize import linear_sum_assignment

from nashwire import InputError
from nashwire.loading import load_game
from nashwire.runtime.local import Episode
from nashwire_games.pursuit.referee.matching import match
from support import ROOT

BICYCLE = ROOT / "examples/bicycle.py"
EQUATIONS = {
    "simple": lambda x, u: u,
    "unicycle": lambda x, u: [u[0] * np.cos(x[2]), u[0] * np.sin(x[2]), u[1]],
    "dubins": lambda x, u: [40 * np.cos(x[2]), 40 * np.sin(x[2]), u[0]],
    "quadrotor": lambda x, u: [*x[3:6], 9.81 * np.tan(x[7]), -9.81 * np.tan(x[6]), u[2], *(u[:2] - x[6:]) / 0.15],
    "bicycle": lambda x, u: [x[3] * np.cos(x[2]), x[3] * np.sin(x[2]), x[3] * np.tan(u[1]) / 0.5, u[0]],
    "own": runpy.run_path(BICYCLE)["f"],
}
SIZES = {"simple": (2, 2), "unicycle": (3, 2), "dubins": (3, 1), "quadrotor": (8, 3), "bicycle": (4, 2), "own": (4, 2)}


def scripted(evader, controls, dt=0.01):
    """A game in which the evader holds each control for half a second."""
    script = [{"at": 0.5 * step, "control": control} for step, control in enumerate(controls)]
    return load_game(
        {
            "game": "pursuit",
            "dt": dt,
            "duration": 0.5 * len(controls),
            "capture_radius": 0,
            "dynamics": {"model": "simple", "position": 2},
            "learner": {"method": "none"},
            "pursuers": [{"state": [500, 0], "max_speed": 1}],
            "evader": {"max_speed": 40, "play": "scripted", "script": script} | evader,
        }
    )


@pytest.mark.parametrize("dt", [0.01, 0.1])
@pytest.mark.parametrize("model", EQUATIONS)
def test_each_vehicle_moves_as_scipy_integrates_it(model, dt):
    rng, (n, m) = np.random.default_rng(1), SIZES[model]
    x, controls, evader = rng.uniform(-0.4, 0.4, n), rng.uniform(-0.5, 0.5, (8, m)), {"model": model}
    if model == "own":
        evader = {"model": {"source": BICYCLE.read_text()}, "max_control": [1, 1]}
    game = scripted(evader | {"state": x.tolist()}, controls.tolist(), dt)
    played = game.rules.bodies(Episode(game, compiled=False).trajectory.states)[:: round(0.5 / dt), -1]
    for u, after in zip(controls, played[1:], strict=True):
        x = solve_ivp(lambda _, x, u=u: EQUATIONS[model](x, u), (0, 0.5), x, "DOP853", rtol=1e-12, atol=1e-12).y[:, -1]
        assert after == pytest.approx(x, abs=1e-5)


def test_a_bicycle_drives_the_circle_of_its_wheelbase_and_keeps_to_its_top_speed():
    evader = {"model": "bicycle", "state": [0, 0, 0, 1], "wheelbase": 2, "max_speed": 1.5}
    game = scripted(evader, [[0, 0.4]] * 4 + [[9, 9]] * 4)
    played = Episode(game, compiled=False).trajectory
    path, radius = game.rules.bodies(played.states)[:, -1], 2 / math.tan(0.4)
    assert np.hypot(path[:201, 0], path[:201, 1] - radius) == pytest.approx(radius, rel=1e-9)
    assert (path[:, 3].max(), played.actions[-1, -1].tolist()) == (pytest.approx(1.5), [1.5, 0.6])


@pytest.mark.parametrize(
    ("evader", "message"),
    [
        ({"model": "unicycle", "wheelbase": 2}, "wheelbase would have no effect"),
        ({"model": "bicycle", "max_control": [1, 1.6]}, "at most 1.5 rad"),
        ({"model": "bicycle", "max_control": [[0, 1], 0.5]}, "both ways"),
    ],
)
def test_a_bicycles_keys_are_checked(evader, message):
    with pytest.raises(InputError, match=message):
        scripted(evader, [[0, 0]])


@pytest.mark.parametrize("goal", [[0.2, 0.6], [-1, 0], [0, -0.7], [6, 6]])
def test_a_bicycle_reaches_a_point_also_inside_its_tightest_turn(goal):
    still = {"model": "simple", "state": goal, "max_speed": 1, "play": "fleeing", "effort": 0}
    car = {"model": "bicycle", "state": [0, 0, 0, 0], "max_speed": 2}
    keys = {"objective": "time", "capture_radius": 0.1, "dt": 0.02, "pursuers": [car], "evader": still, "dynamics": {}}
    assert Episode(load_game({"game": "pursuit"} | keys), compiled=False).result["capture_time"] < 7


def test_each_input_has_its_own_limit():
    evader = {"model": "unicycle", "state": [0, 0, 0], "max_speed": 2, "max_control": [[0, 3], 0.25]}
    actions = Episode(scripted(evader, [[9, -9], [-9, 0.1]]), compiled=False).trajectory.actions
    assert actions[[1, -1], -1].tolist() == [[2, -0.25], [0, 0.1]]


def matched(costs):
    match(costs, *costs.shape, chosen := [-1] * len(costs))
    return chosen


@pytest.mark.parametrize("shape", list(itertools.product(range(1, 7), range(2, 5))))
def test_the_assignment_equals_brute_force(shape):
    rng, (rows, columns) = np.random.default_rng(shape), shape
    ways = np.array(
        [
            way
            for way in itertools.product(range(columns), repeat=rows)
            if np.ptp(np.bincount(way, minlength=columns)) <= 1
        ]
    )
    for costs in *rng.normal(size=(10, *shape)), *rng.integers(0, 3, (10, *shape)).astype(float):
        found = matched(costs)
        assert found in ways.tolist()
        assert costs[range(rows), found].sum() == pytest.approx(costs[range(rows), ways].sum(axis=1).min())


def test_a_large_assignment_equals_scipys():
    costs = np.random.default_rng(3).uniform(0, math.tau, (60, 60))
    assert matched(costs) == linear_sum_assignment(costs)[1].tolist()
