"""amqtt on loopback, as a process of its own: `python -m nashwire_broker.embedded PORT`.

It prints its port, 0 meaning any free one, and ends when its standard input closes.
"""

import asyncio
import logging
import os
import sys

import uvloop
from amqtt.broker import Broker


async def serve(port: int) -> None:
    broker = Broker(
        {
            "listeners": {"default": {"type": "tcp", "bind": f"127.0.0.1:{port}"}},
            "plugins": {"amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}},
        }
    )
    await broker.start()
    # amqtt has no public way to tell which port it bound.
    print(broker._servers["default"].instance.sockets[0].getsockname()[1], flush=True)
    await asyncio.to_thread(sys.stdin.buffer.read)
    os._exit(0)  # it holds nothing worth a slow, orderly shutdown


if __name__ == "__main__":
    logging.disable(logging.CRITICAL)  # it logs a traceback for each client that is killed
    uvloop.run(serve(int(sys.argv[1])))
