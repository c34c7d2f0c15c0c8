"""What holds of a pursuit run's results in any mix of games, graphs, channels and faults."""

import json

import numpy as np
import pytest

from support.chases import LINEAR
from support.mixes import DT, chase, linear_game, mix, play
from support.second_referee import Referee, chase_terminal_cost, linear_cost

# The second referee looks at 2,000 points of each tick.
FINE = {"abs": 1e-3}


def noisy(scenario):
    return scenario | {"noise": {"sensor": 0.01 * (scenario["seed"] % 2), "process": 0.1 * (scenario["seed"] % 3 == 0)}}


def test_captures_collisions_and_distances_are_those_of_a_second_referee(seeds, compiled):
    for seed in seeds:
        scenario = noisy(mix(seed, chance=True))
        run = play(scenario, compiled)
        result, referee = run.result, Referee(scenario, run.positions, run.presence < 0)
        times = {run.agents[evader]: time * DT for evader, (time, _) in referee.captures.items()}
        assert result["captured"] == (len(times) == len(referee.evaders) and result["outcome"] != "reached"), seed
        assert result["capture_time"] == (pytest.approx(max(times.values()), **FINE) if result["captured"] else None)
        assert result.get("captures", times) == pytest.approx(times, **FINE), seed
        assert result["closest_distance"] == pytest.approx(referee.closest, **FINE), seed
        assert result.get("collisions", 0) == referee.collisions(), seed
        effort = np.nansum(np.square(run.actions[1:, referee.pursuers])) * DT / len(referee.pursuers)
        assert result["control_effort"] == pytest.approx(effort), seed


def test_a_chases_cost_is_that_of_a_second_referee(seeds, compiled):
    for seed in seeds:
        scenario = noisy(mix(seed, [chase], chance=True))
        run = play(scenario, compiled)
        cost, referee = run.result["cost"], Referee(scenario, run.positions, run.presence < 0)
        if scenario["objective"] == "time":
            assert cost == pytest.approx(referee.time_cost(), **FINE), seed
        elif scenario["objective"] == "target":
            assert cost == pytest.approx(referee.target_cost(), **FINE), seed
            assert run.result["target_distance"] == pytest.approx(referee.target_distance(), **FINE), seed
        else:
            assignments = np.transpose([run.shared[f"assignment:{run.agents[seat]}"] for seat in referee.pursuers])
            velocities = np.diff(run.positions, axis=0) / DT
            motion = (run.bodies, run.actions[1:]) if scenario["dynamics"] else (run.positions, velocities)
            expected = referee.quadratic_cost(*motion, assignments) + chase_terminal_cost(scenario, run)
            assert cost == pytest.approx(expected), seed


def test_a_linear_games_cost_is_its_integral(seeds, compiled):
    for seed in seeds:
        scenario = mix(seed, [linear_game], chance=True) | {"noise": {"sensor": 0.01 * (seed % 2)}}
        run = play(scenario, compiled)
        result = run.result
        assert result["cost"] == pytest.approx(linear_cost(scenario, run.bodies, run.actions[1:]), rel=1e-6), seed
        ours, theirs = result["pursuer_regret"], result["evader_regret"]
        slack = DT**2 * (ours + theirs + result["nash_value"])  # a regret is integrated to second order
        assert result["nash_gap"] == pytest.approx(ours - theirs, abs=slack), seed


def test_no_limit_is_exceeded_and_an_agent_that_is_down_does_nothing(seeds, compiled):
    for seed in seeds:
        scenario = noisy(mix(seed, chance=True))
        run = play(scenario, compiled)
        assert not np.nan_to_num(run.actions[run.presence < 0]).any(), seed
        assert np.abs(run.positions).max() <= scenario.get("bounds", [np.inf])[0], seed
        for seat, entry in enumerate([*scenario["pursuers"], *scenario.get("evaders", [])]):
            controls = np.linalg.norm(np.nan_to_num(run.actions[1:, seat]), axis=1)
            assert controls.max() <= entry.get("max_acceleration", np.inf) * (1 + 1e-9), seed
            if entry.get("model") == "linear":
                speeds = np.linalg.norm(run.bodies[:, seat, 2:], axis=1)
            else:  # process noise moves a vehicle by more than its own speed does
                speeds = np.linalg.norm(np.diff(run.positions[:, seat], axis=0), axis=1) / DT * (seed % 3 > 0)
            assert speeds.max() <= entry.get("max_speed", np.inf) * (1 + 1e-9), seed


def test_a_figure_is_true_or_null_and_never_a_false_zero(seeds, compiled):
    """The other laws say which are true. With noise on every agent, none of these can be 0."""
    never_zero = "cost", "closest_distance", "capture_time", "target_distance", "nash_value", "game_value"
    never_zero += "pursuer_regret", "evader_regret", "bellman_error"
    for seed in seeds:
        scenario = mix(seed, chance=True) | {"noise": {"sensor": 0.01, "process": 0.1}}
        result = play(scenario, compiled).result
        json.dumps(result, allow_nan=False)
        zeros = {name for name in never_zero if result.get(name) == 0}
        assert zeros <= ({"cost"} if scenario.get("objective") == "target" else set()), seed
        assert (result["captor"] is None) == (result["capture_time"] is None) == (not result["captured"]), seed
        assert (result.get("target_distance") is None) == ("target" not in scenario), seed


def test_a_team_that_crashes_never_beats_the_nash_value_of_an_optimal_evader(seeds, compiled):
    for seed in seeds:
        scenario = mix(seed, [linear_game]) | {"graph": {}, "channel": {}, "learner": {"method": "exact"}}
        scenario["evader"]["play"], scenario["faults"] = "optimal", [{"agent": "pursuer-*", "kind": "crash", "at": DT}]
        result = play(scenario, compiled).result
        assert result["cost"] > result["nash_value"], seed


@pytest.mark.parametrize(
    "fault",
    [
        {"kind": "partition", "direction": "down"},
        {"kind": "delay", "delay": 1, "direction": "down"},
        {"kind": "dos", "period": 1, "duty": 0.7, "direction": "down"},
        {"kind": "stuck"},
        {"kind": "actuator", "gain": 0.3},
        {"kind": "actuator", "gain": 1.5},
        {"kind": "input_delay", "delay": 0.5},
    ],
)
def test_no_fault_beats_the_nash_value_of_optimal_evaders_that_see_the_truth(fault, compiled):
    for seed in range(4):
        linear, agent = seed % 2, "pursuer-*" if seed < 2 else "pursuer-1"
        scenario = {
            "game": "pursuit",
            "seed": seed,
            "dt": DT,
            "duration": 2,
            "capture_radius": 0,
            "Q": 1.0,
            "dynamics": LINEAR if linear else {"model": "simple"},
            "learner": {"method": "exact"},
            "pursuers": [{"count": 3, "R": 0.3, "max_speed": 1e4}],
            "evaders": [{"count": 2, "R": 2.0, "max_speed": 1e4, "play": "optimal"}],
            "faults": [fault | {"agent": agent, "at": 2 * DT}],
        }
        result = play(scenario, compiled).result
        assert result["cost"] > result["nash_value"] > 0, seed


def test_the_order_of_the_pursuers_does_not_matter(seeds, compiled):
    for seed in seeds:
        scenario = mix(seed, [linear_game]) | {"graph": {"range": 9}, "learner": {"method": "exact"}}
        scenario["faults"] = [fault for fault in scenario["faults"] if fault.get("agent") in ("*", "pursuer-*")]
        first, second = (play(scenario | {"pursuers": scenario["pursuers"][::way]}, compiled) for way in (1, -1))
        for name in "cost", "messages", "bytes", "closest_distance":
            assert first.result[name] == pytest.approx(second.result[name]), (seed, name)
