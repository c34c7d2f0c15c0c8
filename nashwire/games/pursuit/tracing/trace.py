"""Finds the operations of a user's function, and checks them against the function itself."""

import dis
import inspect
import itertools
import math
import sys
import types
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from nashwire.games.pursuit.tracing.arrays import Array, array_of
from nashwire.games.pursuit.tracing.branches import Paths
from nashwire.games.pursuit.tracing.calling import Layout, Signature, located, numbers_in, signatures, users_frames
from nashwire.games.pursuit.tracing.probes import Point, Region, aimed, scattered
from nashwire.games.pursuit.tracing.stand_ins import StandIns
from nashwire_games.interface import Floats
from nashwire_games.pursuit.formulas.listing import FormulaError, Operations
from nashwire_games.pursuit.formulas.reading import (
    CostSizes,
    check_gives_rates,
    entry_names,
    outputs_at,
    symbolic_arguments,
)
from nashwire_games.pursuit.formulas.symbols import TIME, Scalar, Unrecordable

_MOST_GUESSED = 40  # entries of a state whose length no start gives
_POINTS, _PROBES = 160, 16  # at which the operations are checked, and at which a way to call the function is tried
_TOLERANCE = 1e-9


class Traced(NamedTuple):
    """A function as a program."""

    operations: Operations
    sizes: tuple[int, ...]  # the lengths of its arguments
    names: list[str]  # for each entry of its first argument, the function's variable for it, or ""


class _Call(NamedTuple):
    """One way to call a function."""

    function: Callable[..., Any]
    signature: Signature
    sizes: tuple[int, ...]
    layout: Layout
    outputs: int

    def at(self, point: Sequence[Floats], time: float = 0.0) -> list[float]:
        vectors = self.layout.shaped([vector.copy() for vector in point])
        return list(map(float, numbers_in(self.function(*self.signature.arguments(vectors, time)))))


def trace_model(function: Callable[..., Any], inputs: int, states: int | None, region: Region) -> Traced:
    """A vehicle's f(x, u). Its state has `states` entries if it can, or else as few as the function allows.

    Raises `FormulaError` if no program does what the function does.
    """
    ways = list(itertools.product(signatures(function, ("x", "u"), inputs), Layout))
    lengths = dict.fromkeys([*([states] if states else []), *range(2, _MOST_GUESSED + 1)])
    calls = (_Call(function, signature, (n, inputs), layout, n) for n in lengths for signature, layout in ways)
    traced = _trace(_first_that_works(calls, region), region)
    check_gives_rates(traced.operations, inputs)
    return traced


def trace_cost(function: Callable[..., Any], sizes: CostSizes, region: Region) -> Traced:
    """A rate of cost f(x, u, e, w). Raises `FormulaError` if no program does what the function does."""
    ways = itertools.product(signatures(function, sizes._fields), Layout)
    calls = (_Call(function, signature, sizes, layout, 1) for signature, layout in ways)
    return _trace(_first_that_works(calls, region), region)


def _first_that_works(calls: Iterable[_Call], region: Region) -> _Call:
    """The first way in which the function gives as many numbers as it should. Or else the error that came latest."""
    failures: list[tuple[tuple[float, ...], str]] = []  # how far the function got, and what went wrong
    for call in calls:
        lengths = call.signature.described(call.sizes)
        for point in scattered(call.sizes, region, _PROBES):
            try:
                with np.errstate(all="ignore"):
                    count = len(call.at(point))
            except FormulaError as error:
                failures.append(((math.inf,), str(error)))
            except (Exception, SystemExit) as error:  # noqa: BLE001 - whatever the user's function does wrong
                progress = tuple(frame.tb_lasti for frame in users_frames(error))
                failures.append((progress, located(error, f"{type(error).__name__}: {error} (with {lengths})")))
            else:
                if count == call.outputs:
                    return call
                wanted = "a cost is one" if len(call.sizes) > 2 else "should return a rate for each entry of x"
                failures.append(((math.inf, 0), f"it returns {count} numbers with {lengths}, but {wanted}"))
                break
    raise FormulaError(max(failures, key=lambda failure: failure[0])[1])


def _trace(call: _Call, region: Region) -> Traced:
    paths = Paths()
    symbols, time = symbolic_arguments(paths.tape, call.sizes), paths.tape.record(TIME)
    names = [""] * call.sizes[0]

    def follow_one_path() -> list[Scalar] | None:
        state = _State.of(symbols[0], call.function)
        vectors = call.layout.shaped([state, *map(array_of, symbols[1:])])
        stand_ins = StandIns()
        signature = call.signature._replace(defaults=stand_ins.of(call.signature.defaults))
        try:
            result = stand_ins.of(call.function)(*signature.arguments(vectors, time))
        except Exception as error:
            if _means_no_value(error):
                return None
            raise
        if result is None:
            return None
        if len(results := numbers_in(result)) != call.outputs:
            raise FormulaError(f"it returns {call.outputs} numbers on one branch, and {len(results)} on another")
        if state.callers and not any(names):
            names[:] = entry_names(state.callers[0].f_locals, len(names))
        return results

    try:
        with np.errstate(all="ignore"):
            operations = paths.tape.program(outputs := paths.explore(follow_one_path, call.outputs))
    except FormulaError:
        raise
    except Unrecordable as error:
        raise FormulaError(located(error, str(error))) from None
    except RecursionError:
        raise FormulaError("its calls, or the operations after a branch, are nested too deeply") from None
    except (Exception, SystemExit) as error:  # noqa: BLE001 - whatever the user's function does wrong
        cause = f"it fails when its arguments are symbols, and each branch is taken: {type(error).__name__}: {error}"
        raise FormulaError(located(error, cause)) from None
    with np.errstate(all="ignore"):
        points = [*scattered(call.sizes, region, _POINTS), *aimed(outputs, paths.routes, call.sizes, region)]
    _compare(call, operations, points)
    return Traced(operations, tuple(call.sizes), names)


class _State(Array):
    """The first argument. It notes the frame of the function that reads it, whose variables name its entries."""

    code: types.CodeType | None = None
    callers: list[types.FrameType]

    @classmethod
    def of(cls, entries: Sequence[Scalar], function: Callable[..., Any]) -> "_State":
        state: _State = array_of(entries).view(cls)
        state.code, state.callers = getattr(inspect.unwrap(function), "__code__", None), []
        return state

    def __array_finalize__(self, parent: object) -> None:
        if isinstance(parent, _State):
            self.code, self.callers = parent.code, parent.callers
        else:
            self.callers = []

    def __getitem__(self, index: Any) -> Any:
        frame: types.FrameType | None = None if self.callers else sys._getframe()
        while frame and frame.f_code is not self.code:
            frame = frame.f_back
        self.callers += [frame] if frame else []
        return super().__getitem__(index)


def _means_no_value(error: Exception) -> bool:
    """Whether an error is the function's own `raise` or `assert`, a variable that no branch set, or a division by 0."""
    if not (frames := users_frames(error)) or frames[-1].tb_next:
        return False
    instruction = dis.opname[frames[-1].tb_frame.f_code.co_code[frames[-1].tb_lasti]]
    return instruction == "RAISE_VARARGS" or isinstance(error, UnboundLocalError | ZeroDivisionError)


def _compare(call: _Call, operations: Operations, points: Iterable[Point]) -> None:
    """Raise `FormulaError` unless the operations give what the function gives."""
    for number, point in enumerate(points):
        expected, was_finite = _reference(call, point, time=float(number))
        if expected is None:
            continue
        if not np.array_equal(expected, _reference(call, point, time=float(number))[0] or [], equal_nan=True):
            raise FormulaError(
                "it gives different results when it is called twice with the same arguments. Take randomness out of it "
                "(the scenario's `noise` adds some), and make whatever it remembers an entry of the state"
            )
        for index, (wanted, got) in enumerate(zip(expected, _outputs(operations, point), strict=True)):
            excess = abs(wanted - got) - _TOLERANCE * (abs(wanted) + 0.1)
            if not math.isfinite(wanted) or excess <= 0 or excess <= _rounding(operations, point, index):
                continue
            shown = ", ".join(
                f"{name} = {np.round(vector, 4).tolist()}"
                for name, vector in zip(call.signature.vectors, point, strict=True)
            )
            cause = "It may remember earlier calls, catch an error, test a type, or use a type other than float64"
            if math.isnan(got) and not was_finite:
                cause = "A step on the way has no finite value. Test its operands before it is computed"
            raise FormulaError(
                f"at {shown} its result {index} is {wanted!r}, but the operations that it did on symbols give "
                f"{got!r}. {cause}"
            )


def _rounding(operations: Operations, point: Point, index: int) -> float:
    """The error of one output that rounding can explain: the change that the last digits of the arguments make."""
    rng, here = np.random.default_rng(0), _outputs(operations, point)[index]
    nudges: list[list[Floats | float]] = [[1e-12] * len(point), [rng.normal(0, 1e-12, len(vector)) for vector in point]]
    near = [
        _outputs(operations, [vector * (1 + sign * step) for vector, step in zip(point, nudge, strict=True)])[index]
        for nudge in nudges
        for sign in (-1, 1)
    ]
    return sum(abs(one - here) for one in near if math.isfinite(one))


def _reference(call: _Call, point: Sequence[Floats], time: float) -> tuple[list[float] | None, bool]:
    """What the function gives, or None if it fails, and whether every step on the way had a finite value."""
    faults: list[str] = []
    try:
        with np.errstate(all="call", under="ignore", call=lambda fault, _: faults.append(fault)):
            return call.at(point, time), not faults
    except Exception:  # noqa: BLE001 - a point outside the function's domain
        return None, False


def _outputs(operations: Operations, point: Sequence[Floats]) -> list[float]:
    return outputs_at(operations, np.concatenate(point[::2]).tolist(), np.concatenate(point[1::2]).tolist())
