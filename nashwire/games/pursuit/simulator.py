"""Pursuit's parts of the compiled tick. They call the very functions that the world and the agents' processes call.

A frame is the means, the state aimed at and its age; and if anyone needs them, each agent's state as it is believed to
be, its age, and whether it is in the team; and in a chase, the orders. Without a chase its code is not compiled.
"""

from typing import Any, NamedTuple

from nashwire_agents import chase as chasers
from nashwire_agents import pursuit as controllers
from nashwire_broker.link_model import NEVER
from nashwire_games.compiling import callable_from_compiled, rows_of
from nashwire_games.interface import Floats, Ints, Mask
from nashwire_games.pursuit import compiled
from nashwire_games.pursuit import tick as arithmetic
from nashwire_games.pursuit.chase import control, referee, starts, vehicles
from nashwire_games.pursuit.chase.setting import Chase, Tactics
from nashwire_games.pursuit.chase.starts import NO_ROOM
from nashwire_games.pursuit.rules import Evasions
from nashwire_games.pursuit.tick import NASH, VERDICT_SIZE, judge, move, phase_at, sense, start_verdict, survey
from nashwire_platform.runtime.network import Network, copy
from nashwire_platform.runtime.simulator import Seats
from nashwire_schemas.errors import InputError

# A world's figures: its length scale, the cost of the last tick, and in a chase what each agent's filter remembers.
SCALE, COST, SIDES = range(3)


class Extra(NamedTuple):
    """What a chase adds to the setting. The last four are by seat, as in `Tactics`."""

    chase: Chase
    referee: referee.Referee
    laws: Ints
    own: Floats
    duels: Floats
    networks: Floats


class Setting(NamedTuple):
    """What all worlds share: the parts of `Rules` of the same names, the policy, and working space."""

    sizes: tuple[tuple[int, ...], ...]  # as long as a state, a control and a position; empty outside a batch
    firsts: Ints
    drift: Floats
    drive: Floats
    limits: Floats
    bounds: Floats
    kind: Ints
    widths: Ints  # (agents,): the length of each control
    basis: Floats
    starts: Floats  # (agents, n)
    reach: Floats  # (agents, n): how far either way a seed scatters each entry of a start
    W: Floats  # the weights of `cost_weights`, by phase; empty unless rewards are wanted
    E: Floats
    position: int
    moving: int
    ticks: int
    shake: float
    sigma: float
    radius: float
    dt: float
    shown: int  # how many agents a frame shows: all or none
    surveys: bool  # whether any agent needs the means
    ordered: int  # the length of a frame's orders
    pursuers: int
    evasion: Evasions
    extra: Extra | None
    own: Floats
    shared: Floats
    probe: Floats
    gains: Floats  # (agents, m, pursuers n); with no rows unless a user's learner may push them
    powers: Floats  # (agents + 1, levels, n, n): each agent's predictor, and last the platform's
    known: Ints  # (agents + 1, 1)
    after: Floats  # (agents, n)
    scratch: Floats  # (3, n)
    z: Floats  # (n + 2 m,)


class Pursuit(NamedTuple):
    """A `Simulator`."""

    setting: Setting
    seed: Ints  # (1,)
    state: Floats
    sensed: Floats  # (agents, n)
    figures: Floats

    def select(self, index: int) -> "Pursuit":
        return Pursuit(self.setting, self.seed[index], self.state[index], self.sensed[index], self.figures[index])

    def is_sized(self, seats: Seats, net: Network) -> bool:
        s = self.setting
        n, m, position = len(s.sizes[0]), len(s.sizes[1]), len(s.sizes[2])
        bodies = _ends(self.sensed, n) and _ends(s.after, n) and _ends(s.scratch, n)
        beliefs = _ends(net.sensed, n) and _ends(net.readings, n) and _ends(seats.sensed, n) and _ends(s.powers, n)
        plant = _ends(s.drift, n) and _ends(s.drive, m) and _ends(seats.actions, m) and _ends(s.own, n)
        cost = _ends(s.W, n + 2 * m) and _ends(s.E, n) and len(s.z) == n + 2 * m
        return bodies and beliefs and plant and cost and s.position == position

    def begin(self, seed: int) -> None:
        s, self.seed[0] = self.setting, seed
        self.figures[SCALE], self.figures[COST] = _start(self, s.extra, seed), 0.0
        for seat in range(len(self.sensed)):
            sense(_world(self)[0][seat], s.sigma, seed, seat, 0, self.sensed[seat])
            self.forget(seat)

    def plan(self, tick: int, net: Network) -> None:
        _plan(self, self.setting.extra, tick, net)

    def show(self, tick: int, net: Network, frame: Floats) -> None:
        self.show_to(len(net.ticks), tick, (net.sensed, net.ticks, net.team), frame)

    def show_to(self, seat: int, tick: int, belief: tuple[Floats, Ints, Mask], frame: Floats) -> None:
        s, (agents, n), (sensed, ticks, live) = self.setting, self.sensed.shape, belief
        _, aim, states, ages, team, orders = parts_of(frame, s.shown, s.ordered, n)
        copy(_world(self)[1], orders)
        if s.surveys:
            predictor = s.powers[agents], s.known[agents], s.scratch[2]
            survey(belief, s.basis, predictor, tick, s.scratch, frame)
            aim[n] = arithmetic.aim(belief, seat, predictor, tick, s.scratch[0], rows_of(aim, 0, 1, n)[0])
        for other in range(s.shown):
            copy(sensed[other], states[other])
            ages[other], team[other] = tick - ticks[other] if ticks[other] >= 0 else -1, live[other]

    def locate(self, positions: Floats) -> None:
        for seat in range(len(positions)):
            copy(_world(self)[0][seat], positions[seat])

    def prediction_error(self, seat: int, reading: Floats, last: Floats, age: int) -> float:
        return _prediction_error(self.setting, self.setting.extra, seat, reading, last, age)

    def saturate(self, seat: int, action: Floats) -> None:
        for padding in range(self.setting.widths[seat], len(action)):
            action[padding] = 0.0
        _limit(self.setting, self.setting.extra, seat, action)

    def misread(self, seat: int, tick: int, bias: Floats) -> None:
        sensed = self.sensed[seat]
        for i in range(len(sensed)):
            sensed[i] = _world(self)[0][seat, i] + bias[i]
        sense(sensed, self.setting.sigma, self.seed[0], seat, tick, sensed)

    def decide(self, seat: int, tick: int, frame: Floats, age: int, connected: bool, action: Floats) -> bool:
        _decide(self, self.setting.extra, (self.seed[0], seat, tick, connected), frame, age, action)
        return True

    def guard(self, seat: int, frame: Floats, age: int, action: Floats) -> None:
        _guard(self, self.setting.extra, seat, frame, age, action)

    def forget(self, seat: int) -> None:
        if self.setting.ordered:
            self.figures[SIDES + seat] = 0.0

    def move(self, tick: int, actions: Floats, presence: Floats) -> None:
        s, bodies, seed = self.setting, _world(self)[0], self.seed[0]
        phase, ground = phase_at(s.firsts, tick), (s.bounds, s.position, s.shake, seed)
        for seat in range(len(bodies)):
            u = actions[seat]
            if _is_captured(self, s.extra, seat):
                referee.rest(bodies[seat], u, s.after[seat])
                continue
            for padding in range(s.widths[seat], len(u)):
                u[padding] = 0.0
            plant = s.drift[phase], s.drive[phase, s.kind[seat]], s.limits[seat]
            _drive(s.extra, plant, ground, seat, tick, bodies[seat], u, s.after[seat])
        _judge(self, s.extra, tick, actions, presence)
        if len(s.W):
            self.figures[COST] = _cost(s, phase, bodies, actions)
        for seat in range(len(bodies)):
            copy(s.after[seat], bodies[seat])
            sense(s.after[seat], s.sigma, seed, seat, tick + 1, self.sensed[seat])

    def report(self, seat: int, out: Floats) -> bool:
        copy(self.sensed[seat], out)
        return True

    def outcome(self, tick: int) -> int:
        verdict = rows_of(self.state, len(self.state) - VERDICT_SIZE, 1, VERDICT_SIZE)[0]
        return arithmetic.outcome(verdict, _has_arrived(self, self.setting.extra), tick, self.setting.ticks)

    def observe(self, seat: int, tick: int, frame: Floats, age: int, out: Any) -> None:
        """That it is online and its own state; then each other's state less that, its age, and whether it is live.

        With several evaders, one that is captured is not live, and a pursuer's own has a 2 there.
        """
        (agents, n), sensed = self.sensed.shape, self.sensed[seat]
        _, _, states, ages, team, orders = parts_of(frame, agents, self.setting.ordered, n)
        out[0] = 1.0
        for i in range(n):
            out[1 + i] = sensed[i]
        for place in range(0 if age == NEVER else agents - 1):
            other = place + (place >= seat)
            theirs, part = states[other], rows_of(out, 1 + n, agents - 1, n + 2)[place]
            known = ages[other] >= 0
            for i in range(n):
                part[i] = theirs[i] - sensed[i] if known else 0.0
            part[n], part[n + 1] = (age + ages[other]) * self.setting.dt if known else 0.0, team[other]
        _mark_evaders(self.setting.extra, seat, orders, age, rows_of(out, 1 + n, agents - 1, n + 2))

    def reward(self, seat: int) -> float:
        cost: float = self.figures[COST]
        return cost if seat >= self.setting.pursuers else 0.0 - cost

    def is_out(self, seat: int) -> bool:
        return _is_captured(self, self.setting.extra, seat)


def parts_of(frame: Floats, shown: int, ordered: int, n: int) -> tuple[Floats, Floats, Floats, Floats, Floats, Floats]:
    """A frame's means and aim; the states, ages in ticks (-1 if unknown) and team of those it shows; and its orders."""
    first, orders = len(frame) - ordered - shown * (n + 2), rows_of(frame, len(frame) - ordered, 1, ordered)[0]
    rest, aim = rows_of(frame, first + shown * n, 2, shown), rows_of(frame, first - n - 1, 1, n + 1)[0]
    return rows_of(frame, 0, 1, first - n - 1)[0], aim, rows_of(frame, first, shown, n), rest[0], rest[1], orders


def _world(sim: Pursuit) -> tuple[Floats, Floats]:
    """The bodies, and the verdict or a chase's books."""
    agents, n = sim.sensed.shape
    return rows_of(sim.state, 0, agents, n), rows_of(sim.state, agents * n, 1, len(sim.state) - agents * n)[0]


# Numba drops a branch on None only if that is an argument, so each of these takes the setting's `extra`.


def _start(sim: Pursuit, extra: Extra | None, seed: int) -> float:
    s, (bodies, books) = sim.setting, _world(sim)
    if extra is not None:
        if not starts.scatter(extra.chase, seed, s.starts, s.reach, bodies):
            raise InputError(NO_ROOM)
        return referee.open_books(extra.chase, bodies, s.moving, books)
    for seat in range(len(bodies)):
        starts.draw(seed, seat, 0, s.starts[seat], s.reach[seat], bodies[seat])
    if not starts.part_sides(seed, s.position, s.radius, s.starts, s.reach, bodies):
        raise InputError(NO_ROOM)
    return start_verdict(bodies, (len(bodies) - 1, len(bodies) - 1), s.position, s.moving, s.radius, s.dt, books)


def _plan(sim: Pursuit, extra: Extra | None, tick: int, net: Network) -> None:
    if extra is not None:
        s = sim.setting
        predictor = s.powers[-1], s.known[-1], s.scratch[2]
        referee.reassign(extra.chase, extra.referee, predictor, (net.sensed, net.ticks, net.team), tick, _world(sim)[1])


def _prediction_error(s: Setting, extra: Extra | None, seat: int, reading: Floats, last: Floats, age: int) -> float:
    predictor = s.powers[-1], s.known[-1], s.scratch[2]
    if extra is not None:
        control.extrapolate(extra.chase, predictor, seat, last, age)
        return arithmetic.prediction_error(predictor, reading, extra.chase.seen[seat], 0, s.scratch[0])
    return arithmetic.prediction_error(predictor, reading, last, age, s.scratch[0])


def _limit(s: Setting, extra: Extra | None, seat: int, action: Floats) -> None:
    if extra is not None:
        vehicles.limit(extra.chase.fleet, seat, action)
    else:
        arithmetic.shorten(action, 0, len(action), s.limits[seat, 0])


def _decide(
    sim: Pursuit, extra: Extra | None, who: tuple[int, int, int, bool], frame: Floats, age: int, action: Floats
) -> None:
    s, seat, n = sim.setting, who[1], sim.sensed.shape[1]
    means, aim, states, ages, team, orders = parts_of(frame, s.shown, s.ordered, n)
    (plays, efforts, hold, firsts, scripts), place = s.evasion, max(0, seat - s.pursuers)
    play, u = plays[place] if seat >= s.pursuers else NASH, rows_of(action, 0, 1, s.widths[seat])[0]
    predictor, sensed = (s.powers[seat], s.known[seat], s.scratch[2]), sim.sensed[seat]
    if extra is not None:  # noqa: SIM102 - Numba drops the branch only if this is its whole condition
        if chasers.plays_tactics(extra.chase, play):
            tactics = Tactics(extra.laws[seat], extra.own[seat], extra.duels[seat], s.probe[seat], extra.networks[seat])
            shown = states, ages, age, team, orders
            chasers.pursue(extra.chase, tactics, who, play, efforts[place], predictor, sensed, shown, u)
            return
    controllers.decide(
        who,
        play,
        (play, efforts[place], hold, firsts[place], scripts[place], place),
        (s.own[seat], s.shared[seat], s.probe[seat], s.gains[seat]),
        predictor,
        sensed,
        (aim, age + int(aim[n]), means, age, states, ages, team),
        s.scratch[0],
        u,
    )


def _guard(sim: Pursuit, extra: Extra | None, seat: int, frame: Floats, age: int, action: Floats) -> None:
    if extra is not None:
        s = sim.setting
        _, _, states, ages, team, orders = parts_of(frame, s.shown, s.ordered, sim.sensed.shape[1])
        predictor, u = (s.powers[seat], s.known[seat], s.scratch[2]), rows_of(action, 0, 1, s.widths[seat])[0]
        shown, side = (states, ages, age, team, orders), sim.figures[SIDES + seat]
        sim.figures[SIDES + seat] = chasers.guard(extra.chase, seat, predictor, sim.sensed[seat], shown, side, u)


def _drive(
    extra: Extra | None, plant: Any, ground: Any, seat: int, tick: int, x: Floats, u: Floats, out: Floats
) -> None:
    if extra is not None:
        referee.drive(extra.chase, plant, ground, seat, tick, x, u, out)
    else:
        move(plant[0], plant[1], plant[2], ground, seat, tick, x, u, out)


def _judge(sim: Pursuit, extra: Extra | None, tick: int, actions: Floats, presence: Floats) -> None:
    s, (bodies, books), scale = sim.setting, _world(sim), sim.figures[SCALE]
    if extra is not None:
        referee.keep_books(extra.chase, extra.referee, (bodies, bodies, s.after), actions, presence, scale, tick, books)
        sim.figures[COST] = books[referee.TICK_COST]
    else:
        judge(
            bodies,
            s.after,
            presence,
            (len(bodies) - 1, len(bodies) - 1),
            (s.position, s.radius, s.dt, scale),
            tick,
            books,
        )


def _is_captured(sim: Pursuit, extra: Extra | None, seat: int) -> bool:
    if extra is not None:
        return referee.is_captured(extra.chase, _world(sim)[1], seat)
    return False


def _has_arrived(sim: Pursuit, extra: Extra | None) -> bool:
    if extra is not None:
        return referee.has_arrived(extra.chase, _world(sim)[1])
    return False


def _mark_evaders(extra: Extra | None, seat: int, orders: Floats, age: int, others: Any) -> None:
    if extra is not None:
        pursuers = extra.chase.pursuers
        for evader in range(pursuers, len(orders) if len(orders) > pursuers + 1 and age != NEVER else 0):
            if evader != seat:
                mine = seat < pursuers and orders[seat] == evader
                others[evader - (evader > seat), -1] *= 0.0 if orders[evader] >= 0.0 else 2.0 if mine else 1.0


def _cost(s: Setting, phase: int, before: Floats, controls: Floats) -> float:
    """One entry of `cost.tick_costs`."""
    (agents, n), m, z, e, total = before.shape, controls.shape[1], s.z, s.scratch[0], 0.0
    for seat in range(agents - 1):
        for i in range(n):
            z[i], e[i] = before[seat, i] - before[agents - 1, i], s.after[seat, i] - s.after[agents - 1, i]
        for i in range(m):
            z[n + i], z[n + m + i] = controls[seat, i], controls[agents - 1, i]
        total += _quadratic(s.W[phase, s.kind[seat]], z) + _quadratic(s.E[phase, s.kind[seat]], e)
    return float(total / (agents - 1))


def _quadratic(weight: Floats, x: Floats) -> float:
    total = 0.0
    for i in range(len(x)):
        row = 0.5 * weight[i, i] * x[i]
        for j in range(i):
            row += weight[i, j] * x[j]
        total += row * x[i]
    return 2.0 * total


def _ends(array: Floats, length: int) -> bool:
    return bool(array.shape[-1] == length and array.strides[-2] == 8 * length)


callable_from_compiled(parts_of, _world, _cost, _quadratic, _ends, _start, _plan, _prediction_error, _limit, _decide)
callable_from_compiled(_guard, _drive, _judge, _is_captured, _has_arrived, _mark_evaders)
compiled.register(controllers)
compiled.register(chasers, inlined=False)
