"""Gives a child process a user's imported modules as they are in this one, so that a class plays alike in both.

A class from `from lead import Lead` is pickled as its name alone. The child must then find the same files, wherever
this process found them, and must have the values that the user has assigned since, as in `Lead.gain = 3`.
"""

import inspect
import json
import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, Self

from nashwire.plugins.imports import is_users
from nashwire_schemas.errors import InputError

_DEFAULTS = "__defaults__", "__kwdefaults__"


@dataclass(frozen=True)
class Value:
    """An attribute of a module, or of a class or function in it, that holds plain data."""

    module: str
    owner: tuple[str, ...]  # the names that lead from the module to that class or function
    name: str
    data: Any


@dataclass(frozen=True)
class Modules:
    """What another process needs in order to import the user's modules as this one has."""

    search_path: list[str]
    files: dict[str, str]  # of the user's top-level modules and packages, by name
    values: list[Value]

    @classmethod
    def of(cls, code: object) -> Self:
        """For a class or function. Raises `InputError` if a module that it uses was edited after its import."""
        modules = _users_modules()
        used = _used_modules(code, modules)
        for module in used:
            _refuse_if_edited(module)
        files = {name: str(module.__file__) for name, module in modules.items() if "." not in name}
        return cls([os.path.abspath(entry) for entry in sys.path], files, _values(used))  # noqa: PTH100

    def adopt(self) -> None:
        """Import from the same places in this process, and assign the values that differ here."""
        sys.path += [entry for entry in self.search_path if entry not in sys.path]
        _Finder.files |= {name: file for name, file in self.files.items() if Path(file).is_file()}
        if _Finder not in sys.meta_path:
            sys.meta_path.insert(0, _Finder)
        for value in self.values:
            owner: Any = import_module(value.module)
            for name in value.owner:
                owner = inspect.getattr_static(owner, name, None)
            here = getattr(owner, value.name, ...)
            if owner is not None and not (_is_data(here) and _as_text(here) == _as_text(value.data)):
                setattr(owner, value.name, value.data)


class _Finder:
    """Finds a module in the file from which the parent process imported it."""

    files: dict[str, str] = {}  # noqa: RUF012 - the class itself is the finder

    @classmethod
    def find_spec(cls, name: str, path: Sequence[str] | None = None, target: object = None) -> ModuleSpec | None:
        return spec_from_file_location(name, cls.files[name]) if name in cls.files else None


def values_text(code: object) -> str:
    """The plain data that a class or function reads from the user's modules, as text for a hash."""
    values = _values(_used_modules(code, _users_modules()))
    return _as_text([[value.module, value.owner, value.name, value.data] for value in values])


def _users_modules() -> dict[str, ModuleType]:
    """The modules that Python imported from source files of the user's."""
    specs = {name: getattr(module, "__dict__", {}).get("__spec__") for name, module in list(sys.modules.items())}
    return {
        name: sys.modules[name]
        for name, spec in specs.items()
        if name != "__main__"
        and type(getattr(spec, "loader", None)) is SourceFileLoader
        and is_users(name, spec.origin)  # type: ignore[union-attr]
    }


def _used_modules(code: object, modules: dict[str, ModuleType]) -> list[ModuleType]:
    """The module that defines a class or function, and those of which it holds anything, and so on."""
    used: dict[str, ModuleType] = {}
    waiting = [*getattr(code, "__mro__", [code])]
    for each in list(waiting):  # a notebook's class has no module to go by, but its methods name what they use
        for member in [each, *getattr(each, "__dict__", {}).values()]:
            if isinstance(member, FunctionType):
                waiting += [member.__globals__.get(name) for part in _parts(member.__code__) for name in part.co_names]
    while waiting:
        each = waiting.pop()
        defining = each if isinstance(each, type | FunctionType) else type(each)
        name = each.__name__ if isinstance(each, ModuleType) else defining.__module__
        if name in modules and name not in used:
            used[name] = modules[name]
            waiting += vars(modules[name]).values()
    return [used[name] for name in sorted(used)]


def _owners(module: ModuleType) -> Iterator[tuple[tuple[str, ...], Any]]:
    """A module, the classes and functions that it defines, and those classes' methods, each with its names."""
    yield (), module
    for name, member in list(vars(module).items()):
        if isinstance(member, type | FunctionType) and member.__module__ == module.__name__:
            yield (name,), member
            yield from (((name, key), each) for key, each in vars(member).items() if isinstance(each, FunctionType))


def _values(modules: list[ModuleType]) -> list[Value]:
    """The data in these modules that any of their functions names, and those functions' default arguments."""
    owners = [(module.__name__, names, owner) for module in modules for names, owner in _owners(module)]
    functions = [owner for _, _, owner in owners if isinstance(owner, FunctionType)]
    named = {name for function in functions for part in _parts(function.__code__) for name in part.co_names}
    values = []
    for module, names, owner in owners:
        if isinstance(owner, FunctionType):
            held = {name: getattr(owner, name) for name in _DEFAULTS if getattr(owner, name)}
        else:
            held = {name: data for name, data in vars(owner).items() if not name.startswith("__")}
            held = {name: data for name, data in held.items() if name in named or not _is_array(data)}
        values += [Value(module, names, name, data) for name, data in held.items() if _is_data(data)]
    return values


def _refuse_if_edited(module: ModuleType) -> None:
    """A child would import the file as it is, while this process plays the code that it imported."""
    file = str(module.__file__)
    try:
        on_disk = set(map(_meaning, _parts(compile(Path(file).read_bytes(), file, "exec", dont_inherit=True))))
    except (OSError, SyntaxError, ValueError):
        on_disk = set()
    functions = (owner.__code__ for _, owner in _owners(module) if isinstance(owner, FunctionType))
    loaded = (part for code in functions if code.co_filename == file for part in _parts(code))
    if not on_disk.issuperset(map(_meaning, loaded)):
        raise InputError(
            f"{file} has changed since it was imported, so another process would play other code than this one. "
            "Import it again with importlib.reload, or start Python again"
        )


def _parts(code: CodeType) -> Iterator[CodeType]:
    """A code object, and all that are nested in it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _parts(constant)


def _meaning(code: CodeType) -> tuple[object, ...]:
    """What a code object does, without the numbers of its lines."""
    constants = tuple(constant for constant in code.co_consts if not isinstance(constant, CodeType))
    return code.co_qualname, code.co_code, code.co_names, constants


def _is_array(value: object) -> bool:
    return type(value).__module__ == "numpy" and getattr(getattr(value, "dtype", None), "kind", "O") in "biuf"


def _is_data(value: Any, depth: int = 8) -> bool:
    """Whether it is a number, text, None or an array of numbers, or lists, tuples and dicts of those."""
    if depth and type(value) in (list, tuple):
        return all(_is_data(item, depth - 1) for item in value)
    if depth and type(value) is dict:
        return all(type(key) in (str, int) and _is_data(item, depth - 1) for key, item in value.items())
    return value is None or type(value) in (bool, int, float, str) or _is_array(value)


def _as_text(data: Any) -> str:
    return json.dumps(data, default=lambda array: array.tolist())
