"""NumPy on symbols: arrays whose entries may be symbols, and calls of a library's functions with such arguments."""

import numbers
import operator
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from nashwire_games.pursuit.formulas.functions import NUMPY, single_precision, truncate
from nashwire_games.pursuit.formulas.symbols import Symbol, Unrecordable, as_number, choose, is_boolean, truth


class Array(np.ndarray[Any, Any]):
    """Stands for an array of floats or of truth values. Its dtype is `object`, and an entry may be a symbol."""

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        return call_ufunc(ufunc, method, *inputs, **options)

    def __getitem__(self, index: Any) -> Any:
        return super().__getitem__(_decided(index))

    def __setitem__(self, index: Any, value: Any) -> None:
        index = _decided(index)
        if isinstance(value, np.ndarray) and not isinstance(super().__getitem__(index), np.ndarray):
            value = value.item()  # or else the array itself would become the entry
        if (is_mask := _is_mask(self)) or any(map(is_boolean, _entries(value))) or _has_dtype_bool(value):
            value = _plain(_each(truth if is_mask else as_number, value))
        super().__setitem__(index, value)

    def astype(self, dtype: Any, *_: Any, copy: bool = True, **__: Any) -> Any:  # type: ignore[override]
        if not copy and np.dtype(dtype) == np.dtype(float) and not _is_mask(self):
            return self
        return _cast(self.copy(), dtype) if has_symbols(self) else as_traced(as_numbers(self).astype(dtype))

    def round(self, decimals: int = 0) -> Any:  # type: ignore[override]
        return call_ufunc(np.rint, "__call__", self * 10.0**decimals) / 10.0**decimals


def has_symbols(value: object) -> bool:
    return any(isinstance(entry, Symbol) for entry in _entries(value))


def array_of(value: object) -> Any:
    """An `Array` of numbers and symbols, which may be in nested lists."""
    return _of_one_kind(np.array(_plain(value), dtype=object).view(Array))


def _of_one_kind(value: Any) -> Any:
    """In an `Array`, turn the truth values that are among numbers into numbers."""
    if isinstance(value, Array) and not _is_mask(value) and any(map(is_boolean, _entries(value))):
        value[...] = value.copy()
    return value


def as_traced(value: Any) -> Any:
    """A library's result, with each array of floats as an `Array`, so that a symbol can be stored in it."""
    if type(value) in (list, tuple):
        return type(value)(map(as_traced, value))
    if type(value) is np.ndarray and value.dtype in (float, object):
        return value.astype(object, copy=False).view(Array)
    return value


def as_numbers(value: Any, copies: list[tuple[Array, Any]] | None = None) -> Any:
    """A value that holds no symbol, with a copy of each `Array` in its place. Each such pair is added to `copies`."""
    if type(value) in (list, tuple):
        return type(value)(as_numbers(part, copies) for part in value)
    if isinstance(value, Array) and all(isinstance(entry, numbers.Real) for entry in value.view(np.ndarray).flat):
        copy = value.view(np.ndarray).astype(bool if _is_mask(value) else float)
        if copies is not None:
            copies.append((value, copy))
        return copy
    return value


def call_library(function: Callable[..., Any], on_symbols: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    """Call a function of NumPy or SciPy as it is if its arguments are all known, and otherwise `on_symbols`.

    The function itself gets copies of the arrays. What it writes to those is copied back, and if it gives a view of
    one, as np.split does, `on_symbols` makes that view of the original.
    """
    if not has_symbols([arguments, list(options.values())]):
        copies: list[tuple[Array, Any]] = []
        known = as_numbers(arguments, copies), {name: as_numbers(value, copies) for name, value in options.items()}
        before = [copy.tobytes() for _, copy in copies]
        result = function(*known[0], **known[1])
        for (original, copy), content in zip(copies, before, strict=True):
            if copy.tobytes() != content:
                original[...] = copy
        if same := [original for original, copy in copies if copy is result]:
            return same[0]
        parts = [part for part in (result if type(result) in (list, tuple) else [result]) if type(part) is np.ndarray]
        if not any(np.may_share_memory(part, copy) for part in parts for _, copy in copies):
            return as_traced(result)
    dtype = options.pop("dtype", None)
    return _cast(_of_one_kind(as_traced(on_symbols(*arguments, **options))), dtype)


def call_ufunc(ufunc: np.ufunc, method: str, *inputs: Any, out: Any = None, **options: Any) -> Any:
    """Call a universal function, or a method of one such as `reduce`."""
    if method == "at":
        raise Unrecordable(f"np.{ufunc.__name__}.at cannot be recorded. Assign to the entries instead")
    if method == "__call__" and len(inputs) > ufunc.nin:
        inputs, out = inputs[: ufunc.nin], inputs[ufunc.nin :]
    if ufunc is np.divmod:
        return tuple(call_ufunc(part, method, *inputs, **options) for part in (np.floor_divide, np.remainder))
    where = options.pop("where", True) if method == "__call__" else True

    def on_symbols(*operands: Any, **options: Any) -> Any:
        if ufunc is np.matmul:
            return np.matmul(*(np.asarray(_plain(operand), dtype=object) for operand in operands), **options)
        if ufunc.__name__ not in NUMPY:
            raise Unrecordable(f"no operation stands for {ufunc.__name__}. Write it with simpler functions")
        function = NUMPY[ufunc.__name__]
        if method in ("reduce", "accumulate") and ufunc in (np.add, np.multiply):  # these count truth values
            operands = (_each(as_number, operands[0]), *operands[1:])
        if method == "reduce" and (included := options.pop("where", True)) is not True:
            operands = (select(included, operands[0], _neutral(ufunc, options)), *operands[1:])
        return getattr(_elementwise(function, ufunc.nin), method)(*_plain(operands), **options)

    result = call_library(getattr(ufunc, method), on_symbols, *inputs, **options)
    target = out[0] if isinstance(out, tuple) else out
    if target is None:
        return result
    target[...] = result if where is True else select(where, result, target)
    return target


def select(condition: Any, yes: Any, no: Any) -> Any:
    """np.where"""
    return as_traced(_elementwise(choose, 3)(*_plain((condition, yes, no))))


def _neutral(ufunc: np.ufunc, options: dict[str, Any]) -> Any:
    """What a reduction may take in the place of an entry that its `where` leaves out."""
    return options["initial"] if ufunc.identity is None else ufunc.identity


def _is_mask(array: Array) -> bool:
    return bool(array.size) and all(map(is_boolean, _entries(array)))


def _has_dtype_bool(value: object) -> bool:
    return isinstance(value, np.ndarray | np.generic) and value.dtype == np.dtype(bool)


def _each(function: Callable[[Any], Any], value: Any) -> Any:
    return as_traced(_elementwise(function, 1)(_plain(value)))


def _elementwise(function: Callable[..., Any], operands: int) -> Any:
    def on_entries(*entries: Any) -> Any:
        return function(*map(_scalar, entries))

    return np.frompyfunc(on_entries, operands, 1, identity=None)


def _scalar(entry: Any) -> Any:
    return entry if isinstance(entry, Symbol) else bool(entry) if isinstance(entry, bool | np.bool_) else float(entry)


def _entries(value: object) -> Iterator[object]:
    if isinstance(value, list | tuple):
        for part in value:
            yield from _entries(part)
    elif isinstance(value, np.ndarray):
        yield from value.view(np.ndarray).flat if value.dtype == object else ()
    else:
        yield value


def _plain(value: Any) -> Any:
    """With each `Array` as NumPy's own array of objects, or as its one entry if it has no axis."""
    if isinstance(value, list | tuple):
        return [_plain(part) for part in value]
    return value.view(np.ndarray)[()] if isinstance(value, Array) else value


def _cast(value: Any, dtype: Any) -> Any:
    if dtype is None or np.dtype(dtype) == np.dtype(object):
        return value
    if (kind := np.dtype(dtype)) == np.dtype(float):
        return _each(as_number, value) if any(map(is_boolean, _entries(value))) else value
    if kind.kind in "bi" or kind == np.dtype(np.float32):
        return _each({"b": truth, "i": truncate, "f": single_precision}[kind.kind], value)
    raise Unrecordable(f"a value that depends on the arguments is converted to {kind}. Keep it a float")


def _decided(index: Any) -> Any:
    """An index, with a mask of symbols as the truth values that it has on this path through the function."""
    if isinstance(index, tuple):
        return tuple(map(_decided, index))
    if isinstance(index, Array) and (_is_mask(index) or not index.size):
        return index.view(np.ndarray).astype(bool)
    if isinstance(index, Array):  # a symbol among its entries raises `Unrecordable`
        return np.reshape([operator.index(entry) for entry in index.view(np.ndarray).flat], index.shape)
    return index


_SHARED_METHODS = "all", "any", "astype", "clip", "flatten", "max", "mean", "min", "prod", "ravel", "reshape", "sum"


def _array_method(name: str) -> Callable[..., Any]:
    """A method that NumPy's numbers share with its arrays."""

    def method(symbol: Symbol, *arguments: Any, **options: Any) -> Any:
        result = getattr(array_of(symbol), name)(*arguments, **options)
        return _plain(result) if np.ndim(result) == 0 else result

    return method


for _name in *_SHARED_METHODS, "round", "tolist":
    setattr(Symbol, _name, _array_method(_name))
for _name in "T", "real":
    setattr(Symbol, _name, property(lambda symbol: symbol))
