"""One player on rcssserver, without a socket: the server's messages in, its commands out."""

import contextlib
from dataclasses import dataclass

from nashwire_agents.rcss import perception, squad
from nashwire_agents.rcss.referee_state import RefereeState
from nashwire_agents.rcss.shoot_out import part_of
from nashwire_agents.soccer.model import Memory, Tactics, WorldModel
from nashwire_agents.soccer.perception import say_codec
from nashwire_agents.soccer.player import adopt_policy, describe, equip, load_skills, move_of, steer, think
from nashwire_games.interface import Move
from nashwire_games.rcss import names, protocol
from nashwire_games.rcss.protocol import Fullstate, Sight
from nashwire_games.soccer import player_types, rules
from nashwire_games.soccer.records import blank, fill
from nashwire_games.soccer.roles import assign_roles
from nashwire_games.soccer.rules import NOBODY, PLAYERS, TEAM
from nashwire_games.soccer.sensors import BodySense, words_of
from nashwire_games.soccer.view import View
from nashwire_schemas.messages import Json


@dataclass
class Tally:
    """How a player's match went, from the kick-off on."""

    cycles: int = 0
    missed_cycles: int = 0  # in which no command of its reached the server
    illegal_commands: int = 0  # that the server answered with an error
    unreadable_messages: int = 0


class Footballer:
    """Give it each message with `hear`, and call `act` once in each cycle."""

    def __init__(self, team: str, init: str, briefing: Json, share: Json) -> None:
        """`init` is the server's answer to joining. The briefing's side and shirt give way to the server's."""
        self.team, self.tally, self.referee = team, Tally(), RefereeState()
        self.side, self.shirt, mode = protocol.read_init(init)
        self.synchronous = self.fullstate = False
        self._world, self._tactics, self.memory = blank(WorldModel), blank(Tactics), blank(Memory)
        playbook = briefing["playbook"] | {"side": self.side, "limited_vision": True, "on_server": True}
        equip(briefing | {"shirt": self.shirt, "playbook": playbook}, self._world, self._tactics, self.memory)
        self.tracker, self._sent = self.memory.tracker, self.memory.tracker.sent
        self._no_view, self._tick = blank(View), 0
        self._present, self._action = self.tracker["players"]["present"], self.memory.action
        self._squad = squad.Squad()
        self._kind_ids: dict[int, int] = {}
        self._take_types(dict.fromkeys(range(PLAYERS), 0))
        self._body: BodySense | None = None
        self._sight: Sight | None = None
        self._state: Fullstate | None = None
        self._heeded = NOBODY
        self._available: list[float] = []
        self.referee.hear(mode)
        self.adopt(share)

    @property
    def finished(self) -> bool:
        return self.referee.mode == rules.TIME_OVER or self.side * TEAM + self.shirt in self.referee.sent_off

    @property
    def score(self) -> list[int]:
        return self.referee.score

    @property
    def time(self) -> float:
        return float(self._body.time) if self._body else 0.0

    @property
    def move(self) -> Move:
        """What it did last, as an agent reports it."""
        return move_of(self.memory, rules.ACTION_SIZE)

    def adopt(self, share: Json) -> None:
        """Hold this policy from now on. Roles are the players' own affair, as no coach can reach them in time."""
        adopt_policy(self._tactics, share)
        self._available, self._has_network = [], "network" in share
        if self._has_network:
            load_skills()

    def hear(self, message: str) -> str:
        """Take in one message, and give its kind."""
        kind = protocol.kind_of(message)
        try:
            self._take(kind, message)
        except ValueError:
            self.tally.unreadable_messages += 1
        return kind

    def act(self) -> str:
        """This cycle's commands."""
        if self._body is None:
            return ""
        if self._state:
            (x, y, vx, vy), players = self._state
            perception.know(self.tracker, self.side, x, y, vx, vy, players)
            self._take_types(
                {(int(row[0]) + self.side * TEAM) % PLAYERS: int(row[2]) for row in players[:, :3].tolist()}
            )
        elif self._sight:
            perception.see(self._tactics, self.memory, *self._sight)
        self._sight = self._state = None
        if (available := self._present[:TEAM].tolist()) != self._available:
            self._available, self._tactics["policy"]["roles"] = available, assign_roles([bool(on) for on in available])
        self._pass_on_call()
        think(self._no_view, self._world, self._tactics, self.memory, self._tick, 0, False)
        if self._has_network and not self.referee.stage:
            describe(self._world, self._tactics, self.memory)
            steer(self._world, self._tactics, self.memory, NOBODY)
        body, commands = self._body, protocol.commands(self._action[: rules.ACTION_SIZE].tolist())
        if self._squad.is_tired(self.shirt, body["time"], body["stamina"], body["effort"], body["capacity"]):
            commands += "(pointto 1 0)"  # which asks the coach for a substitute
        return commands + ("" if self.fullstate else self._extras(body))

    def _pass_on_call(self) -> None:
        referee, side = self.referee, self.side
        end, place = part_of(referee, side, self.shirt) if referee.stage else (side, None)
        lead = min(max(referee.score[side] - referee.score[1 - side], -999), 999)
        called = referee.mode, referee.side == side, referee.age, referee.held, lead
        self.tracker["referee"] = *called, end, bool(referee.stage), place is not None, *(place or (0.0, 0.0))

    def _extras(self, body: BodySense) -> str:
        (width, *said), heeded, extras = self._action[rules.VIEW_WIDTH :].tolist(), self.tracker["heeded"], ""
        if width != body.view_width:
            extras += f"(change_view {protocol.WIDTHS[int(width)]})"
        if heeded != self._heeded:
            self._heeded = heeded
            extras += "(attentionto off)" if heeded == NOBODY else f"(attentionto our {heeded + 1})"
        return f'{extras}(say "{say_codec.spelled(words_of(*said))}")'

    def _take(self, kind: str, message: str) -> None:
        if kind in squad.MESSAGES:
            self._squad.hear(kind, message)
        if kind == "sense_body":
            self._next_cycle(protocol.read_body(message))
        elif kind == "see" and not self.fullstate:
            self._sight = protocol.read_see(message, self.team)
        elif kind == "fullstate":
            self._state = protocol.read_fullstate(message)
        elif kind == "hear":
            self._listen(message)
        elif kind == "server_param":
            given = names.parameters(message)
            self.synchronous = bool(given.get("synch_mode"))
            self.fullstate = bool(given.get(f"fullstate_{'lr'[self.side]}"))
            half = max(0, round(given.get("half_time", 0) / rules.CYCLE)) or self._tactics["half"]
            fill(self._tactics, {"half": min(half, 2**31), "limited_vision": not self.fullstate})
        elif kind == "player_type":
            self._guess_opponents()
        elif kind == "change_player_type" and (change := protocol.read_substitution(message)):
            self._take_types(dict([change]))
        elif kind == "error":
            self.tally.illegal_commands += 1

    def _listen(self, message: str) -> None:
        if call := protocol.read_call(message):
            self.referee.hear(call)
            for slot in self.referee.sent_off:
                self._present[(slot + self.side * TEAM) % PLAYERS] = 0.0
        elif speech := protocol.read_speech(message):
            perception.hear(
                self.tracker, self._world, self._tactics, self.memory, speech[0], say_codec.meaning(speech[1])
            )

    def _next_cycle(self, body: BodySense) -> None:
        before, self._body, self._sight = self._body, body, None
        self.referee.age += 1
        if before and before.time > 0:
            self.tally.cycles += 1
            self.tally.missed_cycles += int(body.neck_turns == before.neck_turns)
        # The same for the whole team, also after a missed cycle.
        self._tick = self.memory["tick"] = max(self._tick + 1, int(body["time"])) if body["time"] else 0
        perception.feel(self.tracker, self._world, self._tactics, self._sent, body)

    def _guess_opponents(self) -> None:
        """An opponent's type is not told, so it is taken to be the mean of those that we would choose."""
        with contextlib.suppress(ZeroDivisionError):
            kinds = list(self._squad.kinds.values())
            chosen = [kinds[index] for index in player_types.line_up(kinds)]
            mean = {name: sum(each[name] for each in chosen) / TEAM for name in player_types.DEFAULT}
            for index in range(TEAM + 1, PLAYERS):
                fill(self._world["bodies"][index]["kind"], mean)
                self._kind_ids.pop(index, None)

    def _take_types(self, ids: dict[int, int]) -> None:
        if ids != self._kind_ids:
            for index, number in ids.items() - self._kind_ids.items():
                fill(self._world["bodies"][index]["kind"], self._squad.kinds.get(number, player_types.DEFAULT))
            self._kind_ids |= ids
