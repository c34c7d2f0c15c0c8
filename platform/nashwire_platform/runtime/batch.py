"""The compiled tick as environments play it: many worlds in one call, and what their controlled agents see."""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload

from nashwire_broker.link_model import NEVER, SIGHT
from nashwire_games.compiling import JIT_OPTIONS, callable_from_compiled
from nashwire_games.interface import ACTED, Floats, Ints, Mask
from nashwire_platform.runtime import channel, graph, hidden_faults, network
from nashwire_platform.runtime.channel import Channel
from nashwire_platform.runtime.graph import Graph
from nashwire_platform.runtime.hidden_faults import HiddenFaults
from nashwire_platform.runtime.network import SLOT, Network, copy, select
from nashwire_platform.runtime.simulator import Seats, Simulator
from nashwire_platform.runtime.tick import decide, guard, move, open_tick, report
from nashwire_schemas.rng import MAX_SEED

TERMINATED, TRUNCATED, ONLINE = range(3)


class Step(NamedTuple):
    """What the environments show their controlled agents."""

    observations: Any  # (size, controlled, observation_size), in single precision
    rewards: Floats  # (size, controlled)
    flags: Mask  # (3, size, controlled): TERMINATED, TRUNCATED and ONLINE
    outcomes: Ints  # (size,)


def look(sim: Simulator, net: Network, seats: Seats, tick: int, step: Step, index: int) -> bool:
    """Write what the controlled agents know in an open tick, as environment `index`. Says whether all have ended."""
    outcome = step.outcomes[index] = sim.outcome(tick)
    over, truncated = True, seats.truncating[outcome]
    for place in range(len(seats.places)):
        seat, out = seats.places[place], step.observations[index, place]
        link, online = net.links[seat], seats.presence[seat] == ACTED
        if not online or link[SIGHT] == NEVER:
            out[:] = 0.0
        if online:
            frame = seats.frames[link[SLOT], min(seat, seats.frames.shape[1] - 1)]
            sim.observe(seat, tick, frame, NEVER if link[SIGHT] == NEVER else tick - link[SIGHT], out)
        terminated = sim.is_out(seat) or (outcome > 0 and not truncated)
        step.rewards[index, place], step.flags[ONLINE, index, place] = sim.reward(seat), online
        step.flags[TERMINATED, index, place], step.flags[TRUNCATED, index, place] = terminated, truncated
        over &= terminated or truncated
    return bool(over)


def step_batch(
    worlds: Simulator,
    nets: Network,
    hidden: HiddenFaults | None,
    radios: Channel | None,
    graphs: Graph | None,
    batch: Seats,
    ticks: Ints,
    over: Mask,
    given: Floats,
    step: Step,
) -> bool:
    """Play a tick of each world with the `given` actions, or begin the next episode where one is `over`.

    Gives False, with nothing done, if an action is not finite.
    """
    if not worlds.is_sized(batch, nets):
        raise AssertionError
    for number in given.flat:
        if not np.isfinite(number):
            return False
    # A loop for each stage keeps fewer arrays in play at once than one for all, and is faster.
    for index in range(len(ticks)):
        seats = _seats_of(batch, index)
        for place in range(len(seats.places)):
            if seats.presence[seats.places[place]] == ACTED:
                copy(given[index, place], seats.actions[seats.places[place]])
    for index in range(len(ticks)):
        if not over[index]:
            guard(worlds.select(index), select(nets, index), _seats_of(batch, index), ticks[index])
            move(worlds.select(index), _part(hidden, index), batch.actions[index], batch.presence[index], ticks[index])
    for index in range(len(ticks)):
        if not over[index]:
            layers = select(nets, index), _part(hidden, index), _part(radios, index), _part(graphs, index)
            report(worlds.select(index), *layers, batch.presence[index], ticks[index], batch.arrivals, batch.sensed)
            ticks[index] += 1
    for index in range(len(ticks)):
        if over[index]:
            nets.seed[index], ticks[index] = (nets.seed[index] + len(ticks)) & MAX_SEED, 0
            optional = _part(hidden, index), _part(radios, index), _part(graphs, index)
            _begin(worlds.select(index), select(nets, index), *optional)
    for index in range(len(ticks)):
        sim, seats = worlds.select(index), _seats_of(batch, index)
        open_tick(sim, select(nets, index), _part(hidden, index), _part(graphs, index), seats, ticks[index], 0)
    for index in range(len(ticks)):
        decide(worlds.select(index), select(nets, index), _seats_of(batch, index), ticks[index])
    for index in range(len(ticks)):
        over[index] = look(
            worlds.select(index), select(nets, index), _seats_of(batch, index), ticks[index], step, index
        )
    return True


def _seats_of(batch: Seats, index: int) -> Seats:
    return Seats(*batch[:6], batch.frames[index], batch.presence[index], batch.actions[index])


def _part(layer: Any, index: int) -> Any:
    """One world's part of a layer that may be None."""


@overload(_part, jit_options=JIT_OPTIONS, strict=False)  # type: ignore[untyped-decorator]
def _compile_part(layer: Any, index: Any) -> Any:
    selects: dict[Any, Any] = {HiddenFaults: hidden_faults.select, Channel: channel.select, Graph: graph.select}
    return selects.get(getattr(layer, "instance_class", None), lambda layer, index: None)


def _begin(
    sim: Simulator, net: Network, hidden: HiddenFaults | None, radio: Channel | None, known: Graph | None
) -> None:
    sim.begin(net.seed)
    network.reset(net)
    for seat in range(len(net.team)):
        sim.report(seat, net.sensed[seat])
    if hidden is not None:
        hidden_faults.reset(hidden)
    if radio is not None:
        channel.reset(radio, net.sensed)
    if known is not None:
        graph.reset(known)


callable_from_compiled(look, _seats_of, _begin)
