"""Lets compiled code call the tick's plain functions, and compiles the referee of a large chase."""

import inspect
from pathlib import Path
from types import ModuleType

from numba.extending import register_jitable

from nashwire_games.compiling import JIT_OPTIONS, compiler
from nashwire_games.perceptron.compiled import SOURCES as PERCEPTRON_SOURCES
from nashwire_games.pursuit import critic_network, tick
from nashwire_games.pursuit.chase import (
    assignment,
    control,
    exact,
    network,
    objectives,
    referee,
    safety,
    starts,
    tracking,
    vehicles,
)
from nashwire_games.pursuit.formulas import program

SOURCES = (Path(__file__).parent, *PERCEPTRON_SOURCES)


def register(*modules: ModuleType, inlined: bool = True) -> None:
    """Let compiled code call any function of these modules. A chase has too much code to inline all of it."""
    for module in modules:
        for _, function in inspect.getmembers(module, inspect.isfunction):
            if function.__module__ == module.__name__:
                register_jitable(**JIT_OPTIONS | {"forceinline": inlined})(function)


register(tick)
register(assignment, control, exact, network, objectives, referee, inlined=False)
register(critic_network, program, safety, starts, tracking, vehicles, inlined=False)
_compiled = compiler(*SOURCES, _nrt=False)
reassign, keep_books = _compiled(referee.reassign), _compiled(referee.keep_books)
