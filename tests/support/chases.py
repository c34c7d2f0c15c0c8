"""Chases for the tests."""

import numpy as np

from support import ROOT

CHASES = ROOT / "tests/data/pursuit/chases"
LINEAR = {"A": np.eye(4, k=2).tolist(), "B": np.eye(4, 2, k=-2).tolist(), "position": 2}
BICYCLE = {"source": (ROOT / "examples/bicycle.py").read_text()}
VEHICLES = {
    "simple": {"model": "simple"},
    "unicycle": {"model": "unicycle", "max_turn_rate": 3},
    "dubins": {"model": "dubins", "max_turn_rate": 3},
    "quadrotor": {"model": "quadrotor"},
    "linear": {"model": "linear", "max_acceleration": 4},
    "bicycle": {"model": "bicycle", "wheelbase": 0.4},
    "own": {"model": BICYCLE, "max_control": [[-4, 2], 0.6]},
}


def cluttered(seed, pursuers, evaders, radius=0.2):
    """Twelve random obstacles, and scattered vehicles of these models: one of each."""
    rng = np.random.default_rng(seed)
    linear = "linear" in (*pursuers, *evaders)
    return {
        "game": "pursuit",
        "seed": seed,
        "objective": "time",
        "dt": 0.02,
        "duration": 15,
        "capture_radius": 0.4,
        "scatter": {"position": 8} | ({"velocity": 1} if linear else {}),
        "dynamics": LINEAR if linear else {"position": 2} if "own" in (*pursuers, *evaders) else {},
        "learner": {"method": "none"},
        "obstacles": [{"centre": rng.uniform(-8, 8, 2).tolist(), "radius": rng.uniform(0.3, 1.3)} for _ in range(12)],
        "pursuers": [VEHICLES[model] | {"max_speed": 2, "radius": radius} for model in pursuers],
        "evaders": [VEHICLES[model] | {"max_speed": 1, "radius": radius} for model in evaders],
    }
