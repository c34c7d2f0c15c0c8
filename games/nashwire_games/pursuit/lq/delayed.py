"""The pursuers' closed loop as it is played tick by tick, through delay and lag and the agents' own compensation.

Its state has, for each pursuer, the offset from the evader, the commands under way, and the actuator's level, both as
it is and as the agent takes it to be. Pursuers that are alike in every way need one such part for their mean, and one
for how each departs from that.
"""

from typing import NamedTuple

import numpy as np

from nashwire_games.actuator import follow
from nashwire_games.interface import Arrays, Floats, Ints, Mask
from nashwire_games.pursuit.estimates import Estimates
from nashwire_games.pursuit.lq.parameters import LQParameters, discretize_zoh
from nashwire_games.pursuit.lq.scores import mean_weights

MOST_STATES = 600  # of a loop that is analysed whole
_MOST_CHECKED = 200, 16  # for stability: the states of a loop that is checked whole, and the pursuers checked alone
_DOUBLINGS = 50


class Played(NamedTuple):
    """The plant, the policy and the actuators of a closed loop."""

    A: Floats
    lq: LQParameters
    policy: Arrays  # `own`, `shared` and `model`
    members: Mask  # (N,): the pursuers in the team
    true: Estimates
    told: Estimates  # what the agents allow for


class _Loop(NamedTuple):
    """Maps from z = [state, the evader's control]."""

    step: Floats  # (k, k + m): to the next state
    cost: Floats  # (k + m, k + m): z'cost z / 2 is the pursuers' part of a tick's cost
    offsets: Floats  # (pursuers, n, k): from the state to each offset


class _Classes(NamedTuple):
    """The members, sorted into classes of alike ones."""

    seats: Ints  # (classes,): one of each
    of_member: Ints  # (members,)
    weights: Floats  # (groups, classes): what each adds to the means of a frame
    shares: Floats  # (classes,): each one's part of the team


def is_stable(played: Played, *, evading: bool) -> bool:
    """Whether the pursuers close in on an evader that coasts, and if it is `evading` also on one that plays the policy.

    That evader is taken to have no delay. Of many different pursuers, only a sample is checked.
    """
    seats, _, weights, shares = _classes(played)
    sample = seats[:: -(-len(seats) // _MOST_CHECKED[1])]
    if _size(played, seats) <= _MOST_CHECKED[0]:
        several = np.flatnonzero(shares * played.members.sum() > 1.5)
        loops = [(seats, weights), *((seats[number, None], 0 * weights[:, :1]) for number in several)]
    else:  # each as if it were alone, and as if all were like it
        loops = [(seat, part * weights.sum(axis=1, keepdims=True)) for seat in sample[:, None] for part in (0.0, 1.0)]
    for some, means in loops:
        step, _, offsets = _closed_loop(played, some, means, np.ones(len(some)))
        coasting, reply = step[:, : len(step)], played.true.gain[-1] * played.policy["shared"][-1]
        evasion = step[:, len(step) :] @ reply @ np.tensordot(means, offsets, 1).reshape(-1, len(step))
        if not _dies_away(coasting) or (evading and evasion.any() and not _dies_away(coasting - evasion)):
            return False
    return True


def worst_cost(played: Played, starts: Floats) -> float | None:
    """The greatest J that an evader with no delay can get from these starts, with no command under way.

    It may be infinite. It is None if the loop has more than `MOST_STATES`.
    """
    (seats, of_member, weights, shares), lq = _classes(played), played.lq
    if _size(played, seats) > MOST_STATES:
        return None
    offsets, total = (starts[:-1] - starts[-1])[played.members], 0.0
    means = np.array([offsets[of_member == number].mean(axis=0) for number in range(len(seats))])
    parts = [(_closed_loop(played, seats, weights, shares), means[None], lq.R[-1] / played.true.gain[-1] ** 2)]
    for number in np.flatnonzero(np.bincount(of_member) > 1):
        alone = _closed_loop(played, seats[number, None], 0 * weights[:, :1], np.ones(1) / len(offsets))
        parts.append((alone, (offsets[of_member == number] - means[number])[:, None], None))
    for loop, firsts, evaders_R in parts:
        if (X := _value_matrix(loop, None if evaders_R is None else lq.dt * evaders_R)) is None:
            return np.inf
        states = np.einsum("spn,pnk->sk", firsts, loop.offsets)
        total += 0.5 * float((states @ X * states).sum())
    return total


def _classes(played: Played) -> _Classes:
    lq, policy, seats = played.lq, played.policy, np.flatnonzero(played.members)
    parts = lq.kind, policy["own"], policy["shared"], *played.true[:3], *played.told[:3]
    rows, seen = np.hstack([part[seats].reshape(len(seats), -1) for part in parts]), dict[bytes, int]()
    of_member = np.array([seen.setdefault(row.tobytes(), len(seen)) for row in rows])
    weights = np.array([np.bincount(of_member, row[seats]) for row in mean_weights(lq, played.members)], np.float64)
    return _Classes(
        seats[np.unique(of_member, return_index=True)[1]], of_member, weights, np.bincount(of_member) / len(seats)
    )


def _ticks(played: Played, seat: int) -> tuple[int, int]:
    """A pursuer's true delay, and the one that it allows for."""
    return round(played.true.delay[seat] / played.lq.dt), round(played.told.delay[seat] / played.lq.dt)


def _size(played: Played, seats: Ints) -> int:
    _, n, m = played.lq.B.shape
    return sum(n + m * (2 + max(_ticks(played, seat))) for seat in seats)


def _closed_loop(played: Played, seats: Ints, weights: Floats, shares: Floats) -> _Loop:
    """The loop of these pursuers, whose offsets make a frame's means by `weights`, and whose costs count by `shares`.

    Each quantity is a matrix that gives it from z. This follows `control.compensation` and the hidden faults.
    """
    (A, lq, policy, _, true, told), size, (_, n, m) = played, _size(played, seats), played.lq.B.shape
    (Ad, G), (half_Ad, half_G) = discretize_zoh(A, lq.dt), discretize_zoh(A, lq.dt / 2)
    believed_Ad, believed_G = discretize_zoh(policy.get("model", lq.kinematics), lq.dt)
    *parts, evading = np.split(np.eye(size + m), np.cumsum([_size(played, np.array([seat])) for seat in seats]))
    offsets = np.array([part[:n] for part in parts])
    means, rows, cost = np.tensordot(weights, offsets, 1), [], np.zeros((size + m, size + m))
    for seat, part, share in zip(seats, parts, shares, strict=True):
        (delay, believed_delay), believed_lag, B = _ticks(played, seat), told.lag[seat] / lq.dt, lq.B[lq.kind[seat]]
        d, (level, believed_level, *under_way) = part[:n], part[n:].reshape(-1, m, size + m)  # the newest first
        foreseen, moving, ahead = d, believed_level, believed_delay + int(believed_lag + 0.5)
        for ago in range(believed_delay - 1, believed_delay - 1 - ahead, -1):
            u, moving = (
                _follow(moving, told.gain[seat] * under_way[ago], believed_lag) if ago >= 0 else (moving, moving)
            )
            foreseen = believed_Ad @ foreseen + believed_G @ B @ u
        shown = (np.linalg.matrix_power(believed_Ad, ahead) @ means).reshape(-1, size + m)
        commands = [-policy["own"][seat] @ foreseen - policy["shared"][seat] @ shown, *under_way]
        u, level = _follow(level, true.gain[seat] * commands[delay], true.lag[seat] / lq.dt)
        believed_level = _follow(believed_level, told.gain[seat] * commands[believed_delay], believed_lag)[1]
        push = B @ u - lq.B[-1] @ evading
        middle, after = half_Ad @ d + half_G @ push, Ad @ d + G @ push
        rows += [after, level, believed_level, *commands[:-1]]
        Q, R = lq.Q[lq.kind[seat]], lq.R[lq.kind[seat]] / true.gain[seat] ** 2
        cost += share * lq.dt * ((d.T @ Q @ d + 4 * middle.T @ Q @ middle + after.T @ Q @ after) / 6 + u.T @ R @ u)
    return _Loop(np.vstack(rows), cost, offsets[..., :size])


def _follow(level: Floats, target: Floats, lag: float) -> tuple[Floats, Floats]:
    share, kept = follow(1.0, 0.0, lag)
    return target + share * (level - target), target + kept * (level - target)


def _dies_away(step: Floats) -> bool:
    """Whether the powers of a matrix vanish, by repeated squaring."""
    for _ in range(_DOUBLINGS):
        if not 1e-12 < (largest := np.abs(step).max()) < 1e100:
            return bool(largest <= 1e-12)
        step = step @ step
    return False


def _value_matrix(loop: _Loop, evaders_R: Floats | None) -> Floats | None:
    """X of the greatest cost state'X state / 2, or None if there is no bound. With no `evaders_R`, the evader coasts.

    It solves the discrete Riccati equation by the doubling algorithm.
    """
    k = len(loop.step)
    F, E, X, threat = loop.step[:, :k], loop.step[:, k:], loop.cost[:k, :k], np.zeros((k, k))
    if not _dies_away(F):
        return None
    if evaders_R is not None:
        price, cross = evaders_R - loop.cost[k:, k:], loop.cost[k:, :k]
        if np.linalg.eigvalsh(price)[0] <= 0:
            return None
        reply = np.linalg.solve(price, cross)
        F, X, threat = F + E @ reply, X + cross.T @ reply, E @ np.linalg.solve(price, E.T)
    for _ in range(_DOUBLINGS):  # X is the value over 1, 2, 4, ... ticks. That is finite while no eigenvalue reaches 1
        if np.abs(F).max() < 1e-9:
            return X
        pull = threat @ X
        if not np.abs(pull).max() < 1e100 or (np.trace(pull) >= 1 and np.linalg.eigvals(pull).real.max() >= 1):
            return None
        onward, spread = np.hsplit(np.linalg.solve(np.eye(k) - pull, np.hstack([F, threat])), 2)
        F, threat, X = F @ onward, threat + F @ spread @ F.T, X + F.T @ X @ onward
    return None
