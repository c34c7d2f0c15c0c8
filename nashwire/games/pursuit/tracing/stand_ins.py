"""Copies of a user's functions and data, in which NumPy and `math` take symbols.

A copy of a function has the same code and other globals. Nothing is patched, so other threads see no change.
"""

import builtins
import copy
import enum
import functools
import sys
import types
from collections.abc import Callable
from typing import Any

import numpy as np

from nashwire.games.pursuit.tracing.arrays import Array, as_traced, call_library, call_ufunc
from nashwire.games.pursuit.tracing.library import ON_SYMBOLS, REPLACED, math_function
from nashwire.plugins.imports import is_users

_NUMERICAL = "numpy", "scipy"
_COMPILED = *_NUMERICAL, "numba", "jax", "torch", "tensorflow", "casadi"  # whose insides symbols cannot pass through
_CACHE = type(functools.cache(abs))


def is_followed(module: str | None) -> bool:
    """Whether a module's functions are copied: all but the standard library's and those of compiled libraries."""
    top = (module or "").partition(".")[0]
    return top == "__main__" or (top not in sys.stdlib_module_names and top not in _COMPILED)


class StandIns:
    """The copies for one call of a user's function. What the call changes in them is gone for the next."""

    def __init__(self) -> None:
        self._made: dict[int, tuple[object, Any]] = {}  # by the original's id, with the original to keep that in use
        self._scopes: dict[int, _Globals] = {}
        replaced = {one.__name__: stand_in for one, stand_in in REPLACED.items() if one.__module__ == "builtins"}
        self._builtins = vars(builtins) | replaced | {"__import__": self._import}

    def of(self, value: Any) -> Any:
        """What takes the place of a value. Most values stand for themselves."""
        if id(value) not in self._made:
            self._keep(value, value)  # for a value that holds itself
            self._keep(value, self._make(value))
        return self._made[id(value)][1]

    def _keep(self, value: object, stand_in: Any) -> Any:
        self._made[id(value)] = value, stand_in
        return stand_in

    def _import(self, *arguments: Any, **options: Any) -> Any:
        """Compiled code imports by way of the calling function's builtins too, with a list of no names."""
        module = builtins.__import__(*arguments, **options)
        return module if arguments[3:4] == ([],) else self.of(module)

    def _make(self, value: Any) -> Any:
        kind = type(value)
        if isinstance(value, type | types.BuiltinFunctionType) and value in REPLACED:
            return REPLACED[value]
        if kind is np.ndarray:
            return as_traced(value.copy())
        if kind in (list, tuple):
            return kind(map(self.of, value))
        if kind is dict:
            return {key: self.of(entry) for key, entry in value.items()}
        if isinstance(value, types.ModuleType):
            followed = is_followed(value.__name__) or value.__name__.partition(".")[0] in ("math", *_NUMERICAL)
            return _Module(self._scope(vars(value)), value) if followed else value
        if isinstance(value, type):
            return self._class(value)
        if kind is types.SimpleNamespace or _is_users_class(kind):
            return self._instance(value)
        return self._callable(value) if callable(value) else value

    def _callable(self, value: Any) -> Any:
        if isinstance(value, types.MethodType):
            return types.MethodType(self.of(value.__func__), self.of(value.__self__))
        if isinstance(value, functools.partial):
            return functools.partial(self.of(value.func), *self.of(value.args), **self.of(value.keywords))
        if isinstance(value, _CACHE):
            return self.of(value.__wrapped__)
        if isinstance(value, np.ufunc):
            return _Ufunc(value)
        if type(value).__module__.startswith("numba.") and hasattr(value, "py_func"):
            return self.of(value.py_func)
        if isinstance(value, types.FunctionType) and is_followed(value.__globals__.get("__name__")):
            return self._function(value)
        module = getattr(value, "__module__", None) or ""
        if module == "math":
            return math_function(value)
        if module.partition(".")[0] in _NUMERICAL and hasattr(value, "__name__"):
            known = module in ("numpy", "numpy.linalg") or module.startswith("scipy.linalg")
            return functools.partial(call_library, value, ON_SYMBOLS.get(value.__name__, value) if known else value)
        return value

    def _scope(self, original: dict[str, Any]) -> "_Globals":
        if id(original) not in self._scopes:
            self._scopes[id(original)] = _Globals(original, self.of, self._builtins)
        return self._scopes[id(original)]

    def _function(self, original: types.FunctionType) -> types.FunctionType:
        cells = original.__closure__ or ()
        unfilled = [cell for cell in cells if id(cell) not in self._made]
        for cell in unfilled:
            self._keep(cell, types.CellType())
        scope = self._scope(original.__globals__)
        function = types.FunctionType(original.__code__, scope, closure=tuple(map(self.of, cells)))
        self._keep(original, function)
        for cell in unfilled:
            if cell != types.CellType():
                self.of(cell).cell_contents = self.of(cell.cell_contents)
        function.__defaults__, function.__kwdefaults__ = (
            self.of(original.__defaults__),
            self.of(original.__kwdefaults__),
        )
        vars(function).update(self.of(vars(original)))
        return function

    def _class(self, original: type) -> type:
        """A class of the same attributes, whose methods are copies."""
        if not _is_users_class(original):
            return original
        layout = (*vars(original).get("__slots__", ()), "__dict__", "__weakref__", "_abc_impl", "__orig_bases__")
        members = {name: member for name, member in vars(original).items() if name not in layout}
        bases = tuple(self._class_of(base) for base in original.__bases__)
        made: type = self._keep(original, type.__new__(type(original), original.__name__, bases, members))
        for name, member in members.items():
            if isinstance(member, property):
                setattr(made, name, property(self.of(member.fget), self.of(member.fset)))
            elif isinstance(member, staticmethod | classmethod):
                setattr(made, name, type(member)(self.of(member.__func__)))
            elif isinstance(member, types.FunctionType) or not name.startswith("__"):
                setattr(made, name, self.of(member))
        return made

    def _class_of(self, kind: type) -> Any:
        return self.of(kind) if _is_users_class(kind) else kind

    def _instance(self, original: Any) -> Any:
        kind = self._class_of(type(original))
        if isinstance(original, tuple):
            return tuple.__new__(kind, map(self.of, original))
        made = self._keep(original, copy.copy(original))
        if kind is not type(original):
            object.__setattr__(made, "__class__", kind)
        slots = [name for base in kind.__mro__ for name in vars(base).get("__slots__", ()) if name[:2] != "__"]
        for name in (*getattr(original, "__dict__", ()), *(name for name in slots if hasattr(original, name))):
            object.__setattr__(made, name, self.of(getattr(original, name)))
        return made


def _is_users_class(kind: type) -> bool:
    module = kind.__module__
    if not isinstance(module, str):  # as in Cython's own types
        return False
    file = getattr(sys.modules.get(module), "__file__", None)
    own = module == "__main__" or module.startswith("nashwire_plugin_") or bool(file and is_users(module, file))
    return own and not issubclass(kind, enum.Enum | BaseException | Array)


class _Globals(dict[str, Any]):
    """A module's globals, each replaced by its stand-in when it is first read."""

    def __init__(self, original: dict[str, Any], stand_in: Callable[[Any], Any], built_in: dict[str, Any]) -> None:
        super().__init__({name: value for name, value in original.items() if name.startswith("__")})
        self["__builtins__"] = built_in
        self._original, self._stand_in = original, stand_in

    def __missing__(self, name: str) -> Any:
        return self.setdefault(name, self._stand_in(self._original[name]))

    def attribute(self, module: types.ModuleType, name: str) -> Any:
        """As the module gives it, which may load it only now."""
        return self[name] if name in self else self.setdefault(name, self._stand_in(getattr(module, name)))


class _Module:
    def __init__(self, scope: _Globals, module: types.ModuleType) -> None:
        self.__scope, self.__module = scope, module

    def __getattr__(self, name: str) -> Any:
        return self.__scope.attribute(self.__module, name)


class _Ufunc:
    def __init__(self, ufunc: np.ufunc) -> None:
        self._ufunc = ufunc

    def __call__(self, *inputs: Any, **options: Any) -> Any:
        return call_ufunc(self._ufunc, "__call__", *inputs, **options)

    def __getattr__(self, name: str) -> Any:
        attribute = getattr(self._ufunc, name)
        return functools.partial(call_ufunc, self._ufunc, name) if callable(attribute) else attribute
