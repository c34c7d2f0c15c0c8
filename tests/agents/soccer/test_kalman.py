import numpy as np
import pytest

from nashwire_agents.soccer import kalman
from nashwire_games.soccer.records import blank


@pytest.mark.parametrize("part", [kalman.X, kalman.VX])
def test_a_cycle_and_a_measurement_are_those_of_the_matrix_equations(part):
    random, track = np.random.default_rng(part), blank(kalman.Track)
    root, m, z = random.normal(size=(4, 4)), random.normal(size=4), random.normal(size=2)
    P, R, H = root @ root.T, np.array([[0.5, 0.2], [0.2, 0.3]]), np.eye(4)[part : part + 2]
    track["means"], track["covariance"] = m, np.triu(P)
    kalman.advance(track, 0.9, 0.2)
    kalman.correct(track, part, *z, (0.5, 0.2, 0.3))

    F = np.kron([[1, 1], [0, 0.9]], np.eye(2))
    m, P = F @ m, F @ (P + np.diag([0, 0, 0.2, 0.2])) @ F.T
    K = P @ H.T @ np.linalg.inv(H @ P @ H.T + R)
    assert track["means"] == pytest.approx(m + K @ (z - H @ m))
    assert track["covariance"] == pytest.approx(np.triu(P - K @ H @ P))
