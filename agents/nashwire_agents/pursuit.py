"""A pursuer or an evader in its own process. It needs no NumPy."""

from array import array

import msgspec

from nashwire_games.interface import Move, Player
from nashwire_games.pursuit.chase import Chase
from nashwire_games.pursuit.control.compensation import (
    NOMINAL,
    Actuation,
    CommandLog,
    Loop,
    foresee,
    horizon,
    new_command_log,
    remember,
)
from nashwire_games.pursuit.control.decision import Percept, decide, guard
from nashwire_games.pursuit.control.policy import FOLLOWS_POLICY, LINEAR_LAW, AgentPolicy, Evasion
from nashwire_games.pursuit.control.safety import new_constraints
from nashwire_games.pursuit.control.situation import new_situation
from nashwire_games.pursuit.motion import Moment, sense, step_body
from nashwire_games.pursuit.plant_message import read_plant
from nashwire_games.pursuit.prediction import new_predictor
from nashwire_games.pursuit.view import Pairing, View, is_captured
from nashwire_schemas.messages import Json

_NO_PAIRING = Pairing([], [])
_NO_VIEW = View(-1, [], [], [], [], [], [], _NO_PAIRING)


def chase_of(briefing: Json) -> Chase | None:
    """The chase that a briefing describes, if the game is one. In a message its named tuples are plain lists."""
    chase = briefing.get("chase")
    if chase is None or isinstance(chase, Chase):
        return chase
    return msgspec.convert(chase, Chase, dec_hook=lambda _, vector: vector)


class PursuitPlayer(Player):
    """Senses its simulated body, chooses a control, passes that through the safety filter, and moves."""

    def __init__(self, briefing: Json) -> None:
        self._seat, self._seed, self._ticks = briefing["seat"], briefing["seed"], briefing["ticks"]
        self._inputs, self._chase = briefing["inputs"], chase_of(briefing)
        self._evasion = Evasion(*briefing["evasion"] or FOLLOWS_POLICY)
        vehicles = self._chase.fleet.vehicles if self._chase else []
        self._situation = new_situation(len(vehicles), max((vehicle.states for vehicle in vehicles), default=0))
        self._constraints, self._kept_side = new_constraints(self._chase), 0.0
        self._log = new_command_log(briefing["longest_delay"] + 1, self._inputs)
        self._body: list[float] = []
        self._sensed: list[float] = []
        self._transition: list[list[float]] = []

    def adopt(self, share: Json) -> None:
        self._estimate = told = share.get("loop")
        self._policy = AgentPolicy(
            own=share["own"],
            probe=share["probe"],
            shared=share["shared"],
            dense=share.get("gains", []),
            law=share.get("law", LINEAR_LAW),
            duels=share.get("duels", []),
            network=share.get("network", []),
            loop=Loop(told["delay"], told["lag"], Actuation(told["gain"], told["drift"]), told["trim"])
            if told
            else NOMINAL,
        )
        if share["transition"] != self._transition:
            self._transition, self._predictor = share["transition"], new_predictor(share["transition"], self._ticks)

    def set_plant(self, plant: Json) -> None:
        self._plant = read_plant(plant)

    def save(self) -> bytes:
        commands, newest, level = self._log.commands, self._log.newest[0], self._log.level
        logged = (commands[row][j] for row in range(len(commands)) for j in range(len(level)))
        return array("d", [self._kept_side, newest, *(level[j] for j in range(len(level))), *logged]).tobytes()

    def load(self, memory: bytes) -> None:
        if memory:
            self._kept_side, newest, *numbers = array("d", memory)
            level, *commands = (numbers[at : at + self._inputs] for at in range(0, len(numbers), self._inputs))
            self._log = CommandLog(commands, [int(newest)], level)

    def take_up(self, body: list[float]) -> None:
        self._body, self._sensed = body, []

    def play(self, tick: int, view: Json | None, age: int) -> Move:
        self._sensed, self.sends = self._sensed or self._sense(tick), None
        moment, loop = Moment(self._seed, self._seat, tick), self._policy.loop
        percept = Percept(self._foreseen(), self._read(view, age + horizon(loop)), self._predictor)
        u, pairing = [0.0] * self._inputs if view is None else self.control(moment, percept), percept.frame.pairing
        if not is_captured(pairing, self._seat):
            self._kept_side = guard(
                self._chase, self._seat, percept, loop.actuation, self._situation, self._constraints, self._kept_side, u
            )
        remember(self._chase, loop, self._plant.max_control, self._seat, u, self._log)
        before, self._body = self._body, [0.0] * len(self._body)
        step_body(self._chase, self._plant, pairing, moment, before, u, [], self._body)
        self._sensed = self._sense(tick + 1)
        return Move(u, self._body, self._sensed if self._plant.sensor_noise else [])

    def control(self, moment: Moment, percept: Percept) -> list[float]:
        """What the agent wants to apply, before the safety filter."""
        u = [0.0] * self._inputs
        decide(self._chase, self._policy, self._evasion, moment, percept, self.connected, self._situation, u)
        return u

    def _foreseen(self) -> list[float]:
        """Its state when the command of this tick will take effect."""
        loop, told = self._policy.loop, self._estimate
        if not horizon(loop):
            return self._sensed
        believed = self._plant._replace(Ad=self._transition, G=told["G"], Bd=told["Bd"], process_noise=0.0)
        ahead = [0.0] * len(self._sensed)
        foresee(self._chase, loop, believed, self._seat, self._sensed, self._log, ahead)
        return ahead

    def _read(self, message: Json | None, age: int) -> View:
        if message is None:
            return _NO_VIEW
        pairing = _NO_PAIRING
        if self._chase:
            pursuers = self._chase.fleet.pursuers
            pairing = Pairing(message["orders"][:pursuers], message["orders"][pursuers:])
        states, ages, team = message.get("states", ()), message.get("ages", ()), message.get("team", ())
        return View(age, message["evader"], [message["evader_age"]], message["means"], states, ages, team, pairing)

    def _sense(self, tick: int) -> list[float]:
        if not self._plant.sensor_noise:
            return self._body
        sensed = [0.0] * len(self._body)
        sense(self._plant.sensor_noise, Moment(self._seed, self._seat, tick), self._body, sensed)
        return sensed
