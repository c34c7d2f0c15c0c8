"""The games that can be played, each put together from its rules, learner and players."""

from __future__ import annotations

import copy
from abc import ABC, abstractmethod
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, ClassVar

from nashwire_schemas.errors import InputError

if TYPE_CHECKING:  # every command loads this module and the kits, even for --help
    from collections.abc import Callable, Mapping

    from nashwire.plugins.behaviour import Behaviour
    from nashwire_games.interface import Arrays, Game, Player
    from nashwire_games.learner import Learner
    from nashwire_platform.runtime.kernel import Kernel
    from nashwire_schemas.messages import Json, Welcome
    from nashwire_schemas.scenario import Scenario

_KITS = {
    "pursuit": "nashwire.games.pursuit.kit:PursuitKit",
    "soccer": "nashwire.games.soccer.kit:SoccerKit",
}
_OBSERVED = {"robocup": "nashwire.games.soccer.rcss.kit:RoboCupKit"}  # stored, but played by another program


class Kit(ABC):
    """The parts of one game. Each method imports what it needs, so that an agent's process loads only its player."""

    headline = ""  # the result that a sweep shows unless it is asked for another
    plotter = "nashwire.reports.plotter:Plotter"  # MODULE:CLASS of what draws a stored run
    reader = "nashwire.reports.reader:Reader"  # of what gives a stored run its columns and API states
    experiments = "nashwire.experiments.design:Design"  # of how `train` and `evaluate` treat this game
    commands = ""  # MODULE:NAME of a built-in game's own commands, as functions by name
    sides: ClassVar[dict[str, str]] = {}  # names for an environment's `control`, each with its pattern of agents
    demo: tuple[str, dict[str, Json]] | None = None  # the scenario that `nashwire demo` plays, and keys to override

    @abstractmethod
    def scenario_model(self) -> type[Scenario]:
        """The keys of this game's scenario files."""

    def read_files(self, table: dict[str, Json], find: Callable[[str], Path] | None) -> None:  # noqa: B027 - optional
        """In a scenario's unchecked table, replace each name of a file by what the path `find(name)` holds.

        The scenario model accepts only the content, so a request cannot name a file and a stored run is whole. `find`
        is None if the table came from no file. It may then hold Python's objects, which are replaced likewise.
        """

    @abstractmethod
    def game(self, scenario: Scenario) -> Game:
        """The rules, for an instance of `scenario_model`."""

    def reseeded(self, game: Game, seed: int) -> Game:
        """The same game with another seed. It may share with `game` whatever never changes."""
        return self.game(game.scenario.model_copy(update={"seed": seed}, deep=True))

    def started_as(self, game: Game, recorded: Mapping[str, float]) -> Game:
        """The game with the random starts of a record's first state, by column. How they are drawn is not a rule."""
        return game

    @abstractmethod
    def learner(self, game: Game, policy: Arrays | None) -> Learner:
        """The scenario's learner, starting from a policy file's arrays if given. Raises `InputError` on a misfit."""

    def headline_of(self, game: Game) -> str:
        """The name of this game's main result."""
        return self.headline or "ticks"

    def refuse_unused_keys(self, game: Game, policy: Arrays | None) -> None:  # noqa: B027 - most keys always count
        """Raise `InputError` for a key that has no effect when the game is played from this policy."""

    @abstractmethod
    def player(self, briefing: Json) -> Player:
        """The built-in agent for one seat."""

    def hosted(self, briefing: Json, behaviour: Behaviour) -> Player | None:
        """The agent for a seat that has a user's behaviour. None: the behaviour gets a plain `Observation`."""
        return None

    def kernel(self, game: Game, size: int, controlled: list[int], *, batch: bool) -> Kernel | None:
        """The game's parts of the compiled tick, if it has any: for a `batch` of `size` worlds, or for one run."""
        return None

    def worth_compiling(self, game: Game) -> bool:
        """Whether one local run pays for loading the kernel."""
        return True

    def environment(
        self, game: Game, seats: list[int], policy: Arrays | None, *, learning: bool
    ) -> tuple[Game, Arrays | None, bool]:
        """The game and the first policy of an environment whose caller plays `seats`, and whether it is steady.

        In a steady one the policy never changes, so the kernel plays all episodes with no coordinator.
        """
        if learning:
            raise InputError("learning: this game's learner runs in every episode as it is. Leave the argument out")
        return game, policy, False

    def carried_over(self, policy: Arrays) -> Arrays | None:
        """What the next episode of `--repeat` starts from, given the last one's policy. None: it learns afresh."""
        return None

    def prepare(self) -> None:  # noqa: B027 - most games have nothing to compile
        """Compile what the players need into the disk cache, once, before their processes start."""

    def prepare_many(self) -> None:
        """Load what pays only when this process plays many local runs."""
        self.prepare()

    def tabulate(self, result: dict[str, Json]) -> dict[str, Json]:
        """A run's results as a table's row, with no list or dict in it."""
        return {name: value for name, value in result.items() if not isinstance(value, list | dict)}


def kit(game: str) -> Kit:
    """The kit of the built-in game or the registered plug-in with this name."""
    if ":" in game:
        from nashwire.plugins.loader import resolve

        return resolve("game", game, Kit)()  # type: ignore[type-abstract]
    if game not in _KITS | _OBSERVED:
        raise InputError(f"game: there is no game called {game!r}. Use one of {', '.join(_KITS)}, or FILE.py:CLASS")
    found: Kit = resolve_name((_KITS | _OBSERVED)[game])()
    return found


def build_player(welcome: Welcome) -> Player:
    """The player that a welcome asks for."""
    from nashwire.plugins.behaviour import make_behaviour

    parts = kit(welcome.game)
    if not welcome.behaviour:
        return parts.player(welcome.briefing)
    from nashwire.plugins.wrapped import HostedPlayer

    behaviour = make_behaviour(welcome.behaviour, copy.deepcopy(welcome.settings))
    hosted = parts.hosted(welcome.briefing, behaviour)
    return hosted or HostedPlayer(parts.player(welcome.briefing), behaviour, welcome.seed, welcome.seat)


def build_learner(game: Game, policy: Arrays | None) -> Learner:
    """The scenario's learner. Raises `InputError` if the policy or any of the scenario's plug-ins does not fit."""
    from nashwire.plugins.behaviour import Behaviour, check_settings
    from nashwire.plugins.learner import make_learner
    from nashwire.plugins.loader import resolve
    from nashwire_schemas.scenario import BUILT_IN

    scenario, parts = game.scenario, kit(game.scenario.game)
    for behaviour in scenario.behaviours:
        if behaviour.use.lower() != BUILT_IN:
            made = resolve("behaviours.use", behaviour.use, Behaviour)
            check_settings("behaviours.settings", made, behaviour.settings)
            if hasattr(made, "should_send") and not game.scenario.channel.heartbeat:
                raise InputError(
                    f"channel.heartbeat is missing. {made.__name__} has a trigger of its own, so say after how many "
                    "seconds an agent sends all the same"
                )
    return make_learner(parts.learner, game, policy)


def built_in_games() -> list[str]:
    return list(_KITS)


def folder_of(game: str) -> Path:
    """A built-in game's folder, which has its `scenarios` and its `starter` for `nashwire init`."""
    return Path(__file__).parent / "games" / game


@cache
def built_in_scenarios() -> dict[str, Path]:
    """The scenarios that come with nashwire, by name."""
    files = (file for game in _KITS for file in folder_of(game).glob("scenarios/*.toml"))
    return dict(sorted((file.stem, file) for file in files))


def prepare_all() -> None:
    """Compile every game ahead of its first use."""
    for game in _KITS:
        kit(game).prepare()
