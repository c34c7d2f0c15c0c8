"""The keys of a soccer scenario's `[task]` table, which makes a short episode of a match."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from nashwire_schemas.scenario import AnyCase, Table


def _on_pitch(numbers: list[float]) -> list[float]:
    if len(numbers) not in (2, 4):
        raise ValueError("give a point [x, y], or a box [least x, least y, greatest x, greatest y]")
    if max(map(abs, numbers[::2])) > 52.5 or max(map(abs, numbers[1::2])) > 34:
        raise ValueError("it is off the pitch. Keep x within 52.5 and y within 34 of 0")
    if numbers[0] > numbers[-2] or numbers[1] > numbers[-1]:
        raise ValueError("give the least x and y first, and then the greatest")
    return numbers


Place = Annotated[list[float], Field(max_length=4), AfterValidator(_on_pitch)]
Places = Annotated[list[Place], Field(min_length=1, max_length=11)]


class Start(Table):
    """Where an episode begins. A place is a point `[x, y]`, or a box from which the seed draws one."""

    ball: Place | None = None
    """The ball's place. By default it and the players start [as the kind of task has them](tasks.md#starts)."""
    left: Places | None = None
    """A place for each shirt. The last also serves any further players."""
    right: Places | None = None
    """The same for the right team."""
    mode: Annotated[Literal["play_on", "kick_in", "corner_kick", "free_kick"], AnyCase] = "play_on"
    """Open play, or a restart for the left team."""


class Task(Table):
    """A short episode for learning. A box is `[least x, least y, greatest x, greatest y]`."""

    kind: Annotated[Literal["keepaway", "attack"], AnyCase]
    """Whether the left team keeps the ball, or attacks the goal on the right."""
    region: Annotated[Place, Field(min_length=4)] = Field(
        default_factory=lambda keys: [-10.0, -10, 10, 10] if keys.get("kind") == "keepaway" else [0.0, -34, 52.5, 34]
    )
    """The box that the ball must stay in. By default 20 by 20 m in keepaway, and the right half in an attack."""
    take_cycles: Annotated[int, Field(ge=1, le=100_000)] = 4
    """The right team has taken the ball after this many cycles within reach of it."""
    untouched: Annotated[float, Field(ge=0.1, le=7200)] | None = None
    """Seconds without a touch that end the episode. By default there is no limit."""
    offside: bool = False
    """Whether offside is called."""
    start: Start = Field(default_factory=Start)
    """Where the episode begins."""
