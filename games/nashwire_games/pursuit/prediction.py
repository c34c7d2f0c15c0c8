"""Predicts where a body is now, from a state that the network delivered late."""

from typing import NamedTuple

from nashwire_games.interface import NOT_FINITE
from nashwire_games.pursuit.chase import Chase
from nashwire_games.pursuit.geometry import distance, dot
from nashwire_games.pursuit.vehicles.fleet import derivative
from nashwire_games.vectors import Integers, Matrices, Vector, zeros


class Predictor(NamedTuple):
    """The powers T, T², T⁴ and so on of the matrix T that takes a state one tick on with no control."""

    powers: Matrices  # (levels, n, n). Each is computed when it is first needed
    computed: Integers  # (1,): how many of them are


def new_predictor(transition: list[list[float]], ticks: int) -> Predictor:
    """A predictor on lists, for ages of up to `ticks`."""
    n = len(transition)
    return Predictor([transition, *([[0.0] * n for _ in range(n)] for _ in range(ticks.bit_length()))], [1])


def predict(predictor: Predictor, x: Vector, start: int, age: int, out: Vector) -> None:
    """Write T^age times the state that begins at x[start]."""
    for i in range(len(out)):
        out[i] = x[start + i]
    if age > 0:
        _advance(predictor, age, out)


def _advance(predictor: Predictor, age: int, x: Vector) -> None:
    """Multiply x by T^age, by repeated squaring."""
    powers, n, level = predictor.powers, len(x), 0
    product = zeros(n)
    while age > 0:
        if level == predictor.computed[0]:
            for i in range(n):
                for j in range(n):
                    total = 0.0
                    for k in range(n):
                        total += powers[level - 1][i][k] * powers[level - 1][k][j]
                    powers[level][i][j] = total
            predictor.computed[0] = level + 1
        if age & 1:
            for i in range(n):
                product[i] = dot(x, powers[level][i])
            for i in range(n):
                x[i] = product[i]
        age, level = age >> 1, level + 1


def predict_body(chase: Chase | None, predictor: Predictor, seat: int, x: Vector, age: int, out: Vector) -> None:
    """Write an agent's state `age` ticks after x, with no control. Among vehicles, every body goes straight on."""
    if chase is not None:  # noqa: SIM102 - see `chase`
        if not chase.guidance.all_linear:
            _go_straight(chase, seat, x, age, out)
            return
    predict(predictor, x, 0, age, out)


def _go_straight(chase: Chase, seat: int, x: Vector, age: int, out: Vector) -> None:
    for i in range(len(out)):
        out[i] = x[i]
    if age > 0:
        rates, no_control = zeros(len(out)), zeros(chase.fleet.vehicles[seat].inputs)
        derivative(chase.fleet, seat, out, no_control, rates)
        for i in range(chase.arena.dimensions):
            if abs(rates[i]) < NOT_FINITE:  # a user's model may have no rate at a control that it is never given
                out[i] += age * chase.dt * rates[i]


def prediction_error(
    chase: Chase | None, predictor: Predictor, seat: int, reading: Vector, last: Vector, age: int
) -> float:
    """The distance, over the whole state, of a reading from the prediction of one that is `age` ticks older."""
    predicted = zeros(len(reading))
    predict_body(chase, predictor, seat, last, age, predicted)
    return distance(len(reading), reading, predicted)
