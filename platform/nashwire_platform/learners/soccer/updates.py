"""The update rules, each as one function of arrays."""

from __future__ import annotations

from itertools import accumulate, groupby

import numpy as np

from nashwire_games.interface import Floats, Ints, Mask


def q_learning(q: float, reward: float, best_next: float, alpha: float, gamma: float) -> float:
    """Q(s, a) + alpha (r + gamma max_b Q(t, b) - Q(s, a)).

    This is equation 1 of "The GPR-2D 2013 Team Description Paper". "Incredibles 2006 Report" means the same, but
    prints the bracket of Q(t, b) unclosed.
    """
    return q + alpha * (reward + gamma * best_next - q)


def discounted_sums(rewards: Floats, gamma: float) -> Floats:
    """For each tick, the sum over k of gamma^k r[tick + k]."""
    sums = accumulate(reversed(rewards.tolist()), lambda later, reward: reward + gamma * later)
    return np.array(list(sums))[::-1]


def lambda_returns(
    ticks: Ints, seats: Ints, values: Floats, rewards: Floats, gamma: float, trace: float, *, terminal: bool
) -> Floats:
    """Peng's Q(lambda) return G = R + g ((1 - lambda) max_b Q(s', b) + lambda G') for each decision, in order of tick.

    `values` is max_b Q at each, `rewards` is by tick from 0, `gamma` is for a tick, and `trace` is lambda. A decision
    leads to the same player's at the next tick that has any, or else to a team-mate's. One at the last such tick gets
    the remaining rewards if the episode is `terminal`, and otherwise its own value.
    """
    remaining = discounted_sums(np.append(rewards, 0.0), gamma)[ticks].tolist()
    times, players, best = ticks.tolist(), seats.tolist(), values.tolist()
    returns = list(remaining if terminal else best)
    later: dict[int, int] = {}  # the decisions of the next tick that has any, by seat
    for _, group in groupby(reversed(range(len(times))), times.__getitem__):
        rows = sorted(group)
        for row in rows if later else ():
            after = later.get(players[row], next(iter(later.values())))
            ahead = (1 - trace) * best[after] + trace * returns[after]
            returns[row] = remaining[row] + gamma ** (times[after] - times[row]) * (ahead - remaining[after])
        later = {players[row]: row for row in rows}
    return np.array(returns)


def softmax(preferences: Floats, active: Mask) -> Floats:
    """Chances along the last axis that are 0 where not `active`. Each row needs an active entry."""
    masked = np.where(active, preferences, -np.inf)
    weights: Floats = np.exp(masked - masked.max(axis=-1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))


def softmax_score(chances: Floats, chosen: Ints) -> Floats:
    """The gradient of log chances[chosen] by the preferences, for each of (choices, actions)."""
    scores = -chances
    scores[np.arange(len(chosen)), chosen] += 1.0
    return scores


def gpomdp(trace: Floats, scores: Floats, chosen_at: Ints, rewards: Floats, paid_at: Ints, beta: float) -> Floats:
    """The sum over cycles t of r(t) z(t), where z(t) = beta z(t - 1) + score(t): GPOMDP's gradient, before averaging.

    `scores` is (choices, parameters), and `trace` is z(0). Times count cycles from then. A reward is credited to the
    choices before it.
    """
    waits = paid_at[None, :] - chosen_at[:, None]
    returns = np.where(waits > 0, beta ** np.maximum(waits, 0), 0.0) @ rewards
    return np.asarray(trace * (beta**paid_at @ rewards) + returns @ scores)


def later_trace(trace: Floats, scores: Floats, chosen_at: Ints, cycles: int, beta: float) -> Floats:
    """GPOMDP's z(cycles)."""
    return np.asarray(beta**cycles * trace + beta ** (cycles - chosen_at) @ scores)


def parameter_gradient(noise: Floats, reward: float, baseline: float) -> Floats:
    """An estimate of sigma times the gradient of the expected reward, from playing mean + sigma noise once."""
    return (reward - baseline) * noise


def lapse_chances(lapses: Floats, passes: float, prior: Floats, weight: float) -> Floats:
    """P(b) P_b[i] of "Incredibles 2006 Report", from counts by lapse and duration and a prior worth `weight` passes."""
    return (lapses + weight * prior) / (passes + weight)
