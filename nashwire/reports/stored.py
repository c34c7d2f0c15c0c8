"""A stored run in memory, as arrays and columns."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

import numpy as np

from nashwire.reports.reader import TIME_DECIMALS, Reader, reader_for, stored_kit
from nashwire_games.interface import Arrays, Floats, Game, Trajectory
from nashwire_platform.estimates import Loop, Revision, all_revisions, without_estimates
from nashwire_platform.record import header_of
from nashwire_platform.store import Store
from nashwire_schemas.errors import InputError
from nashwire_schemas.messages import Json
from nashwire_schemas.runs import Decision, Event, RunInfo

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class StoredRun:
    """What `nashwire.load` gives. Along the first axis of each array, row 0 is the start and row k follows k ticks.

    Attributes:
        result: What `nashwire.run` gave, or None if the run has not ended.
        scenario: Every key, with the defaults filled in.
        info: Its id, name, seed, mode and status.
        header: The release and rules that played the run, its columns and its resolved settings.
        agents, entries: The names along the second and third axes of `states`.
        times: (rows,): seconds of game time.
        states: (rows, agents, entries). NaN where an agent has no such entry.
        shared: By name, the parts of the state that belong to no agent, such as `ball_x`, each (rows,).
        actions: (rows, agents, `header.action_columns`): what led to each state. NaN in row 0, and where not known.
        presence: (rows, agents): 1 if it acted, 0 if it missed the tick, -1 if it was down. NaN in row 0.
        events, learning: The tables "events" and "decisions": a row for each event, and each update of the learner.
    """

    def __init__(
        self, info: RunInfo, reader: Reader, trajectory: Trajectory, events: list[Event], decisions: list[Decision]
    ) -> None:
        self.info, self.reader, self.trajectory = info, reader, trajectory
        self.event_list, self.decisions = events, decisions
        self.result, self.scenario, self.header = info.result, reader.scenario, reader.header
        self.agents, self.entries = reader.header.agents, reader.entries
        self.times: Floats = np.arange(len(trajectory.states), dtype=np.float64) * info.dt
        self.states = reader.agent_states(trajectory.states, self.entries)
        self.shared = reader.shared(trajectory.states)
        self.actions, self.presence = trajectory.actions.copy(), trajectory.presence.copy()
        self.actions[:1] = self.presence[:1] = np.nan
        self.events = _columns(EVENT_COLUMNS, [event_row(event, info.dt) for event in events])
        self.learning = _columns(DECISION_COLUMNS, [decision_row(decision, info.dt) for decision in decisions])

    @classmethod
    def of(
        cls, game: Game, trajectory: Trajectory, events: Iterable[Event] = (), decisions: Iterable[Decision] = ()
    ) -> "StoredRun":
        """A run that was played here and never stored, for drawing it."""
        scenario = game.scenario
        info = RunInfo("", "", scenario.name, scenario.game, scenario.seed, "local", game.dt, game.ticks)
        return cls(info, reader_for(header_of(game), scenario.as_table()), trajectory, list(events), list(decisions))

    def __repr__(self) -> str:
        return f"<StoredRun {self.info.run_id} of {self.info.name!r}: {len(self.times) - 1:,} ticks>"

    @cached_property
    def revisions(self) -> list[Revision]:
        return list(all_revisions(self.decisions, self.result, len(self.times) - 1))

    def table(self, name: str = "states") -> dict[str, Any]:
        """A table of `nashwire export` as a dict of columns, which `pandas.DataFrame` takes.

        Args:
            name: "states", with a row for each agent and tick, or "ticks", "events", "decisions" or "estimates".
        """
        from nashwire.reports.motion import TABLES

        if name in TABLES:
            table = TABLES[name](self.reader, self.info.dt, 0, self.trajectory)
            return {column: table[column].to_numpy() for column in table.column_names}
        if name == "estimates":
            rows = [row for revision in self.revisions for row in estimate_rows(revision, self.info.dt)]
            return _columns(ESTIMATE_COLUMNS, rows)
        if name not in ("events", "decisions"):
            raise InputError(f"there is no table called {name!r}. Use states, ticks, events, decisions or estimates")
        return self.events if name == "events" else self.learning

    def dataset(self) -> Arrays:
        """A soccer match's observations, skills and rewards, as `nashwire export --format npz` writes them."""
        return self.reader.dataset(self.trajectory)

    def plot(self, name: str | None = None) -> "Figure":
        """One of the figures of `nashwire plot`, which a notebook shows and `savefig` writes.

        Args:
            name: Such as "distances". By default the game's first.
        """
        figure: Figure = resolve_name(stored_kit(self.scenario).plotter)(self).draw(name)
        return figure

    def metric(self, name: str) -> tuple[list[float], list[Json]]:
        """The times at which the learner stated this figure, and its values. `learning` has all the names."""
        names = dict.fromkeys(name for decision in self.decisions for name in without_estimates(decision.facts))
        if name not in names:
            raise InputError(f"the learner stated nothing called {name!r}. It stated {', '.join(names) or 'nothing'}")
        return self.stated(name)

    def stated(self, name: str) -> tuple[list[float], list[Json]]:
        stated = [decision for decision in self.decisions if decision.facts.get(name) is not None]
        return [decision.tick * self.info.dt for decision in stated], [decision.facts[name] for decision in stated]


EVENT_COLUMNS = {"time": float, "tick": int, "kind": str, "agent": str, "detail": str}
DECISION_COLUMNS = {"time": float, "asked": int, "tick": int, "version": int, "note": str}
ESTIMATE_COLUMNS = {"time": float, "tick": int, "agent": str, "quantity": str, "estimate": float, "truth": float}


def event_row(event: Event | Decision, dt: float, columns: Iterable[str] = EVENT_COLUMNS) -> dict[str, Any]:
    return {name: round(event.tick * dt, TIME_DECIMALS) if name == "time" else getattr(event, name) for name in columns}


def decision_row(decision: Decision, dt: float) -> dict[str, Any]:
    facts = without_estimates(decision.facts)
    metrics = {f"metric_{name}" if name in DECISION_COLUMNS else name: value for name, value in facts.items()}
    return event_row(decision, dt, DECISION_COLUMNS) | metrics


def estimate_rows(revision: Revision, dt: float) -> list[dict[str, Any]]:
    """A row for each quantity of each agent that was revised."""
    clock, rows = {"time": round(revision.tick * dt, TIME_DECIMALS), "tick": revision.tick}, []
    for agent, estimate in revision.agents.items():
        found, true = _quantities(estimate), _quantities(estimate.truth) if estimate.truth else {}
        rows += [
            clock | {"agent": agent, "quantity": name, "estimate": found.get(name), "truth": true.get(name)}
            for name in found | true
        ]
    return rows


def _quantities(loop: Loop) -> dict[str, float | None]:
    drift = {f"drift_{entry}": rate for entry, rate in enumerate(loop.drift or (), 1)}
    return {"delay": loop.delay, "gain": loop.gain, "lag": loop.lag} | drift


def _columns(fixed: Iterable[str], rows: list[dict[str, Any]]) -> dict[str, list[Any]]:
    names = dict.fromkeys([*fixed, *(name for row in rows for name in row)])
    return {name: [row.get(name) for row in rows] for name in names}


def open_run(store: Store, run_id: str) -> tuple[RunInfo, Reader]:
    """A run that has played at least one tick, and the reader of its record."""
    info = store.find(run_id)
    if not info.ticks:
        raise InputError(
            f"run {info.run_id} is {info.status} and has played no tick. Choose another from `nashwire runs`"
        )
    return info, reader_for(store.header(info.run_id), store.scenario(info.run_id))


def id_of(run: str | Mapping[str, Any]) -> str:
    """The id of a run that is given by its id, its result or its row in a sweep."""
    run_id = run.get("run_id") if isinstance(run, Mapping) else run
    if not isinstance(run_id, str):
        raise InputError("run_id: give a run's id or its result. A sweep stores its runs only with store=True")
    return run_id


def load(run_id: str | Mapping[str, Any]) -> StoredRun:
    """Read as much of a run as is stored by now, and check it against its digests.

    Args:
        run_id: An id from `nashwire runs`, or "latest", or what has one: a run's result, or a row of a sweep.
    """
    store = Store()
    info, reader = open_run(store, id_of(run_id))
    rows = store.rows(info.run_id, 0, info.ticks + 1)
    trajectory = reader.trajectory(reader.layout.blank(0) if rows is None else rows)
    return StoredRun(info, reader, trajectory, store.events(info.run_id), store.decisions(info.run_id))
