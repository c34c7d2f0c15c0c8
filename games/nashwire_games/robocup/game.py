"""A match that rcssserver played, as the store and the API see it."""

import numpy as np

from nashwire_games.interface import Trajectory
from nashwire_games.soccer.game import SoccerGame
from nashwire_games.soccer.rules import PLAYERS
from nashwire_games.soccer.state import named
from nashwire_games.soccer.statistics import frames_of, statistics
from nashwire_schemas.messages import Json
from nashwire_schemas.robocup import RoboCupScenario


class RoboCupGame(SoccerGame):
    """Its states are soccer's. They were observed, so no step of our world leads from one to the next."""

    scenario: RoboCupScenario
    simulated = False

    def summary(self, trajectory: Trajectory, facts: dict[str, Json]) -> dict[str, Json]:
        scenario, present = self.scenario, named(trajectory.states)["players"]["present"] > 0
        outfield = present & ~np.isin(np.arange(PLAYERS), scenario.goalies)
        frames = frames_of(trajectory.states)._replace(outfield=outfield)
        return {
            "teams": list(scenario.teams),
            "score": list(frames.score),
            "shoot_out": scenario.shoot_out and list(scenario.shoot_out),
            "truncated": scenario.truncated,
            **statistics(frames),
        }

    def conclusion(self, summary: dict[str, Json]) -> list[str]:
        (left, right), (ours, theirs) = summary["teams"], summary["score"]
        shoot_out = ", and {} : {} on penalties".format(*summary["shoot_out"]) if summary["shoot_out"] else ""
        return [f"{left} {ours} : {theirs} {right}{shoot_out}.", super().conclusion(summary)[1]]
