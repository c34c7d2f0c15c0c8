"""The simulated network of a run: every agent's link, what the links have delivered, and who is in the team.

The functions run plain for a run that goes by messages, and compiled for one that does not.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from nashwire_broker.link_model import (
    CRASH,
    FAULT_SIZE,
    HELD,
    LINK_SIZE,
    LOST,
    NEVER,
    OFFERED,
    SIGHT,
    UNHEARD,
    UPWARD,
    Row,
    Table,
    carry,
    fault_rows,
    latency,
    lead_time,
    lengthened,
    longest_delay,
    receive_frame,
    reset_downlink,
    ring_length,
    suffers,
)
from nashwire_games.interface import ACTED, DOWN, MISSED, Arrays, Belief, Floats, Game, Ints, Mask
from nashwire_schemas.messages import Disturbance
from nashwire_schemas.scenario import HIDDEN_KINDS, Fault

# The columns that the platform adds to a link's state.
SLOT = LINK_SIZE  # where the frame of its `SIGHT` is kept
PRESENT = LINK_SIZE + 1  # 1 while a process holds the seat
SILENCE = LINK_SIZE + 2  # for how many ticks nothing of it has been delivered
HEARD = LINK_SIZE + 3  # the number of ticks played when something last was
ACCUSED = LINK_SIZE + 4  # 1 while its reports do not fit the others'
SENT, NUMBERS = LINK_SIZE + 5, LINK_SIZE + 6  # how many messages it has sent, and how many numbers in them
DISMISSED = LINK_SIZE + 7  # 1 if it takes no part in this tick, as a captured evader does not
GRACE = LINK_SIZE + 8  # as `Network.grace`, for the longest message that it has sent
_COLUMNS = LINK_SIZE + 9
LOGGED = -2  # as a tick of arrival: the reading was not sent, and reaches the learner with the agent's next message
_FRAMES, _REPORTS, _READINGS = range(3)  # what is under way. A reading is a report that tells what was sensed


class Network(NamedTuple):
    """In a batch, every field from `seed` on has one more axis, for the worlds."""

    faults: Table  # (faults, FAULT_SIZE): those of a seat reach from its entry of `firsts` to the next
    firsts: Row  # (agents + 1,)
    patience: int  # an agent is lost after more ticks of silence than this
    grace: int  # and this many more, for which its channel may be quiet
    seed: Any
    links: Table  # (agents, columns)
    due: Table  # (agents, 3, ring)
    versions: Row  # (ring,): the policy that each frame named
    slots: Row  # (ring,): where each frame is kept
    expiry: Row  # (slots,): the last tick at which each slot is needed
    readings: Floats  # (ring, agents, sensed_size), by the tick that they answered
    sensed: Floats  # these three are the platform's `Belief`
    ticks: Ints
    team: Mask


TABLES = "faults", "firsts", "links", "due", "versions", "slots", "expiry"
OWN = "links", "due", "versions", "slots", "expiry", "readings", "sensed", "ticks", "team"


def select(batch: Network, index: int) -> Network:
    """One world's part of a batch."""
    return Network(
        batch.faults,
        batch.firsts,
        batch.patience,
        batch.grace,
        batch.seed[index],
        batch.links[index],
        batch.due[index],
        batch.versions[index],
        batch.slots[index],
        batch.expiry[index],
        batch.readings[index],
        batch.sensed[index],
        batch.ticks[index],
        batch.team[index],
    )


def copy(source: Any, target: Any) -> None:
    target[:] = source


def reset(net: Network) -> None:
    """Begin an episode with everyone present, and nothing under way."""
    for seat in range(len(net.links)):
        link = net.links[seat]
        for kind in range(3):
            reset_downlink(link, net.due[seat][kind])
        link[PRESENT], link[SILENCE], link[HEARD], link[GRACE] = 1, 0, 0, 0
        net.ticks[seat], net.team[seat] = 0, True
    for slot in range(len(net.expiry)):
        net.expiry[slot] = NEVER


def send_frame(net: Network, tick: int, version: int, presence: Any) -> int:
    """Pass this tick's frame down every link, and give the slot in which to keep it.

    `presence` becomes ACTED for each agent that can play, and DOWN for the others.
    """
    slot, mask = 0, len(net.versions) - 1
    while net.expiry[slot] >= tick:
        slot += 1
    net.versions[tick & mask], net.slots[tick & mask], net.expiry[slot] = version, slot, tick + 1
    for seat in range(len(net.links)):
        link = net.links[seat]
        if len(net.faults) == 0 and link[PRESENT]:  # all that the rest of this loop comes to, then
            presence[seat], link[SIGHT], link[SLOT], link[OFFERED], link[HELD] = ACTED, tick, slot, version, version
            continue
        faults, due = net.faults[net.firsts[seat] : net.firsts[seat + 1]], net.due[seat][_FRAMES]
        if not link[PRESENT] or suffers(faults, CRASH, tick):
            presence[seat] = DOWN
            reset_downlink(link, due)
            continue
        presence[seat], before = ACTED, link[SIGHT]
        delay = receive_frame(faults, net.seed, seat, tick, net.versions, link, due)
        if delay > 0:
            net.expiry[slot] = max(net.expiry[slot], tick + min(delay, mask))
        if link[SIGHT] != before:
            link[SLOT] = net.slots[link[SIGHT] & mask]
        if link[SIGHT] != NEVER:
            net.expiry[link[SLOT]] = max(net.expiry[link[SLOT]], tick + 1)
    return slot


def grace_of(net: Network, seat: int) -> int:
    """For how many ticks an agent's channel may be quiet. Relayed states lengthen its messages, and so that time."""
    return int(max(net.grace, net.links[seat][GRACE]))


def first_crash(net: Network, seat: int, first: int, last: int) -> int:
    """The first of these ticks in which a fault has the agent crashed, or `NEVER`."""
    faults = net.faults[net.firsts[seat] : net.firsts[seat + 1]]
    for tick in range(first, min(last + 1, first + len(net.versions)) if len(faults) else first):
        if suffers(faults, CRASH, tick):
            return tick
    return NEVER


def uplink_delay(net: Network, seat: int, leaves: int, wait: int) -> int:
    """How many ticks a message takes in all, or `NEVER`. `wait` is the same for its channel alone.

    It meets the faults of the tick in which it `leaves` the channel's queue.
    """
    if len(net.faults) == 0 and wait == 0:
        return 0
    link, faults = net.links[seat], net.faults[net.firsts[seat] : net.firsts[seat + 1]]
    more = latency(faults, net.seed, seat, leaves, UPWARD)
    delay = NEVER if more == NEVER or wait == NEVER else wait + more
    if link[HEARD] == 0 and wait > 0 and delay != NEVER:  # nobody is silent while its first message is under way
        link[SILENCE] = min(link[SILENCE], -delay)
    return delay


def receive_report(
    net: Network, seat: int, tick: int, presence: float, sends: bool, tells: bool, sensed: Any, delay: int
) -> int:
    """Put a report on its way for `delay` ticks, take in what arrives from its agent, and judge if that is in the team.

    Gives the tick at which the learner gets `sensed`: `NEVER` if it is lost or the report `tells` nothing, and `LOGGED`
    if the agent `sends` no message.
    """
    link, due, mask, learns = net.links[seat], net.due[seat], len(net.versions) - 1, tells
    heard, newest = delay == 0, tick if tells and delay == 0 else NEVER
    if mask or len(net.faults):
        faults = net.faults[net.firsts[seat] : net.firsts[seat + 1]]
        learns = tells and not suffers(faults, UNHEARD, tick)
        if tick == 0:
            link[SILENCE] = min(link[SILENCE], -lead_time(faults))
        if tells and delay > 0:
            copy(sensed, net.readings[tick & mask][seat])
        heard = carry(due[_REPORTS], tick, delay) != NEVER
        newest = carry(due[_READINGS], tick, delay if tells else NEVER)
    if newest == tick:
        copy(sensed, net.sensed[seat])
        net.ticks[seat] = tick + 1
    elif newest != NEVER and newest >= net.ticks[seat]:
        copy(net.readings[newest & mask][seat], net.sensed[seat])
        net.ticks[seat] = newest + 1

    if presence == MISSED:  # silence on the wire passes in real time, so it is the clock's to judge
        link[LOST] += 1
    if not link[PRESENT]:
        net.team[seat] = False
    elif heard:
        net.team[seat], link[SILENCE], link[HEARD] = link[ACCUSED] == 0, 0, tick + 1
    elif presence != MISSED:
        link[SILENCE] += 1
        if link[SILENCE] > net.patience + grace_of(net, seat):
            net.team[seat] = False
    return NEVER if not learns else LOGGED if not sends else tick + delay if 0 <= delay <= mask else NEVER


def new_network(belief: Belief, patience: int, seed: int) -> Network:
    """A network without faults, that nobody has joined. It shares the belief's arrays."""
    agents = len(belief.team)
    links = np.zeros((agents, _COLUMNS), np.int64)
    links[:, [SIGHT, OFFERED, HELD]] = NEVER
    return Network(
        np.zeros((0, FAULT_SIZE), np.int64),
        np.zeros(agents + 1, np.int64),
        patience,
        0,
        seed,
        links,
        np.full((agents, 3, 1), NEVER),
        np.zeros(1, np.int64),
        np.zeros(1, np.int64),
        np.full(2, NEVER),
        np.zeros((1, *belief.sensed.shape)),
        belief.sensed,
        belief.ticks,
        belief.team,
    )


def link_faults_by_seat(game: Game, faults: Sequence[Fault]) -> list[list[Disturbance]]:
    """Those among these faults that strike each agent's link, in ticks."""
    by_seat: list[list[Disturbance]] = [[] for _ in game.agents]
    for fault in faults:
        disturbance = fault.in_ticks(game.dt)
        for seat in () if fault.kind in HIDDEN_KINDS else fault.seats(game.agents):
            by_seat[seat].append(disturbance)
    return by_seat


def with_faults(net: Network, by_seat: Sequence[Sequence[Disturbance]], wait: int, tick: int, horizon: int) -> Network:
    """The network with these faults from `tick` on, below a channel that adds a delay of up to `wait` ticks.

    A message that takes over `horizon` ticks may never arrive.
    """
    ring = max(len(net.versions), ring_length(wait + max(map(longest_delay, by_seat)), horizon))
    repeats, due = ring // len(net.versions), np.asarray(net.due)
    if repeats > 1:
        due = np.concatenate([due, np.full((*due.shape[:2], 1), NEVER)], axis=2)
        due = np.ascontiguousarray(due[..., lengthened(list(range(len(net.versions))), tick, ring)])
    expiry = np.full(ring + len(by_seat) + 2 if any(by_seat) else 2, NEVER)
    expiry[: len(net.expiry)] = net.expiry
    return net._replace(
        faults=np.array([row for faults in by_seat for row in fault_rows(faults)], np.int64).reshape(-1, FAULT_SIZE),
        firsts=np.cumsum([0, *map(len, by_seat)]),
        due=due,
        versions=np.tile(net.versions, repeats),
        slots=np.tile(net.slots, repeats),
        expiry=expiry,
        readings=np.tile(net.readings, (repeats, 1, 1)),
    )


def restored(net: Network, arrays: Arrays) -> Network:
    """The network with these arrays, named as in `OWN`, but with nobody present. It still shares the belief's."""
    tables: dict[str, Any] = {name: arrays[name].copy() for name in OWN}
    tables["links"][:, PRESENT] = 0
    for name in "sensed", "ticks", "team":
        getattr(net, name)[:] = tables.pop(name)
    return net._replace(**tables)
