"""The parts of a stored run, each read against its checksum.

A run's row in `runs` has a checksum of its own, and lists the `Contents` of the other tables. Every checksum covers the
run's id and the row's place as well as its bytes. So a row that was changed, deleted, added or moved raises `Damaged`.
Call these functions within one snapshot or transaction.
"""

import sqlite3
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

from msgspec.json import decode

from nashwire_platform.store.failures import Damaged, UnknownRun, decoding
from nashwire_schemas.runs import RunInfo

Single: TypeAlias = Literal["scenario", "header", "agents", "checkpoint"]  # parts of which a run has one at most
Numbered: TypeAlias = Literal["events", "decisions", "policies"]  # a policy has the number of its decision
Row: TypeAlias = tuple[Any, ...]

# By part: its table, and the columns that its checksum covers.
SINGLES: dict[Single, tuple[str, str]] = {
    "scenario": ("setups", "CAST(scenario AS BLOB)"),
    "header": ("setups", "CAST(header AS BLOB)"),
    "agents": ("agents", "CAST(states AS BLOB)"),
    "checkpoint": ("checkpoints", "events, decisions, CAST(notes AS BLOB), arrays"),
}
NUMBERED: dict[Numbered, tuple[str, str]] = {
    "events": ("events", "CAST(event AS BLOB)"),
    "decisions": ("decisions", "version, CAST(decision AS BLOB)"),
    "policies": ("decisions", "policy"),
}
_SUMMARIES = """
    SELECT runs.serial AS serial, run, CAST(info AS BLOB), marked, CAST(contents AS BLOB), checksum,
        suspects.run IS NOT NULL, damage
    FROM runs LEFT JOIN suspects USING (run) WHERE {condition}
    UNION ALL SELECT serial, run, NULL, 0, NULL, NULL, 1, NULL
    FROM (SELECT *, NULL AS info FROM suspects WHERE serial IS NOT NULL AND run NOT IN (SELECT run FROM runs))
    WHERE {condition} ORDER BY serial DESC LIMIT :limit OFFSET :offset
"""


@dataclass(slots=True)
class Contents:
    """What the other tables hold of a run."""

    checksums: dict[Single, int]
    events: int = 0
    decisions: int = 0
    rows: int = 0  # of the record
    digest: str | None = None  # of those rows
    size: int = 0  # about how many bytes the record and the numbered parts have
    checkpoint_size: int = 0
    writes: int = 0  # makes each write change this text, by which the store tells it from an older release's
    upgraded: bool = False  # from an earlier format, whose checkpoints do not fit today's code

    def count(self, part: Numbered) -> int:
        return self.events if part == "events" else self.decisions

    def effort(self) -> int:
        """The work of checking it all, as the bytes that take as long to hash."""
        return self.size + self.checkpoint_size + 2000 * (self.events + 2 * self.decisions) + 100_000


class Summary(NamedTuple):
    """A run's row in `runs`, not yet checked, and what `suspects` says of it."""

    serial: int
    run: str
    info_json: bytes
    marked: int
    contents_json: bytes
    checksum: int | None
    suspect: bool = False
    damage: str | None = None

    def right_checksum(self) -> int:
        return checksum(self.serial, self.run, self.info_json, self.marked, self.contents_json)

    def info(self) -> RunInfo:
        self._check()
        with decoding(self.run, "summary"):
            info = decode(self.info_json, type=RunInfo)
        info.marked = bool(self.marked)
        return info

    def contents(self) -> Contents:
        self._check()
        return decode(self.contents_json, type=Contents)

    def _check(self) -> None:
        if self.checksum != self.right_checksum():
            raise Damaged.of(self.run, "summary")


def checksum(*values: object) -> int:
    """The CRC-32 of a list of values, which depends also on their types and on where each ends."""
    crc = zlib.crc32(ascii([[len(value)] if isinstance(value, bytes) else value for value in values]).encode())
    for value in values:
        if isinstance(value, bytes):
            crc = zlib.crc32(value, crc)
    return crc


def size_of(*values: object) -> int:
    return sum(len(value) for value in values if isinstance(value, bytes))


def summaries(
    db: sqlite3.Connection, condition: str = "true", limit: int = -1, offset: int = 0, **values: str
) -> list[Summary]:
    """Newest first, those whose `run` and `info` meet an SQL condition, in which `values` are named."""
    found = db.execute(_SUMMARIES.format(condition=condition), {"limit": limit, "offset": offset, **values})
    return list(map(Summary._make, found))


def summary(db: sqlite3.Connection, run: str) -> Summary:
    if not (run.isascii() and (found := summaries(db, "run = :run", run=run))):
        raise UnknownRun(f"there is no run {run[:80]!r} in the store. Check its id, and NASHWIRE_HOME")
    return found[0]


def unchecked_single(db: sqlite3.Connection, run: str, part: Single) -> Row | None:
    table, columns = SINGLES[part]
    with decoding(run, part):
        row: Row | None = db.execute(f"SELECT {columns} FROM {table} WHERE run = ?", (run,)).fetchone()
    return row


def single(db: sqlite3.Connection, run: str, contents: Contents, part: Single) -> Row | None:
    """The part's columns, or None if the run has never had it."""
    row = unchecked_single(db, run, part)
    if (row and checksum(run, part, *row)) != contents.checksums.get(part):
        raise Damaged.of(run, part)
    return row


def numbered(
    db: sqlite3.Connection, run: str, contents: Contents, part: Numbered, start: int = 0, limit: int = -1
) -> Iterator[Row]:
    """The columns of up to `limit` rows from the number `start` on, or of all for -1."""
    (table, columns), count = NUMBERED[part], contents.count(part)
    stop = count if limit < 0 else min(count, start + limit)
    query = f"""
        SELECT own.number, checksum, {columns} FROM {table} AS own
        CROSS JOIN checksums AS sums ON (sums.run, sums.part, sums.number) = (own.run, ?, own.number)
        WHERE own.run = ? AND own.number >= ? AND own.number < ? ORDER BY own.number
    """
    expected = start
    with decoding(run, part):
        for row in db.execute(query, (part, run, start, stop)):
            if row[:2] != (expected, checksum(run, part, expected, *row[2:])):
                raise Damaged.of(run, part)
            expected += 1
            yield row[2:]
    if expected < stop:
        raise Damaged.of(run, part)


def check_all_but_record(db: sqlite3.Connection, run: str, contents: Contents) -> None:
    for name in SINGLES:
        single(db, run, contents, name)
    for part, (table, _) in NUMBERED.items():
        found = sum(1 for _ in numbered(db, run, contents, part))
        with decoding(run, part):
            if db.execute(f"SELECT count(*) FROM {table} WHERE run = ?", (run,)).fetchone() != (found,):
                raise Damaged.of(run, part)
