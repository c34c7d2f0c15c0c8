"""Numba compilation with a disk cache that cannot go stale.

Numba notices edits only to the file of the function that it caches, not to its callees. So the cache folder is named
after all the sources that went into it.
"""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.extending import register_jitable

from nashwire_schemas import chance

Function = TypeVar("Function", bound=Callable[..., Any])


def callable_from_compiled(*functions: Callable[..., Any]) -> None:
    """Let compiled code call these plain functions, which stay plain for everyone else."""
    for function in functions:
        register_jitable(function)


def compiler(*sources: Path, **options: Any) -> Callable[[Function], Function]:
    """A decorator that compiles, for functions whose callees all lie in these files and folders."""
    key = hashlib.sha256()
    for source in (Path(__file__), Path(chance.__file__), *sources):
        for file in sorted(source.rglob("*.py")) if source.is_dir() else [source]:
            key.update(file.read_bytes())
    root = Path(os.environ.get("NASHWIRE_CACHE") or platformdirs.user_cache_dir("nashwire"))

    def compiled(function: Function) -> Function:
        # Numba reads its setting as it decorates. Putting it back leaves the user's own functions alone.
        theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(root / key.hexdigest()[:16])
        try:
            return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy", **options)(function))
        finally:
            numba.config.CACHE_DIR = theirs

    return compiled


callable_from_compiled(chance.draw, chance.uniform, chance.normal)
