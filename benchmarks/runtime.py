"""Start-up, memory, swarms and the Nash solution: python benchmarks/runtime.py"""

import os
import statistics
import time

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import psutil
from rig import ENDLESS, Rig, nashwire_json, sets, spread

import nashwire
from nashwire.loading import load_game
from support import table
from support.pursuit import Stacked


def seconds(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


with Rig() as rig:
    whole = [seconds(lambda: nashwire_json("run", "pursuit", "--set=duration=0.01")) for _ in range(7)]
    print(f"a whole run of one tick, with its broker and 4 agents: {spread(whole, '.2f')} s")

    alone = rig.spawn("agent", "evader", "--broker", rig.broker.url)
    api = rig.serve("run", "pursuit", "--broker", rig.broker.url, "--set=external=evader", *sets(ENDLESS))
    run = api.newest()
    api.await_ticks(run, 1000)
    resident = {name: psutil.Process(agent["pid"]).memory_info().rss / 1e6 for name, agent in api.agents(run).items()}
    print(f"resident: {resident['pursuer-1']:.0f} MB started by `run`, {resident['evader']:.0f} MB started alone")
    api.process.kill()
    alone.kill()

    for count in 100, 300, 1000:
        swarm = sets(ENDLESS | {"duration": 2, "pursuers.1.count": count, "network.processes": 2})
        rates = [
            nashwire_json("run", "pursuit-scattered", *swarm, "--broker", rig.broker.url)["ticks_per_second"]
            for _ in range(3)
        ]
        print(f"{count} pursuers in 2 processes on Mosquitto: {spread(rates)} ticks/s")

scenario = table(pursuers=[{"R": 0.1, "count": 100}])
starts = load_game(scenario).starts.tolist()
listed = table(pursuers=[{"R": 0.1, "state": start} for start in starts[:-1]])
ours, dense = [], []
for _ in range(3):
    dense.append(seconds(lambda: Stacked(listed).gains()))
    ours.append(statistics.median(seconds(lambda: nashwire.solve(scenario)) for _ in range(20)))
ratios = [theirs / mine for theirs, mine in zip(dense, ours, strict=True)]
milliseconds = spread([1e3 * taken for taken in ours], ".2f")
print(f"100 alike pursuers: {milliseconds} ms, SciPy {spread(dense, '.1f')} s: {spread(ratios)} x")
