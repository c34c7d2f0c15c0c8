"""The coach on rcssserver, without a socket: it gives out the player types, and replaces tired players.

The server shows a coach no stamina, so a tired player raises an arm. The coach only ever asks for a `look`: with its
`eye` on, a server in synch mode would wait for it in each cycle.
"""

import contextlib
import logging

from nashwire_agents.rcss import squad
from nashwire_agents.rcss.referee_state import RefereeState
from nashwire_games.rcss import protocol
from nashwire_games.soccer import rules
from nashwire_games.soccer.player_types import line_up

ARM_CYCLES = 20  # for which an arm stays up. After a substitution, those are about a type that is no longer free

log = logging.getLogger("nashwire")


class OnlineCoach:
    """Give it each message with `hear`, and now and then the answer to a `(look)`."""

    def __init__(self, team: str) -> None:
        self.team, self.squad, self.referee = team, squad.Squad(), RefereeState()
        self._quiet_until, self._objections = 0, set[str]()

    @property
    def finished(self) -> bool:
        return self.referee.mode == rules.TIME_OVER or bool(self.referee.stage)

    def hear(self, message: str) -> list[str]:
        """The commands that this message calls for."""
        kind = protocol.kind_of(message)
        if kind == "hear" and (call := protocol.read_call(message)):
            self.referee.hear(call)
            return ["(look)"] * (self.referee.mode != rules.PLAY_ON)
        if kind in squad.MESSAGES:
            self.squad.hear(kind, message)
        elif kind == "ok" and self.squad.complete and self.referee.mode != rules.PLAY_ON:
            with contextlib.suppress(ValueError):
                time, arms = protocol.read_look(message, self.team)
                changes = self._substitution(time, arms) if time else self._line_up(arms)
                return [f"(change_player_type {shirt + 1} {number})" for shirt, number in changes]
        elif kind in ("warning", "error") and "while_playon" not in message and message not in self._objections:
            self._objections.add(message)
            log.warning("The server refused a player's type: %s", message[:100])
        return []

    def _line_up(self, present: dict[int, bool]) -> list[tuple[int, int]]:
        """The types of those who have joined and still lack theirs."""
        ids = sorted(self.squad.kinds)
        wanted = [ids[index] for index in line_up([self.squad.kinds[number] for number in ids])]
        return [(shirt, wanted[shirt]) for shirt in sorted(present) if wanted[shirt] != self.squad.fielded[shirt]]

    def _substitution(self, time: int, arms: dict[int, bool]) -> list[tuple[int, int]]:
        """Of those who ask, the one whose type is slowest, and so the least loss."""
        asking = [shirt for shirt, raised in arms.items() if raised]
        if not asking or self.squad.substitute is None or time < self._quiet_until:
            return []
        self._quiet_until = time + ARM_CYCLES + 1
        return [(min(asking, key=lambda shirt: self.squad.speed(self.squad.fielded[shirt])), self.squad.substitute)]
