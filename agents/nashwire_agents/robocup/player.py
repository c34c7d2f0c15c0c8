"""One player on rcssserver, without a socket: the server's messages in, its commands out."""

import contextlib
import math
from dataclasses import dataclass

import numpy as np

from nashwire_agents.robocup import radio, thinking
from nashwire_agents.robocup.senses import Senses
from nashwire_agents.robocup.shoot_out import part_of
from nashwire_agents.robocup.whistle import Whistle
from nashwire_agents.soccer.defending import heads_for_goal
from nashwire_agents.soccer.model import MIND, PLAYBOOK, SCENE
from nashwire_agents.soccer.player import equip, take_orders
from nashwire_agents.soccer.senses import FORGOTTEN
from nashwire_games.interface import Move
from nashwire_games.robocup import names, protocol
from nashwire_games.robocup.protocol import Body, Fullstate, Sight
from nashwire_games.soccer import orders, player_types, rules, vision
from nashwire_games.soccer.records import blank, fill
from nashwire_games.soccer.roles import assign_roles
from nashwire_games.soccer.rules import NOBODY, PLAY_ON, PLAYERS, TEAM
from nashwire_schemas.messages import Json

NEAR_BALL = 20.0  # metres within which the player takes the narrow view, which comes every cycle
BARRED_FOR = 60  # cycles after which the taker of a restart assumes that someone else has touched the ball
CALL_HOLDS = 4  # cycles for which a player goes for a pass that was called for it
_PASSES = (orders.PASS, orders.LEAD_PASS, orders.THROUGH_PASS)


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
        self.team, self.tally, self.whistle = team, Tally(), Whistle()
        self.side, self.shirt, mode = protocol.read_init(init)
        self.synchronous = self.fullstate = False
        self.move = Move([0.0] * rules.ACTION_SIZE, [], [])
        self.senses = Senses(self.side, self.shirt)
        self._scene, self._book, self._mind = blank(SCENE), blank(PLAYBOOK), blank(MIND)
        equip(briefing, self._scene, self._book, self._mind)
        fill(self._book, {"side": self.side, "limited_vision": True})
        fill(self._mind, {"me": self.shirt, "view_width": vision.NORMAL})
        self._kinds: dict[int, dict[str, float]] = {}
        self._kind_ids: dict[int, int] = {}
        self._take_types(dict.fromkeys(range(PLAYERS), 0))
        self._body: Body | None = None
        self._sight: Sight | None = None
        self._state: Fullstate | None = None
        self._tick, self._called_until, self._heeded, self._taker, self._restarting = 0, 0, NOBODY, NOBODY, False
        self._available: list[bool] = []
        self.whistle.hear(mode)
        self.adopt(share)

    @property
    def finished(self) -> bool:
        return self.whistle.mode == rules.TIME_OVER or self.side * TEAM + self.shirt in self.whistle.sent_off

    @property
    def time(self) -> float:
        return self._body.time if self._body else 0.0

    @property
    def plan(self) -> radio.PlanNote:
        number, stage, flank, ours = (int(self._mind["plan"][name]) for name in radio.PlanNote._fields)
        return radio.PlanNote(number, number and stage - int(self._book["stages"]["first"][number - 1]), flank, ours)

    def adopt(self, share: Json) -> None:
        """Hold this policy from now on. Roles are the players' own affair, as no coach can reach them in time."""
        take_orders(self._book, share)
        self._available, self._has_plans = [], bool(self._book["orders"]["picks"].any())

    def hear(self, message: str) -> str:
        """Take in one message, and give its kind."""
        kind = message[1:24].partition(" ")[0].rstrip(")")
        try:
            self._take(kind, message)
        except ValueError:
            self.tally.unreadable_messages += 1
        return kind

    def act(self) -> str:
        """This cycle's commands."""
        senses, mind, body, sight = self.senses, self._mind, self._body, self._sight
        if body is None:
            return ""
        if self._state:
            self._take_types(senses.know(self._state))
        elif sight:
            senses.see(sight, body)
        if not self.fullstate:
            senses.follow(self.whistle)
        senses.feel(body)
        self._sight = self._state = None
        mind["tick"] = self._tick
        end = self._kick_penalties() if self.whistle.stage else self._play()
        extras = self._look_and_speak(end, sight is not None) if not self.fullstate else ""
        report = np.frombuffer(mind["report"].tobytes()) if mind["told"] else np.zeros(0)
        self.move = Move(mind["action"].tolist(), [], report.tolist())
        return protocol.commands(self.move.action) + extras

    def _take(self, kind: str, message: str) -> None:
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
            half = max(0, round(given.get("half_time", 0) / rules.CYCLE)) or self._book["half"]
            fill(self._book, {"half": min(half, 2**31), "limited_vision": not self.fullstate})
        elif kind == "player_type":
            self._learn_type(*names.player_type(message))
        elif kind == "change_player_type" and (change := protocol.read_substitution(message)):
            self._take_types(dict([change]))
        elif kind == "error":
            self.tally.illegal_commands += 1

    def _listen(self, message: str) -> None:
        if call := protocol.read_call(message):
            self.whistle.hear(call)
            for slot in self.whistle.sent_off:
                self.senses.players["present"][(slot + self.side * TEAM) % PLAYERS] = 0.0
        elif (speech := protocol.read_speech(message)) and (heard := radio.decode(speech[1])):
            shirt, (ball, note) = speech[0], heard
            self.senses.hear_of_ball(shirt, ball)
            if ball.doubt == 0:
                self._called_until = self._tick + CALL_HOLDS if ball.receiver == self.shirt else 0
            if isinstance(note, radio.PlayerNote):
                self.senses.hear_of_player(shirt, note)
            else:
                self._join_plan(note)

    def _join_plan(self, note: radio.PlanNote) -> None:
        """Players who see differently start different plans, so that of the first to the ball holds for all."""
        plan, stages, number = self._mind["plan"], self._book["stages"], int(note.number)
        stage = stages["first"][number - 1] + int(note.stage)
        if number == 0 or stage >= stages["end"][number - 1]:
            plan["number"] = 0
        elif note != self.plan:
            fill(plan, {**note._asdict(), "stage": stage, "until": self._tick + stages["cycles"][stage]})
            plan["x"], plan["y"] = self._scene["focus_x"], self._scene["focus_y"]

    def _next_cycle(self, body: Body) -> None:
        before, self._body, self._sight = self._body, body, None
        self._tick = max(self._tick + 1, int(body.time)) if body.time else 0  # the same for the whole team
        self.whistle.age += 1
        if before is None:
            return
        if before.time > 0:
            self.tally.cycles += 1
            self.tally.missed_cycles += body.neck_turns == before.neck_turns
        if not self.fullstate:
            decay = self._scene["bodies"][self.shirt]["kind"]["decay"]
            playing = self.whistle.mode in (PLAY_ON, rules.GOAL_KICK) or self.whistle.stage == "penalty_taken"
            self.senses.move_on(before, body, self.move.action, decay, playing)

    def _learn_type(self, number: int, kind: dict[str, float]) -> None:
        """An opponent's type is not told, so it is taken to be the mean of those that we would choose."""
        self._kinds[number] = kind
        with contextlib.suppress(ZeroDivisionError):
            kinds = list(self._kinds.values())
            chosen = [kinds[index] for index in player_types.line_up(kinds)]
            mean = {name: sum(each[name] for each in chosen) / TEAM for name in kind}
            for index in range(TEAM + 1, PLAYERS):
                fill(self._scene["bodies"][index]["kind"], mean)
                self._kind_ids.pop(index, None)

    def _take_types(self, ids: dict[int, int]) -> None:
        if ids != self._kind_ids:
            for index, number in ids.items() - self._kind_ids.items():
                fill(self._scene["bodies"][index]["kind"], self._kinds.get(number, player_types.DEFAULT))
            self._kind_ids |= ids

    def _play(self) -> int:
        scene, whistle, belief = self._scene, self.whistle, self.senses.belief
        if (available := (self.senses.players["present"][:TEAM] > 0).tolist()) != self._available:
            self._available, self._book["orders"]["roles"] = available, assign_roles(available)
        thinking.picture(belief, scene, self._book, self._mind, self.side)
        ours, holder = whistle.side == self.side, NOBODY
        if whistle.held:
            first = 0 if ours else TEAM
            holder = first + int(self.senses.players["goalie"][first : first + TEAM].argmax())
        self._judge_touches()
        scene["time"], scene["lead"] = self.time, whistle.score[self.side] - whistle.score[1 - self.side]
        scene["mode"], scene["mode_age"], scene["ours"], scene["holder"] = whistle.mode, whistle.age, ours, holder
        thinking.survey(scene, self._book)
        if self._tick < self._called_until and whistle.mode == PLAY_ON and scene["barred"] != self.shirt:
            scene["mate"], scene["attacking"] = self.shirt, True
        thinking.choose(scene, self._book, self._mind)
        return self.side

    def _judge_touches(self) -> None:
        """Who kicked last, which decides whether the goalie may catch, and who must leave the ball to others."""
        scene, whistle, belief = self._scene, self.whistle, self.senses.belief
        restart = PLAY_ON < whistle.mode < rules.GOAL
        if whistle.mode != PLAY_ON and (whistle.age == 0 or whistle.mode != rules.GOAL_KICK):
            belief["kicker"] = NOBODY
        kicker = int(belief["kicker"])
        if restart or self._restarting:
            self._taker = kicker
        elif kicker != self._taker or whistle.age > BARRED_FOR:
            self._taker = NOBODY
        self._restarting = restart
        if not self.fullstate and self.shirt == 0:  # who shot may not have been seen, and a goal is the worse mistake
            x, y, vx, vy, _ = scene["ball"].item()[:5]
            kicker = NOBODY if math.hypot(vx, vy) > 1.5 and heads_for_goal(x, y, vx, vy, -1.0, 1.0) else kicker
        scene["kicker"], scene["barred"] = kicker, self._taker

    def _kick_penalties(self) -> int:
        scene, (end, place) = self._scene, part_of(self.whistle, self.side, self.shirt)
        thinking.picture(self.senses.belief, scene, self._book, self._mind, end)
        bodies = scene["bodies"]
        bodies["present"][:TEAM] = np.arange(TEAM) == self.shirt
        fill(scene, {"mode": PLAY_ON, "ours": True} | dict.fromkeys(("holder", "kicker", "barred"), NOBODY))
        thinking.survey(scene, self._book)
        if place:
            thinking.walk(scene, self._mind, *place)
        else:
            thinking.choose(scene, self._book, self._mind)
        return end

    def _look_and_speak(self, end: int, saw: bool) -> str:
        scene, mind, extras = self._scene, self._mind, ""
        ball, me = scene["ball"], scene["bodies"][self.shirt]
        if saw:
            near = math.hypot(ball["x"] - me["x"], ball["y"] - me["y"]) < NEAR_BALL
            width = vision.NARROW if near and ball["age"] < FORGOTTEN else vision.NORMAL
            if self._body and width != self._body.view_width:
                extras += f"(change_view {protocol.WIDTHS[width]})"
            mind["view_width"] = width
        thinking.foresee(self.senses.belief, scene, mind, end)
        # Only one team-mate is heard in a cycle: the one who is next to have the ball, or else any.
        heeded = NOBODY if scene["mate"] == self.shirt else int(scene["mate"])
        if heeded != self._heeded:
            self._heeded = heeded
            extras += "(attentionto off)" if heeded == NOBODY else f"(attentionto our {heeded + 1})"
        kicking, choice = mind["action"][rules.COMMAND] == rules.KICK, mind["choice"]
        sent = kicking and choice["option"] in _PASSES and math.hypot(ball["vx"], ball["vy"]) > 0.95 * mind["speed"]
        if saw or kicking:
            news = self.senses.ball_news(kicking, int(choice["receiver"]) if sent else NOBODY)
            leading = self._has_plans and scene["mate"] == self.shirt and self._tick % 2
            extras += (
                f'(say "{radio.encode(news, self.plan if leading else self.senses.player_note(self._tick, news))}")'
            )
        return extras
