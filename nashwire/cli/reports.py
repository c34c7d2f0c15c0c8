"""`nashwire plot`, `export` and `replay`, which each take a stored run."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from nashwire.cli import options
from nashwire.cli.terminal import print_json, printable

RunId = Annotated[str, Argument(metavar="RUN_ID", help="An id from `nashwire runs`, or latest.")]
Folder = Annotated[Path | None, Option(metavar="FOLDER", help="Where to write.  [default: the run's id]")]
Force = Annotated[bool, Option("--force", help="Replace files of the same names.")]


def _formats(choices: str, default: str) -> object:
    return Option("--format", metavar="FORMAT", help=f"{choices}. May be repeated.  [default: {default}]")


def plot(
    run_id: RunId,
    out: Folder = None,
    formats: Annotated[list[str] | None, _formats("png, svg, pdf, or gif for an animation", "png")] = None,
    span: Annotated[
        tuple[float, float] | None,
        Option(metavar="START END", help="The seconds of game time to animate.  [default: all]"),
    ] = None,
    plugins: options.Plugins = None,
    force: Force = False,
) -> None:
    """Draw a stored run's figures."""
    from nashwire.plugins.loader import register_all
    from nashwire.reports import plotting

    register_all(plugins)
    print(*plotting.plot(run_id, out, formats or ["png"], span, force=force), sep="\n")


def export(
    run_id: RunId,
    out: Folder = None,
    formats: Annotated[list[str] | None, _formats("csv, parquet, or a game's own: rcg, rcg.gz, npz", "csv")] = None,
    plugins: options.Plugins = None,
    force: Force = False,
) -> None:
    """Write a stored run as tables, as a game log or as a data set."""
    from nashwire.plugins.loader import register_all
    from nashwire.reports import exporting

    register_all(plugins)
    print(*exporting.export(run_id, out, formats or ["csv"], force=force), sep="\n")


def replay(run_id: RunId, plugins: options.Plugins = None, as_json: options.AsJson = False) -> None:
    """Play a stored run again from its record. Exits with status 1 if a tick differs."""
    from nashwire.plugins.loader import register_all
    from nashwire.reports import replaying

    register_all(plugins)
    result = replaying.replay(run_id)
    if as_json:
        print_json(result)
    elif result["reason"]:
        print(printable(f"Only the digests were checked, since {result['reason']}."))
        differ = f"They differ from tick {result['first_difference']} on."
        print(f"They match. Digest {result['digest']}" if result["matches"] else differ)
    elif result["matches"]:
        print(f"All {result['ticks']:,} ticks match. Digest {result['digest']}")
    else:
        print(f"The replay differs from the record, first at tick {result['first_difference']}.")
    if result["damaged"] and not as_json:
        print(f"The {result['damaged']}.")
    raise Exit(0 if result["matches"] else 1)
