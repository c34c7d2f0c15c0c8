"""A pursuit game and its result, in words."""

import numpy as np

from nashwire_games.interface import Floats
from nashwire_games.pursuit.chase import Chase
from nashwire_games.pursuit.estimates import NOMINAL, in_words
from nashwire_games.pursuit.formulas.reading import speed_at
from nashwire_games.pursuit.referee.starts import Placed, has_room, place
from nashwire_games.pursuit.setup.rules import Rules
from nashwire_games.pursuit.solutions import optimal_ending, why_unsolved
from nashwire_schemas.formula import Formula
from nashwire_schemas.messages import Json

_CONDITION = "The capture condition B R^-1 B' >= B_e R_e^-1 B_e'"
_MOST_MODELS = 5  # that the introduction describes
_LINEAR_FIGURES = {
    "exploitability": "Exploitability {exploitability:.2g}: the share of the value that a best reply would add.",
    "exploitable_without_bound": "A best-responding evader would gain without bound.",
    "pursuer_regret": "Regret: {pursuer_regret:.4g} for the pursuers, {evader_regret:.4g} for the evader.",
    "cost": "Cost {cost:.8g}. Control effort {control_effort:.4g}.",
    "nash_gap": "That cost is {nash_gap:+.4g} from the Nash value, {nash_value:.8g}.",
    "game_value": "The learner puts the game's value at {game_value:.8g}.",
    "nash_distance": "The gains last played are {nash_distance:.1e} from Nash, relative.",
    "updates_accepted": "Updates: {updates_accepted} accepted, {updates_rejected} rejected.",
}


def introduction(rules: Rules, starts: Floats) -> list[str]:
    """What theory promises, and what the safety filter does."""
    which = "an" if rules.referee.evaders > 1 else "the"
    capture = f"A pursuer captures by coming within {rules.referee.capture_radius:g} m of {which} evader."
    lines = [capture, *_known_solution(rules, starts)] if rules.by_duels else [*_saddle_point(rules, starts), capture]
    if rules.chase is None:
        return lines
    if not rules.by_duels:
        lines.append("The Nash figures are those of the game without obstacles, radii and limits on each input.")
    return lines + _own_models(rules, starts) + _safety(rules.chase, rules.agents, starts)


def _saddle_point(rules: Rules, starts: Floats) -> list[str]:
    """Whether a linear-quadratic game has a saddle point, and what that promises."""
    scenario, lq, reference = rules.scenario, rules.linear_games[0].lq, rules.linear_games[0].references[0]
    if reference.nash is None:
        return ["The game has no saddle point that can be played, so the results have no Nash figures."]
    saddle, S = f"a saddle point, of value {reference.nash.value(starts):.8g}", lq.S / np.outer(lq.units, lq.units)
    least = np.linalg.eigvalsh(S[:-1] - S[-1])[lq.kind[:-1], 0]
    weak = [rules.agents[seat] for seat in np.flatnonzero(least < -1e-12 * np.abs(S).max())]
    lines = [
        f"The game has {saddle}: under Nash play every pursuer closes in.",
        f"{_CONDITION} fails for {_listed(weak)}. It is sufficient, not necessary: the team as a whole is strong "
        "enough."
        if weak
        else f"{_CONDITION} holds: no pursuer is the weaker party.",
    ]
    if scenario.bounds or any(body.max_acceleration or body.max_speed for body in scenario.entries().values()):
        lines = [f"The game without limits has {saddle}. The limits void the guarantee that every pursuer closes in."]
    if not scenario.learner.communication:
        note = reference.best_play(np.ones(len(rules.agents), dtype=bool), communication=False).note
        lines.append(f"With no communication each pursuer plays its own game{'; ' if note else ''}{note}.")
    return lines


def _known_solution(rules: Rules, starts: Floats) -> list[str]:
    """What is known of any other game."""
    if rules.scenario.objective_name == "own":
        return [
            "The results and rewards are of your own cost. The built-in agents do not know it, and play for Q and R."
        ]
    if reason := why_unsolved(rules):
        return [f"No exact solution is known for {reason}."]
    if rules.referee.evaders > 1:
        return ["No exact solution of the whole game is known: `exact` solves each evader's with its own pursuers."]
    if rules.scenario.objective == "quadratic":
        return []
    time, miss = optimal_ending(rules, starts)
    ending = f"the capture comes at {time:.5g} s" + (f", {miss:.5g} m from the target" if miss else "")
    return [f"Under optimal play {'the evader reaches the target' if miss == 0 else ending}."]


def _own_models(rules: Rules, starts: Floats) -> list[str]:
    """The speed that each of a user's models gives. A step that was written in place of rates shows in it."""
    lines, seat = [], 0
    for table in rules.scenario.entries().values():
        if isinstance(rules.scenario.model_of(table), Formula):
            blueprint, dimensions = rules.blueprints[seat], rules.referee.dimensions
            idle, full = (
                speed_at(tuple(blueprint.operations), starts[seat].tolist(), control, dimensions)
                for control in ([0.0] * len(blueprint.limits), [limit.high for limit in blueprint.limits])
            )
            stated = f" Its max_speed is {table.max_speed:g}." if table.max_speed else ""
            lines.append(
                f"At the start, the model of {rules.agents[seat]} gives a speed of {idle:.3g} m/s with no control, and "
                f"{full:.3g} with every input at its greatest.{stated}"
            )
        seat += table.count
    return lines[:_MOST_MODELS]


def _safety(chase: Chase, agents: tuple[str, ...], starts: Floats) -> list[str]:
    if not chase.safety.is_on:
        return ["The safety filter is off."] if _can_collide(chase) else []
    bodies, placed = starts.tolist(), Placed(*([0.0] * len(agents) for _ in Placed._fields))
    for seat, body in enumerate(bodies):
        place(chase, seat, body, placed)
    cramped = [name for seat, name in enumerate(agents) if not has_room(chase, seat, bodies, placed, 0.0)]
    warning = f" It cannot answer for {', '.join(cramped[:5])}, with no room to stop or circle at the start."
    return [f"The safety filter keeps a margin of {chase.safety.margin:g} m.{warning if cramped else ''}"]


def conclusion(rules: Rules, summary: dict[str, Json]) -> list[str]:
    """A sentence for each figure that applies."""
    lines = [_ending(rules, summary)]
    if not rules.by_duels:
        stated = [key for key in _LINEAR_FIGURES if summary.get(key) is not None and summary[key] is not False]
        lines += [_LINEAR_FIGURES[key].format_map(summary) for key in stated]
        if summary.get("why_no_exploitability") and not summary["exploitable_without_bound"]:
            lines.append(f"There is no exploitability, since {summary['why_no_exploitability']}.")
    elif (miss := summary["target_distance"]) is not None:
        reached = miss <= rules.referee.capture_radius
        lines.append(f"An evader {'reached' if reached else f'came within {miss:.5g} m of'} the target.")
    elif rules.scenario.objective != "time" and summary["cost"] is not None:
        value = summary["nash_value"]
        lines.append(
            f"Cost {summary['cost']:.8g}." + (f" The first assignment's Nash value is {value:.8g}." if value else "")
        )
    if rules.chase and _can_collide(rules.chase):
        lines.append(f"Collisions: {summary['collisions']}.")
    return lines + _estimates(summary.get("estimates") or {})


def _estimates(estimates: dict[str, Json]) -> list[str]:
    """A sentence on the agents whose loops were not found to be nominal."""
    agents: dict[str, list[str]] = {}
    for name, estimate in estimates.items():
        if (words := in_words(estimate)) != NOMINAL:
            agents.setdefault(words, []).append(name)
    found = [f"{_listed(names)}: {words}" for words, names in list(agents.items())[:_MOST_MODELS]]
    return [f"Estimated of {'; '.join(found)}{'; and more' * (len(agents) > _MOST_MODELS)}."] if agents else []


def _listed(names: list[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")


def _ending(rules: Rules, summary: dict[str, Json]) -> str:
    evaders = rules.referee.evaders
    if summary["captured"]:
        which = "the evader" if evaders == 1 else f"the last of {evaders} evaders"
        return f"{summary['captor']} captured {which} at {summary['capture_time']:.{5 if rules.by_duels else 4}g} s."
    diverged, closest = summary["cost"] is None, f"The closest approach was {summary['closest_distance']:.4g} m."
    if count := len(summary.get("captures", ())):
        return f"{'The run diverged. ' * diverged}{count} of {evaders} evaders were captured."
    return f"{'The run diverged.' if diverged else 'No capture.'} {closest}"


def _can_collide(chase: Chase) -> bool:
    return chase.safety.teammates_collide or len(chase.arena.obstacles) > 0
