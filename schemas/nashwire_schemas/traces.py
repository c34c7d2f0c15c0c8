"""Recorded traces of a link's delay and loss: from a CSV file to a delay for each tick."""

import csv
import itertools
import math
import statistics
from collections.abc import Iterable, Iterator
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from nashwire_schemas.errors import InputError
from nashwire_schemas.scenario import MAX_UNUSED_COLUMNS, Channel, TraceReading
from nashwire_schemas.trace_columns import HHMMSS, NONE, Column, Columns, choose_columns, is_known
from nashwire_schemas.trace_doubts import MinuteWatch, is_first_mark, refuse_doubtful_thousands, thousands_doubt
from nashwire_schemas.trace_table import NO_ANSWER, SECONDS_IN, Clock, Row, as_time_of_day, read_table

LOST = -1.0
_SAMPLED_ROWS = 200  # by which columns and units are judged
_LONGEST_DELAY, _LATEST_TIME = 1e9, 1e15  # seconds


class Trace(NamedTuple):
    delays: list[float]  # of each tick's message, in seconds, or `LOST`
    reading: TraceReading


class _Sample(NamedTuple):
    """One row of a trace."""

    line: int
    time: Decimal | None  # in seconds. Decimal, since a float has too few digits for a tick of a date
    delay: float


def read_trace(path: Path, keys: Channel, dt: float, ticks: int) -> Trace:
    """A file's delays for at most `ticks` ticks, and what was read. The rest of a long file is not read."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            headings, rows, delimiter = read_table(file.readline, is_known)
            first = list(itertools.islice(rows, _SAMPLED_ROWS))
            if not first:
                raise InputError("there is no row below the headings")
            mark = {"point": ".", "comma": ",", None: None}[keys.trace_decimal]
            samples = zip(headings, *(row.cells for row in first), strict=True)
            found = [Column(index, name, cells, delimiter, mark) for index, (name, *cells) in enumerate(samples)]
            columns = choose_columns(found, keys, ticks * dt)
            if not mark:
                refuse_doubtful_thousands(columns, found)
            delays, count = _by_tick(_samples(itertools.chain(first, rows), columns, keys), dt, ticks)
            if not count:
                raise InputError("no row has a delay or a loss. Pick another column with channel.trace_delay")
    except (OSError, ValueError, csv.Error) as error:
        reason = getattr(error, "strerror", None) or "save it as CSV in UTF-8"
        raise InputError(f"{path}: cannot be read: {reason}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    arrived = [delay for delay in delays if delay != LOST]
    if not arrived and columns.lost and not columns.lost.is_called_lost and keys.trace_lost is None:
        raise InputError(
            f"{path}: by {columns.lost.heading[:60]!r}, every message would be lost. If that is so, pick it with "
            'channel.trace_lost. Otherwise set that to "none"'
        )
    reading = TraceReading(
        file=path.name.encode(errors="replace").decode(),
        columns=columns.in_words(),
        unused=[column.heading[:60] for column in columns.unused[:MAX_UNUSED_COLUMNS]],
        rows=count,
        span=float(f"{len(delays) * dt:.12g}"),
        repeats=len(delays) < ticks,
        median_delay=statistics.median(arrived) if arrived else None,
        loss=(len(delays) - len(arrived)) / len(delays),
    )
    return Trace(delays, reading)


def _by_tick(samples: Iterable[_Sample], dt: float, ticks: int) -> tuple[list[float], int]:
    """The delay of each tick, and how many rows those come from.

    A row holds from its time to that of the next, and the last for as long as the one before. With no times, each row
    is a tick.
    """
    delays: list[float] = []
    start, count, timed = None, 0, False
    last, gap, held = 0.0, 0.0, 0.0
    sharing: list[_Sample] = []  # the rows that have the time `last`

    def ticks_before(seconds: float) -> int:
        return math.ceil(min(seconds / dt, ticks) - 1e-6)

    def hold(seconds: float) -> None:
        if len(sharing) > 1 and seconds > dt * (1 + 1e-6):
            _refuse_hidden_rows(sharing, delays[-1] if delays else None)
        delays.extend([held] * (ticks_before(last + seconds) - len(delays)))

    for sample in samples:
        line, time, delay = sample
        start, timed = time if start is None else start, time is not None
        now = count * dt if time is None or start is None else float(time - start)
        if now < last:
            raise InputError(f"line {line}: the time goes back. Sort the rows by time")
        if now > last:
            hold(now - last)
            sharing.clear()
        if len(delays) >= ticks:
            return delays, count
        sharing.append(sample)
        last, gap, held, count = now, now - last or gap, delay, count + 1
    if timed and count > 1 and not gap:
        raise InputError('all rows have the same time. Pick another column with channel.trace_time, or "none"')
    before_last = len(delays)
    hold(gap or dt)
    return delays + [held] * (len(delays) == before_last), count


def _refuse_hidden_rows(sharing: list[_Sample], delay_before: float | None) -> None:
    """Of rows with one time only the last holds, so the others must add nothing to it.

    Two rows may draw a step, from the delay before to the next.
    """
    *hidden, shown = (sample.delay for sample in sharing)
    if set(hidden) != {shown} and hidden != [delay_before]:
        raise InputError(
            f"lines {sharing[0].line} to {sharing[-1].line} have the same time but differ, and only one can hold. "
            'Give each row its own time, or set channel.trace_time to a finer column, or to "none" to make each row '
            "a tick"
        )


def _samples(rows: Iterable[Row], columns: Columns, keys: Channel) -> Iterator[_Sample]:
    clock, time_column = Clock(), columns.time
    is_bare = time_column and columns.time_unit and not (time_column.stated_unit or keys.trace_time_unit)
    watch = MinuteWatch(time_column) if time_column and is_bare else None
    for row in rows:
        if _is_request(row, columns, keys):
            continue
        if watch:
            watch.check(row)
        time = _time(row, columns.time, columns.time_unit, clock) if columns.time else None
        yield _Sample(row.line, time, _delay(row, columns))


def _is_request(row: Row, columns: Columns, keys: Channel) -> bool:
    """Whether a row of a packet capture has no delay only because its packet is no reply."""
    if not (columns.is_capture and columns.delay) or row.cells[columns.delay.index] or columns.lost is columns.delay:
        return False
    if columns.lost:
        return not _is_marked_lost(row, columns.lost)
    if keys.trace_lost is None:
        heading = columns.delay.heading[:60]
        raise InputError(
            f"line {row.line} has no {heading!r}, which in a capture is so of every request, answered or not. Set "
            f'channel.trace_lost to "{NONE}" to read the replies alone, to a column that marks the unanswered '
            f'requests, or to "{heading}" if each such row is a loss'
        )
    return True


def _time(row: Row, column: Column, unit: str | None, clock: Clock) -> Decimal:
    cell = row.cells[column.index]
    if unit == HHMMSS:
        if not (with_colons := as_time_of_day(cell)):
            raise _bad_cell(row, column, "time", "Write it as hhmmss, such as 093005 or 093005.5")
        cell = with_colons
    elif unit:
        seconds = _seconds(row, column, unit, "time")
        if abs(seconds) >= _LATEST_TIME:
            raise _bad_cell(row, column, "time", "Check its unit")
        return seconds
    try:
        moment = clock.seconds(cell)
    except ValueError as doubt:
        raise _bad_cell(row, column, "time", f"Here {doubt}") from None
    if moment is None:
        raise _bad_cell(row, column, "time", "Write it as 2025-03-01T10:00:00.5 or 10:00:00.5")
    return moment


def _is_marked_lost(row: Row, column: Column) -> bool:
    lost = column.means_lost.get(row.cells[column.index])
    if lost is None:
        cells = "0 or 1" if "1" in column.means_lost else "ok or lost"
        remedy = (
            f"Write {cells}. If {column.heading[:60]!r} holds something else, set channel.trace_lost to "
            'another heading or to "none". For a rate of loss, add a loss fault'
        )
        raise _bad_cell(row, column, "loss", remedy)
    return lost


def _delay(row: Row, columns: Columns) -> float:
    if columns.lost and columns.lost is not columns.delay and _is_marked_lost(row, columns.lost):
        return LOST
    if not columns.delay:
        return 0.0
    if row.cells[columns.delay.index] in NO_ANSWER:
        return LOST
    seconds = _seconds(row, columns.delay, columns.delay_unit, "delay")
    if seconds == -SECONDS_IN[columns.delay_unit]:
        return LOST
    if not 0 <= seconds <= _LONGEST_DELAY:
        raise _bad_cell(row, columns.delay, "delay", "Write a number from 0 up, or -1 for a lost message")
    return float(seconds / 2 if columns.round_trip == "half" else seconds)


def _seconds(row: Row, column: Column, unit: str, role: str) -> Decimal:
    cell = row.cells[column.index]
    if is_first_mark(column, cell):
        raise thousands_doubt(column, cell)
    if (found := column.quantity(cell)) is None:
        remedy = "Write a number. If it is one, say with channel.trace_decimal which mark stands before decimals"
        raise _bad_cell(row, column, role, remedy)
    return found.number * SECONDS_IN[found.unit or unit]


def _bad_cell(row: Row, column: Column, role: str, remedy: str) -> InputError:
    return InputError(f"line {row.line}: the {role} is {row.cells[column.index][:40]!r}. {remedy}")
