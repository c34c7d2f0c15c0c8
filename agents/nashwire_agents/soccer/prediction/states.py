"""From a world model to the records that the game steps, and back. In those, the player's own team is the left one."""

from nashwire_agents.soccer.model import Mover, Tactics, WorldModel
from nashwire_agents.soccer.perception.full import index_of
from nashwire_games.soccer.geometry import forward, wrap
from nashwire_games.soccer.records import inner
from nashwire_games.soccer.referee import HOLDER_MOVES
from nashwire_games.soccer.rules import LEFT, NOBODY, PLAYERS, RIGHT, TEAM
from nashwire_games.soccer.state import Ball, Match, PlayerState, State


@inner
def _copy_motion(source: Mover | Ball | PlayerState, target: Mover | Ball | PlayerState, sign: float) -> None:
    target.x, target.y, target.vx, target.vy = sign * source.x, sign * source.y, sign * source.vx, sign * source.vy


@inner
def write_state(world: WorldModel, tactics: Tactics, state: State, match: Match) -> None:
    """Fill a blank state and a blank match, which has no noise, with what the player believes."""
    state.time, state.mode, state.mode_age = world.time, world.mode, world.mode_age
    state.side, state.score[LEFT] = LEFT if world.ours else RIGHT, world.lead
    state.holder, state.holder_moves, state.taker = world.holder, HOLDER_MOVES, world.barred
    state.kicker = state.toucher = world.kicker
    _copy_motion(world.ball, state.ball, 1.0)
    match.half, match.side_size, match.goalies[LEFT], match.goalies[RIGHT] = tactics.half, TEAM, NOBODY, NOBODY
    for slot in range(PLAYERS):
        body, player = world.bodies[slot], state.players[slot]
        _copy_motion(body, player, 1.0)
        player.present, player.body, player.neck, player.frozen = body.present, body.body, body.neck, body.frozen
        player.stamina, player.effort, player.capacity, player.recovery = body.stamina, body.effort, body.capacity, 1.0
        match.types[slot] = body.kind
        if body.goalie:
            match.goalies[slot // TEAM] = slot


@inner
def read_state(state: State, match: Match, world: WorldModel, side: int) -> None:
    """Fill the sensed part of a world model, but for its ages and errors, as this side sees the state."""
    world.time, world.mode, world.mode_age = int(state.time), int(state.mode), int(state.mode_age)
    world.ours, world.lead = state.side == side, int(state.score[side] - state.score[1 - side])
    world.holder, world.kicker = index_of(int(state.holder), side), index_of(int(state.kicker), side)
    world.barred = index_of(int(state.taker), side)
    _copy_motion(state.ball, world.ball, forward(side))
    for slot in range(PLAYERS):
        body, player = world.bodies[index_of(slot, side)], state.players[slot]
        _copy_motion(player, body, forward(side))
        body.body, body.neck, body.frozen = wrap(player.body + 180.0 * side), player.neck, player.frozen
        body.stamina, body.effort, body.capacity = player.stamina, player.effort, player.capacity
        body.present, body.kind, body.goalie = player.present, match.types[slot], match.goalies[slot // TEAM] == slot
