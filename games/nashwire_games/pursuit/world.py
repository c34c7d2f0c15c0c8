"""The true state of a pursuit game, tick by tick."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, cast

import numpy as np

from nashwire_games.interface import Arrays, Belief, Floats, World
from nashwire_games.pursuit.chase import Chase
from nashwire_games.pursuit.motion import Moment, phase_at, plant_of, sense, step_body
from nashwire_games.pursuit.policies.loops import assigners_part
from nashwire_games.pursuit.prediction import Predictor, new_predictor, prediction_error
from nashwire_games.pursuit.referee import assignment, judging
from nashwire_games.pursuit.referee.capture import length_scale
from nashwire_games.pursuit.referee.objectives import Costs
from nashwire_games.pursuit.referee.state import Motion, RefereeState, referee_state
from nashwire_games.pursuit.setup.arrays import as_arrays, as_lists
from nashwire_games.pursuit.setup.rules import Rules
from nashwire_games.pursuit.view import Received, View, group_means, is_captured, show_agents, show_evader
from nashwire_games.vectors import Vector
from nashwire_schemas.messages import Json

_ROUNDING = 1e-9  # the fraction by which a reported state or control may be off
_MOST_SIGMAS = 10.0  # the hash never draws a normal number beyond 7
_MANY_PAIRS = 400  # of a pursuer and an evader. From here on, the referee and the assignment run compiled


class PursuitWorld(World):
    """`state` is each agent's body, and then the referee's state."""

    def __init__(self, rules: Rules, seed: int, starts: Floats) -> None:
        self._rules, self._seed, self._basis = rules, seed, rules.linear_games[0].lq.basis.tolist()
        self.state = np.append(starts, np.zeros(rules.state_size - starts.size))
        self.bodies, self._after_bodies = rules.bodies(self.state), self.state[starts.size :]
        self.scale = length_scale(rules.referee, starts.tolist())
        self._is_large = rules.referee.evaders > 1 and rules.referee.evaders * rules.pursuers >= _MANY_PAIRS
        self._in_referees_form = as_arrays if self._is_large else as_lists
        self._assigner = self._in_referees_form(rules.new_assigner())
        judging.begin(rules.chase, rules.referee, starts.tolist(), self._referee_state)
        self.adopt({})

    @cached_property
    def _referee_state(self) -> RefereeState:
        """Views of `state`, whose entries are plain floats."""
        return referee_state(self._rules.referee, cast(Vector, self._after_bodies.data))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_referee_state"}

    def adopt(self, policy: Arrays) -> None:
        self._policy = policy
        vars(self).pop("_predictor", None)
        if "values" in policy:
            assigner = self._assigner._replace(values=policy["values"], **assigners_part(self._rules, policy))
            self._assigner = self._in_referees_form(assigner)

    @cached_property
    def _predictor(self) -> Predictor:
        return new_predictor(self._rules.transition(self._policy).tolist(), self._rules.referee.ticks)

    # What the agents are shown

    def plan(self, tick: int, belief: Belief) -> None:
        if self._is_large:
            from nashwire_games.pursuit.compiled import update_assignment

            received, pairing = (
                Received(belief.sensed, belief.ticks, belief.team),
                self._rules.referee_state(self.state).pairing,
            )
            update_assignment(
                self._chase_on_arrays, self._assigner, as_arrays(self._predictor), received, tick, pairing
            )
        elif self._rules.chase:
            pairing = self._referee_state.pairing
            assignment.update_assignment(
                self._rules.chase, self._assigner, self._predictor, _received(belief), tick, pairing
            )

    def view(self, tick: int, belief: Belief) -> Json:
        rules, received, pairing = self._rules, _received(belief), self._referee_state.pairing
        n, shown, basis = rules.body_size, len(rules.agents) * rules.shows_all, [] if rules.by_duels else self._basis
        states, means = [[0.0] * n for _ in range(shown)], [0.0] * (len(basis) * n)
        view = View(0, [0.0] * n, [0.0], means, states, [0.0] * shown, [0.0] * shown, pairing)
        group_means(received, basis, self._predictor, tick, view)
        show_evader(received, belief.seat, self._predictor, tick, view)
        show_agents(received, tick, view)
        message = {"evader": view.evader, "evader_age": view.evader_age[0], "means": means}
        if shown:
            message |= {"states": states, "ages": view.ages, "team": view.team}
        if rules.chase:
            message["orders"] = self._after_bodies[: len(rules.agents)].tolist()
        return message

    def reading(self, seat: int, tick: int, measured: list[float]) -> list[float]:
        reading = list(measured)
        sense(self._rules.physics.sensor_noise, Moment(self._seed, seat, tick), measured, reading)
        return reading

    def prediction_error(self, seat: int, reading: list[float], last: list[float], age: int) -> float:
        return prediction_error(self._rules.chase, self._predictor, seat, reading, last, age)

    def dismissed(self) -> list[int]:
        captors = self._referee_state.pairing.captors
        return [self._rules.pursuers + number for number in range(len(captors)) if captors[number] >= 0]

    def body(self, seat: int) -> list[float]:
        body: list[float] = self.bodies[seat].tolist()
        return body

    # A tick

    def accepts(self, tick: int, seat: int, action: list[float], state: list[float], sensed: list[float]) -> bool:
        """A simulated body obeys its dynamics and limits. An outside device need only stay at the game's scale.

        A captured evader may not have heard of its capture, and nothing that it reports is used.
        """
        if is_captured(self._referee_state.pairing, seat):
            return True
        rules, before, applied = self._rules, self.body(seat), list(action)
        expected, noise = self._moved(tick, seat, before, applied), _MOST_SIGMAS * rules.physics.sensor_noise
        if seat in rules.external:
            units = rules.linear_games[0].lq.units if rules.all_linear else np.ones(rules.body_size)
            tolerance = (1e3 * self.scale * units).tolist()
            if not _within(state, before, tolerance) or not _within(expected, before, tolerance):
                return False
            return _within(sensed, state or expected, [size * 1e-3 + noise for size in tolerance])
        if state != expected or applied != action:
            slack = [_ROUNDING * max(map(abs, expected + before))] * len(before)
            if not _within(state, expected, slack) or math.dist(applied, action) > _ROUNDING * math.hypot(*action):
                return False
            action[:], state[:] = applied, expected if state else []
        return not sensed or _within(sensed, expected, [noise + _ROUNDING * abs(x) for x in expected])

    def step(self, tick: int, actions: Floats, presence: Floats, reported: Sequence[list[float] | None]) -> None:
        rules, referee, before, after = self._rules, self._rules.referee, self.bodies.tolist(), []
        origins, pairing = list(before), self._referee_state.pairing
        for seat, body in enumerate(reported):
            if body is None or is_captured(pairing, seat):
                body = self._moved(tick, seat, before[seat], applied := actions[seat].tolist())
                actions[seat] = applied
            elif seat in rules.external:  # it came along its own velocity, not from where the world had put it
                back = [referee.dt * speed for speed in body[referee.velocities : 2 * referee.velocities]]
                origins[seat] = [x - back[i] if i < len(back) else x for i, x in enumerate(body)]
            after.append(body)
        middle = [list(body) for body in before] if rules.by_duels else []
        self._judge(Motion(before, origins, middle, after, actions.tolist(), presence.tolist()), tick)
        self.bodies[:] = after

    def outcome(self, tick: int) -> str | None:
        return judging.OUTCOMES[judging.outcome(self._rules.chase, self._rules.referee, self._referee_state, tick)]

    def _moved(self, tick: int, seat: int, before: list[float], u: list[float]) -> list[float]:
        physics, after = self._rules.plain_physics, [0.0] * len(before)
        plant, moment = (
            plant_of(physics, phase_at(physics.linear.first_ticks, tick), seat),
            Moment(self._seed, seat, tick),
        )
        step_body(
            self._rules.chase, plant, self._referee_state.pairing, moment, before, u, self.drifts.get(seat, []), after
        )
        return after

    def _judge(self, motion: Motion, tick: int) -> None:
        rules = self._rules
        if self._is_large:
            from nashwire_games.pursuit.compiled import judge_tick

            state, costs = rules.referee_state(self.state), self._costs_on_arrays
            judge_tick(self._chase_on_arrays, rules.referee, costs, as_arrays(motion), self.scale, tick, state)
        else:
            judging.judge_tick(
                rules.chase, rules.referee, rules.plain_costs, motion, self.scale, tick, self._referee_state
            )

    @cached_property
    def _chase_on_arrays(self) -> Chase | None:
        return as_arrays(self._rules.chase)

    @cached_property
    def _costs_on_arrays(self) -> Costs:
        return as_arrays(self._rules.costs)


def _received(belief: Belief) -> Received:
    return Received(belief.sensed.tolist(), belief.ticks.tolist(), belief.team.tolist())


def _within(values: list[float], centre: list[float], tolerance: list[float]) -> bool:
    return all(abs(value - middle) <= most for value, middle, most in zip(values, centre, tolerance, strict=False))
