"""All that the platform holds of one run, and what happens between its ticks.

A compiled runner plays many ticks between `begin_ticks` and `end_ticks`. `Coordinator` adds playing them by messages.
"""

from collections import deque
from collections.abc import Callable, Iterable

import numpy as np

from nashwire_broker.link_model import HELD, NEVER, OFFERED
from nashwire_games.connectivity import cut_off
from nashwire_games.interface import (
    Arrays,
    Floats,
    Game,
    Ints,
    Trajectory,
    split_policy,
)
from nashwire_games.learner import Experience, Learner
from nashwire_platform.record import Chunk, Layout, Record
from nashwire_platform.runtime import hidden_faults, layers
from nashwire_platform.runtime.channel import BYTES_PER_NUMBER, backlog
from nashwire_platform.runtime.decisions import Decisions, Submit, Vetting, at_once
from nashwire_platform.runtime.fault_plan import FaultPlan
from nashwire_platform.runtime.membership import Membership
from nashwire_platform.runtime.network import ACCUSED, NUMBERS, PRESENT, SENT, Network
from nashwire_schemas.errors import NashwireError
from nashwire_schemas.messages import Json
from nashwire_schemas.runs import Event
from nashwire_schemas.scenario import Fault

Checkpoint = tuple[dict[str, Json], dict[str, Arrays]]
_RECENT_TICKS = 256  # from which an input delay that is injected takes the commands under way


class RunState:
    """One run's world, network, membership, decisions and record."""

    def __init__(
        self,
        game: Game,
        learner: Learner,
        run: str = "local",
        epoch: int = 1,
        submit: Submit = at_once,
        wall_clock: Callable[[], float] | None = None,
    ) -> None:
        """`submit` runs the learner. Agents' times are measured by `wall_clock`, or else in game time."""
        self.game, self.run, self.epoch, self._wall_clock = game, run, epoch, wall_clock
        self.world, self.belief, self.layout, self.record = game.world(), game.belief(), Layout(game), Record()
        self.tick, self.is_open = 0, False
        self.outcome: str | None = None
        self.events: list[Event] = []  # those that the store has not yet taken
        self.errors: list[str] = []
        self.dropped: dict[str, int] = {}  # refused messages, by reason
        self.faults = FaultPlan(game, self.tell)
        self.decisions = Decisions(game, learner, self.layout, submit, self._vet, self.faults.at_work(0))
        self.members = Membership(game.agents, lambda tick: wall_clock() if wall_clock else tick * game.dt, self.tell)
        self.compiled = False
        self.layers = layers.new_layers(game, self.belief)
        self.monitor = game.bodies.monitor(split_policy(self.decisions.policy)[0]) if game.bodies else None
        if self.monitor:
            self.decisions.let_glance(self.monitor)
        self._estimates: dict[str, Json] = {}  # by agent, as the history last stated them
        self.memory: Arrays = {}  # the agents', from a checkpoint or for the next
        self.recall: Callable[[], Arrays] | None = None  # a local runner's way to get that at any tick
        self._behaviours = game.scenario.behaviours_by_seat(game.agents)
        self._external = set(game.scenario.external_seats(game.agents))
        self._off_policy = self._external | {seat for seat, behaviour in enumerate(self._behaviours) if behaviour}
        self.failed: list[int] = []  # seats that play no more in this run, also after a restart
        self._views: dict[int, tuple[int, list[Json]]] = {}  # by slot: the tick and views of a frame sent as a message
        self._remembered_at, self._resumed_at = 0, NEVER
        self._recent, self._recent_ticks = deque[Floats](), 0  # the record's last rows
        self._connect()
        self.world.adopt(split_policy(self.decisions.policy)[0])
        first = self.layout.blank(1)
        self.layout.parts(first).states[0] = self.world.state
        self._append(first)

    @property
    def network(self) -> Network:
        return self.layers.net

    @property
    def traffic(self) -> dict[str, int]:
        """The `messages` that the agents have sent so far, and the `bytes` in them. A queue's are not yet sent."""
        sent, numbers = np.asarray(self.network.links)[:, [SENT, NUMBERS]].sum(axis=0).tolist()
        waiting = backlog(self.layers.channel, self.tick).tolist() if self.layers.channel else []
        return {"messages": sent - len(waiting), "bytes": BYTES_PER_NUMBER * (numbers - sum(waiting))}

    @property
    def edges(self) -> list[list[int]] | None:
        """The pairs of seats that the graph joined in the last tick, faults aside. None if all hear all."""
        known = self.layers.graph
        return np.argwhere(np.triu(known.linked)).tolist() if known and len(known.firsts) else None

    def tell(self, kind: str, agent: str | None = None, detail: str = "") -> None:
        """Log an event at this tick."""
        self.events.append(Event(self.tick, kind, agent, detail))

    def admit(self, seat: int) -> None:
        """Await this seat from the next tick on."""
        self.members.admit(seat)
        self.network.links[seat][PRESENT] = 1

    def drop(self, seat: int, reason: str) -> None:
        """Await this seat no longer."""
        self.members.drop(seat, reason)
        self.network.links[seat][PRESENT] = 0

    def fail(self, seat: int, reason: str, tick: int | None = None) -> None:
        """Drop a seat whose behaviour has failed, and put that among the run's errors."""
        self.drop(seat, reason)
        if seat not in self.failed:
            self.failed.append(seat)
            self.errors.append(
                f"{self.game.agents[seat]} failed at tick {self.tick if tick is None else tick}: {reason}"
            )

    def start(self) -> None:
        self.members.start(self.network, self.tick)
        self.tell("started" if self.epoch == 1 else "resumed")
        self._settle()

    def finish(self) -> None:
        """After the last tick: note what was played, and give the learner its last lesson if the game has ended."""
        decisions, agents = self.decisions, self.members.agents
        if "played" not in decisions.metrics:
            versions = [None if seat in self._off_policy else agent.policy for seat, agent in enumerate(agents)]
            policies = {version: policy for version, policy in decisions.policies.items() if version in versions}
            if self.outcome is not None:
                try:
                    decisions.finish(self.tick, self.belief.team, self.outcome)
                except NashwireError as error:
                    self.errors.append(str(error))
            played = {"versions": versions, "policies": policies, "team": self.belief.team, "faults": self._last_faults}
            decisions.metrics["played"] = played

    def result(self, trajectory: Trajectory) -> dict[str, Json]:
        """The results of a run that has ended or was stopped. It calls `finish`."""
        self.finish()
        decisions, figures = self.decisions, self.game.summary(trajectory, self.decisions.metrics)
        if self.monitor:
            figures["estimates"] = self.monitor.estimates(self._last_faults, self.tick - 1)
        return {
            "ticks": self.tick,
            "outcome": self.outcome,
            "errors": list(self.errors),
            "updates_accepted": decisions.accepted,
            "updates_rejected": decisions.rejected,
            **self.traffic,
            **(figures if self.has_played else dict.fromkeys(figures)),
        }

    @property
    def _last_faults(self) -> list[Fault]:
        """Those at work in the tick that was played last."""
        return self.faults.at_work(max(self.tick - 1, 0))

    @property
    def has_played(self) -> bool:
        """False for a run that failed or was stopped before its first tick, and so has no figures of the game."""
        return bool(self.tick or self.outcome)

    def compile(self) -> None:
        """Keep the network in arrays from now on, for a compiled runner."""
        self.compiled = True
        self._connect()

    def begin_ticks(self, most: int) -> int:
        """Gives how many ticks may be played before a lesson or a fault needs this object: from 1 to `most`."""
        self._prepare()
        self.is_open = True
        stops = self.tick + most, self.decisions.next_tick(), self.faults.next_edge(self.tick)
        return max(1, min(filter(None, stops)) - self.tick)

    def end_ticks(
        self, states: Floats, actions: Floats, presence: Floats, arrivals: Ints, sensed: Floats, commands: Floats
    ) -> None:
        """Take what was played, by tick. `arrivals`, (ticks, agents), says when each `sensed` reaches the learner.

        `commands` is what the agents asked for, and is empty unless hidden faults make that differ from `actions`.
        """
        rows = self.layout.blank(len(states))
        parts = self.layout.parts(rows)
        parts.states[:], parts.actions[:], parts.presence[:] = states, actions, presence
        parts.policies[:], self.world.state[:] = self.decisions.version, states[-1]
        at, seats = told = np.nonzero(arrivals != NEVER)
        asked = (commands if len(commands) else actions)[told]
        self.decisions.hear_all(arrivals[told], Experience(seats, self.tick + at, sensed[told], asked))
        self._played(rows)

    @property
    def can_checkpoint(self) -> bool:
        remembered = self.recall is not None or self._remembered_at == self.tick
        return remembered and not (self.is_open or self.decisions.busy or "played" in self.decisions.metrics)

    def checkpoint(self) -> Checkpoint | None:
        """What `restore` needs to play on exactly as this object would, if it `can_checkpoint`."""
        if not self.can_checkpoint:
            return None
        decisions, arrays = self.decisions.save()
        notes = {
            "tick": self.tick,
            "compiled": self.compiled,
            "decisions": decisions,
            "faults": self.faults.save(),
            "members": self.members.save(),
            "views": [[slot, *kept] for slot, kept in self._views.items() if self.network.expiry[slot] >= self.tick],
            "estimates": self._estimates,
            "counts": [list(self.errors), list(self.failed)],
        }
        memory = self.recall() if self.recall else self.memory
        world = {"state": self.world.state.copy()}
        arrays["monitor"] = self.monitor.save() if self.monitor else {}
        return notes, arrays | {"world": world, "layers": layers.saved(self.layers), "memory": memory}

    def restore(self, checkpoint: Checkpoint, chunks: Iterable[Chunk]) -> None:
        """Continue from a checkpoint, given the record up to it."""
        notes, arrays = checkpoint
        self.tick = self._remembered_at = self._resumed_at = notes["tick"]
        self.compiled, self.memory, self.world.state[:] = notes["compiled"], arrays["memory"], arrays["world"]["state"]
        (self.errors, self.failed), self._estimates = notes["counts"], notes["estimates"]
        self._views = {slot: (tick, view) for slot, tick, view in notes["views"]}
        self.decisions.load(notes["decisions"], arrays)
        self.faults.load(notes["faults"])
        self.members.load(notes["members"], same_clock=self._wall_clock is None)
        setting = self.game, self.faults, self.tick
        self.layers = layers.restored(self.layers, arrays["layers"], *setting, compiled=self.compiled)
        if self.monitor:
            self.monitor.load(arrays["monitor"])
        self.world.adopt(split_policy(self.decisions.policy)[0])
        self.record, self.decisions.rows, since = Record(), [], self.decisions.since
        for chunk in chunks:
            self.record.append(chunk.rows)
            self.record.drain()
            self._keep_recent(chunk.rows)
            if chunk.first + len(chunk.rows) > since:
                self.decisions.rows.append(chunk.rows[max(0, since - chunk.first) :])
        self.latest = self.tick, self.world.state.copy()

    def _connect(self) -> None:
        known = len(self.layers.hidden.commands) if self.layers.hidden else 0
        self.layers = layers.with_faults(self.layers, self.game, self.faults, self.tick, compiled=self.compiled)
        if self.tick and (hidden := self.layers.hidden) and len(hidden.commands) > known:
            actions = np.concatenate([self.layout.parts(rows).actions for rows in self._recent])
            hidden_faults.begin_midway(hidden, self.tick, actions[-_RECENT_TICKS:], known)

    def _keep_recent(self, rows: Floats) -> None:
        self._recent.append(rows[-_RECENT_TICKS:])
        self._recent_ticks += len(self._recent[-1])
        while self._recent_ticks - len(self._recent[0]) >= _RECENT_TICKS:
            self._recent_ticks -= len(self._recent.popleft())

    def _vet(self, experience: Experience) -> Vetting:
        """It excludes the agents that stand accused, and those that the graph keeps from every opponent."""
        known, links = self.layers.graph, self.network.links
        excluded = cut_off(known.linked, self.game.sides) if known and len(known.firsts) else None
        if self.monitor is None:
            return Vetting(excluded, None, {}, self._last_faults)
        accused, revised, corrections = self.monitor.check(experience, excluded)
        for seat, words in revised.items():
            self.tell("estimated", self.game.agents[seat], words)
        for seat in sorted({*accused, *np.flatnonzero(np.asarray(links)[:, ACCUSED]).tolist()}):
            if links[seat][ACCUSED] != (seat in accused):
                self.tell("accused" if seat in accused else "cleared", self.game.agents[seat], accused.get(seat, ""))
            links[seat][ACCUSED] = int(seat in accused)
        if accused:
            excluded = np.zeros(len(links), bool) if excluded is None else excluded
            excluded[list(accused)], self.belief.team[list(accused)] = True, False
            self.members.follow(self.network, self.tick)
        faults, stated = self._last_faults, self._estimates
        self._estimates = now = self.monitor.estimates(faults, self.tick - 1)
        news = {} if now is stated else {name: now[name] for name in now if now[name] != stated.get(name)}
        return Vetting(excluded, corrections, {"estimates": news} if news else {}, faults)

    def _prepare(self) -> tuple[bool, bool]:
        """Before a tick, land what is due. Says whether there is a new policy, and whether the faults have changed."""
        decisions, team = self.decisions, self.decisions.land(self.tick)
        if team is not None:
            self.members.replanned(team, self.tick)
            self.world.adopt(split_policy(decisions.policy)[0])
            self._forget_policies()
        decisions.consider(self.tick, self.belief.team, urgent_only=True)
        if new_faults := self.faults.turn(self.tick):
            self._connect()
        return team is not None, new_faults

    def _forget_policies(self) -> None:
        """Keep only those that an agent holds, last played or may yet be offered."""
        decisions, net = self.decisions, self.network
        wanted = {decisions.version, *np.asarray(net.versions).tolist(), *(a.policy for a in self.members.agents)}
        wanted.update(np.asarray(net.links)[:, OFFERED : HELD + 1].ravel().tolist())
        decisions.policies = {version: held for version, held in decisions.policies.items() if version in wanted}

    def _played(self, rows: Floats) -> None:
        states = self.layout.parts(rows).states
        # The first tick is looked at apart, since joining the state before it to a long stretch would copy all of that.
        for first, stretch in enumerate([np.stack([self.latest[1], states[0]]), states], self.tick):
            if len(stretch) > 1:
                self.events += [Event(first + event[0], *event[1:]) for event in self.game.events(stretch)]
        self.tick, self.is_open = self.tick + len(rows), False
        self._append(rows)
        self.members.follow(self.network, self.tick)
        self._settle()

    def _append(self, rows: Floats) -> None:
        self.record.append(rows)
        self.decisions.rows.append(rows)
        self._keep_recent(rows)
        self.last_row = rows[-1]
        self.latest = self.tick, rows[-1, : len(self.world.state)]  # a tick and its state, for another thread to read

    def _settle(self) -> None:
        self.outcome = self.world.outcome(self.tick)
        if self.outcome is None:
            self.decisions.consider(self.tick, self.belief.team)
