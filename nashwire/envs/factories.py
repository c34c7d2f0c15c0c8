"""The environments that need another library, which is imported only when one is made."""

from typing import Any

from nashwire.loading import Source
from nashwire_schemas.errors import InputError


def sb3_env(scenario: Source, size: int, **options: Any) -> Any:
    """Stable-Baselines3's `VecEnv`, with the rows and the options of `vector_env`: one network plays every agent.

    It has MaskablePPO's `action_masks`, and gives each episode's return and length as a `Monitor` does.
    `flat_actions` is on by default.
    """
    try:
        from nashwire.envs.stable_baselines import StableBaselinesGame
    except ModuleNotFoundError as error:
        raise InputError(f"sb3_env needs {error.name}. Install nashwire with its extra `rl`") from None
    return StableBaselinesGame.monitored(scenario, size, **options)
