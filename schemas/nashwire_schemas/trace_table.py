"""A trace's file as a table: its row of headings, its rows, and the numbers and times in their cells."""

import csv
import itertools
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

from nashwire_schemas.errors import InputError

SECONDS_IN = {"s": Decimal(1), "ms": Decimal("1e-3"), "us": Decimal("1e-6"), "ns": Decimal("1e-9")}
SECONDS_IN |= {"min": Decimal(60), "h": Decimal(3600)}  # by a key alone: in a heading, `min` may be a minimum
UNITS = {
    spelling: unit
    for unit, spellings in {
        "s": "s sec secs second seconds",
        "ms": "ms msec msecs milli millis millisec millisecond milliseconds",
        "us": "us \N{GREEK SMALL LETTER MU}s usec usecs micros microsec microsecond microseconds",
        "ns": "ns nsec nsecs nanos nanosec nanosecond nanoseconds",
    }.items()
    for spelling in spellings.split()
}
# What loggers write in place of the delay of a message that never came.
NO_ANSWER = {"", "-", "--", "*", "nan", "na", "n/a", "null", "none", "inf", "infinity", "lost", "loss", "drop"}
NO_ANSWER |= {"dropped", "fail", "failed", "timeout", "time out", "timed out", "request timed out", "request timeout"}
NO_ANSWER |= {"request timed out.", "timedout", "timed_out", "unreachable", "no reply", "no response"}

_TOP_LINES = 50  # among which the headings must be
_MAX_LINE = 100_000  # characters
_DELIMITERS = ",;\t| "
_COMMENT = re.compile(r"#(?!n/a$|[\w/]+[!?]$)")  # but not a spreadsheet's error, such as #N/A or #REF!
_NUMBER = re.compile(r"([+-]?[.,]?\d[\d.,' ]{0,40}?)(e[+-]?\d{1,3})?(?: ?([^\W\d]+))?", re.ASCII)
_PLAIN_NUMBER = re.compile(r"\d{1,40}(?:\.\d{1,40})?", re.ASCII)
_GROUPED = {mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(?:[{mark}' ]\d{{3}})+(?:[^\d{mark}' ]\d*)?") for mark in ",."}
_THOUSAND_OR_ONE = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_CLOCK = re.compile(r"(?:(.*?)[ t,]+)??(\d{1,2}):(\d\d)(?::(\d\d(?:[.,]\d+)?))? ?([ap]m)?")
_HHMMSS = re.compile(r"(\d{1,6})([.,]\d+)?", re.ASCII)
_WITH_UNIT = re.compile(r"(delay|latency|rtt|owd|ping|time|timestamp)([mun]s)")
_WITH_LOSS = re.compile(r"(is|was|ping|pkt|packets?|msg|message|frame)(lost|loss|drop|dropped|failed)")
_YEAR_FIRST = re.compile(r"(\d{4})[/.-](\d\d)[/.-](\d\d)")
_EPOCH, _DAY = datetime(1970, 1, 1, tzinfo=UTC), 86_400


class Row(NamedTuple):
    line: int  # in the file, from 1
    cells: list[str]  # in lower case, without the spaces around them


class TraceTable(NamedTuple):
    headings: list[str]  # as they are written
    rows: Iterator[Row]  # each with a cell for every heading
    delimiter: str


def words_of(heading: str) -> list[str]:
    """The words of a heading in lower case: `Delay (ms)`, `delay_ms` and `delayMs` have the same."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", unicodedata.normalize("NFKC", heading))
    words = re.findall(r"[^\W_]+|%", spaced.lower())
    joined = (_WITH_UNIT.fullmatch(word) or _WITH_LOSS.fullmatch(word) for word in words)
    return [part for word, parts in zip(words, joined, strict=True) for part in (parts.groups() if parts else [word])]


def read_table(read_line: Callable[[int], str], is_known: Callable[[str], bool]) -> TraceTable:
    """Find the row of headings below any titles, and the delimiter that splits it best into headings that are known."""
    lines = _lines(read_line)
    top = list(itertools.islice(lines, _TOP_LINES))
    choices = [
        (merit, delimiter, row)
        for delimiter in _DELIMITERS
        for merit, row in _heading_rows(list(_filled(_split(top, delimiter))), delimiter, is_known)
    ]
    if not choices:
        raise InputError(
            f"no row names the columns, and the file begins with {''.join(top).strip()[:60]!r}. Add a first row "
            "such as time_s,delay_ms"
        )
    _, delimiter, header = max(choices, key=lambda choice: choice[0])
    headings = [header.cells[0].lstrip("# "), *header.cells[1:]]
    below = (row for row in _split(itertools.chain(top, lines), delimiter) if row.line > header.line)
    kept = _of_one_column(below) if sum(map(bool, headings)) == 1 else _filled(below)
    plain = ((line, list(map(_plain, cells))) for line, cells in kept)
    rows = (Row(line, cells) for line, cells in plain if not _COMMENT.match(cells[0]))
    first = list(itertools.islice(rows, 1))
    repeated = [_plain(cell) for cell in header.cells]
    if first and _gives_units(first[0].cells):
        units = itertools.zip_longest(headings, first.pop().cells[: len(headings)], fillvalue="")
        headings = [f"{heading} {unit}".strip() for heading, unit in units]
    data = (_fitted(row, len(headings)) for row in itertools.chain(first, rows) if row.cells != repeated)
    return TraceTable(headings, data, delimiter)


def _lines(read_line: Callable[[int], str]) -> Iterator[str]:
    while line := read_line(_MAX_LINE + 1):
        if len(line) > _MAX_LINE:
            raise InputError(f"a line is longer than the limit of {_MAX_LINE:,} characters. Save the trace as CSV")
        if "\0" in line:
            raise InputError("cannot be read: save it as CSV in UTF-8")
        yield line


def _split(lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    """Every row. A blank one has no cells, but a line that is just `""` has one empty cell."""
    text = ""

    def remembered() -> Iterator[str]:
        nonlocal text
        for text in lines:
            yield text.strip() if delimiter == " " else text

    reader = csv.reader(remembered(), delimiter=delimiter, skipinitialspace=True)
    for cells in reader:
        stripped = list(map(str.strip, cells))
        if any(stripped):
            yield Row(reader.line_num, stripped[1:] if delimiter == " " and stripped[0] == "#" else stripped)
        else:
            yield Row(reader.line_num, [""] if text.strip() == '""' else [])


def _filled(rows: Iterable[Row]) -> Iterator[Row]:
    return (row for row in rows if any(row.cells))


def _of_one_column(rows: Iterable[Row]) -> Iterator[Row]:
    """The rows of a file with one column, where a blank line between two rows could as well be an empty cell."""
    blank = None
    for row in itertools.dropwhile(lambda row: not row.cells, rows):
        if not row.cells:
            blank = blank or row.line
        elif not blank:
            yield row
        elif not _COMMENT.match(row.cells[0].lower()):
            raise InputError(
                f"line {blank} is blank, which in a file of one column could be a lost message. Write lost there, "
                "or delete the line"
            )


def _plain(cell: str) -> str:
    if not cell.isascii():  # a minus sign, the micro sign, or a space that does not break
        cell = unicodedata.normalize("NFKC", cell).replace("\N{MINUS SIGN}", "-")
        cell = cell.replace("\N{GREEK SMALL LETTER MU}", "u")
    return cell.lower()


def _heading_rows(
    rows: list[Row], delimiter: str, is_known: Callable[[str], bool]
) -> Iterator[tuple[tuple[int, ...], Row]]:
    """Each row that could be that of the headings, with its merit."""
    cells = [[_plain(cell) for cell in row.cells] for row in rows]
    content = [index for index, row in enumerate(cells) if not (_COMMENT.match(row[0]) or _gives_units(row))]
    for index, row in enumerate(rows):
        if any(map(_is_value, cells[index])) or _gives_units(cells[index]):
            continue
        below = next((cells[later] for later in content if later > index), [])
        above_values = any(_is_value(cell) or cell in NO_ANSWER - {"", "lost", "loss"} for cell in below)
        if delimiter == " " and (len(below) != len(row.cells) or any(_gives_units([cell]) for cell in cells[index])):
            continue  # these spaces are inside cells
        fits = not any(cell for later in content if later > index for cell in cells[later][len(row.cells) :])
        known = sum(map(is_known, row.cells))
        yield (above_values, index in content, known, len(row.cells), fits, -index), row


def _is_value(cell: str) -> bool:
    return bool(cell[:1].isdigit() or (cell[:1] in "+-.," and cell[1:2].isdigit()) or _CLOCK.fullmatch(cell))


def _gives_units(cells: list[str]) -> bool:
    units = [cell.strip("()[]") for cell in cells if cell not in ("", "-")]
    return bool(units) and all(unit in UNITS or unit == "%" for unit in units)


def _fitted(row: Row, width: int) -> Row:
    if len(row.cells) == width:
        return row
    if any(row.cells[width:]):
        raise InputError(
            f"line {row.line} has more cells than there are headings. If its commas are decimal marks, put "
            "semicolons between the cells"
        )
    return Row(row.line, row.cells[:width] + [""] * (width - len(row.cells)))


class Quantity(NamedTuple):
    number: Decimal
    unit: str | None  # that of a cell such as `20 ms`


def decimal_mark(cells: list[str], delimiter: str) -> str | None:
    """A column's decimal mark. None if its commas could as well part thousands, as in 1,234."""
    numbers = [match[1] for cell in cells if (match := _NUMBER.fullmatch(cell))]
    with_commas = [number for number in numbers if "," in number]
    if any(not _GROUPED[","].fullmatch(number) for number in with_commas):
        return ","
    if not with_commas:
        return "." if any("." in number for number in numbers) else None
    if any("." in number or number.count(",") > 1 for number in numbers):
        return "."
    return "," if delimiter == ";" else None


def quantity(cell: str, mark: str | None, *, is_given: bool = False) -> Quantity | None:
    """The number in a cell, or None if it holds no certain one. `mark` is the column's `decimal_mark`, or is given."""
    if mark != "," and _PLAIN_NUMBER.fullmatch(cell):
        return Quantity(Decimal(cell), None)
    match = _NUMBER.fullmatch(cell)
    if not match or (match[3] and match[3] not in UNITS):
        return None
    digits = match[1]
    if mark is None and _THOUSAND_OR_ONE.fullmatch(digits):
        return None
    mark = mark or ("," if "," in digits else ".")
    thousands = "," if mark == "." else "."
    if _GROUPED[thousands].fullmatch(digits):
        if mark == "," and digits.count(".") == 1 and "," not in digits and not is_given:
            return None  # 1.234 among decimal commas
        digits = re.sub(f"[{thousands}' ]", "", digits)
    try:
        return Quantity(Decimal(digits.replace(mark, ".") + (match[2] or "")), UNITS.get(match[3]))
    except ArithmeticError:
        return None


def as_time_of_day(cell: str) -> str | None:
    """09:30:05.5 for 93005.5, or None if the cell is no time of day in the form hhmmss."""
    if not (match := _HHMMSS.fullmatch(cell)):
        return None
    hours, minutes, seconds = (int(match[1]) // place % 100 for place in (10_000, 100, 1))
    return (
        f"{hours:02}:{minutes:02}:{seconds:02}{match[2] or ''}" if hours < 24 and max(minutes, seconds) < 60 else None
    )


class Clock:
    """Reads a column of dates or times of day, row after row, as seconds."""

    def __init__(self) -> None:
        self._date: str | None = None
        self._last, self._days = Decimal(0), 0

    def seconds(self, cell: str) -> Decimal | None:
        """None if the cell holds no time. Raises `ValueError` if the days between it and the last are in doubt."""
        if date := _YEAR_FIRST.match(cell):
            rest = cell[date.end() :].upper().removesuffix(" UTC")
            try:
                moment = datetime.fromisoformat("-".join(date.groups()) + rest)
            except ValueError:
                pass  # a time of day in another form, such as 9:00:00 PM
            else:
                since = moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH
                return Decimal(since // timedelta(microseconds=1)) * SECONDS_IN["us"]
        match = _CLOCK.fullmatch(cell)
        if not match or match[4] is None:  # 10:30 could be hours or minutes
            return None
        hours = int(match[2]) % 12 + 12 * (match[5] == "pm") if match[5] else int(match[2])
        of_day = 3600 * hours + 60 * int(match[3]) + Decimal(match[4].replace(",", "."))
        if of_day < self._last - _DAY // 2:  # midnight has passed
            self._days += 1
        elif self._date not in (None, match[1]):
            raise ValueError("its day and month could be in either order. Write dates as 2025-03-01T10:00:00")
        self._date, self._last = match[1], of_day
        return self._days * _DAY + of_day
