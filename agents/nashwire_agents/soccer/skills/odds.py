"""The chance that a kicked ball gets through, and what it is worth when it does."""

import math

from nashwire_agents.soccer.model import ROLL, WorldModel
from nashwire_agents.soccer.skills.running import coasted, travel_time
from nashwire_games.soccer import rules
from nashwire_games.soccer.geometry import clamp, in_penalty_area, length
from nashwire_games.soccer.orders import GO_HOME, IDLE, LAPSE_CYCLES, LAPSES
from nashwire_games.soccer.records import Floats, inner
from nashwire_games.soccer.rules import HALF_LENGTH, HALF_WIDTH, PLAYERS, TEAM
from nashwire_games.soccer.styles import Tuning

SURE = 3.0  # a safety at which nothing goes wrong
MOST_ROOM = 8.0  # cycles
LUNGE = 0.15  # metres that a tackle adds to an opponent's reach


@inner
def chance_of(safety: float) -> float:
    """An S-curve from 0 at -SURE to 1 at SURE."""
    if abs(safety) >= SURE:
        return 1.0 if safety > 0.0 else 0.0
    return 0.5 + 0.5 * safety / math.sqrt(1.0 + safety * safety * (1.0 - 1.0 / (SURE * SURE)))


@inner
def safety_for(chance: float) -> float:
    """The inverse of `chance_of`."""
    lean = clamp(2.0 * chance - 1.0, -1.0, 1.0)
    return lean / math.sqrt(1.0 - lean * lean * (1.0 - 1.0 / (SURE * SURE)))


@inner
def nearest_opponent(world: WorldModel, x: float, y: float) -> int:
    found, least = TEAM, 1e9
    for index in range(TEAM, PLAYERS):
        gap = abs(world.bodies[index].x - x) + abs(world.bodies[index].y - y)
        if gap < least and world.bodies[index].present:
            found, least = index, gap
    return found


@inner
def threat(x: float, y: float) -> float:
    """A rough chance of scoring with the ball at (x, y): 1 in the goal's mouth, and less by e every 12 m."""
    return math.exp(-length(HALF_LENGTH - x, 1.3 * y) / 12.0)


@inner
def lane_width(world: WorldModel, from_x: float, from_y: float, x: float, y: float) -> float:
    """About the tangent of the least angle between a pass and an opponent along it, up to 0.5."""
    way = length(x - from_x, y - from_y) + 1e-9
    ux, uy, lane = (x - from_x) / way, (y - from_y) / way, 0.5
    for index in range(TEAM, PLAYERS):
        body = world.bodies[index]
        along = (body.x - from_x) * ux + (body.y - from_y) * uy
        if body.present and 0.5 < along < way:
            lane = min(lane, abs((body.y - from_y) * ux - (body.x - from_x) * uy) / (along + 2.0))
    return lane


@inner
def clearance(world: WorldModel, first: int, but: int, x: float, y: float) -> float:
    """The distance, up to 20 m, to the nearest player `but` one of the team whose bodies begin at `first`."""
    least = 400.0
    for index in range(first, first + TEAM):
        body = world.bodies[index]
        if body.present and index != but:
            least = min(least, (body.x - x) * (body.x - x) + (body.y - y) * (body.y - y))
    return math.sqrt(least)


@inner
def forecast_error(cycles: float) -> float:
    """The error, in cycles, of a forecast that looks so far ahead."""
    return 0.3 + 0.05 * cycles


@inner
def race(
    world: WorldModel, ux: float, uy: float, speed: float, steps: int, delay: int, caution: float, needed: float
) -> tuple[float, float]:
    """The safety of a ball sent along (ux, uy) after `delay` cycles, and the cycles of peace at its end.

    Safety is the least time by which any opponent misses it in its first `steps` cycles, less `caution`, in forecast
    errors. An opponent reacts only once it has seen the ball move. A ball with less than the `needed` chance counts as
    lost, which saves working out by how much.
    """
    ball, way = world.ball, speed * ROLL[steps]
    safety, room, floor = SURE, MOST_ROOM, max(-1.0, safety_for(needed))
    horizon = steps + delay - 1.0
    harmless = horizon + caution + SURE * forecast_error(steps) + 1.5
    suspect = nearest_opponent(world, ball.x + way * ux, ball.y + way * uy)
    for turn in range(TEAM, PLAYERS):
        body = world.bodies[suspect if turn == TEAM else TEAM if turn == suspect else turn]
        dx, dy = body.rest_x - ball.x, body.rest_y - ball.y
        along, across = dx * ux + dy * uy, abs(dy * ux - dx * uy)
        if not body.present or (turn > TEAM and max(across, -along, along - way) > harmless + body.error):
            continue
        unknown = LUNGE + 0.15 * min(body.age, 6.0) + body.error
        step, before = steps, 1e9
        if along < way + 1.5 and across < horizon + caution + 1.5 + safety * forecast_error(steps):
            step = 1
            while step < steps and speed * ROLL[step + 1] < along - 0.5:
                step += 1
        while True:
            x, y = ball.x + ux * speed * ROLL[step], ball.y + uy * speed * ROLL[step]
            reach = rules.CATCH_LENGTH if body.goalie and in_penalty_area(x, y, 0.0) else body.reach
            from_x, from_y = coasted(body, step + delay)
            late = travel_time(body, x - from_x, y - from_y, reach + unknown) - (step + delay - 1.0)
            # Right after the kick nobody has reacted, so there is less to be cautious about.
            safety = min(safety, (late - caution * min(1.0, step / 4.0)) / forecast_error(step))
            if safety < floor:
                return -SURE, 0.0
            if step == steps:
                room = min(room, late)
                break
            step, before = (steps if late > before else step + 1), late
    return safety, room


@inner
def safe_pass(lapses: Floats, safety: float, room: float, slack: float, astray: float, steps: int) -> float:
    """The chance of a pass, weighted over the receiver's lapses, as in "Incredibles 2006 Report".

    P = P(N) S(N) + sum over lapses b and durations i of P(b) P_b[i] S_b[i]. A lapse costs the receiver time: a cycle
    for each spent idle, two for each spent running away, and `astray` for each spent going home. What its `slack`
    does not make up comes out of the `room` that the opponents leave at the end.
    """
    normal = chance_of(safety)
    total = normal
    for lapse in range(LAPSES):
        cost = 1.0 if lapse == IDLE else astray if lapse == GO_HOME else 2.0
        for duration in range(LAPSE_CYCLES):
            late = cost * (duration + 1) - slack
            if late > 0.0:
                total -= lapses[lapse, duration] * (
                    normal - chance_of(min(safety, (room - late) / forecast_error(steps)))
                )
    return total


@inner
def worth(style: Tuning, x: float, y: float) -> float:
    """The points for having the ball at (x, y)."""
    to_goal = length(HALF_LENGTH - 3.0 - x, 1.2 * y)
    points = style.possession + min(x, 42.0) + style.goal_pull * max(0.0, 36.0 - to_goal)
    points += style.shot_zone * max(0.0, 17.0 - to_goal) + style.width * abs(y) * min(1.0, max(0.0, 45.0 - x) / 15.0)
    return float(points - 4.0 * max(0.0, abs(y) - HALF_WIDTH + 4.0) - 0.4 * danger(style, x, y))


@inner
def danger(style: Tuning, x: float, y: float) -> float:
    """The points lost by giving the ball away at (x, y)."""
    return float(style.risk * max(0.0, 45.0 - length(x + HALF_LENGTH, y)))
