"""Making the ball do what was chosen: in one kick if that can be, and otherwise after setting it up."""

import math

from nashwire_agents.soccer.model import Body, Memory, WorldModel
from nashwire_agents.soccer.skills.odds import chance_of
from nashwire_agents.soccer.skills.running import command, travel_time
from nashwire_games.soccer import rules
from nashwire_games.soccer.geometry import bearing, clamp, length, wrap
from nashwire_games.soccer.physics import kick_loss, tackle_failure
from nashwire_games.soccer.records import inner
from nashwire_games.soccer.rules import PLAYERS, TEAM

SPOKES = 12
COS = tuple(math.cos(2.0 * math.pi * spoke / SPOKES) for spoke in range(SPOKES))
SIN = tuple(math.sin(2.0 * math.pi * spoke / SPOKES) for spoke in range(SPOKES))


@inner
def spoke(me: Body, number: int) -> tuple[float, float]:
    """One of SPOKES even directions, the first straight ahead."""
    return me.cos * COS[number] - me.sin * SIN[number], me.sin * COS[number] + me.cos * SIN[number]


@inner
def kick_power(me: Body, dx: float, dy: float) -> float:
    """The most that a kick adds to the velocity of a ball at (dx, dy) from the player."""
    return 100.0 * rules.KICK_RATE * (1.0 - kick_loss(dx, dy, me.body, me.kind.kick_margin))


@inner
def top_speed(vx: float, vy: float, power: float, ux: float, uy: float) -> float:
    """The greatest speed along (ux, uy) that one kick gives a ball with this velocity; 0 if it cannot go that way."""
    across = vy * ux - vx * uy
    if abs(across) >= power:
        return 0.0
    return max(0.0, min(rules.BALL_SPEED, vx * ux + vy * uy + math.sqrt(power * power - across * across)))


@inner
def set_up_speed(world: WorldModel, me: Body, ux: float, uy: float) -> float:
    """About the speed along (ux, uy) that two kicks give. A ball that starts behind gets a run-up from the first."""
    run_up = 0.55 - (world.ball.x - me.x - me.vx) * ux - (world.ball.y - me.y - me.vy) * uy
    return clamp(2.2 + 0.7 * run_up, 2.4, 2.9)


@inner
def kick(world: WorldModel, memory: Memory, vx: float, vy: float) -> None:
    """Kick the ball as near to this velocity as can be."""
    ball = world.ball
    ax, ay = vx - ball.vx, vy - ball.vy
    power = min(100.0, 100.0 * length(ax, ay) / memory.power)
    command(memory, rules.KICK, power, wrap(bearing(ax, ay) - world.bodies[memory.me].body))


@inner
def unchallenged(world: WorldModel, x: float, y: float) -> float:
    """The chance that no opponent can kick or tackle a ball that lies at (x, y) in the next cycle."""
    chance = 1.0
    for index in range(TEAM, PLAYERS):
        body = world.bodies[index]
        dx, dy = x - body.x - body.vx, y - body.y - body.vy
        if abs(dx) < 3.0 and abs(dy) < 3.0 and body.present and body.frozen <= 1.0:
            reach = rules.CATCH_LENGTH if body.goalie else body.reach
            along, across = dx * body.cos + dy * body.sin, dy * body.cos - dx * body.sin
            along = max(along - body.push - world.tackle_margin, min(along, 0.1))
            tackled = 1.0 - tackle_failure(along, max(0.0, abs(across) - world.tackle_margin), False)
            chance *= min(chance_of(3.0 * (travel_time(body, dx, dy, reach) - 1.0)), 1.0 - 0.8 * tackled)
    return chance


@inner
def best_spot(world: WorldModel, memory: Memory, ux: float, uy: float, speed: float) -> tuple[float, float, float]:
    """Where in its own reach to put the ball next, and the chance of keeping it there.

    The spot is away from opponents, and one from which a kick along (ux, uy) comes near to `speed`.
    """
    me, ball = world.bodies[memory.me], world.ball
    best_x, best_y, kept, most = me.x + me.vx + 0.6 * me.cos, me.y + me.vy + 0.6 * me.sin, 0.0, -1e9
    for ring in range(2):
        radius = me.reach - 0.22 if ring else rules.CONTACT + 0.2
        for number in range(SPOKES):
            dx, dy = spoke(me, number)
            x, y = me.x + me.vx + radius * dx, me.y + me.vy + radius * dy
            vx, vy = x - ball.x, y - ball.y
            outside = abs(x) > rules.HALF_LENGTH - 0.2 or abs(y) > rules.HALF_WIDTH - 0.2
            if outside or length(vx - ball.vx, vy - ball.vy) > memory.power:
                continue
            loss = (2.0 * min(number, SPOKES - number) / SPOKES + (radius - rules.CONTACT) / me.kind.kick_margin) / 4.0
            power = 100.0 * rules.KICK_RATE * (1.0 - loss)
            reached = top_speed(vx * rules.BALL_DECAY, vy * rules.BALL_DECAY, power, ux, uy)
            merit = 0.5 * min(reached - speed, 0.0) - 0.05 * loss
            if merit + 1.0 > most:
                chance = unchallenged(world, x, y)
                if merit + chance > most:
                    best_x, best_y, kept, most = x, y, chance, merit + chance
    return best_x, best_y, kept


@inner
def send(world: WorldModel, memory: Memory, ux: float, uy: float, speed: float) -> None:
    """Send the ball along (ux, uy) at `speed`, now or after one touch."""
    ball = world.ball
    if top_speed(ball.vx, ball.vy, memory.power, ux, uy) >= speed - 1e-6:
        kick(world, memory, speed * ux, speed * uy)
    else:
        x, y, _ = best_spot(world, memory, ux, uy, speed)
        kick(world, memory, x - ball.x, y - ball.y)
