"""Soccer in `train` and `evaluate`: its opponents, and its figures."""

import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

import numpy as np

from nashwire.experiments.design import OF, Design, Load
from nashwire.experiments.episodes import Results
from nashwire.games.soccer.kit import SoccerKit, shipped_policy, starting_policy
from nashwire.loading import load_game, load_policy
from nashwire.registry import built_in_scenarios
from nashwire.runtime.local import Episode
from nashwire_games.interface import Arrays, Floats, Game, split_policy
from nashwire_games.soccer.game import SoccerGame
from nashwire_games.soccer.orders import facing
from nashwire_games.soccer.rules import HALF_LENGTH, LEFT, RIGHT, SIDES, TEAM
from nashwire_games.soccer.state import named
from nashwire_games.soccer.statistics import JUMP, frames_of, touches_of
from nashwire_games.soccer.styles import STYLES
from nashwire_platform.learners.soccer.coach import OPPONENT, OPPONENTS, Coach
from nashwire_schemas.errors import InputError
from nashwire_schemas.scenario import BUILT_IN
from nashwire_schemas.soccer import Side

KNOWN = f"left.{OPPONENTS}"


def _identity(side: Side, policy: Arrays | None) -> str | int:
    """A team's style; or a checksum, if its own formation, tuning or policy makes it an opponent of its own."""
    if side.formation is None and not side.tuning and policy is None:
        return side.style
    arrays = b"".join(array.tobytes() for _, array in sorted((policy or {}).items()))
    return zlib.crc32(side.model_dump_json(exclude={"vision"}).encode() + arrays)


def _opponent(name: str, game: SoccerGame) -> tuple[dict[str, Any], Arrays | None]:
    """The scenario keys and the policy of an opponent."""
    word, (team, plus, policy) = name.strip().lower(), name.partition("+")
    if plus and not Path(name).exists():
        return _opponent(team, game)[0], _opponent(policy, game)[1]
    if word in STYLES:
        return {"right.style": word, "right.formation": None, "right.tuning": {}}, None
    if word == "shipped":
        return {}, shipped_policy(game)
    try:
        if word not in built_in_scenarios() and not word.endswith(".toml"):
            return {}, load_policy(Path(name), game)
        if not isinstance(other := load_game(name.strip()), SoccerGame) or other.task:
            raise InputError(f"{name} is not a soccer match")
    except InputError as error:
        raise InputError(
            f"--opponent: {error}. Give a policy file, a scenario, shipped, or one of {', '.join(STYLES)}"
        ) from None
    return {f"right.{key}": value for key, value in other.scenario.right.model_dump(mode="json").items()}, None


class SoccerDesign(Design):
    """The left team learns and is measured.

    An opponent is a style, the right team of a scenario, a policy whose left team plays right, or TEAM+POLICY.
    """

    def __init__(self, load: Load, opponents: Sequence[str], *, rehearse: bool, training: bool) -> None:
        keys: dict[str, Any] = {"left.vision": "limited"} if rehearse else {}
        game = cast(SoccerGame, load(keys))
        if training and not game.scenario.learner.methods and game.scenario.learner.use.lower() == BUILT_IN:
            keys["learner.methods"] = ["q" if game.task else "adaptive"]
        self.training_episodes = 12_000 if game.task else 3000
        self._training, self._games, self._rivals = training, list[SoccerGame](), list[Arrays | None]()
        for name in opponents or [""]:
            team, rival = _opponent(name, game) if opponents else ({}, None)
            self._games.append(cast(SoccerGame, load(keys | team)))
            met = self._games[-1].scenario
            if met.right.style != team.get("right.style", met.right.style) or (
                rehearse and met.left.vision != "limited"
            ):
                raise InputError("--set contradicts --opponent or --rehearse. Leave one of them out")
            self._rivals.append(rival)
        self.games = list(self._games)
        self._teams = [
            _identity(each.scenario.right, rival) for each, rival in zip(self._games, self._rivals, strict=True)
        ]
        own = self._teams[0] if self._teams[0] in STYLES else game.scenario.name or "custom"
        self.opponents = [Path(name).name for name in opponents] or [str(own)]

    def start(self, policy: Arrays | None) -> Arrays:
        given = dict(starting_policy(self._games[0], policy and split_policy(policy)[0]) or {})
        if custom := [team for team in self._teams if team not in STYLES]:
            given[KNOWN] = np.array(list(dict.fromkeys([*given.get(KNOWN, ()), *custom])), float)
        return (policy or {}) | Coach(self._games[0], given).policy()

    def facing(self, policy: Arrays | None, opponent: int) -> Arrays | None:
        game, rival = self._games[opponent], self._rivals[opponent]
        if rival is not None:
            policy = facing(starting_policy(game, policy), rival)
        if self._training and policy:
            return policy | {OPPONENT: np.array([*STYLES, *policy.get(KNOWN, ())].index(self._teams[opponent]))}
        return policy

    def against_caller(self, policy: Arrays | None, seats: list[int]) -> Arrays | None:
        if max(seats) >= self._games[0].side_size:
            raise InputError("opponent: a style or file plays right. Control left players, or give a function")
        if len(seats) < self._games[0].side_size:
            return self.facing(policy, 0)
        if policy is not None:
            raise InputError("policy: nobody would play it, since you control the left and name an opponent")
        return self._rivals[0]  # which the environment puts on the right

    @staticmethod
    def potential(game: Game, states: Floats) -> Floats:
        """-(d(team, ball) + 3 d(ball, the goal that it attacks)), in half pitch lengths. The first is the nearest's."""
        now, lefts = named(states), sum(name.startswith("left") for name in game.agents)
        ball, players = now["ball"], now["players"]
        gaps = np.hypot(players["x"] - ball["x"][:, None], players["y"] - ball["y"][:, None])
        nearest = np.where(players["present"], gaps, HALF_LENGTH).reshape(-1, 2, TEAM).min(axis=2)
        to_goal = np.hypot(ball["x"][:, None] - [HALF_LENGTH, -HALF_LENGTH], ball["y"][:, None])
        return np.repeat(-(nearest + 3 * to_goal) / HALF_LENGTH, [lefts, len(game.agents) - lefts], axis=1)

    @staticmethod
    def score(episode: Episode) -> float:
        game = episode.coordinator.game
        if SoccerKit().headline_of(game) == "episode_seconds":
            return round(episode.coordinator.tick * game.dt, 1)
        goals = named(episode.coordinator.world.state)["score"]
        return int(goals[LEFT] - goals[RIGHT])

    @staticmethod
    def details(episode: Episode) -> Results:
        game = cast(SoccerGame, episode.coordinator.game)
        frames = frames_of(episode.trajectory.states, game.goalies)
        touches, strides = touches_of(frames), np.abs(np.diff(frames.positions, axis=0))
        counted = {"touches": touches.by, "passes": touches.by[touches.passes], "shots": touches.by[touches.shots]}
        counted |= {"shots_on_target": touches.by[touches.on_target], "goals": touches.by[touches.goals]}
        columns = {name: np.bincount(slots, minlength=2 * TEAM) for name, slots in counted.items()}
        columns["distance"] = np.where(strides < JUMP, strides, 0.0).sum(axis=0)  # the referee's placing is no running
        found = Design.details(episode)
        for name, column in columns.items():
            for side, team in zip(SIDES, column.reshape(2, TEAM).tolist(), strict=True):
                players = {f"{side}-{shirt + 1}": value for shirt, value in enumerate(team)}
                found[f"{name}{OF}{side}"] = sum(team)
                found |= {f"{name}{OF}{player}": value for player, value in players.items() if player in game.agents}
        return found | {f"goals{OF}{side}": goals for side, goals in zip(SIDES, frames.score, strict=True)}

    def figures(self, rows: Sequence[Results], statistics: Results) -> Results:
        leads = [row["goal_difference"] for row in rows]
        means = {
            name: statistics[name]["mean"]
            for name in ("goal_difference", "episode_seconds", "goal_rate")
            if name in statistics
        }
        return means | {
            "wins": sum(lead > 0 for lead in leads),
            "draws": leads.count(0),
            "losses": sum(lead < 0 for lead in leads),
            "goals_per_match": statistics.get("goals", {}).get("mean"),
            "passes_per_match": statistics.get("completed_passes", {}).get("mean"),
        }

    def methods(self) -> list[str]:
        return list(self._games[0].scenario.learner.methods)
