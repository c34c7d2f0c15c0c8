"""Refuses a trace whose numbers could be read in two ways: as decimals or thousands, as seconds or times of day."""

import re
import statistics
from decimal import Decimal

from nashwire_schemas.errors import InputError
from nashwire_schemas.trace_columns import Column, Columns
from nashwire_schemas.trace_table import Row, as_time_of_day

_DIGITS = re.compile(r"[\d.,]+")
_ONE_GROUP = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_FIVE_DIGITS = re.compile(r"\d{5}")


def refuse_doubtful_thousands(columns: Columns, every: list[Column]) -> None:
    """20.000 is twenty, unless the other columns, the column's own whole numbers or a fine unit speak against that."""
    certain = {column.mark for column in every if column.quantities and _marked(column) and not _may_be_grouped(column)}
    delay = columns.delay, columns.delay_unit in ("us", "ns"), False
    time = columns.time, columns.time_unit in ("ms", "us", "ns"), True
    for column, has_fine_unit, must_rise in delay, time:
        if not column or not column.mark or not _may_be_grouped(column) or column.mark in certain:
            continue
        marked, falls = _marked(column), must_rise and min(column.steps, default=0) < 0
        # Those who part thousands with a point do not put commas between cells.
        is_usual = column.delimiter == "," and len(every) > 1 and not all(each.endswith("000") for each in marked)
        if certain or falls or _dwarfed(column) or (has_fine_unit and not is_usual):
            raise thousands_doubt(column, marked[0])


def thousands_doubt(column: Column, number: str) -> InputError:
    return InputError(
        f"in {column.heading[:60]!r}, {number} could have decimals or thousands. Set channel.trace_decimal to "
        '"point" or "comma", whichever stands before decimals in this file'
    )


def is_first_mark(column: Column, cell: str) -> bool:
    """Whether a cell such as 1.200 follows a sample of whole numbers, in a file with semicolons between its cells."""
    return column.mark is None and column.delimiter == ";" and bool(column.quantities and _ONE_GROUP.fullmatch(cell))


def _numbers(column: Column) -> list[str]:
    """Those of its sample as they are written, without units. Negative ones, which mark losses, are left out."""
    return [match[0] for cell in column.sample if (match := _DIGITS.match(cell))]


def _marked(column: Column) -> list[str]:
    return [number for number in _numbers(column) if not number.isdigit()]


def _may_be_grouped(column: Column) -> bool:
    """Whether all of its numbers are as they would be with a mark between thousands and no decimals."""
    fit = (len(number) <= 3 if number.isdigit() else _ONE_GROUP.fullmatch(number) for number in _numbers(column))
    return bool(_marked(column)) and all(fit)


def _dwarfed(column: Column) -> bool:
    """Whether its numbers with a mark would be few and small, as 1.200 is among 850 and 900."""
    whole = [int(number) for number in _numbers(column) if number.isdigit()]
    marked = [Decimal(number.replace(",", ".")) for number in _marked(column)]
    return len(whole) >= len(marked) and statistics.median(whole) > 10 * max(marked)


class MinuteWatch:
    """Follows a column of times that has no unit, for as long as its numbers could be times of day such as 100059.

    Within a minute both readings give the same trace, so it refuses only the row that begins another.
    """

    def __init__(self, column: Column) -> None:
        self._column, self._last = column, ""
        self._could_be = bool(_FIVE_DIGITS.match(column.sample[0])) and all(map(as_time_of_day, column.sample))

    def check(self, row: Row) -> None:
        cell = row.cells[self._column.index]
        moment = as_time_of_day(cell) if self._could_be else None
        if moment and self._last and not moment.startswith(self._last):
            raise InputError(
                f"line {row.line}: the time {cell} could be seconds, or {moment} written as hhmmss. Set "
                'channel.trace_time_unit to "hhmmss" or to "s"'
            )
        self._could_be, self._last = bool(moment), (moment or "")[: len("hh:mm")]
