"""The simulated link between one agent and the platform: pure filters that the receiver applies, in game time.

The message on the wire always travels, so a run in lockstep never waits for one that is lost here. The model deals
only in ticks: its caller keeps what the messages hold. Every function runs plain on lists, as in an agent's process,
or compiled on arrays.

A *ring* has an entry for each of the last or next few ticks. Tick t has entry t & (length - 1), so the length is a
power of two, and it is greater than any delay.
"""

import math
from collections.abc import Sequence
from itertools import accumulate
from typing import Any, TypeAlias

from nashwire_schemas.messages import Disturbance
from nashwire_schemas.rng import JITTER, LOSS, uniform

Row: TypeAlias = Any  # whole numbers, as a list or an array
Table: TypeAlias = Any  # rows

NEVER = -1  # as a tick, a delay or a version
DOWNWARD, UPWARD = range(2)

# The columns of a fault's row. The last two have one for each direction.
_START, _STOP, _PERIOD, _ON, CRASH, _DEAF, UNHEARD, DELAY, _JITTER, _LOSS, _BURST, _APPLIES = range(12)
_CUTS, FAULT_SIZE = _APPLIES + 2, _APPLIES + 4

# The columns of a link's state.
SIGHT = 0  # the tick of the newest frame that has arrived
QUIET = 1  # for how many ticks none has arrived
OFFERED = 2  # the version of the policy that this frame names
HELD = 3  # the version that the agent plays
LATE, LOST = 4, 5  # counts of messages, in both directions
LINK_SIZE = 6


def fault_rows(disturbances: Sequence[Disturbance]) -> list[list[int]]:
    """One agent's faults as the functions here take them. A chance of loss is a threshold out of 2**32.

    With its link to the platform alone cut, an agent gets no policy, and is `UNHEARD` by the learner.
    """
    return [
        [
            *(fault.start, 2**62 if fault.stop is None else fault.stop, fault.period, fault.on),
            *map(int, (fault.kind == "crash", fault.kind == "deaf" or (fault.platform and fault.down))),
            *(int(fault.platform and fault.up), fault.delay, fault.jitter),
            *(math.ceil(fault.loss * 2**32 - 0.5), fault.burst),
            *(int(way and not fault.platform) for way in (fault.down, fault.up)),
            *(int(fault.kind == "partition"), int(fault.kind in ("partition", "mute"))),
        ]
        for fault in disturbances
    ]


def holds(fault: Row, tick: int) -> bool:
    """Whether a fault is at work in this tick. A periodic one is for the first part of each period."""
    since = tick - fault[_START]
    return bool(since >= 0 and tick < fault[_STOP] and (fault[_PERIOD] == 0 or since % fault[_PERIOD] < fault[_ON]))


def suffers(faults: Table, kind: int, tick: int) -> bool:
    """Whether a fault of this kind, such as `CRASH`, holds at this tick."""
    found = False
    for index in range(len(faults)):
        found |= faults[index][kind] != 0 and holds(faults[index], tick)
    return found


def applies(fault: Row, direction: int) -> bool:
    """Whether a fault strikes the messages that travel in this direction."""
    return bool(fault[_APPLIES + direction])


def latency_of(fault: Row, seed: int, source: int, tick: int, direction: int, stream: int) -> int:
    """The ticks that one fault adds to a message, or `NEVER`. `source` and `stream` pick its random numbers."""
    if not holds(fault, tick):
        return 0
    if fault[_CUTS + direction]:
        return NEVER
    if fault[_LOSS] and uniform(seed, LOSS, source, tick // fault[_BURST], stream) * 4294967296.0 < fault[_LOSS]:
        return NEVER
    jitter = int(uniform(seed, JITTER, source, tick, stream) * (fault[_JITTER] + 1)) if fault[_JITTER] else 0
    delay: int = fault[DELAY] + jitter
    return delay


def latency(faults: Table, seed: int, seat: int, tick: int, direction: int) -> int:
    """How many ticks a message that is sent in this tick takes, or `NEVER` if it is lost. Delays add up."""
    total = 0
    for index in range(len(faults)):
        if faults[index][_APPLIES + direction]:
            delay = latency_of(faults[index], seed, seat, tick, direction, 2 * index + direction)
            if delay == NEVER:
                return NEVER
            total += delay
    return total


def longest_delay(faults: Sequence[Disturbance]) -> int:
    """The most ticks that these faults can add to one message. Only those that hold at the same time add up."""
    changes = [(fault.start, fault.delay + fault.jitter) for fault in faults]
    changes += [(fault.stop, -fault.delay - fault.jitter) for fault in faults if fault.stop is not None]
    return max(accumulate((change for _, change in sorted(changes)), initial=0))


def ring_length(delay: int, horizon: int) -> int:
    """The length of a ring for delays of up to so many ticks. A message that takes over `horizon` may never arrive."""
    return 1 << min(delay, horizon).bit_length()


def lead_time(faults: Table) -> int:
    """For how many ticks the platform may hear nothing at the start, while the first reports are under way."""
    total = 0
    for index in range(len(faults)):
        if faults[index][_APPLIES + UPWARD] and holds(faults[index], 0):
            total += faults[index][DELAY] + faults[index][_JITTER]
    return total


def tally(link: Row, delay: int) -> None:
    """Count a message with this delay, if it is late or lost."""
    if delay != 0:
        link[LATE if delay > 0 else LOST] += 1


def carry(due: Row, tick: int, delay: int) -> int:
    """Put this tick's message on its way. Gives when the newest of those that arrive now was sent, or `NEVER`.

    `due` is a ring that holds the same for each of the next ticks.
    """
    mask = len(due) - 1
    if 0 <= delay <= mask:
        due[(tick + delay) & mask] = tick
    sent: int = due[tick & mask]
    due[tick & mask] = NEVER
    return sent


def reset_downlink(link: Row, due: Row) -> None:
    """Forget every frame and policy, as an agent does when it crashes."""
    link[SIGHT], link[QUIET], link[OFFERED], link[HELD] = NEVER, 0, NEVER, NEVER
    for index in range(len(due)):
        due[index] = NEVER


def receive_frame(faults: Table, seed: int, seat: int, tick: int, versions: Row, link: Row, due: Row) -> int:
    """Pass this tick's frame down the link of an agent that is not crashed, and give its latency.

    `versions` is a ring of the policy that each frame names. A policy reaches the agent with the first frame that
    names it.
    """
    mask, delay, sent = len(versions) - 1, 0, tick
    if len(faults):
        delay = latency(faults, seed, seat, tick, DOWNWARD)
        tally(link, delay)
        sent = carry(due, tick, delay)
    link[QUIET] = link[QUIET] + 1 if sent == NEVER else 0
    if sent > link[SIGHT]:
        link[SIGHT], link[OFFERED] = sent, versions[sent & mask]
    if link[HELD] == NEVER:
        link[HELD] = versions[tick & mask]
    elif link[OFFERED] > link[HELD] and not suffers(faults, _DEAF, tick):
        link[HELD] = link[OFFERED]
    return delay


def lengthened(due: list[int], tick: int, length: int) -> list[int]:
    """A ring of the ticks from `tick` on, made longer. One of past ticks only needs to be repeated."""
    longer = [NEVER] * length
    for arrival in range(tick, tick + len(due)):
        longer[arrival & (length - 1)] = due[arrival & (len(due) - 1)]
    return longer
