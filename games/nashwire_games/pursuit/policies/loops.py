"""What the agents and the assignment are told of the estimates that a policy holds."""

from typing import NamedTuple

import numpy as np

from nashwire_games.actuator import LEAST_GAIN
from nashwire_games.interface import Arrays, Floats, Ints
from nashwire_games.pursuit.estimates import Estimates
from nashwire_games.pursuit.lq.parameters import discretize_zoh
from nashwire_games.pursuit.lq.scores import mean_weights
from nashwire_games.pursuit.setup.rules import Rules


class SeatLoops(NamedTuple):
    """By seat: the fields of `Loop`, and the step of a linear body under the policy's model, as in `Plant`."""

    delay: Ints
    lag: Floats
    gain: Floats
    drift: Floats
    trim: Floats
    G: Floats
    Bd: Floats


def nominal_loops(rules: Rules) -> SeatLoops:
    """Those of a policy with no estimates."""
    agents, n, m = len(rules.agents), rules.body_size, rules.action_size
    _, gain, lag, drift = Estimates.nominal(agents, n)
    trim, G, Bd = np.zeros((agents, m)), np.zeros((agents, n, n)), np.zeros((agents, n, m))
    return SeatLoops(np.zeros(agents, np.int64), lag, gain, drift, trim, G, Bd)


def seat_loops(rules: Rules, policy: Arrays) -> SeatLoops:
    """Those of this policy."""
    estimates, dt = Estimates.of_policy(policy, len(rules.agents), rules.body_size), rules.scenario.dt
    estimates = estimates.within(rules.longest_delay, dt)
    model = policy.get("model", rules.kinematics)
    G = discretize_zoh(model, dt)[1]
    return SeatLoops(
        delay=np.rint(estimates.delay / dt).astype(np.int64),
        lag=estimates.lag / dt,
        gain=estimates.gain,
        drift=estimates.drift,
        trim=_trims(rules, policy, model, estimates),
        G=np.broadcast_to(G, (len(rules.agents), *G.shape)),
        Bd=G @ rules.B,
    )


def _trims(rules: Rules, policy: Arrays, A: Floats, estimates: Estimates) -> Floats:
    """The constant command that lets each linear pursuer rest on its evader in spite of their drifts, (agents, m).

    At rest its offset d has no position, and A d + B u + its drift - the evader's = 0. The command is that u, and what
    makes up for the policy's feedback on that d. Vehicles steer into their drift instead.
    """
    pursuers, p, n = rules.pursuers, rules.referee.dimensions, rules.body_size
    trims = np.zeros((len(rules.agents), rules.action_size))
    if not (rules.all_linear and estimates.drift.any()):
        return trims
    drift = estimates.drift[:pursuers] - estimates.drift[pursuers:].mean(axis=0)
    units = rules.linear_games[0].lq.units[:, None]
    effects = np.concatenate([np.broadcast_to(A[:, p:], (pursuers, n, n - p)), rules.B[:pursuers]], axis=2)
    rest = -(np.linalg.pinv(effects / units) @ (drift[..., None] / units))[..., 0]
    offsets, held = np.hstack([np.zeros((pursuers, p)), rest[:, : n - p]]), rest[:, n - p :]
    gain = np.where(estimates.responsive, estimates.gain, np.inf)[:pursuers, None]
    if rules.by_duels:
        trims[:pursuers] = (held + np.einsum("imn,in->im", policy["own"][:pursuers], offsets)) / gain
    else:
        means = (mean_weights(rules.linear_games[0].lq, np.ones(pursuers, bool)) @ offsets).ravel()
        feedback = np.einsum("imn,in->im", policy["own"][:-1], offsets) + policy["shared"][:-1] @ means
        trims[:pursuers] = held / gain + feedback
    return trims


def assigners_part(rules: Rules, policy: Arrays) -> Arrays:
    """The `speed_factors`, `latencies` and `interval` of an `Assigner` under this policy."""
    estimates = Estimates.of_policy(policy, len(rules.agents), rules.body_size)
    vehicles = [blueprint.vehicle for blueprint in rules.blueprints]
    commands_speed = [not (one.speed_stop or one.circles or one.is_linear) for one in vehicles]
    factors = np.where(commands_speed | ~estimates.responsive, np.clip(np.abs(estimates.gain), LEAST_GAIN, 1.0), 1.0)
    latencies = estimates.delay + estimates.lag
    reviewed = rules.referee.evaders > 1 and bool((factors != 1).any() or latencies.any())
    interval = max(1, round(rules.scenario.learner.interval / rules.scenario.dt)) if reviewed else 0
    return {"speed_factors": factors, "latencies": latencies, "interval": np.array([interval])}
