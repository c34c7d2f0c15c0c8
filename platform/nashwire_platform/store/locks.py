"""Which unfinished runs have a process playing them. The system frees a lock when its process dies, however it dies."""

import fcntl
import time
from pathlib import Path
from typing import IO


class RunLocks:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._held: dict[str, IO[bytes]] = {}

    def take(self, run: str) -> bool:
        """Hold this run, unless another process does."""
        self._folder.mkdir(exist_ok=True)
        file = (self._folder / run).open("ab")
        for _ in range(5):  # someone may be asking `is_held` just now
            if _lock(file, fcntl.LOCK_EX):
                self._held[run] = file
                return True
            time.sleep(0.002)
        file.close()
        return False

    def free(self, run: str) -> None:
        if file := self._held.pop(run, None):
            (self._folder / run).unlink(missing_ok=True)
            file.close()

    def is_held(self, run: str) -> bool:
        try:
            with (self._folder / run).open("rb") as file:
                return not _lock(file, fcntl.LOCK_SH)
        except FileNotFoundError:
            return False


def _lock(file: IO[bytes], kind: int) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
