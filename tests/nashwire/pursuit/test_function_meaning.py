"""Truth values, views, infinity and NaN in a user's function, against the function itself."""

import itertools
import math

import numpy as np
import pytest

from nashwire import InputError
from nashwire.games.pursuit.user_functions import read_functions
from nashwire_games.pursuit.formulas.reading import outputs_at, read_model
from nashwire_schemas.formula import Formula


def operations_of(model):
    table = {"pursuers": [{"model": model, "state": [0, 0], "max_control": [1, 1]}]}
    read_functions(table, None)
    return read_model("", Formula(**table["pursuers"][0]["model"]), 2).operations


def assert_same(function):
    """On a grid with zeros, where quotients are infinite or NaN."""
    operations = operations_of(function)
    for point in itertools.product([0.0, -1.5, 2.25, 0.5], repeat=4):
        x, u = np.reshape(point, (2, 2))
        with np.errstate(all="ignore"):
            expected = np.array(function(x.copy(), u.copy()), float)
        expected[~np.isfinite(expected)] = math.nan
        assert outputs_at(operations, x, u) == pytest.approx(expected, nan_ok=True), point


def function_of(expression):
    return eval(f"lambda x, u: np.ones(2) * ({expression})", {"np": np, "math": math, "__name__": "model"})


@pytest.mark.parametrize(
    "expression",
    [
        "u * min(1, 2 / np.linalg.norm(u))",
        "np.nan_to_num(u / np.linalg.norm(u))",
        "np.nan_to_num(u / x, nan=3, posinf=4, neginf=-5)",
        "np.minimum(np.where(x > 0, u, np.inf), 2)",
        "np.clip(u / x, -1, 1)",
        "np.where(u / x > 0.7, 1, 2) + 3 * (u / x <= 0.7) + 5 * (u / x == 1) + 7 * (u / x != 1) + (u / x < np.inf)",
        "min(u[0], np.sqrt(x[0])), max(np.log(x[1]), u[1])",
        "1 if u[0] / x[0] else 2, 1 if u[0] / math.sqrt(u[0] ** 2 + u[1] ** 2) > 0.3 else 2",
        "np.isnan(u / x) + 2 * np.isinf(u / x) + 4 * np.isfinite(u / x)",
        "np.fmin(u / x, 1) + np.fmax(-1, u / x) + math.isclose(u[0] / x[0], u[1] / x[1])",
        "np.interp(u / x, [0, 2], [3, 5])",
        "np.isclose(1, u / x) + 2 * np.isclose(u / x, np.inf) + 4 * np.isclose(x, 0.5)",
    ],
)
def test_infinity_and_nan_compare_as_they_do_in_python(expression):
    assert_same(function_of(expression))


@pytest.mark.parametrize("rate", ["min(1, math.sqrt(x[0]))", "1 if 2 * math.log(x[0]) >= 0 else 2"])
def test_a_comparison_does_not_hide_an_error_of_math(rate):
    operations = operations_of(function_of(rate))
    assert outputs_at(operations, [4, 0], [0, 0]) == [1, 1]
    assert np.isnan(outputs_at(operations, [-4, 0], [0, 0])).all()


@pytest.mark.parametrize("rate", ["min(1, 1 / float(x[0]))", "min(1, math.exp(x[1]))", "max(1, math.log(x[0]))"])
def test_a_pole_or_an_overflow_is_infinite_where_python_raises(rate):
    assert outputs_at(operations_of(function_of(rate)), [0, 1000], [0, 0]) == [1, 1]


@pytest.mark.parametrize(
    "expression",
    [
        "(x > 0).sum() + np.sum([x[0] > 0, u[0] > 0]) + sum(u > 0) + np.mean(u > 0) + np.cumsum(x > 0)",
        "float(x[0] > 0) + float(x[1] > 0) + (int(u[0] > 0) + int(u[1] > 0))",
        "np.where(x > 0, 1, 0) + np.where(u > 0, 1, 0)",
        "(x > 0).astype(int) + (u > 0).astype(int)",
        "(x > 0).astype(float) + (u > 0)",
        "np.array([x[0] > 0, 0.5]) + np.asarray(u > 0, dtype=float) + (x > 1)",
        "1.0 * (x > 0) + (u > 0) + ((x > 0) ^ (u > 0)) + (~(x > 0) | (u > 0)) + (x > 0) * (u > 0)",
        "u[np.where(u > 1)].sum() + u[np.array([x[0] > 0, True])].sum()",
        "np.max(u, initial=0) + np.sum(u, where=x > 0) + np.min(u, where=x > 0, initial=1) + x.prod(where=u > 0)",
        "np.hstack([x[0] > 0, u[0]]) + np.concatenate([u > 0, x])[:2] + np.append(x[1] > 0, 0.5)",
        "(x / 7).round(2) + (u[0] / 7).round(1) + u.round() + np.round(x[1] / 7, 1)",
        "np.select([x > 1, x > 0], [u, 2 * u], default=-1)",
        "np.add(divmod(x[0], 0.4), divmod(3, u[0] + 7)) + np.divmod(u, 0.4)[1] + divmod(x, 0.4)[0]",
        "x[0].clip(-1, 1) + x[1].astype(int) + u[0].sum() + u[1].T + u[1].real + (u[0] > 0).astype(float)",
    ],
)
def test_truth_values_and_reductions_mean_what_they_do_in_python(expression):
    assert_same(function_of(expression))


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("(x[0] > 2000) + (x[0] > 3000)", "adds two truth values"),
        ("(x > 2000) * (u > 0) + (x > 3000)", "adds two truth values"),
        ("(x > 2000) @ (x > 3000)", "adds two truth values"),
        ("np.where(x > 2000, True, False) + np.array([True, False])", "adds two truth values"),
        ("int(x[0]) & 2", "on whole numbers"),
        ("u[(x > 0).astype(int)]", "used as an index"),
    ],
)
def test_what_symbols_cannot_tell_of_truth_values_is_refused(expression, message):
    with pytest.raises(InputError, match=message):
        operations_of(function_of(expression))


@pytest.mark.parametrize(
    "statement",
    [
        "np.asarray(rates)[:] = u",
        "np.ravel(rates)[0] = u[0]",
        "np.reshape(rates, (2, 1))[1] = u[0]",
        "first, second = np.split(rates, 2); first[:] = x[0]; second += u[1]",
        "np.flip(rates)[0] = u[0]",
        "np.atleast_2d(rates)[0] = u",
        "rates.astype(float, copy=False)[:] = u",
        "np.cumsum(np.ones(2), out=rates)[0] = u[0]",
        "np.dot(np.eye(2), u, out=rates)",
        "np.putmask(rates, [True, False], 4)",
        "np.copyto(rates, 3)",
        "np.array(rates)[:] = u",
        "rates[:] = x > 0; rates += rates",
    ],
)
def test_a_write_through_a_view_reaches_the_array(statement):
    exec(f"def f(x, u):\n    rates = np.zeros(2)\n    {statement}\n    return rates", names := {"np": np})
    assert_same(names["f"])
