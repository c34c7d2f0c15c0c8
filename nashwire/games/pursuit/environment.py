"""How a pursuit scenario is set up as an environment."""

import numpy as np

from nashwire_games.interface import Arrays
from nashwire_games.pursuit.game import PursuitGame
from nashwire_games.pursuit.lq.nash import idle_policy
from nashwire_games.pursuit.solutions import why_unsolved
from nashwire_schemas.errors import InputError
from nashwire_schemas.pursuit import PursuitLearning


def for_environment(
    game: PursuitGame, seats: list[int], policy: Arrays | None, *, learning: bool
) -> tuple[PursuitGame, Arrays | None]:
    """Unless `learning`, the built-in agents hold `policy`, or else the exact one if any of them plays one.

    Vehicles for which none is known track the linear policy.
    """
    scenario, last = game.scenario, len(game.agents) - 1
    if np.any(np.array(game.rules.placing.spread)) and min(scenario.bounds or [np.inf]) < scenario.scatter.position:
        raise InputError("scatter.position: some seeds would start an agent outside the bounds. Lower it")
    if learning:
        return game, policy
    learner, changes = PursuitLearning(method="none", compensate=False), dict[str, str | None](method=None)
    if game.rules.by_duels:
        exact = policy is None and not why_unsolved(game.rules)
        method, communication = "exact" if exact else "none", scenario.learner.communication
        learner = learner.model_copy(update={"method": method, "communication": communication})
    else:
        (evader,), reference = scenario.evader_entries().values(), game.linear.references[0]
        if evader.play == "optimal" and last in seats:
            changes["play"] = "nash"
        if policy is None and set(range(last + (evader.play == "nash"))) <= set(seats):
            policy = idle_policy(game.linear.lq)
        elif policy is None:
            reference.require()
            policy = reference.best_play(np.ones(last + 1, bool), communication=scenario.learner.communication).policy
    evaders = [table.model_copy(update=changes) for table in scenario.evaders]
    steady = {"learner": learner, "evader": scenario.evader.model_copy(update=changes), "evaders": evaders}
    return PursuitGame(scenario.model_copy(update=steady)), policy
