"""The `nashwire` command. Each command imports what it needs when it runs, so that all of them start quickly."""

import logging
import os
import sys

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
for command in demo.demo, run.run, replay.replay, evaluate.evaluate, platform.platform, agent.agent, login.login:
    app.command()(command)
for command in train.train, sweep.sweep, init.init, schemas.schemas:
    app.command()(command)
for command in robocup.robocup, robocup.robocup_matches:
    app.command()(command)
app.command("import")(import_log.import_log)
app.add_typer(runs.app, name="runs")
for report in reports.plot, reports.export, reports.reproduce:
    app.command()(report)


def main() -> None:
    # The matrices are small, and the number of threads must not change a digest.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    logging.basicConfig(format="%(message)s")
    try:
        app()
    except NashwireError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(error.exit_status)
