"""One function over many items, on the local cores or a Dask cluster, through the death of a worker."""

import operator
import os
import pickle
import queue
import signal
import threading
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, as_completed, wait
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection, Pipe
from typing import Any, Self, TypeVar

import loky

from nashwire.blas import ONE_THREAD
from nashwire.plugins.loader import inherit, sources
from nashwire_games import compile_watch
from nashwire_schemas.errors import InputError, PeerError

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_WORKERS = 1024
CLUSTER_SECONDS = 10.0  # to reach a scheduler
NO_WORKER_SECONDS = 60.0  # for a cluster to be without any worker
_BATCH = 16  # items at most: enough to hide a round trip, and few enough to lose
_WATCH_SECONDS = 0.05  # between looks at a worker that has a time limit


def _work(plugins: dict[str, str], function: Callable[[Item], Result], items: list[Item]) -> list[Result]:
    inherit(plugins)
    return [function(item) for item in items]


def _serve(parent: int, news: Connection | None) -> None:
    """Leave Ctrl-C to the parent, and end when it does. `news` tells it when compiling begins and ends."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.25)
        os._exit(1)

    if news:
        compile_watch.watch(news.send)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


class _Overdue(Exception):
    """An item took longer than the time limit."""


class _Process:
    """One local worker, which starts when it is first given work. A `timed` one says when it compiles."""

    def __init__(self, *, timed: bool) -> None:
        self._news: Connection | None
        self._news, theirs = Pipe(duplex=False) if timed else (None, None)
        self._compiling = False
        self.pool: Any = loky.ProcessPoolExecutor(1, initializer=_serve, initargs=(os.getpid(), theirs), env=ONE_THREAD)

    def finishes(self, future: Future[Any], seconds: float) -> bool:
        """Wait for its work, and say if that was done within so many seconds, not counting those of compiling."""
        assert self._news
        while seconds > 0 and not future.done():
            began = time.monotonic()
            wait([future], _WATCH_SECONDS)
            compiled = self._compiling
            while self._news.poll():
                self._compiling, compiled = self._news.recv(), True
            seconds -= 0.0 if compiled else time.monotonic() - began
        return future.done()


class _Cores:
    """A pool of one process for each worker, so that a death loses one batch and shows which."""

    def __init__(self, count: int, time_limit: float | None, warm_up: Callable[[], object]) -> None:
        self._time_limit, self._warm_up = time_limit, warm_up
        self._processes = [_Process(timed=bool(time_limit)) for _ in range(count)]
        self._idle: queue.SimpleQueue[int] = queue.SimpleQueue()
        for place in range(count):
            self._idle.put(place)

    def _replace(self, place: int) -> None:
        process, self._processes[place] = self._processes[place], _Process(timed=bool(self._time_limit))
        process.pool.shutdown(kill_workers=True)

    def width(self) -> int:
        return len(self._processes)

    def call(self, work: Callable[[], Result]) -> Result | None:
        """The result, or None if the worker died. Raises `_Overdue` at the time limit."""
        place = self._idle.get()
        process = self._processes[place]
        try:
            if self._time_limit:
                process.pool.submit(self._warm_up).result()
            future = process.pool.submit(work)
            if self._time_limit and not process.finishes(future, self._time_limit):
                self._replace(place)
                raise _Overdue(f"it was stopped at the time limit of {self._time_limit:g} s")
            result: Result = future.result()
            return result
        except loky.process_executor.TerminatedWorkerError:
            self._replace(place)
            return None
        finally:
            self._idle.put(place)

    def close(self) -> None:
        for process in self._processes:
            process.pool.shutdown(kill_workers=True)


class _Cluster:
    """A Dask cluster whose workers have nashwire installed."""

    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise InputError("--cluster needs Dask. Install it with: pip install 'nashwire[dask]'") from None
        self._dask: Any = distributed
        self._address = address
        try:
            self._client = self._dask.Client(address, timeout=CLUSTER_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise InputError(
                f"--cluster: no Dask scheduler answers at {address!r} ({error}). "
                "Give the address that `dask scheduler` prints, such as tcp://HOST:8786"
            ) from None

    def width(self) -> int:
        """Two batches a thread, so that none waits for the next, and some for workers that have yet to join."""
        return max(32, 2 * self._threads())

    def call(self, work: Callable[[], Result]) -> Result | None:
        """The result, or None if the scheduler gave up on it. It blames every task that a dead worker held."""
        # The scheduler unpickles what it is sent. As bytes the work is data to it, and it needs no nashwire.
        data, staffed = self._dask.protocol.pickle.dumps(work), time.monotonic()
        future = self._client.submit(lambda: pickle.loads(data)(), key=f"nashwire-{uuid.uuid4().hex}")
        ended = threading.Event()
        future.add_done_callback(lambda _: ended.set())
        while not ended.wait(1.0):
            if self._threads():
                staffed = time.monotonic()
            elif time.monotonic() - staffed > NO_WORKER_SECONDS:
                raise PeerError(f"the cluster at {self._address} has no worker. Start some with `dask worker`")
        if future.cancelled():
            raise self._gone()
        try:
            result: Result = future.result()
            return result
        except self._dask.KilledWorker:
            return None
        except ModuleNotFoundError as error:
            raise PeerError(
                f"a worker of the cluster at {self._address} lacks {error.name}. Install the same packages there"
            ) from None

    def close(self) -> None:
        self._client.close()

    def _threads(self) -> int:
        with suppress(OSError):
            if self._client.status == "running":
                return int(sum(self._client.nthreads().values()))
        raise self._gone()

    def _gone(self) -> PeerError:
        return PeerError(f"the Dask scheduler at {self._address} has gone. Start it again, or leave out --cluster")


def _give_up(reason: str) -> Any:
    raise PeerError(f"a task failed: {reason}")


class Workers:
    """`with Workers(count, cluster) as workers: results = list(workers.map(function, items))`

    `count` is the number of local processes, by default one a core. Each has one BLAS thread, starts when first
    needed, and lasts until the block ends. `cluster` is the address of a Dask scheduler to use instead. A local
    worker is killed when an item has taken `time_limit` seconds, counted once `warm_up` has returned in it. Time
    in which it compiles, or waits for another process to compile the same code, does not count.
    """

    def __init__(
        self,
        count: int | None = None,
        cluster: str | None = None,
        time_limit: float | None = None,
        warm_up: Callable[[], object] = int,
    ) -> None:
        if time_limit is not None and not 0 < time_limit <= 1e6:
            raise InputError(f"--time-limit is {time_limit}, but should be above 0 and at most 1,000,000 seconds")
        if time_limit is not None and cluster is not None:
            raise InputError("--time-limit ends local processes, and cannot end a cluster's. Give one of the two")
        if count is not None and not 1 <= count <= MAX_WORKERS:
            raise InputError(f"--workers is {count}, but should be from 1 to {MAX_WORKERS:,}")
        if count is not None and cluster is not None:
            raise InputError("--workers counts local processes, and a cluster has its own. Give one of the two")
        self._batch = 1 if time_limit else _BATCH
        warm_up = partial(_work, sources(), operator.call, [warm_up])
        self._pool = _Cores(count or loky.cpu_count(), time_limit, warm_up) if cluster is None else _Cluster(cluster)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._pool.close()

    def map(
        self, function: Callable[[Item], Result], items: Iterable[Item], lost: Callable[[str], Result] = _give_up
    ) -> list[Result]:
        """`function(item)` for each item, in order. See `as_finished`."""
        results = dict(self.as_finished(function, items, lost))
        return [results[index] for index in range(len(results))]

    def as_finished(
        self, function: Callable[[Item], Result], items: Iterable[Item], lost: Callable[[str], Result] = _give_up
    ) -> Iterator[tuple[int, Result]]:
        """Each item's index and result, as they arrive. An exception in `function` is raised here.

        The items of a worker that dies are tried again singly, so `function` must be safe to repeat. The last try is
        made alone, so that no item is lost for another's fault. The result of an item that is lost even so, or is
        overdue, is `lost(reason)`, which by default raises `PeerError`.
        """
        work, width, task = list(items), self._pool.width(), partial(_work, sources(), function)
        waiting = list(range(len(work)))
        for size, at_once in (max(1, min(self._batch, len(work) // (32 * width))), width), (1, width), (1, 1):
            batches, waiting = [waiting[first : first + size] for first in range(0, len(waiting), size)], []
            threads = ThreadPoolExecutor(at_once)
            try:
                calls = {threads.submit(self._pool.call, partial(task, [work[i] for i in b])): b for b in batches}
                for call in as_completed(calls):
                    batch, error = calls.pop(call), call.exception()
                    results = [lost(str(error))] if isinstance(error, _Overdue) else call.result()
                    if results is None:
                        waiting += batch
                    else:
                        yield from zip(batch, results, strict=True)
            finally:
                threads.shutdown(wait=False, cancel_futures=True)
        for index in waiting:
            yield index, lost("it ended its worker process again and again, perhaps for lack of memory")
