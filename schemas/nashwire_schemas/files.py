"""Reading the text files that users give."""

import json
from pathlib import Path
from typing import Any

from nashwire_schemas.errors import InputError


def read_text(path: Path, limit: int) -> str:
    """The text of a UTF-8 file of at most `limit` bytes."""
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
        if len(data) > limit:
            raise InputError(f"{path}: the file is larger than the limit of {limit / 2**20:g} MiB")
        return data.decode("utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: byte {error.start} is not UTF-8 text. Save the file as UTF-8") from None


def parse_json(text: str, source: str) -> Any:
    """The value of a JSON document that came from `source`."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{source}: this is not valid JSON: {error}") from None
