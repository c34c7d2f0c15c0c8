"""A pursuit game with vehicles, several evaders, or an objective of time or target."""

import copy
import math
from functools import cached_property

import numpy as np

from nashwire_games.interface import Arrays, Floats, Ints, Mask, Monitor, Trajectory
from nashwire_games.pursuit.chase import vehicles
from nashwire_games.pursuit.chase.exact import meeting_point
from nashwire_games.pursuit.chase.objectives import form_groups, nearest_pursuer
from nashwire_games.pursuit.chase.referee import COLLISIONS, TARGET_DISTANCE, TICK_COST
from nashwire_games.pursuit.chase.setting import EXACT, NETWORK, QUADRATIC, TARGET, TIME, TRACK, as_lists
from nashwire_games.pursuit.chase_game import ChaseGame
from nashwire_games.pursuit.critic_network import WEIGHTS
from nashwire_games.pursuit.duels import duel_policy, linear_games, prior
from nashwire_games.pursuit.fleet import read_vehicles, with_chase_defaults
from nashwire_games.pursuit.game import PursuitGame, with_stated
from nashwire_games.pursuit.lq.parameters import LQParameters
from nashwire_games.pursuit.model import changed_plants, linear_motion, placings
from nashwire_games.pursuit.rules import Rules
from nashwire_games.pursuit.tick import CAPTOR, CAPTURE_TIME, CLOSEST, DIVERGED, VERDICT_SIZE
from nashwire_schemas.errors import InputError
from nashwire_schemas.messages import Json
from nashwire_schemas.pursuit import PursuitScenario

_LINEAR_ONLY = ["exploitability", "exploitable_without_bound", "pursuer_regret", "evader_regret"]
_LINEAR_ONLY += ["nash_gap", "nash_distance", "game_value"]


def build_game(scenario: PursuitScenario) -> PursuitGame:
    """The least of the three classes that can play this scenario. All share one tick."""
    return (PursuitGame if not scenario.is_chase else ChaseGame if scenario.is_one_linear_game else TeamGame)(scenario)


class TeamGame(ChaseGame):
    """Its policy is made of the `linear_games`' duels. Its own `lq` only says how the linear bodies move."""

    def __init__(self, scenario: PursuitScenario) -> None:
        scenario = with_chase_defaults(scenario)
        dynamics, found = scenario.dynamics, read_vehicles(scenario)
        self.linear_games, kinds = linear_games(scenario)
        self._equip(scenario, found, kinds)
        chase, first, self.kinds = self.chase, self.linear_games[0], np.array(kinds)
        learner = first.scenario.learner.model_copy(update={"communication": scenario.learner.communication})
        self.scenario = scenario = scenario.model_copy(update={"learner": learner, "network": first.scenario.network})
        evaders = [entry for entry in scenario.evader_entries().values() for _ in range(entry.count)]
        names = [f"evader-{number + 1}" for number in range(len(evaders))] if scenario.evaders else ["evader"]
        self.agents, self.dt, self.references = (*first.agents[:-1], *names), scenario.dt, []
        self.methods: list[str] = [learner.method] * chase.pursuers
        self.methods += ["exact" if entry.play == "optimal" else entry.method or learner.method for entry in evaders]
        self._optimal = np.array([False] * chase.pursuers + [entry.play == "optimal" for entry in evaders])
        self.widths = [len(vehicle.limits) for vehicle in self.vehicles]
        self.body_size = self.sensed_size = n = chase.seen.shape[1]
        self.action_size, self.position_size = max(self.widths), chase.position

        plants = {0: linear_motion(scenario)[0]} | changed_plants(scenario) if dynamics.A else {0: np.zeros((0, 0))}
        plants = {tick: _padded(A, n, n) for tick, A in plants.items()}
        B = np.array([_padded(np.zeros((0, 0)) if one.B is None else one.B, n, self.action_size) for one in found])
        kind = np.repeat(np.arange(len(found)), [entry.count for entry in scenario.entries().values()])
        basis, moving = np.zeros((0, len(kind) - 1)), first.lq.moving
        self.A, self.lq = plants[0], LQParameters(B, B[:0], B[:0], kind, basis, chase.position, moving, self.dt)
        self.rules = Rules(scenario, self.lq, plants, self.agents, self.widths, first.lq.pace)
        self.ticks, self.plant_changes = self.rules.ticks, set(self.rules.firsts[1:].tolist())

        m, size = max(game.action_size for game in self.linear_games), first.body_size
        weights = [*first.lq.R[first.lq.kind[:-1]], *(self.linear_games[k].lq.R[-1] for k in kinds[chase.pursuers :])]
        self.referee = self.referee._replace(
            Q=first.lq.Q[first.lq.kind[:-1]],
            R=np.array([_padded(R, m, m) for R in weights]),
            values=np.zeros((len(first.lq.B) - 1, len(self.linear_games), size, size)),
        )
        self.placings = placings(scenario, [one.reach for one in found])
        self.starts = self._scattered(scenario.seed)
        self._check_starts()
        self._start_linear_games()
        if chase.linear or all(vehicle.model == vehicles.SIMPLE for vehicle in self.vehicles):
            self._bound_observations()

    def reseeded(self, seed: int) -> PursuitGame:
        game = super().reseeded(seed)
        assert isinstance(game, TeamGame)
        game.linear_games = list(map(copy.copy, self.linear_games))
        game._start_linear_games()
        return game

    def _start_linear_games(self) -> None:
        for kind, game in enumerate(self.linear_games):
            game.starts = self.starts[self.seats_of(kind), : game.body_size]

    def seats_of(self, kind: int) -> Ints:
        """The agents of one of the `linear_games`: the pursuers, and the first evader of that kind."""
        pursuers = self.chase.pursuers
        return np.append(np.arange(pursuers), pursuers + np.argmax(self.kinds[pursuers:] == kind))

    # The policy

    @cached_property
    def _prior(self) -> Arrays:
        return duel_policy(self.linear_games, self.kinds, list(map(prior, self.linear_games)))

    def first_policy(self, given: Arrays | None = None) -> Arrays:
        """The linear policy for motion at constant velocity. It has room for a network if the `given` one has any."""
        agents, policy = len(self.agents), {name: array.copy() for name, array in self._prior.items()}
        policy |= {"law": np.full(agents, float(TRACK)), "probe": np.zeros(agents), "model": self.lq.kinematics}
        if given and "network" in given:
            policy["network"] = np.zeros((agents, WEIGHTS))
        return policy

    def laws(self, policy: Arrays) -> Ints:
        """By which law each agent plays this policy. One that it has nothing for is the linear policy."""
        laws = np.where(self._optimal, TRACK if self.chase.objective == QUADRATIC else EXACT, policy["law"])
        exact = self.chase.objective != QUADRATIC and self.why_unsolved is None
        usable = ((laws == EXACT) & exact) | ((laws == NETWORK) & ("network" in policy))
        return np.where(usable, laws, TRACK).astype(np.int64)

    def share(self, policy: Arrays, seat: int) -> Json:
        law, probe = int(self.laws(policy)[seat]), float(policy["probe"][seat])
        weights = policy["network"][seat].tolist() if law == NETWORK else []
        tactics = [law, policy["own"][seat].tolist(), policy["duels"][seat].tolist(), probe, weights]
        unused, transition = [()] * self.widths[seat], self.rules.transition(policy).tolist()
        return {"own": unused, "shared": unused, "probe": probe, "transition": transition, "tactics": tactics}

    def overlay(self, built_in: Arrays, pushed: Arrays) -> Arrays:
        """An evader that is optimal, or has its own method, keeps its rows."""
        policy, kept = built_in | pushed, self._optimal | (np.array(self.methods) != self.methods[0])
        for name in pushed.keys() & {"own", "duels", "probe", "law"}:
            policy[name] = policy[name].copy()
            policy[name][kept] = built_in[name][kept]
        return policy

    def optional_arrays(self) -> dict[str, tuple[int, ...]]:
        return {}

    def policy_labels(self) -> dict[str, list[list[str] | None]]:
        return {}

    def policy_shapes(self) -> dict[str, tuple[int, ...]]:
        return {}

    def known(self) -> Arrays:
        return {"Q": self.referee.Q, "R": self.referee.R, "start": self.belief().sensed}

    def assess(self, policy: Arrays, tick: int, team: Mask, *, evader: bool = True) -> dict[str, Json]:
        return {}

    def monitor(self) -> Monitor | None:
        """None: the detector compares linear bodies of one game."""
        return None

    # Known solutions

    @cached_property
    def why_unsolved(self) -> str | None:
        """Why no optimal policy is known, if none is."""
        chase, models = self.chase, {vehicle.model for vehicle in self.vehicles}
        speeds, pursuers = chase.fleet.vehicles[:, vehicles.SPEED], chase.pursuers
        boxed = any(body.max_control for body in self.scenario.entries().values())
        reasons = {
            "these vehicles": models != {vehicles.SIMPLE} and not (chase.linear and chase.objective == QUADRATIC),
            "a game in space": chase.position != 2,
            "a game among obstacles or walls": len(chase.obstacles) or len(chase.bounds) or chase.filtered,
            "limits on each input": boxed,
            "a pursuer that is no faster than an evader": speeds[:pursuers].min() <= speeds[pursuers:].max(),
            "more than two pursuers to an evader": chase.objective == TIME and pursuers > 2 * (len(speeds) - pursuers),
        }
        found = [reason for reason, holds in reasons.items() if holds]
        return next((reason for reason in found if chase.objective != QUADRATIC or reason == "these vehicles"), None)

    def require_solution(self) -> None:
        """Raise `InputError` unless `exact` has something to play."""
        if self.why_unsolved:
            key = (
                "learner.method"
                if self.methods[0] == "exact"
                else "evader.play"
                if self._optimal.any()
                else "evader.method"
            )
            raise InputError(
                f"{key}: no exact solution is known for {self.why_unsolved} under the objective "
                f"`{self.scenario.objective}`. Leave the key out to track the linear policy, or use the method `neural`"
            )

    def optimal_ending(self) -> tuple[float, float | None]:
        """For a solved game of time or target with one evader: when optimal play ends, and how far from any target."""
        chase, end = as_lists(self.chase), [0.0, 0.0]
        chase.seen[:] = self.starts.tolist()
        time = meeting_point(chase, [1.0] * chase.pursuers, chase.pursuers, end)
        return time, math.dist(end, chase.target) if chase.objective == TARGET else None

    def _group_value(self, evader: int, members: Mask, bodies: Floats, tick: int) -> float | None:
        """The Nash value of these bodies in an evader's linear game with these pursuers, under the A of this tick.

        It is None if that game has no saddle point. Among vehicles, the game is that of their positions.
        """
        game = self.linear_games[int(self.kinds[evader])]
        if (solution := game.references[game.phase(tick)].saddle_point_of(members)) is None:
            return None
        return solution.value(bodies[[*range(self.chase.pursuers), evader], : game.body_size])

    def _nash_value(self, assignment: Ints, tick: int) -> float | None:
        """The sum of the values of each evader's linear game with its own pursuers, if that leaves no agent out."""
        total, evaders = 0.0, range(self.chase.pursuers, len(self.agents))
        if self.chase.objective != QUADRATIC or self.why_unsolved or set(assignment.tolist()) != set(evaders):
            return None
        for evader in evaders:
            if (value := self._group_value(evader, assignment == evader, self.starts, tick)) is None:
                return None
            total += value
        return total

    def _terminal_cost(self, state: Floats, tick: int) -> float:
        """What a quadratic chase would still cost from this state: the Nash value of each evader at large.

        Without it, an evader that runs from a failed team pays for its control, and its lead counts for nothing.
        """
        bodies, orders, pursuers = self.bodies(state), self.books(state)[: len(self.agents)], self.chase.pursuers
        at_large = [evader for evader in range(pursuers, len(orders)) if orders[evader] < 0]
        if self.chase.objective != QUADRATIC or not at_large:
            return 0.0
        assigned = np.where(np.isin(orders[:pursuers], at_large), orders[:pursuers], -1.0)
        places, groups, total = bodies.tolist(), np.zeros(len(orders)), 0.0
        form_groups(self.chase, places, [*assigned, *orders[pursuers:]], groups)
        for evader in at_large:
            if not (members := groups[:pursuers] == evader).any():
                members[nearest_pursuer(self.chase, places, evader)] = True
            total += self._group_value(evader, members, bodies, tick) or 0.0
        return total

    # Results

    def resolved_settings(self) -> dict[str, Json]:
        return {"rate": self.linear_games[0].lq.rate, "length": self.linear_games[0].length, "value_matrix": None}

    def rewards(self, first: int, trajectory: Trajectory) -> Floats:
        return np.outer(trajectory.states[1:, TICK_COST], 2.0 * np.array(self.sides()) - 1.0)

    def summary(self, trajectory: Trajectory, metrics: dict[str, Json]) -> dict[str, Json]:
        names, pursuers, books = self.agents, self.chase.pursuers, self.books(trajectory.states)
        verdict, controls = books[-1, -VERDICT_SIZE:].tolist(), trajectory.actions[1:, :pursuers]
        captured, first = verdict[CAPTOR] >= 0, books[min(1, len(books) - 1), :pursuers].astype(np.int64)
        captors, times = books[-1, pursuers : 2 * len(names) - pursuers].reshape(2, -1).tolist()
        ticks, cost = len(books) - 1, None
        if not verdict[DIVERGED]:
            cost = float(books[:, TICK_COST].sum()) + self._terminal_cost(trajectory.states[-1], ticks)
        results = {
            "captured": captured,
            "capture_time": verdict[CAPTURE_TIME] if captured else None,
            "captor": names[int(verdict[CAPTOR])] if captured else None,
            "captures": {
                name: time for name, captor, time in zip(names[pursuers:], captors, times, strict=True) if captor >= 0
            },
            "assignment": {name: names[evader] for name, evader in zip(names, first, strict=False) if evader >= 0},
            "closest_distance": verdict[CLOSEST],
            "target_distance": float(books[-1, TARGET_DISTANCE]) if self.chase.objective == TARGET else None,
            "collisions": int(books[-1, COLLISIONS]),
            "control_effort": float(np.square(controls).sum()) * self.dt / pursuers,
            "cost": cost,
            "nash_value": self._nash_value(first, ticks),
            "bellman_error": metrics.get("bellman_error"),
        }
        return with_stated(results | dict.fromkeys(_LINEAR_ONLY), metrics)

    def introduction(self) -> list[str]:
        chase, several = self.chase, len(self.agents) > self.chase.pursuers + 1
        lines = [f"A pursuer captures by coming within {chase.radius:g} m of {'an' if several else 'the'} evader."]
        if self.why_unsolved:
            lines.append(f"No exact solution is known for {self.why_unsolved}.")
        elif several:
            lines.append(
                "No exact solution of the whole game is known: `exact` solves each evader's with its own pursuers."
            )
        elif chase.objective != QUADRATIC:
            time, miss = self.optimal_ending()
            ending = f"the capture comes at {time:.5g} s" + (f", {miss:.5g} m from the target" if miss else "")
            lines.append(f"Under optimal play {'the evader reaches the target' if miss == 0 else ending}.")
        return lines + self._safety_notes()

    def conclusion(self, summary: dict[str, Json]) -> list[str]:
        evaders, count = len(self.agents) - self.chase.pursuers, len(summary["captures"])
        if summary["captured"]:
            which = "the evader" if evaders == 1 else f"the last of {evaders} evaders"
            lines = [f"{summary['captor']} captured {which} at {summary['capture_time']:.5g} s."]
        else:
            lines = ["The run diverged."] * (summary["cost"] is None)
            closest = f"No capture. The closest approach was {summary['closest_distance']:.4g} m."
            lines.append(f"{count} of {evaders} evaders were captured." if count else closest)
        if (miss := summary["target_distance"]) is not None:
            lines.append(
                f"An evader {'reached' if miss <= self.chase.radius else f'came within {miss:.5g} m of'} the target."
            )
        if self.chase.objective == QUADRATIC and summary["cost"] is not None:
            value = summary["nash_value"]
            lines.append(
                f"Cost {summary['cost']:.8g}."
                + (f" The first assignment's Nash value is {value:.8g}." if value else "")
            )
        return lines + self._collision_notes(summary)


def _padded(matrix: Floats, rows: int, columns: int) -> Floats:
    return np.pad(matrix, ((0, rows - matrix.shape[0]), (0, columns - matrix.shape[1])))
