"""A user's behaviour in a pursuit agent's body."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nashwire.plugins.behaviour import Behaviour
from nashwire.plugins.host import Host, Hosting
from nashwire_agents.chase import ChasePlayer
from nashwire_agents.pursuit import PursuitPlayer
from nashwire_games.interface import Arrays, Floats, Ints, Mask
from nashwire_games.pursuit.chase.setting import DIMENSIONS, from_message
from nashwire_schemas.messages import Json


@dataclass(frozen=True)
class PursuitObservation:
    """What an agent knows in one tick. Others' states are as the links delivered them; ages are in seconds."""

    seat: int  # the agent's index, from 0. The pursuers come first
    tick: int  # from 0
    time: float  # seconds of game time
    dt: float  # seconds in a tick
    state: Floats  # (n,): its own, through its sensor
    states: Floats  # (agents, n): every agent's
    ages: Floats  # (agents,): how old each of those is; infinite for an agent that the graph has brought nothing of
    team: Mask  # (agents,): true for those that do not count as lost
    builtin: Floats  # (m,): the control that the built-in agent would choose
    learned: Arrays  # by name, the arrays that your learner has sent
    rng: np.random.Generator  # seeded by the run and the seat
    pursuers: int  # how many pursuers there are
    assignment: Ints  # (pursuers,): the seat of each one's evader; -1 for one that is lost, if there are several
    captured: Mask  # (agents,): true for a captured evader
    obstacles: Floats  # (obstacles, 4): x, y, z and radius; z is NaN for a disc or a pillar
    target: Floats | None  # the point that is guarded, or None

    @property
    def quarry(self) -> int:
        """The seat of its own evader: itself if it is one, and the last if it has been given none."""
        mine = self.assignment[self.seat] if self.seat < self.pursuers else self.seat
        return int(mine) if mine >= 0 else len(self.states) - 1

    @property
    def evader(self) -> Floats:
        """The state of its own evader."""
        state: Floats = self.states[self.quarry]
        return state

    @property
    def evader_age(self) -> float:
        """How old that state is."""
        return float(self.ages[self.quarry])


class PursuitHost(Host):
    """Runs one agent's behaviour, in its process or beside the compiled tick."""

    def __init__(self, briefing: Json, behaviour: Behaviour) -> None:
        super().__init__(behaviour, briefing["seed"], briefing["seat"])
        self._seat, self._dt = briefing["seat"], briefing["dt"]
        self._chase = from_message(*briefing["chase"]) if "chase" in briefing else None
        rows = np.reshape(self._chase.obstacles if self._chase else [], (-1, 5))
        rows[rows[:, DIMENSIONS] == 2, 2] = np.nan
        self._arena = rows[:, :DIMENSIONS], np.array(self._chase.target) if self._chase and self._chase.target else None

    def act(
        self, tick: int, state: Any, states: Any, older: Floats, age: int, team: Any, orders: Any, builtin: Any
    ) -> Floats:
        """The behaviour's control, on a frame of this `age` in which each state is so many ticks `older`, or -1."""
        ages = np.where(older < 0, np.inf, (older + age) * self._dt)
        seen = np.array(state), np.array(states), ages, np.array(team, bool), np.array(builtin)
        pursuers = self._chase.pursuers if self._chase else len(older) - 1
        given = np.array(orders, np.int64) if self._chase else np.array([pursuers] * pursuers + [-1])
        sides = pursuers, given[:pursuers], (given >= 0) & (np.arange(len(given)) >= pursuers)
        when = self._seat, tick, tick * self._dt, self._dt
        return self.control(PursuitObservation(*when, *seen, self.learned, self.rng, *sides, *self._arena))


class HostedPursuitPlayer(Hosting, PursuitPlayer):
    host: PursuitHost

    def __init__(self, briefing: Json, behaviour: Behaviour) -> None:
        super().__init__(briefing)
        self.host = PursuitHost(briefing, behaviour)

    def control(self, tick: int, sensed: list[float], view: Json, age: int) -> list[float]:
        seen = view["states"], np.array(view["ages"]), age, view["team"], view.get("orders")
        control: list[float] = self.host.act(tick, sensed, *seen, super().control(tick, sensed, view, age)).tolist()
        self.sends = self.host.sends
        return control


class HostedChasePlayer(HostedPursuitPlayer, ChasePlayer):
    """The safety filter has the last word on the behaviour's control."""
