"""The learner that a pursuit scenario asks for."""

import numpy as np

from nashwire_games.interface import Arrays
from nashwire_games.learner import Learner, under
from nashwire_games.pursuit.estimates import LOOP, Estimates
from nashwire_games.pursuit.game import PursuitGame
from nashwire_games.pursuit.lq.game import LinearGame
from nashwire_games.pursuit.lq.nash import idle_policy
from nashwire_games.pursuit.policies.duels import Duels
from nashwire_platform.learners.pursuit.adp import Adp, QLearning
from nashwire_platform.learners.pursuit.base import CARRIED, Exact, PursuitLearner
from nashwire_platform.learners.pursuit.compensating import Compensating
from nashwire_platform.learners.pursuit.neural.learner import Neural
from nashwire_platform.learners.pursuit.paper import Paper
from nashwire_platform.learners.pursuit.real_loop import Play, RealLoop
from nashwire_platform.learners.pursuit.sides import Sides
from nashwire_platform.learners.pursuit.sysid import SystemIdentification
from nashwire_platform.learners.pursuit.teams import Teams
from nashwire_schemas.errors import InputError
from nashwire_schemas.format2 import with_critic_layouts
from nashwire_schemas.policies import completed

_METHODS = {
    "adp": Adp,
    "q": QLearning,
    "sysid": SystemIdentification,
    "neural": PursuitLearner,  # it leaves the linear policy alone
    "paper": Paper,
    "exact": Exact,
    "none": PursuitLearner,
}


def build_learner(game: PursuitGame, policy: Arrays | None) -> Learner:
    """Raises `InputError` if the policy does not fit, or if a method seeks a saddle point and there is none."""
    loops = Estimates.of_policy(policy or {}, *game.starts.shape)
    if not game.rules.compensates and game.scenario.learner.method != "none":  # `none` plays a policy as it is
        loops = Estimates.nominal(*game.starts.shape)
    played = policy and {name: array for name, array in policy.items() if not name.startswith(LOOP)}
    return Compensating(_method(game, played or None, loops), loops, follows=game.rules.compensates)


def _method(game: PursuitGame, policy: Arrays | None, loops: Estimates) -> Learner:
    if isinstance(game.policies, Duels):
        learner = Neural if "neural" in game.policies.methods else Teams
        return learner(game, game.policies, policy and with_critic_layouts(policy), _side)
    method, (evader,), linear = game.scenario.learner.method, game.scenario.evader_entries().values(), game.linear
    carried = under(CARRIED, policy or {})
    if policy and "duels" in policy and game.scenario.evaders:
        policy, carried = game.policies.from_duels(policy), under(f"{method}.0.", carried)
    if policy is not None:
        dense = {name: np.zeros(shape) for name, shape in game.policies.optional_arrays().items() if name in policy}
        if "dense_gains" in policy and not dense:
            raise InputError("policy: dense_gains are played only under a learner of yours. Name it in learner.use")
        gains = {name: array for name, array in policy.items() if not name.startswith(CARRIED)}
        policy = completed(gains, idle_policy(linear.lq) | dense)
    pursuers = _side(linear, method, policy, carried)
    pursuers.loop = RealLoop(linear.lq, loops, Play.of(game.rules))
    if evader.play == "optimal":
        optimal = _side(linear, "exact", None, {})
        optimal.communication = True
        return Sides(pursuers, optimal)
    if evader.method in (None, method):
        return pursuers
    evading = _side(linear, evader.method or method, policy, under("evader.", carried))
    evading.loop = pursuers.loop
    return Sides(pursuers, evading)


def _side(game: LinearGame, method: str, policy: Arrays | None, carried: Arrays) -> PursuitLearner:
    for reference in game.references if method != "none" else ():
        reference.require()
    learner = _METHODS[method](game, policy)
    learner.recall(carried)
    return learner
