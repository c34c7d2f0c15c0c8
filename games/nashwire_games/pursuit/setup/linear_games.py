"""The linear games from which a policy of duels is made: all pursuers against one evader of each kind.

Among vehicles they are games of points whose control is their velocity.
"""

from typing import Any

import numpy as np

from nashwire_games.pursuit.lq.game import LinearGame
from nashwire_games.pursuit.lq.model import check_work
from nashwire_schemas.errors import InputError
from nashwire_schemas.pursuit import Dynamics, Evader, Pursuer, PursuitScenario

_MOST_PAIRS = 400


def linear_games(scenario: PursuitScenario) -> tuple[list[LinearGame], list[int]]:
    """The game for each kind of evader, and each agent's kind among those of its side."""
    if scenario.is_one_linear_game:
        game = LinearGame(scenario)
        return [game], [*game.lq.kind[:-1].tolist(), 0]
    linear, weight = scenario.is_all_linear, max(1.0, 10 * scenario.dt) ** 2
    defaults = not (linear and scenario.objective == "quadratic")  # such a game leaves no weight to a default
    kept = {"B", "max_acceleration", "max_speed"} if linear else set()
    common: dict[str, Any] = _common_keys(scenario) | {
        "Q": 1.0 if scenario.Q is None and defaults else scenario.Q,
        "pursuers": [
            Pursuer(
                **table.model_dump(include=kept | {"Q", "count"}), R=weight if table.R is None and defaults else table.R
            )
            for table in scenario.pursuers
        ],
    }
    alike, kinds = dict[str, tuple[int, str, Evader]](), []  # each kind's number, first key and table
    for key, table in scenario.evader_entries().items():
        evader = Evader(**table.model_dump(include=kept), R=2 * weight if table.R is None and defaults else table.R)
        kinds += [alike.setdefault(repr(evader), (len(alike), key, evader))[0]] * table.count
    if linear:
        check_work(scenario, len(alike))
    games = list[LinearGame]()
    for _, key, evader in alike.values():
        try:
            games.append(LinearGame(PursuitScenario.model_construct(**common, evader=evader)))
        except InputError as error:
            raise InputError(str(error).replace("evader.", f"{key}.")) from None
        if len(alike) * (len(games[0].lq.B) - 1) > _MOST_PAIRS:
            raise InputError(f"{key}: the weights make more than {_MOST_PAIRS} different pairs. Let more be alike")
    return games, games[0].lq.kind[:-1].tolist() + kinds


def _common_keys(scenario: PursuitScenario) -> dict[str, Any]:
    """All keys of a linear game but its agents and their weights."""
    names, p = ("game", "seed", "dt", "duration", "noise", "capture_radius", "network"), scenario.dynamics.position or 0
    keys = {name: getattr(scenario, name) for name in names}
    keys["learner"] = scenario.learner.model_copy(update={"communication": True})
    if scenario.is_all_linear:
        return keys | {"dynamics": scenario.dynamics, "changes": scenario.changes}
    return keys | {"dynamics": Dynamics(A=np.zeros((p, p)).tolist(), B=np.eye(p).tolist(), position=p)}
