"""Axes, intervals and plots, against SciPy and hand values."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.colors import to_rgb
from scipy import stats

from nashwire import InputError
from nashwire.experiments.intervals import interval, paired_interval
from nashwire.experiments.sweeps.axes import checked_axes, labels, parse_axes
from nashwire.experiments.sweeps.results import Sweep


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("0:0.3:0.1", [0.0, 0.1, 0.2, 0.3]),
        ("10:3:-3", [10, 7, 4]),
        ("1e-3, 2", [0.001, 2]),
        ("builtin, my.py:Mine", ["builtin", "my.py:Mine"]),
        ("4-4-2,true", ["4-4-2", True]),
        ("[1, 2],[3, 4]", [[1, 2], [3, 4]]),
        ('"a,b","c"', ["a,b", "c"]),
    ],
)
def test_an_axis_is_read(text, values):
    assert repr(parse_axes([f"key={text}"])) == repr({"key": values})


@pytest.mark.parametrize("texts", [["dt"], ["dt="], ["dt=1:0:1"], ["dt=0:1:0"], ["dt=1", "DT=2"], ["dt=0:1e99:1e-99"]])
def test_a_bad_axis_is_refused(texts):
    with pytest.raises(InputError, match="--vary"):
        checked_axes(parse_axes(texts))


def test_an_axis_becomes_a_column_of_one_type():
    assert (
        repr(checked_axes({"dt": np.array([1, 2]), "Q": np.eye(2)})) == "{'dt': [1, 2], 'Q': [[1.0, 0.0], [0.0, 1.0]]}"
    )
    assert repr([labels([0, 0.5]), labels([1, [2, 3], "x"])]) == "[[0.0, 0.5], ['1', '[2,3]', 'x']]"


@given(st.integers(0, 999), st.integers(2, 50))
def test_intervals_are_scipys(seed, count):
    values = np.random.default_rng(seed).normal(size=count)
    assert interval(values.tolist())[1:] == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())
    wilson = stats.binomtest(int((values > 1).sum()), count).proportion_ci(method="wilson")
    assert interval((values > 1).tolist())[1:] == pytest.approx(wilson)


def made_up():
    """The seeds differ by far more than the controllers do."""
    axes = {"delay": [0.2, 0.0], "loss": [0, 1], "who": ["ours", "_mine"]}
    rows = [
        dict(zip(axes, point, strict=True))
        | {"seed": seed, "cost": 100 + 10 * seed + 50 * point[0] + 7 * point[1] + seed * (point[2] != "ours")}
        | {"error": None}
        for point in itertools.product(*axes.values())
        for seed in range(4)
    ]
    rows[-1]["cost"] = None
    return Sweep("made up", axes, range(4), rows, "cost")


def test_differences_are_paired_by_seed():
    summary = made_up().summary()
    paired = stats.ttest_rel([110, 121, 132, 143], [110, 120, 130, 140]).confidence_interval()
    assert (summary[0]["difference"], summary[1]["difference"]) == (None, 1.5)
    assert (summary[1]["difference_low"], summary[1]["difference_high"]) == pytest.approx(paired)
    assert (summary[-1]["n"], summary[-1]["mean"], summary[-1]["difference"]) == (3, 118, 1)


def test_the_plot_shows_the_summary():
    sweep = made_up()
    figure, row = sweep.plot(), sweep.summary()[3]
    assert [axes.get_title() for axes in figure.axes] == ["loss = 0", "loss = 1"]
    assert [text.get_text() for text in figure.legends[0].get_texts()] == ["ours", "_mine"]
    _, _, means, hollow = figure.axes[1].get_lines()
    assert means.get_xdata() == pytest.approx([0, 0.2], abs=0.002)
    assert (list(means.get_ydata()), list(hollow.get_ydata())) == ([118, 133.5], [118])
    assert figure.axes[1].collections[1].get_segments()[0][:, 1].tolist() == [row["low"], row["high"]]


def pairs(both, first, second, neither):
    return [(True, True)] * both + [(True, False)] * first + [(False, True)] * second + [(False, False)] * neither


def test_a_paired_difference_of_shares_has_newcombes_interval():
    assert paired_interval(pairs(36, 12, 2, 0)) == pytest.approx((0.2, 0.0569, 0.3404), abs=1e-4)
    assert paired_interval(pairs(20, 12, 2, 16)) == pytest.approx((0.2, 0.0562, 0.3292), abs=1e-4)
    rows = [{"method": m, "seed": s, "captured": m == "a", "error": None} for m in "ab" for s in range(5)]
    change = Sweep("", {"method": ["a", "b"]}, range(5), rows, "captured").summary()[1]
    assert change["difference"] == change["difference_low"] == -1 < change["difference_high"] < 0


@pytest.mark.parametrize("chances", [(0.9, 0.05, 0.0, 0.05), (0.02, 0.9, 0.02, 0.06), (0.3, 0.3, 0.1, 0.3)])
def test_the_interval_of_paired_shares_covers_the_truth(chances):
    """The exact coverage, over every table of 12 pairs."""
    tables = [(a, b, c, 12 - a - b - c) for a in range(13) for b in range(13 - a) for c in range(13 - a - b)]
    found = [paired_interval(pairs(*table)) for table in tables]
    assert all(-1 <= low < high <= 1 for _, low, high in found)
    covered = [low <= chances[1] - chances[2] <= high for _, low, high in found]
    assert stats.multinomial.pmf(tables, 12, chances) @ covered > 0.92


@pytest.mark.parametrize("count", [6, 7, 12, 24])
def test_any_two_curves_can_be_told_apart(count):
    rows = [{"x": 0, "k": k, "seed": 1, "cost": 1.0, "error": None} for k in range(count)]
    curves = [{"error": ([0, 1], [1, k])} for k in range(count)]
    sweep = Sweep("made up", {"x": [0], "k": list(range(count))}, range(1, 2), rows, "cost", curves=curves)
    for figure in sweep.plot(), sweep.plot_curves():
        lines = figure.legends[0].get_lines()
        assert len(lines) == count
        for first, second in itertools.combinations(lines, 2):
            apart = math.dist(to_rgb(first.get_color()), to_rgb(second.get_color()))
            assert apart > 0.03
            assert apart > 0.3 or first.get_marker() != second.get_marker()


def test_a_point_whose_bad_seeds_diverged_does_not_get_the_best_mean():
    costs = {0: [5.0, 7.0], 1: [1.0, None], 2: [6.0, 8.0]}
    rows = [
        {"k": k, "seed": seed, "outcome": "captured" if cost else "diverged", "cost": cost, "error": None}
        for k, own in costs.items()
        for seed, cost in enumerate(own)
    ]
    summary = Sweep("made up", {"k": list(costs)}, range(2), rows, "cost").summary()
    assert [(row["n"], row["mean"], row["difference"]) for row in summary] == [(2, 6, None), (1, None, None), (2, 7, 1)]
