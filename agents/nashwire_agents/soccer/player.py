"""The built-in player: perceive, analyse, decide. Agents, local runs and rcssserver's clients all call `think`."""

import zlib

import numpy as np

from nashwire_agents.soccer.command_log import log_command
from nashwire_agents.soccer.deliberation import SOURCES, deliberate
from nashwire_agents.soccer.input_delay import estimate_input_delay
from nashwire_agents.soccer.model import Memory, Tactics, WorldModel
from nashwire_agents.soccer.perception import filtering, full, limited
from nashwire_agents.soccer.policies import choices, features
from nashwire_agents.soccer.prediction.rollout import predict
from nashwire_agents.soccer.tracker import start_tracker
from nashwire_games.interface import Move, Player
from nashwire_games.soccer import rules
from nashwire_games.soccer.formations import Y, place
from nashwire_games.soccer.orders import TeamPolicy
from nashwire_games.soccer.plans import assign_parts
from nashwire_games.soccer.player_types import DEFAULT
from nashwire_games.soccer.records import Floats, blank, entries, fill, inner
from nashwire_games.soccer.roles import DEFENDER
from nashwire_games.soccer.tasks import KEEPAWAY
from nashwire_games.soccer.values import value_network
from nashwire_games.soccer.view import VIEW_SIZE, View
from nashwire_schemas.messages import Json

WIDE = 11.0  # metres from the middle at which a role counts as wide


@inner
def think(view: View, world: WorldModel, tactics: Tactics, memory: Memory, tick: int, age: int, shared: bool) -> None:
    """One player's cycle, on a view `age` ticks old. `shared`: a team-mate has filled this world model from it.

    Its stages are compiled apart, since full vision needs neither the first nor the last.
    """
    if tactics.limited_vision or tactics.on_server:
        track(view, world, tactics, memory, tick, age)
    if not (shared or tactics.on_server):
        perceive(view, world, tactics, memory, tick, age)
    deliberate(world, tactics, memory, tick, shared)
    if tactics.limited_vision:
        accompany(world, tactics, memory)


@entries(*SOURCES)
def track(view: View, world: WorldModel, tactics: Tactics, memory: Memory, tick: int, age: int) -> None:
    """Fill the sensed part of the world model from the filters."""
    memory.tick = tick
    if not tactics.on_server:
        filtering.sense(view, world, tactics, memory, tick - age)
    limited.estimate(world, tactics, memory)


@entries(*SOURCES)
def perceive(view: View, world: WorldModel, tactics: Tactics, memory: Memory, tick: int, age: int) -> None:
    """Bring the world model, which full vision first fills from the view, up to the cycle in which a command acts."""
    memory.tick = tick
    if not tactics.limited_vision:
        full.see_all(world, view, tactics)
    predict(world, tactics, memory, age)


@entries(*SOURCES)
def remember(view: View, tactics: Tactics, memory: Memory, age: int, action: Floats) -> None:
    """End the cycle: log the action that is really sent, whoever chose it, and update the estimate of input delay."""
    log_command(memory.commands, memory.tick, memory.tracker.sent, action)
    if age + memory.commands.input_delay == 0:
        memory.on_time_at = memory.tick
    slot = full.index_of(memory.me, tactics.side)
    estimate_input_delay(memory.delay_search, memory.commands, view, slot, memory.tick - age)


accompany = entries(*SOURCES)(limited.accompany)


@entries(*SOURCES)
def overrule(world: WorldModel, tactics: Tactics, memory: Memory, action: Floats) -> None:
    """After `think` with limited vision, take another body command, and fit the rest of this long action to it."""
    for part in range(rules.ACTION_SIZE):
        memory.chose &= part == rules.NECK or memory.action[part] == action[part]
        memory.action[part] = action[part]
    accompany(world, tactics, memory)
    for part in range(rules.LONG_ACTION_SIZE):
        action[part] = memory.action[part]


@entries(*SOURCES)
def describe(world: WorldModel, tactics: Tactics, memory: Memory) -> None:
    """After `think`, fill the player's features."""
    features.describe(world, tactics, memory)


@entries(*SOURCES)
def steer(world: WorldModel, tactics: Tactics, memory: Memory, skill: int) -> None:
    """After `describe`, play one of `network.SKILL_ACTIONS`, or with NOBODY the team's own choice."""
    if choices.steer(world, tactics, memory, skill) and tactics.limited_vision:
        accompany(world, tactics, memory)


@inner
def uses_skills(tactics: Tactics) -> bool:
    """Whether `think` is followed by `describe` and `steer`, which a plain match need not compile."""
    return bool(tactics.network.present or tactics.task == KEEPAWAY)


def load_senses() -> None:
    """Compile the stages of `think` that limited vision adds, or load them from the cache."""
    records = blank(WorldModel), blank(Tactics), blank(Memory)
    track(blank(View), *records, 0, 0)
    accompany(*records)


def load_skills() -> None:
    """Compile `describe` and `steer`, or load them from the cache."""
    records = blank(WorldModel), blank(Tactics), blank(Memory)
    describe(*records)
    steer(*records, 0)


def brief(tactics: Tactics, playbook: Json) -> None:
    """Fill blank tactics with what a team is told before the match."""
    fill(tactics, {name: part for name, part in playbook.items() if name not in ("seed", "sampled")})
    tactics["briefed"] = tactics["style"]
    places, lines = np.zeros((rules.TEAM, 2)), tactics.formation.lines
    place(tactics.formation, 0.0, 0.0, rules.HALF_LENGTH, places)
    tactics["groups"] = 2 * np.maximum(lines - DEFENDER, 0) + (np.abs(places[:, Y]) > WIDE)
    tactics["sides"] = np.sign(places[:, Y].round())
    tactics["parts"] = assign_parts(lines.tolist(), places[:, Y].tolist())


def start_model(world: WorldModel, briefing: Json) -> None:
    world["bodies"]["kind"] = [tuple(kind[name] for name in DEFAULT) for kind in briefing["types"]]
    world["bodies"]["goalie"][:: rules.TEAM] = briefing["playbook"]["goalies"]


def start_memory(memory: Memory, side: int, shirt: int) -> None:
    memory.me, memory.view_width = shirt, rules.NORMAL
    start_tracker(memory.tracker, side, shirt)


def equip(briefing: Json, world: WorldModel, tactics: Tactics, memory: Memory) -> None:
    """Fill one player's blank records."""
    brief(tactics, briefing["playbook"])
    start_model(world, briefing)
    start_memory(memory, tactics.side, briefing["shirt"])
    memory.seed, memory.sampled = briefing["playbook"]["seed"], briefing["playbook"]["sampled"]


def adopt_policy(tactics: Tactics, share: Json) -> None:
    """Replace the team's policy. Arrays that are left out are zero."""
    tactics.policy = blank(TeamPolicy)
    fill(tactics.policy, {name: array for name, array in share.items() if name != "network"})
    fill(tactics.network, {"present": 0, "clipped": 0} | (share.get("network") or {}))
    tactics.valued = bool(tactics.policy["values"].any())
    tactics["value_network"] = value_network(tactics.policy["values"])
    if tactics.task:
        tactics.policy.roles[:] = tactics.roles
    tactics["style"] = tuple(tactics["briefed"].item() + tactics.policy.tuning)


def move_of(memory: Memory, action_size: int, *, task: bool = False) -> Move:
    """A player's last action and report."""
    told = []
    if memory["told"]:
        parts = ["report", *["decision"] * task, *["sample"] * memory["sampled"]]
        told = np.frombuffer(b"".join(memory[part].tobytes() for part in parts)).tolist()
    return Move(memory["action"][:action_size].tolist(), [], told)


class SoccerPlayer(Player):
    """One of the built-in team, as a process of its own runs it."""

    def __init__(self, briefing: Json) -> None:
        self._numbers = np.zeros(VIEW_SIZE, np.int64)
        self._view: View = self._numbers.view(View.dtype)[0]
        self._kept, self._tactics = np.zeros(1, [("world", WorldModel.dtype), ("memory", Memory.dtype)]), blank(Tactics)
        self._world: WorldModel = self._kept["world"][0]
        self._memory: Memory = self._kept["memory"][0]
        # Loading the compiled code takes a moment, which must not fall within a tick.
        think(self._view, blank(WorldModel), self._tactics, blank(Memory), 0, 0, False)
        remember(self._view, self._tactics, blank(Memory), 0, self._memory.action)
        equip(briefing, self._world, self._tactics, self._memory)
        self._action_size = rules.LONG_ACTION_SIZE if self._tactics.limited_vision else rules.ACTION_SIZE
        self._task, self._uses_skills = bool(self._tactics.task), False
        if self._tactics.limited_vision:
            load_senses()
        if self._task:
            load_skills()

    def adopt(self, share: Json) -> None:
        adopt_policy(self._tactics, share)
        self._uses_skills = uses_skills(self._tactics)

    def play(self, tick: int, view: Json | None, age: int) -> Move:
        if view is None:
            return Move([0.0] * rules.ACTION_SIZE, [], [])
        self._numbers[: len(view)] = view
        self.decide(tick, age)
        remember(self._view, self._tactics, self._memory, age, self._memory.action)
        return move_of(self._memory, self._action_size, task=self._task)

    def decide(self, tick: int, age: int) -> None:
        think(self._view, self._world, self._tactics, self._memory, tick, age, False)
        if self._uses_skills:
            describe(self._world, self._tactics, self._memory)
            steer(self._world, self._tactics, self._memory, rules.NOBODY)

    def save(self) -> bytes:
        return zlib.compress(self._kept.tobytes(), 1)

    def load(self, memory: bytes) -> None:
        self._kept[:] = np.frombuffer(zlib.decompress(memory), self._kept.dtype)
