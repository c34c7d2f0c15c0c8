"""Reads a stored pursuit run."""

from functools import cached_property

import numpy as np

from nashwire.reports.reader import Reader
from nashwire_games.interface import Arrays, Floats
from nashwire_schemas.messages import Json


class PursuitReader(Reader):
    text_figures = "captor", "value_matrix", "assignment", "captures", "why_no_exploitability"
    truth_figures = ("exploitable_without_bound",)

    @cached_property
    def pursuers(self) -> int:
        """How many there are. The evaders follow them."""
        return sum(name.startswith("pursuer") for name in self.header.agents)

    def shared(self, states: Floats) -> Arrays:
        """A chase's assignment, its collisions and the distance from any target. The verdict is in the result."""
        kept: tuple[str, ...] = "assignment:", "captor:", "collisions"
        if self.scenario.get("target") or self.header.rules_version < 3:  # a stored run keeps the tables that it had
            kept += ("target_distance",)
        return {name: column for name, column in super().shared(states).items() if name.startswith(kept)}

    def orders(self, states: Floats) -> Floats | None:
        """In a chase, (rows, agents): the seat of each pursuer's evader and of each evader's captor, or -1."""
        first = self._index.get(f"assignment:{self.header.agents[0]}")
        return None if first is None else states[:, first : first + len(self.header.agents)]

    def pictures(self, states: Floats) -> list[dict[str, Json]]:
        if (orders := self.orders(states)) is None:
            return [{"bodies": bodies} for bodies in self.agent_states(states, self.entries)]
        agents, split = len(self.header.agents), self.pursuers
        bodies = np.ascontiguousarray(states[:, : self._index[f"assignment:{self.header.agents[0]}"]])
        return [
            {"bodies": row.reshape(agents, -1), "assignment": seats[:split], "captors": seats[split:]}
            for row, seats in zip(bodies, orders.astype(int).tolist(), strict=True)
        ]
