"""`nashwire evaluate`."""

import itertools
from typing import Annotated, Any

import typer

from nashwire.cli import batches, options


def evaluate(
    scenario: options.Scenario,
    matches: Annotated[int, typer.Option(metavar="N", help="How many episodes to play, with seeds in a row.")] = 100,
    policy: options.Policy = None,
    baseline: Annotated[
        str | None, typer.Option(metavar="FILE|none", help="A policy to compare with, seed by seed.")
    ] = None,
    details: Annotated[bool, typer.Option("--details", help="Add the figures of each team and player.")] = False,
    opponent: Annotated[str | None, typer.Option(metavar="TEAM", help=options.OPPONENT)] = None,
    rehearse: options.Rehearse = False,
    seed: options.Seed = None,
    workers: options.Workers = None,
    cluster: options.Cluster = None,
    time_limit: batches.TimeLimit = None,
    sets: options.Sets = None,
    as_json: options.AsJson = False,
) -> None:
    """Play many episodes of a scenario, and report their statistics with 95% intervals."""
    from nashwire.cli.terminal import print_json
    from nashwire.experiments import evaluation

    with batches.working("Interrupted.") as show:
        done = itertools.count(1)
        report = evaluation.evaluate(
            scenario,
            matches,
            policy=policy,
            baseline=baseline,
            details=details,
            opponent=opponent,
            seed=seed,
            set=options.overrides(sets),
            rehearse=rehearse,
            workers=workers,
            cluster=cluster,
            time_limit=time_limit,
            on_match=lambda: show(next(done), matches * (2 if baseline else 1), "episodes"),
        )
    if as_json:
        print_json(report)
    elif report["statistics"]:
        print(_worded(report))
    batches.exit_on(report["errors"])


def _worded(report: dict[str, Any]) -> str:
    from nashwire.cli.terminal import format_table

    def figure(each: dict[str, Any], sign: str = "") -> str:
        mean = "" if each["mean"] is None else f"{each['mean']:{sign}.5g}"
        return mean + ("" if each["low"] is None else f" [{each['low']:.5g}, {each['high']:.5g}]")

    changes = report.get("differences")
    rows = [["result", "n", "mean [95% interval]", "paired change from the baseline" if changes else ""]]
    for name, each in report["statistics"].items():
        if each["n"] or name in report:  # the main result is shown even without a value
            rows.append([name, each["n"], figure(each), figure(changes[name], "+") if changes else ""])
    counts = report["outcomes"] | {name: count for name, count in report.items() if name in ("wins", "draws", "losses")}
    tally = ", ".join(f"{name} {count:,}" for name, count in counts.items())
    speed = f"{report['cycles_per_cpu_second'] or 0:,.0f} ticks a CPU-second"
    return f"{format_table(rows)}\n{report['matches']:,} episodes: {tally}. {speed}."
