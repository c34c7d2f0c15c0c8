"""A user's Python function as a model or a cost, against the function itself."""

import math
import runpy
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import nashwire
from nashwire import InputError
from nashwire.experiments.episodes import Setup, fingerprint
from nashwire.games.pursuit.user_functions import read_functions
from nashwire.loading import load_game
from nashwire.runtime.local import Episode
from nashwire_games.pursuit.formulas.reading import CostSizes, outputs_at, read_cost, read_model
from nashwire_schemas.formula import Formula
from support import ROOT, nashwire_json
from support.cars import CAR, RATES, car


def slow_car(x, u):
    return car(x, u, 4)


@pytest.fixture
def traced(car_file):
    """Gives the equations of a source's f, which has two inputs and no given start, and f itself."""

    def trace(source):
        folder = car_file(source).parent
        table = {"pursuers": [{"model": "car.py:f", "max_control": [1, 1]}]}
        read_functions(table, folder.joinpath)
        return read_model("", Formula(**table["pursuers"][0]["model"]), 2), runpy.run_path(folder / "car.py")["f"]

    return trace


def assert_same(equations, function):
    for point in np.random.default_rng(7).normal(0, 2, (60, len(equations.names) + 2)):
        x, u = point[:-2], point[-2:]
        expected = np.asarray(function(x.copy(), u.copy()), float).ravel()
        assert outputs_at(equations.operations, x, u) == pytest.approx(expected, rel=1e-9, abs=1e-12)


AT_FIVE_METRES_A_SECOND = {
    "divided": f"V = 18\nV /= 3.6\ndef f(x, u): return {RATES}",
    "under an if": f"V = 18\nif V > 10:\n    V = 5\ndef f(x, u): return {RATES}",
    "default": f"def f(x, u, V=5): return {RATES}",
    "decorator": f"V = 10\ndef half(g): return lambda *a: np.array(g(*a)) / 2\n@half\ndef f(x, u): return {RATES}",
    "own cos": "def cos(a): return 5 * math.cos(a)\ndef f(x, u): return [cos(x[2]), 5 * sin(x[2]), u[0]]",
    "renamed": "from math import log10 as log\ndef f(x, u): return [log(1e5 + x[1]) * cos(x[2]), sin(x[2]), u[0]]",
    "python-control": f"def f(t, x, u, params):\n    V = params.get('speed', 5)\n    return {RATES}",
    "odeint": f"V = 5\ndef f(x, t, u): return {RATES}",
    "scalar control": "def f(x, u): return np.array([5 * cos(x[2]), 5 * sin(x[2]), math.tan(u)])",
    "columns": "def f(x, u): return np.array([[5 * cos(x[2, 0])], [5 * sin(x[2, 0])], [u[0, 0]]])",
    "rows": "def f(x, u): return np.stack([5 * np.cos(x[:, 2]), 5 * np.sin(x[:, 2]), u[:, 0]], axis=1)",
}


@pytest.mark.parametrize("name", AT_FIVE_METRES_A_SECOND)
def test_a_file_means_what_python_says(name, car_file):
    result = Episode(load_game(car_file(AT_FIVE_METRES_A_SECOND[name])), compiled=False).result
    assert (result["outcome"], result["cost"]) == ("captured", pytest.approx(19.5 / 5))


@pytest.mark.filterwarnings("ignore:the matrix subclass", "ignore:Arrays of 2-dimensional vectors")
@pytest.mark.parametrize(
    "expression",
    [
        "np.array([x[2], 1], dtype=float) * np.asarray(u, dtype=np.float64) + float(x[0])",
        "np.array([x[2], u[0]], dtype=np.float32)",
        "np.clip(u, [-1, -np.inf], 0.5) + np.clip(x[2], None, 1) + x[:2].clip(-1, 1)",
        "u / np.linalg.norm(x) + np.linalg.norm(x, 1) + np.linalg.norm(np.outer(u, x), np.inf, axis=1)",
        "np.array([[1, 2, 0], [0, 1.5, 3]]) @ x + np.eye(2).dot(u) + np.dot(x, x) + np.diag(u).T @ u",
        "np.linalg.solve([[x[0], 1], [x[2], u[0]]], u) + np.linalg.inv(np.diag([2.0, 3.0])) @ u",
        "np.linalg.inv(np.outer(x, x) + np.eye(3))[0, 1:] * np.linalg.det([[0, x[2]], u])",
        "np.cross(x, [0, 1, u[0]])[::2] + np.einsum('i,i', x, x) + np.trace(np.outer(u, u))",
        "np.concatenate([x[2:], u[:1]]) + np.hstack((x[0], 1)) + np.r_[u[1], 2] + np.append(x[:1], 3)",
        "np.vstack([u, x[1:]]).mean(axis=0) + np.sum(x**2) + x.max() + np.min([x[2], u[0]]) + np.cumsum(x)[1:]",
        "np.where(u > x[2], np.sign(u), 2) + np.maximum(u, 0) + (x[2] > 0) * u + np.any((u > 0) & (u < 1))",
        "(x[2] + np.pi) % (2 * np.pi) - np.pi, math.fmod(x[0], 2) + x[1] // 0.3",
        "min(x[2], u[0], 1) + max(abs(v) for v in x), sum(x) + round(x[0]) + int(x[1]) + pow(2, u[0])",
        "np.interp(x[2], [-1, 0, 2], [3, 1, 4]), np.polyval([1, 2, 3], u[0]) + np.poly1d([2.0, 1])(x[0])",
        "np.sinc(x[2]) + np.round(x[0], 1), math.dist(u, x[:2]) + math.fsum(u) + math.prod(u) + np.isclose(x[0], 1, 1)",
        "np.divide(u, x[2], out=np.zeros(2), where=u > 0) + np.full(2, x[0]) + np.ones_like(u) + np.tile(x[1], 2)",
        "np.asarray(np.matrix([[1.0, 2], [0, x[2]]]) * np.matrix(u).T).ravel()",
        "u[0] if x[2] > 0 and not x[1] > 1 or x[0] == 3 else -1, isinstance(x[0], float) + np.isscalar(u[0])",
        "np.block([[np.zeros((1, 1)), x[:1, None]], [u[None]]]).astype(float) @ np.atleast_1d(u).copy()",
        "x[2] * __import__('scipy.linalg').linalg.expm(np.eye(2)) @ u",
        "np.linalg.multi_dot([np.eye(2), np.outer(u, u), x[1:]]) + np.linalg.matrix_power(np.diag(u), 2)[0] + x.std()",
    ],
)
def test_numpy_and_math_compute_what_they_do_on_numbers(expression, traced):
    assert_same(*traced(f"def f(x, u):\n    a, b = {expression}\n    return [a, b, x[2]]"))


STYLES = {
    "filled in": """
        OUT = np.zeros(4)
        def f(x, u):
            push = np.empty(2)
            for i in range(2):
                push[i] = math.tanh(u[i])
            OUT[:2], OUT[2:] = x[2:4], push
            OUT[2:] -= 0.1 * x[2:4]
            x[0] = 0
            return OUT
        """,
    "branches": """
        def f(x, u):
            speed = x[2]
            if abs(speed) < 0.5:
                return np.zeros(3)
            if speed > 0:
                drag = math.sqrt(speed)
            elif speed < 0:
                drag = -math.log(-speed)
            u[u > 1] = 1
            return [speed * u[0], drag, u[1] - drag]
        """,
    "ten branches": """
        def f(x, u):
            total = x[0]
            for i in range(10):
                if x[1] * i > u[0] + 1 / (i + 1):
                    total = sin(total) + i
            return [total, u[1]]
        """,
    "objects": """
        class Tyre(typing.NamedTuple):
            grip: float
            def force(self, slip): return self.grip * math.atan(slip)
        @dataclasses.dataclass(frozen=True, slots=True)
        class Body:
            inertia: np.ndarray
            @property
            def mass(self): return float(self.inertia[0])
        class Base:
            def rates(self, x, u): return [cos(x[2]), sin(x[2]), 0]
        class Car(Base):
            tyre = Tyre(2.0)
            def __init__(self): self.body, self.out = Body(np.array([3.0])), np.zeros(3)
            @staticmethod
            def wrap(angle): return math.atan2(sin(angle), cos(angle))
            def rates(self, x, u):
                self.out[:] = super().rates(x, u)
                self.out[2] = self.tyre.force(self.wrap(u[0])) / self.body.mass + Tyre(x[0]).force(u[1])
                return self.out
        f = Car().rates
        """,
    "closures": """
        from numpy import *
        @functools.cache
        def turn(angle): return array([[cos(angle), -sin(angle)], [sin(angle), cos(angle)]])
        def make(gain, squash=math.tanh):
            def rates(x, u, bias):
                from math import exp
                import numpy.linalg as la
                return [*(turn(x[2]) @ u), gain[0] * squash(la.norm(u)) + exp(bias * x[0])]
            return rates
        f = functools.partial(make(ones(1)), bias=0.1)
        """,
    "guards": """
        def f(x, u):
            assert len(x) == 2 and np.all(np.isfinite(x))
            print(f"{x[0]:.2f}", x)
            return u
        """,
}


@pytest.mark.parametrize("style", STYLES)
def test_ordinary_python_computes_what_it_does_on_numbers(style, traced):
    assert_same(*traced(STYLES[style]))


@pytest.mark.slow
def test_a_function_under_numba_is_read_as_its_python(traced):
    assert_same(*traced("import numba\n@numba.njit\ndef f(x, u): return np.array([cos(x[1]), u[0] * u[1]])"))


def test_a_control_may_be_spread_over_arguments(traced):
    equations, f = traced("def f(t, y, speed, turn): return [speed * cos(y[2]), speed * sin(y[2]), turn]")
    assert_same(equations, lambda x, u: f(0, x, *u))


def test_an_infinite_step_may_lead_to_a_finite_rate(traced):
    equations, _ = traced("def f(x, u): return [1 / (1 + np.exp(-x[0])), np.arctan(u[0] / x[1]), min(1 / x[1], 5)]")
    found = outputs_at(equations.operations, [-1000, 0, 0], [-1, 0])
    assert found == pytest.approx([0, -math.pi / 2, 5])


def test_a_file_may_use_common_functions_with_no_import_and_its_own_come_first(car_file):
    path = car_file("")
    source = "def sin(a): return 0\ndef f(x, u): return [clip(9, 0, 5) * cos(x[2]), sin(1), np.sign(pi) * u[0]]"
    path.with_suffix(".py").write_text(source)
    assert Episode(load_game(path), compiled=False).result["cost"] == pytest.approx(19.5 / 5)


def test_a_default_model_may_be_overridden_by_every_agent(car_file):
    game = load_game(car_file("def f(x, u): return x"), {"pursuers.1.model": "dubins"})
    assert Episode(game, compiled=False).result["cost"] == pytest.approx(19.5 / 10)


def test_a_branch_that_raises_has_no_value(traced):
    equations, _ = traced("def f(x, u):\n    if x[0] < 0:\n        raise ValueError('behind')\n    return u")
    assert outputs_at(equations.operations, [1, 0], [2, 3]) == [2, 3]
    assert np.isnan(outputs_at(equations.operations, [-1, 0], [2, 3])).all()


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def f(x, u): return u + np.random.normal()", "different results when it is called twice"),
        ("n = 0\ndef f(x, u):\n    global n\n    n += 1\n    return u * n", "different results"),
        ("last = np.zeros(2)\ndef f(x, u):\n    last[:] = 0.9 * last + u\n    return last", "different results"),
        ("def f(t, x, u): return u * sin(t)", "depends on the time"),
        ("def f(x, u, t=0): return u if t < 1e6 else -u", "depends on the time"),
        ("def f(x, u, mass): return u / mass", "its argument mass has no value"),
        ("def f(t, x, u, mass): return u - mass * x", "its argument mass has no value"),
        ("def f(x): return x", r"it takes \(x\), but should take \(x, u\)"),
        ("def f(t, x, u, params): return u / params['mass']", "KeyError: 'mass'"),
        ("def f(x, u):\n    a, b, c = x\n    return [a, b, speed]", r"car.py, line 6, .* name 'speed' is not defined"),
        ("def f(x, u): return [x[0], x[2]]", r"2 numbers with len\(x\) = 3"),
        ("def f(x, u): u[0]", "it returns nothing"),
        ("def f(x, u): return u * 1j", "it returns a complex"),
        ("def f(x, u): return u if x[0] < 1e9 else [0, 0, 0]", "2 numbers on one branch, and 3 on another"),
        ("def f(x, u): return u if x[0] < 1e9 else typo", "name 'typo' is not defined"),
        ("def f(x, u):\n    while x[0] > 3:\n        x[0] -= 6\n    return x", "line 5, .* `while` loop"),
        ("def f(x, u): return [[1, 2][int(x[0] > 0)], 0]", "used as an index"),
        ("def f(x, u):\n    d = np.array([0, 0])\n    d[0] = u[0]\n    return d", "array of integers"),
        ("def f(x, u): return [math.erf(x[0]), 0]", "no operation stands for math.erf"),
        ("def f(x, u): return np.linalg.eigvalsh(np.diag(u))", "line 4, `def f.*eigvalsh"),
        ("def f(x, u): return u if type(x) is np.ndarray else -u", "but the operations that it did on symbols give"),
        (
            "def f(x, u):\n    try:\n        return [math.sqrt(x[0]), 0]\n    except ValueError:\n        return u",
            "catch an error",
        ),
        ("def f(x, u): return [sum(1 if x[0] > i else 0 for i in range(11)), 0]", "more than 1,024 paths"),
        ("def f(x, u): return [sum(sin(i * x[0]) for i in range(600)), 0]", "the limit is 2,000"),
        ("def f(x, u): return x + 0.05 * np.array([cos(x[2]), sin(x[2]), u[0]])", "gives the next state"),
        ("g = 1", "has no function called 'f'"),
        ("1 / 0", "failed as it was loaded"),
    ],
)
def test_a_function_that_no_operations_match_is_refused_with_the_cause(source, message, traced):
    with pytest.raises(InputError, match=message):
        traced(source)


def test_an_unstable_system_is_not_taken_for_a_discrete_step(traced):
    assert_same(*traced("def f(x, u): return x + u"))


def test_variables_name_the_entries_of_the_state(traced):
    source = "def f(x, u):\n    _, _, heading, _v = x\n    fuel = x[3]\n    return [cos(heading), 0, fuel, -1]"
    assert traced(source)[0].names == ["", "", "heading", "fuel"]


def test_a_file_and_its_text_give_one_run():
    keys, text = {"duration": 1}, {"source": (ROOT / "examples/bicycle.py").read_text()}
    games = [load_game(ROOT / "examples/bicycle.toml", keys | model) for model in ({}, {"dynamics.model": text})]
    from_file, from_text = (Episode(game, compiled=False) for game in games)
    assert from_file.result["digest"] == from_text.result["digest"]


def test_other_threads_see_math_and_numpy_as_they_are():
    seen, thread = [], threading.get_ident()
    record = seen.append

    def look():
        record((math.cos, np.zeros(1).dtype))

    with ThreadPoolExecutor(1) as pool:
        in_another_thread = iter(lambda: pool.submit(look).result(), ...)

        def model(x, u):
            assert threading.get_ident() == thread
            next(in_another_thread)
            return car(x, u)

        load_game(CAR, {"dynamics.model": model})
    assert set(seen) == {(math.cos, np.dtype(float))}


def test_tables_that_share_a_function_may_differ_in_their_inputs():
    pursuers = [{"max_speed": 1, "max_control": limits} for limits in ([1], [1, 1, 1])]
    scenario = load_game(CAR | {"pursuers": pursuers}, {"dynamics.model": lambda x, u: [u.sum(), 0]}).scenario
    for body, total in zip(scenario.pursuers, (1, 3), strict=True):
        equations = read_model("", scenario.model_of(body), total)
        assert outputs_at(equations.operations, [0, 0], [1] * total) == [total, 0]


@pytest.mark.parametrize(
    ("pursuers", "evader", "position", "sizes"),
    [
        ([{"model": "dubins"}, {"model": "simple"}], {"model": "quadrotor"}, 2, (3, 2, 8, 3)),
        ([{"model": "quadrotor"}], {"model": "simple"}, None, (8, 3, 3, 3)),
        ([{"model": car, "max_control": [1]}], {"model": "linear", "B": np.eye(4, 2, -2).tolist()}, 2, (3, 1, 4, 2)),
        (
            [{"model": {"source": "def f(x, u): return [0, 0]"}, "max_control": [1]}],
            {"model": "unicycle"},
            2,
            (2, 1, 3, 2),
        ),
    ],
)
def test_a_cost_has_the_longest_state_and_control_of_each_side(pursuers, evader, position, sizes):
    def cost(x, u, e, w):
        return x @ x + 10 * u.sum() + np.linalg.norm(x[:2] - e[:2]) * e[-1] - w[-1] ** 2

    dynamics = {"position": position} | ({"A": np.eye(4, k=2).tolist()} if "B" in evader else {})
    table = {"game": "pursuit", "objective": cost, "dynamics": dynamics, "evaders": [{}]}
    table |= {"pursuers": [one | {"max_speed": 1} for one in pursuers], "evader": evader | {"max_speed": 1}}
    formula, (x, u, e, w) = load_game(table).scenario.objective, map(np.random.default_rng(0).random, sizes)
    found = outputs_at(read_cost(formula, CostSizes(*sizes)), [*x, *e], [*u, *w])
    assert found == pytest.approx([cost(x, u, e, w)])
    with pytest.raises(InputError, match="x, u, e and w have"):
        read_cost(formula, CostSizes(9, 1, 2, 2))


def test_an_edit_to_an_imported_file_makes_another_sweep(car_file, tmp_path):
    path, prints = car_file(f"from car_speed import V\ndef f(x, u): return {RATES}"), []
    for speed in 5, 6, 5:
        (tmp_path / "car_speed.py").write_text(f"V = {speed}")
        prints.append(fingerprint(None, [Setup.of(load_game(path), None)]))
    assert prints[0] == prints[2] != prints[1]


@pytest.mark.slow
def test_a_sweep_varies_functions():
    sweep = nashwire.sweep(CAR, {"dynamics.model": [car, slow_car]}, seeds=1, workers=1)
    costs = {row["dynamics.model"]: row["cost"] for row in sweep.rows}
    assert costs == pytest.approx({"car": 19.5 / 5, "slow_car": 19.5 / 4})


@pytest.mark.slow
def test_a_function_gives_one_run_in_every_mode(car_file):
    path = car_file("""
        def f(x, u):
            assert x[0] > -100
            return [5 * cos(x[2]), (2 + x[0] % 3) ** 1.5 * sin(x[2]), math.asin(u[0])]
        """)
    keys = {"duration": 1, "pursuers.1.state": [0, 0, 1]}
    digests = {Episode(load_game(path, keys), compiled=compiled).result["digest"] for compiled in (False, True)}
    assert digests == {nashwire_json("run", path, "--set=duration=1", "--set=pursuers.1.state=[0,0,1]")["digest"]}
