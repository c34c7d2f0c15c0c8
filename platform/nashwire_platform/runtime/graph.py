"""The communication graph: what each agent knows of the others. It runs plain or compiled.

A message first passes its sender's channel and link, as it does with no graph. It is then *broadcast* along the
sender's edges, and enters each neighbour's *belief*. The neighbour's frame shows that belief, and comes down its link.
"""

from typing import Any, NamedTuple

from nashwire_broker.link_model import DOWNWARD, NEVER, QUIET, SIGHT, UPWARD, Row, Table, applies, latency_of
from nashwire_games.interface import DOWN, Floats, Ints, Mask
from nashwire_platform.runtime import knowledge, relay
from nashwire_platform.runtime.knowledge import Knowledge, clear, copy_entry, held, keep_newer
from nashwire_platform.runtime.network import Network, copy, grace_of
from nashwire_platform.runtime.relay import Relay


class Graph(NamedTuple):
    """A table of agents by agents has the receiver first. In a batch, all from `linked` on have one more axis."""

    firsts: Row  # the tick from which each table of `edges` holds; empty if there is no graph
    edges: Mask  # (changes, agents, agents)
    reach: float  # an edge longer than this is missing
    relays: bool
    relays_from: int  # the first tick in which all do not hear all. Until then there is nothing to pass on
    queue_time: int  # the longest that the bandwidth can hold a message back
    lead_time: int  # how much longer than its start an agent's first message may take to reach a neighbour
    sides: Row  # (agents,)
    faults: Table  # those on edges. Upward is from a fault's first end to its second
    ends: Mask  # (faults, 2, agents): the agents at each end
    positions: Floats  # (agents, position_size): the true ones of this tick
    speaks: Mask  # (agents,): who has a broadcast in this tick
    linked: Mask  # (agents, agents): in the last tick
    team: Mask  # (agents, agents): whom each agent does not hold to be lost
    expiry: Ints  # (agents, agents): the last tick at which the other is in the team, if nothing more comes of it
    arrivals: Ints  # (ring, agents, agents): when each tick's broadcast reaches the end of each delayed edge
    broadcasts: Knowledge  # (ring, agents, agents): of the last ticks. Without relaying each has a single entry
    beliefs: Knowledge  # (ring, agents, agents): of the last ticks, for a relay's frames may come late
    relay: Relay


OWN = Graph._fields[12:]
TABLES = "firsts", "sides", "faults"


def select(batch: Graph, index: int) -> Graph:
    """One world's part of a batch."""
    tables = batch.linked[index], batch.team[index], batch.expiry[index], batch.arrivals[index]
    broadcasts, beliefs = knowledge.select(batch.broadcasts, index), knowledge.select(batch.beliefs, index)
    return Graph(*batch[:12], *tables, broadcasts, beliefs, relay.select(batch.relay, index))


def reset(graph: Graph) -> None:
    """Begin an episode in which nobody knows anything."""
    graph.linked[:], graph.arrivals[:], graph.beliefs.states[:] = False, NEVER, 0.0
    clear(graph.beliefs)
    relay.reset(graph.relay)


def belief_of(graph: Graph, seat: int, tick: int) -> tuple[Floats, Ints, Mask]:
    """After `exchange`: the states that an agent knows, their ticks, and its team."""
    belief = held(graph.beliefs, tick, seat)
    return belief.states, belief.ticks, graph.team[seat]


def relayed_states(graph: Graph, seat: int) -> int:
    """How many states of others an agent's message has if it is sent now: none while it has no edge to a team-mate."""
    for other in range(len(graph.sides) if graph.relays else 0):
        if graph.linked[other, seat] and graph.sides[other] == graph.sides[seat]:
            return int(graph.relay.loaded[seat])
    return 0


def exchange(graph: Graph, net: Network, tick: int, presence: Any) -> None:
    """Broadcast the messages that have passed their links, and bring every agent's belief up to this tick."""
    agents, change = len(graph.sides), 0
    while change + 1 < len(graph.firsts) and graph.firsts[change + 1] <= tick:
        change += 1
    for sender in range(agents):
        if len(graph.beliefs.ticks) > 1:
            keep_newer(held(graph.beliefs, tick - 1, sender), held(graph.beliefs, tick, sender))
        _compose(graph, net, sender, tick)
    for receiver in range(agents):
        for sender in range(agents):
            linked = graph.edges[change, receiver, sender] and _in_reach(graph, receiver, sender)
            graph.linked[receiver, sender] = linked
            if linked or len(graph.arrivals) > 1:
                _cross_edge(graph, net, sender, receiver, tick)
        belief = held(graph.beliefs, tick, receiver)
        for other in range(agents):
            recent = other == receiver or tick <= graph.expiry[receiver, other]
            graph.team[receiver, other] = net.team[other] and belief.ticks[other] != NEVER and recent
    for seat in range(agents if graph.relays and tick >= graph.relays_from else 0):
        link = net.links[seat]
        if presence[seat] == DOWN:
            relay.forget(graph.relay, seat)
        elif link[QUIET] == 0:  # a frame has just arrived
            relay.load(graph.relay, seat, held(graph.beliefs, link[SIGHT], seat))


def _compose(graph: Graph, net: Network, sender: int, tick: int) -> None:
    """Make this tick's broadcast from the sender's messages that have just passed its channel and its link."""
    belief, broadcast = held(graph.beliefs, tick, sender), held(graph.broadcasts, tick, sender)
    clear(broadcast)
    graph.speaks[sender] = net.ticks[sender] > belief.ticks[sender]
    if graph.speaks[sender]:
        copy(net.sensed[sender], belief.states[sender])
        belief.ticks[sender], belief.hops[sender] = net.ticks[sender], 0
        copy_entry(belief, sender, broadcast, sender if graph.relays else 0)
    if graph.relays:
        graph.speaks[sender] |= relay.unload(graph.relay, sender, tick, broadcast)


def _cross_edge(graph: Graph, net: Network, sender: int, receiver: int, tick: int) -> None:
    """Put the sender's broadcast on an edge, and deliver what reaches the edge's end. Starts cross it at once."""
    delay = _edge_latency(graph, net.seed, sender, receiver, tick) if graph.linked[receiver, sender] else NEVER
    ring = len(graph.arrivals)
    if ring > 1:
        is_delayed = graph.speaks[sender] and delay > 0 and delay < ring
        graph.arrivals[tick & (ring - 1), receiver, sender] = tick + delay if is_delayed else NEVER
        for earlier in range(ring):
            if graph.arrivals[earlier, receiver, sender] == tick:
                _deliver(graph, net, held(graph.broadcasts, earlier, sender), sender, receiver, tick)
    if delay != NEVER:
        graph.expiry[receiver, sender] = max(
            graph.expiry[receiver, sender], tick + net.patience + grace_of(net, sender)
        )
        if graph.speaks[sender] and (delay == 0 or tick == 0):
            _deliver(graph, net, held(graph.broadcasts, tick, sender), sender, receiver, tick)


def _deliver(graph: Graph, net: Network, broadcast: Knowledge, sender: int, receiver: int, tick: int) -> None:
    """Keep what is newer in a broadcast. The other side hears only of the sender itself."""
    belief, hears_all = held(graph.beliefs, tick, receiver), graph.sides[sender] == graph.sides[receiver]
    first, stop = (0, len(graph.sides)) if graph.relays and hears_all else (sender, sender + 1)
    for other in range(first, stop):
        entry = other if graph.relays else 0
        if broadcast.ticks[entry] > belief.ticks[other] and other != receiver:
            copy_entry(broadcast, entry, belief, other)
            belief.hops[other] += 1
            wait = _longest_gap(graph, net, other, belief.hops[other] - 1, belief.ticks[other] == 0)
            graph.expiry[receiver, other] = tick + net.patience + wait


def _longest_gap(graph: Graph, net: Network, origin: int, relays: int, is_start: bool) -> int:
    """How long the next news of a healthy agent may take. It may wait in the channel of each relay on its way."""
    lead = graph.lead_time if is_start and relays else 0
    return grace_of(net, origin) + relays * (net.grace + graph.queue_time) + lead


def _in_reach(graph: Graph, first: int, second: int) -> bool:
    square = 0.0
    for axis in range(graph.positions.shape[1]):
        apart = graph.positions[first, axis] - graph.positions[second, axis]
        square += apart * apart
    return square <= graph.reach * graph.reach


def _edge_latency(graph: Graph, seed: int, sender: int, receiver: int, tick: int) -> int:
    """The delay of a broadcast on one edge, or `NEVER`. A fault strikes it once, even if both ends name both agents.

    The draws depend on a fault's rank among those of this edge, so a pattern and a list of names give the same run.
    """
    agents, total, rank = len(graph.sides), 0, 0
    edge = (1 + sender) * agents + receiver  # a source of random numbers past every seat's own
    for index in range(len(graph.faults)):
        fault, ends = graph.faults[index], graph.ends
        upward = ends[index, 0, sender] and ends[index, 1, receiver] and applies(fault, UPWARD)
        if upward or (ends[index, 1, sender] and ends[index, 0, receiver] and applies(fault, DOWNWARD)):
            delay = latency_of(fault, seed, edge, tick, UPWARD if upward else DOWNWARD, rank)
            if delay == NEVER:
                return NEVER
            total, rank = total + delay, rank + 1
    return total
