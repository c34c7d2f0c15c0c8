"""Finds the multilayer perceptron that a PyTorch module computes, by running the module.

In a first run, the output of each linear layer is replaced by random numbers of every size. Where those turn up again
shows the order of the layers, and what lies between them over its whole range: ReLU6 differs from ReLU only above 6.
A second run is undisturbed, and compares the module's scores with those of the perceptron that was found.
"""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, NamedTuple

import numpy as np
import torch

from nashwire.games.soccer.exporting.sources import Normalization, Source
from nashwire_games.interface import Floats
from nashwire_games.perceptron import batched
from nashwire_games.soccer.network import FEATURE_COUNT, MASK, SKILL_COUNT, stored_network
from nashwire_schemas.errors import InputError

SAMPLES = 1024
_ACTIVATIONS = {"Tanh": torch.tanh, "ReLU": torch.relu}
# What may follow the last layer. Each keeps the order of the scores.
_ENDINGS: list[Callable[[Any], Any]] = [
    lambda scores: scores,
    lambda scores: scores.softmax(-1),
    lambda scores: scores.log_softmax(-1),
    lambda scores: scores - scores.logsumexp(-1, keepdim=True),  # the same, as a `Categorical` rounds it
]


class Perceptron(NamedTuple):
    """What a policy file holds of a network."""

    layers: list[tuple[Floats, Floats]]  # each one's weight, (outputs, inputs), and bias
    relu: bool  # or else tanh
    limits: tuple[Floats, Floats] | None = None  # to which the features are clipped

    def scores(self, features: Floats) -> Floats:
        inputs = features if self.limits is None else features.clip(*self.limits)
        return batched.forward(stored_network(self.layers, relu=self.relu), inputs)[-1]

    def after(self, normalization: Normalization) -> "Perceptron":
        """The one that takes raw features: W (x - mean) / deviation + b is again a linear layer."""
        mean, deviation, clip, _ = normalization
        (weight, bias), *rest = self.layers
        first = weight / deviation, bias - weight @ (mean / deviation)
        limits = None if clip is None or np.isinf(clip) else (mean - clip * deviation, mean + clip * deviation)
        return Perceptron([first, *rest], self.relu, limits)


class Call(NamedTuple):
    """One use of a linear layer in a run."""

    name: str
    layer: Any
    input: Any
    output: Any
    preceded_by: list[str]  # the classes of the other modules that ran since the last linear layer


class Run(NamedTuple):
    inputs: Any
    calls: list[Call]
    followed_by: list[str]  # the classes of the modules that ran after the last linear layer
    outputs: list[Any]  # the tensors that the module gave


def perceptron_of(source: Source) -> Perceptron:
    """The perceptron that scores raw features as the source does. Raises `InputError` if there is none."""
    random = np.random.default_rng(0)
    if not any(isinstance(part, torch.nn.Linear) for part in source.module.modules()):
        raise InputError("network: it has no torch.nn.Linear layer. Give a multilayer perceptron")
    probed = _run(source, _of_every_size(random, (SAMPLES, FEATURE_COUNT)), random)
    path, activation = _path(probed)
    perceptron = Perceptron([_weights(probed.calls[place]) for place in path], activation == "ReLU")

    features = _observations(random, source.normalization)
    if source.normalization:
        perceptron = perceptron.after(source.normalization)
    plain = _run(source, source.normalization.apply(features) if source.normalization else features, None)
    same_calls = [call.name for call in plain.calls] == [call.name for call in probed.calls]
    if not same_calls or not _agree(perceptron.scores(features), plain.calls[path[-1]].output):
        raise InputError(
            "network: on random observations it gives other scores than its layers' weights do. A layer must compute "
            "weight @ input + bias, as torch.nn.Linear does"
        )
    return perceptron


def _of_every_size(random: np.random.Generator, shape: tuple[int, ...]) -> Floats:
    """Random numbers, whose size goes from 0.01 in the first row to 1,000 in the last."""
    sizes = np.geomspace(0.01, 1000.0, shape[0]).reshape(-1, *[1] * (len(shape) - 1))
    return sizes * random.uniform(-1.0, 1.0, shape)


def _observations(random: np.random.Generator, normalization: Normalization | None) -> Floats:
    """Features from their whole range. With a normalisation, half are like those that it was fitted to."""
    features = random.uniform(-1.0, 1.0, (SAMPLES, FEATURE_COUNT))
    features[:, MASK:] = features[:, MASK:] > 0
    if normalization:
        features[::2] = random.normal(normalization.mean, normalization.deviation, features[::2].shape)
    return features


def _run(source: Source, numbers: Floats, probes: np.random.Generator | None) -> Run:
    """Run the module as in evaluation. With `probes`, each linear layer's output is replaced by random numbers."""
    calls, others = list[Call](), list[str]()
    names = {part: name or type(part).__name__ for name, part in source.module.named_modules()}

    def before(part: Any, arguments: tuple[Any, ...]) -> None:
        if not calls and part.in_features != FEATURE_COUNT and arguments[0].shape[-1] == FEATURE_COUNT:
            raise InputError(
                f"network: its first layer takes {part.in_features} numbers, but a player observes {FEATURE_COUNT}"
            )

    def after(part: Any, arguments: tuple[Any, ...], output: Any) -> Any:
        if not isinstance(part, torch.nn.Linear):
            others.append(type(part).__name__)
            return output
        if probes is not None:
            output = torch.as_tensor(_of_every_size(probes, output.shape)).to(output)
        calls.append(Call(names[part], part, arguments[0].clone(), output.clone(), others.copy()))
        others.clear()
        return output

    first = next(part for part in names if isinstance(part, torch.nn.Linear))
    inputs = torch.as_tensor(numbers).to(first.weight)
    with ExitStack() as undo, torch.no_grad():
        for part in names:
            undo.callback(setattr, part, "training", part.training)
            if isinstance(part, torch.nn.Linear):
                undo.enter_context(part.register_forward_pre_hook(before))
            if isinstance(part, torch.nn.Linear) or not list(part.children()):
                undo.enter_context(part.register_forward_hook(after))
        source.module.eval()
        try:
            result = source.forward(inputs.clone())
        except InputError:
            raise
        except Exception as error:
            raise InputError(
                f"network: it cannot be run on a batch of observations of {FEATURE_COUNT} numbers. "
                f"{type(error).__name__}: {error}"
            ) from error
    return Run(inputs, calls, others, _tensors(result))


def _tensors(result: Any) -> list[Any]:
    """Those in what a module gave, such as a pair of scores and values, or a distribution."""
    if isinstance(result, list | tuple | dict):
        parts = result.values() if isinstance(result, dict) else result
        return [tensor for part in parts for tensor in _tensors(part)]
    if isinstance(result, torch.distributions.Categorical):
        return [result.logits]
    return [result] if isinstance(result, torch.Tensor) else []


def _path(run: Run) -> tuple[list[int], str | None]:
    """The places in `run.calls` of the layers from the inputs to the scores, and the activation between them."""
    path, activations = [_last_layer(run)], set[str]()
    while not _equal((call := run.calls[path[0]]).input, run.inputs):
        feeding = [
            (place, name)
            for place in range(path[0])
            for name, activation in _ACTIVATIONS.items()
            if _equal(call.input, activation(run.calls[place].output))
        ]
        if not feeding:
            found, allowed = _worded(call.preceded_by), "only Tanh or only ReLU between its linear layers"
            if path[0] == 0:
                allowed = "nothing before its first linear layer"
            elif _equal(call.input, run.calls[path[0] - 1].output):
                found = "no activation"
            raise InputError(f"network: it has {found} before its layer {call.name!r}. A policy file has {allowed}")
        path.insert(0, feeding[0][0])
        activations.add(feeding[0][1])
    if len(activations) > 1:
        raise InputError("network: it has both Tanh and ReLU. A policy file has one of them between all its layers")
    return path, next(iter(activations), None)


def _last_layer(run: Run) -> int:
    """The place in `run.calls` of the layer whose scores the module gives."""
    scores = [output for output in run.outputs if output.shape == (SAMPLES, SKILL_COUNT)]
    if len(scores) != 1:
        shapes = ", ".join(str(tuple(output.shape[1:])) for output in run.outputs) or "no tensor"
        raise InputError(
            f"network: for each observation it gives {shapes}, and not a score for each of {SKILL_COUNT} skills"
        )
    for place, call in enumerate(run.calls):
        if any(_equal(scores[0], ending(call.output)) for ending in _ENDINGS):
            return place
    raise InputError(
        f"network: it has {_worded(run.followed_by)} after its last linear layer. Only a Softmax or a LogSoftmax over "
        "the skills can be left out of a policy file"
    )


def _worded(classes: list[str]) -> str:
    return " and ".join(name for name in classes if name not in ("Dropout", "Identity", "Flatten")) or "an operation"


def _equal(found: Any, expected: Any) -> bool:
    """Whether two tensors are equal but for rounding."""
    if found.shape != expected.shape:
        return False
    precision = 4 * max(torch.finfo(found.dtype).eps, torch.finfo(expected.dtype).eps)
    found, expected = _array(found), _array(expected)
    scale = np.abs(expected).max(-1, keepdims=True).clip(max=1.0)
    return np.allclose(found, expected, rtol=precision, atol=precision * scale)


def _agree(scores: Floats, own: Any) -> bool:
    """Whether these scores are the module's own, but for the rounding in all its layers."""
    tolerance = max(1e-3, 16 * torch.finfo(own.dtype).eps)
    return bool(np.abs(scores - _array(own)).max() <= tolerance * np.abs(scores).max())


def _weights(call: Call) -> tuple[Floats, Floats]:
    weight = _array(call.layer.weight)
    bias = np.zeros(len(weight)) if call.layer.bias is None else _array(call.layer.bias)
    if not (np.isfinite(weight).all() and np.isfinite(bias).all()):
        raise InputError(f"network: its layer {call.name!r} has weights that are NaN or infinite")
    return weight, bias


def _array(tensor: Any) -> Floats:
    array: Floats = tensor.detach().cpu().double().numpy()
    return array
