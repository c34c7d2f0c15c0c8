"""Validates each message from an agent, and tracks which process holds each seat.

A process gets a seat in two steps. Its first hello is answered with a welcome. Its next, which names the run, says
that it is ready, and from then on it is awaited.
"""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from nashwire_platform.runtime.coordinator import Coordinator
from nashwire_platform.runtime.troubles import Troubles
from nashwire_platform.token_bucket import TokenBucket
from nashwire_schemas.messages import (
    MALFORMED,
    MAX_AGENT_PAYLOAD,
    PROTOCOL,
    Notice,
    Refusal,
    Report,
    Rollcall,
    decode_bye,
    decode_hello,
    decode_report,
    decode_reports,
)
from nashwire_schemas.topics import NAME_PATTERN

# A welcome is far larger than the hello that asks for it, and a change of holder is stored.
WELCOME_BURST, WELCOME_RATE = 100, 20

_answers = partial(TokenBucket, WELCOME_BURST, WELCOME_RATE)

_ROLLCALL_SECONDS = 0.1
_MAX_RIVALS = 8
_REMEMBERED_MISSES = 1000


@dataclass
class _Seat:
    holder: str | None = None  # an incarnation
    heard: float = -math.inf
    called: float = -math.inf
    answered: int = -1
    missed: dict[int, None] = field(default_factory=dict)  # ticks, oldest first
    rivals: set[str] = field(default_factory=set)
    welcomes: TokenBucket = field(default_factory=_answers)


class Gate:
    def __init__(self, coordinator: Coordinator, dropped: dict[str, int], send: Callable[[str, Notice], int]) -> None:
        """`send` puts a notice in an agent's inbox and gives its size. Refusals are counted in `dropped`, by reason."""
        self._coordinator, self._dropped, self._send = coordinator, dropped, send
        self._names = coordinator.game.agents
        self._numbers = {name: seat for seat, name in enumerate(self._names)}
        self._seats = [_Seat() for _ in self._names]
        self._refusals = _answers()
        self._identity = coordinator.run, coordinator.epoch
        self._handlers = {"hello": self._hello, "report": self._report, "reports": self._reports, "bye": self._bye}
        self._behaviours = coordinator.game.scenario.behaviours_by_seat(self._names)
        self._lapses: dict[int, str] = {}  # the errors that a return would withdraw
        self.troubles = Troubles(self._names)
        self.realtime = False
        self.largest_report = 0  # the most bytes that an agent has said it sends at once
        self.opened = 0.0  # when the frame of this tick went out

    def receive(self, name: str, kind: str, payload: bytes, now: float) -> None:
        """Take a message from the topic of the agent with this name."""
        seat, reason = self._numbers.get(name), None
        if len(payload) > MAX_AGENT_PAYLOAD:
            reason = "oversized"
            self.troubles.refused(name, kind, payload, f"the limit is {MAX_AGENT_PAYLOAD:,} bytes")
        else:
            try:
                if seat is None:
                    reason = self._stranger(name, kind, payload, now)
                else:
                    reason = self._handlers[kind](seat, payload, now)
            except MALFORMED as error:
                reason = "garbage"
                self.troubles.refused(name, kind, payload, ascii(str(error)[:200])[1:-1])
            if reason == "misshapen":
                self.troubles.refused(name, kind, payload, "its action, state or reading has the wrong length")
        self._count(reason)

    def is_held(self, seat: int) -> bool:
        return self._seats[seat].holder is not None

    def excuse(self, names: list[str], now: float) -> None:
        """These agents were told to be quiet, so their silence gives no rival their seats."""
        for name in names:
            self._seats[self._numbers[name]].heard = now

    def note_misses(self) -> None:
        """The tick is about to close: a report on it that comes after all is late, not lost."""
        for seat in self._coordinator.awaited:
            missed = self._seats[seat].missed
            missed[self._coordinator.tick] = None
            if len(missed) > _REMEMBERED_MISSES:
                del missed[next(iter(missed))]

    def give_up(self, seat: int, reason: str) -> None:
        """Stop awaiting a silent process. It may come back, and another may take its seat.

        If it plays a user's behaviour, that may have hung or crashed: an error, unless it returns in real time.
        """
        coordinator, self._seats[seat].heard = self._coordinator, -math.inf
        if self._behaviours[seat] and coordinator.members.present[seat] and (coordinator.tick or coordinator.is_open):
            self._lapses[seat] = f"{self._names[seat]} was lost at tick {coordinator.tick}: {reason}"
            coordinator.errors.append(self._lapses[seat])
        coordinator.drop(seat, reason)

    def _count(self, reason: str | None) -> None:
        if reason:
            self._dropped[reason] = self._dropped.get(reason, 0) + 1

    def _hello(self, number: int, payload: bytes, now: float) -> str | None:
        hello, seat, coordinator = decode_hello(payload), self._seats[number], self._coordinator
        name = self._names[number]
        if number in coordinator.failed:
            return None
        new = hello.incarnation != seat.holder
        if new and now - seat.heard < coordinator.game.scenario.network.timeout:
            # The holder may have just died. Its next word settles it, or else its will or its silence.
            if len(seat.rivals) < _MAX_RIVALS:
                seat.rivals.add(hello.incarnation)
            if (hello.run, hello.epoch) == self._identity and not coordinator.members.present[number]:
                self.troubles.refused(name, "hello", payload, "its incarnation is not the one that was welcomed")
            return "impostor"
        wants_welcome = new or (hello.run, hello.epoch) != self._identity
        if wants_welcome and not seat.welcomes.take(now):
            return "flood"
        if new:
            coordinator.drop(number, "another process took its seat")
            seat.holder, seat.rivals = hello.incarnation, set()
            agent = coordinator.members.agents[number]
            agent.host, agent.pid = hello.host, hello.pid
        self._hear(number, now)
        if wants_welcome:
            size = self._send(name, coordinator.welcome(number, hello.incarnation))
            self.troubles.welcomed(name, size, (hello.run, hello.epoch), now)
            return None
        self.troubles.answered(name)
        self.largest_report = max(self.largest_report, hello.report_size)
        if not coordinator.members.present[number]:
            self.troubles.clear(name)
            coordinator.admit(number)
            if self.realtime and number in self._lapses:
                coordinator.errors.remove(self._lapses.pop(number))
        return None

    def _report(self, number: int, payload: bytes, now: float) -> str | None:
        return self._take(number, decode_report(payload), now)

    def _reports(self, number: int, payload: bytes, now: float) -> str | None:
        """The topic vouches for one seat. Each other was given to the same process on a topic of its own."""
        batch = decode_reports(payload)
        if batch.incarnation != self._seats[number].holder:
            own = batch.reports.get(self._names[number])
            return (
                self._take(number, own, now) if own and own.incarnation == batch.incarnation else None
            ) or "impostor"
        for name, report in batch.reports.items():
            known = name in self._numbers and report.incarnation == batch.incarnation
            self._count(self._take(self._numbers[name], report, now) if known else "impostor")
        return None

    def _take(self, number: int, report: Report, now: float) -> str | None:
        seat, coordinator = self._seats[number], self._coordinator
        if (report.run, report.epoch) != self._identity:
            return "stale"
        mine = report.incarnation == seat.holder
        if not coordinator.members.present[number] and now - seat.called > _ROLLCALL_SECONDS:
            seat.called = now
            self._send(self._names[number], Rollcall(v=PROTOCOL, run=coordinator.run, epoch=coordinator.epoch))
        if not mine:
            return "impostor"
        self._hear(number, now)
        agent = coordinator.members.agents[number]
        if report.tick == seat.answered:
            return "duplicate"
        if report.tick in seat.missed:
            del seat.missed[report.tick]
            agent.late_messages, agent.lost_messages = agent.late_messages + 1, max(0, agent.lost_messages - 1)
        reason = coordinator.receive(number, report)
        if reason is None:
            self.troubles.clear(agent.id)
            seat.answered, trip, mean = report.tick, now - self.opened, agent.round_trip_seconds
            agent.round_trip_seconds = trip if mean is None else mean + 0.05 * (trip - mean)
        return reason

    def _bye(self, number: int, payload: bytes, now: float) -> str | None:
        bye = decode_bye(payload)
        if bye.incarnation != self._seats[number].holder:
            self._seats[number].rivals.discard(bye.incarnation)
            return "impostor"
        for other, seat in enumerate(self._seats):  # a process has one will, however many seats it holds
            if seat.holder == bye.incarnation and (bye.all_seats or other == number):
                seat.holder = None
                if bye.failed:
                    self._coordinator.fail(other, bye.reason)
                self.give_up(other, bye.reason or "it left")
        return None

    def _hear(self, number: int, now: float) -> None:
        seat = self._seats[number]
        seat.heard = now
        while seat.rivals:
            agent = self._coordinator.members.agents[number]
            reason = f"process {agent.pid} on {agent.host} holds that name and is alive. Stop it, or use another name"
            self._refuse(agent.id, seat.rivals.pop(), reason, now)

    def _stranger(self, name: str, kind: str, payload: bytes, now: float) -> str:
        if kind == "hello":
            reason = f"this game has no such agent. Its agents run from {self._names[0]} to {self._names[-1]}"
            if re.fullmatch(NAME_PATTERN, name):
                self._refuse(name, decode_hello(payload).incarnation, reason, now)
            self.troubles.refused(name, kind, payload, reason)
        return "impostor"

    def _refuse(self, name: str, incarnation: str, reason: str, now: float) -> None:
        run, epoch = self._identity
        if self._refusals.take(now):
            self._send(name, Refusal(v=PROTOCOL, run=run, epoch=epoch, incarnation=incarnation, reason=reason))
