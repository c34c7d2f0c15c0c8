"""Plays a run over MQTT, in lockstep or in real time.

The last answer to a tick opens the next at once, from the reader's callback. When a tick is overdue the clock sends
itself an echo through the broker, and only its return counts against those who are silent: so a stalled platform or
broker never makes an agent look dead.
"""

import asyncio
import contextlib
import math
import secrets
import time
from collections.abc import Callable
from typing import Any

from nashwire_broker.address import Address
from nashwire_broker.link import Link
from nashwire_broker.probe import SizeCheck
from nashwire_platform.runtime.gate import Gate
from nashwire_platform.runtime.run import Run
from nashwire_platform.runtime.threads import as_failure
from nashwire_schemas.errors import PeerError
from nashwire_schemas.messages import MALFORMED, PROTOCOL, Echo, Frame, Halt, Notice, Rollcall, decode_echo, encode
from nashwire_schemas.topics import AGENT_KINDS, Topics

_WATCH_SECONDS = 0.25
_REJOIN_SECONDS = 3.0  # how long agents have to find a broker that has come back
_LEARNER_SECONDS = 600.0
_CONNECT_SECONDS = 2.0  # how long a single run looks for its broker
_LATECOMER_SECONDS = 0.5  # how long the start waits for those who are not expected
_SPARE_BYES = 100
_TIMER_SLACK = 0.0006  # the loop's timers are only good to a millisecond

Opener = Callable[[], tuple[list[tuple[int, Notice]], Frame]]


class Clock:
    def __init__(self, run: Run, broker: Address, arena: str, quorum_after: float | None, open_tick: Opener) -> None:
        """Start once the expected agents are ready or, given `quorum_after`, so many seconds after the last came.

        `open_tick` is the coordinator's `open`, or what stands for it.
        """
        self._run, self._coordinator, self._topics = run, run.coordinator, Topics(arena)
        self._network, self._realtime = run.game.scenario.network, run.mode == "realtime"
        self._quorum_after, self._open_tick = quorum_after, open_tick
        self._external = set(run.game.scenario.external_seats(run.game.agents))
        self._devices = {run.game.agents[seat] for seat in self._external}
        self._gate = Gate(run.coordinator, run.dropped, self._send)
        self._gate.realtime = self._realtime
        subscriptions = [(self._topics.sent_by("+", kind), int(kind == "bye")) for kind in AGENT_KINDS]
        subscriptions.append((self._topics.echo, 0))
        self._link = Link(broker, f"nashwire-{secrets.token_hex(6)}", subscriptions, self._on_ready, self._on_message)
        self._prefix = f"{self._topics.root}/agents/"
        self._loop = asyncio.get_running_loop()
        self._done: asyncio.Future[None] = self._loop.create_future()
        self._timer: asyncio.TimerHandle | None = None
        self._started = False
        self._came, self._last_came, self._learner_since = 0, math.inf, math.inf
        self._lesson: asyncio.Future[Any] = self._loop.create_future()
        self._frame, self._next_frame_at, self._spare_until = b"", 0.0, 0.0
        self._echoes, self._echo_tick, self._echo_since, self._charged_at = 0, -1, math.inf, 0.0
        self._attended_at = 0.0
        self._flush_due, self._remembered = False, run.coordinator.tick  # the last tick with the agents' memory
        self._byes: list[tuple[str, bytes]] = []
        self._silence: dict[int, float] = {}

    async def play(self) -> None:
        """Return when the game is over or the run is stopped."""
        info, patience = self._run.info, self._network.join_timeout
        first_patience = math.inf if info.episode else patience if info.resumable else _CONNECT_SECONDS
        link = asyncio.create_task(self._link.maintain(first_patience, patience))
        check = SizeCheck(self._link.address, self._topics.echo)
        sizes = asyncio.create_task(check.watch(lambda: max(self._link.largest_message, self._gate.largest_report)))
        self._run.on_change = self._wake
        self._wake()
        self._waiting_since = time.monotonic()
        waits: list[asyncio.Future[None]] = [link, sizes, self._done]
        reason = "failed"
        try:
            while not (await asyncio.wait(waits, timeout=_WATCH_SECONDS, return_when="FIRST_COMPLETED"))[0]:
                self._watch(time.monotonic())
            next(wait for wait in waits if wait.done()).result()
            await check.confirm(self._gate.largest_report)  # a short run may be over before the next trial
            reason = self._coordinator.outcome or "stopped"
        finally:
            if self._run.leaving and not (self._coordinator.outcome or self._run.stopping):
                reason = "interrupted"  # the next platform may go on with it, so the agents should stay
            self._done.cancel()
            self._lesson.cancel()
            sizes.cancel()
            await self._link.drain(self._topics.notice, self._halt(reason))
            link.cancel()

    def _wake(self) -> None:
        """From any thread: a control has changed."""
        with contextlib.suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(self._guarded, self._on_control)

    def _on_ready(self) -> None:
        self._spare_until = time.monotonic() + _REJOIN_SECONDS if self._started else 0.0
        self._byes.clear()
        rollcall = Rollcall(v=PROTOCOL, run=self._run.id, epoch=self._coordinator.epoch)
        self._link.publish(self._topics.notice, encode(rollcall), 1)
        self._guarded(self._pump)

    def _on_message(self, topic: str, payload: bytes) -> None:
        name, _, kind = topic.removeprefix(self._prefix).partition("/")
        if kind == "bye":  # a broker that shuts down sends everyone's will: believe one only if it lives on
            if len(self._byes) < len(self._run.game.agents) + _SPARE_BYES:  # past that, the deadlines tell who is lost
                self._byes.append((name, payload))
                self._send_echo(0)
        elif kind in AGENT_KINDS:
            self._guarded(self._pass_on, name, kind, payload)
        elif topic == self._topics.echo:
            self._guarded(self._on_echo, payload)

    def _pass_on(self, name: str, kind: str, payload: bytes) -> None:
        self._gate.receive(name, kind, payload, time.monotonic())
        if not self._coordinator.awaited and (self._coordinator.is_open or not self._started):
            self._pump()

    def _on_control(self) -> None:
        self._pump()
        if not (self._run.unsaved and self._coordinator.is_open):  # or the store would be busy for the checkpoint
            self._run.flush()

    def _pump(self) -> None:
        """Close the tick if nobody is awaited, and open the next if nothing stands in its way."""
        run, coordinator = self._run, self._coordinator
        if self._done.done():
            return
        if coordinator.is_open and not coordinator.awaited:
            coordinator.close()
            self._silence.clear()
        if (self._flush_due or run.unsaved) and coordinator.can_checkpoint and not coordinator.outcome:
            self._flush_due = False
            run.flush()
        # A changed control is stored with a checkpoint, and for that the agents must answer one more frame.
        if one_more := run.unsaved and self._remembered != coordinator.tick and self._link.ready:
            coordinator.request_checkpoint()
        if run.stopping or (run.leaving and not one_more) or coordinator.outcome:
            run.halt()
            self._done.set_result(None)
        elif not coordinator.is_open and self._link.ready and (self._started or self._start()):
            if run.paused and not one_more:
                self._link.publish(self._topics.notice, self._halt("paused"))
            elif self._realtime and (early := self._next_frame_at - time.monotonic()) > _TIMER_SLACK:
                self._after(early, self._pump)
            elif not self._realtime and (lesson := coordinator.decisions.holds_up(coordinator.tick)):
                if self._learner_since == math.inf:
                    self._learner_since = time.monotonic()
                    self._lesson = asyncio.wrap_future(lesson)
                    self._lesson.add_done_callback(lambda _: self._guarded(self._pump))
            elif self._realtime or any(coordinator.members.present) or self._deserted():
                self._open()

    def _deserted(self) -> bool:
        """With nobody to wait for, lockstep would race to the end. First give them the time to come back."""
        return time.monotonic() - self._attended_at > self._network.timeout

    def _start(self) -> bool:
        present, now = self._coordinator.members.present, time.monotonic()
        if (came := sum(present)) != self._came:
            self._came, self._last_came = came, now if came else math.inf
        wait = _LATECOMER_SECONDS if all(present[seat] for seat in self._run.expected) else self._quorum_after
        if wait is not None and any(self._gate.is_held(seat) and not here for seat, here in enumerate(present)):
            wait = self._network.join_timeout  # it has its welcome, and is still loading
        if all(present) or (wait is not None and now - self._last_came >= wait):
            self._started = True
            self._coordinator.start()
            self._run.begin()
        return self._started

    def _open(self) -> None:
        coordinator, now = self._coordinator, time.monotonic()
        notices, frame = self._open_tick()
        self._gate.excuse(frame.quiet, now)
        if frame.save:
            self._remembered = frame.tick + 1
        for seat, notice in notices:
            if self._gate.is_held(seat):
                self._send(coordinator.game.agents[seat], notice)
        self._frame, self._learner_since = encode(frame), math.inf
        self._gate.opened = self._charged_at = time.monotonic()
        self._link.publish(self._topics.frame, self._frame)
        if self._realtime:
            period = coordinator.game.dt / self._run.speed
            # An overloaded clock slips: it never bursts to catch up.
            self._next_frame_at = (self._next_frame_at if now - self._next_frame_at < period / 2 else now) + period
            if coordinator.awaited:  # playing faster than life does not shorten the time to answer
                self._after(max(self._next_frame_at - now, coordinator.game.dt * 0.95), self._overdue)
            if notices:
                self._run.flush()
        if coordinator.awaited:
            self._attended_at = now
        else:
            self._after(0.0, self._pump)

    def _overdue(self) -> None:
        coordinator = self._coordinator
        if coordinator.is_open:
            self._echoes, self._echo_tick = self._echoes % 2**30 + 1, coordinator.tick
            self._echo_since = min(self._echo_since, time.monotonic())
            self._send_echo(self._echoes)

    def _send_echo(self, count: int) -> None:
        echo = Echo(v=PROTOCOL, run=self._run.id, epoch=self._coordinator.epoch, count=count)
        self._link.publish(self._topics.echo, encode(echo))

    def _on_echo(self, payload: bytes) -> None:
        coordinator, now = self._coordinator, time.monotonic()
        try:
            echo = decode_echo(payload)
        except MALFORMED:
            return
        if echo.run != coordinator.run:
            return
        while self._byes:
            name, bye = self._byes.pop(0)
            self._pass_on(name, "bye", bye)
        if echo.count == 0:
            return
        stalled, self._echo_since = now - self._echo_since > _WATCH_SECONDS, math.inf
        if (echo.count, self._echo_tick) != (self._echoes, coordinator.tick) or not coordinator.is_open:
            return
        if stalled or now < self._spare_until:
            self._charged_at = now
            self._link.publish(self._topics.frame, self._frame)
            return
        limit = self._network.lost_after if self._realtime else self._network.timeout
        passed = min(now - self._charged_at, 1.5 * coordinator.game.dt if self._realtime else 2 * _WATCH_SECONDS)
        self._charged_at = now
        self._silence = {seat: self._silence.get(seat, 0.0) + passed for seat in coordinator.awaited}
        for seat, silence in self._silence.items():
            quiet = coordinator.network.grace * coordinator.game.dt * (self._realtime and seat in self._external)
            if silence >= limit + quiet and silence > passed:  # a device keeps its channel's silence by itself
                refusal = self._gate.troubles.last_refusal(coordinator.game.agents[seat])
                self._gate.give_up(seat, refusal or f"it did not answer for {limit:g} s")
        if self._realtime or not coordinator.awaited:
            self._gate.note_misses()
            self._silence = {seat: self._silence[seat] for seat in coordinator.awaited}
            coordinator.close()
            self._pump()
        else:
            self._link.publish(self._topics.frame, self._frame)

    def _watch(self, now: float) -> None:
        """Store what is new, and bound every wait."""
        coordinator, patience = self._coordinator, self._network.join_timeout
        if self._flush_due or not self._run.resumable:  # else it is left for the checkpoint
            self._run.flush()
        if self._run.resumable:
            self._flush_due = True
            coordinator.request_checkpoint()
        self._gate.troubles.log_unanswered(self._devices, now)
        if not self._started:
            if self._link.ready:
                self._link.publish(self._topics.notice, self._halt("waiting"))
            may_start = self._quorum_after is not None and (self._came or self._run.info.episode)
            if now - self._waiting_since > patience and not may_start and not self._start():
                raise self._not_joined()
        if now - self._learner_since > _LEARNER_SECONDS:
            raise PeerError(f"waited {_LEARNER_SECONDS:g} s for the learner at tick {coordinator.tick}")
        if now - self._echo_since > patience and coordinator.is_open:
            raise PeerError(f"waited {patience:g} s for the broker at {self._link.address} to pass on a message")
        if not coordinator.is_open:
            self._echo_since = math.inf
            self._pump()
        elif now - self._gate.opened > max(_WATCH_SECONDS, coordinator.game.dt if self._realtime else 0.0):
            self._overdue()

    def _not_joined(self) -> PeerError:
        members, troubles = self._coordinator.members, self._gate.troubles
        absent = [agent.id for agent, here in zip(members.agents, members.present, strict=True) if not here]
        start = "Start them with `nashwire agent NAME`, or raise network.join_timeout"
        advice = start if any(map(troubles.is_silent, absent)) else "If they are only slow, raise network.join_timeout"
        waited = (
            f"waited {self._network.join_timeout:g} s for {', '.join(absent[:30])} to join at {self._link.address} "
            f"under {self._topics.root}. {advice}"
        )
        return PeerError("\n".join([waited, *troubles.explain(absent)]))

    def _send(self, agent: str, notice: Notice) -> int:
        payload = encode(notice)
        self._link.publish(self._topics.inbox(agent), payload, 1)
        return len(payload)

    def _halt(self, reason: str) -> bytes:
        final = reason not in ("paused", "waiting", "interrupted")
        return encode(Halt(v=PROTOCOL, run=self._run.id, epoch=self._coordinator.epoch, reason=reason, final=final))

    def _after(self, seconds: float, action: Callable[[], None]) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = self._loop.call_later(seconds, self._guarded, action)

    def _guarded(self, action: Callable[..., None], *arguments: object) -> None:
        """Run a callback, so that its failure ends `play` instead of being logged by the loop."""
        if not self._done.done():
            try:
                action(*arguments)
            except (Exception, SystemExit) as error:  # noqa: BLE001 - raised again by `play`
                if not self._done.done():
                    self._done.set_exception(as_failure(error))
