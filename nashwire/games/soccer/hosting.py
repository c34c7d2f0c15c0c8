"""A user's behaviour, or single skills, in a soccer player."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from nashwire.plugins.behaviour import Behaviour
from nashwire.plugins.host import Host, Hosting
from nashwire_agents.soccer.model import SKILLS, Memory, Tactics, WorldModel
from nashwire_agents.soccer.player import SoccerPlayer, describe, overrule, steer
from nashwire_games.interface import Arrays, Floats
from nashwire_games.soccer import rules
from nashwire_games.soccer.network import MASK, SKILL_ACTIONS
from nashwire_games.soccer.records import blank
from nashwire_schemas.messages import Json

Command = tuple[Any, ...]  # such as ("kick", 100, -20) or ("turn", 30)
Records = Callable[[], tuple[WorldModel, Tactics, Memory]]

_ARGUMENTS = {"wait": 0, "dash": 2, "dash_legs": 4, "turn": 1, "kick": 2, "tackle": 1, "catch": 1, "move": 2}


class Thing(NamedTuple):
    """The ball or a player, in the team's own frame: it attacks +x. `age` is the seconds since it was seen."""

    x: float
    y: float
    vx: float
    vy: float
    age: float
    body: float = 0.0
    stamina: float = 0.0


class ModelReader:
    """Views of a world model that Python reads quickly."""

    def __init__(self, world: WorldModel) -> None:
        self.world, self.ball, self.present = world, world["ball"], world["bodies"]["present"]
        self.bodies = world["bodies"][list(Thing._fields)]


class SoccerObservation:
    """What a player knows in one cycle, and what the built-in player makes of it. Its team attacks +x.

    Attributes:
        tick, shirt: The tick from 0, and the player's number from 1.
        skill, builtin: The skill that the built-in player chose, and its command.
    """

    learned: Arrays  # by name, the arrays that your learner has sent
    rng: np.random.Generator  # seeded by the run and the player
    records: Records
    neck_turn: float | None = None

    def __init__(self, tick: int, model: ModelReader, shirt: int, skill: str, builtin: Command) -> None:
        self.tick, self.shirt, self.skill, self.builtin = tick, shirt + 1, skill, builtin
        self._model = model

    @property
    def ball(self) -> Thing:
        """The ball's `x`, `y`, `vx` and `vy`, and `age`: the seconds since it was seen."""
        return self._thing(*self._model.ball.item())

    @property
    def me(self) -> Thing:
        """The same of this player, with its `body` angle in degrees and its `stamina`."""
        return self._thing(*self._model.bodies.item(self.shirt - 1))

    @property
    def mates(self) -> dict[int, Thing]:
        """The same of each team-mate, by shirt number."""
        return {shirt: mate for shirt, mate in self._side(0).items() if shirt != self.shirt}

    @property
    def opponents(self) -> dict[int, Thing]:
        """The same of each opponent."""
        return self._side(rules.TEAM)

    @property
    def playing(self) -> bool:
        """True in open play, and false at a restart."""
        return bool(self._model.world["mode"] == rules.PLAY_ON)

    @property
    def input_delay(self) -> float:
        """The seconds by which the player has found that its commands act late. The observation allows for them."""
        return int(self.records()[-1].commands.input_delay) * rules.CYCLE

    @cached_property
    def features(self) -> Any:
        """What an environment with skills as actions would show this player, in single precision."""
        describe(*(records := self.records()))
        return records[-1].decision.features.astype(np.float32)

    @property
    def legal(self) -> list[str]:
        """The skills that the behaviour may return by name now."""
        return [name for name, legal in zip(SKILL_ACTIONS, self.features[MASK:], strict=True) if legal]

    def turn_neck(self, angle: float) -> None:
        """Turn the neck by so many degrees in this cycle, whatever the body does."""
        if not math.isfinite(angle):
            raise ValueError(f"turn_neck takes a finite angle, not {angle}")
        self.neck_turn = angle

    def direction_to(self, x: float, y: float) -> float:
        """The angle in degrees from this player's body to a point, as `turn` and `dash` take it."""
        me = self.me
        return math.remainder(math.degrees(math.atan2(y - me.y, x - me.x)) - me.body, 360.0)

    @cached_property
    def _delay(self) -> int:
        return int(self._model.world["delay"])

    def _side(self, first: int) -> dict[int, Thing]:
        present, bodies = self._model.present.tolist(), self._model.bodies[first : first + rules.TEAM].tolist()
        return {shirt + 1: self._thing(*body) for shirt, body in enumerate(bodies) if present[first + shirt]}

    def _thing(self, x: float, y: float, vx: float, vy: float, age: float, *rest: float) -> Thing:
        return Thing(x, y, vx, vy, (age + self._delay) * rules.CYCLE, *rest)


class SoccerHost(Host):
    """Runs one player's behaviour, in its process or beside the compiled tick.

    The built-in player thinks first. The method named after its skill, or else `act`, has the last word.
    """

    def __init__(self, briefing: Json, behaviour: Behaviour) -> None:
        self._shirt, playbook = briefing["shirt"], briefing["playbook"]
        super().__init__(behaviour, playbook["seed"], playbook["side"], self._shirt)
        self._methods = [own if callable(own := getattr(behaviour, skill, None)) else behaviour.act for skill in SKILLS]
        replaced = (getattr(method, "__func__", None) is not Behaviour.act for method in self._methods)
        self.skills = sum(own << skill for skill, own in enumerate(replaced))
        self.limited_vision: bool = playbook["limited_vision"]

    def act(self, tick: int, model: ModelReader, records: Records, skill: int, action: Floats) -> None:
        """Let the behaviour replace parts of the built-in `action`. `records` gives the player's own."""
        given = action.tolist()
        name = rules.COMMANDS[int(given[rules.COMMAND])]
        builtin = name, *given[rules.FIRST : rules.FIRST + _ARGUMENTS[name]]
        observation = SoccerObservation(tick, model, self._shirt, SKILLS[skill], builtin)
        observation.learned, observation.rng, observation.records = self.learned, self.rng, records
        command = self._methods[skill](observation)
        replaced, neck_turn = command is not None and command is not builtin, observation.neck_turn
        if isinstance(command, str):
            if command not in SKILL_ACTIONS:
                raise ValueError(f"{command!r} is not a skill. Return a command, or one of {', '.join(SKILL_ACTIONS)}")
            describe(*(own := records()))
            steer(*own, SKILL_ACTIONS.index(command))
            action[:] = own[-1].action[: len(action)]
        elif replaced:
            name, *numbers = command
            if _ARGUMENTS.get(name) != len(numbers) or not sum(map(abs, numbers)) < 1e30:
                raise ValueError(f"{command} is not a command. These take so many finite numbers: {_ARGUMENTS}")
            action[: rules.NECK] = (rules.COMMANDS.index(name), *numbers, 0.0, 0.0, 0.0, 0.0)[: rules.NECK]
        if neck_turn is not None:
            action[rules.NECK] = neck_turn
        if self.limited_vision and (replaced or neck_turn is not None):
            world, tactics, memory = records()
            memory.own_neck = neck_turn is not None
            overrule(world, tactics, memory, action)
            memory.own_neck = False


class HostedSoccerPlayer(Hosting, SoccerPlayer):
    host: SoccerHost

    def __init__(self, briefing: Json, behaviour: Behaviour) -> None:
        super().__init__(briefing)
        self.host, self._reader = SoccerHost(briefing, behaviour), ModelReader(self._world)
        if self.host.limited_vision:  # load it before the first tick
            overrule(blank(WorldModel), self._tactics, blank(Memory), np.zeros(rules.LONG_ACTION_SIZE))

    def decide(self, tick: int, age: int) -> None:
        super().decide(tick, age)
        action = self._memory.action.copy()
        records = self._world, self._tactics, self._memory
        self.host.act(tick, self._reader, lambda: records, self._memory.skill, action)
        self._memory.action[:] = action
