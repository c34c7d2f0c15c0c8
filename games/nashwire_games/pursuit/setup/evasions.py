"""How each of a scenario's evaders plays, checked."""

from collections.abc import Sequence

from nashwire_games.pursuit.control.policy import FLEEING, NASH, RANDOM, SCRIPTED, Evasion
from nashwire_schemas.errors import InputError
from nashwire_schemas.pursuit import PursuitScenario

_PLAYS = {"nash": NASH, "optimal": NASH, "scripted": SCRIPTED, "random": RANDOM, "fleeing": FLEEING}
_LAST_TICK = 2**62


def read_evasions(scenario: PursuitScenario, inputs: Sequence[int], hold: int) -> list[Evasion]:
    """One for each evader, on lists. `inputs` has the length of each evader's control.

    A script gets a first step of no control, for the time before it begins.
    """
    tables = [(key, table) for key, table in scenario.evader_entries().items() for _ in range(table.count)]
    dimensions, evasions = scenario.dynamics.position, []
    for number, ((key, evader), m) in enumerate(zip(tables, inputs, strict=True)):
        script = sorted(evader.script, key=lambda step: step.at)
        if any(len(step.control) != m for step in script):
            raise InputError(f"{key}.script: each control needs {m} entries")
        if evader.play == "scripted" and not script:
            raise InputError(f"{key}.script is missing. Give steps such as {{at = 0, control = [1, 0]}}")
        if evader.play == "fleeing" and m != dimensions and scenario.is_all_linear:
            raise InputError(
                f"{key}.play: a fleeing evader needs one control for each of the {dimensions} axes, not {m}"
            )
        ticks = [0, *(min(round(step.at / scenario.dt), _LAST_TICK) for step in script)]
        controls = [[0.0] * m, *(list(map(float, step.control)) for step in script)]
        evasions.append(Evasion(_PLAYS[evader.play], float(evader.effort), hold, ticks, controls, number))
    return evasions
