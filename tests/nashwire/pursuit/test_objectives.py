"""The cost of a chase: no agent leaves it by failing, and a state with no finite value ends the run."""

import numpy as np
import pytest

from nashwire.loading import load_game
from nashwire.runtime.local import Episode

STILL = {"play": "scripted", "script": [{"at": 0, "control": [0, 0]}]}
CRASH = {"agent": "pursuer-*", "kind": "crash"}
FIELD = {"game": "pursuit", "dt": 0.05, "duration": 3, "dynamics": {"model": "simple", "position": 2}}


def play(scenario, keys=None, *, compiled=False, seed=None):
    return Episode(load_game(scenario, keys or {}, seed=seed), compiled=compiled)


def returns(episode):
    """Each agent's sum of rewards."""
    return episode.coordinator.game.rewards(0, episode.trajectory).sum(axis=0)


def standing(pursuers, evaders):
    """Crashed pursuers and still evaders at these places on the x axis."""
    return FIELD | {
        "pursuers": [{"state": [x, 0], "max_speed": 2} for x in pursuers],
        "evaders": [STILL | {"state": [x, 0], "max_speed": 1} for x in evaders],
        "faults": [CRASH],
        "network": {"lost_after": 0.1},
    }


@pytest.mark.parametrize(
    ("pursuers", "evaders", "squares"),
    [
        ([0, 100], [3, 104], 9 + 16),
        ([0, 100, 1], [3, 104], (9 + 4) / 2 + 16),
        ([0, 100, 101, 1], [3, 104], (9 + 4) / 2 + (16 + 9) / 2),
        ([0], [3, -4, 12], 9 + 16 + 144),
    ],
)
def test_lost_pursuers_and_their_evaders_go_on_costing(pursuers, evaders, squares):
    episode = play(standing(pursuers, evaders))
    assert episode.result["cost"] == pytest.approx(3 * squares / 2)
    assert returns(episode)[[0, -1]] == pytest.approx([-3 * squares / 2, 3 * squares / 2])


@pytest.mark.parametrize("kind", ["crash", "partition"])
@pytest.mark.parametrize("agent", ["pursuer-*", "pursuer-2"])
def test_a_team_that_fails_costs_more_than_one_that_plays(kind, agent):
    keys = {"duration": 4, "dt": 0.05, "learner.method": "exact"}
    failed = play("pursuit-pairs", keys | {"faults": [{"agent": agent, "kind": kind, "at": 0.05}]})
    assert failed.result["cost"] > play("pursuit-pairs", keys).result["cost"] > 0


@pytest.mark.parametrize("objective", [{"objective": "time"}, {"objective": "target", "target": [0, 0]}])
def test_a_crashed_team_has_the_worst_cost_of_time_and_of_target(objective):
    keys = {"evaders": [{"state": [0, 8], "max_speed": 1}]} | objective
    assert play(standing([5, -5], [0]) | keys).result["cost"] == pytest.approx(3)


def test_a_nash_value_that_would_leave_an_evader_out_is_null():
    assert play("pursuit-pairs", {"pursuers.1.count": 3, "duration": 0.1}).result["nash_value"] is None


def out_of_fuel(rate, state=(-9, -9, 1)):
    """A vehicle whose fuel, x[2], runs out at 1 s."""
    model = {"source": f"def f(x, u): return [{rate} * u[0], {rate} * u[1], -1]"}
    return {"state": list(state), "max_speed": 1, "max_control": [1, 1], "model": model}


NO_FUEL = FIELD | {
    "objective": "time",
    "bounds": [10, 10],
    "dynamics": {"model": "simple"},
    "pursuers": [out_of_fuel("sqrt(x[2])")],
    "evader": {"state": [10, 10], "max_speed": 1},
}


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"obstacles": [{"centre": [0, 0], "radius": 1}], "noise": {"sensor": 1e-6}},
        {"faults": [{"kind": "delay", "delay": 0.1}]},
        {"pursuers": [out_of_fuel("clip(sqrt(x[2]), 0, 1)")]},
        {"pursuers": [out_of_fuel("sqrt(x[2]) ** 0.5")]},
        {"pursuers": [out_of_fuel("(1 if sqrt(x[2]) > 0 else 0)")]},
    ],
)
def test_a_rate_with_no_finite_value_ends_the_run_as_diverged(keys):
    result = play(NO_FUEL | keys).result
    assert (result["outcome"], result["captured"], result["cost"], result["collisions"]) == ("diverged", False, None, 0)
    assert result["ticks"] in (20, 21)
    assert result["closest_distance"] > 25


def test_a_rate_that_has_no_value_for_a_moment_is_not_forgotten():
    source = "def f(x, u): return [u[0], u[1], 1, sqrt(abs(x[2] - 0.11) - 0.005) - x[3]]"
    pursuer = {"state": [0, 0, 0, 0], "max_speed": 1, "max_control": [1, 1], "model": {"source": source}}
    result = play(NO_FUEL | {"dt": 0.1, "pursuers": [pursuer]}).result
    assert (result["outcome"], result["ticks"]) == ("diverged", 2)


def test_a_branch_that_is_not_taken_needs_no_value():
    guarded = out_of_fuel("(sqrt(x[2]) if x[2] > 0 else 0)")
    assert play(NO_FUEL | {"duration": 1.5, "pursuers": [guarded]}).result["outcome"] == "escaped"


@pytest.mark.parametrize("objective", [{"objective": "quadratic"}, {}, {"objective": "target", "target": [0, 0]}])
@pytest.mark.parametrize(("side", "seat", "start"), [("pursuers", 0, (-9, -9, 1)), ("evaders", 1, (9, 9, 1))])
def test_diverging_earns_no_more_than_doing_nothing(objective, side, seat, start):
    scenario = NO_FUEL | objective | {"duration": 1.5, "evader": {}, "evaders": [{"state": [9, 9], "max_speed": 1}]}
    scenario |= {"pursuers": [{"state": [-9, -9], "max_speed": 1}]}
    diverged, idle = (play(scenario | {side: [out_of_fuel(rate, start)]}) for rate in ("0 * sqrt(x[2])", "0"))
    assert (diverged.result["outcome"], idle.result["outcome"]) == ("diverged", "escaped")
    assert np.isfinite(returns(diverged)).all()
    assert returns(diverged)[seat] <= returns(idle)[seat] + 1e-9


@pytest.mark.slow
@pytest.mark.parametrize("scenario", [NO_FUEL, standing([0, 100, 1], [3, 104]), standing([0], [3, -4, 12])])
def test_the_compiled_tick_counts_failures_alike(scenario):
    assert play(scenario, compiled=True).result == play(scenario).result
