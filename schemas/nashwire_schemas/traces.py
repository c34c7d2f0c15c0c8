"""Recorded traces of a link's delay and loss, as CSV."""

import csv
import itertools
import math
import re
from collections.abc import Iterator
from pathlib import Path

from nashwire_schemas.errors import InputError

LOST = -1.0
_UNITS = {"": 1.0, "_s": 1.0, "_ms": 1e-3, "_us": 1e-6}
_COMMENT = re.compile(r"#(?!n/a$|[\w/]+[!?]$)")  # but not a spreadsheet's error, such as #N/A or #REF!
_TRUTH = dict.fromkeys(("", "0", "0.0", "false", "no"), False) | dict.fromkeys(("1", "1.0", "true", "yes"), True)


def read_trace(path: Path, dt: float, ticks: int) -> list[float]:
    """The delay in seconds of each tick's message, or `LOST`, for at most `ticks` ticks. No more of the file is read.

    A row holds from its time to that of the next, and the last for as long as the one before. With no times, each row
    is a tick.
    """
    delays: list[float] = []
    first = before = last = gap = held = math.nan
    try:
        for count, (line, time, delay) in enumerate(_rows(path)):
            first = time if count == 0 else first
            before, last = last, count * dt if math.isnan(time) else time - first
            if last < before:
                raise InputError(f"{path}: line {line}: the time goes back. Sort the rows by time")
            gap = last - before if last > before else gap
            delays += [held] * (math.ceil(min(last / dt, ticks) - 1e-6) - len(delays))
            held = delay
            if len(delays) >= ticks:
                return delays
    except (OSError, UnicodeDecodeError, csv.Error) as error:
        reason = getattr(error, "strerror", None) or "save it as CSV in UTF-8"
        raise InputError(f"{path}: cannot be read: {reason}") from None
    if math.isnan(held):
        raise InputError(f"{path}: there is no row below the headings")
    end = math.ceil(min((last + (dt if math.isnan(gap) else gap)) / dt, ticks) - 1e-6)
    return delays + [held] * max(1, end - len(delays))


def _rows(path: Path) -> Iterator[tuple[int, float, float]]:
    """Each row's line, time (NaN if there is none) and delay."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        start = list(itertools.islice(file, 20))
        delimiter = max(",;\t", key="".join(start).count)
        reader = csv.reader(itertools.chain(start, file), delimiter=delimiter)
        rows = ([cell.strip().lower() for cell in row] for row in reader if any(map(str.strip, row)))
        rows = (row for row in rows if not _COMMENT.match(row[0]))
        units = {name + unit: (name, size) for name in ("time", "delay") for unit, size in _UNITS.items()}
        top = (["_".join(re.split(r"[\s()]+", cell)).strip("_") for cell in row] for row in itertools.islice(rows, 20))
        headings = next((row for row in top if {*units, "lost", "loss"} & set(row)), [])  # below any titles
        columns = {units[name][0]: (index, units[name][1]) for index, name in enumerate(headings) if name in units}
        lost = next((index for index, name in enumerate(headings) if name in ("lost", "loss")), None)
        if "delay" not in columns and lost is None:
            raise InputError(
                f"{path}: no row names the columns, and the file begins with {''.join(start).strip()[:60]!r}. Use "
                "delay or delay_ms, and if you like time or time_ms, and lost"
            )

        def number(row: list[str], name: str, missing: float) -> float:
            if name not in columns:
                return missing
            try:
                value = float(row[columns[name][0]]) * columns[name][1]
            except ValueError:
                value = math.nan
            if not 0 <= value < 1e15:
                raise InputError(
                    f"{path}: line {reader.line_num}: the {name} is {row[columns[name][0]][:40]!r}. Write a number "
                    "from 0 up, with a point for decimals"
                )
            return value

        for row in rows:
            row += [""] * (len(headings) - len(row))
            if any(row[len(headings) :]) or (lost is not None and row[lost] not in _TRUTH):
                raise InputError(f"{path}: line {reader.line_num}: give a cell for each heading, and 0 or 1 for lost")
            blank = "delay" in columns and row[columns["delay"][0]] in ("", "nan", "na", "inf")
            gone = blank or (lost is not None and _TRUTH[row[lost]])
            yield reader.line_num, number(row, "time", math.nan), LOST if gone else number(row, "delay", 0.0)
