"""What a game gives the runtime. The platform and the agents know a game only through these types.

Agents are numbered by seat, their index in `Game.agents`. Tick k takes the world from state k to state k + 1.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from nashwire_schemas.messages import Json

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from nashwire_schemas.scenario import Fault, Scenario

    Floats: TypeAlias = NDArray[np.float64]
    Ints: TypeAlias = NDArray[np.int64]
    Mask: TypeAlias = NDArray[np.bool_]
    Arrays: TypeAlias = dict[str, NDArray[Any]]
else:  # a pursuit agent's process does without NumPy
    Floats = Ints = Mask = Arrays = Any

# An agent's presence in one tick. One that did not act has a row of zeros as its action.
ACTED, MISSED, DOWN = 1.0, 0.0, -1.0
NOT_FINITE = 1e100  # stands, in a state, for an entry that has no finite value
USER = "user."  # begins the name of a policy's array that a user's learner made for users' behaviours


def split_policy(policy: Arrays) -> tuple[Arrays, Arrays]:
    """The game's own arrays, and the user's."""
    own = {name: array for name, array in policy.items() if not name.startswith(USER)}
    return own, {name.removeprefix(USER): array for name, array in policy.items() if name not in own}


def numbers_in(view: Json) -> list[float]:
    """The numbers of nested lists and dicts, in order."""
    if isinstance(view, dict):
        view = list(view.values())
    if not isinstance(view, list | tuple):
        return [view] if isinstance(view, int | float) else []
    numbers: list[float] = []
    for part in view:
        numbers += [part] if isinstance(part, int | float) else numbers_in(part)
    return numbers


@dataclass
class Belief:
    """What the links have delivered to the platform or to one agent, which may be less than the truth."""

    sensed: Floats  # (agents, sensed_size): the newest thing that each agent told
    ticks: Ints  # (agents,): the state that it describes; a report on tick k describes state k + 1
    team: Mask  # (agents,): those not held to be lost
    seat: int = -1  # with a graph, the agent whose belief this is. Of one that it knows nothing of, the tick is -1


class Trajectory(NamedTuple):
    """Part of a record. Each row has a state, and the tick that led to it; row 0 of a run is its start."""

    states: Floats  # (rows, state_size)
    actions: Floats  # (rows, agents, action_size)
    presence: Floats  # (rows, agents): ACTED, MISSED or DOWN
    policies: Floats  # (rows,): the policy version


class Experience(NamedTuple):
    """The reports that reached the platform, in order of arrival."""

    seats: Ints  # (reports,)
    ticks: Ints  # (reports,): the tick that each answered
    sensed: Floats  # (reports, sensed_size): what the agent sensed after that tick
    actions: Floats  # (reports, action_size)

    def of(self, kept: Mask | Ints) -> Experience:
        """Only these reports."""
        return Experience._make(column[kept] for column in self)


class Corrections(NamedTuple):
    """How the agents' commands really moved them, as the game's monitor estimates it."""

    estimates: Arrays
    applied: Floats  # (reports, action_size): the control that acted in the tick of each report; NaN if unknown
    explained: Mask  # (agents,): false for an agent whose newest reports fit no estimate
    # After an estimate has changed: earlier `applied` controls from the tick `doubted_from` on may have been wrong, and
    # `history` has the reports that replace those and this lesson's, with the applied controls as their actions.
    history: Experience | None
    doubted_from: int

    def of(self, agents: Mask, seats: Ints) -> Corrections:
        """Only for the reports of these agents, where the lesson's reports are from these `seats`."""
        history = self.history and self.history.of(agents[self.history.seats])
        return self._replace(applied=self.applied[agents[seats]], history=history)


class Findings(NamedTuple):
    """What a monitor makes of one lesson's experience."""

    accused: dict[int, str]  # every seat that now stands accused, with the reason
    revised: dict[int, str]  # each seat whose estimate has changed, with the new one in words
    corrections: Corrections


class Monitor(ABC):
    """Estimates how each agent's body answers its commands, and notices an agent that does not fit."""

    @abstractmethod
    def check(self, experience: Experience, excluded: Mask | None) -> Findings:
        """Take in a lesson's experience. The `excluded` agents are not compared with the others."""

    @abstractmethod
    def note_missed(self, seat: int, tick: int) -> None:
        """Take note that an agent's answer to this tick came too late, so that it commanded nothing."""

    @abstractmethod
    def next_glance(self, tick: int) -> int | None:
        """The tick after this one at which it wants to `glance`, if it cannot wait for a lesson."""

    @abstractmethod
    def glance(self, experience: Experience) -> bool:
        """Look at the experience of the next lesson so far, and say whether that lesson should be set at once."""

    @abstractmethod
    def estimates(self, faults: Sequence[Fault], tick: int) -> dict[str, Json]:
        """The result `estimates`, with the truth that these faults make in this tick. It changes no estimate."""

    @abstractmethod
    def save(self) -> Arrays:
        """All that it remembers, as copies."""

    @abstractmethod
    def load(self, saved: Arrays) -> None:
        """Continue from what `save` gave."""


class World(ABC):
    """The truth and its referee. All that changes is in `state`, so that assigning to it restores a world."""

    state: Floats  # (state_size,)
    drifts: Mapping[int, list[float]] = {}  # by seat: what hidden faults add to the rate of a body in the next `step`

    @abstractmethod
    def view(self, tick: int, belief: Belief) -> Json:
        """What the frame of this tick shows to every agent, as plain lists, dicts and numbers."""

    def plan(self, tick: int, belief: Belief) -> None:  # noqa: B027 - most games have none
        """Before a tick's views, set the game's `decided_columns` from the platform's belief."""

    def adopt(self, policy: Arrays) -> None:  # noqa: B027 - most views do not depend on it
        """Take note of the policy that is in force from now on."""

    def accepts(self, tick: int, seat: int, action: list[float], state: list[float], sensed: list[float]) -> bool:
        """Whether a report from the wire can be true. It may correct `state` for rounding."""
        return True

    def reading(self, seat: int, tick: int, measured: list[float]) -> list[float]:
        """What an agent's sensor gives at this tick when it measures this state: the state with any noise."""
        return measured

    def prediction_error(self, seat: int, reading: list[float], last: list[float], age: int) -> float:
        """How far this reading is from what the others would predict from the `last`, which is `age` ticks older."""
        return math.dist(reading, last)

    def dismissed(self) -> Collection[int]:
        """The seats that take no more part in a game that goes on, such as a captured evader's. They send nothing."""
        return ()

    def body(self, seat: int) -> list[float]:
        """The true state of an agent that integrates its own dynamics."""
        return []

    @abstractmethod
    def step(self, tick: int, actions: Floats, presence: Floats, reported: Sequence[list[float] | None]) -> None:
        """Play one tick. The world moves each body for which no state is `reported`. Actions may be any numbers."""

    @abstractmethod
    def outcome(self, tick: int) -> str | None:
        """A word for how the game ended, if it has ended once `tick` ticks are played."""


class Policies:
    """What a game knows of its policy's arrays. This class itself knows nothing, which serves any game."""

    def labels(self) -> dict[str, list[list[str] | None]]:
        """For an array whose numbers have names: along each axis the names, or None for plain indices."""
        return {}

    def shapes(self) -> dict[str, tuple[int, ...]]:
        """The shapes of the arrays, where the game knows them. A file may differ only along a labelled axis."""
        return {}

    def known(self) -> Arrays:
        """What any learner may know of the game, as `Lesson.known`."""
        return {}

    def optional_arrays(self) -> dict[str, tuple[int, ...]]:
        """The shapes of the arrays that the built-in agents play only once a user's learner has pushed them."""
        return {}

    def overlay(self, built_in: Arrays, pushed: Arrays) -> Arrays:
        """The policy to play, given the built-in method's and the arrays that a user's learner has pushed."""
        return built_in | pushed

    def assess(self, policy: Arrays, tick: int, team: Mask, faults: Sequence[Fault] = ()) -> dict[str, Json]:
        """Figures for the run's history on a policy that is made at this tick for this team, under these faults."""
        return {}


class Bodies(ABC):
    """The part of a game in which each agent's process simulates its own body, and reports the state."""

    plant_changes: Collection[int] = ()  # the ticks from which `plant` is another

    @abstractmethod
    def plant(self, seat: int, tick: int) -> Json:
        """What an agent's process needs at this tick to move its body. No behaviour sees it."""

    @abstractmethod
    def check_drift(self, seats: Sequence[int], drift: Sequence[float]) -> None:
        """Raise `InputError` if the bodies in these seats cannot drift so."""

    @abstractmethod
    def monitor(self, policy: Arrays) -> Monitor:
        """What watches the reports of one run, which begins with this policy."""


class Game(ABC):
    """A checked scenario. Building one raises `InputError` if it cannot be played."""

    scenario: Scenario
    agents: tuple[str, ...]
    dt: float  # seconds of game time in a tick
    ticks: int  # how long a run that does not end early lasts, for progress bars
    action_size: int
    body_size: int  # the length of a report's state; 0 where the world moves everything
    sensed_size: int  # the length of what a report tells the platform
    action_choices = 0  # if not 0, an action begins with one of so many choices, and `action_bounds` is of the rest
    observation_bounds: tuple[float, float] | None = None  # of every number that an environment shows
    simulated = True  # False: another program played it, so a replay can check only the record's digests
    rules_version = 1  # raised whenever `World.step` would give other bits from the same state and actions
    # True if views are made from the belief alone, and a reading is a body's state, whose first `position_size`
    # entries are its position. Such a game can have a graph, a channel and every kind of fault.
    shares_states = False
    position_size = 0
    decided_columns: Sequence[int] = ()  # entries of a state that the platform sets: inputs of a tick, as actions are
    truncating: Collection[str] = ()  # the outcomes that are a time limit, and no part of the game
    policies = Policies()
    bodies: Bodies | None = None

    @cached_property
    def sides(self) -> list[int]:
        """A number from 0 for each agent's side. Agents relay only to their own."""
        return [0] * len(self.agents)

    @cached_property
    def action_sizes(self) -> list[range]:
        """The lengths that each agent's action may have. The record pads it to `action_size` with zeros."""
        return [range(self.action_size, self.action_size + 1)] * len(self.agents)

    def state_columns(self) -> list[str]:
        """A name for each entry of `World.state`. One that belongs to an agent is `AGENT.ENTRY`, as in `evader.x`."""
        return [f"state_{index + 1}" for index in range(len(self.world().state))]

    def action_columns(self) -> list[str]:
        """A name for each entry of an action."""
        return [f"action_{index + 1}" for index in range(self.action_size)]

    def resolved_settings(self) -> dict[str, Json]:
        """What decides the run besides its scenario's keys, such as a style's numbers. It is stored with the run."""
        return {}

    def rewards(self, first: int, trajectory: Trajectory) -> Floats:
        """Each agent's reward, (rows - 1, agents), for the ticks from `first` on. Row 0 is the state before those."""
        return 0.0 * trajectory.presence[1:]

    @abstractmethod
    def world(self) -> World:
        """The world at its start."""

    @abstractmethod
    def belief(self) -> Belief:
        """What the platform knows at the start."""

    @abstractmethod
    def briefing(self, seat: int) -> Json:
        """What an agent is told once, to build its `Player` from."""

    def events(self, states: Floats) -> list[tuple[int, str, str | None, str]]:
        """What happened between these consecutive states, for the run's log: the row, a kind, an agent and a detail."""
        return []

    def observe(self, seat: int, view: Json) -> list[float]:
        """An environment's observation of a view, which comes after its being online and its age. Of fixed length."""
        return numbers_in(view)

    def action_bounds(self, seat: int) -> tuple[list[float], list[float]]:
        """The least and the greatest of each number of an action, for an environment's space."""
        size = self.action_sizes[seat][0]
        return [-math.inf] * size, [math.inf] * size

    @abstractmethod
    def share(self, policy: Arrays, seat: int) -> Json:
        """The part of a policy that one agent needs."""

    def picture(self, state: Floats) -> dict[str, Json]:
        """A state with its parts named, for the API."""
        return dict(zip(self.state_columns(), state.tolist(), strict=True))

    @abstractmethod
    def summary(self, trajectory: Trajectory, metrics: dict[str, Json]) -> dict[str, Json]:
        """The results of a whole run. `metrics` has the newest value of each figure that the learner stated."""

    def introduction(self) -> list[str]:
        """What a user should know before the run starts."""
        return []

    @abstractmethod
    def conclusion(self, summary: dict[str, Json]) -> list[str]:
        """The summary in words."""


class Move(NamedTuple):
    """A player's answer to one tick."""

    action: list[float]
    state: list[float]  # its body after the tick, where it integrates its own dynamics
    sensed: list[float]  # what it tells the platform; if empty, `state`; if both are, nothing


class Player(ABC):
    """One agent's body, sensors and behaviour. A crash discards it, and a new one is built from the briefing."""

    sends: bool | None = None  # set by `play` if it has a trigger of its own: whether to send this tick's state
    connected = True  # set before each `play`: False once no frame has arrived for `network.lost_after`

    @abstractmethod
    def adopt(self, share: Json) -> None:
        """Hold this policy from now on. Called before the first `play`."""

    def adopt_learned(self, arrays: dict[str, Json]) -> None:  # noqa: B027 - only a user's behaviour needs them
        """Hold these arrays of a user's learner from now on."""

    def set_plant(self, plant: Json) -> None:  # noqa: B027 - only a player that moves itself has one
        """Move by these physics from now on. Called before the first `play`."""

    def save(self) -> bytes:
        """All that it remembers besides its policy and its body, for a checkpoint."""
        return b""

    def load(self, memory: bytes) -> None:  # noqa: B027 - many players remember nothing
        """Continue from what `save` gave."""

    def take_up(self, body: list[float]) -> None:  # noqa: B027 - only a player that moves itself has a body
        """Continue from the state that the world has for this body."""

    @abstractmethod
    def play(self, tick: int, view: Json | None, age: int) -> Move:
        """Act on the newest view that the link delivered, `age` ticks old; None before the first arrives."""

    def apply(self, tick: int, action: list[float]) -> Move:
        """The answer to this tick if a behaviour or an environment's caller chooses `action` in place of `play`'s."""
        return Move(action, [], [])
