"""A stored network as NumPy's matrices, and its passes for many inputs at once.

They agree with `passes` but for rounding, which depends on the processor. So they serve learners, and never play.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from nashwire_games.interface import Floats
from nashwire_games.perceptron import layout
from nashwire_games.perceptron.layout import LINEAR, RELU, SIGMOID, SQUAREPLUS, TANH, Layer


class Dense(NamedTuple):
    """A layer with its parameters. `weight` is (outputs, inputs), as in PyTorch."""

    weight: Floats
    bias: Floats | None
    activation: int


class _Activation(NamedTuple):
    output: Callable[[Floats], Floats]  # of a unit's sum
    slope: Callable[[Floats], Floats | float]  # of that function, from its output


_ACTIVATIONS = {
    LINEAR: _Activation(lambda a: a, lambda y: 1.0),
    RELU: _Activation(lambda a: np.maximum(a, 0.0), np.sign),
    TANH: _Activation(np.tanh, lambda y: 1.0 - y * y),
    SIGMOID: _Activation(lambda a: 0.5 + 0.5 * np.tanh(0.5 * a), lambda y: y * (1.0 - y)),
    SQUAREPLUS: _Activation(lambda a: 0.5 * (a + np.sqrt(a * a + 1.0)), lambda y: y * y / (y * y + 0.25)),
}


def pack(layers: Sequence[Dense]) -> Floats:
    """The stored network that has these layers."""
    outline = [Layer(len(layer.weight), layer.activation, layer.bias is not None) for layer in layers]
    parameters = [part for layer in layers for part in (layer.weight.T, layer.bias) if part is not None]
    return np.concatenate([layout.layout_of(layers[0].weight.shape[1], outline), *parameters], axis=None)


def unpack(network: Floats) -> list[Dense]:
    """A stored network's layers, whose parameters are views of it."""
    layers, start = [], layout.parameters_start(network)
    for index in range(layout.layer_count(network)):
        layer, inputs = layout.layer_at(network, index), layout.inputs_of(network, index)
        rows = network[start : start + (inputs + layer.biased) * layer.outputs].reshape(-1, layer.outputs)
        layers.append(Dense(rows[:inputs].T, rows[inputs] if layer.biased else None, layer.activation))
        start += rows.size
    return layers


def parameter_slice(network: Floats) -> slice:
    """Where a stored network has its parameters."""
    return slice(layout.parameters_start(network), layout.stored_length(network))


def parameters_of(network: Floats) -> Floats:
    """A view of all of a stored network's parameters."""
    return network[parameter_slice(network)]


def forward(network: Floats, inputs: Floats) -> list[Floats]:
    """The inputs, (samples, inputs), and then each layer's outputs. The last are the network's."""
    units = [inputs]
    for weight, bias, activation in unpack(network):
        sums = units[-1] @ weight.T
        units.append(_ACTIVATIONS[activation].output(sums if bias is None else sums + bias))
    return units


def gradient(network: Floats, units: Sequence[Floats], slopes: Floats) -> Floats:
    """A loss's derivatives by the parameters, from what `forward` gave and the derivatives by the network's outputs."""
    parts: list[Floats] = []
    for index, (weight, bias, activation) in reversed(list(enumerate(unpack(network)))):
        by_sums = slopes * _ACTIVATIONS[activation].slope(units[index + 1])
        parts = [units[index].T @ by_sums, *([] if bias is None else [by_sums.sum(axis=0)]), *parts]
        if index:
            slopes = by_sums @ weight
    return np.concatenate(parts, axis=None)
