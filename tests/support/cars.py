"""A car that drives at a standing evader, with a user's function as its model."""

import math

import numpy as np

RATES = "[V * np.cos(x[2]), V * np.sin(x[2]), u[0]]"
IMPORTS = "import dataclasses, functools, math, typing\nimport numpy as np\nfrom math import cos, sin\n"
CAR = {
    "game": "pursuit",
    "objective": "time",
    "dt": 0.05,
    "duration": 5,
    "capture_radius": 0.5,
    "dynamics": {"position": 2},
    "pursuers": [{"state": [0, 0, 0], "max_speed": 10, "max_control": [0.5]}],
    "evader": {"model": "simple", "state": [20, 0], "max_speed": 1, "play": "scripted"}
    | {"script": [{"at": 0, "control": [0, 0]}]},
}
CAR_FILE = """game = "pursuit"
objective = "time"
dt = 0.05
duration = 5
capture_radius = 0.5
dynamics = { model = "car.py:f", position = 2 }
pursuers = [{ state = [0, 0, 0], max_speed = 10, max_control = [0.5] }]

[evader]
model = "simple"
state = [20, 0]
max_speed = 1
play = "scripted"
script = [{ at = 0, control = [0, 0] }]
"""


def car(x, u, speed=5):
    return [speed * math.cos(x[2]), speed * np.sin(x[2]), u[0]]
