"""All that follows from a pursuit scenario's keys, whatever its seed."""

import math
from functools import cached_property

import numpy as np

from nashwire_games.interface import Arrays, Floats, Ints
from nashwire_games.pursuit.chase import Chase
from nashwire_games.pursuit.control.policy import FLEEING, FOLLOWS_POLICY
from nashwire_games.pursuit.formulas.reading import CostSizes, read_cost
from nashwire_games.pursuit.lq.model import state_matrices
from nashwire_games.pursuit.lq.parameters import discretize_zoh
from nashwire_games.pursuit.motion import Physics, Plant, phase_at, plant_of
from nashwire_games.pursuit.referee.assignment import Assigner
from nashwire_games.pursuit.referee.objectives import Costs, OwnCost
from nashwire_games.pursuit.referee.quadratic import Weights
from nashwire_games.pursuit.referee.starts import NO_ROOM, clear_starts
from nashwire_games.pursuit.referee.state import Referee, RefereeState, referee_state, referee_state_size
from nashwire_games.pursuit.setup.arrays import as_lists, by_seat, padded
from nashwire_games.pursuit.setup.chase import build_chase
from nashwire_games.pursuit.setup.evasions import read_evasions
from nashwire_games.pursuit.setup.fleet import build_fleet, check_size, position_size, read_blueprints
from nashwire_games.pursuit.setup.linear_games import linear_games
from nashwire_games.pursuit.setup.physics import build_physics, linear_steps
from nashwire_games.pursuit.setup.placing import check_starts, first_attempts, read_placing
from nashwire_games.pursuit.vehicles.vehicle import Blueprint
from nashwire_schemas.errors import InputError
from nashwire_schemas.formula import Formula
from nashwire_schemas.pursuit import PursuitScenario
from nashwire_schemas.scenario import BUILT_IN

_DELAY_SECONDS, _MOST_DELAY_TICKS = 1.0, 256  # the delay that is always allowed for, unless it has too many ticks
_MOST_LOGGED = 1024  # numbers in an agent's log of commands


class Rules:
    """The parts of one pursuit game. Building them raises `InputError` if the scenario cannot be played.

    Attributes:
        scenario: With every default as it is played, so that a run stores those.
        blueprints: Each agent's vehicle.
        chase: The fleet, the arena and the objective; None in a plain linear-quadratic game.
        linear_games: All pursuers against one evader of each kind. Where `scenario.is_one_linear_game`, the one of
            these is the game itself, but for its obstacles and limits.
        kinds: Each agent's kind among those of its side. Agents of a kind have the same weights and B.
    """

    def __init__(self, scenario: PursuitScenario) -> None:
        check_size(scenario)
        scenario = _with_position_and_rate(scenario)
        self._blueprints_by_table = read_blueprints(scenario)
        self.blueprints: list[Blueprint] = by_seat(scenario, self._blueprints_by_table)
        self.linear_games, kinds = linear_games(scenario)
        first, self.kinds = self.linear_games[0], np.array(kinds)
        learner = first.scenario.learner.model_copy(update={"communication": scenario.learner.communication})
        self.scenario = scenario = scenario.model_copy(update={"learner": learner, "network": first.scenario.network})
        self.agents, self.inputs = scenario.agent_names(), [one.vehicle.inputs for one in self.blueprints]
        self.body_size, self.action_size = max(one.vehicle.states for one in self.blueprints), max(self.inputs)
        self.all_linear, self.by_duels = scenario.is_all_linear, not scenario.is_one_linear_game

        self.pursuers = len(first.agents) - 1
        self.chase: Chase | None = None
        if scenario.is_chase:
            self.chase = build_chase(scenario, build_fleet(scenario, self._blueprints_by_table), kinds)
        self.physics = build_physics(scenario, self._blueprints_by_table)
        self.referee = Referee(
            pursuers=self.pursuers,
            evaders=len(self.agents) - self.pursuers,
            dimensions=self.physics.dimensions,
            velocities=first.velocities,
            capture_radius=float(scenario.capture_radius),
            dt=float(scenario.dt),
            ticks=max(1, math.ceil(scenario.duration / scenario.dt - 1e-9)),
        )
        self.state_size = len(self.agents) * self.body_size + referee_state_size(
            self.referee, is_chase=bool(self.chase)
        )
        self._own_cost = self._read_own_cost()
        self.placing = read_placing(scenario, self._blueprints_by_table)
        evasions = read_evasions(scenario, self.inputs[self.pursuers :], hold=round(1.25 * first.lq.pace))
        self.evasions = [FOLLOWS_POLICY] * self.pursuers + evasions

        self.external = set(scenario.external_seats(self.agents))
        self.has_users_learner = scenario.learner.use.lower() != BUILT_IN
        flees, hosted = any(one.play == FLEEING for one in evasions), any(scenario.behaviours_by_seat(self.agents))
        self.shows_all = bool(self.chase or self.has_users_learner or self.external or flees or hosted)
        # The A of motion at constant velocity, which anyone may assume.
        self.kinematics = first.lq.kinematics if self.all_linear else np.zeros((self.body_size, self.body_size))
        learns = self.has_users_learner or scenario.learner.method not in ("none", "exact")
        is_filtered = self.chase is not None and self.chase.safety.is_on
        self.compensates = learns or is_filtered if scenario.learner.compensate is None else scenario.learner.compensate
        self._transitions: dict[bytes, Floats] = {}

    # The world's state

    def draw_starts(self, seed: int) -> Floats:
        """The starts of this seed, (agents, n). Raises `InputError` if there is no room for them."""
        bodies = first_attempts(self.placing, seed)
        if not clear_starts(self.chase, self.referee, self.placing, seed, bodies):
            raise InputError(NO_ROOM)
        check_starts(self.scenario, self.chase, self.agents, starts := np.array(bodies))
        return starts

    def bodies(self, states: Floats) -> Floats:
        """The agents' part of one world state or of many, as (..., agents, n)."""
        shape = len(self.agents), self.body_size
        return states[..., : math.prod(shape)].reshape(*states.shape[:-1], *shape)

    def referee_state(self, states: Floats) -> RefereeState:
        """The referee's part of one world state. Of many, (rows, state_size), each entry is an array over the rows."""
        return referee_state(self.referee, states.T[len(self.agents) * self.body_size :])

    def seats_of(self, kind: int) -> Ints:
        """The agents of one of the `linear_games`: the pursuers, and the first evader of that kind."""
        return np.append(np.arange(self.pursuers), self.pursuers + np.argmax(self.kinds[self.pursuers :] == kind))

    # Motion

    @cached_property
    def plain_physics(self) -> Physics:
        """`physics` on lists."""
        return as_lists(self.physics)

    def plant(self, seat: int, tick: int) -> Plant:
        """What an agent's process moves its body by, on lists. An outside device is told only what learners know."""
        physics, B = self.plain_physics, self.blueprints[seat].B
        plant = plant_of(physics, phase_at(physics.linear.first_ticks, tick), seat)
        if seat not in self.external or B is None:
            return plant
        Ad, integral = discretize_zoh(self.kinematics, self.scenario.dt)
        return plant._replace(Ad=Ad.tolist(), G=integral.tolist(), Bd=(integral @ self.B[seat]).tolist())

    @cached_property
    def B(self) -> Floats:
        """Each linear body's B, padded to (agents, n, m). A vehicle's is 0."""
        n, m = self.body_size, self.action_size
        by_table = [np.zeros((n, m)) if one.B is None else padded(one.B, n, m) for one in self._blueprints_by_table]
        return np.array(by_seat(self.scenario, by_table))

    @cached_property
    def hears_all(self) -> bool:
        """Whether every agent hears every other for the whole run, faults aside."""
        graph, agents = self.scenario.graph, len(self.agents)
        if not graph.is_set:
            return True
        tables = graph.tables(self.agents, [int(seat >= self.pursuers) for seat in range(agents)], self.scenario.dt)
        return not graph.range and all(table.sum() == agents * (agents - 1) for table in tables.values())

    @cached_property
    def moving(self) -> int:
        """How many of a linear body's entries are its position's rates, in every phase."""
        if self.all_linear:
            return self.linear_games[0].velocities
        p, matrices = (
            self.referee.dimensions,
            state_matrices(self.scenario).values() if self.scenario.dynamics.A else [],
        )
        return p * (
            bool(matrices) and all(2 * p <= len(A) and np.array_equal(A[:p], np.eye(p, len(A), p)) for A in matrices)
        )

    @cached_property
    def longest_delay(self) -> int:
        """The longest input delay that is estimated and allowed for, in ticks."""
        wanted = max(4 * self.linear_games[0].lq.pace, math.ceil(_DELAY_SECONDS / self.scenario.dt), 8)
        return min(wanted, _MOST_DELAY_TICKS, max(8, _MOST_LOGGED // self.action_size), self.referee.ticks)

    def transition(self, policy: Arrays) -> Floats:
        """exp(model dt), by which late states are predicted. A policy with no model holds velocities constant."""
        model = policy.get("model", self.kinematics)
        if (found := self._transitions.get(key := model.tobytes())) is None:
            found = discretize_zoh(model, self.scenario.dt)[0]
            self._transitions = {key: found}
        return found

    # Cost and assignment

    @cached_property
    def costs(self) -> Costs:
        """The costs, on arrays. The weights of the kinds of pursuer come first, and then those of the evaders."""
        pursuing, m = self.linear_games[0].lq, max(game.action_size for game in self.linear_games)
        Q = np.concatenate([pursuing.Q[:-1], [game.lq.Q[-1] for game in self.linear_games]])
        R = np.array([padded(R, m, m) for R in (*pursuing.R[:-1], *(game.lq.R[-1] for game in self.linear_games))])
        index_of = self.kinds + (len(pursuing.R) - 1) * (np.arange(len(self.agents)) >= self.pursuers)
        half_steps = linear_steps(self.scenario, self._blueprints_by_table, self.scenario.dt / 2)
        is_diagonal, drifting = not np.tril(Q, -1).any(), any(fault.drift for fault in self.scenario.faults)
        return Costs(Weights(Q, R, index_of, is_diagonal, half_steps, drifting), self._own_cost)

    @cached_property
    def plain_costs(self) -> Costs:
        """`costs` on lists."""
        return as_lists(self.costs)

    def new_assigner(self) -> Assigner:
        """On arrays, with values of zero. It is empty unless there are several evaders to choose from."""
        first, choosing = self.linear_games[0], self.referee.evaders > 1
        values = np.zeros(((len(first.lq.B) - 1) * choosing, len(self.linear_games), first.body_size, first.body_size))
        states, costs = np.zeros((len(self.agents), self.body_size)), np.zeros((self.pursuers, self.referee.evaders))
        agents = len(self.agents)
        return Assigner(values, np.ones(agents), np.zeros(agents), np.zeros(1, np.int64), states, costs)

    def _read_own_cost(self) -> OwnCost:
        if not isinstance(formula := self.scenario.objective, Formula):
            return OwnCost([], 0, 0, 0, 0)
        states = [blueprint.vehicle.states for blueprint in self.blueprints]
        sides = slice(self.pursuers), slice(self.pursuers, None)
        sizes = CostSizes(*(max(lengths[side]) for side in sides for lengths in (states, self.inputs)))
        return OwnCost(list(read_cost(formula, sizes)), *sizes)


def _with_position_and_rate(scenario: PursuitScenario) -> PursuitScenario:
    dynamics = scenario.dynamics.model_copy(update={"position": position_size(scenario)})
    safety = scenario.safety.model_copy(update={"rate": scenario.safety_rate} if scenario.is_cluttered else {})
    return scenario.model_copy(update={"dynamics": dynamics, "safety": safety})
