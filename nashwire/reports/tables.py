"""Tables as CSV and Parquet files."""

from functools import partial
from pathlib import Path

import pyarrow as pa
from pyarrow import compute, csv, parquet

from nashwire.reports.output import Writer


def _write_csv(table: pa.Table, path: Path) -> None:
    """A spreadsheet would run text that starts like a formula, so such text gets an apostrophe before it."""
    columns = [
        compute.replace_substring_regex(column, r"^(\s*[=+\-@]|[\t\r])", r"'\1")
        if pa.types.is_string(column.type)
        else column
        for column in table.columns
    ]
    csv.write_csv(pa.table(columns, table.column_names), path)


FORMATS = {"csv": _write_csv, "parquet": parquet.write_table}


def table_writers(tables: dict[str, pa.Table], formats: list[str]) -> dict[str, Writer]:
    return {f"{name}.{suffix}": partial(FORMATS[suffix], table) for name, table in tables.items() for suffix in formats}
