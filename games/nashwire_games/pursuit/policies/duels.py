"""The policy of a game with vehicles or several evaders, which is made of *duels*: games of one against one.

It holds for any assignment. With d a pursuer's offset from its evader and m the mean over that evader's pursuers,

    u = -own (d - m) - duel m        u_e = -mean(duel d),

which is the Nash policy of each evader's game if its pursuers are alike. Among vehicles the linear game is that of
points whose control is their velocity, and each vehicle tracks the velocity that it gives. In place of this linear law,
the array `law` may have an agent play the exact solution or the neural critic.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from nashwire_games.interface import Arrays, Floats, Ints, Mask
from nashwire_games.pursuit.control.policy import CRITIC_LAW, EXACT_LAW, LINEAR_LAW
from nashwire_games.pursuit.critic_network import WEIGHTS
from nashwire_games.pursuit.lq.game import LinearGame
from nashwire_games.pursuit.lq.nash import Solution, first_policy
from nashwire_games.pursuit.lq.reference import Reference
from nashwire_games.pursuit.lq.riccati import NoSolution
from nashwire_games.pursuit.policies.form import PolicyForm, SeatPolicies
from nashwire_games.pursuit.setup.rules import Rules
from nashwire_games.pursuit.solutions import why_unsolved
from nashwire_schemas.errors import InputError
from nashwire_schemas.messages import Json

_HOPELESS = 1e3  # a pair with no saddle point is valued at this many times its game against a coasting evader

Solve = Callable[[Mask], Solution | None]  # what a team should play in one linear game, if that is known


class Duels(PolicyForm):
    """Its arrays are `own`, `duels`, `values`, `law`, `probe`, `model` and perhaps `network`."""

    def __init__(self, rules: Rules) -> None:
        super().__init__(rules)
        method, pursuers = rules.scenario.learner.method, rules.pursuers
        evaders = [table for table in rules.scenario.evader_entries().values() for _ in range(table.count)]
        self._optimal = np.array([False] * pursuers + [table.play == "optimal" for table in evaders])
        self.methods: list[str] = [method] * pursuers  # by which each agent learns
        self.methods += ["exact" if table.play == "optimal" else table.method or method for table in evaders]
        self._why_unsolved = why_unsolved(rules)
        self._prior: Arrays = {}  # solved on first use, once for all seeds

    def first_policy(self, given: Arrays | None = None) -> Arrays:
        """The linear policy for motion at constant velocity. It has room for a network if the `given` one has any."""
        if not self._prior:
            games = self.rules.linear_games
            self._prior |= duel_policy(games, self.rules.kinds, list(map(prior, games)))
        agents, policy = len(self.rules.agents), {name: array.copy() for name, array in self._prior.items()}
        policy |= {"law": np.full(agents, float(LINEAR_LAW)), "probe": np.zeros(agents), "model": self.rules.kinematics}
        if given and "network" in given:
            policy["network"] = np.zeros((agents, WEIGHTS))
        return policy

    def laws(self, policy: Arrays) -> Ints:
        """By which law each agent plays this policy. A law that the policy or the game cannot serve becomes linear."""
        is_quadratic = self.rules.scenario.objective == "quadratic"  # its exact solution is a linear law
        laws = np.where(self._optimal, LINEAR_LAW if is_quadratic else EXACT_LAW, policy["law"])
        has_exact_law = not is_quadratic and self._why_unsolved is None
        usable = ((laws == EXACT_LAW) & has_exact_law) | ((laws == CRITIC_LAW) & ("network" in policy))
        return np.where(usable, laws, LINEAR_LAW).astype(np.int64)

    def require_solution(self) -> None:
        """Raise `InputError` unless the method `exact` has something to play."""
        if self._why_unsolved:
            evaders_key = "evader.play" if self._optimal.any() else "evader.method"
            objective = self.rules.scenario.objective_name
            raise InputError(
                f"{'learner.method' if self.methods[0] == 'exact' else evaders_key}: no exact solution is known for "
                + self._why_unsolved
                + ("" if objective == "own" else f" under the objective `{objective}`")
                + ". Leave the key out for the default play"
                + ("" if objective == "own" else ", or use the method `neural`")
            )

    def room(self) -> SeatPolicies:
        games, agents = self.rules.linear_games, len(self.rules.agents)
        gain = max(game.action_size for game in games), games[0].body_size
        own, duels = np.zeros((agents, *gain)), np.zeros((agents, max(len(games[0].lq.B) - 1, len(games)), *gain))
        shared, dense, laws = np.zeros((agents, 0, 0)), np.zeros((agents, 0, 0)), np.zeros(agents, np.int64)
        return SeatPolicies(own, np.zeros(agents), shared, dense, laws, duels, np.zeros((agents, WEIGHTS)))

    def by_seat(self, policy: Arrays) -> SeatPolicies:
        none = np.zeros((len(self.rules.agents), 0))
        network = policy.get("network", none)
        return SeatPolicies(policy["own"], policy["probe"], none, none, self.laws(policy), policy["duels"], network)

    def share(self, policy: Arrays, seat: int) -> dict[str, Json]:
        law, share = int(self.laws(policy)[seat]), {name: policy[name][seat].tolist() for name in ("own", "duels")}
        network = {"network": policy["network"][seat].tolist()} if law == CRITIC_LAW else {}
        return share | {"shared": [], "probe": float(policy["probe"][seat]), "law": law} | network

    def overlay(self, built_in: Arrays, pushed: Arrays) -> Arrays:
        """An evader that is optimal, or has its own method, keeps its rows."""
        policy, kept = super().overlay(built_in, pushed), self._optimal | (np.array(self.methods) != self.methods[0])
        for name in pushed.keys() & {"own", "duels", "probe", "law"}:
            policy[name] = policy[name].copy()
            policy[name][kept] = built_in[name][kept]
        return policy

    def known(self) -> Arrays:
        weights = self.rules.costs.weights
        Q, R, kinds = np.asarray(weights.Q), np.asarray(weights.R), np.asarray(weights.index_of)
        return {"Q": Q[kinds[: self.rules.pursuers]], "R": R[kinds], "start": self.sensed_starts.copy()}


def prior(game: LinearGame) -> Callable[[Mask], Solution]:
    """The solutions under motion at constant velocity, which any learner may assume before it has data."""
    reference = Reference(game.lq.kinematics, game.lq)
    return lambda team: reference.best_play(team, communication=True)


def duel_policy(games: Sequence[LinearGame], kinds: Ints, solvers: Sequence[Solve]) -> Arrays:
    """`own`, `duels` and `values`, from a way to solve each linear game for any team. Where one has none, `prior`."""
    pursuers, n, m = len(games[0].agents) - 1, games[0].body_size, max(game.action_size for game in games)
    first_seats = np.unique(kinds[:pursuers], return_index=True)[1]
    own, values = np.zeros((len(kinds), m, n)), np.zeros((len(first_seats), len(games), n, n))
    duels = np.zeros((len(kinds), max(len(first_seats), len(games)), m, n))
    for evader_kind, (game, solve) in enumerate(zip(games, solvers, strict=True)):
        evading = pursuers + np.flatnonzero(kinds[pursuers:] == evader_kind)
        for pursuer_kind, seat in enumerate(first_seats):
            duel, pursuing = _duel(game, solve, seat), np.flatnonzero(kinds[:pursuers] == pursuer_kind)
            own[pursuing, : game.action_size], values[pursuer_kind, evader_kind] = duel.regulator, duel.value
            duels[pursuing, evader_kind, : game.action_size] = duel.pursuers_gain
            duels[evading, pursuer_kind, : game.action_size] = duel.evaders_gain
    return {"own": own, "duels": duels, "values": values}


class _Duel(NamedTuple):
    """The solution of one pursuer against one evader."""

    regulator: Floats  # the pursuer's gain against an evader that coasts
    pursuers_gain: Floats
    evaders_gain: Floats
    value: Floats  # the value matrix


def _duel(game: LinearGame, solve: Solve, seat: int) -> _Duel:
    lq, team = game.lq, np.isin(np.arange(len(game.agents)), [seat, len(game.agents) - 1])
    try:
        solution = solve(team) or prior(game)(team)
    except NoSolution:
        spring = first_policy(lq)["own"][seat]
        return _Duel(spring, spring, 0 * spring, _HOPELESS * lq.Q[lq.kind[seat]])
    weights, own = lq.basis[:, seat], solution.policy["own"][seat]
    shared = solution.policy["shared"][[seat, -1]].reshape(2, len(own), len(weights), -1)
    pursuing, evading = np.einsum("smgn,g->smn", shared[:, :, weights != 0], 1 / weights[weights != 0])
    return _Duel(own, own + pursuing, evading, solution.together() * (_HOPELESS if solution.note else 1.0))
