"""A pursuer to edit. docs/python.md lists what an observation holds."""

import nashwire


class Controller(nashwire.Behaviour):
    """A spring and a damper toward the evader."""

    def __init__(self, stiffness: float = 3.0, damping: float = 2.5) -> None:
        # These come from `settings` in scenario.toml.
        self.stiffness, self.damping = stiffness, damping

    def act(self, observation: nashwire.PursuitObservation) -> list[float]:
        # A state is [x, y, vx, vy]. The evader's is `observation.evader_age` seconds old, which this ignores.
        x, y, vx, vy = observation.evader - observation.state
        return [self.stiffness * x + self.damping * vx, self.stiffness * y + self.damping * vy]
