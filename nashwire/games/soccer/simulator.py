"""Soccer's parts of the compiled tick. They call the very functions that the world and the players' processes call.

A frame has the bytes of a `View`. docs/environments.md lists the numbers of an observation.
"""

from typing import Any, NamedTuple

import numpy as np

from nashwire_agents.soccer.deliberation import deliberate
from nashwire_agents.soccer.model import Body, Memory, Mover, Tactics, WorldModel
from nashwire_agents.soccer.player import describe, overrule, perceive, remember, steer, think, uses_skills
from nashwire_broker.link_model import NEVER
from nashwire_games.soccer import network, referee, rules, tasks
from nashwire_games.soccer.cycle import slot_of, step
from nashwire_games.soccer.geometry import clamp, polar
from nashwire_games.soccer.orders import REPORT, REPORT_SIZE
from nashwire_games.soccer.records import Floats, Struct, inner
from nashwire_games.soccer.rules import COMMAND, LEFT, NOBODY, RIGHT
from nashwire_games.soccer.state import Match, SensedState
from nashwire_games.soccer.values import SAMPLE_SIZE, Sample
from nashwire_games.soccer.view import VIEW, show
from nashwire_platform.runtime.network import Network, copy
from nashwire_platform.runtime.simulator import Seats

MODES = len(rules.MODES)
HEAD, BALL, PLAYER = 10 + MODES, 5, 8  # the lengths of an observation's parts
COMMANDS, HYBRID, SKILLS = range(1, 4)
DECISION, SAMPLE = network.Decision.dtype, Sample.dtype


class Seat(Struct):
    """How a seat is played, in all worlds alike."""

    tactics: int  # its place in `Soccer.tactics`
    controlled: int  # 0, or the kind of actions by which an environment's caller plays it
    skills: int  # those that its behaviour replaces, one bit each


class Turn(Struct):
    """A seat in the tick in progress."""

    source: int  # the seat whose world model it thought with, or NOBODY
    is_current: int  # whether that is the model of this very tick, with nothing predicted
    reward: float


class Soccer(NamedTuple):
    """A `Simulator`. What is typed as a list is a NumPy array of such records."""

    seats: list[Seat]
    tactics: list[Tactics]  # one for each side and policy version that is held
    first_memories: list[Memory]
    first_state: Floats
    # In a batch, the rest have one more axis.
    state: Floats
    numbers: Floats  # the memory of `record`: a copy of `state`, and the senses even if that has none
    record: list[SensedState]  # (1,)
    match: list[Match]  # (1,)
    models: list[WorldModel]  # by seat, and then for each side that of a player who has sensed nothing
    memories: list[Memory]
    turns: list[Turn]

    def select(self, index: int) -> "Soccer":
        return Soccer(*_select(self, index))

    def is_sized(self, seats: Seats, net: Network) -> bool:
        return True

    def begin(self, seed: int) -> None:
        """`SoccerKernel.prepare_episodes` has done it."""

    def show(self, tick: int, net: Network, frame: Floats) -> None:
        copy(self.state, self.numbers)
        show(self.record[0], frame.view(VIEW)[0])
        for seat in range(len(self.turns)):
            self.turns[seat].source, self.memories[seat].told = NOBODY, False

    def decide(self, seat: int, tick: int, frame: Floats, age: int, connected: bool, action: Floats) -> bool:
        source, memory = _source(self, seat, age), self.memories[seat]
        tactics = self.tactics[self.seats[seat].tactics]
        if source == seat:
            perceive(frame.view(VIEW)[0], self.models[seat], tactics, memory, tick, age)
        deliberate(self.models[source], tactics, memory, tick, source != seat)
        copy(memory.action, action)
        return self.seats[seat].skills >> memory.skill & 1 == 1

    def guard(self, seat: int, frame: Floats, age: int, action: Floats) -> None:
        if age != NEVER:
            if self.seats[seat].controlled:
                action[COMMAND] = np.rint(action[COMMAND])
            remember(frame.view(VIEW)[0], self.tactics[self.seats[seat].tactics], self.memories[seat], age, action)

    def forget(self, seat: int) -> None:
        self.models[seat], self.memories[seat] = (
            self.models[len(self.seats) + (seat >= self.match[0].side_size)],
            self.first_memories[seat],
        )
        self.memories[seat].seed = self.match[0].seed

    def move(self, tick: int, actions: Floats, presence: Floats) -> None:
        state, match = self.record[0], self.match[0]
        copy(self.state, self.numbers)
        lead = state.score[LEFT] - state.score[RIGHT]
        step(state, match, tick, actions, presence)
        copy(self.numbers, self.state)
        gain = state.score[LEFT] - state.score[RIGHT] - lead + rules.CYCLE * (match.task.kind == tasks.KEEPAWAY)
        for seat in range(len(self.seats)):
            self.turns[seat].reward = gain if seat < match.side_size else 0.0 - gain

    def report(self, seat: int, out: Floats) -> bool:
        if self.memories[seat].told:
            out[:REPORT_SIZE].view(REPORT)[0] = self.memories[seat].report
            if len(out) == REPORT_SIZE + SAMPLE_SIZE:
                out[REPORT_SIZE:].view(SAMPLE)[0] = self.memories[seat].sample
        return self.memories[seat].told != 0

    def outcome(self, tick: int) -> int:
        return tasks.outcome(self.record[0])

    def observe(self, seat: int, tick: int, frame: Floats, age: int, out: Any) -> None:
        world, tactics, memory = self.models[seat], self.tactics[self.seats[seat].tactics], self.memories[seat]
        for index in range(len(out)):
            out[index] = index == 0
        if age == NEVER:
            return
        if not tactics.limited_vision:
            perceive(frame.view(VIEW)[0], world, tactics, memory, tick, age)
        me = world.bodies[memory.me]
        out[1], out[2], out[3], out[4] = world.time / (2 * tactics.half), world.lead, world.ours, memory.me + 1
        out[5], out[6], out[7], out[8] = me.neck, me.stamina / rules.STAMINA, me.effort, me.frozen
        out[9], out[10 + world.mode] = rules.CONTACT + me.kind.kick_margin, 1.0
        _put_motion(world.ball, world.delay, out, HEAD)
        for other in range(len(self.seats)):  # itself first
            place = 0 if other == memory.me else other + (other < memory.me)
            _put_player(world.bodies[slot_of(other, tactics.sizes[0])], world.delay, out, HEAD + BALL + PLAYER * place)

    def reward(self, seat: int) -> float:
        return self.turns[seat].reward

    def is_out(self, seat: int) -> bool:
        return referee.has(self.record[0].sent_off, slot_of(seat, self.match[0].side_size))


class SkilledSoccer(Soccer):
    """With what only limited vision, tasks, networks and features need, so that a plain match compiles less."""

    __slots__ = ()

    def select(self, index: int) -> "SkilledSoccer":
        return SkilledSoccer(*_select(self, index))

    def begin(self, seed: int) -> None:
        if self.match[0].task.kind:
            self.match[0].seed = seed
            copy(self.first_state, self.numbers)
            for slot in range(rules.PLAYERS):
                self.record[0].players[slot].effort = self.match[0].types[slot].effort_max
            tasks.place(self.record[0], self.match[0], seed)
            copy(self.numbers, self.state)
            for seat in range(len(self.seats)):
                self.forget(seat)
                self.turns[seat].reward = 0.0

    def decide(self, seat: int, tick: int, frame: Floats, age: int, connected: bool, action: Floats) -> bool:
        _think(self, seat, tick, frame, age)
        tactics, memory = self.tactics[self.seats[seat].tactics], self.memories[seat]
        if uses_skills(tactics):
            describe(self.models[self.turns[seat].source], tactics, memory)
            steer(self.models[self.turns[seat].source], tactics, memory, np.int64(NOBODY))  # type: ignore[arg-type]
        copy(memory.action, action)
        return self.seats[seat].skills >> memory.skill & 1 == 1

    def guard(self, seat: int, frame: Floats, age: int, action: Floats) -> None:
        """Turn the action of an environment's caller into a command. Until it has a frame, the player waits."""
        controlled, source = self.seats[seat].controlled, self.turns[seat].source
        tactics, memory = self.tactics[self.seats[seat].tactics], self.memories[seat]
        if controlled and source != NOBODY:
            if controlled == HYBRID:
                _unscale(action)
            elif controlled == SKILLS:
                steer(self.models[source], tactics, memory, int(clamp(action[0], 0.0, network.SKILL_COUNT - 1.0)))
                copy(memory.action, action)
            if tactics.limited_vision:
                action[COMMAND] = np.rint(action[COMMAND])
                overrule(self.models[seat], tactics, memory, action)
        _guard(self, seat, frame, age, action)

    def report(self, seat: int, out: Floats) -> bool:
        if self.memories[seat].told and self.match[0].task.kind:
            out[REPORT_SIZE:].view(DECISION)[0] = self.memories[seat].decision
        return _report(self, seat, out)

    def observe(self, seat: int, tick: int, frame: Floats, age: int, out: Any) -> None:
        """The built-in player thinks along, for the features, and with limited vision to speak and set its view."""
        tactics, memory = self.tactics[self.seats[seat].tactics], self.memories[seat]
        if age != NEVER and (tactics.limited_vision or self.seats[seat].controlled != COMMANDS):
            _think(self, seat, tick, frame, age)
            memory.told = False
        if self.seats[seat].controlled == COMMANDS:
            _observe(self, seat, tick, frame, age, out)
        elif age == NEVER:
            out[network.MASK + network.BUILTIN] = 1.0
        else:
            describe(self.models[self.turns[seat].source], tactics, memory)
            copy(memory.decision.features, out)


_guard, _report, _observe = inner(Soccer.guard), inner(Soccer.report), inner(Soccer.observe)


@inner
def _source(sim: Soccer, seat: int, age: int) -> int:
    """Whose world model a seat thinks with. Team-mates with full vision, no delay and one policy share the first's."""
    held, source, memory = sim.seats[seat].tactics, seat, sim.memories[seat]
    is_current = age + memory.commands.input_delay == 0
    for mate in range(seat - memory.me if is_current and not sim.tactics[held].limited_vision else seat, seat):
        if sim.turns[mate].source == mate and sim.turns[mate].is_current and sim.seats[mate].tactics == held:
            source = mate
            break
    sim.turns[seat].source, sim.turns[seat].is_current = source, is_current
    return source


@inner
def _think(sim: Soccer, seat: int, tick: int, frame: Floats, age: int) -> None:
    source, tactics = _source(sim, seat, age), sim.tactics[sim.seats[seat].tactics]
    think(frame.view(VIEW)[0], sim.models[source], tactics, sim.memories[seat], tick, age, source != seat)


@inner
def _select(sim: Any, index: int) -> Any:
    world = sim.state[index], sim.numbers[index], sim.record[index], sim.match[index]
    players = sim.models[index], sim.memories[index], sim.turns[index]
    return (sim.seats, sim.tactics, sim.first_memories, sim.first_state) + world + players  # noqa: RUF005 - for Numba


@inner
def _unscale(action: Floats) -> None:
    """Turn a hybrid action, which is one of `network.HYBRID_ACTIONS`, a power and a direction, into a command."""
    command = (rules.DASH, rules.TURN, rules.KICK, rules.TACKLE, rules.CATCH)[int(clamp(action[0], 0.0, 4.0))]
    power, direction = 50.0 + 50.0 * clamp(action[1], -1.0, 1.0), 180.0 * clamp(action[2], -1.0, 1.0)
    powered = command == rules.DASH or command == rules.KICK
    action[COMMAND], action[rules.FIRST] = command, power if powered else direction
    action[rules.SECOND] = direction if powered else 0.0


@inner
def _put_motion(thing: Mover, delay: int, out: Floats, at: int) -> None:
    out[at], out[at + 1], out[at + 2], out[at + 3] = thing.x, thing.y, thing.vx, thing.vy
    out[at + 4] = (thing.age + delay) * rules.CYCLE


@inner
def _put_player(body: Body, delay: int, out: Floats, at: int) -> None:
    if body.present:
        _put_motion(body, delay, out, at)
        out[at + 5], out[at + 6] = polar(1.0, body.body)
        out[at + 7] = 1.0
