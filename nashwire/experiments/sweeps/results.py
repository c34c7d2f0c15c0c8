"""A finished sweep: its table, and its means with their intervals."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from nashwire.experiments.divergence import lost_by_diverging
from nashwire.experiments.intervals import Interval, interval, paired_interval
from nashwire.experiments.sweeps.axes import Curves, Label, Row, thinned
from nashwire_schemas.errors import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False)
class Sweep:
    """What `sweep` gives. Its tables are lists of dicts, which `pandas.DataFrame` takes."""

    name: str  # the scenario's
    axes: dict[str, list[Label]]  # by key, the values that were played
    seeds: range  # those played at every point
    rows: list[Row]  # a row for each point and seed, with the axes, `seed`, the run's results and `error`
    headline: str  # the metric that is shown unless another is asked for
    resumed: int = 0  # how many rows an earlier start had played
    folder: Path | None = None  # where it was written, if anywhere
    curves: Sequence[Curves] = ()

    def __repr__(self) -> str:
        return f"<Sweep of {self.name!r}: {len(self.rows):,} cells, {len(self.failures):,} failed>"

    @property
    def failures(self) -> list[Row]:
        """The rows that have an `error`."""
        return [row for row in self.rows if row["error"] is not None]

    @property
    def errors(self) -> list[str]:
        """Each different `error` of the rows, the commonest first."""
        counts = Counter(row["error"] for row in self.failures)
        return [f"in {count:,} of the cells: {error}" for error, count in counts.most_common()]

    @property
    def metrics(self) -> list[str]:
        """The results that are numbers or truth values."""
        names = [name for name in self.rows[0] if name not in (*self.axes, "seed", "error")]
        return [name for name in names if all(isinstance(row[name], int | float | None) for row in self.rows)]

    def summary(self, *metrics: str) -> list[Row]:
        """A row for each metric and point: `n` values, their `mean`, and its 95% interval from `low` to `high`.

        `difference` is the mean change, seed by seed, from the point that has the last axis's first value.
        A point has no mean of a metric that a seed lacks because it diverged, since the other seeds' would flatter it.
        """
        seeds, compared = len(self.seeds), len(list(self.axes.values())[-1]) if self.axes else 1
        points = [self.rows[first : first + seeds] for first in range(0, len(self.rows), seeds)]
        summary = []
        for metric in self.chosen(metrics):
            for index, rows in enumerate(points):
                values = [row[metric] for row in rows if row[metric] is not None]
                first = points[index - index % compared]
                mean = Interval() if lost_by_diverging(rows, metric) else interval(values)
                paired = index % compared and not lost_by_diverging(rows + first, metric)
                pairs = zip(rows, first, strict=True) if paired else ()
                change = paired_interval(
                    [(a[metric], b[metric]) for a, b in pairs if None not in (a[metric], b[metric])]
                )
                summary.append(
                    {key: rows[0][key] for key in self.axes}
                    | {"metric": metric, "n": len(values), **mean._asdict()}
                    | dict(zip(("difference", "difference_low", "difference_high"), change, strict=True))
                )
        return summary

    def plot(self, *metrics: str) -> "Figure":
        """Means and intervals against the first axis, with a curve for each value of the last."""
        from nashwire.experiments.sweeps.drawing import draw

        return draw(self.name, self.axes, len(self.seeds), {name: self.summary(name) for name in self.chosen(metrics)})

    def heat_map(self, *metrics: str) -> "Figure":
        """Means as colours, with the first axis along x, the last along y, and panels for those between."""
        from nashwire.experiments.sweeps.drawing import draw_heat_map

        if len(self.axes) < 2:
            raise InputError("a heat map needs two axes. Vary another key")
        summaries = {name: self.summary(name) for name in self.chosen(metrics)}
        return draw_heat_map(self.name, self.axes, len(self.seeds), summaries)

    def learning(self, *metrics: str) -> list[Row]:
        """A row for each of the learner's metrics, point and `time`: over `n` seeds its `median`, and its quartiles.

        A metric keeps its value until the learner states another or null, also after the end of the episode.
        """
        stated = list(dict.fromkeys(name for curves in self.curves for name in curves))
        if not stated:
            raise InputError("this sweep has no learning curves. Ask for curves, with a learner that states metrics")
        rows, seeds = [], len(self.seeds)
        for metric in metrics or stated:
            if metric not in stated:
                raise InputError(f"no learner stated {metric!r}. Use one of {', '.join(stated)}")
            times = np.unique([time for curves in self.curves if metric in curves for time in curves[metric][0]])
            times = times[thinned(len(times))]
            for first in range(0, len(self.rows), seeds):
                own = [curves[metric] for curves in self.curves[first : first + seeds] if metric in curves]
                held = np.array([np.array([None, *y], float)[np.searchsorted(t, times, "right")] for t, y in own])
                point = {key: self.rows[first][key] for key in self.axes} | {"metric": metric}
                for time, values in zip(times.tolist(), held.T, strict=False):
                    if len(values := values[~np.isnan(values)]):
                        low, median, high = np.quantile(values, [0.25, 0.5, 0.75]).tolist()
                        rows.append(
                            point | {"time": time, "n": len(values), "median": median, "low": low, "high": high}
                        )
        return rows

    def plot_curves(self, *metrics: str) -> "Figure":
        """The curves of `learning`, with all points laid over each other, in a panel for each metric."""
        from nashwire.experiments.sweeps.drawing import draw_curves

        return draw_curves(self.name, list(self.axes), len(self.seeds), self.learning(*metrics))

    def chosen(self, metrics: Sequence[str]) -> list[str]:
        """These metrics, checked; or the game's main one."""
        known = self.metrics
        if not known:  # every cell failed
            return []
        for metric in metrics:
            if metric not in known:
                raise InputError(f"--metric: there is no result called {metric!r}. Use one of {', '.join(known)}")
        return list(dict.fromkeys(metrics)) or ([self.headline] if self.headline in known else known[:1])

    def write(self, folder: str | os.PathLike[str], metrics: Sequence[str] = (), *, force: bool = False) -> list[Path]:
        """Write `results` and `summary` as CSV and Parquet, and the plots as PNG and PDF."""
        from pyarrow import Table

        from nashwire.reports.output import write_all
        from nashwire.reports.style import Drawing, figure_writers
        from nashwire.reports.tables import FORMATS, table_writers

        tables = {"results": Table.from_pylist(self.rows)}
        drawings: dict[str, Drawing] = {}
        if self.metrics:
            tables["summary"] = Table.from_pylist(self.summary(*self.metrics))
            drawings["plot"] = lambda: self.plot(*metrics)
            if len(self.axes) > 1:
                drawings["heat-map"] = lambda: self.heat_map(*metrics)
        if any(self.curves):
            tables["curves"], drawings["curves"] = Table.from_pylist(self.learning()), self.plot_curves
        figures = figure_writers(drawings, ["png", "pdf"])
        return write_all(Path(folder), table_writers(tables, list(FORMATS)) | figures, force=force)
