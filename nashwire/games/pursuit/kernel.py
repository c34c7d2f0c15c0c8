"""The arrays on which pursuit's compiled tick works, and the Python side of its players."""

from pathlib import Path

import numpy as np

from nashwire.games.pursuit import frames, simulator
from nashwire.games.pursuit.frames import FrameLayout, frame_size, observation_size, view_of
from nashwire.games.pursuit.hosting import PursuitHost
from nashwire.games.pursuit.simulator import Pursuit, SeatEvasions, Shared, Sizes, loop_of
from nashwire.plugins.behaviour import Behaviour
from nashwire_games.compiling import Repeated, compiler
from nashwire_games.interface import Arrays, Floats
from nashwire_games.pursuit import compiled
from nashwire_games.pursuit.control.compensation import NOMINAL, horizon
from nashwire_games.pursuit.control.safety import new_constraints
from nashwire_games.pursuit.control.situation import new_situation
from nashwire_games.pursuit.estimates import holds_estimates
from nashwire_games.pursuit.game import PursuitGame
from nashwire_games.pursuit.policies.loops import assigners_part, nominal_loops
from nashwire_games.pursuit.referee.judging import OUTCOMES
from nashwire_games.pursuit.setup.arrays import as_arrays
from nashwire_games.pursuit.setup.rules import Rules
from nashwire_platform.runtime.batch import look, step_batch
from nashwire_platform.runtime.kernel import SOURCES, Kernel
from nashwire_platform.runtime.tick import advance

_compiled = compiler(
    *SOURCES,
    *(Path(str(part.__file__)) for part in (simulator, frames)),
    *compiled.SOURCES,
    short_loops=True,
    _nrt=False,
    no_cfunc_wrapper=True,
)
_advance, _look, _step_batch = _compiled(advance), _compiled(look), _compiled(step_batch)


class PursuitKernel(Kernel):
    """`size` worlds of one game, in which the caller of an environment plays the `controlled` seats."""

    worlds: Pursuit
    outcomes = OUTCOMES

    def __init__(self, game: PursuitGame, size: int, controlled: list[int], *, batch: bool) -> None:
        self._game, (agents, n), shared = game, game.starts.shape, _shared(game, controlled, batch=batch)
        self.advance, self.look, self.step_batch = Repeated(_advance), Repeated(_look), Repeated(_step_batch)
        self.frame_size, self.observation_size = frame_size(shared.layout, n), observation_size(agents, n)
        self._has_estimates = False  # whether any policy so far has held some
        self.worlds = Pursuit(
            shared,
            seed=np.full((size, 1), game.scenario.seed),
            state=np.zeros((size, game.rules.state_size)),
            sensed=np.repeat([game.belief().sensed], size, axis=0),
            scale=np.full((size, 1), game.world().scale),
            cost=np.zeros((size, 1)),
            kept_sides=np.zeros((size, agents)),
            commands=np.zeros((size, agents, 0 if batch else game.rules.longest_delay + 1, game.action_size)),
            newest=np.zeros((size, agents, 1), np.int64),
            levels=np.zeros((size, agents, game.action_size)),
            foreseen=np.zeros((size, agents, n)),
        )

    def adopt(self, seats: list[int], version: int, policy: Arrays) -> None:
        shared = self.worlds.shared
        which = slice(len(seats)) if len(seats) == len(shared.inputs) else seats
        for held, given in zip(shared.policies, self._game.policies.by_seat(policy), strict=True):
            if held.size:
                held[which] = given[which] if given.size else 0.0
        shared.powers[which, 0], shared.computed[which] = self._game.rules.transition(policy), 1
        self._has_estimates |= holds_estimates(policy)
        if self._has_estimates:
            for held, given in zip(shared.loops, self._game.policies.loops(policy), strict=True):
                held[which] = given[which]
            size, agents, ring, m = self.worlds.commands.shape
            if not ring:  # a batch keeps one policy, and so logs commands only if that needs them
                self.worlds = self.worlds._replace(commands=np.zeros((size, agents, shared.loops.delay.max() + 1, m)))

    def announce(self, policy: Arrays) -> None:
        shared = self.worlds.shared
        shared.powers[-1, 0], shared.computed[-1] = self._game.rules.transition(policy), 1
        if len(shared.assigner.values):
            np.copyto(np.asarray(shared.assigner.values), policy.get("values", 0.0))
            for name, array in assigners_part(self._game.rules, policy).items():
                np.copyto(getattr(shared.assigner, name), array)

    def host(self, seat: int, behaviour: Behaviour) -> PursuitHost:
        return PursuitHost(self._game.briefing(seat), behaviour)

    def consult(self, host: PursuitHost, seat: int, tick: int, frame: Floats, age: int, action: Floats) -> bool | None:
        shared, sensed, u = self.worlds.shared, self.worlds.sensed[0, seat], action[: self._game.rules.inputs[seat]]
        loop = loop_of(shared, seat) if self._has_estimates else NOMINAL
        ahead = horizon(loop)
        view = view_of(shared.layout, self._game.body_size, frame, age + ahead)
        u[:] = host.act(tick, sensed, self.worlds.foreseen[0, seat] if ahead else sensed, view, loop, u)
        return host.sends

    def memory(self) -> Arrays:
        return {name: getattr(self.worlds, name) for name in ("sensed", "kept_sides", "commands", "newest", "levels")}


def _shared(game: PursuitGame, controlled: list[int], *, batch: bool) -> Shared:
    rules, (agents, n), referee = game.rules, game.starts.shape, game.rules.referee
    needs_means, is_chase = len(controlled) < agents and not rules.by_duels, rules.chase is not None
    basis = game.linear.lq.basis[: None if needs_means else 0]
    shown = agents if controlled or rules.shows_all else 0
    return Shared(
        chase=as_arrays(rules.chase),
        physics=as_arrays(rules.physics),
        referee=referee,
        costs=as_arrays(rules.costs),
        placing=as_arrays(rules.placing),
        evasions=_evasions(rules),
        inputs=np.array(rules.inputs),
        basis=basis,
        layout=FrameLayout(len(basis) * n, shown, referee.pursuers * is_chase, referee.evaders * is_chase),
        sizes=Sizes(*((0,) * (length * batch) for length in (n, game.action_size, referee.dimensions))),
        adds_cost=bool(controlled) and not rules.by_duels,
        policies=game.policies.room(),
        loops=nominal_loops(rules),
        powers=np.zeros((agents + 1, referee.ticks.bit_length() + 1, n, n)),
        computed=np.ones((agents + 1, 1), np.int64),
        assigner=rules.new_assigner(),
        situation=as_arrays(new_situation(agents * is_chase, n)),
        constraints=as_arrays(new_constraints(rules.chase)),
        middle=np.zeros((agents, n)),
        after=np.zeros((agents, n)),
        drifts=np.zeros((agents, n)),
    )


def _evasions(rules: Rules) -> SeatEvasions:
    evaders = rules.evasions[rules.pursuers :]
    steps = max(len(evasion.script_ticks) for evasion in evaders)
    ticks, script = (
        np.full((len(evaders), steps), np.iinfo(np.int64).max),
        np.zeros((len(evaders), steps, rules.action_size)),
    )
    for number, evasion in enumerate(evaders):
        length, m = (controls := np.array(evasion.script)).shape
        ticks[number, :length], script[number, :length, :m] = np.array(evasion.script_ticks), controls
    plays, efforts = [evasion.play for evasion in rules.evasions], [evasion.effort for evasion in rules.evasions]
    numbers = [evasion.number for evasion in rules.evasions]
    return SeatEvasions(np.array(plays), np.array(efforts), evaders[0].hold, np.array(numbers), ticks, script)
