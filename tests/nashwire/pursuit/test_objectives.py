"""The cost of a chase: no agent leaves it by failing, and a state with no finite value ends the run."""

import numpy as np
import pytest

from nashwire import InputError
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
    ("pursuers", "evaders", "squares", "means"),
    [
        ([0, 100], [3, 104], 9 + 16, 9 + 16),
        ([0, 100, 1], [3, 104], (9 + 4) / 2 + 16, 2.5**2 + 16),
        ([0, 100, 101, 1], [3, 104], (9 + 4) / 2 + (16 + 9) / 2, 2.5**2 + 3.5**2),
        ([0], [3, -4, 12], 9 + 16 + 144, 9 + 16 + 144),
    ],
)
def test_lost_pursuers_and_their_evaders_go_on_costing(pursuers, evaders, squares, means):
    episode = play(standing(pursuers, evaders))
    # With R of 1 and 2, P is sqrt(2) for a group's mean offset and 1 for the offsets from that mean.
    assert episode.result["cost"] == pytest.approx((3 * squares + squares + (2**0.5 - 1) * means) / 2)
    assert returns(episode)[[0, -1]] == pytest.approx([-3 * squares / 2, 3 * squares / 2])


@pytest.mark.parametrize("kind", ["crash", "partition"])
@pytest.mark.parametrize("agent", ["pursuer-*", "pursuer-2"])
def test_a_team_that_fails_costs_more_than_one_that_plays(kind, agent):
    keys = {"duration": 4, "dt": 0.05, "learner.method": "exact"}
    failed = play("pursuit-pairs", keys | {"faults": [{"agent": agent, "kind": kind, "at": 0.05}]})
    assert failed.result["cost"] > play("pursuit-pairs", keys).result["cost"] > 0


@pytest.mark.parametrize(
    "keys",
    [
        {"faults": [{"agent": "pursuer-*", "kind": "partition", "direction": "down"}]},
        {"faults": [{"agent": "pursuer-*", "kind": "delay", "delay": 2, "direction": "down"}]},
        {"pursuers.1.max_acceleration": 0.2},
    ],
)
def test_an_evader_that_runs_from_a_failed_team_leaves_it_more_than_the_nash_value(keys):
    result = play("pursuit-pairs", keys | {"duration": 4, "dt": 0.05, "evaders.1.play": "optimal"}).result
    assert result["cost"] > 10 * result["nash_value"] > 0


def test_a_short_run_of_exact_play_costs_the_nash_value():
    result = play("pursuit-pairs", {"duration": 0.5, "learner.method": "exact"}).result
    assert result["cost"] == pytest.approx(result["nash_value"], rel=1e-3)


def test_a_game_with_no_saddle_point_has_no_terminal_cost():
    result = play(standing([0, 100], [3, 104]), {"evaders.1.R": 0.5, "learner.method": "none"}).result
    assert result["cost"] == pytest.approx(3 * (9 + 16) / 2 + 2**0.5 * 16 / 2)  # the second evader's game has one
    assert result["nash_value"] is None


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
    result = play(NO_FUEL | {"dt": 0.1, "pursuers": [pursuer]}, {"dynamics.position": 2}).result
    assert (result["outcome"], result["ticks"]) == ("diverged", 2)


def test_a_branch_that_is_not_taken_needs_no_value():
    guarded = out_of_fuel("(sqrt(x[2]) if x[2] > 0 else 0)")
    assert play(NO_FUEL | {"duration": 1.5, "pursuers": [guarded]}).result["outcome"] == "escaped"


@pytest.mark.parametrize("objective", [{"objective": "quadratic"}, {}, {"objective": "target", "target": [0, 0]}])
@pytest.mark.parametrize(("side", "seat", "start"), [("pursuers", 0, (-9, -9, 1)), ("evaders", 1, (9, 9, 1))])
def test_diverging_earns_no_more_than_doing_nothing(objective, side, seat, start):
    scenario = NO_FUEL | objective | {"duration": 1.5, "evader": {}, "evaders": [{"state": [9, 9], "max_speed": 1}]}
    scenario |= {"pursuers": [{"state": [-9, -9], "max_speed": 1}], "dynamics": FIELD["dynamics"]}
    diverged, idle = (play(scenario | {side: [out_of_fuel(rate, start)]}) for rate in ("0 * sqrt(x[2])", "0"))
    assert (diverged.result["outcome"], idle.result["outcome"]) == ("diverged", "escaped")
    assert np.isfinite(returns(diverged)).all()
    assert returns(diverged)[seat] <= returns(idle)[seat] + 1e-9


@pytest.mark.parametrize(
    "rates",
    [
        "u[0], u[1], -1",  # a glider
        "u[0], u[1], 0",  # level flight
        "(1 + x[2]) * u[0], (1 + x[2]) * u[1], u[0]",  # a climb into a stronger wind
    ],
)
def test_a_third_entry_that_may_be_a_height_is_not_left_out_of_the_position_unasked(rates):
    flier = out_of_fuel("1", (0, 0, 900)) | {"model": {"source": f"def f(x, u): return [{rates}]"}}
    with pytest.raises(InputError, match=r"dynamics\.position is missing"):
        load_game(NO_FUEL | {"pursuers": [flier]})


# The first evader is captured at once, and its fuel would run out at 1 s.
CAPTURED_WITH_FUEL = FIELD | {
    "objective": "time",
    "capture_radius": 0.5,
    "pursuers": [{"state": [0, 0], "max_speed": 4}],
    "evaders": [out_of_fuel("sqrt(x[2])", (1, 0, 1)), {"state": [-5, 0], "max_speed": 1}],
}


@pytest.mark.parametrize("faults", [[], [{"agent": "evader-1", "kind": "deaf", "at": 0.1}]])
def test_a_captured_evader_stays_as_it_was_and_cannot_make_the_run_diverge(faults):
    episode = play(CAPTURED_WITH_FUEL | {"faults": faults})
    assert (episode.result["outcome"], episode.errors) == ("captured", [])
    assert episode.result["captures"]["evader-1"] < 0.5 < 1.5 < episode.result["capture_time"]
    later = episode.coordinator.game.rules.bodies(episode.trajectory.states)[10:, 1]
    assert (later == later[0]).all()
    assert not episode.trajectory.actions[11:, 1].any()


@pytest.mark.slow
@pytest.mark.parametrize(
    "scenario", [NO_FUEL, CAPTURED_WITH_FUEL, standing([0, 100, 1], [3, 104]), standing([0], [3, -4, 12])]
)
def test_the_compiled_tick_counts_failures_alike(scenario):
    assert play(scenario, compiled=True).result == play(scenario).result
