"""Prints the result of each of a wide set of pursuit scenarios, to show that a change to the code changes no run.

From the folder `tests`, run `python -m support.digests > before.txt` on each of two commits, and compare.
With `--compiled` the compiled tick plays them. Digests differ between types of CPU, so none is kept in the repository.
"""

import itertools
import json
import sys

import numpy as np

from nashwire.loading import load_game
from nashwire.runtime.local import Episode
from support import ROOT
from support.chases import VEHICLES, cluttered
from support.mixes import Watcher, mix
from support.pursuit import random_game

SHORT = {"duration": 1.5}
NOISY = {"noise.sensor": 0.01, "noise.process": 0.05, "faults": [{"kind": "delay", "agent": "*", "delay": 0.06}]}
OBJECTIVES = [{}, {"objective": "quadratic"}, {"objective": "target", "target": [0, 9]}]
EVASIONS = [{}, {"evader.play": "fleeing"}, {"evader.play": "random"}]


def built_in():
    for file in sorted((ROOT / "nashwire/games/pursuit/scenarios").glob("*.toml")):
        yield file.stem, load_game(file.stem, {"duration": 5}), None
        yield f"{file.stem} noisy", load_game(file.stem, SHORT | NOISY), None
    for name in "pursuit-cutters", "pursuit-guards", "pursuit-pairs":
        yield f"{name} exact", load_game(name, {"learner.method": "exact", "duration": 10}), None


def linear():
    for seed in range(20):
        yield f"linear {seed}", load_game(random_game(seed), SHORT), None
    for method in "adp", "q", "sysid", "paper", "exact", "none":
        obstacle = {"obstacles": [{"centre": [5, 4], "radius": 1}], "pursuers.*.max_control": [4, [-3, 9]]}
        yield f"obstacle {method}", load_game("pursuit", SHORT | obstacle | {"learner.method": method}), None


def vehicles():
    for seed, models in enumerate(itertools.product(sorted(VEHICLES), repeat=2)):
        keys = SHORT | {"bounds": [9, 9], "dynamics.position": 2, "capture_radius": 2, "learner.method": "adp"}
        keys |= OBJECTIVES[seed % 3] | EVASIONS[seed // 3 % 3] | (NOISY if seed % 2 else {})
        yield f"vehicles {models}", load_game(cluttered(seed, models, models[::-1]), keys), None


def critics():
    """Every agent plays one random critic, given in the flat layout of policy format 2."""
    for seed, model in enumerate(sorted(VEHICLES.keys() - {"linear"})):
        keys = {"duration": 0.4, "bounds": [9, 9], "dynamics.position": 2} | OBJECTIVES[2 * (seed % 2)]
        game = load_game(cluttered(seed, [model, "simple"], [model]), keys)
        weights = np.append(5.0, np.random.default_rng(seed).normal(0, 0.1, 33 * 48 + 49 * 48 + 49))
        yield f"critic {model}", game, {"law": np.full(3, 2.0), "network": np.array([weights] * 3)}


def networks():
    for seed in range(120):
        watched = {"behaviours": [{"agent": "*", "use": Watcher}]} if seed % 5 == 0 else {}
        yield f"mix {seed}", load_game(mix(seed, chance=True) | watched), None


def rounded(value):
    """Figures that are summed outside the tick may differ in their last bits."""
    return float(f"{value:.9g}") if isinstance(value, float) else value


if __name__ == "__main__":
    for name, game, policy in itertools.chain(built_in(), linear(), vehicles(), critics(), networks()):
        result = Episode(game, policy, compiled="--compiled" in sys.argv).result
        print(name, json.dumps({key: rounded(value) for key, value in sorted(result.items())}), flush=True)
