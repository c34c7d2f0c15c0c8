"""What the rest of the game asks of a user's formula."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from nashwire_games.pursuit.formulas.program import STATE
from nashwire_games.pursuit.formulas.translation import dependencies, translate
from nashwire_schemas.errors import InputError
from nashwire_schemas.formula import Formula

_MOST_MODELS, _MOST_SOURCE = 100, 1_000_000  # different models of a user's, and the characters of all those

Operations = tuple[list[float], ...]  # rows for `program.evaluate`


class Equations(NamedTuple):
    """A vehicle's f(x, u). Alike formulas give the same object, which callers do not change."""

    operations: Operations
    names: list[str]  # for each entry of the state, the name that the user gave it, or ""


class CostSizes(NamedTuple):
    """The lengths of the arguments of a cost."""

    x: int
    u: int
    e: int
    w: int


def check_amount(formulas: Iterable[Formula]) -> None:
    """Raise `InputError` if a scenario's formulas are more than the limits allow."""
    own = {(formula.source, formula.function) for formula in formulas}
    if len(own) > _MOST_MODELS or sum(len(source) for source, _ in own) > _MOST_SOURCE:
        raise InputError(
            f"model: a scenario may have {_MOST_MODELS} different models of your own, of {_MOST_SOURCE:,} characters "
            "in all. Let more agents share one"
        )


def read_model(key: str, formula: Formula, inputs: int) -> Equations:
    """The equations of the vehicle of the table `key`, which has so many inputs."""
    try:
        return _translated(formula.source, formula.function, inputs)
    except ValueError as error:
        raise InputError(f"{key}: its model cannot be used: {error}") from None


def read_cost(formula: Formula, sizes: CostSizes) -> Operations:
    """The rate of cost f(x, u, e, w). Its state is x and then e, its input is u and then w, and it has one output."""
    raise NotImplementedError


def linear_rates(B: Sequence[Sequence[float]], moving: int) -> Operations:
    """x' = B u, with the next `moving` entries added to the rates of the first `moving`, as their velocities."""
    rates = [
        "+".join([f"x[{i + moving}]" if i < moving else "0", *(f"{b!r}*u[{j}]" for j, b in enumerate(row) if b)])
        for i, row in enumerate(B)
    ]
    return read_model("dynamics.B", Formula(source=f"def f(x, u): return [{','.join(rates)}]"), len(B[0])).operations


def third_entry_is_a_timer(equations: Equations) -> bool:
    """Whether a model's third entry runs at a constant rate and governs its motion along both x and y, as fuel may."""
    along_x, along_y, third, *_ = dependencies(equations.operations)
    return not third and (STATE, 2) in along_x & along_y


@lru_cache(maxsize=_MOST_MODELS)
def _translated(source: str, function: str, inputs: int) -> Equations:
    rows, names = translate(source, function, inputs)
    return Equations(tuple(rows), names)
