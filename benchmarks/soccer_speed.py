"""Soccer's compile time, start-up time and cycles per CPU-second. Run: python benchmarks/soccer_speed.py"""

import os
import statistics
import subprocess
import sys
import tempfile
import time

import numpy as np

from nashwire.catalog import kit
from nashwire.loading import load_game
from nashwire.soccer.evaluation import evaluate

START = """
from nashwire.loading import load_game
from nashwire.local import Episode
Episode(load_game("soccer", {"duration": 1}))
"""


def start_up(cache: str) -> float:
    """Wall seconds for a new process to play a match of ten cycles."""
    began = time.perf_counter()
    subprocess.run([sys.executable, "-c", START], env=os.environ | {"NASHWIRE_CACHE": cache}, check=True)
    return time.perf_counter() - began


def bare_loop(vision: str, matches: int) -> float:
    """Cycles per CPU-second of the compiled loop, without the record, its digest and the statistics."""
    cycles, seconds, soccer = 0, 0.0, kit("soccer")
    for seed in range(matches):
        game = load_game("soccer", {"left.vision": vision, "right.vision": vision}, seed=seed)
        world, belief, policy = game.world(), game.belief(), soccer.learner(game, None).first().policy
        shortcut, acting, tick = soccer.shortcut(game, world), np.ones(len(game.agents), dtype=bool), 0
        began = time.process_time()
        while world.outcome(tick) is None:
            tick += len(shortcut.advance(tick, 300, policy, acting, belief).states)
        cycles, seconds = cycles + tick, seconds + time.process_time() - began
    return cycles / seconds


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        print(f"first start: {start_up(folder):.1f} s")
        print(f"later starts: {statistics.median(start_up(folder) for _ in range(3)):.1f} s")
    print(
        f"evaluate: {evaluate(load_game('soccer'), 40, workers=1)['cycles_per_cpu_second']:,.0f} cycles per CPU-second"
    )
    print(f"loop alone: {bare_loop('full', 40):,.0f}")
    print(f"loop alone, limited vision: {bare_loop('limited', 3):,.0f}")
