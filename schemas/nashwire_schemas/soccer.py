"""The keys of a soccer scenario, and librcsc's formation files."""

import re
from collections.abc import Collection
from itertools import combinations, pairwise
from pathlib import Path
from statistics import fmean, pvariance
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, ConfigDict, Field, ValidationInfo, create_model, field_validator, model_validator

from nashwire_schemas.errors import InputError
from nashwire_schemas.files import parse_json, read_text
from nashwire_schemas.formation_text import parse_formation, require_delaunay
from nashwire_schemas.plans import Plans
from nashwire_schemas.scenario import BUILT_IN, AnyCase, Learning, Network, Scenario, Table
from nashwire_schemas.soccer_task import Task
from nashwire_schemas.validation import validated

MAX_SAMPLES = 1000
MAX_FORMATION_BYTES = 4 * 2**20
SHIRTS = range(1, 12)

Metres = Annotated[float, Field(ge=-100, le=100)]
_LINES = ("DF", "MF", "FW")


def _line(value: object) -> str:
    """librcsc calls a role Unknown if its file gave it no type."""
    return "MF" if (name := str(value).strip().upper()) in ("U", "UNK", "UNKNOWN") else name


Line = Annotated[Literal["G", "DF", "MF", "FW"], BeforeValidator(_line)]
Word = Annotated[str, AnyCase, Field(max_length=100)]
MethodName = Literal[
    "adaptive", "attack_q", "library", "plan_q", "psp", "random_plans", "safe_pass", "opponent_model", "q", "pitch_q"
]
# One method may be given bare, and several with commas between them.
_Listed = BeforeValidator(lambda value: value.split(",") if isinstance(value, str) else value)


def lines_by_depth(depths: list[float]) -> list[str]:
    """DF, MF or FW for each role, from its mean x: the three runs of sorted depths with the least squared spread."""
    order = sorted(range(len(depths)), key=depths.__getitem__)
    splits = (
        [order[start:stop] for start, stop in pairwise((0, *cuts, len(order)))]
        for cuts in combinations(range(1, len(order)), 2)
    )
    best = min(splits, key=lambda split: sum(len(run) * pvariance([depths[role] for role in run]) for run in split))
    lines = {role: line for line, run in zip(_LINES, best, strict=True) for role in run}
    return [lines[role] for role in sorted(lines)]


class Samples(Table):
    """A Delaunay formation as numbers. A formation file is stored in this form, and a request must use it."""

    balls: Annotated[list[tuple[Metres, Metres]], Field(min_length=3, max_length=MAX_SAMPLES)]
    """Sample places of the ball, as `[x, y]`."""
    positions: Annotated[
        list[Annotated[list[tuple[Metres, Metres]], Field(min_length=11, max_length=11)]], Field(max_length=MAX_SAMPLES)
    ]
    """For each of those, where the eleven roles stand."""
    lines: Annotated[list[Line], Field(min_length=11, max_length=11, validate_default=True)] = ["MF"] * 11
    """Each role's line. By default they are found from the roles' mean x."""

    @field_validator("lines")
    @classmethod
    def _inferred(cls, lines: list[str], info: ValidationInfo) -> list[str]:
        """Lines that do not tell the outfield roles apart come from the positions."""
        if len(set(lines[1:])) > 1 or not (positions := info.data.get("positions")):
            return lines
        keeper, *outfield = (fmean(x for x, _ in places) for places in zip(*positions, strict=True))
        return ["G" if keeper <= min(outfield) else lines[0], *lines_by_depth(outfield)]

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if len(self.balls) != len(self.positions):
            raise ValueError(f"{len(self.balls)} balls need as many sets of positions, not {len(self.positions)}")
        if len(set(self.balls)) < len(self.balls):
            raise ValueError("two samples have the same ball. Remove one")
        if self.lines[0] != "G" or "G" in self.lines[1:]:
            raise ValueError("role 1, and no other, must be the keeper: of type G, or else the deepest")
        return self


class Side(Table):
    """One team."""

    players: Annotated[int, Field(ge=0, le=11)] | None = None
    """How many players it has in a task. The right side may have none. By default the scenario's `players`."""
    style: Word = "balanced"
    """Its [way of playing](soccer.md#styles): a formation and the numbers of `tuning`."""
    formation: Word | Samples | None = None
    """`4-4-2`, `5-3-2`, `4-3-3`, `4-2-4`, or the path of a librcsc formation file. By default that of its style."""
    tuning: dict[Word, Annotated[float, Field(ge=-10_000, le=10_000)]] = Field(default_factory=dict)
    """[Numbers](#soccer-tuning) that replace those of its style."""
    vision: Annotated[Literal["full", "limited"], AnyCase] = "full"
    """Whether its players see everything, or have [the real server's senses](soccer.md#limited-vision)."""


class SoccerNetwork(Network):
    lost_after: Annotated[float, Field(gt=0, le=3600)] = 1.0
    """Seconds of silence after which a player's role is given to another."""


class SoccerLearning(Learning):
    """How the left team learns. A key that no method in use reads is refused."""

    interval: Annotated[float, Field(gt=0, le=1e6)] = 30.0
    """Seconds of game time between the coach's updates."""
    methods: Annotated[list[Annotated[MethodName, AnyCase]], _Listed, Field(max_length=100)] = Field(
        default_factory=list
    )
    """The methods that learn, as a list or with commas between them. By default none, but `train` uses `adaptive`, or
    `q` in a task."""
    start: Annotated[Literal["untrained", "shipped"], AnyCase] = "untrained"
    """`shipped` starts from the trained policy that comes with nashwire, unless `--policy` gives another."""
    exploration: Annotated[float, Field(ge=0, le=2)] = 1.0
    """A factor on the noise and step of `adaptive`, and on the epsilon of the Q-learners."""
    model: Annotated[Literal["trail", "network", "sbsp"], AnyCase] = "trail"
    """For `opponent_model`: the model that predicts where unseen opponents are."""


class SoccerScenario(Scenario):
    """A soccer match, or with a `task` a short episode."""

    players: Annotated[int, Field(ge=1, le=11)] = 11
    """Players a side. They are called `left-1`, `right-1` and so on, and in a match number 1 is the goalie."""
    duration: Annotated[float, Field(ge=0.2, le=7200)] = 600.0
    """Seconds on the match clock, in two halves. The clock stops after goals and offences, so a run has more ticks. In
    a task, the time limit."""
    noise: bool = True
    """The server's noise on movement, turns and kicks."""
    player_types: Annotated[Literal["default", "mixed"], AnyCase] = "mixed"
    """`mixed` draws 17 types of player from the seed, and gives both teams the same fastest ten. `default` uses the
    server's type 0."""
    left: Side = Field(default_factory=Side)
    """The team that starts on the left, and learns."""
    right: Side = Field(default_factory=Side)
    """Its opponent."""
    plans: Plans = Field(default_factory=list)
    """Team plans to add to the built-in ones, as tables or as the path of a plan file."""
    task: Task | None = None
    """Makes it a [task](tasks.md)."""
    actions: Annotated[Literal["commands", "hybrid", "skills"], AnyCase] | None = None
    """The [actions](tasks.md#actions) of an environment; anything else refuses this key. By default `skills` in a task,
    and `commands` in a match."""
    learner: SoccerLearning = Field(default_factory=SoccerLearning)
    network: SoccerNetwork = Field(default_factory=SoccerNetwork)

    def changed_keys(self) -> list[str]:
        """The keys that differ from their defaults, such as `noise` and `left.style`."""
        return [
            f"{key}.{inner}" if inner else key
            for key, value in self.model_dump(exclude_defaults=True).items()
            for inner in (value if isinstance(value, dict) else [""])
        ]

    def refuse_unused_keys(self, playing: Collection[str]) -> None:
        """Raise `InputError` for a key that a run ignores. `playing` has its scenario's and policy's methods."""
        if self.actions:
            raise InputError("actions has no effect outside an environment. Remove it, and give actions= to that")
        if self.task and self.task.kind == "keepaway":
            for key in (key for key in self.changed_keys() if key.endswith((".style", ".formation", ".tuning"))):
                raise InputError(f"{key} has no effect in keepaway, whose players keep no formation. Remove it")
        learning = self.learner.methods
        readers = {
            "learner.exploration": (learning, ("adaptive", "attack_q", "library", "plan_q", "q", "pitch_q")),
            "learner.model": (playing, ("opponent_model",)),
            "plans": (playing, ("random_plans", "plan_q", "psp")),
        }
        if self.learner.use.lower() == BUILT_IN:
            readers["learner.interval"] = playing, get_args(MethodName)
        for key in sorted(readers.keys() & self.changed_keys()):
            active, wanted = readers[key]
            if not set(active) & set(wanted):
                raise InputError(f"{key} has no effect unless learner.methods has one of {', '.join(wanted)}")


class _Part(Table):
    """Part of a formation file, which also has keys that only its editor uses."""

    model_config = ConfigDict(extra="ignore")


class _Point(_Part):
    x: Metres
    y: Metres


class _Role(_Part):
    number: Annotated[int, Field(ge=1, le=11)]
    type: Line = "MF"


_POINTS: dict[str, Any] = dict.fromkeys(("ball", *map(str, SHIRTS)), (_Point, ...))
_Sample = create_model("_Sample", __base__=_Part, **_POINTS)


class _Heading(_Part):
    method: str


class _FormationFile(_Part):
    role: Annotated[list[_Role], Field(max_length=100)]
    data: Annotated[list[_Sample], Field(min_length=3, max_length=MAX_SAMPLES)]  # type: ignore[valid-type]


def read_formation(path: Path) -> Samples:
    """The samples of one of librcsc's Delaunay formation files, in JSON, text or CSV."""
    text = read_text(path, MAX_FORMATION_BYTES)
    if not (found := re.match(r"(?:\s|#.*+)*+(?=\{)", text)):
        return validated(Samples, parse_formation(text, str(path)), str(path))
    content = parse_json(re.sub("#.*", "", found[0]) + text[found.end() :], str(path))
    require_delaunay(validated(_Heading, content, str(path)).method, str(path))
    file = validated(_FormationFile, content, str(path))
    roles = sorted(file.role, key=lambda role: role.number)
    if [role.number for role in roles] != list(SHIRTS):
        raise InputError(f"{path}: role must list each number from 1 to 11 once")
    points = [[(point.x, point.y) for _, point in sample] for sample in file.data]  # type: ignore[attr-defined]
    table = {
        "lines": [role.type for role in roles],
        "balls": [row[0] for row in points],
        "positions": [row[1:] for row in points],
    }
    return validated(Samples, table, str(path))
