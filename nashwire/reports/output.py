"""Writes a report's files into a folder, never over a file that is there unless told to."""

import os
import secrets
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from nashwire_schemas.errors import InputError
from nashwire_schemas.leftovers import cleanup

Writer: TypeAlias = Callable[[Path], object]


def chosen(option: str, given: Iterable[str], known: Iterable[str]) -> list[str]:
    """The values of a repeatable option, in lower case and each once."""
    values, choices = list(dict.fromkeys(value.lower() for value in given)), list(known)
    for value in values:
        if value not in choices:
            raise InputError(f"{option}: there is no {value!r} here. Use one of {', '.join(choices)}")
    return values


def check_free(*paths: Path, force: bool) -> None:
    """Refuse an `--out` that is taken, before the long work whose result it is to hold."""
    for path in paths:
        if path.is_dir() or (os.path.lexists(path) and not force):
            raise InputError(f"--out: {path} exists. Choose another name, or replace a file with --force")


def write_all(folder: Path, writers: dict[str, Writer], *, force: bool) -> list[Path]:
    """Write each named file. They are made aside and moved in at the end, so that a failure leaves none half done."""
    paths = [folder / name for name in writers]
    for path in paths:
        if os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises where it may not look
            raise InputError(f"{path} is a folder. Move it, or choose another --out")
        if not force and os.path.lexists(path):
            raise InputError(f"{path} exists. Choose another folder with --out, or replace it with --force")
    try:
        with _staging_folder(folder) as aside:
            for name, write in writers.items():
                write(Path(aside, name))
                with Path(aside, name).open("rb") as file:
                    os.fsync(file)  # some file systems say only now that they are full
            for path in paths:
                Path(aside, path.name).replace(path)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else error
        raise InputError(f"--out {folder}: cannot be written: {reason}. Make room there, or choose another") from None
    return paths


@contextmanager
def _staging_folder(folder: Path) -> Iterator[Path]:
    """A hidden folder within `folder`, of which even SIGKILL leaves nothing."""
    aside = folder.absolute() / f".nashwire-{secrets.token_hex(6)}"
    with cleanup('rm -rf "$TARGET"' + ("" if folder.exists() else '; rmdir "${TARGET%/*}"'), str(aside)):
        aside.mkdir(parents=True)
        yield aside
