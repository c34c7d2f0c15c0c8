"""A cost of the user's own, against games whose values are known."""

from math import cos

import numpy as np
import pytest

import nashwire
from nashwire import InputError
from nashwire.loading import load_game
from nashwire.runtime.local import Episode
from support import ROOT
from support.chases import LINEAR

CONVERSE = ROOT / "tests/data/pursuit/loops/converse.toml"
STILL = {"play": "scripted", "script": [{"at": 0, "control": [0, 0]}]}


class Saddle(nashwire.Behaviour):
    """The saddle point of converse.py."""

    def act(self, seen):
        gap = seen.states[0, 1] - seen.states[1, 1]
        return [-(cos(2 * seen.state[0]) + 2) * gap] if seen.seat == 0 else [-gap / 4]


class Idle(nashwire.Behaviour):
    def act(self, seen):
        return [0]


def playing(pursuer):
    return {"behaviours": [{"agent": "pursuer-1", "use": pursuer}, {"agent": "evader", "use": Saddle}]}


@pytest.mark.parametrize(("pursuer", "value"), [(Saddle, 2.125), (Idle, 3.7511)])
def test_the_converse_game_costs_its_value(pursuer, value):
    episode = Episode(load_game(CONVERSE, playing(pursuer)), compiled=False)
    assert episode.result["cost"] == pytest.approx(value, rel=0.002)
    returns = episode.coordinator.game.rewards(0, episode.trajectory).sum(axis=0)
    assert returns == pytest.approx([-episode.result["cost"], episode.result["cost"]])


@pytest.mark.slow
def test_it_has_one_digest_compiled_over_mqtt_and_in_replay():
    keys = {"duration": 1, "noise.process": 0.1}
    result = nashwire.run(CONVERSE, mode="lockstep", set=keys)
    assert Episode(load_game(CONVERSE, keys), compiled=True).result["digest"] == result["digest"]
    replayed = nashwire.replay(result)
    assert (replayed["matches"], replayed["checked"]) == (True, "ticks")


def test_the_example_of_vamvoudakis_and_lewis_costs_its_value():
    """From "Online actor-critic algorithm to solve the continuous-time infinite horizon optimal control problem"."""

    def plant(x, u):
        g = cos(2 * x[0]) + 2
        return [x[1] - x[0], -x[0] / 2 - x[1] * (1 - g**2) / 2 + g * u[0]]

    class Optimal(nashwire.Behaviour):
        def act(self, seen):
            return [-(cos(2 * seen.state[0]) + 2) * seen.state[1]]

    scenario = {
        "game": "pursuit",
        "objective": lambda x, u, e, w: x @ x + u[0] ** 2,
        "duration": 10,
        "capture_radius": 0,
        "dynamics": {"model": plant},
        "pursuers": [{"state": [1, -1], "max_control": [20]}],
        "evader": STILL | {"model": "simple", "state": [0, 0], "max_speed": 1},
        "behaviours": [{"agent": "pursuer-1", "use": Optimal}],
    }
    assert Episode(load_game(scenario), compiled=False).result["cost"] == pytest.approx(1 / 2 + 1, rel=0.002)


def coasting(objective, **keys):
    """Linear bodies at constant velocity for 2 s. Two pursuers share the first evader, and one has the second."""
    states = [0, 0, 1, 0], [0, 1, 0, 0], [100, 0, 0, 0], [0, 4, 0, 0], [100, 3, 0, 1]
    return {
        "game": "pursuit",
        "objective": objective,
        "dt": 0.5,
        "duration": 2,
        "dynamics": LINEAR,
        "pursuers": [{"state": state} for state in states[:3]],
        "evaders": [STILL | {"state": state} for state in states[3:]],
        "faults": [{"agent": "pursuer-*", "kind": "stuck"}],
    } | keys


def test_the_cost_is_averaged_over_an_evaders_pursuers_and_summed_over_evaders():
    game = load_game(coasting(lambda x, u, e, w: np.sum((x[:2] - e[:2]) ** 2)))
    first, second = (8 / 3 + 32 + 18) / 2, (5**3 - 3**3) / 3  # the integrals of t² + 16, 9 and (3 + t)²
    assert Episode(game, compiled=False).result["cost"] == pytest.approx(first + second, rel=1e-12)


def test_a_cost_with_no_finite_value_ends_the_run_as_diverged():
    result = Episode(load_game(coasting(lambda x, u, e, w: np.sqrt(4.2 - e[1]))), compiled=False).result
    assert (result["outcome"], result["cost"], result["ticks"]) == ("diverged", None, 3)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"learner.method": "exact"}, "no exact solution is known for a cost of your own"),
        ({"learner.method": "neural"}, "`neural` learns the objectives"),
        ({"evader.play": "fleeing"}, "evader.max_speed is missing"),
        ({"objective": "time"}, "pursuers.1.max_speed is missing"),
    ],
)
def test_what_cannot_take_effect_under_it_is_refused(keys, message):
    with pytest.raises(InputError, match=message):
        Episode(load_game(CONVERSE, keys))


def straight(objective, evader, **keys):
    """A pursuer that stands far off, unless the keys say otherwise."""
    pursuer = {"model": "simple", "state": [-5, 0], "max_speed": 1}
    still = [{"agent": "pursuer-1", "kind": "actuator", "gain": 0}]
    scenario = {"game": "pursuit", "objective": objective, "dt": 0.25, "duration": 4, "capture_radius": 0.5}
    scenario |= {"dynamics": {"model": "simple"}, "pursuers": [pursuer], "evader": evader, "faults": still}
    return Episode(load_game(scenario | keys), compiled=False)


def driving(control, **keys):
    return {"max_speed": 1, "play": "scripted", "script": [{"at": 0, "control": control}]} | keys


def test_the_cost_is_never_asked_of_a_state_beyond_a_wall():
    """The evader reaches the wall after 1 s, and goes on pushing."""
    result = straight(lambda x, u, e, w: np.sqrt(6 - e[0]) ** 2, driving([1, 0], state=[5, 0]), bounds=[6, 6]).result
    assert (result["outcome"], result["cost"]) == ("escaped", pytest.approx(0.5))


@pytest.mark.parametrize(("model", "control", "entry"), [("bicycle", [1, 0], 3), ("linear", [1, 0], 2)])
def test_the_cost_is_never_asked_of_a_state_beyond_the_top_speed(model, control, entry):
    evader = driving(control, model=model, state=np.eye(4)[entry].tolist())
    keys = {"dynamics": LINEAR} if model == "linear" else {}
    assert straight(lambda x, u, e, w: e[entry], evader, **keys).result["cost"] == pytest.approx(4)


@pytest.mark.parametrize("power", [0, 1, 2])
def test_the_cost_ends_at_the_moment_of_capture(power):
    """The evader drives into the pursuer's radius after 2.6 s, within a tick. Its y is the time."""
    evader, pursuer = driving([0, 1], state=[0, 0]), {"state": [0, 3.1], "max_speed": 1}
    result = straight(lambda x, u, e, w: e[1] ** power, evader, pursuers=[pursuer]).result
    assert result["cost"] == pytest.approx(2.6 ** (power + 1) / (power + 1))


@pytest.mark.parametrize("gap", [3.0, 3.02, 3.1, 3.125])
def test_the_cost_is_never_asked_of_a_state_after_the_capture(gap):
    """The first rate has a pole within the last tick, and the second has no value inside the radius."""
    evader, keys = driving([0, 1], state=[0, 0]), {"pursuers": [{"state": [0, gap], "max_speed": 1}]}
    pole = straight(lambda x, u, e, w: (x[1] - e[1] - 0.375) ** -2, evader, **keys).result
    root = straight(lambda x, u, e, w: np.sqrt(x[1] - e[1] - 0.5), evader, **keys).result
    assert pole["cost"] == pytest.approx(8 - 1 / (gap - 0.375), rel=0.05)
    assert (root["outcome"], root["cost"]) == ("captured", pytest.approx((gap - 0.5) ** 1.5 / 1.5, rel=0.002))


def test_the_pursuers_forfeit_a_cost_with_no_value_whoever_moved_most():
    episode = straight(lambda x, u, e, w: np.log(2 - e[0]), driving([1, 0], state=[0, 0]))
    assert (episode.result["outcome"], episode.result["cost"]) == ("diverged", None)
    assert episode.coordinator.game.rewards(0, episode.trajectory)[-1, 0] < -1e6
