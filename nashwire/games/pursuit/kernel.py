"""The arrays on which pursuit's compiled tick works, and the Python side of its players."""

from pathlib import Path
from typing import Any

import numpy as np

from nashwire.games.pursuit import simulator
from nashwire.games.pursuit.hosting import PursuitHost
from nashwire.games.pursuit.simulator import Extra, Pursuit, Setting, parts_of
from nashwire_agents import chase as chasers
from nashwire_agents import pursuit as controllers
from nashwire_games.compiling import compiler
from nashwire_games.interface import Arrays, Floats
from nashwire_games.pursuit import compiled
from nashwire_games.pursuit.chase_game import ChaseGame
from nashwire_games.pursuit.critic_network import WEIGHTS
from nashwire_games.pursuit.fleet import as_arrays
from nashwire_games.pursuit.game import PursuitGame
from nashwire_games.pursuit.team_game import TeamGame
from nashwire_games.pursuit.tick import OUTCOMES
from nashwire_platform.runtime.batch import look, step_batch
from nashwire_platform.runtime.kernel import SOURCES, Kernel
from nashwire_platform.runtime.tick import advance

_compiled = compiler(
    *SOURCES,
    *(Path(str(part.__file__)) for part in (simulator, controllers, chasers)),
    *compiled.SOURCES,
    short_loops=True,
    _nrt=False,
    no_cfunc_wrapper=True,
)


class PursuitKernel(Kernel):
    worlds: Pursuit
    outcomes = OUTCOMES
    advance = staticmethod(_compiled(advance))
    look = staticmethod(_compiled(look))
    step_batch = staticmethod(_compiled(step_batch))

    def __init__(self, game: PursuitGame, size: int, controlled: list[int], *, batch: bool) -> None:
        rules, lq, (agents, n), m = game.rules, game.lq, game.starts.shape, game.action_size
        shown, ordered = agents if controlled or rules.shows_all else 0, agents if isinstance(game, ChaseGame) else 0
        self._game, self.frame_size = game, (len(lq.basis) + 1) * n + 1 + shown * (n + 2) + ordered
        self.observation_size = 1 + n + (agents - 1) * (n + 2)
        teams = isinstance(game, TeamGame)
        weights = rules.weights if controlled and not teams else []
        kinds, groups = len(lq.B) - 1, len(lq.basis)
        setting = Setting(
            sizes=((0,) * n, (0,) * m, (0,) * lq.position) if batch else (),
            kind=lq.kind,
            widths=np.array([game.action_size_of(seat) for seat in range(agents)]),
            basis=lq.basis,
            starts=game.placings[0],
            reach=game.placings[1],
            W=np.array([W for W, _ in weights]).reshape(len(weights), kinds, n + 2 * m, n + 2 * m),
            E=np.array([E for _, E in weights]).reshape(len(weights), kinds, n, n),
            position=lq.position,
            dt=game.dt,
            shown=shown,
            surveys=len(controlled) < agents and not teams,
            ordered=ordered,
            extra=_extra(game) if isinstance(game, ChaseGame) else None,
            own=np.zeros((agents, m, n)),
            shared=np.zeros((agents, m, groups * n)),
            probe=np.zeros(agents),
            gains=np.zeros((agents, m * rules.dense * (not teams), (agents - 1) * n)),
            powers=np.zeros((agents + 1, rules.ticks.bit_length() + 1, n, n)),
            known=np.ones((agents + 1, 1), np.int64),
            after=np.zeros((agents, n)),
            scratch=np.zeros((3, n)),
            z=np.zeros(n + 2 * m),
            **{name: getattr(rules, name) for name in Setting._fields if name in vars(rules)},
        )
        world = game.world()
        states, figures = np.zeros((size, len(world.state))), np.zeros((size, simulator.SIDES + ordered))
        figures[:, simulator.SCALE] = world.scale
        sensed = np.repeat([game.belief().sensed], size, axis=0)
        self.worlds = Pursuit(setting, np.full((size, 1), rules.seed), states, sensed, figures)

    def adopt(self, seats: list[int], version: int, policy: Arrays) -> None:
        s = self.worlds.setting
        which: Any = slice(len(seats)) if len(seats) == len(s.probe) else seats
        s.probe[which] = policy["probe"][which]
        if s.extra and isinstance(self._game, TeamGame):
            s.extra.laws[which] = self._game.laws(policy)[which]
            s.extra.own[which], s.extra.duels[which] = policy["own"][which], policy["duels"][which]
            if "network" in policy:
                s.extra.networks[which] = policy["network"][which]
        else:
            s.own[which], s.shared[which] = policy["own"][which], policy["shared"][which]
            s.gains[which] = policy["dense_gains"][which] if "dense_gains" in policy else 0.0
        s.powers[which, 0], s.known[which] = self._game.rules.transition(policy), 1

    def announce(self, policy: Arrays) -> None:
        s = self.worlds.setting
        s.powers[-1, 0], s.known[-1] = self._game.rules.transition(policy), 1
        if s.extra and "values" in policy:
            s.extra.referee.values[:] = policy["values"]

    def host(self, seat: int, behaviour: Any) -> PursuitHost:
        return PursuitHost(self._game.briefing(seat), behaviour)

    def consult(self, host: PursuitHost, seat: int, tick: int, frame: Floats, age: int, action: Floats) -> bool | None:
        agents, n = self._game.starts.shape
        _, _, states, ages, team, orders = parts_of(frame, agents, self.worlds.setting.ordered, n)
        u = action[: self._game.action_size_of(seat)]
        u[:] = host.act(tick, self.worlds.sensed[0, seat], states, ages, age, team, orders, u)
        return host.sends

    def memory(self) -> Arrays:
        return {"sensed": self.worlds.sensed} | ({"figures": self.worlds.figures} if self.worlds.setting.extra else {})


def _extra(game: ChaseGame) -> Extra:
    """With working space of its own."""
    agents, (kinds, others, n, _), m = len(game.agents), game.referee.values.shape, game.referee.R.shape[1]
    gains = np.zeros((agents, m, n)), np.zeros((agents, max(kinds, others), m, n))
    networks = np.zeros((agents, WEIGHTS))
    return Extra(as_arrays(game.chase), as_arrays(game.referee), np.zeros(agents, np.int64), *gains, networks)
