"""What holds of the simulated network in any mix of games, graphs, channels and faults."""

import math
from fnmatch import fnmatch

import numpy as np
import pytest
from scipy.sparse.csgraph import shortest_path

from support.mixes import DT, TICKS, Triggered, Watcher, agents_of, linear_game, mix, play, wishes_to_send
from support.second_network import Links, Network, allied


def captured(run, row):
    return {agent for agent in run.agents if run.shared.get(f"captor:{agent}", [-1] * (row + 1))[row] >= 0}


def positions(run, row):
    return dict(zip(run.agents, run.positions[row], strict=True))


def test_ages_messages_and_bytes_are_those_of_a_second_program(seeds, compiled):
    for seed in seeds:
        scenario = mix(seed)
        triggered = "heartbeat" in scenario["channel"]
        run = play(scenario, compiled, Triggered if triggered else Watcher)
        network = Network(scenario, run.agents, run.bodies.shape[2])
        for tick in range(run.result["ticks"]):
            down = {agent for seat, agent in enumerate(run.agents) if run.presence[tick + 1, seat] < 0}
            frames = network.open(tick, positions(run, tick), down)
            ages = {
                run.agents[seat]: (seen.ages / DT).round().tolist() for seat, seen in run.seen.get(tick, {}).items()
            }
            expected = {a: [tick - frame.get(b, -math.inf) for b in run.agents] for a, frame in frames.items()}
            assert ages == expected, (seed, tick)
            wishes = {a: wishes_to_send(run.agents.index(a), tick) for a in frames if triggered}
            network.close(tick, set(run.agents) - down - captured(run, tick), wishes)
        assert {key: run.result[key] for key in ("messages", "bytes")} == network.traffic(run.result["ticks"]), seed
        for agent in run.agent_states:
            delays = network.delays[agent.id]
            assert (agent.late_messages, agent.lost_messages) == (sum(map(bool, delays)), delays.count(None)), seed


def test_each_state_that_an_agent_is_shown_was_true_at_its_age(seeds, compiled):
    for seed in seeds:
        scenario = mix(seed, chance=True)
        run, quantum = play(scenario, compiled, Watcher), scenario["channel"].get("quantum", 0)
        for tick, observations in run.seen.items():
            for seen in observations.values():
                known = np.flatnonzero(np.isfinite(seen.ages))
                truth = run.bodies[tick - (seen.ages[known] / DT).round().astype(int), known]
                assert np.abs(seen.states[known] - truth).max() <= quantum / 2, (seed, tick)
                assert not seen.team[np.isinf(seen.ages)].any(), (seed, tick)


def least_ages(scenario, run):
    """By sender and receiver, in ticks: the quickest way over all edges that ever were, under the lasting delays."""
    lasting = [f for f in scenario["faults"] if f["kind"] == "delay" and not f["at"] and "until" not in f]
    links, keys, agents = Links(scenario | {"faults": lasting}, run.agents), scenario["channel"], run.agents
    radio = min((links.ticks(delay) for delay in keys.get("trace", [0]) if delay >= 0), default=0)
    radio += math.ceil(8 * run.bodies.shape[2] / keys.get("bandwidth", math.inf) / DT - 1e-9)
    hops = np.full((len(agents),) * 2, np.inf)  # with the tick that a relay needs to turn round
    for a, b in set().union(*(links.pairs(tick, positions(run, tick)) for tick in range(run.result["ticks"]))):
        hop = radio + links.uplink(a, 0) + links.edge(a, b, 0) + links.downlink(b, 0) + 1
        hops[agents.index(a), agents.index(b)] = hop
    allies = np.array([[allied(a, b) for b in agents] for a in agents]) & scenario["graph"].get("relay", True)
    onward = shortest_path(np.where(allies, hops, np.inf))
    return (hops[:, :, None] + onward).min(axis=1) - 1


def test_nothing_travels_faster_than_its_links_allow(seeds, compiled):
    for seed in seeds:
        scenario = mix(seed, chance=True)
        run = play(scenario, compiled, Watcher)
        least, result = least_ages(scenario, run), run.result
        for tick, observations in run.seen.items():
            for seat, seen in observations.items():
                ages, others = (seen.ages / DT).round(), np.arange(len(run.agents)) != seat
                assert (ages >= least[:, seat])[others & (ages != tick)].all(), (seed, tick)  # starts are given
        keys, seconds = scenario["channel"], result["ticks"] * DT * len(run.agents)
        assert result["messages"] <= seconds / keys.get("period", DT) + 1e-9, seed
        assert result["bytes"] <= seconds * keys.get("bandwidth", math.inf), seed


def by_name(fault, agents):
    """The same fault as one for each agent, or for each direction of each edge."""
    if "edge" not in fault:
        return [fault | {"agent": agent} for agent in agents if fnmatch(agent, fault["agent"])]
    first, second = ([agent for agent in agents if fnmatch(agent, end)] for end in fault["edge"])
    pairs = {(a, b) for a in first for b in second if fault["direction"] != "down"}
    pairs |= {(b, a) for a in first for b in second if fault["direction"] != "up"}
    return [fault | {"edge": list(pair), "direction": "up"} for pair in sorted(pairs)]


def test_a_fault_stated_by_pattern_equals_the_same_stated_by_name(seeds, compiled):
    for seed in seeds:
        scenario = mix(seed, chance=True)
        named = [one for fault in scenario["faults"] for one in by_name(fault, agents_of(scenario))]
        assert play(scenario, compiled).result == play(scenario | {"faults": named}, compiled).result, seed


def test_a_fault_changes_nothing_before_it_begins(seeds, compiled):
    for seed in seeds:
        scenario, start = mix(seed, chance=True), seed % TICKS
        later = [fault | {"at": start * DT, "until": 99} for fault in mix(seed)["faults"]]
        plain, struck = (play(scenario | {"faults": scenario["faults"] + more}, compiled) for more in ([], later))
        np.testing.assert_array_equal(plain.bodies[: start + 1], struck.bodies[: start + 1], str(seed))


def test_nobody_is_lost_or_dropped_from_a_team_where_nothing_fails(seeds, compiled):
    for seed in seeds:
        scenario = mix(seed, [linear_game], chance=True) | {"faults": [], "duration": 3 * TICKS * DT}
        scenario["graph"] = {"shape": "line", "edges": [["pursuer-1", "evader"]]}
        scenario["channel"]["trace"] = [seed % 12 * DT]
        run = play(scenario, compiled, Watcher)
        assert run.events["kind"] == ["started"], seed
        for tick, observations in run.seen.items():
            for seen in observations.values():
                assert seen.team[np.isfinite(seen.ages)].all(), (seed, tick)


@pytest.mark.parametrize("edge", [["pursuer-*", "pursuer-*"], ["*", "*"], ["pursuer-1", "pursuer-2"]])
def test_an_edge_loses_the_stated_share(edge):
    scenario = mix(0, [linear_game]) | {"channel": {}, "graph": {"relay": False}, "duration": 25, "capture_radius": 0}
    scenario |= {"pursuers": scenario["pursuers"][:2], "learner": {"method": "exact"}}
    run = play(scenario | {"faults": [{"edge": edge, "kind": "loss", "loss": 0.5}]}, watcher=Watcher)
    lost = [seen[seat].ages[1 - seat] > 0 for seen in run.seen.values() for seat in (0, 1)]
    assert np.mean(lost) == pytest.approx(0.5, abs=0.05)
