"""Turns the functions that a scenario file names into formulas."""

from collections.abc import Callable
from pathlib import Path

from nashwire.plugins.loader import names_a_file
from nashwire_schemas.files import read_text
from nashwire_schemas.messages import Json


def read_functions(table: dict[str, Json], find: Callable[[str], Path]) -> None:
    """A `model` that is FILE.py:FUNCTION becomes that file's text, which is never run."""

    parts = [value for key, value in table.items() if key.lower() in ("dynamics", "pursuers", "evader", "evaders")]
    for entry in (entry for part in parts for entry in (part if isinstance(part, list) else [part])):
        for key, value in entry.items() if isinstance(entry, dict) else ():
            if key.lower() == "model" and names_a_file(value):
                file, _, function = value.strip().rpartition(":")
                entry[key] = {"source": read_text(find(file), 100_000), "function": function}
