"""The keys of a pursuit scenario. Shapes that depend on each other are checked where the matrices are built."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from nashwire_schemas.formula import Formula
from nashwire_schemas.scenario import BUILT_IN, AnyCase, Learning, Scenario, Table

MAX_PURSUERS = 1000
MAX_EVADERS = 200
MAX_OBSTACLES = 1000
MAX_STACKED_STATES = 400
MAX_CRITIC_STATES = 12  # a critic's regression grows with the fourth power of this

Number = Annotated[float, Field(ge=-1e30, le=1e30, strict=True)]
Size = Annotated[float, Field(ge=0, le=1e30)]
Limit = Annotated[float, Field(gt=0, le=1e30)]
Vector = Annotated[list[Number], Field(min_length=1, max_length=MAX_STACKED_STATES, fail_fast=True)]
Matrix = Annotated[list[Vector], Field(min_length=1, max_length=MAX_STACKED_STATES, fail_fast=True)]
Weight = Number | Vector | Matrix
Method = Annotated[Literal["adp", "q", "sysid", "neural", "paper", "exact", "none"], AnyCase]


Point = Annotated[list[Number], Field(min_length=1, max_length=3)]
Span = Annotated[list[Number], Field(min_length=2, max_length=2)]


Model = Annotated[Literal["linear", "simple", "unicycle", "dubins", "bicycle", "quadrotor"], AnyCase] | Formula


class Dynamics(Table):
    """How agents move. A control is held over each tick."""

    model: Model = "linear"
    """`linear` is `x' = A x + B u`. The others are [vehicles](chases.md#vehicles), and `FILE.py:FUNCTION` is [one of
    your own](chases.md#your-own)."""
    A: Matrix | None = None
    """The n by n state matrix of a linear model, as a list of rows."""
    B: Matrix | None = None
    """Its n by m input matrix."""
    position: Annotated[int, Field(ge=1)] | None = None
    """How many of a state's first entries are its position. Velocities, if any, come next. A linear model needs it,
    and so does a model of your own with more than two entries."""


class Obstacle(Table):
    """A disc, or in space a ball."""

    centre: Annotated[list[Number], Field(min_length=2, max_length=3)]
    """Its place. In space, a centre of two numbers makes an upright pillar."""
    radius: Limit
    """Its size."""


class Safety(Table):
    """The safety filter, which changes a control as little as it can to avoid a collision."""

    filter: bool = True
    """Whether it is on, wherever a collision is possible."""
    margin: Size = 0.1
    """The clearance that it keeps."""
    rate: Annotated[float, Field(ge=1e-9, le=1e9)] = 2.0
    """The gap beyond that margin may shrink by this many times itself in a second. It is at most 0.5 / `dt`, and the
    default is lowered to that."""


class Change(Table):
    """A change of the dynamics during a run. No agent is told, and no learner but `exact`."""

    at: Annotated[float, Field(gt=0, le=1e9)]
    """Its time in seconds. Two changes may not fall on one tick."""
    A: Matrix
    """The state matrix from then on."""

    def tick(self, dt: float) -> int:
        """The first tick that it holds for. Tick 0 belongs to `dynamics.A`."""
        return max(1, round(self.at / dt))


class Body(Table):
    """What every agent's table may hold. A weight is a number, a diagonal as a list, or a symmetric matrix."""

    state: Vector | None = None
    """Where it starts. By default the seed draws that, within `scatter`."""
    model: Model | None = None
    """How it moves. By default as `dynamics.model` says."""
    R: Weight | None = None
    """The weight of its control in the cost. It must be positive definite. A linear agent needs one; for a vehicle it
    is by default 1 for a pursuer and 2 for an evader."""
    B: Matrix | None = None
    """Its own input matrix, in place of `dynamics.B`."""
    max_acceleration: Limit | None = None
    """The greatest length of a linear agent's control."""
    max_speed: Limit | None = None
    """The greatest length of its velocity. A vehicle needs one."""
    max_turn_rate: Limit | None = None
    """In rad/s, for a unicycle or a Dubins car. By default 2."""
    wheelbase: Limit | None = None
    """The distance between a bicycle's axles. By default 0.5."""
    max_control: Annotated[list[Limit | Span], Field(min_length=1, max_length=MAX_STACKED_STATES)] | None = None
    """For each input, its greatest size or `[least, greatest]`, as in `[[0, 1.5], 2]`. The range must hold 0."""
    radius: Size = 0.0
    """Its size, for collisions. Capture is judged between centres."""


class Step(Table):
    """One step of a scripted evader, such as `{ at = 1.0, control = [2, 0] }`."""

    at: Annotated[float, Field(ge=0, le=1e9)]
    """Its time in seconds. Two steps may not fall on one tick."""
    control: Vector
    """The control from then on."""


class Evader(Body):
    """How an evader plays."""

    play: Annotated[Literal["nash", "optimal", "scripted", "random", "fleeing"], AnyCase] = "nash"
    """`nash` follows the learner. `optimal` plays the exact solution from the first tick. `scripted` follows `script`.
    `random` draws a normal control anew every 1.25 default intervals of the learner. `fleeing` goes straight away from
    the nearest pursuer."""
    method: Method | None = None
    """How a `nash` evader learns [on its own](pursuit.md#each-side-alone). By default it shares the pursuers'
    learner."""
    effort: Size = 1.0
    """The size of a random or fleeing evader's control. For a fleeing vehicle, a share of its top speed, up to 1."""
    script: Annotated[list[Step], Field(max_length=10_000)] = []
    """The steps of a scripted evader."""


class Evaders(Evader):
    """One of several evaders, or `count` alike ones."""

    count: Annotated[int, Field(ge=1, le=MAX_EVADERS)] = 1
    """How many evaders this entry stands for."""


_PLAIN_EVADER = Evaders.model_construct()


class Pursuer(Body):
    """One pursuer, or `count` alike ones."""

    Q: Weight | None = None
    """Its own weight, in place of the scenario's `Q`."""
    count: Annotated[int, Field(ge=1, le=MAX_PURSUERS)] = 1
    """How many pursuers this entry stands for."""


class Scatter(Table):
    """An agent with no `state` starts at random, uniformly within plus and minus these bounds, and beyond the
    `capture_radius` of the other side."""

    position: Size = 12.0
    """On each entry of its position."""
    velocity: Size = 3.0
    """On each entry of its velocity. Vehicles start at rest."""


class Noise(Table):
    """Gaussian noise, as standard deviations."""

    sensor: Size = 0.0
    """On each entry of a state that an agent senses."""
    process: Size = 0.0
    """What one second adds to each entry of a state after its position, or to all if there is no such entry."""


class PursuitLearning(Learning):
    """How the agents of a pursuit game learn."""

    interval: Annotated[float, Field(gt=0, le=1e9)] = 0.4
    """Seconds between updates, rounded to one tick or more. By default 0.71 over the [game's rate](pursuit.md#units),
    which is 0.4 in `pursuit`."""
    method: Method = "adp"
    """The [learning method](pursuit.md#learners). `none` keeps the first policy, and is the default beside
    `learner.use`."""
    communication: bool = True
    """If false, each pursuer plays its own game of one against one."""
    compensate: bool | None = None
    """Whether the [estimates](delay.md) of each agent's delay, gain, lag and drift are pushed with the policy, so that
    the agents allow for them. By default they are wherever a method or a class of yours learns, and wherever the safety
    filter is at work."""
    first_weights: Vector | None = None
    """The critic's weights that `paper` starts from. By default the published ones."""

    @model_validator(mode="before")
    @classmethod
    def _a_users_learner_runs_alone(cls, given: Any) -> Any:
        alone = isinstance(given, dict) and str(given.get("use", BUILT_IN)).lower() != BUILT_IN
        return {"method": "none"} | given if alone else given


class PursuitScenario(Scenario):
    """Pursuers against one evader or several."""

    dt: Annotated[float, Field(ge=1e-9, le=1e6)] = 0.01
    """Seconds in a tick."""
    duration: Annotated[float, Field(gt=0, le=1e9)] = 20.0
    """Seconds after which the evader has escaped."""
    capture_radius: Size = 0.05
    """A pursuer that comes this near to an evader captures it. 0 never captures."""
    Q: Weight | None = None
    """The weight of a pursuer's offset from the evader in the [cost](pursuit.md#the-game): a number, a diagonal or a
    symmetric matrix. It must be positive semidefinite. For vehicles it is by default 1."""
    bounds: Annotated[list[Limit], Field(max_length=MAX_STACKED_STATES)] | None = None
    """Walls: the half-width of the field on each axis. A wall stops the motion into it."""
    objective: Annotated[Literal["quadratic", "time", "target"], AnyCase] | Formula = "quadratic"
    """What the pursuers [minimise](chases.md#objectives). `FILE.py:FUNCTION` is [a cost of your
    own](chases.md#your-own-cost)."""
    target: Point | None = None
    """The point that is guarded, for the objective `target`."""
    dynamics: Dynamics
    """How agents move."""
    changes: Annotated[list[Change], Field(max_length=100)] = []
    """Changes of `dynamics.A` during the run."""
    pursuers: Annotated[list[Pursuer], Field(min_length=1, max_length=MAX_PURSUERS)]
    """The pursuers, called `pursuer-1` and so on."""
    evader: Evader = Field(default_factory=Evader)
    """The one evader, called `evader`. Beside `evaders`, it gives defaults for all of them."""
    evaders: Annotated[list[Evaders], Field(max_length=MAX_EVADERS)] = []
    """Several evaders, called `evader-1` and so on."""
    obstacles: Annotated[list[Obstacle], Field(max_length=MAX_OBSTACLES)] = []
    """Things to keep clear of."""
    safety: Safety = Field(default_factory=Safety)
    """The [safety filter](chase-methods.md#the-safety-filter)."""
    scatter: Scatter = Field(default_factory=Scatter)
    """Random starts."""
    noise: Noise = Field(default_factory=Noise)
    """Noise on sensors and on motion."""
    learner: PursuitLearning = Field(default_factory=PursuitLearning)

    def evader_entries(self) -> dict[str, Evaders]:
        """By their keys, with the defaults filled in."""
        shared = {name: value for name, value in vars(self.evader).items() if value != vars(_PLAIN_EVADER)[name]}
        if not self.evaders:
            return {"evader": _PLAIN_EVADER.model_copy(update=shared)}
        return {
            f"evaders.{number}": entry.model_copy(
                update={name: value for name, value in shared.items() if name not in entry.model_fields_set}
            )
            for number, entry in enumerate(self.evaders, 1)
        }

    def entries(self) -> dict[str, Pursuer | Evaders]:
        """The pursuers' and the evaders' tables by their keys, in the order of their seats."""
        return {f"pursuers.{number}": entry for number, entry in enumerate(self.pursuers, 1)} | self.evader_entries()

    def model_of(self, body: Body) -> Model:
        return body.model or self.dynamics.model

    def agent_names(self) -> tuple[str, ...]:
        """By seat."""
        pursuers, evaders = (sum(table.count for table in side) for side in (self.pursuers, self.evaders))
        evader_names = [f"evader-{number + 1}" for number in range(evaders)] or ["evader"]
        return *(f"pursuer-{number + 1}" for number in range(pursuers)), *evader_names

    @property
    def objective_name(self) -> str:
        """The objective, or `own` for a function of the user's."""
        return self.objective if isinstance(self.objective, str) else "own"

    @property
    def is_all_linear(self) -> bool:
        """Whether every agent's model is `linear`."""
        return all(self.model_of(body) == "linear" for body in self.entries().values())

    @property
    def is_one_linear_game(self) -> bool:
        """Whether it is a linear-quadratic game against one evader, but perhaps for its limits and obstacles."""
        return self.is_all_linear and self.objective == "quadratic" and sum(one.count for one in self.evaders) <= 1

    @property
    def is_chase(self) -> bool:
        """Whether it needs more than the linear-quadratic game has."""
        shaped = any(body.radius or body.max_control for body in self.entries().values())
        return shaped or bool(self.obstacles) or not self.is_one_linear_game

    @property
    def is_cluttered(self) -> bool:
        """Whether it has an obstacle, or an agent with a radius."""
        return bool(self.obstacles) or any(body.radius for body in self.entries().values())

    @property
    def safety_rate(self) -> float:
        """`safety.rate`, with its default lowered so that at most half of a gap may close in one tick."""
        return min(self.safety.rate, 0.5 / self.dt)

    def as_table(self) -> dict[str, Any]:
        table = super().as_table()
        if self.evaders:  # a default that is written out would hide the one in `evader`
            entries = self.evader_entries().values()
            table |= {"evader": {}, "evaders": [entry.model_dump(mode="json", exclude_none=True) for entry in entries]}
        return table

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if not self.evaders and "evader" not in self.model_fields_set:
            raise ValueError("evader is missing. Add a table [evader], or several [[evaders]]")
        if self.objective == "target" and self.target is None:
            raise ValueError("target is missing. Give the point that is guarded, as in target = [0, 0]")
        if any(self.model_of(body) == "linear" for body in self.entries().values()):
            for key in "A", "position":
                if getattr(self.dynamics, key) is None:
                    raise ValueError(f"dynamics.{key} is missing. Set it, or name a vehicle in dynamics.model")
        return self

    @model_validator(mode="after")
    def _neural_fits(self) -> Self:
        methods = {"learner": self.learner.method} | {key: one.method for key, one in self.evader_entries().items()}
        linear = any(self.model_of(body) == "linear" for body in self.entries().values())
        for key, method in methods.items():
            if method == "neural" and (linear or self.objective not in ("time", "target")):
                raise ValueError(
                    f"{key}.method: `neural` learns the objectives `time` and `target`, for vehicles. For a `linear` "
                    "model or another objective, use `adp`"
                )
        return self

    @model_validator(mode="after")
    def _each_key_takes_effect(self) -> Self:
        learner, evaders, bodies = self.learner, self.evader_entries(), list(self.entries().values())
        linear = [body for body in bodies if self.model_of(body) == "linear"]
        still = not linear or (self.dynamics.position or 0) >= len(self.dynamics.A or ())
        methods = {learner.method, *(evader.method or learner.method for evader in evaders.values())}
        cluttered, placed = self.is_cluttered, all(body.state for body in bodies)
        no_linear = "no agent's model is `linear`"
        idle: dict[str, tuple[object, str]] = {
            "learner.first_weights": (learner.first_weights and "paper" not in methods, "`paper` is not the method"),
            "learner.communication": (
                not learner.communication and (methods == {"none"} or self.objective in ("time", "target")),
                "the method is `none`" if methods == {"none"} else f"the objective is `{self.objective_name}`",
            ),
            "scatter": (placed and self.scatter != Scatter(), "every agent has a state"),
            "scatter.velocity": (
                still and self.scatter.velocity != Scatter().velocity,
                "a state is only a position" if linear else "vehicles start at rest",
            ),
            "Q": (self.Q is not None and all(one.Q is not None for one in self.pursuers), "every pursuer has its own"),
            "dynamics.A": (self.dynamics.A and not linear, no_linear),
            "dynamics.B": (
                self.dynamics.B and all(body.B for body in linear),
                "every agent has its own" if linear else no_linear,
            ),
            "changes": (self.changes and not linear, no_linear),
            "target": (self.target and self.objective != "target", "the objective is not `target`"),
            "safety": (self.safety != Safety() and not cluttered, "there is no obstacle, and no agent has a radius"),
            "evader.state": (self.evaders and self.evader.state, "each of `evaders` has a start of its own"),
        }
        for key, evader in evaders.items():
            idle |= {
                f"{key}.method": (evader.method and evader.play != "nash", f"{key}.play is not `nash`"),
                f"{key}.script": (evader.script and evader.play != "scripted", f"{key}.play is not `scripted`"),
                f"{key}.effort": (
                    evader.effort != 1 and evader.play not in ("random", "fleeing"),
                    f"{key}.play is neither `random` nor `fleeing`",
                ),
            }
        for key, body in self.entries().items():
            model = self.model_of(body)
            idle |= {
                f"{key}.B": (body.B and model != "linear", "its model is not `linear`"),
                f"{key}.max_acceleration": (
                    body.max_acceleration and model != "linear",
                    "its model is not `linear`: a vehicle's inputs are limited by max_control",
                ),
                f"{key}.wheelbase": (body.wheelbase and model != "bicycle", "its model is not `bicycle`"),
                f"{key}.max_turn_rate": (
                    body.max_turn_rate and model not in ("unicycle", "dubins"),
                    "its model is neither `unicycle` nor `dubins`",
                ),
            }
        for key, (unused, reason) in idle.items():
            if unused:
                raise ValueError(f"{key} would have no effect, since {reason}. Remove it")
        scripts = {f"{key}.script": [round(step.at / self.dt) for step in one.script] for key, one in evaders.items()}
        for key, ticks in ({"changes": [change.tick(self.dt) for change in self.changes]} | scripts).items():
            if len(set(ticks)) < len(ticks):
                raise ValueError(f"{key}: two entries fall on one tick, so one has no effect. Part them, or shorten dt")
        return self

    @model_validator(mode="after")
    def _no_key_would_be_capped(self) -> Self:
        too_fast = "rate" in self.safety.model_fields_set and self.safety.rate > self.safety_rate * (1 + 1e-9)
        if too_fast and self.is_cluttered:
            raise ValueError(
                f"safety.rate is {self.safety.rate:g}, but a filter that acts once a tick can keep no more than "
                f"0.5 / dt = {self.safety_rate:g}. Lower it, or shorten dt"
            )
        vehicles = any(self.model_of(body) != "linear" for body in self.entries().values())
        for key, evader in self.evader_entries().items():
            if vehicles and evader.play == "fleeing" and evader.effort > 1:
                raise ValueError(f"{key}.effort is a share of a fleeing vehicle's top speed. Make it at most 1")
        return self
