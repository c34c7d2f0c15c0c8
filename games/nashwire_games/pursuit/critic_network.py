"""The perceptron of the neural critic, and how its weights are laid out. It runs plain or compiled to the same bits."""

import math

from nashwire_games.vectors import Vector, zeros

FEATURES, HIDDEN = 32, 48
# The weights are the game's length scale, and then each layer: a row for each of its inputs, and one of biases.
FIRST_LAYER = 1
SECOND_LAYER = FIRST_LAYER + (FEATURES + 1) * HIDDEN
LAST_LAYER = SECOND_LAYER + (HIDDEN + 1) * HIDDEN
WEIGHTS = LAST_LAYER + HIDDEN + 1


def length_scale(weights: Vector) -> float:
    """The length by which the critic divides distances."""
    return float(weights[0])


def log_value(weights: Vector, features: Vector, gradient: Vector) -> float:
    """z_0 + N(z) of the features z, and its gradient in them. A unit is (a + sqrt(a^2 + 1)) / 2."""
    lower, upper, back, total = zeros(HIDDEN), zeros(HIDDEN), zeros(HIDDEN), weights[WEIGHTS - 1]
    _layer(weights, FIRST_LAYER, FEATURES, features, lower)
    _layer(weights, SECOND_LAYER, HIDDEN, lower, upper)
    for j in range(HIDDEN):
        total += weights[LAST_LAYER + j] * upper[j]
        upper[j] = weights[LAST_LAYER + j] * _unit_slope(upper[j])
    _layer_back(weights, SECOND_LAYER, HIDDEN, upper, back)
    for j in range(HIDDEN):
        back[j] *= _unit_slope(lower[j])
    _layer_back(weights, FIRST_LAYER, FEATURES, back, gradient)
    gradient[0] += 1.0
    return float(min(max(features[0] + total, -100.0), 100.0))


def _unit_slope(output: float) -> float:
    return output * output / (output * output + 0.25)


def _layer(weights: Vector, start: int, count: int, inputs: Vector, out: Vector) -> None:
    for j in range(HIDDEN):
        out[j] = 0.0
    for i in range(count + 1):
        value = inputs[i] if i < count else 1.0
        if value != 0.0:
            row = weights[start + i * HIDDEN : start + (i + 1) * HIDDEN]
            for j in range(HIDDEN):
                out[j] += value * row[j]
    for j in range(HIDDEN):
        out[j] = 0.5 * (out[j] + math.sqrt(out[j] * out[j] + 1.0))


def _layer_back(weights: Vector, start: int, count: int, slopes: Vector, out: Vector) -> None:
    for i in range(count):
        row, total = weights[start + i * HIDDEN : start + (i + 1) * HIDDEN], 0.0
        for j in range(HIDDEN):
            total += row[j] * slopes[j]
        out[i] = total
