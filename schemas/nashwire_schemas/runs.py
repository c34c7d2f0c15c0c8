"""What is known of a run, as it is stored and as the API gives it."""

from dataclasses import dataclass, field
from typing import Any, Literal

Mode = Literal["local", "lockstep", "realtime"]
Status = Literal["waiting", "running", "paused", "finished", "stopped", "failed", "interrupted", "damaged"]
UNFINISHED = ("waiting", "running", "paused")
Labels = dict[str, list[list[str] | None]]  # by a policy's array: for each axis the names of its indices, or None


@dataclass(slots=True)
class AgentState:
    """One seat. Times are wall-clock seconds in real time; in the other modes all but the round trip are game time."""

    id: str
    status: Literal["waiting", "live", "late", "lost"] = "waiting"
    host: str | None = None
    pid: int | None = None
    policy: int = 0  # the version that it last reported
    round_trip_seconds: float | None = None  # from frame to report on the wire, averaged over about 20 ticks
    late_messages: int = 0  # frames and reports that arrived after their tick
    lost_messages: int = 0  # frames and reports that never arrived
    times_lost: int = 0
    detect_seconds: float | None = None  # at its last loss: from its last report to the verdict
    replan_seconds: float | None = None  # from that verdict to the push of a policy for those left
    recover_seconds: float | None = None  # from that verdict to its return


@dataclass(frozen=True, slots=True)
class Event:
    """Something that happened at a tick."""

    tick: int
    kind: str
    agent: str | None = None
    detail: str = ""


@dataclass(frozen=True, slots=True)
class Decision:
    """One update of the learner. It saw the run up to `asked`, and its result landed at `tick`."""

    asked: int
    tick: int
    version: int | None  # None: no policy was pushed
    facts: dict[str, Any]
    note: str


@dataclass(slots=True)
class RunInfo:
    """A run in brief."""

    run_id: str
    created: str  # ISO 8601, UTC
    name: str
    game: str
    seed: int
    mode: Mode | Literal["imported"]
    dt: float
    planned_ticks: int
    arena: str | None = None  # where agents that were started on their own meet it; None: one of its own
    starts_agents: bool = True  # but for outside devices
    episode: bool = False  # started by `--repeat`, not by a user, and deleted in its turn
    resumable: bool = False
    status: Status = "waiting"
    epoch: int = 1  # 1 more than the number of times it was resumed
    speed: float = 1.0
    ticks: int = 0
    digest: str | None = None
    error: str | None = None
    result: dict[str, Any] | None = None
    dropped: dict[str, int] = field(default_factory=dict)  # refused messages, by reason
    conclusion: list[str] = field(default_factory=list)  # the result in words
    series: str | None = None  # shared by the episodes that carry on from each other
    marked: bool = False  # by a user, so that `--keep` spares it
    compiling: bool = False  # a live run waits for its code to be compiled


@dataclass(frozen=True, slots=True)
class RunHeader:
    """What it takes to read a run's record and policies without its game."""

    release: str | None  # None: 0.2.0 or earlier
    rules_version: int
    agents: list[str]
    state_columns: list[str]
    action_columns: list[str]
    policy_labels: Labels
    settings: dict[str, Any]  # what decided the run besides its scenario's keys
    unknown_actions: list[str] = field(default_factory=list)  # agents for whom zeros stand in the record, not NaN
    sides: list[int] = field(default_factory=list)  # a number for each agent; empty in 0.2.0 and earlier
