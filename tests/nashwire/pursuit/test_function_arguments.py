"""Which parameter of a user's function takes what, against a call of the function by name."""

import numpy as np
import pytest

from nashwire import InputError
from nashwire.games.pursuit.user_functions import read_functions
from nashwire_games.pursuit.formulas.reading import CostSizes, outputs_at, read_cost, read_model
from nashwire_schemas.formula import Formula

X, U, E, W = np.array([[1.0, 2.0], [30.0, 50.0], [7.0, 11.0], [0.3, 0.9]])


def rates(model):
    table = {"pursuers": [{"model": model, "max_control": [1, 1]}]}
    read_functions(table, None)
    return outputs_at(read_model("", Formula(**table["pursuers"][0]["model"]), 2).operations, X, U)


def rate_of_cost(objective):
    table = {"game": "pursuit", "objective": objective, "dynamics": {"model": "simple"}}
    read_functions(table := table | {"pursuers": [{"max_speed": 1}], "evader": {"max_speed": 1}}, None)
    return outputs_at(read_cost(Formula(**table["objective"]), CostSizes(2, 2, 2, 2)), [*X, *E], [*U, *W])[0]


@pytest.mark.parametrize(
    ("model", "arguments"),
    [
        (lambda u, x: u - 2 * x, (U, X)),
        (lambda action, state: action - 2 * state, (U, X)),
        (lambda q, a, mass=2.0: a / mass - q, (X, U)),
        (lambda x, x_ref: x_ref - 2 * x, (X, U)),
        (lambda x, _: -x, (X, U)),
        (lambda _, x, u: u - 2 * x, (0, X, U)),
        (lambda *both: both[1] - 2 * both[0], (X, U)),
        (lambda x, u, time=0.5: u / time, (X, U)),
        (lambda x, u, gain=3.0, t=0.0: gain * u, (X, U)),
        (lambda t, x, v=1.0, omega=0.0: np.hstack([v * x[1], omega]), (0, X, *U)),
        (lambda t, x, v, omega, length=2.0: [v, omega / length], (0, X, *U)),
        (lambda t, x, u1, u2: [u1, 2 * u2], (0, X, *U)),
        (lambda t, x, a_x, a_y: [a_x, 2 * a_y], (0, X, *U)),
        (lambda t, x, u1=0.0, u2=0.0: x * u1 + u2, (0, X, *U)),
        (lambda t, x, control, mass=2.0: control / mass, (0, X, U)),
        (lambda t, action, state, mass=2.0: action / mass - state, (0, U, X)),
        (lambda t, x, mass=2.0, u=0.0: u / mass - x, (0, X, 2.0, U)),
        (lambda x, push, u=0.3: push - u * x, (X, U)),
        (lambda t, x, u, params=None: u * params.get("gain", 3), (0, X, U, {})),
        (lambda t, x, u, params=None: u * (4 if params is None else params["gain"]), (0, X, U)),
        (lambda t, x, u, params={"gain": 5}: u * params.get("gain", 3), (0, X, U)),
        (lambda t, state, cmd, par: [cmd[0] * par.get("gain", 3), state[1]], (0, X, U, {})),
    ],
)
def test_a_models_parameters_take_what_their_names_say(model, arguments):
    assert rates(model) == pytest.approx(model(*arguments))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (lambda t, x: [x[1], -x[0]], "t is taken for the time"),
        (lambda x, t: [x[1], -x[0]], "t is taken for the time"),
        (lambda u, k: u * k, "its names suggest another order"),
        (lambda tau, x, u: u, "its argument tau has no value"),
        (lambda x, u, t=5.0: u * t, "depends on the time.* If the parameter is a constant"),
        (lambda x, u, time=0.0: u * time, "depends on the time"),
        (lambda t, x, v, w=0.0: [v, w], r"not clear which of \(v, w\)"),
        (lambda x, v=1.0, w=0.0: np.hstack([v, w]), r"not clear which of \(v, w\)"),
        (lambda t, x, turn_cmd=0.0, speed=0.0: x * turn_cmd + speed, r"not clear which of \(turn_cmd, speed\)"),
        (lambda t, x, g=9.81, drag=0.1: [x[1], -g - drag * x[1]], r"not clear which of \(g, drag\)"),
        (lambda t, x, v=1.0, length=2.0: [v, v / length], r"not clear which of \(v, length\)"),
        (lambda t, x, wind=0.0, mass=2.0: [wind, x[0] / mass], r"not clear which of \(wind, mass\)"),
        (lambda t, x, u_max=2.0, u_min=-2.0: [u_max, u_min], r"not clear which of \(u_max, u_min\)"),
        (lambda x, u_max=2.0: u_max * x, "u_max would be given u"),
        (lambda t, x, wind=(0.3, 0.1): [wind[0], wind[1]], "wind would be given u"),
        (lambda t, x, push, options: [push[0], push[1]], r"push = u\[0\], options = u\[1\]"),
        (lambda x, u: [u * x[0], 1], "a list that holds an array of 2 numbers"),
        ({"source": "def f(t, x): return [x[1], -x[0]]"}, "t is taken for the time"),
    ],
)
def test_a_model_whose_parameters_are_unclear_is_refused(model, message):
    with pytest.raises(InputError, match=message):
        rates(model)


@pytest.mark.parametrize("names", ["x, e, u, w", "xp, xe, up, ue", "x_pursuer, x_evader, u_pursuer, u_evader"])
def test_a_costs_parameters_take_what_their_names_say(names):
    source = "def f({0}, {1}, {2}, {3}): return {0}[0] + 2 * {1}[0] + 3 * {2}[0] + 4 * {3}[0]".format(
        *names.split(", ")
    )
    exec(source, defined := {})
    expected = pytest.approx(defined["f"](X, E, U, W))
    assert rate_of_cost(defined["f"]) == expected
    assert rate_of_cost({"source": source}) == expected


@pytest.mark.parametrize(
    ("cost", "message"),
    [
        (lambda x, y, u, v: x[0] - y[0], "its names suggest another order"),
        (lambda x, e, x_dot, e_dot: x[0] - e[0], "its names suggest another order"),
        (lambda x, u, q=1.0, r=0.1: np.sum(q * x**2 + r * u**2), "q would be given e in place of its default"),
        (lambda x, u, e, gain=2.0: np.linalg.norm(gain * (x - e)), "gain would be given w"),
        (lambda x, u, e, weights=(1.0, 2.0): np.dot(weights, (x - e) ** 2), "weights would be given w"),
        (lambda x, u, e, w_=[1.0, 2.0]: np.dot(w_, (x - e) ** 2), "w_ has a default, so it may be a weight"),
        (lambda x, u, e, w=2.0: np.sum(w * (x - e) ** 2), "w has a default, so it may be a weight"),
        (lambda x, u, e, W=X: np.sum(W * (x - e) ** 2), "W has a default, so it may be a weight"),
    ],
)
def test_a_cost_whose_parameters_are_unclear_is_refused(cost, message):
    with pytest.raises(InputError, match=message):
        rate_of_cost(cost)
