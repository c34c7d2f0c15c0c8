"""Writes the parts of a run with their checksums, within the caller's transaction."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple, TypeAlias

from msgspec.json import encode

from nashwire_games.interface import Arrays
from nashwire_platform.record import Chunk
from nashwire_platform.store import parts
from nashwire_platform.store.arrays import pack
from nashwire_platform.store.parts import Contents, Numbered, Single, Summary, checksum, size_of
from nashwire_schemas.messages import Json
from nashwire_schemas.runs import Decision, Event

Checkpoint: TypeAlias = tuple[dict[str, Json], dict[str, Arrays]]  # notes, which have its `tick`, and groups of arrays


class Batch(NamedTuple):
    """What a run has produced since its last write. `info` and `agents` are JSON, since their objects change."""

    run: str
    info: bytes
    agents: bytes
    chunk: Chunk | None
    events: list[Event]
    decisions: list[tuple[Decision, Arrays | None]]
    checkpoint: Checkpoint | None = None


class RunWriter:
    """Changes one run, and keeps its `contents` in step. `editing` and `adding` give one."""

    def __init__(self, db: sqlite3.Connection, summary: Summary, contents: Contents) -> None:
        self._db, self._run = db, summary.run
        self.info_json, self.marked, self.contents = summary.info_json, summary.marked, contents

    def append(self, batch: Batch) -> None:
        db, run, contents = self._db, self._run, self.contents
        self.info_json = batch.info
        db.execute("REPLACE INTO agents VALUES (?, ?)", (run, batch.agents.decode()))
        self._sum_single("agents", batch.agents)
        if batch.chunk:
            self.append_chunk(batch.chunk)
        for event in map(encode, batch.events):
            db.execute("INSERT INTO events VALUES (?, ?, ?)", (run, contents.events, event.decode()))
            self._sum_numbered("events", event)
            contents.events += 1
        for decision, policy in batch.decisions:
            text, arrays = encode(decision), None if policy is None else pack({"policy": policy})
            row = run, contents.decisions, decision.version, text.decode(), arrays
            db.execute("INSERT INTO decisions VALUES (?, ?, ?, ?, ?)", row)
            self._sum_numbered("decisions", decision.version, text)
            self._sum_numbered("policies", arrays)
            contents.decisions += 1
        if batch.checkpoint:
            counts = contents.events, contents.decisions
            notes, saved = encode(batch.checkpoint[0]), pack(batch.checkpoint[1])
            db.execute("REPLACE INTO checkpoints VALUES (?, ?, ?, ?, ?)", (run, *counts, notes.decode(), saved))
            self._sum_single("checkpoint", *counts, notes, saved)
            contents.checkpoint_size = size_of(notes, saved)

    def append_chunk(self, chunk: Chunk) -> None:
        row = self._run, chunk.first, len(chunk.rows), chunk.digest, chunk.rows.astype("<f8", copy=False).data
        self._db.execute("INSERT INTO chunks VALUES (?, ?, ?, ?, ?)", row)
        self.contents.rows, self.contents.digest = chunk.first + len(chunk.rows), chunk.digest
        self.contents.size += chunk.rows.nbytes

    def set_up(self, scenario: bytes, header: bytes) -> None:
        self._db.execute("INSERT INTO setups VALUES (?, ?, ?)", (self._run, scenario.decode(), header.decode()))
        self._sum_single("scenario", scenario)
        self._sum_single("header", header)

    def truncate(self, rows: int, events: int, decisions: int) -> None:
        """Keep only so many of each."""
        db, run, contents = self._db, self._run, self.contents
        db.execute("DELETE FROM chunks WHERE run = ? AND first >= ?", (run, rows))
        contents.events, contents.decisions = events, decisions
        contents.rows, contents.digest = last_chunk(db, run)
        for part, (table, _) in parts.NUMBERED.items():
            count = contents.count(part)
            db.execute(f"DELETE FROM {table} WHERE run = ? AND number >= ?", (run, count))
            db.execute("DELETE FROM checksums WHERE run = ? AND part = ? AND number >= ?", (run, part, count))

    def _sum_single(self, part: Single, *values: object) -> None:
        self.contents.checksums[part] = checksum(self._run, part, *values)

    def _sum_numbered(self, part: Numbered, *values: object) -> None:
        place = self._run, part, self.contents.count(part)
        self._db.execute("INSERT INTO checksums VALUES (?, ?, ?, ?)", (*place, checksum(*place, *values)))
        self.contents.size += size_of(*values)


@contextmanager
def editing(db: sqlite3.Connection, run: str) -> Iterator[RunWriter]:
    """Change a stored run. Raises `Damaged` if its summary is, since a new checksum would hide that."""
    before = parts.summary(db, run)
    writer = RunWriter(db, before, before.contents())
    yield writer
    _finish(db, before, writer)


@contextmanager
def adding(db: sqlite3.Connection, run: str, info: bytes) -> Iterator[RunWriter]:
    """Store a new run."""
    added = db.execute("INSERT INTO runs (run, info, contents) VALUES (?, '', '')", (run,))
    assert added.lastrowid
    before = Summary(added.lastrowid, run, info, 0, b"", None)
    writer = RunWriter(db, before, Contents({}))
    yield writer
    _finish(db, before, writer)


def last_chunk(db: sqlite3.Connection, run: str) -> tuple[int, str | None]:
    """How many rows the record has by its last chunk, and their digest."""
    query = "SELECT first + count, CAST(digest AS TEXT) FROM chunks WHERE run = ? ORDER BY first DESC LIMIT 1"
    rows, digest = db.execute(query, (run,)).fetchone() or (0, None)
    return int(rows), digest


def seal(db: sqlite3.Connection, summary: Summary) -> None:
    """Write a run's summary with its right checksum."""
    row = summary.info_json.decode(), summary.marked, summary.contents_json.decode(), summary.right_checksum()
    query = "UPDATE runs SET info = ?, marked = ?, contents = ?, checksum = ? WHERE serial = ?"
    db.execute(query, (*row, summary.serial))


def _finish(db: sqlite3.Connection, before: Summary, writer: RunWriter) -> None:
    writer.contents.writes += 1
    seal(db, before._replace(info_json=writer.info_json, marked=writer.marked, contents_json=encode(writer.contents)))
