"""The games as environments for reinforcement learning.

Importing this package registers each built-in scenario with Gymnasium, as `nashwire/NAME-v0`.
"""

import gymnasium

from nashwire.registry import built_in_scenarios

for _name in built_in_scenarios():
    gymnasium.register(
        f"nashwire/{_name}-v0",
        entry_point="nashwire.envs.parallel:gym_env",
        vector_entry_point="nashwire.envs.vector:vector_env",
        kwargs={"scenario": _name},
    )
