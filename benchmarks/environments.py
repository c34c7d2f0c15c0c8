"""Environment steps per CPU-second, ours and the peers' in turn.

    python benchmarks/environments.py PEERS_PYTHON

PEERS_PYTHON is the interpreter of another virtual environment, which has `mpe2` and `jaxmarl`. Every measurement is a
process of its own, held to one core where the system can do that.
"""

import argparse
import itertools
import os
import statistics
import subprocess
import sys
import time

import numpy as np

SECONDS, ROLLOUT = 1.0, 50
BATCHES = 256, 1024, 8192
WIFI = {"faults": [{"kind": "delay", "delay": 0.05, "jitter": 0.02, "loss": 0.1}], "noise.sensor": 0.001}
OURS = {
    "pursuit": ("pursuit", {}),
    "pursuit, evader built in": ("pursuit", {"control": "pursuers"}),
    "pursuit, faults and noise": ("pursuit", {"set": WIFI}),
    "pursuit, learning": ("pursuit", {"control": "pursuers", "learning": True}),
    "soccer, right built in": ("soccer", {"control": "left"}),
}
# What is measured, and at which batch sizes. Size 0 is the PettingZoo interface.
CASES = [
    ("MPE2", [0]),
    *((name, [0]) for name in OURS),
    ("JaxMARL", BATCHES),
    *((name, BATCHES) for name in list(OURS)[:3]),
    ("soccer, right built in", [16]),
]


def rate(work, steps):
    work()
    calls, began = 0, time.process_time()
    while (spent := time.process_time() - began) < SECONDS:
        work()
        calls += 1
    return calls * steps / spent


def through_pettingzoo(env):
    env.reset(seed=0)
    actions = [{agent: env.action_space(agent).sample() for agent in env.agents} for _ in range(100)]

    def work():
        for action in actions:
            env.step(action)
            if not env.agents:
                env.reset()

    return rate(work, len(actions))


def ours(name, size):
    import nashwire

    scenario, options = OURS[name]
    if not size:
        return through_pettingzoo(nashwire.parallel_env(scenario, **options))
    env = nashwire.batch_env(scenario, size, **options)
    env.reset()
    actions = itertools.cycle(np.random.default_rng(0).uniform(-4, 4, (8, *env.action_shape)))
    return rate(lambda: env.step(next(actions)), size)


def mpe2(name, size):
    """Three chasers and one runner, in episodes as long as ours so that resets weigh no more."""
    from mpe2 import simple_tag_v4

    return through_pettingzoo(simple_tag_v4.parallel_env(max_cycles=2000, continuous_actions=True))


def jaxmarl(name, size):
    """The same tag game in its fastest form: a whole rollout in one compiled call, which never returns to Python."""
    import jax
    import jaxmarl

    env = jaxmarl.make("MPE_simple_tag_v3", action_type="Continuous")
    keys = jax.random.split(jax.random.PRNGKey(0), (ROLLOUT, size))
    actions = {agent: jax.random.uniform(keys[0, seat], (ROLLOUT, size, 5)) for seat, agent in enumerate(env.agents)}
    seen, start = jax.vmap(env.reset)(keys[0])

    def tick(carried, given):
        # Summing the outputs keeps the compiler from dropping them.
        observations, state, rewards, _, _ = jax.vmap(env.step)(given[0], carried[0], given[1])
        return (state, jax.tree.map(jax.numpy.add, carried[1], (observations, rewards))), None

    first = start, (seen, {agent: jax.numpy.zeros(size) for agent in env.agents})
    rollout = jax.jit(lambda first, inputs: jax.lax.scan(tick, first, inputs)[0])
    return rate(lambda: jax.block_until_ready(rollout(first, (keys, actions))), ROLLOUT * size)


PEERS = {"MPE2": mpe2, "JaxMARL": jaxmarl}


def measure(index):
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    name, sizes = CASES[index]
    print(max(PEERS.get(name, ours)(name, size) for size in sizes))


def compare(peers_python, rounds):
    quiet = {"OPENBLAS_NUM_THREADS": "1", "JAX_PLATFORMS": "cpu", "SDL_VIDEODRIVER": "dummy"}
    quiet["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false"
    rates = [[] for _ in CASES]
    for _, (index, (name, _)) in itertools.product(range(rounds), enumerate(CASES)):
        command = [peers_python if name in PEERS else sys.executable, __file__, peers_python, "--case", str(index)]
        output = subprocess.run(command, env=os.environ | quiet, stdout=subprocess.PIPE, text=True, check=True).stdout
        rates[index].append(float(output.split()[-1]))
    print(f"Steps per CPU-second: median (range) of {rounds} rounds. A batched figure is that of the best size.")
    peer = 0.0
    for (name, sizes), found in zip(CASES, rates, strict=True):
        median = statistics.median(found)
        peer = median if name in PEERS else peer
        ratio = f"{median / peer:.1f}x" if name.startswith("pursuit") else ""
        kind = "batched" if sizes[0] else "PettingZoo"
        print(f"{kind:11}{name:27}{median:11,.0f} ({min(found):,.0f} to {max(found):,.0f}) {ratio}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("peers_python")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--case", type=int, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.case is None:
        compare(arguments.peers_python, arguments.rounds)
    else:
        measure(arguments.case)
