"""The `nashwire` command. Each command imports what it needs when it runs, so that all of them start quickly."""

import logging
import os
import sys
from collections.abc import Callable

import typer

from nashwire.cli import (
    agent,
    demo,
    evaluate,
    import_log,
    init,
    login,
    platform,
    replay,
    reports,
    robocup,
    run,
    runs,
    schemas,
    sweep,
    train,
)
from nashwire_schemas.errors import NashwireError

app = typer.Typer(
    help="Multi-agent control and learning over MQTT.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
_COMMANDS: list[Callable[..., None]] = [
    demo.demo,
    run.run,
    replay.replay,
    init.init,
    sweep.sweep,
    evaluate.evaluate,
    train.train,
    reports.plot,
    reports.export,
    reports.reproduce,
    platform.platform,
    agent.agent,
    login.login,
    schemas.schemas,
    robocup.robocup,
    robocup.robocup_matches,
]
for command in _COMMANDS:
    app.command()(command)
app.command("import")(import_log.import_log)
app.add_typer(runs.app, name="runs")


def main() -> None:
    # The matrices are small, and the number of threads must not change a digest.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    logging.basicConfig(format="%(message)s")
    try:
        app()
    except NashwireError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(error.exit_status)
