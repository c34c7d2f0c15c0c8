"""Networked multi-agent games: pursuit and RoboCup 2D soccer over MQTT.

The names below are the whole public interface. Each loads on first use, so that an agent's process stays small.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from nashwire_schemas.errors import InputError, NashwireError

if TYPE_CHECKING:
    from nashwire.api import replay, run
    from nashwire.environments.making import batch_env, parallel_env
    from nashwire.plugins.behaviour import Behaviour
    from nashwire.plugins.learner import Learner, Lesson
    from nashwire.plugins.registry import register
    from nashwire.plugins.soccer import SoccerObservation
    from nashwire.pursuit.hosting import PursuitObservation
    from nashwire.pursuit.solving import solve
    from nashwire.robocup.logs import import_log
    from nashwire.soccer.api import evaluate
    from nashwire.soccer.training import train
    from nashwire.sweeps.running import sweep
    from nashwire_agents.hardware import Hardware

_HOMES = {
    "Behaviour": "nashwire.plugins.behaviour",
    "Hardware": "nashwire_agents.hardware",
    "Learner": "nashwire.plugins.learner",
    "Lesson": "nashwire.plugins.learner",
    "PursuitObservation": "nashwire.pursuit.hosting",
    "SoccerObservation": "nashwire.plugins.soccer",
    "register": "nashwire.plugins.registry",
    "import_log": "nashwire.robocup.logs",
    "batch_env": "nashwire.environments.making",
    "parallel_env": "nashwire.environments.making",
    "evaluate": "nashwire.soccer.api",
    "train": "nashwire.soccer.training",
    "replay": "nashwire.api",
    "run": "nashwire.api",
    "solve": "nashwire.pursuit.solving",
    "sweep": "nashwire.sweeps.running",
}

__all__ = [
    "Behaviour",
    "Hardware",
    "InputError",
    "Learner",
    "Lesson",
    "NashwireError",
    "PursuitObservation",
    "SoccerObservation",
    "batch_env",
    "evaluate",
    "import_log",
    "parallel_env",
    "register",
    "replay",
    "run",
    "solve",
    "sweep",
    "train",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'nashwire' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
