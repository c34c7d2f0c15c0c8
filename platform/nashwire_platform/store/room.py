"""Makes room on a full disk.

SQLite needs room to read, and more to delete. So the store keeps a reserve: a file of no content, which gives way.
"""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from nashwire_platform.store.database import MAX_PENDING_BYTES, PART_TABLES, Database
from nashwire_platform.store.failures import DiskFull, explained

RESERVE_BYTES = 2 * MAX_PENDING_BYTES  # for that growth, and for a step of deleting
OPENING_BYTES = 2**16  # enough for the shared memory of SQLite's readers
_RESERVE = "reserve"
_ALWAYS_SHRINKS = 1  # a value of SQLite's `auto_vacuum`
_FIRST_STEP = 16  # rows or pages
_READERS_MS = 200  # how long to wait for those who are reading the journal


def fill_reserve(home: Path) -> None:
    """Bring the reserve to its size, as far as there is room. Its bytes are random, since a disk may compress."""
    with suppress(OSError), (home / _RESERVE).open("ab", buffering=0) as file:
        file.write(os.urandom(max(0, RESERVE_BYTES - file.tell())))


@contextmanager
def drawing_on_reserve(home: Path, size: int) -> Iterator[None]:
    """Give up this many bytes of the reserve for the block."""
    with suppress(OSError):
        os.truncate(home / _RESERVE, max(0, (home / _RESERVE).stat().st_size - size))
    try:
        yield
    except DiskFull:
        raise DiskFull(
            f"the store in {home} cannot be used: its disk is full, and it has no reserve left. Make room there for a "
            "few megabytes, after which `nashwire runs delete` can make more"
        ) from None


def erase(database: Database, run: str) -> None:
    """Within a turn to write, delete all of a run and shrink the file by its size.

    That is one transaction where there is room for it. Otherwise it is many small ones, and a kill between two leaves
    the run `damaged`, to be deleted again.
    """
    if database.pragma("auto_vacuum") == _ALWAYS_SHRINKS:  # if not, such a kill has left free pages in the file
        with suppress(DiskFull):
            with database.transaction() as db:
                _delete_rows(db, run, limit=-1)
            _empty_journal(database)
            fill_reserve(database.home)
            return
    try:
        with drawing_on_reserve(database.home, RESERVE_BYTES), explained(database.home):
            _erase_in_steps(database, run)
    finally:
        fill_reserve(database.home)


def _erase_in_steps(database: Database, run: str) -> None:
    def delete(rows: int) -> bool:
        with database.transaction() as db:
            return _delete_rows(db, run, rows)

    def shrink(pages: int) -> bool:
        with database.transaction(f"PRAGMA incremental_vacuum({pages});"):
            return database.pragma("freelist_count") == 0

    _empty_journal(database)
    database.connection.execute("PRAGMA auto_vacuum = INCREMENTAL")  # to fill a gap at once takes as much room again
    for step in delete, shrink:
        _repeat(step, partial(_empty_journal, database))
    database.connection.execute("PRAGMA auto_vacuum = FULL")
    _empty_journal(database)


def _repeat(step: Callable[[int], bool], between: Callable[[], None]) -> None:
    """Call `step(size)` until it says that it is done, with sizes as large as the disk allows."""
    size, done = _FIRST_STEP, False
    while not done:
        try:
            done, size = step(size), size + 1 + size // 4
        except DiskFull:
            if size == 1:
                raise
            size //= 2
        between()


def _delete_rows(db: sqlite3.Connection, run: str, limit: int) -> bool:
    """Delete up to `limit` rows of the run, or all for -1. True if nothing is left of it."""
    for table in PART_TABLES:
        key = "run, part, number" if table == "checksums" else "rowid"
        query = f"DELETE FROM {table} WHERE ({key}) IN (SELECT {key} FROM {table} WHERE run = ? LIMIT ?)"
        if db.execute(query, (run, limit)).rowcount and limit > 0:
            return False
    db.execute("DELETE FROM runs WHERE run = ?", (run,))
    db.execute("DELETE FROM suspects WHERE run = ?", (run,))
    return True


def _empty_journal(database: Database) -> None:
    """The file shrinks only as the journal's pages are moved into it. If that fails, a later write does it."""
    patience = database.pragma("busy_timeout")
    with suppress(sqlite3.OperationalError):
        database.connection.executescript(f"PRAGMA busy_timeout = {_READERS_MS}; PRAGMA wal_checkpoint(TRUNCATE);")
    database.connection.execute(f"PRAGMA busy_timeout = {patience}")
