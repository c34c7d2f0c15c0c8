"""The perceptron of the neural critic. It runs plain or compiled to the same bits.

A critic's weights are the game's length scale, and then a network as `nashwire_games.perceptron` stores it.
"""

from nashwire_games.perceptron.layout import LINEAR, SQUAREPLUS, Layer, is_sound, layout_of, stored_length, unit_count
from nashwire_games.perceptron.passes import backward, forward
from nashwire_games.vectors import Vector, zeros

FEATURES, HIDDEN = 32, 48
LAYOUT = layout_of(FEATURES, [Layer(HIDDEN, SQUAREPLUS), Layer(HIDDEN, SQUAREPLUS), Layer(1, LINEAR)])  # of a new one
WEIGHTS = 1 + stored_length(LAYOUT)


def length_scale(weights: Vector) -> float:
    """The length by which the critic divides distances."""
    return float(weights[0])


def is_critic(weights: Vector) -> bool:
    """Whether these are a positive length scale, and a whole network from the features to one number."""
    return 1e-9 <= weights[0] <= 1e30 and is_sound(weights[1:], FEATURES, 1)


def log_value(weights: Vector, features: Vector, gradient: Vector) -> float:
    """z_0 + N(z) of the features z, where N is the network. It writes the gradient of that in the features."""
    network = weights[1:]
    if not is_sound(network, FEATURES, 1):
        raise ValueError("a row of the policy's `network` holds no critic. Give one that the method `neural` made")
    units, slopes = zeros(unit_count(network)), zeros(unit_count(network))
    output = forward(network, features, units)
    slopes[output] = 1.0
    backward(network, units, slopes)
    for i in range(FEATURES):
        gradient[i] = slopes[i]
    gradient[0] += 1.0
    return float(min(max(features[0] + units[output], -100.0), 100.0))
