"""Full vision, which copies a frame's view into the world model."""

from nashwire_agents.soccer.model import Body, Mover, Tactics, WorldModel
from nashwire_games.soccer.geometry import forward, wrap
from nashwire_games.soccer.records import inner
from nashwire_games.soccer.rules import NOBODY, PLAYERS, TEAM
from nashwire_games.soccer.view import PER_DEGREE, PER_METRE, BallView, PlayerView, View


@inner
def index_of(slot: int, side: int) -> int:
    """A slot's place among a world model's bodies, and the other way round."""
    return NOBODY if slot == NOBODY else (slot + side * TEAM) % PLAYERS


@inner
def _hear(world: WorldModel, view: View, side: int) -> None:
    """What the referee makes known to all."""
    world.time, world.mode, world.mode_age, world.ours = view.time, view.mode, view.mode_age, view.side == side
    world.lead = view.score[side] - view.score[1 - side]
    world.holder, world.kicker = index_of(view.holder, side), index_of(view.kicker, side)
    world.barred = index_of(view.barred, side)


@inner
def _copy_motion(thing: Mover, shown: BallView | PlayerView, side: int) -> None:
    scale = forward(side) * (1.0 / PER_METRE)
    thing.x, thing.y, thing.vx, thing.vy = shown.x * scale, shown.y * scale, shown.vx * scale, shown.vy * scale
    thing.age = 0.0


@inner
def _copy_body(body: Body, shown: PlayerView, side: int) -> None:
    _copy_motion(body, shown, side)
    body.present, body.frozen = shown.present, shown.frozen
    body.stamina, body.capacity = shown.stamina, shown.capacity
    body.body = wrap(shown.body / PER_DEGREE + 180.0 * side)
    body.neck, body.effort = shown.neck / PER_DEGREE, shown.effort / PER_METRE


@inner
def see_all(world: WorldModel, view: View, tactics: Tactics) -> None:
    """Full vision."""
    side = tactics.side
    _hear(world, view, side)
    _copy_motion(world.ball, view.ball, side)
    for index in range(PLAYERS):
        if index % TEAM < tactics.sizes[index // TEAM]:
            _copy_body(world.bodies[index], view.players[index_of(index, side)], side)
