"""Many pursuers in lockstep on either broker, and the memory of one agent's process."""

import json
import os

import psutil
from measuring import measure
from rig import ENDLESS, NASHWIRE, sets
from tables import figure, spread

from costs.stores import SCENARIO

HEADING = "Swarms"
COLUMNS = ["What", "Figure"]
_AGENTS = "pursuer-1", "pursuer-2", "pursuer-3", "evader"


def rows(rig, stores, options):
    for name, prefix in ("Mosquitto", []), ("amqtt", rig.without_mosquitto()):
        for count in 100, 1000:
            keys = sets(ENDLESS | {"duration": 2, "pursuers.1.count": count, "network.processes": 2})
            command = [*prefix, *NASHWIRE, "run", SCENARIO, *keys, "--json"]
            rates = [json.loads(measure(command).printed)["ticks_per_second"] for _ in range(options.rounds)]
            yield f"{count:,} pursuers in 2 processes, in lockstep on {name}", f"{spread(rates)} ticks/s"

    for start, command, outside in ("by `run`", "run", ()), ("alone", "platform", _AGENTS):
        os.environ["NASHWIRE_HOME"] = str(rig.fresh())  # so that the newest run is this one
        where = "--broker", rig.broker.url, "--arena", command
        agents = [rig.spawn("agent", name, *where) for name in outside]
        api = rig.serve(command, "pursuit", "--mode=lockstep", *where, *sets(ENDLESS))
        run = api.newest()
        api.await_ticks(run, 1000)
        resident = psutil.Process(api.agents(run)["pursuer-1"]["pid"]).memory_info().rss / 1e6
        yield f"The resident memory of a pursuit agent, started {start}", f"{figure(resident)} MB"
        for process in api.process, *agents:
            process.kill()
