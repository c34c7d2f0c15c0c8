"""Pursuit in `train`, and its shaped reward."""

from collections.abc import Sequence
from typing import cast

from nashwire.experiments.design import Design, Load
from nashwire.games.pursuit import shaping
from nashwire_games.interface import Floats, Game
from nashwire_games.pursuit.game import PursuitGame
from nashwire_schemas.pursuit import PursuitScenario


class PursuitDesign(Design):
    def __init__(self, load: Load, opponents: Sequence[str], *, rehearse: bool, training: bool) -> None:
        super().__init__(load, opponents, rehearse=rehearse, training=training)
        if "neural" in self.methods():  # it practises thousands of games of its own in each
            self.training_episodes = 30

    def methods(self) -> list[str]:
        scenario = cast(PursuitScenario, self.games[0].scenario)
        named = dict.fromkeys([scenario.learner.method, *(one.method for one in scenario.evader_entries().values())])
        return [method for method in named if method and method not in ("none", "exact")]

    @staticmethod
    def potential(game: Game, states: Floats) -> Floats:
        return shaping.potential(cast(PursuitGame, game), states)
