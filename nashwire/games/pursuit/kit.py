"""The parts of the pursuit game."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, ClassVar, cast

from nashwire.registry import Kit
from nashwire_schemas.errors import InputError

if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from pathlib import Path

    from nashwire.plugins.behaviour import Behaviour
    from nashwire_games.interface import Arrays, Game, Player
    from nashwire_games.learner import Learner
    from nashwire_games.pursuit.game import PursuitGame
    from nashwire_platform.runtime.kernel import Kernel
    from nashwire_schemas.messages import Json
    from nashwire_schemas.pursuit import PursuitScenario
    from nashwire_schemas.scenario import Scenario

# Products in a whole run below which plain Python is done before Numba has loaded.
_WORTH_COMPILING = 1_500_000
_WORTH_A_CHASE = 3_000_000  # ticks * agents * (20 + agents) that take plain Python some 15 s


class PursuitKit(Kit):
    headline = "cost"
    plotter = "nashwire.games.pursuit.plots:PursuitPlotter"
    reader = "nashwire.games.pursuit.reader:PursuitReader"
    experiments = "nashwire.games.pursuit.design:PursuitDesign"
    commands = "nashwire.games.pursuit.commands:COMMANDS"
    sides: ClassVar = {"pursuers": "pursuer-*", "evaders": "evader*"}
    _plays_many: ClassVar = False
    _has_loaded_numba: ClassVar = False
    demo = "pursuit-scattered", {"noise.sensor": 0.002}

    def scenario_model(self) -> type[Scenario]:
        from nashwire_schemas.pursuit import PursuitScenario

        return PursuitScenario

    def read_files(self, table: dict[str, Json], find: Callable[[str], Path] | None) -> None:
        from nashwire.games.pursuit.user_functions import read_functions

        read_functions(table, find)

    def game(self, scenario: Scenario) -> Game:
        from nashwire_games.pursuit.game import PursuitGame

        return PursuitGame(cast("PursuitScenario", scenario))

    def reseeded(self, game: Game, seed: int) -> Game:
        return cast("PursuitGame", game).reseeded(seed)

    def started_as(self, game: Game, recorded: Mapping[str, float]) -> Game:
        return cast("PursuitGame", game).started_as(recorded)

    def learner(self, game: Game, policy: Arrays | None) -> Learner:
        from nashwire_platform.learners.pursuit.methods import build_learner

        return build_learner(cast("PursuitGame", game), policy)

    def refuse_unused_keys(self, game: Game, policy: Arrays | None) -> None:
        scenario = cast("PursuitGame", game).scenario
        all_exact = {
            scenario.learner.method,
            *(one.method or "exact" for one in scenario.evader_entries().values()),
        } == {"exact"}
        if policy is not None and all_exact and scenario.learner.use.lower() == "builtin":
            raise InputError("policy: `exact` plays the Nash policy, and not this one. Set learner.method to `none`")

    def player(self, briefing: Json) -> Player:
        from nashwire_agents.pursuit import PursuitPlayer

        return PursuitPlayer(briefing)

    def prepare_many(self) -> None:
        PursuitKit._plays_many = PursuitKit._has_loaded_numba = True
        import_module("nashwire.games.pursuit.kernel")

    def hosted(self, briefing: Json, behaviour: Behaviour) -> Player:
        from nashwire.games.pursuit.hosting import HostedPursuitPlayer

        return HostedPursuitPlayer(briefing, behaviour)

    def carried_over(self, policy: Arrays) -> Arrays | None:
        """Only what a learner has handed on: a run that was cut short ends with the policy of its moment."""
        return policy if any(name.startswith("memory.") for name in policy) else None

    def kernel(self, game: Game, size: int, controlled: list[int], *, batch: bool) -> Kernel:
        from nashwire.games.pursuit.kernel import PursuitKernel

        PursuitKit._has_loaded_numba = True
        return PursuitKernel(cast("PursuitGame", game), size, controlled, batch=batch)

    def worth_compiling(self, game: Game) -> bool:
        work = game.ticks * len(game.agents) * (50 + game.body_size**2)
        if cast("PursuitGame", game).rules.chase:  # it has a compiled tick of its own, which takes longer to make
            return game.ticks * len(game.agents) * (20 + len(game.agents)) >= _WORTH_A_CHASE or self._plays_many
        return work >= _WORTH_COMPILING or self._has_loaded_numba

    def environment(
        self, game: Game, seats: list[int], policy: Arrays | None, *, learning: bool
    ) -> tuple[Game, Arrays | None, bool]:
        from nashwire.games.pursuit.environment import for_environment

        return *for_environment(cast("PursuitGame", game), seats, policy, learning=learning), not learning
