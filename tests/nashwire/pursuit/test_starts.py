"""Random starts are clear of the other side and of the target, and a field with no room is refused."""

from functools import partial

import numpy as np
import pytest

import nashwire
from nashwire import InputError
from nashwire.loading import load_game

ARENA = {
    "game": "pursuit",
    "objective": "time",
    "dt": 0.1,
    "capture_radius": 1.5,
    "scatter": {"position": 4},
    "dynamics": {"model": "simple"},
    "pursuers": [{"count": 3, "max_speed": 1.5}, {"state": [1, 1], "max_speed": 1.5}],
    "evaders": [{"count": 2, "max_speed": 1}, {"state": [-2, -2], "max_speed": 1}],
}
GAMES = {
    "chase": (ARENA, {}),
    "target": (ARENA, {"objective": "target", "target": [2, -2]}),
    "cluttered": ("pursuit-teams", {"capture_radius": 3}),
    "linear": ("pursuit-rl", {"pursuers.1.count": 3, "capture_radius": 0.5}),
    "given evader": ("pursuit-rl", {"evader.state": [0, 0, 0, 0], "capture_radius": 0.5}),
    "given pursuer": ("pursuit-rl", {"pursuers.1.state": [0, 0, 0, 0], "capture_radius": 0.5}),
}


@pytest.mark.parametrize("name", GAMES)
def test_no_seed_decides_the_game_at_its_start(name):
    game = load_game(*GAMES[name])
    radius, evading, nearest = game.scenario.capture_radius, np.array(game.sides, bool), []
    for seed in range(100):
        places = game.reseeded(seed).starts[:, :2]
        others = [*places[~evading], *([game.scenario.target] if game.scenario.target else [])]
        nearest.append(np.linalg.norm(places[evading, None] - others, axis=2).min())
    assert radius <= min(nearest) < 1.1 * radius


@pytest.mark.slow
@pytest.mark.parametrize("name", [pytest.param("target", marks=pytest.mark.long), "linear"])
def test_an_environment_draws_the_starts_that_a_run_has(name):
    scenario, keys = GAMES[name]
    game, env = load_game(scenario, keys), nashwire.parallel_env(scenario, set=keys)
    for seed in range(30):
        seen = env.reset(seed=seed)[0]
        assert [seen[agent][1:3] for agent in game.agents] == pytest.approx(game.reseeded(seed).starts[:, :2], abs=1e-5)


def test_given_starts_may_be_within_the_capture_radius():
    assert load_game("pursuit", {"capture_radius": 50}).starts[0].tolist() == [3, 1, 2, 0]


@pytest.mark.parametrize(
    ("scenario", "keys"),
    [
        ("pursuit-teams", {"pursuers.1.count": 300, "pursuers.1.radius": 0.5}),
        ("pursuit-rl", {"capture_radius": 3}),
        (ARENA, {"capture_radius": 20}),
    ],
)
def test_a_field_with_no_room_is_refused(scenario, keys):
    with pytest.raises(InputError, match=r"scatter\.position: there is no room to start"):
        load_game(scenario, keys)


@pytest.mark.long
@pytest.mark.parametrize(
    ("scenario", "keys"),
    [
        ("pursuit-rl", {"scatter.position": 0.1, "capture_radius": 0.17}),
        (ARENA, {"capture_radius": 6.5, "pursuers.2.state": [20, 20], "evaders.2.state": [-20, -20]}),
    ],
)
def test_an_environment_refuses_the_seeds_that_a_run_refuses(scenario, keys):
    def has_room(start, seed):
        try:
            start(seed=seed)
        except InputError as error:
            assert "there is no room to start" in str(error)  # noqa: PT017 - only some seeds raise
            return False
        return True

    roomy = [has_room(partial(load_game, scenario, keys), seed) for seed in range(30)]
    assert 0 < sum(roomy) < len(roomy)
    env = nashwire.parallel_env(scenario, set=keys | {"seed": roomy.index(True)})
    assert [has_room(env.reset, seed) for seed in range(30)] == roomy


def test_a_replay_takes_random_starts_from_the_record(monkeypatch):
    """As for a run that was stored before starts were drawn clear of the other side."""
    with monkeypatch.context() as earlier:
        earlier.setattr("nashwire_games.pursuit.referee.starts._part_sides", lambda *_: True)
        result = nashwire.run("pursuit-rl", mode="local", seed=3)
    assert result["capture_time"] == 0
    replayed = nashwire.replay(result)
    assert (replayed["matches"], replayed["checked"]) == (True, "ticks")


def test_a_record_cannot_move_a_given_start_or_put_a_random_one_out_of_reach():
    game = load_game(*GAMES["given evader"])
    moved = game.started_as({"pursuer-1.x": 0.25, "pursuer-1.y": 99.0, "evader.x": 0.25})
    assert (moved.starts != game.starts).tolist() == [[True, False, False, False], [False] * 4]


def test_a_crowd_that_fits_keeps_its_margin():
    places = load_game("pursuit-teams", {"pursuers.1.count": 150, "pursuers.1.radius": 0.5}).starts[:150, :2]
    assert (np.linalg.norm(places[:, None] - places, axis=2) + 9 * np.eye(150)).min() >= 0.5 + 0.5 + 0.1


def test_a_scenario_that_would_take_long_to_load_is_refused():
    models = [{"source": f"def f(x, u): return [u[0], {number} * u[1]]"} for number in range(101)]
    pursuers = [{"model": model, "max_speed": 2, "max_control": [1, 1]} for model in models]
    with pytest.raises(InputError, match="100 different models"):
        load_game(ARENA | {"pursuers": pursuers})
    dynamics = {"A": np.eye(150).tolist(), "B": np.eye(150).tolist(), "position": 2}
    with pytest.raises(InputError, match="times 200 different evaders"):
        load_game("pursuit-pairs", {"dynamics": dynamics, "evaders": [{"R": 1 + number} for number in range(200)]})


@pytest.mark.slow
def test_a_request_for_a_field_with_no_room_is_refused(serve):
    keys = {"pursuers.1.count": 300, "pursuers.1.radius": 0.5}
    answer = serve("platform").post("/api/runs", json={"scenario": "pursuit-teams", "mode": "local", "set": keys})
    assert answer.is_client_error
    assert "there is no room to start" in answer.text
