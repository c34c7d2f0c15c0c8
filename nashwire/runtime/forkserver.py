"""Starts a process for each agent: `python -m nashwire.runtime.forkserver FD`, with a `Launch` as a line of JSON.

It imports and compiles everything once and then forks, so that the agents start at once and share those pages. On FD
it writes an empty line when it has done so, and then a line for each process that ends. When its standard input closes,
as it does however its parent ends, it kills them.
"""

import asyncio
import contextlib
import gc
import math
import os
import select
import signal
import sys

import msgspec
import uvloop

from nashwire.plugins.loader import inherit
from nashwire.registry import build_player, kit
from nashwire.runtime.children import Launch
from nashwire_agents.device import Device
from nashwire_platform.runtime.threads import Worker, as_failure


async def _play(names: list[str], launch: Launch) -> None:
    device, loop = Device(names, launch.broker, launch.arena, build_player, math.inf), asyncio.get_running_loop()
    loop.add_reader(sys.stdin.fileno(), os._exit, 0)  # in case the forkserver itself was killed
    loop.add_signal_handler(signal.SIGTERM, device.stop)
    await device.play()


def _child(names: list[str], launch: Launch) -> int:
    try:
        uvloop.run(_play(names, launch))
    except BaseException as error:  # noqa: BLE001 - a forked child must not return into its parent's code
        print(f"{names[0]}: {as_failure(error)}", file=sys.stderr, flush=True)
        return as_failure(error).exit_status
    return 0


def main(launch: Launch, news: int) -> None:
    inherit(launch.plugins)
    kit(launch.game).prepare()
    gc.freeze()
    os.write(news, b"\n")
    children: dict[int, str] = {}
    for names in launch.groups:
        if (pid := os.fork()) == 0:
            os.close(news)
            os._exit(_child(names, launch))
        children[pid] = names[0]

    def kill_all() -> None:
        select.select([sys.stdin], [], [])
        for pid in list(children):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

    killed = Worker(kill_all).future
    while children:
        pid, status = os.wait()
        with contextlib.suppress(BrokenPipeError, KeyError):
            name = children.pop(pid)
            os.write(news, f"the process of {name} ended with status {os.waitstatus_to_exitcode(status)}\n".encode())
    killed.result()
    os._exit(0)


if __name__ == "__main__":
    main(msgspec.json.decode(sys.stdin.buffer.readline(), type=Launch), int(sys.argv[1]))
