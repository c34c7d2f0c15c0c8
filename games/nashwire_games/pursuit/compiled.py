"""Lets compiled code call pursuit's plain functions, and compiles the referee of a large chase."""

import inspect
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from numba.extending import overload, register_jitable

from nashwire_games import interface
from nashwire_games.compiling import JIT_OPTIONS, callable_from_compiled, compiler
from nashwire_games.perceptron.compiled import SOURCES as PERCEPTRON_SOURCES
from nashwire_games.pursuit import critic_network, geometry, motion, prediction, view
from nashwire_games.pursuit.control import (
    compensation,
    critic,
    decision,
    exact,
    features,
    feedback,
    guidance,
    refuge,
    safety,
    situation,
    tracking,
)
from nashwire_games.pursuit.formulas import program
from nashwire_games.pursuit.referee import (
    assignment,
    capture,
    collisions,
    judging,
    matching,
    objectives,
    quadratic,
    starts,
    state,
)
from nashwire_games.pursuit.vehicles import dispatch, fleet, steering

SOURCES = Path(__file__).parent, Path(interface.__file__), *PERCEPTRON_SOURCES


def _register(*modules: ModuleType, inlined: bool) -> None:
    """Let compiled code call any function of these modules."""
    for module in modules:
        for _, function in inspect.getmembers(module, inspect.isfunction):
            if function.__module__ == module.__name__:
                register_jitable(**JIT_OPTIONS | {"forceinline": inlined})(function)


def _register_dispatch(dispatcher: Callable[..., None]) -> None:
    """Compile a function of `dispatch` as a chain of tests, one for each vehicle's module that has such a function."""

    def nothing(vehicle: Any, *arguments: Any) -> None:
        pass

    def link(model: int, function: Callable[..., None], otherwise: Callable[..., None]) -> Callable[..., None]:
        def either(vehicle: Any, *arguments: Any) -> None:
            if vehicle.model == model:
                function(vehicle, *arguments)
            else:
                otherwise(vehicle, *arguments)

        either.__qualname__ = f"{dispatcher.__name__}_{model}"  # the machine code's symbol
        callable_from_compiled(otherwise)
        return either

    chain: Callable[..., None] = nothing
    chain.__qualname__ = f"no_{dispatcher.__name__}"
    for model, module in enumerate(dispatch.MODELS):
        if hasattr(module, dispatcher.__name__):
            chain = link(model, getattr(module, dispatcher.__name__), chain)
    overload(dispatcher, strict=False, jit_options=JIT_OPTIONS)(lambda *_: chain)


# What a linear game calls in each tick is inlined. A chase has too much code for that.
_register(geometry, prediction, view, motion, feedback, decision, state, capture, quadratic, inlined=True)
_register(steering, *dispatch.MODELS, inlined=True)
_register(compensation, inlined=False)
_register(fleet, program, situation, guidance, exact, tracking, refuge, safety, inlined=False)
_register(critic, features, critic_network, inlined=False)
_register(starts, assignment, matching, collisions, objectives, judging, inlined=False)
for _dispatcher in dispatch.derivative, dispatch.track, dispatch.add_pending_speed:
    _register_dispatch(_dispatcher)

_compiled = compiler(*SOURCES, _nrt=False)
update_assignment, judge_tick = _compiled(assignment.update_assignment), _compiled(judging.judge_tick)
