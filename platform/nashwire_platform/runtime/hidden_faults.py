"""Faults inside an agent's own loop, which it does not know of. The platform applies them, plain or compiled.

Its actuators get its command late, weakened, slowly or not at all, its body drifts, its sensor is biased, or what it
tells others is false.
The record holds the control that was applied, and the learner gets the one that was commanded.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nashwire_broker.link_model import DELAY, Row, Table, fault_rows, holds, longest_delay, ring_length
from nashwire_games.actuator import follow
from nashwire_games.interface import Floats, Game
from nashwire_games.vectors import Vector
from nashwire_schemas.scenario import HIDDEN_KINDS, Fault

INPUT_DELAY, ACTUATOR, STUCK, BIAS, FALSE_DATA, LAG, DRIFT = range(len(HIDDEN_KINDS))


class HiddenFaults(NamedTuple):
    """In a batch, the last three have one more axis, for the worlds."""

    faults: Table  # those of a seat reach from its entry of `firsts` to the next
    firsts: Row
    kinds: Row  # (faults,)
    gains: Floats  # (faults,)
    lags: Floats  # (faults,): in ticks
    biases: Floats  # (faults, sensed_size): what each adds to a state, or to its rate
    commands: Floats  # (ring, agents, action_size)
    applied: Floats  # (agents, action_size): in the last tick
    levels: Floats  # (agents, action_size): of each actuator, as that tick ended


OWN = "commands", "applied", "levels"
TABLES = "faults", "firsts", "kinds"


def select(batch: HiddenFaults, index: int) -> HiddenFaults:
    """One world's part of a batch."""
    return HiddenFaults(*batch[:6], batch.commands[index], batch.applied[index], batch.levels[index])


def reset(hidden: HiddenFaults) -> None:
    hidden.commands[:], hidden.applied[:], hidden.levels[:] = 0.0, 0.0, 0.0


def begin_midway(hidden: HiddenFaults, tick: int, actions: Floats, known: int) -> None:
    """Give faults that are injected at this tick the record's last `actions`, (ticks, agents, action_size), as a past.

    The commands of the last `known` ticks are there already, from faults that came before.
    """
    ring, older = len(hidden.commands), np.arange(known + 1, len(hidden.commands) + 1)
    hidden.commands[(tick - older) & (ring - 1)] = actions[-np.minimum(older, len(actions))]
    if not known:
        hidden.applied[:] = hidden.levels[:] = actions[-1]


def afflicts(hidden: HiddenFaults, seat: int) -> bool:
    """Whether this seat has such a fault at any time."""
    return bool(hidden.firsts[seat] < hidden.firsts[seat + 1])


def actuate(hidden: HiddenFaults, seat: int, tick: int, acts: bool, action: Vector) -> None:
    """Turn a command into the control that is applied. Delays add up, as lags do, and gains multiply."""
    mask, delay, gain, lag, stuck = len(hidden.commands) - 1, 0, 1.0, 0.0, False
    for index in range(hidden.firsts[seat], hidden.firsts[seat + 1]):
        if holds(hidden.faults[index], tick):
            delay += hidden.faults[index][DELAY]
            gain *= hidden.gains[index] if hidden.kinds[index] == ACTUATOR else 1.0
            lag += float(hidden.lags[index])
            stuck |= hidden.kinds[index] == STUCK
    for i in range(len(action)):
        hidden.commands[tick & mask, seat, i] = action[i]
        late = hidden.commands[(tick - delay) & mask, seat, i] if delay <= min(tick, mask) else 0.0
        if not stuck:
            applied, hidden.levels[seat, i] = follow(hidden.levels[seat, i], gain * late, lag)
            hidden.applied[seat, i] = applied if acts else 0.0
        action[i] = hidden.applied[seat, i] if acts else 0.0


def distort(hidden: HiddenFaults, seat: int, tick: int, state: Vector) -> None:
    """Turn an agent's true state into what its faulty sensor measures, before noise."""
    _add_biases(hidden, seat, tick, BIAS, state)


def falsify(hidden: HiddenFaults, seat: int, tick: int, reading: Vector) -> None:
    """Turn what an agent sensed of this tick's state into what it tells."""
    _add_biases(hidden, seat, tick, FALSE_DATA, reading)


def add_drift(hidden: HiddenFaults, seat: int, tick: int, rates: Vector) -> None:
    """Add what this tick's faults add to the rate of an agent's state."""
    _add_biases(hidden, seat, tick, DRIFT, rates)


def _add_biases(hidden: HiddenFaults, seat: int, tick: int, kind: int, state: Vector) -> None:
    """Add the bias of each fault of this kind that the seat has in this tick."""
    for i in range(len(state)):
        total = 0.0
        for index in range(hidden.firsts[seat], hidden.firsts[seat + 1]):
            if hidden.kinds[index] == kind and holds(hidden.faults[index], tick):
                total += float(hidden.biases[index, i])
        state[i] += total


def drifts(hidden: HiddenFaults | None, tick: int) -> dict[int, list[float]]:
    """For `World.drifts`: what is added to the rate of each body that drifts in this tick."""
    found: dict[int, list[float]] = {}
    if hidden is not None and DRIFT in hidden.kinds:
        for seat in range(len(hidden.applied)):
            add_drift(hidden, seat, tick, found.setdefault(seat, [0.0] * hidden.biases.shape[1]))
    return found


def new_hidden_faults(game: Game, faults: Sequence[Fault]) -> HiddenFaults | None:
    """Those among these faults, if there are any."""
    by_seat: list[list[Fault]] = [[] for _ in game.agents]
    for fault in faults:
        for seat in fault.seats(game.agents) if fault.kind in HIDDEN_KINDS else ():
            by_seat[seat].append(fault)
    if not (found := [fault for own in by_seat for fault in own]):
        return None
    longest = max(longest_delay([fault.in_ticks(game.dt) for fault in own]) for own in by_seat)
    ring, shape = ring_length(longest, 2 * game.ticks), (len(by_seat), game.action_size)
    return HiddenFaults(
        np.array(fault_rows([fault.in_ticks(game.dt) for fault in found])),
        np.cumsum([0, *map(len, by_seat)]),
        np.array([HIDDEN_KINDS.index(fault.kind) for fault in found]),
        np.array([1.0 if fault.gain is None else fault.gain for fault in found]),
        np.array([(fault.lag or 0.0) / game.dt for fault in found]),
        np.array([fault.bias or fault.drift or [0.0] * game.sensed_size for fault in found]),
        np.zeros((ring, *shape)),
        np.zeros(shape),
        np.zeros(shape),
    )
