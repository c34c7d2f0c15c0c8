"""The keys of a pursuit scenario. Shapes that depend on each other are checked where the matrices are built."""

from typing import Annotated, Literal

from pydantic import Field

from nashwire_schemas.scenario import AnyCase, Learning, Scenario, Table

MAX_PURSUERS = 1000
MAX_STACKED_STATES = 400

Number = Annotated[float, Field(ge=-1e12, le=1e12, strict=True)]
Size = Annotated[float, Field(ge=0, le=1e12)]
Vector = Annotated[list[Number], Field(min_length=1, max_length=MAX_STACKED_STATES)]
Matrix = Annotated[list[Vector], Field(min_length=1, max_length=MAX_STACKED_STATES)]
Weight = Number | Vector | Matrix


class Dynamics(Table):
    """x' = A x + B u, where the first `position` entries of x are the position."""

    A: Matrix
    B: Matrix | None = None
    position: Annotated[int, Field(ge=1)]


class Evader(Table):
    """Without a `state` the start is scattered from the seed."""

    state: Vector | None = None
    R: Weight
    B: Matrix | None = None


class Pursuer(Evader):
    """One pursuer, or `count` alike ones."""

    Q: Weight | None = None
    count: Annotated[int, Field(ge=1, le=MAX_PURSUERS)] = 1


class Scatter(Table):
    """Scattered starts are uniform within these bounds, either way."""

    position: Size = 12.0
    velocity: Size = 3.0


class Noise(Table):
    """Standard deviations."""

    sensor: Size = 0.0


class PursuitLearning(Learning):
    """`none` keeps the policy that the run starts with."""

    method: Annotated[Literal["adp", "paper", "exact", "none"], AnyCase] = "adp"
    communication: bool = True
    first_weights: Vector | None = None


class PursuitScenario(Scenario):
    """A linear-quadratic game of N pursuers against one evader."""

    dt: Annotated[float, Field(ge=1e-6, le=1e3)] = 0.01
    duration: Annotated[float, Field(gt=0, le=1e6)] = 20.0
    capture_radius: Size = 0.05
    Q: Weight | None = None
    dynamics: Dynamics
    pursuers: Annotated[list[Pursuer], Field(min_length=1, max_length=MAX_PURSUERS)]
    evader: Evader
    scatter: Scatter = Field(default_factory=Scatter)
    noise: Noise = Field(default_factory=Noise)
    learner: PursuitLearning = Field(default_factory=PursuitLearning)
