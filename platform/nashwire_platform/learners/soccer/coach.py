"""The coach keeps the important roles filled as players are lost and return."""

from __future__ import annotations

import numpy as np

from nashwire_games.interface import Arrays, Experience, Learner, Mask, Update
from nashwire_games.soccer.orders import plain_orders
from nashwire_games.soccer.roles import KEEPER, assign_roles
from nashwire_games.soccer.rules import SIDES
from nashwire_schemas.errors import InputError
from nashwire_schemas.policies import check_shapes


class Coach(Learner):
    """Gives both teams their orders. It takes all but the roles from a policy file, if there is one."""

    def __init__(self, side_size: int, policy: Arrays | None) -> None:
        self._orders = plain_orders(side_size)
        if policy is not None:
            check_shapes(policy, self._orders)
            if policy["lapses"].min() < 0 or policy["lapses"].sum(axis=(1, 2)).max() > 1:
                raise InputError("policy: lapses are chances, so none may be negative and their sum is at most 1")
            for name in policy.keys() - {"roles"}:
                self._orders[name][:] = policy[name]

    def first(self) -> Update:
        return Update(self.save())

    def update(self, tick: int, team: Mask, experience: Experience) -> Update:
        roles = np.array([assign_roles(side.tolist()) for side in team.reshape(2, -1)])
        if np.array_equal(roles, self._orders["roles"]):
            return Update(None)
        self._orders["roles"] = roles
        keepers = [f"{SIDES[side]}-{shirt + 1}" for side, shirt in np.argwhere(roles == KEEPER)]
        return Update(self.save(), {"keepers": keepers}, "roles reassigned")

    def save(self) -> Arrays:
        return {name: array.copy() for name, array in self._orders.items()}

    def load(self, saved: Arrays) -> None:
        self._orders = {name: saved[name].astype(array.dtype) for name, array in self._orders.items()}
