"""Reading and writing runs. Each write is one transaction, so a kill at any moment leaves the store whole."""

from __future__ import annotations

import hashlib
import math
import os
import sqlite3
import threading
import zlib
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np
import platformdirs
from msgspec.json import decode, encode

from nashwire_games.interface import Arrays, Floats, Game
from nashwire_platform.record import Chunk, Record, header_of
from nashwire_platform.store.arrays import pack, unpack
from nashwire_platform.store.failures import Damaged, UnknownRun, decoding, explained
from nashwire_platform.store.locks import RunLocks, turn_to_write
from nashwire_schemas.errors import InputError
from nashwire_schemas.messages import Json
from nashwire_schemas.runs import UNFINISHED, AgentState, Decision, Event, RunHeader, RunInfo

if TYPE_CHECKING:
    from nashwire_schemas.policies import PolicyFile

FORMAT = 2
PATIENCE = 30.0  # seconds for which a command waits for another process's write. A run's own writes wait for ever
_PATIENCE_AT_EXIT = 3.0
_CHUNK_ROWS = 250  # of a run that is added whole
_MAX_HASHES = 100_000

Part = TypeVar("Part")
Checkpoint = tuple[dict[str, Json], dict[str, Arrays]]  # notes, which have its `tick`, and groups of arrays

# Some builds of SQLite overwrite what is deleted, for which the journal needs as much room as the run took.
_SETTINGS = """
    PRAGMA foreign_keys = ON; PRAGMA cache_size = -512; PRAGMA journal_size_limit = 33554432;
    PRAGMA secure_delete = OFF;
"""
_INFO = "SELECT run, CAST(info AS BLOB), checksum, marked FROM runs"
_EPISODES = f"""
    {_INFO} WHERE CASE WHEN json_valid(info) THEN json_extract(info, '$.episode') AND json_extract(info, '$.arena') = ?
    END ORDER BY serial DESC
"""
_ANY_POLICY = "SELECT 1 FROM decisions WHERE run = ? AND version IS NOT NULL LIMIT 1"
_NEXT = "(SELECT coalesce(max(number) + 1, 0) FROM {} WHERE run = ?)"
_NEXT_EVENT, _NEXT_DECISION = _NEXT.format("events"), _NEXT.format("decisions")
_CHUNKS = """
    SELECT first, count, digest, rows FROM chunks WHERE run = :run AND first + count > :start AND first < :stop
    AND first >= (SELECT coalesce(max(first), 0) FROM chunks WHERE run = :run AND first <= :start) ORDER BY first
"""


class Batch(NamedTuple):
    """What a run has produced since its last write. `info` and `agents` are JSON, since their objects change."""

    run: str
    info: bytes
    agents: bytes
    chunk: Chunk | None
    events: list[Event]
    decisions: list[tuple[Decision, Arrays | None]]
    checkpoint: Checkpoint | None = None


class Connection(sqlite3.Connection):
    """Closes when its thread or its store is gone, in whichever thread notices that."""

    def __init__(self, file: Path, **options: Any) -> None:
        super().__init__(file, check_same_thread=False, **options)

    def __del__(self) -> None:
        with suppress(sqlite3.ProgrammingError):  # it could not be opened
            self.close()


class Store:
    """Any thread may read. Writes go through one thread of their own, in order."""

    def __init__(self, home: Path | None = None) -> None:
        self.home = home or Path(os.environ.get("NASHWIRE_HOME") or platformdirs.user_data_dir("nashwire"))
        self.locks = RunLocks(self.home)
        self._threads = threading.local()
        self._writer = ThreadPoolExecutor(1, "store")
        self._added: dict[str, Future[None]] = {}  # until a run's first write
        self._run_patience = math.inf
        self._hashes: dict[str, hashlib._Hash] = {}  # the state of SHA-256 behind each digest that has been checked
        with explained(self.home):
            self.home.mkdir(parents=True, exist_ok=True)
            found = self._db.execute("PRAGMA user_version").fetchone()[0]
            if found == 0:
                self._create()
            elif found > FORMAT:
                raise InputError(f"{self.home}: the store has format {found}, and this release reads {FORMAT}. Upgrade")
            elif found < FORMAT:
                from nashwire_platform.store.migration import migrate

                with self._transaction() as db:
                    migrate(db, self.locks)

    def add(self, info: RunInfo, game: Game) -> Future[None]:
        """Store a new run, which this process holds until `locks.free`."""
        brief, setup = encode(info), _setup(game)
        self.locks.take(info.run_id)

        def insert() -> None:
            with self._transaction(of_a_run=True) as db:
                _insert(db, info.run_id, brief, setup)

        added = self._added[info.run_id] = self._writer.submit(insert)
        return added

    def add_finished(
        self,
        info: RunInfo,
        game: Game,
        rows: Floats,
        events: list[Event],
        summary: dict[str, Json],
        decisions: Sequence[tuple[Decision, Arrays | None]] = (),
        agents: Sequence[AgentState] = (),
    ) -> dict[str, Json]:
        """Store a whole run or, if killed, nothing of it. Completes `info` and gives its result."""
        record, chunks = Record(), []
        for first in range(0, len(rows), _CHUNK_ROWS):
            record.append(rows[first : first + _CHUNK_ROWS])
            chunks.append(record.drain())
        info.status, info.ticks, info.digest = "finished", len(rows) - 1, record.digest
        info.result = {"run_id": info.run_id, "digest": info.digest, "ticks": info.ticks} | summary
        info.conclusion = game.conclusion(info.result)
        seats = encode(agents or [AgentState(agent, "live") for agent in game.agents])
        batch = Batch(info.run_id, encode(info), seats, None, events, list(decisions))
        with self._transaction() as db:
            _insert(db, batch.run, batch.info, _setup(game))
            _append(db, batch)
            for chunk in filter(None, chunks):
                _insert_chunk(db, batch.run, chunk)
        return info.result

    def write(self, batch: Batch) -> Future[None]:
        return self._writer.submit(self._write, batch, self._added.pop(batch.run, None))

    def stop_waiting(self) -> None:
        """This process is about to exit, so its runs' writes no longer wait for ever for their turn."""
        self._run_patience = _PATIENCE_AT_EXIT

    def can_resume(self, run: str, game: Game) -> bool:
        """Whether this game would play on as the run began: the same release, rules, columns and settings."""
        return self.header(run) == decode(encode(header_of(game)), type=RunHeader)

    def rewind(self, run: str) -> Checkpoint | None:
        """Drop what came after the run's checkpoint, or all that it played if it has none."""
        with self._transaction() as db, decoding(run, "checkpoint"):
            found = db.execute("SELECT events, decisions, notes, arrays FROM checkpoints WHERE run = ?", (run,))
            events, decisions, notes, arrays = found.fetchone() or (0, 0, "", b"")
            checkpoint = (decode(notes), unpack(arrays)) if notes else None
            rows = checkpoint[0]["tick"] + 1 if checkpoint else 0
            _set_info(db, run, encode(replace(self._sound_info(run), ticks=max(0, rows - 1))))
            db.execute("DELETE FROM chunks WHERE run = ? AND first >= ?", (run, rows))
            db.execute("DELETE FROM events WHERE run = ? AND number >= ?", (run, events))
            db.execute("DELETE FROM decisions WHERE run = ? AND number >= ?", (run, decisions))
        return checkpoint

    def mark(self, run: str, marked: bool) -> None:
        """Spare a run from `prune`, or no longer."""
        self.info(run)
        with self._transaction() as db:
            db.execute("UPDATE runs SET marked = ? WHERE run = ?", (marked, run))

    def delete(self, run: str) -> None:
        """Delete a run, unless it is being played."""
        self.info(run)
        with self._transaction() as db:
            if not self._delete(db, run):
                raise InputError(f"run {run} is still being played. Stop it first")

    def prune(self, arena: str, keep: int) -> None:
        """Delete all but the newest `keep` episodes of an arena.

        Marked episodes stay, and so do each series' newest with a policy and newest that finished, which hold what it
        has learned. Runs that a user started are no episodes.
        """
        with self._transaction(of_a_run=True) as db:
            saved: set[tuple[str | None, bool]] = set()
            for age, info in enumerate(self._episodes(arena)):
                kind = info.series, info.status == "finished"
                if info.series and kind not in saved and self._read(_ANY_POLICY, info.run_id):
                    saved |= {kind, (info.series, False)}
                elif age >= keep and not info.marked:
                    self._delete(db, info.run_id)

    def last_episode(self, arena: str, series: str | None = None, *, finished: bool = False) -> RunInfo | None:
        """The newest episode with a policy, or the newest `finished` one, in an arena or in one series of it."""
        found = (info for info in self._episodes(arena) if series in (None, info.series))
        found = (info for info in found if info.status == "finished" or not finished)
        return next((self._current(info) for info in found if self._read(_ANY_POLICY, info.run_id)), None)

    def runs(self, limit: int = -1, offset: int = 0) -> list[RunInfo]:
        """Newest first."""
        found = self._read(f"{_INFO} ORDER BY serial DESC LIMIT ? OFFSET ?", limit, offset)
        return [self._current(_info(*row)) for row in found]

    def info(self, run: str) -> RunInfo:
        return self._current(self._stored_info(run))

    def find(self, run: str) -> RunInfo:
        """The run with this id, or the newest for `latest`. Raises `Damaged` instead of giving that status."""
        if run == "latest":
            newest = self.runs(1)
            if not newest:
                raise InputError(
                    f"the store in {self.home} has no runs. Play one with `nashwire run`, or check NASHWIRE_HOME"
                )
            run = newest[0].run_id
        return self._current(self._sound_info(run))

    def scenario(self, run: str) -> dict[str, Json]:
        with decoding(run, "scenario"):
            return decode(self._one("SELECT scenario FROM setups", run)[0], type=dict[str, Json])

    def header(self, run: str) -> RunHeader:
        with decoding(run, "header"):
            return decode(self._one("SELECT header FROM setups", run)[0], type=RunHeader)

    def agents(self, run: str) -> list[AgentState]:
        found = self._read("SELECT states FROM agents WHERE run = ?", run)
        with decoding(run, "agents"):
            return decode(found[0][0], type=list[AgentState]) if found else []

    def events(self, run: str, start: int = 0, limit: int = -1) -> list[Event]:
        return self._numbered("event", Event, run, start, limit)

    def decisions(self, run: str, start: int = 0, limit: int = -1) -> list[Decision]:
        return self._numbered("decision", Decision, run, start, limit)

    def policy(self, run: str, version: int | None = None) -> Arrays | None:
        """The policy of this version, or the newest, in the layout of the release that stored it."""
        query = "SELECT policy FROM decisions WHERE run = ? AND version = coalesce(?, version) ORDER BY number DESC"
        found = self._read(f"{query} LIMIT 1", run, version)
        with decoding(run, "policies"):
            return unpack(found[0][0])["policy"] if found else None

    def policy_file(self, run: str, version: int | None = None) -> PolicyFile | None:
        """The same policy with its labels, which any release can read."""
        from nashwire_schemas.policies import PolicyFile

        game, arrays = self._sound_info(run).game, self.policy(run, version)
        return None if arrays is None else PolicyFile.labelled(game, arrays, self.header(run).policy_labels)

    def unchecked_chunks(self, run: str, start: int = 0, stop: int = 2**62) -> Iterator[Chunk]:
        """Those that hold any of the rows from `start` to just before `stop`, for a caller that checks them."""
        with explained(self.home), decoding(run, "record"):
            for first, count, digest, rows in self._db.execute(_CHUNKS, {"run": run, "start": start, "stop": stop}):
                yield Chunk(first, np.frombuffer(rows, "<f8").reshape(count, -1), digest)

    def chunks(self, run: str, start: int = 0, stop: int = 2**62) -> Iterator[Chunk]:
        """The same chunks, each checked against its digest. Raises `Damaged`, also if the record's end is missing."""
        info, (row, running) = self._sound_info(run), self._checked_before(run, start)
        for chunk in self.unchecked_chunks(run, row, stop):
            running.update(chunk.rows.data)
            if (chunk.first, chunk.digest) != (row, running.hexdigest()):
                raise Damaged.of(run, f"record, which does not match its digest from tick {row} on")
            if len(self._hashes) >= _MAX_HASHES:
                self._hashes = {}
            self._hashes[chunk.digest], row = running.copy(), row + len(chunk.rows)
            if row > start:
                yield chunk
        cut_short = row < min(stop, info.ticks + 1) and info.ticks > 0
        if cut_short or (row > info.ticks and info.digest not in (None, running.hexdigest())):
            raise Damaged.of(run, f"record, which does not end as the run did, at tick {info.ticks}")

    def rows(self, run: str, start: int = 0, stop: int = 2**62, step: int = 1) -> Floats | None:
        """A checked slice of the record, or None if nothing of it is stored."""
        parts = [
            rows[max(start - first, (start - first) % step) : stop - first : step].copy()  # a view keeps its chunk
            for first, rows, _ in self.chunks(run, start, stop)
        ]
        return np.concatenate(parts) if parts else None

    def _checked_before(self, run: str, start: int) -> tuple[int, hashlib._Hash]:
        """A digest covers all rows before it. Find the last row up to `start` from which hashing can go on."""
        query = "SELECT first + count, digest FROM chunks WHERE run = ? AND first < ? ORDER BY first DESC"
        with explained(self.home):
            for row, digest in self._db.execute(query, (run, start)):
                if row <= start and (running := self._hashes.get(digest)):
                    return row, running.copy()
        return 0, hashlib.sha256()

    def _numbered(self, name: str, kind: type[Part], run: str, start: int, limit: int) -> list[Part]:
        query = f"SELECT {name} FROM {name}s WHERE run = ? AND number >= ? ORDER BY number LIMIT ?"
        with decoding(run, f"{name}s"):
            return [decode(text, type=kind) for (text,) in self._read(query, run, start, limit)]

    def _episodes(self, arena: str) -> Iterator[RunInfo]:
        return (info for row in self._read(_EPISODES, arena) if (info := _info(*row)).episode)

    def _stored_info(self, run: str) -> RunInfo:
        return _info(*self._one(_INFO, run))

    def _sound_info(self, run: str) -> RunInfo:
        if (info := self._stored_info(run)).status == "damaged":
            raise Damaged(info.error)
        return info

    def _current(self, info: RunInfo) -> RunInfo:
        """An unfinished run that no process holds was interrupted, unless it has finished since it was read."""
        if info.status in UNFINISHED and not self.locks.is_held(info.run_id):
            info = self._stored_info(info.run_id)
            if info.status in UNFINISHED:
                info.status = "interrupted"
        return info

    def _delete(self, db: sqlite3.Connection, run: str) -> bool:
        if self.locks.is_held(run) or not self.locks.take(run):
            return False
        try:
            db.execute("DELETE FROM runs WHERE run = ?", (run,))
        finally:
            self.locks.free(run)
        return True

    def _write(self, batch: Batch, added: Future[None] | None) -> None:
        if added:
            added.result()  # if the run could not be added, that is the cause to give
        with self._transaction(of_a_run=True) as db:
            _append(db, batch)

    def _create(self) -> None:
        with turn_to_write(self.home, lambda: PATIENCE):
            if self._db.execute("PRAGMA user_version").fetchone()[0]:
                return  # another process was first
            tables = Path(__file__).with_name("schema.sql").read_text(encoding="utf-8")
            self._db.executescript("PRAGMA page_size = 16384; PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL;")
            self._db.executescript(f"BEGIN IMMEDIATE; {tables} PRAGMA user_version = {FORMAT}; COMMIT;")

    @property
    def _db(self) -> sqlite3.Connection:
        if not hasattr(self._threads, "db"):
            new = Connection(self.home / "nashwire.db", timeout=PATIENCE, isolation_level=None)
            new.text_factory = lambda text: text.decode(errors="surrogateescape")  # a bad byte fails in its own row
            new.executescript(_SETTINGS)
            self._threads.db = new
        db: sqlite3.Connection = self._threads.db
        return db

    def _read(self, query: str, *values: Any) -> list[Any]:
        with explained(self.home):
            return self._db.execute(query, values).fetchall()

    def _one(self, query: str, run: str) -> Any:
        found = self._read(f"{query} WHERE run = ?", run) if run.isascii() else []
        if not found:
            raise UnknownRun(f"there is no run {run[:80]!r} in the store. Check its id, and NASHWIRE_HOME")
        return found[0]

    @contextmanager
    def _transaction(self, *, of_a_run: bool = False) -> Iterator[sqlite3.Connection]:
        def patience() -> float:
            return self._run_patience if of_a_run else PATIENCE

        with explained(self.home), turn_to_write(self.home, patience), self._db as db:
            db.execute("BEGIN IMMEDIATE")
            yield db


def _info(run: str, text: bytes, checksum: int | None, marked: int) -> RunInfo:
    if zlib.crc32(text) != checksum:
        return RunInfo(run, "", "", "", 0, "local", 0.0, 0, status="damaged", error=str(Damaged.of(run, "summary")))
    info = decode(text, type=RunInfo)
    info.marked = bool(marked)
    return info


def _setup(game: Game) -> tuple[str, str]:
    return encode(game.scenario.as_table()).decode(), encode(header_of(game)).decode()


def _insert(db: sqlite3.Connection, run: str, info: bytes, setup: tuple[str, str]) -> None:
    db.execute("INSERT INTO runs (run, info, checksum) VALUES (?, ?, ?)", (run, info.decode(), zlib.crc32(info)))
    db.execute("INSERT INTO setups VALUES (?, ?, ?)", (run, *setup))


def _insert_chunk(db: sqlite3.Connection, run: str, chunk: Chunk) -> None:
    data = chunk.rows.astype("<f8", copy=False).data
    db.execute("INSERT INTO chunks VALUES (?, ?, ?, ?, ?)", (run, chunk.first, len(chunk.rows), chunk.digest, data))


def _set_info(db: sqlite3.Connection, run: str, info: bytes) -> None:
    db.execute("UPDATE runs SET info = ?, checksum = ? WHERE run = ?", (info.decode(), zlib.crc32(info), run))


def _append(db: sqlite3.Connection, batch: Batch) -> None:
    run = batch.run
    _set_info(db, run, batch.info)
    db.execute("REPLACE INTO agents VALUES (?, ?)", (run, batch.agents.decode()))
    if batch.chunk:
        _insert_chunk(db, run, batch.chunk)
    for event in batch.events:
        db.execute(f"INSERT INTO events VALUES (?, {_NEXT_EVENT}, ?)", (run, run, encode(event).decode()))
    for decision, policy in batch.decisions:
        arrays = None if policy is None else pack({"policy": policy})
        values = run, run, decision.version, encode(decision).decode(), arrays
        db.execute(f"INSERT INTO decisions VALUES (?, {_NEXT_DECISION}, ?, ?, ?)", values)
    if batch.checkpoint:
        saved = run, run, run, encode(batch.checkpoint[0]).decode(), pack(batch.checkpoint[1])
        db.execute(f"REPLACE INTO checkpoints VALUES (?, {_NEXT_EVENT}, {_NEXT_DECISION}, ?, ?)", saved)
