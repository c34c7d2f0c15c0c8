"""The platform's side of the protocol, with no socket and no clock: messages in, messages out.

A runner calls `start`, and then `open`, `receive` for each answer and `close`, until there is an `outcome`.
"""

from typing import Any

import numpy as np

from nashwire_broker.link_model import HELD, LINK_SIZE, NEVER, OFFERED, SIGHT
from nashwire_games.interface import (
    ACTED,
    DOWN,
    MISSED,
    Belief,
    Game,
    split_policy,
)
from nashwire_games.learner import Learner
from nashwire_platform.runtime import channel, graph, hidden_faults, network
from nashwire_platform.runtime.network import DISMISSED, SLOT
from nashwire_platform.runtime.run_state import RunState
from nashwire_platform.runtime.sending import send_report
from nashwire_schemas.messages import PROTOCOL, Faults, Frame, Notice, Policy, Report, Resume, Welcome


class Coordinator(RunState):
    def __init__(self, game: Game, learner: Learner, *arguments: Any, **keywords: Any) -> None:
        """The arguments are those of `RunState`."""
        super().__init__(game, learner, *arguments, **keywords)
        seats = range(len(game.agents))
        self.awaited: set[int] = set()
        self.presence = [DOWN] * len(seats)
        self._sizes = game.action_sizes
        self._answers: dict[int, Report] = {}
        self._adrift = set(seats)  # those whose bodies the world moved last
        self._wants_memory = False

    def admit(self, seat: int) -> None:
        super().admit(seat)
        self._adrift.add(seat)

    def drop(self, seat: int, reason: str) -> None:
        super().drop(seat, reason)
        self.awaited.discard(seat)
        self._answers.pop(seat, None)

    def request_checkpoint(self) -> None:
        """Ask the agents for their memory with the next frame, so that a checkpoint can be taken when it closes."""
        self._wants_memory = True

    def welcome(self, seat: int, incarnation: str) -> Welcome:
        behaviour = self._behaviours[seat]
        return Welcome(
            **self._header(),
            incarnation=incarnation,
            game=self.game.scenario.game,
            seat=seat,
            seed=self.game.scenario.seed,
            dt=self.game.dt,
            patience=self.network.patience,
            external=seat in self._external,
            briefing=self.game.briefing(seat),
            behaviour=behaviour.use if behaviour else "",
            settings=behaviour.settings if behaviour else {},
            policy=self._policy(seat, self.decisions.version),
            faults=self._faults(seat),
            resume=self._resume(seat) if self._resumed_at == self.tick and not self.is_open else None,
        )

    def open(self) -> tuple[list[tuple[int, Notice]], Frame]:
        """Begin a tick. Gives the notices for single seats, and the frame that follows them."""
        notices: list[tuple[int, Notice]] = []
        seats, (new_policy, new_faults) = range(len(self.game.agents)), self._prepare()
        if new_policy:
            notices += [(seat, self._policy(seat, self.decisions.version)) for seat in seats]
        if new_faults:
            notices += [(seat, self._faults(seat)) for seat in seats]
            self._adrift.update(filter(self._is_afflicted, seats))
        self.is_open, self._answers = True, {}
        self.awaited = {seat for seat in seats if self.members.present[seat]}
        slot = network.send_frame(self.network, self.tick, self.decisions.version, self.presence)
        for seat in self.world.dismissed():
            self.network.links[seat][DISMISSED] = 1
        self.world.plan(self.tick, self.belief)
        views = [self.world.view(self.tick, belief) for belief in self._beliefs()]
        self._views[slot], save, self._wants_memory = (self.tick, views), self._wants_memory, False
        if save:
            self._remembered_at = self.tick + 1
        return notices, Frame(
            v=PROTOCOL,
            run=self.run,
            epoch=self.epoch,
            tick=self.tick,
            policy=self.decisions.version,
            faults=self.faults.version,
            view=views[0] if len(views) == 1 else None,
            views={} if len(views) == 1 else dict(zip(self.game.agents, views, strict=True)),
            bodies={self.game.agents[seat]: self._measured(seat, self.tick) for seat in self._adrift & self.awaited},
            save=save,
        )

    def receive(self, seat: int, report: Report) -> str | None:
        """Take an answer, or say why it is dropped."""
        if report.tick != self.tick or seat not in self.awaited:
            return "stale"
        if report.action and (
            len(report.action) not in self._sizes[seat]
            or len(report.state) not in (0, self.game.body_size)
            or len(report.sensed) not in (0, self.game.sensed_size)
        ):
            return "misshapen"
        self.awaited.remove(seat)
        self._answers[seat] = report
        return None

    def is_quiet(self, seat: int, report: Report) -> bool:
        """Whether the channel would keep this answer to the open tick from being sent."""
        radio, reading = self.layers.channel, report.sensed or report.state
        if radio is None or not reading or self._is_afflicted(seat):
            return False
        if self.network.links[seat][DISMISSED]:
            return True
        return not channel.is_due(radio, seat, self.tick, self._prediction_error(radio, seat, report, reading))

    def close(self, *, trusting: bool = False) -> None:
        """End the tick with the answers that have come. Unless `trusting`, the world checks what they claim."""
        tick, count, size, presence = self.tick, len(self.game.agents), self.game.action_size, self.presence
        commands, taken = [[0.0] * size] * count, {}
        for seat in range(count):
            report = self._answers.get(seat)
            if presence[seat] == ACTED and report is not None and report.action:
                action = report.action + [0.0] * (size - len(report.action))
                if self._is_afflicted(seat) and self.game.body_size:  # it does not know how its body really moved
                    report.state, report.sensed = [], []
                if trusting or self.world.accepts(tick, seat, action, report.state, report.sensed):
                    commands[seat], taken[seat], self.members.agents[seat].policy = action, report, report.policy
                    continue
                self.dropped["implausible"] = self.dropped.get("implausible", 0) + 1
            presence[seat] = MISSED if presence[seat] == ACTED and seat in self.awaited else DOWN
            if presence[seat] == MISSED and self.monitor:
                self.monitor.note_missed(seat, tick)
        if self._remembered_at == tick + 1:
            self.memory = {str(seat): np.frombuffer(told.memory, np.uint8) for seat, told in self._answers.items()}

        rows = self.layout.blank(1)
        row = self.layout.parts(rows)
        row.actions[0], row.presence[0], row.policies[0] = commands, presence, self.decisions.version
        if hidden := self.layers.hidden:
            for seat in range(count):
                hidden_faults.actuate(hidden, seat, tick, seat in taken, row.actions[0, seat])
            self.world.drifts = hidden_faults.drifts(hidden, tick)
        reported = [taken[seat].state or None if seat in taken else None for seat in range(count)]
        self.world.step(tick, row.actions[0], row.presence[0], reported)
        row.states[0] = self.world.state
        for seat in range(count):
            self._send(seat, taken.get(seat), commands[seat])
        moved = (seat for seat in taken if reported[seat] or not self.game.body_size)
        self._adrift, self.awaited = set(range(count)).difference(moved), set()
        self._played(rows)

    def _send(self, seat: int, report: Report | None, command: list[float]) -> None:
        """Pass what an agent sensed of the tick's end through its faults, its channel and its link."""
        (net, hidden, radio, known), tick = self.layers, self.tick
        reading = list(report.sensed or report.state) if report else []
        if report and hidden and self.game.body_size and hidden_faults.afflicts(hidden, seat):
            reading = self.world.reading(seat, tick + 1, self._measured(seat, tick + 1))
            hidden_faults.falsify(hidden, seat, tick + 1, reading)
        error = self._prediction_error(radio, seat, report, reading) if report and radio and reading else 0.0
        arrival = send_report(net, radio, known, seat, tick, self.presence[seat], bool(reading), reading, error)
        if arrival != NEVER:
            self.decisions.hear(arrival, seat, tick, reading, command)

    def _prediction_error(self, radio: channel.Channel, seat: int, report: Report, reading: list[float]) -> float:
        radio.wishes[seat] = channel.NO_WISH if report.send is None else report.send
        if not radio.threshold:
            return 0.0
        age = self.tick + 1 - int(radio.last_tick[seat])
        return self.world.prediction_error(seat, reading, radio.last[seat].tolist(), age)

    def _beliefs(self) -> list[Belief]:
        """What the frame is made of: the platform's belief or, with a graph, each agent's."""
        known = self.layers.graph
        if known is None or not len(known.firsts):
            return [self.belief]
        for seat, position in enumerate(known.positions):
            position[:] = self.world.body(seat)[: len(position)]
        graph.exchange(known, self.network, self.tick, self.presence)
        return [Belief(*graph.belief_of(known, seat, self.tick), seat) for seat in range(len(known.team))]

    def _is_afflicted(self, seat: int) -> bool:
        return self.layers.hidden is not None and hidden_faults.afflicts(self.layers.hidden, seat)

    def _measured(self, seat: int, tick: int) -> list[float]:
        """An agent's body as it is now, as the faults of its sensor in this tick make it seem."""
        body = self.world.body(seat)
        if (hidden := self.layers.hidden) and hidden_faults.afflicts(hidden, seat):
            hidden_faults.distort(hidden, seat, tick, body)
        return body

    def _resume(self, seat: int) -> Resume:
        net, link = self.network, self.network.links[seat]
        coming = set(net.due[seat][0])
        slots = {link[SLOT]} if link[SIGHT] != NEVER else set()
        kept = (frame for slot, frame in self._views.items() if frame[0] in coming or slot in slots)
        views = {tick: each[seat % len(each)] for tick, each in kept}
        versions = {link[HELD], link[OFFERED], *(net.versions[tick & (len(net.versions) - 1)] for tick in views)}
        return Resume(
            tick=self.tick,
            link=link[:LINK_SIZE],
            due=list(net.due[seat][0]),
            versions=list(net.versions),
            views=views,
            policies=[self._policy(seat, version) for version in sorted(versions & self.decisions.policies.keys())],
            memory=self.memory[str(seat)].tobytes() if str(seat) in self.memory else b"",
        )

    def _header(self) -> dict[str, Any]:
        return {"v": PROTOCOL, "run": self.run, "epoch": self.epoch}

    def _policy(self, seat: int, version: int) -> Policy:
        own, users = split_policy(self.decisions.policies[version])
        learned = {name: array.tolist() for name, array in users.items()} if self._behaviours[seat] else {}
        return Policy(**self._header(), version=version, share=self.game.share(own, seat), learned=learned)

    def _faults(self, seat: int) -> Faults:
        return Faults(
            **self._header(),
            version=self.faults.version,
            disturbances=self.faults.by_seat[seat],
            ring=len(self.network.versions),
            plant=self.game.bodies and self.game.bodies.plant(seat, self.tick),
        )
