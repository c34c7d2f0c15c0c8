"""Lengths, distances and closest approaches. A position is the first `dimensions` entries of a state."""

import math
from typing import NamedTuple

from nashwire_games.vectors import Vector

Point = tuple[float, float, float]  # in the plane, the third entry is 0


def dot(a: Vector, b: Vector) -> float:
    """The sum of products over the length of `a`."""
    total = 0.0
    for j in range(len(a)):
        total += a[j] * b[j]
    return total


def squared_distance(dimensions: int, a: Vector | Point, b: Vector | Point) -> float:
    """The square of the distance between two positions."""
    square = 0.0
    for i in range(dimensions):
        square += (a[i] - b[i]) * (a[i] - b[i])
    return square


def distance(dimensions: int, a: Vector, b: Vector) -> float:
    """The distance between two positions."""
    return math.sqrt(squared_distance(dimensions, a, b))


def add_to(total: Vector, term: Vector) -> None:
    """Add a term to a vector. Either may be the longer, and an empty term changes no more than one of zeros."""
    for i in range(min(len(total), len(term))):
        if term[i] != 0.0:  # adding 0 would turn -0 into 0
            total[i] += term[i]


def clip_norm(x: Vector, start: int, stop: int, limit: float) -> None:
    """Scale x[start:stop] down to the length `limit`, unless that is 0. Doing it twice changes nothing more."""
    if limit > 0.0:
        square = 0.0
        for i in range(start, stop):
            square += x[i] * x[i]
        if square > limit * limit * (1.0 + 1e-12):
            for i in range(start, stop):
                x[i] *= limit / math.sqrt(square)


class Approach(NamedTuple):
    """Two points in straight motion over a tick. At the fraction s, their squared distance is a s² + 2 b s + c."""

    a: float
    b: float
    c: float


def approach(dimensions: int, start: Vector, end: Vector, other_start: Vector, other_end: Vector) -> Approach:
    """The approach of two bodies that each go from a start to an end."""
    a = b = c = 0.0
    for i in range(dimensions):
        offset = start[i] - other_start[i]
        change = end[i] - other_end[i] - offset
        a, b, c = a + change * change, b + change * offset, c + offset * offset
    return Approach(a, b, c)


def approach_to_point(dimensions: int, start: Vector, end: Vector, point: Vector | Point) -> Approach:
    """The approach of a body to a fixed point."""
    a = b = c = 0.0
    for i in range(dimensions):
        offset, change = start[i] - point[i], end[i] - start[i]
        a, b, c = a + change * change, b + change * offset, c + offset * offset
    return Approach(a, b, c)


def least_distance(path: Approach, until: float) -> float:
    """The least distance in the first fraction `until` of the tick."""
    fraction = min(until, max(0.0, -path.b / path.a)) if path.a > 0.0 else 0.0
    return math.sqrt(max(0.0, (path.a * fraction + 2.0 * path.b) * fraction + path.c))


def entry_fraction(path: Approach, radius: float) -> float:
    """The fraction of the tick after which the distance first falls below `radius`, given that it does."""
    outside = path.c - radius * radius
    return outside / (math.sqrt(max(0.0, path.b * path.b - path.a * outside)) - path.b) if outside > 0.0 else 0.0
