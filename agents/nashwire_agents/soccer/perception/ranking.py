"""Finding the player of the least cost by `min` alone, since a processor cannot foresee the branches of a search."""

from nashwire_games.soccer.records import inner
from nashwire_games.soccer.rules import NOBODY

UNRANKED = 1 << 62


@inner
def ranked(cost: float, index: int, eligible: bool) -> int:
    """One number for a cost of 0 or more, to a millionth, and a player's index."""
    return int(min(cost, 1e9) * 1e6) << 5 | index | UNRANKED * (not eligible)


@inner
def first_of(least: int) -> int:
    """The player of the least of the `ranked` numbers, or NOBODY if none was eligible."""
    return least & 31 if least < UNRANKED else NOBODY
