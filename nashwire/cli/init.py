"""`nashwire init`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument


def init(
    game: Annotated[Literal["pursuit", "soccer"], Argument(case_sensitive=False)],
    folder: Annotated[Path, Argument(metavar="DIR")],
) -> None:
    """Write a scenario, a controller to edit and a Compose file into a folder."""
    import shlex

    from nashwire.starters import write_starter

    print(f"Wrote {', '.join(write_starter(game, folder))} in {folder}. Try:")
    print(f"    nashwire run {shlex.quote(str(folder / 'scenario.toml'))} --mode local")
