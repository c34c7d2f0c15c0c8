"""What a tick of one pursuit scenario needs, as arrays."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from nashwire_games.interface import Arrays, Floats, Ints, Mask
from nashwire_games.pursuit.lq.cost import cost_weights, tick_costs
from nashwire_games.pursuit.lq.parameters import LQParameters, discretize_zoh
from nashwire_games.pursuit.model import by_seat
from nashwire_games.pursuit.tick import FLEEING, NASH, RANDOM, SCRIPTED, phase_at
from nashwire_schemas.errors import InputError
from nashwire_schemas.messages import Json
from nashwire_schemas.pursuit import PursuitScenario
from nashwire_schemas.scenario import BUILT_IN

_PLAYS = {"nash": NASH, "optimal": NASH, "scripted": SCRIPTED, "random": RANDOM, "fleeing": FLEEING}

# Each evader's way of playing and its effort; for how many ticks a random control is held; and the ticks and controls
# of each one's script.
Evasions = tuple[Ints, Floats, int, Ints, Floats]


def tick_count(scenario: PursuitScenario) -> int:
    """The length of a run that does not end early."""
    return max(1, math.ceil(scenario.duration / scenario.dt - 1e-9))


class Rules:
    """The run has a phase for each A. In it a body moves by x <- drift x + drive u."""

    def __init__(
        self,
        scenario: PursuitScenario,
        lq: LQParameters,
        plants: dict[int, Floats],
        agents: tuple[str, ...],
        widths: Sequence[int],
        pace: int,
    ) -> None:
        """`widths` has the length of each agent's control, and `pace` is that of the linear game."""
        self.lq, self.seed, self.radius = lq, scenario.seed, scenario.capture_radius
        self.ticks = tick_count(scenario)
        self.firsts: Ints = np.array(sorted(plants), dtype=np.int64)  # the tick at which each phase begins
        self.plants = [plants[first] for first in sorted(plants)]
        held = [discretize_zoh(A, lq.dt) for A in self.plants]
        self.drift: Floats = np.array([drift for drift, _ in held])  # (phases, n, n)
        self.drive: Floats = np.array([integral @ lq.B for _, integral in held])  # (phases, kinds, n, m)

        n, p = lq.B.shape[1], lq.position
        kinematic = lq.moving > 0 and all(np.array_equal(A[:p], np.eye(p, n, p)) for A in self.plants)
        self.moving = p if kinematic else 0  # how many entries of a state can be extrapolated by a velocity
        bodies = scenario.entries().values()  # each agent's greatest control and speed, where 0 is no limit
        self.limits = by_seat(scenario, [[body.max_acceleration or 0.0, body.max_speed or 0.0] for body in bodies])
        self.pursuers = sum(entry.count for entry in scenario.pursuers)
        self.bounds: Floats = np.array(scenario.bounds or [], dtype=np.float64)
        self.sigma = scenario.noise.sensor
        self._transitions: dict[bytes, Floats] = {}
        self.shake = scenario.noise.process * math.sqrt(lq.dt)
        if len(self.bounds) not in (0, p):
            raise InputError(f"bounds has {len(self.bounds)} entries. Give {p}: the arena's half-width on each axis")
        if (len(self.bounds) or self.limits[:, 1].any()) and 2 * p > n and not scenario.is_chase:
            raise InputError("bounds and max_speed need a state with a velocity after its position. Remove them")

        self.evasion = _evasions(scenario, widths[self.pursuers :], round(1.25 * pace))
        self.external = set(scenario.external_seats(agents))
        self.dense = scenario.learner.use.lower() != BUILT_IN  # a user's learner may push `dense_gains`
        self.shows_all = FLEEING in self.evasion[0] or scenario.is_chase or self.dense or bool(self.external)
        self.shows_all |= any(scenario.behaviours_by_seat(agents))

    @cached_property
    def weights(self) -> list[tuple[Floats, Floats]]:
        """The `cost_weights` of each phase."""
        return [cost_weights(A, self.lq) for A in self.plants]

    def costs(self, first: int, bodies: Floats, controls: Floats) -> Floats:
        """The cost of each tick from `first` on, for bodies (ticks + 1, agents, n) and controls (ticks, agents, m)."""
        edges = [*np.clip(self.firsts - first, 0, len(controls)).tolist(), len(controls)]
        phases = zip(self.weights, edges, edges[1:], strict=False)
        return np.concatenate([tick_costs(W, self.lq, bodies[a : b + 1], controls[a:b]) for W, a, b in phases])

    def transition(self, policy: Arrays) -> Floats:
        """exp(model dt), by which late states are predicted. A policy with no model holds velocities constant."""
        model = policy.get("model", self.lq.kinematics)
        if (found := self._transitions.get(key := model.tobytes())) is None:
            found = discretize_zoh(model, self.lq.dt)[0]
            self._transitions = {key: found}
        return found

    def plant(self, seat: int, tick: int, width: int) -> dict[str, Json]:
        """The physics of a simulated body at this tick. An outside device gets only what any learner knows."""
        phase, kind = phase_at(self.firsts, tick), self.lq.kind[seat]
        drift, drive = self.drift[phase], self.drive[phase, kind]
        if seat in self.external:
            drift, integral = discretize_zoh(self.lq.kinematics, self.lq.dt)
            drive = integral @ self.lq.B[kind]
        return {
            "drift": drift.tolist(),
            "drive": drive[:, :width].tolist(),
            "limits": self.limits[seat].tolist(),
            "bounds": self.bounds.tolist(),
            "position": self.lq.position,
            "shake": self.shake,
            "sensor": self.sigma,
        }

    def at_a_limit(self, seats: Ints, states: Floats, margin: float) -> Mask:
        """Which of these states are within a margin of a wall or of the top speed, where motion is not linear."""
        p, top = self.lq.position, self.limits[seats, 1]
        held: Mask = (top > 0) & (np.linalg.norm(states[:, p : 2 * p], axis=1) >= top * (1 - 1e-9) - margin)
        if len(self.bounds):
            held |= (np.abs(states[:, :p]) >= self.bounds - margin).any(axis=1)
        return held


def _evasions(scenario: PursuitScenario, widths: Sequence[int], hold: int) -> Evasions:
    """A script has a step of no control first, for the time before it, and is padded with steps that never come."""
    entries = [(key, entry) for key, entry in scenario.evader_entries().items() for _ in range(entry.count)]
    steps, p = 1 + max(len(entry.script) for _, entry in entries), scenario.dynamics.position
    firsts, controls = np.full((len(entries), steps), 2**62), np.zeros((len(entries), steps, max(widths)))
    linear = all(scenario.model_of(body) == "linear" for body in scenario.entries().values())
    for index, ((key, evader), width) in enumerate(zip(entries, widths, strict=True)):
        script = sorted(evader.script, key=lambda step: step.at)
        if any(len(step.control) != width for step in script):
            raise InputError(f"{key}.script: each control needs {width} entries")
        if evader.play == "scripted" and not script:
            raise InputError(f"{key}.script is missing. Give steps such as {{at = 0, control = [1, 0]}}")
        if evader.play == "fleeing" and linear and width != p:
            raise InputError(f"{key}.play: a fleeing evader needs one control for each of the {p} axes, not {width}")
        firsts[index, : len(script) + 1] = [0, *(min(round(step.at / scenario.dt), 2**62) for step in script)]
        controls[index, : len(script) + 1, :width] = [[0.0] * width, *(step.control for step in script)]
    plays, efforts = zip(*((_PLAYS[entry.play], entry.effort) for _, entry in entries), strict=True)
    return np.array(plays), np.array(efforts, np.float64), hold, firsts, controls
