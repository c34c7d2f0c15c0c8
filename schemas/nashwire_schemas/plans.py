"""Team plans as data: a precondition, and stages that give roles something to do. docs/keys.md has the keys."""

from functools import cache
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from nashwire_schemas.files import parse_toml, read_text
from nashwire_schemas.scenario import AnyCase, Table
from nashwire_schemas.sizes import MAX_PLANS, MAX_STAGES
from nashwire_schemas.validation import validated

MAX_PLAN_BYTES = 2**20
BANDS = 6

# Near is the ball's side of the pitch as the plan begins.
PartName = Literal[
    "near_back",
    "far_back",
    "near_stopper",
    "far_stopper",
    "near_wing",
    "far_wing",
    "near_half",
    "far_half",
    "near_forward",
    "far_forward",
]
OptionName = Literal["hold", "dribble", "pass", "lead_pass", "through_pass", "shoot", "clear"]
Part = Annotated[PartName, AnyCase]
Amount = Annotated[float, Field(ge=-100, le=100)]
Offsets = dict[Part, tuple[Amount, Amount]]  # metres up the pitch, and towards the near touch line


class Stage(Table):
    """One step of a plan. A role is `near_` or `far_`, and then `back`, `stopper`, `wing`, `half` or `forward`."""

    seconds: Annotated[float, Field(ge=0.1, le=60)] = 3.0
    """The longest that the stage lasts."""
    runs: Offsets = Field(default_factory=dict)
    """By role, where to run: metres up the pitch and toward the near touch line, from the ball as the stage begins.
    Near is the ball's side of the pitch as the plan begins."""
    shifts: Offsets = Field(default_factory=dict)
    """The same, from the role's place in the formation."""
    pass_to: Part | None = None
    """A pass to this role gets 6 more points, and the stage ends when it has the ball."""
    prefer: dict[Annotated[OptionName, AnyCase], Amount] = Field(default_factory=dict)
    """Points added to `hold`, `dribble`, `pass`, `lead_pass`, `through_pass`, `shoot` or `clear`."""

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        for part in sorted(self.runs.keys() & self.shifts.keys()):
            raise ValueError(f"{part} is in both runs and shifts. Remove one")
        return self


class Plan(Table):
    """A set play. It can be chosen while all of its conditions hold, and one that is left out always holds."""

    name: Annotated[str, Field(min_length=1, max_length=100), AnyCase]
    """The name by which a policy knows it."""
    ball: Annotated[Literal["ours", "theirs"], AnyCase] = "ours"
    """Which team has the ball. The plan ends when the ball changes hands or play stops."""
    bands: Annotated[list[Annotated[int, Field(ge=1, le=BANDS)]], Field(min_length=1, max_length=BANDS)] | None = None
    """The sixths of the pitch that the ball may be in, from 1 at the own goal to 6."""
    lane: Annotated[Literal["centre", "flank"], AnyCase] | None = None
    """Whether the ball is in the middle third of the width, or outside it."""
    pressed: bool | None = None
    """Whether the team without the ball has a player within 4 m of it."""
    stages: Annotated[list[Stage], Field(min_length=1, max_length=MAX_STAGES)]
    """What the team does, in order."""


Plans = Annotated[list[Plan], Field(max_length=MAX_PLANS)]


class _PlanFile(Table):
    format: Literal[1]
    plans: Plans


def read_plans(path: Path) -> list[Plan]:
    """The plans of a TOML file."""
    return validated(_PlanFile, parse_toml(read_text(path, MAX_PLAN_BYTES), str(path)), str(path)).plans


@cache
def built_in_plans() -> list[Plan]:
    return read_plans(Path(__file__).with_suffix(".toml"))
