"""Soccer as an environment. docs/environments.md lists an observation's numbers."""

from pathlib import Path

import numpy as np

from nashwire.environments.task import Observations, Puppet, Task
from nashwire.soccer.kit import SoccerKit
from nashwire_agents.soccer import player, senses
from nashwire_agents.soccer.model import MIND, PLAYBOOK, SCENE
from nashwire_games.interface import Arrays, Floats, Move
from nashwire_games.soccer import rules
from nashwire_games.soccer.cycle import slot_of
from nashwire_games.soccer.game import SoccerGame
from nashwire_games.soccer.geometry import polar
from nashwire_games.soccer.records import Buffer, Record, blank, entries, inner
from nashwire_games.soccer.state import STATE
from nashwire_games.soccer.view import VIEW, VIEW_SIZE
from nashwire_schemas.messages import Json

_MODES = len(rules.MODES)
_HEAD, _BALL, _PLAYER = 10 + _MODES, 5, 8  # the lengths of an observation's parts


@inner
def _put_motion(thing: Record, late: int, out: Buffer, at: int) -> None:
    out[at], out[at + 1], out[at + 2], out[at + 3] = thing.x, thing.y, thing.vx, thing.vy
    out[at + 4] = (thing.age + late) * rules.CYCLE


@inner
def _put_player(body: Record, late: int, out: Buffer, at: int) -> None:
    if body.present:
        _put_motion(body, late, out, at)
        out[at + 5], out[at + 6] = polar(1.0, body.body)
        out[at + 7] = 1.0


@entries(player.SOURCES, Path(__file__))
def _observe(view: Record, scene: Record, book: Record, mind: Record, tick: int, age: int, out: Buffer) -> None:
    """Sense as a built-in player does, and flatten the scene."""
    mind.tick = tick
    if book.limited_vision:
        senses.see_ahead(scene, view, book, mind, tick - age >= mind.unseen_from)
        mind.unseen_from = tick - age + 1
    else:
        senses.see_all(scene, view, book.side)
    me = scene.bodies[mind.me]
    out[1], out[2], out[3], out[4] = scene.time / (2 * book.half), scene.lead, scene.ours, mind.me + 1
    out[5], out[6], out[7], out[8] = me.neck, me.stamina / rules.STAMINA, me.effort, me.frozen
    out[9], out[10 + scene.mode] = rules.CONTACT + me.kind.kick_margin, 1.0
    _put_motion(scene.ball, age, out, _HEAD)
    at = _HEAD + _BALL
    _put_player(me, age, out, at)
    side_size = (len(out) - at) // (2 * _PLAYER)
    for seat in range(2 * side_size):
        if seat != mind.me:
            at += _PLAYER
            _put_player(scene.bodies[slot_of(seat, side_size)], age, out, at)


class _SoccerPuppet(Puppet):
    def __init__(self, briefing: Json) -> None:
        self._numbers = np.zeros(VIEW_SIZE, np.int64)
        self._view = self._numbers.view(VIEW)[0]
        self._scene, self._book, self._mind = blank(SCENE), blank(PLAYBOOK), blank(MIND)
        player.equip(briefing, self._scene, self._book, self._mind)

    def observe(self, out: Observations) -> None:
        out[0] = 1.0
        if self.view is not None:
            self._numbers[:] = self.view
            _observe(self._view, self._scene, self._book, self._mind, self.tick, self.age, out)

    def move(self, action: list[float]) -> Move:
        return Move([float(round(action[0])), *action[1:]], [], [])


class SoccerTask(Task):
    """A goal is worth 1 to each player of the team that scored, and -1 to the others. The coach always works."""

    game: SoccerGame

    def __init__(self, game: SoccerGame, seats: list[int], policy: Arrays | None, *, learning: bool) -> None:
        super().__init__(game, seats, policy)
        self.observation_size = _HEAD + _BALL + _PLAYER * len(game.agents)
        self._signs = [1.0 if seat < game.side_size else -1.0 for seat in seats]
        self._slots = [slot_of(seat, game.side_size) for seat in seats]
        SoccerKit().prepare()

    def action_bounds(self, seat: int) -> tuple[list[float], list[float]]:
        return [rules.WAIT] + [-180.0] * 5, [rules.MOVE] + [180.0] * 5

    def puppet(self, seat: int, briefing: Json) -> Puppet:
        return _SoccerPuppet(briefing)

    def rewards(self, tick: int, before: Floats, actions: Floats, after: Floats) -> list[float]:
        left, right = (after.view(STATE)["score"][0] - before.view(STATE)["score"][0]).tolist()
        return [sign * (left - right) + 0.0 for sign in self._signs]

    def dismissed(self, state: Floats) -> list[bool]:
        sent_off = int(state.view(STATE)["sent_off"][0])
        return [bool(sent_off >> slot & 1) for slot in self._slots]
