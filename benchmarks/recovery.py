"""From a signal to a pursuer until the team has its answer: python benchmarks/recovery.py

A client of the broker takes the time. The learner's regular updates are off, so that any new policy is the answer.
"""

import json
import queue
import signal
import time

import paho.mqtt.client as mqtt
from rig import ENDLESS, Rig, sets
from tables import spread

NAMES = "pursuer-1", "pursuer-2", "pursuer-3", "evader"
SWARMS = {
    "dynamics.model": "simple",
    "pursuers": "[{count=100, max_speed=1.5}]",
    "evaders": "[{count=100, max_speed=1.0}]",
    "obstacles": "[]",
    "bounds": "[5000, 5000]",
    "scatter.position": 4000,
    "capture_radius": 1e-6,
    "network.lost_after": 2.0,
}


def start(rig, groups, topic, scenario, keys):
    """A real-time run with a process for each group of names. Gives those, its API and id, and the topic's messages."""
    agents = {group[0]: rig.spawn("agent", *group, "--broker", rig.broker.url) for group in groups}
    api = rig.serve("platform", scenario, "--broker", rig.broker.url, "--mode=realtime", *sets(keys))
    messages, client = queue.SimpleQueue(), mqtt.Client(mqtt.CallbackAPIVersion.VERSION2)
    client.on_message = lambda _client, _data, message: messages.put((time.monotonic(), message))
    client.connect("127.0.0.1", rig.broker.port)
    client.subscribe(f"nashwire/main/{topic}")
    client.loop_start()
    rig.callback(client.disconnect)
    return agents, api, api.newest(), messages


def strikes(agents, api, run, number):
    """Yields each victim, the policy's version, and when the signal was sent. The victim is then started again."""
    for trial in range(20):
        victim = NAMES[trial % 3]
        api.await_ticks(run, 40)
        held = api.json(f"/api/runs/{run}/state")["policy"]
        time.sleep(0.02 + trial / 1000)  # to strike at every phase of a tick
        struck = time.monotonic()
        agents[victim].signal(number)
        yield victim, held, struck
        agents[victim].kill()
        agents[victim].start()
        api.await_agent(run, victim, "live")


def new_policy(rig):
    """Until every survivor of the published game reports a policy for the team that is left."""
    keys = ENDLESS | {"learner.interval": 1e6}
    *game, reports = start(rig, [[name] for name in NAMES], "agents/+/report", "pursuit", keys)
    for number in signal.SIGKILL, signal.SIGSTOP:
        times = []
        for victim, held, struck in strikes(*game, number):
            behind = set(NAMES) - {victim}
            while behind:
                heard, message = reports.get(timeout=5)
                if heard > struck and json.loads(message.payload)["policy"] > held:
                    behind.discard(message.topic.split("/")[3])
            times.append(1e3 * (heard - struck))
        print(f"{number.name}: {spread(times)} ms")


def new_assignment(rig):
    """Until a frame has an assignment of 100 pursuers to 100 evaders that leaves the victim out."""
    others = [f"pursuer-{n}" for n in range(4, 101)] + [f"evader-{n}" for n in range(1, 101)]
    *game, frames = start(rig, [*([name] for name in NAMES[:3]), others], "frame", "pursuit-teams", SWARMS)
    times = []
    for victim, _, struck in strikes(*game, signal.SIGKILL):
        while True:
            heard, message = frames.get(timeout=5)
            if heard > struck and json.loads(message.payload)["view"]["orders"][NAMES.index(victim)] < 0:
                break
        times.append(1e3 * (heard - struck))
    print(f"SIGKILL among 100 against 100: {spread(times)} ms")


for measure in new_policy, new_assignment:
    with Rig() as each:
        measure(each)
