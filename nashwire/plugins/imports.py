"""The source files that a plug-in rests on, so that an edit to any of them is noticed."""

import hashlib
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.machinery import PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path


def file_hashes(path: Path, loaded: Iterable[str] = ()) -> dict[str, str]:
    """The SHA-256 of a file, of the modules named in `loaded`, and of all that these import, in a function or not.

    The standard library, installed packages and nashwire itself are left out. Nothing is imported.
    """
    hashes: dict[str, str] = {}
    waiting = [(str(path), ""), *(found for name in loaded for found in _files(name))]
    while waiting:
        file, package = waiting.pop()
        if file not in hashes and Path(file).is_file():
            hashes[file] = _hash(file)
            waiting += [found for name in _imported(file, package) for found in _files(name)]
    return hashes


def edited(hashes: dict[str, str]) -> list[str]:
    """Those of the files that now hold something else."""
    return [file for file, digest in hashes.items() if Path(file).is_file() and _hash(file) != digest]


def is_users(module: str, file: str | None) -> bool:
    """Whether a module is no part of the standard library, of an installed package or of nashwire."""
    top = module.partition(".")[0]
    if top in sys.stdlib_module_names or top.startswith(("nashwire", "_sysconfigdata")):
        return False
    return not any(f"/{folder}/" in (file or "") for folder in ("site-packages", "dist-packages"))


def _hash(file: str) -> str:
    return hashlib.sha256(Path(file).read_bytes()).hexdigest()


def _imported(file: str, package: str) -> Iterator[str]:
    import ast

    with suppress(SyntaxError, ValueError):  # a compiled extension, or a module that Python itself will refuse
        for node in ast.walk(ast.parse(Path(file).read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                with suppress(ImportError):
                    base = resolve_name("." * node.level + (node.module or ""), package)
                    yield from (f"{base}.{alias.name}" for alias in node.names)


def _files(name: str) -> Iterator[tuple[str, str]]:
    """The file and package of each module along a dotted name."""
    top, *parts = name.split(".")
    if not is_users(top, None):
        return
    try:
        spec = find_spec(top)
    except ValueError:  # a module without a file, such as a notebook's __main__
        return
    while spec and is_users(top, spec.origin):
        if spec.origin:
            yield spec.origin, spec.parent or ""
        inside = spec.submodule_search_locations
        spec = PathFinder.find_spec(f"{spec.name}.{parts.pop(0)}", inside) if parts and inside else None
