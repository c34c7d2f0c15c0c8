"""The compiled tick, written once for every game: show, link, decide, move, link.

A local run is `advance` on one world, and a batch of environments is `step_batch` on many. A game supplies the parts
as the methods of a `Simulator`. Its `World` and `Player` call the same functions when a run goes by messages.
"""

from inspect import isfunction
from typing import Any, NamedTuple

from numba.extending import overload

from nashwire_broker import link_model
from nashwire_broker.link_model import HELD, NEVER, QUIET, SIGHT
from nashwire_games.actuator import follow
from nashwire_games.compiling import JIT_OPTIONS, callable_from_compiled
from nashwire_games.interface import ACTED, Floats, Ints
from nashwire_games.vectors import zeros
from nashwire_platform.runtime import channel, graph, hidden_faults, knowledge, network, relay, sending
from nashwire_platform.runtime.channel import Channel
from nashwire_platform.runtime.graph import Graph
from nashwire_platform.runtime.hidden_faults import HiddenFaults
from nashwire_platform.runtime.network import DISMISSED, SLOT, Network, copy, send_frame
from nashwire_platform.runtime.sending import send_report
from nashwire_platform.runtime.simulator import CONTROLLED, HOSTED, Seats, Simulator

# The modules whose plain functions it calls.
LAYERS = network, channel, knowledge, relay, graph, sending, hidden_faults, link_model
TICK, FIRST, STOP, VERSION, STAGE = range(5)  # a cursor's entries
CLOSED, OPENED, DECIDED = range(3)  # the stages of a tick


class Log(NamedTuple):
    """Ticks of one world, as `Coordinator.end_ticks` takes them."""

    states: Floats
    actions: Floats
    presence: Floats
    arrivals: Ints
    sensed: Floats
    commands: Floats


def open_tick(
    sim: Simulator,
    net: Network,
    hidden: HiddenFaults | None,
    known: Graph | None,
    seats: Seats,
    tick: int,
    version: int,
) -> None:
    frames = seats.frames[send_frame(net, tick, version, seats.presence)]
    sim.plan(tick, net)
    if hidden is not None:
        _sense_through_faults(sim, hidden, tick)
    if known is not None:  # noqa: SIM102 - Numba drops the branch only if this is its whole condition
        if len(known.firsts):
            sim.locate(known.positions)
            graph.exchange(known, net, tick, seats.presence)
            for seat in range(len(frames)):
                sim.show_to(seat, tick, graph.belief_of(known, seat, tick), frames[seat])
            return
    sim.show(tick, net, frames[0])


def _sense_through_faults(sim: Simulator, hidden: HiddenFaults, tick: int) -> None:
    """Let each agent that has a hidden fault sense its body again, through that fault."""
    state = zeros(hidden.biases.shape[1])
    for seat in range(len(hidden.applied)):
        if hidden_faults.afflicts(hidden, seat):
            sim.body(seat, state)
            hidden_faults.distort(hidden, seat, tick, state)
            sim.sense(seat, tick, state)


def decide(sim: Simulator, net: Network, seats: Seats, tick: int) -> bool:
    """Note who is dismissed, fill in the built-in actions, and say whether any seat waits for Python."""
    waits = False
    for seat in range(len(seats.roles)):
        link, action, role = net.links[seat], seats.actions[seat], seats.roles[seat]
        for index in range(len(action)):
            action[index] = 0.0
        asks, link[DISMISSED] = role == CONTROLLED, sim.is_out(seat)
        if seats.presence[seat] != ACTED:
            sim.forget(seat)
        elif not asks and link[SIGHT] != NEVER:
            frame, connected = (
                seats.frames[link[SLOT], min(seat, seats.frames.shape[1] - 1)],
                link[QUIET] <= net.patience,
            )
            asks = sim.decide(seat, tick, frame, tick - link[SIGHT], connected, action) and role == HOSTED
        seats.asked[seat] = asks
        waits |= asks
    return waits


def guard(sim: Simulator, net: Network, seats: Seats, tick: int) -> None:
    """Have the last word on each action. No policy is asked before its agent has a frame, so none may act then."""
    for seat in range(len(seats.roles)):
        link = net.links[seat]
        if seats.presence[seat] == ACTED:
            for index in range(seats.actions.shape[1] if link[SIGHT] == NEVER else 0):
                seats.actions[seat, index] = 0.0
            frame = seats.frames[link[SLOT], min(seat, seats.frames.shape[1] - 1)]
            sim.guard(seat, frame, NEVER if link[SIGHT] == NEVER else tick - link[SIGHT], seats.actions[seat])


def move(sim: Simulator, hidden: HiddenFaults | None, actions: Floats, presence: Floats, tick: int) -> None:
    if hidden is not None:
        drift = zeros(hidden.biases.shape[1])
        for seat in range(len(actions)):
            sim.saturate(seat, actions[seat])
            hidden_faults.actuate(hidden, seat, tick, presence[seat] == ACTED, actions[seat])
            for i in range(len(drift)):
                drift[i] = 0.0
            hidden_faults.add_drift(hidden, seat, tick, drift)
            sim.set_drift(seat, drift)
    sim.move(tick, actions, presence)
    if hidden is not None:
        _sense_through_faults(sim, hidden, tick + 1)


def report(
    sim: Simulator,
    net: Network,
    hidden: HiddenFaults | None,
    radio: Channel | None,
    known: Graph | None,
    presence: Floats,
    tick: int,
    arrivals: Ints,
    sensed: Floats,
) -> bool:
    """Send the reports on a move, and say whether the team has changed."""
    changed = False
    for seat in range(len(presence)):
        member, reading, error = net.team[seat], sensed[seat], 0.0
        tells = presence[seat] == ACTED and sim.report(seat, reading)
        if hidden is not None:  # noqa: SIM102
            if tells and hidden_faults.afflicts(hidden, seat):
                hidden_faults.falsify(hidden, seat, tick + 1, reading)
        if radio is not None:  # noqa: SIM102
            if tells and radio.threshold:
                error = sim.prediction_error(seat, reading, radio.last[seat], tick + 1 - radio.last_tick[seat])
        arrivals[seat] = send_report(net, radio, known, seat, tick, presence[seat], tells, reading, error)
        changed |= member != net.team[seat]
    return changed


def advance(
    sim: Simulator,
    net: Network,
    hidden: HiddenFaults | None,
    radio: Channel | None,
    known: Graph | None,
    seats: Seats,
    adopted: Ints,
    cursor: Ints,
    log: Log,
) -> int:
    """Play one world from the cursor on, and give the stage at which it stopped.

    It stops as OPENED if an agent holds another policy than the one `adopted`, and as DECIDED if a seat waits for
    Python: call it again. It stops as CLOSED at the cursor's `STOP`, at a change of team, and at the end of the game.
    """
    while cursor[TICK] < cursor[STOP]:
        tick, row = cursor[TICK], cursor[TICK] - cursor[FIRST]
        if cursor[STAGE] == CLOSED:
            cursor[STAGE] = OPENED
            open_tick(sim, net, hidden, known, seats, tick, cursor[VERSION])
            for seat in range(len(adopted)):
                if net.links[seat][HELD] != adopted[seat]:
                    return OPENED
        if cursor[STAGE] == OPENED:
            cursor[STAGE] = DECIDED
            if decide(sim, net, seats, tick):
                return DECIDED
        guard(sim, net, seats, tick)
        move(sim, hidden, seats.actions, seats.presence, tick)
        changed = report(sim, net, hidden, radio, known, seats.presence, tick, log.arrivals[row], log.sensed[row])
        copy(sim.state, log.states[row])
        copy(seats.presence, log.presence[row])
        for seat in range(len(adopted)):
            copy(seats.actions[seat], log.actions[row, seat])
            if hidden is not None:
                copy(hidden.commands[tick & (len(hidden.commands) - 1), seat], log.commands[row, seat])
        cursor[TICK], cursor[STAGE] = tick + 1, CLOSED
        if changed or sim.outcome(tick + 1):
            break
    return CLOSED


@overload(copy, jit_options=JIT_OPTIONS)  # type: ignore[untyped-decorator]
def _copy(source: Any, target: Any) -> Any:
    def by_entry(source: Any, target: Any) -> None:  # assigning to a slice takes seconds to compile
        for index in range(min(len(source), len(target))):
            target[index] = source[index]

    return by_entry


callable_from_compiled(open_tick, _sense_through_faults, decide, guard, move, report, follow)
for _module in LAYERS:  # only those that are called get compiled
    _own = [part for part in vars(_module).values() if isfunction(part) and part.__module__ == _module.__name__]
    callable_from_compiled(*(part for part in _own if part is not copy))
