"""A stored network's forward and backward pass for one input. They run plain or compiled, to the same bits.

Both work on `units`, a vector of `unit_count` entries: the network's inputs, and then each layer's outputs.
The order of every sum is part of a run's digest.
"""

import math

from nashwire_games.perceptron.layout import (
    RELU,
    SIGMOID,
    SQUAREPLUS,
    TANH,
    Layer,
    inputs_of,
    layer_at,
    layer_count,
    parameters_start,
    stored_length,
    unit_count,
)
from nashwire_games.vectors import Vector, zeros


def forward(network: Vector, inputs: Vector, units: Vector) -> int:
    """Fill `units`, and give the index in it of the network's first output."""
    for i in range(inputs_of(network, 0)):
        units[i] = inputs[i]
    start, first = parameters_start(network), 0  # of the layer's parameters, and of its inputs
    for index in range(layer_count(network)):
        layer, count = layer_at(network, index), inputs_of(network, index)
        stop = start + (count + layer.biased) * layer.outputs
        _apply(layer, network[start:stop], units[first : first + count], units, first + count)
        start, first = stop, first + count
    return first


def backward(network: Vector, units: Vector, slopes: Vector) -> None:
    """After `forward`, carry the derivatives of some function from the network's outputs back to its inputs.

    `slopes` is laid out as `units` is. The caller writes the derivatives by the outputs. It then holds those by the
    inputs, and for every other unit the derivative by that unit's sum W x + b.
    """
    stop, end = stored_length(network), unit_count(network)  # of the layer's parameters, and of its outputs
    for index in range(layer_count(network) - 1, -1, -1):
        layer, count = layer_at(network, index), inputs_of(network, index)
        start, first = stop - (count + layer.biased) * layer.outputs, end - layer.outputs
        _apply_backward(layer, network[start:stop], units[first:end], slopes, first - count, first)
        stop, end = start, first


def ascend(network: Vector, units: Vector, slopes: Vector) -> None:
    """After `backward`, add to each parameter the function's derivative by it: one step of stochastic gradient."""
    at, first = parameters_start(network), 0
    for index in range(layer_count(network)):
        layer, count = layer_at(network, index), inputs_of(network, index)
        for i in range(count + layer.biased):
            value = units[first + i] if i < count else 1.0
            for j in range(layer.outputs):
                network[at + j] += slopes[first + count + j] * value
            at += layer.outputs
        first += count


def _apply(layer: Layer, parameters: Vector, inputs: Vector, units: Vector, first: int) -> None:
    """Write a layer's outputs into `units`, from `first` on."""
    count, width, first = len(inputs), layer.outputs, _from_start(first)
    sums = zeros(width)
    if width == 1:  # one dot product, which is much faster in a register than row by row
        total = parameters[count] if layer.biased else 0.0
        for i in range(count):
            total += inputs[i] * parameters[i]
        sums[0] = total
    else:
        for i in range(count + layer.biased):
            value = inputs[i] if i < count else 1.0
            if value != 0.0:
                row = _from_start(i * width)
                for j in range(width):
                    sums[j] += value * parameters[row + j]
    _activate(layer.activation, sums)
    for j in range(width):
        units[first + j] = sums[j]


def _apply_backward(layer: Layer, parameters: Vector, outputs: Vector, slopes: Vector, start: int, first: int) -> None:
    """Carry `slopes` back through a layer, whose inputs begin there at `start` and whose outputs begin at `first`."""
    count, width, first = first - start, layer.outputs, _from_start(first)
    by_sums = zeros(width)
    for j in range(width):
        by_sums[j] = slopes[first + j]
    _carry_through(layer.activation, outputs, by_sums)
    for j in range(width):
        slopes[first + j] = by_sums[j]
    for i in range(0, count, 2):  # two rows at once, since each sum must wait for its own last addition
        other = min(i + 1, count - 1)
        row, other_row = parameters[i * width : (i + 1) * width], parameters[other * width : (other + 1) * width]
        total = other_total = 0.0
        for j in range(width):
            slope = by_sums[j]
            total += row[j] * slope
            other_total += other_row[j] * slope
        slopes[start + i], slopes[start + other] = total, other_total


def _from_start(index: int) -> int:
    """The same index. The compiler then knows that it does not count from the end, and can vectorise the loop."""
    return max(index, 0)


def _activate(activation: int, sums: Vector) -> None:
    """Replace each unit's sum by its output."""
    if activation == RELU:
        for j in range(len(sums)):
            sums[j] = max(sums[j], 0.0)
    elif activation == SQUAREPLUS:
        for j in range(len(sums)):
            sums[j] = 0.5 * (sums[j] + math.sqrt(sums[j] * sums[j] + 1.0))
    elif activation == TANH:  # faster than math.tanh. It is 1 long before the limit, beyond which exp would overflow
        for j in range(len(sums)):
            sums[j] = 1.0 - 2.0 / (math.exp(2.0 * min(sums[j], 100.0)) + 1.0)
    elif activation == SIGMOID:
        for j in range(len(sums)):
            sums[j] = 0.5 + 0.5 * math.tanh(0.5 * sums[j])


def _carry_through(activation: int, outputs: Vector, slopes: Vector) -> None:
    """Replace the derivative by each unit's output by that by its sum."""
    if activation == RELU:
        for j in range(len(slopes)):
            slopes[j] = slopes[j] if outputs[j] > 0.0 else 0.0
    elif activation == SQUAREPLUS:
        for j in range(len(slopes)):
            slopes[j] *= outputs[j] * outputs[j] / (outputs[j] * outputs[j] + 0.25)
    elif activation == TANH:
        for j in range(len(slopes)):
            slopes[j] *= 1.0 - outputs[j] * outputs[j]
    elif activation == SIGMOID:
        for j in range(len(slopes)):
            slopes[j] = slopes[j] * outputs[j] * (1.0 - outputs[j])
