"""What the runtime needs because pursuers and evaders move their own bodies."""

from nashwire_games.interface import Bodies, Floats, Monitor
from nashwire_games.pursuit.lq.game import LinearGame
from nashwire_games.pursuit.monitor import PursuitMonitor
from nashwire_games.pursuit.plant_message import as_message
from nashwire_games.pursuit.setup.rules import Rules
from nashwire_schemas.messages import Json


class PursuitBodies(Bodies):
    """Each agent's plant, and the fault detector. `sensed` has the starts as the platform believes them."""

    def __init__(self, rules: Rules, linear: LinearGame, sensed: Floats) -> None:
        self._rules, self._linear, self._sensed = rules, linear, sensed
        self.plant_changes = {change.tick(rules.scenario.dt) for change in rules.scenario.changes}

    def plant(self, seat: int, tick: int) -> Json:
        rules, plant = self._rules, self._rules.plant(seat, tick)
        message = as_message(plant._replace(Bd=[plant.Bd[row][: rules.inputs[seat]] for row in range(rules.body_size)]))
        return message | ({"padding": rules.body_size - rules.blueprints[seat].vehicle.states} if rules.chase else {})

    def monitor(self) -> Monitor | None:
        """The fault detector. It needs a linear game of one evader, a learner, and at least three agents to compare."""
        rules = self._rules
        unplanned = rules.scenario.learner.method == "none" and not rules.has_users_learner
        if rules.by_duels or unplanned or len(rules.agents) <= 2:
            return None
        return PursuitMonitor(self._linear, self._sensed, rules.external)
