"""`nashwire platform`."""

import logging
from itertools import compress
from typing import Annotated

from typer import Argument, Context, Exit, Option

from nashwire.cli import options
from nashwire_schemas.errors import InputError
from nashwire_schemas.topics import DEFAULT_ARENA


def platform(
    context: Context,
    scenarios: Annotated[
        list[str] | None, Argument(metavar="[SCENARIO]...", help="Runs whose agents you start with `nashwire agent`.")
    ] = None,
    mode: options.ModeChoice = "lockstep",
    seed: options.Seed = None,
    sets: options.Sets = None,
    policy: options.Policy = None,
    broker: options.Broker = None,
    login: options.Login = None,
    ca_file: options.CaFile = None,
    cert_file: options.CertFile = None,
    key_file: options.KeyFile = None,
    arenas: Annotated[
        list[str] | None, Option("--arena", metavar="NAME", help=f"One for each scenario.  [default: {DEFAULT_ARENA}]")
    ] = None,
    enabled: Annotated[
        list[int] | None, Option(metavar="0|1", min=0, max=1, help="One for each scenario: 0 leaves it out.")
    ] = None,
    repeat: Annotated[bool, Option("--repeat", help="Play episode after episode, each with the next seed.")] = False,
    keep: Annotated[int, Option(min=1, help="With --repeat: how many episodes of each arena the store keeps.")] = 50,
    host: Annotated[str, Option(help="The address that the API listens on.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="The API's port; 0 takes a free one.")] = 8000,
    published_on: Annotated[
        str | None,
        Option(
            metavar="HOST[:PORT]", help="The address that users reach it on, through a container's port or a proxy."
        ),
    ] = None,
    plugins: options.Plugins = None,
    as_json: options.AsJson = False,
) -> None:
    """Serve the API and the dashboard, and resume interrupted runs.

    Given scenarios, it plays them and exits, unless told to --repeat. Given none, it serves until it is stopped.
    """
    import asyncio

    import uvloop

    from nashwire.cli import playing, terminal
    from nashwire.plugins.loader import register_all
    from nashwire.runtime.service import Service
    from nashwire.runtime.spec import RunSpec, load_spec
    from nashwire_platform.runtime.run import Run
    from nashwire_platform.store import Store

    if not scenarios:
        unused = "mode", "seed", "sets", "policy", "arenas", "enabled", "repeat", "as_json"
        playing.refuse(context, "without a scenario", *unused)
    playing.refuse(context, *(("with --repeat", "as_json") if repeat else ("without --repeat", "keep")))
    if scenarios and mode == "local":
        raise InputError("--mode local: a platform's agents join from outside. Use lockstep or realtime")
    names = arenas or [DEFAULT_ARENA]
    if scenarios and not len(scenarios) == len(names) == len(set(names)):
        raise InputError(
            f"--arena: give a different one for each scenario ({len(scenarios)} in all), in the same order"
        )
    if scenarios and enabled and len(enabled) != len(scenarios):
        raise InputError(f"--enabled: give one for each scenario ({len(scenarios)} in all), in the same order")
    chosen = list(compress(zip(scenarios or [], names, strict=False), enabled or [1] * len(names)))
    played: list[Run] = []

    async def play(spec: RunSpec) -> None:
        terminal.say(f"Agents join with: nashwire agent NAME {await service.join_options(spec.arena or '')}")
        if repeat:
            await service.repeat(spec, keep)
        played.append(run := await service.take_over(spec))
        await run.ended.wait()

    async def play_all() -> None:
        service.resume_all(but=names if scenarios else [])
        await (playing.together(map(play, specs)) if specs else asyncio.Future())

    logging.getLogger("nashwire").setLevel(logging.INFO)
    with playing.plugins_contained():
        register_all(plugins)
        specs = [
            load_spec(scenario, options.overrides(sets), seed, policy, mode, arena, starts_agents=False)
            for scenario, arena in chosen
        ]
        terminal.say(*(line for spec in specs for line in spec.game.introduction()))
        service = Service(Store(), playing.broker_option(context), standing=True)
        uvloop.run(playing.serve(service, play_all(), port, host, published_on or ""))
    played.sort(key=lambda run: run.failure is not None)  # a failure is raised, so it comes last
    raise Exit(max([playing.report(run, as_json=as_json) for run in played], default=0))
