"""The game of agents whose actuators have gains other than 1, and who pay for what they command.

A command c that acts as u = g c costs c'R c = u'(R / g²) u. So in the applied controls it is the nominal game with
other weights, in which pursuers of one kind but of different gains form different groups.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nashwire_games.interface import Arrays, Floats, Ints, Mask
from nashwire_games.pursuit.lq.parameters import LQParameters

_MOST_NEW_KINDS = 7
_MOST_STATES = 200  # of a game whose kinds are split


class Weakened(NamedTuple):
    """A game with actuator gains. It converts policies between applied controls and commands."""

    lq: LQParameters  # in the applied controls. Its scales are those of the nominal game
    gains: Floats  # (agents,)
    parents: Ints  # (groups,): the mean of a frame that holds each group of `lq`
    is_exact: bool  # whether each agent's weight is that of its own gain, and not that of a like one

    def as_commands(self, policy: Arrays) -> Arrays:
        """A policy of `lq` as the agents can play it. A frame's one mean of a kind stands in for its groups' means."""
        shared = policy["shared"].reshape(*policy["own"].shape[:2], len(self.parents), -1)
        joined = np.einsum("imgn,gh->imhn", shared, np.eye(self.parents.max() + 1)[self.parents])
        gains = self.gains[:, None, None]
        return policy | {"own": policy["own"] / gains, "shared": joined.reshape(*shared.shape[:2], -1) / gains}

    def as_applied(self, policy: Arrays, members: Mask) -> Arrays:
        """The gains of a policy that these pursuers are sent, as a policy of `lq`. Nothing is lost."""
        applied: Arrays = {
            name: policy[name] * self.gains[:, None, None]
            for name in ("own", "shared", "dense_gains")
            if name in policy
        }
        if len(self.parents) > self.parents.max() + 1:
            sizes = self.lq.basis @ members
            shares = sizes / np.maximum(np.bincount(self.parents, sizes), 1)[self.parents]
            shared = applied["shared"].reshape(*applied["own"].shape[:2], self.parents.max() + 1, -1)
            applied["shared"] = (shared[:, :, self.parents] * shares[:, None]).reshape(*shared.shape[:2], -1)
        return applied


def weakened(lq: LQParameters, gains: Floats, tolerance: float) -> Weakened:
    """The game with these gains, none of them 0. Those of a kind that differ by less than the `tolerance` count as one.

    If that makes too many kinds, all pursuers count as having their root mean square gain.
    """
    sizes, kinds = np.abs(gains[:-1]), lq.kind[:-1]
    order, kind = np.lexsort((sizes, kinds)), np.empty_like(kinds)
    begins = (np.diff(kinds[order]) != 0) | (np.diff(sizes[order]) > tolerance * sizes[order][1:])
    kind[order] = np.append(0, np.cumsum(begins))
    count, basis, parents = kind.max() + 1, lq.basis, np.arange(len(lq.basis))
    squares, added = np.bincount(kind, sizes**2) / np.bincount(kind), count - (len(lq.B) - 1)
    if lq.blended or added > _MOST_NEW_KINDS or (added and count * len(lq.units) > _MOST_STATES):
        kind, squares = kinds, np.full(len(lq.B) - 1, np.square(sizes).mean())
    former = np.append(kinds[np.unique(kind, return_index=True)[1]], lq.kind[-1])
    if len(former) > len(lq.B):
        basis, parents = 1.0 * (np.arange(count)[:, None] == kind), former[:-1]
    R = lq.R[former] / np.append(squares, gains[-1] ** 2)[:, None, None]
    game = replace(lq, B=lq.B[former], Q=lq.Q[former], R=R, kind=np.append(kind, len(former) - 1), basis=basis)
    vars(game).update(rate=lq.rate, cost_unit=lq.cost_unit, control_units=lq.control_units[former])
    return Weakened(game, gains, parents, bool(np.allclose(squares[kind], sizes**2, rtol=1e-9, atol=0.0)))
