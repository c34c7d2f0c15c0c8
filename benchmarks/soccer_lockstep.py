"""Ticks per second and memory of a match with 22 player processes.

Run, with a broker listening: python benchmarks/soccer_lockstep.py mqtt://127.0.0.1:1883
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

PLAYERS = 22

if __name__ == "__main__":
    nashwire = Path(sys.executable).with_name("nashwire")
    command = [nashwire, "run", "soccer", "--broker", sys.argv[1], "--set", "duration=200", "--json"]
    with tempfile.TemporaryDirectory() as home:
        run = psutil.Popen(command, stdout=subprocess.PIPE, env=os.environ | {"NASHWIRE_HOME": home})
        while len(run.children(recursive=True)) <= PLAYERS and run.poll() is None:
            time.sleep(0.5)
        time.sleep(2.0)
        memory = sum(child.memory_full_info().pss for child in run.children(recursive=True))
        result = json.loads(run.communicate()[0])
    print(f"{result['ticks_per_second']:.0f} ticks/s; the players hold {memory / 2**20:.0f} MiB (PSS)")
