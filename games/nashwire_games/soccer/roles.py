"""Roles, numbered as in helios-base's formation files less one, and who fills them when players are missing."""

from collections.abc import Sequence

from nashwire_games.soccer.rules import NOBODY, TEAM

KEEPER = 0
# The line that a role belongs to. Each formation says which.
GOALKEEPER, DEFENDER, MIDFIELDER, FORWARD = range(4)
LINES = ("G", "DF", "MF", "FW")
# A short-handed team gives up roles from the end.
IMPORTANCE = (KEEPER, 1, 10, 2, 5, 3, 4, 6, 8, 9, 7)


def assign_roles(available: Sequence[bool]) -> list[int]:
    """The role of each of 11 shirts, or NOBODY, given which of a side's players are there.

    A player keeps its own role unless that is among those given up; then it takes over the most important vacancy.
    The answer depends on nothing else, so a player who returns gets its place back.
    """
    own = sorted(IMPORTANCE[: len(available)])
    needed = IMPORTANCE[: sum(available)]
    roles = [own[shirt] if shirt < len(available) and available[shirt] else NOBODY for shirt in range(TEAM)]
    vacant = [role for role in needed if role not in roles]
    spare = [shirt for shirt, role in enumerate(roles) if role != NOBODY and role not in needed]
    for shirt, role in zip(sorted(spare, key=lambda shirt: -IMPORTANCE.index(roles[shirt])), vacant, strict=True):
        roles[shirt] = role
    return roles
