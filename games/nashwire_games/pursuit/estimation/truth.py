"""The loops that simulated faults really make. Only scores read these."""

from collections.abc import Sequence

from nashwire_games.pursuit.estimates import Estimates
from nashwire_games.pursuit.setup.rules import Rules
from nashwire_schemas.scenario import Fault, whole_ticks


def true_loops(rules: Rules, faults: Sequence[Fault]) -> Estimates:
    """Each agent's loop while all these faults are on. A stuck actuator has the gain 0."""
    loops, dt = Estimates.nominal(len(rules.agents), rules.body_size), rules.scenario.dt
    for fault in faults:
        if fault.shapes_the_loop:
            seats = fault.seats(rules.agents)
            loops.delay[seats] += whole_ticks(fault.delay, dt) * dt
            loops.gain[seats] *= 0.0 if fault.kind == "stuck" else 1.0 if fault.gain is None else fault.gain
            loops.lag[seats] += fault.lag or 0.0
            loops.drift[seats] += fault.drift or 0.0
    return loops
