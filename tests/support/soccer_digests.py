"""Prints the digest of soccer runs that use each kind of network, to show that a change to the code changes no play.

From the folder `tests`, run `python -m support.soccer_digests > before.txt` on each of two commits, and compare.
"""

import itertools

import numpy as np

from nashwire.loading import load_game
from nashwire.runtime.local import Episode
from nashwire_games.soccer.network import FEATURE_COUNT, SKILL_COUNT, arrays_of


def random_network(seed, *hidden, **options):
    rng, sizes = np.random.default_rng(seed), (FEATURE_COUNT, *hidden, SKILL_COUNT)
    layers = [(rng.normal(0, n**-0.5, (m, n)), rng.normal(0, 0.1, m)) for n, m in itertools.pairwise(sizes)]
    return arrays_of(layers, **options)


def runs(seed):
    limits = np.full(FEATURE_COUNT, -0.3), np.full(FEATURE_COUNT, 0.6)
    opponent_model = {"learner.methods": "opponent_model", "learner.model": "network", "left.vision": "limited"}
    yield "shipped", "soccer-trained", {}, None
    yield "pitch_q", "soccer-learning", {}, None
    yield "pitch_q afresh", "soccer", {"learner.methods": "pitch_q"}, None
    yield "opponent model", "soccer", opponent_model | {"duration": 120}, None
    yield "q in keepaway", "keepaway", {"learner.methods": "q", "learner.interval": 1.0}, None
    yield "q in hfo", "hfo", {"learner.methods": "q", "learner.interval": 1.0}, random_network(seed, 32, relu=True)
    yield "tanh", "keepaway", {}, random_network(seed, 64, 64, epsilon=0.1)
    yield "linear", "hfo", {}, random_network(seed)
    yield "clipped", "soccer", {"duration": 60}, random_network(seed, 16, 1, 16, relu=True, masked=False, limits=limits)


if __name__ == "__main__":
    for seed in 1, 2, 3:
        for name, scenario, keys, policy in runs(seed):
            episode = Episode(load_game(scenario, keys, seed=seed), policy)
            learned = sum(np.abs(array).sum() for key, array in episode.policy.items() if key != "model")
            print(name, seed, episode.result["digest"], episode.result["ticks"], f"{learned:.9g}", flush=True)
