"""Client-side prediction: the game itself, without noise, plays an old view up to the cycle in which a command acts."""

import numpy as np

from nashwire_agents.soccer.command_log import acting_in
from nashwire_agents.soccer.model import Intents, Memory, Tactics, WorldModel
from nashwire_agents.soccer.prediction.guessing import guess_decisions, keep_running
from nashwire_agents.soccer.prediction.states import read_state, write_state
from nashwire_games.compiling import rows_of
from nashwire_games.interface import ACTED, DOWN
from nashwire_games.soccer.cycle import step
from nashwire_games.soccer.records import inner, scratch
from nashwire_games.soccer.rules import ACTION_SIZE, LEFT, PLAYERS, SIDES
from nashwire_games.soccer.state import MATCH, Match, SensedState
from nashwire_games.vectors import zeros

LONGEST_PREDICTION = 10  # cycles
LONGEST_GUESS = 4  # cycles for which the others' decisions are worked out, which is most of the cost
LASTING = 20  # cycles after which a delay is no passing loss or jitter
SENSED_STATE, INTENTS = SensedState.dtype, Intents.dtype


@inner
def _roll_out(world: WorldModel, tactics: Tactics, memory: Memory, frame: int) -> None:
    """Play the cycles from tick `frame` on, with the player's own logged commands and guesses for the others."""
    state: SensedState = scratch(SENSED_STATE)
    match: Match = scratch(MATCH)
    intents: Intents = scratch(INTENTS)
    actions, presence = rows_of(zeros(PLAYERS * ACTION_SIZE), 0, PLAYERS, ACTION_SIZE), zeros(PLAYERS)
    write_state(world, tactics, state, match)
    for slot in range(PLAYERS):
        presence[slot] = ACTED if world.bodies[slot].present else DOWN
    for cycle in range(min(world.delay, LONGEST_PREDICTION)):
        keep_running(state, match, actions)
        # The sides of a task play by different rules, so one's tactics say nothing of the other.
        for side in range(len(SIDES) if cycle < LONGEST_GUESS and not tactics.task else 0):
            # Only the first cycle starts from a view, so only its guesses are kept for the next tick.
            intent = (intents if cycle else memory.intents).teams[side]
            guess_decisions(tactics, memory.me, state, match, side, intent, frame + cycle, actions)
            intents.teams[side] = intent
        for part in range(ACTION_SIZE):
            actions[memory.me, part] = acting_in(memory.commands, frame + cycle).action[part]
        # A plain 0 would be a type of its own to Numba, which would compile the game again for it.
        step(state, match, np.int64(0), actions, presence)  # type: ignore[arg-type]
        state.marked = 0.0  # an offside is too close a call to predict, and some tasks have none
    read_state(state, match, world, LEFT)


@inner
def predict(world: WorldModel, tactics: Tactics, memory: Memory, age: int) -> None:
    """Bring the sensed part of a world model, which is `age` cycles old, up to the cycle in which a command acts."""
    world.delay = age + memory.commands.input_delay
    world.lagging = world.delay > 0 and memory.tick - memory.on_time_at > LASTING
    if world.delay:
        _roll_out(world, tactics, memory, memory.tick - age)
