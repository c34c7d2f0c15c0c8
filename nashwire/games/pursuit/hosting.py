"""A user's behaviour in a pursuit agent's body."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nashwire.plugins.behaviour import Behaviour
from nashwire.plugins.host import Host, Hosting
from nashwire_agents.pursuit import PursuitPlayer, chase_of
from nashwire_games.interface import Arrays, Floats, Ints, Mask
from nashwire_games.pursuit.control.compensation import Loop, horizon
from nashwire_games.pursuit.control.decision import Percept
from nashwire_games.pursuit.motion import Moment
from nashwire_games.pursuit.view import View
from nashwire_games.vectors import Vector
from nashwire_schemas.messages import Json


class Estimate(NamedTuple):
    """How an agent's body answers its controls. With no estimate, it is 0, 1, 0 and zeros."""

    delay: float  # seconds until a control begins to act
    gain: float  # the factor on it
    lag: float  # the time constant with which the actuator follows it, in seconds
    drift: Floats  # (n,): what is added to the state's rate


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
    estimate: Estimate  # its own `delay`, `gain`, `lag` and `drift`, as the platform has pushed them
    horizon: float  # seconds until the control that it chooses now takes effect, by that estimate
    predicted: Floats  # (n,): its own state then, given its controls that are still under way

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
        self._seat, self._dt, chase = briefing["seat"], briefing["dt"], chase_of(briefing)
        balls = chase.arena.obstacles if chase else []
        rows = [[*ball.centre[:2], ball.centre[2] if ball.dimensions == 3 else np.nan, ball.radius] for ball in balls]
        self._obstacles = np.reshape(rows, (-1, 4))
        self._target = np.array(chase.objective.target) if chase and len(chase.objective.target) else None

    def act(self, tick: int, sensed: Vector, predicted: Vector, view: View, loop: Loop, builtin: Vector) -> Floats:
        """The behaviour's control, in place of the `builtin` one. `predicted` and `view` are as in `Percept`."""
        ahead, (gain, drift) = horizon(loop), loop.actuation
        older, agents = np.array(view.ages), len(view.team)
        assignment, captured = np.array(view.pairing.assignment, np.int64), np.zeros(agents, bool)
        if len(assignment):
            captured[len(assignment) :] = np.array(view.pairing.captors) >= 0
        else:
            assignment = np.full(agents - 1, agents - 1)
        observation = PursuitObservation(
            seat=self._seat,
            tick=tick,
            time=tick * self._dt,
            dt=self._dt,
            state=np.array(sensed),
            states=np.array(view.states),
            ages=np.where(older < 0, np.inf, (older + view.age - ahead) * self._dt),
            team=np.array(view.team, bool),
            builtin=np.array(builtin),
            learned=self.learned,
            rng=self.rng,
            pursuers=len(assignment),
            assignment=assignment,
            captured=captured,
            obstacles=self._obstacles,
            target=self._target,
            estimate=Estimate(
                int(loop.delay) * self._dt,
                float(gain),
                float(loop.lag) * self._dt,
                np.array(drift) if len(drift) else np.zeros(len(sensed)),
            ),
            horizon=ahead * self._dt,
            predicted=np.array(predicted),
        )
        return self.control(observation)


class HostedPursuitPlayer(Hosting, PursuitPlayer):
    """A behaviour chooses its control. The safety filter still has the last word."""

    host: PursuitHost

    def __init__(self, briefing: Json, behaviour: Behaviour) -> None:
        super().__init__(briefing)
        self.host = PursuitHost(briefing, behaviour)

    def control(self, moment: Moment, percept: Percept) -> list[float]:
        builtin = super().control(moment, percept)
        control: list[float] = self.host.act(
            moment.tick, self._sensed, percept.sensed, percept.frame, self._policy.loop, builtin
        ).tolist()
        self.sends = self.host.sends
        return control
