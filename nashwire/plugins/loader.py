"""The classes that this process may run, by name.

Only the user loads code: by a scenario file, by `--plugin` or by `register`. A request or an MQTT message can do no
more than name a class that is already here. `folder/controller.py:Mine` is registered as `controller:Mine`.
A class that is given as an object, such as a notebook's `main:Mine`, reaches this process's children pickled.
"""

import base64
import hashlib
import os
import pickle
import sys
import traceback
import types
from collections.abc import Callable, Iterable, Mapping
from importlib.util import cache_from_source
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

from nashwire.plugins.imports import edited, file_hashes
from nashwire.plugins.modules import Modules, module_digest, users_modules, values_digest
from nashwire_schemas.errors import InputError
from nashwire_schemas.files import read_text

Base = TypeVar("Base")

_PICKLED, _UNPICKLABLE = "pickled ", "unpicklable "  # begin the source of a class that has no file
_VALUES = "\0"  # parts a plug-in's FILE.py:CLASS from the values that go with it


class _Plugin(NamedTuple):
    source: str
    kind: Any = None  # until it is loaded
    values: str = ""  # the parent's `Modules`, if it has assigned to any that this file imports


class _Module(NamedTuple):
    module: types.ModuleType
    hashes: dict[str, str]  # of its file, and of those that it imports


_plugins: dict[str, _Plugin] = {}
_classes: dict[str, type] = {}  # those given to this process as objects
_modules: dict[Path, _Module] = {}
_folders: list[str] = []  # those added to sys.path
_as_imported: WeakKeyDictionary[types.ModuleType, str] = WeakKeyDictionary()  # digests of those that plug-ins imported
_assigned_to: set[Path] = set()  # the plug-ins' files that were given a parent's values


def names_a_file(value: object) -> bool:
    return isinstance(value, str) and value.rpartition(":")[0].lower().endswith(".py")


def register(source: str | os.PathLike[str] | type, find: Callable[[str], Path] = Path) -> str:
    """Make a class known, and give the name by which a scenario can use it.

    Args:
        source: `FILE.py:CLASS`, or the class itself.
        find: Gives the path of FILE, which by default is relative to the working directory.
    """
    if isinstance(source, type):
        name = f"{source.__module__.strip('_')}:{source.__name__}"
        _classes[name.lower()] = source
        return name
    source = os.fspath(source).strip()
    if not names_a_file(source):
        raise InputError(f"{source}: name a plug-in as FILE.py:CLASS")
    file, _, name = source.rpartition(":")
    path = find(file).resolve()
    kind = _class_in(path, name)
    _plugins[key := f"{path.stem}:{name}".lower()] = _Plugin(f"{path}:{name}", kind)
    _classes.pop(key, None)
    return f"{path.stem}:{name}"


def _class_in(path: Path, name: str) -> type:
    kind = getattr(module_of(path), name, None)
    if not isinstance(kind, type):
        raise InputError(f"{path} has no class called {name!r}. Check the name after the colon")
    return kind


def with_names(value: Any, seen: dict[str, type] | None = None, depth: int = 6) -> Any:
    """A scenario's keys, or a part of them, with each class registered and replaced by its name."""
    seen = {} if seen is None else seen
    if isinstance(value, type):
        if seen.setdefault((name := register(value)).lower(), value) is not value:
            raise InputError(f"two different classes are both called {name}. Rename one")
        return name
    if any(base.__name__ in ("Behaviour", "Learner") for base in type(value).__mro__):
        raise InputError(f"give the class {type(value).__name__}, not an instance. Its arguments go in `settings`")
    if depth and isinstance(value, Mapping):
        return {key: with_names(item, seen, depth - 1) for key, item in value.items()}
    if depth and isinstance(value, list | tuple) and value and not isinstance(value[0], int | float):
        return [with_names(item, seen, depth - 1) for item in value]
    return value


def register_all(sources: Iterable[str] | None) -> None:
    for source in sources or ():
        register(source)


def sources() -> dict[str, str]:
    """Each plug-in's FILE.py:CLASS or pickle by its name, for a process of this one's to `inherit`."""
    known = {}
    for name, (source, _, values) in _plugins.items():
        if module := module_with_assigned_values(source):
            values = _encoded(Modules.of(module, module))
        known[name] = source + (_VALUES + values if values else "")
    for name, kind in _classes.items():
        try:
            known[name] = _PICKLED + _encoded((Modules.of(kind), pickled(kind)))
        except InputError as error:  # which matters only to a process that uses it
            known[name] = f"{_UNPICKLABLE}{error}"
    return known


def _encoded(value: object) -> str:
    return base64.b64encode(pickle.dumps(value)).decode()


def _decoded(text: str) -> Any:
    return pickle.loads(base64.b64decode(text))


def _path_of(source: str) -> Path:
    return Path(source.rpartition(":")[0])


def module_with_assigned_values(source: str) -> types.ModuleType | None:
    """A loaded plug-in's module, if a module that it imports may hold other values here than in a new process."""
    loaded = _modules.get(_path_of(source)) if names_a_file(source) else None
    if not loaded or len(loaded.hashes) == 1 or edited(loaded.hashes):
        return None
    imported = (module for module in users_modules().values() if module.__file__ in loaded.hashes)
    return loaded.module if any(_as_imported.get(each) != module_digest(each) for each in imported) else None


def source_of(name: str) -> str:
    """Where a registered class comes from, for telling two of one name apart."""
    return f"the class at {id(_classes[name]):#x}" if name in _classes else _plugins[name].source


def pickled(code: Callable[..., Any]) -> bytes:
    """A class or function with the values that it refers to. One that can be imported is only named."""
    import cloudpickle

    try:
        data: bytes = cloudpickle.dumps(code)
    except Exception as error:  # noqa: BLE001 - whatever the user's objects do as they are pickled
        name = getattr(code, "__name__", code)
        raise InputError(f"{name} cannot be sent to another process: {error}. Create that object inside it") from None
    return data


def digest_of(code: Callable[..., Any]) -> str:
    """A hash that changes with a class or function, the file that it can be imported from, and that module's data."""
    file = None if code.__module__ == "__main__" else getattr(sys.modules.get(code.__module__), "__file__", None)
    files = repr(file and sorted(file_hashes(Path(file)).values()))
    return hashlib.sha256(pickled(code) + (files + values_digest(code)).encode()).hexdigest()


def inherit(known: dict[str, str]) -> None:
    """Know a parent's plug-ins. Each is loaded when it is used, so one that has since broken harms no other run."""
    for name, text in known.items():
        source, _, values = text.partition(_VALUES)
        _plugins[name] = _Plugin(source, values=values)


def resolve(key: str, name: str, base: type[Base]) -> type[Base]:
    """The registered class that a scenario's key names."""
    plugin = _Plugin(name, _classes[name.lower()]) if name.lower() in _classes else _plugins.get(name.lower())
    if plugin is None:
        raise InputError(
            f"{key}: no plug-in called {name!r} is registered. Name it as FILE.py:CLASS in a scenario file, or start "
            "this process with --plugin FILE.py:CLASS"
        )
    if plugin.source.startswith(_UNPICKLABLE):
        raise InputError(f"{key}: {plugin.source.removeprefix(_UNPICKLABLE)}")
    if plugin.kind is None and plugin.source.startswith(_PICKLED):  # only `inherit` makes these, never a user's text
        plugin = _plugins[name.lower()] = plugin._replace(kind=_unpickled(key, name, plugin.source))
    elif plugin.kind is None:
        plugin = _plugins[name.lower()] = plugin._replace(kind=_from_file(key, plugin))
    if not issubclass(plugin.kind, base):
        raise InputError(f"{key}: {name} must be a subclass of nashwire's {base.__name__}")
    found: type[Base] = plugin.kind
    return found


def _from_file(key: str, plugin: _Plugin) -> Any:
    path = _path_of(plugin.source)
    if path in _assigned_to and not plugin.values:  # a cluster's worker holds an earlier program's values
        _assigned_to.remove(path)
        _modules[path] = _modules[path]._replace(hashes=dict.fromkeys(_modules[path].hashes, "stale"))
    kind = _class_in(path, plugin.source.rpartition(":")[2])
    if plugin.values and not (modules := _decoded(plugin.values)).are_from_here:
        _assigned_to.add(path)
        try:
            modules.assign()
        except InputError as error:
            raise InputError(f"{key}: {error}") from None
    return kind


def _unpickled(key: str, name: str, source: str) -> Any:
    modules, data = _decoded(source.removeprefix(_PICKLED))
    try:
        modules.adopt()
        return pickle.loads(data)
    except InputError as error:
        raise InputError(f"{key}: {error}") from None
    except (Exception, SystemExit) as error:  # noqa: BLE001 - whatever the user's modules do as they are imported
        raise InputError(f"{key}: {name} cannot be loaded in another process: {error!r}") from None


def refresh(names: Iterable[str]) -> None:
    """Have these plug-ins read again when they are next used, so that an edit plays."""
    _plugins.update({name: _plugins[name]._replace(kind=None) for name in names if name in _plugins})


def code_of(names: Iterable[str]) -> dict[str, str]:
    """The hash of each file that these loaded plug-ins rest on, and of each class that was given as an object."""
    hashes: dict[str, str] = {}
    for name in names:
        if name in _classes:
            hashes[f"<{name}>"] = digest_of(_classes[name])
        elif names_a_file(source := _plugins[name].source):
            hashes |= _modules[_path_of(source)].hashes
            if module := module_with_assigned_values(source):
                hashes[f"<{name}>"] = values_digest(module, module)
    return hashes


def module_of(path: Path) -> types.ModuleType:
    """Run a file, unless that was done since it and the modules that it imports were last edited."""
    text = read_text(path, 16 * 2**20)
    if path in _modules and not edited(_modules[path].hashes):
        return _modules[path].module
    _prefer(path.parent)
    name, before = f"nashwire_plugin_{hashlib.sha256(f'{path}{text}'.encode()).hexdigest()[:16]}", set(sys.modules)
    module = sys.modules[name] = types.ModuleType(name)
    module.__file__ = str(path)
    try:
        exec(compile(text, path, "exec", dont_inherit=True), module.__dict__)
    except (Exception, SystemExit) as error:  # noqa: BLE001 - whatever the user's file does wrong
        frames = error.__traceback__.tb_next if error.__traceback__ else None
        shown = "".join(traceback.format_exception(type(error), error, frames))
        raise InputError(f"{path} failed as it was loaded:\n{shown.rstrip()}") from None
    _modules[path] = _Module(module, file_hashes(path, sys.modules.keys() - before))
    _as_imported.update({each: module_digest(each) for key, each in users_modules().items() if key not in before})
    return module


def _prefer(folder: Path) -> None:
    """Have imports find the modules in this folder as they are now, and not another plug-in's of the same name."""
    if str(folder) in _folders or str(folder) not in sys.path:
        _folders[:] = dict.fromkeys([str(folder), *_folders])
        sys.path[:] = [entry for entry in sys.path if entry not in _folders] + _folders
    watched = {file for each in _modules.values() for file in each.hashes}
    stale = {file for each in _modules.values() if edited(each.hashes) for file in each.hashes}
    for name, module in list(sys.modules.items()):
        file, top = getattr(module, "__dict__", {}).get("__file__"), folder / name.partition(".")[0]
        if file in watched and not name.startswith("nashwire_plugin_"):
            shadowed = (top.is_dir() or top.with_suffix(".py").exists()) and not Path(file).is_relative_to(folder)
            if shadowed or file in stale:
                del sys.modules[name]
                Path(cache_from_source(file)).unlink(missing_ok=True)  # its date is good only to the second
