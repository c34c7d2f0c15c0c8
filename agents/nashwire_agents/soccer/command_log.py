"""The commands that a player has sent, some of which are still under way."""

from typing import Annotated

from nashwire_agents.soccer.tracker import Sent
from nashwire_games.soccer import rules
from nashwire_games.soccer.records import Floats, Struct, inner

HISTORY = 32  # cycles for which a player remembers its commands


class CommandLog(Struct):
    sent: Annotated[list[Sent], HISTORY]  # a ring, by the tick in which each was sent
    next_tick: int  # the first tick that is not in the ring yet
    input_delay: int  # the cycles from sending a command to its effect, as far as the player has found out


@inner
def sent_in(log: CommandLog, tick: int) -> Sent:
    """The command that was sent in this tick."""
    return log.sent[tick % HISTORY]


@inner
def acting_in(log: CommandLog, tick: int) -> Sent:
    """The command that the body carries out in this tick."""
    return sent_in(log, tick - log.input_delay)


@inner
def log_command(log: CommandLog, tick: int, expected: Sent, action: Floats) -> None:
    """Note this tick's action with its `expected` effects. In any ticks that the player has missed, it sent nothing."""
    for missed in range(max(log.next_tick, tick - HISTORY), tick):
        sent_in(log, missed).action[rules.COMMAND], sent_in(log, missed).action[rules.NECK] = rules.WAIT, 0.0
    log.sent[tick % HISTORY], log.next_tick = expected, tick + 1
    for part in range(rules.ACTION_SIZE):
        sent_in(log, tick).action[part] = action[part]
