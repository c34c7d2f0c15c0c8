"""Makes a new store, and brings an older one to today's format.

Each step from one format to the next is one transaction, so a kill leaves a whole store of one of the two.
"""

import sqlite3
import zlib
from contextlib import suppress
from pathlib import Path

from msgspec.json import decode, encode

from nashwire_platform.store import parts
from nashwire_platform.store.database import PART_TABLES, Database
from nashwire_platform.store.failures import Damaged, decoding
from nashwire_platform.store.locks import RunLocks
from nashwire_platform.store.parts import Contents, Summary, checksum, size_of
from nashwire_platform.store.room import fill_reserve
from nashwire_platform.store.writing import last_chunk, seal
from nashwire_schemas.errors import InputError, PeerError
from nashwire_schemas.runs import RunInfo

FORMAT = 3
_PAGE_BYTES = 16_384

_ChecksumRow = tuple[str, str, int, int]


def prepare(database: Database, locks: RunLocks) -> None:
    """Leave the store in today's format, or raise."""
    if _stamp(database) == FORMAT and database.pragma("auto_vacuum"):
        return
    with database.turn() as db:  # from here on, ask again: another process may have been first
        _stamp(database)
        if 0 < _format_of(db) < FORMAT:
            _refuse_if_played(db, locks)
        if not database.pragma("auto_vacuum"):  # the file is new, or comes from an SQL dump, which keeps no settings
            db.executescript(f"PRAGMA page_size = {_PAGE_BYTES}; PRAGMA auto_vacuum = FULL; VACUUM;")
        db.executescript("PRAGMA journal_mode = WAL;")
        if _format_of(db) == 0:
            with database.transaction(_schema()):
                pass
        if _format_of(db) == 1:
            from nashwire_platform.store.format_1 import add_headers

            with database.transaction():
                add_headers(db)
        if _format_of(db) == 2:
            _add_checksums(database)
        if _stamp(database) != FORMAT:
            db.execute(f"PRAGMA user_version = {FORMAT}")
        fill_reserve(database.home)


def _stamp(database: Database) -> int:
    """The format that the file claims, which an SQL dump loses. Refuses that of a later release."""
    if (found := database.pragma("user_version")) > FORMAT:
        raise InputError(f"{database.home}: the store has format {found}, and this release reads {FORMAT}. Upgrade")
    return found


def _format_of(db: sqlite3.Connection) -> int:
    """The format that the tables have, by a column of `runs` that came with it. 0 if there are none yet."""
    columns = {name for _, name, *_ in db.execute("PRAGMA table_info(runs)")}
    return 3 if "contents" in columns else 2 if "checksum" in columns else 1 if columns else 0


def _schema() -> str:
    """The statements that add all that a store lacks, with triggers that note every change to a part of a run."""
    statements = [Path(__file__).with_name("schema.sql").read_text(encoding="utf-8")]
    note = "INSERT INTO suspects (run) VALUES ({}.run) ON CONFLICT (run) DO UPDATE SET damage = NULL;"
    for table in PART_TABLES:
        for change, rows in ("INSERT", ["new"]), ("UPDATE", ["old", "new"]), ("DELETE", ["old"]):
            body = " ".join(map(note.format, rows))
            statements.append(f"CREATE TRIGGER {table}_{change.lower()} AFTER {change} ON {table} BEGIN {body} END;")
    return "\n".join([*statements, f"PRAGMA user_version = {FORMAT};"])


def _refuse_if_played(db: sqlite3.Connection, locks: RunLocks) -> None:
    for (run,) in db.execute("SELECT run FROM runs").fetchall():
        if locks.is_held(run):
            raise PeerError(f"the store needs an upgrade, but an older release is playing run {run}. Stop that first")


def _add_checksums(database: Database) -> None:
    """From format 2. No part is written again, so this takes little room. A run that is damaged stays so.

    All is read first, since SQLite ends a transaction's writes once it has met a broken page.
    """
    db, sealed, sums = database.connection, [], []
    query = "SELECT serial, run, CAST(info AS BLOB), marked, x'', checksum FROM runs"
    for old in [Summary(*row) for row in db.execute(query)]:
        with suppress(Damaged), decoding(old.run, "summary"):
            if zlib.crc32(old.info_json) == old.checksum:
                contents, own_sums = _survey(db, old.run, decode(old.info_json, type=RunInfo))
                sealed.append(old._replace(contents_json=encode(contents)))
                sums += own_sums
    with database.transaction(f"ALTER TABLE runs ADD contents TEXT; {_schema()}"):
        db.executemany("INSERT INTO checksums VALUES (?, ?, ?, ?)", sums)
        for summary in sealed:
            seal(db, summary)


def _survey(db: sqlite3.Connection, run: str, info: RunInfo) -> tuple[Contents, list[_ChecksumRow]]:
    """What a run of format 2 holds or, where its summary or a gap shows that something is missing, should hold."""
    rows, digest = last_chunk(db, run)
    rows = max(rows, info.ticks + 1) if info.ticks else rows
    contents = Contents({}, rows=rows, digest=info.digest or digest, upgraded=True)
    (contents.size,) = db.execute("SELECT coalesce(sum(length(rows)), 0) FROM chunks WHERE run = ?", (run,)).fetchone()
    for name in parts.SINGLES:
        if row := parts.unchecked_single(db, run, name):
            contents.checksums[name] = checksum(run, name, *row)
            contents.size += size_of(*row)
    if "scenario" not in contents.checksums:
        raise Damaged.of(run, "scenario")
    sums: list[_ChecksumRow] = []
    counts = dict.fromkeys(parts.NUMBERED, 0)
    for part, (table, columns) in parts.NUMBERED.items():
        for number, *values in db.execute(f"SELECT number, {columns} FROM {table} WHERE run = ?", (run,)):
            sums.append((run, part, number, checksum(run, part, number, *values)))
            counts[part] = max(counts[part], number + 1)
            contents.size += size_of(*values)
    contents.events, contents.decisions = counts["events"], counts["decisions"]
    return contents, sums
