"""What an object holds, as a hash that is the same in every process, and what its code refers to.

A pickle cannot serve as that hash: its bytes follow the order of sets, and which equal objects happen to be shared.
"""

import copyreg
import dis
import hashlib
import sys
from collections.abc import Iterator
from contextlib import suppress
from types import CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any

_ATOMS = bool, int, float, complex, str, type(None)


class Contents:
    """Walks objects as pickling would, and notes what it meets."""

    def __init__(self) -> None:
        self.modules: set[str] = set()  # that define anything met
        self.imports: set[str] = set()  # the names in the import statements of the code met
        self.names: set[str] = set()  # all names and text in that code

    def digest(self, value: object) -> bytes:
        """Raises `RecursionError` for an object that is nested too deeply."""
        return self._digest(value, {})

    def read_function(self, function: FunctionType) -> list[object]:
        """Note a function's names, and give its code with the values that it refers to, but for its defaults."""
        codes = list(code_parts(function.__code__))
        names = sorted({name for code in codes for name in code.co_names})
        self.names.update(names, (text for code in codes for text in code.co_consts if isinstance(text, str)))
        steps = (step for code in codes for step in dis.get_instructions(code))
        self.imports.update(step.argval for step in steps if step.opname in ("IMPORT_NAME", "IMPORT_FROM"))
        held = [function.__code__, {name: function.__globals__[name] for name in names if name in function.__globals__}]
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # an empty cell
                held.append(cell.cell_contents)
        return held

    def _digest(self, value: Any, seen: dict[int, tuple[object, bytes]]) -> bytes:
        if type(value) in _ATOMS:
            return ascii(hex(value) if type(value) is int else [value]).encode()
        if type(value) in (bytes, bytearray):
            return hashlib.sha256(value).digest()
        if id(value) not in seen:
            seen[id(value)] = value, b"cycle"  # holding the value keeps its id from being used again
            parts = [self._digest(part, seen) for part in self._parts(value)]
            parts = sorted(parts) if isinstance(value, set | frozenset) else parts
            seen[id(value)] = value, hashlib.sha256(b",".join([type(value).__name__.encode(), *parts])).digest()
        return seen[id(value)][1]

    def _parts(self, value: Any) -> list[Any]:
        kind = type(value)
        if kind in (list, tuple) or issubclass(kind, set | frozenset):
            return list(value)
        if kind in (dict, MappingProxyType):
            return [part for item in list(value.items()) for part in item]
        if kind is CodeType:
            return [value.co_code, value.co_names, value.co_consts]
        if issubclass(kind, ModuleType):
            self.modules.add(value.__name__)
            return [value.__name__]
        if name := _importable_name(value):
            self.modules.add(name[0])
            return [*name, getattr(value, "__code__", None)]
        if kind is FunctionType:
            return [self.read_function(value), value.__defaults__, value.__kwdefaults__, vars(value)]
        if issubclass(kind, type):
            return [value.__name__, value.__bases__, attributes(value)]
        if issubclass(kind, staticmethod | classmethod):
            return [value.__func__]
        if issubclass(kind, property):
            return [value.fget, value.fset]
        try:
            if hasattr(value, "py_func"):  # Numba's pickles hold a random id
                return [value.py_func]
            if hasattr(kind, "data_ptr"):  # and PyTorch's hold an address
                return [str(value.dtype), value.tolist()]
            reduced = copyreg.dispatch_table[kind](value) if kind in copyreg.dispatch_table else value.__reduce_ex__(4)
            return [kind, *reduced[:3], *(list(items or ()) for items in reduced[3:5])]
        except Exception:  # noqa: BLE001 - whatever the user's objects do as they are pickled
            return [kind, getattr(value, "__dict__", None)]


def attributes(owner: Any) -> dict[str, Any]:
    """What a module, class or function holds, without Python's own bookkeeping."""
    held = {
        name: value
        for name, value in list(vars(owner).items())
        if not name.startswith(("__", "_abc_")) or isinstance(value, FunctionType)
    }
    if isinstance(owner, FunctionType):
        held |= {name: getattr(owner, name) for name in ("__defaults__", "__kwdefaults__") if getattr(owner, name)}
    return held


def code_parts(code: CodeType) -> Iterator[CodeType]:
    """A code object, and all that are nested in it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from code_parts(constant)


def _importable_name(value: Any) -> tuple[str, str] | None:
    """The module and name by which another process finds a class, a function, or a method such as `random.gauss`."""
    with suppress(Exception):  # whatever the user's objects do when they are asked for an attribute
        places = [(getattr(value, "__module__", None), value.__qualname__)]
        if hasattr(value, "__self__"):
            places.append((type(value.__self__).__module__, value.__name__))
        for module, name in places:
            found: Any = sys.modules.get(module or "")
            for part in name.split("."):
                found = getattr(found, part, None)
            if found is value and module not in (None, "__main__"):
                return str(module), name
    return None
