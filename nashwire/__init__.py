"""Networked multi-agent games: pursuit and RoboCup 2D soccer over MQTT.

The names below are the whole public interface. Each loads on first use, so that an agent's process stays small.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from nashwire_schemas.errors import InputError, NashwireError

if TYPE_CHECKING:
    from nashwire.api import replay, run
    from nashwire.pursuit.solving import solve
    from nashwire.robocup.logs import import_log
    from nashwire.sweeps.running import sweep

_HOMES = {
    "import_log": "nashwire.robocup.logs",
    "replay": "nashwire.api",
    "run": "nashwire.api",
    "solve": "nashwire.pursuit.solving",
    "sweep": "nashwire.sweeps.running",
}

__all__ = ["InputError", "NashwireError", "import_log", "replay", "run", "solve", "sweep"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'nashwire' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
