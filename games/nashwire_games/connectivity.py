"""Which agents a communication graph keeps out of the game."""

from collections.abc import Sequence

import numpy as np

from nashwire_games.interface import Floats, Mask
from nashwire_schemas.scenario import Graph


def cut_off(linked: Mask, sides: Sequence[int]) -> Mask:
    """The agents from which no path along `linked`, (agents, agents), leads to another side."""
    reached: Mask = np.asarray((linked & np.not_equal.outer(sides, sides)).any(axis=1) | (max(sides) == 0))
    frontier = reached
    while frontier.any():
        frontier = linked[frontier].any(axis=0) & ~reached
        reached = reached | frontier
    return ~reached


def isolated(graph: Graph, agents: tuple[str, ...], sides: list[int], positions: Floats) -> Mask:
    """The agents that are `cut_off` as the game begins. Nothing of theirs may reach the others, not even a scale."""
    if not graph.is_set:
        return np.zeros(len(positions), bool)
    near = np.linalg.norm(positions[:, None] - positions, axis=2) <= (graph.range or np.inf)
    return cut_off(graph.table(agents, sides) & near, sides)
