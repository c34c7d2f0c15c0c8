"""A pursuit game that has more than the linear-quadratic one: obstacles, radii, or limits on each input."""

import numpy as np

from nashwire_games.interface import Floats, Trajectory
from nashwire_games.pursuit.chase.assignment import Matching
from nashwire_games.pursuit.chase.referee import COLLISIONS, TALLY, Referee
from nashwire_games.pursuit.chase.setting import as_lists, as_message
from nashwire_games.pursuit.chase.starts import has_room, place, scatter
from nashwire_games.pursuit.chase.vehicles import RADIUS, STATES
from nashwire_games.pursuit.chase_world import ChaseWorld
from nashwire_games.pursuit.fleet import UNLIMITED, Vehicle, build_chase, read_vehicles, with_chase_defaults
from nashwire_games.pursuit.game import PursuitGame
from nashwire_games.pursuit.rules import tick_count
from nashwire_games.pursuit.tick import VERDICT_SIZE
from nashwire_schemas.errors import InputError
from nashwire_schemas.messages import Json
from nashwire_schemas.pursuit import PursuitScenario


class ChaseGame(PursuitGame):
    """Its policy, learners and Nash figures are those of the same game without them."""

    rules_version = 3

    def __init__(self, scenario: PursuitScenario) -> None:
        scenario = with_chase_defaults(scenario)
        found = read_vehicles(scenario)
        self._equip(scenario, found, [0] * sum(entry.count for entry in scenario.entries().values()))
        super().__init__(scenario)

    def _equip(self, scenario: PursuitScenario, found: list[Vehicle], kinds: list[int]) -> None:
        self.chase = build_chase(scenario, found, kinds)
        self.vehicles = [
            one for one, entry in zip(found, scenario.entries().values(), strict=True) for _ in range(entry.count)
        ]
        agents, pursuers, self._lists = len(kinds), self.chase.pursuers, as_lists(self.chase)
        space = Matching(
            np.zeros((pursuers, agents - pursuers)), np.zeros((3, agents + 1)), np.zeros((5, agents + 1), np.int64)
        )
        weights = np.zeros((pursuers, 0, 0)), np.zeros((agents, 0, 0)), np.zeros((1, 1, 0, 0))
        self.referee = Referee(*weights, space, tick_count(scenario))
        first = agents * self.chase.seen.shape[1]
        self.decided_columns = range(first, first + pursuers)

    def _scattered(self, seed: int) -> Floats:
        given, reach = (part.tolist() for part in self.placings)
        bodies = [list(row) for row in given]
        self._require_room(scatter(as_lists(self.chase), seed, given, reach, bodies))
        return np.array(bodies)

    def _check_starts(self) -> None:
        super()._check_starts()
        chase, radii = self.chase, self.chase.fleet.vehicles[:, RADIUS]
        points, sides = self.starts[:, : chase.position], self.sides()
        for number, obstacle in enumerate(self.scenario.obstacles, 1):
            distances = np.linalg.norm(points[:, : len(obstacle.centre)] - obstacle.centre, axis=1)
            for seat in np.flatnonzero(distances < obstacle.radius + radii)[:1]:
                raise InputError(f"obstacles.{number}: {self.agents[seat]} starts inside it. Move one of them")
        if chase.crowded:
            close = np.linalg.norm(points[:, None] - points, axis=2) < radii[:, None] + radii
            for seat, other in np.argwhere(np.tril(close & np.equal.outer(sides, sides), -1))[:1]:
                raise InputError(f"radius: {self.agents[seat]} starts in contact with {self.agents[other]}. Move it")

    def books(self, states: Floats) -> Floats:
        """The referee's part of one world state or of many."""
        return states[..., self.starts.size :]

    def world(self) -> ChaseWorld:
        return ChaseWorld(self.rules, self.starts, self.chase, self.referee)

    def state_columns(self) -> list[str]:
        pursuers, evaders = self.agents[: self.chase.pursuers], self.agents[self.chase.pursuers :]
        columns = [
            f"{agent}.{entry}"
            for agent, vehicle in zip(self.agents, self.vehicles, strict=True)
            for entry in (*vehicle.entries, *(f"state_{i + 1}" for i in range(len(vehicle.entries), self.body_size)))
        ]
        for name, agents in ("assignment", pursuers), ("captor", evaders), ("capture_time", evaders):
            columns += [f"{name}:{agent}" for agent in agents]
        return [*columns, *TALLY, *super().state_columns()[-VERDICT_SIZE:]]

    def briefing(self, seat: int) -> Json:
        return super().briefing(seat) | {"chase": as_message(self._lists)}

    def plant(self, seat: int, tick: int) -> Json:
        return super().plant(seat, tick) | {"padding": self.body_size - int(self.chase.fleet.vehicles[seat, STATES])}

    def action_bounds(self, seat: int) -> tuple[list[float], list[float]]:
        vehicle = self.vehicles[seat]
        limits = np.clip(vehicle.limits, -vehicle.norm, vehicle.norm) if vehicle.norm else vehicle.limits
        low, high = np.where(np.abs(limits) < UNLIMITED, limits, np.copysign(np.inf, limits)).T.tolist()
        return low, high

    def picture(self, state: Floats) -> dict[str, Json]:
        orders, pursuers = self.books(state)[: len(self.agents)].astype(int).tolist(), self.chase.pursuers
        return super().picture(state) | {"assignment": orders[:pursuers], "captors": orders[pursuers:]}

    def events(self, states: Floats) -> list[tuple[int, str, str | None, str]]:
        books, names, pursuers = self.books(states), self.agents, self.chase.pursuers
        orders, count = books[:, : len(names)].astype(int), np.diff(books[:, COLLISIONS])
        found: list[tuple[int, str, str | None, str]] = [
            (row + 1, "collision", None, f"{count[row]:g} began") for row in np.flatnonzero(count).tolist()
        ]
        for row, seat in np.argwhere(orders[1:] != orders[:-1]).tolist() if len(names) > pursuers + 1 else ():
            if (other := orders[row + 1, seat]) >= 0 and seat < pursuers:
                found.append((row, "assigned", names[seat], f"to {names[other]}"))
            elif other >= 0:
                found.append((row + 1, "captured", names[seat], f"by {names[other]}"))
        return sorted(found, key=lambda event: (event[0], event[1] == "assigned"))

    def summary(self, trajectory: Trajectory, metrics: dict[str, Json]) -> dict[str, Json]:
        return super().summary(trajectory, metrics) | {"collisions": int(trajectory.states[-1, COLLISIONS])}

    def introduction(self) -> list[str]:
        guarantee = "The Nash figures are those of the game without obstacles, radii and limits on each input."
        return [*super().introduction(), guarantee, *self._safety_notes()]

    def conclusion(self, summary: dict[str, Json]) -> list[str]:
        return super().conclusion(summary) + self._collision_notes(summary)

    def _collision_notes(self, summary: dict[str, Json]) -> list[str]:
        return [f"Collisions: {summary['collisions']}."] if self.chase.crowded or self.scenario.obstacles else []

    def _safety_notes(self) -> list[str]:
        chase = as_lists(self.chase)
        if not chase.filtered:
            return ["The safety filter is off."] if chase.crowded or chase.obstacles else []
        bodies = self.starts.tolist()
        for seat, body in enumerate(bodies):
            place(chase, seat, body)
        cramped = [name for seat, name in enumerate(self.agents) if not has_room(chase, seat, bodies, 0.0)]
        warning = f" It cannot answer for {', '.join(cramped[:5])}, with no room to stop or circle at the start."
        return [f"The safety filter keeps a margin of {chase.margin:g} m.{warning if cramped else ''}"]
