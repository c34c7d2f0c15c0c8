"""Getting somewhere: how long it takes, which command does it, and how much stamina it may cost."""

import math

from nashwire_agents.soccer.model import HORIZON, NEVER, ROLL, Body, Memory, WorldModel
from nashwire_games.soccer import rules
from nashwire_games.soccer.geometry import bearing, clamp, in_penalty_area, length, wrap
from nashwire_games.soccer.physics import LEG_SPAN, dash_efficiency, turn_damping
from nashwire_games.soccer.records import inner

LONGEST_REACH = 1.2  # metres, by foot or by hand


@inner
def command(memory: Memory, kind: int, first: float, second: float) -> None:
    """Give this cycle's body command."""
    memory.action[rules.COMMAND], memory.action[rules.FIRST], memory.action[rules.SECOND] = kind, first, second


@inner
def coasted(body: Body, cycles: int) -> tuple[float, float]:
    """About where a body will be after so many cycles without a dash."""
    if cycles > 2:
        return body.rest_x, body.rest_y
    drift = 0.0 if cycles <= 0 else 1.0 if cycles == 1 else 1.0 + body.kind.decay
    return body.x + drift * body.vx, body.y + drift * body.vy


@inner
def travel_time(body: Body, dx: float, dy: float, reach: float) -> float:
    """Cycles to come within `reach` of a point (dx, dy) from where the body coasts to; negative if it is there."""
    distance = length(dx, dy)
    need = distance - reach
    if need <= 0.0:
        return float(body.frozen + need / body.push)
    ahead = (dx * body.cos + dy * body.sin) / distance
    if ahead > 0.5:
        turning = 0.7 * abs(dy * body.cos - dx * body.sin) / distance
    else:
        turning = 1.0 + min(1.0, 2.5 * body.speed * (0.5 - ahead))
    running = need / body.top + 0.95 * (body.top / body.push - 1.0) + turning
    if need < 2.0:  # a dash in any direction, without turning
        running = min(running, need / (body.push * (0.4 + (0.6 if ahead > 0.0 else -0.3) * ahead * ahead * ahead)))
    return float(body.frozen + running)


@inner
def time_to(body: Body, x: float, y: float, reach: float) -> float:
    return travel_time(body, x - body.rest_x, y - body.rest_y, reach)


@inner
def ball_after(world: WorldModel, cycles: int) -> tuple[float, float]:
    roll = ROLL[min(cycles, HORIZON)]
    return world.ball.x + roll * world.ball.vx, world.ball.y + roll * world.ball.vy


@inner
def may_catch(world: WorldModel, index: int, x: float, y: float) -> bool:
    """Whether this body may use its hands on the ball at (x, y)."""
    ours = index < rules.TEAM
    back_pass = world.kicker != rules.NOBODY and ours == (world.kicker < rules.TEAM)
    return bool(world.bodies[index].goalie and not back_pass and in_penalty_area(-x if ours else x, y, -0.1))


@inner
def meeting(world: WorldModel, index: int, spare: float, limit: int) -> int:
    """The first cycle in which this body can have the ball with `spare` metres of reach left; NEVER if past `limit`."""
    body = world.bodies[index]
    for cycles in range(min(limit, HORIZON) + 1):
        x, y = ball_after(world, cycles)
        from_x, from_y = coasted(body, cycles)
        bound = LONGEST_REACH + cycles * body.top
        if (x - from_x) * (x - from_x) + (y - from_y) * (y - from_y) > bound * bound:
            continue
        reach = rules.CATCH_LENGTH if may_catch(world, index, x, y) else body.reach
        late = travel_time(body, x - from_x, y - from_y, reach - (spare if cycles else 0.0)) - cycles
        if late <= 0.0 and cycles >= body.frozen:
            return cycles
    if limit <= HORIZON:
        return NEVER
    x, y = ball_after(world, HORIZON)
    return max(HORIZON + 1, int(time_to(body, x, y, body.reach)))


@inner
def affordable(me: Body, power: float) -> float:
    """As much of this dash power as leaves recovery unharmed."""
    return clamp(me.stamina - rules.TIRED - 60.0, 0.0, power)


@inner
def pace(me: Body, reserve: float, cycles_left: int) -> float:
    """The dash power for a run that can wait: full when fresh, and less than is regained when at the reserve.

    A player whose capacity will not last the `cycles_left` of this half saves more.
    """
    reserve += max(0.0, 0.9 * me.kind.stamina_gain * cycles_left - me.capacity)
    return affordable(me, clamp(0.8 * me.kind.stamina_gain + (me.stamina - reserve) / 30.0, 20.0, 100.0))


@inner
def face(me: Body, memory: Memory, direction: float) -> None:
    command(
        memory, rules.TURN, clamp(wrap(direction - me.body) * turn_damping(me.vx, me.vy, me.kind), -180.0, 180.0), 0.0
    )


@inner
def face_ball(world: WorldModel, memory: Memory) -> None:
    me, ball = world.bodies[memory.me], world.ball
    direction = bearing(ball.x + ball.vx - me.x - me.vx, ball.y + ball.vy - me.y - me.vy)
    if abs(wrap(direction - me.body)) > 10.0:
        face(me, memory, direction)


@inner
def sidestep(me: Body, memory: Memory, dx: float, dy: float, power: float) -> None:
    """Dash along (dx, dy) without turning, no harder than covers it in one cycle."""
    angle = wrap(bearing(dx, dy) - me.body)
    command(memory, rules.DASH, min(power, 100.0 * length(dx, dy) / (me.push * dash_efficiency(angle))), angle)


@inner
def run(me: Body, memory: Memory, dx: float, dy: float, power: float) -> None:
    """Head along (dx, dy). A gentle bend is taken in stride, by easing the inner leg."""
    angle = wrap(bearing(dx, dy) - me.body)
    easing = 100.0 * math.radians(abs(angle)) * LEG_SPAN / me.push
    if abs(angle) < 2.0 or (not memory.two_legged and abs(angle) < 15.0):
        command(memory, rules.DASH, power, 0.0)
    elif easing <= power and memory.two_legged:
        command(memory, rules.DASH_LEGS, power if angle > 0.0 else power - easing, 0.0)
        memory.action[rules.THIRD] = power - easing if angle > 0.0 else power
    else:
        face(me, memory, me.body + angle)


@inner
def go_to(world: WorldModel, memory: Memory, x: float, y: float, power: float, near: float) -> None:
    """Go to a point, and watch the ball once `near` it."""
    me = world.bodies[memory.me]
    dx, dy = x - me.rest_x, y - me.rest_y
    distance = length(dx, dy)
    if distance < near:
        face_ball(world, memory)
    elif distance < 1.5:
        sidestep(me, memory, dx * (1.0 - me.kind.decay), dy * (1.0 - me.kind.decay), power)
    else:
        run(me, memory, dx, dy, power)


@inner
def _best_hope(world: WorldModel, me: Body, last: int) -> int:
    """The cycle, up to `last`, in which the ball is missed by the least."""
    best, least = 1, 1e9
    for cycles in range(1, last + 1):
        x, y = ball_after(world, cycles)
        from_x, from_y = coasted(me, cycles)
        late = travel_time(me, x - from_x, y - from_y, me.reach) - cycles
        if late < least and (cycles == 1 or (abs(x) < rules.HALF_LENGTH and abs(y) < rules.HALF_WIDTH)):
            best, least = cycles, late
    return best


@inner
def intercept(world: WorldModel, memory: Memory) -> None:
    """Meet the ball as early as can be, with something to spare unless that gives it away."""
    me = world.bodies[memory.me]
    soonest = max(1, meeting(world, memory.me, 0.0, NEVER))
    cycles = max(1, meeting(world, memory.me, 0.25, soonest + 2))
    x, y = ball_after(world, cycles)
    out = abs(x) > rules.HALF_LENGTH or abs(y) > rules.HALF_WIDTH
    if out or cycles == NEVER or (world.rival != rules.NOBODY and cycles >= world.bodies[world.rival].cycles):
        cycles = soonest
        x, y = ball_after(world, cycles)
        if abs(x) > rules.HALF_LENGTH or abs(y) > rules.HALF_WIDTH:
            cycles = _best_hope(world, me, min(cycles, HORIZON))
            x, y = ball_after(world, cycles)
    from_x, from_y = coasted(me, cycles)
    dx, dy = x - from_x, y - from_y
    distance = length(dx, dy)
    power = 100.0 if x < -30.0 or cycles <= 3 else affordable(me, 100.0)
    if distance < me.reach - 0.35:
        # The ball is coming anyway, which leaves time to face the way that it is to go.
        face(me, memory, bearing(rules.HALF_LENGTH - me.x, -0.5 * me.y) if cycles <= 2 else bearing(dx, dy))
        return
    need, stride = distance - me.reach + 0.15, me.push * dash_efficiency(wrap(bearing(dx, dy) - me.body))
    if cycles == 1 or (cycles <= 3 and need < stride * (cycles + me.kind.decay * (cycles - 1))):
        share = (distance - 0.55) / distance / cycles if need < stride else 1.0
        sidestep(me, memory, dx * share, dy * share, power)
    else:
        run(me, memory, dx, dy, power)
