"""nashwire beside the programs that do like work: speed, ratio and memory, as the tables of docs/performance.md.

Every measurement is a process of its own, and the sides of a table take turns.
"""

import argparse
import json
import statistics
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from measuring import measure
from rig import ENDLESS, NASHWIRE, Rig, sets
from tables import add_options, figure, publish, spread

SIDES = Path(__file__).parent / "sides"
BATCHES = 256, 1024, 16_384
PURSUITS = {
    "pursuit": "`pursuit`, all four agents controlled",
    "evader": "The evader built in",
    "wifi": "All controlled, with delay, jitter, loss and sensor noise",
    "learning": "The evader built in, `learning=True`",
}


class Side(NamedTuple):
    name: str
    measure: Callable[[], tuple[float, float]]  # gives a rate and megabytes
    ours: bool = True
    is_peer: bool = False  # whether it is one of those that our other sides are compared with


def script(name, *arguments, python=sys.executable, beside=()):
    """A script of sides/, which prints its rate last."""
    usage = measure([python, SIDES / f"{name}.py", *arguments], beside=beside)
    return float(usage.printed.split()[-1]), usage.megabytes


def ours(label, *call):
    return Side(label, partial(script, *call))


def peer(label, *call, **how):
    return Side(label, partial(script, *call, **how), ours=False, is_peer=True)


def lockstep(game, agents, ticks, rig, options):
    broker, size = rig.broker, (agents, ticks)

    def play(*prefix):
        usage = measure([*prefix, *NASHWIRE, "run", *game, "--json"])
        return json.loads(usage.printed)["ticks_per_second"], usage.megabytes

    def alone(client):
        exchange = partial(script, "lockstep_mqtt", *size, client, broker.port, beside=[broker.popen.pid])
        return Side(f"{client} alone", exchange, ours=False)

    return [
        Side(f"nashwire, playing {game[0]}", play),
        Side("With no Mosquitto installed", partial(play, *rig.without_mosquitto())),
        peer("HELICS", "lockstep_helics", *size, python=options.python),
        peer("mosaik", "lockstep_mosaik", *size, python=options.python),
        *map(alone, ("paho", "aiomqtt")),
    ]


def pettingzoo(rig, options):
    return [
        *(ours(label, "steps", name, 0) for name, label in PURSUITS.items()),
        peer("MPE2", "steps", "mpe2", 0, python=options.python),
    ]


def batched(rig, options):
    return [
        *(ours(label, "steps", name, *BATCHES) for name, label in list(PURSUITS.items())[:3]),
        peer("JaxMARL", "steps", "jaxmarl", *BATCHES, python=options.python),
        peer("VMAS", "steps", "vmas-tag", *BATCHES, python=options.python),
    ]


def soccer(rig, options):
    def on_the_server():
        command = [*NASHWIRE, *rig.match(options.server, options.half_time, options.helios.absolute(), "--teamname")]
        python = str(Path(sys.executable).resolve())
        usage = measure(command, only=lambda process: process.exe() != python)  # not what starts it and reads the log
        return 20 * options.half_time / usage.cpu, usage.megabytes

    return [
        ours("`evaluate`, with its record and statistics", "matches", "whole"),
        ours("With delay and loss on every link", "matches", "faults"),
        ours("With limited vision on one side", "matches", "limited"),
        ours("With the behaviour that `init soccer` writes", "matches", "skill"),
        ours("With one player's every cycle in Python", "matches", "one"),
        ours("With all eleven", "matches", "eleven"),
        ours("`parallel_env`, the left team controlled", "steps", "soccer", 0),
        ours("`batch_env` of 16, likewise", "steps", "soccer", 16),
        peer("VMAS, a batch of 16,384", "steps", "vmas-football", 16_384, python=options.python),
        peer("VMAS, one match", "steps", "vmas-football", 1, python=options.python),
        Side("rcssserver with helios-base", on_the_server, ours=False, is_peer=True),
    ]


def nash(rig, options):
    return [ours("`nashwire.solve`", "solves", "nashwire"), peer("SciPy", "solves", "scipy")]


PURSUIT, SOCCER = ["pursuit", *sets(ENDLESS | {"duration": 30})], ["soccer", "--set=duration=60"]
# The heading, the unit and the sides. The first side is our main one.
TABLES = {
    "lockstep-4": ("Four processes", "Ticks a second", partial(lockstep, PURSUIT, 4, 1200)),
    "lockstep-22": ("Twenty-two processes", "Ticks a second", partial(lockstep, SOCCER, 22, 200)),
    "pettingzoo": ("One environment", "Steps per CPU-second", pettingzoo),
    "batched": ("Batches", "Steps per CPU-second", batched),
    "soccer": ("Soccer", "Cycles per CPU-second", soccer),
    "nash": ("The Nash solution", "Solves per CPU-second", nash),
}


def compare(sides, rounds):
    """A peer's ratio is our main side's lead over it, round by round. Our other sides' is over the fastest peer."""
    found = zip(*([side.measure() for side in sides] for _ in range(rounds)), strict=True)
    measured = {side: tuple(zip(*pairs, strict=True)) for side, pairs in zip(sides, found, strict=True)}
    rates = {side: rates for side, (rates, _) in measured.items()}
    fastest = max((side for side in sides if side.is_peer), key=lambda side: statistics.median(rates[side]))
    for side, (_, megabytes) in measured.items():
        ahead, behind = (side, fastest) if side.ours else (sides[0], side)
        ratios = [mine / theirs for mine, theirs in zip(rates[ahead], rates[behind], strict=True)]
        lead = "" if side is sides[0] else spread(ratios)
        yield side.name, spread(rates[side]), lead, figure(statistics.median(megabytes))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="an interpreter that has helics, mosaik, mpe2, jaxmarl and vmas")
    parser.add_argument("--server", help="the program rcssserver")
    parser.add_argument("--helios", type=Path, help="helios-base's start.sh")
    parser.add_argument("--half-time", type=int, default=300, help="seconds of a half on rcssserver")
    add_options(parser, list(TABLES), rounds=3)
    options = parser.parse_args()
    if "soccer" in options.only and not (options.server and options.helios):
        parser.error("the soccer table needs --server and --helios")
    with Rig() as rig:
        measure([sys.executable, SIDES / "compile.py", *options.only])
        for heading, unit, sides in map(TABLES.get, options.only):
            rows = compare(sides(rig, options), options.rounds)
            publish(heading, ["Side", unit, "Our lead", "MB"], rows, write=options.write)
