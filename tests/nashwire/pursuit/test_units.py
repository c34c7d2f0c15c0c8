"""No constant has units, and a key either takes effect or is refused."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nashwire import InputError
from nashwire.loading import load_game
from nashwire.runtime.local import Episode
from support import PURSUIT, table


def rescaled(scenario, length, time, cost):
    """The same game where a metre, a second and a unit of cost are these many new units. A state stays [x, v]."""
    p, control = scenario["dynamics"]["position"], length / time**2
    D = np.repeat([length, length / time], p)

    def agent(body):
        limit = {"max_acceleration": body["max_acceleration"] * control} if "max_acceleration" in body else {}
        return limit | {"state": (D * body["state"]).tolist(), "R": body["R"] * cost / time / control**2}

    A = D[:, None] * np.array(scenario["dynamics"]["A"]) / D / time
    A[:p] = np.eye(p, 2 * p, p)
    return scenario | {
        **{key: scenario[key] * time for key in ("dt", "duration")},
        "capture_radius": scenario["capture_radius"] * length,
        "Q": (cost / time * np.array(scenario["Q"]) / D**2).tolist(),
        "dynamics": scenario["dynamics"] | {"A": A.tolist()},
        "pursuers": [agent(body) for body in scenario["pursuers"]],
        "evader": scenario["evader"] | agent(scenario["evader"]),
        "noise": {name: size * length for name, size in scenario["noise"].items()},
    }


powers = st.floats(-4, 4).map(lambda power: 10.0**power)


@pytest.mark.long
@given(
    st.sampled_from(["paper", "drag", "duel", "weak-link", "orbit", "unstable"]),
    st.sampled_from(["adp", "q", "sysid", "paper", "exact", "none"]),
    st.sampled_from(["nash", "fleeing", "random"]),
    st.booleans(),
    st.tuples(powers, powers.map(np.sqrt), powers),
)
@settings(max_examples=40)
def test_a_game_in_other_units_is_the_same_run(name, method, play, noisy, units):
    # One number is the noise of positions and velocities alike, so a noisy game has no twin in other units of time.
    length, time, cost = units[0], 1.0 if noisy else float(units[1]), units[2]
    noise = {"sensor": 0.001, "process": 0.01} if noisy else {}
    scenario = table(name, learner={"method": method}, duration=2.5, noise=noise)
    scenario["pursuers"][0]["max_acceleration"] = 40.0
    other = rescaled(scenario, length, time, cost)
    if play != "nash":
        scenario["evader"]["play"] = play
        other["evader"] |= {"play": play, "effort": length / time**2}
    games = load_game(scenario), load_game(other)
    one, two = (Episode(game) for game in games)
    assert (one.result["outcome"], one.result["ticks"]) == (two.result["outcome"], two.result["ticks"])
    actions = one.trajectory.actions
    np.testing.assert_allclose(two.trajectory.actions * time**2 / length, actions, atol=1e-6 * np.abs(actions).max())
    for key, unit in (
        ("cost", cost),
        ("game_value", cost),
        ("closest_distance", length),
        ("nash_distance", 1),
        ("exploitability", 1),
        ("pursuer_regret", cost),
    ):
        assert two.result[key] == (one.result[key] and pytest.approx(one.result[key] * unit, rel=1e-5, abs=1e-6 * unit))


def test_the_game_in_kilometres_costs_what_it_does_in_metres():
    metres, kilometres = (Episode(load_game(name)).result for name in ("pursuit", PURSUIT / "km.toml"))
    assert kilometres["cost"] == pytest.approx(metres["cost"], rel=1e-9)


@pytest.mark.parametrize("cost", [1.0, 3.5e5, 1e-24])
def test_an_orbit_in_si_units_costs_about_its_value(cost):
    keys = {"Q": [cost, cost, 0, 0], "pursuers.1.R": 1e9 * cost, "evader.R": 4e9 * cost}
    result = Episode(load_game(PURSUIT / "orbit-leo.toml", keys)).result
    assert result["game_value"] == pytest.approx(7.036e8 * cost, rel=1e-3, abs=0)
    assert result["cost"] == pytest.approx(7.036e8 * cost, rel=0.05, abs=0)


def test_probing_costs_a_sluggish_evader_little():
    assert Episode(load_game("pursuit", {"evader.R": 1e5})).result["cost"] == pytest.approx(24.22, rel=0.07)


def test_limits_void_the_announced_guarantee():
    assert "void the guarantee" in load_game("pursuit", {"pursuers.*.max_acceleration": 1}).introduction()[0]


A = table()["dynamics"]["A"]
STEPS = [{"at": 0.1, "control": [1, 0]}, {"at": 0.102, "control": [0, 1]}]


@pytest.mark.parametrize(
    ("keys", "named"),
    [
        ({"learner.first_weights": [1, 1, 1, 1, 1, 1]}, "learner.first_weights"),
        ({"learner.method": "none", "learner.communication": False}, "learner.communication"),
        ({"evader.effort": 2}, "evader.effort"),
        ({"evader.script": STEPS[:1]}, "evader.script"),
        ({"evader.play": "scripted", "evader.script": STEPS}, "evader.script"),
        ({"changes": [{"at": 0.001, "A": A}, {"at": 0.01, "A": A}]}, "changes"),
        ({"scatter.position": 3}, "scatter"),
        ({"pursuers.*.Q": 1}, "Q"),
    ],
)
def test_a_key_that_would_do_nothing_is_refused(keys, named):
    with pytest.raises(InputError, match=f"^pursuit: {named}.* no effect"):
        load_game("pursuit", keys)


def test_times_shorter_than_a_tick_take_effect():
    keys = {"changes": [{"at": 0.001, "A": table("drag")["dynamics"]["A"]}], "learner.interval": 0.001, "duration": 0.6}
    episode = Episode(load_game("pursuit", keys))
    assert episode.result["game_value"] == pytest.approx(24.967308, rel=1e-6)
    assert len(set(episode.trajectory.policies)) > 20  # each lands a tick after its data
