"""What a pursuit agent does besides in a chase: it plays `Tactics`, filters its control, and moves as a vehicle."""

from typing import TypeAlias

from nashwire_agents.pursuit import PursuitPlayer, probe
from nashwire_games.pursuit.chase.control import gather, steer
from nashwire_games.pursuit.chase.referee import drive, is_captured, rest
from nashwire_games.pursuit.chase.safety import keep_safe
from nashwire_games.pursuit.chase.setting import NETWORK, QUADRATIC, Chase, Tactics, from_message
from nashwire_games.pursuit.tick import FLEEING, NASH, Matrix, Predictor, Vector
from nashwire_schemas.messages import Json

# Everyone's state and how much older than the frame it is, the frame's age (below 0 if none has come), team and orders.
Shown: TypeAlias = tuple[Matrix, Vector, int, Vector, Vector]


def plays_tactics(chase: Chase, play: int) -> bool:
    """Whether the agent's control comes from `pursue`, and not from the linear game's `decide`."""
    return chase.duels and (play in (NASH, FLEEING))


def pursue(
    chase: Chase,
    tactics: Tactics,
    who: tuple[int, int, int, bool],
    play: int,
    effort: float,
    predictor: Predictor,
    sensed: Vector,
    shown: Shown,
    u: Vector,
) -> None:
    """Write the built-in control over zeros, as `decide` does. An agent whose link is cut coasts."""
    (seed, seat, tick, connected), (states, older, age, team, orders) = who, shown
    if connected:
        focus = int(orders[seat]) if seat < chase.pursuers else seat if chase.objective == QUADRATIC else -1
        if focus >= 0 and (older[focus] < 0 or orders[focus] >= 0.0 or play == FLEEING or tactics.law == NETWORK):
            focus = -1
        gather(chase, predictor, states, older, age, team, orders, focus)
        steer(chase, tactics, seat, sensed, orders, effort if play == FLEEING else -1.0, u)
        probe(tactics.probe if play == NASH else 0.0, seed, seat, tick, u)


def guard(chase: Chase, seat: int, predictor: Predictor, sensed: Vector, shown: Shown, side: float, u: Vector) -> float:
    """Pass a control through the safety filter, if that is on. `side` is what this gave last time, or at first 0."""
    states, older, age, team, orders = shown
    if chase.filtered:
        if chase.crowded and age >= 0:
            gather(chase, predictor, states, older, age, team, orders, -1)
        for other in range(len(chase.late) if age < 0 else 0):
            chase.late[other] = -1.0
        return keep_safe(chase, seat, sensed, u, side)
    return side


class ChasePlayer(PursuitPlayer):
    def __init__(self, briefing: Json) -> None:
        super().__init__(briefing)
        self._chase, self._side = from_message(*briefing["chase"]), 0.0

    def save(self) -> bytes:
        return str(self._side).encode()

    def load(self, memory: bytes) -> None:
        self._side = float(memory)

    def adopt(self, share: Json) -> None:
        super().adopt(share)
        if self._chase.duels:
            self._tactics = Tactics(*share["tactics"])

    def control(self, tick: int, sensed: list[float], view: Json, age: int) -> list[float]:
        play, effort = self._evasion[:2]
        if not plays_tactics(self._chase, play):
            return super().control(tick, sensed, view, age)
        u, who = [0.0] * len(self._gains[0]), (self._seed, self._seat, tick, self.connected)
        pursue(self._chase, self._tactics, who, play, effort, self._predictor, sensed, _shown(view, age), u)
        return u

    def _move(self, tick: int, before: list[float], view: Json | None, age: int, u: list[float]) -> None:
        if view and is_captured(self._chase, view["orders"], self._seat):
            rest(before, u, self._body)
            return
        shown = _shown(view, age)
        self._side = guard(self._chase, self._seat, self._predictor, self._sensed, shown, self._side, u)
        drive(self._chase, self._plant, self._ground, self._seat, tick, before, u, self._body)


def _shown(view: Json | None, age: int) -> Shown:
    return (view["states"], view["ages"], age, view["team"], view["orders"]) if view else ([], [], -1, [], [])
