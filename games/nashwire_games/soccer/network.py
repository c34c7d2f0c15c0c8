"""What a learned player sees and does: its features, its skills, and a neural network between them.

A policy holds a team's network as the arrays `SIDE.network.K.weight`, (outputs, inputs), and `SIDE.network.K.bias`
for the layers K = 0, 1, ... Hidden layers use tanh, or ReLU if `SIDE.network.relu` is 1. The player takes the legal
skill with the greatest output, or with the chance `SIDE.network.epsilon` any legal one. If `SIDE.network.masked` is 0
it takes the greatest of all, and an illegal skill then plays the first legal one, as in an environment.
With `SIDE.network.low` and `SIDE.network.high`, each feature is clipped to its two entries before the first layer.
"""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np

from nashwire_games.interface import Arrays
from nashwire_games.learner import prefixed, under
from nashwire_games.perceptron.batched import Dense, pack
from nashwire_games.perceptron.layout import LINEAR, RELU, TANH, Layer, layout_of
from nashwire_games.soccer.records import Floats, Struct
from nashwire_games.soccer.rules import SIDES
from nashwire_schemas.errors import InputError
from nashwire_schemas.messages import Json

NEAREST = 4  # team-mates, and opponents, that the features describe
SKILL_ACTIONS = ("builtin", "intercept", "get_open", "mark", "hold", "dribble", "shoot")
SKILL_ACTIONS += tuple(f"pass_{rank + 1}" for rank in range(NEAREST))  # type: ignore[assignment]
BUILTIN, INTERCEPT, GET_OPEN, MARK, HOLD, DRIBBLE, SHOOT, FIRST_PASS = range(8)
HYBRID_ACTIONS = ("dash", "turn", "kick", "tackle", "catch")

_PLACE = ("distance", "cos", "sin")
_PLAYER = ("present", *_PLACE, "target_distance")
FEATURES = (
    *("has_ball", "first_to_ball", "attacking", "playing", "x", "y", "cos", "sin", "speed_ahead", "speed_right"),
    *("stamina", "frozen"),
    *(f"ball.{name}" for name in (*_PLACE, "speed_ahead", "speed_right", "age")),
    *(f"target.{name}" for name in _PLACE),
    *(f"mate_{rank + 1}.{name}" for rank in range(NEAREST) for name in (*_PLAYER, "space", "lane")),
    *(f"opponent_{rank + 1}.{name}" for rank in range(NEAREST) for name in _PLAYER),
    *(f"legal.{name}" for name in SKILL_ACTIONS),
)
SKILL_COUNT, FEATURE_COUNT = len(SKILL_ACTIONS), len(FEATURES)
MASK = FEATURE_COUNT - SKILL_COUNT  # where the features say which skills are legal
MAX_LAYERS, MAX_WIDTH, MAX_WEIGHTS = 8, 512, 100_000
_LONGEST_LAYOUT = len(layout_of(FEATURE_COUNT, [Layer(MAX_WIDTH, RELU)] * MAX_LAYERS))


class Decision(Struct):
    """In a task, what follows the `TeamReport` in a player's report."""

    decided: float  # whether its network chose among several legal skills in this cycle
    skill: float
    features: Annotated[Floats, FEATURE_COUNT]


class Network(Struct):
    """A team's network, and how its players use it."""

    present: int
    masked: int
    epsilon: float
    clipped: int  # whether the features are clipped to the next two
    low: Annotated[Floats, FEATURE_COUNT]
    high: Annotated[Floats, FEATURE_COUNT]
    perceptron: Annotated[Floats, _LONGEST_LAYOUT + MAX_WEIGHTS]  # as `nashwire_games.perceptron` stores it


def arrays_of(
    layers: Sequence[tuple[Any, Any]],
    side: int = 0,
    *,
    relu: bool = False,
    masked: bool = True,
    epsilon: float = 0.0,
    limits: tuple[Any, Any] | None = None,
) -> Arrays:
    """The arrays of a policy for a network, given each layer's weight, (outputs, inputs), and bias.

    `limits` has the least and the greatest value of each feature, if they are clipped.
    """
    arrays = {"relu": np.array(float(relu)), "masked": np.array(float(masked)), "epsilon": np.array(epsilon)}
    if limits is not None:
        arrays |= {"low": np.array(limits[0], float), "high": np.array(limits[1], float)}
    for index, (weight, bias) in enumerate(layers):
        arrays |= {f"{index}.weight": np.array(weight, float), f"{index}.bias": np.array(bias, float)}
    return prefixed(f"{SIDES[side]}.network.", arrays)


def stored_network(layers: Sequence[tuple[Floats, Floats]], *, relu: bool) -> Floats:
    """The stored network with these weights and biases, and with ReLU or else tanh between the layers."""
    activations = [RELU if relu else TANH] * (len(layers) - 1) + [LINEAR]
    return pack([Dense(*layer, activation) for layer, activation in zip(layers, activations, strict=True)])


def network_of(policy: Arrays, side: int) -> dict[str, Json]:
    """The plain data that fills a side's `Network`, or nothing if it has none. Raises `InputError` on a misfit."""
    prefix = f"{SIDES[side]}.network."
    arrays, widths, layers = under(prefix, policy), [FEATURE_COUNT], list[tuple[Floats, Floats]]()
    if not arrays:
        return {}
    options = {name: arrays.pop(name, np.array(usual)) for name, usual in (("relu", 0), ("masked", 1), ("epsilon", 0))}
    for name, value in options.items():
        if value.size != 1 or not 0 <= value.item() <= 1 or (name != "epsilon" and value.item() % 1):
            raise InputError(f"policy: {prefix}{name} must be {'from 0 to 1' if name == 'epsilon' else '0 or 1'}")
    clipping = _clipping(prefix, arrays.pop("low", None), arrays.pop("high", None))
    while arrays:
        weight, bias = (arrays.pop(f"{len(layers)}.{name}", np.zeros(0)) for name in ("weight", "bias"))
        if bias.ndim != 1 or not bias.size or weight.shape != (bias.size, widths[-1]):
            raise InputError(
                f"policy: the layer {prefix}{len(layers)} needs a weight of shape (n, {widths[-1]}) and a bias of "
                f"shape (n,), and has {weight.shape} and {bias.shape}"
            )
        widths, layers = [*widths, bias.size], [*layers, (weight, bias)]
    if widths[-1] != SKILL_COUNT:
        raise InputError(
            f"policy: {prefix[:-1]} has {widths[-1]} outputs, and needs one for each of {SKILL_COUNT} skills"
        )
    weights = sum(weight.size + bias.size for weight, bias in layers)
    if len(layers) > MAX_LAYERS or max(widths) > MAX_WIDTH or weights > MAX_WEIGHTS:
        raise InputError(
            f"policy: {prefix[:-1]} is too large. The limits are {MAX_LAYERS} layers of {MAX_WIDTH} units, and "
            f"{MAX_WEIGHTS:,} weights"
        )
    numbers = {name: value.item() for name, value in options.items()}
    perceptron = stored_network(layers, relu=bool(numbers.pop("relu")))
    return numbers | clipping | {"present": 1, "perceptron": perceptron.tolist()}


def _clipping(prefix: str, low: Any, high: Any) -> dict[str, Json]:
    """The fields of a `Network` that clips its features to these limits, or nothing if it has none."""
    if low is None and high is None:
        return {}
    if not np.shape(low) == np.shape(high) == (FEATURE_COUNT,) or not (low <= high).all():
        raise InputError(f"policy: {prefix}low and high need {FEATURE_COUNT} numbers each, with no low above its high")
    return {"clipped": 1, "low": low.tolist(), "high": high.tolist()}
