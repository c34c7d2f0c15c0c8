"""Check a stored run: its digests, and that its recorded actions lead to its recorded states."""

from collections.abc import Iterable
from dataclasses import dataclass

from nashwire_games.interface import ACTED, Game, Trajectory
from nashwire_platform.record import Chunk, Layout, Record, common_columns, remapped
from nashwire_platform.runtime import hidden_faults
from nashwire_platform.runtime.fault_plan import FaultPlan
from nashwire_schemas.runs import Event, RunHeader


@dataclass(frozen=True)
class Replay:
    """`digest` is that of the run as it was played again, and `first_difference` a tick."""

    digest: str
    ticks: int
    matches: bool
    first_difference: int | None


def replay(header: RunHeader, chunks: Iterable[Chunk], game: Game | None) -> Replay:
    """Step the game's world through the record. With no game, check only the digests."""
    layout, record = Layout(header), Record()
    stepper = game and _Stepper(header, game)
    count = 0
    differences: list[int] = []
    for chunk in chunks:
        if (chunk.first, chunk.rows.shape[1]) != (count, layout.width):  # one is missing, or is not of this run
            differences.append(count)
            break
        rows = chunk.rows.copy()
        if stepper:
            found = stepper.recompute(count, layout.parts(rows))
            differences = differences or found
        record.append(rows)
        record.drain()
        if record.digest != chunk.digest:  # something other than a state was changed, somewhere in this chunk
            differences = differences or [count]
        count += len(rows)
    return Replay(record.digest, max(count - 1, 0), not differences, differences[0] if differences else None)


def has_steered_drift(game: Game, events: Iterable[Event], ticks: int) -> bool:
    """Whether the log of a run of so many ticks shows other drifts than its scenario declares."""
    declared: set[Event] = set()
    tick: int | None = 0
    plan = FaultPlan(game, lambda *told: declared.add(Event(tick or 0, *told)))
    while tick is not None and tick < ticks:
        plan.turn(tick)
        tick = plan.next_edge(tick)
    logged = (event for event in events if event.kind in ("fault", "healed") and event.tick < ticks)
    return any(event.detail.startswith("drift") for event in declared.symmetric_difference(logged))


class _Stepper:
    """Today's world, fed from stored columns by their names. The record says who acted, so kills need no care."""

    def __init__(self, header: RunHeader, game: Game) -> None:
        self._world, self._recorded = game.world(), game.world()
        self._external, self._seats = game.scenario.external_seats(game.agents), len(game.agents)
        self._old, self._new = common_columns(header.state_columns, game.state_columns())
        self._hidden = hidden_faults.new_hidden_faults(game, [fault for fault in game.scenario.faults if fault.drift])
        self._decided = list(game.decided_columns)
        self._action_columns = header.action_columns, game.action_columns()

    def recompute(self, first: int, trajectory: Trajectory) -> list[int]:
        """Overwrite the states, which begin at tick `first`, with computed ones. Gives the ticks that changed."""
        actions, presence, changed = remapped(trajectory.actions, *self._action_columns), trajectory.presence, []
        for row, state in enumerate(trajectory.states):
            if first + row:
                reported: list[list[float] | None] = [None] * self._seats
                self._recorded.state[self._new] = state[self._old]
                self._world.state[self._decided] = self._recorded.state[self._decided]
                for seat in self._external:  # what an outside device reported is the truth, and cannot be computed
                    reported[seat] = (presence[row, seat] == ACTED and self._recorded.body(seat)) or None
                self._world.drifts = hidden_faults.drifts(self._hidden, first + row - 1)
                self._world.step(first + row - 1, actions[row], presence[row], reported)
            computed = self._world.state[self._new]
            if state[self._old].tobytes() != computed.tobytes():
                changed.append(first + row)
                state[self._old] = computed
        return changed
