"""Prints the figures of docs/delay.md: delay.py costs|divergence|accuracy|collisions|cpu [SEEDS]."""

import random
import sys
import time
from pathlib import Path
from unittest import mock

import numpy as np

from nashwire.blas import one_thread
from nashwire.loading import load_game
from nashwire.runtime.local import Episode
from nashwire_games.pursuit.detector import Detector
from nashwire_games.pursuit.monitor import PursuitMonitor

TESTS = Path(__file__).parents[1] / "tests"
sys.path.append(str(TESTS))

from support.chases import VEHICLES, cluttered  # noqa: E402

FIRST_SEED = 10_000


def late(delay, agent="pursuer-*"):
    return {"agent": agent, "kind": "input_delay", "delay": delay}


def results(scenario, keys, seeds):
    game = load_game(scenario, keys)
    return [Episode(game.reseeded(FIRST_SEED + seed), compiled=True).summary for seed in range(seeds)]


def costs():
    for name in "late-team", "late-duel":
        for method in "adp", "q", "sysid", "none", "exact":
            game = load_game(TESTS / f"data/pursuit/loops/{name}.toml", {"learner.method": method})
            first = Episode(game)
            again = Episode(game, first.policy) if method not in ("none", "exact") else first
            print(name, method, f"{first.summary['cost']:.2f}, then {again.summary['cost']:.2f}")


def divergence(seeds=200):
    for delay in np.arange(10) * 0.05:
        for noise in 0, 0.001:
            keys = {"noise.sensor": noise, "faults": [late(delay)]}
            for method in "adp", "q":
                played = results("pursuit-scattered", keys | {"learner.method": method}, seeds)
                captures, found = sum(one["captured"] for one in played), [one["estimates"] for one in played]
                right = sum(abs((one["pursuer-1"]["delay"] or 0) - delay) < 1e-9 for one in found)
                print(f"{delay:.2f} s, noise {noise}, {method}: {captures} captures, {right} exact delays", flush=True)


def accuracy(seeds=50):
    """The share of the runs that have the delay to a tick, and the gain and the lag within 5%, after 2 s."""
    for model in "pursuit-scattered", *VEHICLES:
        good = 0
        for seed in range(FIRST_SEED, FIRST_SEED + seeds):
            rng, keys = random.Random(seed), {"duration": 2.1, "capture_radius": 0, "noise.sensor": 0.001}
            gain = {"agent": "pursuer-1", "kind": "actuator", "gain": rng.uniform(0.5, 0.95)}
            lag = {"agent": "pursuer-1", "kind": "lag", "lag": rng.uniform(0.05, 0.3)}
            keys["faults"] = [late(rng.uniform(0.02, 0.45), "pursuer-1"), gain, lag]
            game = load_game(cluttered(seed, [model], ["simple"]) if model in VEHICLES else model, keys, seed=seed)
            found = Episode(game, compiled=False).summary["estimates"]["pursuer-1"]
            if found["delay"] is not None and abs(found["delay"] - found["truth"]["delay"]) < 1.01 * game.dt:
                good += all(abs(found[name] / found["truth"][name] - 1) < 0.05 for name in ("gain", "lag"))
        print(f"{model}: {good} of {seeds}", flush=True)


def collisions(seeds=1000):
    models = [model for model in VEHICLES if model != "own"]
    for compensate in True, False:
        struck = []
        for seed in range(seeds):
            fleet = [*np.random.default_rng(seed).choice(models, 5)] if seed % 7 == 6 else [models[seed % 7]] * 5
            scenario = cluttered(seed, fleet[:3], fleet[3:], 0.2 * (seed // 7 % 3 > 0))
            episode = Episode(
                load_game(scenario, {"faults": [late(0.3, "*")], "learner.compensate": compensate}), compiled=True
            )
            ticks = [event.tick for event in episode.coordinator.events if event.kind == "collision"]
            struck += [(seed, *map(str, set(fleet)), ticks[0])] if ticks else []
        print(f"compensate {compensate}: {len(struck)} of {seeds} starts have a collision", struck[:20], flush=True)


def cpu(seeds=200):
    """The CPU time in the monitor, less that of its detector, over all the rest."""
    spent = {"monitor": 0.0, "detector": 0.0}

    def timed(owner, name, account):
        def call(*arguments, function=getattr(owner, name)):  # noqa: B008 - the method as it is now
            began, answer = time.process_time(), function(*arguments)
            spent[account] += time.process_time() - began
            return answer

        return mock.patch.object(owner, name, call)

    cases = {"no fault": {}, "noise": {"noise.sensor": 0.001}, "loss": {"faults": [{"kind": "loss", "loss": 0.2}]}}
    cases |= {"input delay": {"faults": [late(0.2)]}, "none": {"learner.method": "none"}}
    with (
        timed(PursuitMonitor, "check", "monitor"),
        timed(PursuitMonitor, "estimates", "monitor"),
        timed(Detector, "check", "detector"),
    ):
        for name, keys in cases.items():
            results("pursuit-scattered", keys, 1)
            spent.update(monitor=0.0, detector=0.0)
            began = time.process_time()
            results("pursuit-scattered", keys, seeds)
            own = spent["monitor"] - spent["detector"]
            print(f"{name}: {own / (time.process_time() - began - own):.0%} more, {own / seeds * 1e3:.1f} ms a run")


if __name__ == "__main__":
    with one_thread():
        figure = {"costs": costs, "divergence": divergence, "accuracy": accuracy, "collisions": collisions, "cpu": cpu}
        figure[sys.argv[1]](*map(int, sys.argv[2:]))
