"""`nashwire run`."""

import contextlib
import signal
from typing import Annotated

import typer

from nashwire.cli import options
from nashwire_schemas.topics import DEFAULT_ARENA


def run(
    context: typer.Context,
    scenario: options.Scenario,
    mode: options.ModeChoice = "lockstep",
    seed: options.Seed = None,
    sets: options.Sets = None,
    policy: options.Policy = None,
    broker: options.Broker = None,
    login: options.Login = None,
    ca_file: options.CaFile = None,
    cert_file: options.CertFile = None,
    key_file: options.KeyFile = None,
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="Serve the API here during the run.")] = None,
    arena: Annotated[
        str | None, typer.Option(metavar="NAME", help=f"Where outside devices join.  [default: {DEFAULT_ARENA}]")
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Play one run: start a broker, the platform and a process for each agent."""
    from nashwire.cli import playing, terminal
    from nashwire.runtime.children import EmbeddedBroker

    if mode == "local":
        playing.refuse(context, "in a local run", "broker", "arena", *playing.CREDENTIALS)
    address = playing.broker_option(context)
    embedded = None if address or mode == "local" else EmbeddedBroker()  # it loads while the imports below do

    import uvloop

    from nashwire.runtime.service import Service
    from nashwire.runtime.spec import load_spec
    from nashwire_platform.runtime.run import Run
    from nashwire_platform.store import Store

    played: list[Run] = []

    async def play() -> None:
        played.append(await service.start(spec))
        if embedded:
            terminal.say(await embedded.introduction())
        elif address:
            terminal.say(f"The broker is the one at {address}.")
        if spec.arena:
            terminal.say(f"Outside devices join with: {await service.join_options(spec.arena)}")
        await playing.show_progress(played[0])

    with playing.plugins_contained(), contextlib.closing(embedded) if embedded else contextlib.nullcontext():
        spec = load_spec(scenario, options.overrides(sets), seed, policy, mode, arena, default_arena=DEFAULT_ARENA)
        terminal.say(*spec.game.introduction())
        service = Service(Store(), address or embedded, standing=False)
        interrupted = uvloop.run(playing.serve(service, play(), port))
    status = playing.report(played[0], as_json=as_json) if played else 0
    raise typer.Exit(128 + signal.SIGINT if interrupted else status)
