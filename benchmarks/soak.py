"""Real-time episodes with nothing disturbed: the platform's memory, and any false loss.

python benchmarks/soak.py [MINUTES]
"""

import sys
import time

import psutil
from rig import Rig

minutes = int(sys.argv[1]) if sys.argv[1:] else 30
with Rig() as rig:
    for name in "pursuer-1", "pursuer-2", "pursuer-3", "evader":
        rig.spawn("agent", name, "--broker", rig.broker.url, "--stay")
    api = rig.serve(
        "platform", "pursuit-scattered", "--broker", rig.broker.url, "--mode=realtime", "--repeat", "--keep=20"
    )
    losses = {}
    for half in range(1, 2 * minutes + 1):
        time.sleep(30)
        for run in {run["run_id"] for run in api.json("/api/runs") if run["status"] == "finished"} - losses.keys():
            losses[run] = sum(agent["times_lost"] for agent in api.agents(run).values())
        if half % 10 == 0 or half == 2:
            resident = psutil.Process(api.process.popen.pid).memory_info().rss / 1e6
            stored = sum(file.stat().st_size for file in rig.folder.glob("nashwire.db*")) / 1e6
            print(
                f"{half // 2:3} min: {resident:.1f} MB resident, {stored:.1f} MB stored, "
                f"{len(losses)} episodes, {sum(losses.values())} agents declared lost",
                flush=True,
            )
