"""The pursuit game, as the runtime sees it."""

import copy
from collections.abc import Mapping

import numpy as np

from nashwire_games.connectivity import isolated
from nashwire_games.interface import Arrays, Belief, Floats, Game, Mask, Monitor, Trajectory
from nashwire_games.pursuit import narration
from nashwire_games.pursuit.chase.starts import NO_ROOM, part_sides
from nashwire_games.pursuit.lq.nash import Solution, idle_policy
from nashwire_games.pursuit.lq.parameters import LQParameters
from nashwire_games.pursuit.lq.reference import Reference
from nashwire_games.pursuit.lq.scores import regrets
from nashwire_games.pursuit.model import changed_plants, first_draw, linear_reach, matrices, placings
from nashwire_games.pursuit.monitor import PursuitMonitor
from nashwire_games.pursuit.rules import Rules
from nashwire_games.pursuit.tick import CAPTOR, CAPTURE_TIME, CLOSEST, DIVERGED, NASH, VERDICT_SIZE, phase_at, sense
from nashwire_games.pursuit.world import PursuitWorld
from nashwire_schemas.errors import InputError
from nashwire_schemas.messages import Json
from nashwire_schemas.pursuit import MAX_CRITIC_STATES, MAX_STACKED_STATES, PursuitScenario
from nashwire_schemas.scenario import BUILT_IN

# The results that the runtime adds. A learner's figure of such a name stays in the history only.
_RUNTIMES = {
    "ticks",
    "outcome",
    "errors",
    "updates_accepted",
    "updates_rejected",
    "messages",
    "bytes",
    "digest",
    "seed",
}


class PursuitGame(Game):
    """Building one solves nothing: `references` find the Nash solution of each phase when it is asked for."""

    scenario: PursuitScenario
    rules_version = 2
    truncating = ("escaped",)
    shares_states = True

    def __init__(self, scenario: PursuitScenario) -> None:
        self.A, self.lq, widths = matrices(scenario)
        scenario = _with_defaults(scenario, self.lq)
        self.scenario, self.dt = scenario, scenario.dt
        self.widths: list[int] = np.array(widths)[self.lq.kind].tolist()
        self.placings = placings(scenario, [linear_reach(scenario)] * len(scenario.entries()))
        self.starts = self._scattered(scenario.seed)
        self.agents = (*(f"pursuer-{number}" for number in range(1, len(self.starts))), "evader")
        self.body_size = self.sensed_size = len(self.A)
        self.action_size, self.position_size = max(widths), self.lq.position
        plants = {0: self.A} | changed_plants(scenario)
        self.rules = Rules(scenario, self.lq, plants, self.agents, self.widths, self.lq.pace)
        self.ticks, self.plant_changes = self.rules.ticks, set(self.rules.firsts[1:].tolist())
        self.references = [Reference(A, self.lq) for A in self.rules.plants]
        self._check_starts()
        self._bound_observations()

    def reseeded(self, seed: int) -> "PursuitGame":
        """The same game with another seed, which moves the starts and the noise but not the solutions."""
        game = copy.copy(self)
        game.scenario, game.rules = self.scenario.model_copy(update={"seed": seed}), copy.copy(self.rules)
        game.starts, game.rules.seed = self._scattered(seed), seed
        game._check_starts()
        return game

    def started_as(self, recorded: Mapping[str, float]) -> "PursuitGame":
        """A start that the scenario gives, or that no seed could draw, stays as it is."""
        columns, reach = self.state_columns()[: self.starts.size], self.placings[1]
        starts = np.reshape([recorded.get(column, np.nan) for column in columns], self.starts.shape)
        game = copy.copy(self)
        game.starts = np.where(reach.any(axis=1, keepdims=True) & (np.abs(starts) <= reach), starts, self.starts)
        return game

    @property
    def nash(self) -> Solution:
        """The solution for the dynamics that the game starts with. Raises `InputError` if there is none."""
        return self.references[0].require()

    @property
    def length(self) -> float:
        """The game's own scale of length: the root mean square of the offsets at the start, in `lq.units`."""
        offsets = (self.starts[:-1] - self.starts[-1])[~isolated(self, self.starts)[:-1]] / self.lq.units
        return float(np.sqrt(np.square(offsets).sum() / max(1, len(offsets)))) or self.scenario.capture_radius or 1.0

    def _scattered(self, seed: int) -> Floats:
        bodies, (given, reach) = first_draw(seed, *self.placings).tolist(), (part.tolist() for part in self.placings)
        self._require_room(part_sides(seed, self.lq.position, self.scenario.capture_radius, given, reach, bodies))
        return np.array(bodies)

    def _bound_observations(self) -> None:
        """Walls and top speeds bound what an agent sees, if a state has nothing else and no sensor adds to it."""
        rules, scenario = self.rules, self.scenario
        tame = len(rules.bounds) and rules.limits[:, 1].all() and not rules.sigma and not scenario.channel.quantum
        if tame and self.body_size == self.position_size + rules.moving and not any(f.bias for f in scenario.faults):
            fastest = np.abs(self.placings)[..., self.position_size :].max(initial=rules.limits[:, 1].max())
            most = float(max(2 * rules.bounds.max(), 2 * fastest, scenario.duration + self.dt, 2))
            self.observation_bounds = -most, most

    def _check_starts(self) -> None:
        bounds = self.rules.bounds
        if len(bounds) and (outside := (np.abs(self.starts[:, : len(bounds)]) > bounds).any(axis=1)).any():
            raise InputError(
                f"bounds: {self.agents[outside.argmax()]} starts outside them. Widen them, or change its state or "
                "scatter.position"
            )

    @staticmethod
    def _require_room(clear: bool) -> None:
        """Refuse random starts that no draw made clear."""
        if not clear:
            raise InputError(NO_ROOM)

    def sides(self) -> list[int]:
        return [int(seat >= self.rules.pursuers) for seat in range(len(self.agents))]

    def phase(self, tick: int) -> int:
        """Which of `rules.plants` and `references` holds at this tick."""
        return phase_at(self.rules.firsts, tick)

    def action_size_of(self, seat: int) -> int:
        return self.widths[seat]

    def state_columns(self) -> list[str]:
        n, p = self.body_size, self.lq.position
        axes = list("xyz"[:p]) if p <= 3 else []
        entries = axes + [f"v{axis}" for axis in axes[: self.rules.moving]]
        entries += [f"state_{index + 1}" for index in range(len(entries), n)]
        referee = ["captor", "capture_time", "closest_distance", "diverged"]
        return [f"{agent}.{entry}" for agent in self.agents for entry in entries] + referee

    def policy_labels(self) -> dict[str, list[list[str] | None]]:
        entries = [column.partition(".")[2] for column in self.state_columns()[: self.body_size]]
        return {"own": [None, None, entries], "model": [entries, entries]}

    def policy_shapes(self) -> dict[str, tuple[int, ...]]:
        return {name: array.shape for name, array in idle_policy(self.lq).items()}

    def resolved_settings(self) -> dict[str, Json]:
        last = self.references[-1].nash
        return {"rate": self.lq.rate, "length": self.length, "value_matrix": last and last.together().tolist()}

    def known(self) -> Arrays:
        lq = self.lq
        return {"Q": lq.Q[lq.kind[:-1]], "R": lq.R[lq.kind], "B": lq.B[lq.kind], "start": self.belief().sensed}

    def optional_arrays(self) -> dict[str, tuple[int, ...]]:
        shape = len(self.agents), self.action_size, self.starts[:-1].size
        return {"dense_gains": shape} if self.rules.dense and shape[2] <= MAX_STACKED_STATES else {}

    def overlay(self, built_in: Arrays, pushed: Arrays) -> Arrays:
        """Dense gains replace the built-in ones. An evader that is optimal, or has its own method, keeps its rows."""
        cleared = {name: 0 * built_in[name] for name in ("own", "shared") if "dense_gains" in pushed}
        policy, evader = built_in | cleared | pushed, self.scenario.evader
        if evader.play == "optimal" or evader.method:
            for name in policy.keys() & {"own", "shared", "probe", "dense_gains"}:
                policy[name] = policy[name].copy()
                policy[name][-1] = built_in[name][-1] if name != "dense_gains" else 0.0
        return policy

    def monitor(self) -> Monitor | None:
        """None if no learner plans for the pursuers, or for a lone one, whom no one can outvote or stand in for."""
        learner = self.scenario.learner
        if len(self.agents) <= 2 or (learner.method, learner.use.lower()) == ("none", BUILT_IN):
            return None
        errors = {"process": self.scenario.noise.process, "quantum": self.scenario.channel.quantum}
        return PursuitMonitor(self.rules, self.belief().sensed, self.length, **errors)

    def world(self) -> PursuitWorld:
        return PursuitWorld(self.rules, self.starts)

    def belief(self) -> Belief:
        sensed = np.empty_like(self.starts)
        for seat, start in enumerate(self.starts.tolist()):
            sense(start, self.scenario.noise.sensor, self.scenario.seed, seat, 0, sensed[seat])
        return Belief(sensed, np.zeros(len(sensed), dtype=np.int64), np.ones(len(sensed), dtype=bool))

    def briefing(self, seat: int) -> Json:
        (plays, efforts, hold, firsts, scripts), index, evasion = self.rules.evasion, seat - self.rules.pursuers, None
        if index >= 0 and plays[index] != NASH:
            play, effort, steps, script = (part[index].tolist() for part in (plays, efforts, firsts, scripts))
            evasion = [play, effort, hold, steps, script, index]
        return {"seat": seat, "seed": self.scenario.seed, "dt": self.dt, "ticks": self.ticks, "evasion": evasion}

    def plant(self, seat: int, tick: int) -> Json:
        return self.rules.plant(seat, tick, self.action_size_of(seat))

    def share(self, policy: Arrays, seat: int) -> Json:
        m, transition = self.action_size_of(seat), self.rules.transition(policy).tolist()
        own, shared = policy["own"][seat, :m].tolist(), policy["shared"][seat, :m].tolist()
        dense = {"gains": policy["dense_gains"][seat, :m].tolist()} if "dense_gains" in policy else {}
        return {"own": own, "shared": shared, "probe": float(policy["probe"][seat]), "transition": transition} | dense

    def action_bounds(self, seat: int) -> tuple[list[float], list[float]]:
        most, size = float(self.rules.limits[seat, 0]) or np.inf, self.action_size_of(seat)
        return [-most] * size, [most] * size

    def rewards(self, first: int, trajectory: Trajectory) -> Floats:
        costs = self.rules.costs(first, self.bodies(trajectory.states), trajectory.actions[1:])
        return np.outer(costs, [-1.0] * (len(self.agents) - 1) + [1.0])

    def bodies(self, states: Floats) -> Floats:
        """The agents' part of one world state or of many, as (..., agents, n)."""
        return states[..., : self.starts.size].reshape(*states.shape[:-1], *self.starts.shape)

    def picture(self, state: Floats) -> dict[str, Json]:
        return {"bodies": self.bodies(state).tolist()}

    def summary(self, trajectory: Trajectory, metrics: dict[str, Json]) -> dict[str, Json]:
        bodies, verdict = self.bodies(trajectory.states), trajectory.states[-1, -VERDICT_SIZE:].tolist()
        nash, controls = self.references[self.phase(len(bodies) - 1)].nash, trajectory.actions[1:]
        captured, nash_value, cost = verdict[CAPTOR] >= 0, nash and nash.value(self.starts), None
        if not verdict[DIVERGED]:
            cost = float(self.rules.costs(0, bodies, controls).sum()) + (nash.value(bodies[-1]) if nash else 0.0)
        played = self._assess_played(metrics.get("played"), len(bodies) - 1)
        regret = None if verdict[DIVERGED] else self._regrets(bodies, controls)
        results = {
            "exploitability": played.get("exploitability"),
            "exploitable_without_bound": played.get("exploitable_without_bound"),
            "pursuer_regret": regret and regret[0],
            "evader_regret": regret and regret[1],
            "captured": captured,
            "capture_time": verdict[CAPTURE_TIME] if captured else None,
            "captor": self.agents[int(verdict[CAPTOR])] if captured else None,
            "closest_distance": verdict[CLOSEST],
            "control_effort": float(np.einsum("tim,tim->", *[controls[:, :-1]] * 2)) * self.dt / (len(self.agents) - 1),
            "cost": cost,
            "nash_value": nash_value,
            "nash_gap": None if cost is None or nash_value is None else cost - nash_value,
            "game_value": metrics.get("game_value"),
            "nash_distance": played.get("nash_distance"),
            "bellman_error": metrics.get("bellman_error"),
        }
        return with_stated(results, metrics)

    def _regrets(self, bodies: Floats, controls: Floats) -> list[float] | None:
        """Each side's, against the Nash controls of each phase in turn."""
        total, edges = np.zeros(2), [*self.rules.firsts[: self.phase(len(controls)) + 1].tolist(), len(controls)]
        for reference, first, last in zip(self.references, edges, edges[1:], strict=False):
            if reference.nash is None:
                return None
            total += regrets(self.lq, reference.nash.policy, bodies[first : last + 1], controls[first:last])
        return list(map(float, total))

    def assess(self, policy: Arrays, tick: int, team: Mask, *, evader: bool = True) -> dict[str, Json]:
        evader = evader and self.rules.evasion[0][0] == NASH
        return self.references[self.phase(tick)].assess(policy, team, self.starts, evader=evader)

    def _assess_played(self, played: Json, tick: int) -> dict[str, Json]:
        """The figures of the gains that each agent last played. There are none if a pursuer played by other means."""
        if not played:
            return {}
        gains, versions, team = idle_policy(self.lq), played["versions"], np.array(played["team"])
        for seat, version in enumerate(versions):
            if version is not None:
                for name in sorted(played["policies"][version].keys() & {"own", "shared", "dense_gains"}):
                    array = played["policies"][version][name]
                    gains.setdefault(name, np.zeros(array.shape))[seat] = array[seat]
            elif team[seat] and seat < len(team) - 1:
                return {}
        return self.assess(gains, tick, team, evader=versions[-1] is not None)

    def introduction(self) -> list[str]:
        return narration.introduction(self.scenario, self.rules, self.references[0], self.starts, self.agents)

    def conclusion(self, summary: dict[str, Json]) -> list[str]:
        return narration.conclusion(summary)


def with_stated(results: dict[str, Json], metrics: dict[str, Json]) -> dict[str, Json]:
    """The results, and the learner's own figures."""
    stated = {name: value for name, value in metrics.items() if isinstance(value, float) and name not in _RUNTIMES}
    return results | {name: value for name, value in stated.items() if name not in results}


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
