"""The local runner of a game that has a compiled tick. It returns to Python only where Python has a part."""

import copy
import logging
import time
from concurrent.futures import Future, wait
from functools import partial

import numpy as np

from nashwire.plugins.behaviour import make_behaviour
from nashwire.plugins.host import Host
from nashwire.runtime.runners import Runner
from nashwire_agents.agent import PlayerFailed
from nashwire_broker.link_model import HELD, NEVER, SIGHT
from nashwire_games.interface import ACTED, DOWN, Arrays, Floats, split_policy
from nashwire_games.learner import prefixed, under
from nashwire_platform.runtime.batch import Step
from nashwire_platform.runtime.coordinator import Coordinator
from nashwire_platform.runtime.kernel import Kernel, new_seats
from nashwire_platform.runtime.network import SLOT
from nashwire_platform.runtime.simulator import BUILT_IN, CONTROLLED, HOSTED
from nashwire_platform.runtime.threads import Worker
from nashwire_platform.runtime.tick import CLOSED, DECIDED, OPENED, STOP, TICK, Log

_MOST_TICKS = 1000  # in one step
_MOST_SECONDS = 0.05  # of behaviours in one step, so that a slow one does not hold up a pause or a checkpoint
_LOADING_SECONDS = 0.5  # in which a variant of the tick comes from the cache. One that takes longer is being compiled
_WHY_IT_WAITS = "a new fault needs another variant of the tick. The run waits for that, usually under a minute"


class CompiledRunner(Runner):
    """An environment, which plays the `controlled` seats, calls `look` and `answer` in turn instead of `step`."""

    def __init__(self, coordinator: Coordinator, kernel: Kernel, controlled: list[int]) -> None:
        game, self._kernel, self._sim = coordinator.game, kernel, kernel.worlds.select(0)
        self._behaviours = game.scenario.behaviours_by_seat(game.agents)
        roles = np.array([HOSTED if behaviour else BUILT_IN for behaviour in self._behaviours])
        roles[controlled] = CONTROLLED
        seats = new_seats(game, kernel, roles, 1, coordinator.layers)
        self._seats = seats._replace(frames=seats.frames[0], presence=seats.presence[0], actions=seats.actions[0])
        self.presence = self._seats.presence
        self._hosted = np.flatnonzero(roles == HOSTED).tolist()
        self._hosts: dict[int, Host] = {}
        self._remembered = under("host ", coordinator.memory)  # by seat, until its behaviour is made again
        self._adopted, self._announced, self._cursor = np.full(len(roles), NEVER), NEVER, np.zeros(5, np.int64)
        self._sim.state[:] = coordinator.world.state
        coordinator.compile()
        if coordinator.tick:
            self._seats.frames[coordinator.network.expiry >= coordinator.tick] = coordinator.memory["frames"]
            for name, array in kernel.memory().items():
                array[...] = coordinator.memory[name]
        super().__init__(coordinator)
        self._begin(0)
        self._run()  # loading the compiled code is part of start-up, not of a tick
        self._loaded = self._variant()
        self._compilation: Future[int] | None = None

    def step(self) -> None:
        if not self._compilation:
            self._begin(self.coordinator.begin_ticks(_MOST_TICKS))
        if self._variant() != self._loaded and not self._load_variant():
            return
        until = time.monotonic() + _MOST_SECONDS
        while self._run() == DECIDED:
            if time.monotonic() > until:
                self._cursor[STOP] = self._cursor[TICK] + 1
        self._end()

    def look(self, step: Step, index: int) -> bool:
        """Open a tick, and write what the controlled agents know as environment `index`. Says if all have ended."""
        self._begin(self.coordinator.begin_ticks(1))
        self._run()
        return self._kernel.look(self._sim, self.coordinator.network, self._seats, self.coordinator.tick, step, index)

    def answer(self, actions: Floats) -> None:
        """Close that tick with their actions."""
        seats = self._seats
        seats.actions[seats.places, : actions.shape[1]] = actions * (seats.presence[seats.places, None] == ACTED)
        self._run()
        self._end()

    def recall(self) -> Arrays:
        frames = self._seats.frames[self.coordinator.network.expiry >= self.coordinator.tick]
        hosts = {str(seat): np.frombuffer(host.save(), np.uint8) for seat, host in self._hosts.items()}
        return prefixed("", self._kernel.memory()) | prefixed("host ", self._remembered | hosts) | {"frames": frames}

    def _variant(self) -> list[bool]:
        """Which layers the tick has. An injected fault may add one, and each combination is compiled apart."""
        return [layer is not None for layer in self.coordinator.layers]

    def _load_variant(self) -> bool:
        """Compile the tick for the present layers in another thread, so that the run can be stopped meanwhile.

        Waits a moment, and says whether it is ready.
        """
        coordinator = self.coordinator
        if not self._compilation:
            no_ticks = self._cursor.copy()
            no_ticks[STOP] = no_ticks[TICK]
            arguments = self._sim, *coordinator.layers, self._seats, self._adopted, no_ticks, self._log
            self._compilation = Worker(partial(self._kernel.advance, *arguments)).future
        if not wait([self._compilation], _LOADING_SECONDS).done:
            if not self.compiling:
                coordinator.tell("compiling", None, _WHY_IT_WAITS)
                logging.getLogger("nashwire").warning("Compiling: %s", _WHY_IT_WAITS)
            self.compiling = True
            return False
        self._compilation.result()
        if self.compiling:
            coordinator.tell("compiled")
        self._loaded, self._compilation, self.compiling = self._variant(), None, False
        return True

    def _begin(self, ticks: int) -> None:
        coordinator, seats, decisions = self.coordinator, self._seats, self.coordinator.decisions
        shape = len(coordinator.network.expiry), coordinator.layers.viewers, self._kernel.frame_size
        if shape != seats.frames.shape:  # a fault has been injected
            self._seats = seats._replace(frames=np.zeros(shape))
            self._seats.frames[: len(seats.frames)] = seats.frames
        if self._announced != decisions.version:
            self._kernel.announce(decisions.policy)
            self._announced = decisions.version
        self._cursor[:] = coordinator.tick, coordinator.tick, coordinator.tick + ticks, decisions.version, CLOSED
        parts = self._sim.state, seats.actions, seats.presence, seats.arrivals, seats.sensed
        commands = np.empty((ticks if coordinator.layers.hidden else 0, *seats.actions.shape))
        self._log = Log._make([*(np.empty((ticks, *part.shape), part.dtype) for part in parts), commands])

    def _run(self) -> int:
        """Play until the ticks are done, or the behaviours have had their say in one."""
        arguments = self._sim, *self.coordinator.layers, self._seats, self._adopted, self._cursor, self._log
        while (stage := self._kernel.advance(*arguments)) == OPENED:
            self._adopt()
        if stage == DECIDED and self._hosts:
            self._consult()
        return stage

    def _end(self) -> None:
        played = int(self._cursor[TICK]) - self.coordinator.tick
        self.coordinator.end_ticks(*Log._make(part[:played] for part in self._log))

    def _adopt(self) -> None:
        coordinator, held = self.coordinator, self.coordinator.network.links[:, HELD].tolist()
        by_version: dict[int, list[int]] = {}
        for seat in np.flatnonzero(self._adopted != held).tolist():
            by_version.setdefault(held[seat], []).append(seat)
        self._adopted[:] = held
        self._remembered = {seat: memory for seat, memory in self._remembered.items() if held[int(seat)] != NEVER}
        for seat in by_version.pop(NEVER, ()):
            self._hosts.pop(seat, None)
        for version, seats in by_version.items():
            policy, learned = split_policy(coordinator.decisions.policies[version])
            self._kernel.adopt(seats, version, policy)
            for seat in seats:
                coordinator.members.agents[seat].policy = version
                if self._seats.roles[seat] == HOSTED:
                    self._equip(seat, learned)

    def _equip(self, seat: int, learned: Arrays) -> None:
        try:
            if seat not in self._hosts and (entry := self._behaviours[seat]):
                self._hosts[seat] = self._kernel.host(seat, make_behaviour(entry.use, copy.deepcopy(entry.settings)))
                if str(seat) in self._remembered:
                    self._hosts[seat].load(self._remembered.pop(str(seat)).tobytes())
            self._hosts[seat].adopt_learned(learned)
        except (Exception, SystemExit) as error:  # noqa: BLE001 - whatever a user's code does wrong
            self._fail(seat, error)

    def _consult(self) -> None:
        seats, tick, consult = self._seats, self._cursor.item(TICK), self._kernel.consult
        (net, _, radio, _), asked, viewers = self.coordinator.layers, seats.asked.tolist(), seats.frames.shape[1]
        for seat in self._hosted:
            if asked[seat]:
                frame = seats.frames[net.links.item(seat, SLOT), seat % viewers]
                try:
                    age = tick - net.links.item(seat, SIGHT)
                    wish = consult(self._hosts[seat], seat, tick, frame, age, seats.actions[seat])
                    if radio and wish is not None:
                        radio.wishes[seat] = wish
                except (Exception, SystemExit) as error:  # noqa: BLE001 - whatever a user's code does wrong
                    self._fail(seat, error)

    def _fail(self, seat: int, error: BaseException) -> None:
        tick = self._cursor.item(TICK)
        failure = PlayerFailed(self.coordinator.game.agents[seat], tick, error)
        logging.getLogger("nashwire").error("%s", failure)
        self.coordinator.fail(seat, failure.reason, tick)
        self._seats.presence[seat], self._seats.actions[seat] = DOWN, 0.0
