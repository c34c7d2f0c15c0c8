"""Soccer's commands. Each imports what it needs when it is called, so that `nashwire --help` stays quick."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer


def evaluate(
    scenario: Annotated[str, typer.Argument(help="A TOML file, or the built-in name soccer.")],
    matches: Annotated[int, typer.Option(help="How many matches to play.")] = 100,
    policy: Annotated[Path | None, typer.Option(help="A policy file for the left team.")] = None,
    opponent: Annotated[str | None, typer.Option(help="The right team: a style, or a policy file.")] = None,
    seed: Annotated[int | None, typer.Option(help="The first match's seed; the others count on from it.")] = None,
    workers: Annotated[int | None, typer.Option(help="Processes to play on.", show_default="all cores")] = None,
    changes: Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a key.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Play many soccer matches, and report their statistics with 95% intervals."""
    from rich.console import Console
    from rich.progress import Progress

    from nashwire.loading import load_game
    from nashwire.soccer import evaluation
    from nashwire_games.soccer.styles import STYLES
    from nashwire_schemas.errors import InputError
    from nashwire_schemas.overrides import parse_override
    from nashwire_schemas.policies import PolicyFile

    overrides = dict(map(parse_override, changes or []))
    arrays = PolicyFile.read(policy).arrays_for("soccer") if policy else None
    if opponent is not None and opponent.strip().lower() in STYLES:
        overrides["right.style"] = opponent
    elif opponent is not None:
        try:
            arrays = evaluation.facing(arrays, PolicyFile.read(Path(opponent)).arrays_for("soccer"))
        except InputError as error:
            raise InputError(f"--opponent: {error}. Give a policy file, or one of {', '.join(STYLES)}") from None
    game, errors = load_game(scenario, overrides, seed=seed), Console(stderr=True)
    with Progress(console=errors, transient=True, disable=not errors.is_terminal) as progress:
        task = progress.add_task("Playing", total=matches)
        report = evaluation.evaluate(game, matches, arrays, workers, lambda: progress.advance(task))
    print(json.dumps(report) if as_json else _worded(report))


def _worded(report: dict[str, Any]) -> str:
    def figure(mean: float, half_width: float | None) -> str:
        digits = 0 if abs(mean) >= 1000 else 2 if abs(mean) >= 1 else 3
        return f"{mean:10.{digits}f}" + ("" if half_width is None else f" ± {half_width:.{digits}f}")

    return "\n".join(
        [
            f"Left won {report['wins']}, drew {report['draws']} and lost {report['losses']}. Means with 95% intervals:",
            f"{'goal_difference':30}{figure(report['goal_difference'], report['ci95'])}",
            *(f"{name:30}{figure(each['mean'], each['ci95'])}" for name, each in report["statistics"].items()),
            f"{'cycles_per_cpu_second':30}{figure(report['cycles_per_cpu_second'] or 0.0, None)}",
        ]
    )
