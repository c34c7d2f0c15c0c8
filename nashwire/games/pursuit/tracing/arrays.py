"""NumPy on symbols: arrays whose entries may be symbols, and calls of a library's functions with such arguments."""

import numbers
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from nashwire_games.pursuit.formulas.functions import NUMPY, single_precision
from nashwire_games.pursuit.formulas.symbols import Symbol, Unrecordable, choose


class Array(np.ndarray[Any, Any]):
    """Stands for an array of floats. Its dtype is `object`, and each entry is a float or a symbol."""

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        return call_ufunc(ufunc, method, *inputs, **options)

    def __getitem__(self, index: Any) -> Any:
        return super().__getitem__(_decided(index))

    def __setitem__(self, index: Any, value: Any) -> None:
        index = _decided(index)
        if isinstance(value, np.ndarray) and not isinstance(super().__getitem__(index), np.ndarray):
            value = value.item()  # or else the array itself would become the entry
        super().__setitem__(index, value)

    def astype(self, dtype: Any, *_: Any, **__: Any) -> Any:
        return _cast(self.copy(), dtype) if has_symbols(self) else as_traced(as_numbers(self).astype(dtype))


def has_symbols(value: object) -> bool:
    return any(isinstance(entry, Symbol) for entry in _entries(value))


def array_of(value: object) -> Any:
    """An `Array` of numbers and symbols, which may be in nested lists."""
    return np.array(_plain(value), dtype=object).view(Array)


def as_traced(value: Any) -> Any:
    """A library's result, with each array of floats as an `Array`, so that a symbol can be stored in it."""
    if type(value) in (list, tuple):
        return type(value)(map(as_traced, value))
    if type(value) is np.ndarray and value.dtype in (float, object):
        return value.astype(object, copy=False).view(Array)
    return value


def as_numbers(value: Any) -> Any:
    """A value that holds no symbol, with each `Array` as the array of floats that it stands for."""
    if type(value) in (list, tuple):
        return type(value)(map(as_numbers, value))
    if isinstance(value, Array) and all(isinstance(entry, numbers.Real) for entry in value.view(np.ndarray).flat):
        return value.view(np.ndarray).astype(float)
    return value


def call_library(function: Callable[..., Any], on_symbols: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    """Call a function of NumPy or SciPy as it is if its arguments are all known, and otherwise `on_symbols`."""
    if not has_symbols([arguments, list(options.values())]) and function not in _WRITE_IN_PLACE:
        known = {name: as_numbers(value) for name, value in options.items()}
        return as_traced(function(*as_numbers(arguments), **known))
    dtype = options.pop("dtype", None)
    return _cast(as_traced(on_symbols(*arguments, **options)), dtype)


def call_ufunc(ufunc: np.ufunc, method: str, *inputs: Any, out: Any = None, **options: Any) -> Any:
    """Call a universal function, or a method of one such as `reduce`."""
    if method == "at":
        raise Unrecordable(f"np.{ufunc.__name__}.at cannot be recorded. Assign to the entries instead")
    if method == "__call__" and len(inputs) > ufunc.nin:
        inputs, out = inputs[: ufunc.nin], inputs[ufunc.nin :]
    where = options.pop("where", True) if method == "__call__" else True

    def on_symbols(*operands: Any, **options: Any) -> Any:
        if ufunc is np.matmul:
            return np.matmul(*(np.asarray(_plain(operand), dtype=object) for operand in operands), **options)
        if ufunc.__name__ not in NUMPY:
            raise Unrecordable(f"no operation stands for {ufunc.__name__}. Write it with simpler functions")
        return getattr(_elementwise(NUMPY[ufunc.__name__], ufunc.nin), method)(*_plain(operands), **options)

    result = call_library(getattr(ufunc, method), on_symbols, *inputs, **options)
    target = out[0] if isinstance(out, tuple) else out
    if target is None:
        return result
    target[...] = result if where is True else select(where, result, target)
    return target


def select(condition: Any, yes: Any, no: Any) -> Any:
    """np.where"""
    return as_traced(_elementwise(choose, 3)(*_plain((condition, yes, no))))


_WRITE_IN_PLACE = np.copyto, np.fill_diagonal, np.put


def _elementwise(function: Callable[..., Any], operands: int) -> Any:
    def on_entries(*entries: Any) -> Any:
        return function(*(entry if isinstance(entry, Symbol) else float(entry) for entry in entries))

    return np.frompyfunc(on_entries, operands, 1, identity=None)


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
    if dtype is None or np.dtype(dtype) in (float, object):
        return value
    if np.dtype(dtype) in (np.float32, bool):
        return as_traced(_elementwise(single_precision if dtype != np.dtype(bool) else _truth, 1)(_plain(value)))
    raise Unrecordable(f"a value that depends on the arguments is converted to {np.dtype(dtype)}. Keep it a float")


def _truth(entry: Any) -> Any:
    return choose(entry, 1.0, 0.0)


def _decided(index: Any) -> Any:
    """An index, with a mask of symbols as the truth values that it has on this path through the function."""
    if isinstance(index, tuple):
        return tuple(map(_decided, index))
    if isinstance(index, Array) and all(entry.is_truth for entry in _entries(index) if isinstance(entry, Symbol)):
        return index.view(np.ndarray).astype(bool)
    return index
