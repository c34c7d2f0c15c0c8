"""Lockstep ticks a second on Mosquitto, alternating with HELICS and mosaik.

python benchmarks/lockstep.py PEERS_FOLDER PEERS_PYTHON [--rounds 5]
"""

import argparse
import json
import subprocess
from pathlib import Path

from rig import ENDLESS, Rig, nashwire_json, sets, spread

GAMES = {4: (["pursuit", *sets(ENDLESS | {"duration": 30})], 1500), 22: (["soccer", "--set=duration=80"], 250)}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path, help="holds peer_helics.py and peer_mosaik.py")
parser.add_argument("python", help="has helics, mosaik and psutil")
parser.add_argument("--rounds", type=int, default=5)
parser.add_argument("--agents", type=int, choices=GAMES, nargs="+", default=list(GAMES))
options = parser.parse_args()


def peer(script, *flags):
    printed = subprocess.run([options.python, options.folder / script, *flags], capture_output=True, check=True).stdout
    return json.loads(printed.splitlines()[-1])["ticks_per_s"]


with Rig() as rig:
    for agents in options.agents:
        game, ticks = GAMES[agents]
        size, rates = (f"--agents={agents}", f"--ticks={ticks}"), {"nashwire": [], "HELICS": [], "mosaik": []}
        for _ in range(options.rounds):
            rates["HELICS"].append(peer("peer_helics.py", *size, "--core=tcp"))
            rates["nashwire"].append(nashwire_json("run", *game, "--broker", rig.broker.url)["ticks_per_second"])
            rates["mosaik"].append(peer("peer_mosaik.py", *size))
        for name, found in rates.items():
            ratios = [ours / theirs for ours, theirs in zip(rates["nashwire"], found, strict=True)]
            lead = "" if name == "nashwire" else f"  ours is {spread(ratios, '.2f')} x"
            print(f"{agents:2} agents  {name:8} {spread(found):22} ticks/s{lead}", flush=True)
