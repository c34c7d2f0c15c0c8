"""`nashwire.solve` gives the known answer of a chase, or says that there is none."""

import math

import pytest

import nashwire
from nashwire import InputError
from support.chases import CHASES


def test_two_cutters():
    nash = nashwire.solve("pursuit-cutters")
    assert (nash.value, nash.capture_time) == pytest.approx((7.0808, 7.0808), abs=5e-5)
    with pytest.raises(InputError, match="has no gains"):
        nash.gains()


def test_a_game_of_time_costs_no_more_than_its_duration():
    nash = nashwire.solve("pursuit-cutters", set={"duration": 5})
    assert (nash.value, nash.capture_time) == (pytest.approx(5), None)


def test_two_guards():
    nash = nashwire.solve("pursuit-guards")
    assert (nash.target_distance, nash.value) == pytest.approx((6.2284, math.hypot(1, 12) - 6.2284), abs=5e-5)


def test_a_guard_that_comes_too_late():
    nash = nashwire.solve(CHASES / "guard.toml", set={"pursuers.1.state": [20, 0]})
    assert (nash.value, nash.capture_time) == (pytest.approx(math.hypot(2, 12) - 0.1), None)


def test_the_quadratic_game_of_simple_motion():
    """For x' = u with Q = 1, R = 1 and R_e = 2, the Riccati equation is 1 = P^2 (1 - 1/2)."""
    keys = {"objective": "quadratic", "pursuers": [{"state": [3, 4], "max_speed": 9}]}
    assert nashwire.solve("pursuit-cutters", set=keys).value == pytest.approx(math.sqrt(2) * 25 / 2)


@pytest.mark.parametrize("name", ["pairs", "teams", "dubins", "quadrotors"])
def test_the_other_built_in_chases_have_no_known_solution(name):
    with pytest.raises(InputError, match="no exact solution is known"):
        nashwire.solve(f"pursuit-{name}")
