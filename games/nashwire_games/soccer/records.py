"""The records that soccer's compiled code works on, and the decorators that compile it.

Compiled functions take NumPy records, return plain numbers and allocate nothing. Numba passes a record as one pointer
and counts no references to it, which is what makes the small functions cheap.
"""

from collections.abc import Callable
from inspect import get_annotations
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, TypeAlias, TypeVar, cast, get_args, get_origin

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, register_jitable, type_callable

from nashwire_games.compiling import CALLEE_OPTIONS, Function, compiler
from nashwire_games.perceptron.compiled import SOURCES as PERCEPTRON_SOURCES


class Struct:
    """Declares a NumPy record type by its annotations. The values are NumPy's records, never instances of the class.

    A field is a `float`, an `int`, another annotated class, or an array with its shape: `Annotated[Floats, 4, 4]`,
    `Annotated[Ints, 2]` or `Annotated[list[Ball], 3]`.
    """

    dtype: ClassVar[np.dtype[Any]]

    def __init_subclass__(cls) -> None:
        cls.dtype = dtype_of(cls)

    if TYPE_CHECKING:  # outside compiled code, fields are also reached by name

        def __getitem__(self, name: str) -> Any: ...
        def __setitem__(self, name: str, value: Any) -> None: ...
        def tobytes(self) -> bytes: ...


# `interface` has these too, but only for a type checker. `dtype_of` cannot look inside NumPy 2.5's `NDArray`.
Floats: TypeAlias = np.ndarray[tuple[Any, ...], np.dtype[np.float64]]
Ints: TypeAlias = np.ndarray[tuple[Any, ...], np.dtype[np.int64]]
Kind = TypeVar("Kind", bound=Struct)


def dtype_of(kind: Any) -> np.dtype[Any]:
    """The dtype of a field's annotation, or of an annotated class, whose inherited fields come first."""
    if get_origin(kind) is Annotated:
        array, *shape = get_args(kind)
        element = get_args(array)[0] if get_origin(array) is list else get_args(get_args(array)[1])[0]
        return np.dtype((dtype_of(element), tuple(shape)))
    if kind is float or issubclass(kind, int | np.number):
        return np.dtype(np.int64 if kind is int else kind)
    annotations = (get_annotations(owner, eval_str=True) for owner in reversed(kind.__mro__) if owner is not Struct)
    fields = [(name, dtype_of(hint)) for own in annotations for name, hint in own.items()]
    return np.dtype((np.record, fields), align=True)


def column_names(dtype: np.dtype[Any]) -> list[str]:
    """A name for each number of a record, in the order of its bytes, as in `players.3.x`."""
    if dtype.subdtype:
        element, shape = dtype.subdtype
        parts = [(".".join(map(str, index)), element) for index in np.ndindex(shape)]
    else:
        parts = [(name, dtype[name]) for name in dtype.names or ()]
    return [f"{name}.{rest}".rstrip(".") for name, part in parts for rest in column_names(part)] or [""]


def blank(kind: type[Kind]) -> Kind:
    """One record of zeros."""
    return cast(Kind, np.zeros(1, kind)[0])


def scratch(dtype: np.dtype[Any]) -> Any:
    """One record of zeros, as working space. Compiled, it is on the stack, with the limits of `vectors.zeros`."""
    return np.zeros(1, dtype)[0]


def _lower_scratch(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    size = signature.return_type.size
    words = builder.alloca(context.get_data_type(types.int64), size=-(-size // 8))
    cgutils.memset(builder, words, context.get_constant(types.intp, size), 0)
    return builder.bitcast(words, context.get_value_type(signature.return_type))


type_callable(scratch)(lambda _: lambda dtype: dtype.dtype)
lower_builtin(scratch, types.DType)(_lower_scratch)


def fill(record: Struct, values: dict[str, Any]) -> None:
    """Set a record's fields from nested plain data. A short list fills the start of its array."""
    for name, value in values.items():
        if isinstance(value, dict):
            fill(record[name], value)
        elif np.ndim(value) == 0:
            record[name] = value
        elif len(value):
            record[name][: len(value)] = value


def inner(function: Function) -> Function:
    """Let compiled code call this function. Called from Python it stays plain, which suits a debugger."""
    return cast(Function, register_jitable(**CALLEE_OPTIONS)(function))


def entries(*sources: Path) -> Callable[[Function], Function]:
    """A decorator for compiled functions that Python calls, with callees in soccer, `perceptron` or `sources`."""
    return compiler(Path(__file__).parent, *PERCEPTRON_SOURCES, *sources, _nrt=False, no_cfunc_wrapper=True)


entry = entries()
