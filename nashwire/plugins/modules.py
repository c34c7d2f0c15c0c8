"""Gives a child process a user's imported modules as they are in this one, so that a class plays alike in both.

A class from `from lead import Lead` is pickled as its name alone. The child must then find the same files, wherever
this process found them, and must have the values that the user has assigned since, as in `Lead.gain = 3`.
"""

import hashlib
import inspect
import os
import pickle
import sys
import uuid
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple, Self

from nashwire.plugins.contents import Contents, attributes, code_parts
from nashwire.plugins.imports import is_users
from nashwire_schemas.errors import InputError

# Code with one of these names may read an attribute that it does not name.
_LOOKUPS = {"getattr", "attrgetter", "vars", "globals", "__dict__", "eval", "exec"}
_PROGRAM = uuid.uuid4()


class Place(NamedTuple):
    """Where an attribute of a module, or of a class or function in it, is."""

    module: str
    owner: tuple[str, ...]  # the names that lead from the module to that class or function
    name: str

    def __str__(self) -> str:
        return ".".join([self.module, *self.owner, self.name])


class _Held(NamedTuple):
    place: Place
    value: Any
    digest: bytes


class _Sent(NamedTuple):
    place: Place
    pickled: bytes
    digest: bytes


@dataclass(frozen=True)
class Modules:
    """What another process needs in order to have the user's modules as this one has."""

    process: tuple[uuid.UUID, int]  # that they are from
    search_path: list[str]
    files: dict[str, str]  # of the user's top-level modules and packages, by name
    values: list[_Sent]
    refusal: str | None  # why no other process can have them so

    @classmethod
    def of(cls, code: object, plugin: ModuleType | None = None) -> Self:
        """For a class or function, or for all that a plug-in's file holds."""
        files = {name: str(module.__file__) for name, module in users_modules().items() if "." not in name}
        values, refusal = [], None
        try:
            used, held, names = _used(code, plugin)
            for module in used:
                _refuse_if_edited(module)
            values = list(_pickled(held, names))
        except InputError as error:
            refusal = str(error)
        search_path = [os.path.abspath(entry) for entry in sys.path]  # noqa: PTH100
        return cls((_PROGRAM, os.getpid()), search_path, files, values, refusal)

    @property
    def are_from_here(self) -> bool:
        return self.process == (_PROGRAM, os.getpid())

    def adopt(self) -> None:
        """Import from the same places in this process, and `assign`."""
        if not self.are_from_here:
            sys.path += [entry for entry in self.search_path if entry not in sys.path]
            _Finder.files |= {name: file for name, file in self.files.items() if Path(file).is_file()}
            if _Finder not in sys.meta_path:
                sys.meta_path.insert(0, _Finder)
            self.assign()

    def assign(self) -> None:
        """Assign the values that differ in this process. Raises `InputError` unless all then agree."""
        if self.refusal:
            raise InputError(self.refusal)
        loaded: dict[int, Any] = {}  # so that two names of one object remain so
        for place, pickled, digest in self.values:
            try:
                owner: Any = import_module(place.module)
                for name in place.owner:
                    owner = _unwrapped(inspect.getattr_static(owner, name))
                here = attributes(owner).get(place.name, ...)
                if Contents().digest(here) == digest:
                    continue
                if id(pickled) not in loaded:
                    loaded[id(pickled)] = pickle.loads(pickled)
                setattr(owner, place.name, loaded[id(pickled)])
            except (Exception, SystemExit) as error:  # noqa: BLE001 - whatever the user's modules and objects do
                raise InputError(f"{place} cannot be loaded in another process: {error!r}") from None
            if loaded[id(pickled)] is here:  # it was pickled as its name alone
                raise InputError(f"{place} is not as its file defines it, and cannot be sent. Change it in the file")


class _Finder:
    """Finds a module in the file from which the parent process imported it."""

    files: dict[str, str] = {}  # noqa: RUF012 - the class itself is the finder

    @classmethod
    def find_spec(cls, name: str, path: Sequence[str] | None = None, target: object = None) -> ModuleSpec | None:
        return spec_from_file_location(name, cls.files[name]) if name in cls.files else None


def values_digest(code: object, plugin: ModuleType | None = None) -> str:
    """A hash of all that the modules hold which `Modules.of` sends."""
    return _digest(_used(code, plugin)[1])


def module_digest(module: ModuleType) -> str:
    """A hash of all that one module holds."""
    try:
        return _digest(_held(module, Contents()))
    except InputError as error:  # which matters only if the module must be sent
        return str(error)


def _digest(held: Iterable[_Held]) -> str:
    return hashlib.sha256(repr(sorted((str(each.place), each.digest) for each in held)).encode()).hexdigest()


def users_modules() -> dict[str, ModuleType]:
    """The modules that Python imported from source files of the user's."""
    specs = {name: getattr(module, "__dict__", {}).get("__spec__") for name, module in list(sys.modules.items())}
    return {
        name: sys.modules[name]
        for name, spec in specs.items()
        if name != "__main__"
        and type(getattr(spec, "loader", None)) is SourceFileLoader
        and is_users(name, spec.origin)  # type: ignore[union-attr]
    }


def _used(code: object, plugin: ModuleType | None) -> tuple[list[ModuleType], list[_Held], set[str]]:
    """The user's modules that some code can reach, what they hold, and the names in all of that code."""
    unused = users_modules() | ({plugin.__name__: plugin} if plugin else {})
    contents, used, held = Contents(), [], list[_Held]()
    _digest_of(contents, code, getattr(code, "__name__", "a metric"))
    while reached := [
        name for name in unused if name in contents.modules or {name, name.rpartition(".")[2]} & contents.imports
    ]:
        for name in reached:
            used.append(unused.pop(name))
            held += _held(used[-1], contents)
    return used, held, contents.names


def _held(module: ModuleType, contents: Contents) -> Iterator[_Held]:
    """Each attribute of a module, and of the classes and functions that it defines."""
    for names, owner in _owners(module):
        if isinstance(owner, type):
            contents.digest(owner.__bases__)
        elif isinstance(owner, FunctionType):
            _digest_of(contents, contents.read_function(owner)[2:], owner.__name__)
        for name, value in attributes(owner).items():
            place = Place(module.__name__, names, name)
            yield _Held(place, value, _digest_of(contents, value, str(place)))


def _digest_of(contents: Contents, value: object, name: str) -> bytes:
    try:
        return contents.digest(value)
    except RecursionError:
        raise InputError(f"{name} is nested too deeply to be sent to another process") from None


def _owners(owner: Any, names: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    """A module, and the classes, functions and methods that are defined in it, each with the names that lead to it."""
    yield names, owner
    module = owner.__module__ if names else owner.__name__
    for name, attribute in list(vars(owner).items()):
        member = _unwrapped(attribute)
        is_defined_here = isinstance(member, type | FunctionType) and member.__module__ == module
        if is_defined_here and member.__qualname__ == ".".join([*names, name]):
            yield from _owners(member, (*names, name))


def _unwrapped(member: Any) -> Any:
    """The function of a property, or the one inside decorators such as `staticmethod`, `cache` and `njit`."""
    if isinstance(member, property):
        return member.fget
    while isinstance(member, staticmethod | classmethod) or (
        not isinstance(member, type | ModuleType) and inspect.getattr_static(member, "__wrapped__", None)
    ):
        member = member.__wrapped__
    return member


def _pickled(held: list[_Held], names: set[str]) -> Iterator[_Sent]:
    """Every value. One that cannot be pickled is refused, unless no code reads it."""
    import cloudpickle

    pickles: dict[int, bytes] = {}
    for place, value, digest in held:
        try:
            if id(value) not in pickles:
                pickles[id(value)] = cloudpickle.dumps(value)
        except Exception as error:  # noqa: BLE001 - whatever the user's objects do as they are pickled
            is_method = hasattr(type(value), "__get__")  # whose code `_refuse_if_edited` checks
            if not is_method and (place.name in names or place.name.startswith("__") or names & _LOOKUPS):
                raise InputError(
                    f"{place} cannot be sent to another process: {error}. Create that object inside your class"
                ) from None
        else:
            yield _Sent(place, pickles[id(value)], digest)


def _refuse_if_edited(module: ModuleType) -> None:
    """A child would import the file as it is, while this process plays the code that it imported."""
    file = str(module.__file__)
    try:
        on_disk = set(map(_meaning, code_parts(compile(Path(file).read_bytes(), file, "exec", dont_inherit=True))))
    except (OSError, SyntaxError, ValueError):
        on_disk = set()
    functions = (owner.__code__ for _, owner in _owners(module) if isinstance(owner, FunctionType))
    loaded = (part for code in functions if code.co_filename == file for part in code_parts(code))
    if not on_disk.issuperset(map(_meaning, loaded)):
        raise InputError(
            f"{file} has changed since it was imported, so another process would play other code than this one. "
            "Import it again with importlib.reload, or start Python again"
        )


def _meaning(code: CodeType) -> tuple[object, ...]:
    """What a code object does, without the numbers of its lines."""
    constants = tuple(constant for constant in code.co_consts if not isinstance(constant, CodeType))
    return code.co_qualname, code.co_code, code.co_names, constants
