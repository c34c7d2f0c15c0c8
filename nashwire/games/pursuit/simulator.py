"""Pursuit's parts of the compiled tick. They call the very functions that the world and the agents' processes call."""

from typing import Any, NamedTuple

from nashwire.games.pursuit.frames import FrameLayout, observe, view_of
from nashwire_games.compiling import callable_from_compiled, rows_of
from nashwire_games.interface import Floats, Ints, Mask
from nashwire_games.pursuit import motion, prediction
from nashwire_games.pursuit.chase import Chase
from nashwire_games.pursuit.control import decision
from nashwire_games.pursuit.control.compensation import Actuation, CommandLog, Loop, foresee, horizon, remember
from nashwire_games.pursuit.control.decision import Percept
from nashwire_games.pursuit.control.policy import AgentPolicy, Evasion
from nashwire_games.pursuit.control.safety import Constraints
from nashwire_games.pursuit.control.situation import Situation
from nashwire_games.pursuit.motion import Moment, Physics, Plant, phase_at, plant_of, sense, step_body
from nashwire_games.pursuit.policies.form import SeatPolicies
from nashwire_games.pursuit.policies.loops import SeatLoops
from nashwire_games.pursuit.prediction import Predictor
from nashwire_games.pursuit.referee import judging
from nashwire_games.pursuit.referee.assignment import Assigner, update_assignment
from nashwire_games.pursuit.referee.capture import length_scale
from nashwire_games.pursuit.referee.objectives import Costs
from nashwire_games.pursuit.referee.quadratic import Weights, linear_game_cost
from nashwire_games.pursuit.referee.starts import NO_ROOM, Placing, draw_starts
from nashwire_games.pursuit.referee.state import TICK_COST, Motion, Referee, RefereeState, referee_state
from nashwire_games.pursuit.view import Received, group_means, is_captured, show_agents, show_evader
from nashwire_games.vectors import Vector, part
from nashwire_platform.runtime.network import Network, copy
from nashwire_platform.runtime.simulator import Seats
from nashwire_schemas.errors import InputError


class SeatEvasions(NamedTuple):
    """The fields of `Evasion`, by seat. Scripts are as long as the longest, with steps that never come."""

    play: Ints
    effort: Floats
    hold: int
    scripts: Ints  # (agents,): the place of each one's script in the next two
    script_ticks: Ints
    script: Floats


class Sizes(NamedTuple):
    """Tuples as long as a state, a control and a position, so that the compiler knows those lengths in a batch."""

    state: tuple[int, ...]
    control: tuple[int, ...]
    position: tuple[int, ...]


class Shared(NamedTuple):
    """What all worlds of a batch share."""

    # The game, as `Rules` has it.
    chase: Chase | None
    physics: Physics
    referee: Referee
    costs: Costs
    placing: Placing
    evasions: SeatEvasions
    inputs: Ints  # (agents,): the length of each control
    basis: Floats  # (groups, pursuers): the weights of a frame's means; no rows if no agent needs those
    layout: FrameLayout
    sizes: Sizes
    adds_cost: bool  # whether rewards are wanted that the referee does not tally
    # The policy.
    policies: SeatPolicies
    loops: SeatLoops
    powers: Floats  # (agents + 1, levels, n, n): each agent's `Predictor`, and last the platform's
    computed: Ints  # (agents + 1, 1)
    assigner: Assigner
    # Working space.
    situation: Situation
    constraints: Constraints
    middle: Floats  # (agents, n), as in `Motion`
    after: Floats
    drifts: Floats  # (agents, n): of the tick that is being moved


class Pursuit(NamedTuple):
    """A `Simulator`."""

    shared: Shared
    seed: Ints  # (1,)
    state: Floats
    sensed: Floats  # (agents, n)
    scale: Floats  # (1,): the game's `length_scale`
    cost: Floats  # (1,): of the last tick
    kept_sides: Floats  # (agents,): what each one's safety filter remembers
    # The fields of each agent's `CommandLog`.
    commands: Floats  # (agents, ring, m)
    newest: Ints  # (agents, 1)
    levels: Floats  # (agents, m)
    foreseen: Floats  # (agents, n): the state of each that looks ahead, for this tick

    def select(self, index: int) -> "Pursuit":
        seed, state, sensed = self.seed[index], self.state[index], self.sensed[index]
        scale, cost, sides = self.scale[index], self.cost[index], self.kept_sides[index]
        commands, newest, levels = self.commands[index], self.newest[index], self.levels[index]
        return Pursuit(
            self.shared, seed, state, sensed, scale, cost, sides, commands, newest, levels, self.foreseen[index]
        )

    def is_sized(self, seats: Seats, net: Network) -> bool:
        s = self.shared
        n, m, dimensions = len(s.sizes.state), len(s.sizes.control), len(s.sizes.position)
        bodies = _ends(self.sensed, n) and _ends(s.middle, n) and _ends(s.after, n) and _ends(seats.actions, m)
        beliefs = _ends(net.sensed, n) and _ends(net.readings, n) and _ends(seats.sensed, n) and _ends(s.powers, n)
        steps, half_steps = s.physics.linear, s.costs.weights.half_steps
        plant = _ends(steps.Ad, n) and _ends(steps.Bd, m) and _ends(half_steps.Ad, n) and _ends(half_steps.Bd, m)
        weights = _weighs_whole_vectors(s.chase, s.costs.weights, n, m)
        return bodies and beliefs and plant and weights and s.physics.dimensions == s.referee.dimensions == dimensions

    def begin(self, seed: int) -> None:
        s, bodies, self.seed[0] = self.shared, _truth(self).bodies, seed
        if not draw_starts(s.chase, s.referee, s.placing, seed, bodies):
            raise InputError(NO_ROOM)
        judging.begin(s.chase, s.referee, bodies, _truth(self).referee)
        self.scale[0], self.cost[0] = length_scale(s.referee, bodies), 0.0
        for seat in range(len(bodies)):
            sense(s.physics.sensor_noise, Moment(seed, seat, 0), bodies[seat], self.sensed[seat])
            self.forget(seat)

    def plan(self, tick: int, net: Network) -> None:
        s, received = self.shared, Received(net.sensed, net.ticks, net.team)
        update_assignment(
            s.chase, s.assigner, _predictor(s, len(self.sensed)), received, tick, _truth(self).referee.pairing
        )

    def show(self, tick: int, net: Network, frame: Floats) -> None:
        self.show_to(len(net.ticks), tick, (net.sensed, net.ticks, net.team), frame)

    def show_to(self, seat: int, tick: int, belief: tuple[Floats, Ints, Mask], frame: Floats) -> None:
        s, (agents, n), received = self.shared, self.sensed.shape, Received(belief[0], belief[1], belief[2])
        view, pairing = view_of(s.layout, n, frame, 0), _truth(self).referee.pairing
        if s.layout.means:
            group_means(received, s.basis, _predictor(s, agents), tick, view)
            show_evader(received, seat, _predictor(s, agents), tick, view)
        show_agents(received, tick, view)
        copy(pairing.assignment, view.pairing.assignment)
        copy(pairing.captors, view.pairing.captors)

    def locate(self, positions: Floats) -> None:
        for seat in range(len(positions)):
            copy(_truth(self).bodies[seat], positions[seat])

    def prediction_error(self, seat: int, reading: Floats, last: Floats, age: int) -> float:
        s = self.shared
        return prediction.prediction_error(s.chase, _predictor(s, len(self.sensed)), seat, reading, last, age)

    def saturate(self, seat: int, action: Floats) -> None:
        s = self.shared
        _clear_padding(s.inputs[seat], action)
        motion.saturate(s.chase, s.physics.max_controls[seat], seat, action)

    def set_drift(self, seat: int, drift: Vector) -> None:
        copy(drift, self.shared.drifts[seat])

    def body(self, seat: int, out: Vector) -> None:
        copy(_truth(self).bodies[seat], out)

    def sense(self, seat: int, tick: int, measured: Vector) -> None:
        sense(self.shared.physics.sensor_noise, Moment(self.seed[0], seat, tick), measured, self.sensed[seat])

    def decide(self, seat: int, tick: int, frame: Floats, age: int, connected: bool, action: Floats) -> bool:
        s, moment, percept = self.shared, Moment(self.seed[0], seat, tick), percept_of(self, seat, frame, age)
        policy, evasion, u = (
            _policy(s.policies, seat, loop_of(s, seat)),
            _evasion(s, seat),
            part(action, 0, s.inputs[seat]),
        )
        decision.decide(s.chase, policy, evasion, moment, percept, connected, s.situation, u)
        return True

    def guard(self, seat: int, frame: Floats, age: int, action: Floats) -> None:
        s, loop, kept = self.shared, loop_of(self.shared, seat), self.kept_sides[seat]
        u = part(action, 0, s.inputs[seat])
        if _is_filtered(s.chase):
            percept = percept_of(self, seat, frame, age)
            self.kept_sides[seat] = decision.guard(
                s.chase, seat, percept, loop.actuation, s.situation, s.constraints, kept, u
            )
        if self.commands.shape[1]:
            remember(s.chase, loop, s.physics.max_controls[seat], seat, u, _log(self, seat))

    def forget(self, seat: int) -> None:
        self.kept_sides[seat] = 0.0
        for j in range(self.levels.shape[1]):
            self.levels[seat, j] = 0.0
            for row in range(self.commands.shape[1]):
                self.commands[seat, row, j] = 0.0

    def move(self, tick: int, actions: Floats, presence: Floats) -> None:
        s, (bodies, state), seed = self.shared, _truth(self), self.seed[0]
        phase = phase_at(s.physics.linear.first_ticks, tick)
        for seat in range(len(bodies)):
            _clear_padding(s.inputs[seat], actions[seat])
            plant, moment = plant_of(s.physics, phase, seat), Moment(seed, seat, tick)
            step_body(s.chase, plant, state.pairing, moment, bodies[seat], actions[seat], s.drifts[seat], s.after[seat])
        played = Motion(bodies, bodies, s.middle, s.after, actions, presence)
        judging.judge_tick(s.chase, s.referee, s.costs, played, self.scale[0], tick, state)
        if s.adds_cost:
            self.cost[0] = linear_game_cost(s.costs.weights, phase, s.referee.dt, played)
        elif len(state.tally):
            self.cost[0] = state.tally[TICK_COST]
        for seat in range(len(bodies)):
            copy(s.after[seat], bodies[seat])
            sense(s.physics.sensor_noise, Moment(seed, seat, tick + 1), s.after[seat], self.sensed[seat])

    def report(self, seat: int, out: Floats) -> bool:
        copy(self.sensed[seat], out)
        return True

    def outcome(self, tick: int) -> int:
        return judging.outcome(self.shared.chase, self.shared.referee, _truth(self).referee, tick)

    def observe(self, seat: int, tick: int, frame: Floats, age: int, out: Floats) -> None:
        view = view_of(self.shared.layout, self.sensed.shape[1], frame, age)
        observe(seat, self.sensed[seat], view, self.shared.referee.dt, out)

    def reward(self, seat: int) -> float:
        cost: float = self.cost[0]
        return cost if seat >= self.shared.referee.pursuers else 0.0 - cost

    def is_out(self, seat: int) -> bool:
        return is_captured(_truth(self).referee.pairing, seat)


class _Truth(NamedTuple):
    """The parts of one world's state."""

    bodies: Floats  # (agents, n)
    referee: RefereeState


def _truth(sim: Pursuit) -> _Truth:
    agents, n = sim.sensed.shape
    rest = part(sim.state, agents * n, len(sim.state) - agents * n)
    return _Truth(rows_of(sim.state, 0, agents, n), referee_state(sim.shared.referee, rest))


def _predictor(shared: Shared, seat: int) -> Predictor:
    """An agent's, or for the seat after the last the platform's."""
    return Predictor(shared.powers[seat], shared.computed[seat])


def percept_of(sim: Pursuit, seat: int, frame: Floats, age: int) -> Percept:
    """What an agent knows from a frame that is `age` ticks old."""
    s, own, ahead = sim.shared, sim.sensed[seat], horizon(loop_of(sim.shared, seat))
    if ahead:
        own = sim.foreseen[seat]
        foresee(s.chase, loop_of(s, seat), _believed_plant(s, seat), seat, sim.sensed[seat], _log(sim, seat), own)
    return Percept(own, view_of(s.layout, len(own), frame, age + ahead if age >= 0 else age), _predictor(s, seat))


def loop_of(shared: Shared, seat: int) -> Loop:
    """What an agent has been told of its own loop."""
    of = shared.loops
    return Loop(of.delay[seat], of.lag[seat], Actuation(of.gain[seat], of.drift[seat]), of.trim[seat])


def _believed_plant(s: Shared, seat: int) -> Plant:
    limits, Ad = plant_of(s.physics, 0, seat), s.powers[seat, 0]
    G, Bd = s.loops.G[seat], s.loops.Bd[seat]
    return Plant(Ad, G, Bd, limits.max_control, limits.max_speed, limits.bounds, limits.dimensions, 0.0, 0.0)


def _log(sim: Pursuit, seat: int) -> CommandLog:
    return CommandLog(sim.commands[seat], sim.newest[seat], sim.levels[seat])


def _is_filtered(chase: Chase | None) -> bool:
    if chase is None:
        return False
    return chase.safety.is_on


def _policy(of: SeatPolicies, seat: int, loop: Loop) -> AgentPolicy:
    own, probe, shared, dense = of.own[seat], of.probe[seat], of.shared[seat], of.dense[seat]
    return AgentPolicy(own, probe, shared, dense, of.law[seat], of.duels[seat], of.network[seat], loop)


def _evasion(shared: Shared, seat: int) -> Evasion:
    of, number = shared.evasions, seat - shared.referee.pursuers
    script = of.scripts[seat]
    return Evasion(of.play[seat], of.effort[seat], of.hold, of.script_ticks[script], of.script[script], number)


def _clear_padding(inputs: int, action: Vector) -> None:
    for padding in range(inputs, len(action)):
        action[padding] = 0.0


def _weighs_whole_vectors(chase: Chase | None, weights: Weights, n: int, m: int) -> bool:
    """Whether Q is n by n and R is m by m, as they are in a linear game."""
    if chase is not None:
        return True
    return len(weights.Q[0]) == n and _ends(weights.Q, n) and len(weights.R[0]) == m and _ends(weights.R, m)


def _ends(array: Any, length: int) -> bool:
    """Whether the array's last axis has this length, with no gaps between its rows."""
    return bool(array.shape[-1] == length and array.strides[-2] == 8 * length)


callable_from_compiled(percept_of, loop_of, _believed_plant, _log, _is_filtered)
callable_from_compiled(_truth, _predictor, _policy, _evasion, _clear_padding, _weighs_whole_vectors, _ends)
