"""A frame in the compiled tick: a row of floats that holds a `View`, and an environment's observation of it."""

from typing import NamedTuple

from nashwire_games.compiling import callable_from_compiled, rows_of
from nashwire_games.interface import Floats
from nashwire_games.pursuit.view import Pairing, View, is_captured
from nashwire_games.vectors import Vector, part


class FrameLayout(NamedTuple):
    """How much of each part of a view a frame holds. What no agent needs has the length 0."""

    means: int
    shown: int  # agents
    assignment: int
    captors: int


def frame_size(layout: FrameLayout, n: int) -> int:
    """How many floats a frame has, where a state has n."""
    return n + 1 + layout.means + layout.shown * (n + 2) + layout.assignment + layout.captors


def view_of(layout: FrameLayout, n: int, frame: Floats, age: int) -> View:
    """Name the parts of a frame that is `age` ticks old. They share its entries."""
    states, shown = n + 1 + layout.means, layout.shown
    ages, paired = states + shown * n, states + shown * (n + 2)
    return View(
        age,
        part(frame, 0, n),
        part(frame, n, 1),
        part(frame, n + 1, layout.means),
        rows_of(frame, states, shown, n),
        part(frame, ages, shown),
        part(frame, ages + shown, shown),
        Pairing(part(frame, paired, layout.assignment), part(frame, paired + layout.assignment, layout.captors)),
    )


def observation_size(agents: int, n: int) -> int:
    """How many numbers `observe` writes."""
    return 1 + n + (agents - 1) * (n + 2)


def observe(seat: int, sensed: Vector, view: View, dt: float, out: Floats) -> None:
    """Write 1 for being online, and the agent's own state. Then, once a frame has arrived, write a part for each other.

    That part is the other's state less the agent's own, its age in seconds, and whether it is in the team. With several
    evaders, the last is 0 for one that is captured, and 2 for a pursuer's own.
    """
    n, pairing = len(sensed), view.pairing
    out[0] = 1.0
    for i in range(n):
        out[1 + i] = sensed[i]
    others = rows_of(out, 1 + n, len(view.team) - 1, n + 2)
    for place in range(len(others) if view.age >= 0 else 0):
        other, row = place + (place >= seat), others[place]
        theirs, age, standing = view.states[other], view.ages[other], view.team[other]
        for i in range(n):
            row[i] = theirs[i] - sensed[i] if age >= 0 else 0.0
        if len(pairing.captors) > 1:
            is_own = seat < len(pairing.assignment) and pairing.assignment[seat] == other
            standing *= 0.0 if is_captured(pairing, other) else 2.0 if is_own else 1.0
        row[n], row[n + 1] = (view.age + age) * dt if age >= 0 else 0.0, standing


callable_from_compiled(view_of, observe)
