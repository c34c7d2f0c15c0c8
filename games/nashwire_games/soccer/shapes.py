"""The built-in formations, and those read from files, as the plain data that fills a `FORMATION` record."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from nashwire_games.soccer.roles import LINES
from nashwire_games.soccer.rules import HALF_LENGTH, HALF_WIDTH
from nashwire_schemas.errors import InputError

Shape = dict[str, Any]


def delaunay(lines: Sequence[str], balls: Any, positions: Any) -> Shape:
    """A formation from sample balls, (samples, 2), and the positions for each, (samples, 11, 2)."""
    from scipy.spatial import Delaunay, QhullError

    try:
        corners = Delaunay(balls).simplices
    except QhullError:
        raise InputError("formation: its sample balls lie on one line. Add a sample off that line") from None
    return {
        "samples": len(balls),
        "triangles": len(corners),
        "lines": [LINES.index(line) for line in lines],
        "balls": np.asarray(balls).tolist(),
        "positions": np.asarray(positions).tolist(),
        "corners": corners.tolist(),
    }


def _sbsp(*roles: tuple[str, float, float, float, float, float, float]) -> Shape:
    """Each role is its line, home x and y, attraction in x and y, and least and greatest x."""
    return {
        "lines": [LINES.index(role[0]) for role in roles],
        "home": [role[1:3] for role in roles],
        "attraction": [role[3:5] for role in roles],
        "x_range": [role[5:7] for role in roles],
    }


_BALL_X = (-HALF_LENGTH, -36.0, -18.0, 0.0, 18.0, 36.0, HALF_LENGTH)
_Row = tuple[str, tuple[float, ...], tuple[float, ...], float]


def _grid(*roles: _Row) -> Shape:
    """Each role is its line, its x and its y for a central ball at each of `_BALL_X`, and its attraction in y."""
    balls = [(x, y) for x in _BALL_X for y in (-HALF_WIDTH, 0.0, HALF_WIDTH)]
    positions = []
    for x, y in balls:
        column = _BALL_X.index(x)
        # Near a goal the team stays in front of it, wherever the ball is.
        follow = y * (0.55 if abs(x) >= 36.0 else 1.0)
        positions.append([(xs[column], min(31.0, max(-31.0, ys[column] + pull * follow))) for _, xs, ys, pull in roles])
    return delaunay([role[0] for role in roles], balls, positions)


def _pair(line: str, xs: tuple[float, ...], ys: tuple[float, ...], pull: float) -> tuple[_Row, _Row]:
    return (line, xs, tuple(-y for y in ys), pull), (line, xs, ys, pull)


_CENTRE = (0.0,) * len(_BALL_X)
_KEEPER: _Row = ("G", (-50.0,) * len(_BALL_X), _CENTRE, 0.0)


def _four_three_three() -> Shape:
    return _grid(
        _KEEPER,
        *_pair("DF", (-48, -43, -30, -17, -7, -1, 0), (2.5, 3.5, 5, 6, 7, 7, 7), 0.25),
        *_pair("DF", (-47, -42, -29, -15, -3, 6, 12), (7.5, 10, 14, 17, 19, 20, 20), 0.25),
        ("MF", (-42, -37, -23, -8, 7, 22, 30), _CENTRE, 0.4),
        *_pair("MF", (-38, -32, -16, 1, 18, 33, 41), (8, 9, 10, 11, 11, 9, 7), 0.35),
        *_pair("FW", (-20, -14, 0, 17, 33, 45, 48), (20, 21, 22, 22, 19, 12, 7), 0.2),
        ("FW", (-14, -8, 4, 19, 34, 45, 47), _CENTRE, 0.3),
    )


def _four_two_four() -> Shape:
    return _grid(
        _KEEPER,
        *_pair("DF", (-48, -43, -30, -17, -7, -1, 0), (2.5, 3.5, 5, 6, 7, 7, 7), 0.25),
        *_pair("DF", (-47, -42, -29, -14, 0, 14, 20), (7.5, 10, 15, 20, 23, 25, 25), 0.2),
        *_pair("MF", (-41, -36, -21, -5, 11, 28, 37), (5, 6, 7, 8, 8, 7, 6), 0.4)[:1],
        ("FW", (-28, -20, -4, 13, 30, 43, 46), (-4, -4, -5, -5, -5, -4, -3), 0.25),
        ("MF", (-41, -36, -21, -5, 11, 28, 37), (5, 6, 7, 8, 8, 7, 6), 0.4),
        *_pair("FW", (-28, -20, -2, 17, 33, 45, 49), (24, 27, 29, 29, 28, 22, 14), 0.2),
        ("FW", (-14, -8, 4, 19, 34, 45, 48), (4, 4, 5, 5, 5, 4, 3), 0.25),
    )


def _five_three_two() -> Shape:
    return _sbsp(
        ("G", -50, 0, 0, 0, -50, -50),
        ("DF", -24, -6, 0.55, 0.18, -47, -8),
        ("DF", -24, 6, 0.55, 0.18, -47, -8),
        ("DF", -22, -13, 0.58, 0.2, -47, 5),
        ("DF", -22, 13, 0.58, 0.2, -47, 5),
        ("DF", -24, 0, 0.55, 0.2, -46, -6),
        ("MF", -8, -10, 0.75, 0.35, -41, 36),
        ("MF", -8, 10, 0.75, 0.35, -41, 36),
        ("MF", -6, 0, 0.85, 0.4, -39, 42),
        ("FW", 16, 9, 0.8, 0.25, -12, 47),
        ("FW", 16, -9, 0.8, 0.25, -12, 47),
    )


def _four_four_two() -> Shape:
    return _sbsp(
        ("G", -50, 0, 0, 0, -50, -50),
        ("DF", -15, -5, 0.75, 0.22, -47, -1),
        ("DF", -15, 5, 0.75, 0.22, -47, -1),
        ("DF", -14, -14, 0.75, 0.25, -47, 8),
        ("DF", -14, 14, 0.75, 0.25, -47, 8),
        ("MF", -4, -5, 0.85, 0.4, -42, 34),
        ("MF", 4, -17, 0.9, 0.3, -36, 44),
        ("MF", -2, 5, 0.85, 0.4, -41, 38),
        ("MF", 4, 17, 0.9, 0.3, -36, 44),
        ("FW", 18, 6, 0.8, 0.3, -16, 47),
        ("FW", 18, -6, 0.8, 0.3, -16, 47),
    )


SHAPES: dict[str, Callable[[], Shape]] = {
    "4-3-3": _four_three_three,
    "4-2-4": _four_two_four,
    "4-4-2": _four_four_two,
    "5-3-2": _five_three_two,
}
