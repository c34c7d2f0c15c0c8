"""Finding a hidden input delay from how the player's own body answers its commands.

A dash costs its power in stamina, without noise, and all that is regained comes out of the capacity. So the fall of
stamina plus capacity from one frame to the next is the power of the dash that the body really made. The input delay is
the shift by which the commanded powers match those.

The estimate changes only after *surprises*: dashes of a new power, which the present estimate does not explain. A body
that is stuck or misses commands makes no such dashes, so it is not taken to be late.
"""

from nashwire_agents.soccer.command_log import HISTORY, CommandLog, acting_in, sent_in
from nashwire_agents.soccer.tracker import Sent
from nashwire_games.soccer import rules
from nashwire_games.soccer.geometry import clamp
from nashwire_games.soccer.records import Struct, inner
from nashwire_games.soccer.view import View

LONGEST_DELAY = 10  # cycles: the longest input delay that is looked for
SURPRISES = 3  # that one other delay must explain to become the estimate
ROUNDING = 2.0  # by which a measured power may be off, since frames give stamina and capacity as whole numbers
FULL_POWER = 100.0


class DelaySearch(Struct):
    candidates: int  # one bit for each delay that explains every frame since the first surprise
    surprises: int  # in those frames
    power: float  # of the last dash that was measured
    frame: int  # the tick of the newest frame
    energy: float  # stamina plus capacity in that frame
    could_dash: int  # whether a dash of any power would then have been carried out


@inner
def _explains(sent: Sent, power: float) -> bool:
    """Whether this command costs so much stamina."""
    command, cost = sent.action[rules.COMMAND], 0.0
    if command == rules.DASH or command == rules.DASH_LEGS:
        other_leg = sent.action[rules.FIRST if command == rules.DASH else rules.THIRD]
        cost = (clamp(sent.action[rules.FIRST], 0.0, FULL_POWER) + clamp(other_leg, 0.0, FULL_POWER)) / 2.0
    return abs(cost - power) <= ROUNDING


@inner
def _narrow_down(search: DelaySearch, log: CommandLog, tick: int, power: float) -> None:
    """Take in that the body dashed with this power in this tick."""
    is_new, search.power = power > ROUNDING and abs(power - search.power) > 2.0 * ROUNDING, power
    surprise = int(is_new and not _explains(acting_in(log, tick), power))
    if not (surprise or search.candidates):
        return
    matching = 0
    for delay in range(LONGEST_DELAY + 1):
        matching |= int(_explains(sent_in(log, tick - delay), power)) << delay
    if search.candidates & matching:
        search.candidates, search.surprises = search.candidates & matching, search.surprises + surprise
    else:
        search.candidates, search.surprises = matching if surprise else 0, surprise
    for delay in range(LONGEST_DELAY + 1):
        if search.candidates == 1 << delay and search.surprises >= SURPRISES:
            log.input_delay, search.candidates = delay, 0


@inner
def estimate_input_delay(search: DelaySearch, log: CommandLog, view: View, slot: int, frame: int) -> None:
    """Update `log.input_delay` by the view of tick `frame`. It reads only the player's own body and the play mode."""
    if frame <= search.frame:
        return
    me = view.players[slot]
    energy, remembered = me.stamina + me.capacity, log.next_tick - frame + LONGEST_DELAY < HISTORY
    if frame == search.frame + 1 and search.could_dash and me.present and remembered:
        _narrow_down(search, log, search.frame, search.energy - energy)
    search.frame, search.energy = frame, energy
    search.could_dash = me.present and not me.frozen and me.stamina > FULL_POWER and view.mode != rules.BEFORE_KICK_OFF
