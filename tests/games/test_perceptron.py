"""The one perceptron: its stored form, its passes for play and for fitting, and its training."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit

from nashwire_games.compiling import compiler
from nashwire_games.perceptron import batched
from nashwire_games.perceptron.batched import Dense, pack, parameters_of, unpack
from nashwire_games.perceptron.compiled import SOURCES
from nashwire_games.perceptron.layout import LINEAR, RELU, SIGMOID, SQUAREPLUS, TANH, is_sound, unit_count
from nashwire_games.perceptron.passes import ascend, backward, forward
from nashwire_games.perceptron.training import Adam

TEXTBOOK = {
    LINEAR: lambda a: a,
    RELU: lambda a: (a + abs(a)) / 2,
    TANH: np.tanh,
    SIGMOID: expit,
    SQUAREPLUS: lambda a: np.exp(np.arcsinh(a)) / 2,
}
INPUTS, OUTPUTS = 5, 3
each_activation = pytest.mark.parametrize("activation", TEXTBOOK)


def layers_with(activation):
    """Among them are one with no biases, and one with a single unit."""
    rng, sizes = np.random.default_rng(0), [(19, INPUTS), (4, 19), (1, 4), (OUTPUTS, 1)]
    return [
        Dense(rng.normal(0.2, 0.5, size), None if size[0] == 4 else rng.normal(0.5, 0.3, size[0]), activation)
        for size in sizes
    ]


def textbook(layers, x):
    for weight, bias, activation in layers:
        x = TEXTBOOK[activation](weight @ x + (0 if bias is None else bias))
    return x


def slopes_of(function, point):
    return np.array([(function(point + step) - function(point - step)) / 2e-6 for step in 1e-6 * np.eye(len(point))])


def both_passes(network, inputs, by_outputs, units, slopes):
    first = forward(network, inputs, units)
    for j in range(len(by_outputs)):
        slopes[first + j] = by_outputs[j]
    backward(network, units, slopes)
    ascend(network, units, slopes)


def played(network, inputs, by_outputs):
    """The network after a step, its units and its slopes, all worked out on lists."""
    stepped, units, slopes = network.tolist(), [0.0] * unit_count(network), [0.0] * unit_count(network)
    both_passes(stepped, inputs.tolist(), by_outputs.tolist(), units, slopes)
    return np.array(stepped), np.array(units), np.array(slopes)


def test_a_network_is_stored_as_its_layout_and_then_its_parameters_input_by_input():
    layers = [
        Dense(np.array([[1.0, 2], [3, 4]]), np.array([5.0, -60]), RELU),
        Dense(np.array([[7.0, 8]]), None, LINEAR),
    ]
    network, units = pack(layers).tolist(), [0.0] * 5
    assert network == [2, 2, *(2, RELU, 1), *(1, LINEAR, 0), *(1, 3), *(2, 4), *(5, -60), *(7, 8)]
    assert (forward(network, [1.0, 10.0], units), units) == (4, [1, 10, 26, 0, 182])
    np.testing.assert_equal(unpack(np.append(network, [9, 9])), layers)


@each_activation
def test_both_forward_passes_give_the_textbooks_outputs(activation):
    layers, inputs = layers_with(activation), np.random.default_rng(0).normal(size=(20, INPUTS))
    inputs[:, 1] = 0.0
    wanted = np.array([textbook(layers, x) for x in inputs])
    assert wanted.std(axis=0).max() > 1e-4
    assert batched.forward(pack(layers), inputs)[-1] == pytest.approx(wanted, abs=1e-12)
    units = np.array([played(pack(layers), x, np.zeros(OUTPUTS))[1] for x in inputs])
    assert units[:, -OUTPUTS:] == pytest.approx(wanted, abs=1e-12)


@each_activation
def test_both_backward_passes_give_the_textbooks_finite_differences(activation):
    network, rng = pack(layers_with(activation)), np.random.default_rng(1)
    inputs, by_outputs, layout = rng.normal(size=(4, INPUTS)), rng.normal(size=(4, OUTPUTS)), network[:14]

    def loss(parameters):
        layers = unpack(np.append(layout, parameters))
        return sum(textbook(layers, x) @ slopes for x, slopes in zip(inputs, by_outputs, strict=True))

    wanted = slopes_of(loss, parameters_of(network))
    assert wanted[:INPUTS].any()
    assert batched.gradient(network, batched.forward(network, inputs), by_outputs) == pytest.approx(wanted, abs=1e-6)
    steps = [played(network, x, slopes) for x, slopes in zip(inputs, by_outputs, strict=True)]
    assert sum(stepped - network for stepped, _, _ in steps) == pytest.approx(np.append(0 * layout, wanted), abs=1e-6)
    for x, slopes, (_, _, found) in zip(inputs, by_outputs, steps, strict=True):
        by_inputs = slopes_of(lambda x, slopes=slopes: textbook(unpack(network), x) @ slopes, x)
        assert found[:INPUTS] == pytest.approx(by_inputs, abs=1e-6)


@pytest.mark.slow
def test_the_passes_for_play_give_the_same_bits_plain_and_compiled():
    compiled, rng = compiler(Path(__file__), *SOURCES, _nrt=False)(both_passes), np.random.default_rng(2)
    for activation in TEXTBOOK:
        for size in 0.01, 1.0, 1e4:
            network, inputs, by_outputs = (
                pack(layers_with(activation)),
                rng.normal(0, size, INPUTS),
                rng.random(OUTPUTS),
            )
            plain, (units, slopes) = played(network, inputs, by_outputs), np.zeros((2, unit_count(network)))
            compiled(network, inputs, by_outputs, units, slopes)
            assert np.concatenate(plain).tobytes() == np.concatenate([network, units, slopes]).tobytes()


def test_playing_needs_no_numpy():
    code = "import sys, nashwire_games.pursuit.critic_network; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_only_a_whole_network_of_the_right_size_is_sound():
    network = pack(layers_with(TANH))
    assert is_sound(network, INPUTS, OUTPUTS)
    assert is_sound(np.append(network, [0, 0]), INPUTS, OUTPUTS)
    assert not is_sound(network, INPUTS + 1, OUTPUTS)
    assert not is_sound(network, INPUTS, OUTPUTS + 1)
    assert not any(is_sound(network[:length], INPUTS, OUTPUTS) for length in range(len(network)))
    for index in range(14):
        for wrong in -1, 0.5, 1e6, np.inf, np.nan:
            assert not is_sound(np.where(np.arange(len(network)) == index, wrong, network), INPUTS, OUTPUTS)


def test_adams_first_step_is_the_rate_and_it_ends_at_the_least_squares_fit():
    rng = np.random.default_rng(3)
    inputs, targets = rng.normal(size=(30, 2)), rng.normal(size=(30, 1))
    adam = Adam(pack([Dense(np.zeros((1, 2)), np.zeros(1), LINEAR)]), np.zeros(3), np.zeros(3))
    design = np.column_stack([inputs, np.ones(30)])
    adam.step(1, 0.01, inputs, lambda outputs: outputs - targets)
    assert parameters_of(adam.network) == pytest.approx(0.01 * np.sign(design.T @ targets[:, 0]))
    for number in range(2, 400):
        adam.step(number, 0.01, inputs, lambda outputs: outputs - targets)
    assert parameters_of(adam.network) == pytest.approx(np.linalg.lstsq(design, targets[:, 0])[0], abs=1e-6)
