"""An agent's side of the protocol, with no socket and no clock: messages in, messages out."""

import traceback
from collections.abc import Callable
from typing import NamedTuple

from nashwire_broker.faults import InFlight, LinkFaults
from nashwire_games.interface import Player
from nashwire_schemas.errors import InputError, NashwireError
from nashwire_schemas.messages import (
    PROTOCOL,
    Faults,
    Frame,
    Hello,
    Json,
    Notice,
    Policy,
    Refusal,
    Report,
    Rollcall,
    Welcome,
)

PlayerFactory = Callable[[Welcome], Player]


class PlayerFailed(NashwireError):
    """A player raised an exception. Its agent plays no more in this run. The message ends with the traceback."""

    def __init__(self, name: str, tick: int, error: Exception) -> None:
        self.reason = f"it raised {error!r}"[:2000]
        super().__init__(f"{name} failed at tick {tick}:\n{''.join(traceback.format_exception(error)).rstrip()}")


class _Sight(NamedTuple):
    """A frame as the simulated link carries it. A policy reaches the player with the first frame that names it."""

    tick: int
    view: Json
    policy: Policy


class Agent:
    """Holds one seat, through any number of runs."""

    def __init__(self, name: str, incarnation: str, build: PlayerFactory, host: str = "", pid: int = 0) -> None:
        self.name, self.incarnation, self._build, self._host, self._pid = name, incarnation, build, host, pid
        self.run, self.epoch = "", 0
        self._failed_in: str | None = None
        self._parked: Frame | None = None  # came before the welcome, policy or faults that it needs
        self._policies: dict[int, Policy] = {}
        self._report: Report | None = None
        self._player: Player | None = None
        self._sight: _Sight | None = None

    @property
    def failed(self) -> bool:
        return self._failed_in == self.run

    def hello(self, *, ready: bool) -> Hello:
        """Say that it is ready for the run that it knows, or else ask for a welcome."""
        run, epoch = (self.run, self.epoch) if ready and self._parked is None else ("", 0)
        return Hello(v=PROTOCOL, run=run, epoch=epoch, incarnation=self.incarnation, host=self._host, pid=self._pid)

    def on_notice(self, notice: Notice) -> list[Hello | Report]:
        """Raises `InputError` if the seat is refused."""
        if notice.run == self._failed_in:
            return []
        if isinstance(notice, Rollcall):
            return [self.hello(ready=False)]
        if isinstance(notice, Welcome | Refusal) and notice.incarnation != self.incarnation:
            return []
        if isinstance(notice, Refusal):
            raise InputError(f"{self.name} was refused: {notice.reason}")
        known = (notice.run, notice.epoch) == (self.run, self.epoch)
        if isinstance(notice, Welcome):
            if not known:
                self._begin(notice)
            self._note(notice.policy)
            self._note(notice.faults)
        elif known and self.run:
            self._note(notice)
        parked, self._parked = self._parked, None
        report = self.on_frame(parked) if parked and (parked.run, parked.epoch) == (self.run, self.epoch) else None
        return [*([self.hello(ready=True)] if isinstance(notice, Welcome) else []), *([report] if report else [])]

    def on_frame(self, frame: Frame) -> Report | None:
        """The answer to a frame, if this agent can play it. A repeated frame gets the same answer.

        Raises `PlayerFailed`.
        """
        if frame.run != self.run or frame.epoch != self.epoch or not self.run:
            self._parked = frame if self.name in frame.bodies else None
            return None
        if self.failed:
            return None
        last = self._report
        if last is not None and frame.tick <= last.tick:
            return last if frame.tick == last.tick else None
        body = frame.bodies.get(self.name)
        if body is None and (last is None or frame.tick != last.tick + 1):
            return None
        policy = self._policies.get(frame.policy)
        if policy is None or frame.faults > self._faults_version:
            self._parked = frame
            return None
        if len(self._policies) > 1:
            self._policies = {version: held for version, held in self._policies.items() if version >= frame.policy}
        try:
            self._parked, self._report = None, self._play(frame, policy, body)
        except Exception as error:
            self._failed_in = self.run
            raise PlayerFailed(self.name, frame.tick, error) from error
        return self._report

    def _begin(self, welcome: Welcome) -> None:
        self.run, self.epoch, self._welcome = welcome.run, welcome.epoch, welcome
        self._policies, self._faults_version, self._report = {}, -1, None
        self._forget()
        # Building takes time, so do it before the first tick. A failure comes again then, where it counts as a loss.
        try:
            self._player = self._build(welcome)
        except InputError:
            raise
        except Exception:  # noqa: BLE001
            self._player = None

    def _note(self, notice: Notice) -> None:
        if isinstance(notice, Policy):
            self._policies[notice.version] = notice
        elif isinstance(notice, Faults) and notice.version > self._faults_version:
            self._faults_version = notice.version
            self._faults = LinkFaults(self._welcome.seed, self._welcome.seat, notice.disturbances)

    def _forget(self) -> None:
        self._player, self._sight, self._held = None, None, -1
        self._in_flight: InFlight[_Sight] = InFlight()

    def _play(self, frame: Frame, policy: Policy, body: list[float] | None) -> Report:
        tick, faults, sight = frame.tick, self._faults, _Sight(frame.tick, frame.view, policy)
        report = Report(
            v=PROTOCOL, run=self.run, epoch=self.epoch, incarnation=self.incarnation, tick=tick, policy=0, action=[]
        )
        wanted: Policy | None = policy
        if not faults.disturbances:
            self._sight = sight
        elif faults.suffers("crash", tick):
            self._forget()
            return report
        else:
            latency = faults.latency(tick, up=False)
            if latency is not None:
                self._in_flight.send(tick + latency, sight)
            for arrived in self._in_flight.arrived(tick):
                if self._sight is None or arrived.tick > self._sight.tick:
                    self._sight = arrived
            if self._held >= 0:
                wanted = self._sight.policy if self._sight and not faults.suffers("deaf", tick) else None
        if self._player is None:
            self._player = self._build(self._welcome)
        if wanted is not None and wanted.version > self._held:
            self._player.adopt(wanted.share)
            self._player.adopt_learned(wanted.learned)
            self._held = wanted.version
        if body is not None:
            self._player.take_up(body)
        view, age = (self._sight.view, tick - self._sight.tick) if self._sight else (None, 0)
        report.policy = self._held
        report.action, report.state, report.sensed = self._player.play(tick, view, age)
        return report
