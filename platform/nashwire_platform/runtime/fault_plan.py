"""The simulated faults of a run: those that its scenario declares, and those injected while it plays."""

import threading
from collections.abc import Callable

from nashwire_games.interface import Game
from nashwire_platform.runtime.graph_setup import check_graph
from nashwire_platform.runtime.network import link_faults_by_seat
from nashwire_schemas.errors import InputError
from nashwire_schemas.messages import Json
from nashwire_schemas.scenario import HIDDEN_KINDS, MAX_FAULTS, Fault


class FaultPlan:
    """Any thread may `inject` and `lift`. Either takes effect at the next `turn`, at both ends of a link alike."""

    def __init__(self, game: Game, tell: Callable[..., None]) -> None:
        """`tell(kind, agent, detail)` logs an event."""
        self._game, self._tell, self._lock = game, tell, threading.Lock()
        self.faults = list(game.scenario.faults)
        self._injected: list[int] = []  # indices, since the last turn
        self._lifted: list[int] = []
        self.version = 0
        self._apply()

    def inject(self, fault: Fault, tick: int) -> int:
        """Add a fault that starts at this tick or later, and give its index."""
        check_fault(self._game, fault)
        if fault.until is not None and round(fault.until / self._game.dt) <= tick:
            now = tick * self._game.dt
            raise InputError(f"until = {fault.until:g} has passed: the run is at {now:g} s of game time")
        with self._lock:
            if len(self.faults) >= MAX_FAULTS:
                raise InputError(f"a run takes at most {MAX_FAULTS:,} faults")
            faults = [*self.faults, self._starting(fault, tick)]
            if fault.delay or fault.jitter or fault.edge:
                check_graph(self._game, faults)
            self._injected.append(len(self.faults))
            self.faults = faults
            return self._injected[-1]

    def lift(self, index: int, tick: int) -> None:
        """End a fault at this tick or soon after. One that has not started never will."""
        with self._lock:
            until = self.faults[index].until
            if until is None or until > tick * self._game.dt:
                self._lifted.append(index)
                self._change(index, self._ending(self.faults[index], tick))

    def turn(self, tick: int) -> bool:
        """Log the faults that start or end at this tick, and say whether the agents must be told of a change."""
        changed = bool(self._injected or self._lifted)
        if changed:
            with self._lock:  # the run may have gone on since they were asked for, and what is played stays so
                for index in self._injected:
                    self._change(index, self._starting(self.faults[index], tick))
                for index in self._lifted:
                    self._change(index, self._ending(self.faults[index], tick))
                self._injected, self._lifted = [], []
                self._apply()
        for kind, fault in self._edges.get(tick, ()):
            names = (name if isinstance(name, str) else ", ".join(name) for name in fault.edge or [fault.agent])
            self._tell(kind, " - ".join(names), _worded(fault))
        changed |= self._game.bodies is not None and tick in self._game.bodies.plant_changes
        self.version += changed
        return changed

    def next_edge(self, tick: int) -> int | None:
        """The next tick after this at which a fault starts or ends."""
        return min((edge for edge in self._edges if edge > tick), default=None)

    def at_work(self, tick: int) -> list[Fault]:
        """The faults that have begun by this tick and have not ended, whether or not a periodic one is on."""
        return [fault for fault, start, stop in self._spans if start <= tick and (stop is None or tick < stop)]

    def save(self) -> dict[str, Json]:
        with self._lock:
            faults = [fault.model_dump(exclude_none=True) for fault in self.faults]
            return {"faults": faults, "injected": list(self._injected), "lifted": list(self._lifted)}

    def load(self, notes: dict[str, Json]) -> None:
        self.faults = [Fault.model_validate(fault) for fault in notes["faults"]]
        self._injected, self._lifted = notes["injected"], notes["lifted"]
        self._apply()

    def _starting(self, fault: Fault, tick: int) -> Fault:
        at = max(fault.at, tick * self._game.dt)
        until = None if fault.until is None else max(fault.until, at + self._game.dt / 1000)
        return fault.model_copy(update={"at": at, "until": until})

    def _ending(self, fault: Fault, tick: int) -> Fault:
        return fault.model_copy(update={"until": max(tick * self._game.dt, fault.at + self._game.dt / 1000)})

    def _change(self, index: int, fault: Fault) -> None:
        self.faults = [*self.faults[:index], fault, *self.faults[index + 1 :]]

    def _apply(self) -> None:
        self.in_force = self.faults
        self.by_seat = link_faults_by_seat(self._game, self.faults)
        self._edges: dict[int, list[tuple[str, Fault]]] = {}
        self._spans: list[tuple[Fault, int, int | None]] = []
        for fault in self.faults:
            disturbance = fault.in_ticks(self._game.dt)
            self._spans.append((fault, disturbance.start, disturbance.stop))
            if disturbance.stop != disturbance.start:
                self._edges.setdefault(disturbance.start, []).append(("fault", fault))
                if disturbance.stop is not None:
                    self._edges.setdefault(disturbance.stop, []).append(("healed", fault))


def check_fault(game: Game, fault: Fault) -> None:
    """Refuse a fault that this game cannot have."""
    seats, _ = fault.seats(game.agents), fault.edge_ends(game.agents)
    if fault.edge and not game.shares_states:
        raise InputError("faults.edge: in this game agents see the world, and pass on no states. Fault an agent")
    if fault.kind in HIDDEN_KINDS:
        if fault.kind not in ("input_delay", "stuck") and not game.shares_states:
            raise InputError(f"faults.kind: {fault.kind} is for games whose agents move and sense a body of their own")
        if set(seats) & set(game.scenario.external_seats(game.agents)):
            raise InputError(f"faults.agent: an outside device has a real body, so it can have no {fault.kind} fault")
        for key, entries in ("bias", fault.bias), ("drift", fault.drift):
            if entries is not None and len(entries) != game.sensed_size:
                raise InputError(f"faults.{key} has {len(entries)} entries. Give {game.sensed_size}, as a state has")
        if fault.drift and game.bodies:
            game.bodies.check_drift(seats, fault.drift)


def _worded(fault: Fault) -> str:
    wordings = ("{:g} s delay", fault.delay), ("{:g} s jitter", fault.jitter), ("{:.0%} loss", fault.loss)
    amounts = [wording.format(amount) for wording, amount in (*wordings, ("{:g} s", fault.lag)) if amount]
    if fault.kind in HIDDEN_KINDS or not amounts:
        amounts = [fault.kind, *amounts]
    added = fault.bias or fault.drift
    amounts += [f"gain {fault.gain:g}"] if fault.gain is not None else [f"by {added}"] if added else []
    amounts += [f"{fault.duty:.0%} of each {fault.period:g} s"] if fault.duty and fault.period else []
    remarks = [fault.direction] * (fault.direction != "both") + ["platform"] * (fault.link == "platform")
    return ", ".join(amounts) + "".join(f" ({remark})" for remark in remarks)
