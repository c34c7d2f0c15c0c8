"""What the runtime needs because pursuers and evaders move their own bodies."""

from collections.abc import Sequence

from nashwire_games.interface import Arrays, Bodies, Floats, Monitor
from nashwire_games.pursuit.detector import Detector
from nashwire_games.pursuit.estimates import Estimates
from nashwire_games.pursuit.estimation.dynamics import Dynamics
from nashwire_games.pursuit.estimation.estimator import Estimator
from nashwire_games.pursuit.lq.game import LinearGame
from nashwire_games.pursuit.monitor import PursuitMonitor
from nashwire_games.pursuit.plant_message import as_message
from nashwire_games.pursuit.setup.rules import Rules
from nashwire_schemas.errors import InputError
from nashwire_schemas.messages import Json


class PursuitBodies(Bodies):
    """Each agent's plant, and the monitor. `sensed` has the starts as the platform believes them."""

    def __init__(self, rules: Rules, linear: LinearGame, sensed: Floats, dynamics: Dynamics) -> None:
        self._rules, self._linear, self._sensed, self._dynamics = rules, linear, sensed, dynamics
        self.plant_changes = {change.tick(rules.scenario.dt) for change in rules.scenario.changes}

    def plant(self, seat: int, tick: int) -> Json:
        rules, plant = self._rules, self._rules.plant(seat, tick)
        message = as_message(plant._replace(Bd=[plant.Bd[row][: rules.inputs[seat]] for row in range(rules.body_size)]))
        return message | ({"padding": rules.body_size - rules.blueprints[seat].vehicle.states} if rules.chase else {})

    def check_drift(self, seats: Sequence[int], drift: Sequence[float]) -> None:
        for seat in seats:
            if any(drift[(states := self._rules.blueprints[seat].vehicle.states) :]):
                name = self._rules.agents[seat]
                raise InputError(f"faults.drift: {name} has {states} states. Make the entries after those 0")

    def monitor(self, policy: Arrays) -> Monitor:
        rules, first = self._rules, Estimates.of_policy(policy, *self._sensed.shape)
        return PursuitMonitor(rules, Estimator(rules, self._dynamics, self._sensed, first), self._detector())

    def _detector(self) -> Detector | None:
        """It needs a linear game of one evader, a learner, and at least three agents to compare."""
        rules = self._rules
        unplanned = rules.scenario.learner.method == "none" and not rules.has_users_learner
        if rules.by_duels or unplanned or len(rules.agents) <= 2:
            return None
        return Detector(self._linear, self._sensed, rules.external)
