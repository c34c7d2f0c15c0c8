"""Formulas as a request or a stored run gives them: text that is only read, and lists of operations."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nashwire import InputError
from nashwire.loading import load_game
from nashwire.runtime.local import Episode
from nashwire_games.pursuit.formulas import program
from nashwire_games.pursuit.formulas.functions import MATH, NUMPY
from nashwire_games.pursuit.formulas.listing import written
from nashwire_games.pursuit.formulas.reading import CostSizes, outputs_at, read_cost, read_model, speed_at
from nashwire_games.pursuit.formulas.symbols import Tape
from nashwire_schemas.formula import Formula
from nashwire_schemas.validation import validated


def read(source, inputs=1):
    return read_model("evader", Formula(source=source), inputs)


def python(source):
    exec(source, names := {})
    return names["f"]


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
    operations, entries = read(source)
    assert entries == ["a", "b", "c"]
    for *x, u in np.random.default_rng(2).uniform(-1, 1, (200, 4)).tolist():
        assert outputs_at(operations, x, [u]) == pytest.approx(python(source)(x, [u]), rel=1e-12)


@pytest.mark.parametrize(
    ("before", "rate"),
    [
        ("V = 18\nV /= 3.6", "V"),
        ("V: float = 5", "V"),
        ("V = 1\nW = 2 * V\nV = 7", "V + W"),
        ("V = W = 3\nV = V + 1", "V * W"),
        ("from math import log10 as log", "log(x[0])"),
        ("from math import sin as cos", "cos(x[0])"),
        ("pi = 3", "pi"),
        ("from math import atan2", "atan2(-x[1], -1)"),
        ("V = 2\nif __name__ == '__main__':\n    V = 3", "V"),
        ("V = 2\nimport os\ndef unused(): return os.sep\nprint(V)", "V"),
        ("", "x[-1] % 3 + max(1, x[0], 2)"),
    ],
)
def test_text_means_what_it_does_in_python(before, rate):
    source = f"{before}\ndef f(x, u): return [{rate}, 0]"
    assert outputs_at(read(source).operations, [20, 0], [0]) == pytest.approx(python(source)([20.0, 0.0], [0]))


@pytest.mark.parametrize("power", ["2.0", "3.0", "-1", "-2", "0", "17", "ORDER", "+x[1]", "1.5"])
@pytest.mark.parametrize("base", [-1.5, 0.0, 0.7])
def test_a_formula_takes_powers_as_python_does_and_is_nan_where_that_has_no_real_one(base, power):
    operations, _ = read(f"ORDER = 3\ndef f(x, u): return [x[0] ** {power}, 0]")
    try:
        expected = math.pow(base, eval(power, {"ORDER": 3, "x": [base, 2.0]}))
    except ValueError:
        expected = math.nan
    assert outputs_at(operations, [base, 2], [0])[0] == pytest.approx(expected, rel=1e-12, nan_ok=True)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("    for i in x: pass\n    return [0, 0]", "line 2: `for i in x:` cannot be read"),
        ("    return [open('file'), 0]", "open is not defined"),
        ("    return [x[2], 0]", "x has 2 entries"),
        ("    return [speed, 0]", "speed is not defined"),
        ("    return [2 * u, 0]", "single numbers"),
        ("    return [x[0] + cos(x[2]), x[1] + sin(x[2]), x[2] + u[0]]", "gives the next state"),
        ("    return [np.less(x[0], 1) + np.less(x[0], 2), 0]", "line 2: it adds two truth values"),
        ("    return u", "returning a list"),
        ("    return [0, 0", "line 2"),
        ("    return [A60, 0]\nA0 = []" + "".join(f"\nA{i + 1} = [A{i}, A{i}]" for i in range(60)), "single numbers"),
        ("    return [V, 0]\nV = 1\nif V > 0:\n    V = 5", "V may be set by `if V > 0:` in line 4"),
        ("    return [cos(1), 0]\ndef cos(a): return 1", r"`cos\(1\)` cannot be read"),
        ("    return [cos(1), 0]\nfrom mine import cos", "cos may be set by `from mine import cos`"),
        ("    return [cos(1), 0]\nfrom mine import *", "`from mine import \\*` cannot be read"),
        ("    return [V[0], 0]\nV = [1]\nW = V\nW[0] = 2", r"V may be set by `W\[0\] = 2`"),
        ("    return [V, 0]\nV = 1\ndef g():\n    global V\n    V = 2\ng()", r"V may be set by `g\(\)`"),
        ("    return [math.pi, 0]\nimport math\nmath.pi = 3", "math may be set by"),
        ("    V = V + 1\n    return [V, 0]\nV = 1", "V is used before the function assigns it"),
        ("    return [np.max(x[0], 0), 0]", "`np.max` cannot be read"),
        ("    return [sin(1, 2), 0]", "wrong number of arguments"),
        ("    return [0, 0]\n@twice\ndef f(x, u): return [0, 0]", "f may be set by the decorator of line 3"),
        ("    a = x[0]\n" + "    a = a * a\n" * 2000 + "    return [a, 0]", "the limit is 2,000"),
        ("    return [0, 0]\ndef f(x, u):\n" + "    a = x[0] ** 16\n" * 2000 + "    return [0, 0]", "20,000 steps"),
        ("    return [0, 0]\n" + "print()\n" * 201, r"line 203: `print\(\)` cannot be read"),
    ],
    ids=lambda text: text[-30:],
)
def test_text_that_cannot_be_read_is_refused(body, message):
    with pytest.raises(InputError, match=message):
        read(f"def f(x, u):\n{body}")


def test_a_formula_with_no_finite_value_ends_the_run_as_diverged():
    model = {"source": "def f(x, u): return [1 / x[0], 0]"}
    scenario = {"game": "pursuit", "objective": "time", "dynamics": {"model": "simple", "position": 2}}
    scenario["pursuers"] = [{"state": [500, 0], "max_speed": 1}]
    scenario["evader"] = {"model": model, "max_control": [1], "state": [0, 0], "max_speed": 1}
    result = Episode(load_game(scenario), compiled=False).result
    assert (result["outcome"], result["cost"]) == ("diverged", None)


@pytest.mark.parametrize(("library", "name"), [*((math, name) for name in MATH), *((np, name) for name in NUMPY)])
def test_each_function_equals_its_librarys(library, name):
    real, own = getattr(library, name), (MATH if library is math else NUMPY)[name]
    count = {"clip": 3, "real": 1, "imag": 1}.get(name) or getattr(getattr(np, name, None), "nin", 2)
    bitwise, leaves = name == "invert" or name.startswith("bitwise"), (tape := Tape()).leaves(program.STATE, count)
    operations = tape.program([own(*(leaf > 0 if bitwise else leaf for leaf in leaves))])
    values = [-7.25, -2.5, -1.0, -0.3, -0.0, 0.0, 0.5, 1.0, 1.5, 3.0, 40.0]
    for point in np.random.default_rng(0).choice(values, (150, count)).tolist():
        point = [value > 0 for value in point] if bitwise else point
        try:
            with np.errstate(all="ignore"):
                expected = float(real(*point))
        except ValueError:
            expected = math.nan
        expected = expected if math.isfinite(expected) else math.nan
        assert outputs_at(operations, point, []) == pytest.approx([expected], rel=1e-13, nan_ok=True), point


@pytest.mark.slow
def test_each_operation_gives_the_same_bits_compiled():
    import numba

    import nashwire_games.pursuit.compiled  # noqa: F401 - lets compiled code call `evaluate`

    compiled = numba.njit(lambda *arguments: program.evaluate(*arguments))
    a, b = (tape := Tape()).leaves(program.STATE, 2)
    unary = {program.SIN, program.COS, program.TAN, program.TANH, program.ASIN, program.ACOS}
    unary |= {program.SQRT, program.EXP, program.LOG, program.ABS}
    binary = set(range(program.ADD, program.AT_MOST + 1)) - unary - {program.CHOOSE}
    operations = tape.program([tape.record(one, [a] if one in unary else [a, b]) for one in sorted(unary | binary)])
    rng, rows = np.random.default_rng(0), np.array(operations)
    special = rng.choice([0.0, -0.0, 1, -1, 2, -3, 0.5, 1e299, -1e299, 1e-320, 1e18, math.inf, math.nan], (2000, 2))
    for x in (*special, *rng.normal(size=(5000, 2)) * 10.0 ** rng.integers(-3, 4, (5000, 2))):
        compiled(rows, 0, len(rows), x, x, np.zeros(len(rows)), out := np.zeros(len(unary | binary)))
        assert list(map(repr, out.tolist())) == list(map(repr, outputs_at(operations, x, x))), x


GLIDER = {"operations": ["input 0", "constant 0.1", "multiply 0 1", "output 0", "output 2"], "sizes": [2, 1]}


def test_operations_are_stored_and_read_without_loss():
    operations, names = read("def f(x, u):\n    _, far = x\n    return [0.1 + far ** u[0], -0.0 if far < 1 else 1e-7]")
    stored = Formula(operations=written(operations), sizes=[2, 1], names=names)
    assert repr(tuple(read_model("evader", stored, 1))) == repr((operations, ["", "far"]))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"operations": ["state 2"]}, "operation 0, 'state 2': an operand must be an index of the state"),
        ({"operations": ["input 1"]}, "an index of the input"),
        ({"operations": ["input -1"]}, "an index of the input"),
        ({"operations": ["input 0", "add 0 1"]}, "an earlier operation"),
        ({"operations": ["input 0", "add 0"]}, "add takes 2 operands"),
        ({"operations": ["eval 0"]}, "no such operation"),
        ({"operations": ["constant x"]}, "not a finite number"),
        ({"operations": ["constant nan"]}, "not a finite number"),
        ({"operations": ["input 0", *["output 0"] * 3]}, "3 rates for a state of 2"),
        ({"operations": ["input 0"] * 2001}, "limit of 2,000"),
        ({"sizes": [2, 2]}, "the 1 inputs of max_control"),
        ({"sizes": [2, 1, 2, 1]}, "it needs a state"),
        ({"sizes": None}, "sizes is missing"),
        ({"names": ["a"]}, "one entry for each"),
        ({"names": ["a", "a"]}, "should all differ"),
        ({"source": "def f(x, u): return [0, 0]"}, "either `source` or `operations`"),
        ({"function": "g"}, "function would have no effect"),
    ],
)
def test_unsound_operations_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        read_model("evader", validated(Formula, GLIDER | change, "model"), 1)


NAMES = ["state", "input", "constant", "output", "choose", "power", "divide", "log", "modulo", "asin"]
LINE = st.tuples(st.sampled_from(NAMES), st.lists(st.sampled_from(["0", "1", "2", "5", "nan", "1e308"]), max_size=3))


@given(st.lists(LINE, max_size=3))
def test_any_operations_are_evaluated_or_refused(lines):
    lines = ["state 1", "input 0", *(" ".join([name, *operands]) for name, operands in lines)]
    try:
        equations = read_model("evader", Formula(operations=[*lines, "output 0", "output 1"], sizes=[2, 1]), 1)
    except InputError:
        return
    assert outputs_at(equations.operations, [3, -4], [5]) == [-4, 5]


def test_a_cost_in_text_takes_the_evaders_entries_after_the_pursuers():
    cost = Formula(source="def f(x, u, e, w): return x[2] + 10 * u[0] + 100 * e[0] + 1000 * w[1]")
    assert outputs_at(read_cost(cost, CostSizes(3, 1, 2, 2)), [0, 0, 1, 3, 0], [2, 0, 4]) == [4321]
    with pytest.raises(InputError, match=r"objective: .* x has 2 entries"):
        read_cost(cost, CostSizes(2, 1, 2, 2))


def test_a_models_speed_is_that_of_its_position():
    assert speed_at(read("def f(x, u): return [3 * u[0], x[2], 99]").operations, [0, 0, 8], [2], 2) == 10
