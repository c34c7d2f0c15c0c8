"""Which team was at fault. The server's output names none, so it is matched with the text log of all commands."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

_COMMAND = re.compile(r"^(\d+),(\d+)\tRecv (\S+)_(\d+|Coach): (.*)", re.MULTILINE)


def illegal_commands(output: str, commands: str, teams: Sequence[str]) -> list[int]:
    """For each team, the messages that the server could not parse."""
    illegal = set(re.findall(r"Error parsing >(.*?)<?$", output, re.MULTILINE))
    counts = Counter(found[3] for found in _COMMAND.finditer(commands) if found[5] in illegal)
    return [counts[team] for team in teams]


def two_legged_dashes(commands: str, teams: Sequence[str]) -> list[int]:
    """For each team, the dashes that name a leg."""
    counts = Counter(found[3] for found in _COMMAND.finditer(commands) if "(dash (" in found[5])
    return [counts[team] for team in teams]


def missed_cycles(output: str, commands: str, teams: Sequence[str]) -> list[int]:
    """For each team, the cycles in which the server gave up waiting for the `(done)` of one of its clients."""
    missed = set(re.findall(r"Someone missed a cycle at (\d+)", output))
    cycles: dict[tuple[str, str], int] = {}  # the clock and the stopped clock, numbered in order
    done: dict[tuple[str, str], set[int]] = defaultdict(set)  # by team and client
    for found in _COMMAND.finditer(commands if missed else ""):
        cycle = cycles.setdefault((found[1], found[2]), len(cycles))
        if "(done)" in found[5] or "(bye)" in found[5]:
            done[found[3], found[4]].add(cycle)
    suspect = [cycle for (time, _), cycle in cycles.items() if time in missed]
    late = {
        (team, cycle)
        for (team, _), answered in done.items()
        for cycle in set(range(min(answered), max(answered) + 2)).intersection(suspect) - answered
    }
    return [sum(name == team for name, _ in late) for team in teams]
