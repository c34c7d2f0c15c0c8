"""The arrays on which soccer's compiled tick works, and the Python side of its players."""

from pathlib import Path
from typing import Any

import numpy as np

from nashwire.games.soccer import simulator
from nashwire.games.soccer.hosting import ModelReader, SoccerHost
from nashwire.games.soccer.simulator import BALL, HEAD, PLAYER, Seat, SkilledSoccer, Soccer, Turn
from nashwire_agents.soccer import deliberation, player
from nashwire_agents.soccer.model import Memory, Tactics, WorldModel
from nashwire_games.compiling import Repeated
from nashwire_games.interface import Arrays, Floats, Ints, Mask
from nashwire_games.soccer import tasks
from nashwire_games.soccer.cycle import slot_of
from nashwire_games.soccer.game import SoccerGame
from nashwire_games.soccer.network import FEATURE_COUNT, network_of
from nashwire_games.soccer.orders import TEAM_POLICY
from nashwire_games.soccer.records import entries
from nashwire_games.soccer.rules import TEAM
from nashwire_games.soccer.state import Match, SensedState, first_state
from nashwire_games.soccer.view import VIEW_SIZE
from nashwire_platform.runtime.batch import look, step_batch
from nashwire_platform.runtime.kernel import SOURCES, Kernel
from nashwire_platform.runtime.tick import advance
from nashwire_schemas.rng import MAX_SEED

_compiled = entries(*SOURCES, *deliberation.SOURCES, Path(simulator.__file__))
_advance, _look, _step_batch = _compiled(advance), _compiled(look), _compiled(step_batch)
_ACTIONS = {"commands": simulator.COMMANDS, "hybrid": simulator.HYBRID, "skills": simulator.SKILLS}


class SoccerKernel(Kernel):
    worlds: Any  # a `Soccer`, whose lists are used as the arrays that they are
    outcomes, frame_size = tasks.OUTCOMES, VIEW_SIZE

    def __init__(self, game: SoccerGame, size: int, controlled: list[int], *, batch: bool) -> None:
        count, numbers, world = len(game.agents), np.zeros((size, SensedState.dtype.itemsize // 8)), game.world()
        self._game, self._briefed, self._skilled = (
            game,
            set[int](),
            bool(game.task or game.limited_vision or (controlled and game.action_choices)),
        )
        self.observation_size = FEATURE_COUNT if game.action_choices else HEAD + BALL + PLAYER * count
        shared = [
            np.zeros(count, Seat),
            np.zeros(2 if batch else 2 * max(game.sizes), Tactics),
            np.zeros(count, Memory),
        ]
        parts: list[Any] = [first_state(world.match, game.sizes[1]), np.zeros((size, len(world.state)))]
        parts += [numbers, numbers.view(SensedState.dtype)]
        for kind, each in (Match, 1), (WorldModel, count + 2), (Memory, count), (Turn, count):
            parts.append(np.zeros((size, each), kind.dtype))
        sim = self.worlds = Soccer._make([*shared, *parts])
        self._sides = np.repeat([0, 1], game.sizes)
        self.worlds.seats["controlled"][controlled], self.worlds.seats["tactics"] = _ACTIONS[game.actions], self._sides
        for seat, memory in enumerate(sim.first_memories):
            player.start_memory(memory, *divmod(slot_of(seat, game.side_size), TEAM))
        self.worlds.first_memories["own_neck"][controlled] = game.actions == "commands"
        self._set_up(slice(None), game)
        self._sources, self._skills = self.worlds.turns[0]["source"], self.worlds.memories[0]["skill"]
        self._advance, self._look, self._step_batch = Repeated(_advance), Repeated(_look), Repeated(_step_batch)
        self._readers: dict[int, ModelReader] = {}

    def advance(self, sim: Soccer, *arguments: Any) -> int:
        return self._advance(self._fitted(sim), *arguments)

    def look(self, sim: Soccer, *arguments: Any) -> bool:
        return self._look(self._fitted(sim), *arguments)

    def step_batch(self, sim: Soccer, *arguments: Any) -> bool:
        return self._step_batch(self._fitted(sim), *arguments)

    def _fitted(self, sim: Soccer) -> Any:
        """A plain match needs the larger simulator from the first policy that has a network."""
        return SkilledSoccer._make(sim) if self._skilled else sim

    def _set_up(self, index: int | slice, game: SoccerGame) -> None:
        sim, world, blanks = self.worlds, game.world(), np.zeros(2, WorldModel)
        sim.state[index], sim.record[index], sim.match[index] = world.state, world.record, world.match
        for side in set(self._sides.tolist()):
            player.start_model(blanks[side], game.briefing(side * game.side_size))
        sim.models[index], sim.memories[index] = blanks[[*self._sides, 0, 1]], sim.first_memories
        sim.turns[index], sim.memories[index]["seed"] = 0, game.scenario.seed

    def prepare_episodes(self, over: Mask, seeds: Ints) -> None:
        """A task whose players are alike for every seed begins in compiled code alone."""
        scenario = self._game.scenario
        for index in np.flatnonzero(over).tolist() if scenario.player_types == "mixed" or not scenario.task else ():
            seed = (int(seeds[index]) + len(seeds)) & MAX_SEED
            self._set_up(index, SoccerGame(scenario.model_copy(update={"seed": seed})))

    def adopt(self, seats: list[int], version: int, policy: Arrays) -> None:
        """Even places of `tactics` are the left team's. The seats take one that none of their team-mates holds."""
        held = self.worlds.seats["tactics"]
        for side in set(self._sides[seats].tolist()):
            own = [seat for seat in seats if self._sides[seat] == side]
            taken = set(np.delete(held, own).tolist())
            place = held[own] = next(place for place in range(side, 2 * TEAM, 2) if place not in taken)
            if place not in self._briefed:
                player.brief(self.worlds.tactics[place], self._game.briefing(own[0])["playbook"])
                self._briefed.add(place)
            share = {name: policy[name][side] for name in TEAM_POLICY.names or ()} | {
                "network": network_of(policy, side)
            }
            player.adopt_policy(self.worlds.tactics[place], share)
            self._skilled |= bool(share["network"])

    def host(self, seat: int, behaviour: Any) -> SoccerHost:
        host = SoccerHost(self._game.briefing(seat), behaviour)
        self.worlds.seats["skills"][seat] = host.skills
        return host

    def consult(self, host: SoccerHost, seat: int, tick: int, frame: Floats, age: int, action: Floats) -> None:
        sim, source = self.worlds, self._sources.item(seat)
        if source not in self._readers:
            self._readers[source] = ModelReader(sim.models[0, source])
        records = lambda: (sim.models[0, source], sim.tactics[sim.seats[seat].tactics], sim.memories[0, seat])  # noqa: E731
        host.act(tick, self._readers[source], records, self._skills.item(seat), action)

    def memory(self) -> Arrays:
        return {"models": self.worlds.models.view(np.uint8), "memories": self.worlds.memories.view(np.uint8)}
