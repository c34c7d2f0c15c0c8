"""What an agent or a message holds of agents' states. It runs plain or compiled."""

from typing import NamedTuple

import numpy as np

from nashwire_broker.link_model import NEVER
from nashwire_games.interface import Floats, Ints
from nashwire_platform.runtime.network import copy


class Knowledge(NamedTuple):
    """One holder's entry for each agent. With more axes in front, it is a ring of these for each holder."""

    states: Floats  # (..., agents, sensed_size)
    ticks: Ints  # (..., agents): the tick at which each state was true, or NEVER where there is none
    hops: Ints  # (..., agents): how many edges each state has crossed


def select(batch: Knowledge, index: int) -> Knowledge:
    """One world's part of a batch."""
    return Knowledge(batch.states[index], batch.ticks[index], batch.hops[index])


def held(ring: Knowledge, turn: int, holder: int) -> Knowledge:
    """One holder's part of a ring, at this tick or this count of messages."""
    slot = turn & (len(ring.ticks) - 1)
    return Knowledge(ring.states[slot, holder], ring.ticks[slot, holder], ring.hops[slot, holder])


def clear(knowledge: Knowledge) -> None:
    """Leave no state in it."""
    knowledge.ticks[:] = NEVER


def copy_entry(source: Knowledge, entry: int, target: Knowledge, place: int) -> None:
    """Write an entry of `source` into a place of `target`."""
    copy(source.states[entry], target.states[place])
    target.ticks[place], target.hops[place] = source.ticks[entry], source.hops[entry]


def keep_newer(source: Knowledge, target: Knowledge) -> bool:
    """Bring `target` up to date with `source`, and say whether anything was new to it."""
    changed = False
    for agent in range(len(source.ticks)):
        if source.ticks[agent] > target.ticks[agent]:
            copy_entry(source, agent, target, agent)
            changed = True
    return changed


def new_knowledge(ring: int, holders: int, entries: int, sensed_size: int) -> Knowledge:
    """A ring with no state in it."""
    shape = ring, holders, entries
    return Knowledge(np.zeros((*shape, sensed_size)), np.full(shape, NEVER), np.zeros(shape, np.int64))
