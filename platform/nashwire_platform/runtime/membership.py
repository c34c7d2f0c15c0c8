"""Each agent's status and measurements, and the events of its loss and return.

    waiting --joins--> live <--heard / silent--> late --silent too long, or gone--> lost --heard--> live

Who is in the team is decided in `network.receive_report`, in ticks, so that it is the same in every mode.
"""

from collections.abc import Callable
from dataclasses import asdict

from nashwire_broker.link_model import LATE, LOST
from nashwire_games.interface import Mask
from nashwire_platform.runtime.network import ACCUSED, GRACE, HEARD, SILENCE, Network
from nashwire_schemas.messages import Json
from nashwire_schemas.runs import AgentState


class Membership:
    """A seat is `present` while a process holds it and is awaited."""

    def __init__(self, names: tuple[str, ...], time_at: Callable[[int], float], tell: Callable[..., None]) -> None:
        """`time_at(tick)` gives the time of a tick that has just passed. `tell(kind, agent, detail)` logs an event."""
        self.agents = [AgentState(id=name) for name in names]
        self.present = [False] * len(names)
        self._time_at, self._tell = time_at, tell
        self._heard = [(0, 0.0)] * len(names)  # a tick and its time
        self._lost_at: dict[int, float] = {}
        self._unplanned: dict[int, float] = {}
        self._why: dict[int, str] = {}

    def admit(self, seat: int) -> None:
        self.present[seat] = True
        if self.agents[seat].status == "waiting":
            self.agents[seat].status = "live"

    def drop(self, seat: int, reason: str) -> None:
        self.present[seat], self._why[seat] = False, reason

    def start(self, net: Network, tick: int) -> None:
        """Begin or resume, without those who have not come."""
        for seat, (agent, link) in enumerate(zip(self.agents, net.links, strict=True)):
            self._heard[seat] = int(link[HEARD]), self._time_at(int(link[HEARD]))
            if not net.team[seat]:
                agent.status = "lost"
            elif not self.present[seat]:
                net.team[seat] = False
                self._lose(seat, tick, "it was not there at the start")

    def follow(self, net: Network, tick: int) -> None:
        """Take in what the network has done since the last call, up to `tick` ticks played."""
        links = net.links if isinstance(net.links, list) else net.links.tolist()
        for seat, (agent, link, member) in enumerate(zip(self.agents, links, net.team.tolist(), strict=True)):
            if link[LATE] or link[LOST]:
                agent.late_messages += link[LATE]
                agent.lost_messages += link[LOST]
                net.links[seat][LATE] = net.links[seat][LOST] = 0
            if link[HEARD] != self._heard[seat][0]:
                self._heard[seat] = link[HEARD], self._time_at(link[HEARD])
            if member:
                if agent.status == "lost":
                    now = self._time_at(tick)
                    agent.recover_seconds = now - self._lost_at.pop(seat, now)
                    self._tell("returned", agent.id, "")
                agent.status = "live" if link[HEARD] >= tick - max(net.grace, link[GRACE]) else "late"
            elif agent.status != "lost":
                silent = f"nothing of it was delivered for {link[SILENCE]} ticks"
                silent = "its reports do not fit the others'" if link[ACCUSED] else silent
                self._lose(seat, tick, silent if self.present[seat] else self._why[seat])

    def replanned(self, team: Mask, tick: int) -> None:
        """A policy for this team has been pushed."""
        for seat in [seat for seat in self._unplanned if not team[seat]]:
            self.agents[seat].replan_seconds = self._time_at(tick) - self._unplanned.pop(seat)

    def save(self) -> dict[str, Json]:
        """All that `load` needs, as plain data."""
        agents = [asdict(agent) for agent in self.agents]
        return {"agents": agents, "lost_at": list(self._lost_at.items()), "unplanned": list(self._unplanned.items())}

    def load(self, notes: dict[str, Json], *, same_clock: bool) -> None:
        """Continue from what `save` gave. Times are dropped unless they are of the `same_clock`."""
        self.agents[:] = [AgentState(**agent) for agent in notes["agents"]]
        if same_clock:
            self._lost_at, self._unplanned = dict(notes["lost_at"]), dict(notes["unplanned"])

    def _lose(self, seat: int, tick: int, reason: str) -> None:
        agent, now = self.agents[seat], self._time_at(tick)
        agent.status, agent.detect_seconds = "lost", now - self._heard[seat][1]
        agent.times_lost += 1
        self._lost_at[seat] = self._unplanned[seat] = now
        self._tell("lost", agent.id, reason)
