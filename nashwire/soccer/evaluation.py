"""Many matches on all cores, and their figures with confidence intervals."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy.special import stdtrit

from nashwire.loading import load_game
from nashwire.local import Episode
from nashwire.soccer.kit import SoccerKit
from nashwire.workers import Workers
from nashwire_games.interface import Arrays, Game
from nashwire_games.soccer.orders import plain_orders
from nashwire_games.soccer.rules import LEFT, RIGHT, TEAM
from nashwire_schemas.chance import MAX_SEED
from nashwire_schemas.errors import InputError
from nashwire_schemas.messages import Json
from nashwire_schemas.policies import check_shapes

MAX_MATCHES = 1_000_000


def facing(left: Arrays | None, right: Arrays) -> Arrays:
    """One policy in which the left team of `right` plays on the right."""
    policy = {name: array.copy() for name, array in (left or plain_orders(TEAM)).items()}
    check_shapes(right, policy)
    for name, array in policy.items():
        array[RIGHT] = right[name][LEFT]
    return policy


def play_match(table: dict[str, Any], policy: Arrays | None, seed: int) -> dict[str, Json]:
    """The result of one run, as `nashwire run` gives it for this seed, and the CPU time that it took."""
    SoccerKit().prepare()
    began = time.thread_time()
    result = Episode(load_game(table, seed=seed), policy).result
    return result | {"cpu_seconds": time.thread_time() - began}


def estimate(values: Sequence[float]) -> dict[str, float | None]:
    """The mean, the half-width of its 95% Student interval (None for one value), and the range."""
    count = len(values)
    half_width = float(stdtrit(count - 1, 0.975) * np.std(values, ddof=1) / math.sqrt(count)) if count > 1 else None
    return {"mean": float(np.mean(values)), "ci95": half_width, "min": min(values), "max": max(values)}


def evaluate(
    game: Game,
    matches: int,
    policy: Arrays | None = None,
    workers: int | None = None,
    on_match: Callable[[], None] = lambda: None,
    cluster: str | None = None,
) -> dict[str, Json]:
    """Play the scenario with its own seed and the following ones. The figures do not depend on `workers`."""
    scenario = game.scenario
    if scenario.game != "soccer":
        raise InputError(f"game: evaluate plays soccer matches, and this scenario is for {scenario.game}")
    if not 1 <= matches <= MAX_MATCHES:
        raise InputError(f"--matches is {matches}, but should be from 1 to {MAX_MATCHES:,}")
    if scenario.seed + matches - 1 > MAX_SEED:
        raise InputError(f"seed: {matches} matches from this seed would pass the greatest, {MAX_SEED}. Use a lower one")
    kit = SoccerKit()
    kit.learner(game, policy)  # refuses a policy that does not fit, before any worker starts
    results = []
    with Workers(workers, cluster) as pool:
        kit.prepare()
        seeds = range(scenario.seed, scenario.seed + matches)
        for result in pool.map(partial(play_match, scenario.as_table(), policy), seeds):
            results.append(result)
            on_match()
    differences = [result["score"][LEFT] - result["score"][RIGHT] for result in results]
    names = [name for name, value in results[0].items() if isinstance(value, int | float)]
    figures = {name: estimate([result[name] for result in results]) for name in names}
    cycles, seconds = figures.pop("ticks")["mean"] or 0.0, figures.pop("cpu_seconds")["mean"]
    difference = estimate(differences)
    return {
        "matches": matches,
        "seed": scenario.seed,
        "goal_difference": difference["mean"],
        "ci95": difference["ci95"],
        "wins": sum(lead > 0 for lead in differences),
        "draws": differences.count(0),
        "losses": sum(lead < 0 for lead in differences),
        "goals_per_match": figures["goals"]["mean"],
        "passes_per_match": figures["completed_passes"]["mean"],
        "cycles_per_cpu_second": cycles / seconds if seconds else None,
        "statistics": figures,
    }
