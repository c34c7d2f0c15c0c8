"""A user's f(x, u), against Python itself."""

import math

import numpy as np
import pytest

from nashwire import InputError
from nashwire.loading import load_game
from nashwire.runtime.local import Episode
from nashwire_games.pursuit.formulas.program import evaluate
from nashwire_games.pursuit.formulas.translation import translate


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


def test_a_formula_computes_what_python_does():
    source = '''
import numpy as np
from math import *
MASS, DRAG = 2.0, 0.3
WEIGHT = 9.81 * MASS

def f(x, u):
    """Anything that may be used."""
    a, (b, c) = x[0], (x[1], x[2])
    push = np.clip(u[0], -0.5, 0.5) / MASS - DRAG * abs(a) ** 1.5 + (WEIGHT if b >= c else -pi) * a**3
    turn = max(atan2(b, c), tanh(a)) + min(hypot(a, b), exp(c))
    return np.array([push, turn, -sqrt(2 + sin(a)) * log(2 + np.cos(b)) + atan(tan(c))])
'''
    exec(source, names := {})
    program, entries = translate(source, "f", 1)
    assert entries == ["a", "b", "c"]
    for *x, u in np.random.default_rng(2).uniform(-1, 1, (200, 4)).tolist():
        evaluate(program, 0, len(program), x, [u], [0.0] * len(program), out := [0.0] * 3)
        assert out == pytest.approx(names["f"](x, [u]), rel=1e-12)


@pytest.mark.parametrize("power", ["2.0", "3.0", "-1", "-2", "0", "17", "ORDER", "+x[1]", "1.5"])
@pytest.mark.parametrize("base", [-1.5, 0.0, 0.7])
def test_a_formula_takes_powers_as_python_does_and_is_nan_where_that_has_no_real_one(base, power):
    program, _ = translate(f"ORDER = 3\ndef f(x, u): return [x[0] ** {power}, 0]", "f", 1)
    evaluate(program, 0, len(program), [base, 2.0], [0.0], [0.0] * len(program), out := [0.0] * 2)
    try:
        expected = math.pow(base, eval(power, {"ORDER": 3, "x": [base, 2.0]}))
    except ValueError:
        expected = math.nan
    assert out[0] == pytest.approx(expected, rel=1e-12, nan_ok=True)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("    for i in x: pass\n    return [0, 0]", "line 2: `for i in x:` cannot be compiled"),
        ("    return [open('file'), 0]", "cannot be compiled"),
        ("    return [x[2], 0]", "x has 2 entries"),
        ("    return [speed, 0]", "speed is not defined"),
        ("    return [2 * u, 0]", "single numbers"),
        ("    return u", "returning a list"),
        ("    return [0, 0", "line 2"),
        ("    y = A60\n    return [0, 0]\nA0 = []" + "".join(f"\nA{i + 1} = [A{i}, A{i}]" for i in range(60)), "terms"),
    ],
    ids=["loop", "call", "index", "name", "array", "return", "syntax", "doubling"],
)
def test_a_formula_that_cannot_be_compiled_is_refused(body, message):
    with pytest.raises(InputError, match=message):
        scripted({"model": {"source": f"def f(x, u):\n{body}"}, "max_control": [1]}, [[0]])


def test_a_formula_with_no_finite_value_ends_the_run_as_diverged():
    evader = {"model": {"source": "def f(x, u): return [1 / x[0], 0]"}, "max_control": [1], "state": [0, 0]}
    result = Episode(scripted(evader, [[0]]), compiled=False).result
    assert (result["outcome"], result["cost"]) == ("diverged", None)
