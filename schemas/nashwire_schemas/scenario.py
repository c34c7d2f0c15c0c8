"""The scenario keys that every game has. A game's own model extends `Scenario`."""

import fnmatch
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, cast, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ModelWrapValidatorHandler, model_validator

from nashwire_schemas.errors import InputError
from nashwire_schemas.messages import Disturbance, FaultKind
from nashwire_schemas.rng import MAX_SEED

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

BUILT_IN = "builtin"
MAX_FAULTS = 1000
# The keys of `Channel` that say how to read a trace's file. They are used up when it is read.
TRACE_KEYS = [f"trace_{key}" for key in ("delay", "delay_unit", "round_trip", "time", "time_unit", "lost", "decimal")]
MAX_UNUSED_COLUMNS = 20  # of a trace, that are listed
MAX_PROCESSES = 65  # 64 pursuers and their evader

Seconds = Annotated[float, Field(ge=0, le=1e9)]
# Marks a key whose value is one of a few words, which people type in any letter case.
AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
# One name or a list of them. A name may have wildcards, as in pursuer-* or left-[2-5].
_Pattern = Annotated[str, Field(max_length=100), AnyCase]
Agents = _Pattern | Annotated[list[_Pattern], Field(max_length=1001, fail_fast=True)]
_Heading = Annotated[str, Field(max_length=200)]
_Entries = Annotated[list[Annotated[float, Field(ge=-1e30, le=1e30, strict=True)]], Field(max_length=1000)]
_MAX_PATTERNS = 20
_MAX_GRAPH_PATTERNS = 5000  # each is matched against every agent, and may join all to all

# The faults inside an agent's own loop.
HiddenKind = Literal["input_delay", "actuator", "stuck", "bias", "false_data", "lag", "drift"]
HIDDEN_KINDS: tuple[str, ...] = get_args(HiddenKind)
# The key that a kind of fault cannot do without.
_AMOUNTS = {kind: kind for kind in ("delay", "jitter", "loss", "bias", "lag", "drift")}
_AMOUNTS |= {"input_delay": "delay", "actuator": "gain", "false_data": "bias", "dos": "period"}
_SAMPLES = {"bias": "[0.5, 0, 0, 0]", "drift": "[0, 0, 0.5, 0]", "gain": "0.7", "period": "1 and duty = 0.3"}


def named_seats(key: str, patterns: str | list[str], agents: tuple[str, ...]) -> list[int]:
    seats, wanted = (
        {name: seat for seat, name in enumerate(agents)},
        [patterns] if isinstance(patterns, str) else patterns,
    )
    if sum(pattern not in seats for pattern in wanted) > _MAX_PATTERNS:
        raise InputError(f"{key}: more than {_MAX_PATTERNS} entries are not an agent's name. Use fewer patterns")
    named: set[int] = set()
    for pattern in wanted:
        found = {seats[name] for name in ([pattern] if pattern in seats else fnmatch.filter(agents, pattern))}
        if not found:
            known = ", ".join(agents if len(agents) < 7 else (*agents[:3], "...", *agents[-2:]))
            raise InputError(f"{key}: no agent is called {pattern!r}. Use one of {known}, or * for all")
        named |= found
    return sorted(named)


class Table(BaseModel):
    """A TOML table: unknown keys, NaN, infinity, and true or false for a number are errors."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True)

    @model_validator(mode="wrap")
    @classmethod
    def _no_truth_as_number(cls, given: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        table = validate(given)
        for key, value in given.items() if isinstance(given, dict) else ():
            if isinstance(value, bool) and type(getattr(table, key, None)) in (int, float):
                raise ValueError(f"{key} is {str(value).lower()}, but should be a number")
        return table


class Fault(Table):
    """A simulated fault. Its times are seconds of game time, rounded to ticks."""

    agent: Agents = "*"
    """The agents that it strikes: a name, a pattern such as `pursuer-*`, or a list of them."""
    edge: tuple[Agents, Agents] | None = None
    """In place of `agent`: the two ends of an edge of the graph. It then strikes that edge alone."""
    link: Annotated[Literal["all", "platform"], AnyCase] = "all"
    """With `platform`, a partition or dos cuts the agent off from the platform, and not from its neighbours."""
    kind: Annotated[Literal[FaultKind, "dos", HiddenKind], AnyCase]
    """What goes wrong: [on a link](faults.md#simulated-faults), or [in the agent's own
    loop](network.md#hidden-faults)."""
    name: Annotated[str, Field(max_length=100)] | None = None
    """A name by which to change it, as in `--set faults.NAME.delay=0.1`."""
    at: Seconds = 0.0
    """When it begins."""
    until: Seconds | None = None
    """When it ends. By default it lasts to the end of the run."""
    direction: Annotated[Literal["up", "down", "both"], AnyCase] = "both"
    """`up` is toward the platform, or on an edge from its first end to its second."""
    delay: Seconds = 0.0
    """Seconds that each message takes, in each direction. In an `input_delay`, seconds until a control acts."""
    jitter: Seconds = 0.0
    """Up to so many more seconds for each message, drawn uniformly."""
    loss: Annotated[float, Field(ge=0, le=1)] = 0.0
    """The chance that a message is lost."""
    burst: Seconds = 0.0
    """With `loss`: messages are lost in whole spans of this many seconds."""
    gain: Annotated[float, Field(ge=-1e6, le=1e6)] | None = None
    """For `actuator`: the factor on the control."""
    bias: _Entries | None = None
    """For `bias` and `false_data`: what is added to the state, with a number for each entry."""
    lag: Seconds | None = None
    """For `lag`: the time constant, in seconds, with which the control follows its command."""
    drift: _Entries | None = None
    """For `drift`: what is added to the state's rate of change, with a number for each entry."""
    period: Annotated[float, Field(gt=0, le=1e9)] | None = None
    """With `duty`: the fault comes and goes, once in so many seconds."""
    duty: Annotated[float, Field(gt=0, le=1)] | None = None
    """The share of each period, from its start, in which the fault is on."""

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if self.until is not None and self.until <= self.at:
            raise ValueError(f"until = {self.until} must come after at = {self.at}")
        amount, lossy = _AMOUNTS.get(self.kind), self.kind in ("delay", "jitter", "loss")
        if amount and (amount not in self.model_fields_set or getattr(self, amount) is None):
            raise ValueError(f"a {self.kind} fault needs its amount: add, say, {amount} = {_SAMPLES.get(amount, 0.2)}")
        given = [name for name in ("delay", "jitter", "loss", "burst") if getattr(self, name) and not lossy]
        given += [name for name in ("gain", "bias", "lag", "drift") if getattr(self, name) is not None]
        if stray := [name for name in given if name != amount]:
            raise ValueError(f"a {self.kind} fault takes no {stray[0]}: give that its own fault")
        if self.burst and "loss" not in self.model_fields_set:
            raise ValueError("burst is how long a loss lasts: add, say, loss = 0.2, or remove it")
        if (self.period is None) != (self.duty is None):
            raise ValueError("period and duty go together, as in period = 1 and duty = 0.3")
        cuts = self.kind in ("partition", "dos")
        if not (lossy or cuts) and (self.direction != "both" or self.edge):
            raise ValueError(f"a {self.kind} fault has no {'edge' if self.edge else 'direction'}: remove it")
        if self.link == "platform" and (self.edge or not cuts):
            raise ValueError('link = "platform" is for a partition or dos of an agent. Remove it')
        if self.edge and self.agent != "*":
            raise ValueError("a fault is on an agent or on an edge. Remove one")
        return self

    def seats(self, agents: tuple[str, ...]) -> list[int]:
        """The indices of the agents that this fault strikes. One on an edge strikes none."""
        return [] if self.edge else named_seats("faults.agent", self.agent, agents)

    def edge_ends(self, agents: tuple[str, ...]) -> list[list[int]]:
        """The indices of the agents at each end of its `edge`. A fault on an agent has no ends."""
        return [named_seats("faults.edge", end, agents) for end in self.edge or ()]

    @property
    def shapes_the_loop(self) -> bool:
        """Whether it changes how a body answers its commands."""
        return self.kind in ("input_delay", "actuator", "stuck", "lag", "drift")

    def is_on(self, tick: int, dt: float) -> bool:
        """Whether a fault that is at work in this tick is not in the pause of its period."""
        ticks = self.in_ticks(dt)
        return not ticks.period or (tick - ticks.start) % ticks.period < ticks.on

    def in_ticks(self, dt: float) -> Disturbance:
        """The fault as the link applies it. Times are rounded to ticks, but never down to nothing."""
        start, period = round(self.at / dt), whole_ticks(self.period or 0.0, dt)
        return Disturbance(
            kind=cast(FaultKind, "partition" if self.kind == "dos" else self.kind),
            start=start,
            # A fault that was lifted before it began is left with a far shorter span.
            stop=None if self.until is None else max(round(self.until / dt), start + (self.until - self.at > dt / 100)),
            up=self.direction != "down",
            down=self.direction != "up",
            delay=whole_ticks(self.delay, dt),
            jitter=whole_ticks(self.jitter, dt),
            loss=self.loss,
            burst=max(1, whole_ticks(self.burst, dt)),
            period=period,
            on=max(1, round(period * self.duty)) if self.duty else 0,
            platform=self.link == "platform",
        )


def whole_ticks(seconds: float, dt: float) -> int:
    """Rounded, but never down to nothing."""
    return max(int(seconds > 0), round(seconds / dt))


class Behaviour(Table):
    """A class of yours that chooses some agents' actions. A later entry overrides an earlier one."""

    agent: Agents
    """The agents that it plays: a name, a pattern or a list."""
    use: Annotated[str, Field(max_length=200)]
    """`FILE.py:CLASS`, the name of a registered class, or `builtin` for none."""
    name: Annotated[str, Field(max_length=100)] | None = None
    """A name by which to change it, as in `--set behaviours.NAME.use=builtin`."""
    settings: dict[str, Any] = {}
    """Keyword arguments for the class."""


class Network(Table):
    """How long the platform waits for silent agents, and how many processes it starts for them."""

    lost_after: Annotated[float, Field(gt=0, le=3600)] = 0.2
    """Seconds of silence after which an agent counts as lost: in real time, and under simulated faults. By default 0.2,
    and in a slow pursuit game half of the default `learner.interval`."""
    timeout: Annotated[float, Field(gt=0, le=3600)] = 5.0
    """Seconds that lockstep waits for an agent's process to answer a tick."""
    join_timeout: Annotated[float, Field(gt=0, le=86400)] = 60.0
    """Seconds to wait for the agents at the start, and for a broker that has gone."""
    processes: Annotated[int, Field(ge=1, le=MAX_PROCESSES)] | None = None
    """The agents that nashwire starts share this many processes. By default each has its own."""

    def patience(self, dt: float) -> int:
        """`lost_after` in ticks."""
        return whole_ticks(self.lost_after, dt)


class Edges(Table):
    """Who hears whom. With neither key, every agent hears every other."""

    edges: Annotated[list[tuple[Agents, Agents]], Field(max_length=500_000, fail_fast=True)] | None = None
    """Pairs of agents that hear each other. An end may be a pattern or a list. An edge to an opponent means that the
    two sense each other."""
    shape: Annotated[Literal["complete", "ring", "line", "star"], AnyCase] | None = None
    """Joins each side's agents in the order of their names; a star is about the first. Everyone then senses every
    opponent, unless `edges` joins two opponents."""

    def table(self, agents: tuple[str, ...], sides: list[int]) -> "NDArray[np.bool_]":
        """As (agents, agents). With a shape, every agent senses every opponent unless `edges` joins two opponents."""
        import numpy as np

        table = np.full((len(agents),) * 2, self.edges is None and self.shape is None)
        opposed, seats = np.not_equal.outer(sides, sides), {name: [seat] for seat, name in enumerate(agents)}
        for pair in self.edges or ():
            ends = (
                (isinstance(end, str) and seats.get(end)) or named_seats("graph.edges", end, agents) for end in pair
            )
            table[np.ix_(*ends)] = True
        if self.shape:
            table |= opposed & ~(table & opposed).any() | ~opposed & (self.shape == "complete")
            for side in set(sides):
                members = np.flatnonzero(np.equal(sides, side))
                table[members[0] if self.shape == "star" else members[:-1], members[1:]] = True
                table[members[0], members[-1]] |= self.shape == "ring"
        linked: NDArray[np.bool_] = (table | table.T) & ~np.eye(len(agents), dtype=bool)
        return linked


class GraphChange(Edges):
    at: Annotated[float, Field(gt=0, le=1e9)]
    """The time in seconds from which this table's `edges` and `shape` hold."""


class Graph(Edges):
    """The communication graph."""

    range: Annotated[float, Field(gt=0, le=1e100)] | None = None
    """An edge holds only while the true distance of its ends is at most this. Alone, it limits the complete graph."""
    relay: bool = True
    """Whether agents pass on what they know to their own side, by one hop in each tick."""
    changes: Annotated[list[GraphChange], Field(max_length=1000)] = []
    """Other graphs that take over during the run."""

    @property
    def is_set(self) -> bool:
        return bool(self.edges is not None or self.shape or self.range or self.changes)

    @model_validator(mode="after")
    def _few_patterns(self) -> Self:
        graphs: list[Edges] = [self, *self.changes]
        ends = (end for graph in graphs for pair in graph.edges or () for end in pair)
        names = (name for end in ends for name in ([end] if isinstance(end, str) else end))
        if sum("*" in name or "?" in name or "[" in name for name in names) > _MAX_GRAPH_PATTERNS:
            raise ValueError(f"its edges have more than {_MAX_GRAPH_PATTERNS:,} patterns. Name the agents instead")
        return self

    def tables(self, agents: tuple[str, ...], sides: list[int], dt: float) -> "dict[int, NDArray[np.bool_]]":
        """Each `table`, by the tick from which it holds, in order."""
        changes = {whole_ticks(change.at, dt): change for change in self.changes}
        if len(changes) < len(self.changes):
            raise InputError("graph.changes: two fall in the same tick. Keep one")
        return {tick: edges.table(agents, sides) for tick, edges in [(0, self), *sorted(changes.items())]}


class TraceReading(Table):
    """What was read from a trace's file. The figures are of the ticks that `channel.trace` holds."""

    file: Annotated[str, Field(max_length=300)]
    """The file's name."""
    columns: Annotated[str, Field(max_length=1000)]
    """The columns that were read, and their units."""
    unused: Annotated[list[_Heading], Field(max_length=MAX_UNUSED_COLUMNS)] = []
    """The headings of the other columns."""
    rows: Annotated[int, Field(ge=0)]
    """How many rows were read."""
    span: Annotated[float, Field(ge=0)]
    """The seconds that those rows cover."""
    repeats: bool
    """Whether the trace is shorter than the run, and so begins again."""
    median_delay: Seconds | None = None
    """The median delay in seconds, unless every message is lost."""
    loss: Annotated[float, Field(ge=0, le=1)]
    """The share of the ticks whose message is lost."""

    def in_words(self) -> str:
        rows = f"{self.rows:,} row{'s' * (self.rows != 1)} over {self.span:g} s{', repeated' * self.repeats}"
        delay = "no delay" if self.median_delay is None else f"median delay {self.median_delay * 1000:.6g} ms"
        unused = f" Not used: {', '.join(self.unused)}." if self.unused else ""
        return f"Trace {self.file}: {self.columns}. {rows}; {delay}; {100 * self.loss:.3g}% lost.{unused}"


class Channel(Table):
    """When and how each agent sends its state."""

    period: Seconds = 0.0
    """The least time in seconds between two messages of an agent. 0 allows one in each tick."""
    trigger: Annotated[float, Field(ge=0, le=1e100)] = 0.0
    """Send only when the receivers' prediction of the state is off by this much, in the Euclidean norm over all its
    entries. A behaviour's `should_send` takes its place."""
    heartbeat: Annotated[float, Field(gt=0, le=1e9)] | None = None
    """With a trigger, send after this many seconds all the same. By default 5 times `network.lost_after`."""
    quantum: Annotated[float, Field(ge=0, le=1e100)] = 0.0
    """Round each entry that is sent to a multiple of this."""
    bandwidth: Annotated[float, Field(gt=0, le=1e100)] | None = None
    """Bytes a second for each agent. A message arrives once all of it has been sent. By default there is no limit."""
    queue: Annotated[int, Field(ge=0, le=100_000)] = 8
    """How many messages may wait for the bandwidth. A further one is not sent."""
    trace: Annotated[list[Annotated[float, Field(ge=-1, le=1e9)]], Field(fail_fast=True)] = []
    """Recorded delay and loss: the path of a [CSV file](traces.md), or a delay in seconds for each tick, with
    -1 for a loss."""
    trace_delay: _Heading | None = None
    """The heading of the trace's column of delays, or `none`. By default it is [recognised](traces.md#columns)."""
    trace_delay_unit: Annotated[Literal["s", "ms", "us", "ns", "min", "h"], AnyCase] | None = None
    """The unit of those delays, if the file does not give it."""
    trace_round_trip: Annotated[Literal["half", "whole"], AnyCase] | None = None
    """If those delays are round trips: whether a message takes half of one, or the whole."""
    trace_time: _Heading | None = None
    """The heading of the trace's column of times. With `none`, each row is a tick."""
    trace_time_unit: Annotated[Literal["s", "ms", "us", "ns", "min", "h", "hhmmss"], AnyCase] | None = None
    """The unit of those times, if the file does not give it."""
    trace_lost: _Heading | None = None
    """The heading of the trace's column that marks lost messages, or `none`."""
    trace_decimal: Annotated[Literal["point", "comma"], AnyCase] | None = None
    """Which mark stands before the decimals in the trace, if its numbers do not show that."""
    trace_read: TraceReading | None = None
    """What was read from that file. nashwire writes this table into the stored scenario."""

    @property
    def is_set(self) -> bool:
        return bool(self.period or self.trigger or self.heartbeat or self.quantum or self.bandwidth or self.trace)

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if self.queue != 8 and not self.bandwidth:
            raise ValueError("queue is for messages that wait for the bandwidth. Add a bandwidth, or remove it")
        if self.heartbeat and self.heartbeat < self.period:
            raise ValueError(
                f"heartbeat = {self.heartbeat:g} asks for messages more often than period allows. Raise it"
            )
        if self.trace_read and not self.trace:
            raise ValueError("trace_read describes a trace, and there is none. Remove it")
        return self


class Learning(Table):
    """The learner: the part of the platform that turns the agents' reports into new policies."""

    interval: Annotated[float, Field(gt=0, le=1e9)] = 0.4
    """Seconds of game time between its updates. There is also one whenever an agent is lost or returns."""
    lag: Annotated[int, Field(ge=0, le=100_000)] = 1
    """Ticks from an update's data until its policy is sent. Real time does not wait for a learner that is slower."""
    use: Annotated[str, Field(max_length=200)] = BUILT_IN
    """[A learner of yours](plugins.md#learners), as `FILE.py:CLASS`."""
    settings: dict[str, Any] = {}
    """Keyword arguments for that class."""


class Scenario(Table):
    """What defines a run, together with its seed."""

    game: Annotated[str, AnyCase]
    """`pursuit`, `soccer`, or [a game of yours](plugins.md#games) as `FILE.py:CLASS`."""
    name: Annotated[str, Field(max_length=200)] = ""
    """Shown in lists of runs. By default it is the file's name."""
    seed: Annotated[int, Field(ge=0, le=MAX_SEED)] = 1
    """Decides every random number of the run. At most 2^63 - 1."""
    learner: Learning = Field(default_factory=Learning)
    """What learns, and how often."""
    network: Network = Field(default_factory=Network)
    """Timeouts and processes."""
    graph: Graph = Field(default_factory=Graph)
    """[Who hears whom](network.md#graphs). Not in soccer."""
    channel: Channel = Field(default_factory=Channel)
    """[When and how agents send their states](network.md#the-channel). Not in soccer."""
    faults: Annotated[list[Fault], Field(max_length=MAX_FAULTS)] = []
    """[Simulated faults](faults.md#simulated-faults)."""
    behaviours: Annotated[list[Behaviour], Field(max_length=1001)] = []
    """[Your own controllers](plugins.md#behaviours)."""
    external: Agents = []
    """The agents that [outside devices](devices.md) play: a name, a pattern or a list."""

    def external_seats(self, agents: tuple[str, ...]) -> list[int]:
        """The seats of outside devices."""
        return named_seats("external", self.external, agents)

    def behaviours_by_seat(self, agents: tuple[str, ...]) -> list[Behaviour | None]:
        """Each seat's plug-in, if it has one. A later entry overrides an earlier."""
        found: list[Behaviour | None] = [None] * len(agents)
        for behaviour in self.behaviours:
            for seat in named_seats("behaviours.agent", behaviour.agent, agents):
                found[seat] = None if behaviour.use.lower() == BUILT_IN else behaviour
        return found

    def as_table(self) -> dict[str, Any]:
        """Every key with its value, defaults included, so that a stored run outlives a change of defaults."""
        return self.model_dump(mode="json", exclude_none=True)
