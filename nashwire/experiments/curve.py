"""The learning curve of a training, as a figure and a table."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow as pa
from matplotlib.figure import Figure

from nashwire.experiments.divergence import DIVERGED, estimate_of
from nashwire.experiments.episodes import Results
from nashwire.reports import style
from nashwire.reports.output import Writer
from nashwire.reports.tables import table_writers

POINTS = 15


def draw(metric: str, rows: Sequence[Results]) -> Figure:
    """The mean of `metric` over each stretch of episodes, with a gap where divergence leaves it none."""
    parts = np.array_split(np.arange(len(rows)), max(1, min(POINTS, len(rows) // 10)))
    estimates = (estimate_of(rows[part[0] : part[-1] + 1], metric) for part in parts)
    means, lows, highs = np.array([(each["mean"], each["low"], each["high"]) for each in estimates], float).T
    middles, figure = [part.mean() + 1 for part in parts], style.sheet(style.PAGE, 2.8)
    axes = figure.subplots()
    axes.fill_between(middles, lows, highs, color=style.BLUE, alpha=0.2, linewidth=0)
    axes.plot(middles, means, color=style.BLUE, marker="o", markersize=3)
    axes.set(xlabel="Training episode", ylabel=metric.replace("_", " ").capitalize(), xlim=(0, len(rows) + 1))
    diverged = sum(row["outcome"] == DIVERGED for row in rows)
    axes.set_title("Mean and 95% interval while exploring" + (f"; {diverged:,} diverged" if diverged else ""))
    return figure


def curve_writers(name: str, metric: str, rows: Sequence[Results], opponents: Sequence[str]) -> dict[str, Writer]:
    """The writers of NAME.png and NAME.csv, for episodes against any `opponents` in turn."""
    met = {"opponent": [opponents[number % len(opponents)] for number in range(len(rows))]} if opponents else {}
    table = pa.table({"match": np.arange(1, len(rows) + 1), **met, metric: [row[metric] for row in rows]})
    return style.figure_writers({name: partial(draw, metric, rows)}, ["png"]) | table_writers({name: table}, ["csv"])
