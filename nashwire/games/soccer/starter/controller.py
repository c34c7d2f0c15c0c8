"""One soccer skill to edit. docs/plugins.md lists the others, and docs/python.md what an observation holds."""

import math

import nashwire


class Controller(nashwire.Behaviour):
    """Shoots in its own way. Every skill that has no method here stays the built-in one."""

    def __init__(self, corner: float = 5.5) -> None:
        # This comes from `settings` in scenario.toml.
        self.corner = corner

    def shoot(self, observation: nashwire.SoccerObservation) -> tuple[str, float, float]:
        # The team attacks the goal at x = 52.5. Aim for the corner that is away from their keeper.
        ball, me, keeper = observation.ball, observation.me, observation.opponents.get(1)
        y = -self.corner if keeper and keeper.y > 0 else self.corner
        # A kick adds to the ball's velocity, so make up for the speed that it has.
        heading = math.atan2(y - ball.y, 52.5 - ball.x)
        push = math.atan2(2.5 * math.sin(heading) - ball.vy, 2.5 * math.cos(heading) - ball.vx)
        return "kick", 100.0, math.remainder(math.degrees(push) - me.body, 360.0)
