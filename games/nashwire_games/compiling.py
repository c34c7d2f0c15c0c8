"""Numba compilation with a disk cache that cannot go stale.

Numba notices edits only to the file of the function that it caches, not to its callees. So the cache folder is named
after all the sources that went into it. Processes that need the same code at once take turns, so that only the first
compiles it.
"""

import contextlib
import fcntl
import hashlib
import logging
import os
import sys
import time
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, Generic, TypeVar, cast

import numba
import platformdirs
from numba import types
from numba.core import cgutils
from numba.core.caching import FunctionCache, IndexDataCacheFile, NullCache
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys
from numba.extending import lower_builtin, register_jitable, type_callable
from numba.np.arrayobj import make_array, populate_array

from nashwire_games import linking, vectors
from nashwire_games.compile_watch import compiling
from nashwire_schemas import rng
from nashwire_schemas.errors import InputError

if numba.config.DISABLE_JIT:
    raise InputError("NUMBA_DISABLE_JIT is set, but this game needs compiled code. Unset it")

Function = TypeVar("Function", bound=Callable[..., Any])
Result = TypeVar("Result")

# For a function that only compiled code calls. It allocates nothing, so it counts no references.
CALLEE_OPTIONS = {
    "_nrt": False,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "pipeline_class": linking.CalleeCompiler,
}
JIT_OPTIONS = CALLEE_OPTIONS | {"forceinline": True}
_MANY_CALLS = 50  # after which it pays to find the types of the arguments once for all
_WAIT_SECONDS = 300.0  # for another process that compiles the same, and may have been suspended


def callable_from_compiled(*functions: Callable[..., Any]) -> None:
    """Let compiled code call these plain functions, which stay plain for everyone else."""
    for function in functions:
        register_jitable(**JIT_OPTIONS)(function)


def rows_of(flat: Any, start: int, count: int, width: int) -> Any:
    """A (count, width) view of a flat array from `start` on. Compiled, it checks nothing, and so costs nothing."""
    return flat[start : start + count * width].reshape(count, width)


def _lower_rows_of(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    flat, (start, *shape) = make_array(signature.args[0])(context, builder, arguments[0]), arguments[1:]
    view, size = make_array(signature.return_type)(context, builder), signature.args[0].dtype.bitwidth // 8
    strides = [builder.mul(shape[1], shape[1].type(size)), shape[1].type(size)]
    populate_array(view, builder.gep(flat.data, [start]), shape, strides, size, None)
    return view._getvalue()


type_callable(rows_of)(lambda _: lambda flat, start, count, width: types.Array(flat.dtype, 2, "C"))
lower_builtin(rows_of, types.Array, types.Integer, types.Integer, types.Integer)(_lower_rows_of)


def _lower_zeros(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    length, size = arguments[0], context.get_constant(types.intp, 8)
    entries = builder.alloca(context.get_data_type(signature.return_type.dtype), size=length)
    cgutils.memset(builder, entries, builder.mul(length, size), 0)
    vector = make_array(signature.return_type)(context, builder)
    populate_array(vector, entries, [length], [size], size, None)
    return vector._getvalue()


def _lower_part(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    whole, (start, length) = make_array(signature.args[0])(context, builder, arguments[0]), arguments[1:]
    view, size = make_array(signature.return_type)(context, builder), context.get_constant(types.intp, 8)
    populate_array(view, builder.gep(whole.data, [start]), [length], [size], size, None)
    return view._getvalue()


_FLOATS, _INTEGERS = types.Array(types.float64, 1, "C"), types.Array(types.int64, 1, "C")
type_callable(vectors.zeros)(lambda _: lambda length: _FLOATS(types.intp))
type_callable(vectors.zero_integers)(lambda _: lambda length: _INTEGERS(types.intp))
type_callable(vectors.part)(lambda _: lambda vector, start, length: _FLOATS(_FLOATS, types.intp, types.intp))
lower_builtin(vectors.zeros, types.intp)(_lower_zeros)
lower_builtin(vectors.zero_integers, types.intp)(_lower_zeros)
lower_builtin(vectors.part, _FLOATS, types.intp, types.intp)(_lower_part)


def compiler(*sources: Path, short_loops: bool = False, **options: Any) -> Callable[[Function], Function]:
    """A decorator that compiles, for functions whose callees all lie in these files and folders.

    `short_loops` turns off the vectoriser, whose checks cost more than a loop of a few turns does.
    """
    key = hashlib.sha256()
    for source in (Path(__file__), Path(linking.__file__), Path(rng.__file__), *sources):
        for file in sorted(source.rglob("*.py")) if source.is_dir() else [source]:
            key.update(file.read_bytes())
    root = Path(os.environ.get("NASHWIRE_CACHE") or platformdirs.user_cache_dir("nashwire"))

    def compiled(function: Function) -> Function:
        dispatcher = numba.njit(nogil=True, error_model="numpy", pipeline_class=linking.EntryCompiler, **options)(
            function
        )
        dispatcher._cache = kept = _Cache(function, root / key.hexdigest()[:16])  # in the place of `cache=True`
        numba_compile, name = dispatcher.compile, f"{key.hexdigest()} {function.__module__}.{function.__qualname__}"
        linking.ENTRIES[name] = dispatcher

        def compile_for(signature: Any) -> Any:
            with compiling(), global_compiler_lock, kept.locks:
                theirs = numba.config.LOOP_VECTORIZE
                numba.config.LOOP_VECTORIZE = 0 if short_loops else theirs
                try:
                    entry_point = numba_compile(signature)
                finally:
                    numba.config.LOOP_VECTORIZE = theirs
                linking.publish(name)
                return entry_point

        dispatcher.compile = compile_for
        return cast(Function, dispatcher)

    return compiled


class Repeated(Generic[Result]):
    """A compiled function that is called many times, with arguments whose classes tell their types.

    Numba finds the type of every nested field in every call, which takes longer than a small tick does. After many
    calls with the same classes, this calls their machine code directly. So the arrays at each place must always have
    the same dtype, axes and layout.
    """

    def __init__(self, function: Callable[..., Result]) -> None:
        self._function = self._code = function
        self._classes: tuple[type, ...] = ()
        self._calls = 0

    def __call__(self, *arguments: Any) -> Result:
        if (classes := tuple(map(type, arguments))) != self._classes:
            self._code, self._classes, self._calls = self._function, classes, 0
        self._calls += 1
        if self._calls == _MANY_CALLS:
            # Numba's `compile` gives the same, but first waits for whatever another thread is compiling.
            self._code = cast(Any, self._function).get_overload(tuple(map(numba.typeof, arguments)))
        return self._code(*arguments)


@contextlib.contextmanager
def _locked(path: Path) -> Iterator[None]:
    """Hold a file's lock, or go on without it after `_WAIT_SECONDS`. A process that dies lets go of it."""
    deadline = time.monotonic() + _WAIT_SECONDS
    with path.open("ab") as file:
        while time.monotonic() < deadline:
            with contextlib.suppress(BlockingIOError):
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            time.sleep(0.05)
        try:
            yield
        finally:
            fcntl.flock(file, fcntl.LOCK_UN)  # closing would leave it to a child that was forked meanwhile


class _Cache(NullCache):  # type: ignore[misc]
    """Numba's cache in this folder, or none.

    With a folder that it cannot write to, Numba would pick another, where code does go stale. With a full disk it would
    fail the call that has just compiled.
    """

    def __init__(self, function: Callable[..., Any], folder: Path) -> None:
        self.locks = contextlib.ExitStack()
        self._folder, self._disk = folder, None
        self._name = f"{function.__module__}.{function.__name__}.{sys.implementation.cache_tag}"
        # Numba reads its setting here. Putting it back leaves the user's own functions alone.
        theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        with contextlib.suppress(RuntimeError):  # it can write to no folder at all
            disk = FunctionCache(function)
            self._disk = disk if Path(disk.cache_path).is_relative_to(folder) else None
        numba.config.CACHE_DIR = theirs

    def load_overload(self, signature: Any, context: Any) -> Any:
        """The code, or None if it has to be compiled. Its lock is then among `locks`."""
        if self._disk:
            # Numba's public method first imports all that it can compile, and SciPy: 0.3 s and 20 MB for each process.
            # Machine code needs only the runtime, as long as it hashes no string.
            rtsys.initialize(context)
            with contextlib.suppress(OSError):
                name = self._select(signature)
                if (code := self._disk._load_overload(signature, context)) is not None:
                    return code
                self.locks.enter_context(_locked(self._folder / f"{name}.lock"))
                return self._disk._load_overload(signature, context)
        _warn(self._folder.parent)
        return None

    def save_overload(self, signature: Any, code: Any) -> None:
        try:
            if self._disk:
                self._select(signature)
                self._disk.save_overload(signature, code)
        except OSError:
            _warn(self._folder.parent)

    def _select(self, signature: Any) -> str:
        """Turn to this signature's own files, and give their name. Two that shared an index could overwrite it."""
        assert self._disk
        name = f"{self._name}.{hashlib.sha256(str(signature).encode()).hexdigest()[:16]}"
        # The folder's name stands for the sources, wherever they lie and whenever they were written.
        self._disk._cache_file = IndexDataCacheFile(str(self._folder), name, self._folder.name)
        return name


@cache
def _warn(root: Path) -> None:
    logging.getLogger("nashwire").warning(
        "warning: compiled code cannot be kept in %s, so each process compiles it anew. Make room there, or set "
        "NASHWIRE_CACHE to a folder that you can write to",
        root,
    )


callable_from_compiled(rng.draw, rng.uniform, rng.normal, rng.normals)
