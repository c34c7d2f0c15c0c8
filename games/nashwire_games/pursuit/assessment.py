"""How far a linear game's policy is from Nash, in the loop in which it is played."""

from collections.abc import Sequence

import numpy as np

from nashwire_games.interface import Arrays, Floats, Mask
from nashwire_games.pursuit.control.policy import NASH
from nashwire_games.pursuit.estimates import LOOP, Estimates, holds_estimates
from nashwire_games.pursuit.estimation.truth import true_loops
from nashwire_games.pursuit.lq import delayed
from nashwire_games.pursuit.lq.nash import idle_policy
from nashwire_games.pursuit.lq.reference import Reference
from nashwire_games.pursuit.lq.weakened import weakened
from nashwire_games.pursuit.setup.rules import Rules
from nashwire_schemas.messages import Json
from nashwire_schemas.scenario import Fault

WHY_NOT = "why_no_exploitability"
_UNKNOWN = {"exploitability": None, "exploitable_without_bound": None}


def assess(
    rules: Rules, starts: Floats, policy: Arrays, tick: int, team: Mask, faults: Sequence[Fault]
) -> dict[str, Json]:
    """The figures of a policy for the run's history.

    Under a delay or a lag they leave out the exploitability, which then takes too long for every update.
    """
    if not (faults or holds_estimates(policy) or rules.scenario.channel.is_set) and rules.hears_all:
        game = rules.linear_games[0]
        return game.references[game.phase(tick)].assess(policy, team, starts, evader=_plays_gains(rules))
    figures = _figures(rules, starts, policy, tick, team, faults, evader=_plays_gains(rules), through_delay=False)
    return {name: figure for name, figure in figures.items() if name != WHY_NOT}


def assess_played(rules: Rules, starts: Floats, played: Json, tick: int) -> dict[str, Json]:
    """The figures of what each agent last played, with the reason if there is no exploitability."""
    if rules.by_duels:
        return {WHY_NOT: "the game is not linear-quadratic with one evader"}
    if not played:
        return {WHY_NOT: "no policy is known to have been played"}
    policy, versions, team = idle_policy(rules.linear_games[0].lq), played["versions"], np.array(played["team"])
    if any(version is None and member for version, member in zip(versions[:-1], team, strict=False)):
        return {WHY_NOT: "a behaviour or a device played a pursuer"}
    for version in sorted(set(versions) - {None}):
        held, seats = played["policies"][version], np.equal(versions, version)
        for name in sorted(held.keys() & {"own", "shared", "dense_gains"}):
            policy.setdefault(name, np.zeros(held[name].shape))[seats] = held[name][seats]
        if holds_estimates(held):
            for name, nominal in Estimates.nominal(*starts.shape)._asdict().items():
                policy.setdefault(LOOP + name, nominal)[seats] = held.get(LOOP + name, nominal)[seats]
        policy["model"] = held.get("model", policy["model"])
    evader = versions[-1] is not None and _plays_gains(rules)
    return _figures(rules, starts, policy, tick, team, played["faults"], evader=evader, through_delay=True)


def _plays_gains(rules: Rules) -> bool:
    """Whether the evader follows its policy."""
    return rules.evasions[-1].play == NASH


def _figures(
    rules: Rules,
    starts: Floats,
    policy: Arrays,
    tick: int,
    team: Mask,
    faults: Sequence[Fault],
    *,
    evader: bool,
    through_delay: bool,
) -> dict[str, Json]:
    """The `evader`'s gains count only if it plays them."""
    game = rules.linear_games[0]
    reference, gains = game.references[game.phase(tick)], policy
    counted = np.append(team[:-1], True)
    faults = [fault for fault in faults if fault.edge or counted[fault.seats(rules.agents)].any()]
    true = true_loops(rules, faults)
    true.gain[~counted] = 1.0
    why_not = _why_not_linear(rules, faults, true)
    if not true.responsive.all():
        return _UNKNOWN | {"nash_distance": None, WHY_NOT: "an agent does not respond to its commands"}
    if (true.gain != 1).any():
        weak = weakened(game.lq, true.gain, 1e-12)
        if not weak.is_exact:
            return _UNKNOWN | {"nash_distance": None, WHY_NOT: "the pursuers have too many different gains"}
        reference, gains = reference.of_game(weak.lq), weak.as_applied(policy, team[:-1])
    if not (figures := reference.assess(gains, team, starts, evader=evader)):
        return (
            _UNKNOWN | {"nash_distance": None, WHY_NOT: "the game has no saddle point"}
            if faults or through_delay
            else {}
        )
    if why_not:
        return figures | _UNKNOWN | {WHY_NOT: why_not}
    told = Estimates.of_policy(policy, *starts.shape).within(rules.longest_delay, rules.scenario.dt)
    if told.drift[counted].any():
        return figures | _UNKNOWN | {WHY_NOT: "the agents steer against a drift that is not there"}
    if team[:-1].any() and any(times[:-1][team[:-1]].any() for times in (true.delay, true.lag, told.delay, told.lag)):
        loop = delayed.Played(reference.A, game.lq, policy, team[:-1], true, told)
        return figures | _UNKNOWN | (_through_delay(loop, reference, team, starts) if through_delay else {})
    return figures | {WHY_NOT: _why_null(figures, reference, team, starts)}


def _through_delay(loop: delayed.Played, reference: Reference, team: Mask, starts: Floats) -> dict[str, Json]:
    nash = reference.best_play(team)
    if nash.note or not (value := nash.value(starts)) > 0:
        return {WHY_NOT: _why_null(_UNKNOWN, reference, team, starts)}
    if "dense_gains" in loop.policy:
        return {WHY_NOT: "it is not computed for dense gains under a delay or a lag"}
    if (worst := delayed.worst_cost(loop, starts)) is None:
        return {WHY_NOT: f"with the commands under way, the loop has more than {delayed.MOST_STATES} states"}
    figures = {"exploitability": None if worst == np.inf else max(0.0, worst / value - 1)}
    figures["exploitable_without_bound"] = worst == np.inf
    return figures | {WHY_NOT: _why_null(figures, reference, team, starts)}


def _why_null(figures: dict[str, Json], reference: Reference, team: Mask, starts: Floats) -> str | None:
    if figures["exploitability"] is not None:
        return None
    if figures["exploitable_without_bound"]:
        return "a best reply would gain without bound"
    if note := reference.best_play(team).note:
        return note.partition(":")[0]
    return "too many pursuers play different gains" if reference.best_play(team).value(starts) > 0 else "the value is 0"


def _why_not_linear(rules: Rules, faults: Sequence[Fault], true: Estimates) -> str | None:
    """Why the loop is no linear system of the offsets alone, in which each pursuer knows them as they are now."""
    if not rules.hears_all:
        return "the agents hear each other over a graph"
    if rules.scenario.channel.is_set:
        return "the agents send their states over a channel"
    for fault in faults:
        if fault.shapes_the_loop:
            matters = fault.period is not None and fault.duty != 1
        elif fault.kind in ("delay", "jitter", "loss"):
            matters = bool(fault.delay or fault.jitter or fault.loss)
        else:
            matters = fault.kind != "deaf" and any(fault.bias or [True])
        if matters:
            return f"a {'periodic ' * fault.shapes_the_loop}{fault.kind} fault is at work"
    return "a drift makes the cost grow for ever" if true.drift.any() else None
