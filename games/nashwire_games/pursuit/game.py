"""The pursuit game, as the runtime sees it."""

import copy
from collections.abc import Mapping

import numpy as np

from nashwire_games.interface import Arrays, Belief, Floats, Game, Trajectory
from nashwire_games.pursuit import narration, results
from nashwire_games.pursuit.bodies import PursuitBodies
from nashwire_games.pursuit.control.policy import NASH
from nashwire_games.pursuit.estimation.dynamics import Dynamics
from nashwire_games.pursuit.lq.game import LinearGame
from nashwire_games.pursuit.motion import Moment, sense
from nashwire_games.pursuit.policies.duels import Duels
from nashwire_games.pursuit.policies.gains import Gains
from nashwire_games.pursuit.referee.state import COLLISIONS, TALLY, VERDICT
from nashwire_games.pursuit.setup.rules import Rules
from nashwire_games.pursuit.vehicles.vehicle import UNLIMITED
from nashwire_games.pursuit.world import PursuitWorld
from nashwire_schemas.messages import Json
from nashwire_schemas.pursuit import PursuitScenario


class PursuitGame(Game):
    """Any pursuit scenario, with the starts of one seed.

    Attributes:
        rules: Its fleet, arena, objective and physics.
        starts: (agents, n).
        linear_games: Those of the rules, from these starts.
    """

    scenario: PursuitScenario
    policies: Duels | Gains
    truncating = ("escaped",)
    shares_states = True

    def __init__(self, scenario: PursuitScenario) -> None:
        self.rules = rules = Rules(scenario)
        self.policies = Duels(rules) if rules.by_duels else Gains(rules)
        self.scenario, self.agents, self.dt, self.ticks = rules.scenario, rules.agents, scenario.dt, rules.referee.ticks
        self.body_size = self.sensed_size = rules.body_size
        self.action_size, self.position_size = rules.action_size, rules.referee.dimensions
        self.rules_version = 3 if rules.chase or scenario.evaders else 2
        self.sides = [0] * rules.pursuers + [1] * rules.referee.evaders
        self.action_sizes = [range(inputs, inputs + 1) for inputs in rules.inputs]
        self._dynamics = Dynamics(rules)
        self._start_from(rules.draw_starts(scenario.seed))
        if rules.chase:
            self.decided_columns = range(self.starts.size, self.starts.size + rules.pursuers)
        self.observation_bounds = self._observation_bounds()

    def _start_from(self, starts: Floats) -> None:
        self.starts, rules = starts, self.rules
        self.linear_games = [
            game.started_from(starts[rules.seats_of(kind), : game.body_size] if rules.by_duels else starts)
            for kind, game in enumerate(rules.linear_games)
        ]
        self._sensed = np.empty_like(starts)
        for seat, start in enumerate(starts.tolist()):
            sense(rules.physics.sensor_noise, Moment(self.scenario.seed, seat, 0), start, self._sensed[seat])
        self.policies = self.policies.started_from(starts, self._sensed)
        self.bodies = PursuitBodies(rules, self.linear, self._sensed, self._dynamics)

    def reseeded(self, seed: int) -> "PursuitGame":
        """The same game with another seed, which moves the starts and the noise but not the solutions."""
        game = copy.copy(self)
        game.scenario = self.scenario.model_copy(update={"seed": seed})
        game._start_from(self.rules.draw_starts(seed))
        return game

    def started_as(self, recorded: Mapping[str, float]) -> "PursuitGame":
        """As `Kit.started_as`. A start that the scenario gives, or that no seed could draw, stays as it is."""
        columns, spread = self.state_columns()[: self.starts.size], np.array(self.rules.placing.spread)
        starts = np.reshape([recorded.get(column, np.nan) for column in columns], self.starts.shape)
        game = copy.copy(self)
        game._start_from(np.where(spread.any(axis=1, keepdims=True) & (np.abs(starts) <= spread), starts, self.starts))
        return game

    @property
    def linear(self) -> LinearGame:
        """The linear-quadratic game against the first kind of evader. A linear game has only this one."""
        return self.linear_games[0]

    # The record

    def state_columns(self) -> list[str]:
        rules, columns = self.rules, []
        for agent, blueprint in zip(self.agents, rules.blueprints, strict=True):
            padding = [f"state_{index + 1}" for index in range(len(blueprint.entries), self.body_size)]
            columns += [f"{agent}.{entry}" for entry in blueprint.entries + padding]
        if rules.chase:
            pursuers, evaders = self.agents[: rules.pursuers], self.agents[rules.pursuers :]
            for name, agents in ("assignment", pursuers), ("captor", evaders), ("capture_time", evaders):
                columns += [f"{name}:{agent}" for agent in agents]
            columns += TALLY
        return [*columns, *VERDICT]

    def resolved_settings(self) -> dict[str, Json]:
        nash = None if self.rules.by_duels else self.linear.references[-1].nash
        value_matrix = nash and nash.together().tolist()
        return {"rate": self.linear.lq.rate, "length": self.linear.length, "value_matrix": value_matrix}

    def picture(self, state: Floats) -> dict[str, Json]:
        picture, pairing = {"bodies": self.rules.bodies(state).tolist()}, self.rules.referee_state(state).pairing
        if self.rules.chase:
            picture |= {name: np.array(seats, int).tolist() for name, seats in pairing._asdict().items()}
        return picture

    def events(self, states: Floats) -> list[tuple[int, str, str | None, str]]:
        if not self.rules.chase:
            return []
        names, state, found = self.agents, self.rules.referee_state(states), list[tuple[int, str, str | None, str]]()
        collisions = np.diff(np.array(state.tally[COLLISIONS]))
        found += [
            (row + 1, "collision", None, f"{collisions[row]:g} began") for row in np.flatnonzero(collisions).tolist()
        ]
        if self.rules.referee.evaders > 1:
            assignment, captors = (np.array(seats, int).T for seats in state.pairing)
            for row, seat in np.argwhere((assignment[1:] != assignment[:-1]) & (assignment[1:] >= 0)).tolist():
                found.append((row, "assigned", names[seat], f"to {names[assignment[row + 1, seat]]}"))
            for row, number in np.argwhere((captors[1:] != captors[:-1]) & (captors[1:] >= 0)).tolist():
                evader = names[self.rules.pursuers + number]
                found.append((row + 1, "captured", evader, f"by {names[captors[row + 1, number]]}"))
        return sorted(found, key=lambda event: (event[0], event[1] == "assigned"))

    # Play

    def world(self) -> PursuitWorld:
        return PursuitWorld(self.rules, self.scenario.seed, self.starts)

    def belief(self) -> Belief:
        agents = len(self.agents)
        return Belief(self._sensed.copy(), np.zeros(agents, dtype=np.int64), np.ones(agents, dtype=bool))

    def briefing(self, seat: int) -> Json:
        rules, evasion = self.rules, self.rules.evasions[seat]
        briefing: dict[str, Json] = {"seat": seat, "seed": self.scenario.seed, "dt": self.dt, "ticks": self.ticks}
        briefing |= {"inputs": rules.inputs[seat], "evasion": None if evasion.play == NASH else evasion}
        briefing["longest_delay"] = rules.longest_delay
        return briefing | ({"chase": rules.chase} if rules.chase else {})

    def share(self, policy: Arrays, seat: int) -> Json:
        share = self.policies.share(policy, seat) | {"transition": self.rules.transition(policy).tolist()}
        return share | self.policies.loop_share(policy, seat)

    # Environments

    def action_bounds(self, seat: int) -> tuple[list[float], list[float]]:
        blueprint = self.rules.blueprints[seat]
        most = blueprint.vehicle.max_norm or UNLIMITED
        limits = np.clip(blueprint.limits, -most, most)
        low, high = np.where(np.abs(limits) < UNLIMITED, limits, np.copysign(np.inf, limits)).T.tolist()
        return low, high

    def _observation_bounds(self) -> tuple[float, float] | None:
        """Walls and top speeds bound what an agent sees, if a state has nothing else and no sensor adds to it."""
        rules, scenario, max_speeds = self.rules, self.scenario, np.array(self.rules.physics.max_speeds)
        only_motion = self.body_size == self.position_size + rules.referee.velocities
        distorted = scenario.noise.sensor or scenario.channel.quantum or any(fault.bias for fault in scenario.faults)
        limited = rules.all_linear or all(blueprint.vehicle.is_holonomic for blueprint in rules.blueprints)
        if not (scenario.bounds and max_speeds.all() and only_motion and limited) or distorted:
            return None
        fastest = np.abs(np.array(rules.placing))[..., self.position_size :].max(initial=max_speeds.max())
        most = float(max(2 * max(scenario.bounds), 2 * fastest, scenario.duration + self.dt, 2))
        return -most, most

    def rewards(self, first: int, trajectory: Trajectory) -> Floats:
        return np.outer(results.tick_costs(self.rules, first, trajectory), 2.0 * np.array(self.sides) - 1.0)

    # Results

    def summary(self, trajectory: Trajectory, metrics: dict[str, Json]) -> dict[str, Json]:
        return results.summary(self.rules, self.starts, trajectory, metrics)

    def introduction(self) -> list[str]:
        return narration.introduction(self.rules, self.starts)

    def conclusion(self, summary: dict[str, Json]) -> list[str]:
        return narration.conclusion(self.rules, summary)
