"""Makes Numba optimise and assemble each function once, which takes a third of the time.

By itself Numba copies all of a function's callees into it, and then optimises and assembles the whole, at every level
of calls. Here a *callee*, which only compiled code calls, is left to its callers. An *entry*, which Python can call,
has its own machine code, and other compiled code calls that.
"""

from types import SimpleNamespace
from typing import Any, NamedTuple

from llvmlite import binding
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

ENTRIES: dict[str, Any] = {}  # their dispatchers, by a name that is the same in every process


class _Import(NamedTuple):
    """An entry that some machine code calls by this symbol. Numba calls it before loading that code from a cache."""

    entry: str
    signature: Any
    symbol: str

    def __call__(self) -> None:
        dispatcher = ENTRIES[self.entry]
        dispatcher.compile(self.signature)
        code = dispatcher.overloads[self.signature]
        binding.add_symbol(self.symbol, code.library.get_pointer_to_function(code.fndesc.llvm_func_name))


def publish(entry: str) -> None:
    """Let the code that is compiled from now on call this entry's machine code."""
    for signature, code in ENTRIES[entry].overloads.items():
        code.library.imported_as = _Import(entry, signature, code.fndesc.llvm_func_name)


class _EntryCode(JITCodeLibrary):  # type: ignore[misc]
    def add_linking_library(self, library: Any) -> None:
        if hasattr(library, "imported_as"):
            self._reload_init.add(library.imported_as)
        else:
            super().add_linking_library(library)


class _CalleeCode(_EntryCode):
    codegen = SimpleNamespace(set_env=lambda *_: None)  # which would write into the machine code

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0


class EntryCompiler(Compiler):  # type: ignore[misc]
    """A `pipeline_class` for an entry."""

    code: type[_EntryCode] = _EntryCode

    def __init__(self, typing: Any, target: Any, _: Any, *arguments: Any) -> None:
        library = self.code(target.codegen(), "nashwire")
        library.enable_object_caching()
        super().__init__(typing, target, library, *arguments)


class CalleeCompiler(EntryCompiler):
    """A `pipeline_class` for a callee."""

    code = _CalleeCode
