"""`nashwire agent`."""

import logging
import math
import signal
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from nashwire.cli import options
from nashwire_schemas.errors import InputError
from nashwire_schemas.topics import DEFAULT_ARENA


def agent(
    context: Context,
    names: Annotated[list[str], Argument(metavar="NAME...", help="The seats to take, such as pursuer-1 or evader.")],
    broker: options.Broker = "mqtt://127.0.0.1:1883",
    login: options.Login = None,
    ca_file: options.CaFile = None,
    cert_file: options.CertFile = None,
    key_file: options.KeyFile = None,
    arena: Annotated[str, Option(envvar="NASHWIRE_ARENA", help="Where to meet the platform.")] = DEFAULT_ARENA,
    wait: Annotated[float, Option(min=0, help="Seconds to wait for a broker or a platform.")] = 60.0,
    stay: Annotated[bool, Option("--stay", help="Play run after run, and wait for as long as it takes.")] = False,
    heartbeat: Annotated[Path | None, Option(metavar="FILE", help="Touch this file while connected.")] = None,
    plugins: options.Plugins = None,
    hardware: Annotated[
        str | None, Option(metavar="FILE.py:CLASS", help="Drive this in place of a simulated body.")
    ] = None,
) -> None:
    """Play as one or more agents. The platform tells them the game, so they need no scenario."""
    import asyncio

    import uvloop

    from nashwire.cli import playing
    from nashwire.plugins.loader import register, register_all, resolve
    from nashwire.registry import build_player
    from nashwire_agents.device import Device
    from nashwire_agents.hardware import Deadman, Driven, Hardware
    from nashwire_broker.address import Address
    from nashwire_games.interface import Player
    from nashwire_platform.runtime.threads import GRACE_SECONDS
    from nashwire_schemas.messages import Welcome

    if stay:
        playing.refuse(context, "with --stay", "wait")
    if math.isnan(wait):
        raise InputError("--wait: give a number of seconds")
    if hardware and len(names) > 1:
        raise InputError("--hardware is one body. Give one name")
    address = Address.parse(broker or "", login, ca_file, cert_file, key_file)

    def build(welcome: Welcome) -> Player:
        if deadman is None:
            if welcome.external and welcome.faults.plant is not None:
                raise InputError(
                    "the scenario leaves this seat to an outside device, so the platform does not say how to simulate "
                    "its body. Give --hardware, or take the agent out of the scenario's `external`"
                )
            return build_player(welcome)
        if not welcome.external:
            raise InputError(f'--hardware needs an outside seat. Add external = ["{names[0]}"] to the scenario')
        return Driven(build_player(welcome), deadman, welcome.dt)

    async def play() -> None:
        device = Device([name.lower() for name in names], address, arena, build, math.inf if stay else wait)
        if deadman:
            device.on_halt = deadman.stop
        loop = asyncio.get_running_loop()

        def interrupt(*_: object) -> None:
            """Python's own handlers run even while a behaviour holds up the loop, and the alarm breaks into that."""
            loop.call_soon_threadsafe(device.stop)
            signal.signal(signal.SIGALRM, lambda *_: sys.exit("it did not stop when asked"))
            signal.setitimer(signal.ITIMER_REAL, signal.getitimer(signal.ITIMER_REAL)[0] or GRACE_SECONDS, 0.1)

        for number in signal.SIGINT, signal.SIGTERM:
            signal.signal(number, interrupt)
        try:
            await device.play(heartbeat)
        finally:
            for number in signal.SIGINT, signal.SIGTERM, signal.SIGALRM:
                signal.signal(number, signal.SIG_IGN)

    logging.getLogger("nashwire").setLevel(logging.INFO)
    with playing.plugins_contained():
        register_all(plugins)
        deadman = Deadman(resolve("--hardware", register(hardware), Hardware)()) if hardware else None  # type: ignore[type-abstract]
        uvloop.run(play())
