"""What theory knows of a pursuit game: whether it is solved, how optimal play ends, and Nash values."""

import math
from typing import NamedTuple

import numpy as np

from nashwire_games.interface import Floats, Mask
from nashwire_games.pursuit.control.exact import meeting_point
from nashwire_games.pursuit.setup.rules import Rules


class Ending(NamedTuple):
    """How optimal play ends a game of time or of target."""

    time: float
    target_distance: float | None  # None in a game of time


def why_unsolved(rules: Rules) -> str | None:
    """What stands in the way of an optimal policy, if anything. A quadratic game's ignores limits and obstacles."""
    scenario, chase, objective = rules.scenario, rules.chase, rules.scenario.objective_name
    holonomic = all(blueprint.vehicle.is_holonomic for blueprint in rules.blueprints)
    if objective == "own":
        return "a cost of your own"
    if not holonomic and not (rules.all_linear and objective == "quadratic"):
        return "these vehicles"
    if chase is None or objective == "quadratic":
        return None
    speeds, pursuers = [vehicle.max_speed for vehicle in chase.fleet.vehicles], rules.pursuers
    reasons = {
        "a game in space": chase.arena.dimensions != 2,
        "a game among obstacles or walls": scenario.obstacles or scenario.bounds or chase.safety.is_on,
        "limits on each input": any(body.max_control for body in scenario.entries().values()),
        "a pursuer that is no faster than an evader": min(speeds[:pursuers]) <= max(speeds[pursuers:]),
        "more than two pursuers to an evader": objective == "time" and pursuers > 2 * rules.referee.evaders,
    }
    return next((reason for reason, holds in reasons.items() if holds), None)


def optimal_ending(rules: Rules, starts: Floats) -> Ending:
    """For a solved game of time or of target against one evader."""
    assert rules.chase is not None
    point, target = [0.0, 0.0], rules.scenario.target
    time = meeting_point(rules.chase, starts.tolist(), [1] * rules.pursuers, rules.pursuers, point)
    return Ending(time, math.dist(point, target) if target else None)


def group_value(rules: Rules, evader: int, members: Mask, bodies: Floats, tick: int) -> float | None:
    """The Nash value of these bodies in an evader's linear game with these pursuers, under the A of this tick.

    It is None if that game has no saddle point. Among vehicles, the game is that of their positions.
    """
    game = rules.linear_games[int(rules.kinds[evader])]
    if (solution := game.references[game.phase(tick)].saddle_point_of(members)) is None:
        return None
    return solution.value(bodies[np.append(np.arange(rules.pursuers), evader), : game.body_size])
