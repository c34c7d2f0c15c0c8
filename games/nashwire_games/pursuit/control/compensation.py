"""How an agent plays through its own loop, as the platform has estimated it.

A command acts `delay` ticks late. So the agent plays its commands that are still under way onto its sensed state, and
chooses for the state in which the new one will begin to act (Artstein's reduction). For a lag it looks further ahead by
the lag, with the actuator held at its level: that point answers a command at once, and the body follows it.
"""

from typing import NamedTuple

from nashwire_games.actuator import LEAST_GAIN, follow
from nashwire_games.pursuit.chase import Chase
from nashwire_games.pursuit.motion import Moment, Plant, saturate, step_body
from nashwire_games.pursuit.view import Pairing
from nashwire_games.vectors import Integers, Matrix, Vector, zeros


class Actuation(NamedTuple):
    """How a command moves a body, once it acts: x' = f(x, gain u) + drift."""

    gain: float
    drift: Vector  # (n,); may be empty if there is none


class Loop(NamedTuple):
    """What an agent is told of its own loop."""

    delay: int  # ticks
    lag: float  # ticks
    actuation: Actuation
    trim: Vector  # (m,): the command that holds a linear body against its drift; may be empty if there is none


NOMINAL = Loop(0, 0.0, Actuation(1.0, []), [])


class CommandLog(NamedTuple):
    """What an agent remembers of its own commands."""

    commands: Matrix  # (ring, m): longer than any delay
    newest: Integers  # (1,): the row of the last one
    level: Vector  # (m,): where it takes its actuator to be, before the next tick


def new_command_log(ring: int, m: int) -> CommandLog:
    """A log on lists, of an agent that has commanded nothing."""
    return CommandLog([[0.0] * m for _ in range(ring)], [0], [0.0] * m)


def usable_gain(actuation: Actuation) -> float:
    """The gain, or 1 in place of one that is too small to divide by."""
    return actuation.gain if abs(actuation.gain) >= LEAST_GAIN else 1.0


def horizon(loop: Loop) -> int:
    """For how many ticks the agent looks ahead."""
    return loop.delay + int(loop.lag + 0.5)


def remember(chase: Chase | None, loop: Loop, max_control: float, seat: int, u: Vector, log: CommandLog) -> None:
    """Log the command of this tick, as its limits cut it."""
    log.newest[0] = log.newest[0] + 1 if log.newest[0] + 1 < len(log.commands) else 0
    command, acting = log.commands[log.newest[0]], log.commands[_row(log, loop.delay)]
    for j in range(len(u)):
        command[j] = u[j]
    saturate(chase, max_control, seat, command)
    for j in range(len(u)):
        log.level[j] = follow(log.level[j], loop.actuation.gain * acting[j], loop.lag)[1]


def _row(log: CommandLog, ago: int) -> int:
    """The row of the command that came so many before the newest."""
    row = log.newest[0] - ago
    return row if row >= 0 else row + len(log.commands)


def foresee(
    chase: Chase | None, loop: Loop, plant: Plant, seat: int, sensed: Vector, log: CommandLog, ahead: Vector
) -> None:
    """Write the agent's state a `horizon` ahead. `plant` is the body as it is believed to be, with no noise."""
    n, m, drift = len(sensed), len(log.level), loop.actuation.drift
    level, u, after, uncaptured = zeros(m), zeros(m), zeros(n), Pairing(zeros(0), zeros(0))
    for i in range(n):
        ahead[i] = sensed[i]
    for j in range(m):
        level[j] = log.level[j]
    for step in range(horizon(loop)):
        if step < loop.delay:
            command = log.commands[_row(log, loop.delay - 1 - step)]
            for j in range(m):
                u[j], level[j] = follow(level[j], loop.actuation.gain * command[j], loop.lag)
        else:
            for j in range(m):
                u[j] = level[j]
        step_body(chase, plant, uncaptured, Moment(0, seat, 0), ahead, u, drift, after)
        for i in range(n):
            ahead[i] = after[i]
