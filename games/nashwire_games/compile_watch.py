"""Whether this process is compiling, or is waiting for another to compile the same code. It imports no compiler."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_lock = threading.Lock()
_under_way: Counter[int] = Counter()  # compilations, which nest, by thread
_watchers: list[Callable[[bool], object]] = []


def watch(watcher: Callable[[bool], object]) -> None:
    """From now on, call `watcher(True)` whenever this process begins to compile, and `watcher(False)` when it ends."""
    _watchers.append(watcher)


def is_compiling(thread: int) -> bool:
    """Whether the thread with this identifier is compiling."""
    return _under_way[thread] > 0


@contextmanager
def compiling() -> Iterator[None]:
    """Mark a block as compilation, which is done once and is no part of a game's own time."""
    _count(1)
    try:
        yield
    finally:
        _count(-1)


def _count(change: int) -> None:
    with _lock:
        before = _under_way.total() > 0
        _under_way[threading.get_ident()] += change
        if (_under_way.total() > 0) != before:
            for watcher in _watchers:
                watcher(not before)
