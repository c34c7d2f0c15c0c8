"""Telling an opponent's style from where its players stand.

Each style that training met has a Gaussian for each player: a linear function of the ball and of who has it, with
that fit's own spread. The likeliest style wins, unless even it fits much worse than it did in training.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from nashwire_games.interface import Floats
from nashwire_games.soccer.rules import HALF_LENGTH, HALF_WIDTH
from nashwire_platform.learners.soccer.fitting import moments_of, regress

MOMENTS = 6  # four features, x and y
ENOUGH_TRAINING, ENOUGH_SEEN = 500, 100  # sightings of single players
STRANGE = 2.0  # a mean squared error, in variances, that no known style shows


def signature(sightings: Any) -> Floats:
    """The moments of some sightings, (11, MOMENTS, MOMENTS)."""
    x, y = sightings["trail"][:, 2] / HALF_LENGTH, sightings["trail"][:, 3] / HALF_WIDTH
    return moments_of(np.column_stack([np.ones(len(x)), x, y, sightings["attacking"]]), sightings["opponents"])


def _squared_errors(weights: Floats, moments: Floats) -> Floats:
    residual = np.concatenate([-weights, np.broadcast_to(np.eye(2), (*weights.shape[:-2], 2, 2))], axis=-2)
    return np.asarray((residual * (moments @ residual)).sum(axis=-2))


def recognise(known: Floats, seen: Floats) -> int | None:
    """The place among the `known` signatures of the style that was `seen`, or None for a stranger."""
    counts, styles = seen[:, :1, 0], np.flatnonzero(known[:, :, 0, 0].sum(axis=1) >= ENOUGH_TRAINING)
    if counts.sum() < ENOUGH_SEEN or not len(styles):
        return None
    known = known[styles]
    weights = regress(known)
    variances = 1.0 + np.abs(_squared_errors(weights, known)) / np.maximum(known[:, :, :1, 0], 1.0)
    misfits = (_squared_errors(weights, seen) / variances).sum(axis=(1, 2))
    best = int(np.argmin(misfits + (counts * np.log(variances)).sum(axis=(1, 2))))
    return int(styles[best]) if misfits[best] < STRANGE * 2 * counts.sum() else None
