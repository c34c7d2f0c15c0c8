"""What the two forms of the built-in agents' policy have in common."""

import copy
from abc import ABC, abstractmethod
from typing import NamedTuple, Self

from nashwire_games.interface import Arrays, Floats, Ints, Policies
from nashwire_games.pursuit.estimates import LOOP, holds_estimates
from nashwire_games.pursuit.policies.loops import SeatLoops, seat_loops
from nashwire_games.pursuit.setup.rules import Rules
from nashwire_schemas.messages import Json


class SeatPolicies(NamedTuple):
    """The fields of `AgentPolicy`, each with one more axis in front, for the seats."""

    own: Floats
    probe: Floats
    shared: Floats
    dense: Floats
    law: Ints
    duels: Floats
    network: Floats


class PolicyForm(Policies, ABC):
    """Which arrays a policy has in one game."""

    starts: Floats
    sensed_starts: Floats

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self._loops: tuple[Arrays, SeatLoops] | None = None

    def started_from(self, starts: Floats, sensed_starts: Floats) -> Self:
        """The same form for a run with these starts, (agents, n), and these first readings of them."""
        form = copy.copy(self)
        form.starts, form.sensed_starts = starts, sensed_starts
        return form

    def loops(self, policy: Arrays) -> SeatLoops:
        """What each agent is told of its own loop. It is computed once for each policy."""
        if self._loops is None or self._loops[0] is not policy:
            self._loops = policy, seat_loops(self.rules, policy)
        return self._loops[1]

    def overlay(self, built_in: Arrays, pushed: Arrays) -> Arrays:
        """The estimates stay the platform's, also if a learner sends back the policy that it was shown."""
        return built_in | {name: array for name, array in pushed.items() if not name.startswith(LOOP)}

    def loop_share(self, policy: Arrays, seat: int) -> dict[str, Json]:
        """One agent's part of `loops` in a message, if the policy holds estimates."""
        if not holds_estimates(policy):
            return {}
        loops, m = self.loops(policy), self.rules.inputs[seat]
        share = {name: getattr(loops, name)[seat].tolist() for name in ("delay", "lag", "gain", "drift", "G")}
        return {"loop": share | {"trim": loops.trim[seat, :m].tolist(), "Bd": loops.Bd[seat, :, :m].tolist()}}

    @abstractmethod
    def room(self) -> SeatPolicies:
        """Arrays of zeros that can hold any policy of this game."""

    @abstractmethod
    def by_seat(self, policy: Arrays) -> SeatPolicies:
        """What each agent plays. A part that this policy does not have is empty."""

    @abstractmethod
    def share(self, policy: Arrays, seat: int) -> dict[str, Json]:
        """One agent's arrays, by their names in a message."""
