"""Seeded kills, freezes and restarts of everything. NASHWIRE_CHAOS=200 shares out so many among the games."""

import os
import random
import signal
import time

import pytest

import nashwire
from nashwire_platform.store import Store
from nashwire_platform.store.database import Connection
from support import sets, until

ATTACKS = '[{agent="pursuer-2", kind="false_data", bias=[2,0,0,0], at=0.5}, {agent="pursuer-3", kind="stuck", at=1}]'
NETWORK = {"graph.shape": "ring", "channel.trigger": 0.05, "channel.heartbeat": 0.2}
# Each game's scenario, its keys, and the agents of each process.
GAMES = {
    "plain": ("pursuit-scattered", {}, ["pursuer-1", "pursuer-2", "pursuer-3", "evader"]),
    "network": ("pursuit-scattered", NETWORK | {"faults": ATTACKS}, ["pursuer-1", "pursuer-2", "pursuer-3", "evader"]),
    "chase": (
        "pursuit-teams",
        NETWORK | {"pursuers.1.count": 3, "evaders.1.count": 2, "capture_radius": 3},
        ["pursuer-1", "pursuer-2 pursuer-3", "evader-1", "evader-2"],
    ),
    "task": (
        "keepaway",
        {"left.vision": "limited", "learner.methods": "q", "learner.interval": 1},
        ["left-1", "left-2 left-3", "right-1 right-2"],
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("game", GAMES)
def test_nothing_hangs_and_nothing_stored_is_lost(game, spawn, serve, mosquitto, home):
    scenario, keys, groups = GAMES[game]
    rng = random.Random(game + os.environ.get("NASHWIRE_CHAOS_SEED", "1"))
    agents = [spawn("agent", *names.split(), "--broker", mosquitto.url, "--stay") for names in groups]
    flags = "--mode=realtime", "--repeat", "--keep=1000", "--set=duration=2", *sets(keys)
    api = serve("platform", scenario, "--broker", mosquitto.url, *flags)
    store, finished = Store(), {}

    def note_finished():
        finished.update({info.run_id: info.digest for info in store.runs() if info.status == "finished"})
        return len(finished)

    until(note_finished, 240)  # it may compile first
    blows = int(os.environ.get("NASHWIRE_CHAOS", "32")) // len(GAMES)
    for _ in range(blows):
        victim, kind = rng.choice([*agents, mosquitto, api.process]), rng.choice(["kill", "stop", "freeze"])
        victim.signal({"kill": signal.SIGKILL, "stop": signal.SIGTERM, "freeze": signal.SIGSTOP}[kind])
        time.sleep(rng.uniform(0, 0.6))
        if kind == "freeze":
            victim.signal(signal.SIGCONT)
        else:
            victim.wait(30)
            victim.start()
        time.sleep(rng.uniform(0, 1.0))
        note_finished()

    def whole_team_plays():
        run = api.newest()
        return api.run(run)["status"] == "running" and {a["status"] for a in api.agents(run).values()} == {"live"}

    until(whole_team_plays, 60)
    before = note_finished()
    until(lambda: note_finished() > before, 60)
    assert not [process.output for process in [*agents, api.process] if "Traceback" in process.output]
    runs = {info.run_id: info for info in store.runs()}
    assert sum(info.status != "finished" for info in runs.values()) <= 1
    for run, digest in finished.items():
        assert runs[run].digest == digest == nashwire.replay(run)["digest"]
    assert Connection(home / "nashwire.db").execute("PRAGMA integrity_check").fetchall() == [("ok",)]
