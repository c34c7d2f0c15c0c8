"""A run that this process plays: its coordinator, its controls, and its way into the store."""

import asyncio
import math
import secrets
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from datetime import UTC, datetime

from msgspec.json import encode

from nashwire_games.compile_watch import is_compiling
from nashwire_games.interface import Game
from nashwire_games.learner import Learner, Update
from nashwire_platform.runtime.coordinator import Coordinator
from nashwire_platform.runtime.decisions import at_once
from nashwire_platform.runtime.threads import GRACE_SECONDS, Worker, as_failure, in_thread
from nashwire_platform.store import Batch, Store
from nashwire_schemas.errors import InputError, NashwireError
from nashwire_schemas.messages import Json
from nashwire_schemas.runs import UNFINISHED, Mode, RunInfo, Status
from nashwire_schemas.scenario import Fault

_RESULT_SECONDS = 15.0  # how long a stopped run has to compute and store its result


class Conflict(InputError):
    """The request is sound, but not in the state that things are in."""


def new_info(game: Game, mode: Mode) -> RunInfo:
    now, scenario = datetime.now(UTC), game.scenario
    return RunInfo(
        run_id=f"{now:%Y%m%d-%H%M%S}-{secrets.token_hex(3)}",
        created=now.isoformat(timespec="milliseconds"),
        name=scenario.name or scenario.game,
        game=scenario.game,
        seed=scenario.seed,
        mode=mode,
        dt=game.dt,
        planned_ticks=game.ticks,
    )


class Run:
    """One thread plays it and calls `begin`, `flush` and `save`. The controls never block, and are for any thread."""

    def __init__(self, store: Store, game: Game, learner: Learner, info: RunInfo) -> None:
        """Begin a run or, if `info` is of an interrupted one whose lock this process holds, go on with it."""
        self.store, self.game, self._info = store, game, info
        self.id, self.mode, self.resumable = info.run_id, info.mode, info.resumable
        resumed = info.status == "interrupted"
        info.epoch += resumed
        info.status = "waiting"
        self._update: Worker[Update] | None = None
        submit = at_once if info.mode == "local" else self._submit
        wall_clock = time.monotonic if info.mode == "realtime" else None
        self.coordinator = Coordinator(game, learner, self.id, info.epoch, submit, wall_clock)
        self.dropped = self.coordinator.dropped = info.dropped
        self.paused = self.stopping = self.leaving = False
        self.awaits_code = False  # another thread compiles its next tick
        self._thread = 0  # the identifier of the thread that plays
        self.unsaved = False  # a control has changed since the last checkpoint
        self.expected = set(range(len(game.agents)))  # the seats that the first tick waits for
        self.on_change: Callable[[], None] = lambda: None  # wakes the thread that plays
        self.ended = asyncio.Event()
        self.failure: NashwireError | None = None
        self.cut_off: str | None = None  # where its thread was, if that had to be abandoned
        self._seconds, self._since, self._asked_to_end = 0.0, 0.0, math.inf
        if not resumed:
            store.add(info, game)
        elif checkpoint := store.rewind(self.id):
            self.coordinator.restore(checkpoint, store.chunks(self.id))
            self.paused, self.expected = checkpoint[0]["paused"], set(checkpoint[0]["expected"])
        self._first_tick = self.coordinator.tick
        self._write(checkpoint=True)

    @property
    def info(self) -> RunInfo:
        info = self._info
        status = "paused" if self.paused and info.status in UNFINISHED else info.status
        tick, dropped = self.coordinator.tick, dict(self.dropped)
        return replace(info, status=status, ticks=tick, dropped=dropped, compiling=self.compiling)

    @property
    def speed(self) -> float:
        return self._info.speed

    @property
    def begun(self) -> bool:
        return self._info.status != "waiting"

    @property
    def compiling(self) -> bool:
        """Whether it has begun, and stands still until some code has been compiled."""
        awaited = self.awaits_code and not self.paused
        return self._info.status == "running" and (awaited or is_compiling(self._thread))

    def begin(self) -> None:
        """The first tick is about to open."""
        self._thread = threading.get_ident()
        self._info.status, self._since = "running", time.perf_counter()

    def pause(self, paused: bool) -> None:
        self._require_unfinished()
        if paused != self.paused:
            self._count_time()
            self.paused = paused
            self.coordinator.tell("paused" if paused else "unpaused")
            self._changed()

    def stop(self) -> None:
        """End the run where it is, with a result."""
        self._require_unfinished()
        self.stopping, self._asked_to_end = True, min(self._asked_to_end, time.monotonic())
        self.on_change()

    def leave(self) -> None:
        """End the run as `interrupted`, for the next platform to resume."""
        self.leaving, self._asked_to_end = True, min(self._asked_to_end, time.monotonic())
        self.on_change()

    def overdue(self, seconds: float = GRACE_SECONDS) -> bool:
        """Whether it was asked to stop or leave more than this long ago."""
        return time.monotonic() > self._asked_to_end + seconds

    def set_speed(self, speed: float) -> None:
        self._require_unfinished()
        if self.mode != "realtime":
            raise Conflict(f"run {self.id} is {self.mode}, and only a real-time run has a speed")
        self._info.speed = speed

    def inject(self, fault: Fault) -> int:
        self._require_unfinished()
        index = self.coordinator.faults.inject(fault, self.coordinator.tick + self.coordinator.is_open)
        self._changed()
        return index

    def lift(self, index: int) -> None:
        self._require_unfinished()
        self.coordinator.faults.lift(index, self.coordinator.tick + self.coordinator.is_open)
        self._changed()

    def flush(self) -> None:
        """Hand what is new to the store, unless it is still busy. Raises if the last write failed."""
        if self.written.done():
            self.written.result()
            self._write(checkpoint=True)

    def save(self, *, checkpoint: bool = True) -> None:
        """Store all that there is, and wait for that."""
        self.written.result()
        self._write(checkpoint=checkpoint)
        self.written.result()

    def halt(self) -> None:
        """The last tick has closed."""
        self._count_time()
        self._since = 0.0

    async def end(self) -> None:
        """Store the result, unless the run is left for the next platform, and let go of the run."""
        self.halt()
        try:
            if self.stopping or self.coordinator.outcome or not self.leaving:
                await in_thread(self._conclude, give_up=lambda: self.overdue(_RESULT_SECONDS))
        except NashwireError as failure:  # nothing can be stored, so it is left to whoever awaits the run
            self.failure = self.failure or failure
        finally:
            if self._update:
                self._update.abandon()
            if self._info.status in UNFINISHED:
                self._info.status = "interrupted"
            self.store.locks.free(self.id)
            self.ended.set()

    def _conclude(self) -> None:
        info, coordinator = self._info, self.coordinator
        self.save(checkpoint=False)
        try:
            info.result, info.conclusion = self._result()
        except (Exception, SystemExit) as failure:  # noqa: BLE001 - of the game's summary
            self.failure = self.failure or as_failure(failure)
        error = str(self.failure) if self.failure else None
        status: Status = "failed" if error else "finished" if coordinator.outcome else "stopped"
        coordinator.tell(status, None, error or coordinator.outcome or "")
        info.status, info.error, info.digest = status, error, coordinator.record.digest
        self.save(checkpoint=False)

    def _result(self) -> tuple[dict[str, Json], list[str]]:
        coordinator, rows = self.coordinator, self.store.rows(self.id)
        assert rows is not None
        result = {
            "run_id": self.id,
            "digest": coordinator.record.digest,
            "ticks_per_second": (coordinator.tick - self._first_tick) / self._seconds if self._seconds else 0.0,
            **coordinator.result(coordinator.layout.parts(rows)),
        }
        result["errors"] = [*result["errors"], *map(str, filter(None, (self.cut_off, self.failure)))]
        conclusion = self.game.conclusion(result) if coordinator.has_played else ["No tick was played."]
        if reading := self.game.scenario.channel.trace_read:
            result["trace"] = reading.model_dump()
            conclusion = [*conclusion, reading.in_words()]
        return result, conclusion

    def _write(self, *, checkpoint: bool) -> None:
        coordinator, saved = self.coordinator, None
        events = coordinator.events[:]
        del coordinator.events[: len(events)]  # another thread may be adding one
        decisions, coordinator.decisions.history = coordinator.decisions.history, []
        if checkpoint and self.resumable:
            unsaved, self.unsaved = self.unsaved, False  # first, in case a control changes meanwhile
            if saved := coordinator.checkpoint():
                present = [seat for seat, here in enumerate(coordinator.members.present) if here]
                saved[0].update(paused=self.paused, expected=present if self.begun else sorted(self.expected))
            elif unsaved:
                self.unsaved = True
        info = encode(replace(self.info, compiling=False))  # which is true only of a live run
        agents, chunk = encode(coordinator.members.agents), coordinator.record.drain()
        self.written = self.store.write(Batch(self.id, info, agents, chunk, events, decisions, saved))

    def _submit(self, update: Callable[[], Update]) -> Future[Update]:
        self._update = Worker(update)
        return self._update.future

    def _changed(self) -> None:
        self.unsaved = self.resumable
        self.on_change()

    def _count_time(self) -> None:
        if self._since:
            now = time.perf_counter()
            self._seconds += 0.0 if self.paused else now - self._since
            self._since = now

    def _require_unfinished(self) -> None:
        if self._info.status not in UNFINISHED:
            raise Conflict(f"run {self.id} has ended")
