"""The embedded broker where there is no Mosquitto that works: amqtt, which is written in Python."""

import asyncio
import logging
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import amqtt
import uvloop
from amqtt.broker import Broker
from amqtt.plugins.base import BaseAuthPlugin

from nashwire_broker.address import read_login

NAME = f"amqtt {amqtt.__version__}"


class OneLogin(BaseAuthPlugin):  # type: ignore[misc]
    """amqtt's own password file is hashed with Argon2, which would slow the start of every agent."""

    @dataclass
    class Config:
        login: str = ""

    async def authenticate(self, *, session: Any) -> bool:
        return secrets.compare_digest(f"{session.username}:{session.password}".encode(), self.config.login.encode())


def serve(port: int, login: Path, on_listening: Callable[[], None]) -> None:
    """Listen on loopback and never return."""
    plugins = {f"{__name__}.OneLogin": {"login": ":".join(read_login(login))}}
    settings = {"listeners": {"default": {"type": "tcp", "bind": f"127.0.0.1:{port}"}}, "plugins": plugins}

    async def listen() -> None:
        broker = Broker(settings)
        await broker.start()
        on_listening()
        await asyncio.Future()

    logging.disable(logging.CRITICAL)  # it logs a traceback for each client that is killed
    uvloop.run(listen())
