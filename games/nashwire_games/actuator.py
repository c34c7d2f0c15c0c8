"""A slow actuator: the first-order lag that a hidden fault applies, and that agents and the estimator allow for."""

import math

LEAST_GAIN = 0.05  # an actuator with less does not respond, for all that a controller can do


def follow(level: float, target: float, lag: float) -> tuple[float, float]:
    """One tick of level' = (target - level) / lag, where `lag` is in ticks. Gives the mean level, and the last.

    The mean is the control that a body gets over the tick.
    """
    if lag <= 0.0:
        return target, target
    kept = math.exp(-1.0 / lag)
    return target + lag * (1.0 - kept) * (level - target), target + kept * (level - target)
