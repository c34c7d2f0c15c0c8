"""The comparison of a function with its operations finds a difference that shows only in a small or distant region."""

import math
from functools import partial

import numpy as np
import pytest

from nashwire import InputError
from nashwire.experiments.sweeps.axes import checked_axes, labels
from nashwire.loading import load_game
from nashwire.runtime.local import Episode

MILLIMETRES = {
    "game": "pursuit",
    "objective": "time",
    "dt": 0.05,
    "duration": 0.05,
    "dynamics": {"model": "simple"},
    "pursuers": [{"state": [2000, 0], "max_speed": 300, "max_control": [300, 300]}],
    "evader": {"model": "simple", "state": [7000, 0], "max_speed": 100},
}


def unseen(vector):
    """1 on numbers and 0 on symbols."""
    return float(type(vector) is np.ndarray)


def root_or_nothing(value):
    try:
        return math.sqrt(value)
    except ValueError:
        return 0.0


@pytest.mark.parametrize(
    "hidden",
    [
        lambda x: unseen(x) if np.hypot(x[0] - 30, x[1] + 9e4) < 0.1 else 0.0,
        lambda x: unseen(x) if 41 < x[0] < 41.1 and -7.1 < x[1] < -7 else 0.0,
        lambda x: np.where((x[0] - 3e5) ** 2 + x[1] ** 2 < 4, unseen(x), 0),
        lambda x: np.where((x[0] > 41) & (x[0] < 41.1) & (abs(x[1] - 600) < 0.5), unseen(x), 0),
        lambda x: unseen(x) * max(0, 1 - abs(x[0] + 777)),
        lambda x: unseen(x) * np.exp(-((x[0] - 2000) ** 2)),
        lambda x: root_or_nothing(1e7 - x[0]),
    ],
)
def test_a_difference_in_a_small_region_is_found(hidden):
    for keys in {"dynamics.model": lambda x, u: u + hidden(x)}, {"objective": lambda x, u, e, w: hidden(x)}:
        with pytest.raises(InputError, match="but the operations that it did on symbols give"):
            load_game(MILLIMETRES, keys)


def test_an_angle_that_rounding_decides_is_no_difference():
    def angle(x, u, e, w):
        return np.arccos(np.clip(u @ (e - x) / np.linalg.norm(u) / np.linalg.norm(e - x), -1, 1))

    load_game(MILLIMETRES, {"objective": angle})


def test_a_cost_may_have_a_value_only_near_the_starts():
    def barrier(x, u, e, w):
        return -math.log(50 - abs(math.dist(x, e) - 5000))

    keys = {"objective": barrier, "pursuers.1.max_control": [1e-6, 1e-6], "evader.max_control": [1e-6, 1e-6]}
    result = Episode(load_game(MILLIMETRES, keys), compiled=False).result
    assert result["cost"] == pytest.approx(0.05 * barrier([2000, 0], None, [7000, 0], None))


def test_a_sweep_tells_functions_of_one_name_apart():
    functions = [lambda x, u: u, lambda x, u: -u, partial(root_or_nothing, value=2.0), partial(unseen, object())]
    assert labels(checked_axes({"dynamics.model": functions})["dynamics.model"]) == [
        "<lambda>",
        "<lambda> #2",
        "root_or_nothing(value=2.0)",
        "unseen(<object object>)",
    ]
    with pytest.raises(InputError, match="has a value twice"):
        checked_axes({"dynamics.model": [unseen, unseen]})
