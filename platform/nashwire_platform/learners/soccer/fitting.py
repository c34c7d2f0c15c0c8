"""Fitting the opponent models of `nashwire_games.soccer.opponents` to sightings.

Sightings are trails, (samples, TRAIL_SIZE), and places, (samples, 11, 2), with UNSEEN where a player was not seen.
"""

from __future__ import annotations

from pathlib import Path

import numpy as np

from nashwire_games.interface import Floats, Ints
from nashwire_games.perceptron.layout import unit_count
from nashwire_games.perceptron.passes import ascend, backward
from nashwire_games.soccer.opponents import (
    FEATURES,
    MODEL_SIZE,
    NETWORK,
    TRAIL_SIZE,
    expected_place,
    feature,
    run_network,
    to_unit,
)
from nashwire_games.soccer.orders import UNSEEN
from nashwire_games.soccer.records import entries, inner
from nashwire_games.soccer.rules import HALF_LENGTH, HALF_WIDTH, TEAM
from nashwire_games.vectors import zeros

RIDGE = 1.0
SPAN = 2.0  # an SBSP role's limits, in standard deviations from its mean x

_compiled = entries(Path(__file__))


@_compiled
def _fill_features(trails: Floats, features: Floats) -> None:
    for row in range(len(trails)):
        for number in range(FEATURES):
            features[row, number] = feature(trails[row], number)


@_compiled
def _fill_places(kind: int, model: Floats, trails: Floats, places: Floats) -> None:
    for row in range(len(trails)):
        for shirt in range(TEAM):
            places[row, shirt, 0], places[row, shirt, 1] = expected_place(kind, model[shirt], trails[row])


@inner
def _learn_place(network: Floats, trail: Floats, place: Floats, rate: float) -> None:
    units, slopes = zeros(unit_count(network)), zeros(unit_count(network))
    first, wanted = run_network(network, trail, units), to_unit(place[0], place[1])
    for axis in range(2):
        slopes[first + axis] = rate * (wanted[axis] - units[first + axis])
    backward(network, units, slopes)
    ascend(network, units, slopes)


@_compiled
def backpropagate(model: Floats, trails: Floats, places: Floats, order: Ints, rate: float) -> None:
    """For each sample in `order`, step every network down the gradient of half its squared error in the unit square."""
    for row in order:
        for shirt in range(TEAM):
            if places[row, shirt, 0] != UNSEEN:
                _learn_place(model[shirt], trails[row], places[row, shirt], rate)


def features_of(trails: Floats) -> Floats:
    features = np.empty((len(trails), FEATURES))
    _fill_features(np.array(trails), features)
    return features


def predict(kind: int, model: Floats, trails: Floats) -> Floats:
    """The places that a player with this model expects."""
    places = np.empty((len(trails), TEAM, 2))
    _fill_places(kind, np.array(model), np.array(trails), places)
    return places


def warm_up() -> None:
    """Compile this module, or load it from the cache, so that no lesson waits for that."""
    model, trails = np.zeros((TEAM, MODEL_SIZE)), np.zeros((1, TRAIL_SIZE))
    features_of(trails)
    backpropagate(model, trails, predict(NETWORK, model, trails), np.zeros(0, np.int64), 0.0)


def moments_of(features: Floats, places: Floats) -> Floats:
    """For each player the sum of z z' over its sightings, where z is the features and then its x and y."""
    rows = np.concatenate([np.broadcast_to(features, (TEAM, *features.shape)), places.transpose(1, 0, 2)], axis=2)
    rows *= (places[:, :, :1] != UNSEEN).transpose(1, 0, 2)
    return np.asarray(rows.transpose(0, 2, 1) @ rows)


def regress(moments: Floats) -> Floats:
    """The ridge regression of x and y on the features, (..., features, 2). The first is 1, and is hardly shrunk."""
    ridge = np.diag([1e-6] + [RIDGE] * (moments.shape[-1] - 3))
    return np.asarray(np.linalg.solve(moments[..., :-2, :-2] + ridge, moments[..., :-2, -2:]), np.float64)


def fit_sbsp(moments: Floats) -> Floats:
    """Home and attraction by least squares on each axis, and limits from the spread of x."""
    model, count = np.zeros((TEAM, MODEL_SIZE)), np.maximum(moments[:, 0, 0], 1.0)
    for axis, scale in enumerate((HALF_LENGTH, HALF_WIDTH)):
        kept = [0, 1 + axis, -2, -1]
        home, attraction = regress(moments[:, kept][:, :, kept])[:, :, axis].T
        model[:, axis], model[:, 2 + axis] = home, attraction / scale
    mean = moments[:, 0, -2] / count
    spread = np.sqrt(np.maximum(moments[:, -2, -2] / count - mean**2, 0.0))
    model[:, 4], model[:, 5] = mean - SPAN * spread, mean + SPAN * spread
    return model
