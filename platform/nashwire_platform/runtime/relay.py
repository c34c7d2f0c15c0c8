"""The states that agents pass on to their own side. It runs plain or compiled.

A relayed state has no message of its own. Once a frame has brought it to an agent, it rides in that agent's next
message, and so meets the agent's period, trigger, bandwidth, trace and faults. Each state is passed on once.
"""

from typing import NamedTuple

import numpy as np

from nashwire_broker.link_model import NEVER
from nashwire_games.interface import Ints
from nashwire_platform.runtime import knowledge
from nashwire_platform.runtime.knowledge import Knowledge, clear, copy_entry, held, keep_newer, new_knowledge


class Relay(NamedTuple):
    """Each agent's next message, and its messages under way. In a batch, every array has one more axis."""

    cargo: Knowledge  # (ring, agents, agents): the states of others in each message
    arrivals: Ints  # (ring, agents): the tick at which each message reaches its sender's edges, or NEVER
    turn: Ints  # (agents,): the turn of the ring that the next message has
    loaded: Ints  # (agents,): how many states of others the next message has
    passed: Ints  # (agents, agents): the tick of the newest state of each other that an agent has loaded


def select(batch: Relay, index: int) -> Relay:
    """One world's part of a batch."""
    cargo = knowledge.select(batch.cargo, index)
    return Relay(cargo, batch.arrivals[index], batch.turn[index], batch.loaded[index], batch.passed[index])


def reset(relay: Relay) -> None:
    """Begin an episode with nothing to pass on."""
    relay.arrivals[:], relay.passed[:], relay.turn[:], relay.loaded[:] = NEVER, NEVER, 0, 0


def load(relay: Relay, seat: int, frame: Knowledge) -> None:
    """Add to an agent's next message the states in its `frame` that are newer than those it has loaded before."""
    cargo = held(relay.cargo, relay.turn[seat], seat)
    if relay.loaded[seat] == 0:
        clear(cargo)
        relay.arrivals[relay.turn[seat] & (len(relay.arrivals) - 1), seat] = NEVER
    for other in range(len(cargo.ticks)):
        if other != seat and frame.ticks[other] > relay.passed[seat, other]:
            relay.loaded[seat] += cargo.ticks[other] == NEVER
            relay.passed[seat, other] = frame.ticks[other]
            copy_entry(frame, other, cargo, other)


def forget(relay: Relay, seat: int) -> None:
    """The agent is down, and loses what it had to pass on."""
    relay.loaded[seat] = 0
    relay.passed[seat][:] = NEVER


def dispatch(relay: Relay, seat: int, arrival: int) -> None:
    """The agent has sent its loaded message, which reaches its edges at the tick `arrival`, or is lost."""
    relay.loaded[seat] = 0
    if arrival != NEVER:
        relay.arrivals[relay.turn[seat] & (len(relay.arrivals) - 1), seat] = arrival
        relay.turn[seat] += 1


def unload(relay: Relay, seat: int, tick: int, broadcast: Knowledge) -> bool:
    """Add to `broadcast` the states in those messages of an agent that reach its edges now. Says if there are any."""
    any_arrived = False
    for slot in range(len(relay.arrivals)):
        if relay.arrivals[slot, seat] == tick:
            any_arrived |= keep_newer(held(relay.cargo, slot, seat), broadcast)
    return any_arrived


def new_relay(ring: int, agents: int, sensed_size: int) -> Relay:
    """With room for `ring` messages of each agent."""
    return Relay(
        cargo=new_knowledge(ring, agents, agents, sensed_size),
        arrivals=np.full((ring, agents), NEVER),
        turn=np.zeros(agents, np.int64),
        loaded=np.zeros(agents, np.int64),
        passed=np.full((agents, agents), NEVER),
    )
