"""How every figure looks: sized for a journal's page, and legible in grey and to colour-blind readers."""

import io
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeAlias

import matplotlib
import numpy as np
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.text import Text

from nashwire.reports.output import Writer

FORMATS = "png", "svg", "pdf"
NARROW, PAGE = 4.6, 7.2  # widths in inches
TIME = "time (s)"
# Okabe and Ito's palette.
BLUE, ORANGE, GREEN, PINK, SKY, RED, GREY = "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#555555"
_DASHES = ["-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)), (0, (7, 3))]
CURVES: list[dict[str, Any]] = [
    {"color": colour, "linestyle": dash}
    for colour, dash in zip((BLUE, GREEN, PINK, GREY, SKY, RED), _DASHES, strict=True)
]

Drawing: TypeAlias = Callable[[], Figure]

_SETTINGS = matplotlib.rc_params_from_file(Path(__file__).with_name("figures.mplstyle"), use_default_template=False)


def distinct_curves(count: int) -> list[dict[str, Any]]:
    """A look for each of so many curves, no two of one colour.

    More than `CURVES` has run through the rainbow in order. Neighbours, whose colours are close, differ in their dash.
    """
    if count <= len(CURVES):
        return [dict(look) for look in CURVES[:count]]
    colours = 0.85 * matplotlib.colormaps["turbo"](np.linspace(0, 1, count))[:, :3]  # its yellow is faint on white
    return [{"color": to_hex(rgb), "linestyle": _DASHES[index % len(_DASHES)]} for index, rgb in enumerate(colours)]


def styled() -> Any:
    """A context within which to draw and save."""
    return matplotlib.rc_context(_SETTINGS)


def legible(text: str) -> str:
    """The text without control characters, which no font has and which make an SVG file invalid."""
    return "".join(letter if letter.isprintable() or letter == "\n" else "?" for letter in text)


class _Figure(Figure):
    """It is styled and legible whoever saves it, and a notebook shows it without pyplot."""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        for text in self.findobj(Text):
            text.set_text(legible(text.get_text()))
        with styled():
            super().savefig(*arguments, **options)

    def _repr_png_(self) -> bytes:
        self.savefig(image := io.BytesIO(), format="png", dpi=130)
        return image.getvalue()


def sheet(width: float, height: float) -> Figure:
    """A blank figure of this size in inches."""
    return _Figure((width, height), layout="constrained")


def legend_beside(axes: Any) -> None:
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))


def logarithmic(axes: Any) -> None:
    """Make the y axis logarithmic, with plain labels, since Matplotlib's own need mathematical text."""
    axes.set_yscale("log")
    axes.yaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_minor_formatter("")
    low, high = axes.get_ylim()
    if high < 10 * low:
        axes.set_ylim(low / 3.2, high * 3.2)


def figure_writers(drawings: dict[str, Drawing], formats: list[str]) -> dict[str, Writer]:
    """A file for each figure in each format. A figure is drawn once."""

    def save(draw: Drawing, path: Path) -> None:
        with styled():
            draw().savefig(path)

    once = {name: cache(draw) for name, draw in drawings.items()}
    return {f"{name}.{suffix}": partial(save, draw) for name, draw in once.items() for suffix in formats}
