"""The linear policy of a game with vehicles or several evaders, which is made of games of one against one.

It holds for any assignment. With d a pursuer's offset from its evader and m the mean over that evader's pursuers,

    u = -own (d - m) - duel m        u_e = -mean(duel d),

which is the Nash policy of each evader's game if its pursuers are alike. Among vehicles the linear game is that of
points whose control is their velocity, and each vehicle tracks the velocity that it gives.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from nashwire_games.interface import Arrays, Floats, Ints, Mask
from nashwire_games.pursuit.game import PursuitGame
from nashwire_games.pursuit.lq.nash import Solution, first_policy
from nashwire_games.pursuit.lq.reference import Reference
from nashwire_games.pursuit.lq.riccati import NoSolution
from nashwire_games.pursuit.model import check_work
from nashwire_schemas.errors import InputError
from nashwire_schemas.pursuit import Dynamics, Evader, Pursuer, PursuitScenario

_MOST_PAIRS = 400
_HOPELESS = 1e3  # a pair with no saddle point is valued at this many times its game against a coasting evader

Solve = Callable[[Mask], Solution | None]


class _LinearGame(PursuitGame):
    """Its starts are set by the chase that it belongs to."""

    def _scattered(self, seed: int) -> Floats:
        return self.placings[0]

    def _check_starts(self) -> None:
        pass


def linear_games(scenario: PursuitScenario) -> tuple[list[PursuitGame], list[int]]:
    """The game of all pursuers against one evader of each kind, and each agent's kind among those of its side."""
    p, weight = scenario.dynamics.position or 0, max(1.0, 10 * scenario.dt) ** 2
    linear = all(scenario.model_of(body) == "linear" for body in scenario.entries().values())
    weighed = linear and scenario.objective == "quadratic"  # such a game leaves no weight to a default
    kept = {"B", "max_acceleration", "max_speed"} if linear else set()
    common: dict[str, Any] = {name: getattr(scenario, name) for name in ("game", "seed", "dt", "duration", "noise")}
    common |= {
        "capture_radius": scenario.capture_radius,
        "network": scenario.network,
        "learner": scenario.learner.model_copy(update={"communication": True}),
        "Q": 1.0 if scenario.Q is None and not weighed else scenario.Q,
        "dynamics": Dynamics(A=np.zeros((p, p)).tolist(), B=np.eye(p).tolist(), position=p),
        "pursuers": [
            Pursuer(
                **entry.model_dump(include=kept | {"Q", "count"}),
                R=weight if entry.R is None and not weighed else entry.R,
            )
            for entry in scenario.pursuers
        ],
    }
    if linear:
        common |= {"dynamics": scenario.dynamics, "changes": scenario.changes}
    alike, kinds = dict[str, tuple[int, str, Evader]](), []  # each kind's number, first key and table
    for key, entry in scenario.evader_entries().items():
        evader = Evader(**entry.model_dump(include=kept), R=2 * weight if entry.R is None and not weighed else entry.R)
        kinds += [alike.setdefault(repr(evader), (len(alike), key, evader))[0]] * entry.count
    if linear:
        check_work(scenario, len(alike))
    games = list[PursuitGame]()
    for _, key, evader in alike.values():
        try:
            games.append(_LinearGame(PursuitScenario.model_construct(**common, evader=evader)))
        except InputError as error:
            raise InputError(str(error).replace("evader.", f"{key}.")) from None
        if len(alike) * (len(games[0].lq.B) - 1) > _MOST_PAIRS:
            raise InputError(f"{key}: the weights make more than {_MOST_PAIRS} different pairs. Let more be alike")
    return games, games[0].lq.kind[:-1].tolist() + kinds


def prior(game: PursuitGame) -> Callable[[Mask], Solution]:
    """The solutions under motion at constant velocity, which any learner may assume before it has data."""
    reference = Reference(game.lq.kinematics, game.lq)
    return lambda team: reference.best_play(team, communication=True)


def duel_policy(games: Sequence[PursuitGame], kinds: Ints, solvers: Sequence[Solve]) -> Arrays:
    """`own`, `duels` and `values`, from a way to solve each linear game for any team. Where one has none, `prior`."""
    pursuers, (_, n, _) = len(games[0].agents) - 1, games[0].lq.B.shape
    m, firsts = max(game.action_size for game in games), np.unique(kinds[:pursuers], return_index=True)[1]
    own, values = np.zeros((len(kinds), m, n)), np.zeros((len(firsts), len(games), n, n))
    duels = np.zeros((len(kinds), max(len(firsts), len(games)), m, n))
    for theirs, (game, solve) in enumerate(zip(games, solvers, strict=True)):
        for mine, seat in enumerate(firsts):
            regulator, pursuing, evading, values[mine, theirs] = _duel(game, solve, seat)
            alike, against = (
                np.flatnonzero(kinds[:pursuers] == mine),
                pursuers + np.flatnonzero(kinds[pursuers:] == theirs),
            )
            own[alike, : len(regulator)], duels[alike, theirs, : len(pursuing)] = regulator, pursuing
            duels[against, mine, : len(evading)] = evading
    return {"own": own, "duels": duels, "values": values}


def _duel(game: PursuitGame, solve: Solve, seat: int) -> tuple[Floats, Floats, Floats, Floats]:
    """This pursuer's regulator, its gain and the evader's when they are alone, and their value matrix."""
    lq, team = game.lq, np.isin(np.arange(len(game.agents)), [seat, len(game.agents) - 1])
    try:
        solution = solve(team) or prior(game)(team)
    except NoSolution:
        spring = first_policy(lq)["own"][seat]
        return spring, spring, 0 * spring, _HOPELESS * lq.Q[lq.kind[seat]]
    weights, own = lq.basis[:, seat], solution.policy["own"][seat]
    shared = solution.policy["shared"][[seat, -1]].reshape(2, len(own), len(weights), -1)
    pursuing, evading = np.einsum("smgn,g->smn", shared[:, :, weights != 0], 1 / weights[weights != 0])
    return own, own + pursuing, evading, solution.together() * (_HOPELESS if solution.note else 1.0)
