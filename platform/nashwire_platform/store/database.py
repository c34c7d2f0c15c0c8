"""The store's SQLite file: a connection for each thread, and the transactions in which it is read and written."""

import errno
import shutil
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from nashwire_platform.store.failures import explained
from nashwire_platform.store.locks import turn_to_write

PATIENCE = 30.0  # seconds for which a command waits for another process's write. A run's own writes wait for ever
MAX_PENDING_BYTES = 2**19  # by which the file has yet to grow, as pages are moved into it from the journal
PART_TABLES = "chunks", "decisions", "checkpoints", "events", "checksums", "agents", "setups"  # the largest first

# Some builds of SQLite overwrite what is deleted, for which the journal needs as much room as the run took.
_SETTINGS = """
    PRAGMA foreign_keys = ON; PRAGMA cache_size = -512; PRAGMA journal_size_limit = 33554432;
    PRAGMA secure_delete = OFF;
"""


class Connection(sqlite3.Connection):
    """Closes when its thread or its store is gone, in whichever thread notices that."""

    def __init__(self, file: Path, **options: Any) -> None:
        super().__init__(file, check_same_thread=False, **options)

    def __del__(self) -> None:
        with suppress(sqlite3.ProgrammingError):  # it could not be opened
            self.close()


def _without_suspicion(action: int, table: str | None, _: object, __: object, trigger: str | None) -> int:
    """An authorizer under which our own writes do not make a run suspect, as those of any other program do."""
    noting = trigger is not None and (action, table) == (sqlite3.SQLITE_INSERT, "suspects")
    return sqlite3.SQLITE_IGNORE if noting else sqlite3.SQLITE_OK


class Database:
    """Its contexts turn the errors of SQLite and of the disk into messages."""

    def __init__(self, home: Path) -> None:
        self.home, self._file = home, home / "nashwire.db"
        self._threads = threading.local()

    @property
    def connection(self) -> sqlite3.Connection:
        """This thread's."""
        if not hasattr(self._threads, "db"):
            new = Connection(self._file, timeout=PATIENCE, isolation_level=None)
            new.text_factory = lambda text: text.decode(errors="replace")  # a bad byte fails in its own row
            new.executescript(_SETTINGS)
            new.set_authorizer(_without_suspicion)
            self._threads.db = new
        db: sqlite3.Connection = self._threads.db
        return db

    def pragma(self, name: str) -> int:
        with explained(self.home):
            return int(self.connection.execute(f"PRAGMA {name}").fetchone()[0])

    @contextmanager
    def snapshot(self) -> Iterator[sqlite3.Connection]:
        """Queries within it see the store as it was at one moment, whatever is written meanwhile."""
        with explained(self.home):
            db = self.connection
            if db.in_transaction:
                yield db
                return
            db.execute("BEGIN")
            try:
                yield db
            finally:
                db.rollback()

    @contextmanager
    def turn(self, patience: Callable[[], float] | None = None) -> Iterator[sqlite3.Connection]:
        """Be the only writer of all processes. `patience` gives the seconds to wait for that."""
        with explained(self.home), turn_to_write(self.home, patience or (lambda: PATIENCE)):
            yield self.connection

    @contextmanager
    def transaction(self, first: str = "") -> Iterator[sqlite3.Connection]:
        """Within a `turn`, write all or nothing, beginning with the statements `first`.

        Pages go to the journal, and from there into the file. If there were no room for that second step, the journal
        could never be emptied, and nothing be deleted. So such a write is refused, and little growth is left pending.
        """
        pending = 0
        with explained(self.home), self.connection as db:
            db.executescript(f"BEGIN IMMEDIATE; {first}")
            pages = self.pragma("page_count")
            yield db
            if (grown := self.pragma("page_count")) > pages:
                pending = grown * self.pragma("page_size") - self._file.stat().st_size
                if pending > shutil.disk_usage(self.home).free:
                    raise OSError(errno.ENOSPC, "the disk is full")
        if pending > MAX_PENDING_BYTES:
            with suppress(sqlite3.OperationalError):  # the write itself is safe
                db.execute("PRAGMA wal_checkpoint(PASSIVE)")
