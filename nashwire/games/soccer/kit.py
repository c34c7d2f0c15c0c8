"""The parts of the soccer game."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, cast

from nashwire.registry import Kit

if TYPE_CHECKING:
    from collections.abc import Callable

    from nashwire.plugins.behaviour import Behaviour
    from nashwire_games.interface import Arrays, Game, Player
    from nashwire_games.learner import Learner
    from nashwire_games.soccer.game import SoccerGame
    from nashwire_platform.runtime.kernel import Kernel
    from nashwire_schemas.messages import Json
    from nashwire_schemas.policies import PolicyFile
    from nashwire_schemas.scenario import Scenario

SHIPPED = Path(__file__).with_name("shipped-policy.json")


class SoccerKit(Kit):
    headline = "goal_difference"
    plotter = "nashwire.games.soccer.plots:SoccerPlotter"
    reader = "nashwire.games.soccer.reader:SoccerReader"
    commands = "nashwire.games.soccer.commands:COMMANDS"
    experiments = "nashwire.games.soccer.design:SoccerDesign"
    sides: ClassVar = {"left": "left-*", "right": "right-*"}
    demo = "soccer-learning", {"learner.interval": 5.0}

    def scenario_model(self) -> type[Scenario]:
        from nashwire_schemas.soccer import SoccerScenario

        return SoccerScenario

    def read_files(self, table: dict[str, Json], find: Callable[[str], Path] | None) -> None:
        from nashwire_games.soccer.rules import SIDES
        from nashwire_games.soccer.shapes import SHAPES
        from nashwire_schemas.plans import read_plans
        from nashwire_schemas.soccer import read_formation

        if find is None:
            return
        for key, value in table.items():
            if key.lower() == "plans" and isinstance(value, str):
                table[key] = [plan.model_dump(mode="json") for plan in read_plans(find(value))]
        for side in (side for key, side in table.items() if key.lower() in SIDES and isinstance(side, dict)):
            for key, value in side.items():
                # A bare word that names no file is left for the game, whose message lists the built-in formations.
                named = key.lower() == "formation" and isinstance(value, str) and value.strip() not in SHAPES
                if named and ("." in value or "/" in value):
                    side[key] = read_formation(find(value)).model_dump(mode="json")

    def game(self, scenario: Scenario) -> Game:
        from nashwire_games.soccer.game import SoccerGame
        from nashwire_schemas.soccer import SoccerScenario

        return SoccerGame(cast(SoccerScenario, scenario))

    def learner(self, game: Game, policy: Arrays | None) -> Learner:
        from nashwire_platform.learners.soccer.coach import Coach

        soccer = cast("SoccerGame", game)
        skills = bool(soccer.task) or any(".network." in name for name in policy or ())
        if skills or soccer.limited_vision:
            _load(senses=soccer.limited_vision, skills=skills)  # here, before the players' processes wait for it
        return Coach(soccer, starting_policy(soccer, policy))

    def headline_of(self, game: Game) -> str:
        task = cast("SoccerGame", game).scenario.task
        return self.headline if task is None else "episode_seconds" if task.kind == "keepaway" else "goal_rate"

    def refuse_unused_keys(self, game: Game, policy: Arrays | None) -> None:
        soccer = cast("SoccerGame", game)
        given = [name.split(".")[1] for name in starting_policy(soccer, policy) or () if name.count(".") == 2]
        soccer.scenario.refuse_unused_keys([*soccer.scenario.learner.methods, *given])

    def carried_over(self, policy: Arrays) -> Arrays | None:
        return policy

    def player(self, briefing: Json) -> Player:
        from nashwire_agents.soccer.player import SoccerPlayer

        return SoccerPlayer(briefing)

    def hosted(self, briefing: Json, behaviour: Behaviour) -> Player:
        from nashwire.games.soccer.hosting import HostedSoccerPlayer

        return HostedSoccerPlayer(briefing, behaviour)

    def kernel(self, game: Game, size: int, controlled: list[int], *, batch: bool) -> Kernel:
        from nashwire.games.soccer.kernel import SoccerKernel

        self.prepare_many()
        return SoccerKernel(cast("SoccerGame", game), size, controlled, batch=batch)

    def environment(
        self, game: Game, seats: list[int], policy: Arrays | None, *, learning: bool
    ) -> tuple[Game, Arrays | None, bool]:
        from nashwire.games.soccer.environment import for_environment

        return game, *for_environment(cast("SoccerGame", game), seats, policy, learning=learning)

    def tabulate(self, result: dict[str, Json]) -> dict[str, Json]:
        left, right = result["score"]
        return {"goal_difference": left - right, "score_left": left, "score_right": right} | super().tabulate(result)

    def prepare(self) -> None:
        _warm_up(tick=False)

    def prepare_many(self) -> None:
        _warm_up(tick=True)


def starting_policy(game: SoccerGame, given: Arrays | None) -> Arrays | None:
    """The given policy, or else the one that the scenario starts from."""
    return shipped_policy(game) if given is None and game.scenario.learner.start == "shipped" else given


def shipped_policy(game: SoccerGame) -> Arrays:
    return _shipped().arrays_for(game)


@cache
def _shipped() -> PolicyFile:
    from nashwire_schemas.policies import PolicyFile

    return PolicyFile.read(SHIPPED)


@cache
def _load(*, senses: bool, skills: bool) -> None:
    from nashwire.games.soccer.progress import compile_progress
    from nashwire_agents.soccer import player

    with compile_progress():
        if senses:
            player.load_senses()
        if skills:
            player.load_skills()


@cache
def _warm_up(*, tick: bool) -> None:
    """Compile, or load from the cache, the players, the world and the learners, and the compiled `tick` if wanted."""
    import numpy as np

    from nashwire.games.soccer.progress import compile_progress
    from nashwire_platform.learners.soccer.fitting import warm_up
    from nashwire_schemas.soccer import Side, SoccerScenario

    kit, side = SoccerKit(), Side(style="block")
    game = kit.game(SoccerScenario(game="soccer", players=1, left=side, right=side))
    with compile_progress():
        warm_up()
        if tick:
            from nashwire.games.soccer.kernel import SoccerKernel
            from nashwire.runtime.compiled import CompiledRunner
            from nashwire_platform.runtime.coordinator import Coordinator

            kernel = SoccerKernel(cast("SoccerGame", game), 1, [], batch=False)
            CompiledRunner(Coordinator(game, kit.learner(game, None)), kernel, [])
        else:
            kit.player(game.briefing(0))
            game.world().view(0, game.belief())
            game.world().step(0, np.zeros((2, game.action_size)), np.ones(2), [])
