"""What `sweep`, `evaluate` and `train` share on the command line."""

import logging
import os
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from nashwire.cli.terminal import printable, say

TimeLimit = Annotated[
    float | None, typer.Option(metavar="SECONDS", help="Fail an episode that takes longer than this on the wall clock.")
]

_SHOWN_ERRORS = 5


@contextmanager
def working(interrupted: str) -> Iterator[Callable[[int, int | None, str], None]]:
    """Keep what plug-ins print out of the result, and end on Ctrl-C or SIGTERM with the message `interrupted`.

    It gives `show(done, total, text)`, which draws a bar on a terminal, and elsewhere a line every five seconds.
    """
    from rich.console import Console
    from rich.progress import Progress

    console, said, output = Console(stderr=True), time.monotonic(), os.dup(1)
    logging.getLogger("nashwire").setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    os.dup2(2, 1)  # the descriptor, which workers and compiled libraries also write to
    try:
        with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
            task = bar.add_task("", total=None)

            def show(done: int, total: int | None, text: str) -> None:
                nonlocal said
                line = f"{done:,} of {total:,} {text}" if total else f"{done:,} {text}"
                bar.update(task, completed=done, total=total, description=line)
                if not console.is_terminal and time.monotonic() - said > 5:
                    said = time.monotonic()
                    say(line)

            yield show
    except KeyboardInterrupt:
        say(interrupted)
        raise typer.Exit(130) from None
    finally:
        sys.stdout.flush()
        os.dup2(output, 1)


def exit_on(errors: list[str]) -> None:
    """If there are errors, show the first few and end with status 1."""
    for error in errors[:_SHOWN_ERRORS]:
        say(*map(printable, f"error: {error}".split("\n")))
    if errors[_SHOWN_ERRORS:]:
        say(f"... and {len(errors) - _SHOWN_ERRORS:,} more errors")
    if errors:
        raise typer.Exit(1)
