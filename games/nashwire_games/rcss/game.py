"""A match that rcssserver played, as the store and the API see it."""

from collections.abc import Sequence
from queue import SimpleQueue

import numpy as np

from nashwire_games.interface import DOWN, Belief, Floats, Trajectory
from nashwire_games.soccer.game import SoccerGame, SoccerWorld
from nashwire_games.soccer.rules import PLAYERS, TEAM, TIME_OVER
from nashwire_games.soccer.state import named
from nashwire_games.soccer.statistics import frames_of, statistics
from nashwire_schemas.messages import Json
from nashwire_schemas.robocup import RoboCupScenario


class ObservedWorld(SoccerWorld):
    """A world that takes its states from the server, and shows its agents only the match clock."""

    _upcoming: Floats | None

    def follow(self, first: Floats, frames: SimpleQueue[Floats | None]) -> None:
        """Step to `first`, and then to each of `frames` until None. Each step waits for the state after it."""
        self._upcoming, self._frames = first, frames

    def view(self, tick: int, belief: Belief) -> Json:
        return float(self.record["time"])

    def step(self, tick: int, actions: Floats, presence: Floats, reported: Sequence[list[float] | None]) -> None:
        """Also marks, for the record, the opponents' actions as unknown and those off the pitch as down."""
        assert self._upcoming is not None
        self.state, self._upcoming = self._upcoming, self._frames.get()
        actions[TEAM:], presence[named(self.state)["players"]["present"] == 0] = np.nan, DOWN

    def outcome(self, tick: int) -> str | None:
        return super().outcome(tick) or ("truncated" if self._upcoming is None else None)


class RoboCupGame(SoccerGame):
    """Soccer whose states were observed, so that our simulator cannot replay them."""

    scenario: RoboCupScenario
    simulated = False

    @property
    def goalies(self) -> list[int]:
        return self.scenario.goalies

    def world(self) -> ObservedWorld:
        return ObservedWorld(super().world().match)

    def summary(self, trajectory: Trajectory, metrics: dict[str, Json]) -> dict[str, Json]:
        scenario, rows = self.scenario, named(trajectory.states)
        present, playing = rows["players"]["present"] > 0, rows["mode"] != TIME_OVER
        sent_off = int(rows["sent_off"][-1]) >> np.arange(PLAYERS) & 1 > 0
        departed = (present[:-1] & ~present[1:])[playing[1:]].any(axis=0) & ~sent_off
        frames = frames_of(trajectory.states, self.goalies)
        return {
            "teams": list(scenario.teams),
            "score": list(frames.score),
            "shoot_out": scenario.shoot_out and list(scenario.shoot_out),
            "truncated": scenario.truncated,
            "departures": int(departed.sum()),
            "departures_by_team": departed.reshape(2, -1).sum(axis=1).tolist(),
            **statistics(frames),
        }

    def conclusion(self, summary: dict[str, Json]) -> list[str]:
        (left, right), (ours, theirs) = summary["teams"], summary["score"]
        shoot_out = ", and {} : {} on penalties".format(*summary["shoot_out"]) if summary["shoot_out"] else ""
        return [f"{left} {ours} : {theirs} {right}{shoot_out}.", super().conclusion(summary)[1]]
