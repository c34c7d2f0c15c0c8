"""Networked multi-agent games: pursuit and RoboCup 2D soccer over MQTT.

The names below are the whole public interface. Each loads on first use, so that an agent's process stays small.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from nashwire_schemas.errors import InputError, NashwireError

if TYPE_CHECKING:
    from nashwire.api import run as run
    from nashwire.envs.batch import batch_env as batch_env
    from nashwire.envs.factories import sb3_env as sb3_env
    from nashwire.envs.parallel import gym_env as gym_env
    from nashwire.envs.parallel import parallel_env as parallel_env
    from nashwire.envs.vector import vector_env as vector_env
    from nashwire.experiments.evaluation import evaluate as evaluate
    from nashwire.experiments.sweeps.running import sweep as sweep
    from nashwire.experiments.training import train as train
    from nashwire.games.pursuit.hosting import PursuitObservation as PursuitObservation
    from nashwire.games.pursuit.solving import solve as solve
    from nashwire.games.soccer.exporting.saving import save_network as save_network
    from nashwire.games.soccer.hosting import SoccerObservation as SoccerObservation
    from nashwire.games.soccer.rcss.logs import import_log as import_log
    from nashwire.plugins.behaviour import Behaviour as Behaviour
    from nashwire.plugins.loader import register as register
    from nashwire.reports.replaying import replay as replay
    from nashwire.reports.stored import StoredRun as StoredRun
    from nashwire.reports.stored import load as load
    from nashwire_agents.hardware import Hardware as Hardware
    from nashwire_games.learner import Learner as Learner
    from nashwire_games.learner import Lesson as Lesson

_HOMES = {
    "Behaviour": "nashwire.plugins.behaviour",
    "Hardware": "nashwire_agents.hardware",
    "Learner": "nashwire_games.learner",
    "Lesson": "nashwire_games.learner",
    "PursuitObservation": "nashwire.games.pursuit.hosting",
    "SoccerObservation": "nashwire.games.soccer.hosting",
    "register": "nashwire.plugins.loader",
    "save_network": "nashwire.games.soccer.exporting.saving",
    "import_log": "nashwire.games.soccer.rcss.logs",
    "batch_env": "nashwire.envs.batch",
    "vector_env": "nashwire.envs.vector",
    "sb3_env": "nashwire.envs.factories",
    "parallel_env": "nashwire.envs.parallel",
    "gym_env": "nashwire.envs.parallel",
    "evaluate": "nashwire.experiments.evaluation",
    "train": "nashwire.experiments.training",
    "replay": "nashwire.reports.replaying",
    "load": "nashwire.reports.stored",
    "StoredRun": "nashwire.reports.stored",
    "run": "nashwire.api",
    "solve": "nashwire.games.pursuit.solving",
    "sweep": "nashwire.experiments.sweeps.running",
}

__all__ = ["InputError", "NashwireError", *_HOMES]


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:  # or editors would take any misspelt name for a good one

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'nashwire' has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)
