"""What the other players do in the cycles that a late player has not seen yet.

Those near the ball are taken to decide as the player's own team would in their place. The rest keep their velocity.
"""

from nashwire_agents.soccer.deliberation import deliberate
from nashwire_agents.soccer.model import FIRST_OPTION, Intent, Memory, Tactics, WorldModel
from nashwire_agents.soccer.prediction.states import read_state
from nashwire_games.soccer import rules
from nashwire_games.soccer.geometry import bearing, length, wrap
from nashwire_games.soccer.physics import dash_efficiency
from nashwire_games.soccer.records import Floats, inner, scratch
from nashwire_games.soccer.rules import PLAYERS, TEAM
from nashwire_games.soccer.state import Match, State

NEAR_BALL = 1.5, 9.0  # metres within which a team-mate's decision is worked out, and an opponent's
WORLD_MODEL, MEMORY = WorldModel.dtype, Memory.dtype


@inner
def keep_running(state: State, match: Match, actions: Floats) -> None:
    """Give each player the dash that makes up for the decay of its velocity."""
    for slot in range(PLAYERS):
        player, kind = state.players[slot], match.types[slot]
        push = length(player.vx, player.vy) * (1.0 - kind.decay) / kind.decay
        direction = wrap(bearing(player.vx, player.vy) - player.body)
        rate = kind.dash_rate * max(player.effort, kind.effort_min) * dash_efficiency(direction)
        actions[slot, rules.COMMAND], actions[slot, rules.FIRST] = rules.DASH, push / rate
        actions[slot, rules.SECOND] = direction


@inner
def _decide_as(
    world: WorldModel, tactics: Tactics, stand_in: Memory, intent: Intent, tick: int, analysed: bool
) -> None:
    """Decide for the player `stand_in.me`, going on with its team's `intent` if that is this player's."""
    goes_on = intent.shirt == stand_in.me == world.kicker
    stand_in.held, stand_in.run_until = (intent.held, intent.run_until) if goes_on else (0, 0)
    stand_in.choice.x, stand_in.choice.y, stand_in.catch_at, stand_in.spot_until = intent.x, intent.y, 0, 0
    deliberate(world, tactics, stand_in, tick, analysed)
    if stand_in.skill >= FIRST_OPTION:
        intent.shirt, intent.held, intent.run_until = stand_in.me, stand_in.held, stand_in.run_until
        intent.x, intent.y = stand_in.choice.x, stand_in.choice.y
    elif intent.shirt == stand_in.me:
        intent.held = 0


@inner
def guess_decisions(
    tactics: Tactics, me: int, state: State, match: Match, side: int, intent: Intent, tick: int, actions: Floats
) -> None:
    """Replace the actions of one side's players who are near the ball, but for the player `me` who guesses."""
    world: WorldModel = scratch(WORLD_MODEL)
    stand_in: Memory = scratch(MEMORY)
    analysed = False
    for slot in range(side * TEAM, (side + 1) * TEAM):
        player = state.players[slot]
        near = length(player.x - state.ball.x, player.y - state.ball.y) < NEAR_BALL[side]
        if near and player.present and slot != me:
            if not analysed:
                read_state(state, match, world, side)
            stand_in.me = slot % TEAM
            _decide_as(world, tactics, stand_in, intent, tick, analysed)
            analysed = True
            for part in range(rules.NECK):
                actions[slot, part] = stand_in.action[part]
