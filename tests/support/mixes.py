"""Random mixes of pursuit's features as plain scenarios, and playing one with every agent watched.

A mix is drawn from a seed, so a failure names the seed that repeats it.
"""

import random
from collections import defaultdict

import numpy as np

import nashwire
from nashwire.loading import load_game
from nashwire.reports.stored import StoredRun
from nashwire.runtime.local import Episode
from support.chases import LINEAR, VEHICLES

DT, TICKS = 0.05, 40


def agents_of(scenario):
    pursuers = [f"pursuer-{number + 1}" for number in range(len(scenario["pursuers"]))]
    return pursuers + ([f"evader-{number + 1}" for number in range(len(scenario.get("evaders", [])))] or ["evader"])


def linear_game(rng):
    def agent(R):
        return {"state": [rng.uniform(-6, 6), rng.uniform(-6, 6), rng.uniform(-1, 1), rng.uniform(-1, 1)], "R": R}

    return {
        "dynamics": LINEAR,
        "Q": 1.0,
        "capture_radius": rng.choice([0, 0.5]),
        "pursuers": [agent(rng.choice([0.2, 0.5])) | {"max_acceleration": 9} for _ in range(rng.randint(2, 5))],
        "evader": agent(2.0) | {"play": rng.choice(["nash", "fleeing", "random"])},
        "learner": {"method": rng.choice(["adp", "exact", "none", "sysid"])},
    }


def chase(rng):
    """Crowded, and often with no safety filter, so that captures and collisions are common."""
    models = rng.choice([["linear"], ["simple"], ["simple", "unicycle", "dubins"]])
    places = rng.sample([(x, y) for x in range(-3, 4, 2) for y in range(-3, 4, 2)], 11)

    def agent(speed, R):
        model, place = rng.choice(models), [axis + rng.uniform(-0.2, 0.2) for axis in places.pop()]
        rest = {"linear": [0, 0], "simple": []}.get(model, [rng.uniform(-3, 3)])
        return VEHICLES[model] | {"state": place + rest, "max_speed": speed, "radius": 0.3, "R": R}

    objective = rng.choice(["quadratic", "time", "target"])
    return {
        "objective": objective,
        "dynamics": LINEAR if models == ["linear"] else {},
        "Q": 2.0,
        "capture_radius": 0.7,
        "bounds": [5, 5],
        "obstacles": [{"centre": list(places.pop()), "radius": 0.6} for _ in range(3)],
        "safety": {"filter": rng.random() < 0.3},
        "pursuers": [agent(3, 0.3) for _ in range(rng.randint(2, 4))],
        "evaders": [agent(1, 2.0) for _ in range(rng.randint(1, 3))],
        "learner": {"method": "none"},
    } | ({"target": [0.1, 4.5]} if objective == "target" else {})


def seconds(rng, least, most):
    return rng.randint(least, most) * DT


def graph(rng, agents):
    def edges():
        listed = {"edges": [rng.sample(agents, 2) for _ in range(rng.randint(1, 2 * len(agents)))]}
        shape = {"shape": rng.choice(["line", "ring", "star"])}
        return rng.choice([listed, shape, shape | {"edges": [[agents[0], "evader*"]]}])

    keys = rng.choice([edges(), edges(), {"range": rng.uniform(3, 8)}]) | {"relay": rng.random() < 0.8}
    return keys | ({"changes": [edges() | {"at": seconds(rng, 1, TICKS)}]} if rng.random() < 0.3 else {})


def channel(rng):
    keys = {
        "period": seconds(rng, 2, 5),
        "quantum": 0.125,
        "trace": [rng.choice([0, 0.3 * DT, DT, 4 * DT, -1]) for _ in range(rng.randint(1, 7))],
        "bandwidth": rng.choice([400, 1000, 3000, 50_000]),
        "heartbeat": seconds(rng, 5, 9),
    }
    chosen = {key: value for key, value in keys.items() if rng.random() < 0.35}
    return chosen | ({"queue": rng.choice([0, 1, 3, 8])} if "bandwidth" in chosen else {})


def fault(rng, agents, chance):
    """Of any kind. Only with `chance` may it draw random numbers."""
    who, way = [*agents, "*", "pursuer-*", "pursuer-[12]"], {"direction": rng.choice(["up", "down", "both"])}
    on_link = way | rng.choice([{"agent": rng.choice(who)}, {"edge": [rng.choice(who), rng.choice(who)]}])
    on_agent = {"agent": rng.choice(agents)}
    slow = {"kind": "delay", "delay": seconds(rng, 1, 6)}
    kinds = [
        *[on_link | slow | ({"jitter": seconds(rng, 0, 4), "loss": rng.choice([0, 0.3])} if chance else {})] * 5,
        on_link | {"kind": "partition"},
        on_link | {"kind": "dos", "period": seconds(rng, 4, 10), "duty": 0.5},
        on_agent | {"kind": "partition", "link": "platform"},
        *[on_agent | {"kind": "crash"}] * 2,
        on_agent | {"kind": rng.choice(["mute", "deaf", "stuck"])},
        on_agent | {"kind": "input_delay", "delay": seconds(rng, 1, 3)},
        on_agent
        | ({"kind": "actuator", "gain": 0.6} if agents.index(on_agent["agent"]) % 2 else {"kind": "lag", "lag": 0.1}),
    ]
    start = rng.choice([0, seconds(rng, 0, TICKS)])
    return rng.choice(kinds) | {"at": start} | rng.choice([{}, {"until": start + seconds(rng, 1, 15)}])


def mix(seed, games=(linear_game, chase), chance=False):
    rng = random.Random(seed)
    scenario = {"game": "pursuit", "seed": seed, "dt": DT, "duration": TICKS * DT} | rng.choice(games)(rng)
    agents = agents_of(scenario)
    scenario["faults"] = [fault(rng, agents, chance) for _ in range(rng.randint(0, 4))]
    scenario["graph"], scenario["channel"] = graph(rng, agents) if rng.random() < 0.7 else {}, channel(rng)
    if chance and rng.random() < 0.4:
        scenario["channel"]["trigger"] = 0.1
    return scenario


def wishes_to_send(seat, tick):
    return (7 * tick + 3 * seat) % 5 < 2


class Watcher(nashwire.Behaviour):
    """Plays as the built-in agent does."""

    seen = defaultdict(dict)  # noqa: RUF012 - by tick and seat

    def act(self, observation):
        self.seen[observation.tick][observation.seat] = observation
        return observation.builtin


class Triggered(Watcher):
    def should_send(self, observation):
        return wishes_to_send(observation.seat, observation.tick)


def play(scenario, compiled=False, watcher=None):
    """The run as `nashwire.load` gives it, with what a `watcher` saw as `seen`."""
    Watcher.seen.clear()
    game = load_game(scenario | ({"behaviours": [{"agent": "*", "use": watcher}]} if watcher else {}))
    episode = Episode(game, compiled=compiled)
    assert not episode.errors
    run = StoredRun.of(game, episode.trajectory, episode.coordinator.events)
    run.result, run.seen, run.agent_states = episode.result, dict(Watcher.seen), episode.coordinator.members.agents
    run.bodies = np.array(game.rules.bodies(episode.trajectory.states))
    run.positions = run.bodies[..., :2]
    return run
