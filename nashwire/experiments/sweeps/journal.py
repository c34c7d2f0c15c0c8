"""The cells that a sweep has finished, kept in its folder so that it can be resumed.

The file is JSON lines: a header, and then [point, seed, results] for each cell. Each stands in a list with a checksum,
the CRC-32 of all entries so far. So a line that was changed, removed or moved is noticed. Lines that are missing at the
end are played again, as after a kill.
"""

import fcntl
import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from nashwire_schemas.errors import InputError, PeerError
from nashwire_schemas.messages import Json

NAME = "cells.jsonl"
FORMAT = 2


class Journal:
    """`done` has the results by point and seed. Without a file they are only kept there."""

    def __init__(self, file: IO[bytes] | None = None) -> None:
        self._file, self._checksum = file, 0
        self.done: dict[tuple[int, int], dict[str, Json]] = {}

    def add(self, point: int, seed: int, results: dict[str, Json]) -> None:
        """A failure is not written, so that resuming tries it again."""
        self.done[point, seed] = results
        if "error" not in results:
            self.write([point, seed, results])

    def write(self, entry: Json) -> None:
        if not self._file:
            return
        line = json.dumps([entry, self._summed(entry)]).encode() + b"\n"
        try:
            while line:  # as a disk fills up, a write takes only a part
                line = line[self._file.write(line) :]
        except OSError as error:
            raise PeerError(f"{NAME} cannot be written: {error.strerror}. Make room, and resume") from None

    def read(self, lines: list[bytes], path: Path) -> Json:
        """Take in the cells of these lines, and give the header, or None if there is none yet."""
        header = None
        for number, line in enumerate(lines, 1):
            if not line.strip():
                continue
            try:
                stored = json.loads(line)
                if header is None and isinstance(stored, dict):
                    return stored  # of format 1, which only its own release resumes
                entry, checksum = stored
                sound = checksum == self._summed(entry)
            except (ValueError, TypeError, RecursionError):
                sound = False
            if not sound:
                raise InputError(
                    f"{path} is damaged in line {number:,}. Delete that line and all after it to play their cells "
                    "again, or choose another folder with --out"
                )
            if header is None:
                header = entry
            else:
                point, seed, results = entry
                self.done[point, seed] = results
        return header

    def _summed(self, entry: Json) -> int:
        self._checksum = zlib.crc32(json.dumps(entry).encode(), self._checksum)
        return self._checksum


@contextmanager
def open_journal(folder: Path | None, fingerprint: str) -> Iterator[Journal]:
    """Begin in a new or empty folder, or resume in that of this same sweep. Any other folder is refused."""
    if folder is None:
        yield Journal()
        return
    path, other = folder / NAME, "Choose another folder with --out"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if not path.exists() and any(folder.iterdir()):
            raise InputError(f"--out {folder} holds files that are not a sweep's. {other}")
        file = path.open("a+b", buffering=0)
    except OSError as error:
        raise InputError(f"--out {folder}: cannot be written: {error.strerror}. {other}") from None
    with file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"--out {folder}: a sweep is running there. Wait for it to end") from None
        file.seek(0)
        *lines, torn = file.readall().split(b"\n")
        journal, header = Journal(file), {"format": FORMAT, "sweep": fingerprint}
        if torn and not lines:
            raise InputError(f"{path} is damaged in line 1. Empty it to begin again, or choose another folder")
        if (found := journal.read(lines, path)) not in (None, header):
            raise InputError(
                f"--out {folder} holds a different sweep: the scenario, a file that it names, the grid, the first "
                f"seed or the version of nashwire has changed. {other}"
            )
        file.truncate(file.tell() - len(torn))  # the line that was being written when the sweep was killed
        if found is None:
            journal.write(header)
        yield journal
