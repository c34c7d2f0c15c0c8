"""Reading and writing runs. Each write is one transaction, so a kill at any moment leaves the store whole."""

from __future__ import annotations

import logging
import math
import os
import sqlite3
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np
import platformdirs
from msgspec.json import decode, encode

from nashwire_games.interface import Arrays, Floats, Game
from nashwire_platform.record import Chunk, Record, header_of
from nashwire_platform.store import parts, room
from nashwire_platform.store.arrays import unpack
from nashwire_platform.store.chunks import END, ChunkReader, unchecked_chunks
from nashwire_platform.store.database import Database
from nashwire_platform.store.failures import Damaged, DiskFull, UnknownRun, decoding, explained
from nashwire_platform.store.locks import RunLocks
from nashwire_platform.store.migration import prepare
from nashwire_platform.store.parts import Contents, Numbered, Single, Summary
from nashwire_platform.store.writing import Batch, Checkpoint, adding, editing
from nashwire_schemas.errors import InputError, PeerError
from nashwire_schemas.messages import Json
from nashwire_schemas.runs import UNFINISHED, AgentState, Decision, Event, RunHeader, RunInfo

if TYPE_CHECKING:
    from nashwire_schemas.policies import PolicyFile

_PATIENCE_AT_EXIT = 3.0
_PATIENCE_OF_READERS = 0.2  # seconds to wait for a turn in which to note damage
_CHECKED_IN_A_LIST, _EFFORT_OF_A_LIST = 20, 2**23  # runs, and their `Contents.effort`: some 20 ms
_CHUNK_ROWS = 250  # of a run that is added whole
_IN_ARENA = """
    CASE WHEN json_valid(info) THEN json_extract(info, '$.episode') AND json_extract(info, '$.arena') = :arena END
"""
_ANY_POLICY = "SELECT 1 FROM decisions WHERE run = ? AND version IS NOT NULL LIMIT 1"
_NOTE_DAMAGE = """
    INSERT INTO suspects (run, damage) VALUES (?, ?) ON CONFLICT (run) DO UPDATE SET damage = excluded.damage
"""

Part = TypeVar("Part")


class Store:
    """Any thread may read. Writes go through one thread of their own, in order.

    A method that gives a part of a run checks that part, and raises `Damaged`. `info` and `find` check the others too.
    """

    def __init__(self, home: Path | None = None) -> None:
        self.home = home or Path(os.environ.get("NASHWIRE_HOME") or platformdirs.user_data_dir("nashwire"))
        self.locks = RunLocks(self.home)
        self._database, self._chunks = Database(self.home), ChunkReader()
        self._writer = ThreadPoolExecutor(1, "store")
        self._added: dict[str, Future[None]] = {}  # until a run's first write
        self._run_patience = math.inf
        self._sound: set[str] = set()  # runs that this object has written or checked whole
        with explained(self.home):
            self.home.mkdir(parents=True, exist_ok=True)
        try:
            prepare(self._database, self.locks)
        except DiskFull:
            with room.drawing_on_reserve(self.home, room.OPENING_BYTES):
                prepare(self._database, self.locks)

    def add(self, info: RunInfo, game: Game) -> Future[None]:
        """Store a new run, which this process holds until `locks.free`."""
        brief, setup = encode(info), _setup(game)
        self.locks.take(info.run_id)
        self._sound.add(info.run_id)

        def insert() -> None:
            with self._transaction(of_a_run=True) as db, adding(db, info.run_id, brief) as writer:
                room.fill_reserve(self.home)
                writer.set_up(*setup)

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
        with self._transaction() as db, adding(db, batch.run, batch.info) as writer:
            room.fill_reserve(self.home)
            writer.set_up(*_setup(game))
            writer.append(batch)
            for chunk in filter(None, chunks):
                writer.append_chunk(chunk)
        return info.result

    def write(self, batch: Batch) -> Future[None]:
        return self._writer.submit(self._write, batch, self._added.pop(batch.run, None))

    def stop_waiting(self) -> None:
        """This process is about to exit, so its runs' writes no longer wait for ever for their turn."""
        self._run_patience = _PATIENCE_AT_EXIT

    def is_of_this_release(self, run: str) -> bool:
        from importlib.metadata import version

        with self._reading(run) as (_, contents):
            return not contents.upgraded and self.header(run).release == version("nashwire")

    def can_resume(self, run: str, game: Game) -> bool:
        """Whether this game would play on as the run began: the same release, rules, columns and settings."""
        return self.is_of_this_release(run) and self.header(run) == decode(encode(header_of(game)), type=RunHeader)

    def rewind(self, run: str) -> Checkpoint | None:
        """Drop what came after the run's checkpoint, or all that it played if it has none. A damaged run stays."""
        self.check(run)
        with self._transaction() as db, decoding(run, "checkpoint"), editing(db, run) as writer:
            events, decisions, notes, arrays = parts.single(db, run, writer.contents, "checkpoint") or (0, 0, b"", b"")
            checkpoint = (decode(notes), unpack(arrays)) if notes else None
            rows = checkpoint[0]["tick"] + 1 if checkpoint else 0
            writer.info_json = encode(replace(decode(writer.info_json, type=RunInfo), ticks=max(0, rows - 1)))
            writer.truncate(rows, events, decisions)
        return checkpoint

    def mark(self, run: str, marked: bool) -> None:
        """Spare a run from `prune`, or no longer."""
        with self._transaction() as db, editing(db, run) as writer:
            writer.marked = int(marked)

    def delete(self, *runs: str) -> None:
        """Delete runs, also damaged ones and on a full disk. If one is unknown or being played, none is deleted."""
        with self._database.turn() as db:
            for run in runs:
                parts.summary(db, run)
            if playing := [run for run in runs if self.locks.is_held(run)]:
                raise InputError(f"nothing was deleted, since {', '.join(playing)} is being played. Stop it first")
            for run in runs:
                if not self._erase(run):
                    raise InputError(f"run {run} is being played. Stop it first")

    def prune(self, arena: str, keep: int) -> None:
        """Delete all but the newest `keep` episodes of an arena.

        Marked episodes stay, and so do each series' newest with a policy and newest that finished, which hold what it
        has learned. Runs that a user started are no episodes.
        """
        with self._database.turn(lambda: self._run_patience):
            saved: set[tuple[str | None, bool]] = set()
            for age, info in enumerate(self._episodes(arena)):
                kind = info.series, info.status == "finished"
                if info.series and kind not in saved and self._has_sound_policy(info.run_id):
                    saved |= {kind, (info.series, False)}
                elif age >= keep and not info.marked:
                    self._erase(info.run_id)

    def last_episode(self, arena: str, series: str | None = None, *, finished: bool = False) -> RunInfo | None:
        """The newest sound episode with a policy, or the newest `finished` one, in an arena or in one series of it."""
        for info in self._episodes(arena):
            wanted = series in (None, info.series) and (info.status == "finished" or not finished)
            with suppress(UnknownRun):  # another process has deleted it meanwhile
                if wanted and self._has_sound_policy(info.run_id):
                    return self._current(info)
        return None

    def runs(self, limit: int = -1, offset: int = 0, *, check: bool = False) -> list[RunInfo]:
        """Newest first. Unless told to `check` them all, it checks those that are suspect or take little time."""
        with self._database.snapshot() as db:
            found = parts.summaries(db, limit=limit, offset=offset)
        quick, listed = self._quick_to_check(found), []
        for each in found:
            is_due = check or each.run in quick or (each.suspect and not each.damage)
            with suppress(UnknownRun):  # another process has deleted it meanwhile
                listed.append(self._judged(each, check=is_due))
        return listed

    def info(self, run: str) -> RunInfo:
        """Its status is `damaged` if any part is. Once a run has proved sound, only its summary is read again."""
        summary = self._summary(run)
        return self._judged(summary, check=summary.suspect or run not in self._sound)

    def find(self, run: str, *, whatever_its_record: bool = False) -> RunInfo:
        """The run with this id, or the newest for `latest`. Raises `Damaged` instead of giving that status.

        It reads the record only if the run is suspect, since the caller is about to.
        """
        if run == "latest":
            with self._database.snapshot() as db:
                newest = parts.summaries(db, limit=1)
            if not newest:
                raise InputError(
                    f"the store in {self.home} has no runs. Play one with `nashwire run`, or check NASHWIRE_HOME"
                )
            run = newest[0].run
        if self._summary(run).suspect and not whatever_its_record:
            self.check(run)
        else:
            with self._reading(run) as (db, contents):
                parts.check_all_but_record(db, run, contents)
        return self._current(self._summary(run).info())

    def check(self, run: str) -> None:
        """Read all of a run, and raise `Damaged` if any of it is not as it was written."""
        with self._reading(run) as (db, contents):
            parts.check_all_but_record(db, run, contents)
            self._chunks.check(db, run, contents)
            suspect = parts.summary(db, run).suspect
        self._sound.add(run)
        if suspect:
            self._note("DELETE FROM suspects WHERE run = ?", run)

    def scenario(self, run: str) -> dict[str, Json]:
        return self._single(run, "scenario", dict[str, Json])

    def header(self, run: str) -> RunHeader:
        return self._single(run, "header", RunHeader)

    def agents(self, run: str) -> list[AgentState]:
        return self._single(run, "agents", list[AgentState], absent=b"[]")

    def events(self, run: str, start: int = 0, limit: int = -1) -> list[Event]:
        return self._numbered(run, "events", Event, start, limit)

    def decisions(self, run: str, start: int = 0, limit: int = -1) -> list[Decision]:
        return self._numbered(run, "decisions", Decision, start, limit)

    def policy(self, run: str, version: int | None = None) -> Arrays | None:
        """The policy of this version, or the newest, in the layout of the release that stored it."""
        with self._reading(run) as (db, contents), decoding(run, "policies"):
            versions = enumerate(row[0] for row in parts.numbered(db, run, contents, "decisions"))
            if numbers := [number for number, own in versions if own is not None and version in (None, own)]:
                [(arrays,)] = parts.numbered(db, run, contents, "policies", numbers[-1], 1)
                return unpack(arrays)["policy"]
        return None

    def policy_file(self, run: str, version: int | None = None) -> PolicyFile | None:
        """The same policy with its labels, which any release can read."""
        from nashwire_schemas.policies import PolicyFile

        game, arrays = self._summary(run).info().game, self.policy(run, version)
        return None if arrays is None else PolicyFile.labelled(game, arrays, self.header(run).policy_labels)

    def unchecked_chunks(self, run: str) -> Iterator[Chunk]:
        """The record as it lies there, for a caller that looks for the first difference."""
        with explained(self.home):
            yield from unchecked_chunks(self._database.connection, run, 0, END)

    def chunks(self, run: str, start: int = 0, stop: int = END) -> Iterator[Chunk]:
        """Those that hold any of the rows from `start` to just before `stop`."""
        with self._noting_damage(run), explained(self.home):
            yield from self._chunks.read(self._database.connection, run, self._summary(run).contents(), start, stop)

    def rows(self, run: str, start: int = 0, stop: int = END, step: int = 1) -> Floats | None:
        """A slice of the record, or None if nothing of it is stored."""
        slices = [
            rows[max(start - first, (start - first) % step) : stop - first : step].copy()  # a view keeps its chunk
            for first, rows, _ in self.chunks(run, start, stop)
        ]
        return np.concatenate(slices) if slices else None

    def _single(self, run: str, part: Single, kind: type[Part], absent: bytes = b"") -> Part:
        with self._reading(run) as (db, contents), decoding(run, part):
            (text,) = parts.single(db, run, contents, part) or (absent,)
            return decode(text, type=kind)

    def _numbered(self, run: str, part: Numbered, kind: type[Part], start: int, limit: int) -> list[Part]:
        with self._reading(run) as (db, contents), decoding(run, part):
            return [decode(row[-1], type=kind) for row in parts.numbered(db, run, contents, part, start, limit)]

    def _summary(self, run: str) -> Summary:
        with self._database.snapshot() as db:
            return parts.summary(db, run)

    def _quick_to_check(self, summaries: list[Summary]) -> set[str]:
        """As many of the first runs that have not yet proved sound as a list has time for."""
        chosen, effort_left = set(), _EFFORT_OF_A_LIST
        for summary in islice((each for each in summaries if each.run not in self._sound), _CHECKED_IN_A_LIST):
            with suppress(Damaged):
                if (effort := summary.contents().effort()) <= effort_left:
                    chosen.add(summary.run)
                    effort_left -= effort
        return chosen

    def _episodes(self, arena: str) -> Iterator[RunInfo]:
        """Newest first, without those whose summary is damaged."""
        with self._database.snapshot() as db:
            found = parts.summaries(db, _IN_ARENA, arena=arena)
        for summary in found:
            with suppress(Damaged):
                yield summary.info()

    def _has_sound_policy(self, run: str) -> bool:
        try:
            self.find(run)
        except Damaged as damage:
            logging.getLogger("nashwire").warning("An episode is passed over: %s", damage)
            return False
        with self._database.snapshot() as db:
            return db.execute(_ANY_POLICY, (run,)).fetchone() is not None

    def _judged(self, summary: Summary, *, check: bool) -> RunInfo:
        """The run's info with its true status. Of a damaged run it gives no result."""
        info, damage = None, None if check else summary.damage
        try:
            info = self._current(summary.info())
            if check:
                self.check(summary.run)
        except Damaged as error:
            damage = str(error)
        info = info or RunInfo(summary.run, "", "", "", 0, "local", 0.0, 0)
        return replace(info, status="damaged", error=damage, result=None, conclusion=[]) if damage else info

    def _current(self, info: RunInfo) -> RunInfo:
        """An unfinished run that no process holds was interrupted, unless it has finished since it was read."""
        if info.status in UNFINISHED and not self.locks.is_held(info.run_id):
            info = self._summary(info.run_id).info()
            if info.status in UNFINISHED:
                info.status = "interrupted"
        return info

    def _erase(self, run: str) -> bool:
        if self.locks.is_held(run) or not self.locks.take(run):
            return False
        try:
            room.erase(self._database, run)
        finally:
            self.locks.free(run)
        self._sound.discard(run)
        return True

    def _write(self, batch: Batch, added: Future[None] | None) -> None:
        if added:
            added.result()  # if the run could not be added, that is the cause to give
        with self._transaction(of_a_run=True) as db, editing(db, batch.run) as writer:
            writer.append(batch)

    @contextmanager
    def _reading(self, run: str) -> Iterator[tuple[sqlite3.Connection, Contents]]:
        with self._noting_damage(run), self._database.snapshot() as db:
            yield db, parts.summary(db, run).contents()

    @contextmanager
    def _noting_damage(self, run: str) -> Iterator[None]:
        try:
            yield
        except Damaged as damage:
            self._sound.discard(run)
            if self._summary(run).damage is None:
                self._note(_NOTE_DAMAGE, run, str(damage))
            raise

    def _note(self, statement: str, *values: str) -> None:
        """Tell later lists what a reader has found. If the store is busy or full, the next reader does so."""
        database = self._database
        if not database.connection.in_transaction:
            with suppress(PeerError), database.turn(lambda: _PATIENCE_OF_READERS), database.transaction() as db:
                db.execute(statement, values)

    @contextmanager
    def _transaction(self, *, of_a_run: bool = False) -> Iterator[sqlite3.Connection]:
        patience = (lambda: self._run_patience) if of_a_run else None
        with self._database.turn(patience), self._database.transaction() as db:
            yield db


def _setup(game: Game) -> tuple[bytes, bytes]:
    return encode(game.scenario.as_table()), encode(header_of(game))
