"""Our team on rcssserver: a process for each player, and the coach."""

import asyncio
import contextlib
import gc
import logging
import multiprocessing
import signal
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, dataclass
from multiprocessing.connection import Connection as Pipe
from typing import Any, NamedTuple

from nashwire.games.soccer.progress import compile_progress
from nashwire.games.soccer.rcss import practice
from nashwire.loading import load_game
from nashwire.registry import build_learner, kit
from nashwire.runtime.children import EmbeddedBroker
from nashwire_agents.rcss import connection, perception
from nashwire_agents.rcss.coach import OnlineCoach
from nashwire_agents.rcss.player import Footballer, Tally
from nashwire_broker.address import Address
from nashwire_games.interface import Arrays, Game
from nashwire_games.rcss.protocol import TEAM_NAME
from nashwire_games.soccer.rules import SIDES, TEAM
from nashwire_schemas.errors import InputError, NashwireError, PeerError
from nashwire_schemas.messages import Json
from nashwire_schemas.soccer import SoccerScenario

# The scenario keys that take effect. The server and the opponent decide the rest.
_KEYS = ("game", "name", "seed", "plans", "left.style", "left.formation", "left.tuning", "learner.start")
_PRACTICE_KEYS = ("learner.", "network.lost_after", "network.timeout")

log = logging.getLogger("nashwire")


@dataclass(frozen=True)
class Registration:
    """Where the team plays, and under which name."""

    team: str = "nashwire"
    host: str = "127.0.0.1"
    port: int = 6000
    coach_port: int | None = None  # by default, two above the players'

    @property
    def port_of_coach(self) -> int:
        return self.coach_port or self.port + 2


class _Result(NamedTuple):
    """What a player's process reports after the match."""

    tally: Tally
    score: list[int]
    failure: str | None


def _run_player(server: connection.Connection, player: Footballer, pipe: Pipe, broker: Address | None) -> None:
    """A player's process. It stays until its parent ends it, since a practice run may still need its last moves."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    relay, failure = broker and practice.Relay([f"left-{player.shirt + 1}"], broker, player), None
    try:
        connection.play(server, player, relay.acted if relay else lambda: None)
    except NashwireError as error:
        failure = str(error)
    pipe.send(_Result(player.tally, player.score, failure))
    if parent := multiprocessing.parent_process():
        parent.join()


def _run_coach(server: connection.Connection, team: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    with contextlib.suppress(PeerError):  # which the players report
        connection.advise(server, OnlineCoach(team))


def orders_of(
    game: Game, policy: Arrays | None, entry: Registration, *, practising: bool = False
) -> tuple[Game, Json, Json]:
    """The game as the left team meets it on the server, and each player's briefing and share of the policy."""
    if type(game.scenario) is not SoccerScenario or len(game.agents) != 2 * TEAM:
        raise InputError("rcssserver plays soccer with eleven a side. Give such a scenario")
    for key in (key for key in game.scenario.changed_keys() if not key.startswith(_KEYS)):
        if not key.startswith(_PRACTICE_KEYS):
            raise InputError(
                f"{key} has no effect on rcssserver, which runs the match with our built-in team. Remove it"
            )
        if not practising:
            raise InputError(f"{key} has no effect unless the team learns. Give --practice, or remove it")
    kit("soccer").refuse_unused_keys(game, policy)
    if not TEAM_NAME.fullmatch(entry.team):
        raise InputError(f"--team is {entry.team[:40]!r}, but should be 1 to 15 letters, digits, - or _")
    game = load_game(game.scenario.as_table(), {"left.vision": "limited"})  # so that its policy has the opponent model
    first = build_learner(game, policy).first().policy
    assert first is not None
    return game, game.briefing(0), game.share(first, 0)


def play(game: Game, policy: Arrays | None, entry: Registration, *, practising: bool = False) -> dict[str, Any]:
    """Play one match as the scenario's left team would, on whichever side the server gives."""
    game, briefing, share = orders_of(game, policy, entry, practising=practising)
    with compile_progress():
        perception.prepare()
    context, pipes, results, stored = multiprocessing.get_context("fork"), list[Pipe](), list[_Result](), {}
    with contextlib.ExitStack() as stack:

        def start(target: Callable[..., None], *arguments: object) -> None:
            (process := context.Process(target=target, args=arguments)).start()
            stack.callback(process.join)
            stack.callback(process.terminate)

        broker = None
        if practising:
            broker = asyncio.run(stack.enter_context(contextlib.closing(EmbeddedBroker())).address())
            kit("soccer").prepare()
        gc.freeze()
        for shirt in range(TEAM):
            server = connection.join(entry.host, entry.port, entry.team, goalie=shirt == 0)
            ours, theirs = context.Pipe(duplex=False)
            with server.socket, theirs:
                player = connection.footballer(server, entry.team, briefing, share)
                if player.shirt != shirt:
                    raise InputError(f"a team called {entry.team} is already on the server. Give another with --team")
                start(_run_player, server, player, theirs, broker)
            pipes.append(ours)
        coach = connection.join(entry.host, entry.port_of_coach, entry.team)
        with coach.socket:
            start(_run_coach, coach, entry.team)
        log.info("%s has joined on the %s.", entry.team, SIDES[player.side])
        if broker:
            monitor = connection.watch(entry.host, entry.port)
            stored = practice.record(game, build_learner(game, policy), monitor, player.side, broker)
        for pipe in pipes:
            with contextlib.suppress(EOFError):  # one that crashed has printed why, and the others played on
                results.append(pipe.recv())
    totals: Counter[str] = Counter()
    for result in results:
        if result.failure:
            raise PeerError(result.failure)
        totals.update(asdict(result.tally))
    if not results:
        raise PeerError("every player's process has died")
    last = max(results, key=lambda result: result.tally.cycles)
    basics = {"team": entry.team, "side": SIDES[player.side], "score": last.score, "crashes": TEAM - len(results)}
    return basics | dict(totals) | {"cycles": last.tally.cycles, "errors": []} | stored
