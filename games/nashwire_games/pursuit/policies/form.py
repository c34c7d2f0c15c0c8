"""What the two forms of the built-in agents' policy have in common."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from nashwire_games.interface import Arrays, Floats, Ints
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


class PolicyForm(ABC):
    """Which arrays a policy has in one game. The methods that `Game` has too are as it describes them."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules

    @abstractmethod
    def room(self) -> SeatPolicies:
        """Arrays of zeros that can hold any policy of this game."""

    @abstractmethod
    def by_seat(self, policy: Arrays) -> SeatPolicies:
        """What each agent plays. A part that this policy does not have is empty."""

    @abstractmethod
    def overlay(self, built_in: Arrays, pushed: Arrays) -> Arrays: ...

    @abstractmethod
    def known(self) -> Arrays: ...

    def labels(self) -> dict[str, list[list[str] | None]]:
        return {}

    def shapes(self) -> dict[str, tuple[int, ...]]:
        return {}

    def optional_arrays(self) -> dict[str, tuple[int, ...]]:
        return {}

    @abstractmethod
    def share(self, policy: Arrays, seat: int) -> dict[str, Json]:
        """One agent's arrays, by their names in a message."""
