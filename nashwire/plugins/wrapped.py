"""Behaviours and environments for a game of a user's own, which need nothing from it but its `Player`."""

from dataclasses import dataclass

import numpy as np

from nashwire.plugins.behaviour import Behaviour
from nashwire.plugins.host import Host, Hosting
from nashwire_games.interface import Arrays, Floats, Move, Player
from nashwire_schemas.messages import Json


@dataclass(frozen=True)
class Observation:
    """What an agent of your own game knows in one tick."""

    seat: int  # the agent's index in `Game.agents`
    tick: int  # from 0
    view: Json  # the newest that has arrived of what `World.view` gives
    age: int  # how old that view is, in ticks
    builtin: Floats  # the action of the game's own player
    learned: Arrays  # what a user's learner has pushed
    rng: np.random.Generator  # seeded by the run and the seat


class WrappedPlayer(Player):
    """The game's own player acts first, and a caller of `apply` may then replace its action."""

    def __init__(self, player: Player) -> None:
        self._player = player
        self._body: list[float] = []

    def adopt(self, share: Json) -> None:
        self._player.adopt(share)

    def set_plant(self, plant: Json) -> None:
        self._player.set_plant(plant)

    def save(self) -> bytes:
        return self._player.save()

    def load(self, memory: bytes) -> None:
        self._player.load(memory)

    def take_up(self, body: list[float]) -> None:
        self._body = body
        self._player.take_up(list(body))

    def play(self, tick: int, view: Json | None, age: int) -> Move:
        self._player.connected, self.view, self.age, self._before = self.connected, view, age, self._body
        move = self._player.play(tick, view, age)
        self._body = list(move.state)
        return move

    def apply(self, tick: int, action: list[float]) -> Move:
        self.take_up(self._before)
        move = self._player.apply(tick, action)
        self._body = list(move.state)
        return move


class HostedPlayer(Hosting, WrappedPlayer):
    """A behaviour has the last word."""

    def __init__(self, player: Player, behaviour: Behaviour, seed: int, seat: int) -> None:
        super().__init__(player)
        self.host, self._seat = Host(behaviour, seed, seat), seat

    def play(self, tick: int, view: Json | None, age: int) -> Move:
        move, host = super().play(tick, view, age), self.host
        if view is None:
            return move
        observation = Observation(self._seat, tick, view, age, np.array(move.action), host.learned, host.rng)
        action, self.sends = host.control(observation).tolist(), host.sends
        return move if action == move.action else self.apply(tick, action)
