"""Builds a scenario's communication graph, with room for all that its delays can have under way."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nashwire_broker.link_model import FAULT_SIZE, NEVER, fault_rows, longest_delay, ring_length
from nashwire_games.interface import Game, Mask
from nashwire_platform.runtime import channel
from nashwire_platform.runtime.channel import Channel
from nashwire_platform.runtime.graph import Graph
from nashwire_platform.runtime.knowledge import new_knowledge
from nashwire_platform.runtime.network import Network, link_faults_by_seat
from nashwire_platform.runtime.relay import new_relay
from nashwire_schemas.errors import InputError
from nashwire_schemas.scenario import Fault

_MAX_BYTES = 2**31


class _Plan(NamedTuple):
    """A graph before its arrays are made."""

    tables: dict[int, Mask]  # the edges, by the tick from which they hold
    ends: Mask  # as in `Graph`
    partial_from: int  # the first tick in which not all hear all
    agents: int  # 0 where all hear all
    relaying: int  # how many of them relay: all or none
    edge_ring: int  # in ticks
    frame_ring: int  # in ticks
    message_ring: int  # in messages of one agent


def has_graph(game: Game, faults: Sequence[Fault]) -> bool:
    """Whether the scenario or one of these faults asks for a graph."""
    return game.scenario.graph.is_set or any(fault.edge for fault in faults)


def check_graph(game: Game, faults: Sequence[Fault]) -> None:
    """Refuse a graph that names unknown agents, or that would take too much memory under these faults."""
    if has_graph(game, faults):
        _plan(game, faults, channel.new_channel(game))


def new_graph(game: Game, faults: Sequence[Fault], radio: Channel) -> Graph:
    """The scenario's graph under these faults, in which nobody knows anything. Where all hear all, it has no agents."""
    keys, size, plan = game.scenario.graph, game.sensed_size, _plan(game, faults, radio)
    count, on_edges = plan.agents, [fault.in_ticks(game.dt) for fault in faults if fault.edge]
    return Graph(
        firsts=np.array(list(plan.tables), np.int64),
        edges=np.array(list(plan.tables.values()), bool).reshape(len(plan.tables), count, count),
        reach=keys.range or 0.0,
        relays=keys.relay,
        relays_from=plan.partial_from,
        queue_time=channel.longest_wait(radio, max(1, plan.relaying) * size),
        lead_time=_lead_time(game, faults, radio),
        sides=np.array(game.sides[:count], np.int64),
        faults=np.array(fault_rows(on_edges), np.int64).reshape(-1, FAULT_SIZE),
        ends=plan.ends,
        positions=np.zeros((count, game.position_size if keys.range else 0)),
        speaks=np.zeros(count, bool),
        linked=np.zeros((count, count), bool),
        team=np.zeros((count, count), bool),
        expiry=np.full((count, count), NEVER),
        arrivals=np.full((plan.edge_ring, count, count), NEVER),
        broadcasts=new_knowledge(plan.edge_ring, count, max(1, plan.relaying), size),
        beliefs=new_knowledge(plan.frame_ring, count, count, size),
        relay=new_relay(plan.message_ring, plan.relaying, size),
    )


def begin_midway(graph: Graph, net: Network, tick: int) -> None:
    """Make a new graph take over from a run in which all have heard all until this tick."""
    if len(graph.firsts):
        graph.beliefs.states[:], graph.beliefs.ticks[:], graph.beliefs.hops[:] = net.sensed, net.ticks, 1
        graph.linked[:], graph.expiry[:] = graph.edges[0], tick - 1 + net.patience + net.grace


def _plan(game: Game, faults: Sequence[Fault], radio: Channel) -> _Plan:
    keys, count = game.scenario.graph, len(game.agents)
    on_edges = [fault for fault in faults if fault.edge]
    tables, ends = keys.tables(game.agents, game.sides, game.dt), _ends(game, on_edges)
    partial = [tick for tick, table in tables.items() if keys.range or table.sum() < count * (count - 1)]
    partial += [fault.in_ticks(game.dt).start for fault in on_edges]
    if not partial:
        tables, count = {}, 0
    relaying = count if keys.relay else 0
    lengths = _longest_edge_delay(game, on_edges, ends), *(_relay_needs(game, faults, radio) if relaying else (0, 0))
    plan = _Plan(
        tables,
        ends,
        min(partial, default=0),
        count,
        relaying,
        *(ring_length(length, 2 * game.ticks) for length in lengths),
    )
    entries = plan.edge_ring * max(1, relaying) + plan.frame_ring * count + plan.message_ring * relaying
    if 8 * count * (entries * (game.sensed_size + 2) + plan.edge_ring * count) > _MAX_BYTES:
        raise InputError(
            "graph: its messages under way would take over 2 GiB. Use fewer agents or shorter delays, or set "
            "graph.relay = false"
        )
    return plan


def _ends(game: Game, on_edges: Sequence[Fault]) -> Mask:
    ends = np.zeros((len(on_edges), 2, len(game.agents)), bool)
    for masks, fault in zip(ends, on_edges, strict=True):
        for mask, seats in zip(masks, fault.edge_ends(game.agents), strict=True):
            mask[seats] = True
    return ends


def _longest_edge_delay(game: Game, on_edges: Sequence[Fault], ends: Mask) -> int:
    """A bound on the ticks that any edge takes. Delays add up only on one edge, and only at one time."""
    faults = [fault.in_ticks(game.dt) for fault in on_edges]
    if not (at_one_time := longest_delay(faults)):
        return 0
    delays = np.array([fault.delay + fault.jitter for fault in faults], float)
    up, down = delays * [fault.up for fault in faults], delays * [fault.down for fault in faults]
    first, second, both = ends[:, 0], ends[:, 1], ends.all(axis=1)
    by_edge = (first.T * up) @ second + (second.T * down) @ first - (both.T * np.minimum(up, down)) @ both
    np.fill_diagonal(by_edge, 0.0)
    return min(at_one_time, int(by_edge.max()))


def _lead_time(game: Game, faults: Sequence[Fault], radio: Channel) -> int:
    """The most ticks that a first message takes to reach a neighbour, besides the time to send it."""
    first = [fault for fault in faults if fault.in_ticks(game.dt).start == 0]
    on_edges = [fault for fault in first if fault.edge]
    return _longest_uplink(game, first, radio) + _longest_edge_delay(game, on_edges, _ends(game, on_edges))


def _longest_uplink(game: Game, faults: Sequence[Fault], radio: Channel) -> int:
    """The most ticks that the trace and an agent's own faults add to a message."""
    by_seat = link_faults_by_seat(game, faults)
    return channel.longest_trace(radio) + max(longest_delay([fault for fault in own if fault.up]) for own in by_seat)


def _relay_needs(game: Game, faults: Sequence[Fault], radio: Channel) -> tuple[int, int]:
    """How late a frame can be, and how many messages of one agent can be in its channel and on its link at once."""
    down = max(longest_delay([fault for fault in own if fault.down]) for own in link_faults_by_seat(game, faults))
    up = _longest_uplink(game, faults, radio)
    queueing = channel.longest_wait(radio, len(game.agents) * game.sensed_size)
    return down, min(math.ceil((queueing + up) / radio.period), radio.departures.shape[1] + 1 + up)
