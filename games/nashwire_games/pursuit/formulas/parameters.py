"""What the names of a function's parameters say about which of x, u, e and w each one takes."""

import itertools
import re
from collections.abc import Sequence

from nashwire_games.pursuit.formulas.listing import FormulaError

TIMES = "t", "_t", "time", "_time"

# The vectors that a name may stand for, if it has this word in it.
_MEANINGS = {
    **dict.fromkeys(("x", "state", "states"), "xe"),
    **dict.fromkeys(("u", "control", "controls", "ctrl", "cmd", "command", "action", "input", "inputs"), "uw"),
    **dict.fromkeys(("p", "pursuer"), "xu"),
    **dict.fromkeys(("e", "evader"), "ew"),
}


def meanings(name: str, vectors: Sequence[str]) -> set[str]:
    """The vectors that a parameter of this name may take: all of them, if the name says nothing."""
    if (name := name.strip("_").lower()) in vectors:
        return {name}
    words = list(name) if re.fullmatch(r"[xu][pe\d]", name) else name.split("_")
    return set(vectors).intersection(*(_MEANINGS[word] for word in words if word in _MEANINGS)) or set(vectors)


def vectors_taken(names: Sequence[str], vectors: Sequence[str]) -> list[str]:
    """The vector that each parameter takes. They are in the order of `vectors`, unless the names give another.

    Raises `FormulaError` if one is the time, or if the names contradict that order without settling another.
    """
    wanted = f"it takes ({', '.join(names)}), but should take ({', '.join(vectors)})"
    if len(names) != len(vectors):
        raise FormulaError(wanted)
    if times := [name for name in names if name in TIMES]:
        raise FormulaError(f"{wanted}: {times[0]} is taken for the time. Add the missing parameter, or rename it")
    allowed = [meanings(name, vectors) for name in names]
    orders = [order for order in itertools.permutations(vectors) if all(map(set.__contains__, allowed, order))]
    if tuple(vectors) in orders or (not orders and len(vectors) == 2):  # two names of one kind, as in (x, x_ref)
        return list(vectors)
    if len(orders) != 1 or set(vectors) in allowed:
        raise FormulaError(f"{wanted}, and its names suggest another order. Use those names, in any order")
    return list(orders[0])
