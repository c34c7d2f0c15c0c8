"""How good a linear policy is, and how good the play in a run was. docs/results.md defines the figures."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from nashwire_games.interface import Arrays, Floats, Mask
from nashwire_games.pursuit.lq.nash import Solution, group_basis
from nashwire_games.pursuit.lq.parameters import LQParameters
from nashwire_games.pursuit.lq.riccati import NoSolution, solve_riccati
from nashwire_schemas.pursuit import MAX_STACKED_STATES

_BLOCK = 2**20  # numbers at a time, which bounds the memory that a large team needs


def mean_weights(lq: LQParameters, members: Mask) -> Floats:
    """The weights with which a frame averages the members' offsets, (groups, N)."""
    weights = lq.basis * members
    scaled: Floats = weights / np.maximum(np.square(weights).sum(axis=1, keepdims=True), 1e-300)
    return scaled


def one_group_each(lq: LQParameters, policy: Arrays, members: Mask) -> tuple[LQParameters, Arrays]:
    """The same game and policy with a mean for each pursuer, so that `shared` can hold `dense_gains` too."""
    seats, m, n = policy["own"].shape
    shared = np.einsum("imgn,gj->imjn", policy["shared"].reshape(seats, m, -1, n), mean_weights(lq, members))
    gains = policy["dense_gains"] * np.repeat(members, n) if "dense_gains" in policy else 0.0
    return replace(lq, basis=np.eye(seats - 1)), {"own": policy["own"], "shared": shared.reshape(seats, m, -1) + gains}


def distance(lq: LQParameters, policy: Arrays, ideal: Arrays, members: Mask, *, evader: bool = True) -> float:
    """|K - K*| / |K*| in the Frobenius norm, where u = -K d for the members and perhaps the evader. d is in `units`."""
    weights, rows = mean_weights(lq, members)[:, members], np.append(members, True)

    def squared_norm(own: Floats, shared: Floats) -> float:
        own, shared = own[rows] * lq.units, shared[rows].reshape(rows.sum(), own.shape[1], len(weights), -1) * lq.units
        shared[-1] *= evader
        on_self = np.einsum("gi,imgn->imn", weights, shared[:-1])
        return float((own[:-1] * (own[:-1] + 2 * on_self)).sum() + (shared * (weights @ weights.T @ shared)).sum())

    error = squared_norm(policy["own"] - ideal["own"], policy["shared"] - ideal["shared"])
    return float(np.sqrt(max(error, 0.0) / max(squared_norm(ideal["own"], ideal["shared"]), 1e-300)))


Value: TypeAlias = Callable[[Floats], float]  # of the states of all agents, (N + 1, n)


def best_response(A: Floats, lq: LQParameters, policy: Arrays, members: Mask) -> Value | None:
    """The greatest J that an evader can get against the members' gains, as a function of the start. It may be infinite.

    With F the pursuers' closed loop and C its cost, that is d'X d / (2 N), where F'X + X F + X S_e X + C = 0. The
    evader and the means act only on the span of some W, so it is solved there. Outside it each pursuer has its own
    Lyapunov equation. None if no W of a size that can be solved holds the gains.
    """
    kind, n, square = lq.kind[:-1][members], len(A), np.outer(lq.units, lq.units)
    own, shared = policy["own"][:-1][members], policy["shared"][:-1][members]
    N, m = own.shape[:2]
    seen: dict[bytes, int] = {}
    rows = np.hstack([kind[:, None], own.reshape(N, -1), shared.reshape(N, -1)])
    label = np.array([seen.setdefault(row.tobytes(), len(seen)) for row in rows])
    sizes = np.bincount(label)
    W, apart, gains = group_basis(lq, members)[0], np.ones(N, dtype=bool), rows[:, 1:]
    if not lq.blended or np.abs(gains - W @ (W.T @ gains)).max() > 1e-6 * np.abs(gains).max():
        if len(sizes) * n > MAX_STACKED_STATES:
            return None
        W, apart = np.eye(len(sizes))[label] / np.sqrt(sizes), sizes[label] > 1
    r = W.shape[1]
    pairs = (W[:, :, None] * W[:, None]).reshape(N, r * r).T

    def projected(blocks: Floats) -> Floats:
        return (pairs @ blocks.reshape(N, n * n)).reshape(r, r, n, n).swapaxes(1, 2).reshape(r * n, r * n)

    # All is in the game's own units from here on.
    B, R, own = lq.B[kind] / (lq.rate * lq.units[:, None]), lq.R[kind] / lq.cost_unit, own * lq.units
    F = A / lq.rate * lq.units / lq.units[:, None] - B @ own
    C = lq.Q[kind] * square / lq.cost_unit + own.mT @ R @ own
    on_z = np.einsum("imgn,gh->imhn", shared.reshape(N, m, -1, n) * lq.units, mean_weights(lq, members)[:, members] @ W)
    on_z, total = on_z.reshape(N, m, r * n), W.sum(axis=0)
    push, cross = ((W.T @ (M @ on_z).reshape(N, -1)).reshape(r * n, r * n) for M in (B, own.mT @ R))
    cost = projected(C) + cross + cross.T + on_z.reshape(N * m, -1).T @ (R @ on_z).reshape(N * m, -1)
    threat = np.kron(np.outer(total, total) / N, lq.S[-1] / square * lq.cost_unit / lq.rate**2)
    loop = projected(F) - push
    F, C = np.where(apart[:, None, None], F, -np.eye(n)), C * apart[:, None, None]
    first = np.unique(label, return_index=True)[1]
    try:
        X, Y = solve_riccati(
            np.array([loop, projected(F)]), np.array([-threat, 0 * threat]), np.array([cost, projected(C)])
        )
        each = Y[None] if r == 1 else solve_riccati(F[first], 0 * C[first], C[first])
    except NoSolution:
        return _infinite
    scale, own = lq.cost_unit / lq.rate / square, np.zeros((len(members), n, n))
    own[members] = scale * each[label]
    return Solution(policy, members, own, W, np.tile(scale, (r, r)) * (X - Y)).value


def _infinite(starts: Floats) -> float:
    return np.inf


def regrets(lq: LQParameters, nash: Arrays, bodies: Floats, controls: Floats) -> Floats:
    """1/2 integral(mean_i |u_i - u_i*|^2_R) and 1/2 integral |u_e - u_e*|^2_R, where u* is the Nash control.

    `bodies` is (ticks + 1, agents, n) and `controls` (ticks, agents, m). Over a tick u is held and u* taken as linear.
    """
    weights, R = mean_weights(lq, np.ones(len(lq.kind) - 1, dtype=bool)), lq.R[lq.kind]
    total, block = np.zeros(len(R)), max(1, _BLOCK // bodies[0].size)
    for first in range(0, len(controls), block):
        x, u = bodies[first : first + block + 1], controls[first : first + block].transpose(1, 2, 0)
        d = x - x[:, -1:]
        best = -nash["own"] @ d.transpose(1, 2, 0) - nash["shared"] @ (weights @ d[:, :-1]).reshape(len(d), -1).T
        early, late = u - best[..., :-1], u - best[..., 1:]
        total += np.einsum("imt,imt->i", R @ early, early + late) + np.einsum("imt,imt->i", R @ late, late)
    sides: Floats = lq.dt / 6 * np.array([total[:-1].mean(), total[-1]])
    return sides
