"""The policy of a linear-quadratic game against one evader: u = -own d - shared means, as docs/pursuit.md has it."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from nashwire_games.interface import Arrays, Mask
from nashwire_games.pursuit.assessment import assess
from nashwire_games.pursuit.lq.nash import idle_policy
from nashwire_games.pursuit.policies.form import PolicyForm, SeatPolicies
from nashwire_games.pursuit.setup.rules import Rules
from nashwire_schemas.errors import InputError
from nashwire_schemas.messages import Json
from nashwire_schemas.pursuit import MAX_STACKED_STATES
from nashwire_schemas.scenario import Fault


class Gains(PolicyForm):
    """A user's learner may also push `dense_gains`, which act on every pursuer's offset."""

    def __init__(self, rules: Rules) -> None:
        super().__init__(rules)
        self._lq = rules.linear_games[0].lq

    @cached_property
    def _empty(self) -> SeatPolicies:
        agents, idle = len(self.rules.agents), idle_policy(self._lq)
        dense, duels, network = np.zeros((agents, 0, 0)), np.zeros((agents, 0, 0, 0)), np.zeros((agents, 0))
        return SeatPolicies(
            idle["own"], idle["probe"], idle["shared"], dense, np.zeros(agents, np.int64), duels, network
        )

    def room(self) -> SeatPolicies:
        room = SeatPolicies._make(array.copy() for array in self._empty)
        return room._replace(dense=np.zeros(self.optional_arrays().get("dense_gains", room.dense.shape)))

    def by_seat(self, policy: Arrays) -> SeatPolicies:
        dense = policy.get("dense_gains", self._empty.dense)
        return self._empty._replace(own=policy["own"], probe=policy["probe"], shared=policy["shared"], dense=dense)

    def share(self, policy: Arrays, seat: int) -> dict[str, Json]:
        m = self.rules.inputs[seat]
        share = {name: policy[name][seat, :m].tolist() for name in ("own", "shared")}
        dense = {"gains": policy["dense_gains"][seat, :m].tolist()} if "dense_gains" in policy else {}
        return share | {"probe": float(policy["probe"][seat])} | dense

    def from_duels(self, policy: Arrays) -> Arrays:
        """The same play as gains, for a policy of duels. Release 0.3.0 stored those for one of `[[evaders]]`."""
        lq, duels, pursuers = self._lq, policy["duels"], self.rules.pursuers
        if duels.shape != (pursuers + 1, len(lq.B) - 1, *self._empty.own.shape[1:]) or "own" not in policy:
            raise InputError("policy: it is for other agents than this scenario has. Use one made for this scenario")
        # Each agent's gain on each pursuer's offset, through the mean of all, and then on the frame's means.
        through_mean = np.empty((pursuers + 1, pursuers, *duels.shape[2:]))
        through_mean[:-1], through_mean[-1] = (duels[:-1, 0] - policy["own"][:-1])[:, None], duels[-1, lq.kind[:-1]]
        shared = np.einsum("simn,gi->smgn", through_mean / pursuers, lq.basis).reshape(self._empty.shared.shape)
        own = policy["own"]
        if not self.rules.scenario.learner.communication:
            own, shared[:-1] = np.concatenate([duels[:-1, 0], own[-1:]]), 0.0
        return {name: policy[name] for name in policy.keys() & {"probe", "model"}} | {"own": own, "shared": shared}

    def overlay(self, built_in: Arrays, pushed: Arrays) -> Arrays:
        """Dense gains replace the built-in ones. An evader that is optimal, or has its own method, keeps its rows."""
        cleared = {name: 0 * built_in[name] for name in ("own", "shared") if "dense_gains" in pushed}
        policy, (evader,) = super().overlay(built_in | cleared, pushed), self.rules.scenario.evader_entries().values()
        if evader.play == "optimal" or evader.method:
            for name in policy.keys() & {"own", "shared", "probe", "dense_gains"}:
                policy[name] = policy[name].copy()
                policy[name][-1] = built_in[name][-1] if name != "dense_gains" else 0.0
        return policy

    def known(self) -> Arrays:
        lq = self._lq
        return {"Q": lq.Q[lq.kind[:-1]], "R": lq.R[lq.kind], "B": lq.B[lq.kind], "start": self.sensed_starts.copy()}

    def assess(self, policy: Arrays, tick: int, team: Mask, faults: Sequence[Fault] = ()) -> dict[str, Json]:
        return assess(self.rules, self.starts, policy, tick, team, faults)

    def labels(self) -> dict[str, list[list[str] | None]]:
        entries = self.rules.blueprints[0].entries
        return {"own": [None, None, entries], "model": [entries, entries]}

    def shapes(self) -> dict[str, tuple[int, ...]]:
        return {name: array.shape for name, array in idle_policy(self._lq).items()}

    def optional_arrays(self) -> dict[str, tuple[int, ...]]:
        rules, stacked = self.rules, self.rules.pursuers * self.rules.body_size
        allowed = rules.has_users_learner and stacked <= MAX_STACKED_STATES
        return {"dense_gains": (len(rules.agents), rules.action_size, stacked)} if allowed else {}
