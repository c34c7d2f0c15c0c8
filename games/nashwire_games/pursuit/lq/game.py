"""A linear-quadratic game against one evader: what the linear learners learn, and what play is measured against."""

import copy
from functools import cached_property

import numpy as np

from nashwire_games.connectivity import isolated
from nashwire_games.interface import Floats, Ints, Mask
from nashwire_games.pursuit.lq.model import matrices, state_matrices
from nashwire_games.pursuit.lq.nash import Solution
from nashwire_games.pursuit.lq.parameters import LQParameters
from nashwire_games.pursuit.lq.reference import Reference
from nashwire_schemas.pursuit import MAX_CRITIC_STATES, PursuitScenario


class LinearGame:
    """Building one solves nothing: each of `references` finds its phase's Nash solution when it is asked for."""

    def __init__(self, scenario: PursuitScenario) -> None:
        """Raises `InputError` if the scenario's matrices do not fit each other. All agents start at 0."""
        self.A, self.lq = matrices(scenario)
        self.scenario, by_tick = _with_defaults(scenario, self.lq), state_matrices(scenario)
        self.agents = scenario.agent_names()
        _, self.body_size, self.action_size = self.lq.B.shape
        self.first_ticks: Ints = np.array(list(by_tick))  # the tick at which each phase begins
        self.references = [Reference(A, self.lq) for A in by_tick.values()]
        self.starts: Floats = np.zeros((len(self.agents), self.body_size))
        p = self.lq.position
        always_kinematic = all(np.array_equal(A[:p], self.lq.kinematics[:p]) for A in by_tick.values())
        self.velocities = self.lq.moving * always_kinematic  # how many entries are the position's rates in every phase
        tables = scenario.entries().values()
        self._max_speeds = np.repeat([one.max_speed or 0.0 for one in tables], [one.count for one in tables])
        self.has_limits = bool(scenario.bounds or self._max_speeds.any())  # at which motion is not linear

    def started_from(self, starts: Floats) -> "LinearGame":
        """The same game and solutions, from these starts (agents, n)."""
        game = copy.copy(self)
        game.starts = starts
        vars(game).pop("length", None)
        return game

    @property
    def nash(self) -> Solution:
        """The solution for the dynamics that the game starts with. Raises `InputError` if there is none."""
        return self.references[0].require()

    @cached_property
    def length(self) -> float:
        """The game's own scale of length: the root mean square of the offsets at the start, in `lq.units`."""
        sides, positions = [0] * (len(self.agents) - 1) + [1], self.starts[:, : self.lq.position]
        heard = ~isolated(self.scenario.graph, self.agents, sides, positions)[:-1]
        offsets = (self.starts[:-1] - self.starts[-1])[heard] / self.lq.units
        return float(np.sqrt(np.square(offsets).sum() / max(1, len(offsets)))) or self.scenario.capture_radius or 1.0

    def phase(self, tick: int) -> int:
        """Which of `references` holds at this tick."""
        return int(self.first_ticks.searchsorted(tick, side="right")) - 1

    def at_a_limit(self, seats: Ints, states: Floats, margin: float) -> Mask:
        """Which of these states are within a margin of a wall or of the top speed, where motion is not linear."""
        p, top = self.lq.position, self._max_speeds[seats]
        held: Mask = (top > 0) & (np.linalg.norm(states[:, p : 2 * p], axis=1) >= top * (1 - 1e-9) - margin)
        if self.scenario.bounds:
            held |= (np.abs(states[:, :p]) >= np.subtract(self.scenario.bounds, margin)).any(axis=1)
        return held


def _with_defaults(scenario: PursuitScenario, lq: LQParameters) -> PursuitScenario:
    """Fit the keys that a scenario leaves out to its scale and size. A real network needs its patience in any game."""
    learner, network, seconds = scenario.learner, scenario.network, lq.pace * lq.dt
    if "method" not in learner.model_fields_set and len(lq.units) > MAX_CRITIC_STATES:
        learner = learner.model_copy(update={"method": "sysid"})
    if "interval" not in learner.model_fields_set:
        learner = learner.model_copy(update={"interval": min(seconds, 1e9)})
    if "lost_after" not in network.model_fields_set:
        network = network.model_copy(update={"lost_after": min(max(network.lost_after, seconds / 2), 3600)})
    return scenario.model_copy(update={"learner": learner, "network": network})
