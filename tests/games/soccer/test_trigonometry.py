import math

import numpy as np

from nashwire_games.soccer.trigonometry import quick_bearing, quick_polar, quick_wrap


def test_the_polynomials_are_as_near_to_the_library_s_functions_as_they_say():
    for angle in [*np.random.default_rng(0).uniform(-720, 720, 2000), *range(-720, 721, 45)]:
        x, y = 3 * math.cos(math.radians(angle)), 3 * math.sin(math.radians(angle))
        assert math.dist(quick_polar(3, angle), (x, y)) < 3e-8
        for found, bound in (quick_bearing(x, y), 1e-5), (quick_wrap(angle), 1e-9):
            assert abs(found) <= 180
            assert abs(math.remainder(found - angle, 360)) < bound
