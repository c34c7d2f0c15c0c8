"""Reads a run's record, each chunk against the digest of all rows up to its end."""

from __future__ import annotations

import hashlib
import sqlite3
from collections.abc import Iterator
from contextlib import closing

import numpy as np

from nashwire_platform.record import Chunk
from nashwire_platform.store.failures import Damaged, decoding
from nashwire_platform.store.parts import Contents

END = 2**62  # a row past the end of any record
_MAX_HASHES = 100_000
_CHUNKS = """
    SELECT first, count, digest, rows FROM chunks WHERE run = :run AND first + count > :start AND first < :stop
    AND first >= (SELECT coalesce(max(first), 0) FROM chunks WHERE run = :run AND first <= :start) ORDER BY first
"""


def unchecked_chunks(db: sqlite3.Connection, run: str, start: int, stop: int) -> Iterator[Chunk]:
    """Those that hold any of the rows from `start` to just before `stop`."""
    with decoding(run, "record"), closing(db.execute(_CHUNKS, {"run": run, "start": start, "stop": stop})) as found:
        for first, count, digest, rows in found:
            yield Chunk(first, np.frombuffer(rows, "<f8").reshape(count, -1), digest)


class ChunkReader:
    """Keeps the state of SHA-256 behind each digest that it has checked, so that a late slice is read quickly."""

    def __init__(self) -> None:
        self._hashes: dict[str, hashlib._Hash] = {}

    def read(self, db: sqlite3.Connection, run: str, contents: Contents, start: int, stop: int) -> Iterator[Chunk]:
        """As `unchecked_chunks`. Raises `Damaged`, also if the record's end is missing."""
        (row, running), stop = self._checked_before(db, run, start), min(stop, contents.rows)
        for chunk in unchecked_chunks(db, run, row, stop):
            running.update(chunk.rows.data)
            if (chunk.first, chunk.digest) != (row, running.hexdigest()):
                raise Damaged.of(run, f"record, which does not match its digest from tick {row} on")
            if len(self._hashes) >= _MAX_HASHES:
                self._hashes = {}
            self._hashes[chunk.digest], row = running.copy(), row + len(chunk.rows)
            if row > start:
                yield chunk
        if row < stop or (row >= contents.rows > 0 and (row, running.hexdigest()) != (contents.rows, contents.digest)):
            raise Damaged.of(run, f"record, which does not end as the run did, at tick {contents.rows - 1}")

    def check(self, db: sqlite3.Connection, run: str, contents: Contents) -> None:
        """Read all of the record, within a snapshot. Raises `Damaged`, also for a chunk too many."""
        found = sum(1 for _ in self.read(db, run, contents, 0, END))
        if db.execute("SELECT count(*) FROM chunks WHERE run = ?", (run,)).fetchone() != (found,):
            raise Damaged.of(run, "record, which has rows that the run did not play")

    def _checked_before(self, db: sqlite3.Connection, run: str, start: int) -> tuple[int, hashlib._Hash]:
        """A digest covers all rows before it. Find the last row up to `start` from which hashing can go on."""
        query = "SELECT first + count, digest FROM chunks WHERE run = ? AND first < ? ORDER BY first DESC"
        with decoding(run, "record"):
            for row, digest in db.execute(query, (run, start)):
                if row <= start and (running := self._hashes.get(digest)):
                    return row, running.copy()
        return 0, hashlib.sha256()
