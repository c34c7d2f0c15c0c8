"""When an agent sends a message, how coarse its state is, and how long the message waits. It runs plain or compiled.

Times are in ticks. The message that answers tick k is ready at time k + 1, as the state that it describes is.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from nashwire_broker.link_model import NEVER, Row
from nashwire_games.interface import Floats, Game, Ints
from nashwire_schemas.scenario import whole_ticks

UNSENT = -2  # in place of a delay: the agent sends no message
NO_WISH = -1  # otherwise a behaviour's own trigger says 1 to send and 0 to keep quiet
BYTES_PER_NUMBER = 8
_ROUNDING = 1e-9  # of a time


class Channel(NamedTuple):
    """Every agent's radio. In a batch, all from `last` on have one more axis, for the worlds."""

    period: int  # the least time from one message of an agent to its next
    heartbeat: int  # the greatest
    threshold: float  # of the trigger; 0 sends at every period
    quantum: float
    number_time: float  # how long it takes to send one number; 0 if the bandwidth has no limit
    trace: Row  # the delay of each tick's message, or NEVER; it repeats
    wishes: Ints  # (agents,): for this tick
    last: Floats  # (agents, sensed_size): what each last sent
    last_tick: Ints  # (agents,): the state that this described
    # An agent's queue has a place for the message that is being sent, and one for each that may wait.
    departures: Floats  # (agents, places): when all of the message in each place has been sent
    sizes: Ints  # (agents, places): how many numbers that message has
    next_place: Ints  # (agents,): places are used in turn


OWN = "last", "last_tick", "departures", "sizes", "next_place"
TABLES = ("trace",)


def select(batch: Channel, index: int) -> Channel:
    """One world's part of a batch."""
    queues = batch.departures[index], batch.sizes[index], batch.next_place[index]
    return Channel(*batch[:7], batch.last[index], batch.last_tick[index], *queues)


def reset(channel: Channel, starts: Floats) -> None:
    """Begin an episode whose starts are known."""
    channel.departures[:] = 0.0
    for seat in range(len(starts)):
        channel.last_tick[seat], channel.next_place[seat] = 0, 0
        for i in range(starts.shape[1]):
            channel.last[seat, i] = starts[seat, i]


def is_due(channel: Channel, seat: int, tick: int, error: float) -> bool:
    """Whether an agent sends the state after this tick, which its receivers would predict with this `error`.

    Nothing is sent while its queue is full.
    """
    since, wish = tick + 1 - channel.last_tick[seat], channel.wishes[seat]
    wanted = error >= channel.threshold if wish == NO_WISH else wish == 1
    has_room = channel.departures[seat, channel.next_place[seat]] <= tick + 1 + _ROUNDING
    return bool(has_room and since >= channel.period and (wanted or since >= channel.heartbeat))


def transmit(channel: Channel, seat: int, tick: int, error: float, reading: Any, numbers: int) -> int:
    """Quantise a reading and, if one is due, send it in a message of so many `numbers`.

    Gives the message's delay, `NEVER` if the trace loses it, or `UNSENT`.
    """
    if channel.quantum > 0.0:
        for i in range(len(reading)):
            reading[i] = np.rint(reading[i] / channel.quantum) * channel.quantum
    due = is_due(channel, seat, tick, error)
    channel.wishes[seat] = NO_WISH
    if not due:
        return UNSENT
    ready, place = tick + 1, channel.next_place[seat]
    departure = max(float(ready), channel.departures[seat, place - 1]) + numbers * channel.number_time
    channel.departures[seat, place], channel.sizes[seat, place] = departure, numbers
    channel.next_place[seat], channel.last_tick[seat] = (place + 1) % channel.departures.shape[1], ready
    for i in range(len(reading)):
        channel.last[seat, i] = reading[i]
    recorded: int = channel.trace[tick % len(channel.trace)]
    queueing: int = math.ceil(departure - ready - _ROUNDING)
    return NEVER if recorded == NEVER else recorded + queueing


def leaving_tick(channel: Channel, seat: int) -> int:
    """The tick in which the last of an agent's newest message is sent."""
    end: int = math.ceil(channel.departures[seat, channel.next_place[seat] - 1] - _ROUNDING)
    return end - 1


def abandon(channel: Channel, seat: int, time: int) -> None:
    """The agent's newest message will never be sent whole, and holds its place in the queue only until this time."""
    place = channel.next_place[seat] - 1
    channel.departures[seat, place], channel.sizes[seat, place] = time, 0


def backlog(channel: Channel, time: int) -> Ints:
    """How many numbers each message has that is still to be sent whole after this time."""
    return channel.sizes[(channel.departures > time + _ROUNDING) & (channel.sizes > 0)]


def longest_wait(channel: Channel, numbers: int) -> int:
    """The most ticks that the bandwidth adds to a message's delay, if no message has more than so many numbers."""
    places: int = channel.departures.shape[1]
    return math.ceil(places * numbers * channel.number_time) + (channel.number_time > 0)


def longest_trace(channel: Channel) -> int:
    """The most ticks that the trace adds."""
    return max(0, int(np.max(channel.trace)))


def longest_quiet(channel: Channel, numbers: int) -> int:
    """For how many ticks on end nothing may come of an agent that is well, with messages of up to so many numbers."""
    return max(channel.heartbeat, math.ceil(numbers * channel.number_time - _ROUNDING)) - 1


def new_channel(game: Game) -> Channel:
    """The scenario's. With no keys it sends every state at once."""
    keys, agents, dt = game.scenario.channel, len(game.agents), game.dt
    period = max(1, whole_ticks(keys.period, dt))
    heartbeat = whole_ticks(keys.heartbeat or 5 * game.scenario.network.lost_after * bool(keys.trigger), dt)
    places = 1 + min(keys.queue, game.ticks) if keys.bandwidth else 1
    channel = Channel(
        period=period,
        heartbeat=max(period, heartbeat),
        threshold=keys.trigger,
        quantum=keys.quantum,
        number_time=min(BYTES_PER_NUMBER / keys.bandwidth / dt, 1e8) if keys.bandwidth else 0.0,
        trace=np.array([NEVER if delay < 0 else whole_ticks(delay, dt) for delay in keys.trace or [0.0]]),
        wishes=np.full(agents, NO_WISH),
        last=np.zeros((agents, game.sensed_size)),
        last_tick=np.zeros(agents, np.int64),
        departures=np.zeros((agents, places)),
        sizes=np.zeros((agents, places), np.int64),
        next_place=np.zeros(agents, np.int64),
    )
    reset(channel, game.belief().sensed)
    return channel
