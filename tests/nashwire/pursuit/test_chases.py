"""Several evaders, games of time and of target, and obstacles, as whole runs."""

import itertools
import json
import math
import os
import signal

import numpy as np
import pytest
from scipy.linalg import solve_continuous_are

import nashwire as library
from nashwire import InputError
from nashwire.loading import load_game
from nashwire.runtime.local import Episode
from nashwire_platform.store import Store
from support import ROOT, nashwire_json, sets, table
from support.chases import CHASES, LINEAR

ANSWERS = json.loads((CHASES / "answers.json").read_text())
BUILT_IN = [f"pursuit-{name}" for name in ("cutters", "guards", "pairs", "teams", "dubins", "quadrotors")]


def play(scenario, keys=None, *, compiled=False, seed=None):
    return Episode(load_game(scenario, keys or {}, seed=seed), compiled=compiled)


def events(episode, kind):
    return [event for event in episode.coordinator.events if event.kind == kind]


def assignments(episode):
    """(ticks, pursuers): the seat of each one's evader."""
    return episode.trajectory.states[1:, episode.coordinator.game.decided_columns].astype(int)


@pytest.mark.slow
@pytest.mark.parametrize("name", ANSWERS)
def test_exact_meets_the_answers(name):
    result = play(CHASES / f"{name}.toml", {"learner.method": "exact"}).result
    assert result["captured"]
    for key, answer in ANSWERS[name].items():
        assert result[key] == (answer if key == "assignment" else pytest.approx(answer, rel=1e-4))


@pytest.mark.parametrize(
    ("name", "key", "answer"), [("two-cutters", "capture_time", 8.85), ("two-guards", "target_distance", 3.45)]
)
def test_the_default_is_plain_pursuit(name, key, answer):
    result = play(CHASES / f"{name}.toml", {"evader.play": "optimal"}).result
    assert result[key] == pytest.approx(answer, abs=0.02)
    assert result["updates_accepted"] == result["updates_rejected"] == 0  # there is nothing to learn


def test_an_evader_that_cannot_be_stopped_reaches_the_target():
    result = play(CHASES / "guard.toml", {"learner.method": "exact", "pursuers.1.state": [20, 0]}).result
    assert (result["outcome"], result["captured"]) == ("reached", False)
    assert result["ticks"] == math.ceil((math.hypot(2, 12) - 0.1) / 0.01)


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ({"dynamics.model": "dubins", "pursuers.*.state": [9, 9, 0], "evader.state": [0, 0, 0]}, "these vehicles"),
        ({"obstacles": [{"centre": [3, 3], "radius": 1}]}, "obstacles"),
        ({"evader.max_speed": 1.5}, "no faster"),
        ({"pursuers": [{"count": 3, "max_speed": 2}]}, "more than two"),
    ],
)
@pytest.mark.parametrize(("key", "value"), [("learner.method", "exact"), ("evader.play", "optimal")])
def test_exact_says_where_it_knows_nothing(keys, reason, key, value):
    with pytest.raises(InputError, match=f"{key}: no exact solution is known for .*{reason}"):
        play(CHASES / "two-cutters.toml", keys | {key: value})


@pytest.mark.parametrize("seed", range(5))
def test_the_first_assignment_has_the_least_value_of_all(seed):
    keys = {
        "pursuers": [{"R": R} for R in (0.2, 0.3, 0.5, 0.7)],
        "evaders": [{"R": 1, "count": 2}, {"R": 3, "count": 2}],
    }
    episode = play("pursuit-pairs", keys | {"learner.method": "exact", "duration": 0.1}, seed=seed)
    starts, A, B, values = (
        episode.coordinator.game.starts,
        np.array(LINEAR["A"]),
        np.array(LINEAR["B"]),
        np.zeros((4, 4)),
    )
    for (i, mine), (j, theirs) in itertools.product(enumerate((0.2, 0.3, 0.5, 0.7)), enumerate((1, 1, 3, 3))):
        P = solve_continuous_are(A, B, np.diag([1.0, 1, 0, 0]), np.eye(2) / (1 / mine - 1 / theirs))
        values[i, j] = (starts[i] - starts[4 + j]) @ P @ (starts[i] - starts[4 + j]) / 2
    best = min(itertools.permutations(range(4)), key=lambda way: values[range(4), way].sum())
    assert list(episode.result["assignment"].values()) == [f"evader-{j + 1}" for j in best]
    assert episode.result["nash_value"] == pytest.approx(values[range(4), best].sum())


def test_the_cost_of_exact_play_with_no_capture_is_the_nash_value():
    keys = {"learner.method": "exact", "capture_radius": 0, "duration": 8, "pursuers.1.count": 6}
    result = play("pursuit-pairs", keys).result
    assert result["cost"] == pytest.approx(result["nash_value"], rel=2e-3)


def test_several_evaders_are_learned_against_where_the_dynamics_are_unknown():
    keys = {"dynamics.A": table("drag")["dynamics"]["A"], "duration": 3}
    exact, learned, prior = (
        play("pursuit-pairs", keys | {"learner.method": method}).policy for method in ("exact", "adp", "none")
    )
    assert learned["duels"] == pytest.approx(exact["duels"], abs=1e-3)
    assert prior["duels"] != pytest.approx(exact["duels"], abs=1e-2)


def test_the_dynamics_are_learned_though_the_first_evader_is_captured_at_once():
    evaders = [{"R": 1, "state": [0.01, 0, 0, 0]}, {"R": 1, "state": [9, -7, 1, 2]}]
    keys = {"dynamics.A": table("drag")["dynamics"]["A"], "duration": 3, "evaders": evaders}
    keys["pursuers"] = [{"R": 0.3, "state": [0, 0, 0, 0]}]
    exact, learned = (play("pursuit-pairs", keys | {"learner.method": method}) for method in ("exact", "adp"))
    assert learned.result["captures"]["evader-1"] == 0
    assert (assignments(learned)[1:] == 2).all()
    assert learned.policy["duels"] == pytest.approx(exact.policy["duels"], abs=1e-3)


@pytest.mark.long
def test_the_assignment_changes_only_on_a_loss_a_return_or_a_capture():
    crash = {"agent": "pursuer-2", "kind": "crash", "at": 0.3, "until": 1.2}
    episode = play("pursuit-teams", {"faults": [crash], "noise.sensor": 0.02}, compiled=True)
    given, (lost,), (back,) = assignments(episode), events(episode, "lost"), events(episode, "returned")
    changes = set((np.flatnonzero((np.diff(given, axis=0) != 0).any(axis=1)) + 1).tolist())
    captures = {event.tick for event in events(episode, "captured")}
    assert changes == {lost.tick, back.tick, *captures} - {episode.result["ticks"]}
    assert sorted(np.unique(given[lost.tick], return_counts=True)[1]) == [1, 1, 2, 2]
    assert list(episode.result["captures"]) == ["evader-1", "evader-2", "evader-3"]
    assert episode.result["capture_time"] == max(episode.result["captures"].values())


def test_one_pursuer_captures_several_evaders_in_turn():
    keys = {"pursuers.1.count": 1, "evaders.1.count": 3, "evader.play": "random", "evader.effort": 0.1}
    assert len(play("pursuit-pairs", keys).result["captures"]) == 3


@pytest.mark.slow
@pytest.mark.parametrize("scenario", [*BUILT_IN, ROOT / "examples/bicycle.toml"])
def test_each_built_in_chase_is_won_with_no_training_and_no_collision(scenario):
    result = play(scenario, compiled=True).result
    assert (result["outcome"], result["collisions"], result["errors"]) == ("captured", 0, [])


def test_the_referee_counts_each_contact_once_even_between_ticks():
    runner = {"max_speed": 100, "radius": 0.1, "play": "scripted"}
    keys = {
        "duration": 0.2,
        "safety.filter": False,
        "obstacles": [
            {"centre": [3.5, 20], "radius": 0.2},
            {"centre": [15, 20], "radius": 3},
            {"centre": [7, 21], "radius": 0.85},
        ],
        "evader": {},
        "evaders": [
            runner | {"state": [0, 20], "script": [{"at": 0, "control": [100, 0]}]},
            runner | {"state": [9.5, 10.5], "script": [{"at": 0, "control": [0, 100]}]},
        ],
    }
    episode = play(CHASES / "straight.toml", keys)
    assert episode.result["collisions"] == 3
    assert [event.tick for event in events(episode, "collision")] == [4, 10, 12]


PLANE = {
    "model": {"source": "def f(x, u): return [20 * cos(x[3]), 20 * sin(x[3]), 20 * u[1], u[0]]"},
    "max_speed": 20,
    "max_control": [0.3, 0.25],
}


def test_a_users_model_of_more_than_two_entries_says_how_many_are_its_position():
    level = {"state": [200, 0, 900, math.pi], "play": "scripted", "script": [{"at": 0, "control": [0, 0]}]}
    keys = {"dt": 0.1, "duration": 8, "pursuers": [PLANE | {"state": [0, 0, 100, 0]}], "evader": PLANE | level}
    with pytest.raises(InputError, match=r"dynamics\.position is missing\. The model of pursuers\.1 has a state of 4"):
        load_game(CHASES / "straight.toml", keys)
    with pytest.raises(InputError, match=r"dynamics\.position is missing"):
        load_game(CHASES / "straight.toml", keys | {"bounds": [999, 999]})
    keys |= {"dynamics.position": 3, "faults": [{"kind": "crash", "agent": "evader"}]}
    result = play(CHASES / "straight.toml", keys).result
    # Climbing at 5 m/s and closing at 40 m/s, it passes the line of sight at this distance.
    assert result["closest_distance"] == pytest.approx((800 * 40 - 200 * 5) / math.hypot(40, 5), abs=1)
    assert not result["captured"]


def test_a_figure_with_nothing_to_measure_is_null():
    result = play("pursuit", {"faults": [{"kind": "crash", "agent": "pursuer-*"}], "duration": 1}).result
    assert (result["nash_distance"], result["exploitability"]) == (None, None)
    for name, has_target in ("pursuit-cutters", False), ("pursuit-guards", True):
        stored = library.load(library.run(name, mode="local", set={"duration": 0.1})["run_id"])
        assert ("target_distance" in stored.shared) == has_target


@pytest.mark.long
def test_an_environment_ends_each_evader_at_its_capture_as_a_run_does():
    env, ended = library.parallel_env("pursuit-teams", control="evaders"), {}
    still = {"evader": {"play": "scripted", "script": [{"at": 0, "control": [0, 0]}]}, "learner.method": "none"}
    env.reset(seed=4)
    for tick in itertools.count(1):
        _, _, terminated, *_ = env.step(dict.fromkeys(env.agents, np.zeros(2)))
        ended |= {agent: tick for agent, over in terminated.items() if over}
        if not env.agents:
            break
    run = play("pursuit-teams", still, seed=4, compiled=True)
    assert ended == {event.agent: event.tick for event in events(run, "captured")}
    assert len(set(ended.values())) == 3


@pytest.mark.slow
def test_a_chase_has_one_digest_locally_over_mqtt_and_in_replay(mosquitto):
    keys = {"duration": 4, "noise.sensor": 0.01, "graph.range": 14}
    faults = '--set=faults=[{kind="delay", delay=0.1, loss=0.1}, {agent="pursuer-2", kind="crash", at=1, until=2}]'
    game = "run", "pursuit-teams", *sets(keys), faults
    local = nashwire_json(*game, "--mode=local")
    lockstep = nashwire_json(*game, "--set=network.processes=3", "--broker", mosquitto.url)
    assert local["digest"] == lockstep["digest"] == nashwire_json("replay", lockstep["run_id"])["digest"]
    assert Store().events(lockstep["run_id"]) == Store().events(local["run_id"])


@pytest.mark.slow
def test_a_users_vehicle_is_stored_with_its_run(tmp_path):
    for suffix in "py", "toml":
        (tmp_path / f"bicycle.{suffix}").write_text((ROOT / f"examples/bicycle.{suffix}").read_text())
    result = nashwire_json("run", tmp_path / "bicycle.toml", "--set=duration=1")
    (tmp_path / "bicycle.py").unlink()
    replayed = nashwire_json("replay", result["run_id"])
    assert (replayed["matches"], replayed["checked"]) == (True, "ticks")


@pytest.mark.slow
def test_a_sweep_over_a_chase_gives_each_runs_digest(tmp_path):
    axes = {"learner.method": ["none", "exact"]}
    rows = library.sweep("pursuit-cutters", axes, seeds=1, out=tmp_path / "sweep", workers=1).rows
    assert [row["digest"] for row in rows] == [
        play("pursuit-cutters", {"learner.method": m}).result["digest"] for m in axes["learner.method"]
    ]


@pytest.mark.slow
def test_killing_a_pursuers_process_leads_to_a_new_assignment_and_all_are_captured(serve):
    api = serve("run", "pursuit-teams", "--mode=realtime", "--set=dt=0.05", "--set=network.lost_after=1")
    run = api.newest()
    api.await_ticks(run, 2)
    os.kill(api.agents(run)["pursuer-1"]["pid"], signal.SIGKILL)
    api.process.wait(120)
    stored = library.load(run)
    lost = next(event.tick for event in stored.event_list if (event.kind, event.agent) == ("lost", "pursuer-1"))
    given = np.array([stored.shared[f"assignment:pursuer-{number}"] for number in range(1, 7)])
    assert given[0, lost] >= 6
    assert given[0, lost + 1] == -1
    assert set(given[1:, lost + 1]) == {
        seat for seat in (6, 7, 8) if stored.shared[f"captor:{stored.agents[seat]}"][lost] < 0
    }
    assert stored.result["captured"]
    assert len(stored.result["captures"]) == 3
    assert nashwire_json("replay", run)["matches"]


@pytest.mark.slow
def test_a_hundred_against_a_hundred_are_assigned_alike_by_messages_and_compiled():
    keys = {
        "pursuers.1.count": 100,
        "evaders.1.count": 100,
        "duration": 0.04,
        "scatter.position": 100,
        "network.lost_after": 0.01,
    }
    keys["faults"] = [{"agent": "pursuer-7", "kind": "crash"}]
    episode = play("pursuit-pairs", keys)
    assert episode.result == play("pursuit-pairs", keys, compiled=True).result
    assert sorted(assignments(episode)[0]) == list(range(100, 200))
    assert assignments(episode)[-1, 6] == -1
    assert len(set(assignments(episode)[-1])) == 100


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"objective": "target"}, "target is missing"),
        ({"target": [0, 0]}, "target would have no effect"),
        ({"safety.margin": 1}, "safety would have no effect"),
        ({"evader.max_turn_rate": 1}, "evader.max_turn_rate would have no effect"),
        ({"evader.model": "dubins"}, "evader.state has 2 entries, but that of its model has 3"),
        ({"evader.model": "tank"}, "evader.model"),
        ({"evader.model": "linear"}, "dynamics.A is missing"),
        ({"evader.max_control": [1]}, "one for each of 2 inputs"),
        ({"evader.max_control": [[1, 2], 1]}, "must hold 0"),
        ({"obstacles": [{"centre": [0, 0], "radius": 1}]}, "pursuer-1 starts inside it"),
        ({"obstacles": [{"centre": [5, 5, 5], "radius": 1}]}, "a position has 2"),
        ({"pursuers": [{"state": [0, 0]}]}, "pursuers.1.max_speed is missing"),
        ({"evader.radius": 0.1, "safety.rate": 100}, "safety.rate is 100, but .* = 50"),
        ({"evader.radius": 0.1, "safety.rate": 2, "dt": 0.5}, "safety.rate is 2, but .* = 1"),
        ({"evader.play": "fleeing", "evader.effort": 1.5}, "evader.effort is a share"),
    ],
)
def test_a_chase_that_cannot_be_played_is_refused(keys, message):
    with pytest.raises(InputError, match=message):
        load_game(CHASES / "straight.toml", keys)


@pytest.mark.parametrize(
    ("scenario", "keys", "digest"),
    [
        ("pursuit-scattered", {"evader.play": "random", "noise.process": 0.1}, "923603cf6e8f736e"),
        ("pursuit", {"evader.play": "fleeing", "bounds": [20, 20], "pursuers.*.max_speed": 5}, "9aec78cf9d1ad4e7"),
        ("pursuit-rl", {}, "ed8a33c75ee641b6"),
    ],
)
def test_a_linear_game_of_one_evader_has_the_columns_and_bits_that_it_had(scenario, keys, digest):
    episode = play(scenario, keys | {"duration": 3, "learner.method": "none"})
    assert episode.coordinator.game.state_columns()[-5:] == [
        "evader.vy",
        "captor",
        "capture_time",
        "closest_distance",
        "diverged",
    ]
    assert episode.result["digest"].startswith(digest)


def test_only_linear_agents_have_a_bellman_error():
    """Vehicles' samples would give exactly 0, however poor the critic."""
    keys = {"duration": 3, "noise.sensor": 0.001}
    assert play("pursuit-guards", keys).result["bellman_error"] is None
    assert 0 < play("pursuit-pairs", keys).result["bellman_error"] < 0.1


@pytest.mark.parametrize(
    ("model", "state", "control"),
    [("bicycle", [0, 0, 0, 2], [8, 0]), ("quadrotor", [0, 0, 0, 2, 0, 0, 0, 0.4], [0, 0.4, 0])],
)
def test_full_throttle_covers_no_more_ground_than_the_top_speed(model, state, control):
    script = [{"at": 0, "control": control}]
    evader = {"model": model, "state": state, "max_speed": 2, "play": "scripted", "script": script}
    keys = {"dt": 0.1, "duration": 10, "pursuers.1.state": [-500, 0], "evader": evader}
    episode = play(CHASES / "straight.toml", keys)
    assert episode.coordinator.game.rules.bodies(episode.trajectory.states)[-1, 1, 0] == pytest.approx(20)


def test_a_bicycle_backs_away_from_a_wall():
    pursuer = {"model": "bicycle", "state": [6.7, 0, 0, 0], "max_speed": 2, "radius": 0.2}
    evader = {"state": [0, 0], "max_speed": 1, "play": "scripted", "script": [{"at": 0, "control": [0, 0]}]}
    keys = {
        "dt": 0.05,
        "duration": 10,
        "bounds": [7, 7],
        "capture_radius": 0.3,
        "pursuers": [pursuer],
        "evader": evader,
    }
    assert play(CHASES / "straight.toml", keys | {"obstacles": [{"centre": [-5, -5], "radius": 1}]}).result["captured"]
