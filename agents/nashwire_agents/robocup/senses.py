"""A player's belief, kept up from fullstate or else from its body, its eyes and its team-mates' words."""

import math

import numpy as np

from nashwire_agents.robocup import tracking
from nashwire_agents.robocup.locating import LOST
from nashwire_agents.robocup.radio import NO_BALL, BallNews, PlayerNote
from nashwire_agents.robocup.tracks import BELIEF, X, Y
from nashwire_agents.robocup.whistle import Whistle
from nashwire_agents.soccer.senses import FORGOTTEN
from nashwire_games.robocup import protocol
from nashwire_games.robocup.protocol import Body, Fullstate, Sight
from nashwire_games.soccer import rules
from nashwire_games.soccer.geometry import forward
from nashwire_games.soccer.records import blank
from nashwire_games.soccer.rules import BALL_DECAY, NOBODY, PLAYERS, TEAM

LEAST_ERROR = 0.12  # metres, of a ball that is told of with the least doubt
FORESIGHT = 3.0  # cycles over which an error of velocity counts as one of place


class Senses:
    def __init__(self, side: int, shirt: int) -> None:
        self.belief = blank(BELIEF)
        self._side, self._shirt = side, shirt
        self.players, self._ball = self.belief["players"].view(np.ndarray), self.belief["ball"]
        self._me, self._neck = self.belief["players"][shirt], 0.0
        self.belief["me"], self.belief["kicker"] = shirt, NOBODY
        tracking.assume(self.belief["pose"], 0.0, 0.0, 0.0, 0.0, LOST, LOST)
        players = self.players
        players["present"] = players["effort"] = players["missing"] = 1.0
        players["stamina"], players["capacity"], players["age"] = rules.STAMINA, rules.CAPACITY, FORGOTTEN
        players["goalie"][::TEAM] = 1.0
        players["guess"][:, X] = -forward(side) * np.repeat([20.0, -20.0], TEAM)
        self._guesses, self._ages = players["guess"], players["age"]

    def know(self, state: Fullstate) -> dict[int, int]:
        """Take the truth. Gives each player's type."""
        players, table = self.players, state.players
        slots, deeds = (table[:, 0].astype(int) + self._side * TEAM) % PLAYERS, table[:, 3]
        frozen = players["frozen"][slots]
        tackling = (deeds == protocol.TACKLING) & (frozen <= 1.0)
        frozen = np.where(tackling, rules.TACKLE_FREEZE - 1.0, np.maximum(frozen - 1.0, 1.0)) * (
            deeds > protocol.KICKING
        )
        players["present"] = players["age"] = players["missing"] = 0.0
        players["present"][slots], players["frozen"][slots], self._guesses[slots] = 1.0, frozen, table[:, 4:8]
        for name, column in ("goalie", 1), ("body", 8), ("stamina", 10), ("effort", 11), ("capacity", 12):
            players[name][slots] = table[:, column]
        self.belief["neck"] = table[slots == self._shirt, 9].sum()
        # A kick that misses shows as well, so the kicker must have been where the ball was.
        ball = self._ball["guess"]
        for index in slots[(deeds == protocol.KICKING) | tackling].tolist():
            touched = math.dist(state.ball[2:], BALL_DECAY * ball[2:]) > 0.06 * math.hypot(*ball[2:])
            if touched and math.dist(self._guesses[index, :2], ball[:2]) < 2.5:
                self.belief["kicker"] = index
        ball[:], self._ball["age"], self._ball["missing"] = state.ball, 0.0, 0.0
        return dict(zip(slots.tolist(), table[:, 2].astype(int).tolist(), strict=True))

    def move_on(self, before: Body, body: Body, action: list[float], decay: float, playing: bool) -> None:
        """Carry everything over the cycle between two senses of the body, in which `action` was asked for."""
        belief = self.belief
        turned = body.turns + body.dashes > before.turns + before.dashes
        # The sensed neck is cut to a whole degree, so the commanded one is better while they agree.
        neck = max(-90.0, min(90.0, self._neck + action[rules.NECK]))
        self._neck = neck if abs(neck - body.neck) <= 1.01 else body.neck
        tracking.carry(belief, playing, body.kicks > before.kicks, bool(body.hit_ball))
        if body.tackles > before.tackles:
            self._ball["spread"] += tracking.KICK_DOUBT * np.eye(4)
            belief["kicker"] = self._shirt
        if body.moves > before.moves:
            belief["pose"]["guess"][:2] = forward(self._side) * np.array(action[rules.FIRST : rules.THIRD])
        rotation = belief["rotation"] if turned else 0.0
        tracking.feel(belief, rotation, self._neck, body.speed, body.course, decay, bool(body.hit_anything))

    def feel(self, body: Body) -> None:
        me = self._me
        me["stamina"], me["effort"], me["capacity"], me["frozen"] = (
            body.stamina,
            body.effort,
            body.capacity,
            body.frozen,
        )

    def see(self, sight: Sight, body: Body) -> None:
        tracking.look(self.belief, sight.flags, sight.movers, float(body.view_width), body.speed, body.course)

    def follow(self, whistle: Whistle) -> None:
        """What the referee's call says of the ball."""
        ball = self._ball
        if whistle.stage or whistle.mode == rules.PLAY_ON:
            return
        if whistle.mode in (rules.BEFORE_KICK_OFF, rules.KICK_OFF):
            tracking.assume(ball, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
            ball["age"] = ball["missing"] = 0.0
        elif whistle.mode != rules.GOAL_KICK or whistle.age == 0:
            x, y = ball["guess"][:2]
            tracking.assume(ball, x, y, 0.0, 0.0, LOST if whistle.age == 0 else ball["spread"][X, X] + 0.01, 0.0)

    def hear_of_ball(self, shirt: int, news: BallNews) -> None:
        """Believe a team-mate where it knows better."""
        error = LEAST_ERROR * 2.0 ** max(news.doubt - 1.0, 0.0)
        if news.doubt == 0 or (news.doubt < NO_BALL and (self._ball["missing"] or error < self._ball_error())):
            tracking.assume(self._ball, news.x, news.y, news.vx, news.vy, error**2, (error / FORESIGHT) ** 2)
            self._ball["age"] = self._ball["missing"] = 0.0
        if news.doubt == 0:
            self.belief["kicker"] = shirt

    def hear_of_player(self, shirt: int, note: PlayerNote) -> None:
        player = self.belief["players"][int(note.player)]
        if note.player != self._shirt and (player["age"] > 2.0 or player["missing"] or note.player == shirt):
            tracking.assume(player, note.x, note.y, 0.0, 0.0, 0.1 if note.player == shirt else 1.0, 0.05)
            player["age"], player["missing"] = 1.0, 0.0

    def ball_news(self, kicking: bool, receiver: int) -> BallNews:
        x, y, vx, vy = self._ball["guess"].tolist()
        vx, vy = vx + float(self.belief["kick_x"]), vy + float(self.belief["kick_y"])
        doubt = 1 + max(0, math.ceil(math.log2(max(self._ball_error(), 0.01) / LEAST_ERROR)))
        doubt = 0 if kicking else NO_BALL if self._ball["age"] or self._ball["missing"] else doubt
        return BallNews(x + vx, y + vy, BALL_DECAY * vx, BALL_DECAY * vy, doubt, receiver)

    def player_note(self, tick: int, ball: BallNews) -> PlayerNote:
        """In turn, the player itself and those nearest to the ball that it has just seen."""
        guesses, index = self._guesses, self._shirt
        if tick % 3 and len(fresh := np.flatnonzero(self._ages == 0.0)):
            nearest = fresh[np.argsort(np.hypot(guesses[fresh, X] - ball.x, guesses[fresh, Y] - ball.y))[:4]]
            index = int(nearest[(tick + self._shirt) % len(nearest)])
        x, y, vx, vy = guesses[index].tolist()
        return PlayerNote(index, x + vx, y + vy)

    def _ball_error(self) -> float:
        x, y, vx, vy = self._ball["spread"].diagonal().tolist()
        return math.sqrt(abs(x + y + FORESIGHT**2 * (vx + vy)) / 2.0)
