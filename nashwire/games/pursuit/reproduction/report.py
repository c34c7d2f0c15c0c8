"""The paper's tables beside ours, as Markdown and as CSV, with the figures."""

from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from nashwire.games.pursuit.reproduction.experiments import (
    ALL_METHODS,
    CONDITIONS,
    EXPERIMENTS,
    METHODS,
    SEEDS,
    Trial,
    Trials,
    compare,
    play_all,
)
from nashwire.games.pursuit.reproduction.figures import drawings
from nashwire.games.pursuit.reproduction.published import (
    CAPTURES,
    FINAL_POSITIONS,
    TITLE,
    Capture,
    evader_at,
    implied_time,
)
from nashwire.reports.output import chosen, write_all
from nashwire.reports.style import FORMATS, figure_writers
from nashwire.reports.tables import table_writers

_FIRST = next(iter(EXPERIMENTS))
_COMPARED = "exploitability", "pursuer_regret", "cost", "nash_distance"


class Table(NamedTuple):
    title: str
    rows: list[dict[str, Any]]


def reproduce(folder: Path, formats: Sequence[str], starts: int, *, force: bool) -> str:
    """Write the report, its tables and its figures, and give the report's text."""
    formats = chosen("--format", formats, FORMATS)
    medians, trials = _medians(), play_all(starts)
    tables = {"methods": _comparison(medians)} | _tables(trials)
    text = "\n\n".join([f'# "{TITLE}", played again', *map(_markdown, tables.values()), _time_axis(trials)]) + "\n"
    data = tables | {"methods": Table("", medians)}
    writers = {
        "report.md": lambda path: path.write_text(text, encoding="utf-8"),
        **table_writers({name: pa.Table.from_pylist(table.rows) for name, table in data.items()}, ["csv"]),
        **figure_writers(drawings(trials), formats),
    }
    write_all(folder, writers, force=force)
    return text


def _medians() -> list[dict[str, Any]]:
    """A run with no finite figure counts as the worst."""
    return [
        {"condition": condition, "method": method, "captured": sum(result["captured"] for result in results)}
        | {key: median(np.inf if result[key] is None else result[key] for result in results) for key in _COMPARED}
        for (condition, method), results in compare().items()
    ]


def _comparison(medians: list[dict[str, Any]]) -> Table:
    def cell(row: dict[str, Any]) -> str:
        share = "0" if row["exploitability"] < 1e-9 else f"{row['exploitability']:.1g}"
        return f"{share} / {row['pursuer_regret']:.3g}"

    cells = {(row["condition"], row["method"]): cell(row) for row in medians}
    rows = [{"condition": name} | {method: cells[name, method] for method in ALL_METHODS} for name in CONDITIONS]
    title = "Exploitability of the gains with no fault / the pursuers' regret against an optimal evader"
    return Table(f"{title}, medians of {SEEDS} seeds", rows)


def _tables(trials: Trials) -> dict[str, Table]:
    def scored(name: str, study: list[Trial]) -> list[dict[str, Any]]:
        return [{name: trial.case, "method": trial.method} | _scores(trial) for trial in study]

    return {
        "table-1": Table(f"Table 1: each agent at the capture, {_FIRST}", _final_states(trials)),
        "tables-2-3": Table("Tables 2 and 3: the capture in each experiment", _captures(trials)),
        "scores": Table("How near each method comes to Nash", scored("experiment", trials.experiments)),
        "first-weights": Table("Sensitivity to the first weights", scored("times w0", trials.first_weights)),
        "starts": Table("Sensitivity to the starts", [_spread(trials, method) for method in METHODS]),
        "intervals": Table("Sensitivity to the interval", scored("T (s)", trials.intervals)),
    }


def _final_states(trials: Trials) -> list[dict[str, Any]]:
    plotters = {method: trials.experiment(_FIRST, method).plotter for method in METHODS}
    finals = {"published": FINAL_POSITIONS} | {method: run.bodies[-1, :, :2] for method, run in plotters.items()}
    return [
        {"agent": agent, "source": source, "x (m)": places[seat, 0], "y (m)": places[seat, 1]}
        | {"distance (m)": np.linalg.norm(places[seat] - places[-1])}
        for seat, agent in enumerate(plotters["paper"].run.agents)
        for source, places in finals.items()
    ]


def _captures(trials: Trials) -> list[dict[str, Any]]:
    def cells(capture: Capture | None) -> dict[str, Any]:
        values = (capture.time, *capture.place, capture.travel) if capture else (None,) * 4
        return dict(zip(("time (s)", "x (m)", "y (m)", "evader's travel (m)"), values, strict=True))

    return [
        {"experiment": name, "source": source}
        | cells(CAPTURES[name] if source == "published" else trials.experiment(name, source).capture)
        for name in EXPERIMENTS
        for source in ("published", *METHODS)
    ]


def _scores(trial: Trial) -> dict[str, Any]:
    result = trial.result
    return {
        "exploitability": result["exploitability"],
        "capture (s)": result["capture_time"],
        "cost": result["cost"],
        "value error": trial.value_error,
        "gain error": result["nash_distance"],
        "rejected updates": result["updates_rejected"],
    }


def _spread(trials: Trials, method: str) -> dict[str, Any]:
    results = [trial.result for trial in trials.starts if trial.method == method]
    errors = [result["nash_distance"] for result in results]
    return {
        "method": method,
        "starts": len(results),
        "captured": sum(result["captured"] for result in results),
        "median gain error": median(errors),
        "worst gain error": max(errors),
    }


def _time_axis(trials: Trials) -> str:
    game, published = trials.experiment(_FIRST, "paper").game, CAPTURES[_FIRST]
    ratio = game.linear.lq.R[0, 0, 0] / game.linear.lq.R[-1, 0, 0]
    time = implied_time(game.starts, FINAL_POSITIONS, ratio)
    then, printed = (evader_at(when, game.starts, FINAL_POSITIONS, ratio) for when in (time, published.time))
    return (
        "## The doubled time axis\n\n"
        f"Whatever its weights, the paper's method makes the evader's control {ratio:g} times the pursuers' mean.\n"
        "The evader's place then follows from the time and the pursuers' mean offset m alone:\n\n"
        f"    x_e(t) = x_e(0) + v_e(0) t + (m(t) - m(0) - m'(0) t) / {1 / ratio - 1:g}\n\n"
        f"With Table 1's offsets this gives ({then[0]:.4f}, {then[1]:.4f}) at {time:.2f} s, and "
        f"({printed[0]:.4f}, {printed[1]:.4f}) at {published.time} s.\n"
        f"The paper prints {published.place} at {published.time} s, so its times are {published.time / time:.2f} "
        "times the true ones."
    )


def _markdown(table: Table) -> str:
    def cell(value: Any) -> str:
        if not isinstance(value, float):
            return "none" if value is None else str(value)
        return f"{value:.1e}" if 0 < abs(value) < 1e-3 else f"{round(value, 4):g}"

    lines = [list(table.rows[0]), *([cell(value) for value in row.values()] for row in table.rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return f"## {table.title}\n\n" + "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
