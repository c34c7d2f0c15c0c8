"""A stored network is one vector of floats: its layout, and then its parameters. Any entries after those are ignored.

The layout is the number of layers and of inputs, and then a `Layer` for each layer. The parameters are, layer by layer,
a row of weights for each input and then a row of biases. A row has an entry for each of the layer's outputs.
"""

from collections.abc import Sequence
from typing import NamedTuple

from nashwire_games.vectors import Vector

# The activations. Policy files hold these numbers. Squareplus is (a + sqrt(a^2 + 1)) / 2, a smooth ReLU.
LINEAR, RELU, TANH, SIGMOID, SQUAREPLUS = range(5)


class Layer(NamedTuple):
    """activation(W x + b), or activation(W x) unless it is `biased`."""

    outputs: int
    activation: int
    biased: bool = True


def layout_of(inputs: int, layers: Sequence[Layer]) -> list[float]:
    """The start of a network with these layers. It suffices for every function here but `is_sound`."""
    return [float(len(layers)), float(inputs), *(float(number) for layer in layers for number in layer)]


def layer_count(network: Vector) -> int:
    return int(network[0])


def layer_at(network: Vector, index: int) -> Layer:
    return Layer(int(network[2 + 3 * index]), int(network[3 + 3 * index]), network[4 + 3 * index] != 0.0)


def inputs_of(network: Vector, index: int) -> int:
    """How many numbers go into a layer. For the index after the last layer, that is how many the network gives."""
    return int(network[3 * index - 1] if index else network[1])


def parameters_start(network: Vector) -> int:
    """The length of the layout."""
    return 2 + 3 * layer_count(network)


def stored_length(network: Vector) -> int:
    """The length of the layout and the parameters together."""
    length = parameters_start(network)
    for index in range(layer_count(network)):
        layer = layer_at(network, index)
        length += (inputs_of(network, index) + layer.biased) * layer.outputs
    return length


def unit_count(network: Vector) -> int:
    """The number of the network's inputs, and of all its layers' outputs."""
    count = 0
    for index in range(layer_count(network) + 1):
        count += inputs_of(network, index)
    return count


def is_sound(network: Vector, inputs: int, outputs: int) -> bool:
    """Whether a vector holds a whole network of this size. Compiled passes check no index, so ask this of any input."""
    length = len(network)
    if length < 2 or not _is_whole(network[0], 1, (length - 2) // 3) or network[1] != inputs:
        return False
    for at in range(2, parameters_start(network), 3):
        width, activation, biased = network[at], network[at + 1], network[at + 2]
        if not (_is_whole(width, 1, length) and _is_whole(activation, LINEAR, SQUAREPLUS) and _is_whole(biased, 0, 1)):
            return False
    return inputs_of(network, layer_count(network)) == outputs and stored_length(network) <= length


def _is_whole(number: float, least: int, most: int) -> bool:
    return least <= number <= most and number == int(number)
