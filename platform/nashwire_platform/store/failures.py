"""Words what goes wrong with the store's folder, each cause with its remedy."""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from nashwire_schemas.errors import InputError, PeerError

UNREADABLE = msgspec.DecodeError, TypeError, ValueError  # what decoding damaged bytes can raise
# SQLite has a code for a full disk, but gives the others for a quota and when its shared memory cannot grow.
_NO_ROOM = sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_SHMSIZE, sqlite3.SQLITE_IOERR_WRITE


class UnknownRun(InputError):
    """No stored run has this id."""


class DiskFull(PeerError):
    """The store's disk has no room for a write."""


class Damaged(PeerError):
    """Part of a stored run is not what was written."""

    @classmethod
    def of(cls, run: str, part: str) -> "Damaged":
        return cls(f"run {run} is damaged in its {part}. Restore the store from a copy, or delete the run")


@contextmanager
def decoding(run: str, part: str) -> Iterator[None]:
    """Blame this part of a run for bytes that cannot be decoded, and for broken pages of the database."""
    try:
        yield
    except UNREADABLE:
        raise Damaged.of(run, part) from None
    except sqlite3.DatabaseError as error:
        if _code(error) & 0xFF != sqlite3.SQLITE_CORRUPT:
            raise
        raise Damaged.of(run, part) from None


@contextmanager
def explained(home: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        code = _code(error) & 0xFF  # an extended code has its family in the low byte
        reason = getattr(error, "strerror", None) or error
        if code == sqlite3.SQLITE_BUSY or isinstance(error, TimeoutError):
            advice = "another process keeps it locked. Let that one go on or end it, and try again"
        elif code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            advice = f"{reason}. Restore nashwire.db from a copy, or move it away to begin a new store"
        else:
            advice = f"{reason}. Make room there, or set NASHWIRE_HOME to a local folder that you can write to"
        message = f"the store in {home} cannot be used: {advice}"
        if _code(error) in _NO_ROOM or getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
            raise DiskFull(f"{message}. `nashwire runs delete` frees a run's space") from None
        raise PeerError(message) from None


def _code(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0)
