"""The methods by name, and the form that what they have learned takes in a policy: `SIDE.METHOD.ARRAY`."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from nashwire_games.interface import Arrays
from nashwire_platform.learners.soccer.adaptive import Adaptive
from nashwire_platform.learners.soccer.attack import AttackQ, Library
from nashwire_platform.learners.soccer.opponents import OpponentModel
from nashwire_platform.learners.soccer.planners import PlanQ, PolicySearch, RandomPlans
from nashwire_platform.learners.soccer.safe_pass import SafePass
from nashwire_platform.learners.soccer.tutor import Tutor

# They give their orders in this order. The last planner has the final word.
METHODS: dict[str, type[Tutor]] = {
    "adaptive": Adaptive,
    "library": Library,
    "attack_q": AttackQ,
    "safe_pass": SafePass,
    "random_plans": RandomPlans,
    "plan_q": PlanQ,
    "psp": PolicySearch,
    "opponent_model": OpponentModel,
}


def under(prefix: str, arrays: Arrays) -> Arrays:
    """The arrays whose names begin with `prefix` and a dot, by the rest of their names."""
    return {name[len(prefix) + 1 :]: array for name, array in arrays.items() if name.startswith(f"{prefix}.")}


def prefixed(prefix: str, arrays: Arrays) -> Arrays:
    """Copies of the arrays, named as `under` finds them."""
    return {f"{prefix}.{name}": array.copy() for name, array in arrays.items()}


def merged(start: Arrays, ends: Sequence[Arrays]) -> Arrays:
    """One policy from what the left team learned in matches that all began with `start`.

    Counts and gradient steps add up. Anything else that is learned becomes the mean over the matches that changed it.
    """
    policy = dict(start)
    for key in (key for key in start if key.startswith("left.")):
        _, method, name = key.split(".")
        changes = np.array([end[key] - start[key] for end in ends])
        shares = 1 if name in METHODS[method].summed else np.maximum(1, np.count_nonzero(changes, axis=0))
        policy[key] = start[key] + changes.sum(axis=0) / shares
    return policy
