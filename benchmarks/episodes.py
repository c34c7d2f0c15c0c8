"""How long `nashwire sweep` takes over 1,000 learning episodes of the published game, from start-up to the plot.

python benchmarks/episodes.py [--rounds N]
"""

import argparse
import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time

EPISODES = 1000
CASES = {"as published": [], "1 mm of sensor noise": ["--set", "noise.sensor=0.001"]}


def cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def sweep(episodes, options):
    """Wall seconds, CPU seconds with the workers', and the mean of the learned values."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "nashwire", "sweep", "pursuit", "--seeds", str(episodes), "--workers", "2"]
        command += ["--metric", "game_value", "--out", folder, "--json", *options]
        began, used = time.monotonic(), cpu_seconds()
        (row,) = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["summary"]
    assert row["n"] == episodes
    return time.monotonic() - began, cpu_seconds() - used, row["mean"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    sweep(2, [])  # fills the cache of compiled code
    measured = [[sweep(EPISODES, options) for options in CASES.values()] for _ in range(rounds)]
    for name, found in zip(CASES, zip(*measured, strict=True), strict=True):
        wall, cpu, value = zip(*found, strict=True)
        print(
            f"{name}: {statistics.median(wall):.1f} s ({min(wall):.1f} to {max(wall):.1f}), "
            f"{statistics.median(cpu):.1f} CPU-s ({min(cpu):.1f} to {max(cpu):.1f}), learned value {value[0]:.6f}"
        )
