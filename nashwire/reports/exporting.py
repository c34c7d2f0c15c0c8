"""A stored run as flat tables, which docs/reports.md describes. Each is written in parts, in bounded memory."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from functools import partial
from itertools import chain, count, islice, takewhile
from pathlib import Path
from types import UnionType
from typing import Any, get_args, get_type_hints

import numpy as np
import pyarrow as pa
from msgspec.json import encode

from nashwire.reports import motion, stored
from nashwire.reports.output import chosen, write_all
from nashwire.reports.reader import Reader
from nashwire.reports.tables import FORMATS, Parts, table_writers
from nashwire_games.interface import Floats
from nashwire_platform.estimates import all_revisions, without_estimates
from nashwire_platform.store import Store
from nashwire_schemas.runs import AgentState, RunInfo

_PART_BYTES, _PAGE_ROWS = 4 * 2**20, 2000  # of the record, and of events or decisions, in one part
_TYPES = {bool: pa.bool_(), int: pa.int64(), float: pa.float64(), str: pa.string()}

_Rows = list[dict[str, Any]]


def export(run_id: str, folder: Path | None, formats: Sequence[str], *, force: bool) -> list[Path]:
    store = Store()
    info, reader = stored.open_run(store, run_id)
    formats = chosen("--format", formats, [*FORMATS, *reader.log_formats])
    writers = table_writers(_tables(store, info, reader), [name for name in formats if name in FORMATS])
    for name in (name for name in formats if name in reader.log_formats):
        writers[f"{reader.log_name}.{name}"] = lambda path: reader.write_log(stored.load(info.run_id).trajectory, path)
    return write_all(folder or Path(info.run_id), writers, force=force)


def _tables(store: Store, info: RunInfo, reader: Reader) -> dict[str, Parts]:
    run, header, brief = info.run_id, reader.header, asdict(info)
    result = without_estimates(brief.pop("result") or {})
    brief |= {"release": header.release, "rules_version": header.rules_version}
    run_columns = _columns_of(RunInfo) | {"release": str, "rules_version": int}
    del run_columns["result"], run_columns["compiling"], brief["compiling"]

    def pages(read: Callable[..., list[Any]]) -> Iterator[list[Any]]:
        return takewhile(bool, (read(run, start, _PAGE_ROWS) for start in count(0, _PAGE_ROWS)))

    def paged(read: Callable[..., list[Any]], row: Callable[..., dict[str, Any]]) -> Iterator[_Rows]:
        return ([row(entry, info.dt) for entry in page] for page in pages(read))

    def estimates() -> Iterator[_Rows]:
        revisions = all_revisions(chain.from_iterable(pages(store.decisions)), info.result, info.ticks)
        rows = chain.from_iterable(stored.estimate_rows(revision, info.dt) for revision in revisions)
        return iter(lambda: list(islice(rows, _PAGE_ROWS)), [])

    def moving(name: str) -> Iterator[pa.Table]:
        for first, rows in _blocks(store, info, reader.layout.width):
            yield motion.TABLES[name](reader, info.dt, first, reader.trajectory(rows))

    table = partial(_typed_parts, reader)
    return {
        "ticks": partial(moving, "ticks"),
        "states": partial(moving, "states"),
        "run": partial(table, run_columns, lambda: iter([[brief | result]])),
        "agents": partial(table, _columns_of(AgentState), lambda: iter([list(map(asdict, store.agents(run)))])),
        "events": partial(table, stored.EVENT_COLUMNS, partial(paged, store.events, stored.event_row)),
        "decisions": partial(table, stored.DECISION_COLUMNS, partial(paged, store.decisions, stored.decision_row)),
    } | ({"estimates": partial(table, stored.ESTIMATE_COLUMNS, estimates)} if any(estimates()) else {})


def _blocks(store: Store, info: RunInfo, width: int) -> Iterator[tuple[int, Floats]]:
    """The checked record in blocks of one size, however its chunks are cut, each with the number of its first row."""
    size, end, first = max(1, _PART_BYTES // 8 // width), info.ticks + 1, 0
    block, filled = np.empty((size, width)), 0
    for chunk in store.chunks(info.run_id, 0, end):
        rows = chunk.rows[: end - chunk.first]
        while len(rows):
            taken = min(size - filled, len(rows))
            block[filled : filled + taken], rows, filled = rows[:taken], rows[taken:], filled + taken
            if filled == size or first + filled == end:
                yield first, block[:filled].copy()
                first, filled = first + filled, 0


def _columns_of(record: type) -> dict[str, type]:
    """The type of each field of a dataclass. What is not a number or a truth value is text."""
    hints = get_type_hints(record).items()
    plain = {name: get_args(hint)[0] if isinstance(hint, UnionType) else hint for name, hint in hints}
    return {name: kind if kind in _TYPES else str for name, kind in plain.items()}


def _typed_parts(reader: Reader, fixed: dict[str, type], pages: Callable[[], Iterator[_Rows]]) -> Iterator[pa.Table]:
    """A table whose types do not depend on the run, so that the files of many runs can be read together.

    Beyond the `fixed` columns, a number is a float, and so is a column of nulls unless the reader knows better.
    """
    seen: dict[str, set[type]] = {}
    for row in chain.from_iterable(pages()):
        for name, value in row.items():
            seen.setdefault(name, set()).update(() if value is None else [type(value)])
    for name in seen.keys() & {"outcome", "errors", *reader.text_figures}:
        seen[name].add(str)
    for name in seen.keys() & set(reader.truth_figures):
        seen[name].add(bool)
    kinds = fixed | {
        name: bool if types == {bool} else float if types <= {int, float} else str
        for name, types in seen.items()
        if name not in fixed
    }

    def cell(kind: type, value: Any) -> Any:
        if value is None or isinstance(value, kind):
            return value
        return encode(value).decode() if kind is str else kind(value)

    schema = pa.schema({name: _TYPES[kind] for name, kind in kinds.items()})
    for page in pages() if seen else [[]]:
        columns = {name: [cell(kind, row.get(name)) for row in page] for name, kind in kinds.items()}
        yield pa.table(columns, schema=schema)
