"""The built-in player: sense, read, decide. The compiled match loop calls the same `think`."""

from pathlib import Path

import numpy as np

from nashwire_agents.soccer import senses
from nashwire_agents.soccer.layers import decide
from nashwire_agents.soccer.model import MIND, PLAYBOOK, SCENE
from nashwire_agents.soccer.planning import follow_plan
from nashwire_agents.soccer.reading import read
from nashwire_agents.soccer.reporting import report
from nashwire_games.interface import Move, Player
from nashwire_games.soccer import rules
from nashwire_games.soccer.formations import Y, place
from nashwire_games.soccer.geometry import polar
from nashwire_games.soccer.orders import ORDERS
from nashwire_games.soccer.physics import turn_damping
from nashwire_games.soccer.plans import cast
from nashwire_games.soccer.records import Record, blank, entries, fill, inner
from nashwire_games.soccer.roles import DEFENDER
from nashwire_games.soccer.view import VIEW, VIEW_SIZE
from nashwire_schemas.messages import Json

SOURCES = Path(__file__).parent
LONGEST_GUESS = 10  # cycles by which a late view is carried forward
WIDE = 11.0  # metres from the middle at which a role counts as wide


@inner
def _foresee(scene: Record, mind: Record) -> float:
    """Put the effect of the player's own kick into its model. Returns where its body will face."""
    me, command, amount = scene.bodies[mind.me], mind.action[rules.COMMAND], mind.action[rules.FIRST]
    if command == rules.KICK:
        ax, ay = polar(mind.power * amount / 100.0, me.body + mind.action[rules.SECOND])
        scene.ball.vx += ax
        scene.ball.vy += ay
    return float(me.body + (amount / turn_damping(me, me.kind) if command == rules.TURN else 0.0))


@entries(SOURCES)
def think(view: Record, scene: Record, book: Record, mind: Record, tick: int, age: int, shared: bool) -> None:
    """One player's cycle, on a view `age` ticks old. `shared`: a team-mate has already read this scene from it."""
    mind.tick = tick
    if book.limited_vision:
        senses.see_ahead(scene, view, book, mind, tick - age >= mind.unseen_from)
        mind.unseen_from = tick - age + 1
    elif not shared:
        senses.see_all(scene, view, book.side)
        for _ in range(min(age, LONGEST_GUESS)):
            senses.grow_older(scene)
    if not shared:
        read(scene, book)
    if book.orders.coached:
        follow_plan(scene, book, mind)
    decide(scene, book, mind)
    report(scene, book, mind)
    if book.limited_vision:
        senses.turn_neck(scene, mind, _foresee(scene, mind))


def equip(briefing: Json, scene: Record, book: Record, mind: Record) -> None:
    """Fill blank records with what a player is told before the match."""
    fill(book, briefing["playbook"])
    book["briefed"] = book["style"]
    places, lines = np.zeros((rules.TEAM, 2)), book["formation"]["lines"]
    place(book.formation, 0.0, 0.0, rules.HALF_LENGTH, places)
    book["groups"] = 2 * np.maximum(lines - DEFENDER, 0) + (np.abs(places[:, Y]) > WIDE)
    book["sides"], book["cast"] = np.sign(places[:, Y].round()), cast(lines.tolist(), places[:, Y].tolist())
    mind["me"] = briefing["shirt"]
    for index, kind in enumerate(briefing["types"]):
        fill(scene["bodies"][index], {"kind": kind, "goalie": index % rules.TEAM == 0})


def take_orders(book: Record, orders: Json) -> None:
    """Replace a playbook's orders. Those that are left out are zero."""
    book["orders"] = blank(ORDERS)
    fill(book["orders"], orders)
    book["style"] = tuple(book["briefed"].item() + book["orders"]["tuning"])


class SoccerPlayer(Player):
    """One of the built-in team, as a process of its own runs it."""

    def __init__(self, briefing: Json) -> None:
        self._numbers = np.zeros(VIEW_SIZE, np.int64)
        self._view = self._numbers.view(VIEW)[0]
        self._scene, self._book, self._mind = blank(SCENE), blank(PLAYBOOK), blank(MIND)
        self._action = self._mind["action"]
        equip(briefing, self._scene, self._book, self._mind)
        # Loading the compiled code takes a moment, which must not fall within a tick.
        think(self._view, blank(SCENE), self._book, blank(MIND), 0, 0, True)

    def adopt(self, share: Json) -> None:
        take_orders(self._book, share)

    def play(self, tick: int, view: Json | None, age: int) -> Move:
        if view is None:
            return Move([0.0] * rules.ACTION_SIZE, [], [])
        self._numbers[:] = view
        think(self._view, self._scene, self._book, self._mind, tick, age, False)
        told = np.frombuffer(self._mind["report"].tobytes()).tolist() if self._mind["told"] else []
        return Move(self._action.tolist(), [], told)
