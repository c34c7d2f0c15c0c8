"""The figures of a whole pursuit run, from its record."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, cast

import numpy as np

from nashwire_games.interface import Floats, Trajectory
from nashwire_games.pursuit.assessment import WHY_NOT, assess_played
from nashwire_games.pursuit.lq.game import LinearGame
from nashwire_games.pursuit.lq.scores import regrets
from nashwire_games.pursuit.referee.objectives import form_groups, nearest_pursuer
from nashwire_games.pursuit.referee.quadratic import Weights, linear_game_cost
from nashwire_games.pursuit.referee.state import (
    CAPTOR,
    CAPTURE_TIME,
    CLOSEST_DISTANCE,
    COLLISIONS,
    DIVERGED,
    TARGET_DISTANCE,
    TICK_COST,
    Motion,
)
from nashwire_games.pursuit.setup.arrays import as_lists
from nashwire_games.pursuit.setup.rules import Rules
from nashwire_games.pursuit.solutions import group_value, why_unsolved
from nashwire_games.pursuit.view import is_captured
from nashwire_games.vectors import Matrix
from nashwire_schemas.messages import Json

# The results that the runtime adds. A learner's figure of such a name stays in the history only.
_RUNTIMES = {
    "ticks",
    "outcome",
    "errors",
    "updates_accepted",
    "updates_rejected",
    "messages",
    "bytes",
    "digest",
    "seed",
}
_FEW_ENTRIES = 20  # pursuers times ticks. Up to so many, plain numbers are quicker than arrays
_ENTRIES_AT_ONCE = 8192


def tick_costs(rules: Rules, first: int, trajectory: Trajectory) -> Floats:
    """The cost of each tick from `first` on, where row 0 of the trajectory is the state before those.

    Under a policy of duels the record has it. A linear game's record has no such column, so it is computed.
    """
    if rules.by_duels:
        return np.array(rules.referee_state(trajectory.states[1:]).tally[TICK_COST])
    game, bodies, controls = rules.linear_games[0], rules.bodies(trajectory.states), trajectory.actions[1:]
    costs = np.zeros(len(controls))
    if len(costs) * rules.pursuers <= _FEW_ENTRIES:
        for row in range(len(costs)):
            motion = _motion(bodies[row].tolist(), bodies[row + 1].tolist(), controls[row].tolist())
            costs[row] = linear_game_cost(rules.plain_costs.weights, game.phase(first + row), rules.referee.dt, motion)
        return costs
    duel = _duel_weights(rules.costs.weights)
    for start, stop in _stretches(rules, first, len(costs)):
        before, after, held = bodies[start:stop], bodies[start + 1 : stop + 1], controls[start:stop]
        motion = _motion(_as_duel(before), _as_duel(after), _as_duel(held))
        duel_costs: Any = linear_game_cost(duel, game.phase(first + start), rules.referee.dt, motion)
        costs[start:stop] = duel_costs.mean(axis=0)
    return costs


def _stretches(rules: Rules, first: int, ticks: int) -> Iterator[tuple[int, int]]:
    """Split so many ticks, from `first` on, into stretches that have one A and fit in the processor's cache."""
    changes = np.clip(rules.linear_games[0].first_ticks - first, 0, ticks).tolist()
    return pairwise(sorted({*changes, *range(0, ticks, max(1, _ENTRIES_AT_ONCE // rules.pursuers)), ticks}))


def _as_duel(vectors: Floats) -> list[list[float]]:
    """(ticks, agents, n) as the vectors of one pursuer and the evader, whose entries are arrays (pursuers, ticks)."""
    entries = np.ascontiguousarray(vectors.T)
    return [list(entries[:, :-1]), list(entries[:, -1:])]


def _duel_weights(weights: Weights) -> Weights:
    """The weights that go with `_as_duel`. An entry in which pursuers differ is an array (pursuers, 1)."""

    def of_both(matrices: Any, index_of: Any) -> Any:
        pursuers = matrices[index_of[:-1]]
        alike = (pursuers == pursuers[0]).all()
        return [
            pursuers[0].tolist() if alike else np.moveaxis(pursuers, 0, -1)[..., None],
            matrices[index_of[-1]].tolist(),
        ]

    Q, R, index_of, is_diagonal, steps, drifting = weights
    Bd: Any = [of_both(steps.Bd[phase], steps.B_index) for phase in range(len(steps.Bd))]
    steps = as_lists(steps)._replace(Bd=Bd, B_index=[0, 1])
    return Weights(of_both(Q, index_of), of_both(R, index_of), [0, 1], is_diagonal, steps, drifting)


def _motion(before: list[list[float]], after: list[list[float]], controls: list[list[float]]) -> Motion:
    return Motion(before, before, [list(body) for body in before], after, controls, [])


def summary(rules: Rules, starts: Floats, trajectory: Trajectory, metrics: dict[str, Json]) -> dict[str, Json]:
    """The results that docs/results.md lists. `metrics` has the newest value of each figure that the learner stated."""
    verdict = np.array(rules.referee_state(trajectory.states[-1]).verdict).tolist()
    captured, ticks, controls = (
        verdict[CAPTOR] >= 0,
        len(trajectory.states) - 1,
        trajectory.actions[1:, : rules.pursuers],
    )
    cost = None
    if not verdict[DIVERGED]:
        cost = float(tick_costs(rules, 0, trajectory).sum()) + _terminal_cost(rules, trajectory.states[-1], ticks)
    assignment, nash_value = _first_assignment(rules, trajectory.states), None
    if rules.scenario.objective == "quadratic" and not why_unsolved(rules):
        nash_value = _nash_value(rules, assignment, starts, ticks)
    game = None if rules.by_duels else rules.linear_games[0]
    played = assess_played(rules, starts, metrics.get("played"), ticks)
    regret = (
        _regrets(game, rules.bodies(trajectory.states), trajectory.actions[1:]) if game and cost is not None else None
    )
    results = {
        "exploitability": played.get("exploitability"),
        "exploitable_without_bound": played.get("exploitable_without_bound"),
        WHY_NOT: played.get(WHY_NOT) or "",
        "pursuer_regret": regret and regret[0],
        "evader_regret": regret and regret[1],
        "captured": captured,
        "capture_time": verdict[CAPTURE_TIME] if captured else None,
        "captor": rules.agents[int(verdict[CAPTOR])] if captured else None,
        "closest_distance": verdict[CLOSEST_DISTANCE],
        "control_effort": float(np.einsum("tim,tim->", controls, controls)) * rules.referee.dt / rules.pursuers,
        "cost": cost,
        "nash_value": nash_value,
        "nash_gap": cost - nash_value if game and cost is not None and nash_value is not None else None,
        "game_value": metrics.get("game_value") if game else None,
        "nash_distance": played.get("nash_distance"),
        "bellman_error": metrics.get("bellman_error"),
    }
    if rules.chase or rules.scenario.evaders:
        results |= _chase_results(rules, trajectory.states[-1], assignment)
    stated = {name: value for name, value in metrics.items() if isinstance(value, float) and name not in _RUNTIMES}
    return results | {name: value for name, value in stated.items() if name not in results}


def _chase_results(rules: Rules, last: Floats, assignment: list[int]) -> dict[str, Json]:
    names, state = rules.agents, rules.referee_state(last)
    captors, times = [state.verdict[CAPTOR]], [state.verdict[CAPTURE_TIME]]
    if rules.chase:
        captors, times = np.array(state.pairing.captors).tolist(), np.array(state.capture_times).tolist()
    evaders = zip(names[rules.pursuers :], captors, times, strict=True)
    return {
        "captures": {name: float(time) for name, captor, time in evaders if captor >= 0},
        "assignment": {names[seat]: names[evader] for seat, evader in enumerate(assignment) if evader >= 0},
        "target_distance": float(state.tally[TARGET_DISTANCE]) if rules.scenario.target else None,
        "collisions": int(state.tally[COLLISIONS]) if rules.chase else 0,
    }


def _first_assignment(rules: Rules, states: Floats) -> list[int]:
    """The seat of each pursuer's evader in the first tick, or -1."""
    if not rules.by_duels:
        return [rules.pursuers] * rules.pursuers
    return list(map(int, np.array(rules.referee_state(states[min(1, len(states) - 1)]).pairing.assignment)))


def _nash_value(rules: Rules, assignment: list[int], starts: Floats, tick: int) -> float | None:
    """The sum of the values of each evader's linear game with its own pursuers, if that leaves no agent out."""
    evaders = range(rules.pursuers, len(rules.agents))
    if set(assignment) != set(evaders):
        return None
    values = [group_value(rules, evader, np.equal(assignment, evader), starts, tick) for evader in evaders]
    return None if None in values else sum(cast(list[float], values))


def _terminal_cost(rules: Rules, state: Floats, tick: int) -> float:
    """What a quadratic game would still cost from this state: the Nash value of each evader's game.

    Without it, an evader that runs from a failed team pays for its control, and its lead counts for nothing. Under a
    policy of duels, only the evaders at large count.
    """
    chase, pursuers, bodies = rules.chase, rules.pursuers, rules.bodies(state)
    if rules.scenario.objective != "quadratic":
        return 0.0
    if chase is None or not rules.by_duels:
        return group_value(rules, pursuers, np.ones(pursuers, bool), bodies, tick) or 0.0
    places: Matrix = bodies.tolist()
    pairing, groups, total = rules.referee_state(state).pairing, [0] * pursuers, 0.0
    form_groups(chase, places, pairing, groups, [0] * len(bodies))
    for evader in range(pursuers, len(bodies)):
        if not is_captured(pairing, evader):
            if not (members := np.equal(groups, evader)).any():
                members[nearest_pursuer(chase, places, evader)] = True
            total += group_value(rules, evader, members, bodies, tick) or 0.0
    return total


def _regrets(game: LinearGame, bodies: Floats, controls: Floats) -> list[float] | None:
    """Each side's regret, against the Nash controls of each phase in turn."""
    total, edges = np.zeros(2), [*game.first_ticks[: game.phase(len(controls)) + 1].tolist(), len(controls)]
    for reference, (first, last) in zip(game.references, pairwise(edges), strict=False):
        if reference.nash is None:
            return None
        total += regrets(game.lq, reference.nash.policy, bodies[first : last + 1], controls[first:last])
    return list(map(float, total))
