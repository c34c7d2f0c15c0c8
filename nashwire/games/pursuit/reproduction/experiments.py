"""Plays the paper's three experiments and its three sensitivity studies."""

from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from nashwire.games.pursuit.plots import PursuitPlotter
from nashwire.games.pursuit.reproduction.published import Capture
from nashwire.loading import load_game
from nashwire.registry import kit
from nashwire.reports.stored import StoredRun
from nashwire.runtime.local import Episode
from nashwire_games.pursuit.assessment import assess_played
from nashwire_games.pursuit.game import PursuitGame
from nashwire_schemas.messages import Json

METHODS = "paper", "adp", "exact"
EXPERIMENTS: dict[str, dict[str, Any]] = {
    "T = 0.4 s": {},
    "T = 0.2 s": {"learner.interval": 0.2},
    "pursuer 2 deaf": {"faults": [{"agent": "pursuer-2", "kind": "deaf"}]},
}
CONDITIONS: dict[str, dict[str, Any]] = {
    "none": {},
    "1 mm of noise": {"noise.sensor": 0.001},
    "1 cm of noise": {"noise.sensor": 0.01},
    "50 ms of delay": {"faults": [{"kind": "delay", "delay": 0.05, "at": 0.01}]},
    "30% loss, 1 mm": {"faults": [{"kind": "loss", "loss": 0.3, "at": 0.01}], "noise.sensor": 0.001},
    "at most 5 m/s²": {"pursuers.*.max_acceleration": 5},
    "pursuer 2 out, 1 to 2 s": {"faults": [{"agent": "pursuer-2", "kind": "crash", "at": 1, "until": 2}]},
}
ALL_METHODS = "exact", "sysid", "adp", "q", "paper", "none"
SEEDS = 5
INTERVALS = 0.05, 0.1, 0.2, 0.4, 0.8, 1.6
WEIGHT_SCALES = 0.25, 0.5, 1.0, 2.0, 4.0
_FIRST_WEIGHTS = np.array([1.5, 1.2, 1.5, 1.5, 1.5, 1.2])


@dataclass(frozen=True)
class Trial:
    """One run. `case` is what sets it apart within its study."""

    case: Any
    method: str
    game: PursuitGame
    plotter: PursuitPlotter
    result: dict[str, Json]

    @property
    def capture(self) -> Capture | None:
        """The evader's place is that at the end of the tick in which it was captured."""
        if not self.result["captured"]:
            return None
        first, last = self.plotter.bodies[[0, -1], -1, :2]
        return Capture(self.result["capture_time"], (last[0], last[1]), float(np.linalg.norm(last - first)))

    @property
    def value_error(self) -> float | None:
        """Of the learner's last estimate of the game's value, relative."""
        estimate, exact = self.result["game_value"], self.result["nash_value"]
        return None if estimate is None else float(abs(estimate - exact) / exact)


@dataclass(frozen=True)
class Trials:
    experiments: list[Trial]
    first_weights: list[Trial]
    starts: list[Trial]
    intervals: list[Trial]

    def experiment(self, name: str, method: str) -> Trial:
        return next(trial for trial in self.experiments if (trial.case, trial.method) == (name, method))


def _play(case: Any, method: str, keys: dict[str, Any], scenario: str = "pursuit") -> Trial:
    game = cast(PursuitGame, load_game(scenario, {"learner.method": method} | keys))
    episode = Episode(game)
    decisions = [decision for decision, _ in episode.coordinator.decisions.history]
    run = StoredRun.of(game, episode.trajectory, episode.coordinator.events, decisions)
    return Trial(case, method, game, PursuitPlotter(run), episode.result)


def compare() -> dict[tuple[str, str], list[dict[str, Json]]]:
    """Each method's results against an optimal evader from the published start, by condition and method."""
    kit("pursuit").prepare_many()
    games = {
        (name, method): load_game("pursuit", keys | {"learner.method": method, "evader.play": "optimal"})
        for name, keys in CONDITIONS.items()
        for method in ALL_METHODS
    }
    return {
        case: [_result(cast(PursuitGame, game).reseeded(seed)) for seed in range(1, SEEDS + 1)]
        for case, game in games.items()
    }


def _result(game: PursuitGame) -> dict[str, Json]:
    """A run's result, with the exploitability that its last gains would have with no fault, which every run has."""
    episode = Episode(game)
    faultless = episode.coordinator.decisions.metrics["played"] | {"faults": []}
    return episode.result | assess_played(game.rules, game.starts, faultless, episode.result["ticks"])


def play_all(starts: int) -> Trials:
    """`starts` is how many scattered starts each method plays, with seeds from 1."""
    return Trials(
        experiments=[_play(name, method, keys) for name, keys in EXPERIMENTS.items() for method in METHODS],
        first_weights=[
            _play(scale, "paper", {"learner.first_weights": (scale * _FIRST_WEIGHTS).tolist()})
            for scale in WEIGHT_SCALES
        ],
        starts=[
            _play(seed, method, {"seed": seed}, "pursuit-scattered")
            for method in METHODS
            for seed in range(1, starts + 1)
        ],
        intervals=[_play(T, method, {"learner.interval": T}) for method in METHODS for T in INTERVALS],
    )
