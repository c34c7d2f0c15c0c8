"""Every MQTT payload. docs/protocol.md says who sends what, and when."""

from typing import Annotated, Any, Final, Literal, get_args

import msgspec

PROTOCOL: Final = 1
MAX_AGENT_PAYLOAD = 64 * 1024

Json = Any
FaultKind = Literal["crash", "deaf", "mute", "delay", "jitter", "loss", "partition"]
Count = Annotated[int, msgspec.Meta(ge=0, le=2**31)]
Token = Annotated[str, msgspec.Meta(max_length=64)]
# JSON has no NaN. The bound keeps a sum of squares finite too.
Numbers = list[Annotated[float, msgspec.Meta(ge=-1e100, le=1e100)]]


class Disturbance(msgspec.Struct, frozen=True, kw_only=True):
    """A simulated fault on one agent's link, in ticks. It holds from `start` to just before `stop`."""

    kind: FaultKind
    start: int
    stop: int | None
    up: bool
    down: bool
    delay: int
    jitter: int
    loss: float
    burst: Annotated[int, msgspec.Meta(ge=1)]
    period: int = 0  # if not 0, it holds only for the first `on` ticks of each period
    on: int = 0
    platform: bool = False  # it cuts only policies and what the learner gets


class Message(msgspec.Struct, kw_only=True, omit_defaults=True, gc=False):
    """What every payload carries. `run` is empty and `epoch` 0 from an agent that has not been welcomed."""

    v: Literal[1]
    run: Token
    epoch: Count


class Hello(Message, kw_only=True):
    """An agent asks for a welcome or, naming the run, says that it is ready to play."""

    incarnation: Token
    host: Annotated[str, msgspec.Meta(max_length=255)] = ""
    pid: Count = 0
    # The bytes of topic and payload in a large report that follows, which the broker might drop without a word.
    report_size: Annotated[int, msgspec.Meta(ge=0, le=2 * MAX_AGENT_PAYLOAD)] = 0


class Report(Message, kw_only=True):
    """An agent's answer to one frame. An empty `action` says that it is there but not playing."""

    incarnation: Token
    tick: Count
    policy: Count
    action: Numbers
    state: Numbers = []
    sensed: Numbers = []
    send: bool | None = None  # its own trigger's verdict on passing this state to the other agents
    memory: bytes = b""  # if the frame asks for it: what the agent needs to go on after a restart of the platform


class Reports(Message, kw_only=True):
    """The reports of agents that share a process, by name. One of them sends it."""

    incarnation: Token
    reports: dict[str, Report]


class Bye(Message, kw_only=True):
    """An agent leaves or, if `all_seats`, all those of its process. The broker sends this as the last will."""

    incarnation: Token
    all_seats: bool = False
    failed: bool = False  # its behaviour raised an exception
    reason: Annotated[str, msgspec.Meta(max_length=20_000)] = ""


class Frame(Message, kw_only=True):
    """Opens a tick. `bodies` names each agent that is awaited but did not act in the last tick, with its true state."""

    tick: Count
    policy: Count
    view: Json
    faults: Count = 0
    bodies: dict[str, list[float]] = {}
    views: dict[str, Json] = {}  # with a graph, each agent's own in place of `view`
    quiet: list[str] = []  # in real time: those who play this tick, but whose channel sends no report on it
    save: bool = False  # asks for each agent's memory


class Echo(Message, kw_only=True):
    """The platform's message to itself. Its return shows that the broker has passed on all that came before it."""

    count: Count


class Notice(Message, kw_only=True, tag_field="type", tag=str.lower):
    """Anything else that the platform says, to one agent or to all."""


class Rollcall(Notice, kw_only=True):
    """Asks for a hello."""


class Welcome(Notice, kw_only=True):
    """Gives a seat to one process, with all that it needs to play."""

    incarnation: Token
    game: str
    seat: Count
    seed: int
    dt: float
    patience: int = 2**31  # after more ticks than this without a frame, its simulated link counts as cut
    external: bool = False
    briefing: Json
    behaviour: str = ""  # the name of a plug-in that the agent has registered
    settings: dict[str, Json] = {}
    policy: "Policy"
    faults: "Faults"
    resume: "Resume | None" = None


class Resume(msgspec.Struct, kw_only=True):
    """An agent's state just before a tick, from a checkpoint. `link`, `due` and `versions` are the link model's."""

    tick: Count
    link: list[int]
    due: list[int]
    versions: list[int]
    views: dict[int, Json]  # by tick: the newest frame that has arrived, and those under way
    policies: list["Policy"]
    memory: bytes


class Policy(Notice, kw_only=True):
    """One agent's share of a policy. It holds from the first frame that names its version."""

    version: Count
    share: Json
    learned: dict[str, Json] = {}  # the arrays of a user's learner


class Faults(Notice, kw_only=True):
    """All that is simulated at one agent: the faults of its link, and the physics of its body as they are now."""

    version: Count
    disturbances: list[Disturbance]
    ring: Count = 1  # a power of two: a message that takes so many ticks never arrives
    plant: Json = None


class Refusal(Notice, kw_only=True):
    """Denies a seat to one process, which should exit."""

    incarnation: Token
    reason: str


class Halt(Notice, kw_only=True):
    """No frame follows for now: the run is paused, or it has ended."""

    reason: str
    final: bool


AnyNotice = Rollcall | Welcome | Policy | Faults | Refusal | Halt

encode = msgspec.json.Encoder().encode
decode_frame = msgspec.json.Decoder(Frame).decode
decode_notice = msgspec.json.Decoder(AnyNotice).decode
decode_hello = msgspec.json.Decoder(Hello).decode
decode_report = msgspec.json.Decoder(Report).decode
decode_reports = msgspec.json.Decoder(Reports).decode
decode_echo = msgspec.json.Decoder(Echo).decode
decode_bye = msgspec.json.Decoder(Bye).decode
# What a decoder raises on a payload that is not the message it expects.
MALFORMED = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)


def json_schema() -> dict[str, Json]:
    """One JSON Schema document, with each message under its name in `$defs`."""
    messages = [Frame, Hello, Report, Reports, Bye, Echo, *get_args(AnyNotice)]
    references, definitions = msgspec.json.schema_components(messages)
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", "anyOf": references, "$defs": definitions}
