"""A sweep's plots: means against an axis, heat maps, and learning curves."""

import itertools
import math
import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure

from nashwire.experiments.sweeps.axes import Label, Row
from nashwire.reports.style import CURVES, TIME, distinct_curves, logarithmic, sheet, styled

MOST_PANELS, MOST_CURVES = 12, 24  # for each metric, and in each panel
_ACROSS, _MARKERS = 3, "osD^vP*X<>p"
_CURVE_PARTS = "time", "median", "low", "high"


def draw(name: str, grid: dict[str, list[Label]], seeds: int, summaries: dict[str, list[Row]]) -> Figure:
    """The first axis runs along x, the last has a curve for each value, and those between have panels."""
    keys, metrics = list(grid), list(summaries)
    along, compared = keys[0] if keys else "", keys[-1] if len(keys) > 1 else ""
    places, curves, titles = grid.get(along, [""]), grid.get(compared, [""]), _panel_titles(grid)
    panels, across, down = _arrangement(len(titles))
    looks, names = _looks(len(curves)), [_text(value) for value in curves[:MOST_CURVES]]
    columns = _legend_columns(names, across)
    with styled():
        figure = sheet(1.2 + 3.2 * across, 0.65 + 2.3 * down * len(metrics) + 0.15 * math.ceil(len(names) / columns))
        for block, metric in enumerate(metrics):
            summary, first = summaries[metric], None
            for panel, title in enumerate(titles[:panels]):
                axes = figure.add_subplot(down * len(metrics), across, block * down * across + panel + 1, sharey=first)
                first = first or axes
                for curve in range(len(looks)):
                    rows = summary[panel * len(curves) + curve :: len(titles) * len(curves)]
                    _curve(axes, places, rows, seeds, looks, curve)
                axes.set(xlabel=along, ylabel=metric, title=textwrap.fill(title, 50))
            means = [row["mean"] for row in summary if row["mean"] is not None]
            if means and min(means) > 0 and max(means) > 100 * min(means):
                logarithmic(first)
        if compared:
            handles = figure.axes[0].get_lines()[::2]
            figure.legend(handles, names, title=compared, loc="outside lower center", ncols=columns)
        notes = [f"{_text(name)}: means of {seeds:,} seeds, with 95% intervals"]
        if any(row["n"] < seeds for rows in summaries.values() for row in rows):
            notes.append("A hollow or missing mark: some seeds gave no value")
        if len(titles) > MOST_PANELS or len(curves) > MOST_CURVES:
            notes.append("Only the first panels and curves are shown")
        figure.suptitle("\n".join(notes))
    return figure


def draw_heat_map(name: str, grid: dict[str, list[Label]], seeds: int, summaries: dict[str, list[Row]]) -> Figure:
    """The first axis runs along x and the last along y. A point with no value is grey."""
    (along, xs), *_, (up, ys) = grid.items()
    titles = _panel_titles(grid)
    panels, across, down = _arrangement(len(titles))
    with styled():
        figure = sheet(1.6 + 3.2 * across, 0.6 + 2.6 * down * len(summaries))
        for block, (metric, summary) in enumerate(summaries.items()):
            means = np.array([row["mean"] for row in summary], dtype=float).reshape(len(xs), len(titles), len(ys))
            known = means[np.isfinite(means)]
            low, high = (known.min(), known.max()) if known.size else (0.0, 1.0)
            norm = (LogNorm if low > 0 and high > 100 * low else Normalize)(low, high)
            for panel, title in enumerate(titles[:panels]):
                axes = figure.add_subplot(down * len(summaries), across, block * down * across + panel + 1)
                image = axes.imshow(means[:, panel].T, "viridis", norm, origin="lower", aspect="auto")
                for (x, y), mean in np.ndenumerate(means[:, panel] if len(xs) <= 8 and len(ys) <= 12 else []):
                    if np.isfinite(mean):
                        mark = "*" * (summary[(x * len(titles) + panel) * len(ys) + y]["n"] < seeds)
                        ink = "white" if norm(mean) < 0.6 else "black"
                        axes.text(x, y, f"{mean:.4g}{mark}", ha="center", va="center", size=6, color=ink)
                _name_ticks(axes.xaxis, xs)
                _name_ticks(axes.yaxis, ys)
                axes.set(xlabel=along, ylabel=up, title=textwrap.fill(title, 50), facecolor="#dddddd")
                axes.grid(False)
            figure.colorbar(image, ax=figure.axes[-panels:], label=metric, format="{x:g}").minorticks_off()
        notes = [f"{_text(name)}: means of {seeds:,} seeds"]
        if any(row["n"] < seeds for rows in summaries.values() for row in rows):
            notes.append("Grey, or marked with *: some seeds gave no value")
        figure.suptitle("\n".join(notes + ["Only the first panels are shown"] * (len(titles) > MOST_PANELS)))
    return figure


def draw_curves(name: str, keys: list[str], seeds: int, rows: list[Row]) -> Figure:
    """A panel for each metric, with a curve and a band for each point."""
    lines: dict[str, dict[tuple[Label, ...], list[Row]]] = {}
    for row in rows:
        lines.setdefault(row["metric"], {}).setdefault(tuple(row[key] for key in keys), []).append(row)
    points = list(dict.fromkeys(point for curves in lines.values() for point in curves))
    (panels, across, down), handles = _arrangement(len(lines)), {}
    looks = _looks(len(points))
    names = [", ".join(map(_text, point)) for point in points[: len(looks)]]
    columns = _legend_columns(names, across)
    shade, scale = min(0.15, 0.6 / len(looks)), 1.5 if len(looks) > len(CURVES) else 1.0
    with styled():
        figure = sheet(1.2 + 3.2 * across * scale, 1.0 + 2.3 * down * scale + 0.15 * math.ceil(len(looks) / columns))
        for panel, (metric, curves) in enumerate(list(lines.items())[:panels]):
            axes = figure.add_subplot(down, across, panel + 1, xlabel=TIME, ylabel=metric)
            for index, (point, look) in enumerate(zip(points, looks, strict=False)):
                time, median, low, high = ([row[part] for row in curves.get(point, [])] for part in _CURVE_PARTS)
                axes.fill_between(time, low, high, step="post", color=look["color"], alpha=shade, linewidth=0)
                every = max(1, len(time) // 5)
                marks = slice(index % every, None, every)  # staggered, for curves that coincide
                handles[point] = axes.step(time, median, where="post", markevery=marks, **look)[0]
            medians = [row["median"] for curve in curves.values() for row in curve]
            if min(medians) >= 0 and max(medians) > 100 * min(filter(None, medians), default=math.inf):
                logarithmic(axes)
        if keys:
            figure.legend(handles.values(), names, title=", ".join(keys), loc="outside lower center", ncols=columns)
        cut = "\nOnly the first panels and curves are shown" * (len(lines) > MOST_PANELS or len(points) > MOST_CURVES)
        figure.suptitle(f"{_text(name)}: medians of {seeds:,} seeds, with quartiles{cut}")
    return figure


def _panel_titles(grid: dict[str, list[Label]]) -> list[str]:
    """One for each combination of the axes between the first and the last."""
    between = [[f"{key} = {_text(value)}" for value in grid[key]] for key in list(grid)[1:-1]]
    return [", ".join(parts) for parts in itertools.product(*between)]


def _arrangement(wanted: int) -> tuple[int, int, int]:
    """How many panels are drawn, in how many columns and rows."""
    panels = min(wanted, MOST_PANELS)
    return panels, min(panels, _ACROSS), math.ceil(panels / _ACROSS)


def _name_ticks(axis: Any, places: list[Label]) -> None:
    names, step = [_text(place) for place in places], math.ceil(len(places) / 20)
    slant = {"rotation": 30, "ha": "right"} if axis.axis_name == "x" and sum(map(len, names)) > 45 else {}
    axis.set_ticks(range(0, len(names), step), names[::step], **slant)


def _legend_columns(names: list[str], across: int) -> int:
    return max(1, min(len(names), (10 + 55 * across) // (10 + max(map(len, names)))))


def _looks(curves: int) -> list[dict[str, Any]]:
    """One for each curve that is drawn."""
    looks = distinct_curves(min(curves, MOST_CURVES))
    return [look | {"marker": marker, "markersize": 4} for look, marker in zip(looks, itertools.cycle(_MARKERS))]


def _curve(
    axes: Axes, places: list[Label], rows: list[Row], seeds: int, looks: list[dict[str, Any]], index: int
) -> None:
    """Two lines: the means, and the hollow marks among them."""
    mean, low, high = (np.array([row[name] for row in rows], dtype=float) for name in ("mean", "low", "high"))
    look, count = dict(looks[index]), len(looks)
    if isinstance(places[0], str | bool):
        x = np.arange(len(places)) + 0.5 * (index - (count - 1) / 2) / count
        _name_ticks(axes.xaxis, places)
        axes.set_xlim(-0.5, len(places) - 0.5)
        look["linestyle"] = "none"
    else:
        x = np.array(places, dtype=float)
        x += 0.01 * np.ptp(x) * (index - (count - 1) / 2) / max(1, count / 3)  # so that no bar hides another
    order, partial = np.argsort(x), np.array([row["n"] < seeds for row in rows])
    axes.vlines(x, low, high, color=look["color"], linewidth=0.9)
    axes.plot(x[order], mean[order], **look)
    look.update(linestyle="none", markerfacecolor="white")
    axes.plot(x[partial], mean[partial], **look)


def _text(label: Label) -> str:
    text = f"{label:.10g}" if isinstance(label, float) else str(label)
    return text if len(text) <= 40 else f"{text[:19]}…{text[-20:]}"
