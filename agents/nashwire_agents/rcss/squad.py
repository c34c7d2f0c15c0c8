"""A team's player types, and the rule by which a tired player is replaced. The coach and each player keep a copy."""

from nashwire_games.rcss import names, protocol
from nashwire_games.soccer import rules
from nashwire_games.soccer.player_types import DEFAULT, top_speed
from nashwire_games.soccer.rules import TEAM

MESSAGES = ("server_param", "player_param", "player_type", "change_player_type")


class Squad:
    def __init__(self) -> None:
        self.kinds: dict[int, dict[str, float]] = {}  # by the server's id
        self.fielded = dict.fromkeys(range(TEAM), 0)  # each shirt's id
        self.substitute: int | None = None  # the fastest type that may still come on
        self._used, self._parameters = {0}, dict[str, float]()

    @property
    def complete(self) -> bool:
        """Whether the server has told every type."""
        return len(self.kinds) == self._parameters.get("player_types")

    @property
    def substitutions_left(self) -> int:
        """A type plays once in a match, so each one past the eleventh came on as a substitute."""
        return round(self._parameters.get("subs_max", 0)) - max(0, len(self._used) - TEAM)

    def hear(self, kind: str, message: str) -> None:
        """Take in one of `MESSAGES`."""
        if kind == "player_type":
            self.kinds.update([names.player_type(message)])
        elif kind != "change_player_type":
            self._parameters |= names.parameters(message)
        elif change := protocol.read_substitution(message):
            self.fielded[change[0]] = change[1]
            self._used.add(change[1])
        unused = self.kinds.keys() - self._used if self.substitutions_left > 0 else ()
        self.substitute = max(unused, key=self.speed, default=None)

    def speed(self, number: int) -> float:
        """The top speed of the type with this id."""
        kind = self.kinds.get(number, DEFAULT)
        return top_speed(kind) if kind["decay"] < 1.0 else 0.0

    def is_tired(self, shirt: int, time: float, stamina: float, effort: float, capacity: float) -> bool:
        """Whether the substitute would be faster than this player can be for the rest of the match.

        A player keeps the lesser of two shares of its speed: that of its effort, and that of the default type's
        recovery which its stamina and capacity can pay for. Nobody asks before the middle of the last half: a break
        restores all, and an early shortage may pass.
        """
        half = self._parameters.get("half_time", 0) / rules.CYCLE
        left = half * self._parameters.get("nr_normal_halfs", 2) - time
        if self.substitute is None or left > half / 2 or half <= 0:
            return False
        number = self.fielded[shirt]
        share = effort / max(self.kinds.get(number, DEFAULT)["effort_max"], 1e-9)
        if left > 0 and capacity >= 0:  # a negative capacity has no limit
            share = min(share, (capacity + stamina - rules.TIRED) / (DEFAULT["stamina_gain"] * left))
        return share * self.speed(number) < self.speed(self.substitute)
