"""Which columns of a trace hold its delays, times and losses, and in what units. A doubt is a question to the user."""

import itertools
import re
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from nashwire_schemas.errors import InputError
from nashwire_schemas.scenario import Channel
from nashwire_schemas.trace_table import NO_ANSWER, UNITS, Clock, Quantity, decimal_mark, quantity, words_of

NONE = "none"  # as the value of a key: no column has that role
HHMMSS = "hhmmss"  # as a unit: times of day without colons

_ROUND_TRIPS = {"rtt", "srtt", "roundtrip", "ping", "resptime"}
_DELAYS = {"delay", "latency", "owd", "lag"} | _ROUND_TRIPS
_TIMES = {"time", "timestamp", "datetime", "date", "stamp", "ts", "t", "elapsed", "epoch", "utc", HHMMSS}
_LOSSES = {"lost", "loss", "losses", "drop", "drops", "dropped", "timeout", "timeouts", "timedout", "failed"}
_ARRIVALS = {"received", "delivered", "success", "ok", "reachable"}
_NEGATIONS = {"not", "no", "non", "never", "without"}
# Words that change nothing of what a heading says about a loss.
_FILLERS = {"is", "was", "has", "flag", "status", "packet", "packets", "pkt", "message", "msg", "frame", "ping"}
_COUNTERS = {"seq", "sequence", "seqno", "id", "index", "no", "n", "number", "num", "packet", "sample", "tick"}
_COUNTERS |= {"idx", "nr", "i", "k", "count", "counter", "row", "step", "frame", "iteration", "probe", "message"}
_SPREADS = {"jitter", "var", "variance", "variation", "std", "stddev", "dev", "mdev"}  # of delays, and so no delays
_TSHARK_UNITS = {"icmp.resptime": "ms", "icmpv6.resptime": "ms"}
_TSHARK_UNITS |= dict.fromkeys(("frame.time_relative", "frame.time_epoch", "tcp.analysis.ack_rtt"), "s")
_TSHARK_FIELD = re.compile(r"(?:frame|icmp|icmpv6|tcp|_ws)\.\w")
_MEASUREMENT = re.compile(r"(?<![\w.:-])\d+(?:[.,]\d{3})*(?:[.,]\d+)?[a-z]*(?![\w.:-])")  # as in `<1ms` or `time=20`

_YES, _NO = {"1", "1.0", "1,0", "true", "t", "yes", "y"}, {"", "0", "0.0", "0,0", "false", "f", "no", "n"}
_FATES = dict.fromkeys(NO_ANSWER - {"", "-", "--", "nan", "na", "n/a", "null", "none"} | {"error"}, True)
_FATES |= dict.fromkeys(_ARRIVALS | {"reply"}, False)

# A column called just `delay` or `time` is in seconds, unless its numbers pass these. They may then be milliseconds.
_USUAL_DELAY, _LONGEST_DELAY = 1, 10
_LONG_STEP, _LONGEST_STEP, _MANY_ROWS = 5, 100, 30
_LONGEST_PING_MS = 1000
_LATEST_DATE = 1e10  # seconds since 1970
_SHORT_STEP, _SPREADSHEET_DAYS = 0.001, (30_000, 80_000)  # a spreadsheet's date is the number of days since 1900


@dataclass
class Column:
    """A column of the file, with the cells of its first rows."""

    index: int
    heading: str
    sample: list[str]
    delimiter: str
    given_mark: str | None  # the decimal mark, if a key gives it

    @cached_property
    def words(self) -> list[str]:
        return words_of(self.heading)

    @cached_property
    def name(self) -> str:
        """Its heading without the unit."""
        return " ".join(word for word in self.words if word not in UNITS)

    @cached_property
    def mark(self) -> str | None:
        return self.given_mark or decimal_mark(self.sample, self.delimiter)

    def quantity(self, cell: str) -> Quantity | None:
        return quantity(cell, self.mark, is_given=bool(self.given_mark))

    @cached_property
    def quantities(self) -> list[Quantity]:
        return [found for cell in self.sample if (found := self.quantity(cell))]

    @cached_property
    def steps(self) -> list[Decimal]:
        """From each number to the next."""
        return [after.number - before.number for before, after in itertools.pairwise(self.quantities)]

    @cached_property
    def often_falls(self) -> bool:
        """More often than a counter that starts again."""
        return 10 * sum(step < 0 for step in self.steps) > len(self.steps)

    @cached_property
    def stated_unit(self) -> str | None:
        """The unit that its heading ends with, or else that of its cells.

        `latency_us_east`, `delay_ms_us` and `delay (10 ms)` state none for certain.
        """
        *before, last = self.words or [""]
        is_certain = last in UNITS and UNITS.keys().isdisjoint(before) and not (before and before[-1].isdigit())
        in_heading = [UNITS[last]] if is_certain else [HHMMSS] * (last == HHMMSS)
        in_cells = (found.unit for found in self.quantities if found.unit)
        return _TSHARK_UNITS.get(self.heading.lower()) or next(itertools.chain(in_heading, in_cells), None)

    @cached_property
    def has_dates(self) -> bool:
        """Whether it holds dates or times of day."""
        return any(Clock().seconds(cell) is not None for cell in self.sample[:10])

    @cached_property
    def means_lost(self) -> dict[str, bool]:
        """For each cell that would say in this column what became of a message: whether it was lost."""
        if "status" in self.words and (_LOSSES | _ARRIVALS).isdisjoint(self.words):  # 0 or 1 could mean either
            return _FATES
        return _FATES | dict.fromkeys(_YES, self.yes_is_lost) | dict.fromkeys(_NO, not self.yes_is_lost)

    @cached_property
    def yes_is_lost(self) -> bool:
        """True for `lost` and `not_received`, and False for `received` and `no_loss`."""
        for before, word in itertools.pairwise(["", *self.words]):
            if word in _LOSSES | _ARRIVALS:
                return (word in _LOSSES) != (before in _NEGATIONS)
        return True

    @cached_property
    def is_called_lost(self) -> bool:
        return self.words in (["lost"], ["loss"])


@dataclass(frozen=True)
class Columns:
    """How a trace's rows are read."""

    delay: Column | None
    delay_unit: str
    round_trip: str | None  # "half" or "whole"
    time: Column | None
    time_unit: str | None  # None for dates and times of day
    lost: Column | None
    unused: list[Column]
    is_capture: bool  # of packets, as tshark's: a request has a row of its own, with no delay

    def in_words(self) -> str:
        trip = f", a round trip (channel.trace_round_trip = {self.round_trip})" if self.round_trip else ""
        unit = f" in {self.time_unit}" if self.time_unit else ""
        parts = [f"delay from {_shown(self.delay)} in {self.delay_unit}{trip}" if self.delay else "no delay"]
        parts += [f"time from {_shown(self.time)}{unit}" if self.time else "a row for each tick"]
        return "; ".join(parts + ([f"loss from {_shown(self.lost)}"] if self.lost else []))


def is_known(heading: str) -> bool:
    """Whether a heading has a word for a delay, a time or a loss."""
    return not (_DELAYS | _TIMES | _LOSSES).isdisjoint(words_of(heading))


def choose_columns(columns: list[Column], keys: Channel, run_seconds: float) -> Columns:
    """Raises `InputError`, which names the key that settles it, wherever a column or a unit is in doubt."""
    listed = ", ".join(map(_shown, [column for column in columns if column.heading][:40]))
    given = {role: getattr(keys, f"trace_{role}") for role in ("delay", "time", "lost")}
    chosen = {role: _named(role, heading, columns, listed) for role, heading in given.items() if heading is not None}

    def free() -> list[Column]:
        return [column for column in columns if column not in chosen.values()]

    if "delay" not in chosen and (named := chosen.get("lost")) and _is_delay(named) and not _is_loss(named):
        chosen["delay"] = named  # its empty cells are the losses
    recognisers: dict[str, Callable[[Column], bool]] = {"lost": _is_loss, "delay": _is_delay, "time": _is_time}
    for role, recognise in recognisers.items():
        if role not in chosen:
            chosen[role] = _only(role, list(filter(recognise, free())))
    delay, time, lost = chosen["delay"], chosen["time"], chosen["lost"]
    hidden = any(map(_could_be_delay, free())) or (time and given["time"] is None and _is_no_clock(time))
    if not delay and (not lost or (given["delay"] is None and hidden)):
        raise InputError(
            f"no heading names a delay. The headings are {listed}. Pick one with channel.trace_delay"
            + (f', or set that to "{NONE}" for a trace of losses alone' if lost else "")
        )
    if not time and given["time"] is None and (rising := next(filter(_could_be_time, free()), None)):
        raise InputError(
            f"no heading names a time, but {_shown(rising)} may hold one. The headings are {listed}. Pick one with "
            f'channel.trace_time, or set that to "{NONE}" to make each row a tick'
        )
    if lost and given["lost"] is None:
        _refuse_doubtful_loss(lost)
    if delay and not lost and given["lost"] is None:
        _refuse_unnamed_loss(delay, free())
    _refuse_idle_keys(keys, delay, time)
    headings = {column.heading.lower() for column in columns}
    return Columns(
        delay,
        _delay_unit(delay, keys.trace_delay_unit) if delay else "s",
        _round_trip(delay, keys.trace_round_trip) if delay else None,
        time,
        _time_unit(time, keys.trace_time_unit, run_seconds) if time and not time.has_dates else None,
        lost,
        [column for column in free() if column.heading],
        any(map(_TSHARK_FIELD.match, headings)) or {"no.", "protocol"} <= headings,
    )


def _shown(column: Column) -> str:
    return repr(column.heading[:60])


def _named(role: str, heading: str, columns: list[Column], listed: str) -> Column | None:
    """The column that a key names, with or without its unit."""
    if heading.strip().lower() == NONE:
        return None
    words = words_of(heading)
    found = [each for each in columns if each.words == words] or [e for e in columns if e.name == " ".join(words)]
    if len(found) != 1:
        count = "more than one column is" if found else "no column is"
        raise InputError(f"channel.trace_{role}: {count} called {heading!r}. The headings are {listed}")
    return found[0]


def _only(role: str, candidates: list[Column]) -> Column | None:
    """The one column that has this role. A heading that is the role's own name comes before the others."""
    plain = [column for column in candidates if column.name in (role, role.replace("lost", "loss"))]
    if role == "lost" and not plain and len({_fates(column) for column in candidates}) == 1:
        return candidates[0]  # they all say the same
    if len(best := plain or candidates) > 1:
        raise InputError(
            f"more than one column could be the {role.replace('lost', 'loss')}: {', '.join(map(_shown, best[:40]))}. "
            f"Pick one with channel.trace_{role}"
        )
    return best[0] if best else None


def _fates(column: Column) -> tuple[bool | None, ...]:
    return tuple(map(column.means_lost.get, column.sample))


def _is_loss(column: Column) -> bool:
    """Whether it is meant to say which messages were lost. If so, a cell that cannot be read is refused."""
    if column.is_called_lost:
        return True
    if (_LOSSES | _ARRIVALS | {"status"}).isdisjoint(column.words):  # such as `result`, above `ok` and `timeout`
        has_words = all(column.sample) and not column.quantities and not _is_delay(column)
        return has_words and not _FATES.keys().isdisjoint(column.sample)
    if column.stated_unit or not {"%", "pct", "percent"}.isdisjoint(column.words):
        return False
    has_other_role = _is_time(column) or (_is_delay(column) and column.quantities)  # such as `time_received`
    return None not in _fates(column) or not has_other_role


def _refuse_doubtful_loss(column: Column) -> None:
    """A heading such as `loss_free` or `received_late` has a word that may change what 1 and 0 mean."""
    words = [word for word in column.words if word not in _FILLERS]
    is_plain = len(words) == 1 or (len(words) == 2 and words[0] in _NEGATIONS)
    if not is_plain and set(column.sample) <= _YES | _NO:
        raise InputError(
            f"{_shown(column)} may say which messages were lost. If {int(column.yes_is_lost)} there means lost, pick "
            f'it with channel.trace_lost. Otherwise set that to another heading, or to "{NONE}"'
        )


def _refuse_unnamed_loss(delay: Column, others: list[Column]) -> None:
    """Some loggers write a delay of 0 for a lost message, and say so in a column of any name."""
    zeros = [(found := delay.quantity(cell)) is not None and found.number == 0 for cell in delay.sample]
    for column in others if any(zeros) and not all(zeros) else []:
        flags = [cell in _YES for cell in column.sample]
        is_flag = set(column.sample) <= _YES | _NO and not _is_counter(column)
        if is_flag and zeros in (flags, [not flag for flag in flags]):
            raise InputError(
                f"{_shown(column)} may say which messages were lost, since it marks the delays of 0. If 1 there means "
                f'lost, pick it with channel.trace_lost; if 1 means arrived, call it received. Or set that to "{NONE}"'
            )


def _is_round_trip(column: Column) -> bool:
    phrases = "round trip", "response time", "resp time", "reply time"
    return not _ROUND_TRIPS.isdisjoint(column.words) or any(phrase in column.name for phrase in phrases)


def _is_delay(column: Column) -> bool:
    named = not _DELAYS.isdisjoint(column.words) or _is_round_trip(column) or "one way" in column.name
    if not named or column.has_dates:
        return False
    return column.words[-1] not in _COUNTERS and (_SPREADS | {"timestamp"}).isdisjoint(column.words)


def _is_time(column: Column) -> bool:
    if column.name == "time" or column.has_dates or column.stated_unit == HHMMSS:
        return True
    named = not _TIMES.isdisjoint(column.words) or (column.stated_unit and not column.name)
    rises = column.quantities and all(step >= 0 for step in column.steps) and (any(column.steps) or not column.steps)
    return bool(named and not _is_delay(column) and (rises or column.name == "timestamp"))


def _is_counter(column: Column) -> bool:
    if column.stated_unit:
        return False
    return not column.words or column.words[-1] in _COUNTERS


def _could_be_delay(column: Column) -> bool:
    """Whether it has numbers, readable or not, that do more than count."""
    counts = _is_counter(column) and not column.often_falls
    return not (counts or column.has_dates) and bool(column.quantities or any(map(_MEASUREMENT.search, column.sample)))


def _is_no_clock(column: Column) -> bool:
    """Whether a column called `time` may be the round trip to which `ping` gives that name.

    That falls, or has gaps, or creeps unevenly from a first value so small that a clock would soon double it.
    """
    if column.has_dates:
        return False
    if column.stated_unit == "ms" and column.steps and 2 * min(column.steps) <= max(column.steps):
        first, last = column.quantities[0].number, column.quantities[-1].number
        if first < _LONGEST_PING_MS and last < 2 * first:
            return True
    return column.often_falls or not NO_ANSWER.isdisjoint(column.sample)


def _could_be_time(column: Column) -> bool:
    if not _TIMES.isdisjoint(column.words) and not _is_delay(column):
        return True
    # Any two numbers may rise by chance, but a time often begins at 0.
    telling = len(column.steps) > 1 or (len(column.steps) == 1 and column.quantities[0].number == 0)
    rises = telling and min(column.steps) >= 0 and statistics.median(column.steps) > 0
    return rises and not _is_counter(column) and not _is_delay(column)


def _refuse_idle_keys(keys: Channel, delay: Column | None, time: Column | None) -> None:
    idle = [] if delay else ["trace_delay_unit", "trace_round_trip"]
    for key in idle + ([] if time and not time.has_dates else ["trace_time_unit"]):
        if getattr(keys, key):
            raise InputError(f"channel.{key} has no effect, since no column of such numbers is read. Remove it")


def _given_unit(column: Column, key: str, unit: str | None) -> str | None:
    """The unit that the file or the key gives. They must agree."""
    if unit and column.stated_unit not in (None, unit):
        raise InputError(f"channel.{key} is {unit}, but {_shown(column)} is in {column.stated_unit}. Remove the key")
    return unit or column.stated_unit


def _delay_unit(column: Column, given: str | None) -> str:
    if unit := _given_unit(column, "trace_delay_unit", given):
        return unit
    remedy = 'Set channel.trace_delay_unit to "ms", "s", "us" or "ns"'
    if column.words != ["delay"]:
        raise InputError(f"{_shown(column)} has no certain unit, and could be in milliseconds or in seconds. {remedy}")
    delays = [found.number for found in column.quantities if found.number > 0]
    if delays and (statistics.median(delays) > _USUAL_DELAY or max(delays) > _LONGEST_DELAY):
        raise InputError(
            f"{_shown(column)} has no unit, and delays of up to {max(delays):g} look more like milliseconds than "
            f"seconds. {remedy}"
        )
    return "s"


def _round_trip(column: Column, given: str | None) -> str | None:
    if given or not _is_round_trip(column):
        return given
    if column.heading.lower() in _TSHARK_UNITS and "resptime" in column.words:
        return "whole"
    raise InputError(
        f"{_shown(column)} is a round trip, which does not say how long a message takes one way. Set "
        'channel.trace_round_trip to "half" for a link that is alike in both directions, or to "whole"'
    )


def _time_unit(column: Column, given: str | None, run_seconds: float) -> str:
    if unit := _given_unit(column, "trace_time_unit", given):
        return unit
    remedy = "Set channel.trace_time_unit to"
    if column.quantities and (first := column.quantities[0].number) > _LATEST_DATE:
        unit, word = ("ms", "milli") if first < 1e13 else ("us", "micro") if first < 1e16 else ("ns", "nano")
        raise InputError(
            f"{_shown(column)} has no unit, and {first} looks like {word}seconds since 1970, not seconds. "
            f'{remedy} "{unit}", or to the unit that it has'
        )
    if not (_TIMES | {"unix"}).issuperset(column.words):  # any other word may be a unit, as in `Time (minutes)`
        raise InputError(
            f'{_shown(column)} has no certain unit. {remedy} "s", "ms", "us", "ns", "min", "h" or "hhmmss"'
        )
    step = statistics.median([step for step in column.steps if step > 0] or [Decimal(0)])
    if 0 < step < _SHORT_STEP and _SPREADSHEET_DAYS[0] < column.quantities[0].number < _SPREADSHEET_DAYS[1]:
        raise InputError(
            f"{_shown(column)} has no unit, and {column.quantities[0].number} looks like a spreadsheet's count of "
            'days. Save it as dates such as 2025-03-01T10:00:00, or set channel.trace_time_unit to "s"'
        )
    if step >= _LONGEST_STEP or (step >= _LONG_STEP and (len(column.steps) >= _MANY_ROWS or step >= run_seconds)):
        raise InputError(
            f"{_shown(column)} has no unit, and steps of {step:g} could be milliseconds as well as seconds. "
            f'{remedy} "ms", "s", "us" or "ns", or to "hhmmss" for times of day'
        )
    return "s"
