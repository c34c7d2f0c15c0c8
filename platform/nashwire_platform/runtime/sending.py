"""The way of an agent's report through its channel and up its link. It runs plain or compiled."""

from typing import Any

from nashwire_broker.link_model import NEVER, tally
from nashwire_games.interface import ACTED
from nashwire_platform.runtime import channel, graph, relay
from nashwire_platform.runtime.channel import UNSENT, Channel
from nashwire_platform.runtime.graph import Graph
from nashwire_platform.runtime.network import (
    DISMISSED,
    GRACE,
    NUMBERS,
    SENT,
    Network,
    first_crash,
    receive_report,
    uplink_delay,
)


def send_report(
    net: Network,
    radio: Channel | None,
    known: Graph | None,
    seat: int,
    tick: int,
    presence: float,
    tells: bool,
    reading: Any,
    error: float,
) -> int:
    """Send an agent's one message of this tick, if it has one, and give the tick at which the learner gets `reading`.

    The message holds the reading, if the agent `tells` one, and the states that it relays. `error` is what the
    channel's trigger judges. A message is never sent if its agent will crash while it waits for the bandwidth.
    A dismissed agent's process still answers, so that it is not lost, but it sends nothing.
    """
    link, relayed, wait = net.links[seat], 0, 0 if presence == ACTED else UNSENT
    tells = tells and not link[DISMISSED]
    if known is not None:  # noqa: SIM102 - Numba drops the branch only if this is its whole condition
        if tells:
            relayed = graph.relayed_states(known, seat)
    numbers = (1 + relayed) * len(reading) if tells else 0
    leaves, crash = tick, NEVER
    if radio is not None:  # noqa: SIM102
        if tells:
            wait = channel.transmit(radio, seat, tick, error, reading, numbers)
            if wait != UNSENT and radio.number_time > 0.0:
                leaves, link[GRACE] = (
                    channel.leaving_tick(radio, seat),
                    max(link[GRACE], channel.longest_quiet(radio, numbers)),
                )
                crash = first_crash(net, seat, tick + 1, leaves)
                if crash != NEVER:
                    channel.abandon(radio, seat, crash)
    sends = wait != UNSENT
    delay = uplink_delay(net, seat, leaves, wait) if sends and crash == NEVER else NEVER
    if sends and crash == NEVER and not link[DISMISSED]:
        link[SENT], link[NUMBERS] = link[SENT] + 1, link[NUMBERS] + numbers
        tally(link, delay)
    if known is not None:  # noqa: SIM102
        if sends and relayed:
            relay.dispatch(known.relay, seat, NEVER if delay == NEVER else tick + 1 + delay)
    return receive_report(net, seat, tick, presence, sends, tells, reading, delay)
