"""What plays a run in this process, and the runner that does it by passing messages to agents."""

import logging
import os
import socket
from abc import ABC, abstractmethod

import numpy as np

from nashwire.registry import build_player
from nashwire_agents.agent import Agent, PlayerFactory, PlayerFailed
from nashwire_games.interface import Arrays
from nashwire_platform.runtime.coordinator import Coordinator
from nashwire_schemas.messages import Report


class Runner(ABC):
    """Call `step` until the coordinator has an outcome."""

    compiling = False  # whether the next tick waits for its code

    def __init__(self, coordinator: Coordinator) -> None:
        self.coordinator, coordinator.recall = coordinator, self.recall
        host, pid = socket.gethostname(), os.getpid()
        for seat, state in enumerate(coordinator.members.agents):
            state.host, state.pid = host, pid
            if seat not in coordinator.failed:
                coordinator.admit(seat)
        coordinator.start()

    @abstractmethod
    def step(self) -> None:
        """Play one tick or more, or wait a moment if it is `compiling`."""

    @abstractmethod
    def recall(self) -> Arrays:
        """What the agents remember, for a checkpoint."""


class MessageRunner(Runner):
    """Drives the same coordinator and agents as MQTT does, by calling them. It needs no compiled code."""

    def __init__(self, coordinator: Coordinator, build: PlayerFactory = build_player) -> None:
        self._agents = [Agent(name, "local", build) for name in coordinator.game.agents]
        for seat, agent in enumerate(self._agents):
            agent.on_notice(coordinator.welcome(seat, "local"))
        super().__init__(coordinator)

    def step(self) -> None:
        self.close(self.open())

    def open(self) -> dict[int, Report]:
        """Begin a tick, and give the answers by seat."""
        (notices, frame), reports = self.coordinator.open(), {}
        for seat, notice in notices:
            self._agents[seat].on_notice(notice)
        for seat, agent in enumerate(self._agents):
            try:
                if report := agent.on_frame(frame):
                    reports[seat] = report
            except PlayerFailed as failure:
                logging.getLogger("nashwire").error("%s", failure)
                self.coordinator.fail(seat, failure.reason)
        return reports

    def close(self, reports: dict[int, Report]) -> None:
        """End the tick with these answers."""
        for seat, report in reports.items():
            if self.coordinator.receive(seat, report) == "misshapen":
                self.coordinator.fail(seat, "its action, state or reading has the wrong length")
        self.coordinator.close(trusting=True)

    def recall(self) -> Arrays:
        return {str(seat): np.frombuffer(agent.memory(), np.uint8) for seat, agent in enumerate(self._agents)}
